//! Says which parts of the decision tree are worth entering for an instruction.
//!
//! Nearly every combine rule asks what defines the operands of its root, and nearly always the
//! answer rules it out. The tree would ask again for each run of rules, since it must keep their
//! order. So each register carries its [`Origin`], and three look-ups by origin leave the few
//! parts under the root's opcode that can still match. Only those are interpreted.

mod needs;
mod parts;
mod routes;

pub(crate) use routes::{Call, Route};

use crate::graph::{Graph, Node};
use crate::{Helpers, Machine};
use alloc::{boxed::Box, vec, vec::Vec};
use core::{hint::select_unpredictable, ops::Range, slice};
use gisel_vm::bytecode::{Block, Commit};
use gisel_vm::internal::{Pc, Program};
use gisel_vm::{Bind, Features, Inst, Opcode, Operand, Predicate, Properties, Reg, RuleId, Table};
use needs::{Needs, Survey};

/// How many operands in a row are looked at.
pub(crate) const WINDOW: usize = 3;
/// The most origins. Further opcodes share one.
const ORIGINS: usize = 128;

/// What defines an operand, as far as the table cares. The opcodes that it names follow these.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Origin(u8);

impl Origin {
    const NO_REGISTER: Origin = Origin(0);
    /// An opcode that has no number of its own, or nothing.
    pub(crate) const OTHER: Origin = Origin(1);
    /// A copy of another register, which may have any origin.
    const COPIED: Origin = Origin(2);
    const ZERO: Origin = Origin(3);
    const ONE: Origin = Origin(4);
    /// Any other `G_CONSTANT`.
    const CONSTANT: Origin = Origin(5);
    /// A `COPY` of a physical register.
    const PHYSICAL: Origin = Origin(6);
    /// The commonest predicates of comparisons.
    const EQUAL: Origin = Origin(7);
    const UNEQUAL: Origin = Origin(8);
    const FIRST_NAMED: Origin = Origin(9);

    /// From that of an instruction's opcode and its second operand, the origin of its results.
    #[inline(always)]
    pub(crate) fn with_input(self, input: impl FnOnce() -> Option<Operand>) -> Origin {
        match self {
            Origin::CONSTANT => Origin::of_constant(input().and_then(Operand::imm)),
            Origin::COPIED if matches!(input(), Some(Operand::PhysReg(..))) => Origin::PHYSICAL,
            _ => self,
        }
    }

    /// For that of an opcode, the numbers of the origins that only that opcode gives.
    fn proving(self) -> Range<usize> {
        match self {
            Origin::CONSTANT => Origin::ZERO.0.into()..usize::from(Origin::CONSTANT.0) + 1,
            _ if self.0 >= Origin::FIRST_NAMED.0 => self.0.into()..usize::from(self.0) + 1,
            _ => 0..0,
        }
    }

    #[inline(always)]
    fn of_predicate(predicate: Option<Predicate>) -> Origin {
        let other = select_unpredictable(
            predicate == Some(Predicate::Ne),
            Origin::UNEQUAL,
            Origin::NO_REGISTER,
        );
        select_unpredictable(predicate == Some(Predicate::Eq), Origin::EQUAL, other)
    }

    #[inline]
    fn of_constant(value: Option<i64>) -> Origin {
        let small = value.filter(|value| (0..=1).contains(value));
        small.map_or(Origin::CONSTANT, |value| Origin(Origin::ZERO.0 + value as u8))
    }
}

/// The origin of each register, after that of what is none.
#[derive(Debug, Default)]
pub(crate) struct Origins(Vec<Origin>);

impl Origins {
    pub(crate) fn reset(&mut self, regs: usize) {
        self.0.clear();
        self.0.resize(1 + regs, Origin::OTHER);
        self.0[0] = Origin::NO_REGISTER;
    }

    /// Makes room for one more register.
    #[inline]
    pub(crate) fn add(&mut self) {
        self.0.push(Origin::OTHER);
    }

    #[inline(always)]
    pub(crate) fn set(&mut self, reg: Reg, origin: Origin) {
        self.0[1 + reg.index()] = origin;
    }

