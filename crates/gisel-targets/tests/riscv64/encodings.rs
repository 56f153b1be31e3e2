//! Where llvm-mc sees RISC-V's encodings otherwise than the table does.

use crate::suite::{Assembler, McInst, McOperand};
use McOperand::{Imm, Reg};

pub(crate) const ASSEMBLER: Assembler = Assembler {
    features: "+b,+zbc,+zfh,+zfa,+zabha,+zacas,+zcb",
    separator: (&[0x73, 0, 0, 0], "ECALL"),
    is_defined: |_| true,
    agrees,
    shortens,
};

fn agrees(ours: &McInst, theirs: &[McInst]) -> bool {
    let x = |number: u32| Reg(format!("x{number}"));
    let (names, link, through, distance): (&[_], _, _, _) = match (&*ours.name, &ours.operands[..])
    {
        ("PseudoLLA" | "PseudoLA_TLS_GD", [d, Imm(to)]) => (&["ADDI"], d.clone(), d.clone(), to),
        ("PseudoLGA" | "PseudoLA_TLS_IE", [d, Imm(to)]) => {
            (&["LD", "LW"], d.clone(), d.clone(), to)
        }
        ("PseudoCALL", [Imm(to)]) => (&["JALR"], x(1), x(1), to),
        ("PseudoTAIL", [Imm(to)]) => (&["JALR"], x(0), x(6), to),
        ("PseudoFarBR", [Imm(to)]) => (&["JALR"], x(0), x(5), to),
        _ => return theirs == [ours.clone()],
    };
    let low = distance << 52 >> 52;
    let high = Imm((distance - low) >> 12 & 0xfffff);
    matches!(theirs, [first, second]
        if first.name == "AUIPC" && first.operands == [through.clone(), high]
            && names.contains(&&*second.name) && second.operands == [link, through, Imm(low)]
            && (i32::try_from(distance - low).is_ok() || i32::try_from(*distance).is_ok()))
}

/// Nothing is gained by a short form of what writes X0 and so does nothing.
fn shortens(inst: &McInst) -> bool {
    let does_nothing = inst.name == "ADDI" && inst.operands[0] == Reg("x0".into());
    !inst.name.starts_with("Pseudo") && !inst.name.starts_with("C_") && !does_nothing
}
