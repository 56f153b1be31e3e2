//! What most rules ask of their root, packed into one word.
//!
//! Half the checks on real programs are about the types and banks of the root's first operands, or
//! its memory access. Gathered once, any number of them is one comparison, and a run of them is
//! [remembered](crate::memo).

use crate::link::Program;
use crate::{Inst, Ir, Operand, Query, Reg};
use gisel_bytecode::{Check, Key, Orderings, Place, Slot};
use gisel_ir::{Bank, Type};

/// A field of the word. Each is 0 for a value that it cannot hold, and no test then uses it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fact {
    /// The bytes of the first operand, if it is a scalar or a pointer.
    Width,
    /// Those, and above them its [`kind`].
    Type,
    /// One more than the bank of each of the first three operands.
    Bank0,
    Bank1,
    Bank2,
    /// The bytes of the first memory access.
    AccessWidth,
    /// A bit for the ordering of each access, or [`NO_ACCESS`].
    Orderings,
    /// Whether the first access is as wide as the first operand.
    Fills,
    /// Whether the second operand is a pointer.
    Address,
}

/// No ordering has this number.
const NO_ACCESS: u32 = 1 << 3;
const WIDTH_BITS: u32 = 5;
const FIRST: Place = Slot::ROOT.operand(0);
const SECOND: Place = Slot::ROOT.operand(1);
const THIRD: Place = Slot::ROOT.operand(2);

const FILLS: Check = Check::MemoryFills { inst: Slot::ROOT, at: FIRST };
const ADDRESS: Check = Check::Pointer { at: SECOND, bits: 0 };
const KEYS: [(Fact, Key); 6] = [
    (Fact::Type, Key::Type { at: FIRST }),
    (Fact::Width, Key::Shape { at: FIRST }),
    (Fact::Bank0, Key::Bank { at: FIRST }),
    (Fact::Bank1, Key::Bank { at: SECOND }),
    (Fact::Bank2, Key::Bank { at: THIRD }),
    (Fact::AccessWidth, Key::MemorySize { inst: Slot::ROOT }),
];

impl Fact {
    /// Its bits in the word.
    pub(crate) const fn mask(self) -> u32 {
        match self {
            Fact::Width => 0x1f,
            Fact::Type => 0x7f,
            Fact::Bank0 => 7 << 7,
            Fact::Bank1 => 7 << 10,
            Fact::Bank2 => 7 << 13,
            Fact::AccessWidth => 0x1f << 16,
            Fact::Fills => 1 << 21,
            Fact::Address => 1 << 22,
            Fact::Orderings => 0xff << 24,
        }
    }

    #[inline(always)]
    pub(crate) const fn read(self, facts: u32) -> u32 {
        (facts & self.mask()) >> self.mask().trailing_zeros()
    }

    #[inline(always)]
    const fn with(self, field: u32) -> u32 {
        field << self.mask().trailing_zeros()
    }

    /// The fact that a switch on `key` can read.
    pub(crate) fn of(key: Key) -> Option<Fact> {
        KEYS.iter().find(|known| known.1 == key).map(|known| known.0)
    }

    /// The inverse of [`Fact::of`].
    pub(crate) fn key(self) -> Option<Key> {
        KEYS.iter().find(|known| known.0 == self).map(|known| known.1)
    }

    /// The field that stands for a value of its key.
    pub(crate) fn field_for(self, value: i64) -> Option<u32> {
        let field = match self {
            Fact::Width | Fact::Type => {
                let ty = Type::from_key(value).filter(|&ty| width(ty) != 0)?;
                width(ty) | if self == Fact::Type { kind(ty) << WIDTH_BITS } else { 0 }
            }
            Fact::AccessWidth => bytes(value as u64),
            _ => bank(Some(Bank(value.try_into().ok()?))),
        };
        (field != 0 && self.value_for(field) == Some(value)).then_some(field)
    }

    /// The inverse of [`Fact::field_for`].
    fn value_for(self, field: u32) -> Option<i64> {
        let bits = (field & Fact::Width.mask()) * 8;
        Some(match (self, field >> WIDTH_BITS) {
            (Fact::Width, _) | (Fact::Type, 1) => Type::scalar(bits).key(),
            (Fact::Type, 2) => Type::pointer(0, bits).key(),
            (Fact::Type, _) => return None,
            (Fact::AccessWidth, _) => bits.into(),
            _ => i64::from(field) - 1,
        })
    }
}

/// The word has `wanted` in the bits of `mask`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Test {
    pub(crate) mask: u32,
    wanted: u32,
}

impl Test {
    pub(crate) const ANY: Test = Test { mask: 0, wanted: 0 };
    #[cfg(feature = "std")]
    pub(crate) const NEVER: Test = Test { mask: 0, wanted: 1 };

    /// The test that means `check`.
    pub(crate) fn of(check: &Check) -> Option<Test> {
        let (fact, field) = match *check {
            Check::Ordering { inst: Slot::ROOT, allowed } => {
                let mask = Fact::Orderings.with(u32::from(!allowed.0) | NO_ACCESS);
                return Some(Test { mask, wanted: 0 });
            }
            Check::MemoryFills { inst: Slot::ROOT, at: FIRST } => (Fact::Fills, 1),
            Check::Pointer { at: SECOND, bits: 0 } => (Fact::Address, 1),
            _ => {
                let (key, value) = check.as_case()?;
                let fact = Fact::of(key)?;
                (fact, fact.field_for(value)?)
            }
        };
        Some(Test { mask: fact.mask(), wanted: fact.with(field) })
    }

