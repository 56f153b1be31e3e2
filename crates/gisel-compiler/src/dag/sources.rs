//! The patterns that the records hold: in `Pattern` defs, and inside instructions.

use super::MAX_SOURCE_NODES;
use super::failure::{Cause, Result, malformed};
use super::output::{Completer, Output};
use super::parse::Parser;
use super::tree::{Node, Tree};
use crate::model::{Instr, Model};
use gisel_ir::Opcode;
use gisel_tablegen::{Dag, DagArg, Record, Value};
use std::rc::Rc;

/// One pattern as it is written.
pub(super) struct Source<'a> {
    pub def: Record<'a>,
    /// The `Pattern` of this instruction, or else a `Pattern` def.
    instr: Option<&'a Instr<'a>>,
}

/// The patterns of instructions and then the others, each in order of definition.
pub(super) fn all<'a>(model: &'a Model<'a>) -> Vec<Source<'a>> {
    let has_pattern = |instr: &&Instr<'a>| {
        instr.record.get("Pattern").and_then(Value::as_list).is_some_and(|list| !list.is_empty())
    };
    let own = model.instrs.iter().filter(has_pattern);
    let mut all: Vec<_> =
        own.map(|instr| Source { def: instr.record, instr: Some(instr) }).collect();
    all.sort_by_key(|source| source.def.id());
    if let Some(class) = model.records.class("Pattern") {
        let defs = model.records.defs().filter(|def| def.derives_from(class));
        all.extend(defs.map(|def| Source { def, instr: None }));
    }
    all
}

impl<'a> Source<'a> {
    /// The dag to match, and what an instruction's pattern sets to its results.
    fn written(&self) -> Result<(DagArg<'a>, Vec<DagArg<'a>>)> {
        let whole = |value| DagArg { value, name: None };
        if self.instr.is_none() {
            return Ok((whole(Value::Dag(self.def.dag("PatternToMatch")?)), Vec::new()));
        }
        let first = self.def.list("Pattern")?.get(0).unwrap_or(Value::Unset);
        let is_set = |dag: &Dag<'a>| dag.operator_def().is_some_and(|def| def.name() == "set");
        let Some(set) = first.as_dag().filter(is_set) else {
            return Ok((whole(first), Vec::new()));
        };
        let mut args: Vec<_> = set.args().collect();
        match args.pop() {
            Some(value) => Ok((value, args)),
            None => malformed("`set` takes the results and then their value"),
        }
    }

    fn written_result(&self) -> Result<Option<Value<'a>>> {
        let results = self.def.list("ResultInstrs")?;
        if results.len() > 1 {
            return malformed("a pattern has one result; nest the instructions");
        }
        Ok(results.get(0))
    }

    /// The trees to match, one for each choice among the alternatives of fragments.
    pub(super) fn trees(&self, parser: &mut Parser<'a>) -> Result<Vec<Tree<'a>>> {
        if self.instr.is_none() && self.written_result()?.is_none() {
            return Ok(Vec::new());
        }
        let (pattern, results) = self.written()?;
        let mut trees = parser.parse(pattern)?;
        if trees.iter().any(|tree| tree.size > MAX_SOURCE_NODES) {
            return malformed(format!("over the limit of {MAX_SOURCE_NODES} nodes to match"));
        }
        parser.spend(trees.iter().map(|tree| tree.size as usize).sum())?;
        if trees.is_empty() {
            return Ok(trees);
        }
        // What a result is set as says what its type is.
        for (at, &result) in results.iter().enumerate() {
            let Some(result) = parser.parse(result)?.pop() else { return Ok(Vec::new()) };
            let types = result.casts.iter().map(|cast| cast.1).chain(result.def);
            for tree in &mut trees {
                Rc::make_mut(tree).casts.extend(types.clone().map(|ty| (at, ty)));
            }
        }
        Ok(trees)
    }

    /// What to build for one of the trees. A result that holds `null_frag` gives `None`.
    pub(super) fn result(
        &self,
        parser: &mut Parser<'a>,
        tree: &Node<'a>,
    ) -> Result<Option<Output<'a>>> {
        let Some(instr) = self.instr else {
            let Some(value) = self.written_result()? else { return Ok(None) };
            return Completer::new(parser, tree).written(DagArg { value, name: None });
        };
        let (_, results) = self.written()?;
        let mut next = 0;
        for result in results {
            // The name may be inside a cast.
            let name = parser.parse(result)?.pop().and_then(|result| result.name);
            let operands = &instr.operands.list[..instr.operands.defs];
            match name.map(|name| (name, operands.iter().position(|it| it.name == name))) {
                Some((name, None)) => {
                    return malformed(format!(
                        "it sets `${name}`, which is not one of its results"
                    ));
                }
                Some((_, Some(at))) if at == next => next += 1,
                None => next = usize::MAX,
                Some(_) => {
                    return Err(Cause::Results
                        .because("`set` must list the results in the order of `outs`"));
                }
            }
        }
        if next != usize::MAX || instr.operands.defs == 0 || tree.op.results() > instr.operands.defs
        {
            return Completer::new(parser, tree).implied(instr).map(Some);
        }
        Err(Cause::Results
            .because("`set` must list the explicit results before physical registers"))
    }

    /// The instruction that does all the work of the pattern, if one does.
    pub(super) fn only_instruction(&self, model: &Model<'a>) -> Option<Opcode> {
        if let Some(instr) = self.instr {
            return Some(instr.opcode);
        }
        let (mut pending, mut found) = (vec![self.written_result().ok()??.as_dag()?], None);
        for _ in 0..MAX_SOURCE_NODES {
            let Some(dag) = pending.pop() else { return found };
            let operator = dag.operator_def();
            match operator.and_then(|def| model.instrs.of(def)) {
                Some(instr) if found.is_none() => found = Some(instr.opcode),
                None if !operator.is_some_and(|def| def.is_a("OutPatFrag")) => {}
                _ => return None,
            }
            pending.extend(dag.args().filter_map(|arg| arg.value.as_dag()));
        }
        None
    }

    /// The pattern and its result, for people.
    pub(super) fn text(&self) -> Result<String> {
        let pattern = match self.written()?.0 {
            DagArg { value, name: Some(name) } => format!("{value}:${name}"),
            DagArg { value, .. } => value.to_string(),
        };
        let text = match self.instr {
            Some(instr) => format!("{pattern} => {}", instr.record),
            None => format!("{pattern} => {}", self.written_result()?.unwrap_or(Value::Unset)),
        };
        Ok(text.replace("?:$", "$"))
    }
}
