//! Convenient methods for constants, arithmetic and branches.

use super::{BlockLabel, FunctionBuilder, Input, Instruction, Misuse, Result, SsaValue, SymbolRef};
use crate::{FloatFormat, Int, Opcode, Operand, Predicate, Register, Type};
use alloc::{format, vec, vec::Vec};

/// Constants. One of a vector type has its value in every lane.
impl FunctionBuilder {
    /// An integer or a pointer. `value` must fit a lane as a signed or an unsigned number.
    #[inline]
    pub fn int(&mut self, ty: Type, value: i64) -> Result<SsaValue> {
        let bits = ty.element_bits();
        self.check_fits(value, bits).map_err(|error| self.blame(Opcode::G_CONSTANT, error))?;
        self.constant(Opcode::G_CONSTANT, ty, Operand::int(value, bits))
    }

    #[inline]
    pub(super) fn check_fits(&self, value: i64, bits: u32) -> Result<()> {
        if (1..64).contains(&bits) && value >> bits != 0 && value >> (bits - 1) != -1 {
            return Err(self.misuse(Misuse::Range, format!("{value} does not fit {bits} bits")));
        }
        Ok(())
    }

    /// An integer of any width, which must be that of a lane.
    pub fn wide_int(&mut self, ty: Type, value: &Int) -> Result<SsaValue> {
        let operand = self.function.intern_int(value);
        self.constant(Opcode::G_CONSTANT, ty, operand)
    }

    /// A float, by its encoding.
    pub fn float_bits(&mut self, ty: Type, format: FloatFormat, bits: u128) -> Result<SsaValue> {
        let words = [bits as u64, (bits >> 64) as u64];
        let operand = match format.bits() {
            width if bits.checked_shr(width).is_some_and(|beyond| beyond != 0) => {
                let message = format!("{bits:#x} does not fit {width} bits");
                return Err(self.refusal(Opcode::G_FCONSTANT, Misuse::Range, message));
            }
            ..=64 => Operand::Float { bits: words[0], format },
            _ => Operand::WideFloat { id: self.function.intern_wide_constant(&words), format },
        };
        self.constant(Opcode::G_FCONSTANT, ty, operand)
    }

    /// A float of 32 bits.
    pub fn f32(&mut self, ty: Type, value: f32) -> Result<SsaValue> {
        self.float_bits(ty, FloatFormat::Single, value.to_bits().into())
    }

    /// A float of 64 bits.
    pub fn f64(&mut self, ty: Type, value: f64) -> Result<SsaValue> {
        self.float_bits(ty, FloatFormat::Double, value.to_bits().into())
    }

    /// A vector of integers, with a value for each lane.
    pub fn int_vector(&mut self, element: Type, lanes: &[i64]) -> Result<SsaValue> {
        let lanes =
            lanes.iter().map(|&lane| self.int(element, lane)).collect::<Result<Vec<_>>>()?;
        self.vector(&lanes)
    }

    /// A value that may be any.
    pub fn undef(&mut self, ty: Type) -> Result<SsaValue> {
        self.typed_op(Opcode::G_IMPLICIT_DEF, ty, &[])
    }

    #[inline]
    fn constant(&mut self, opcode: Opcode, ty: Type, operand: Operand) -> Result<SsaValue> {
        let lane = self.add_constant(opcode, ty.element(), operand)?;
        if ty.is_vector() { self.splat(ty, lane) } else { Ok(lane) }
    }

    /// A wide constant lives in the function, and so cannot go by way of a plain input.
    #[inline]
    fn add_constant(&mut self, opcode: Opcode, ty: Type, operand: Operand) -> Result<SsaValue> {
        let own = match operand {
            Operand::WideInt { bits, .. } => Type::scalar(bits),
            Operand::WideFloat { format, .. } => Type::float(format),
            _ => return self.typed_op(opcode, ty, &[Input::Plain(operand)]),
        };
        self.check_open().map_err(|error| self.blame(opcode, error))?;
        if !own.matches(ty) {
            let message = format!("this constant is {own}, but its result is {ty}");
            return Err(self.refusal(opcode, Misuse::Operands, message));
        }
        let reg = self.function.add_reg(Register::new(ty).in_bank(self.bank));
        self.append(self.current, opcode, [Operand::def(reg), operand]);
        Ok(self.value(reg))
    }
}

