//! Expressions.

use super::{Generator, TYPES, number};
use cranelift_codegen::ir::Opcode::{self, *};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I8, I32};
use cranelift_codegen::ir::{InstBuilder, TrapCode, Type, Value};

/// The operations that have a form with a constant, and that form.
const COMMON: [(Opcode, Opcode); 6] = [
    (Iadd, IaddImm),
    (Isub, IrsubImm),
    (Imul, ImulImm),
    (Band, BandImm),
    (Bor, BorImm),
    (Bxor, BxorImm),
];
const SHIFTS: [(Opcode, Opcode); 5] =
    [(Ishl, IshlImm), (Ushr, UshrImm), (Sshr, SshrImm), (Rotl, RotlImm), (Rotr, RotrImm)];
const DIVISIONS: [(Opcode, Opcode); 4] =
    [(Udiv, UdivImm), (Sdiv, SdivImm), (Urem, UremImm), (Srem, SremImm)];
const RARE: [Opcode; 9] = [Umulhi, Smulhi, Smin, Smax, Umin, Umax, BandNot, BorNot, BxorNot];
const UNARY: [Opcode; 8] = [Ineg, Bnot, Iabs, Clz, Ctz, Popcnt, Bitrev, Bswap];
const OVERFLOWS: [Opcode; 6] =
    [UaddOverflow, SaddOverflow, UsubOverflow, SsubOverflow, UmulOverflow, SmulOverflow];

