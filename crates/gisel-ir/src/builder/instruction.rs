//! Adds any generic instruction. All the convenient methods come through here.

use super::{
    BlockLabel, BuildError, ENTRY, FunctionBuilder, Misuse, Progress, Result, SsaValue, SymbolRef,
};
use crate::{
    Block, Checkpoint, Flags, Inst, Ir, MemAccess, Opcode, Operand, PhysReg, Predicate, Properties,
    Reg, RegFlags, RegMode, Register, SubReg, SymbolKind, Type,
};
use alloc::{format, vec::Vec};

/// An input of an [`Instruction`]. Most come from `into()`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Input<'a> {
    /// A value.
    Value(SsaValue),
    /// A block. A branch gets it as a successor.
    Block(BlockLabel),
    /// A stack slot, a global, a pool constant, a jump table or a label.
    Symbol(SymbolRef),
    /// The lanes that a shuffle takes, with -1 for any.
    Mask(&'a [i32]),
    /// An intrinsic, by a name such as `llvm.returnaddress`.
    Intrinsic(&'a str),
    /// An operand that refers to nothing in the function: an immediate, a typed integer or float, a
    /// predicate, or a physical register that is read.
    Plain(Operand),
}

macro_rules! conversions {
    ($($ty:ty => $variant:ident;)*) => {$(
        impl From<$ty> for Input<'_> {
            #[inline]
            fn from(value: $ty) -> Self {
                Input::$variant(value.into())
            }
        }
    )*};
}

conversions! {
    SsaValue => Value;
    BlockLabel => Block;
    SymbolRef => Symbol;
    i64 => Plain;
    Predicate => Plain;
}

/// An instruction for [`FunctionBuilder::emit`].
#[derive(Clone, Copy, Debug)]
pub struct Instruction<'a> {
    pub(super) opcode: Opcode,
    pub(super) inputs: &'a [Input<'a>],
    types: &'a [Type],
    flags: Flags,
    pub(super) accesses: &'a [MemAccess],
}

impl<'a> Instruction<'a> {
    /// One with these inputs, in the order of MIR, and with the result types that they imply.
    #[inline]
    pub fn new(opcode: Opcode, inputs: &'a [Input<'a>]) -> Instruction<'a> {
        Instruction { opcode, inputs, types: &[], flags: Flags::NONE, accesses: &[] }
    }

    /// The same with a type for each result.
    #[inline]
    #[must_use]
    pub fn with_types(self, types: &'a [Type]) -> Instruction<'a> {
        Instruction { types, ..self }
    }

    /// The same with flags such as [`Flags::NO_SIGNED_WRAP`].
    #[inline]
    #[must_use]
    pub fn with_flags(self, flags: Flags) -> Instruction<'a> {
        Instruction { flags, ..self }
    }

    /// The same with its memory accesses; for `G_MEMCPY` and its kin, the store and then the load.
    /// Their address spaces are taken from the pointers.
    #[inline]
    #[must_use]
    pub fn with_accesses(self, accesses: &'a [MemAccess]) -> Instruction<'a> {
        Instruction { accesses, ..self }
    }
}

impl FunctionBuilder {
    /// Adds a generic instruction that has `N` results: `let [sum, carry] = b.emit(..)?`.
    #[inline]
    pub fn emit<const N: usize>(&mut self, new: Instruction<'_>) -> Result<[SsaValue; N]> {
        let first = self.add_generic(&new, N)?;
        Ok(core::array::from_fn(|at| self.value(Reg(first.0 + at as u32))))
    }

    /// The same for a number of results that is known only at run time.
    pub fn emit_many(&mut self, new: Instruction<'_>, results: usize) -> Result<Vec<SsaValue>> {
        if results > Type::MAX_BITS as usize {
            let message = format!("no instruction has {results} results");
            return Err(self.refusal(new.opcode, Misuse::Range, message));
        }
        let first = self.add_generic(&new, results)?;
        Ok((first.0..).take(results).map(|reg| self.value(Reg(reg))).collect())
    }

