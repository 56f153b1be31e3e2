//! Questions about an IR that need nothing but [`Ir`].

use crate::{Flags, Inst, Ir, Opcode, Operand, Reg, SubReg};

/// How many copies and casts a question sees through. It keeps every answer constant in time,
/// even on a ring of copies in unreachable code.
const LOOK_THROUGH: usize = 16;

/// Common questions, answered for every [`Ir`].
pub trait Query: Ir {
    /// An operand of `inst`, if it is a virtual register.
    #[inline(always)]
    fn reg(&self, inst: Inst, index: usize) -> Option<Reg> {
        self.operand(inst, index)?.reg()
    }

    /// The register of which `reg` is a copy, through any `COPY` or `G_ASSERT_*` that keeps the type.
    #[inline(always)]
    fn source(&self, reg: Reg) -> Reg {
        match self.def(reg) {
            Some(def) if is_copy(self.opcode(def)) => copied_from(self, reg),
            _ => reg,
        }
    }

    /// The instruction that defines `reg` through copies, if it has this opcode.
    #[inline]
    fn def_with(&self, reg: Reg, opcode: Opcode) -> Option<Inst> {
        self.def(self.source(reg)).filter(|&def| self.opcode(def) == opcode)
    }

    /// The integer constant in `reg`, sign-extended from its width, if that fits. It sees through
    /// copies, truncations, sign and zero extensions, and `G_INTTOPTR`.
    #[inline(always)]
    fn constant(&self, reg: Reg) -> Option<i64> {
        let def = self.def(reg)?;
        match self.opcode(def) {
            Opcode::G_CONSTANT => self.operand(def, 1)?.imm(),
            Opcode::COPY
            | Opcode::G_TRUNC
            | Opcode::G_SEXT
            | Opcode::G_ZEXT
            | Opcode::G_INTTOPTR => cast_constant(self, reg, LOOK_THROUGH),
            _ => None,
        }
    }

    /// As [`Query::constant`], or for a vector the constant that is in every lane.
    #[inline]
    fn constant_or_splat(&self, reg: Reg) -> Option<i64> {
        if self.ty(reg).is_vector() { splat(self, reg, false) } else { self.constant(reg) }
    }

    /// The constant in every lane of a vector, or with `skips_undef` in every defined lane.
    #[inline]
    fn lane_constant(&self, reg: Reg, skips_undef: bool) -> Option<i64> {
        splat(self, reg, skips_undef)
    }
}

impl<I: Ir + ?Sized> Query for I {}

#[inline]
fn is_copy(opcode: Opcode) -> bool {
    opcode == Opcode::COPY || opcode.is_assertion()
}

#[inline(never)]
fn copied_from<I: Ir + ?Sized>(ir: &I, mut reg: Reg) -> Reg {
    for _ in 0..LOOK_THROUGH {
        let copy = ir.def(reg).filter(|&def| is_copy(ir.opcode(def)));
        let Some(Operand::Reg(from, mode)) = copy.and_then(|copy| ir.operand(copy, 1)) else {
            break;
        };
        if mode.sub != SubReg::NONE || ir.ty(from) != ir.ty(reg) || ir.ty(reg).is_none() {
            break;
        }
        reg = from;
    }
    reg
}

fn wrap(value: i64, bits: u32) -> Option<i64> {
    Operand::int(value, bits).imm()
}

fn cast_constant<I: Ir + ?Sized>(ir: &I, reg: Reg, fuel: usize) -> Option<i64> {
    let def = ir.def(ir.source(reg))?;
    let opcode = ir.opcode(def);
    if opcode == Opcode::G_CONSTANT {
        return ir.operand(def, 1)?.imm();
    }
    let zero_extends = match opcode {
        Opcode::G_TRUNC | Opcode::G_SEXT => false,
        Opcode::G_ZEXT | Opcode::G_INTTOPTR => true,
        _ => return None,
    };
    // With a flag the cast may be poison, which a rule must not use as a constant elsewhere.
    let from = ir.reg(def, 1).filter(|_| !ir.flags(def).intersects(Flags::POISON))?;
    let value = cast_constant(ir, from, fuel.checked_sub(1)?)?;
    let (narrow, wide) = (ir.ty(from).element_bits(), ir.ty(reg).element_bits());
    if zero_extends && value < 0 && narrow < wide {
        return (narrow < 64).then(|| value & !(-1 << narrow));
    }
    wrap(value, wide)
}

fn splat<I: Ir + ?Sized>(ir: &I, reg: Reg, undef: bool) -> Option<i64> {
    let def = ir.def(ir.source(reg))?;
    let opcode = ir.opcode(def);
    if !matches!(
        opcode,
        Opcode::G_BUILD_VECTOR | Opcode::G_BUILD_VECTOR_TRUNC | Opcode::G_SPLAT_VECTOR
    ) {
        return None;
    }
    let bits = ir.ty(reg).element_bits();
    let mut common = None;
    for lane in ir.operands(def).skip(1) {
        let lane = lane.reg()?;
        if undef && ir.def_with(lane, Opcode::G_IMPLICIT_DEF).is_some() {
            continue;
        }
        let value = wrap(ir.constant(lane)?, bits)?;
        if *common.get_or_insert(value) != value {
            return None;
        }
    }
    common
}
