//! The function's name, platform and settings, and the function as a target's hooks see it.

use super::{Function, Register};
use crate::{
    AccessSource, Class, Environment, FrameObject, Global, Inst, Ir, NewInst, Opcode, Operand,
    PhysReg, Platform, Reg, Symbol, SymbolKind, Type,
};
use alloc::{borrow::ToOwned, boxed::Box, string::String, vec::Vec};

/// A [`Platform`] that owns its triple.
#[derive(Clone)]
pub(super) struct OwnedPlatform {
    triple: Option<Box<str>>,
    pointer_bits: u32,
    big_endian: bool,
}

/// Keys such as `frameInfo.hasCalls`, and their values.
pub(super) type Settings = Vec<(String, String)>;

impl Function {
    /// Its name.
    #[inline]
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Gives it a name.
    pub fn set_name(&mut self, name: &str) {
        name.clone_into(&mut self.name);
    }

    /// Says what it is compiled for. Without a platform, the bundled targets assume their usual one,
    /// and make position-independent code.
    pub fn set_platform(&mut self, platform: Platform<'_>) {
        let Platform { triple, pointer_bits, big_endian } = platform;
        self.platform =
            Some(OwnedPlatform { triple: triple.map(Box::from), pointer_bits, big_endian });
    }

    /// Gives it an attribute of LLVM IR, such as `target-features`. One such as `optsize` has an empty value.
    pub fn set_attribute(&mut self, name: &str, value: &str) {
        self.set_setting(&["attribute.", name].concat(), value);
    }

    /// Gives it a flag of its module, such as `PIC Level`.
    pub fn set_module_flag(&mut self, name: &str, value: &str) {
        self.set_setting(&["module.", name].concat(), value);
    }

    /// The fields and values that are set in a section such as `attribute`, `module` or `frameInfo`.
    #[inline]
    pub fn settings_in<'a>(&'a self, section: &str) -> impl Iterator<Item = (&'a str, &'a str)> {
        self.settings.iter().filter_map(move |(key, value)| {
            Some((key.strip_prefix(section)?.strip_prefix('.')?, value.as_str()))
        })
    }

    /// Whether selection has [asked](crate::SelectHost::record_call_frame_size) for the size of its largest call frame.
    pub fn records_call_frame_size(&self) -> bool {
        self.records_call_frame_size
    }

    /// Each physical register that [`Environment::entry_value`] was asked for, and its copy.
    pub fn entry_values(&self) -> &[(PhysReg, Reg)] {
        &self.entry_values
    }

    /// Adds the copies that [`Environment::entry_value`] promised. They wait for the end of
    /// selection, which must not meet instructions that it has not counted.
    pub fn define_entry_values(&mut self) {
        let Some(entry) = self.entry() else { return };
        for at in 0..self.entry_values.len() {
            let (reg, value) = self.entry_values[at];
            if self.def(value).is_none() {
                let operands = [Operand::def(value), reg.into()];
                let copy = self.create(&NewInst::new(Opcode::COPY, &operands));
                self.place_in(copy, entry, self.first_inst(entry));
            }
        }
    }
}

impl Environment for Function {
    #[inline]
    fn platform(&self) -> Option<Platform<'_>> {
        let own = self.platform.as_ref()?;
        Some(Platform::new(own.triple.as_deref(), own.pointer_bits, own.big_endian))
    }

    #[inline]
    fn global(&self, symbol: Symbol) -> Option<Global> {
        match symbol.kind {
            SymbolKind::External => self.name_of(symbol).map(|_| Global::default()),
            _ => self.declared_global(symbol),
        }
    }

    #[inline]
    fn symbol_name(&self, symbol: Symbol) -> Option<&str> {
        matches!(symbol.kind, SymbolKind::Global | SymbolKind::External).then_some(())?;
        self.name_of(symbol)
    }

    #[inline]
    fn following(&self, inst: Inst) -> Option<Inst> {
        self.next_inst(inst)
    }

    fn accesses_argument_stack(&self, inst: Inst) -> Option<bool> {
        match self.accesses(inst).first()?.source {
            AccessSource::Got | AccessSource::ConstantPool | AccessSource::JumpTable => Some(false),
            _ => None,
        }
    }

    fn frame_objects(&self) -> impl Iterator<Item = FrameObject> {
        self.frame.iter().copied()
    }

    #[inline]
    fn setting(&self, key: &str) -> Option<&str> {
        let set = self.settings.iter().find(|entry| entry.0 == key).map(|entry| entry.1.as_str());
        set.or_else(|| self.platform().filter(|_| key == "module.triple")?.triple)
    }

    #[inline]
    fn attribute(&self, name: &str) -> Option<&str> {
        Some(self.settings_in("attribute").find(|entry| entry.0 == name)?.1)
    }

    fn set_setting(&mut self, key: &str, value: &str) {
        match self.settings.iter_mut().find(|entry| entry.0 == key) {
            Some(entry) => value.clone_into(&mut entry.1),
            None => self.settings.push((key.into(), value.into())),
        }
    }

    fn pool_constant(&mut self, ty: Type, lanes: &[Operand]) -> Option<Symbol> {
        self.intern_pool_constant(ty, lanes)
    }

    fn external(&mut self, name: &str) -> Option<Symbol> {
        Some(self.named_symbol(SymbolKind::External, name))
    }

    fn register_mask(&mut self, name: &str) -> Option<Operand> {
        Some(self.named_register_mask(name))
    }

    fn entry_value(&mut self, reg: PhysReg, class: Class) -> Option<Reg> {
        let fits = |entry: &&(PhysReg, Reg)| entry.0 == reg && self.class(entry.1) == Some(class);
        if let Some(&(_, value)) = self.entry_values.iter().find(fits) {
            return Some(value);
        }
        let value = self.add_reg(Register::new(Type::NONE).in_class(class, &self.target));
        self.entry_values.push((reg, value));
        Some(value)
    }
}
