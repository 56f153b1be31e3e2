//! The target description that a table carries.

use crate::{
    Bank, Class, Feature, Intrinsic, Opcode, OperandKind, PhysReg, Properties, Standard, SubReg,
    TargetFlags, Type,
};
use crate::{FormAction, FormLimits, List, Name};
use alloc::{borrow::Cow, string::String, sync::Arc, vec::Vec};
use core::mem::{self, ManuallyDrop};

/// A target's opcodes, registers, classes, banks and features, by name and by number.
///
/// Names are those of MIR: registers, classes, banks and sub-register indices are in lower case,
/// and are looked up in any case. Questions about a number that the target lacks get no answer.
/// A clone shares the description.
#[derive(Clone, Debug, PartialEq)]
pub struct Target(Arc<Parts>);

impl Default for Target {
    #[inline(never)]
    fn default() -> Target {
        Target::new(Description::default())
    }
}

#[derive(Debug, PartialEq)]
struct Parts(ManuallyDrop<Description>);

/// The code that drops the parts is then here alone, and not in each user of a target.
impl Drop for Parts {
    #[inline(never)]
    fn drop(&mut self) {
        drop(mem::take(&mut *self.0));
    }
}

/// The parts of a [`Target`]. Each list is indexed by its id.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Description {
    /// The name of the `Target` record, such as `RISCV`.
    pub name: String,
    /// The table's own opcodes from [`Opcode::FIRST_TARGET`], sorted by name.
    pub instrs: Vec<InstrDesc>,
    /// From 1, as 0 is `$noreg`.
    pub regs: Vec<PhysRegDesc>,
    /// No class comes after one of its proper sub-classes.
    pub classes: Vec<ClassDesc>,
    /// The names of the banks.
    pub banks: Vec<Name>,
    /// From 1, as 0 is the whole register.
    pub sub_regs: Vec<Name>,
    /// From 1, each as written between the brackets of `target-flags()`.
    pub target_flags: Vec<Name>,
    /// The features.
    pub features: Vec<FeatureDesc>,
    /// The names of the intrinsics that rules mention.
    pub intrinsics: Vec<Name>,
    /// The processors.
    pub processors: Vec<Processor>,
    /// The first that fits applies.
    pub default_classes: Vec<DefaultClass>,
    /// What may be made after legalization.
    pub legal: Vec<Legal>,
    /// The places in `legal` of the forms that have limits, rising, with those.
    pub legal_limits: Vec<(u32, FormLimits)>,
    /// What to do with other forms. The first that fits applies.
    pub form_actions: Vec<FormAction>,
    /// For each of `instrs`, what its explicit operands are. One past the end of a list may be any.
    pub operand_kinds: Vec<Arc<[OperandKind]>>,
    /// The calling conventions, the usual one first.
    pub conventions: Vec<crate::calls::Convention>,
    /// The instructions for the tail calls of each of those. The list may be short.
    pub tail_calls: Vec<crate::calls::TailCalls>,
    /// What it says of allocation, frames and encodings, as `gisel-bytecode` stores that.
    pub emission: Cow<'static, [u8]>,
    /// What its comparisons of scalars give, if it says.
    pub booleans: crate::analysis::Booleans,
    /// The width of an address, if it is known. A table works it out as it is loaded.
    pub pointer_bits: Option<u32>,
}

/// An opcode of the target.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct InstrDesc {
    /// Its name, without a namespace.
    pub name: Name,
    /// What it may do.
    pub properties: Properties,
    /// Its operands.
    pub signature: Arc<Signature>,
}

/// The operands of an opcode.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Signature {
    /// How many of `operands` are results.
    pub defs: u8,
    /// Whether more operands may follow.
    pub variadic: bool,
    /// The explicit operands, with sub-operands flattened.
    pub operands: List<OperandDesc, 4>,
    /// The physical registers that it writes besides.
    pub implicit_defs: Vec<PhysReg>,
    /// The physical registers that it reads besides.
    pub implicit_uses: Vec<PhysReg>,
}

/// An explicit operand of an opcode.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct OperandDesc {
    /// The class that a register here must be in.
    pub class: Option<Class>,
    /// Whether this result is written before the inputs are read.
    pub early_clobber: bool,
    /// The earlier operand that must get the same register.
    pub tied_to: Option<u8>,
    /// The register that it must get.
    pub fixed: Option<PhysReg>,
}

/// A physical register.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PhysRegDesc {
    /// Its name.
    pub name: Name,
    /// The smallest class that has it and is in a bank, or else the smallest that has it.
    pub class: Option<Class>,
}

/// A register class.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ClassDesc {
    /// Its name.
    pub name: Name,
    /// The bank that covers it.
    pub bank: Option<Bank>,
    /// The width of its registers, in the default hardware mode.
    pub bits: u32,
    /// Whether a virtual register may have it.
    pub allocatable: bool,
    /// Its sub-classes and itself, in rising order.
    pub sub_classes: Vec<Class>,
}

