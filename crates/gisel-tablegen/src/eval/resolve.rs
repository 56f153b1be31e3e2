//! Substitution of variables.

use std::cell::{Cell, RefCell};

use super::{Context, Evaluator};
use crate::error::Result;
use crate::source::Loc;
use crate::store::{Kind, Op, RecordId, Symbol, TypeId, ValueId, Values, Vars};

/// A variable's value, which may itself mention the variables bound beside it.
#[derive(Clone)]
pub(super) struct Binding {
    name: Symbol,
    value: Cell<ValueId>,
    state: Cell<State>,
}

#[derive(Clone, Copy)]
enum State {
    Raw,
    Resolving,
    Resolved,
}

impl Binding {
    pub(super) fn new(name: Symbol, value: ValueId) -> Self {
        let state = if value.is_concrete() { State::Resolved } else { State::Raw };
        Self { name, value: Cell::new(value), state: Cell::new(state) }
    }
}

/// What a record's last resolution has found so far; `None` while a name is being resolved.
pub(super) type FieldCache = RefCell<Vec<(Symbol, Option<ValueId>)>>;

/// Where variables get their values.
#[derive(Clone, Copy)]
pub(super) struct Env<'a> {
    scope: Scope<'a>,
    /// A value with none of these cannot change.
    vars: Vars,
    pub(super) context: Context,
}