    /// One test for both, unless they contradict each other.
    pub(crate) fn and(self, other: Test) -> Option<Test> {
        let agree = (self.wanted ^ other.wanted) & self.mask & other.mask == 0;
        agree.then_some(Test { mask: self.mask | other.mask, wanted: self.wanted | other.wanted })
    }

    #[inline]
    pub(crate) fn passes(self, facts: u32) -> bool {
        facts & self.mask == self.wanted
    }

    /// The checks that it stands for.
    pub(crate) fn checks(self) -> impl Iterator<Item = Check> {
        let whole = move |fact: Fact| self.mask & fact.mask() == fact.mask();
        let keyed = KEYS.into_iter().filter_map(move |(fact, key)| {
            let asked = whole(fact) && !(fact == Fact::Width && whole(Fact::Type));
            key.case(fact.value_for(fact.read(self.wanted)).filter(|_| asked)?)
        });
        let forbidden = Fact::Orderings.read(self.mask) as u8;
        let ordering = Check::Ordering { inst: Slot::ROOT, allowed: Orderings(!forbidden) };
        keyed
            .chain(whole(Fact::Address).then_some(ADDRESS))
            .chain(whole(Fact::Fills).then_some(FILLS))
            .chain((forbidden != 0).then_some(ordering))
    }
}

#[inline]
fn bytes(bits: u64) -> u32 {
    if bits & !(u64::from(Fact::Width.mask()) * 8) == 0 { bits as u32 / 8 } else { 0 }
}

#[inline]
fn width(ty: Type) -> u32 {
    bytes((ty.shape_key() ^ Type::scalar(0).key()) as u64)
}

/// 1 for a scalar, 2 for a pointer in address space 0.
#[inline]
fn kind(ty: Type) -> u32 {
    u32::from(ty.is_scalar()) | u32::from(ty == Type::pointer(0, ty.element_bits())) << 1
}

#[inline]
fn bank(bank: Option<Bank>) -> u32 {
    let field = bank.map_or(0, |bank| u32::from(bank.0) + 1);
    if field <= Fact::Bank0.read(u32::MAX) { field } else { 0 }
}

const KIND: u32 = Fact::Type.mask() & !Fact::Width.mask();
const ACCESS: u32 = Fact::AccessWidth.mask() | Fact::Orderings.mask() | Fact::Fills.mask();
/// Patterns for LLVM ask these of every root, and others seldom.
const DETAILS: u32 = KIND | Fact::Bank1.mask() | Fact::Bank2.mask() | Fact::Address.mask();

/// The facts about `root` that have a bit in `asked`. `first` is its first operand.
#[inline(always)]
pub(crate) fn gather(
    ir: &impl Ir,
    program: &Program,
    root: Inst,
    first: Option<Reg>,
    asked: u32,
) -> u32 {
    let bank_at = |index| match ir.operand(root, index) {
        Some(Operand::Reg(reg, _)) => bank(ir.bank(reg)),
        Some(Operand::PhysReg(reg, _)) => bank(program.physical_bank(reg)),
        _ => 0,
    };
    let (ty, mut facts) = match first {
        Some(reg) => (ir.ty(reg), width(ir.ty(reg)) | Fact::Bank0.with(bank(ir.bank(reg)))),
        None => (Type::NONE, Fact::Bank0.with(bank_at(0))),
    };
    if asked & ACCESS != 0 {
        let mut orderings = NO_ACCESS;
        if let Some(access) = ir.memory(root, 0) {
            let (bits, known) = (access.ty.bits(), !access.ty.is_none());
            facts |= Fact::AccessWidth.with(if access.ty.is_scalable() { 0 } else { bytes(bits) });
            if asked & Fact::Fills.mask() != 0 {
                facts |= Fact::Fills.with((known && first.is_some() && bits == ty.bits()).into());
            }
            orderings = 1 << access.ordering as u32;
            if ir.memory(root, 1).is_some() {
                orderings = all_orderings(ir, root);
            }
        }
        facts |= Fact::Orderings.with(orderings);
    }
    if asked & DETAILS != 0 {
        facts |= kind(ty) << WIDTH_BITS | Fact::Bank1.with(bank_at(1));
        if asked & Fact::Bank2.mask() != 0 {
            facts |= Fact::Bank2.with(bank_at(2));
        }
        if asked & Fact::Address.mask() != 0 {
            let is_pointer = ir.reg(root, 1).is_some_and(|reg| ir.ty(reg).is_pointer());
            facts |= Fact::Address.with(is_pointer.into());
        }
    }
    facts & asked
}

#[cold]
fn all_orderings(ir: &impl Ir, root: Inst) -> u32 {
    let accesses = (0..).map_while(|index| ir.memory(root, index));
    accesses.fold(0, |seen, access| seen | 1 << access.ordering as u32)
}
