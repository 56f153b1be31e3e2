//! Numbers for the names of opcodes, registers, classes and the like.
//!
//! A table describes only the part of a target that its rules use. A name that it lacks is
//! *foreign*: it gets a number past the table's, for one function, and prints back as it came.

use crate::limits::MAX_FOREIGN_NAMES;
use crate::text::{Span, TextBuffer};
use gisel_ir::Register;
use gisel_ir::{Bank, Class, Opcode, PhysReg, Properties, SubReg, Target, TargetFlags};
use rustc_hash::FxHashMap;
use std::sync::Arc;

/// What the host notes of an opcode as instructions reach the output.
pub(crate) mod traits {
    pub(crate) const GENERIC: u8 = 1;
    pub(crate) const CALL: u8 = 2;
    pub(crate) const DEBUG: u8 = 4;
    /// It opens or closes a call's stack frame, whose size is its first operand.
    pub(crate) const CALL_FRAME: u8 = 8;
    pub(crate) const INLINE_ASM: u8 = 16;
}

/// What follows the colon after a virtual register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ClassOrBank {
    /// `_`.
    None,
    Bank(Bank),
    Class(Class),
}

impl ClassOrBank {
    #[inline]
    pub(crate) fn of(register: &Register) -> ClassOrBank {
        register
            .class()
            .map(ClassOrBank::Class)
            .or(register.bank().map(ClassOrBank::Bank))
            .unwrap_or(ClassOrBank::None)
    }

    /// `register` with this class or bank.
    #[inline]
    pub(crate) fn given_to(self, register: Register, target: &Target) -> Register {
        match self {
            ClassOrBank::None => register.in_bank(None),
            ClassOrBank::Bank(bank) => register.in_bank(Some(bank)),
            ClassOrBank::Class(class) => register.in_class(class, target),
        }
    }
}

/// Names by number, in one text, from which they are quick to copy.
#[derive(Clone, Default)]
struct Spellings {
    text: String,
    spans: Vec<Span>,
}

impl Spellings {
    /// Nearly every name is at most this long.
    const SHORT: usize = 32;

    fn new<'a>(count: usize, name: impl Fn(u16) -> Option<&'a str>) -> Spellings {
        let mut all = Spellings::default();
        for id in (0..=u16::MAX).take(count) {
            let start = all.text.len();
            all.text.push_str(name(id).unwrap_or(UNNAMED));
            all.spans.push(Span::new(start, all.text.len()));
        }
        all.text.extend([' '; Spellings::SHORT]);
        all
    }

    #[inline]
    fn get(&self, id: u16) -> &str {
        self.spans.get(usize::from(id)).map_or(UNNAMED, |span| span.of(&self.text))
    }

    #[inline(always)]
    fn push<'a>(&self, out: &mut TextBuffer<'_>, id: u16, other: impl FnOnce() -> &'a str) {
        match self.spans.get(usize::from(id)) {
            Some(&span) => out.push_span::<{ Spellings::SHORT }>(&self.text, span),
            None => out.push_str(other()),
        }
    }
}

/// The names of one kind.
struct Space {
    /// The foreign names, and those of the table's that have been met.
    ids: FxHashMap<Box<str>, u16>,
    first_foreign: usize,
    /// The table's names, which the clones of a function share.
    known: Arc<Spellings>,
    foreign: Vec<Box<str>>,
}

/// A clone looks the table's names up again, so that a copy of a small function is small.
impl Clone for Space {
    fn clone(&self) -> Space {
        let ids = self.foreign.iter().cloned().zip(self.first_foreign as u16..).collect();
        Space { ids, known: self.known.clone(), foreign: self.foreign.clone(), ..*self }
    }
}

impl Space {
    fn new<'a>(first_foreign: usize, name: impl Fn(u16) -> Option<&'a str>) -> Space {
        let known = Arc::new(Spellings::new(first_foreign, name));
        Space { ids: FxHashMap::default(), first_foreign, known, foreign: Vec::new() }
    }

    /// `None` if there are too many foreign names.
    #[inline]
    fn id(&mut self, name: &str, known: impl FnOnce() -> Option<u16>) -> Option<u16> {
        if let Some(&id) = self.ids.get(name) {
            return Some(id);
        }
        let id = known().or_else(|| {
            let count = self.foreign.len();
            (count < MAX_FOREIGN_NAMES).then(|| {
                self.foreign.push(name.into());
                (self.first_foreign + count) as u16
            })
        })?;
        self.ids.insert(name.into(), id);
        Some(id)
    }

    fn foreign(&self, id: u16) -> Option<&str> {
        Some(self.foreign.get(usize::from(id).checked_sub(self.first_foreign)?)?)
    }

    #[inline]
    fn get(&self, id: u16) -> &str {
        self.foreign(id).unwrap_or_else(|| self.known.get(id))
    }

    #[inline(always)]
    fn push(&self, out: &mut TextBuffer<'_>, id: u16) {
        self.known.push(out, id, || self.get(id));
    }

    fn forget_foreign(&mut self) {
        for name in self.foreign.drain(..) {
            self.ids.remove(&name);
        }
    }
}

