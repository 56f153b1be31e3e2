//! The result of a pattern, with each value given to an operand and the defaults filled in.

use super::MAX_DEPTH;
use super::failure::{Result, counted, malformed};
use super::operators::{Op, parts};
use super::parse::Parser;
use super::tree::{Node, Tree};
use crate::model::{Instr, Operand};
use gisel_ir::Opcode;
use gisel_tablegen::{DagArg, Record};
use std::rc::Rc;

pub(super) struct Output<'a> {
    pub node: Tree<'a>,
    /// The kind of operand that takes it.
    pub operand: Option<Record<'a>>,
    /// Those of an instruction or a transform.
    pub inputs: Vec<Output<'a>>,
    /// Its place among the outputs of its pattern, from the top.
    pub number: usize,
}

impl<'a> Output<'a> {
    /// The output with this number, among it and those below it.
    pub(super) fn numbered(&self, number: usize) -> &Output<'a> {
        let below = self.inputs.iter().rfind(|input| input.number <= number);
        below.map_or(self, |input| input.numbered(number))
    }
}

pub(super) struct Completer<'p, 'a> {
    parser: &'p mut Parser<'a>,
    source: &'p Node<'a>,
    count: usize,
    depth: u32,
}

impl<'p, 'a> Completer<'p, 'a> {
    pub(super) fn new(parser: &'p mut Parser<'a>, source: &'p Node<'a>) -> Self {
        Completer { parser, source, count: 0, depth: 0 }
    }

    /// The result as a `Pat` writes it.
    pub(super) fn written(&mut self, arg: DagArg<'a>) -> Result<Option<Output<'a>>> {
        self.only_tree(arg)?.map(|tree| self.complete(&tree, None)).transpose()
    }

    /// The result of an instruction's own pattern, whose inputs are found by name.
    pub(super) fn implied(&mut self, instr: &'a Instr<'a>) -> Result<Output<'a>> {
        let node = Node::leaf(Op::Instr(instr), Some(instr.record), None);
        let mut output = self.output(Rc::new(node), None);
        for operand in &instr.operands.list[instr.operands.defs..] {
            match self.source.named(operand.name) {
                Some(node) => {
                    let input = self.output(Rc::new(node.clone()), Some(operand.record));
                    output.inputs.push(input);
                }
                None if operand.defaults.is_some() => self.defaults(instr, operand, &mut output)?,
                None => {
                    return malformed(format!("the operand `${}` is not in it", operand.name));
                }
            }
        }
        Ok(output)
    }

    fn only_tree(&mut self, arg: DagArg<'a>) -> Result<Option<Tree<'a>>> {
        let mut trees = self.parser.parse(arg)?;
        if trees.len() > 1 {
            return malformed("a result cannot use a fragment that has several alternatives");
        }
        Ok(trees.pop())
    }

    fn output(&mut self, node: Tree<'a>, operand: Option<Record<'a>>) -> Output<'a> {
        self.count += 1;
        Output { node, operand, inputs: Vec::new(), number: self.count - 1 }
    }

