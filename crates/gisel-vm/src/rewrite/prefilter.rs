//! Says which parts of the decision tree are worth entering for an instruction.
//!
//! Nearly every combine rule asks what defines the operands of its root, and nearly always the
//! answer rules it out. The tree would ask again for each run of rules, since it must keep their
//! order. So each register carries its [`Definer`], and three look-ups by definer leave the few
//! parts under the root's opcode that can still match. Only those are interpreted.

mod needs;
mod parts;
mod routes;

pub(super) use routes::{Call, Route};

use super::{Machine, RewriteHooks};
use crate::interpreter::Pc;
use crate::link::Program;
use alloc::{boxed::Box, vec, vec::Vec};
use core::{hint::select_unpredictable, ops::Range, slice};
use gisel_bytecode::{Block, Commit, RuleId, Table};
use gisel_ir::{Features, Opcode, Operand, Predicate, Properties, Reg};
use needs::{Needs, Survey};

/// How many operands in a row are looked at.
pub(super) const WINDOW: usize = 3;
/// The most definers. Further opcodes share one.
const DEFINERS: usize = 128;

/// What defines an operand, as far as the table cares. The opcodes that it names follow these.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Definer(u8);

impl Definer {
    const NO_REGISTER: Definer = Definer(0);
    /// An opcode that has no number of its own, or nothing.
    pub(super) const OTHER: Definer = Definer(1);
    /// A copy of another register, or what the sweep has not reached. It may stand for any definer.
    const COPIED: Definer = Definer(2);
    const ZERO: Definer = Definer(3);
    const ONE: Definer = Definer(4);
    /// Any other `G_CONSTANT`.
    const CONSTANT: Definer = Definer(5);
    /// A `COPY` of a physical register.
    const PHYSICAL: Definer = Definer(6);
    /// The commonest predicates of comparisons.
    const EQUAL: Definer = Definer(7);
    const UNEQUAL: Definer = Definer(8);
    const FIRST_NAMED: Definer = Definer(9);

    /// The definer of an instruction's results, where `self` is the definer for its opcode and `input`
    /// is its second operand. Without a branch, as opcodes cannot be foreseen.
    #[inline(always)]
    fn with_input(self, input: Operand) -> Definer {
        let is_physical = (self == Definer::COPIED) & matches!(input, Operand::PhysReg(..));
        let plain = select_unpredictable(is_physical, Definer::PHYSICAL, self);
        select_unpredictable(self == Definer::CONSTANT, Definer::of_constant(input.imm()), plain)
    }

    /// The numbers of the definers that prove a register to come from the opcode whose definer is `self`.
    /// For `G_CONSTANT` they are those of 0, of 1 and of other constants.
    fn proving(self) -> Range<usize> {
        match self {
            Definer::CONSTANT => Definer::ZERO.0.into()..usize::from(Definer::CONSTANT.0) + 1,
            _ if self.0 >= Definer::FIRST_NAMED.0 => self.0.into()..usize::from(self.0) + 1,
            _ => 0..0,
        }
    }

    #[inline(always)]
    fn of_predicate(predicate: Option<Predicate>) -> Definer {
        let other = select_unpredictable(
            predicate == Some(Predicate::Ne),
            Definer::UNEQUAL,
            Definer::NO_REGISTER,
        );
        select_unpredictable(predicate == Some(Predicate::Eq), Definer::EQUAL, other)
    }

    #[inline]
    fn of_constant(value: Option<i64>) -> Definer {
        let value = value.unwrap_or(-1) as u64;
        Definer(Definer::ZERO.0 + value.min((Definer::CONSTANT.0 - Definer::ZERO.0).into()) as u8)
    }
}

/// The definer of each register, from index 1. Index 0 is for operands that are no registers.
#[derive(Debug, Default)]
pub(super) struct Definers(Vec<Definer>);

impl Definers {
    pub(super) fn reset(&mut self, regs: usize) {
        self.0.clear();
        self.0.resize(1 + regs, Definer::COPIED);
        self.0[0] = Definer::NO_REGISTER;
    }

    /// Makes room for one more register.
    #[inline]
    pub(super) fn add(&mut self) {
        self.0.push(Definer::COPIED);
    }

