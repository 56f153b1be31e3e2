//! Register classes, and the questions that class inference asks of them.

use super::registers::look_up;
use super::{ByMode, Mode, Registers, TypeByMode, Vt};
use fixedbitset::FixedBitSet;
use gisel_ir::{Bank, Class, PhysReg, SubReg};
use gisel_tablegen::Record;
use rustc_hash::FxHashMap;
use std::cmp::Reverse;
use std::ops::Index;

/// The widths of a class's registers in one mode, in bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct RegSize {
    /// Of a register.
    pub(crate) bits: u32,
    pub(super) spill_bits: u32,
    pub(super) spill_alignment: u32,
}

impl RegSize {
    /// Whether a class of this size can have a sub-class of size `sub`.
    pub(super) fn admits(self, sub: RegSize) -> bool {
        self.bits <= sub.bits
            && self.spill_bits <= sub.spill_bits
            && sub.spill_alignment.checked_rem(self.spill_alignment) == Some(0)
    }
}

/// A register class.
#[derive(Debug)]
pub(crate) struct RegClass<'a> {
    /// The name of its def, or the name that LLVM makes up for it.
    pub(crate) name: String,
    /// The class's def; a synthesised class has none.
    pub(crate) record: Option<Record<'a>>,
    /// The types that it holds.
    pub(crate) types: Vec<TypeByMode>,
    /// The class's widths. The default mode always has an entry.
    pub(crate) size: ByMode<RegSize>,
    /// Whether a virtual register may have it.
    pub(crate) allocatable: bool,
    /// The bank that covers it.
    pub(crate) bank: Option<Bank>,
    /// How many registers it has.
    pub(crate) len: usize,
    /// The class has no register that an instruction can name.
    pub(super) artificial: bool,
    pub(super) members: FixedBitSet,
    /// Itself included.
    pub(super) sub_classes: FixedBitSet,
    /// The largest sub-class whose members all have a part at each index.
    pub(super) with_part: Vec<(SubReg, Class)>,
    /// For each index that all its members have, the classes that hold all those parts.
    pub(super) part_classes: Vec<(SubReg, FixedBitSet)>,
}

impl RegClass<'_> {
    /// A class that is not yet related to any other.
    pub(super) fn new(
        name: String,
        members: FixedBitSet,
        size: ByMode<RegSize>,
        registers: &Registers<'_>,
    ) -> Self {
        let artificial = members.ones().all(|reg| registers.regs[reg].artificial);
        RegClass {
            name,
            record: None,
            types: Vec::new(),
            size,
            allocatable: false,
            bank: None,
            len: members.count_ones(..),
            artificial,
            members,
            sub_classes: FixedBitSet::default(),
            with_part: Vec::new(),
            part_classes: Vec::new(),
        }
    }

    pub(super) fn narrowed_to(&self, index: SubReg) -> Option<Class> {
        look_up(&self.with_part, index)
    }
}

/// Every class, the synthesised ones too, in LLVM's order. Index it with a [`Class`].
#[derive(Debug, Default)]
pub(crate) struct Classes<'a> {
    pub(super) list: Vec<RegClass<'a>>,
    pub(super) by_record: FxHashMap<Record<'a>, ByMode<Class>>,
}

impl<'a> Classes<'a> {
    /// Every class. None comes after one of its proper sub-classes.
    pub(crate) fn all(&self) -> impl Iterator<Item = Class> + Clone + use<> {
        (0..self.list.len() as u16).map(Class)
    }

    /// The classes that a `RegisterClass`, `RegClassByHwMode` or `RegisterOperand` stands for.
    pub(crate) fn by_mode(&self, def: Record<'a>) -> Option<&ByMode<Class>> {
        self.by_record.get(&def)
    }

    /// [`Classes::by_mode`] in one mode.
    pub(crate) fn of(&self, def: Record<'a>, mode: Mode) -> Option<Class> {
        self.by_mode(def)?.get(mode)
    }

    /// Whether `reg` is in `class`.
    pub(crate) fn contains(&self, class: Class, reg: PhysReg) -> bool {
        self[class].members.contains(reg.index())
    }

    /// Whether `class` holds the type in this mode.
    pub(crate) fn has_type(&self, class: Class, vt: Vt, mode: Mode) -> bool {
        self[class].types.iter().any(|ty| ty.types.get(mode) == Some(vt))
    }

