//! What a register holds.

use super::{Number, Settings, real};
use gisel_ir::Type;
use std::fmt;

/// A scalar, or one lane of a vector.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Lane {
    /// These bits, as an unsigned number.
    Bits(Number),
    /// This many low bits are known, and the others are undefined. With none known, it is undef.
    Low(Number, u32),
    /// A NaN that arithmetic made, whose sign and payload nobody promises.
    Nan,
    /// Poison.
    Poison,
}

impl Lane {
    /// Undef.
    pub const UNDEF: Lane = Lane::Low(Number::ZERO, 0);

    /// Whether it is poison.
    pub fn is_poison(&self) -> bool {
        matches!(self, Lane::Poison)
    }

    /// Whether a lane of this width may stand where `original` stood.
    pub fn refines(&self, original: &Lane, bits: u32) -> bool {
        match (original, self) {
            (Lane::Poison, _) => true,
            (_, Lane::Poison) => false,
            (Lane::Low(_, 0), _) | (Lane::Nan, Lane::Nan) => true,
            (Lane::Bits(a), Lane::Bits(b)) => a == b,
            (Lane::Low(low, known), Lane::Bits(b)) => b.wrap(*known) == *low,
            (Lane::Low(low, known), Lane::Low(b, more)) => more >= known && b.wrap(*known) == *low,
            (Lane::Low(low, known), Lane::Nan) => {
                real::quiet_nan(Type::scalar(bits)).wrap(*known) == *low
            }
            (Lane::Bits(nan), Lane::Nan) | (Lane::Nan, Lane::Bits(nan)) => {
                real::is_nan(nan, Type::scalar(bits))
            }
            (Lane::Bits(_) | Lane::Nan, Lane::Low(..)) => false,
        }
    }

    fn parse(text: &str, ty: Type) -> Option<Lane> {
        let bits = ty.element_bits();
        Some(match text {
            "undef" => Lane::UNDEF,
            "poison" => Lane::Poison,
            "true" | "false" => Lane::Bits(Number::from(text == "true")),
            _ => Lane::Bits(match Number::parse(text) {
                Some(it) => (it.fits(bits, true) || it.fits(bits, false)).then(|| it.wrap(bits))?,
                None => real::nearest(text.parse().ok()?, ty)?,
            }),
        })
    }

    fn write(&self, f: &mut fmt::Formatter<'_>, ty: Type) -> fmt::Result {
        /// Beyond this, the bits say more than the decimal number.
        const DECIMAL_BITS: u32 = 20;
        match self {
            Lane::Bits(it) if ty.element_bits() == 1 => write!(f, "{it}"),
            Lane::Bits(it) => match it.signed(ty.element_bits()) {
                signed if signed.length() <= DECIMAL_BITS && ty.is_scalar() => {
                    write!(f, "{signed}")
                }
                _ => write!(f, "{it:#x}"),
            },
            Lane::Low(_, 0) => f.write_str("undef"),
            Lane::Low(low, known) => {
                f.write_str("anyext(")?;
                Lane::Bits(low.clone()).write(f, Type::scalar(*known))?;
                write!(f, " as s{known})")
            }
            Lane::Nan => f.write_str("nan"),
            Lane::Poison => f.write_str("poison"),
        }
    }
}

/// A value and its type.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Value {
    /// Its type.
    pub ty: Type,
    lanes: Lanes,
}

/// Most values are scalars, and need no allocation.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Lanes {
    One(Lane),
    Many(Box<[Lane]>),
}

impl Value {
    /// A value of one lane.
    pub fn scalar(ty: Type, lane: Lane) -> Value {
        Value { ty, lanes: Lanes::One(lane) }
    }

    /// A value of one lane, with the low bits of `number`.
    pub fn number(ty: Type, number: impl Into<Number>) -> Value {
        Value::scalar(ty, Lane::Bits(number.into().wrap(ty.element_bits())))
    }

    /// A value with these lanes.
    pub fn new(ty: Type, mut lanes: Vec<Lane>) -> Value {
        match lanes.len() {
            1 => Value::scalar(ty, lanes.remove(0)),
            _ => Value { ty, lanes: Lanes::Many(lanes.into()) },
        }
    }

