//! What a rule's checks ask of a function in which it is to fire.

use super::generate::{Maker, POINTER};
use super::{Node, Sketch};
use fastrand::Rng;
use gisel_vm::bytecode::{self, Check, Expr, Place, Slot};
use gisel_vm::ir::Standard;
use gisel_vm::{AtomicOrdering, Opcode as O, Type};

/// What one rule asks of a function.
#[derive(Debug, Default)]
pub(crate) struct Guide {
    pub(super) checks: Vec<Check>,
    /// The operand whose definition each slot after the root holds.
    pub(super) records: Vec<Place>,
    /// Opcodes that the rule's name mentions, which its helper may well look for.
    pub(super) hints: Vec<O>,
    /// The numbers in its expressions.
    pub(super) numbers: Vec<i64>,
}

impl Guide {
    pub(crate) fn new(checks: &[Check], exprs: &[Expr], name: &str) -> Option<Guide> {
        let record = |check: &Check| match *check {
            Check::Record { at } | Check::RecordThroughCopies { at } => Some(at),
            _ => None,
        };
        let name = format!("_{}_", name.to_uppercase());
        let mentioned = |&(_, it): &(u16, &Standard)| {
            let mut words = it.name.strip_prefix("G_").unwrap_or("").split('_');
            words.any(|word| !word.is_empty() && name.contains(&format!("_{word}_")))
        };
        let hints = (0..).zip(Standard::ALL).filter(mentioned).map(|(number, _)| O(number));
        let hints = hints
            .filter(|&opcode| !Standard::ALL[opcode.index()].properties.has_effects())
            .collect();
        let tests = checks.iter().filter_map(|check| match check {
            Check::Expr { test, .. } => exprs.get(usize::from(test.0)),
            _ => None,
        });
        let number = |node: &bytecode::Node| {
            if let bytecode::Node::Const(value) = *node { Some(value) } else { None }
        };
        let numbers = tests.flat_map(|test| &test.nodes).filter_map(number);
        // The smallest come up often enough anyway.
        let numbers = numbers.filter(|number| !(-1..=1).contains(number)).collect();
        let guide = Guide {
            numbers,
            checks: checks.to_vec(),
            records: checks.iter().filter_map(record).collect(),
            hints,
        };
        guide.opcode(Slot::ROOT).is_some().then_some(guide)
    }

    pub(crate) fn root(&self) -> O {
        self.opcode(Slot::ROOT).unwrap_or(O::COPY)
    }

    pub(super) fn opcode(&self, slot: Slot) -> Option<O> {
        self.checks.iter().find_map(|check| match *check {
            Check::Opcode { inst, opcode } if inst == slot => Some(opcode),
            _ => None,
        })
    }

    /// `place`, and the operands that must be the same.
    pub(super) fn aliases(&self, place: Option<Place>) -> Vec<Place> {
        let mut all: Vec<_> = place.into_iter().collect();
        for _ in 0..2 {
            for check in &self.checks {
                if let Check::SameOperand { at, other } | Check::SameThroughCopies { at, other } =
                    *check
                    && all.contains(&at) != all.contains(&other)
                {
                    all.push(if all.contains(&at) { other } else { at });
                }
            }
        }
        all
    }

    pub(super) fn ty(&self, place: Option<Place>) -> Option<Type> {
        let aliases = self.aliases(place);
        self.checks.iter().find_map(|check| match *check {
            Check::Type { at, ty } | Check::Shape { at, ty } if aliases.contains(&at) => Some(ty),
            Check::Pointer { at, .. } if aliases.contains(&at) => Some(POINTER),
            _ => None,
        })
    }

    /// A function in which the rule may fire.
    pub(crate) fn generate(&self, rng: &mut Rng) -> Option<Sketch> {
        let numbers = self.numbers.clone();
        let mut sketch = Sketch { blocks: vec![(0, Vec::new())], numbers, ..Sketch::default() };
        let mut maker = Maker::new(&mut sketch, 0, self, rng);
        maker.root(self.root(), Some(Slot::ROOT), 2)?;
        Some(sketch)
    }
}

/// Gives the instruction in `slot` the flags and the access that `check` asks for.
pub(super) fn obey(check: &Check, slot: Option<Slot>, node: &mut Node) {
    match (check, node.accesses.first_mut()) {
        (&Check::Flags { inst, set, clear }, _) if Some(inst) == slot => {
            node.flags = node.flags.without(clear) | set
        }
        (&Check::MemorySize { inst, bits }, Some(access)) if Some(inst) == slot => {
            access.ty = Type::scalar(bits)
        }
        (&Check::MemoryAlign { inst, bytes }, Some(access)) if Some(inst) == slot => {
            access.align_log2 = bytes.max(1).ilog2() as u8;
        }
        (Check::AddressSpace { inst, spaces }, Some(access)) if Some(*inst) == slot => {
            access.address_space = spaces.first().copied().unwrap_or(0);
        }
        (&Check::Ordering { inst, allowed }, Some(access))
            if Some(inst) == slot && !allowed.contains(access.ordering) =>
        {
            access.ordering = AtomicOrdering::ALL
                .iter()
                .copied()
                .find(|&it| allowed.contains(it))
                .unwrap_or_default();
        }
        _ => {}
    }
}
