//! Which opcode each instruction of Cranelift is.

use crate::x64::opcode::*;
use cranelift_codegen::ir;
use gisel_vm::Opcode;

/// `None` for an instruction that the JIT does not cover.
#[inline]
pub(crate) fn opcode_of(opcode: ir::Opcode) -> Option<Opcode> {
    Some(translate(opcode)).filter(|&it| it != UNKNOWN)
}

/// No table has it.
const UNKNOWN: Opcode = Opcode(u16::MAX);

#[inline]
pub(super) fn translate(opcode: ir::Opcode) -> Opcode {
    use ir::Opcode::*;
    match opcode {
        Nop => CL_NOP,
        Iconst => Opcode::G_CONSTANT,
        Iadd | IaddImm => Opcode::G_ADD,
        Isub | IrsubImm => Opcode::G_SUB,
        Imul | ImulImm => Opcode::G_MUL,
        Umulhi => Opcode::G_UMULH,
        Smulhi => Opcode::G_SMULH,
        Udiv | UdivImm => CL_UDIV,
        Sdiv | SdivImm => CL_SDIV,
        Urem | UremImm => CL_UREM,
        Srem | SremImm => CL_SREM,
        Ineg => CL_NEG,
        Iabs => Opcode::G_ABS,
        Smin => Opcode::G_SMIN,
        Smax => Opcode::G_SMAX,
        Umin => Opcode::G_UMIN,
        Umax => Opcode::G_UMAX,
        UaddOverflow => Opcode::G_UADDO,
        SaddOverflow => Opcode::G_SADDO,
        UsubOverflow => Opcode::G_USUBO,
        SsubOverflow => Opcode::G_SSUBO,
        UmulOverflow => Opcode::G_UMULO,
        SmulOverflow => Opcode::G_SMULO,
        UaddOverflowTrap => CL_UADD_OR_TRAP,

        Band | BandImm => Opcode::G_AND,
        Bor | BorImm => Opcode::G_OR,
        Bxor | BxorImm => Opcode::G_XOR,
        Bnot => CL_NOT,
        BandNot => CL_AND_NOT,
        BorNot => CL_OR_NOT,
        BxorNot => CL_XOR_NOT,
        Bitselect => CL_BITSELECT,
        Bmask => CL_BMASK,
        Ishl | IshlImm => CL_SHL,
        Ushr | UshrImm => CL_USHR,
        Sshr | SshrImm => CL_SSHR,
        Rotl | RotlImm => Opcode::G_ROTL,
        Rotr | RotrImm => Opcode::G_ROTR,
        Clz => Opcode::G_CTLZ,
        Ctz => Opcode::G_CTTZ,
        Popcnt => Opcode::G_CTPOP,
        Bswap => Opcode::G_BSWAP,
        Bitrev => Opcode::G_BITREVERSE,

        Uextend => Opcode::G_ZEXT,
        Sextend => Opcode::G_SEXT,
        Ireduce => Opcode::G_TRUNC,
        Icmp | IcmpImm => Opcode::G_ICMP,
        // Every select becomes a conditional move, which is all that the guard asks.
        Select | SelectSpectreGuard => Opcode::G_SELECT,

        StackAddr => Opcode::G_FRAME_INDEX,
        Load | StackLoad => Opcode::G_LOAD,
        Uload8 | Uload16 | Uload32 => Opcode::G_ZEXTLOAD,
        Sload8 | Sload16 | Sload32 => Opcode::G_SEXTLOAD,
        Store | StackStore | Istore8 | Istore16 | Istore32 => Opcode::G_STORE,

        // These need no rule, so they are shown as they would be selected, and the selector keeps them.
        Jump => JUMP,
        Return => RETURN,

        Brif => CL_BRIF,
        BrTable => CL_BR_TABLE,
        Trap => CL_TRAP,
        Trapz => CL_TRAPZ,
        Trapnz => CL_TRAPNZ,
        _ => UNKNOWN,
    }
}
