//! Writes floating-point constants, as each dialect spells them.

use crate::dialect::{Dialect, line_shows_newer};
use gisel_ir::FloatFormat;
use gisel_llvm::floats::spelling;
pub(crate) use gisel_llvm::floats::{float_format, is_new_spelling, parse_exact, parse_float};
use rustc_apfloat::Float;
use rustc_apfloat::ieee::{self, Double};
use std::fmt::Write;

/// Writes a constant with its type.
pub(crate) fn push_float(out: &mut String, bits: u128, format: FloatFormat, dialect: Dialect) {
    out.extend([spelling(format).0, " "]);
    match dialect {
        Dialect::Llvm22 => push_exact(out, bits, format),
        Dialect::Llvm23 => push_rounded(out, bits, format),
    }
}

/// A finite value to six digits. LLVM writes that where it reads back as the same value.
fn six_digits<F: Float>(bits: u128) -> Option<String> {
    let value = F::from_bits(bits);
    value.is_finite().then(|| format!("{value:#0$.6}", 0))
}

/// llc 23 writes `+inf` and `+qnan`, but cannot read them in an instruction. They get their bits.
fn push_rounded(out: &mut String, bits: u128, format: FloatFormat) {
    let short = match format {
        FloatFormat::Half => six_digits::<ieee::Half>(bits),
        FloatFormat::BFloat => six_digits::<ieee::BFloat>(bits),
        FloatFormat::Single => six_digits::<ieee::Single>(bits),
        FloatFormat::X87 => six_digits::<ieee::X87DoubleExtended>(bits),
        FloatFormat::Quad => six_digits::<ieee::Quad>(bits),
        // The first of a pair of doubles has all the digits that are shown.
        _ => six_digits::<Double>((bits as u64).into()),
    };
    // Only this dialect rounds a decimal, so one that needs it must be on a line that shows the dialect.
    let line = out.rsplit('\n').next().unwrap_or_default();
    let reads_back = |short: &String| {
        parse_float(short, format) == Some(bits)
            && (parse_exact(short, format) == Some(bits) || line_shows_newer(line))
    };
    let _ = match short.filter(reads_back) {
        Some(short) => out.write_str(&short),
        None => write!(out, "f0x{bits:00$X}", format.bits() as usize / 4),
    };
}

fn push_exact(out: &mut String, bits: u128, format: FloatFormat) {
    let letter = spelling(format).1;
    let double = match format {
        FloatFormat::Double => bits as u64,
        FloatFormat::Single if f32::from_bits(bits as u32).is_nan() => {
            ((bits >> 31 << 63) | 0x7ff << 52 | (bits & 0x7f_ffff) << 29) as u64
        }
        FloatFormat::Single => f64::from(f32::from_bits(bits as u32)).to_bits(),
        _ => {
            let digits = format.bits() as usize / 4;
            let bits = if digits == 32 { bits.rotate_left(64) } else { bits };
            let _ = write!(out, "0x{letter}{bits:0digits$X}");
            return;
        }
    };
    let short = six_digits::<Double>(double.into());
    let _ = match short.filter(|short| short.parse().map(f64::to_bits) == Ok(double)) {
        Some(short) => out.write_str(&short),
        None => write!(out, "0x{double:X}"),
    };
}
