//! The encodings of constants that the actions for chains of comparisons and for vectors need.

/// The low `bits` bits of `value`.
#[inline]
pub(super) fn low_bits(value: i64, bits: u32) -> u64 {
    value as u64 & u64::MAX.unbounded_shr(64 - bits.min(64))
}

/// Twelve bits and their shift, as ADD and SUB take them.
#[inline]
pub(super) fn arithmetic(value: i64) -> Option<[i64; 2]> {
    match value {
        0..0x1000 => Some([value, 0]),
        0x1000..0x100_0000 if value & 0xfff == 0 => Some([value >> 12, 12]),
        _ => None,
    }
}

/// As [`arithmetic`], for the opposite instruction. Zero is left out, because adding and
/// subtracting it set the carry flag differently.
#[inline]
pub(super) fn negated_arithmetic(value: i64) -> Option<[i64; 2]> {
    arithmetic(value.checked_neg().filter(|&negated| negated != 0)?)
}

/// The eight bits of FMOV for the float with this encoding: a sign, an exponent from -3 to 4, and
/// four bits of fraction.
#[inline(never)]
pub(super) fn float(encoding: u64, bits: u32) -> Option<i64> {
    let fraction_bits = match bits {
        16 => 10,
        32 => 23,
        64 => 52,
        _ => return None,
    };
    let exponent_bits = bits - 1 - fraction_bits;
    let bias = (1 << (exponent_bits - 1)) - 1;
    let exponent = low_bits((encoding >> fraction_bits) as i64, exponent_bits) as i64 - bias;
    if !(-3..=4).contains(&exponent) || encoding.trailing_zeros() < fraction_bits - 4 {
        return None;
    }
    let (sign, fraction) = (encoding >> (bits - 1) & 1, encoding >> (fraction_bits - 4) & 15);
    Some((sign << 7 | fraction) as i64 | ((exponent - 1) & 7) << 4)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn floats_encode_as_they_decode() {
        for field in 0..256_i32 {
            let exponent = ((field >> 4 & 7) ^ 4) - 3;
            let magnitude = f64::from((16 + (field & 15)) << (exponent + 3)) / 128.0;
            let value = if field < 128 { magnitude } else { -magnitude };
            assert_eq!(float(value.to_bits(), 64), Some(field.into()));
            assert_eq!(float((value as f32).to_bits().into(), 32), Some(field.into()));
            assert_eq!(float(value.to_bits() + 1, 64), None);
        }
        assert_eq!(float(0x3c00, 16), Some(0x70));
        for value in [0.0, 0.0625, 32.0, f64::INFINITY] {
            assert_eq!(float(f64::to_bits(value), 64), None);
        }
    }

    #[test]
    fn sums_take_twelve_bits_at_two_places() {
        assert_eq!(arithmetic(4095), Some([4095, 0]));
        assert_eq!(arithmetic(0xfff000), Some([4095, 12]));
        assert_eq!([4097, 0x1000000, -1].map(arithmetic), [None; 3]);
        assert_eq!(negated_arithmetic(-4096), Some([1, 12]));
        assert_eq!([0, 1, i64::MIN].map(negated_arithmetic), [None; 3]);
    }
}