macro_rules! operations {
    ($($name:ident($($input:ident),*) => $opcode:ident;)*) => {$(
        #[doc = concat!("`", stringify!($opcode), "`.")]
        #[inline]
        pub fn $name(&mut self, $($input: SsaValue),*) -> Result<SsaValue> {
            self.op(Opcode::$opcode, &[$($input.into()),*])
        }
    )*};
}

macro_rules! conversions {
    ($($name:ident => $opcode:ident;)*) => {$(
        #[doc = concat!("`", stringify!($opcode), "`.")]
        #[inline]
        pub fn $name(&mut self, ty: Type, value: SsaValue) -> Result<SsaValue> {
            self.typed_op(Opcode::$opcode, ty, &[value.into()])
        }
    )*};
}

/// The common operations. [`op`](Self::op) and [`emit`](Self::emit) add any other.
impl FunctionBuilder {
    operations! {
        add(a, b) => G_ADD;
        sub(a, b) => G_SUB;
        mul(a, b) => G_MUL;
        sdiv(a, b) => G_SDIV;
        udiv(a, b) => G_UDIV;
        srem(a, b) => G_SREM;
        urem(a, b) => G_UREM;
        and(a, b) => G_AND;
        or(a, b) => G_OR;
        xor(a, b) => G_XOR;
        shl(value, amount) => G_SHL;
        lshr(value, amount) => G_LSHR;
        ashr(value, amount) => G_ASHR;
        fadd(a, b) => G_FADD;
        fsub(a, b) => G_FSUB;
        fmul(a, b) => G_FMUL;
        fdiv(a, b) => G_FDIV;
        fneg(value) => G_FNEG;
        select(condition, if_true, if_false) => G_SELECT;
        ptr_add(pointer, offset) => G_PTR_ADD;
        extract_lane(vector, index) => G_EXTRACT_VECTOR_ELT;
        insert_lane(vector, value, index) => G_INSERT_VECTOR_ELT;
    }

    conversions! {
        zext => G_ZEXT;
        sext => G_SEXT;
        anyext => G_ANYEXT;
        trunc => G_TRUNC;
        bitcast => G_BITCAST;
        ptr_to_int => G_PTRTOINT;
        int_to_ptr => G_INTTOPTR;
    }

    /// `G_ICMP` or `G_FCMP`, as the predicate has it, with a result of one bit for each lane.
    #[inline]
    pub fn compare(&mut self, predicate: Predicate, a: SsaValue, b: SsaValue) -> Result<SsaValue> {
        let opcode = if predicate.is_int() { Opcode::G_ICMP } else { Opcode::G_FCMP };
        self.op(opcode, &[predicate.into(), a.into(), b.into()])
    }

    /// A vector with these lanes.
    pub fn vector(&mut self, lanes: &[SsaValue]) -> Result<SsaValue> {
        let lanes: Vec<Input<'_>> = lanes.iter().map(|&lane| lane.into()).collect();
        self.op(Opcode::G_BUILD_VECTOR, &lanes)
    }

    /// A vector of type `ty`, fixed or scalable, with `lane` in every lane.
    pub fn splat(&mut self, ty: Type, lane: SsaValue) -> Result<SsaValue> {
        if ty.is_scalable() {
            return self.typed_op(Opcode::G_SPLAT_VECTOR, ty, &[lane.into()]);
        }
        self.typed_op(Opcode::G_BUILD_VECTOR, ty, &vec![lane.into(); ty.lanes() as usize])
    }
}

/// Branches, which end the current block and give it its successors.
impl FunctionBuilder {
    /// Goes on at `block`.
    #[inline]
    pub fn jump(&mut self, block: BlockLabel) -> Result<()> {
        self.emit(Instruction::new(Opcode::G_BR, &[block.into()])).map(|[]| ())
    }

    /// Goes on at `if_true` or at `if_false`.
    #[inline]
    pub fn branch(
        &mut self,
        condition: SsaValue,
        if_true: BlockLabel,
        if_false: BlockLabel,
    ) -> Result<()> {
        let [] =
            self.emit(Instruction::new(Opcode::G_BRCOND, &[condition.into(), if_true.into()]))?;
        self.jump(if_false)
    }

    /// A table for `G_JUMP_TABLE` and `G_BRJT`, which gets its blocks as successors.
    pub fn jump_table(&mut self, blocks: &[BlockLabel]) -> Result<SymbolRef> {
        blocks.iter().try_for_each(|block| self.owns(block.owner, "block"))?;
        let symbol = self.function.add_jump_table(blocks.iter().map(|label| label.block));
        Ok(SymbolRef { symbol, owner: self.owner })
    }
}
