//! What the hooks build.

use crate::names::{Named, names};
use gisel_vm::{Bank, Class, Feature, Opcode, PhysReg, Refusal, SubReg, TargetFlags};

names! {
    opcode -> Opcode {
        dup "G_DUP" adrp "ADRP" add_imm "ADDXri" add "ADDXrr" mov_w "MOVi32imm"
        cmp_w "SUBSWrr" cmp_x "SUBSXrr" cmp_imm_w "SUBSWri" cmp_imm_x "SUBSXri"
        cmn_imm_w "ADDSWri" cmn_imm_x "ADDSXri" ccmp_w "CCMPWr" ccmp_x "CCMPXr"
        ccmp_imm_w "CCMPWi" ccmp_imm_x "CCMPXi" ccmn_imm_w "CCMNWi" ccmn_imm_x "CCMNXi"
        fcmp_s "FCMPSrr" fcmp_d "FCMPDrr" fccmp_s "FCCMPSrr" fccmp_d "FCCMPDrr"
        bfm_w "BFMWri" bfm_x "BFMXri" ubfm_w "UBFMWri" ubfm_x "UBFMXri"
        load_x "LDRXui" store_w "STRWui" store_x "STRXui"
        load_b "LDRBui" load_h "LDRHui" load_s "LDRSui" load_d "LDRDui" load_q "LDRQui"
        load_got "LOADgot" thread_pointer "MOVbaseTLS" ask_descriptor "TLSDESC_CALLSEQ"
        call_start "ADJCALLSTACKDOWN" strip_link "XPACLRI"
        set_b "INSvi8gpr" set_h "INSvi16gpr" set_s "INSvi32gpr" set_d "INSvi64gpr"
        move_b "INSvi8lane" move_h "INSvi16lane" move_s "INSvi32lane" move_d "INSvi64lane"
        get_b "UMOVvi8" get_h "UMOVvi16" get_s "UMOVvi32" get_d "UMOVvi64"
        pick_b "DUPi8" pick_h "DUPi16" pick_s "DUPi32" pick_d "DUPi64"
        look_up_half "TBLv8i8One" look_up "TBLv16i8One" look_up_two "TBLv16i8Two"
        mask_half "MOVID" mask_full "MOVIv2d_ns" movi_8b "MOVIv8b_ns" movi_16b "MOVIv16b_ns"
        movi_4h "MOVIv4i16" movi_8h "MOVIv8i16" mvni_4h "MVNIv4i16" mvni_8h "MVNIv8i16"
        movi_2s "MOVIv2i32" movi_4s "MOVIv4i32" mvni_2s "MVNIv2i32" mvni_4s "MVNIv4i32"
        movi_2s_ones "MOVIv2s_msl" movi_4s_ones "MOVIv4s_msl"
        mvni_2s_ones "MVNIv2s_msl" mvni_4s_ones "MVNIv4s_msl"
        zero_s "FMOVS0" zero_d "FMOVD0"
        fmov_2s "FMOVv2f32_ns" fmov_4s "FMOVv4f32_ns" fmov_d "FMOVDi" fmov_2d "FMOVv2f64_ns"
    }
    class -> Class {
        gpr32 "GPR32" gpr64 "GPR64" address "GPR64common"
        fpr8 "FPR8" fpr16 "FPR16" fpr32 "FPR32" fpr64 "FPR64" fpr128 "FPR128" two_q "QQ"
        two_x "XSeqPairsClass"
    }
    bank -> Bank { general "GPR" }
    reg -> PhysReg {
        wzr "WZR" xzr "XZR" x0 "X0" x1 "X1" x7 "X7" q7 "Q7" frame "FP" link "LR" stack "SP"
        flags "NZCV"
    }
    sub_reg -> SubReg {
        sub_32 "sub_32" bsub "bsub" hsub "hsub" ssub "ssub" dsub "dsub" qsub0 "qsub0" qsub1 "qsub1"
        even "sube64" odd "subo64"
    }
    target_flags -> TargetFlags {
        page "aarch64-page" in_page "aarch64-pageoff, aarch64-nc" tls "aarch64-tls"
        tls_high "aarch64-hi12, aarch64-tls" tls_low "aarch64-pageoff, aarch64-nc, aarch64-tls"
    }
    feature -> Feature { pic "pic" tagged_globals "tagged-globals" }
}

/// What goes with one width of lane.
pub(super) struct Lane {
    pub(super) class: Named<Class>,
    pub(super) part: Named<SubReg>,
    pub(super) load: Named<Opcode>,
    /// From a general register.
    pub(super) set: Named<Opcode>,
    /// From a lane of another vector.
    pub(super) copy: Named<Opcode>,
    /// To a general register.
    pub(super) get: Named<Opcode>,
    /// To a scalar in a vector register.
    pub(super) pick: Named<Opcode>,
}

impl Names {
    pub(super) fn lane(&self, bits: u64) -> Result<Lane, Refusal> {
        let n = self;
        let (class, part, [load, set, copy, get, pick]) = match bits {
            8 => (n.fpr8, n.bsub, [n.load_b, n.set_b, n.move_b, n.get_b, n.pick_b]),
            16 => (n.fpr16, n.hsub, [n.load_h, n.set_h, n.move_h, n.get_h, n.pick_h]),
            32 => (n.fpr32, n.ssub, [n.load_s, n.set_s, n.move_s, n.get_s, n.pick_s]),
            64 => (n.fpr64, n.dsub, [n.load_d, n.set_d, n.move_d, n.get_d, n.pick_d]),
            _ => return Err("a part of a vector register has 8, 16, 32 or 64 bits".into()),
        };
        Ok(Lane { class, part, load, set, copy, get, pick })
    }
}