/// A subtarget feature.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FeatureDesc {
    /// Its name in `-mattr`.
    pub name: Name,
    /// The features that it turns on.
    pub implies: List<Feature, 4>,
}

/// A value of `target-cpu`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Processor {
    /// Its name.
    pub name: Name,
    /// The features that it turns on.
    pub features: Vec<Feature>,
}

/// The class of a register that nothing else constrains, such as the result of a copy.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct DefaultClass {
    /// The register's bank.
    pub bank: Bank,
    /// The widest type that this entry takes.
    pub bits: u32,
    /// Whether it is for scalable types or for the others.
    pub scalable: bool,
    /// The features that this entry needs.
    pub features: Vec<Feature>,
    /// The class.
    pub class: Class,
}

/// A legal form of a generic opcode.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Legal {
    /// The opcode.
    pub opcode: Opcode,
    /// Its types, by type index.
    pub types: List<Type, 2>,
    /// The width of its memory access; 0 for any.
    pub memory_bits: u32,
    /// The features that it needs.
    pub features: List<Feature, 4>,
}

/// What a register allocator must know of one explicit operand of an opcode.
///
/// Selection gives each virtual register its class. The rest is for the host to enforce.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Constraint {
    /// The class of a register here. `None` if the operand is no register, or its class depends on
    /// the hardware mode.
    pub class: Option<Class>,
    /// The index of an earlier operand that must get the same register: `Constraints = "$d = $a"`.
    pub tied_to: Option<usize>,
    /// The register that the value must be in at this instruction: a `GIFixedOperand`.
    pub fixed: Option<PhysReg>,
    /// Whether this result is written before the inputs are read.
    pub early_clobber: bool,
}

fn position<T>(items: &[T], name: &str, name_of: impl Fn(&T) -> &str) -> Option<u16> {
    items.iter().position(|item| name_of(item).eq_ignore_ascii_case(name)).map(|at| at as u16)
}

impl Target {
    /// The target with these parts.
    pub fn new(description: Description) -> Target {
        Target(Arc::new(Parts(ManuallyDrop::new(description))))
    }

    /// Its parts.
    #[inline]
    pub fn description(&self) -> &Description {
        &self.0.0
    }

    /// Its parts, to change, unless a clone shares them.
    pub fn description_mut(&mut self) -> Option<&mut Description> {
        Some(&mut Arc::get_mut(&mut self.0)?.0)
    }

    /// The description of one of the table's own opcodes.
    #[inline]
    pub fn instr(&self, opcode: Opcode) -> Option<&InstrDesc> {
        self.description().instrs.get(opcode.index().wrapping_sub(Opcode::FIRST_TARGET.index()))
    }

    /// The name of the target's record, such as `RISCV`.
    pub fn name(&self) -> &str {
        &self.description().name
    }

    /// The width of a pointer where no data layout gives it; 64 if the target does not say.
    pub fn pointer_bits(&self) -> u32 {
        self.description().pointer_bits.unwrap_or(64)
    }

    /// Whether it lists all its legal forms, as one that calls `G_BR` legal is taken to.
    pub fn lists_all_forms(&self) -> bool {
        self.description().legal.iter().any(|form| form.opcode == Opcode::G_BR)
    }

    /// Whether it lists all its legal forms, and none has this opcode.
    pub fn lacks(&self, opcode: Opcode) -> bool {
        self.description().legal.iter().all(|form| form.opcode != opcode) && self.lists_all_forms()
    }

    /// The opcode of this name.
    pub fn opcode(&self, name: &str) -> Option<Opcode> {
        match self.description().instrs.binary_search_by(|instr| (*instr.name).cmp(name)) {
            Ok(at) => Some(Opcode(Opcode::FIRST_TARGET.0 + at as u16)),
            Err(_) => Standard::opcode(name),
        }
    }

    /// The name of an opcode.
    #[inline]
    pub fn opcode_name(&self, opcode: Opcode) -> Option<&str> {
        match Standard::of(opcode) {
            Some(standard) => Some(standard.name),
            None => Some(&self.instr(opcode)?.name),
        }
    }

    /// What an opcode may do; [`Properties::UNKNOWN`] for one that the target lacks.
    #[inline]
    pub fn properties(&self, opcode: Opcode) -> Properties {
        match Standard::of(opcode) {
            Some(standard) => standard.properties,
            None => self.instr(opcode).map_or(Properties::UNKNOWN, |instr| instr.properties),
        }
    }

    /// The table's own opcodes, in rising order.
    pub fn opcodes(&self) -> impl Iterator<Item = Opcode> {
        (Opcode::FIRST_TARGET.0..).take(self.description().instrs.len()).map(Opcode)
    }