    /// Notes what defines the results among `operands`, whose opcode has `info`.
    #[inline(always)]
    pub(super) fn define(&mut self, operands: &[Operand], info: OpcodeInfo) {
        let Some(last) = operands.len().checked_sub(1) else { return };
        let (first, second) = (operands[0], operands[last.min(1)]);
        let definer = info.definer.with_input(second);
        // An instruction without a result writes what index 0 holds anyway.
        let has_result = first.written_reg().is_some();
        let place = select_unpredictable(has_result, 1 + first.reg().map_or(0, Reg::index), 0);
        self.0[place] = select_unpredictable(has_result, definer, Definer::NO_REGISTER);
        if second.written_reg().is_some() & (operands.len() > 1) {
            self.define_all(operands, definer);
        }
    }

    #[cold]
    fn define_all(&mut self, operands: &[Operand], definer: Definer) {
        for result in operands.iter().map_while(|operand| operand.written_reg()) {
            self.0[1 + result.index()] = definer;
        }
    }

    /// Without a branch, as the kinds of operands follow the opcode, which cannot be foreseen.
    #[inline(always)]
    fn of(&self, operand: &Operand) -> Definer {
        let place = select_unpredictable(
            operand.reg().is_some(),
            1 + operand.reg().map_or(0, Reg::index),
            0,
        );
        self.0.get(place).copied().unwrap_or(Definer::NO_REGISTER)
    }
}

/// What stands for the operands of an instruction that has none.
#[cold]
fn no_operands() -> &'static [Operand] {
    &[Operand::Imm(0)]
}

/// A set of the parts under one opcode, a bit for each. The lowest is tried first.
pub(super) type PartSet = u64;

/// The number of an opcode's [`Root`]; 0 if it has no rules.
pub(super) type RootId = u16;

/// What is known of an opcode.
#[derive(Clone, Copy, Debug)]
pub(super) struct OpcodeInfo {
    pub(super) properties: Properties,
    pub(super) root: RootId,
    pub(super) definer: Definer,
}

impl OpcodeInfo {
    pub(super) const UNKNOWN: OpcodeInfo =
        OpcodeInfo { properties: Properties::UNKNOWN, root: 0, definer: Definer::OTHER };

    #[cold]
    #[inline(never)]
    fn unknown() -> OpcodeInfo {
        OpcodeInfo::UNKNOWN
    }
}

/// A part of the tree, linked.
#[derive(Debug)]
pub(super) struct Entry {
    pub(super) pc: Pc,
    pub(super) route: Route,
}

/// The parts under one opcode.
#[derive(Debug)]
struct Root {
    entries: Vec<Entry>,
    /// The first of the operands that are looked at.
    first_operand: usize,
    /// For each definer, the parts that allow it at each of those operands.
    allowed: Box<[[PartSet; WINDOW]]>,
}

impl Root {
    fn new(
        parts: &[((&Block, Pc), Needs)],
        definers: usize,
        route: impl Fn(&Block) -> Route,
    ) -> Root {
        // A result is of little interest, but a store has none.
        let first_operand = usize::from(parts.iter().any(|(_, needs)| needs.limits(WINDOW)));
        // Each part allows nearly all definers at an operand, or nearly none.
        let mut usual = [0; WINDOW];
        let places = || (0..WINDOW).flat_map(|at| parts.iter().zip(0..).map(move |it| (at, it)));
        for (at, ((_, needs), bit)) in places() {
            usual[at] |= PartSet::from(needs.allows_most(first_operand + at)) << bit as u32;
        }
        let mut allowed = vec![usual; definers].into_boxed_slice();
        for (at, ((_, needs), bit)) in places() {
            for definer in needs.exceptions(first_operand + at).take_while(|&it| it < definers) {
                allowed[definer][at] ^= 1 << bit as u32;
            }
        }
        // Only the first place tells predicates apart.
        for definer in [Definer::EQUAL, Definer::UNEQUAL] {
            let parts = allowed[usize::from(definer.0)];
            (1..WINDOW)
                .for_each(|at| allowed[usize::from(Definer::NO_REGISTER.0)][at] |= parts[at]);
        }
        let entry = |&((part, pc), _): &_| Entry { pc, route: route(part) };
        Root { entries: parts.iter().map(entry).collect(), first_operand, allowed }
    }
}

#[derive(Debug)]
pub(super) struct Prefilter {
    infos: Vec<OpcodeInfo>,
    roots: Vec<Root>,
}

