//! What the hooks build.

use crate::names::names;
use gisel_vm::{Bank, Class, Feature, Opcode, PhysReg, SubReg, TargetFlags};

names! {
    opcode -> Opcode {
        lea "LEA64r" load "MOV64rm" load_got "MOV64rm_got" add_loaded "ADD64rm"
        tls_address "TLS_addr64" tls_block "TLS_base_addr64"
        call_start "ADJCALLSTACKDOWN64" call_end "ADJCALLSTACKUP64"
        pool_single "MOVSSrm_pool" pool_double "MOVSDrm_pool" pool_vector "MOVAPSrm_pool"
        zeros "V_SET0" ones "V_SETALLONES" from_dword "MOVDI2PDIrr" from_qword "MOV64toPQIrr"
        pair_bytes "PUNPCKLBWrr" pair_words "PUNPCKLWDrr" pair_dwords "PUNPCKLDQrr"
        pair_qwords "PUNPCKLQDQrr" pair_high_dwords "PUNPCKHDQrr"
        pair_high_words "PUNPCKHWDrr" pair_high_bytes "PUNPCKHBWrr"
        pshufd "PSHUFDri" shufps "SHUFPSrri" and "ANDPSrr" or "ORPSrr"
        psllw "PSLLWri" psrlw "PSRLWri" pslld "PSLLDri" psrld "PSRLDri"
    }
    class -> Class { gr32 "GR32" gr64 "GR64" vr128 "VR128" }
    bank -> Bank { general "GPR" }
    sub_reg -> SubReg { sub_8bit "sub_8bit" sub_16bit "sub_16bit" }
    reg -> PhysReg { rax "RAX" rbp "RBP" rsp "RSP" rip "RIP" fs "FS" }
    target_flags -> TargetFlags {
        gotpcrel "x86-gotpcrel" tpoff "x86-tpoff" gottpoff "x86-gottpoff" tlsgd "x86-tlsgd"
        tlsld "x86-tlsld" dtpoff "x86-dtpoff"
    }
    feature -> Feature { pic "pic" }
}
