//! Where llvm-mc sees AArch64's encodings otherwise than the table does.

use crate::suite::{Assembler, McInst, McOperand};
use std::collections::BTreeSet;

pub(super) const ASSEMBLER: Assembler = Assembler {
    features: "+lse,+rcpc,+dotprod,+fullfp16,+cssc,+mops",
    separator: (&[0x01, 0, 0, 0xd4], "SVC"),
    is_defined,
    agrees,
    shortens: |_| false,
};

/// No instruction may write a register twice, or move a register that it also updates.
fn is_defined(inst: &McInst) -> bool {
    let starts = |starts: &[&str]| starts.iter().any(|it| inst.name.starts_with(it));
    let distinct: &[usize] = match () {
        () if starts(&["CPY"]) => &[0, 1, 2],
        () if starts(&["SET"]) => &[0, 1, 4],
        () if starts(&["LDP", "LDXP", "LDAXP"]) => &[0, 1],
        () if inst.name.ends_with("pre") || inst.name.ends_with("post") => &[0, 1],
        () => &[],
    };
    let whole = |&at: &usize| match &inst.operands[at] {
        McOperand::Reg(name) => name.replace("fp", "x29").replace("lr", "x30").replace('w', "x"),
        McOperand::Imm(_) => unreachable!(),
    };
    BTreeSet::from_iter(distinct.iter().map(whole)).len() == distinct.len()
}

fn agrees(ours: &McInst, theirs: &[McInst]) -> bool {
    let mut expected = ours.clone();
    let starts = |starts: &[&str]| starts.iter().any(|it| ours.name.starts_with(it));
    // LLVM counts the distance of a branch in instructions.
    let is_branch =
        matches!(&*ours.name, "B" | "BL" | "Bcc") || starts(&["CBZ", "CBNZ", "TBZ", "TBNZ"]);
    if let Some(McOperand::Imm(distance)) = expected.operands.last_mut().filter(|_| is_branch) {
        *distance /= 4;
    }
    match &mut expected.operands[..] {
        // It has opcodes of their own for lane 0 and for some hints.
        [_, _, McOperand::Imm(0)] if starts(&["SMOVvi", "UMOVvi"]) => expected.name += "_idx0",
        [_] if starts(&["HINT"]) && theirs.len() == 1 && theirs[0].operands.is_empty() => {
            return true;
        }
        // Its disassembler names the whole register that a constant fills.
        [McOperand::Reg(name), ..] if starts(&["MOVIv", "MVNIv", "FMOVv"]) => {
            *name = name.replace('d', "q")
        }
        _ => {}
    }
    theirs == [expected]
}