impl Prefilter {
    /// Links `table` in parts, and works out what each asks of the operands of its root.
    pub(super) fn link(
        table: &Table,
        tree: &Block,
        features: &Features,
        machine: &Machine,
        hooks: &dyn RewriteHooks,
        enabled: &dyn Fn(RuleId) -> bool,
    ) -> (Program, Prefilter) {
        let roots = parts::split(tree);
        let blocks = roots.iter().flat_map(|(_, parts)| parts).map(|it| slice::from_ref(&**it));
        let bind = |decl: &_| hooks.bind(decl);
        let (program, entries) = Program::link_parts(table, features, &bind, enabled, blocks);

        let own = [&machine.target, table.target()].map(|it| it.description().instrs.len());
        let opcodes = Opcode::FIRST_TARGET.index() + own[0].max(own[1]);
        let mut survey = Survey::new(&program, opcodes, |hook| hooks.can_agree(hook, machine));
        let mut entries = entries.into_iter();
        let mut live = Vec::new();
        for (opcode, parts) in &roots {
            let linked = parts.iter().zip(&mut entries).filter(|&(_, entry)| entry != 0);
            let parts = linked.map(|(part, pc)| ((&**part, pc), survey.needs(part)));
            let parts: Vec<_> = parts.filter(|part| part.1 != Needs::NEVER).collect();
            live.extend((!parts.is_empty()).then_some((*opcode, parts)));
        }
        let count = survey.definer_count();
        let definers = survey.finish();

        let info = |(opcode, definer)| OpcodeInfo {
            properties: machine.target.properties(Opcode(opcode)),
            root: 0,
            definer,
        };
        let mut infos: Vec<OpcodeInfo> =
            (0..=u16::MAX).zip(definers.iter().copied()).map(info).collect();
        for (root, (opcode, _)) in (1..=RootId::MAX).zip(&live) {
            let range = opcode.map_or(0..infos.len(), |it| it.index()..it.index() + 1);
            let roots = infos.get_mut(range).into_iter().flatten();
            let roots = roots.filter(|info| !info.properties.contains(Properties::DEBUG));
            roots.for_each(|info| info.root = root);
        }
        let call = |commit: &Commit| Call::of(commit, &program).filter(|it| enabled(it.rule));
        let route = |part: &Block| Route::of(part, &definers, call);
        let roots = live.iter().map(|(_, parts)| Root::new(parts, count, route)).collect();
        (program, Prefilter { infos, roots })
    }

    #[inline]
    pub(super) fn info(&self, opcode: Opcode) -> OpcodeInfo {
        match self.infos.get(opcode.index()) {
            Some(info) => *info,
            None => OpcodeInfo::unknown(),
        }
    }

    /// The parts that may match an instruction, if there are any.
    #[inline(always)]
    pub(super) fn parts(
        &self,
        definers: &Definers,
        info: OpcodeInfo,
        operands: &[Operand],
    ) -> Option<Parts<'_>> {
        let root = self.roots.get(usize::from(info.root).wrapping_sub(1))?;
        let operands = if operands.is_empty() { no_operands() } else { operands };
        let mut set = PartSet::MAX;
        for at in 0..WINDOW {
            // Taking the last operand for one that is missing turns away only parts that need an
            // operand there, and they would fail anyway.
            let operand = &operands[(root.first_operand + at).min(operands.len() - 1)];
            let mut definer = definers.of(operand);
            if at == 0 {
                // One of the two is `NO_REGISTER`, which is 0.
                definer.0 |= Definer::of_predicate(operand.predicate()).0;
            }
            set &= root.allowed[usize::from(definer.0)][at];
        }
        (set != 0).then_some(Parts { set, root })
    }
}

/// The entries of the parts that are to be tried on an instruction.
#[derive(Clone, Copy, Debug)]
pub(super) struct Parts<'a> {
    set: PartSet,
    root: &'a Root,
}

impl<'a> Iterator for Parts<'a> {
    type Item = &'a Entry;

    #[inline]
    fn next(&mut self) -> Option<&'a Entry> {
        let first = (self.set != 0).then(|| self.set.trailing_zeros())?;
        self.set &= self.set - 1;
        self.root.entries.get(first as usize)
    }
}
