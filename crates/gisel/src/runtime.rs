//! The library routines that the legalizer calls for integers and memory, as generic instructions.
//!
//! They only add, subtract, do logic, shift, compare, load and store, so none of them calls itself.

use gisel_ir::builder::{BuildError, FunctionBuilder, SsaValue};
use gisel_ir::calls::{Parameter, Signature};
use gisel_ir::{Function, MemAccess, Predicate, Type};

type Result<T> = std::result::Result<T, BuildError>;

const BYTE: Type = Type::scalar(8);

#[derive(Clone, Copy)]
pub(crate) enum Routine {
    Multiply(Type),
    Divide { ty: Type, is_signed: bool, gives_remainder: bool },
    Copy,
    Fill,
}

impl Routine {
    /// The one that compiler-rt or the C library calls so.
    pub(crate) fn named(name: &str) -> Option<Routine> {
        match name {
            "memcpy" | "memmove" => return Some(Routine::Copy),
            "memset" => return Some(Routine::Fill),
            _ => {}
        }
        let modes = [("qi3", 8), ("hi3", 16), ("si3", 32), ("di3", 64), ("ti3", 128)];
        let split = |(mode, bits)| Some((name.strip_suffix(mode)?, Type::scalar(bits)));
        let (stem, ty) = modes.into_iter().find_map(split)?;
        let (is_signed, gives_remainder) = match stem {
            "__mul" => return Some(Routine::Multiply(ty)),
            "__div" => (true, false),
            "__mod" => (true, true),
            "__udiv" => (false, false),
            "__umod" => (false, true),
            _ => return None,
        };
        Some(Routine::Divide { ty, is_signed, gives_remainder })
    }

    pub(crate) fn build(self, mut builder: FunctionBuilder) -> Result<Function> {
        let b = &mut builder;
        let (pointer, word) = (b.pointer_type(), Type::scalar(b.pointer_type().element_bits()));
        let on_integers = |it: Parameter| Signature::new([it, it], [it]);
        let on_memory = |source: Parameter| {
            Signature::new([pointer.into(), source, Parameter::unsigned(word)], [pointer.into()])
        };
        let inputs = b.parameters(&match self {
            Routine::Divide { ty, is_signed: false, .. } => on_integers(Parameter::unsigned(ty)),
            Routine::Divide { ty, .. } | Routine::Multiply(ty) => {
                on_integers(Parameter::signed(ty))
            }
            Routine::Copy => on_memory(pointer.into()),
            Routine::Fill => on_memory(Parameter::unsigned(Type::scalar(32))),
        })?;
        let (x, y) = (inputs[0], inputs[1]);
        let result = match self {
            Routine::Multiply(ty) => multiply(b, ty, x, y)?,
            Routine::Divide { ty, is_signed: false, gives_remainder } => {
                divide(b, ty, x, y)?[usize::from(gives_remainder)]
            }
            Routine::Divide { ty, is_signed: true, gives_remainder } => {
                let (x_sign, y_sign) = (sign(b, ty, x)?, sign(b, ty, y)?);
                let (x, y) = (negate_by(b, x, x_sign)?, negate_by(b, y, y_sign)?);
                let result = divide(b, ty, x, y)?[usize::from(gives_remainder)];
                let sign = if gives_remainder { x_sign } else { b.xor(x_sign, y_sign)? };
                negate_by(b, result, sign)?
            }
            Routine::Copy => copy(b, word, x, y, inputs[2]).map(|()| x)?,
            Routine::Fill => fill(b, word, x, y, inputs[2]).map(|()| x)?,
        };
        b.ret(&[result])?;
        builder.finish()
    }
}

/// Replaces `values` by what `step` makes of them, until the first is 0.
fn repeat<const N: usize>(
    b: &mut FunctionBuilder,
    mut values: [SsaValue; N],
    step: impl FnOnce(&mut FunctionBuilder, [SsaValue; N]) -> Result<[SsaValue; N]>,
) -> Result<[SsaValue; N]> {
    let (before, test, body, done) = (b.current_block(), b.block(), b.block(), b.block());
    let (zero, mut phis) = (b.int(b.type_of(values[0])?, 0)?, Vec::new());
    b.jump(test)?;
    b.switch_to(test)?;
    for value in &mut values {
        let phi = b.phi(b.type_of(*value)?)?;
        b.add_incoming(phi, before, std::mem::replace(value, phi.value()))?;
        phis.push(phi);
    }
    let is_done = b.compare(Predicate::Eq, values[0], zero)?;
    b.branch(is_done, done, body)?;

    b.switch_to(body)?;
    for (phi, value) in phis.into_iter().zip(step(b, values)?) {
        b.add_incoming(phi, body, value)?;
    }
    b.jump(test)?;
    b.switch_to(done)?;
    Ok(values)
}

