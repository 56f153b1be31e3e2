//! The module and the frame around the function, as a target's hooks see them.

use super::Function;
use crate::read::AccessParts;
use crate::text::{Cursor, quote};
use gisel_ir::{AccessSource, Ir, Register};
use gisel_ir::{
    Class, Environment, FrameObject, Global, Inst, NewInst, Opcode, Operand, PhysReg, Platform,
    Reg, Symbol, SymbolKind, TargetFlags, Type,
};
use rustc_hash::FxHashMap;

/// What passes have done to the function's header.
#[derive(Clone, Default)]
pub(crate) struct Changes {
    pub(crate) selected: bool,
    /// Whether the result of a `COPY` is written with its type, although the function is selected.
    pub(crate) shows_copied_types: bool,
    pub(crate) failed: bool,
    pub(crate) call_frame_size: i64,
    /// Keys such as `frameInfo.hasCalls`, and their values.
    pub(crate) settings: Vec<(String, String)>,
    /// The values and alignments of new entries of the constant pool.
    pub(crate) constants: Vec<(String, u64)>,
    constant_ids: FxHashMap<String, u32>,
    pub(crate) entry_values: Vec<(PhysReg, Reg)>,
    pub(super) constant_inputs: Vec<super::partial::ConstantInput>,
}

fn symbol(kind: SymbolKind, id: u32) -> Symbol {
    Symbol { kind, id, offset: 0, flags: TargetFlags::NONE }
}

impl Environment for Function {
    fn platform(&self) -> Option<Platform<'_>> {
        let module = &*self.module;
        (!module.is_absent())
            .then(|| Platform::new(module.triple(), module.pointer_bits(0), module.is_big_endian()))
    }

    fn calling_convention(&self) -> Option<&str> {
        self.module.calling_convention(self.header.declaration?)
    }

    fn accesses_argument_stack(&self, inst: Inst) -> Option<bool> {
        let (AccessSource::Read(number) | AccessSource::Part(number, _)) =
            self.accesses(inst).first()?.source
        else {
            return None;
        };
        let mut cursor = Cursor::within(&self.text, self.access_texts[number as usize]);
        let base = AccessParts::read(&mut cursor, &self.module).ok()?.base(&self.text)?;
        Some(base == "stack")
    }

    #[inline]
    fn following(&self, inst: Inst) -> Option<Inst> {
        self.next_inst(inst)
    }

    fn global(&self, symbol: Symbol) -> Option<Global> {
        matches!(symbol.kind, SymbolKind::Global | SymbolKind::External).then_some(())?;
        let declared = self.pools.symbols.get(symbol.id as usize)?.global;
        Some(declared.map_or_else(Global::default, |id| self.module.global(id)))
    }

    fn symbol_name(&self, symbol: Symbol) -> Option<&str> {
        matches!(symbol.kind, SymbolKind::Global | SymbolKind::External).then_some(())?;
        Some(self.pools.symbols.get(symbol.id as usize)?.name())
    }

    fn frame_objects(&self) -> impl Iterator<Item = FrameObject> {
        self.header.frame.iter().map(|slot| slot.object)
    }

    fn setting(&self, key: &str) -> Option<&str> {
        match key.split_once('.')? {
            ("attribute", name) => self.attribute(name),
            ("module", "triple") => self.module.triple(),
            ("module", name) => self.module.flag(name),
            (section, field) => match self.changes.settings.iter().find(|entry| entry.0 == key) {
                Some((_, value)) => Some(value),
                None => self.header.setting(&self.text, section, field),
            },
        }
    }

    fn attribute(&self, name: &str) -> Option<&str> {
        Function::attribute(self, name)
    }

    fn set_setting(&mut self, key: &str, value: &str) {
        match self.changes.settings.iter_mut().find(|entry| entry.0 == key) {
            Some(entry) => value.clone_into(&mut entry.1),
            None => self.changes.settings.push((key.into(), value.into())),
        }
    }

    fn pool_constant(&mut self, ty: Type, lanes: &[Operand]) -> Option<Symbol> {
        let constant = |lane: &Operand| match *lane {
            Operand::Imm(value) => Some(self.operand_text(Operand::int(value, ty.element_bits()))),
            Operand::Int { .. }
            | Operand::WideInt { .. }
            | Operand::Float { .. }
            | Operand::WideFloat { .. } => Some(self.operand_text(*lane)),
            _ => None,
        };
        let lanes = lanes.iter().map(constant).collect::<Option<Vec<_>>>()?;
        let element = lanes.first()?.split(' ').next()?;
        let uniform = lanes.iter().all(|lane| lane.split(' ').next() == Some(element));
        (uniform && lanes.len() == ty.lanes() as usize && !ty.is_scalable()).then_some(())?;
        let value = match &lanes[..] {
            [scalar] => scalar.clone(),
            _ => format!("<{} x {element}> <{}>", lanes.len(), lanes.join(", ")),
        };
        let first = self.header.constants.last().map_or(0, |last| last + 1);
        let Changes { constants, constant_ids, .. } = &mut self.changes;
        let id = *constant_ids.entry(value).or_insert_with_key(|value| {
            constants.push((value.clone(), ty.bits().div_ceil(8).next_power_of_two()));
            first + constants.len() as u32 - 1
        });
        Some(symbol(SymbolKind::ConstantPool, id))
    }

    fn external(&mut self, name: &str) -> Option<Symbol> {
        let kind = SymbolKind::External;
        Some(symbol(kind, self.pools.symbol(kind, &format!("&{}", quote(name)), &self.module)))
    }

    fn register_mask(&mut self, name: &str) -> Option<Operand> {
        let text = self.add_text(name);
        self.pools.opaque.push(text);
        Some(Operand::Opaque(self.pools.opaque.len() as u32 - 1))
    }

    fn entry_value(&mut self, reg: PhysReg, class: Class) -> Option<Reg> {
        let fits = |entry: &&(PhysReg, Reg)| entry.0 == reg && self.class(entry.1) == Some(class);
        if let Some(&(_, value)) = self.changes.entry_values.iter().find(fits) {
            return Some(value);
        }
        let value = self.ir.add_reg(Register::new(Type::NONE).in_class(class, &self.names.target));
        self.changes.entry_values.push((reg, value));
        Some(value)
    }
}

impl Function {
    /// Adds the copies that [`Environment::entry_value`] promised. They wait for the end of
    /// selection, which must not meet instructions that it has not counted.
    pub(super) fn link_entry_values(&mut self) {
        let Some(entry) = self.entry() else { return };
        for at in 0..self.changes.entry_values.len() {
            let (reg, value) = self.changes.entry_values[at];
            let operands = [Operand::def(value), reg.into()];
            let (copy, first) =
                (self.ir.create(&NewInst::new(Opcode::COPY, &operands)), self.first_inst(entry));
            self.ir.place_in(copy, entry, first);
        }
    }
}
