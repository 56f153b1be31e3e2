//! The kinds of a function's types.
//!
//! A register holds its kind apart from its plain type, so matching pays nothing for kinds, and one
//! flag spares a function without them all other work on them.

use super::Function;
use crate::{Domain, Inst, Ir, Kind, Properties, Reg, Type};

impl Function {
    /// Whether any register or memory access has been given a type with a kind.
    #[inline]
    pub fn has_kinds(&self) -> bool {
        self.has_kinds
    }

    /// Changes the type of `reg`, which may have a kind.
    #[inline]
    pub fn set_ty(&mut self, reg: Reg, ty: Type) {
        let data = &mut self.regs[reg.index()];
        (data.ty, data.kind) = (ty.plain(), ty.kind());
        self.has_kinds |= data.kind != Kind::Any;
    }

    /// The first generic instruction that does more with a `bf16` or a `ppcf128` than move its bits,
    /// and that type. Rules go by width, and would take it for an `f16` or an `f128`.
    pub fn computes_unusual_floats(&self) -> Option<(Inst, Type)> {
        let is_unusual = |ty: &Type| ty.kind().is_unusual_float();
        let accessed = self.accesses.iter().map(|access| access.facts.ty);
        let mut all = self.regs.iter().map(|data| data.exact_ty()).chain(accessed);
        (self.has_kinds && all.any(|ty| is_unusual(&ty))).then_some(())?;
        self.insts().find_map(|inst| {
            let (opcode, results) = (self.opcode(inst), self.results(inst).count());
            self.target.properties(opcode).contains(Properties::GENERIC).then_some(())?;
            let computes =
                |at| matches!(opcode.domain(results, at), Domain::Float | Domain::Unknown);
            let computed = (0..self.num_operands(inst)).filter(|&at| computes(at));
            let operands =
                computed.filter_map(|at| Some(self.exact_ty(self.operand(inst, at)?.reg()?)));
            let accessed = self.accesses(inst).iter().filter(|_| computes(0));
            Some((inst, operands.chain(accessed.map(|it| it.facts.ty)).find(is_unusual)?))
        })
    }
}
