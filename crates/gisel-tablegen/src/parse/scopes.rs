//! What an identifier stands for.

use rustc_hash::FxHashMap;

use super::Parser;
use crate::error::Result;
use crate::source::Loc;
use crate::store::{Kind, Op, RecordId, RecordKind, Role, Symbol, ValueId};

#[derive(Default)]
pub(super) struct Scope {
    pub(super) variables: FxHashMap<Symbol, ValueId>,
    /// The record whose fields and parameters are visible, behind the variables.
    pub(super) owner: Option<RecordId>,
}

impl Scope {
    pub(super) fn of(owner: RecordId) -> Self {
        Self { owner: Some(owner), ..Self::default() }
    }
}

impl Parser<'_> {
    pub(super) fn scoped<T>(
        &mut self,
        scope: Scope,
        read: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        self.scopes.push(scope);
        let result = read(self);
        self.scopes.pop();
        result
    }

    /// A variable, field or parameter.
    pub(super) fn local(&mut self, name: Symbol) -> Result<Option<ValueId>> {
        for scope in self.scopes.iter().rev() {
            if let Some(&value) = scope.variables.get(&name) {
                return Ok(Some(value));
            }
            let Some(owner) = scope.owner else { continue };
            let store = &mut self.eval.store;
            if let Some((field, _)) = store.field(owner, name) {
                return store.values.var(name, field.ty, Role::Field).map(Some);
            }
            let Some(signature) = store.records.signatures.get(&owner) else { continue };
            if let Some(param) = signature.params.iter().find(|param| param.name == name) {
                return store.values.var(param.qualified, param.ty, Role::Param).map(Some);
            }
            if name == self.name_symbol {
                return self.eval.name_variable(owner).map(Some);
            }
        }
        Ok(None)
    }

    /// A def, a `defset`, or a `defvar` outside all scopes.
    pub(super) fn global(&self, name: Symbol) -> Option<ValueId> {
        let def = self.store().defs.get(&name).map(|&def| self.store().records[def].value);
        def.or_else(|| self.globals.get(&name).copied())
    }

    pub(super) fn named_value(&mut self, name: Symbol, loc: Loc) -> Result<ValueId> {
        if let Some(value) = self.local(name)?.or_else(|| self.global(name)) {
            return Ok(value);
        }
        // A def may name itself; the cast finds it once it is finished.
        let store = &mut self.eval.store;
        if let Some(own) = self.record.filter(|_| self.multiclass.is_none())
            && store.records[own].kind == RecordKind::Def
            && store.records[own].name == name
        {
            return store.values.compound(Kind::Op(Op::Cast), store.type_of_def(own), 0, &[name]);
        }
        let is_class = store.classes.contains_key(&name);
        let name = self.text(name);
        let hint = if is_class {
            format!("; for a def of that class write `{name}<>`")
        } else {
            "".into()
        };
        Err(self.error(loc, format!("`{name}` is not defined{hint}")))
    }

    pub(super) fn check_new_global(&self, name: Symbol, loc: Loc) -> Result<()> {
        if self.global(name).is_some() {
            let name = self.text(name);
            return Err(
                self.error(loc, format!("a def or global variable `{name}` already exists"))
            );
        }
        Ok(())
    }

    pub(super) fn check_not_variable(&self, name: Symbol, loc: Loc) -> Result<()> {
        if self.scopes.last().is_some_and(|scope| scope.variables.contains_key(&name)) {
            return Err(self.error(loc, format!("a variable `{}` already exists", self.text(name))));
        }
        Ok(())
    }

    pub(super) fn check_not_field(&self, name: Symbol, loc: Loc) -> Result<()> {
        if self.record.is_some_and(|record| self.store().field(record, name).is_some()) {
            return Err(self.error(loc, format!("a field `{}` already exists", self.text(name))));
        }
        Ok(())
    }
}
