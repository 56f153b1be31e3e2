//! The records that say what is legal, and what to do with the rest.

use super::types::bounded;
use super::{Mode, Model};
use crate::mir_pattern::predicate;
use gisel_ir::{
    Family, FormAction, FormLimits, Legal, LegalizeAction, List, Opcode, OperandSpec, Properties,
    Standard, Type,
};
use gisel_tablegen::{Error, Record, Value};

/// An opcode and its first types.
type Form = (Opcode, List<Type, 2>);
/// The limits of legal forms, each with the place of its form.
type Limits = Vec<(u32, FormLimits)>;

impl<'a> Model<'a> {
    /// The legal forms, sorted by opcode, and the limits of those that have any.
    pub(super) fn legal(&self) -> Result<(Vec<Legal>, Limits), Error> {
        let mut legal = Vec::new();
        for def in self.records.derived_from("GILegal") {
            let (features, limits) = (self.required_features(def)?, limits(def)?);
            let memory_bits = bounded(def, "MemoryBits", u32::MAX)?;
            for (opcode, types) in self.forms(def)? {
                self.check_limits(def, opcode, &limits)?;
                let features = features.clone();
                legal.push((
                    Legal { opcode, types, memory_bits, features: features.into() },
                    limits.clone(),
                ));
            }
        }
        legal.sort_by_key(|(form, _)| form.opcode);
        let (legal, limits): (_, Vec<_>) = legal.into_iter().unzip();
        Ok((legal, (0..).zip(limits).filter(|it| it.1 != FormLimits::default()).collect()))
    }

    /// The actions, in the order in which they are written.
    pub(super) fn form_actions(&self) -> Result<Vec<FormAction>, Error> {
        let (mut defs, mut actions) = (self.records.derived_from("GILegalizeBy"), Vec::new());
        defs.sort_by_key(|def| def.id());
        for def in defs {
            let (features, action) = (self.required_features(def)?, self.action(def)?);
            for (opcode, types) in self.forms(def)? {
                check_action(&types, &action).map_err(|fault| def.error(fault))?;
                let (features, action) = (features.clone(), action.clone());
                actions.push(FormAction { opcode, types, features, action });
            }
        }
        Ok(actions)
    }

    fn action(&self, def: Record<'a>) -> Result<LegalizeAction, Error> {
        let lanes = || bounded(def, "Lanes", Type::MAX_LANES).map(|lanes: u32| lanes.max(1));
        Ok(match def.string("Action")? {
            "widen" => LegalizeAction::Widen {
                index: bounded(def, "TypeIndex", 2)? as u8,
                to: self.legal_type(def, Value::Def(def.def("To")?))?.element().plain(),
            },
            "narrow" => LegalizeAction::Narrow,
            "split" => LegalizeAction::Split { lanes: lanes()? },
            "pad" => LegalizeAction::Pad { lanes: lanes()? },
            "scalarize" => LegalizeAction::Split { lanes: 1 },
            "expand" => LegalizeAction::Expand,
            "call" => LegalizeAction::Call { name: def.string("Function")?.into() },
            "custom" => LegalizeAction::Custom,
            other => return Err(def.error(format!("`{other}` is no action of the legalizer"))),
        })
    }

    /// Each opcode of `def` at each of its lists of types.
    fn forms(&self, def: Record<'a>) -> Result<Vec<Form>, Error> {
        let opcodes = def.defs("Opcodes")?.into_iter().map(|opcode| {
            let instr = self.instrs.of(opcode);
            let generic = instr.filter(|instr| instr.properties.contains(Properties::GENERIC));
            generic.map(|instr| instr.opcode).ok_or_else(|| {
                def.error(format!("`{opcode}` is not generic, so it needs no `GILegal`"))
            })
        });
        let (opcodes, mut forms) = (opcodes.collect::<Result<Vec<_>, _>>()?, Vec::new());
        for tuple in def.list("Types")?.iter() {
            let types = tuple.as_list().into_iter().flat_map(|list| list.iter());
            let types: List<_, 2> =
                types.map(|ty| self.legal_type(def, ty)).collect::<Result<_, _>>()?;
            forms.extend(opcodes.iter().map(|&opcode| (opcode, types.clone())));
        }
        Ok(forms)
    }

    fn legal_type(&self, def: Record<'a>, value: Value<'a>) -> Result<Type, Error> {
        let ty = value.as_def().and_then(|ty| self.types.of(ty));
        let fixed = ty.filter(|ty| ty.types.simple().is_some());
        fixed.and_then(|ty| self.types.low_level(ty, Mode::DEFAULT)).ok_or_else(|| {
            def.error(format!("`{value}` is not one type of MIR; name one, such as `i64`"))
        })
    }

    /// Refuses a limit that `opcode` has nothing to meet with, since it would limit nothing.
    fn check_limits(&self, def: Record<'a>, opcode: Opcode, it: &FormLimits) -> Result<(), Error> {
        let Some(standard) = Standard::of(opcode) else { return Ok(()) };
        let (inputs, of_integers) = (standard.inputs.fixed, standard.family == Family::Compare);
        let compares = inputs.first() == Some(&OperandSpec::Predicate);
        let field = match () {
            () if it.predicates.iter().any(|it| !compares || it.is_int() != of_integers) => {
                "Conditions"
            }
            () if !it.immediates.is_empty() && inputs.last() != Some(&OperandSpec::Immediate) => {
                "Immediates"
            }
            () => return Ok(()),
        };
        Err(def.error(format!("these `{field}` do not suit `{}`", standard.name)))
    }
}

fn limits(def: Record<'_>) -> Result<FormLimits, Error> {
    let immediates = def.list("Immediates")?;
    Ok(FormLimits {
        predicates: def.defs("Conditions")?.into_iter().filter_map(predicate).collect(),
        immediates: immediates.iter().filter_map(|it| it.as_int()).collect(),
        unaligned: super::flag(def, "Unaligned"),
        wide_atomic: super::flag(def, "WideAtomic"),
        constant_lane: super::flag(def, "ConstantLane"),
    })
}

/// Refuses an action that would lead away from its goal, or nowhere, and so make a loop.
fn check_action(types: &[Type], action: &LegalizeAction) -> Result<(), String> {
    let vector = types.iter().find(|ty| ty.is_vector());
    match (action, vector) {
        (&LegalizeAction::Widen { index, to }, _) => match types.get(usize::from(index)) {
            Some(from) if from.element_bits() >= to.element_bits() => {
                Err(format!("`{to}` is no wider than `{}`", from.element().plain()))
            }
            _ => Ok(()),
        },
        (&LegalizeAction::Split { lanes }, Some(ty))
            if lanes >= ty.lanes() || ty.lanes() % lanes != 0 =>
        {
            Err(format!("`{}` cannot be split in pieces of {lanes} lanes", ty.plain()))
        }
        (&LegalizeAction::Pad { lanes }, Some(ty)) if lanes <= ty.lanes() => {
            Err(format!("`{}` cannot be padded to {lanes} lanes", ty.plain()))
        }
        _ => Ok(()),
    }
}
