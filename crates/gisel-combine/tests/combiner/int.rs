//! `Int` against num-bigint.

use fastrand::Rng;
use gisel_combine::Int;
use gisel_vm::Predicate;
use num_bigint::{BigInt, Sign};

const WIDTHS: [u32; 16] = [1, 2, 3, 7, 8, 31, 32, 63, 64, 65, 72, 127, 128, 129, 192, 257];
const PAIRS: usize = 150;

type Operation = fn(&Int, &Int) -> Int;

fn power(exponent: u32) -> BigInt {
    BigInt::from(1) << exponent
}

fn unsigned(int: &Int) -> BigInt {
    BigInt::from_bytes_le(
        Sign::Plus,
        &int.words().iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<_>>(),
    )
}

fn signed(int: &Int) -> BigInt {
    let value = unsigned(int);
    if value.bit((int.bits() - 1).into()) { value - power(int.bits()) } else { value }
}

#[track_caller]
fn assert_is(int: Int, bits: u32, value: BigInt) {
    assert_eq!((int.bits(), unsigned(&int)), (bits, value & (power(bits) - 1)));
    assert_eq!(int.words().len(), bits.div_ceil(64) as usize);
}

/// Words of all zeros and all ones make the carries that random ones would not.
fn sample(rng: &mut Rng, bits: u32) -> Int {
    let (at, style) = (rng.u32(..bits), rng.u32(..8));
    let mut word = || [0, u64::MAX, 1, 1 << 63, rng.u64(..), rng.u64(..)][rng.usize(..6)];
    let words: Vec<_> = (0..bits.div_ceil(64)).map(|_| word()).collect();
    let value = match style {
        0 => power(at),
        1 => power(at) - 1,
        2 => power(bits) - power(at),
        3 => power(bits - 1) - at % 2,
        _ => return Int::from_words(bits, &words),
    };
    Int::from_words(bits, &value.to_u64_digits().1)
}

fn for_pairs(mut check: impl FnMut(u32, &Int, &Int, &mut Rng)) {
    let mut rng = Rng::with_seed(1);
    for bits in WIDTHS {
        for _ in 0..PAIRS {
            check(bits, &sample(&mut rng, bits), &sample(&mut rng, bits), &mut rng);
        }
    }
}

#[test]
fn constants() {
    for bits in WIDTHS {
        assert_is(Int::all_ones(bits), bits, (-1).into());
        assert_is(Int::signed_min(bits), bits, power(bits - 1));
        assert_is(Int::signed_max(bits), bits, power(bits - 1) - 1);
        assert_is(Int::from_i64(bits, i64::MIN), bits, i64::MIN.into());
        assert_is(Int::from_u64(bits, u64::MAX), bits, u64::MAX.into());
        for count in 0..bits + 70 {
            assert_is(Int::low_mask(bits, count), bits, power(count) - 1);
            assert_is(Int::high_mask(bits, count), bits, -power(bits.saturating_sub(count)));
            assert_is(Int::power_of_two(bits, count), bits, power(count));
        }
    }
}

#[test]
fn arithmetic() {
    for_pairs(|bits, a, b, _| {
        let (x, y, zero) = (unsigned(a), unsigned(b), BigInt::ZERO);
        assert_is(a + b, bits, &x + &y);
        assert_is(a - b, bits, &x - &y);
        assert_is(a * b, bits, &x * &y);
        assert_is(a & b, bits, &x & &y);
        assert_is(a | b, bits, &x | &y);
        assert_is(a ^ b, bits, &x ^ &y);
        assert_is(!a, bits, !&x);
        assert_is(-a, bits, -&x);
        assert_is(a.abs(), bits, signed(a).max(-signed(a)));
        assert_eq!(
            a.inverse().map(|inverse| unsigned(&(&inverse * a))),
            x.bit(0).then(|| 1.into())
        );
        for (is_signed, read) in [(false, unsigned as fn(&Int) -> BigInt), (true, signed)] {
            let (x, y) = (read(a), read(b));
            let divided = if is_signed { a.sdivrem(b) } else { a.udivrem(b) };
            let is_defined = y != zero && !(is_signed && &x / &y == power(bits - 1));
            assert_eq!(
                divided.map(|(q, r)| (read(&q), read(&r))),
                is_defined.then(|| (&x / &y, &x % &y))
            );
            let operations: [(Operation, BigInt); 3] =
                [(|a, b| a + b, &x + &y), (|a, b| a - b, &x - &y), (|a, b| a * b, &x * &y)];
            for (operation, exact) in operations {
                let (result, lost) = a.exactly(b, is_signed, operation);
                assert_eq!(lost, read(&result) != exact, "{a:?} {b:?}");
                assert_is(result, bits, exact);
            }
        }
    });
}

