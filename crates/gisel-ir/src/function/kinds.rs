//! The kinds of a function's types.
//!
//! A register holds its kind apart from its plain type, so matching pays nothing for kinds, and one
//! flag spares a function without them all other work on them.

use super::{Function, Register};
use crate::{Domain, Inst, Ir, Kind, Properties, Reg, Type};
use core::hint::select_unpredictable;

/// [`Kind::Any`] has no bit.
#[inline]
const fn bit(kind: Kind) -> u8 {
    (1 << kind as u8) & !(1 << Kind::Any as u8)
}

impl Function {
    #[inline]
    pub(super) fn note_kind(&mut self, kind: Kind) {
        self.kinds |= bit(kind);
    }

    /// Whether any register or memory access has been given a type with a kind.
    #[inline]
    pub fn has_kinds(&self) -> bool {
        self.kinds != 0
    }

    /// Whether any has been given a [`bf16` or a `ppcf128`](Kind::is_unusual_float).
    #[inline]
    pub fn has_unusual_floats(&self) -> bool {
        self.kinds & (bit(Kind::BFloat) | bit(Kind::DoubleDouble)) != 0
    }

    /// Changes the type of `reg`, which may have a kind.
    #[inline]
    pub fn set_ty(&mut self, reg: Reg, ty: Type) {
        let data = &mut self.regs[reg.index()];
        (data.ty, data.kind) = (ty.plain(), ty.kind());
        self.note_kind(ty.kind());
    }

    /// For a reader, which meets a register many times. Gives `reg` the type of `stated`, if that
    /// has one. `false`, with nothing changed, if `reg` has another type or, where `with_class` is
    /// set, another class or bank.
    #[inline(always)]
    pub fn restate(&mut self, reg: Reg, stated: &Register, with_class: bool) -> bool {
        let Some(data) = self.regs.get_mut(reg.index()) else { return false };
        // Which operands state what cannot be foreseen, so only a conflict or a kind branches.
        let ty = select_unpredictable(stated.ty.is_none(), data.ty, stated.ty);
        let old_ty = select_unpredictable(data.ty.is_none(), ty, data.ty);
        let class_change = (data.class ^ stated.class) | u16::from(data.bank ^ stated.bank);
        if old_ty != ty || select_unpredictable(with_class, class_change, 0) != 0 {
            return false;
        }
        if data.kind != stated.kind && !stated.ty.is_none() {
            let is_first_type = data.ty.is_none();
            if is_first_type {
                self.set_ty(reg, stated.exact_ty());
            }
            return is_first_type;
        }
        data.ty = ty;
        true
    }

    /// The `bf16` or `ppcf128` that the generic instruction `inst` may compute with, and not only
    /// move. Rules go by width, and would take it for an `f16` or an `f128`.
    pub fn unusual_float(&self, inst: Inst) -> Option<Type> {
        let opcode = self.opcode(inst);
        let is_generic = self.target.properties(opcode).contains(Properties::GENERIC);
        (self.has_unusual_floats() && is_generic).then_some(())?;
        let results = self.results(inst).count();
        let computes = |at| matches!(opcode.domain(results, at), Domain::Float | Domain::Unknown);
        let computed = self.operands(inst).enumerate().filter(|&(at, _)| computes(at));
        let operands = computed.filter_map(|(_, operand)| Some(self.exact_ty(operand.reg()?)));
        let accessed = self.accesses(inst).iter().filter(|_| computes(0)).map(|it| it.facts.ty);
        operands.chain(accessed).map(Type::element).find(|ty| ty.kind().is_unusual_float())
    }
}
