//! Building records: fields, inheritance, and the last resolution that makes a def.

use std::rc::Rc;

use super::resolve::{Binding, Env, FieldCache};
use super::{Context, Evaluator};
use crate::error::Result;
use crate::source::Loc;
use crate::store::{
    Check, Field, Kind, Layout, Op, RecordData, RecordId, RecordKind, Role, Symbol, Type, TypeId,
    ValueId,
};
use crate::{Error, options::Progress};

/// How many defs are made between two reports of progress.
const PROGRESS_INTERVAL: usize = 1024;

/// What keeping a dumped message costs beside its text, generously.
const DUMP_OVERHEAD_BYTES: usize = 256;

/// What a `let` does with the value that the field had.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum LetMode {
    Replace,
    Append,
    Prepend,
}

/// `let mode name{bits} = value`.
pub(crate) struct Let {
    pub(crate) mode: LetMode,
    pub(crate) name: Symbol,
    /// Lowest first; empty for the whole field.
    pub(crate) bits: Vec<u32>,
    pub(crate) value: ValueId,
    pub(crate) loc: Loc,
}

pub(crate) struct Defset {
    pub(crate) element: TypeId,
    pub(crate) defs: Vec<ValueId>,
    pub(crate) loc: Loc,
}

/// The layout of a record after it inherits from a class, and where each of the class's fields goes.
pub(super) type Merge = (Layout, Rc<[u32]>);

pub(super) fn held_by(record: &RecordData) -> usize {
    size_of_val(&record.values[..]) + size_of_val(&record.checks[..])
}

impl Evaluator {
    /// Adds a field with no value. One that is there already keeps its type and loses its value.
    pub(crate) fn declare_field(&mut self, record: RecordId, field: Field) -> Result<()> {
        let data = &mut self.store.records[record];
        let index = self.store.layouts.find(data.layout, field.name).unwrap_or(data.values.len());
        if index == data.values.len() {
            data.layout = self.store.layouts.extend(data.layout, field)?;
            data.values.push(ValueId::UNSET);
            self.hold(size_of::<ValueId>())?;
        }
        let unset = self.coerce(ValueId::UNSET, field.ty)?.unwrap_or(ValueId::UNSET);
        self.set_field(record, index, unset)
    }

    #[inline]
    fn set_field(&mut self, record: RecordId, index: usize, value: ValueId) -> Result<()> {
        let field = self.store.layouts.field(self.store.records[record].layout, index);
        self.store.records[record].values[index] = self.held_in(field, value)?;
        Ok(())
    }

    /// `value` as `field` would hold it.
    #[inline]
    fn held_in(&mut self, field: Field, value: ValueId) -> Result<ValueId> {
        self.coerce(value, field.ty)?.ok_or_else(|| {
            let (name, ty) = (self.store.values.name(field.name), self.store.type_name(field.ty));
            let value = self.store.quote_typed(value);
            Error::new(format!("field `{name}` of type `{ty}` cannot hold {value}"))
        })
    }

    pub(crate) fn assign(&mut self, record: RecordId, assignment: &Let) -> Result<()> {
        self.try_assign(record, assignment)
            .map_err(|error| self.store.blame_at(error, assignment.loc, record))
    }

    fn try_assign(&mut self, record: RecordId, assignment: &Let) -> Result<()> {
        let &Let { mode, name, ref bits, mut value, .. } = assignment;
        self.spend(1)?;
        let (store, data) = (&self.store, &self.store.records[record]);
        let complain = |why: &str| Err(Error::new(format!("{why} `{}`", store.values.name(name))));
        let Some(index) = store.layouts.find(data.layout, name) else {
            return complain("there is no field");
        };
        if !bits.is_empty() {
            value = self.replace_bits(data.values[index], assignment)?;
        } else if store.values.operands_if(value, Kind::Var) == Some(&[name]) {
            return complain("cannot assign to itself the field");
        } else if mode != LetMode::Replace && data.values[index] != ValueId::UNSET {
            value = self.extended(record, index, assignment)?;
        }
        self.set_field(record, index, value)
    }

