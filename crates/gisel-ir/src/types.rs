//! The types of virtual registers.

use crate::FloatFormat;
use core::fmt;

/// A low-level type: a scalar, a pointer, or a fixed or scalable vector of either.
///
/// A scalar may have a [`Kind`], as `i32` and `f32` do and `s32` does not. `==` is exact, so these
/// are three types; [`matches`](Self::matches) is LLVM's looser test. Rules and hooks need neither:
/// [`Ir::ty`](crate::Ir::ty) gives them `s32` for all three.
///
/// The constructors keep only as many bits as [`Type::MAX_BITS`], [`Type::MAX_LANES`] and
/// [`Type::MAX_ADDRESS_SPACE`] allow; check numbers from outside against those first.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Type(u64);

/// What the bits of a scalar, or of the lanes of a vector, stand for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Kind {
    /// It is not said, as in `s32`. A float opcode takes such bits for the [`Float`](Self::Float) of
    /// their width. Pointers have this kind too.
    Any = 1,
    /// An integer, such as `i32`.
    Integer = 3,
    /// The usual float of its width: `f16`, `f32`, `f64` or `f128` of IEEE 754, or the x87's `f80`.
    Float = 4,
    /// `bf16`.
    BFloat = 5,
    /// `ppcf128`, PowerPC's pair of doubles.
    DoubleDouble = 6,
}

impl Kind {
    /// The kind of the floats of this format.
    pub const fn of(format: FloatFormat) -> Kind {
        match format {
            FloatFormat::BFloat => Kind::BFloat,
            FloatFormat::DoubleDouble => Kind::DoubleDouble,
            _ => Kind::Float,
        }
    }

    /// Whether it is a float of any format.
    #[inline]
    pub const fn is_float(self) -> bool {
        !matches!(self, Kind::Any | Kind::Integer)
    }

    /// Whether it is a float that code which goes by width alone would take for another.
    #[inline]
    pub const fn is_unusual_float(self) -> bool {
        matches!(self, Kind::BFloat | Kind::DoubleDouble)
    }

    /// Whether the two are equal, or one is [`Kind::Any`].
    #[inline]
    pub fn matches(self, other: Kind) -> bool {
        self == other || self == Kind::Any || other == Kind::Any
    }
}

// From bit 0: element width (20), lanes (16), scalable (1), kind (3), address space (24).
const LANES_AT: u32 = 20;
const SCALABLE: u64 = 1 << 36;
const VECTOR_PART: u64 = ((Type::MAX_LANES as u64) << LANES_AT) | SCALABLE;
const KIND_AT: u32 = 37;
const KIND: u64 = 7 << KIND_AT;
const SCALAR: u64 = (Kind::Any as u64) << KIND_AT;
const POINTER: u64 = 2 << KIND_AT;
const SPACE_AT: u32 = 40;

impl Type {
    /// The type of a register that has none, such as one that only has a class.
    pub const NONE: Type = Type(0);
    /// The widest scalar or pointer.
    pub const MAX_BITS: u32 = (1 << LANES_AT) - 1;
    /// The most lanes in a vector.
    pub const MAX_LANES: u32 = 0xffff;
    /// The highest address space.
    pub const MAX_ADDRESS_SPACE: u32 = (1 << 24) - 1;

    /// `sN`.
    #[inline]
    pub const fn scalar(bits: u32) -> Type {
        Type(SCALAR | (bits & Self::MAX_BITS) as u64)
    }

    /// `iN`.
    #[inline]
    pub const fn integer(bits: u32) -> Type {
        Type::scalar(bits).with_kind(Kind::Integer)
    }

    /// The float of this format, such as `f32` or `bf16`.
    #[inline]
    pub const fn float(format: FloatFormat) -> Type {
        Type(Type::scalar(format.bits()).0 & !KIND | (Kind::of(format) as u64) << KIND_AT)
    }

    /// `pA`, of the given width.
    #[inline]
    pub const fn pointer(address_space: u32, bits: u32) -> Type {
        Type(POINTER | (address_space as u64) << SPACE_AT | (bits & Self::MAX_BITS) as u64)
    }

    /// `<N x element>`. As in LLVM, a vector of one lane is its element.
    #[inline]
    pub const fn vector(lanes: u32, element: Type) -> Type {
        let lanes = if lanes == 1 { 0 } else { lanes & Self::MAX_LANES };
        Type(element.element().0 | (lanes as u64) << LANES_AT)
    }

    /// `<vscale x N x element>`.
    pub const fn scalable_vector(lanes: u32, element: Type) -> Type {
        Type(element.element().0 | ((lanes & Self::MAX_LANES) as u64) << LANES_AT | SCALABLE)
    }

    /// Whether this is [`Type::NONE`].
    #[inline]
    pub const fn is_none(self) -> bool {
        self.0 == 0
    }

    /// Whether this is neither a pointer nor a vector. It may be of any kind.
    #[inline]
    pub const fn is_scalar(self) -> bool {
        self.has_scalar_lanes() && !self.is_vector()
    }

    #[inline]
    const fn has_scalar_lanes(self) -> bool {
        self.0 & KIND & !POINTER != 0
    }

    /// The kind of a scalar, or of the lanes of a vector.
    #[inline]
    pub const fn kind(self) -> Kind {
        match (self.0 & KIND) >> KIND_AT {
            3 => Kind::Integer,
            4 => Kind::Float,
            5 => Kind::BFloat,
            6 => Kind::DoubleDouble,
            _ => Kind::Any,
        }
    }

