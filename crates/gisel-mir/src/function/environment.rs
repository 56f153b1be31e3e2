//! The surroundings of the function, as a target's hooks see them. What is set in the
//! [`gisel_ir::Function`] comes first, and then what the text of its file says.

use super::Function;
use crate::read::AccessParts;
use crate::text::Cursor;
use gisel_ir::{
    AccessSource, Class, Environment, FrameObject, Global, Inst, Operand, PhysReg, Platform, Reg,
    Symbol, SymbolKind, Type,
};

impl Environment for Function {
    gisel_ir::delegate_ir! { ir:
        following(inst: Inst) -> Option<Inst>;
        symbol_name(symbol: Symbol) -> Option<&str>;
        frame_objects() -> impl Iterator<Item = FrameObject>;
        mut set_setting(key: &str, value: &str);
        mut pool_constant(ty: Type, lanes: &[Operand]) -> Option<Symbol>;
        mut external(name: &str) -> Option<Symbol>;
        mut register_mask(name: &str) -> Option<Operand>;
        mut entry_value(reg: PhysReg, class: Class) -> Option<Reg>;
    }

    fn platform(&self) -> Option<Platform<'_>> {
        self.ir.platform().or_else(|| {
            let Platform { triple, big_endian, .. } = self.module.platform()?;
            Some(Platform::new(triple, self.pointer_bits(0), big_endian))
        })
    }

    fn calling_convention(&self) -> Option<&str> {
        self.module.ir.calling_convention(self.header.declaration?)
    }

    fn accesses_argument_stack(&self, inst: Inst) -> Option<bool> {
        let (AccessSource::Read(number) | AccessSource::Part(number, _)) =
            self.accesses(inst).first()?.source
        else {
            return self.ir.accesses_argument_stack(inst);
        };
        let mut cursor = Cursor::within(&self.text, *self.access_texts.get(number as usize)?);
        let base = AccessParts::read(&mut cursor, self).ok()?.base(&self.text)?;
        Some(base == "stack")
    }

    /// The module parses a declaration only when it is first asked about.
    fn global(&self, symbol: Symbol) -> Option<Global> {
        self.ir.global(symbol).or_else(|| {
            let name = self.name_of(symbol).filter(|_| symbol.kind == SymbolKind::Global)?;
            Some(self.module.global_named(name).unwrap_or_default())
        })
    }

    fn setting(&self, key: &str) -> Option<&str> {
        self.ir.setting(key).or_else(|| match key.split_once('.')? {
            ("attribute", name) => self.attribute(name),
            ("module", "triple") => self.module.triple(),
            ("module", name) => self.module.flag(name),
            (section, field) => self.header.setting(&self.text, section, field),
        })
    }

    fn attribute(&self, name: &str) -> Option<&str> {
        Function::attribute(self, name)
    }
}
