//! The instructions that a rule matches, and which of their operands are one and the same.

use super::solver::{Step, unsupported};
use gisel_bytecode::{Check, Place, Slot};
use gisel_ir::{Opcode, OperandSpec, Standard, Typing};

/// How many pieces a merge or the like is tried with, unless the rule asks for more.
const PIECES: [usize; 3] = [2, 3, 4];
const MAX_PIECES: usize = 64;
const MAX_SHAPES: usize = 1024;

/// An index into [`Shape::specs`].
pub(super) type OperandId = usize;

#[derive(Clone, Debug)]
pub(super) struct ShapeInst {
    pub(super) opcode: Opcode,
    pub(super) standard: &'static Standard,
    pub(super) results: usize,
    pub(super) operands: Vec<OperandId>,
}

/// A rule's pattern, with the number of each instruction's operands settled.
#[derive(Clone, Debug, Default)]
pub(super) struct Shape {
    /// By slot, so the root is first.
    pub(super) insts: Vec<ShapeInst>,
    /// The kind of each operand, which is [`OperandSpec::Register`] for any register.
    pub(super) specs: Vec<OperandSpec>,
}

impl ShapeInst {
    pub(super) fn type_index(&self, at: usize) -> Option<usize> {
        self.standard.operand(self.results, at)?.type_index()
    }
}

impl Shape {
    /// Those that `checks` admit.
    pub(super) fn all(checks: &[Check]) -> Step<Vec<Shape>> {
        Shape::all_with(checks, &super::execution::no_meaning)
    }

    /// The same, where `of_target` gives the number of results and the operands of a target's opcode.
    pub(super) fn all_with(
        checks: &[Check],
        of_target: &dyn Fn(Opcode) -> Step<(usize, Vec<OperandSpec>)>,
    ) -> Step<Vec<Shape>> {
        let users: Vec<Place> = checks.iter().filter_map(Check::records).collect();
        let mut shapes = vec![Shape::default()];
        for slot in (0..=users.len()).map(|slot| Slot(slot as u8)) {
            let (opcode, standard) = opcode_of(checks, slot)?;
            if opcode >= Opcode::FIRST_TARGET {
                let (results, specs) = of_target(opcode)?;
                shapes.iter_mut().for_each(|shape| shape.push(opcode, standard, results, &specs));
                continue;
            }
            let counts = operand_counts(checks, slot, standard)?;
            let extend = |shape: &Shape| {
                Vec::from_iter(counts.iter().map(|&count| shape.with(opcode, standard, count)))
            };
            shapes = within_limit(shapes.iter().flat_map(extend).collect())?;
        }
        for check in checks {
            if let Check::SameOperand { at, other } | Check::SameThroughCopies { at, other } =
                *check
            {
                shapes.retain_mut(|shape| {
                    let ids = shape.at(at).zip(shape.at(other));
                    ids.is_some_and(|(kept, dropped)| shape.merge(kept, dropped))
                });
            }
        }
        for (slot, &user) in (1..).zip(&users) {
            shapes = within_limit(shapes.iter().flat_map(|it| it.connected(slot, user)).collect())?;
        }
        shapes.retain_mut(|shape| shape.merge_twins() && !shape.has_cycle());
        Ok(shapes)
    }

    pub(super) fn at(&self, place: Place) -> Option<OperandId> {
        let operands = &self.insts[usize::from(place.inst.0)].operands;
        if place.operand == Place::LAST {
            operands.last()
        } else {
            operands.get(usize::from(place.operand))
        }
        .copied()
    }

    /// The first slot that defines a register, and which of its results that is.
    pub(super) fn def(&self, id: OperandId) -> Option<(usize, usize)> {
        self.insts.iter().enumerate().find_map(|(slot, inst)| {
            Some((slot, inst.operands[..inst.results].iter().position(|&result| result == id)?))
        })
    }

    /// The first slot that holds the same instruction as `slot`.
    pub(super) fn first_slot(&self, slot: usize) -> usize {
        let inst = &self.insts[slot];
        inst.operands[..inst.results].first().and_then(|&id| self.def(id)).map_or(slot, |def| def.0)
    }

    fn with(&self, opcode: Opcode, standard: &'static Standard, count: usize) -> Shape {
        let results = match standard.results.rest {
            Some(_) => count - standard.inputs.fixed.len(),
            None => standard.results.fixed.len(),
        };
        let specs = (0..count).filter_map(|at| standard.operand(results, at));
        let specs = specs.map(|it| it.type_index().map_or(it, |_| OperandSpec::Register));
        let mut shape = self.clone();
        shape.push(opcode, standard, results, &Vec::from_iter(specs));
        shape
    }