    /// Whether `sub` is `class` or a sub-class of it.
    pub(crate) fn has_sub_class(&self, class: Class, sub: Class) -> bool {
        self[class].sub_classes.contains(sub.index())
    }

    /// `class` and its sub-classes, in order.
    pub(crate) fn sub_classes(&self, class: Class) -> impl Iterator<Item = Class> + Clone {
        ids(&self[class].sub_classes)
    }

    /// The largest sub-class of both.
    pub(crate) fn common_sub_class(&self, a: Class, b: Class) -> Option<Class> {
        self.sub_classes(a).find(|&sub| self.has_sub_class(b, sub))
    }

    /// `class` if it is allocatable, or else its largest sub-class that is.
    pub(crate) fn allocatable(&self, class: Class) -> Option<Class> {
        std::iter::once(class).chain(self.sub_classes(class)).find(|&sub| self[sub].allocatable)
    }

    /// The largest sub-class whose members all have a part at `index`.
    pub(crate) fn with_sub_reg(&self, class: Class, index: SubReg) -> Option<Class> {
        self[class].narrowed_to(index)
    }

    /// The classes that hold the part at `index` of every member of `class`.
    pub(crate) fn part_classes(
        &self,
        class: Class,
        index: SubReg,
    ) -> impl Iterator<Item = Class> + Clone {
        let found = self[class].part_classes.iter().find(|entry| entry.0 == index);
        found.into_iter().flat_map(|entry| ids(&entry.1))
    }

    /// [`Classes::part_classes`] for every index.
    pub(super) fn all_part_classes(&self, class: Class) -> impl Iterator<Item = Class> {
        self[class].part_classes.iter().flat_map(|entry| ids(&entry.1))
    }

    /// The classes for the source and the result of an `EXTRACT_SUBREG` from `class`.
    ///
    /// The first is the largest sub-class that has the part. The second is the largest class for
    /// the part that has no more registers than the first, or else the smallest. This is LLVM's
    /// `getMatchingSubClassWithSubRegs`.
    pub(crate) fn extraction(&self, class: Class, index: SubReg) -> Option<(Class, Class)> {
        let by_size = |classes: &mut dyn Iterator<Item = Class>| {
            let mut classes: Vec<Class> = classes.collect();
            classes.sort_by_key(|&other| (Reverse(self[other].len), other != class));
            classes
        };
        let wholes = by_size(&mut self.sub_classes(self.with_sub_reg(class, index)?));
        wholes.into_iter().find_map(|whole| {
            let parts = by_size(&mut self.part_classes(whole, index));
            let fitting = parts.iter().find(|&&part| self[part].len <= self[whole].len);
            Some((whole, *fitting.or(parts.last())?))
        })
    }

    /// The largest allocatable class that holds the type and has a part at `index`: the class of
    /// an `INSERT_SUBREG` of which only the type is known. This is LLVM's `getSuperRegForSubReg`.
    pub(crate) fn super_class_for(&self, vt: Vt, mode: Mode, index: SubReg) -> Option<Class> {
        self.all()
            .filter_map(|class| self.with_sub_reg(class, index))
            .filter(|&class| self[class].allocatable && self.has_type(class, vt, mode))
            .min_by_key(|&class| (Reverse(self[class].len), &self[class].name))
    }

    /// The classes that have `reg`. Their types are the types that it can hold.
    pub(crate) fn containing(&self, reg: PhysReg) -> impl Iterator<Item = Class> + Clone {
        self.all().filter(move |&class| self.contains(class, reg))
    }

    /// The smallest class that has `reg`. This is LLVM's `getMinimalPhysRegClass`.
    pub(crate) fn smallest_containing(&self, reg: PhysReg) -> Option<Class> {
        self.innermost(self.containing(reg))
    }

    pub(super) fn innermost(&self, classes: impl Iterator<Item = Class>) -> Option<Class> {
        classes.reduce(|best, class| if self.has_sub_class(best, class) { class } else { best })
    }
}

fn ids(set: &FixedBitSet) -> impl Iterator<Item = Class> + Clone {
    set.ones().map(|at| Class(at as u16))
}

impl<'a> Index<Class> for Classes<'a> {
    type Output = RegClass<'a>;

    fn index(&self, class: Class) -> &RegClass<'a> {
        &self.list[class.index()]
    }
}
