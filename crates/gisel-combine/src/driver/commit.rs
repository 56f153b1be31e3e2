//! Carries out a plan, in the graph and in the host, and queues what it may have affected.

use super::worklist::Reach;
use super::{Function, Run};
use crate::graph::{NONE, Value, read, written};
use crate::rewrite::{Change, Fusion};
use crate::screen::Origin;
use crate::{CombineError, Position, Rejection};
use gisel_vm::internal::can_replace;
use gisel_vm::{Flags, Inst, Ir, Memory, NewInst, Opcode, Operand, PhysReg, Query, Reg};

impl Run<'_> {
    /// The last step that can refuse: the host must be able to hold the plan's constants and masks.
    #[inline]
    pub(super) fn export_constants(&mut self) -> Result<(), Rejection> {
        let graph = &self.scratch.graph;
        if graph.wides.len() + graph.masks.len() == 0 { Ok(()) } else { self.export_pooled() }
    }

    #[cold]
    fn export_pooled(&mut self) -> Result<(), Rejection> {
        let s = &mut *self.scratch;
        let of_new = s.plan.new_insts().flat_map(|inst| s.graph.operands(inst));
        let of_changes = s.plan.changed.iter().filter_map(|(_, change)| match *change {
            Change::Operand(_, new) => Some(new),
            _ => None,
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

    #[inline]
    pub(super) fn commit(&mut self) -> Result<(), CombineError> {
        for at in 0..self.scratch.plan.replaced.len() {
            let (old, new) = self.scratch.plan.replaced[at];
            if !can_replace(&self.scratch.graph, old, new) {
                self.bridge_banks(at);
            }
        }
        let s = &mut *self.scratch;
        s.touched.clear();
        s.numbers.clear();
        if !s.plan.positions.is_empty() {
            self.number_registers()?;
            self.insert_new();
        }
        for at in 0..self.scratch.plan.changed.len() {
            let (inst, change) = self.scratch.plan.changed[at];
            self.change(inst, change);
        }
        for at in 0..self.scratch.plan.replaced.len() {
            let (old, new) = self.scratch.plan.replaced[at];
            self.scratch.graph.values[old.index()].replacement = NONE;
            let new = self.scratch.final_reg(new);
            if old != new {
                self.redirect(old, new);
            }
        }
        for at in 0..self.scratch.plan.erased.len() {
            self.remove(self.scratch.plan.erased[at]);
        }
        let s = &mut *self.scratch;
        s.touched.iter().for_each(|&inst| s.worklist.wake(inst, Reach::Users));
        s.plan.settle(&s.graph);
        Ok(())
    }

    pub(super) fn fuse(&mut self, Fusion { inst, opcode, user, results: [old, new] }: Fusion) {
        let (s, kind) = (&mut *self.scratch, self.combiner.screen.kind(opcode));
        let node = &mut s.graph.nodes[inst.index()];
        (node.opcode, node.properties) = (opcode, kind.properties);
        (node.sieve, node.origin, node.flags) = (kind.sieve, kind.origin, Flags::NONE);
        let operands = &mut s.graph.operands[node.slots()];
        operands[0] = Operand::def(new);
        let memory = [Memory::Of(node.host)];
        node.host =
            self.host.replace_inst(node.host, &NewInst::new(opcode, operands).with_memory(&memory));
        s.graph.values[old.index()].def = NONE;
        s.define(new, inst, kind.origin);
        s.touched.clear();
        s.touched.push(inst);
        s.worklist.wake(inst, Reach::Users);
        (s.plan.fusion, s.plan.started) = (None, false);
        self.remove(user);
    }

    /// Puts a copy between a register and a replacement that is in another bank or class.
    #[cold]
    fn bridge_banks(&mut self, at: usize) {
        let mut cx = self.rewrite();
        let (old, new) = cx.plan.replaced[at];
        // Beside the old definition, and after all that the plan puts there.
        cx.place(Position::After(cx.def(old).unwrap_or(cx.root())));
        let copy = cx.build(Opcode::COPY, cx.ty(old), [new]);
        let Value { bank, class, .. } = *cx.graph.value(old);
        let value = &mut cx.graph.values[copy.index()];
        (value.bank, value.class) = (bank, class);
        cx.plan.replaced[at].1 = copy;
    }

    /// Settles what each planned register becomes: a constant that exists, the register that it
    /// replaces if that loses its definition, or a new one of the host's.
    #[inline]
    fn number_registers(&mut self) -> Result<(), CombineError> {
        let s = &mut *self.scratch;
        let first = s.plan.marks.values;
        for reg in first..s.graph.values.len() {
            s.analysis.get_mut().forget(Reg(reg as u32));
            s.numbers.push(Reg(NONE));
        }
        for inst in s.plan.new_insts() {
            if let Some(twin) = s.constants.twin(&s.graph, inst)
                && let Some((old, new)) = s.graph.reg(twin, 0).zip(s.graph.reg(inst, 0))
                && s.graph.value(old).replacement == NONE
            {
                s.numbers[new.index() - first] = old;
                let node = &mut s.graph.nodes[inst.index()];
                (node.erased, node.sieve) = (true, 0);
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
            s.graph.origins.add();
            next += 1;
        }
        s.graph.values.truncate(next);
        Ok(())
    }

    #[inline]
    fn insert_new(&mut self) {
        let s = &mut *self.scratch;
        s.tails.clear();
        let mut memory = 0;
        for (at, inst) in s.plan.new_insts().enumerate() {
            let node = s.graph.node(inst);
            if node.erased {
                continue;
            }
            let (opcode, flags, slots) = (node.opcode, node.flags, node.slots());
            let origin = node.origin.with_input(|| s.graph.operand(inst, 1));
            let counts = !node.is_debug();
            for slot in slots.clone() {
                let Operand::Reg(reg, mode) = s.graph.operands[slot] else { continue };
                let reg = s.final_reg(reg);
                s.graph.operands[slot] = Operand::Reg(reg, mode);
                if mode.is_def() {
                    s.define(reg, inst, origin);
                } else {
                    s.graph.link(reg, slot, inst, counts);
                }
            }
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
                    Memory::Part(from, index, by, ty) => Memory::Part(host(from), index, by, ty),
                    other => other,
                });
                memory += 1;
            }
            let position = match position {
                Position::Before(anchor) => Position::Before(host(anchor)),
                Position::After(anchor) => Position::After(host(anchor)),
            };
            let mut operands = &s.graph.operands[slots];
            if !s.exported.is_empty() {
                s.operands.clear();
                s.operands.extend(operands.iter().map(|&it| exported(&s.exported, it)));
                operands = &s.operands;
            }
            let new = NewInst::new(opcode, operands).with_flags(flags).with_memory(&s.memory);
            s.graph.nodes[inst.index()].host =
                self.host.insert_at(position, host(s.plan.root), &new);
            s.constants.add(&s.graph, inst);
            s.touched.push(inst);
            self.stats.instructions_out += 1;
        }
    }

    #[inline]
    fn change(&mut self, inst: Inst, change: Change) {
        let s = &mut *self.scratch;
        if s.touched.last() != Some(&inst) {
            s.touched.push(inst);
        }
        match change {
            Change::Operand(index, mut new) => {
                if let Operand::Reg(reg, _) = &mut new {
                    *reg = s.final_reg(*reg);
                }
                let node = s.graph.node(inst);
                let (slot, origin) = (node.slots().start + index, node.origin);
                if index == 1
                    && let Some(result) = written(s.graph.operands[slot - 1])
                {
                    s.graph.origins.set(result, origin.with_input(|| Some(new)));
                }
                self.set_slot(inst, slot, new);
            }
            Change::Flags(flags) => {
                s.graph.nodes[inst.index()].flags = flags;
                self.host.set_flags(s.graph.node(inst).host, flags);
            }
            Change::Meaning(reg) => {
                s.analysis.get_mut().forget(reg);
                self.detach_debug_values(reg);
            }
        }
    }

    /// Changes the input of `inst` in `slot`.
    #[inline]
    fn set_slot(&mut self, inst: Inst, slot: usize, new: Operand) {
        let s = &mut *self.scratch;
        let node = s.graph.node(inst);
        let (host, index, counts) = (node.host, slot - node.slots().start, !node.is_debug());
        if let Some(old) = read(core::mem::replace(&mut s.graph.operands[slot], new)) {
            s.graph.unlink(old, slot, counts);
        }
        if let Operand::Reg(new, _) = new {
            s.graph.link(new, slot, inst, counts);
        }
        match s.exported.is_empty() {
            true => self.host.set_operand(host, index, new),
            false => self.host.set_operand(host, index, exported(&s.exported, new)),
        }
    }

    fn detach_debug_values(&mut self, reg: Reg) {
        let mut next = self.scratch.graph.value(reg).first_use;
        while let Some(link) = self.scratch.graph.links.get(next as usize).copied() {
            let slot = core::mem::replace(&mut next, link.next) as usize;
            if self.scratch.graph.node(link.inst).is_debug() {
                self.set_slot(link.inst, slot, PhysReg::NONE.into());
            }
        }
    }

    /// Moves the uses of `old` to `new`. The plan's own instructions keep `old` if it lives on.
    fn redirect(&mut self, old: Reg, new: Reg) {
        let graph = &self.scratch.graph;
        let lives = graph.def(old).is_none_or(|def| !graph.node(def).erased);
        let mut next = graph.value(old).first_use;
        while let Some(link) = self.scratch.graph.links.get(next as usize).copied() {
            let slot = core::mem::replace(&mut next, link.next) as usize;
            let s = &mut *self.scratch;
            if let Operand::Reg(_, mode) = s.graph.operands[slot]
                && !(lives && s.plan.is_new(link.inst))
                && !s.graph.node(link.inst).erased
            {
                s.worklist.wake(link.inst, Reach::Users);
                self.set_slot(link.inst, slot, Operand::Reg(new, mode));
            }
        }
    }

    /// Takes an instruction out of the function.
    fn remove(&mut self, inst: Inst) {
        let Function { graph, worklist, .. } = &mut *self.scratch;
        let node = &mut graph.nodes[inst.index()];
        (node.erased, node.sieve) = (true, 0);
        let (host, slots, counts) = (node.host, node.slots(), !node.is_debug());
        worklist.removing(graph, inst);
        graph.displace(inst);
        for slot in slots {
            let Operand::Reg(reg, mode) = graph.operands[slot] else { continue };
            if !mode.is_def() {
                graph.unlink(reg, slot, counts);
            } else if graph.value(reg).def == inst.0 {
                graph.values[reg.index()].def = NONE;
            }
        }
        self.host.erase(host);
        self.stats.instructions_out -= 1;
    }

    /// Removes what has lost its last use, and queues what has woken.
    pub(super) fn remove_dead(&mut self) {
        while let Some(reg) = self.scratch.graph.unused.pop() {
            let graph = &self.scratch.graph;
            let def = graph.def(reg).filter(|_| graph.value(reg).uses == 0);
            let Some(def) = def.filter(|&def| graph.is_dead(def)) else { continue };
            if self.observed {
                self.host.dead(graph.node(def).host);
            }
            self.remove(def);
        }
        let s = &mut *self.scratch;
        s.worklist.settle(&mut s.graph, s.analysis.get_mut());
    }
}

impl Function {
    /// What a register of the plan becomes.
    #[inline]
    fn final_reg(&self, reg: Reg) -> Reg {
        let planned = reg.index().wrapping_sub(self.plan.marks.values);
        self.numbers.get(planned).copied().unwrap_or(reg)
    }

    #[inline]
    fn define(&mut self, reg: Reg, inst: Inst, origin: Origin) {
        self.graph.origins.set(reg, origin);
        let value = &mut self.graph.values[reg.index()];
        value.def = inst.0;
        // A helper may build more than it ends up using.
        if value.uses == 0 {
            self.graph.unused.push(reg);
        }
    }
}

/// An operand of the plan, with the host's ids.
#[cold]
fn exported(known: &[(Operand, Operand)], operand: Operand) -> Operand {
    known.iter().find(|pair| pair.0 == operand).map_or(operand, |pair| pair.1)
}