    /// A value with `lane` in every lane.
    pub fn splat(ty: Type, lane: Lane, settings: &Settings) -> Value {
        if ty.is_vector() {
            Value::new(ty, vec![lane; settings.lanes(ty)])
        } else {
            Value::scalar(ty, lane)
        }
    }

    /// Reads what [`Display`](fmt::Display) writes: a number, `undef` or `poison`, or a list of
    /// them in angle brackets. A float such as `1.5` gives its bits, and one lane fills a vector.
    pub fn parse(text: &str, ty: Type, settings: &Settings) -> Option<Value> {
        let list = text.strip_prefix('<').and_then(|rest| rest.strip_suffix('>')).unwrap_or(text);
        let lanes = list.split(',').map(|lane| Lane::parse(lane.trim(), ty));
        match lanes.collect::<Option<Vec<_>>>()? {
            lanes if lanes.len() == settings.lanes(ty) => Some(Value::new(ty.plain(), lanes)),
            lanes if lanes.len() == 1 => Some(Value::splat(ty.plain(), lanes[0].clone(), settings)),
            _ => None,
        }
    }

    /// Its lanes.
    pub fn lanes(&self) -> &[Lane] {
        match &self.lanes {
            Lanes::One(lane) => std::slice::from_ref(lane),
            Lanes::Many(lanes) => lanes,
        }
    }

    pub(super) fn lanes_mut(&mut self) -> &mut [Lane] {
        match &mut self.lanes {
            Lanes::One(lane) => std::slice::from_mut(lane),
            Lanes::Many(lanes) => lanes,
        }
    }

    /// One lane. A scalar stands for every lane, and there is poison past the end of a vector.
    pub fn lane(&self, at: usize) -> &Lane {
        match &self.lanes {
            Lanes::One(lane) if at == 0 || !self.ty.is_vector() => lane,
            Lanes::Many(lanes) if at < lanes.len() => &lanes[at],
            _ => &Lane::Poison,
        }
    }

    /// The width of a lane.
    pub fn bits(&self) -> u32 {
        self.ty.element_bits()
    }

    /// What a machine's register that holds this value shows at another type. Poison reads as zeros,
    /// and the bits past the value are undefined.
    pub(crate) fn read_as(&self, ty: Type) -> Value {
        if self.ty == ty {
            return self.clone();
        } else if let ([lane], true) =
            (self.lanes(), !ty.is_vector() && ty.element_bits() == self.bits())
        {
            return Value::scalar(ty, lane.clone());
        }
        let (mut all, mut known) = (Number::ZERO, 0);
        for lane in self.lanes() {
            let (number, bits) = match lane {
                Lane::Low(number, bits) if !self.ty.is_vector() => (number.clone(), *bits),
                Lane::Bits(number) | Lane::Low(number, _) => (number.clone(), self.bits()),
                Lane::Nan => (real::quiet_nan(Type::scalar(self.bits())), self.bits()),
                Lane::Poison => (Number::ZERO, self.bits()),
            };
            (all, known) = (number.shl(known) | &all, known + bits);
        }
        let bits = ty.element_bits();
        let lane = |at: u32| match (all.shr(at * bits).wrap(bits), known.saturating_sub(at * bits))
        {
            (number, known) if known >= bits => Lane::Bits(number),
            (number, known) => Lane::Low(number, known),
        };
        Value::new(ty, (0..ty.lanes()).map(lane).collect())
    }

    /// Whether it may stand where `original` stood.
    pub fn refines(&self, original: &Value) -> bool {
        let mut pairs = self.lanes().iter().zip(original.lanes());
        self.ty == original.ty && pairs.all(|(new, old)| new.refines(old, self.bits()))
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (open, close) = if self.ty.is_vector() { ("<", ">") } else { ("", "") };
        for (at, lane) in self.lanes().iter().enumerate() {
            f.write_str(if at == 0 { open } else { "," })?;
            lane.write(f, self.ty.element())?;
        }
        f.write_str(close)
    }
}