    /// Without a branch, as the kinds of operands follow the opcode, which cannot be foreseen.
    #[inline(always)]
    fn of(&self, operand: &Operand) -> Origin {
        let place = select_unpredictable(
            operand.reg().is_some(),
            1 + operand.reg().map_or(0, Reg::index),
            0,
        );
        self.0.get(place).copied().unwrap_or(Origin::NO_REGISTER)
    }
}

/// A set of the parts under one opcode, a bit for each. The lowest is tried first.
pub(crate) type PartSet = u64;

/// The number of an opcode's [`Sieve`]; 0 if it has no rules.
pub(crate) type SieveId = u16;

/// What is known of an opcode.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Kind {
    pub(crate) properties: Properties,
    pub(crate) sieve: SieveId,
    pub(crate) origin: Origin,
}

impl Kind {
    pub(crate) const UNKNOWN: Kind =
        Kind { properties: Properties::UNKNOWN, sieve: 0, origin: Origin::OTHER };

    #[cold]
    #[inline(never)]
    fn unknown() -> Kind {
        Kind::UNKNOWN
    }
}

/// A part of the tree, linked.
#[derive(Debug)]
pub(crate) struct Entry {
    pub(crate) pc: Pc,
    pub(crate) route: Route,
}

/// The parts under one opcode.
#[derive(Debug)]
struct Sieve {
    entries: Vec<Entry>,
    /// The first of the operands that are looked at.
    first_operand: usize,
    /// For each origin, the parts that allow it at each of those operands.
    allowed: Box<[[PartSet; WINDOW]]>,
}

impl Sieve {
    fn new(
        parts: &[((&Block, Pc), Needs)],
        origins: usize,
        route: impl Fn(&Block) -> Route,
    ) -> Sieve {
        // A result is of little interest, but a store has none.
        let first_operand = usize::from(parts.iter().any(|(_, needs)| needs.limits(WINDOW)));
        // Each part allows nearly all origins at an operand, or nearly none.
        let mut usual = [0; WINDOW];
        let places = || (0..WINDOW).flat_map(|at| parts.iter().zip(0..).map(move |it| (at, it)));
        for (at, ((_, needs), bit)) in places() {
            usual[at] |= PartSet::from(needs.allows_most(first_operand + at)) << bit as u32;
        }
        let mut allowed = vec![usual; origins].into_boxed_slice();
        for (at, ((_, needs), bit)) in places() {
            for origin in needs.exceptions(first_operand + at).take_while(|&it| it < origins) {
                allowed[origin][at] ^= 1 << bit as u32;
            }
        }
        // Only the first place tells predicates apart.
        for origin in [Origin::EQUAL, Origin::UNEQUAL] {
            let parts = allowed[usize::from(origin.0)];
            (1..WINDOW).for_each(|at| allowed[usize::from(Origin::NO_REGISTER.0)][at] |= parts[at]);
        }
        let entry = |&((part, pc), _): &_| Entry { pc, route: route(part) };
        Sieve { entries: parts.iter().map(entry).collect(), first_operand, allowed }
    }
}

#[derive(Debug)]
pub(crate) struct Screen {
    kinds: Vec<Kind>,
    sieves: Vec<Sieve>,
    /// By rule.
    helpers: Vec<Option<u32>>,
}

