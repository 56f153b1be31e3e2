//! The functions that are themselves formulas: those that come with gisel, and a file's `GIDefine`s.

use gisel_bytecode::formula::{Arithmetic, Fact, OfTypes, Question};
use gisel_tablegen::{Error, Records};
use rustc_hash::FxHashMap;

/// Each is a name, its parameters and its value. One name may have several numbers of parameters.
const BUILT_IN: &[(&str, &str)] = &[
    ("noValue()", "1 / 0"),
    ("min(a, b)", "a < b ? a : b"),
    ("max(a, b)", "a < b ? b : a"),
    ("abs(a)", "a < 0 ? -a : a"),
    ("all(a)", "!any(!hasValue(a) || !a)"),
    ("mask(bits)", "zext(-1, bits)"),
    ("log2(a)", "a > 0 ? bitLength(a) - 1 : noValue()"),
    ("isPowerOf2(a)", "a > 0 && (a & (a - 1)) == 0"),
    ("isMask(a)", "a > 0 && (a & (a + 1)) == 0"),
    ("isInt(a, bits)", "sext(a, bits) == a"),
    ("isUInt(a, bits)", "a >> bits == 0"),
    ("isConstant(x)", "all(hasValue(value(x)))"),
    ("has(x, wanted)", "(flags(x) & wanted) == wanted"),
    // Known bits.
    ("maxUnsigned(x)", "mask(width(x)) ^ knownZeros(x)"),
    ("signBit(x)", "1 << (width(x) - 1)"),
    ("minSigned(x)", "sext(knownOnes(x) | signBit(x) & ~knownZeros(x), width(x))"),
    ("maxSigned(x)", "sext(maxUnsigned(x) & ~(signBit(x) & ~knownOnes(x)), width(x))"),
    ("leadingZeros(x)", "width(x) - bitLength(maxUnsigned(x))"),
    ("shiftsWithin(t, amount)", "!isLegalized() || maxUnsigned(amount) < width(t)"),
    // Predicates, by their numbers: 0 to 15 for floats, and from 32 `eq`, `ne`, `ugt`, `uge`, `ult`,
    // `ule` and the signed four.
    ("inverse(p)", "p < 16 ? p ^ 15 : p < 34 ? p ^ 1 : p < 38 ? 71 - p : 79 - p"),
    (
        "swapped(p)",
        "p < 16 ? p & 9 | (p & 2) << 1 | (p & 4) >> 1 : p < 34 ? p : ((p - 34) ^ 2) + 34",
    ),
    ("isSigned(p)", "p >= 38"),
    (
        "holds(p, a, b)",
        "p < 34 ? (a == b) == (p == 32) : a == b ? p & 1 : (a < b) == ((p - 34) >> 1 & 1)",
    ),
    ("compare(p, x, y)", "isSigned(p) ? holds(p, x, y) : holds(p, unsigned(x), unsigned(y))"),
    // Types.
    ("isInteger(t)", "addressSpace(t) < 0"),
    ("isScalar(t)", "!isVector(t) && isInteger(t)"),
    ("size(t)", "width(t) * lanes(t)"),
    ("withWidth(t, bits)", "withElement(t, scalar(bits))"),
    ("halved(t)", "withWidth(t, width(t) % 2 ? 0 : width(t) / 2)"),
    ("doubled(t)", "withWidth(t, 2 * width(t))"),
    ("mayMake(op, t)", "!isLegalized() || isLegal(op, t)"),
    ("mayMake(op, t, u)", "!isLegalized() || isLegal(op, t, u)"),
    ("isNative(op, t)", "isLegal(op, t) || !isLegalized() && adapts(op, t)"),
    ("isNative(op, t, u)", "isLegal(op, t, u) || !isLegalized() && adapts(op, t)"),
    // Floats, by their encodings.
    (
        "exponentBits(t)",
        "width(t) == 32 ? 8 : width(t) == 64 ? 11 : width(t) == 16 ? 5 : width(t) == 128 ? 15 : noValue()",
    ),
    ("fractionBits(t)", "width(t) - 1 - exponentBits(t)"),
    ("infinity(t)", "mask(exponentBits(t)) << fractionBits(t)"),
    ("magnitude(x)", "zext(floatBits(x), width(x) - 1)"),
    ("isNaN(x)", "magnitude(x) > infinity(x)"),
    ("isQuietNaN(x)", "magnitude(x) >= (infinity(x) | 1 << (fractionBits(x) - 1))"),
    (
        "floatOfFields(sign, exponent, fraction, t)",
        "sign << (width(t) - 1) | (exponent == 0 ? 0 : \
         ((exponent - 15 + mask(exponentBits(t) - 1)) << 10 | fraction) << (fractionBits(t) - 10))",
    ),
];