#[derive(Clone, Copy)]
enum Scope<'a> {
    Bindings(&'a [Binding]),
    Fields(RecordId, &'a FieldCache),
    /// Hides the variables of `!foreach`, `!filter`, `!sort` or `!foldl`.
    Hiding(&'a Env<'a>, &'a [Symbol]),
    /// Notes whether any variable is left.
    Watching(&'a Env<'a>, &'a Cell<bool>),
}

impl<'a> Env<'a> {
    pub(super) fn new(values: &Values, bindings: &'a [Binding], record: Option<RecordId>) -> Self {
        let vars = bindings.iter().fold(0, |vars, binding| vars | values.var_bit(binding.name));
        // Never empty, for the sake of values that change whatever is bound.
        let vars = if vars == 0 { 1 } else { vars };
        Self { scope: Scope::Bindings(bindings), vars, context: Context::within(record) }
    }

    /// For the last resolution of a record, in which fields see one another.
    pub(super) fn fields(record: RecordId, cache: &'a FieldCache) -> Self {
        let scope = Scope::Fields(record, cache);
        Self { scope, vars: 0, context: Context::within(Some(record)) }.last()
    }

    pub(super) fn last(self) -> Self {
        Self { vars: Vars::MAX, context: Context { last: true, ..self.context }, ..self }
    }

    pub(super) fn within(self, record: RecordId) -> Self {
        Self { context: Context::within(Some(record)), ..self }
    }
}

impl Evaluator {
    #[inline(always)]
    pub(super) fn resolve(&mut self, value: ValueId, env: &Env<'_>) -> Result<ValueId> {
        if value.is_concrete() || self.store.values.node(value).vars & env.vars == 0 {
            return Ok(value);
        }
        self.resolve_open(value, env)
    }

    /// Resolves a value outside any record, for the last time.
    pub(crate) fn settle(&mut self, value: ValueId) -> Result<ValueId> {
        self.resolve(value, &Env::new(&self.store.values, &[], None).last())
    }

    /// Only dispatches, so that the commonest case, a variable, pays for no large stack frame.
    fn resolve_open(&mut self, value: ValueId, env: &Env<'_>) -> Result<ValueId> {
        let node = self.store.values.node(value);
        let (kind, start) = (node.kind, node.range().start);
        self.nested(|this| match kind {
            Kind::Var => {
                Ok(this.look_up(this.store.values.operand_at(start), env)?.unwrap_or(value))
            }
            Kind::Op(Op::Cond) => this.resolve_cond(value, env),
            Kind::Op(op) => this.resolve_operator(value, op, env),
            Kind::Bits => this.resolve_bits(value, env),
            Kind::List | Kind::Dag => this.resolve_parts(value, env),
            Kind::Instance => this.resolve_instance(value, env),
            Kind::VarBit | Kind::Field => this.resolve_access(value, env),
            Kind::AnonymousName => match this.look_up(value, env)? {
                None if env.context.last => this.spell_anonymous_name(value),
                renamed => Ok(renamed.unwrap_or(value)),
            },
            _ => Ok(value),
        })
    }

    /// A bit or a field of another value.
    #[inline(never)]
    fn resolve_access(&mut self, value: ValueId, env: &Env<'_>) -> Result<ValueId> {
        let node = *self.store.values.node(value);
        let old = self.store.values.operand_at(node.range().start);
        match self.resolve(old, env)? {
            new if new == old => Ok(value),
            new if node.kind == Kind::VarBit => self.store.bit_of(new, node.extra),
            new => self.field_of(new, self.store.values.operands(value)[1], node.ty, env.context),
        }
    }

    fn look_up(&mut self, name: Symbol, env: &Env<'_>) -> Result<Option<ValueId>> {
        match env.scope {
            Scope::Bindings(bindings) => {
                self.steps += bindings.len() / 32;
                let Some(binding) = bindings.iter().rfind(|b| b.name == name) else {
                    return Ok(None);
                };
                match binding.state.get() {
                    State::Resolving => return Ok(None),
                    State::Resolved => {}
                    State::Raw => {
                        binding.state.set(State::Resolving);
                        binding.value.set(self.resolve(binding.value.get(), env)?);
                        binding.state.set(State::Resolved);
                    }
                }
                Ok(Some(binding.value.get()))
            }
            Scope::Fields(record, cache) => self.look_up_field(name, record, cache, env),
            Scope::Hiding(_, hidden) if hidden.contains(&name) => Ok(None),
            Scope::Hiding(outer, _) => self.look_up(name, outer),
            Scope::Watching(outer, any_left) => {
                let found = self.look_up(name, outer)?;
                if !any_left.get() {
                    any_left.set(found.map_or(Ok(true), |value| self.mentions(value, None))?);
                }
                Ok(found)
            }
        }
    }

    #[inline(never)]
    fn look_up_field(
        &mut self,
        name: Symbol,
        record: RecordId,
        cache: &FieldCache,
        env: &Env<'_>,
    ) -> Result<Option<ValueId>> {
        let slot = cache.borrow().len();
        self.steps += slot / 8;
        if let Some(&(_, known)) = cache.borrow().iter().find(|entry| entry.0 == name) {
            return Ok(known);
        }
        match self.store.field(record, name) {
            None | Some((_, ValueId::UNSET)) => Ok(None),
            Some((_, value)) if value.is_concrete() => Ok(Some(value)),
            Some((_, value)) => {
                cache.borrow_mut().push((name, None));
                let resolved = Some(self.resolve(value, env)?);
                cache.borrow_mut()[slot].1 = resolved;
                Ok(resolved)
            }
        }
    }

    /// Resolves the operands at `positions` onto the scratch stack; true if any changed.
    #[inline]
    fn push_resolved(&mut self, positions: std::ops::Range<usize>, env: &Env<'_>) -> Result<bool> {
        let mut changed = false;
        self.steps += positions.len() / 4;
        for position in positions {
            let old = self.store.values.operand_at(position);
            let new = self.resolve(old, env)?;
            self.scratch.push(new);
            changed |= new != old;
        }
        Ok(changed)
    }

    #[inline(never)]
    fn resolve_parts(&mut self, value: ValueId, env: &Env<'_>) -> Result<ValueId> {
        let node = *self.store.values.node(value);
        let (mark, mut parts) = (self.scratch.len(), node.range());
        let mut changed;
        if node.kind == Kind::Dag {
            // The operator comes last, which shows in the numbers of anonymous records.
            let operator = self.store.values.operand_at(parts.start);
            self.scratch.push(operator);
            parts.start += 1;
            changed = self.push_resolved(parts, env)?;
            let new = self.resolve(operator, env)?;
            self.scratch[mark] = new;
            changed |= new != operator;
        } else {
            changed = self.push_resolved(parts, env)?;
        }
        self.rebuild(value, changed, mark)
    }

    /// `value`, with the operands on the scratch stack if they have changed.
    pub(super) fn rebuild(
        &mut self,
        value: ValueId,
        changed: bool,
        mark: usize,
    ) -> Result<ValueId> {
        if !changed {
            self.scratch.truncate(mark);
            return Ok(value);
        }
        let node = self.store.values.node(value);
        self.build(node.kind, node.ty, node.extra, mark)
    }

    #[inline(never)]
    fn resolve_bits(&mut self, value: ValueId, env: &Env<'_>) -> Result<ValueId> {
        // An encoding keeps naming the operand fields that are never given a value.
        let keep_unset = matches!(env.scope, Scope::Fields(..));
        let (mark, mut changed) = (self.scratch.len(), false);
        let mut source = (ValueId::UNSET, ValueId::UNSET);
        let positions = self.store.values.node(value).range();
        self.steps += positions.len() / 4;
        for position in positions {
            let old = self.store.values.operand_at(position);
            let mut new = old;
            let bit = self.store.values.node(old);
            if bit.vars & env.vars != 0 {
                if bit.kind == Kind::VarBit {
                    let (index, whole) =
                        (bit.extra, self.store.values.operand_at(bit.range().start));
                    if source.0 != whole {
                        source = (whole, self.resolve(whole, env)?);
                    }
                    if source.1 != whole {
                        new = self.store.bit_of(source.1, index)?;
                    }
                } else {
                    let resolved = self.resolve_open(old, env)?;
                    new = self.store.bit_of(resolved, 0)?;
                }
                if new == ValueId::UNSET && keep_unset {
                    new = old;
                }
            }
            self.scratch.push(new);
            changed |= new != old;
        }
        self.rebuild(value, changed, mark)
    }

    #[inline(never)]
    fn resolve_instance(&mut self, value: ValueId, env: &Env<'_>) -> Result<ValueId> {
        let any_left = Cell::new(false);
        let watching = Env {
            scope: Scope::Watching(env, &any_left),
            vars: Vars::MAX,
            context: Context { last: false, ..env.context },
        };
        let mark = self.scratch.len();
        let changed = self.push_resolved(self.store.values.node(value).range(), &watching)?;
        let new = self.rebuild(value, changed, mark)?;
        if changed && !any_left.get() { self.instantiate(new) } else { Ok(new) }
    }

    /// `Class<…>` as it is written: a def at once, unless an argument holds a variable.
    pub(crate) fn instance(&mut self, ty: TypeId, args: &[ValueId], loc: Loc) -> Result<ValueId> {
        let value = self.store.values.compound(Kind::Instance, ty, loc.0, args)?;
        let ready = self.instances.contains_key(&value) || !self.mentions(value, None)?;
        if ready { self.instantiate(value) } else { Ok(value) }
    }

    #[inline(never)]
    fn resolve_operator(&mut self, value: ValueId, op: Op, env: &Env<'_>) -> Result<ValueId> {
        let node = *self.store.values.node(value);
        let count = node.range().len();
        let mut old = [ValueId::UNSET; 5];
        old.iter_mut()
            .zip(self.store.values.operands(value))
            .for_each(|(slot, &part)| *slot = part);
        let mut new = old;
        new[0] = self.resolve(old[0], env)?;
        if op == Op::If
            && let Some(holds) = self.store.values.to_int(new[0])
        {
            return self.resolve(old[if holds != 0 { 1 } else { 2 }], env);
        }
        if let Some(result) = self.store.values.short_circuit(op, new[0]) {
            return Ok(self.store.values.int(result));
        }
        for index in 1..count {
            let hidden = if index + 1 == count { bound_names(op, &old) } else { &[] };
            new[index] = if hidden.is_empty() {
                self.resolve(old[index], env)?
            } else {
                self.resolve(old[index], &Env { scope: Scope::Hiding(env, hidden), ..*env })?
            };
        }
        let looks_up_defs = matches!(op, Op::Cast | Op::Exists | Op::Instances);
        if new == old && !(env.context.last && looks_up_defs) {
            return Ok(value);
        }
        self.apply_with(op, node.ty, TypeId(node.extra), &new[..count], env.context)
    }

    /// Whether `value` has `wanted` as a free variable, or any at all for `None`.
    pub(crate) fn mentions(&mut self, value: ValueId, wanted: Option<Symbol>) -> Result<bool> {
        if value.is_concrete() {
            return Ok(false);
        }
        let mut search =
            Search { values: &self.store.values, wanted, hidden: Vec::new(), steps: 0 };
        let found = search.finds(value);
        self.spend(search.steps)?;
        Ok(found)
    }

    pub(super) fn spell_anonymous_name(&mut self, name: ValueId) -> Result<Symbol> {
        let number = self.store.values.node(name).extra;
        self.store.values.numbered("anonymous_", number.into())
    }
}

/// The variables that an operator binds in its last operand.
fn bound_names(op: Op, operands: &[ValueId]) -> &[Symbol] {
    match op {
        Op::Foreach | Op::Filter | Op::Sort => &operands[..1],
        Op::Foldl => &operands[2..4],
        _ => &[],
    }
}

struct Search<'a> {
    values: &'a Values,
    wanted: Option<Symbol>,
    hidden: Vec<Symbol>,
    steps: usize,
}

impl Search<'_> {
    fn finds(&mut self, value: ValueId) -> bool {
        let values = self.values;
        let node = values.node(value);
        self.steps += 1;
        if node.vars == 0 {
            return false;
        }
        let operands = values.operands(value);
        match node.kind {
            Kind::AnonymousName => self.wanted.is_none(),
            Kind::Var => {
                self.wanted.is_none_or(|name| name == operands[0])
                    && !self.hidden.contains(&operands[0])
            }
            Kind::Op(op) if values.short_circuit(op, operands[0]).is_some() => false,
            Kind::Op(op @ (Op::Foreach | Op::Filter | Op::Sort | Op::Foldl)) => {
                let (outside, body) = operands.split_at(operands.len() - 1);
                if outside.iter().any(|&operand| self.finds(operand)) {
                    return true;
                }
                let mark = self.hidden.len();
                self.hidden.extend(bound_names(op, operands));
                let found = self.finds(body[0]);
                self.hidden.truncate(mark);
                found
            }
            Kind::Bits => {
                // Neighbouring bits are mostly of one value, which is searched once.
                let whole = |&bit| values.operands_if(bit, Kind::VarBit).map_or(bit, |of| of[0]);
                let mut last = ValueId::UNSET;
                operands
                    .iter()
                    .map(whole)
                    .any(|v| std::mem::replace(&mut last, v) != v && self.finds(v))
            }
            _ => operands.iter().any(|&operand| self.finds(operand)),
        }
    }
}