    /// The field's value joined with that of a `let append` or a `let prepend`.
    fn extended(&mut self, record: RecordId, index: usize, assignment: &Let) -> Result<ValueId> {
        let data = &self.store.records[record];
        let (field, old) = (self.store.layouts.field(data.layout, index), data.values[index]);
        let op = match self.store.types[field.ty] {
            Type::List(_) => Op::ListConcat,
            Type::String => Op::StrConcat,
            Type::Dag => Op::Con,
            _ => {
                let (name, ty) =
                    (self.store.values.name(field.name), self.store.type_name(field.ty));
                return Err(Error::new(format!(
                    "only a list, string or dag can be added to, and field `{name}` has type `{ty}`"
                )));
            }
        };
        let new = self.held_in(field, assignment.value)?;
        let parts = if assignment.mode == LetMode::Append { [old, new] } else { [new, old] };
        self.apply(op, field.ty, &parts, Context::within(Some(record)))
    }

    fn replace_bits(&mut self, old: ValueId, assignment: &Let) -> Result<ValueId> {
        let ty = self.store.types.bits(assignment.bits.len())?;
        let source = self.cast(assignment.value, ty)?;
        let complain = |this: &Self, why: String| {
            Err(Error::new(format!("field `{}` {why}", this.store.values.name(assignment.name))))
        };
        let Some(mut bits) = self.store.values.operands_if(old, Kind::Bits).map(<[_]>::to_vec)
        else {
            return complain(self, "is not of a `bits` type".to_owned());
        };
        let Some(source) = source else {
            let (count, value) = (assignment.bits.len(), self.store.quote_typed(assignment.value));
            return complain(self, format!("cannot take {count} bits from {value}"));
        };
        let mut seen = vec![false; bits.len()];
        for (&to, from) in assignment.bits.iter().zip(0..) {
            match seen.get_mut(to as usize) {
                None => return complain(self, format!("has no bit {to}")),
                Some(true) => return complain(self, format!("has bit {to} set twice")),
                Some(seen) => *seen = true,
            }
            bits[to as usize] = self.store.bit_of(source, from)?;
        }
        self.store.bits(&bits)
    }

    pub(crate) fn add_check(&mut self, record: RecordId, check: Check) -> Result<()> {
        self.store.records[record].checks.push(check);
        self.hold(size_of::<Check>())
    }

    /// A value for every parameter of a class or multiclass. `args` holds pairs of a position or
    /// qualified name and a value.
    pub(super) fn bind_arguments(&self, template: RecordId, args: &[ValueId]) -> Vec<Binding> {
        let params = &self.store.records.signatures[&template].params;
        let mut bindings = Vec::with_capacity(params.len() + 1);
        bindings.extend(params.iter().map(|param| Binding::new(param.qualified, param.default)));
        for arg in args.chunks(2) {
            let index = (self.store.values.as_int(arg[0]).map(|index| index as usize))
                .or_else(|| params.iter().position(|param| param.qualified == arg[0]));
            if let Some(index) = index {
                bindings[index] = Binding::new(params[index].qualified, arg[1]);
            }
        }
        bindings
    }

    /// What `NAME` stands for in the superclasses of a record, or in the body of a template.
    pub(crate) fn name_variable(&mut self, record: RecordId) -> Result<ValueId> {
        let data = &self.store.records[record];
        if matches!(data.kind, RecordKind::Def | RecordKind::AnonymousDef) {
            return Ok(data.name);
        }
        let name = self.store.records.signatures[&record].own_name;
        self.store.values.var(name, TypeId::STRING, Role::Param)
    }

