//! Calling conventions: each `GIConvention`, with its actions flattened into steps.

use super::types::bounded;
use super::{Mode, Model};
use gisel_ir::calls::{
    ArgFlags, Change, Choice, Convention, ListField, SaveArea, Step, TailCalls, Units, ValueType,
};
use gisel_ir::{Opcode, PhysReg, TargetFlags, Type};
use gisel_tablegen::{Error, Record};

const CHANGES: [(&str, Change); 6] = [
    ("CCPromoteToType", Change::Promote),
    ("GISignExtendToType", Change::SignExtend),
    ("GINaNBoxToType", Change::NanBox),
    ("CCBitConvertToType", Change::BitConvert),
    ("CCPassIndirect", Change::Indirect),
    ("GISplitToType", Change::Split),
];

/// The greatest size and alignment of a stack slot.
const MAX_BYTES: u32 = 1 << 16;

impl<'a> Model<'a> {
    /// The conventions, in the order of their definitions.
    pub(super) fn conventions(&self) -> Result<Vec<Convention>, Error> {
        self.convention_readers().map(Reader::read).collect()
    }

    /// The instructions for the tail calls of each, unless none has any.
    pub(super) fn tail_calls(&self) -> Result<Vec<TailCalls>, Error> {
        let read = |reader: Reader<'_, '_>| {
            let Some(direct) = reader.def.optional_def("TailCall")? else { return Ok(None) };
            Ok(Some((reader.opcode(direct)?, reader.opcode(reader.def.def("IndirectTailCall")?)?)))
        };
        let all = self.convention_readers().map(read).collect::<Result<Vec<_>, Error>>()?;
        Ok(if all.iter().any(Option::is_some) { all } else { Vec::new() })
    }

    fn convention_readers(&self) -> impl Iterator<Item = Reader<'_, 'a>> {
        let mut defs = self.records.derived_from("GIConvention");
        defs.sort_by_key(|def| def.id());
        defs.into_iter().map(|def| Reader { model: self, def, units: Vec::new() })
    }
}

struct Reader<'m, 'a> {
    model: &'m Model<'a>,
    /// The `GIConvention`.
    def: Record<'a>,
    /// The smallest registers that it has named so far.
    units: Vec<PhysReg>,
}

