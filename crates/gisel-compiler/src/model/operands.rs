//! The operand lists of instructions.

use gisel_ir::OperandKind;
use gisel_tablegen::{Dag, Error, Record, Value};
use std::ops::Range;

/// The most machine operands that an instruction declares.
const MAX_OPERANDS: usize = 255;

/// An operand as the def writes it, which may be several machine operands.
#[derive(Debug)]
pub(crate) struct Operand<'a> {
    /// The operand's name, without the `$`; empty if it has none.
    pub(crate) name: &'a str,
    /// The operand's `RegisterClass`, `RegisterOperand`, `Operand`, `unknown` or the like.
    pub(crate) record: Record<'a>,
    /// The operand's machine operands, in [`Operands::flat`].
    pub(crate) flat: Range<usize>,
    /// The `DefaultOps` of an `OperandWithDefaultOps`.
    pub(crate) defaults: Option<Dag<'a>>,
}

/// One machine operand.
#[derive(Debug)]
pub(crate) struct FlatOperand<'a> {
    /// The name of the sub-operand, or of the operand if that has no others.
    pub(crate) name: &'a str,
    /// The operand's def. [`Classes::of`](super::Classes::of) gives its class.
    pub(crate) record: Record<'a>,
    /// Whether the operand is a register.
    pub(crate) kind: OperandKind,
    /// The earlier machine operand that must be the same register.
    pub(crate) tied_to: Option<usize>,
    /// The operand is written before the inputs are read.
    pub(crate) early_clobber: bool,
}

/// The explicit operands of an instruction, results first.
#[derive(Debug, Default)]
pub(crate) struct Operands<'a> {
    /// As written, without `variable_ops`.
    pub(crate) list: Vec<Operand<'a>>,
    /// How many of `list` are results.
    pub(crate) defs: usize,
    /// The machine operands.
    pub(crate) flat: Vec<FlatOperand<'a>>,
    /// How many of `flat` are results.
    pub(crate) flat_defs: usize,
    /// Either list has `variable_ops`.
    pub(crate) variadic: bool,
    /// The list of results has.
    pub(crate) variadic_defs: bool,
}

impl<'a> Operands<'a> {
    pub(super) fn new(
        instr: Record<'a>,
        outs: Dag<'a>,
        ins: Dag<'a>,
        constraints: &str,
    ) -> Result<Self, Error> {
        let mut operands = Operands::default();
        operands.read(instr, outs, "outs")?;
        (operands.defs, operands.flat_defs) = (operands.list.len(), operands.flat.len());
        operands.variadic_defs = operands.variadic;
        operands.read(instr, ins, "ins")?;
        if super::flag(instr, "isPseudo") {
            let open = operands.flat.iter_mut().filter(|operand| is_placeholder(operand.record));
            open.for_each(|operand| operand.kind = OperandKind::Any);
        }
        for constraint in constraints.split(',').map(str::trim).filter(|text| !text.is_empty()) {
            operands.constrain(constraint).map_err(|why| {
                instr.error(format!("in the constraint `{constraint}` of `{instr}`: {why}"))
            })?;
        }
        Ok(operands)
    }

    /// Adds an unnamed input in front, with the def of the first input.
    pub(super) fn with_first_input_twice(mut self) -> Self {
        let Some(record) = self.list.get(self.defs).map(|first| first.record) else { return self };
        let at = self.flat_defs;
        self.push("", record, record);
        self.flat[at..].rotate_right(1);
        for Operand { flat, .. } in &mut self.list[self.defs..] {
            *flat = flat.start + 1..flat.end + 1;
        }
        self.list.insert(self.defs, Operand { name: "", record, flat: at..at + 1, defaults: None });
        self
    }