    pub(crate) fn inherit(
        &mut self,
        record: RecordId,
        class: RecordId,
        args: &[ValueId],
    ) -> Result<()> {
        if record == class || self.store.superclasses(class).contains(&record) {
            let name = self.store.record_name(record);
            return Err(Error::new(format!("class `{name}` cannot derive from itself")));
        }
        if self.store.superclasses(record).contains(&class) {
            let name = self.store.record_name(class);
            return Err(Error::new(format!("this record already derives from `{name}`")));
        }
        self.copy_members(record, class)?;
        let mut bindings = self.bind_arguments(class, args);
        let name = self.name_variable(record)?;
        bindings.push(Binding::new(self.store.records.signatures[&class].own_name, name));
        self.resolve_record(record, &Env::new(&self.store.values, &bindings, Some(record)))?;
        self.store.add_superclass(record, class)
    }

    /// Gives `record` the fields and checks of `class`.
    fn copy_members(&mut self, record: RecordId, class: RecordId) -> Result<()> {
        let before = held_by(&self.store.records[record]);
        let (layout, inherited) =
            (self.store.records[record].layout, self.store.records[class].layout);
        if layout == Layout::default() {
            self.store.records[record].layout = inherited;
            self.store.records[record].values = self.store.records[class].values.clone();
        } else {
            let (merged, targets) = self.merge(layout, inherited)?;
            let data = &mut self.store.records[record];
            let (old_len, new_len) = (data.values.len(), merged.len());
            data.layout = merged;
            data.values.reserve_exact(new_len - old_len);
            self.spend(targets.len())?;
            for (index, &target) in targets.iter().enumerate() {
                let value = self.store.records[class].values[index];
                if (target as usize) < old_len {
                    self.set_field(record, target as usize, value)?;
                } else {
                    self.store.records[record].values.push(value);
                }
            }
        }
        for index in 0..self.store.records[class].checks.len() {
            let check = self.store.records[class].checks[index];
            self.store.records[record].checks.push(check);
        }
        self.hold(held_by(&self.store.records[record]) - before)
    }

    fn merge(&mut self, layout: Layout, inherited: Layout) -> Result<Merge> {
        if let Some(known) = self.merges.get(&(layout, inherited)) {
            return Ok(known.clone());
        }
        let layouts = &mut self.store.layouts;
        let (mut merged, mut targets) = (layout, Vec::new());
        for index in 0..inherited.len() {
            let (field, end) = (layouts.field(inherited, index), merged.len());
            let found = layouts.find(layout, field.name);
            if found.is_none() {
                merged = layouts.extend(merged, field)?;
            }
            targets.push(found.unwrap_or(end) as u32);
        }
        let steps = targets.len() * (1 + layout.len() / 64);
        self.spend(steps)?;
        self.hold(size_of_val(&targets[..]))?;
        let merge = (merged, Rc::from(targets));
        self.merges.insert((layout, inherited), merge.clone());
        Ok(merge)
    }

    pub(super) fn resolve_record(&mut self, record: RecordId, env: &Env<'_>) -> Result<()> {
        self.store.records[record].name = self.resolve(self.store.records[record].name, env)?;
        let mut index = 0;
        while let Some((at, old)) = next_open(&self.store.records[record].values, index) {
            let new = self.resolve(old, env).map_err(|error| self.in_field(error, record, at))?;
            if new != old {
                self.set_field(record, at, new)?;
            }
            index = at + 1;
        }
        for index in 0..self.store.records[record].checks.len() {
            let check = self.resolve_check(self.store.records[record].checks[index], env)?;
            self.store.records[record].checks[index] = check;
        }
        Ok(())
    }

    #[cold]
    fn in_field(&self, error: Error, record: RecordId, index: usize) -> Error {
        if error.place().is_some() {
            return error;
        }
        let field = self.store.layouts.field(self.store.records[record].layout, index);
        Error::new(format!(
            "{} (in field `{}`)",
            error.message(),
            self.store.values.name(field.name)
        ))
    }

