//! Orders the steps of `apply` so that each value is made before it is read.
//!
//! Steps keep the order in which they are written, except that one which defines a name moves up to
//! just before the first step that reads it.

use super::builder::{Builder, shown};
use super::syntax::{Item, Name, Operand, Result, Term};
use gisel_bytecode::{Place, Slot};
use rustc_hash::FxHashMap;

#[derive(Clone, Copy, PartialEq)]
enum Mark {
    Waiting,
    /// It waits for the steps that define what it reads.
    Open,
    Done,
}

/// What a step does besides defining and reading names.
#[derive(Clone, Copy, Default)]
struct Effects {
    impure: bool,
    reads_physical: bool,
    writes_physical: bool,
}

impl<'a> Builder<'_, 'a> {
    /// The steps in an order in which they can be built.
    pub(super) fn in_order(&mut self, items: &[Item<'a>]) -> Result<Vec<Item<'a>>> {
        let mut definers: FxHashMap<&Name, usize> = FxHashMap::default();
        for (index, item) in items.iter().enumerate() {
            for name in defined(item).filter(|name| self.can_define(name)) {
                definers.entry(name).or_insert(index);
            }
        }
        let (mut marks, mut ordered) = (vec![Mark::Waiting; items.len()], Vec::new());
        for first in 0..items.len() {
            let mut open = Vec::from_iter((marks[first] == Mark::Waiting).then_some(first));
            while let Some(&index) = open.last() {
                marks[index] = Mark::Open;
                let item = &items[index];
                let needed = read(item).into_iter().find_map(|(name, operand)| {
                    let definer = *definers.get(name)?;
                    // A constant may be named and read again in one instruction.
                    let is_result = item.inst().is_some_and(|inst| inst.defines(name).is_some());
                    (marks[definer] != Mark::Done && (definer != index || is_result))
                        .then_some((definer, name, operand))
                });
                match needed {
                    Some((definer, name, operand)) if marks[definer] == Mark::Open => {
                        self.blamed.extend(operand.written);
                        let steps = open.iter().skip_while(|&&step| step != definer);
                        let steps: Vec<_> = steps.map(|&step| title(&items[step])).collect();
                        return Err(format!(
                            "`apply` has a cycle: {} is needed to compute itself, by way of {}",
                            shown(name),
                            steps.join(", ")
                        ));
                    }
                    Some((definer, ..)) => open.push(definer),
                    None => {
                        for passed in (first..index).filter(|&it| marks[it] != Mark::Done) {
                            self.may_pass(items, index, passed, marks[passed] == Mark::Open)?;
                        }
                        marks[index] = Mark::Done;
                        ordered.push(item.clone());
                        open.pop();
                    }
                }
            }
        }
        Ok(ordered)
    }

    /// Any matched name but a result of the root keeps the value that it has in `match`.
    fn can_define(&self, name: &Name) -> bool {
        let of_root = |def: Place| def.inst == Slot::ROOT;
        self.operands.get(name).is_none_or(|bound| bound.def.is_some_and(of_root))
    }

    /// Refuses to move a step above another where that could change what the rule does. If the
    /// other `needs` its value, no other order is possible, and only a physical register can clash.
    fn may_pass(
        &mut self,
        items: &[Item<'a>],
        moved: usize,
        passed: usize,
        needs: bool,
    ) -> Result<()> {
        let (a, b) = (self.effects(&items[moved]), self.effects(&items[passed]));
        let touches = |it: Effects| it.reads_physical || it.writes_physical;
        let clash = (a.writes_physical && touches(b) || b.writes_physical && touches(a))
            && items.iter().any(|item| self.effects(item).reads_physical);
        let what = match () {
            _ if clash => "use physical registers",
            _ if a.impure && b.impure && !needs => "access memory or have effects",
            _ => return Ok(()),
        };
        self.blamed.extend(items[moved].written());
        Err(format!(
            "{} is needed sooner than it is written, and cannot move above {}, as both {what}; \
             write them in the order in which they are to run",
            title(&items[moved]),
            title(&items[passed])
        ))
    }

    fn effects(&self, item: &Item<'a>) -> Effects {
        let Some(inst) = item.inst() else {
            let is_hook = !matches!(item, Item::Call(head, ..) if !head.is_a("GIAction"));
            let physical = is_hook && self.selects;
            return Effects {
                impure: is_hook,
                reads_physical: physical,
                writes_physical: physical,
            };
        };
        let instr = self.model.instrs.get(inst.opcode);
        let names_one = |all: &[Operand<'a>]| all.iter().any(|it| self.phys_reg(it, "").is_ok());
        let (results, inputs) = inst.operands.split_at(inst.defs);
        Effects {
            impure: !self.model.instrs.properties(inst.opcode).is_pure(),
            reads_physical: names_one(inputs)
                || inst.has_option("GIImplicitUse")
                || instr.is_some_and(|instr| !instr.implicit_uses.is_empty()),
            writes_physical: names_one(results)
                || inst.has_option("GIImplicitDef")
                || instr.is_some_and(|instr| !instr.implicit_defs.is_empty()),
        }
    }
}

/// The names that a step gives to its results and to the constants that it makes.
fn defined<'i>(item: &'i Item<'_>) -> impl Iterator<Item = &'i Name> {
    let (defs, operands) = match item {
        Item::Inst(inst) => (inst.defs, &inst.operands[..]),
        Item::Call(head, operands, _) => {
            (usize::from(head.name() == "GIReplaceReg"), &operands[..])
        }
        _ => (0, &[][..]),
    };
    operands.iter().enumerate().filter_map(move |(at, operand)| {
        let is_constant = matches!(operand.term, Term::Int(_) | Term::Text(_) | Term::Value(_));
        operand.name.as_ref().filter(|_| at < defs || is_constant)
    })
}

/// The names that a step reads, each with its operand. A hook is given matched operands only.
fn read<'i, 'a>(item: &'i Item<'a>) -> Vec<(&'i Name, &'i Operand<'a>)> {
    let mut pending: Vec<_> = match item {
        Item::Inst(inst) => inst.operands[inst.defs..].iter().rev().collect(),
        Item::Call(head, operands, _) if head.name() == "GIReplaceReg" => {
            operands.iter().skip(1).collect()
        }
        _ => Vec::new(),
    };
    let mut names = Vec::new();
    while let Some(operand) = pending.pop() {
        match &operand.term {
            Term::Any => names.extend(operand.name.as_ref().map(|name| (name, operand))),
            Term::Call(head, args) if head.is_a("SubRegIndex") => pending.extend(args),
            _ => {}
        }
    }
    names
}

fn title(item: &Item<'_>) -> String {
    match item {
        Item::Inst(inst) => format!("`{}`", inst.opcode_name),
        Item::Call(head, ..) if !head.is_anonymous() => format!("`{head}`"),
        _ => "a hook".into(),
    }
}
