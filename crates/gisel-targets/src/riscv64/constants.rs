//! Builds the constants that no rule has a shape for.

use super::is_rv32;
use super::names::Names;
use super::sequence::{Extensions, Step, shortest};
use arrayvec::ArrayVec;
use gisel_vm::{Args, Builder, FloatFormat, Opcode, Operand, Refusal, Reg, SelectHost};

const WRONG_ARGUMENTS: &str = "the hook takes a register and a constant of at most 64 bits";

/// Puts an integer, or the bits of a float, in an X register.
pub(super) fn build_integer<H: SelectHost>(
    names: &Names,
    builder: &mut Builder<'_, H>,
    args: &Args,
) -> Result<(), Refusal> {
    let (result, value) =
        args.reg(0).zip(args.operand(1).and_then(bits_of)).ok_or(WRONG_ARGUMENTS)?;
    build_value(names, builder, result, value)
}

/// Puts a float in an F register.
pub(super) fn build_float<H: SelectHost>(
    names: &Names,
    builder: &mut Builder<'_, H>,
    args: &Args,
) -> Result<(), Refusal> {
    let constant = args.operand(1).ok_or(WRONG_ARGUMENTS)?;
    let (result, value) = args.reg(0).zip(bits_of(constant)).ok_or(WRONG_ARGUMENTS)?;
    let transfer = match constant {
        Operand::Float { format: FloatFormat::Double, .. }
            if is_rv32(builder.context().target()) =>
        {
            let [low, high] = [builder.temp(names.gpr.get()?), builder.temp(names.gpr.get()?)];
            build_value(names, builder, low, (value as i32).into())?;
            build_value(names, builder, high, value >> 32)?;
            let operands = [Operand::def(result), low.into(), high.into()];
            return builder.build(names.build_pair.get()?, &operands);
        }
        Operand::Float { format: FloatFormat::Half, .. } => names.fmv_h_x.get()?,
        Operand::Float { format: FloatFormat::Single, .. } => names.fmv_w_x.get()?,
        Operand::Float { format: FloatFormat::Double, .. } => names.fmv_d_x.get()?,
        _ => return Err("only half, single and double floats are covered".into()),
    };
    let bits = builder.temp(names.gpr.get()?);
    build_value(names, builder, bits, value)?;
    builder.build(transfer, &[Operand::def(result), bits.into()])
}

/// Sign-extended, which is the shorter way to fill the bits above a narrow float.
fn bits_of(constant: Operand) -> Option<i64> {
    match constant {
        Operand::Float { bits, format } => Operand::int(bits.cast_signed(), format.bits()).imm(),
        _ => constant.imm(),
    }
}

fn build_value<H: SelectHost>(
    names: &Names,
    builder: &mut Builder<'_, H>,
    result: Reg,
    value: i64,
) -> Result<(), Refusal> {
    let features = builder.context().features();
    let [zba, zbb, zbs] = [names.zba, names.zbb, names.zbs].map(|feature| feature.is_in(features));
    let steps = shortest(value, Extensions { zba, zbb, zbs });
    let is_rv32 = is_rv32(builder.context().target());
    let mut so_far = Operand::from(names.zero.get()?);
    for (done, &step) in (1..).zip(&steps) {
        let next = if done == steps.len() { result } else { builder.temp(names.gpr.get()?) };
        // A word takes no step but LUI and this one, which wraps at 32 bits on either machine.
        let step = match step {
            Step::Addiw(addend) if is_rv32 => Step::Addi(addend),
            _ => step,
        };
        let (opcode, last) = encode(names, step, so_far)?;
        let mut operands = ArrayVec::from([Operand::def(next), so_far, last]);
        if let Step::Lui(_) = step {
            operands.remove(1);
        }
        builder.build(opcode, &operands)?;
        so_far = next.into();
    }
    Ok(())
}

/// The opcode of a step and its last operand.
fn encode(names: &Names, step: Step, so_far: Operand) -> Result<(Opcode, Operand), Refusal> {
    let count = |count: u32| Operand::Imm(count.into());
    let (opcode, last) = match step {
        Step::Lui(upper) => (names.lui, upper.into()),
        Step::Addi(addend) => (names.addi, addend.into()),
        Step::Addiw(addend) => (names.addiw, addend.into()),
        Step::Invert => (names.xori, Operand::Imm(-1)),
        Step::Slli(by) => (names.slli, count(by)),
        Step::Srli(by) => (names.srli, count(by)),
        Step::SlliUw(by) => (names.slli_uw, count(by)),
        Step::ZeroExtendWord => (names.add_uw, names.zero.get()?.into()),
        Step::ShiftAdd(1) => (names.sh1add, so_far),
        Step::ShiftAdd(2) => (names.sh2add, so_far),
        Step::ShiftAdd(_) => (names.sh3add, so_far),
        Step::Rori(by) => (names.rori, count(by)),
        Step::Bseti(bit) => (names.bseti, count(bit)),
        Step::Bclri(bit) => (names.bclri, count(bit)),
    };
    Ok((opcode.get()?, last))
}