/// The sign, exponent and fraction of `value` as a half, if it is zero or a normal one.
pub(super) fn float_fields(value: f64) -> Option<[i64; 3]> {
    let bits = value.to_bits();
    let exponent = if value == 0.0 { 0 } else { (bits >> 52 & 0x7ff) as i64 - 1023 + 15 };
    let fits = (value == 0.0 || (1..31).contains(&exponent)) && bits.trailing_zeros() >= 42;
    fits.then_some([(bits >> 63) as i64, exponent, (bits >> 42 & 0x3ff) as i64])
}

/// The derived functions, by name and number of parameters.
pub(in super::super) struct Functions<'a>(FxHashMap<(&'a str, usize), (Vec<&'a str>, &'a str)>);

fn split(head: &str) -> Option<(&str, Vec<&str>)> {
    let (name, params) = head.trim().strip_suffix(')')?.split_once('(')?;
    Some((name.trim(), params.split(',').map(str::trim).filter(|it| !it.is_empty()).collect()))
}

fn primitives() -> impl Iterator<Item = &'static str> {
    (Fact::ALL.iter().map(|it| it.name()))
        .chain(Arithmetic::ALL.iter().map(|it| it.name()))
        .chain(OfTypes::ALL.iter().map(|it| it.name()))
        .chain(Question::ALL.iter().map(|it| it.name()))
        .chain(["fp", "same", "hasValue", "any", "at", "hasFeature"])
}

impl<'a> Functions<'a> {
    pub(in super::super) fn new(records: &'a Records) -> Result<Functions<'a>, Error> {
        let built_in = BUILT_IN.iter().filter_map(|&(head, body)| Some((split(head)?, body)));
        let mut all: FxHashMap<_, _> =
            built_in.map(|((name, params), body)| ((name, params.len()), (params, body))).collect();
        for def in records.derived_from("GIDefine") {
            let (name, params) = split(def.string("Head")?).ok_or_else(|| {
                def.error("a function starts with its name and parameters, as in `min(a, b)`")
            })?;
            let (key, body) = ((name, params.len()), def.string("Body")?);
            if all.insert(key, (params, body)).is_some() || primitives().any(|it| it == name) {
                return Err(def.error(format!("there is a function `{name}` already")));
            }
        }
        Ok(Functions(all))
    }

    /// Its parameters and its text.
    pub(super) fn get(&self, name: &str, count: usize) -> Option<(&[&'a str], &'a str)> {
        let found = self.0.iter().find(|(key, _)| **key == (name, count));
        found.map(|(_, (params, body))| (&params[..], *body))
    }

    fn names(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(|key| key.0).chain(primitives().map(|it| it as &str))
    }

    /// Whether any function has this name.
    pub(super) fn has(&self, name: &str) -> bool {
        self.names().any(|it| it == name)
    }

    /// Why a call is refused.
    pub(super) fn unknown(&self, name: &str, count: usize) -> String {
        match self.names().map(|it| (strsim::osa_distance(name, it), it)).min() {
            Some((0, _)) => format!("`{name}` does not take these {count} arguments"),
            Some((1 | 2, near)) => format!("there is no function `{name}`; did you mean `{near}`?"),
            _ => format!("there is no function `{name}`"),
        }
    }
}
