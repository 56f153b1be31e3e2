//! How a helper records its plan.

use super::plan::{Change, Fusion};
use super::{Rewrite, Stage};
use core::iter::{repeat_n, successors};
use gisel_ir::{
    Block, Defined, Flags, FloatFormat, Inst, Int, Ir, Memory, Opcode, Operand, Position,
    Properties, Query, Reg, RegMode, Register, Type,
};

const NO_SUCH_REGISTER: &str = "a register does not exist";

/// Planning new instructions. They go before the root, in order, unless another place is chosen.
impl Rewrite<'_> {
    /// An instruction with one result: `cx.build(Opcode::G_ADD, ty, [x, y])`. It has no flags.
    #[inline]
    pub fn build<T: Into<Operand>>(
        &mut self,
        opcode: Opcode,
        ty: Type,
        inputs: impl IntoIterator<Item = T>,
    ) -> Reg {
        self.build_with(opcode, ty, inputs, Flags::NONE)
    }

    /// The same with flags. Pass only those that the rewrite proves.
    pub fn build_with<T: Into<Operand>>(
        &mut self,
        opcode: Opcode,
        ty: Type,
        inputs: impl IntoIterator<Item = T>,
        flags: Flags,
    ) -> Reg {
        let result = self.new_reg(ty);
        let inst = self.build_inst(opcode, &[result], inputs);
        self.tracked.function.set_flags(inst, flags);
        result
    }

    /// A register for [`build_inst`](Self::build_inst) to define.
    #[inline]
    pub fn new_reg(&mut self, ty: Type) -> Reg {
        self.plan.started = true;
        self.tracked.function.add_reg(Register::new(ty))
    }

    /// An instruction with any number of results, each from [`new_reg`](Self::new_reg).
    pub fn build_inst<T: Into<Operand>>(
        &mut self,
        opcode: Opcode,
        results: &[Reg],
        inputs: impl IntoIterator<Item = T>,
    ) -> Inst {
        let start = self.function().checkpoint();
        for &result in results {
            let register = self.function().registers().get(result.index());
            if self.plan.is_new_reg(result) && register.is_some_and(|it| it.def().is_none()) {
                self.tracked.function.stage_operand(Operand::def(result));
            } else {
                self.plan.broken = Some("a result is not a new register");
            }
        }
        for input in inputs {
            let input = self.as_input(input.into());
            self.tracked.function.stage_operand(input);
        }
        self.plan_position(opcode);
        self.tracked.function.create_staged(start, opcode, Flags::NONE)
    }

    /// Gives the instruction that was planned last the memory accesses of an existing one:
    /// [`Memory::Of`] it, or [`Memory::Moved`] or [`Memory::Part`] for another width or offset.
    pub fn add_memory(&mut self, memory: Memory) {
        let (Memory::Of(from) | Memory::Moved(from, ..) | Memory::Part(from, ..), Some(inst)) =
            (memory, self.plan.new_insts().next_back())
        else {
            self.plan.broken = Some("a memory access has no instruction to come from or go to");
            return;
        };
        if self.checked(from) != from || self.plan.is_new(from) {
            self.plan.broken = Some("a memory access comes from the plan");
        } else if self.tracked.function.add_memory(inst, memory).is_none() {
            self.plan.broken = Some("there is no memory access to move, or there are too many");
        }
        self.plan.memory.push((inst, memory));
    }

    /// An integer constant, truncated or sign-extended to the width; for a vector, in every lane.
    pub fn build_int(&mut self, ty: Type, value: i64) -> Reg {
        self.build_literal(ty, Operand::int(value, ty.element_bits()))
    }

    /// The same for a value that is as wide as a lane of `ty`.
    pub fn build_constant(&mut self, ty: Type, value: &Int) -> Reg {
        let value = self.int_literal(value);
        self.build_literal(ty, value)
    }

    /// The float with this encoding; for a vector, in every lane.
    pub fn build_float(&mut self, ty: Type, format: FloatFormat, bits: u128) -> Reg {
        let value = match format.bits() {
            ..=64 => Operand::Float { bits: bits as u64, format },
            _ => Operand::WideFloat {
                id: self.tracked.function.intern_wide_constant(&[bits as u64, (bits >> 64) as u64]),
                format,
            },
        };
        self.build_literal(ty, value)
    }

    /// The operand for a typed integer, as in `G_VSCALE`.
    #[inline]
    pub fn int_literal(&mut self, value: &Int) -> Operand {
        self.tracked.function.intern_int(value)
    }

    /// A `G_CONSTANT` or `G_FCONSTANT` with this operand; for a vector, in every lane.
    pub fn build_literal(&mut self, ty: Type, value: Operand) -> Reg {
        let float = matches!(value, Operand::Float { .. } | Operand::WideFloat { .. });
        let opcode = if float { Opcode::G_FCONSTANT } else { Opcode::G_CONSTANT };
        let lane = self.build(opcode, ty.element(), [value]);
        self.build_splat(ty, lane)
    }

    /// A vector with `lane` in every lane, or `lane` itself if `ty` is no vector.
    #[inline]
    pub fn build_splat(&mut self, ty: Type, lane: Reg) -> Reg {
        match (ty.is_vector(), ty.is_scalable()) {
            (false, _) => lane,
            (_, true) => self.build(Opcode::G_SPLAT_VECTOR, ty, [lane]),
            _ => self.build(Opcode::G_BUILD_VECTOR, ty, repeat_n(lane, ty.lanes() as usize)),
        }
    }

    /// A `G_IMPLICIT_DEF`.
    pub fn build_undef(&mut self, ty: Type) -> Reg {
        self.build::<Reg>(Opcode::G_IMPLICIT_DEF, ty, [])
    }

    /// `value`, frozen unless it is known to be neither undef nor poison. A plan that reads a value
    /// more often than the matched code did must read this, as two reads of undef need not agree.
    /// An argument, a load, a phi and all that is computed from them may be undef.
    pub fn build_frozen(&mut self, value: Reg) -> Reg {
        match self.is_defined(value) {
            true => value,
            false => self.build(Opcode::G_FREEZE, self.ty(value), [value]),
        }
    }

    /// `value` at the width of `ty`: itself, truncated, or extended by the opcode `extend`.
    pub fn build_resize(&mut self, extend: Opcode, ty: Type, value: Reg) -> Reg {
        match ty.element_bits().cmp(&self.ty(value).element_bits()) {
            core::cmp::Ordering::Equal => value,
            core::cmp::Ordering::Less => self.build(Opcode::G_TRUNC, ty, [value]),
            core::cmp::Ordering::Greater => self.build(extend, ty, [value]),
        }
    }

    /// The operand for a shuffle that takes these lanes.
    pub fn mask(&mut self, lanes: &[i32]) -> Operand {
        Operand::ShuffleMask(self.tracked.function.intern_shuffle_mask(lanes))
    }

    /// Chooses where the next instructions go, beside one that is in the function. What is no phi
    /// goes after the block's phis.
    #[inline]
    pub fn place(&mut self, at: Position) {
        let (Position::Before(anchor) | Position::After(anchor)) = at;
        self.plan.started = true;
        if self.plan.is_new(anchor) || !self.function().is_placed(anchor) {
            self.plan.broken = Some("a place is beside an instruction that is not in the function");
        } else {
            self.plan.position = Some(at);
        }
    }

    /// Chooses the end of `block`, before its terminators. An empty block has no place.
    pub fn place_at_end(&mut self, block: Block) -> Option<()> {
        let last = self.last_inst(block)?;
        let terminators = successors(Some(last), |&inst| self.prev_inst(inst))
            .take_while(|&inst| self.properties(inst).contains(Properties::TERMINATOR));
        self.place(terminators.last().map_or(Position::After(last), Position::Before));
        Some(())
    }

    /// Says where the next instruction goes.
    fn plan_position(&mut self, opcode: Opcode) {
        let mut position = self.plan.position.unwrap_or(Position::Before(self.root()));
        let (Position::Before(anchor) | Position::After(anchor)) = position;
        if self.opcode(anchor).is_phi() && !opcode.is_phi() {
            let following = successors(Some(anchor), |&inst| self.next_inst(inst));
            let phis = following.take_while(|&inst| self.opcode(inst).is_phi());
            position = Position::After(phis.last().unwrap_or(anchor));
        }
        self.plan.positions.push(position);
        self.plan.started = true;
    }
}