    /// The same type with another kind. Pointers have none, and nor has a float of a width that no
    /// format has.
    #[inline]
    #[must_use]
    pub const fn with_kind(self, kind: Kind) -> Type {
        let exists = match kind {
            Kind::Any | Kind::Integer => true,
            Kind::Float => matches!(self.element_bits(), 16 | 32 | 64 | 80 | 128),
            Kind::BFloat => self.element_bits() == 16,
            Kind::DoubleDouble => self.element_bits() == 128,
        };
        let kind = if exists { kind } else { Kind::Any };
        if self.has_scalar_lanes() { Type(self.0 & !KIND | (kind as u64) << KIND_AT) } else { self }
    }

    /// The same type without its kind: `s32` for `i32` and for `f32`.
    #[inline]
    #[must_use]
    pub const fn plain(self) -> Type {
        self.with_kind(Kind::Any)
    }

    /// Whether the two are equal, where a type without a kind stands for one with any: `s32` matches
    /// `i32` and `f32`, which do not match each other.
    #[inline]
    pub fn matches(self, other: Type) -> bool {
        self.plain() == other.plain() && self.kind().matches(other.kind())
    }

    /// The format in which a float opcode reads or writes a lane of this type.
    pub const fn float_format(self) -> Option<FloatFormat> {
        Some(match (self.kind(), self.element_bits()) {
            (Kind::BFloat, _) => FloatFormat::BFloat,
            (Kind::DoubleDouble, _) => FloatFormat::DoubleDouble,
            (_, 16) => FloatFormat::Half,
            (_, 32) => FloatFormat::Single,
            (_, 64) => FloatFormat::Double,
            (_, 80) => FloatFormat::X87,
            (_, 128) => FloatFormat::Quad,
            _ => return None,
        })
    }

    /// Whether this is a pointer, and not a vector of them.
    #[inline]
    pub const fn is_pointer(self) -> bool {
        self.0 & (KIND | VECTOR_PART) == POINTER
    }

    /// Whether this is a fixed or scalable vector.
    #[inline]
    pub const fn is_vector(self) -> bool {
        self.0 & VECTOR_PART != 0
    }

    /// Whether this is a scalable vector.
    #[inline]
    pub const fn is_scalable(self) -> bool {
        self.0 & SCALABLE != 0
    }

    /// The number of lanes: 1 for a scalar or pointer, the least number for a scalable vector.
    #[inline]
    pub const fn lanes(self) -> u32 {
        let lanes = (self.0 >> LANES_AT) as u32 & Self::MAX_LANES;
        if lanes == 0 { 1 } else { lanes }
    }

    /// The type of one lane; the type itself if it is no vector.
    #[inline]
    pub const fn element(self) -> Type {
        Type(self.0 & !VECTOR_PART)
    }

    /// The same lanes with another element.
    #[inline]
    pub const fn with_element(self, element: Type) -> Type {
        Type(self.0 & VECTOR_PART | element.element().0)
    }

    /// The width of one lane.
    #[inline]
    pub const fn element_bits(self) -> u32 {
        self.0 as u32 & Self::MAX_BITS
    }

    /// The whole width; the least for a scalable vector.
    #[inline]
    pub const fn bits(self) -> u64 {
        self.element_bits() as u64 * self.lanes() as u64
    }

    /// The logarithm of its size in bytes, rounded up to a power of two.
    pub fn natural_align_log2(self) -> u8 {
        self.bits().div_ceil(8).next_power_of_two().ilog2() as u8
    }

    /// The address space of a pointer or a vector of pointers.
    #[inline]
    pub const fn address_space(self) -> Option<u32> {
        if self.0 & KIND == POINTER { Some((self.0 >> SPACE_AT) as u32) } else { None }
    }

    /// What a type check compares. Types that differ only in kind share a key.
    #[inline]
    pub const fn key(self) -> i64 {
        self.plain().0 as i64
    }

    /// What a shape check compares: the key with pointers read as scalars of their width.
    #[inline]
    pub const fn shape_key(self) -> i64 {
        (self.0 & (VECTOR_PART | Self::MAX_BITS as u64) | SCALAR) as i64
    }

    /// The type with this key, if it is well formed.
    pub fn from_key(key: i64) -> Option<Type> {
        let ty = Type(key as u64);
        let element = match ty.address_space() {
            Some(space) => Type::pointer(space, ty.element_bits()),
            None => Type::scalar(ty.element_bits()),
        };
        let rebuilt = if ty.is_scalable() {
            Type::scalable_vector(ty.lanes(), element)
        } else {
            Type::vector(ty.lanes(), element)
        };
        (ty.is_none() || rebuilt == ty).then_some(ty)
    }
}

/// Prints the type as MIR does.
impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_vector() {
            let vscale = if self.is_scalable() { "vscale x " } else { "" };
            return write!(f, "<{vscale}{} x {}>", self.lanes(), self.element());
        }
        match self.address_space() {
            Some(space) => write!(f, "p{space}"),
            None if self.is_none() => f.write_str("untyped"),
            None => {
                let prefix = match self.kind() {
                    Kind::Any => "s",
                    Kind::Integer => "i",
                    Kind::Float => "f",
                    Kind::BFloat => "bf",
                    Kind::DoubleDouble => "ppcf",
                };
                write!(f, "{prefix}{}", self.element_bits())
            }
        }
    }
}

impl fmt::Debug for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