/// Banks share the space of classes, from this number on.
const FIRST_BANK: u16 = 0xff00;

/// What is printed for a number that a hook made up.
pub(crate) const UNNAMED: &str = "<unknown>";

#[derive(Clone)]
pub(crate) struct Names {
    pub(crate) target: Arc<Target>,
    opcodes: Space,
    regs: Space,
    classes: Space,
    banks: Spellings,
    /// Each class that has the name of a bank, with that bank.
    pub(crate) namesakes: Vec<(Class, Bank)>,
    subs: Space,
    flags: Space,
    /// By opcode, for the table's own.
    traits: Arc<[u8]>,
    /// The same for the foreign opcodes.
    foreign_traits: Vec<u8>,
}

impl Names {
    pub(crate) fn new(target: Arc<Target>) -> Names {
        let described = target.description();
        let opcodes = Opcode::FIRST_TARGET.index() + described.instrs.len();
        let traits = (0..opcodes as u16).map(Opcode).map(|opcode| {
            traits_of(target.opcode_name(opcode).unwrap_or_default(), target.properties(opcode))
        });
        let banks = (0..=u8::MAX).map(Bank).zip(&described.banks);
        let namesakes = banks.filter_map(|(bank, name)| Some((target.class(name)?, bank)));
        Names {
            namesakes: namesakes.collect(),
            opcodes: Space::new(opcodes, |id| target.opcode_name(Opcode(id))),
            regs: Space::new(described.regs.len() + 1, |id| {
                if id == 0 { Some("noreg") } else { target.reg_name(PhysReg(id)) }
            }),
            classes: Space::new(described.classes.len(), |id| target.class_name(Class(id))),
            banks: Spellings::new(described.banks.len(), |id| target.bank_name(Bank(id as u8))),
            subs: Space::new(described.sub_regs.len() + 1, |id| target.sub_reg_name(SubReg(id))),
            flags: Space::new(described.target_flags.len() + 1, |id| {
                target.target_flags_text(TargetFlags(id))
            }),
            traits: traits.collect(),
            foreign_traits: Vec::new(),
            target,
        }
    }

    pub(crate) fn forget_foreign(&mut self) {
        let Names { opcodes, regs, classes, subs, flags, .. } = self;
        [opcodes, regs, classes, subs, flags].into_iter().for_each(Space::forget_foreign);
        self.foreign_traits.clear();
    }

    #[inline]
    pub(crate) fn opcode(&mut self, name: &str) -> Option<Opcode> {
        let id = self.opcodes.id(name, || self.target.opcode(name).map(|opcode| opcode.0))?;
        if usize::from(id) == self.traits.len() + self.foreign_traits.len() {
            let generic = name.starts_with("G_");
            self.foreign_traits.push(traits_of(
                name,
                if generic { Properties::GENERIC } else { Properties::NONE },
            ));
        }
        Some(Opcode(id))
    }

    /// Whether the table lacks this opcode, and the function has not named it before.
    pub(crate) fn is_new_foreign_opcode(&self, name: &str) -> bool {
        !self.opcodes.ids.contains_key(name) && self.target.opcode(name).is_none()
    }

    /// Whether the function has any opcode that the table lacks.
    pub(crate) fn has_foreign_opcode(&self) -> bool {
        !self.foreign_traits.is_empty()
    }

    #[inline]
    pub(crate) fn is_foreign(&self, opcode: Opcode) -> bool {
        opcode.index() >= self.opcodes.first_foreign
    }

    #[inline]
    pub(crate) fn is_foreign_reg(&self, reg: PhysReg) -> bool {
        reg.index() >= self.regs.first_foreign
    }

    pub(crate) fn are_foreign_flags(&self, flags: TargetFlags) -> bool {
        usize::from(flags.0) >= self.flags.first_foreign
    }

    pub(crate) fn is_foreign_class(&self, given: ClassOrBank) -> bool {
        matches!(given, ClassOrBank::Class(class) if class.index() >= self.classes.first_foreign)
    }

    #[inline]
    pub(crate) fn traits(&self, opcode: Opcode) -> u8 {
        let foreign = || self.foreign_traits.get(opcode.index() - self.traits.len());
        self.traits.get(opcode.index()).or_else(foreign).copied().unwrap_or(0)
    }