impl Screen {
    /// Links `table` in parts, and works out what each asks of the operands of its root.
    pub(crate) fn link(
        table: &Table,
        features: &Features,
        machine: &Machine,
        helpers: &Helpers,
        enabled: &dyn Fn(RuleId) -> bool,
    ) -> (Program, Screen) {
        let roots = parts::split(&table.contents().root);
        let blocks = roots.iter().flat_map(|(_, parts)| parts).map(|it| slice::from_ref(&**it));
        let bind = |decl: &_| helpers.bind(decl);
        let (program, entries) = Program::link_parts(table, features, &bind, enabled, blocks);

        let own = [&machine.target, table.target()].map(|it| it.description().instrs.len());
        let opcodes = Opcode::FIRST_TARGET.index() + own[0].max(own[1]);
        let mut survey = Survey::new(&program, opcodes, |hook| helpers.serves(hook, machine));
        let mut entries = entries.into_iter();
        let mut live = Vec::new();
        for (opcode, parts) in &roots {
            let linked = parts.iter().zip(&mut entries).filter(|&(_, entry)| entry != 0);
            let parts = linked.map(|(part, pc)| ((&**part, pc), survey.needs(part)));
            let parts: Vec<_> = parts.filter(|part| part.1 != Needs::NEVER).collect();
            live.extend((!parts.is_empty()).then_some((*opcode, parts)));
        }
        let count = survey.origin_count();
        let (origins, calls) = survey.finish();

        let kind = |(opcode, origin)| Kind {
            properties: machine.target.properties(Opcode(opcode)),
            sieve: 0,
            origin,
        };
        let mut kinds: Vec<Kind> = (0..=u16::MAX).zip(origins.iter().copied()).map(kind).collect();
        for (sieve, (opcode, _)) in (1..=SieveId::MAX).zip(&live) {
            let range = opcode.map_or(0..kinds.len(), |it| it.index()..it.index() + 1);
            let roots = kinds.get_mut(range).into_iter().flatten();
            let roots = roots.filter(|kind| !kind.properties.contains(Properties::DEBUG));
            roots.for_each(|kind| kind.sieve = sieve);
        }
        let call = |commit: &Commit| Call::of(commit, &program).filter(|it| enabled(it.rule));
        let route = |part: &Block| Route::of(part, &origins, call);
        let sieves = live.iter().map(|(_, parts)| Sieve::new(parts, count, route)).collect();
        (program, Screen { kinds, sieves, helpers: calls })
    }

    #[inline]
    pub(crate) fn kind(&self, opcode: Opcode) -> Kind {
        match self.kinds.get(opcode.index()) {
            Some(kind) => *kind,
            None => Kind::unknown(),
        }
    }

    /// The helper of a rule that is a [`Call`].
    #[inline]
    pub(crate) fn helper(&self, rule: RuleId) -> Option<u32> {
        *self.helpers.get(rule.index())?
    }

    /// The parts that may match `node`, if there are any.
    #[inline(always)]
    pub(crate) fn parts(&self, graph: &Graph, node: &Node) -> Option<Parts<'_>> {
        let sieve = self.sieves.get(usize::from(node.sieve).wrapping_sub(1))?;
        // The window may reach past the instruction's operands. That turns away only parts that
        // need an operand there, and they would fail anyway.
        let start = node.first_operand as usize + sieve.first_operand;
        let mut set = PartSet::MAX;
        for (at, operand) in graph.operands[start..start + WINDOW].iter().enumerate() {
            let mut origin = graph.origins.of(operand);
            if at == 0 {
                // One of the two is `NO_REGISTER`, which is 0.
                origin.0 |= Origin::of_predicate(operand.predicate()).0;
            }
            set &= sieve.allowed[usize::from(origin.0)][at];
        }
        (set != 0).then_some(Parts { set, sieve })
    }

    /// The highest instruction below `end` that some part may match.
    #[inline(always)]
    pub(crate) fn search(&self, graph: &Graph, end: usize) -> Option<(Inst, Parts<'_>)> {
        let mut nodes = &graph.nodes[..end];
        while let [earlier @ .., node] = nodes {
            nodes = earlier;
            if node.sieve != 0
                && let Some(parts) = self.parts(graph, node)
            {
                return Some((Inst(nodes.len() as u32), parts));
            }
        }
        None
    }
}

/// The entries of the parts that are to be tried on an instruction.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Parts<'a> {
    set: PartSet,
    sieve: &'a Sieve,
}

impl<'a> Iterator for Parts<'a> {
    type Item = &'a Entry;

    #[inline]
    fn next(&mut self) -> Option<&'a Entry> {
        let first = (self.set != 0).then(|| self.set.trailing_zeros())?;
        self.set &= self.set - 1;
        self.sieve.entries.get(first as usize)
    }
}