fn multiply(b: &mut FunctionBuilder, ty: Type, x: SsaValue, y: SsaValue) -> Result<SsaValue> {
    let (zero, one) = (b.int(ty, 0)?, b.int(ty, 1)?);
    let [.., product] = repeat(b, [y, x, zero], |b, [y, x, sum]| {
        let bit = b.and(y, one)?;
        let mask = b.sub(zero, bit)?;
        let term = b.and(x, mask)?;
        Ok([b.lshr(y, one)?, b.shl(x, one)?, b.add(sum, term)?])
    })?;
    Ok(product)
}

/// The unsigned quotient and remainder. As the bits of `x` leave it at the top, those of the quotient
/// enter it at the bottom.
fn divide(b: &mut FunctionBuilder, ty: Type, x: SsaValue, y: SsaValue) -> Result<[SsaValue; 2]> {
    let (zero, one, bits) = (b.int(ty, 0)?, b.int(ty, 1)?, i64::from(ty.element_bits()));
    let (count, step) = (b.int(BYTE, bits)?, b.int(BYTE, 1)?);
    let [_, quotient, remainder] = repeat(b, [count, x, zero], |b, [count, x, rest]| {
        let (rest, top) = (b.shl(rest, one)?, sign(b, ty, x)?);
        let (x, rest) = (b.shl(x, one)?, b.sub(rest, top)?);
        let fits = b.compare(Predicate::Uge, rest, y)?;
        let mask = b.sext(ty, fits)?;
        let taken = b.and(y, mask)?;
        Ok([b.sub(count, step)?, b.sub(x, mask)?, b.sub(rest, taken)?])
    })?;
    Ok([quotient, remainder])
}

/// -1 for a negative value, and else 0.
fn sign(b: &mut FunctionBuilder, ty: Type, value: SsaValue) -> Result<SsaValue> {
    let top = b.int(ty, i64::from(ty.element_bits()) - 1)?;
    b.ashr(value, top)
}

/// Negates a value if `sign` is -1.
fn negate_by(b: &mut FunctionBuilder, value: SsaValue, sign: SsaValue) -> Result<SsaValue> {
    let flipped = b.xor(value, sign)?;
    b.sub(flipped, sign)
}

/// It goes downwards if `to` lies above `from`, so the two may overlap.
fn copy(
    b: &mut FunctionBuilder,
    word: Type,
    to: SsaValue,
    from: SsaValue,
    count: SsaValue,
) -> Result<()> {
    let (one, is_downwards) = (b.int(word, 1)?, b.compare(Predicate::Ugt, to, from)?);
    let (mask, last) = (b.sext(word, is_downwards)?, b.sub(count, one)?);
    let (first, step) = (b.and(last, mask)?, b.or(mask, one)?);
    repeat(b, [count, first], |b, [count, at]| {
        let (to, from) = (b.ptr_add(to, at)?, b.ptr_add(from, at)?);
        let byte = b.load(from, MemAccess::aligned(BYTE))?;
        b.store(byte, to, MemAccess::aligned(BYTE))?;
        Ok([b.sub(count, one)?, b.add(at, step)?])
    })?;
    Ok(())
}

fn fill(
    b: &mut FunctionBuilder,
    word: Type,
    to: SsaValue,
    value: SsaValue,
    count: SsaValue,
) -> Result<()> {
    let (one, byte) = (b.int(word, 1)?, b.trunc(BYTE, value)?);
    repeat(b, [count, to], |b, [count, to]| {
        b.store(byte, to, MemAccess::aligned(BYTE))?;
        Ok([b.sub(count, one)?, b.ptr_add(to, one)?])
    })?;
    Ok(())
}
