//! The bytecode as text.

use crate::codec::Field;
use crate::expr::{Expr, Node};
use crate::ops::{Action, Check, Key};
use crate::table::Contents;
use crate::tree::{Block, Commit, Tail};
use crate::{OneLine, Sources, Table};
use core::fmt::{self, Display, Formatter};

/// A table's bytecode as text, by its [`Display`]. Made by [`Table::listing`].
///
/// `i1.2` is operand 2 of the instruction in slot 1, `c0` a complex pattern and `t0` a temporary.
/// Fields that are zero or empty are left out.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Listing<'a> {
    pub(crate) table: &'a Table,
    pub(crate) sources: Option<&'a Sources>,
}

/// An opcode or one of its fields, as a listing shows it.
#[derive(Debug)]
pub struct Shown<'a, T>(pub &'a T, pub &'a Contents);

impl<T: Field> Display for Shown<'_, T> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        OneLine(Raw(self.0, self.1)).fmt(f)
    }
}

/// The same, with names as they are.
struct Raw<'a, T>(&'a T, &'a Contents);

impl<T: Field> Display for Raw<'_, T> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.0.show(self.1, f)
    }
}

/// The value of one case of a switch.
pub(crate) struct Case<'a>(pub(crate) Key, pub(crate) i64, pub(crate) &'a Contents);

impl Display for Case<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Case(key, value, contents) = *self;
        match key.case(value) {
            Some(Check::Opcode { opcode, .. }) => opcode.show(contents, f),
            Some(Check::Type { ty, .. } | Check::Shape { ty, .. }) => ty.show(contents, f),
            Some(Check::Bank { bank, .. }) => bank.show(contents, f),
            Some(Check::Predicate { predicate, .. }) => predicate.show(contents, f),
            Some(Check::Intrinsic { intrinsic, .. }) => intrinsic.show(contents, f),
            _ => write!(f, "{value}"),
        }
    }
}

impl Display for Listing<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (contents, sizes) = (self.table.contents(), self.table.sizes());
        let (name, rules) = (OneLine(contents.target.name()), self.table.rule_count());
        writeln!(f, "; {:?} table for {name}: {rules} rules", contents.kind)?;
        writeln!(
            f,
            "; bytes: {} code, {} target description, {} names, {} sources",
            sizes.code, sizes.target, sizes.names, sizes.sources
        )?;
        let mut by_root = crate::format::bytes_by_root(contents);
        by_root.sort_by_key(|&(_, bytes)| core::cmp::Reverse(bytes));
        for (root, bytes) in by_root {
            writeln!(f, ";{bytes:>8} of the code for {}", Shown(&root, contents))?;
        }
        for hook in &contents.hooks {
            write!(f, "hook {} {} {:?}", hook.kind, OneLine(&hook.name), hook.params)?;
            hook.digest.iter().try_for_each(|digest| write!(f, " digest={digest:#018x}"))?;
            writeln!(f)?;
        }
        contents.exprs.iter().try_for_each(|expr| self.expr(expr, f))?;
        self.block(&contents.root, 0, 1, f)
    }
}

impl Listing<'_> {
    fn expr(&self, expr: &Expr, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "expression {}:", OneLine(&expr.name))?;
        for (at, node) in expr.nodes.iter().enumerate() {
            write!(f, " n{at}=")?;
            match node {
                Node::Const(value) => write!(f, "{value}"),
                Node::Arg(arg) => write!(f, "arg{arg}"),
                Node::Width(arg) => write!(f, "width(arg{arg})"),
                Node::Feature(feature) => write!(f, "+{}", Shown(feature, self.table.contents())),
                Node::Undefined => f.write_str("undefined"),
                Node::Unary(op, a) => write!(f, "{op:?}(n{a})"),
                Node::Binary(op, a, b) => write!(f, "{op:?}(n{a},n{b})"),
                Node::Select(test, yes, no) => write!(f, "Select(n{test},n{yes},n{no})"),
            }?;
        }
        writeln!(f)
    }

    fn block(
        &self,
        block: &Block,
        indent: usize,
        mut slots: usize,
        f: &mut Formatter<'_>,
    ) -> fmt::Result {
        let contents = self.table.contents();
        for check in block.checks.iter() {
            write!(f, "{:indent$}{}", "", Shown(check, contents))?;
            if check.records().is_some() {
                write!(f, " -> i{slots}")?;
                slots += 1;
            }
            writeln!(f)?;
        }
        match &block.tail {
            Tail::Commit(commit) => self.commit(commit, indent, f),
            Tail::Switch(key, cases) => {
                writeln!(f, "{:indent$}{}", "", Shown(key, contents))?;
                cases.iter().try_for_each(|(value, block)| {
                    writeln!(f, "{:indent$}case {}:", "", OneLine(Case(*key, *value, contents)))?;
                    self.block(block, indent + 2, slots, f)
                })
            }
            Tail::Unread(_) => Ok(()),
            Tail::Try(blocks) if blocks.is_empty() => writeln!(f, "{:indent$}GIM_Reject", ""),
            Tail::Try(blocks) => blocks.iter().try_for_each(|block| {
                writeln!(f, "{:indent$}GIM_Try", "")?;
                self.block(block, indent + 2, slots, f)
            }),
        }
    }

    fn commit(&self, commit: &Commit, indent: usize, f: &mut Formatter<'_>) -> fmt::Result {
        let contents = self.table.contents();
        write!(f, "{:indent$}; rule {}", "", commit.rule.0)?;
        if let Some(source) = self.sources.and_then(|sources| sources.rule(commit.rule)) {
            write!(f, ": {} at {}", OneLine(&source.name), OneLine(&source.location))?;
            source
                .pattern
                .lines()
                .map(OneLine)
                .try_for_each(|line| write!(f, "\n{:indent$}; {line}", ""))?;
        }
        writeln!(f)?;
        for mut action in commit.actions() {
            let operands = match &mut action {
                Action::Build { operands, .. } => core::mem::take(operands),
                _ => Default::default(),
            };
            writeln!(f, "{:indent$}{}", "", Shown(&action, contents))?;
            for render in &operands {
                writeln!(f, "{:indent$}  {}", "", Shown(render, contents))?;
            }
        }
        writeln!(f, "{:indent$}GIR_Done", "")
    }
}
