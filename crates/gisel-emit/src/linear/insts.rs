//! Builds a [`Linear`], block by block. Phis and the instructions that every target has are settled here.

use super::flow::{Flow, jump, phis};
use super::places::Place;
use super::values::Values;
use super::{Ending, FrameNeeds, Kind, Linear, Node, Op, Slot, Span};
use crate::Cause;
use crate::assembler::Flags;
use crate::machine::Machine;
use gisel_ir::calls::Convention;
use gisel_ir::{
    Block, Environment, Function, Inst, Ir, Opcode, Operand, Properties, Reg, RegFlags, SubReg,
    SymbolKind,
};
use regalloc2::{Operand as Constraint, PRegSet, VReg};
use rustc_hash::FxHashMap;

/// What is wrong with an instruction.
pub(super) type Fault = &'static str;

/// Working memory for building a [`Linear`].
#[derive(Default)]
pub(crate) struct Builder {
    pub(super) flow: Flow,
    pub(super) values: Values,
    /// How often each virtual register is read.
    pub(super) reads: Vec<u32>,
    /// For each block, the last block that was seen to branch there, and the block that it entered by.
    entered: Vec<(Option<Block>, regalloc2::Block)>,
    /// For each predecessor of the present block, where its arguments start in `Linear::passed`.
    arguments: Vec<Option<u32>>,
    /// The place of each symbol among the names, or in the data.
    pub(super) places: FxHashMap<(SymbolKind, u32), u32>,
    /// Where each member of each tuple is.
    pub(super) members: FxHashMap<(Reg, SubReg), Place>,
    /// The registers that the present block receives.
    pub(super) received: Vec<Constraint>,
    /// For each op of the present block, whether it reads the flags and whether it writes them.
    touches: Vec<(bool, bool)>,
    /// The calls' places in `Linear::clobbers`, with the registers that each defines.
    pub(super) calls: Vec<(usize, PRegSet)>,
}

pub(super) struct Building<'a> {
    pub(super) machine: &'a Machine,
    pub(super) function: &'a Function,
    pub(super) convention: &'a Convention,
    pub(super) linear: &'a mut Linear,
    pub(super) work: &'a mut Builder,
    /// The node that is being built.
    pub(super) node: Node,
    /// The instruction that it is for.
    inst: Inst,
    /// Whether the present block may read physical registers that it has not set.
    pub(super) receives: bool,
    /// The most bytes of a value in each file.
    pub(super) widest_bytes: [u32; 3],
}

impl Builder {
    pub(crate) fn build(
        &mut self,
        machine: &Machine,
        function: &Function,
        linear: &mut Linear,
    ) -> Result<(), Cause> {
        let number = function.convention_number(Some(&machine.features))?;
        let convention = &machine.target().description().conventions[number];
        self.reset(function, linear);
        self.flow.build(function, linear)?;
        let (work, node, widest_bytes) = (self, Node::default(), [0; 3]);
        let mut it = Building {
            machine,
            function,
            convention,
            linear,
            work,
            node,
            inst: Inst(0),
            receives: true,
            widest_bytes,
        };
        it.survey(number);
        for at in 0..it.work.flow.order.len() {
            it.block(it.work.flow.order[at]).map_err(|(inst, fault)| {
                let opcode = function.target().opcode_name(function.opcode(inst)).unwrap_or("?");
                Cause::Inst { opcode: opcode.into(), fault }
            })?;
        }
        for (label, addressed) in
            it.linear.addresses.labels.iter_mut().zip(function.addressed_blocks())
        {
            let facts = &it.work.flow.facts[addressed.block.index()];
            label.1 = label.1.or(facts.is_reached.then_some(regalloc2::Block(facts.number)));
        }
        it.finish();
        Ok(())
    }