    fn complete(&mut self, node: &Tree<'a>, operand: Option<Record<'a>>) -> Result<Output<'a>> {
        self.with_inputs(node, operand).map_err(|failure| failure.at(node.written))
    }

    fn with_inputs(&mut self, node: &Tree<'a>, operand: Option<Record<'a>>) -> Result<Output<'a>> {
        // A default can be an instruction that has defaults.
        self.parser.spend(1)?;
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            return malformed(format!(
                "over the limit of {MAX_DEPTH} levels of nesting in a result"
            ));
        }
        let mut output = self.output(Rc::clone(node), operand);
        match (&node.op, node.name) {
            (Op::Instr(instr), _) => self.inputs(instr, &node.children, &mut output)?,
            (Op::Transform, _) => output.inputs.push(self.complete(&node.children[0], None)?),
            (_, Some(name)) if self.source.named(name).is_none() => {
                return malformed(format!("the result uses `${name}`, which the pattern lacks"));
            }
            (op, None) if op.is_instruction() && !node.children.is_empty() => {
                let operator = node.operator();
                return malformed(format!("`{operator}` in the result is not an instruction"));
            }
            _ => {}
        }
        self.depth -= 1;
        Ok(output)
    }

    fn inputs(
        &mut self,
        instr: &'a Instr<'a>,
        given: &[Tree<'a>],
        output: &mut Output<'a>,
    ) -> Result<()> {
        let operands = &instr.operands.list[instr.operands.defs..];
        if let (Opcode::SUBREG_TO_REG, [part, index]) = (instr.opcode, given) {
            // After LLVM 22 it has no first immediate. A table always has.
            let zero = Rc::new(Node::leaf(Op::Int(0), None, None));
            return self.inputs(instr, &[zero, Rc::clone(part), Rc::clone(index)], output);
        }
        // Only defaults at the end can be overridden.
        let optional = operands.iter().rev().take_while(|operand| operand.defaults.is_some());
        let first_optional = operands.len() - optional.count();
        let mut rest = given.iter().peekable();
        let mut needed = 0;
        for (at, operand) in operands.iter().enumerate() {
            if operand.defaults.is_some() && (at < first_optional || rest.peek().is_none()) {
                self.defaults(instr, operand, output)?;
                continue;
            }
            let parts = &instr.operands.flat[operand.flat.clone()];
            let whole = parts.len() == 1 && parts[0].record == operand.record
                || rest.peek().is_none_or(|next| self.width(next) >= parts.len());
            for part in if whole { &parts[..1] } else { parts } {
                needed += 1;
                if let Some(next) = rest.next() {
                    let kind = if whole { operand.record } else { part.record };
                    output.inputs.push(self.complete(next, Some(kind))?);
                }
            }
        }
        if needed > given.len() || (needed < given.len() && !instr.operands.variadic) {
            let (name, needed) = (instr.record, counted(needed, "operand"));
            return malformed(format!("`{name}` takes {needed}, and is given {}", given.len()));
        }
        for next in rest {
            output.inputs.push(self.complete(next, None)?);
        }
        check_pseudo(instr, given)
    }

    fn defaults(
        &mut self,
        instr: &'a Instr<'a>,
        operand: &Operand<'a>,
        output: &mut Output<'a>,
    ) -> Result<()> {
        let mut parts = instr.operands.flat[operand.flat.clone()].iter();
        for arg in operand.defaults.into_iter().flat_map(|defaults| defaults.args()) {
            if let Some(tree) = self.only_tree(DagArg { name: None, ..arg })? {
                let input = self.complete(&tree, parts.next().map(|part| part.record))?;
                output.inputs.push(input);
            }
        }
        Ok(())
    }

    /// How many machine operands a value of the result fills.
    fn width(&self, node: &Node<'a>) -> usize {
        let matched = node.name.and_then(|name| self.source.named(name));
        matched.map_or(1, width).max(width(node))
    }
}

/// How many machine operands a node stands for.
pub(super) fn width(node: &Node<'_>) -> usize {
    match (&node.op, node.def) {
        (Op::Complex { count, .. }, _) => *count,
        (Op::Operand, Some(def)) => parts(def),
        _ => 1,
    }
}

fn check_pseudo(instr: &Instr<'_>, given: &[Tree<'_>]) -> Result<()> {
    let form = match (instr.opcode, given) {
        (Opcode::COPY, [_])
        | (Opcode::COPY_TO_REGCLASS | Opcode::EXTRACT_SUBREG, [_, _])
        | (Opcode::INSERT_SUBREG | Opcode::SUBREG_TO_REG, [_, _, _]) => return Ok(()),
        (Opcode::REG_SEQUENCE, [class, parts @ ..])
            if matches!(class.op, Op::Class) && parts.len() % 2 == 0 && !parts.is_empty() =>
        {
            return Ok(());
        }
        (Opcode::COPY, _) => "a value",
        (Opcode::COPY_TO_REGCLASS, _) => "a value and a class",
        (Opcode::EXTRACT_SUBREG, _) => "a value and a sub-register index",
        (Opcode::INSERT_SUBREG | Opcode::SUBREG_TO_REG, _) => "two values and a sub-register index",
        (Opcode::REG_SEQUENCE, _) => "a class, then pairs of a value and a sub-register index",
        _ => return Ok(()),
    };
    malformed(format!("`{}` takes {form}", instr.record))
}