    pub(super) fn resolve_check(&mut self, check: Check, env: &Env<'_>) -> Result<Check> {
        let mut resolve = |value| {
            self.resolve(value, env)
                .map_err(|error| error.or_at(self.store.sources.locate(check.loc)))
        };
        let condition = check.condition.map(&mut resolve).transpose()?;
        Ok(Check { condition, message: resolve(check.message)?, ..check })
    }

    pub(crate) fn run_check(&mut self, check: Check) -> Result<()> {
        let store = &self.store;
        let message = || match store.values.as_str(check.message) {
            Some(text) => Ok(text.to_owned()),
            None => store.represent(check.message),
        };
        let Some(condition) = check.condition else {
            let message = message()?;
            self.hold(DUMP_OVERHEAD_BYTES + message.len())?;
            self.store.dumps.push((check.loc, message));
            return Ok(());
        };
        let cause = match store.values.to_int(condition) {
            Some(0) => format!("assertion failed: {}", message()?),
            Some(_) => return Ok(()),
            None => format!("the condition {} is not a known number", store.quote_typed(condition)),
        };
        Err(store.sources.locate(check.loc).error(cause))
    }

    fn run_checks(&mut self, record: RecordId) -> Result<()> {
        let cache = FieldCache::default();
        let checks = std::mem::take(&mut self.store.records[record].checks);
        self.held_bytes -= size_of_val(&checks[..]);
        checks.into_iter().try_for_each(|check| {
            let check = self.resolve_check(check, &Env::fields(record, &cache))?;
            self.run_check(check)
        })
    }

    pub(super) fn def_value(&mut self, def: RecordId) -> ValueId {
        if self.store.records[def].value == ValueId::UNSET {
            self.store.records[def].value = self.store.values.def(def, self.store.type_of_def(def));
        }
        self.store.records[def].value
    }

    /// The anonymous def that a `Class<…>` with known arguments stands for.
    pub(super) fn instantiate(&mut self, instance: ValueId) -> Result<ValueId> {
        if let Some(&def) = self.instances.get(&instance) {
            return Ok(def);
        }
        let node = *self.store.values.node(instance);
        let Some(&[class]) = self.store.types.classes(node.ty) else { return Ok(instance) };
        let name = self.new_anonymous_name();
        let record = self.store.records.begin(name, RecordKind::AnonymousDef, Loc(node.extra))?;
        let def = self
            .nested(|this| {
                this.copy_members(record, class)?;
                this.spend(this.store.records.signatures[&class].params.len())?;
                let bindings = this.bind_arguments(class, this.store.values.operands(instance));
                this.resolve_record(
                    record,
                    &Env::new(&this.store.values, &bindings, Some(record)),
                )?;
                this.store.add_superclass(record, class)?;
                this.resolve_record(record, &Env::fields(record, &FieldCache::default()))?;
                let def = this.register(record)?;
                this.run_checks(record).map(|()| def)
            })
            .map_err(|error| self.store.blame(error, record))?;
        self.instances.insert(instance, def);
        self.store.instances.insert(record, instance);
        Ok(def)
    }

    /// Finishes a def that is outside all loops and multiclasses.
    pub(crate) fn define(&mut self, record: RecordId) -> Result<()> {
        self.try_define(record).map_err(|error| self.store.blame(error, record))
    }

    fn try_define(&mut self, record: RecordId) -> Result<()> {
        let cache = FieldCache::default();
        let name = self.store.records[record].name;
        if self.store.records[record].kind == RecordKind::AnonymousDef {
            // Of the copies of one anonymous def, the first keeps its number.
            let spelled = self.spell_anonymous_name(name)?;
            if self.store.defs.contains_key(&spelled) {
                let fresh = self.new_anonymous_name();
                cache.borrow_mut().push((name, Some(self.spell_anonymous_name(fresh)?)));
            }
        }
        self.resolve_record(record, &Env::fields(record, &cache))?;
        self.check_resolved(record)?;
        self.run_checks(record)?;
        let def = self.register(record)?;
        for defset in &mut self.defsets {
            if !self.store.is_subtype(self.store.values.ty(def), defset.element) {
                let (def, ty) = (self.store.quote(def), self.store.type_name(defset.element));
                let error = Error::new(format!("`{def}` is in a defset of `{ty}`, but is not one"));
                return Err(error.with_note(self.store.sources.locate(defset.loc), "the defset"));
            }
            defset.defs.push(def);
        }
        self.hold(self.defsets.len() * size_of::<ValueId>())
    }

