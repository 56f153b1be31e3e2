//! What the names of LLVM's registers and opcodes say, for MIR that no table describes in full.

use crate::{TargetCode, for_code_of, subtarget};
use gisel_vm::{Properties, Target};

/// The registers that a call of the C library uses.
#[derive(Clone, Copy, Debug)]
pub struct CallRegisters {
    pub(crate) stack_pointer: &'static str,
    /// Those for integers and pointers, in order. The first also takes the result.
    pub arguments: &'static [&'static str],
}

impl CallRegisters {
    /// AArch64's, which also serve MIR that names no target.
    pub(crate) const USUAL: CallRegisters = CallRegisters {
        stack_pointer: "sp",
        arguments: &["x0", "x1", "x2", "x3", "x4", "x5", "x6", "x7"],
    };

    /// Those of the architecture that `triple` names, or without one those of `target`.
    pub fn of(triple: Option<&str>, target: &Target) -> CallRegisters {
        let record = |triple| subtarget::named_by(triple).next().map_or("", |it| it.target);
        for_code_of!(triple.map_or(target.name(), record), Code => Code::CALL_REGISTERS)
    }

    /// Whether the register of this name is the stack pointer.
    pub fn is_stack_pointer(&self, name: &str) -> bool {
        name == self.stack_pointer || matches!(name, "sp" | "rsp")
    }
}

/// Whether two names stand for one register, as AArch64's `w0` and `x0` or RISC-V's `f10_f` and
/// `f10_d` do.
#[inline]
pub fn overlap(a: &str, b: &str) -> bool {
    fn whole(name: &str) -> (&str, &str) {
        let name = name.split('_').next().unwrap_or(name);
        match name
            .split_at_checked(1)
            .filter(|(_, rest)| rest.starts_with(|c: char| c.is_ascii_digit()))
        {
            Some(("w" | "x", number)) => ("x", number),
            Some(("b" | "h" | "s" | "d" | "q", number)) => ("q", number),
            _ => (name, ""),
        }
    }
    a == b || whole(a) == whole(b)
}

/// Whether the opcode of this name calls, returns, or only marks where a call's frame starts or ends. A
/// tail call both calls and returns.
pub fn implied_properties(opcode: &str) -> Properties {
    let starts = |starts: &[&str]| starts.iter().any(|start| opcode.starts_with(start));
    match opcode {
        "BL" | "BLR" => Properties::CALL,
        "PseudoRET" => Properties::RETURN,
        _ if starts(&["PseudoCALL"]) => Properties::CALL,
        _ if starts(&["RET"]) => Properties::RETURN,
        _ if starts(&["PseudoTAIL", "TCRETURN"]) => Properties::CALL | Properties::RETURN,
        _ if starts(&["ADJCALLSTACK"]) => Properties::MARKER,
        _ => Properties::empty(),
    }
}