    fn reset(&mut self, function: &Function, linear: &mut Linear) {
        self.values.reset(function.num_regs());
        self.reads.clear();
        self.reads.resize(function.num_regs(), 0);
        self.entered.clear();
        self.entered.resize(function.num_blocks(), (None, regalloc2::Block::invalid()));
        self.arguments.clear();
        self.arguments.resize(function.num_blocks(), None);
        self.places = FxHashMap::default();
        self.members = FxHashMap::default();
        self.received.clear();
        self.calls.clear();
        linear.blocks.clear();
        linear.nodes.clear();
        linear.ops.clear();
        linear.slots.clear();
        linear.operands.clear();
        linear.neighbours.clear();
        linear.passed.clear();
        linear.clobbers.clear();
        linear.clobbers.push(PRegSet::empty());
        (linear.widest, linear.own_clobbers) = ([None; 3], PRegSet::empty());
        linear.addresses = Default::default();
        linear
            .addresses
            .labels
            .extend(function.addressed_blocks().iter().map(|it| (it.label, None)));
    }
}

impl Building<'_> {
    /// Counts reads, and finds what must be known of the frame before registers are allocated.
    fn survey(&mut self, convention: usize) {
        let (function, machine, records) = (self.function, self.machine, &self.machine.records);
        let mut needs = FrameNeeds { convention, ..FrameNeeds::default() };
        for inst in self.work.flow.order.iter().flat_map(|&block| function.block_insts(block)) {
            let opcode = function.opcode(inst);
            let operands = match function.operand_list(inst) {
                _ if opcode.is_debug() => continue,
                [_, _, inserted @ ..] if opcode == Opcode::INSERT_SUBREG => inserted,
                all => all,
            };
            for operand in operands {
                match *operand {
                    Operand::Reg(reg, mode) if !mode.is_def() => self.work.reads[reg.index()] += 1,
                    Operand::PhysReg(reg, mode) if !mode.flags.contains(RegFlags::IMPLICIT) => {
                        let whole = machine.whole(reg);
                        needs.has_frame_pointer |= whole == records.frame_pointer;
                        needs.moves_stack_pointer |=
                            mode.is_def() && whole == self.convention.stack_pointer;
                    }
                    _ => {}
                }
            }
            let properties = machine.target().properties(opcode);
            needs.has_calls |=
                properties & (Properties::CALL | Properties::RETURN) == Properties::CALL;
        }
        let movable = function.frame().iter().filter(|object| object.fixed_offset.is_none());
        needs.align_log2 = movable.map(|object| object.align_log2).max().unwrap_or(0);
        let is_over_aligned = needs.align_log2 > self.convention.stack_align_log2
            || function.attribute("stackrealign").is_some();
        needs.has_frame_pointer |= is_over_aligned || needs.moves_stack_pointer;
        needs.has_frame_pointer |= match function.attribute("frame-pointer") {
            None | Some("none") => false,
            Some("non-leaf" | "non-leaf-no-reserve") => needs.has_calls,
            Some(_) => true,
        };
        needs.is_realigned = is_over_aligned;
        needs.has_base_pointer = is_over_aligned && needs.moves_stack_pointer;

        // A leaf that keeps the caller's frame pointer leaves the chain of frames whole.
        let keeps_chain = function.attribute("frame-pointer") == Some("non-leaf");
        let reserved = [
            (needs.has_frame_pointer || keeps_chain, records.frame_pointer),
            (needs.has_base_pointer, records.base_pointer),
        ];
        self.linear.allocatable = machine.allocatable;
        for home in reserved.into_iter().filter(|it| it.0).filter_map(|it| machine.home(it.1)) {
            self.linear.allocatable.remove(home);
        }
        self.linear.needs = needs;
    }

    fn block(&mut self, block: Block) -> Result<(), (Inst, Fault)> {
        let function = self.function;
        let (number, first_node) =
            (self.work.flow.facts[block.index()].number, self.linear.nodes.len());
        let first_op = self.linear.ops.len();
        self.work.values.start_block(block);
        self.work.touches.clear();
        for edge in self.work.flow.outgoing(block) {
            self.work.entered[edge.to.index()] = (Some(block), edge.entered);
        }
        self.phis(block, number as usize)?;
        self.receives = first_node == 0 || function.landing(block).is_some();
        if self.receives {
            // It will define the registers that the caller or the unwinder has set.
            self.end_node();
        }

        let falls_to = function.next_block(block).and_then(|next| self.entered(block, next).ok());
        let (mut next, mut is_ending) = (falls_to, false);
        let invoke = self.invoke(block)?;
        let skipped = self.work.flow.facts[block.index()].phis as usize;
        for inst in function.block_insts(block).skip(skipped) {
            let mut properties = function.target().properties(function.opcode(inst));
            if Some(inst) == invoke {
                properties |= Properties::TERMINATOR;
            }
            self.inst = inst;
            is_ending |= properties.contains(Properties::TERMINATOR);
            let mut translate = || match is_ending.then(|| jump(function, inst)).flatten() {
                Some(to) => self.entered(block, to).map(|to| next = Some(to)),
                None => {
                    if properties.contains(Properties::BARRIER | Properties::TERMINATOR) {
                        next = None;
                    }
                    self.inst(block, inst, properties, is_ending)
                }
            };
            translate().map_err(|fault| (inst, fault))?;
        }
        let has_successors = !self.work.flow.outgoing(block).is_empty();
        self.node.ending = if has_successors { Ending::Branch } else { Ending::Exit };
        self.end_node();
        let data = &mut self.linear.blocks[number as usize];
        (data.nodes, data.next) = (Span::rest_of(&self.linear.nodes, first_node), next);
        if self.receives {
            let start = self.linear.operands.len();
            self.linear.operands.append(&mut self.work.received);
            self.linear.nodes[first_node].operands = Span::rest_of(&self.linear.operands, start);
            self.node.operands.start = self.linear.operands.len() as u32;
        }
        if invoke.is_some() {
            let normal =
                self.work.flow.outgoing(block).iter().filter(|it| Some(it.entered) == next);
            normal.for_each(|edge| self.work.values.bequeath(edge.to));
        }

        for at in 0..self.work.flow.outgoing(block).len() {
            let (edge, first_node) = (self.work.flow.outgoing(block)[at], self.linear.nodes.len());
            if edge.has_block {
                self.node.ending = Ending::Branch;
                self.end_node();
                self.linear.blocks[edge.left.index()].nodes =
                    Span::rest_of(&self.linear.nodes, first_node);
            }
        }
        match (self.mark_live_flags(first_op), function.first_inst(block)) {
            (Flags::Live, Some(first)) => {
                Err((first, "starts a block that reads the flags before it writes them"))
            }
            _ => Ok(()),
        }
    }

    /// The call that ends a block, if one of its successors is where that lands when it throws.
    fn invoke(&mut self, block: Block) -> Result<Option<Inst>, (Inst, Fault)> {
        let (function, edges) = (self.function, self.work.flow.outgoing(block));
        let Some(edge) = edges.iter().find(|edge| function.landing(edge.to).is_some()) else {
            return Ok(None);
        };
        let mut backwards =
            std::iter::successors(function.last_inst(block), |&it| function.prev_inst(it));
        let Some(last) =
            backwards.find(|&it| !function.opcode(it).is_debug() && jump(function, it).is_none())
        else {
            return Ok(None);
        };
        let is_call =
            function.target().properties(function.opcode(last)).contains(Properties::CALL);
        if !is_call || edges.iter().any(|edge| edge.has_block) {
            return Err((
                last,
                "must be a call, in a block whose successors are its own, since it has a landing pad",
            ));
        }
        let number = self.work.flow.facts[block.index()].number;
        self.linear.blocks[number as usize].landing = Some((edge.entered, edge.to));
        Ok(Some(last))
    }

    /// Says of each op from `first` on whether the flags are live after it, and gives the same for before.
    fn mark_live_flags(&mut self, first: usize) -> Flags {
        let ops = self.linear.ops[first..].iter_mut().zip(&self.work.touches);
        ops.rfold(Flags::Dead, |after, (op, &(reads, writes))| {
            op.flags = after;
            if reads {
                Flags::Live
            } else if writes {
                Flags::Dead
            } else {
                after
            }
        })
    }

    /// The block by which a branch of `from` enters `to`.
    pub(super) fn entered(&self, from: Block, to: Block) -> Result<regalloc2::Block, Fault> {
        let entry = self.work.entered.get(to.index()).filter(|it| it.0 == Some(from));
        entry.map(|it| it.1).ok_or("leads to a block that is no successor of its own")
    }

    fn phis(&mut self, block: Block, number: usize) -> Result<(), (Inst, Fault)> {
        let (function, mut predecessors) = (self.function, 0);
        if self.work.flow.facts[block.index()].phis == 0 {
            return Ok(());
        }
        for edge in self.work.flow.incoming(block) {
            let start = self.linear.blocks[edge.left.index()].arguments.start;
            (self.work.arguments[edge.from.index()], predecessors) =
                (Some(start), predecessors + 1);
        }
        let parameters = self.linear.blocks[number].parameters.start as usize;
        for (at, phi) in phis(function, block).enumerate() {
            let filled = self.phi(phi, parameters, at).map_err(|fault| (phi, fault))?;
            if filled != predecessors {
                return Err((phi, "lacks a value for a predecessor"));
            }
        }
        self.work.flow.incoming(block).for_each(|it| self.work.arguments[it.from.index()] = None);
        Ok(())
    }

    /// Gives the number of predecessors for which the phi, the one at `at` in its block, has a value.
    fn phi(&mut self, phi: Inst, parameters: usize, at: usize) -> Result<usize, Fault> {
        const SHAPE: Fault = "must join registers of one file";
        let [Operand::Reg(result, _), inputs @ ..] = self.function.operand_list(phi) else {
            return Err(SHAPE);
        };
        let (result, mut filled) = (self.value(*result)?.0, 0);
        self.linear.passed[parameters + at] = result;
        for pair in inputs.chunks(2) {
            let &[Operand::Reg(reg, mode), Operand::Block(from)] = pair else { return Err(SHAPE) };
            let Some(start) = self.work.arguments[from.index()] else { continue };
            self.require_low(mode.sub)?;
            let input = Some(self.value(reg)?.0).filter(|it| it.class() == result.class());
            let argument = &mut self.linear.passed[start as usize + at];
            filled += usize::from(*argument == VReg::invalid());
            *argument = input.ok_or(SHAPE)?;
        }
        Ok(filled)
    }

    fn inst(
        &mut self,
        block: Block,
        inst: Inst,
        properties: Properties,
        is_ending: bool,
    ) -> Result<(), Fault> {
        let (function, opcode) = (self.function, self.function.opcode(inst));
        if opcode.is_debug() {
            return Ok(());
        }
        if is_ending && !properties.contains(Properties::TERMINATOR) {
            return Err("comes after a branch");
        }
        if opcode < Opcode::FIRST_TARGET {
            return self.standard(opcode, properties, function.operand_list(inst));
        }
        match self.convention.call_frame {
            Some((setup, destroy)) if opcode == setup || opcode == destroy => {
                let bytes = function.operand(inst, 0).and_then(Operand::imm).unwrap_or(0);
                let bytes = i32::try_from(bytes).map_err(|_| "passes over 2 GB on the stack")?;
                let needs = &mut self.linear.needs;
                if !needs.moves_stack_pointer {
                    needs.outgoing = needs.outgoing.max(bytes.unsigned_abs().into());
                } else if bytes != 0 {
                    let change = if opcode == setup { -bytes } else { bytes };
                    let first_slot = self.linear.slots.len();
                    if i64::from(change) <= -crate::frame::PAGE {
                        let class = self.convention.callee_class;
                        let (file, class) = (
                            self.note_class(class)?,
                            self.machine.class(class).map_or(class, |it| it.full),
                        );
                        let spare = self.work.values.temporary(file);
                        let spare = self.push_operand(Constraint::reg_def(spare));
                        self.linear.slots.push(Slot::Allocated(spare, class));
                    }
                    self.push_op(Kind::MoveStack(change), first_slot, (false, false));
                    self.end_node();
                }
                Ok(())
            }
            _ => {
                if !self.plain_inst(block, inst)? {
                    self.target_inst(block, inst, properties)?;
                }
                if !is_ending {
                    self.end_node();
                }
                Ok(())
            }
        }
    }

    /// An instruction that every target has.
    fn standard(
        &mut self,
        opcode: Opcode,
        properties: Properties,
        operands: &[Operand],
    ) -> Result<(), Fault> {
        match (opcode, operands) {
            (Opcode::COPY | Opcode::ARITH_FENCE | Opcode::KILL, &[to, from, ..]) => {
                self.copy(to, from)
            }
            (Opcode::REG_SEQUENCE, [tuple, members @ ..]) => self.gather(*tuple, members),
            (Opcode::SUBREG_TO_REG, &[to, .., from, Operand::SubRegIndex(part)]) => {
                self.require_low(part).and_then(|()| self.copy(to, from))
            }
            (Opcode::INSERT_SUBREG, &[to, whole, from, Operand::SubRegIndex(part)]) => {
                if !self.is_undefined(whole) {
                    return Err(
                        "keeps the rest of a register, which takes an instruction of the target's",
                    );
                }
                self.require_low(part).and_then(|()| self.copy(to, from))
            }
            (Opcode::IMPLICIT_DEF, &[Operand::Reg(reg, _)])
                if self.work.reads[reg.index()] == 0 =>
            {
                Ok(())
            }
            (Opcode::IMPLICIT_DEF, &[to]) => {
                if let Place::Value(value, _) = self.write(to)? {
                    self.linear.operands.push(Constraint::reg_def(value));
                    self.end_node();
                }
                Ok(())
            }
            (Opcode::MEMBARRIER | Opcode::JUMP_TABLE_DEBUG_INFO, _) => Ok(()),
            (Opcode::LIFETIME_START | Opcode::LIFETIME_END, _) => Ok(()),
            _ if properties.contains(Properties::GENERIC) => Err("is not selected"),
            _ => Err("cannot be emitted"),
        }
    }

    fn is_undefined(&self, operand: Operand) -> bool {
        let defs =
            std::iter::successors(operand.reg().and_then(|it| self.function.def(it)), |&it| {
                (self.function.opcode(it) == Opcode::COPY).then_some(())?;
                self.function.def(self.function.operand(it, 1)?.reg()?)
            });
        defs.take(4).any(|def| self.function.opcode(def) == Opcode::IMPLICIT_DEF)
    }

    /// Gives its number in the node.
    #[inline]
    pub(super) fn push_operand(&mut self, constraint: Constraint) -> u8 {
        self.linear.operands.push(constraint);
        (self.linear.operands.len() - 1 - self.node.operands.start as usize) as u8
    }

    /// Adds an op with the slots from `first_slot` on.
    #[inline]
    pub(super) fn push_op(&mut self, kind: Kind, first_slot: usize, touches_flags: (bool, bool)) {
        let slots = Span::rest_of(&self.linear.slots, first_slot);
        self.linear.ops.push(Op { kind, inst: self.inst, slots, flags: Flags::Live });
        self.work.touches.push(touches_flags);
    }

    #[inline]
    pub(super) fn end_node(&mut self) {
        let (operands, ops) = (self.linear.operands.len() as u32, self.linear.ops.len() as u32);
        (self.node.operands.end, self.node.ops.end) = (operands, ops);
        self.linear.nodes.push(self.node);
        self.node = Node::default();
        (self.node.operands.start, self.node.ops.start) = (operands, ops);
    }

    fn finish(self) {
        let Building { machine, linear, work, mut widest_bytes, .. } = self;
        work.values.finish(linear);

        // An integer is moved whole, since an instruction on its low half may count on the upper.
        if let Some(widest) =
            machine.full_classes(regalloc2::RegClass::Int).max_by_key(|it| it.bytes)
        {
            (linear.widest[0], widest_bytes[0]) = (Some(widest.full), widest.bytes);
        }
        linear.slot_words =
            widest_bytes.map(|it| it.div_ceil(machine.word()).next_power_of_two() as usize);

        // A call keeps a register only if it keeps as much of it as this function's values fill.
        let saved = &machine.records.conventions[linear.needs.convention].callee_saved;
        let (mut changed, mut unsaved) = (linear.allocatable, linear.allocatable);
        for (home, bytes) in
            saved.iter().filter_map(|&it| machine.home(it).zip(Some(machine.bytes_of(it))))
        {
            unsaved.remove(home);
            if bytes >= widest_bytes[home.class() as usize] {
                changed.remove(home);
            }
        }
        (linear.unsaved, linear.changed_by_calls) = (unsaved, changed);
        for &(at, defined) in &work.calls {
            linear.clobbers[at].union_from(changed & defined.invert());
        }
    }
}
