//! The bodies of loops, conditionals and multiclasses, and their expansion.

use super::records::held_by;
use super::resolve::{Binding, Env};
use super::{Context, Evaluator};
use crate::Error;
use crate::error::Result;
use crate::source::Loc;
use crate::store::{Check, Kind, Op, RecordId, Symbol, ValueId};

/// A statement that waits for the values of variables.
pub(crate) enum Entry {
    Def(RecordId),
    Check(Check),
    Loop(Loop),
}

/// A `foreach`, or a branch of an `if`: a loop with no variable over one element or none.
pub(crate) struct Loop {
    pub(crate) variable: Option<Symbol>,
    pub(crate) list: ValueId,
    pub(crate) body: Vec<Entry>,
    pub(crate) loc: Loc,
}

impl Entry {
    /// Calls `visit` on each def within.
    pub(crate) fn each_def(&self, visit: &mut impl FnMut(RecordId) -> Result<()>) -> Result<()> {
        match self {
            Self::Def(record) => visit(*record),
            Self::Check(_) => Ok(()),
            Self::Loop(inner) => inner.body.iter().try_for_each(|entry| entry.each_def(visit)),
        }
    }
}

/// One expansion under way.
struct Expansion {
    bindings: Vec<Binding>,
    /// No variable will be bound later, so every loop must run now.
    complete: bool,
    /// The `defm` that asked for it.
    defm: Option<Loc>,
    /// Where the results go; `None` to define them at once.
    output: Option<Vec<Entry>>,
    /// Loops around this point that could not run yet.
    waiting_loops: usize,
}

impl Evaluator {
    /// The body of `multiclass` for these arguments, with `name` as its `NAME`.
    pub(crate) fn expand_multiclass(
        &mut self,
        (multiclass, body): (RecordId, &[Entry]),
        (name, args): (ValueId, &[ValueId]),
        defm: Loc,
        complete: bool,
    ) -> Result<Vec<Entry>> {
        let mut bindings = self.bind_arguments(multiclass, args);
        bindings.push(Binding::new(self.store.records.signatures[&multiclass].own_name, name));
        let (defm, output) = (Some(defm), Some(Vec::with_capacity(body.len())));
        let mut expansion = Expansion { bindings, complete, defm, output, waiting_loops: 0 };
        self.expand_body(body, &mut expansion)?;
        Ok(expansion.output.unwrap_or_default())
    }

    /// Runs an outermost loop. In a multiclass it gives entries; elsewhere it defines its defs.
    pub(crate) fn run_loop(&mut self, outermost: Loop, in_multiclass: bool) -> Result<Vec<Entry>> {
        let mut expansion = Expansion {
            bindings: Vec::new(),
            complete: !in_multiclass,
            defm: None,
            output: in_multiclass.then(Vec::new),
            waiting_loops: 0,
        };
        self.expand_loop(&outermost, &mut expansion)?;
        self.discard(&outermost.body);
        Ok(expansion.output.unwrap_or_default())
    }

    pub(crate) fn discard(&mut self, entries: &[Entry]) {
        for entry in entries {
            match entry {
                Entry::Def(record) => {
                    self.held_bytes -= held_by(&self.store.records[*record]);
                    self.store.records.release(*record);
                }
                Entry::Check(_) => {}
                Entry::Loop(inner) => self.discard(&inner.body),
            }
        }
    }

    fn expand_body(&mut self, body: &[Entry], expansion: &mut Expansion) -> Result<()> {
        self.spend(4 + expansion.bindings.len())?;
        // Resolving changes bindings, and a loop within may give them another meaning.
        let bindings = expansion.bindings.clone();
        let env = Env::new(&self.store.values, &bindings, None);
        for entry in body {
            match *entry {
                Entry::Loop(ref inner) => self.nested(|this| this.expand_loop(inner, expansion))?,
                Entry::Check(check) => {
                    let check = self.resolve_check(check, &env)?;
                    match &mut expansion.output {
                        Some(output) => {
                            output.push(Entry::Check(check));
                            self.hold(size_of::<Entry>())?;
                        }
                        None => self.run_check(check)?,
                    }
                }
                Entry::Def(template) => {
                    let record = self.copy_def(template, expansion.defm)?;
                    self.resolve_record(record, &env.within(record))
                        .map_err(|error| self.store.blame(error, record))?;
                    match &mut expansion.output {
                        Some(output) => output.push(Entry::Def(record)),
                        None => self.define(record)?,
                    }
                }
            }
        }
        Ok(())
    }

    fn copy_def(&mut self, template: RecordId, defm: Option<Loc>) -> Result<RecordId> {
        let mut copy = self.store.records[template].clone();
        if let Some(defm) = defm {
            copy.trail = self.store.records.extend_trail(copy.trail, defm);
        }
        self.hold(held_by(&copy))?;
        self.store.records.add(copy)
    }

    fn expand_loop(&mut self, inner: &Loop, expansion: &mut Expansion) -> Result<()> {
        let list = self
            .loop_list(inner, expansion)
            .map_err(|error| error.or_at(self.store.sources.locate(inner.loc)))?;
        if self.store.values.kind(list) != Kind::List {
            return self.postpone(inner, list, expansion);
        }
        for position in self.store.values.node(list).range() {
            let (item, mark) = (self.store.values.operand_at(position), expansion.bindings.len());
            expansion.bindings.extend(inner.variable.map(|name| Binding::new(name, item)));
            self.expand_body(&inner.body, expansion)?;
            expansion.bindings.truncate(mark);
        }
        Ok(())
    }

    fn loop_list(&mut self, inner: &Loop, expansion: &Expansion) -> Result<ValueId> {
        self.spend(expansion.bindings.len())?;
        let bindings = expansion.bindings.clone();
        let env = Env::new(&self.store.values, &bindings, None);
        let mut list = self.resolve(inner.list, &env)?;
        if !expansion.complete {
            return Ok(list);
        }
        // `!exists` is false only once nothing more can define the name.
        if let Some(&[condition, yes, no]) = self.store.values.operands_if(list, Kind::Op(Op::If)) {
            let (condition, ty) =
                (self.resolve(condition, &env.last())?, self.store.values.ty(list));
            if self.store.values.to_int(condition).is_none() {
                let condition = self.store.quote_typed(condition);
                return Err(Error::new(format!("the condition {condition} is not a known number")));
            }
            list = self.apply(Op::If, ty, &[condition, yes, no], Context::within(None))?;
        }
        if self.store.values.kind(list) != Kind::List {
            return Err(Error::new(format!("cannot loop over `{}`", self.store.quote(list))));
        }
        Ok(list)
    }

    /// Keeps a loop whose list is not known yet, with what is known put into its body.
    fn postpone(&mut self, inner: &Loop, list: ValueId, expansion: &mut Expansion) -> Result<()> {
        expansion.waiting_loops += 1;
        crate::limits::within!(expansion.waiting_loops, MAX_NESTING, "loops nested too deeply");
        self.hold(size_of::<Entry>())?;
        let outer = expansion.output.replace(Vec::new());
        self.expand_body(&inner.body, expansion)?;
        let body = std::mem::replace(&mut expansion.output, outer).unwrap_or_default();
        expansion.output.get_or_insert_default().push(Entry::Loop(Loop { list, body, ..*inner }));
        expansion.waiting_loops -= 1;
        Ok(())
    }
}
