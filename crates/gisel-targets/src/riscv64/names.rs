//! What the hooks build.

use crate::names::names;
use gisel_vm::{Class, Feature, Opcode, PhysReg, TargetFlags};

names! {
    opcode -> Opcode {
        lui "LUI" addi "ADDI" addiw "ADDIW" xori "XORI" add "ADD" lw "LW" ld "LD"
        slli "SLLI" srli "SRLI" rori "RORI" bseti "BSETI" bclri "BCLRI"
        slli_uw "SLLI_UW" add_uw "ADD_UW" sh1add "SH1ADD" sh2add "SH2ADD" sh3add "SH3ADD"
        fmv_h_x "FMV_H_X" fmv_w_x "FMV_W_X" fmv_d_x "FMV_D_X" build_pair "BuildPairF64Pseudo"
        load_got "PseudoLGA" load_tls_offset "PseudoLA_TLS_IE" tls_index "PseudoLA_TLS_GD"
        call "PseudoCALL" call_start "ADJCALLSTACKDOWN" call_end "ADJCALLSTACKUP"
    }
    class -> Class { gpr "GPR" }
    reg -> PhysReg { zero "X0" link "X1" stack "X2" thread "X4" frame "X8" argument "X10" }
    target_flags -> TargetFlags { call_flags "riscv-call" }
    feature -> Feature {
        zba "zba" zbb "zbb" zbs "zbs" f "f" d "d" pic "pic" tagged_globals "tagged-globals"
    }
}