    fn push(
        &mut self,
        opcode: Opcode,
        standard: &'static Standard,
        results: usize,
        specs: &[OperandSpec],
    ) {
        let operands = (self.specs.len()..).take(specs.len()).collect();
        self.specs.extend(specs);
        self.insts.push(ShapeInst { opcode, standard, results, operands });
    }

    /// Makes two operands one, unless they are of different kinds.
    fn merge(&mut self, kept: OperandId, dropped: OperandId) -> bool {
        let operands = self.insts.iter_mut().flat_map(|inst| &mut inst.operands);
        operands.filter(|id| **id == dropped).for_each(|id| *id = kept);
        self.specs[kept] == self.specs[dropped]
    }

    /// The shapes in which `user` is some result of the instruction in `slot`.
    fn connected(&self, slot: usize, user: Place) -> Vec<Shape> {
        let (Some(used), inst) = (self.at(user), &self.insts[slot]) else { return Vec::new() };
        let results = &inst.operands[..inst.results];
        if results.contains(&used) {
            return vec![self.clone()];
        }
        let joined = |&result: &OperandId| {
            let mut shape = self.clone();
            shape.merge(used, result).then_some(shape)
        };
        results.iter().filter_map(joined).collect()
    }

    /// Two slots that define one register hold one instruction, so all their operands agree.
    fn merge_twins(&mut self) -> bool {
        let twin = |shape: &Shape| {
            shape.insts.iter().enumerate().find_map(|(slot, inst)| {
                let results = inst.operands[..inst.results].iter().enumerate();
                results.filter_map(|(at, &id)| Some((at, shape.def(id)?))).find_map(|(at, def)| {
                    let first = &shape.insts[def.0];
                    let is_possible = (first.opcode, first.operands.len(), def.1)
                        == (inst.opcode, inst.operands.len(), at);
                    (!is_possible || first.operands != inst.operands).then_some((
                        def.0,
                        slot,
                        is_possible,
                    ))
                })
            })
        };
        while let Some((first, slot, is_possible)) = twin(self) {
            let count = self.insts[first].operands.len();
            let mut merge = |at: usize| {
                self.merge(self.insts[first].operands[at], self.insts[slot].operands[at])
            };
            if !is_possible || !(0..count).all(&mut merge) {
                return false;
            }
        }
        true
    }

    /// Whether an instruction needs its own result, as none can that ever runs.
    fn has_cycle(&self) -> bool {
        let mut is_ready = vec![false; self.insts.len()];
        let can_run = |inst: &ShapeInst, is_ready: &[bool]| {
            let mut defs = inst.operands[inst.results..].iter().filter_map(|&id| self.def(id));
            defs.all(|(def, _)| is_ready[def])
        };
        while let Some(slot) = (0..self.insts.len())
            .find(|&slot| !is_ready[slot] && can_run(&self.insts[slot], &is_ready))
        {
            is_ready[slot] = true;
        }
        is_ready.contains(&false)
    }
}

fn within_limit(shapes: Vec<Shape>) -> Step<Vec<Shape>> {
    if shapes.len() > MAX_SHAPES {
        return unsupported(format!("it matches more than {MAX_SHAPES} arrangements of operands"));
    }
    Ok(shapes)
}

fn opcode_of(checks: &[Check], slot: Slot) -> Step<(Opcode, &'static Standard)> {
    let opcode = checks.iter().find_map(|check| match *check {
        Check::Opcode { inst, opcode } if inst == slot => Some(opcode),
        _ => None,
    });
    let Some(opcode) = opcode else {
        return unsupported("it matches an instruction of any opcode");
    };
    match Standard::of(opcode) {
        Some(it) if !it.inputs.iter().take(8).any(|spec| spec == OperandSpec::Any) => {
            Ok((opcode, it))
        }
        // This row says nothing of operands or types.
        None => Ok((opcode, &Standard::ALL[Opcode::INLINEASM.index()])),
        _ => super::execution::no_meaning(opcode),
    }
}

fn operand_counts(checks: &[Check], slot: Slot, standard: &Standard) -> Step<Vec<usize>> {
    let (mut least, mut most) = (0, usize::MAX);
    for check in checks {
        let (from, to) = match *check {
            Check::NumOperands { inst, count } if inst == slot => (count, count),
            Check::OperandRange { inst, least, most } if inst == slot => (least, most),
            _ => continue,
        };
        (least, most) = (least.max(from as usize), most.min(to as usize));
    }
    let mut counts = match standard.num_operands() {
        Some(count) => vec![count],
        None if standard.typing == Typing::Free || least > MAX_PIECES => {
            return unsupported(format!("it matches a {} with too many operands", standard.name));
        }
        None => Vec::from_iter(PIECES.map(|pieces| least.max(pieces + 1))),
    };
    counts.dedup();
    counts.retain(|count| (least..=most).contains(count));
    Ok(counts)
}
