//! The table's numbers for what the hooks build, looked up once.

use alloc::format;
use gisel_vm::{Class, Feature, Features, Opcode, PhysReg, Refusal, Target, TargetFlags};

/// Something that a table may lack.
#[derive(Clone, Copy, Debug)]
pub(super) struct Named<T> {
    name: &'static str,
    found: Option<T>,
}

impl<T: Copy> Named<T> {
    pub(super) fn get(self) -> Result<T, Refusal> {
        self.found.ok_or_else(|| format!("the table does not define {}", self.name).into())
    }

    pub(super) fn found(self) -> Option<T> {
        self.found
    }
}

impl Named<Feature> {
    pub(super) fn is_in(self, features: &Features) -> bool {
        self.found.is_some_and(|feature| features.contains(feature))
    }
}

macro_rules! names {
    ($($lookup:ident -> $ty:ty { $($field:ident $name:literal)* })*) => {
        #[derive(Debug)]
        pub(super) struct Names {
            $($(pub(super) $field: Named<$ty>,)*)*
        }

        impl Names {
            pub(super) fn new(target: &Target) -> Names {
                Names { $($($field: Named { name: $name, found: target.$lookup($name) },)*)* }
            }
        }
    };
}

names! {
    opcode -> Opcode {
        lui "LUI" addi "ADDI" addiw "ADDIW" xori "XORI" add "ADD" sub "SUB"
        slli "SLLI" srli "SRLI" srliw "SRLIW" rori "RORI" bseti "BSETI" bclri "BCLRI"
        slli_uw "SLLI_UW" add_uw "ADD_UW" sh1add "SH1ADD" sh2add "SH2ADD" sh3add "SH3ADD"
        addw "ADDW" subw "SUBW" mulw "MULW" slliw "SLLIW" sraiw "SRAIW" andi "ANDI"
        sb "SB" sh "SH" sw "SW"
        fmv_w_x "FMV_W_X" fmv_d_x "FMV_D_X"
        load_got "PseudoLGA" load_tls_offset "PseudoLA_TLS_IE" tls_index "PseudoLA_TLS_GD"
        call "PseudoCALL" call_start "ADJCALLSTACKDOWN" call_end "ADJCALLSTACKUP"
    }
    class -> Class { gpr "GPR" }
    reg -> PhysReg { zero "X0" link "X1" stack "X2" thread "X4" argument "X10" }
    target_flags -> TargetFlags { call_flags "riscv-call" }
    feature -> Feature { zba "zba" zbb "zbb" zbs "zbs" f "f" d "d" pic "pic" tagged_globals "tagged-globals" }
}
