//! The decision tree under one opcode, for Graphviz.

use crate::disasm::{Case, Shown};
use crate::ops::{Check, Key, Slot};
use crate::tree::{Block, Tail};
use crate::{Sources, Table};
use alloc::{format, string::String, string::ToString, vec::Vec};
use core::fmt::{self, Display, Formatter, Write};
use gisel_ir::Opcode;

/// A decision tree in the DOT language, by its [`Display`]. Made by [`Table::graph`].
///
/// A box holds checks that must all pass. Solid edges are the cases of a switch, and dashed ones
/// are alternatives, numbered in the order in which they are tried.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Graph<'a> {
    pub(crate) table: &'a Table,
    pub(crate) sources: Option<&'a Sources>,
    pub(crate) root: Opcode,
}

/// Text as a DOT string, with its lines set to the left. Nothing in it can be taken for syntax.
struct Quoted<'a>(&'a str);

impl Display for Quoted<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_char('"')?;
        self.0.chars().try_for_each(|c| match c {
            '"' | '\\' => write!(f, "\\{c}"),
            '&' => f.write_str("&amp;"),
            '\n' => f.write_str("\\l"),
            _ => f.write_char(if c.is_control() { ' ' } else { c }),
        })?;
        f.write_char('"')
    }
}

impl Display for Graph<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let name = self.table.target().opcode_name(self.root).unwrap_or_default();
        writeln!(f, "digraph {} {{\n  rankdir=LR;", Quoted(name))?;
        writeln!(
            f,
            "  node [shape=box, fontname=monospace, fontsize=10];\n  edge [fontname=monospace, fontsize=10];"
        )?;
        writeln!(f, "  n0 [label={}, shape=ellipse];", Quoted(name))?;
        let (mut blocks, mut nodes) = (Vec::new(), 1);
        self.find(&self.table.contents().root, &mut blocks);
        for block in blocks {
            let node = self.block(block, &mut nodes, f)?;
            writeln!(f, "  n0 -> n{node};")?;
        }
        writeln!(f, "}}")
    }
}

impl<'a> Graph<'a> {
    /// The blocks that are for the root's opcode.
    fn find(&self, block: &'a Block, found: &mut Vec<&'a Block>) {
        let wanted = block.checks.iter().find_map(|check| match *check {
            Check::Opcode { inst: Slot::ROOT, opcode } => Some(opcode),
            _ => None,
        });
        match (wanted, &block.tail) {
            (Some(opcode), _) => found.extend((opcode == self.root).then_some(block)),
            (None, Tail::Switch(Key::Opcode { inst: Slot::ROOT }, cases)) => {
                found.extend(
                    cases.iter().filter(|case| case.0 == self.root.0.into()).map(|case| &case.1),
                );
            }
            (None, Tail::Switch(_, cases)) => {
                cases.iter().for_each(|case| self.find(&case.1, found))
            }
            (None, Tail::Try(blocks)) => blocks.iter().for_each(|block| self.find(block, found)),
            (None, Tail::Commit(_) | Tail::Unread(_)) => {}
        }
    }

    /// Draws a block and all under it, and returns its node.
    fn block(
        &self,
        block: &Block,
        nodes: &mut usize,
        f: &mut Formatter<'_>,
    ) -> Result<usize, fmt::Error> {
        let (contents, node) = (self.table.contents(), *nodes);
        *nodes += 1;
        let mut label = String::new();
        block.checks.iter().try_for_each(|check| writeln!(label, "{}", Shown(check, contents)))?;
        let mut children = Vec::new();
        let mut style = "";
        match &block.tail {
            Tail::Commit(commit) => {
                let emitted = commit.template.iter().filter_map(|action| action.opcode());
                label += "=>";
                emitted
                    .map(|opcode| commit.resolve(opcode))
                    .try_for_each(|opcode| write!(label, " {}", Shown(&opcode, contents)))?;
                match self.sources.and_then(|sources| sources.rule(commit.rule)) {
                    Some(source) => writeln!(label, "\n{} at {}", source.name, source.location),
                    None => writeln!(label, "\nrule {}", commit.rule.0),
                }?;
                style = ", style=filled, fillcolor=honeydew";
            }
            Tail::Switch(key, cases) => {
                writeln!(label, "{}", Shown(key, contents))?;
                children.extend(cases.iter().map(|(value, block)| {
                    (Case(*key, *value, contents).to_string(), "solid", block)
                }));
            }
            Tail::Unread(_) => {}
            Tail::Try(blocks) => {
                label += "GIM_Try\n";
                children.extend(
                    (1..).zip(blocks).map(|(turn, block)| (format!("{turn}"), "dashed", block)),
                );
            }
        }
        writeln!(f, "  n{node} [label={}{style}];", Quoted(&label))?;
        for (label, style, block) in children {
            let child = self.block(block, nodes, f)?;
            writeln!(f, "  n{node} -> n{child} [label={}, style={style}];", Quoted(&label))?;
        }
        Ok(node)
    }
}
