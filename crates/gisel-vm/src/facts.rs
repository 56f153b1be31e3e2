//! What most rules ask of their root, packed into one word.
//!
//! Four in ten checks on real programs are about the root's first operand or its memory access.
//! Gathered once, any number of them is one comparison.

use crate::checks::bank_of;
use crate::{Inst, Ir, Reg};
use gisel_bytecode::internal::{Check, Key, Place, Slot};
use gisel_bytecode::{Bank, Target, Type};

/// One byte of the word. Each is 0 for a value that it cannot hold, and no test then uses it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fact {
    /// The bytes of the first operand, if it is a scalar or a pointer.
    Width = 0,
    /// One more than its bank.
    Bank = 8,
    /// The bytes of the first memory access.
    AccessWidth = 16,
    /// A bit for the ordering of each access, or [`NO_ACCESS`].
    Orderings = 24,
}

/// No ordering has this number.
const NO_ACCESS: u32 = 1 << 3;
const FIRST: Place = Slot::ROOT.operand(0);

impl Fact {
    /// The fact that a switch on `key` can read.
    pub(crate) fn of(key: Key) -> Option<Fact> {
        match key {
            Key::Shape { at: FIRST } => Some(Fact::Width),
            Key::Bank { at: FIRST } => Some(Fact::Bank),
            Key::MemorySize { inst: Slot::ROOT } => Some(Fact::AccessWidth),
            _ => None,
        }
    }

    /// The inverse of [`Fact::of`].
    pub(crate) fn key(self) -> Key {
        match self {
            Fact::Width => Key::Shape { at: FIRST },
            Fact::Bank => Key::Bank { at: FIRST },
            Fact::AccessWidth | Fact::Orderings => Key::MemorySize { inst: Slot::ROOT },
        }
    }

    /// The byte that stands for a value of its key.
    pub(crate) fn byte_for(self, value: i64) -> Option<u8> {
        let byte = match self {
            Fact::Width => width(Type::from_key(value).filter(|ty| ty.shape_key() == value)?),
            Fact::Bank => bank(Some(Bank(value.try_into().ok()?))),
            Fact::AccessWidth | Fact::Orderings => bytes(value as u64),
        };
        (byte != 0).then_some(byte as u8)
    }

    #[inline]
    pub(crate) fn read(self, facts: u32) -> u8 {
        (facts >> self as u32) as u8
    }

    /// Its bits in the word.
    pub(crate) const fn mask(self) -> u32 {
        0xff << self as u32
    }
}

/// The word has `wanted` in the bits of `mask`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Test {
    pub(crate) mask: u32,
    wanted: u32,
}

impl Test {
    /// The test that means `check`.
    pub(crate) fn of(check: &Check) -> Option<Test> {
        if let Check::Ordering { inst: Slot::ROOT, allowed } = *check {
            let forbidden = u32::from(!allowed.0) | NO_ACCESS;
            return Some(Test { mask: forbidden << Fact::Orderings as u32, wanted: 0 });
        }
        let (key, value) = check.as_case()?;
        let fact = Fact::of(key)?;
        Some(Test { mask: fact.mask(), wanted: u32::from(fact.byte_for(value)?) << fact as u32 })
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
        let asked = move |fact: &Fact| fact.read(self.mask) != 0;
        let all = [Fact::Width, Fact::Bank, Fact::AccessWidth, Fact::Orderings];
        all.into_iter().filter(asked).map(move |fact| {
            let byte = fact.read(self.wanted);
            match fact {
                Fact::Width => Check::Shape { at: FIRST, ty: Type::scalar(u32::from(byte) * 8) },
                Fact::Bank => Check::Bank { at: FIRST, bank: Bank(byte - 1) },
                Fact::AccessWidth => {
                    Check::MemorySize { inst: Slot::ROOT, bits: u32::from(byte) * 8 }
                }
                Fact::Orderings => {
                    let allowed = gisel_bytecode::internal::Orderings(!fact.read(self.mask));
                    Check::Ordering { inst: Slot::ROOT, allowed }
                }
            }
        })
    }
}

#[inline]
fn bytes(bits: u64) -> u32 {
    if bits & !(0xff * 8) == 0 { bits as u32 / 8 } else { 0 }
}

#[inline]
fn width(ty: Type) -> u32 {
    bytes((ty.shape_key() ^ Type::scalar(0).key()) as u64)
}

#[inline]
fn bank(bank: Option<Bank>) -> u32 {
    bank.map_or(0, |bank| bank.0.wrapping_add(1).into())
}

/// The facts about `root`, at least those that have a bit in `asked`.
#[inline(always)]
pub(crate) fn gather(
    ir: &impl Ir,
    target: &Target,
    root: Inst,
    first: Option<Reg>,
    asked: u32,
) -> u32 {
    let mut facts = 0;
    if asked & (Fact::Width.mask() | Fact::Bank.mask()) != 0 {
        facts = match first {
            Some(reg) => width(ir.ty(reg)) | bank(ir.bank(reg)) << Fact::Bank as u32,
            _ => physical_bank(ir, target, root) << Fact::Bank as u32,
        };
    }
    if asked & (Fact::AccessWidth.mask() | Fact::Orderings.mask()) != 0 {
        let mut orderings = NO_ACCESS;
        if let Some(access) = ir.memory(root, 0) {
            let ty = access.ty;
            let bytes =
                if ty.is_vector() { vector_bytes(ty) } else { bytes(ty.element_bits().into()) };
            facts |= bytes << Fact::AccessWidth as u32;
            orderings = 1 << access.ordering as u32;
            if ir.memory(root, 1).is_some() {
                orderings = all_orderings(ir, root);
            }
        }
        facts |= orderings << Fact::Orderings as u32;
    }
    facts
}

#[inline(never)]
fn physical_bank(ir: &impl Ir, target: &Target, root: Inst) -> u32 {
    bank(ir.operand(root, 0).and_then(|operand| bank_of(ir, target, operand)))
}

#[cold]
fn vector_bytes(ty: Type) -> u32 {
    if ty.is_scalable() { 0 } else { bytes(ty.bits()) }
}

#[cold]
fn all_orderings(ir: &impl Ir, root: Inst) -> u32 {
    let accesses = (0..).map_while(|index| ir.memory(root, index));
    accesses.fold(0, |seen, access| seen | 1 << access.ordering as u32)
}
