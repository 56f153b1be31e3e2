//! What a part of the tree asks of the definers of its root's operands.
//!
//! The answer may allow too much, which costs time, but never too little.

use super::{DEFINERS, Definer, WINDOW};
use crate::link::Program;
use crate::range::Range;
use alloc::{vec, vec::Vec};
use core::iter::successors;
use gisel_bytecode::{Action, Arg, Block, Check, Place, Slot, Tail};
use gisel_ir::Opcode;

/// A set of definers, a bit for each.
type DefinerSet = u128;

const fn only(definer: Definer) -> DefinerSet {
    1 << definer.0
}

const REGISTERS: DefinerSet =
    !(only(Definer::NO_REGISTER) | only(Definer::EQUAL) | only(Definer::UNEQUAL));
const CONSTANTS: DefinerSet = only(Definer::ZERO) | only(Definer::ONE) | only(Definer::CONSTANT);

/// What [`Query::constant_or_splat`](gisel_ir::Query::constant_or_splat) looks through, besides copies.
const CARRIERS: [Opcode; 7] = [
    Opcode::G_TRUNC,
    Opcode::G_SEXT,
    Opcode::G_ZEXT,
    Opcode::G_INTTOPTR,
    Opcode::G_BUILD_VECTOR,
    Opcode::G_BUILD_VECTOR_TRUNC,
    Opcode::G_SPLAT_VECTOR,
];

/// The definers with which each of the first operands can match.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Needs([DefinerSet; WINDOW + 1]);

impl Needs {
    pub(super) const NEVER: Needs = Needs([0; WINDOW + 1]);
    const NOTHING: Needs = Needs([!0; WINDOW + 1]);

    pub(super) fn allows_most(&self, operand: usize) -> bool {
        self.0[operand].count_ones() > DefinerSet::BITS / 2
    }

    /// The numbers of the definers for which [`allows_most`](Self::allows_most) is wrong.
    pub(super) fn exceptions(&self, operand: usize) -> impl Iterator<Item = usize> {
        let set = if self.allows_most(operand) { !self.0[operand] } else { self.0[operand] };
        let rest = successors(Some(set), |&rest| Some(rest & rest.wrapping_sub(1)));
        rest.take_while(|&rest| rest != 0).map(|rest| rest.trailing_zeros() as usize)
    }

    pub(super) fn limits(&self, operand: usize) -> bool {
        self.0[operand] != !0
    }

    fn limit(&mut self, at: Place, to: DefinerSet) {
        if let (Slot::ROOT, Some(definers)) = (at.inst, self.0.get_mut(usize::from(at.operand))) {
            *definers &= to;
        }
    }

    fn or(self, other: Needs) -> Needs {
        Needs(core::array::from_fn(|at| self.0[at] | other.0[at]))
    }
}

/// Walks parts of a tree, and numbers the opcodes that they name.
pub(super) struct Survey<'a, F> {
    program: &'a Program,
    /// Whether a helper can ever agree.
    serves: F,
    /// By opcode.
    definers: Vec<Definer>,
    count: u8,
    /// The operand that each slot after the root's was recorded from.
    recorded: Vec<Place>,
}

impl<'a, F: Fn(u32) -> bool> Survey<'a, F> {
    pub(super) fn new(program: &'a Program, opcodes: usize, serves: F) -> Self {
        let mut definers = vec![Definer::OTHER; opcodes];
        for opcode in Opcode::ASSERTIONS.into_iter().chain([Opcode::COPY]) {
            definers[opcode.index()] = Definer::COPIED;
        }
        definers[Opcode::G_CONSTANT.index()] = Definer::CONSTANT;
        Survey { program, serves, definers, count: Definer::FIRST_NAMED.0, recorded: Vec::new() }
    }

    /// The definer for each opcode.
    pub(super) fn finish(self) -> Vec<Definer> {
        self.definers
    }

    /// How many definers there are so far.
    pub(super) fn definer_count(&self) -> usize {
        self.count.into()
    }