impl Generator<'_> {
    pub(super) fn binary(&mut self, opcode: Opcode, a: Value, b: Value) -> Value {
        let ty = self.type_of(a);
        let (inst, dfg) = self.at.ins().Binary(opcode, ty, a, b);
        dfg.first_result(inst)
    }

    fn with_constant(&mut self, opcode: Opcode, a: Value, constant: i64) -> Value {
        let ty = self.type_of(a);
        let (inst, dfg) = self.at.ins().BinaryImm64(opcode, ty, constant.into(), a);
        dfg.first_result(inst)
    }

    pub(super) fn constant(&mut self, ty: Type) -> Value {
        let number = number(&mut self.rng, ty);
        self.at.ins().iconst(ty, number)
    }

    pub(super) fn trap_code(&mut self) -> TrapCode {
        TrapCode::unwrap_user(self.rng.u8(1..=3))
    }

    /// An input: an earlier value, or a new one that a rule may fold.
    pub(super) fn operand(&mut self, ty: Type) -> Value {
        let value = match self.rng.u32(..12) {
            0 => self.constant(ty),
            1 => self.load(ty),
            2 => self.expression(ty),
            _ => return self.recall(ty),
        };
        // With a second use, a load must not be folded.
        if self.one_in(5) {
            self.remember(value);
        }
        value
    }

    pub(super) fn any_operand(&mut self) -> Value {
        let ty = self.pick(&TYPES);
        self.operand(ty)
    }

    pub(super) fn expression(&mut self, ty: Type) -> Value {
        let value = match self.rng.u32(..24) {
            0..=6 => self.arithmetic(ty),
            7..=9 => self.shift(ty),
            10 | 11 => self.division(ty),
            12 | 13 => {
                let (opcode, a, b) = (self.pick(&RARE), self.operand(ty), self.operand(ty));
                self.binary(opcode, a, b)
            }
            14 | 15 => {
                let (opcode, a) = (self.pick(&UNARY), self.operand(ty));
                let opcode = if (opcode, ty) == (Bswap, I8) { Bitrev } else { opcode };
                let (inst, dfg) = self.at.ins().Unary(opcode, ty, a);
                dfg.first_result(inst)
            }
            16 => self.overflow(ty),
            17 => {
                let from = if self.one_in(2) { self.comparison() } else { self.any_operand() };
                self.convert(from, ty)
            }
            18 => self.extended_load(ty),
            19..=21 => {
                let (condition, yes, no) = (self.condition(), self.operand(ty), self.operand(ty));
                match self.one_in(8) {
                    true => self.at.ins().select_spectre_guard(condition, yes, no),
                    false => self.at.ins().select(condition, yes, no),
                }
            }
            22 if self.one_in(2) => {
                let from = self.any_operand();
                self.at.ins().bmask(ty, from)
            }
            22 => {
                let (mask, a, b) = (self.operand(ty), self.operand(ty), self.operand(ty));
                self.at.ins().bitselect(mask, a, b)
            }
            _ => {
                let truth = self.comparison();
                self.convert(truth, ty)
            }
        };
        if self.one_in(20) { self.alias(value) } else { value }
    }

    /// Another name for `value`, such as Cranelift's SSA builder leaves behind.
    fn alias(&mut self, value: Value) -> Value {
        let alias = self.at.ins().bnot(value);
        let func = &mut *self.at.func;
        let inst = func.dfg.value_def(alias).unwrap_inst();
        func.layout.remove_inst(inst);
        func.dfg.clear_results(inst);
        func.dfg.change_to_alias(alias, value);
        alias
    }

    pub(super) fn convert(&mut self, value: Value, ty: Type) -> Value {
        let (from, signed) = (self.type_of(value), self.one_in(2));
        match from.bits().cmp(&ty.bits()) {
            std::cmp::Ordering::Equal => value,
            std::cmp::Ordering::Greater => self.at.ins().ireduce(ty, value),
            std::cmp::Ordering::Less if signed => self.at.ins().sextend(ty, value),
            std::cmp::Ordering::Less => self.at.ins().uextend(ty, value),
        }
    }

    fn arithmetic(&mut self, ty: Type) -> Value {
        let ((opcode, constant_form), a) = (self.pick(&COMMON), self.operand(ty));
        let b = match self.rng.u32(..8) {
            0 | 1 => {
                let number = number(&mut self.rng, ty);
                return self.with_constant(constant_form, a, number);
            }
            2 | 3 => self.load(ty),
            4 if opcode == Iadd => {
                let (index, count) = (self.operand(ty), self.rng.i64(0..=4));
                self.with_constant(IshlImm, index, count)
            }
            _ => self.operand(ty),
        };
        if self.one_in(2) { self.binary(opcode, a, b) } else { self.binary(opcode, b, a) }
    }

    fn shift(&mut self, ty: Type) -> Value {
        let ((opcode, constant_form), a) = (self.pick(&SHIFTS), self.operand(ty));
        if self.one_in(3) {
            let count = self.rng.i64(-2..70);
            return self.with_constant(constant_form, a, count);
        }
        let count = self.any_operand();
        self.binary(opcode, a, count)
    }

    /// Few may trap, or little else would get to run.
    fn division(&mut self, ty: Type) -> Value {
        let ((opcode, constant_form), mut a) = (self.pick(&DIVISIONS), self.operand(ty));
        // The interpreter traps on the remainder of the least value by -1, where compiled code,
        // Cranelift's own too, gives 0.
        if opcode == Srem || opcode == Sdiv && !self.risks(3) {
            let above_least = self.at.ins().iconst(ty, (-1 << (ty.bits() - 1)) + 1);
            a = self.binary(Smax, a, above_least);
        }
        if self.one_in(3) {
            let divisor = number(&mut self.rng, ty);
            let divisor = if divisor == 0 && !self.risks(10) { -1 } else { divisor };
            return self.with_constant(constant_form, a, divisor);
        }
        let mut b = self.operand(ty);
        if !self.risks(12) {
            let bit = 1 << self.rng.u32(..ty.bits());
            b = self.with_constant(BorImm, b, bit);
        }
        self.binary(opcode, a, b)
    }

    fn overflow(&mut self, ty: Type) -> Value {
        let (opcode, a, b) = (self.pick(&OVERFLOWS), self.operand(ty), self.operand(ty));
        if ty.bits() >= I32.bits() && self.risks(10) {
            let code = self.trap_code();
            return self.at.ins().uadd_overflow_trap(a, b, code);
        }
        let (inst, dfg) = self.at.ins().Binary(opcode, ty, a, b);
        let (value, overflows) = (dfg.inst_results(inst)[0], dfg.inst_results(inst)[1]);
        self.remember(overflows);
        value
    }

    fn comparison(&mut self) -> Value {
        let (ty, condition) = (self.pick(&TYPES), self.pick(IntCC::all()));
        let (a, number) = match self.rng.u32(..7) {
            0 => (self.operand(ty), number(&mut self.rng, ty)),
            1 => (self.load(ty), number(&mut self.rng, ty)),
            2 => (self.operand(ty), 0),
            3 => {
                let a = self.operand(ty);
                let b = if self.one_in(2) { self.constant(ty) } else { self.operand(ty) };
                (self.binary(Band, a, b), 0)
            }
            form => {
                let a = self.operand(ty);
                let b = if form == 4 { self.load(ty) } else { self.operand(ty) };
                return self.at.ins().icmp(condition, a, b);
            }
        };
        self.at.ins().icmp_imm(condition, a, number)
    }

    /// What a select, a branch or a trap tests.
    pub(super) fn condition(&mut self) -> Value {
        if self.one_in(5) {
            return self.any_operand();
        }
        let truth = self.comparison();
        if self.one_in(8) {
            self.remember(truth);
        }
        truth
    }
}