    fn check_resolved(&self, record: RecordId) -> Result<()> {
        let (store, data) = (&self.store, &self.store.records[record]);
        let values = &store.values;
        // An encoding may be left naming the fields of its operands.
        let is_operand_bit = |&bit: &ValueId| match values.operands_if(bit, Kind::VarBit) {
            Some(whole) => (values.operands_if(whole[0], Kind::Var))
                .is_some_and(|name| store.field(record, name[0]).is_some()),
            None => bit.is_concrete() || values.kind(bit) == Kind::Var,
        };
        let mut index = 0;
        while let Some((at, value)) = next_open(&data.values, index) {
            let field = store.layouts.field(data.layout, at);
            let bits = values.operands_if(value, Kind::Bits);
            if !field.lenient && !bits.is_some_and(|bits| bits.iter().all(is_operand_bit)) {
                return Err(store.unresolved(field, value));
            }
            index = at + 1;
        }
        Ok(())
    }

    /// Renames `earlier` if it gives up its name to `later`, and says whether it does.
    #[cold]
    fn set_aside(&mut self, earlier: RecordId, later: RecordId) -> Result<bool> {
        let (store, class) = (&mut self.store, self.replaceable_class.as_deref());
        let is_replaceable =
            |def| store.superclasses(def).iter().any(|&it| Some(store.record_name(it)) == class);
        if !is_replaceable(earlier) || is_replaceable(later) {
            return Ok(false);
        }
        let name = format!("replaced.{}", store.record_name(earlier));
        let name = store.values.string(&name)?;
        store.records[earlier].name = name;
        Ok(store.defs.insert(name, earlier).is_none())
    }

    /// Makes a def known by its name, and returns it as a value.
    fn register(&mut self, record: RecordId) -> Result<ValueId> {
        let name = self.store.records[record].name;
        let name = match self.store.values.kind(name) {
            Kind::String => name,
            Kind::Code => {
                let text = self.store.values.name(name).to_owned();
                self.store.values.string(&text)?
            }
            _ => {
                let name = self.store.quote(name);
                return Err(Error::new(format!(
                    "the name `{name}` cannot be resolved to a string"
                )));
            }
        };
        self.store.records[record].name = name;
        if let Some(earlier) = self.store.defs.insert(name, record)
            && !self.set_aside(earlier, record)?
        {
            let error =
                Error::new(format!("def `{}` already exists", self.store.values.name(name)));
            let error = self.store.blame(error, record);
            let places = std::iter::once(self.store.records[earlier].loc)
                .chain(self.store.records.instantiations(earlier));
            return Err(places.fold(error, |error, loc| {
                error.with_note(self.store.sources.locate(loc), "the earlier one comes from here")
            }));
        }
        self.store.records[record].values.shrink_to_fit();
        let defs = self.store.defs.len();
        if let Some(report) =
            self.progress.as_ref().filter(|_| defs.is_multiple_of(PROGRESS_INTERVAL))
        {
            let outermost = self.store.records.instantiations(record).pop();
            let loc = outermost.unwrap_or(self.store.records[record].loc);
            report(Progress { file: &self.store.sources.containing(loc).name, defs });
        }
        Ok(self.def_value(record))
    }
}

/// The first value from `start` on that is not concrete, and its index.
#[inline]
fn next_open(values: &[ValueId], start: usize) -> Option<(usize, ValueId)> {
    let at = start + values[start..].iter().position(|value| !value.is_concrete())?;
    Some((at, values[at]))
}
