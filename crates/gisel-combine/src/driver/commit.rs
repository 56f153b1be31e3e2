//! Carries out a plan, in the graph and in the host, and queues what it may have affected.

use super::Run;
use super::worklist::Reach;
use crate::graph::{NONE, Value, read, written};
use crate::rewrite::Change;
use crate::{CombineError, Position, Rejection};
use gisel_vm::internal::can_replace;
use gisel_vm::{Inst, Ir, Memory, NewInst, Opcode, Operand, Reg};

impl Run<'_> {
    /// The last step that can refuse: the host must be able to hold the plan's constants and masks.
    pub(super) fn export_constants(&mut self) -> Result<(), Rejection> {
        let s = &mut *self.scratch;
        let of_new = s.plan.new_insts().flat_map(|inst| s.graph.operands(inst));
        let of_changes = s.plan.changed.iter().filter_map(|(_, change)| match *change {
            Change::Operand(_, new) => Some(new),
            Change::Flags(_) => None,
        });
        s.exported.clear();
        for operand in of_new.chain(of_changes) {
            let mut exported = operand;
            let (id, found) = match &mut exported {
                Operand::WideInt { id, .. } | Operand::WideFloat { id, .. } => {
                    let found = self.host.add_wide_constant(s.graph.wide_constant(*id));
                    (id, found)
                }
                Operand::ShuffleMask(id) => {
                    let found = self.host.add_shuffle_mask(s.graph.shuffle_mask(*id));
                    (id, found)
                }
                _ => continue,
            };
            *id = found.ok_or(Rejection::Host)?;
            s.exported.push((operand, exported));
        }
        Ok(())
    }

    /// An operand of the plan, with the host's ids.
    fn exported(&self, operand: Operand) -> Operand {
        let mut known = self.scratch.exported.iter();
        known.find(|pair| pair.0 == operand).map_or(operand, |pair| pair.1)
    }

    pub(super) fn commit(&mut self) -> Result<(), CombineError> {
        self.bridge_banks();
        self.number_registers()?;
        self.scratch.touched.clear();
        self.insert_new();

        for at in 0..self.scratch.plan.changed.len() {
            let (inst, change) = self.scratch.plan.changed[at];
            match change {
                Change::Operand(index, new) => {
                    let slot = self.scratch.graph.node(inst).slots().start + index;
                    self.set_slot(slot, self.renumbered(new));
                }
                Change::Flags(flags) => {
                    self.scratch.graph.nodes[inst.index()].flags = flags;
                    self.host.set_flags(self.scratch.graph.node(inst).host, flags);
                }
            }
            if self.scratch.touched.last() != Some(&inst) {
                self.scratch.touched.push(inst);
            }
        }
        for at in 0..self.scratch.plan.replaced.len() {
            let (old, new) = self.scratch.plan.replaced[at];
            self.scratch.graph.values[old.index()].replacement = NONE;
            self.redirect(old, self.final_reg(new));
        }
        for at in 0..self.scratch.plan.erased.len() {
            self.remove(self.scratch.plan.erased[at]);
        }

        let s = &mut *self.scratch;
        for &inst in &s.touched {
            s.worklist.wake(inst, Reach::Users);
            for input in s.graph.operands(inst).filter_map(read) {
                s.worklist.gained_use(&s.graph, input);
            }
            for result in s.graph.results(inst) {
                s.analysis.get_mut().forget(result);
                // A helper may build more than it ends up using.
                s.released.extend((s.graph.value(result).uses == 0).then_some(result));
            }
        }
        s.plan.settle(&s.graph);
        Ok(())
    }

    /// Puts a copy between a register and a replacement that is in another bank or class.
    fn bridge_banks(&mut self) {
        for at in 0..self.scratch.plan.replaced.len() {
            let mut cx = self.rewrite();
            let (old, new) = cx.plan.replaced[at];
            if can_replace(cx.graph, old, new) {
                continue;
            }
            // Beside the old definition, and after all that the plan puts there.
            cx.place(Position::After(cx.def(old).unwrap_or(cx.root())));
            let copy = cx.build(Opcode::COPY, cx.ty(old), [new]);
            let Value { bank, class, .. } = *cx.graph.value(old);
            let value = &mut cx.graph.values[copy.index()];
            (value.bank, value.class) = (bank, class);
            cx.plan.replaced[at].1 = copy;
        }
    }

    /// Settles what each planned register becomes: a constant that exists, the register that it
    /// replaces if that loses its definition, or a new one of the host's.
    fn number_registers(&mut self) -> Result<(), CombineError> {
        let s = &mut *self.scratch;
        let first = s.plan.marks.values;
        s.numbers.clear();
        s.numbers.resize(s.graph.values.len() - first, Reg(NONE));
        for inst in s.plan.new_insts() {
            let earlier = |&twin: &Inst| s.graph.node(twin).rank < s.graph.node(inst).rank;
            let twin = s.constants.twin(&s.graph, inst).filter(earlier);
            let result = |inst| s.graph.results(inst).next();
            if let Some((old, new)) = twin.and_then(result).zip(result(inst))
                && s.graph.value(old).replacement == NONE
            {
                s.numbers[new.index() - first] = old;
                s.graph.nodes[inst.index()].erased = true;
            }
        }
        for &(old, new) in &s.plan.replaced {
            let vacant = s.graph.def(old).is_some_and(|def| s.graph.node(def).erased);
            let free = s.numbers.get_mut(new.index().wrapping_sub(first)).filter(|it| it.0 == NONE);
            if let Some(number) = free.filter(|_| vacant) {
                *number = old;
            }
        }
        let mut next = first;
        for (at, number) in s.numbers.iter_mut().enumerate().filter(|(_, it)| it.0 == NONE) {
            let value = s.graph.values[first + at];
            *number = self.host.new_typed_reg(value.ty, value.bank);
            if number.index() != next {
                return Err(CombineError::Host("a new register is not numbered `num_regs`"));
            }
            s.graph.values[next] = Value::new(value.ty, value.bank, None);
            next += 1;
        }
        (first..s.graph.values.len()).for_each(|reg| s.analysis.get_mut().forget(Reg(reg as u32)));
        s.graph.values.truncate(next);
        Ok(())
    }

    fn final_reg(&self, reg: Reg) -> Reg {
        let planned = reg.index().wrapping_sub(self.scratch.plan.marks.values);
        self.scratch.numbers.get(planned).copied().unwrap_or(reg)
    }

    fn renumbered(&self, operand: Operand) -> Operand {
        match operand {
            Operand::Reg(reg, mode) => Operand::Reg(self.final_reg(reg), mode),
            other => other,
        }
    }

    fn insert_new(&mut self) {
        self.scratch.tails.clear();
        let mut memory = 0;
        for (at, inst) in self.scratch.plan.new_insts().enumerate() {
            let node = *self.scratch.graph.node(inst);
            if node.erased {
                continue;
            }
            self.scratch.operands.clear();
            for slot in node.slots() {
                let operand = self.renumbered(self.scratch.graph.operands[slot]);
                self.scratch.graph.operands[slot] = operand;
                self.scratch.graph.link(slot);
                let exported = self.exported(operand);
                self.scratch.operands.push(exported);
            }
            let s = &mut *self.scratch;
            let mut position = s.plan.positions[at];
            // Several that go after one instruction keep their order.
            if let Position::After(anchor) = position {
                match s.tails.iter_mut().find(|tail| tail.0 == anchor) {
                    Some(tail) => position = Position::After(core::mem::replace(&mut tail.1, inst)),
                    None => s.tails.push((anchor, inst)),
                }
            }
            s.graph.place(inst, position);

            let host = |inst| s.graph.node(inst).host;
            s.memory.clear();
            while let Some(&(_, source)) = s.plan.memory.get(memory).filter(|it| it.0 <= inst) {
                s.memory.push(match source {
                    Memory::Of(from) => Memory::Of(host(from)),
                    Memory::Moved(from, offset, ty) => Memory::Moved(host(from), offset, ty),
                    other => other,
                });
                memory += 1;
            }
            let position = match position {
                Position::Before(anchor) => Position::Before(host(anchor)),
                Position::After(anchor) => Position::After(host(anchor)),
            };
            let new = NewInst::new(node.opcode, &s.operands)
                .with_flags(node.flags)
                .with_memory(&s.memory);
            s.graph.nodes[inst.index()].host =
                self.host.insert_at(position, host(s.plan.root), &new);
            s.constants.add(&s.graph, inst);
            s.touched.push(inst);
            self.stats.instructions_out += 1;
        }
    }

    /// Changes the input in `slot`.
    fn set_slot(&mut self, slot: usize, new: Operand) {
        let exported = self.exported(new);
        let s = &mut *self.scratch;
        let node = *s.graph.node(s.graph.links[slot].inst);
        let old = s.graph.unlink(slot);
        s.released.extend(old.filter(|_| !node.is_debug()));
        s.graph.operands[slot] = new;
        s.graph.link(slot);
        self.host.set_operand(node.host, slot - node.slots().start, exported);
    }

    /// Moves the uses of `old` to `new`. The plan's own instructions keep `old` if it lives on.
    fn redirect(&mut self, old: Reg, new: Reg) {
        let graph = &self.scratch.graph;
        let lives = graph.def(old).is_none_or(|def| !graph.node(def).erased);
        let mut next = if old == new { NONE } else { graph.value(old).first_use };
        while let Some(link) = self.scratch.graph.links.get(next as usize).copied() {
            let slot = core::mem::replace(&mut next, link.next) as usize;
            let s = &mut *self.scratch;
            if let Operand::Reg(_, mode) = s.graph.operands[slot]
                && !(lives && s.plan.is_new(link.inst))
                && !s.graph.node(link.inst).erased
            {
                s.worklist.wake(link.inst, Reach::Users);
                self.set_slot(slot, Operand::Reg(new, mode));
            }
        }
        if old != new {
            self.scratch.worklist.gained_use(&self.scratch.graph, new);
        }
    }

    /// Takes an instruction out of the function.
    pub(super) fn remove(&mut self, inst: Inst) {
        self.scratch.graph.nodes[inst.index()].erased = true;
        for slot in self.scratch.graph.node(inst).slots() {
            let s = &mut *self.scratch;
            let operand = s.graph.operands[slot];
            if read(operand).is_some() {
                s.released.extend(s.graph.unlink(slot));
            } else if let Some(result) =
                written(operand).filter(|&it| s.graph.def(it) == Some(inst))
            {
                s.graph.values[result.index()].def = NONE;
            }
        }
        self.scratch.worklist.removing(&self.scratch.graph, inst);
        self.scratch.graph.displace(inst);
        self.host.erase(self.scratch.graph.node(inst).host);
        self.stats.instructions_out -= 1;
    }

    /// Removes what has lost its last use, and queues what has woken.
    pub(super) fn remove_dead(&mut self) {
        while let Some(reg) = self.scratch.released.pop() {
            let s = &mut *self.scratch;
            let Some(def) = s.graph.def(reg) else { continue };
            if s.graph.value(reg).uses == 0 && s.graph.is_dead(def) {
                self.remove_unused(def);
            } else {
                s.worklist.lost_use(&s.graph, reg);
            }
        }
        let s = &mut *self.scratch;
        s.worklist.settle(&mut s.graph, s.analysis.get_mut());
    }

    pub(super) fn remove_unused(&mut self, inst: Inst) {
        if self.observed {
            self.host.dead(self.scratch.graph.node(inst).host);
        }
        self.remove(inst);
    }
}