    /// What it takes for `part` to match.
    pub(super) fn needs(&mut self, part: &Block) -> Needs {
        self.block(part, Needs::NOTHING)
    }

    fn block(&mut self, block: &Block, mut needs: Needs) -> Needs {
        let depth = self.recorded.len();
        block.checks.iter().for_each(|check| self.check(check, &mut needs));
        let needs = match &block.tail {
            Tail::Commit(commit) if commit.template.iter().any(|it| self.is_idle(it)) => {
                Needs::NEVER
            }
            Tail::Commit(_) => needs,
            Tail::Try(blocks) => {
                blocks.iter().fold(Needs::NEVER, |all, block| all.or(self.block(block, needs)))
            }
            Tail::Switch(key, cases) => cases.iter().fold(Needs::NEVER, |all, (value, block)| {
                let mut needs = needs;
                key.case(*value).inspect(|check| self.check(check, &mut needs));
                all.or(self.block(block, needs))
            }),
        };
        self.recorded.truncate(depth);
        needs
    }

    fn is_idle(&self, action: &Action) -> bool {
        let Action::Custom { hook, .. } = *action else { return false };
        self.program.bound(hook).is_some_and(|helper| !(self.serves)(helper))
    }

    fn check(&mut self, check: &Check, needs: &mut Needs) {
        match *check {
            Check::Record { at } | Check::RecordThroughCopies { at } => {
                needs.limit(at, REGISTERS);
                self.recorded.push(at);
            }
            Check::Opcode { inst, opcode } => {
                let from = inst.0.checked_sub(1).and_then(|at| self.recorded.get(usize::from(at)));
                if let Some(&at) = from.filter(|at| at.inst == Slot::ROOT) {
                    needs.limit(at, self.defined_by(opcode));
                }
            }
            Check::Constant { at, value } => {
                needs.limit(at, only(Definer::of_constant(Some(value))) | self.carriers());
            }
            Check::Predicate { at, predicate } => {
                needs.limit(at, only(Definer::of_predicate(Some(predicate))))
            }
            // A test of a range fails on an operand that has no value.
            Check::Expr { test, ref args } => {
                let expr = &self.program.table().contents().exprs[usize::from(test.0)];
                if let (&[Arg::Operand { at }], Some(_)) = (&args[..], Range::of(expr)) {
                    needs.limit(at, !REGISTERS | CONSTANTS | self.carriers());
                }
            }
            Check::IsConstant { at, float: false } => {
                needs.limit(
                    at,
                    CONSTANTS | self.carriers() | self.defined_by(Opcode::G_CONCAT_VECTORS),
                );
            }
            Check::IsConstant { at, float: true } => {
                let scalars = self.defined_by(Opcode::G_FCONSTANT);
                needs.limit(
                    at,
                    scalars | self.carriers() | self.defined_by(Opcode::G_CONCAT_VECTORS),
                );
            }
            Check::CanReplace { old: at, new: other } | Check::SameType { at, other } => {
                needs.limit(at, REGISTERS);
                needs.limit(other, REGISTERS);
            }
            _ => {}
        }
    }

    /// The definers of a register that `opcode` defines, perhaps through copies.
    fn defined_by(&mut self, opcode: Opcode) -> DefinerSet {
        let own = match self.definers.get_mut(opcode.index()) {
            Some(&mut Definer::CONSTANT) => CONSTANTS,
            Some(&mut Definer::COPIED) => only(Definer::PHYSICAL),
            Some(definer @ &mut Definer::OTHER) if usize::from(self.count) < DEFINERS => {
                *definer = Definer(self.count);
                self.count += 1;
                only(*definer)
            }
            definer => only(definer.map_or(Definer::OTHER, |definer| *definer)),
        };
        own | only(Definer::COPIED)
    }

    fn carriers(&mut self) -> DefinerSet {
        CARRIERS.iter().fold(0, |all, &opcode| all | self.defined_by(opcode))
    }
}