    fn read(&mut self, instr: Record<'a>, dag: Dag<'a>, operator: &str) -> Result<(), Error> {
        if dag.operator_def().map(Record::name) != Some(operator) {
            return Err(instr.error(format!("`{dag}` of `{instr}` should start with `{operator}`")));
        }
        for arg in dag.args() {
            // `(address $base, $offset):$name` names the sub-operands.
            let renamed = arg.value.as_dag();
            let record = renamed.map_or(arg.value, Dag::operator).as_def().ok_or_else(|| {
                instr.error(format!("`{}` cannot be an operand of `{instr}`", arg.value))
            })?;
            if record.name() == "variable_ops" {
                self.variadic = true;
                // ARM's `reglist` stands for the first of a list of registers.
                let first = self.flat.last_mut().filter(|it| it.kind == OperandKind::Immediate);
                if let Some(first) = first.filter(|it| operand_type(it.record) == "OPERAND_UNKNOWN")
                {
                    first.kind = OperandKind::Any;
                }
                continue;
            }
            let name = arg.name.unwrap_or("");
            if !name.is_empty() && self.list.iter().any(|operand| operand.name == name) {
                return Err(instr.error(format!("`{instr}` has two operands named `${name}`")));
            }
            let start = self.flat.len();
            let parts = record.get("MIOperandInfo").and_then(|parts| parts.as_dag());
            for (at, part) in parts.into_iter().flat_map(Dag::args).enumerate() {
                let name = renamed.and_then(|names| names.arg(at)?.name).or(part.name);
                self.push(name.unwrap_or(""), part.value.as_def().unwrap_or(record), record);
            }
            if self.flat.len() == start {
                self.push(name, record, record);
            }
            if self.flat.len() > MAX_OPERANDS {
                let limit = format!("`{instr}` is over the limit of {MAX_OPERANDS} operands");
                return Err(instr.error(limit));
            }
            let defaults = record.get("DefaultOps").and_then(|defaults| defaults.as_dag());
            self.list.push(Operand { name, record, flat: start..self.flat.len(), defaults });
        }
        Ok(())
    }

    fn push(&mut self, name: &'a str, record: Record<'a>, whole: Record<'a>) {
        let kind = kind(record, whole);
        self.flat.push(FlatOperand { name, record, kind, tied_to: None, early_clobber: false });
    }

    fn constrain(&mut self, constraint: &str) -> Result<(), String> {
        if let Some(name) = constraint.strip_prefix("@earlyclobber") {
            let at = self.find(name)?;
            self.flat[at].early_clobber = true;
        } else {
            let (a, b) =
                constraint.split_once('=').ok_or("write `$a = $b` or `@earlyclobber $a`")?;
            let (a, b) = (self.find(a)?, self.find(b)?);
            self.flat[a.max(b)].tied_to = Some(a.min(b));
        }
        Ok(())
    }

    /// The machine operand for `$name` or `$name.part`.
    fn find(&self, text: &str) -> Result<usize, String> {
        let text = text.split_whitespace().next().unwrap_or("");
        let missing = || format!("there is no operand `{text}`");
        let path = text.strip_prefix('$').filter(|path| !path.is_empty()).ok_or_else(missing)?;
        let whole = |name| self.list.iter().find(|operand| operand.name == name);
        let found = match path.split_once('.') {
            // The part goes by the name that its `Operand` gives it, whatever the def calls it.
            Some((name, part)) => whole(name).and_then(|operand| {
                let mut parts = operand.record.get("MIOperandInfo")?.as_dag()?.args();
                Some(operand.flat.start + parts.position(|arg| arg.name == Some(part))?)
            }),
            None => whole(path)
                .map(|operand| operand.flat.start)
                .or_else(|| self.flat.iter().position(|operand| operand.name == path)),
        };
        found.ok_or_else(missing)
    }
}

fn operand_type(record: Record<'_>) -> &str {
    record.get("OperandType").and_then(Value::as_str).unwrap_or("OPERAND_REGISTER")
}

/// Whether an operand only says "a value of the native width", as RISC-V's `ixlenimm` does. LLVM's
/// pseudo-instructions have no encoding, and some take a register in such a place.
fn is_placeholder(record: Record<'_>) -> bool {
    let ty = record.get("Type").and_then(Value::as_def);
    record.superclasses().last().is_some_and(|class| class.name() == "Operand")
        && record.get("EncoderMethod").and_then(Value::as_str) == Some("")
        && operand_type(record) == "OPERAND_UNKNOWN"
        && ty.is_some_and(|ty| ty.is_a("ValueTypeByHwMode"))
}

/// The kind of the machine operand `record`, which is `whole` or a part of it.
fn kind(record: Record<'_>, whole: Record<'_>) -> OperandKind {
    let has_class = ["RegisterClass", "RegClassByHwMode", "PointerLikeRegClass"];
    if has_class.iter().any(|class| record.is_a(class)) {
        return OperandKind::Register;
    }
    let ty = record.get("Type").and_then(Value::as_def).map(Record::name);
    match (operand_type(record), ty) {
        // One with a type of the target's own, such as RISC-V's vector length, takes numbers too.
        ("OPERAND_REGISTER", _) if record.is_a("RegisterOperand") => OperandKind::Register,
        _ if !record.is_a("Operand") => OperandKind::Any,
        // ARM declares the flags register of a predicate as an `i32imm`.
        _ if whole != record && whole.is_a("PredicateOperand") => OperandKind::Any,
        ("OPERAND_IMMEDIATE", _) => OperandKind::Immediate,
        ("OPERAND_REGISTER" | "OPERAND_MEMORY", _) | (_, Some("untyped" | "pAny")) => {
            OperandKind::Any
        }
        _ => OperandKind::Immediate,
    }
}
