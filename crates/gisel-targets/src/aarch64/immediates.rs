//! How instructions encode their constants.

use gisel_vm::{Ir, Operand, Query};

/// The low `bits` bits of `value`.
#[inline]
pub(super) fn low_bits(value: i64, bits: u32) -> u64 {
    value as u64 & u64::MAX.unbounded_shr(64 - bits.min(64))
}

/// The value and width of an integer operand, or of the constant in a register.
#[inline]
pub(super) fn integer(ir: &impl Ir, operand: Operand) -> Option<(i64, u32)> {
    match operand {
        Operand::Int { value, bits } => Some((value, bits)),
        Operand::Imm(value) => Some((value, 64)),
        Operand::Reg(reg, _) => Some((ir.constant(reg)?, ir.ty(reg).element_bits())),
        _ => None,
    }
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

/// The field `N:immr:imms` of AND, ORR and EOR: a run of ones, rotated within an element of 2 to
/// 64 bits, and the element repeated.
#[inline(never)]
pub(super) fn logical(value: i64, bits: u32) -> Option<i64> {
    let value = match bits {
        32 => low_bits(value, 32) * 0x1_0000_0001,
        64 => value as u64,
        _ => return None,
    };
    // Each run starts at a one that follows a zero.
    let starts = value & !value.rotate_left(1);
    let size = 64_u32.checked_div(starts.count_ones())?;
    if !size.is_power_of_two() || value.rotate_left(size) != value {
        return None;
    }
    let ones = value.count_ones() / (64 / size);
    let rotation = (size - starts.trailing_zeros()) % size;
    let size_mark = !(2 * size - 1) & 0x3f;
    Some(i64::from((size / 64) << 12 | rotation << 6 | size_mark | (ones - 1)))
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
    use alloc::collections::BTreeMap;

    /// Every mask of `bits` bits and its field, from the architecture's rule for decoding.
    fn masks(bits: u32) -> BTreeMap<u64, i64> {
        let mut masks = BTreeMap::new();
        for size in [2, 4, 8, 16, 32, 64].into_iter().filter(|&size| size <= bits) {
            for (ones, rotation) in (1..size).flat_map(|ones| (0..size).map(move |r| (ones, r))) {
                let is_set = |bit: &u32| (bit + rotation) % size < ones;
                let mask = (0..bits).filter(is_set).fold(0, |mask, bit| mask | 1 << bit);
                let imms = (0x80 - 2 * size) & 0x3f | (ones - 1);
                masks.insert(mask, i64::from(u32::from(size == 64) << 12 | rotation << 6 | imms));
            }
        }
        masks
    }

    #[test]
    fn logical_masks_and_their_neighbours_encode_as_they_decode() {
        for (bits, count) in [(32, 1302), (64, 5334)] {
            let masks = masks(bits);
            assert_eq!(masks.len(), count);
            for &mask in masks.keys() {
                for value in (0..bits).map(|bit| mask ^ 1 << bit).chain([mask]) {
                    assert_eq!(
                        logical(value as i64, bits),
                        masks.get(&value).copied(),
                        "{value:#x}"
                    );
                }
            }
        }
    }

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