    /// The constraint on each explicit operand of one of the table's own opcodes, results first.
    pub fn constraints(&self, opcode: Opcode) -> impl Iterator<Item = Constraint> {
        let operands = self.instr(opcode).map_or(&[][..], |instr| &instr.signature.operands);
        operands.iter().map(|&OperandDesc { class, early_clobber, tied_to, fixed }| Constraint {
            class,
            tied_to: tied_to.map(usize::from),
            fixed,
            early_clobber,
        })
    }

    /// What each explicit operand of one of the table's own opcodes is, results first. Those past
    /// the end of the list may be anything.
    #[inline]
    pub fn operand_kinds(&self, opcode: Opcode) -> &[OperandKind] {
        let own = opcode.index().wrapping_sub(Opcode::FIRST_TARGET.index());
        self.description().operand_kinds.get(own).map_or(&[], |kinds| kinds)
    }

    /// The physical register of this name.
    pub fn reg(&self, name: &str) -> Option<PhysReg> {
        position(&self.description().regs, name, |reg| &reg.name).map(|at| PhysReg(at + 1))
    }

    /// The name of a physical register.
    pub fn reg_name(&self, reg: PhysReg) -> Option<&str> {
        Some(&self.description().regs.get(reg.index().checked_sub(1)?)?.name)
    }

    /// The smallest class that has a physical register.
    #[inline]
    pub fn reg_class(&self, reg: PhysReg) -> Option<Class> {
        self.description().regs.get(reg.index().checked_sub(1)?)?.class
    }

    /// The class of this name.
    pub fn class(&self, name: &str) -> Option<Class> {
        position(&self.description().classes, name, |class| &class.name).map(Class)
    }

    /// The name of a class.
    pub fn class_name(&self, class: Class) -> Option<&str> {
        Some(&self.description().classes.get(class.index())?.name)
    }

    /// The bank that covers a class.
    #[inline]
    pub fn class_bank(&self, class: Class) -> Option<Bank> {
        self.description().classes.get(class.index())?.bank
    }

    /// The width of a class's registers.
    #[inline]
    pub fn class_bits(&self, class: Class) -> Option<u32> {
        Some(self.description().classes.get(class.index())?.bits)
    }

    /// The class that holds a value of this type in this bank, whatever the features.
    pub fn default_class(&self, bank: Bank, ty: Type) -> Option<Class> {
        let mut defaults = self.description().default_classes.iter();
        Some(defaults.find(|it| it.bank == bank && ty.bits() <= it.bits.into())?.class)
    }

    /// The bank of this name.
    pub fn bank(&self, name: &str) -> Option<Bank> {
        position(&self.description().banks, name, |name| name).map(|at| Bank(at as u8))
    }

    /// The name of a bank.
    pub fn bank_name(&self, bank: Bank) -> Option<&str> {
        self.description().banks.get(bank.index()).map(Name::as_str)
    }

    /// The sub-register index of this name.
    pub fn sub_reg(&self, name: &str) -> Option<SubReg> {
        position(&self.description().sub_regs, name, |name| name).map(|at| SubReg(at + 1))
    }

    /// The name of a sub-register index.
    pub fn sub_reg_name(&self, sub: SubReg) -> Option<&str> {
        self.description().sub_regs.get(sub.index().checked_sub(1)?).map(Name::as_str)
    }

    /// The target flags that are written so, such as `aarch64-pageoff, aarch64-nc`.
    pub fn target_flags(&self, text: &str) -> Option<TargetFlags> {
        position(&self.description().target_flags, text, |text| text).map(|at| TargetFlags(at + 1))
    }

    /// How target flags are written.
    pub fn target_flags_text(&self, flags: TargetFlags) -> Option<&str> {
        self.description().target_flags.get(flags.index().checked_sub(1)?).map(Name::as_str)
    }

    /// The feature of this name.
    pub fn feature(&self, name: &str) -> Option<Feature> {
        position(&self.description().features, name, |feature| &feature.name).map(Feature)
    }

    /// The name of a feature.
    pub fn feature_name(&self, feature: Feature) -> Option<&str> {
        Some(&self.description().features.get(feature.index())?.name)
    }

    /// The features that a processor has.
    pub fn processor(&self, name: &str) -> Option<&[Feature]> {
        Some(
            &self
                .description()
                .processors
                .iter()
                .find(|processor| processor.name == name)?
                .features,
        )
    }

    /// The name of an intrinsic that the table's rules mention.
    pub fn intrinsic_name(&self, intrinsic: Intrinsic) -> Option<&str> {
        self.description()
            .intrinsics
            .iter()
            .map(Name::as_str)
            .find(|name| Intrinsic::named(name) == intrinsic)
    }
}