impl<'a> Reader<'_, 'a> {
    fn read(mut self) -> Result<Convention, Error> {
        let (model, def) = (self.model, self.def);
        let [mut arguments, mut results] = [Vec::new(), Vec::new()];
        self.actions(def.def("Arguments")?, &mut arguments)?;
        self.actions(def.def("Results")?, &mut results)?;
        let area = |area: Record<'a>| {
            Ok(SaveArea { regs: self.choices(area, &[])?, slot: self.ty(area.def("Slot")?)? })
        };
        let areas = def.defs("SaveAreas")?.into_iter().map(area);
        let save_areas = areas.collect::<Result<Vec<_>, Error>>()?;
        let va_list = def.defs("VaList")?.into_iter().map(|it| list_field(it, save_areas.len()));

        let opcode = |field| self.opcode(def.def(field)?);
        let frame = def.optional_def("CallFrameSetup")?;
        let frame = frame.map(|setup| Ok((self.opcode(setup)?, opcode("CallFrameDestroy")?)));
        let flags = def.optional_def("CalleeFlags")?.and_then(|it| model.target_flags(it));
        let callee_class = model.classes.of(def.def("CalleeClass")?, Mode::DEFAULT);
        Ok(Convention {
            name: def.string("Name")?.into(),
            features: model.required_features(def)?,
            arguments,
            results,
            stack_pointer: self.reg(def.def("StackPointer")?)?,
            stack_align_log2: alignment(def, "StackAlignment")?.max(1).ilog2() as u8,
            call: opcode("Call")?,
            indirect_call: opcode("IndirectCall")?,
            ret: opcode("Return")?,
            callee_flags: flags.unwrap_or(TargetFlags::NONE),
            callee_class: callee_class
                .ok_or_else(|| def.error("`CalleeClass` is not one class"))?,
            call_frame: frame.transpose().map_err(|error: Error| error)?,
            preserved_mask: def.string("PreservedMask")?.into(),
            trusts_extensions: def.bit("TrustsExtensions")?,
            returns_sret: def.bit("ReturnsSRet")?,
            va_list: va_list.collect::<Result<_, _>>()?,
            save_areas,
            saved_count: def.optional_def("SavedCount")?.map(|it| self.reg(it)).transpose()?,
        })
    }

    fn actions(&mut self, list: Record<'a>, out: &mut Vec<Step>) -> Result<(), Error> {
        list.defs("Actions")?.into_iter().try_for_each(|action| self.action(action, out))
    }

    fn action(&mut self, action: Record<'a>, out: &mut Vec<Step>) -> Result<(), Error> {
        if out.len() >= Convention::MAX_STEPS {
            let most = Convention::MAX_STEPS;
            return Err(self
                .def
                .error(format!("`{}` is over the limit of {most} actions", self.def)));
        }
        if action.is_a("CCDelegateTo") {
            return self.actions(action.def("CC")?, out);
        }
        if !action.is_a("CCPredicateAction") {
            out.push(self.effect(action)?);
            return Ok(());
        }
        // The condition is filled in once it is known how many steps it guards.
        let at = out.len();
        out.push(Step::IfWiderThan { bits: 0, steps: 0 });
        self.action(action.def("SubAction")?, out)?;
        out[at] = self.condition(action, (out.len() - at - 1) as u32)?;
        Ok(())
    }

    fn condition(&self, action: Record<'a>, steps: u32) -> Result<Step, Error> {
        if action.is_a("CCIfType") {
            let types = action.defs("VTs")?.into_iter().map(|ty| self.ty(ty));
            Ok(Step::IfType { types: types.collect::<Result<_, _>>()?, steps })
        } else if action.is_a("GIIfWiderThan") {
            Ok(Step::IfWiderThan { bits: bounded(action, "Bits", u32::MAX)?, steps })
        } else {
            let flag = action.get("Flag").and_then(|name| ArgFlags::named(name.as_str()?));
            let flag = flag.ok_or_else(|| self.unknown(action))?;
            Ok(Step::IfFlag { flag, holds: action.bit("Holds")?, steps })
        }
    }

    fn effect(&mut self, action: Record<'a>) -> Result<Step, Error> {
        if let Some(&(_, change)) = CHANGES.iter().find(|it| action.is_a(it.0)) {
            let to = match action.def("DestTy")? {
                ty if ty.name() == "iAny" && change == Change::BitConvert => Type::NONE.into(),
                ty => self.ty(ty)?,
            };
            return Ok(Step::ChangeType { change, to });
        }
        if action.is_a("CCAssignToRegWithShadow") {
            let shadows = action.defs("ShadowRegList")?;
            if !shadows.is_empty() && shadows.len() != action.list("RegList")?.len() {
                return Err(action.error("the registers and their shadows differ in number"));
            }
            return Ok(Step::AssignToReg { regs: self.choices(action, &shadows)? });
        }
        if !action.is_a("GIOnStack") {
            return Err(self.unknown(action));
        }
        let (size, align) = (bounded(action, "Size", MAX_BYTES)?, alignment(action, "Align")?);
        let mut shadows = action.defs("ShadowRegList")?.into_iter();
        let shadows = shadows.try_fold(0, |all, reg| self.units(reg).map(|units| all | units))?;
        Ok(if action.is_a("CCPassByVal") {
            Step::PassByValue { size, align }
        } else if action.is_a("GIKeepTogether") {
            Step::KeepTogether { regs: self.choices(action, &[])?, align, shadows }
        } else {
            Step::AssignToStack { size, align, shadows }
        })
    }

    fn unknown(&self, action: Record<'a>) -> Error {
        let class = action.superclasses().last().map_or("CCAction", Record::name);
        action.error(format!("`{}` has a `{class}`, which is no action that gisel knows", self.def))
    }

    fn choices(&mut self, def: Record<'a>, shadows: &[Record<'a>]) -> Result<Vec<Choice>, Error> {
        let choice = |(at, reg)| {
            let shadows = shadows.get(at).map_or(Ok(0), |&shadow| self.units(shadow))?;
            Ok(Choice { reg: self.reg(reg)?, units: self.units(reg)?, shadows })
        };
        def.defs("RegList")?.into_iter().enumerate().map(choice).collect()
    }

    fn units(&mut self, def: Record<'a>) -> Result<Units, Error> {
        let (registers, reg, mut units) = (&self.model.registers, self.reg(def)?, 0);
        let within = registers[reg].parts.iter().map(|part| part.1).chain([reg]);
        for unit in within.filter(|&part| registers[part].parts.is_empty()) {
            let at = self.units.iter().position(|&known| known == unit).unwrap_or_else(|| {
                self.units.push(unit);
                self.units.len() - 1
            });
            units |= Units::checked_shl(1, at as u32).ok_or_else(|| {
                let (def, most) = (self.def, Units::BITS);
                def.error(format!(
                    "`{def}` is over the limit of {most} registers and parts of them"
                ))
            })?;
        }
        Ok(units)
    }

    fn reg(&self, def: Record<'a>) -> Result<PhysReg, Error> {
        let reg = self.model.registers.reg(def);
        reg.ok_or_else(|| self.def.error(format!("`{def}` is not a register")))
    }

    fn opcode(&self, def: Record<'a>) -> Result<Opcode, Error> {
        let opcode = self.model.instrs.of(def).map(|instr| instr.opcode);
        let own = opcode.filter(|&opcode| opcode >= Opcode::FIRST_TARGET);
        own.ok_or_else(|| self.def.error(format!("`{def}` is not an instruction of the target's")))
    }

    fn ty(&self, def: Record<'a>) -> Result<ValueType, Error> {
        let types = &self.model.types;
        let info = types.of(def).and_then(|ty| ty.types.simple()).map(|vt| &types[vt]);
        let known = info.and_then(|info| {
            Some(ValueType { shape: info.ty?, is_float: info.is_float && !info.is_vector })
        });
        let message = || format!("`{def}` is not one type of MIR; name one, such as `i64`");
        known.ok_or_else(|| self.def.error(message()))
    }
}

/// A field that is a power of two or 0.
fn alignment(def: Record<'_>, field: &str) -> Result<u32, Error> {
    match bounded(def, field, MAX_BYTES)? {
        bytes if bytes.count_ones() <= 1 => Ok(bytes),
        bytes => Err(def.error(format!("`{field}` is {bytes}, which is no power of two"))),
    }
}

fn list_field(def: Record<'_>, areas: usize) -> Result<ListField, Error> {
    if def.name() == "GINextOnStack" {
        return Ok(ListField::NextOnStack {});
    }
    let offset = def.int("Offset")?.clamp(i32::MIN.into(), i32::MAX.into());
    if def.is_a("GISavedAt") {
        return Ok(ListField::SavedAt { offset });
    }
    match bounded(def, "Area", u8::MAX.into())? {
        area if (area as usize) < areas => Ok(ListField::ReadOfArea { area: area as u8, offset }),
        area => Err(def.error(format!("there is no save area with the number {area}"))),
    }
}
