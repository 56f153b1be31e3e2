//! `class`, `def`, `multiclass` and `defm`.

use super::scopes::Scope;
use super::values::Mode;
use super::{Multiclass, Parser};
use crate::error::Result;
use crate::eval::{Entry, Let, LetMode};
use crate::lex::{Keyword, Token};
use crate::limits::within;
use crate::source::Loc;
use crate::store::{
    Field, Kind, Op, Param, RecordId, RecordKind, Role, Signature, Symbol, TypeId, ValueId,
};

impl Parser<'_> {
    pub(super) fn class(&mut self) -> Result<()> {
        let (name, loc) = self.identifier("the name of a class")?;
        if self.type_aliases.contains_key(&name) {
            return Err(self.error(loc, format!("a type `{}` already exists", self.text(name))));
        }
        let store = &mut self.eval.store;
        let class = match store.classes.get(&name) {
            None => self.new_template(name, RecordKind::Class, loc)?,
            // An empty class is a forward declaration.
            Some(&class)
                if store.records[class].values.is_empty()
                    && store.superclasses(class).is_empty()
                    && store.records.signatures[&class].params.is_empty() =>
            {
                store.records[class].loc = loc;
                class
            }
            Some(&class) => return Err(self.defined_twice("class", class, loc)),
        };
        self.eval.store.classes.insert(name, class);
        self.within_record(class, |this| {
            this.parameters(class)?;
            this.record_body(class)
        })
    }

    fn defined_twice(&self, keyword: &str, earlier: RecordId, loc: Loc) -> crate::Error {
        let store = self.store();
        self.error(loc, format!("{keyword} `{}` already exists", store.record_name(earlier)))
            .with_note(store.sources.locate(store.records[earlier].loc), "the earlier one")
    }

    fn new_template(&mut self, name: Symbol, kind: RecordKind, loc: Loc) -> Result<RecordId> {
        let record = self.eval.store.records.begin(name, kind, loc)?;
        let own_name = self.qualify(record, self.name_symbol)?;
        let ty = self.eval.store.record_type(vec![record]);
        self.eval
            .store
            .records
            .signatures
            .insert(record, Signature { params: vec![], own_name, ty });
        Ok(record)
    }

    /// The name of the variable for a template's parameter.
    fn qualify(&mut self, template: RecordId, name: Symbol) -> Result<Symbol> {
        let is_class = self.store().records[template].kind == RecordKind::Class;
        let (owner, colons) =
            (self.store().record_name(template), if is_class { ":" } else { "::" });
        let text = [owner, colons, self.text(name)].concat();
        let qualified = self.eval.store.values.string(&text)?;
        self.eval.store.values.declare(qualified, Role::Param);
        Ok(qualified)
    }

    fn within_record(
        &mut self,
        id: RecordId,
        read: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        self.record = Some(id);
        self.scoped(Scope::of(id), read)?;
        self.record = None;
        Ok(())
    }

    /// `type name`, as in a field or a parameter.
    fn declaration(&mut self) -> Result<(Field, Loc)> {
        let (lenient, ty) = (self.eat_keyword(Keyword::Field)?, self.ty()?);
        let (name, loc) = self.identifier("a name")?;
        if name == self.name_symbol {
            return Err(self.error(loc, "`NAME` is reserved"));
        }
        Ok((Field { name, ty, lenient }, loc))
    }

    /// `<type name = default, …>`, if it is there.
    fn parameters(&mut self, template: RecordId) -> Result<()> {
        if !self.eat(b'<')? {
            return Ok(());
        }
        loop {
            let (Field { name, ty, .. }, loc) = self.declaration()?;
            let earlier = &self.store().records.signatures[&template].params;
            within!(earlier.len() + 1, MAX_FIELDS, "too many parameters");
            if earlier.iter().any(|param| param.name == name) {
                return Err(
                    self.error(loc, format!("a parameter `{}` already exists", self.text(name)))
                );
            }
            let given = if self.eat(b'=')? { self.value(Some(ty))? } else { ValueId::UNSET };
            let default =
                self.eval.coerce(given, ty)?.ok_or_else(|| self.mistyped(name, ty, given, loc))?;
            let bits = self.store().values.operands_if(default, Kind::Bits).unwrap_or_default();
            let required = given == ValueId::UNSET || bits.contains(&ValueId::UNSET);
            let param = Param {
                name,
                qualified: self.qualify(template, name)?,
                ty,
                default,
                required,
                loc,
            };
            self.eval.store.records.signatures.entry(template).and_modify(|s| s.params.push(param));
            if !self.eat(b',')? {
                return self.expect(b'>');
            }
        }
    }

    fn mistyped(&self, param: Symbol, ty: TypeId, value: ValueId, loc: Loc) -> crate::Error {
        let (ty, value) = (self.store().type_name(ty), self.store().quote_typed(value));
        self.error(
            loc,
            format!("parameter `{}` of type `{ty}` cannot take {value}", self.text(param)),
        )
    }

    /// `<value, name = value, …>`, if it is there, as pairs of a position or name and a value.
    ///
    /// LLVM leaves unconverted the arguments that one multiclass hands to another as its base.
    pub(super) fn template_arguments(
        &mut self,
        template: RecordId,
        loc: Loc,
        convert: bool,
    ) -> Result<Vec<ValueId>> {
        let params = self.store().records.signatures[&template].params.clone();
        self.eval.spend(params.len())?;
        let mut args = Vec::with_capacity(2 * params.len());
        let (mut given, mut any_named) = (vec![false; params.len()], false);
        let bracketed = self.eat(b'<')?;
        while bracketed && !self.eat(b'>')? {
            if !args.is_empty() && !self.eat(b',')? {
                return Err(self.expected("`,` or `>`"));
            }
            let (mut index, at) = (args.len() / 2, self.loc);
            let complain = |this: &Self, why: String| {
                Err(this.error(at, format!("`{}` {why}", this.store().record_name(template))))
            };
            if index == params.len() {
                return complain(self, format!("takes no more than {index} arguments"));
            }
            let mut value = self.value(Some(params[index].ty))?;
            let mut key = self.eval.store.values.int(index as i64);
            if self.eat(b'=')? {
                index = match params.iter().position(|param| param.name == value) {
                    None => {
                        return complain(self, format!("has no parameter `{}`", self.text(value)));
                    }
                    Some(named) if given[named] => {
                        return complain(self, format!("is given `{}` twice", self.text(value)));
                    }
                    Some(named) => named,
                };
                (key, any_named) = (params[index].qualified, true);
                value = self.value(Some(params[index].ty))?;
            } else if any_named {
                return complain(
                    self,
                    "is given a positional argument after a named one".to_owned(),
                );
            }
            let Param { name, ty, .. } = params[index];
            if convert {
                value =
                    self.eval.cast(value, ty)?.ok_or_else(|| self.mistyped(name, ty, value, at))?;
            }
            given[index] = true;
            args.extend([key, value]);
        }
        match params.iter().zip(given).find(|(param, given)| param.required && !given) {
            None => Ok(args),
            Some((param, _)) => {
                let (template, name) = (self.store().record_name(template), self.text(param.name));
                Err(self
                    .error(loc, format!("`{template}` needs a value for its parameter `{name}`"))
                    .with_note(self.store().sources.locate(param.loc), "declared here"))
            }
        }
    }

    /// Reads `Class<…>` in a list of bases, and lets each def in `heirs` inherit from it.
    fn base_class(&mut self, heirs: &[Entry]) -> Result<()> {
        let (name, loc) = self.identifier("the name of a class")?;
        let class = self.class_named(name, loc)?;
        let args = self.template_arguments(class, loc, true)?;
        let eval = &mut self.eval;
        let mut inherit = |heir| {
            eval.inherit(heir, class, &args).map_err(|error| eval.store.blame_at(error, loc, heir))
        };
        heirs.iter().try_for_each(|entry| entry.each_def(&mut inherit))
    }

    fn apply_lets(&mut self, record: RecordId) -> Result<()> {
        self.lets.iter().try_for_each(|assignment| self.eval.assign(record, assignment))
    }

    /// The bases and body of a class or def.
    fn record_body(&mut self, record: RecordId) -> Result<()> {
        let mut more = self.eat(b':')?;
        while more {
            self.base_class(&[Entry::Def(record)])?;
            more = self.eat(b',')?;
        }
        self.apply_lets(record)?;
        if self.eat(b';')? {
            return Ok(());
        }
        if !self.eat(b'{')? {
            return Err(self.expected("`;` or `{`"));
        }
        while !self.at(b'}') {
            self.nested(|this| this.body_item(record))?;
        }
        self.end_of_body()
    }

    fn end_of_body(&mut self) -> Result<()> {
        self.advance()?;
        if self.at(b';') {
            Err(self.error(self.loc, "no `;` may follow a body; remove it"))
        } else {
            Ok(())
        }
    }

    fn body_item(&mut self, record: RecordId) -> Result<()> {
        let assignment = match self.token {
            Token::Keyword(Keyword::Defvar) => return self.advance().and_then(|()| self.defvar()),
            Token::Keyword(Keyword::Assert | Keyword::Dump) => {
                let check = self.check()?;
                return self.eval.add_check(record, check);
            }
            Token::Keyword(Keyword::Let) => {
                self.advance()?;
                let (mode, name, loc) = self.let_target()?;
                let bits = self.picked_bits(b'{', b'}')?;
                self.expect(b'=')?;
                let Some((field, _)) = self.store().field(record, name) else {
                    return Err(self.error(loc, format!("there is no field `{}`", self.text(name))));
                };
                Let { mode, name, bits, value: self.value(Some(field.ty))?, loc }
            }
            _ => {
                let (field, loc) = self.declaration()?;
                self.check_not_variable(field.name, loc)?;
                self.eval.declare_field(record, field)?;
                if !self.eat(b'=')? {
                    return self.expect(b';');
                }
                let value = self.value(Some(field.ty))?;
                Let { mode: LetMode::Replace, name: field.name, bits: Vec::new(), value, loc }
            }
        };
        self.expect(b';')?;
        self.eval.assign(record, &assignment)
    }

    /// The name of a `def` or `defm`, if it has one.
    fn object_name(&mut self) -> Result<Option<ValueId>> {
        if self.at_end_of_name() {
            return Ok(None);
        }
        let (loc, name) = (self.loc, self.value_in(Mode::Name, None)?);
        match self.type_of(name) {
            TypeId::NONE => Ok(None),
            TypeId::STRING => self.prefix_with_outer_name(name).map(Some),
            _ => Err(self
                .error(loc, format!("the name {} is no string", self.store().quote_typed(name)))),
        }
    }

    /// In a multiclass, a name that does not mention `NAME` begins with it.
    fn prefix_with_outer_name(&mut self, name: ValueId) -> Result<ValueId> {
        let Some(multiclass) = self.multiclass else { return Ok(name) };
        let record = self.multiclasses[&multiclass].record;
        if self.eval.mentions(name, Some(self.store().records.signatures[&record].own_name))? {
            return Ok(name);
        }
        let outer = self.eval.name_variable(record)?;
        self.apply(Op::StrConcat, TypeId::STRING, &[outer, name])
    }

    pub(super) fn def(&mut self, keyword: Loc) -> Result<()> {
        let loc = if matches!(self.token, Token::Identifier(_)) { self.loc } else { keyword };
        let (name, kind) = match self.object_name()? {
            Some(name) => (name, RecordKind::Def),
            None => (self.eval.new_anonymous_name(), RecordKind::AnonymousDef),
        };
        let record = self.eval.store.records.begin(name, kind, loc)?;
        self.within_record(record, |this| this.record_body(record))?;
        self.emit(Entry::Def(record))
    }

    pub(super) fn multiclass(&mut self) -> Result<()> {
        let (name, loc) = self.identifier("the name of a multiclass")?;
        if let Some(earlier) = self.multiclasses.get(&name) {
            return Err(self.defined_twice("multiclass", earlier.record, loc));
        }
        let record = self.new_template(name, RecordKind::Multiclass, loc)?;
        self.multiclasses.insert(name, Multiclass { record, body: Vec::new() });
        self.multiclass = Some(name);
        self.scoped(Scope::of(record), |this| this.multiclass_body(record))?;
        self.multiclass = None;
        Ok(())
    }

    fn multiclass_body(&mut self, record: RecordId) -> Result<()> {
        self.parameters(record)?;
        let has_bases = self.eat(b':')?;
        let mut more = has_bases;
        while more {
            let name = self.eval.name_variable(record)?;
            let entries = self.base_multiclass(name, false)?;
            self.add_to_multiclass(entries);
            more = self.eat(b',')?;
        }
        if has_bases && self.eat(b';')? {
            return Ok(());
        }
        self.expect(b'{')?;
        if self.at(b'}') {
            return Err(self.error(self.loc, "a multiclass cannot be empty"));
        }
        while !self.at(b'}') {
            self.statement()?;
        }
        self.end_of_body()
    }

    pub(super) fn add_to_multiclass(&mut self, entries: impl IntoIterator<Item = Entry>) {
        if let Some(multiclass) = self.multiclass.and_then(|name| self.multiclasses.get_mut(&name))
        {
            multiclass.body.extend(entries);
        }
    }

    /// Reads `Multiclass<…>` and expands it with `name` as its `NAME`.
    fn base_multiclass(&mut self, name: ValueId, in_defm: bool) -> Result<Vec<Entry>> {
        let (base, loc) = self.identifier("the name of a multiclass")?;
        let Some(&Multiclass { record, .. }) = self.multiclasses.get(&base) else {
            let is_class = self.store().classes.contains_key(&base);
            let hint = if is_class { "; it is a class, which needs `def`" } else { "" };
            return Err(
                self.error(loc, format!("there is no multiclass `{}`{hint}", self.text(base)))
            );
        };
        let args = self.template_arguments(record, loc, in_defm)?;
        let complete = self.multiclass.is_none() && self.loops.is_empty();
        let body = &self.multiclasses[&base].body;
        self.eval.expand_multiclass((record, body), (name, &args), loc, complete).map_err(|error| {
            let at = self.eval.store.sources.locate(loc);
            error.or_at(at).with_note(at, "instantiated from here")
        })
    }

    pub(super) fn defm(&mut self) -> Result<()> {
        let name = match self.object_name()? {
            Some(name) => name,
            None => {
                let anonymous = self.eval.new_anonymous_name();
                self.prefix_with_outer_name(anonymous)?
            }
        };
        self.expect(b':')?;
        let mut entries = self.base_multiclass(name, true)?;
        // Multiclasses come first; from the first class on, all are classes.
        let mut in_classes = false;
        while self.eat(b',')? {
            let classes = &self.store().classes;
            in_classes |=
                matches!(self.token, Token::Identifier(next) if classes.contains_key(&next));
            if in_classes {
                self.base_class(&entries)?;
            } else {
                entries.extend(self.base_multiclass(name, true)?);
            }
        }
        if !self.at(b';') {
            return Err(self.expected("`,` or `;`"));
        }
        for entry in entries {
            entry.each_def(&mut |record| self.apply_lets(record))?;
            self.emit(entry)?;
        }
        self.advance()
    }
}
