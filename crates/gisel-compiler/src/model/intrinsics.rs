//! Intrinsics. LLVM has some 15,000, so each is read when a rule names it.

use gisel_ir::{Opcode, Properties};
use gisel_tablegen::{Error, Record};

/// An `Intrinsic` def.
#[derive(Clone, Debug)]
pub(crate) struct IntrinsicInfo<'a> {
    /// The intrinsic's name in MIR, such as `llvm.trap`.
    pub(crate) name: String,
    /// The intrinsic's results.
    pub(crate) results: Vec<IntrinsicType<'a>>,
    /// The intrinsic's arguments.
    pub(crate) params: Vec<IntrinsicType<'a>>,
    /// `MAY_LOAD`, `MAY_STORE`, `SIDE_EFFECTS`, `CONVERGENT` and `COMMUTATIVE`, where they apply.
    pub(crate) properties: Properties,
}

/// A result or an argument of an intrinsic.
#[derive(Clone, Copy, Debug)]
pub(crate) struct IntrinsicType<'a> {
    /// The operand's `ValueType` def. For a plain `LLVMMatchType` it is that of the type matched; for a type
    /// that is derived from another it is `None`, and may be anything.
    pub(crate) value_type: Option<Record<'a>>,
    /// Which of the intrinsic's overloaded types it is.
    pub(crate) overload: Option<usize>,
    /// The operand is a pointer.
    pub(crate) is_pointer: bool,
    /// The operand is an `ImmArg`.
    pub(crate) is_immediate: bool,
}

impl<'a> IntrinsicInfo<'a> {
    /// Reads an `Intrinsic` def.
    pub(crate) fn read(def: Record<'a>) -> Result<Self, Error> {
        let name = match def.string("LLVMName")? {
            "" => match def.name().strip_prefix("int_") {
                Some(rest) => format!("llvm.{}", rest.replace('_', ".")),
                None => return Err(def.error("the name of an intrinsic must start with `int_`")),
            },
            name => name.to_owned(),
        };

        let mut all = def.defs("RetTypes")?;
        let result_count = all.len();
        all.extend(def.defs("ParamTypes")?);
        let mut overloaded = Vec::new();
        for &ty in &all {
            let value_type = ty.def("VT")?;
            if super::flag(value_type, "isOverloaded") {
                overloaded.push(value_type);
            }
        }
        let mut results = Vec::new();
        let mut numbers = 0..;
        for ty in all {
            let (value_type, overload) = match ty.superclasses().next_back().map(Record::name) {
                Some("LLVMMatchType") => {
                    let number = usize::try_from(ty.int("Number")?).ok();
                    (number.and_then(|n| overloaded.get(n).copied()), number)
                }
                _ if ty.is_a("LLVMMatchType") => (None, None),
                _ => {
                    let vt = ty.def("VT")?;
                    (Some(vt), super::flag(vt, "isOverloaded").then(|| numbers.next()).flatten())
                }
            };
            let is_pointer =
                value_type.is_some_and(|vt| matches!(vt.name(), "iPTR" | "iPTRAny" | "pAny"));
            results.push(IntrinsicType { value_type, overload, is_pointer, is_immediate: false });
        }
        let mut params = results.split_off(result_count);
        results.retain(|ty| ty.value_type.is_none_or(|vt| vt.name() != "isVoid"));

        let memory = Properties::MAY_LOAD | Properties::MAY_STORE;
        let mut properties = memory;
        for property in def.defs("IntrProperties")? {
            match property.name() {
                "IntrNoMem" => properties = properties.without(memory),
                "IntrReadMem" => properties = properties.without(Properties::MAY_STORE),
                "IntrWriteMem" => properties = properties.without(Properties::MAY_LOAD),
                "IntrHasSideEffects" => properties |= Properties::SIDE_EFFECTS,
                "IntrConvergent" => properties |= Properties::CONVERGENT,
                "Commutative" => properties |= Properties::COMMUTATIVE,
                _ if property.is_a("ImmArg") => {
                    let at = usize::try_from(property.int("ArgNo")?).unwrap_or(0);
                    let param = params.get_mut(at.wrapping_sub(1)).ok_or_else(|| {
                        def.error(format!("an `ImmArg` of `{def}` names no argument of it"))
                    })?;
                    param.is_immediate = true;
                }
                _ => {}
            }
        }
        Ok(IntrinsicInfo { name, results, params, properties })
    }

    /// The one of the four `G_INTRINSIC` opcodes that calls it.
    pub(crate) fn opcode(&self) -> Opcode {
        let effects = self.properties.intersects(Properties::UNKNOWN);
        match (effects, self.properties.contains(Properties::CONVERGENT)) {
            (false, false) => Opcode::G_INTRINSIC,
            (true, false) => Opcode::G_INTRINSIC_W_SIDE_EFFECTS,
            (false, true) => Opcode::G_INTRINSIC_CONVERGENT,
            (true, true) => Opcode::G_INTRINSIC_CONVERGENT_W_SIDE_EFFECTS,
        }
    }
}