    /// Adds a generic instruction with one result, whose type its inputs imply.
    #[inline]
    pub fn op(&mut self, opcode: Opcode, inputs: &[Input<'_>]) -> Result<SsaValue> {
        self.emit_one(Instruction::new(opcode, inputs))
    }

    /// Adds a generic instruction with one result of type `ty`.
    #[inline]
    pub fn typed_op(&mut self, opcode: Opcode, ty: Type, inputs: &[Input<'_>]) -> Result<SsaValue> {
        self.emit_one(Instruction::new(opcode, inputs).with_types(&[ty]))
    }

    #[inline]
    pub(super) fn emit_one(&mut self, new: Instruction<'_>) -> Result<SsaValue> {
        self.emit(new).map(|[result]| result)
    }

    /// What the physical register held on entry. Its copy opens the entry block, whichever block is
    /// current.
    pub fn input(&mut self, ty: Type, reg: PhysReg) -> Result<SsaValue> {
        self.check_physical(reg).map_err(|error| self.blame(Opcode::COPY, error))?;
        self.check_result_type(ty).map_err(|error| self.blame(Opcode::COPY, error))?;
        let value = self.function.add_reg(Register::new(ty).in_bank(self.bank));
        let copy = self.append(ENTRY, Opcode::COPY, [Operand::def(value), reg.into()]);
        self.function.unlink(copy);
        self.place_among_inputs(copy);
        Ok(SsaValue { reg: value, block: ENTRY, owner: self.owner })
    }

    pub(super) fn place_among_inputs(&mut self, inst: Inst) {
        let next = match self.last_input.replace(inst) {
            Some(last) => self.function.next_inst(last),
            None => self.function.first_inst(ENTRY),
        };
        self.function.place_in(inst, ENTRY, next);
    }

    /// Copies `value` to a physical register.
    pub fn output(&mut self, reg: PhysReg, value: SsaValue) -> Result<()> {
        self.check_output(reg, value).map_err(|error| self.blame(Opcode::COPY, error))?;
        let operands = [Operand::PhysReg(reg, RegMode::DEF), value.reg.into()];
        let copy = self.append(self.current, Opcode::COPY, operands);
        self.note_use(value, Some(copy));
        Ok(())
    }

    /// Copies values to physical registers, and ends the block with `opcode`, a return of the
    /// target's that has no explicit operands.
    pub fn exit(&mut self, opcode: Opcode, outputs: &[(PhysReg, SsaValue)]) -> Result<()> {
        self.check_exit(opcode, outputs).map_err(|error| self.blame(opcode, error))?;
        outputs.iter().try_for_each(|&(reg, value)| self.output(reg, value))?;
        let implicit = |flags| {
            move |reg| Operand::PhysReg(reg, RegMode::new(RegFlags::IMPLICIT | flags, SubReg::NONE))
        };
        let (mut writes, mut reads) = (Vec::new(), Vec::new());
        if let Some(instr) = self.target().instr(opcode) {
            writes.clone_from(&instr.signature.implicit_defs);
            reads.clone_from(&instr.signature.implicit_uses);
        }
        reads.extend(outputs.iter().map(|output| output.0));
        let writes = writes.into_iter().map(implicit(RegFlags::DEF));
        let operands = writes.chain(reads.into_iter().map(implicit(RegFlags::NONE)));
        self.append(self.current, opcode, operands);
        self.close()
    }

    fn check_exit(&self, opcode: Opcode, outputs: &[(PhysReg, SsaValue)]) -> Result<()> {
        self.check_open()?;
        let instr = self.target().instr(opcode).filter(|it| it.signature.operands.is_empty());
        if !instr.is_some_and(|instr| instr.properties.contains(Properties::RETURN)) {
            let message = "it is not a return of the target's without operands";
            return Err(self.misuse(Misuse::Opcode, message.into()));
        }
        outputs.iter().enumerate().try_for_each(|(at, &(reg, value))| {
            self.check_output(reg, value)?;
            if outputs[..at].iter().any(|earlier| earlier.0 == reg) {
                let name = self.target().reg_name(reg).unwrap_or_default();
                return Err(self.misuse(Misuse::Operands, format!("${name} is given two values")));
            }
            Ok(())
        })
    }

    fn check_output(&self, reg: PhysReg, value: SsaValue) -> Result<()> {
        self.check_open()?;
        self.check_physical(reg)?;
        self.owns(value.owner, "value")
    }

    fn check_physical(&self, reg: PhysReg) -> Result<()> {
        let lacks = || format!("the target has no register {}", reg.0);
        let name = self.target().reg_name(reg);
        name.map(drop).ok_or_else(|| self.misuse(Misuse::ForeignHandle, lacks()))
    }

    #[inline]
    pub(super) fn check_result_type(&self, ty: Type) -> Result<()> {
        if ty.element_bits() != 0 {
            return Ok(());
        }
        Err(self.misuse(Misuse::Operands, format!("a result cannot be {ty}")))
    }

    /// Adds an instruction that is known to be right.
    pub(super) fn append(
        &mut self,
        block: Block,
        opcode: Opcode,
        operands: impl IntoIterator<Item = Operand>,
    ) -> Inst {
        let start = self.function.checkpoint();
        operands.into_iter().for_each(|operand| self.function.append_operand(operand));
        self.function.append_staged(start, block, opcode, Flags::NONE)
    }

    #[inline]
    pub(super) fn value(&self, reg: Reg) -> SsaValue {
        SsaValue { reg, block: self.current, owner: self.owner }
    }

    /// Gives the first result. The others follow it.
    fn add_generic(&mut self, new: &Instruction<'_>, results: usize) -> Result<Reg> {
        let (start, uses) = (self.function.checkpoint(), self.distant_uses.len());
        match self.try_generic(new, results, start) {
            Ok(()) => Ok(start.next_reg()),
            Err(error) => Err(self.take_back(start, uses, new.opcode, error)),
        }
    }

    #[cold]
    fn take_back(
        &mut self,
        start: Checkpoint,
        uses: usize,
        opcode: Opcode,
        error: BuildError,
    ) -> BuildError {
        if self.next_inst() != start.next_inst() {
            self.function.unlink(start.next_inst());
        }
        self.function.roll_back(start);
        self.distant_uses.truncate(uses);
        self.blame(opcode, error)
    }

    #[inline(always)]
    fn try_generic(
        &mut self,
        new: &Instruction<'_>,
        results: usize,
        start: Checkpoint,
    ) -> Result<()> {
        let properties = self.target().properties(new.opcode);
        self.check_opcode(new.opcode, properties)?;
        if !new.types.is_empty() && new.types.len() != results {
            let message = format!("{} types are given for {results} results", new.types.len());
            return Err(self.misuse(Misuse::Operands, message));
        }
        for input in new.inputs {
            self.check_input(input, properties)?;
        }
        for at in 0..results {
            let ty = match new.types.get(at) {
                Some(&ty) => self.check_result_type(ty).map(|()| ty)?,
                None => self.result_type(new, at, results)?,
            };
            let reg = self.function.add_reg(Register::new(ty).in_bank(self.bank));
            self.function.append_operand(Operand::def(reg));
        }
        for &input in new.inputs {
            let operand = self.operand(input, start.next_inst());
            self.function.append_operand(operand);
        }
        let inst = self.function.append_staged(start, self.current, new.opcode, new.flags);
        let accesses = Properties::MAY_LOAD | Properties::MAY_STORE;
        if properties.intersects(accesses) || !new.accesses.is_empty() {
            self.add_accesses(inst, new, properties)?;
        }
        let checked = self.function.verify_operands(inst);
        checked.map_err(|message| self.misuse(Misuse::Operands, message))?;
        if properties.contains(Properties::TERMINATOR) {
            self.end_with(inst, properties)?;
        }
        Ok(())
    }

    #[inline(always)]
    fn check_opcode(&self, opcode: Opcode, properties: Properties) -> Result<()> {
        let reason = match opcode {
            Opcode::G_BR if self.blocks[self.current.index()].progress == Progress::Branching => {
                return Ok(());
            }
            Opcode::G_PHI => "phis come from variables, or from `phi`",
            Opcode::G_BRINDIRECT => "`indirect_jump` adds it",
            Opcode::G_INVOKE_REGION_START => "the builder cannot tell where control goes from it",
            _ if properties.contains(Properties::GENERIC) || opcode == Opcode::COPY => {
                return self.check_open();
            }
            _ => "it is not a generic opcode",
        };
        Err(self.misuse(Misuse::Opcode, reason.into()))
    }

    #[inline(always)]
    fn check_input(&self, input: &Input<'_>, properties: Properties) -> Result<()> {
        match *input {
            Input::Value(value) => self.owns(value.owner, "value"),
            Input::Block(_) if !properties.contains(Properties::TERMINATOR) => {
                Err(self.misuse(Misuse::Operands, "only a branch takes a block".into()))
            }
            Input::Block(block) => self.owns(block.owner, "block"),
            Input::Symbol(symbol) => self.owns(symbol.owner, "symbol"),
            Input::Mask(_) | Input::Intrinsic(_) => Ok(()),
            Input::Plain(operand) => self.check_plain(operand),
        }
    }

    pub(super) fn check_plain(&self, operand: Operand) -> Result<()> {
        let fits = match operand {
            Operand::Imm(_) | Operand::Predicate(_) => true,
            Operand::Int { value, bits } => operand == Operand::int(value, bits),
            Operand::Float { bits, format } => {
                format.bits() <= 64 && u128::from(bits) >> format.bits() == 0
            }
            Operand::PhysReg(reg, RegMode::USE) => return self.check_physical(reg),
            _ => {
                let message = format!("{operand:?} is no plain input");
                return Err(self.misuse(Misuse::ForeignHandle, message));
            }
        };
        let message = || format!("{operand:?} does not fit its width");
        if fits { Ok(()) } else { Err(self.misuse(Misuse::Range, message())) }
    }

    #[inline(always)]
    fn operand(&mut self, input: Input<'_>, user: Inst) -> Operand {
        match input {
            Input::Value(value) => {
                self.note_use(value, Some(user));
                value.reg.into()
            }
            Input::Block(block) => block.block.into(),
            Input::Symbol(symbol) => symbol.symbol.into(),
            Input::Mask(lanes) => {
                let lanes: Vec<i32> = lanes.iter().map(|&lane| lane.max(-1)).collect();
                Operand::ShuffleMask(self.function.intern_shuffle_mask(&lanes))
            }
            Input::Intrinsic(name) => Operand::Intrinsic(self.function.named_intrinsic(name)),
            Input::Plain(operand) => operand,
        }
    }

    /// Gives the current block the successors that its terminator `inst` names.
    fn end_with(&mut self, inst: Inst, properties: Properties) -> Result<()> {
        let mut successors = core::mem::take(&mut self.successors);
        successors.clear();
        successors.extend(self.function.successors(self.current));
        for operand in self.function.operands(inst) {
            match operand {
                Operand::Block(block) => successors.push(block),
                Operand::Symbol { kind: SymbolKind::JumpTable, id, .. } => {
                    successors.extend(self.function.jump_table(id).unwrap_or_default());
                    successors.sort_unstable();
                }
                _ => {}
            }
        }
        if successors.contains(&ENTRY) {
            self.check_destination(self.entry_block())?;
        }
        successors.dedup();
        self.function.set_successors(self.current, successors.drain(..));
        self.successors = successors;
        let ends = properties.contains(Properties::BARRIER);
        self.blocks[self.current.index()].progress =
            if ends { Progress::Finished } else { Progress::Branching };
        Ok(())
    }
}