#[test]
fn moving_bits() {
    for_pairs(|bits, a, _, rng| {
        let (x, by, other) =
            (unsigned(a), rng.u32(..bits + bits / 4 + 2), WIDTHS[rng.usize(..WIDTHS.len())]);
        assert_is(a.shl(by), bits, &x << by);
        assert_is(a.lshr(by), bits, &x >> by);
        assert_is(a.ashr(by), bits, signed(a) >> by);
        assert_is(a.rotate_left(by), bits, &x << (by % bits) | &x >> (bits - by % bits));
        assert_is(a.zext(other), other, x.clone());
        assert_is(a.sext(other), other, signed(a));
        assert_is(a.extract(by, other), other, &x >> by);
        let part = sample(rng, other);
        assert_is(
            a.insert(by, &part),
            bits,
            &x & !(power(other + by) - power(by)) | unsigned(&part) << by,
        );
        let reversed = |unit: u32| {
            (0..bits / unit)
                .fold(BigInt::ZERO, |all, at| (all << unit) + (&x >> (at * unit)) % power(unit))
        };
        assert_is(a.reverse_bits(), bits, reversed(1));
        if bits % 8 == 0 {
            assert_is(a.swap_bytes(), bits, reversed(8));
        }
    });
}

#[test]
fn questions() {
    for_pairs(|bits, a, b, _| {
        let (x, s) = (unsigned(a), signed(a));
        let digits: Vec<_> = (0..bits).map(|at| x.bit(at.into())).collect();
        let low_run = |bit| digits.iter().take_while(|&&it| it == bit).count() as u32;
        let high_run = |bit| digits.iter().rev().take_while(|&&it| it == bit).count() as u32;
        assert_eq!((0..bits).map(|at| a.bit(at)).collect::<Vec<_>>(), digits);
        assert_eq!([a.trailing_zeros(), a.trailing_ones()], [false, true].map(low_run));
        assert_eq!([a.leading_zeros(), a.leading_ones()], [false, true].map(high_run));
        assert_eq!(a.sign_bits(), high_run(false).max(high_run(true)));
        assert_eq!(u64::from(a.active_bits()), x.bits());
        assert_eq!(a.count_ones() as usize, digits.iter().filter(|&&it| it).count());
        assert_eq!(a.exact_log2(), (0..bits).find(|&at| power(at) == x));
        assert_eq!(a.low_mask_width(), (1..=bits).find(|&count| power(count) - 1 == x));
        assert_eq!((a.to_u64(), a.to_i64()), (u64::try_from(&x).ok(), i64::try_from(&s).ok()));
        assert_eq!(a.below(bits), u32::try_from(&x).ok().filter(|&it| it < bits));
        let values = [x == 0.into(), x == 1.into(), s == (-1).into(), s < 0.into()];
        assert_eq!([a.is_zero(), a.is_one(), a.is_all_ones(), a.is_negative()], values);
        assert_eq!(
            [a.is_signed_min(), a.is_signed_max()],
            [s == -power(bits - 1), s == power(bits - 1) - 1]
        );

        let (u, v) = (x.cmp(&unsigned(b)), s.cmp(&signed(b)));
        let answers = [
            u.is_eq(),
            u.is_ne(),
            u.is_gt(),
            u.is_ge(),
            u.is_lt(),
            u.is_le(),
            v.is_gt(),
            v.is_ge(),
            v.is_lt(),
            v.is_le(),
        ];
        assert_eq!(
            Predicate::ALL.iter().filter_map(|&it| a.compare(it, b)).collect::<Vec<_>>(),
            answers
        );
    });
}