    #[inline]
    pub(crate) fn is_generic(&self, opcode: Opcode) -> bool {
        self.traits(opcode) & traits::GENERIC != 0
    }

    pub(crate) fn has_foreign_generic(&self) -> bool {
        self.foreign_traits.iter().any(|all| all & traits::GENERIC != 0)
    }

    /// Notes that an instruction has a register mask, which is how a foreign call is known.
    pub(crate) fn note_register_mask(&mut self, opcode: Opcode) {
        if self.is_foreign(opcode) && !self.ends_flow(opcode) {
            self.foreign_traits[opcode.index() - self.traits.len()] |= traits::CALL;
        }
    }

    /// Whether control never passes from this opcode to the next instruction.
    pub(crate) fn ends_flow(&self, opcode: Opcode) -> bool {
        let Some(name) = self.opcodes.foreign(opcode.0) else {
            return self
                .target
                .properties(opcode)
                .intersects(Properties::BARRIER | Properties::RETURN);
        };
        crate::foreign_flow::ends_flow(name)
    }

    #[inline]
    pub(crate) fn reg(&mut self, name: &str) -> Option<PhysReg> {
        let known = || if name == "noreg" { Some(0) } else { Some(self.target.reg(name)?.0) };
        self.regs.id(name, known).map(PhysReg)
    }

    /// A name that is both gives the class, until the reader has seen how the register is used.
    #[inline]
    pub(crate) fn class_or_bank(&mut self, name: &str) -> Option<ClassOrBank> {
        if name == "_" {
            return Some(ClassOrBank::None);
        }
        let bank = || Some(FIRST_BANK + u16::from(self.target.bank(name)?.0));
        let id =
            self.classes.id(name, || self.target.class(name).map(|class| class.0).or_else(bank))?;
        Some(
            id.checked_sub(FIRST_BANK)
                .map_or(ClassOrBank::Class(Class(id)), |id| ClassOrBank::Bank(Bank(id as u8))),
        )
    }

    /// The same, if the table has it.
    pub(crate) fn known_class_or_bank(&mut self, name: &str) -> Option<ClassOrBank> {
        self.class_or_bank(name).filter(|&given| !self.is_foreign_class(given))
    }

    pub(crate) fn sub(&mut self, name: &str) -> Option<SubReg> {
        self.subs.id(name, || Some(self.target.sub_reg(name)?.0)).map(SubReg)
    }

    pub(crate) fn flags(&mut self, text: &str) -> Option<TargetFlags> {
        self.flags.id(text, || Some(self.target.target_flags(text)?.0)).map(TargetFlags)
    }

    #[inline]
    pub(crate) fn opcode_name(&self, opcode: Opcode) -> &str {
        self.opcodes.get(opcode.0)
    }

    #[inline(always)]
    pub(crate) fn push_opcode(&self, out: &mut TextBuffer<'_>, opcode: Opcode) {
        self.opcodes.push(out, opcode.0);
    }

    pub(crate) fn reg_name(&self, reg: PhysReg) -> &str {
        self.regs.get(reg.0)
    }

    #[inline(always)]
    pub(crate) fn push_reg(&self, out: &mut TextBuffer<'_>, reg: PhysReg) {
        self.regs.push(out, reg.0);
    }

    pub(crate) fn class_or_bank_name(&self, given: ClassOrBank) -> &str {
        match given {
            ClassOrBank::None => "_",
            ClassOrBank::Bank(bank) => self.banks.get(bank.0.into()),
            ClassOrBank::Class(class) => self.classes.get(class.0),
        }
    }

    #[inline(always)]
    pub(crate) fn push_class_or_bank(&self, out: &mut TextBuffer<'_>, given: ClassOrBank) {
        match given {
            ClassOrBank::None => out.push('_'),
            ClassOrBank::Bank(bank) => self.banks.push(out, bank.0.into(), || UNNAMED),
            ClassOrBank::Class(class) => self.classes.push(out, class.0),
        }
    }

    pub(crate) fn sub_name(&self, sub: SubReg) -> &str {
        self.subs.get(sub.0)
    }

    pub(crate) fn flags_text(&self, flags: TargetFlags) -> &str {
        self.flags.get(flags.0)
    }
}

fn traits_of(name: &str, properties: Properties) -> u8 {
    let call = properties.contains(Properties::CALL) && !properties.contains(Properties::RETURN);
    [
        (properties.contains(Properties::GENERIC), traits::GENERIC),
        (call, traits::CALL),
        (properties.contains(Properties::DEBUG), traits::DEBUG),
        (name.starts_with("ADJCALLSTACK"), traits::CALL_FRAME),
        (name.starts_with("INLINEASM"), traits::INLINE_ASM),
    ]
    .into_iter()
    .fold(0, |all, (has, bit)| if has { all | bit } else { all })
}