/// Planning changes to what exists. Those that return an `Option` always give `Some`, so that they
/// can end a helper.
impl Rewrite<'_> {
    /// Every present use of `old` reads `new`, through a copy if their banks or classes differ.
    /// The definition of `new` must dominate that of `old`, or stand right beside it.
    ///
    /// What is left without uses is removed, unless it has effects or is a volatile or atomic load.
    #[inline]
    pub fn replace(&mut self, old: Reg, new: Reg) -> Option<()> {
        self.plan.started = true;
        if old.index().max(new.index()) >= self.num_regs() {
            self.plan.broken = Some(NO_SUCH_REGISTER);
            return Some(());
        }
        if self.plan.is_new_reg(old) || self.tracked.is_replaced(old) || old == new {
            self.plan.broken = Some("a register is new, or is replaced twice or by itself");
        } else {
            self.tracked.regs[old.index()].replaced = true;
            self.plan.replaced.push((old, new));
        }
        Some(())
    }

    /// [`replace`](Self::replace) for the root's first result.
    pub fn replace_root(&mut self, new: Reg) -> Option<()> {
        self.replace(self.reg(self.root(), 0)?, new)
    }

    /// Replaces the root's first result by that of a new instruction without flags.
    pub fn replace_root_with<T: Into<Operand>>(
        &mut self,
        opcode: Opcode,
        inputs: impl IntoIterator<Item = T>,
    ) -> Option<()> {
        let new = self.build(opcode, self.ty(self.reg(self.root(), 0)?), inputs);
        self.replace_root(new)
    }

    /// Removes `inst`, whatever it does. Each of its results must be replaced or no longer used.
    #[inline]
    pub fn erase(&mut self, inst: Inst) -> Option<()> {
        self.plan.started = true;
        if self.plan.is_new(inst) || !self.function().is_placed(inst) {
            self.plan.broken = Some("an instruction to erase is only planned, or does not exist");
        } else if !core::mem::replace(&mut self.tracked.insts[inst.index()].erased, true) {
            self.plan.erased.push(inst);
        }
        Some(())
    }

    /// Changes an input of `inst`, counting from its results. Its flags stay: see that they hold.
    #[inline(always)]
    pub fn set_operand(&mut self, inst: Inst, index: usize, new: impl Into<Operand>) -> Option<()> {
        let new = self.as_input(new.into());
        let exists = inst.index() < self.function().num_insts();
        if !exists || self.operand(inst, index).is_none_or(Operand::is_def) {
            self.plan.broken = Some("the operand to change is no input");
        } else if self.plan.is_new(inst) {
            self.tracked.function.set_operand(inst, index, new);
        } else if !self.function().is_placed(inst) {
            self.plan.broken = Some("the instruction to change is not in the function");
        } else {
            self.plan.changed.push((inst, Change::Operand(index, new)));
        }
        self.plan.started = true;
        Some(())
    }

    /// Says that changes to `inst` give its `result` another value, which the plan's other changes
    /// make up for. It must have one use.
    #[inline]
    pub fn redefine(&mut self, inst: Inst, result: Reg) {
        if self.plan.is_new(inst) || self.def(result) != Some(inst) {
            self.plan.broken = Some("the register to redefine is not that instruction's result");
        } else {
            self.plan.changed.push((inst, Change::Meaning(result)));
        }
        self.plan.started = true;
    }

    /// If the root is a `G_SEXT` or `G_ZEXT` and the only user of a scalar `G_LOAD`, plans that the load
    /// extends its value itself. That is much quicker than to build anew, but must be the whole plan.
    /// It gives `None` for any other root, and where legality or banks count.
    #[inline]
    pub fn fuse_into_load(&mut self) -> Option<()> {
        let user = self.root();
        let opcode = match self.opcode(user) {
            Opcode::G_SEXT => Opcode::G_SEXTLOAD,
            Opcode::G_ZEXT => Opcode::G_ZEXTLOAD,
            _ => return None,
        };
        let [result, narrow] = self.regs(user)?;
        let inst = self.def(narrow).filter(|&load| self.opcode(load) == Opcode::G_LOAD)?;
        let free =
            self.stage() == Stage::PreLegalize && !self.tracked.has_banks && !self.plan.started;
        (free && self.use_count(narrow) == 1 && self.ty(narrow).is_scalar()).then_some(())?;
        (self.plan.fusion, self.plan.started) = (Some(Fusion { inst, opcode, user, result }), true);
        Some(())
    }

    /// Says that the plan takes an instruction one step along a chain, where it may fire again. Many
    /// that each walk one long chain would take quadratic time, so a function has only so many
    /// steps, in proportion to its size. It gives `None` once they are spent.
    #[inline]
    pub fn spend_move(&mut self) -> Option<()> {
        (self.plan.spent.moves, self.plan.started) = (1, true);
        (self.plan.left.moves > 0).then_some(())
    }

    /// Says that the plan cuts a copy of memory into `count` pieces, which may be rewritten in turn.
    pub fn spend_pieces(&mut self, count: u64) -> Option<()> {
        (self.plan.spent.pieces, self.plan.started) = (count, true);
        (self.plan.left.pieces >= count).then_some(())
    }

    /// How many more pieces the function's copies of memory may be cut into.
    pub fn pieces_left(&self) -> u64 {
        self.plan.left.pieces
    }

    /// Changes the flags of `inst`, which may be planned.
    pub fn set_flags(&mut self, inst: Inst, flags: Flags) -> Option<()> {
        if inst.index() >= self.function().num_insts() {
            self.plan.broken = Some("the instruction to change does not exist");
        } else if self.plan.is_new(inst) {
            self.tracked.function.set_flags(inst, flags);
        } else if flags != self.flags(inst) {
            self.plan.changed.push((inst, Change::Flags(flags)));
        }
        self.plan.started = true;
        Some(())
    }

    /// An operand that was a result somewhere else is read here.
    #[inline]
    fn as_input(&mut self, operand: Operand) -> Operand {
        match operand {
            Operand::Reg(reg, _) if reg.index() >= self.num_regs() => {
                self.plan.broken = Some(NO_SUCH_REGISTER);
                operand
            }
            Operand::Reg(reg, mode) if mode.is_def() => Operand::Reg(reg, RegMode::USE),
            other => other,
        }
    }
}
