//! What a part of the tree asks of the origins of its root's operands.
//!
//! The answer may allow too much, which costs time, but never too little.

use super::{Call, ORIGINS, Origin, WINDOW};
use alloc::{vec, vec::Vec};
use core::iter::successors;
use gisel_vm::Opcode;
use gisel_vm::bytecode::{Action, Arg, Block, Check, Place, Slot, Tail};
use gisel_vm::internal::{Program, Range};

/// A set of origins, a bit for each.
type OriginSet = u128;

const fn only(origin: Origin) -> OriginSet {
    1 << origin.0
}

const REGISTERS: OriginSet =
    !(only(Origin::NO_REGISTER) | only(Origin::EQUAL) | only(Origin::UNEQUAL));
const CONSTANTS: OriginSet = only(Origin::ZERO) | only(Origin::ONE) | only(Origin::CONSTANT);

/// What [`Query::constant_or_splat`](gisel_vm::Query::constant_or_splat) looks through, besides copies.
const CARRIERS: [Opcode; 7] = [
    Opcode::G_TRUNC,
    Opcode::G_SEXT,
    Opcode::G_ZEXT,
    Opcode::G_INTTOPTR,
    Opcode::G_BUILD_VECTOR,
    Opcode::G_BUILD_VECTOR_TRUNC,
    Opcode::G_SPLAT_VECTOR,
];

/// The origins with which each of the first operands can match.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Needs([OriginSet; WINDOW + 1]);

impl Needs {
    pub(super) const NEVER: Needs = Needs([0; WINDOW + 1]);
    const NOTHING: Needs = Needs([!0; WINDOW + 1]);

    pub(super) fn allows_most(&self, operand: usize) -> bool {
        self.0[operand].count_ones() > OriginSet::BITS / 2
    }

    /// The numbers of the origins for which [`allows_most`](Self::allows_most) is wrong.
    pub(super) fn exceptions(&self, operand: usize) -> impl Iterator<Item = usize> {
        let set = if self.allows_most(operand) { !self.0[operand] } else { self.0[operand] };
        let rest = successors(Some(set), |&rest| Some(rest & rest.wrapping_sub(1)));
        rest.take_while(|&rest| rest != 0).map(|rest| rest.trailing_zeros() as usize)
    }

    pub(super) fn limits(&self, operand: usize) -> bool {
        self.0[operand] != !0
    }

    fn limit(&mut self, at: Place, to: OriginSet) {
        if let (Slot::ROOT, Some(origins)) = (at.inst, self.0.get_mut(usize::from(at.operand))) {
            *origins &= to;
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
    origins: Vec<Origin>,
    count: u8,
    /// By rule.
    helpers: Vec<Option<u32>>,
    /// The operand that each slot after the root's was recorded from.
    recorded: Vec<Place>,
}

impl<'a, F: Fn(u32) -> bool> Survey<'a, F> {
    pub(super) fn new(program: &'a Program, opcodes: usize, serves: F) -> Self {
        let mut origins = vec![Origin::OTHER; opcodes];
        for opcode in Opcode::ASSERTIONS.into_iter().chain([Opcode::COPY]) {
            origins[opcode.index()] = Origin::COPIED;
        }
        origins[Opcode::G_CONSTANT.index()] = Origin::CONSTANT;
        let helpers = vec![None; program.table().rule_count()];
        Survey {
            program,
            serves,
            origins,
            count: Origin::FIRST_NAMED.0,
            helpers,
            recorded: Vec::new(),
        }
    }

    /// The origin for each opcode, and the helper of each rule that is a [`Call`].
    pub(super) fn finish(self) -> (Vec<Origin>, Vec<Option<u32>>) {
        (self.origins, self.helpers)
    }

    /// How many origins there are so far.
    pub(super) fn origin_count(&self) -> usize {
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
            Tail::Commit(commit) => {
                if let Some(helper) = self.helpers.get_mut(commit.rule.index()) {
                    *helper = Call::of(commit, self.program).map(|call| call.helper);
                }
                needs
            }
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
                needs.limit(at, only(Origin::of_constant(Some(value))) | self.carriers());
            }
            Check::Predicate { at, predicate } => {
                needs.limit(at, only(Origin::of_predicate(Some(predicate))))
            }
            // A test of a range fails on an operand that has no value.
            Check::Expr { test, ref args } => {
                let expr = &self.program.table().contents().exprs[usize::from(test.0)];
                if let (&[Arg::Operand { at }], Some(_)) = (&args[..], Range::of(expr)) {
                    needs.limit(at, !REGISTERS | CONSTANTS | self.carriers());
                }
            }
            Check::CanReplace { old: at, new: other } | Check::SameType { at, other } => {
                needs.limit(at, REGISTERS);
                needs.limit(other, REGISTERS);
            }
            _ => {}
        }
    }

    /// The origins of a register that `opcode` defines, perhaps through copies.
    fn defined_by(&mut self, opcode: Opcode) -> OriginSet {
        let own = match self.origins.get_mut(opcode.index()) {
            Some(&mut Origin::CONSTANT) => CONSTANTS,
            Some(&mut Origin::COPIED) => only(Origin::PHYSICAL),
            Some(origin @ &mut Origin::OTHER) if usize::from(self.count) < ORIGINS => {
                *origin = Origin(self.count);
                self.count += 1;
                only(*origin)
            }
            origin => only(origin.map_or(Origin::OTHER, |origin| *origin)),
        };
        own | only(Origin::COPIED)
    }

    fn carriers(&mut self) -> OriginSet {
        CARRIERS.iter().fold(0, |all, &opcode| all | self.defined_by(opcode))
    }
}
