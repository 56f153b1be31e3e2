//! Subtarget features, and what the getters that C++ calls mean in terms of them.

use super::{Modes, ValueTypes, within};
use crate::cxx::{self, Formula, Meaning, Subtarget, Token};
use gisel_ir::{Feature, FeatureDesc, Processor};
use gisel_tablegen::{Error, Record, Records, Value};
use rustc_hash::FxHashMap;

/// How deeply `all_of`, `any_of` and `not` nest.
const MAX_DEPTH: usize = 32;

/// The features: those of the function, then those of the defs.
#[derive(Debug, Default)]
pub(super) struct Features<'a> {
    pub(super) list: Vec<FeatureDesc>,
    ids: FxHashMap<Record<'a>, Feature>,
}

impl<'a> Features<'a> {
    pub(super) fn new(records: &'a Records) -> Result<Self, Error> {
        let defs = records.derived_from("SubtargetFeature");
        within(&defs, "features")?;
        let mut this = Features::default();
        let mut by_name = FxHashMap::default();
        let mut intern = |name: &'a str, list: &mut Vec<FeatureDesc>| {
            *by_name.entry(name).or_insert_with(|| {
                list.push(FeatureDesc { name: name.into(), implies: Default::default() });
                Feature(list.len() as u16 - 1)
            })
        };
        for name in Subtarget::FUNCTION_FEATURES {
            intern(name, &mut this.list);
        }
        for &def in &defs {
            this.ids.insert(def, intern(def.string("Name")?, &mut this.list));
        }
        for def in defs {
            let implied = this.listed(def, "Implies")?;
            this.list[this.ids[&def].index()].implies.extend(implied);
        }
        Ok(this)
    }

    fn listed(&self, def: Record<'a>, field: &str) -> Result<Vec<Feature>, Error> {
        Ok(def.defs(field)?.iter().filter_map(|feature| self.ids.get(feature).copied()).collect())
    }

    pub(super) fn processors(&self, records: &'a Records) -> Result<Vec<Processor>, Error> {
        let processor = |def: Record<'a>| {
            let mut features = self.listed(def, "Features")?;
            // Unless a function says otherwise, it is tuned for its processor.
            if def.get("TuneFeatures").is_some() {
                features.extend(self.listed(def, "TuneFeatures")?);
            }
            Ok(Processor { name: def.string("Name")?.into(), features })
        };
        records.derived_from("Processor").into_iter().map(processor).collect()
    }

    /// Works out the getters whose meaning the records give.
    pub(super) fn subtarget(
        &self,
        records: &'a Records,
        modes: &Modes<'a>,
        types: &ValueTypes<'a>,
    ) -> Result<Subtarget, Error> {
        let mut subtarget = Subtarget::default();
        self.define_by_fields(records, &mut subtarget)?;
        self.define_by_assembler_predicates(records, &mut subtarget)?;
        define_widths(records, modes, types, &mut subtarget)?;
        // LLVM gives GlobalISel no function that may run in AArch64's streaming mode.
        if let Some(sve) = subtarget.flag("hasSVE").cloned() {
            for getter in ["isSVEAvailable", "isSVEorStreamingSVEAvailable"] {
                subtarget.define(getter.into(), Meaning::Flag(sve.clone()));
            }
        }
        Ok(subtarget)
    }

    /// The field `HasZbb` has the getter `hasZbb`, and the level `SSE2` has `hasSSE2`.
    fn define_by_fields(&self, records: &'a Records, into: &mut Subtarget) -> Result<(), Error> {
        let mut setters: FxHashMap<(&str, &str), Vec<Formula>> = FxHashMap::default();
        let mut keys = Vec::new();
        for def in records.derived_from("SubtargetFeature") {
            let key = (def.string("FieldName")?, def.string("Value")?);
            setters.entry(key).or_default().push(Formula::Feature(self.ids[&def]));
            into.define_feature(def.name(), self.ids[&def]);
            keys.push(key);
        }
        keys.sort_by_key(|&(_, value)| !matches!(value, "true" | "false"));
        for key @ (field, value) in keys {
            let any = Formula::any(setters[&key].clone());
            let (head, tail) = field.split_at_checked(1).unwrap_or_default();
            let getter = head.to_ascii_lowercase() + tail;
            match value {
                "true" if !setters.contains_key(&(field, "false")) => {
                    into.define(getter, Meaning::Flag(any));
                }
                "false" if !setters.contains_key(&(field, "true")) => {
                    into.define(getter, Meaning::Flag(any.negated()));
                }
                "true" | "false" => {}
                level => into.define(format!("has{level}"), Meaning::Flag(any)),
            }
        }
        Ok(())
    }

    /// A `Predicate` that is one getter, and also an `AssemblerPredicate`, spells that getter out.
    fn define_by_assembler_predicates(
        &self,
        records: &'a Records,
        into: &mut Subtarget,
    ) -> Result<(), Error> {
        use Token::{Punct, Word};
        let mut spelled = Vec::new();
        for def in records.derived_from("Predicate") {
            let Some(condition @ Value::Dag(_)) = def.get("AssemblerCondDag") else { continue };
            let tokens = cxx::tokenize(def.value("CondString")?.as_str().unwrap_or(""));
            let call = tokens.strip_prefix(&[Punct("!")]).unwrap_or(&tokens);
            if let [Word("Subtarget"), Punct("->"), Word(getter), Punct("("), Punct(")")] = *call
                && let Some(formula) = self.formula(condition, 0)
            {
                spelled.push((getter, call.len() < tokens.len(), formula));
            }
        }

        // An alternative beside a getter's known meaning is for the assembler alone, such as a
        // feature that turns every instruction on.
        let assembler_only: Vec<Formula> = (spelled.iter())
            .filter_map(|(getter, negated, formula)| match (into.flag(getter)?, formula) {
                (known, Formula::Any(parts)) if !negated && parts.contains(known) => {
                    Some(parts.iter().filter(move |&part| part != known).cloned())
                }
                _ => None,
            })
            .flatten()
            .collect();
        let is_common = |part: &Formula| {
            assembler_only.iter().filter(|&other| other == part).count() * 2 > spelled.len()
        };

        let mut meanings: FxHashMap<&str, Option<Formula>> = FxHashMap::default();
        for &(getter, negated, ref formula) in &spelled {
            let formula = match formula {
                Formula::Any(parts) => {
                    Formula::any(parts.iter().filter(|part| !is_common(part)).cloned().collect())
                }
                other => other.clone(),
            };
            // The assembler takes an instruction that any mode of the processor has. A getter that
            // is not named `has…` may ask which mode it is in.
            let certain = getter.starts_with("has") || !matches!(formula, Formula::Any(_));
            let formula = if negated { formula.negated() } else { formula };
            let meaning = meanings.entry(getter).or_insert_with(|| Some(formula.clone()));
            meaning.take_if(|earlier| !certain || *earlier != formula);
        }
        for (getter, formula) in meanings {
            if let Some(formula) = formula {
                into.define(getter.to_owned(), Meaning::Flag(formula));
            }
        }
        Ok(())
    }

    fn formula(&self, value: Value<'a>, depth: usize) -> Option<Formula> {
        let Value::Dag(dag) = value else {
            return Some(Formula::Feature(*self.ids.get(&value.as_def()?)?));
        };
        let part = |value| if depth < MAX_DEPTH { self.formula(value, depth + 1) } else { None };
        let mut parts = dag.args().map(|arg| part(arg.value)).collect::<Option<Vec<_>>>()?;
        match (dag.operator_def()?.name(), parts.len()) {
            ("all_of" | "any_of", 1) => parts.pop(),
            ("not", 1) => parts.pop().map(Formula::negated),
            ("all_of", _) => Some(Formula::All(parts)),
            ("any_of", _) => Some(Formula::Any(parts)),
            _ => None,
        }
    }
}

/// For a type by mode named `XLenVT`, `getXLenVT()` is that type and `getXLen()` its width.
fn define_widths<'a>(
    records: &'a Records,
    modes: &Modes<'a>,
    types: &ValueTypes<'a>,
    into: &mut Subtarget,
) -> Result<(), Error> {
    'types: for def in records.derived_from("ValueTypeByHwMode") {
        let (Some(stem), Some(ty)) = (def.name().strip_suffix("VT"), types.of(def)) else {
            continue;
        };
        let mut widths = Vec::new();
        for (mode, vt) in ty.types.iter() {
            let mut tests = Vec::new();
            for predicate in modes.predicates(mode)? {
                match cxx::condition(
                    "",
                    predicate.value("CondString")?.as_str().unwrap_or(""),
                    into,
                ) {
                    Ok(test) => tests.push(Formula::Test(test)),
                    Err(_) => continue 'types,
                }
            }
            if !types[vt].is_integer || types[vt].is_vector {
                continue 'types;
            }
            widths.push((Formula::All(tests), types[vt].bits));
        }
        into.define(format!("get{stem}"), Meaning::Number(widths.clone()));
        into.define(format!("get{stem}VT"), Meaning::Type(widths));
    }
    Ok(())
}
