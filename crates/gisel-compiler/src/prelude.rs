//! The prelude as `include` finds it. Its `opcodes.td` is written here, from the opcode table.

use gisel_ir::{Family, Opcode, OperandList, OperandSpec, Properties, Standard};
use std::sync::LazyLock;

/// The class of the prelude's defs that give up their names to a table's own.
pub(crate) const REPLACEABLE: &str = "GIReplaceable";

/// Settings under which the prelude needs no include directory.
pub(crate) fn options() -> gisel_tablegen::Options {
    static OPCODES: LazyLock<String> = LazyLock::new(opcodes);
    let options = gisel_tablegen::Options::new()
        .replaceable_class(REPLACEABLE)
        .builtin_file("prelude/opcodes.td", &OPCODES);
    gisel_prelude::FILES
        .iter()
        .fold(options, |options, &(name, text)| options.builtin_file(name, text))
}

/// A def for each opcode that a rule may match or build. The compiler takes what the opcode may do
/// from the table, so a def gives only the operands.
fn opcodes() -> String {
    let def = |(opcode, standard): (Opcode, &Standard)| {
        let is_generic = standard.properties.contains(Properties::GENERIC);
        let class = if is_generic { "GenericInstruction" } else { "StandardPseudoInstruction" };
        let replaceable = if opcode.may_be_own() { &format!(", {REPLACEABLE}") } else { "" };
        let (outs, ins) = (operands(standard.results, &["dst", "dst2"]), inputs(standard));
        format!(
            "def {} : {class}{replaceable} {{ let OutOperandList = (outs {}); let InOperandList = (ins {}); }}\n",
            standard.name,
            outs.join(", "),
            ins.join(", ")
        )
    };
    Standard::iter().filter(|&(opcode, standard)| is_for_rules(opcode, standard)).map(def).collect()
}

/// The other pseudo-instructions only pass through selection.
fn is_for_rules(opcode: Opcode, standard: &Standard) -> bool {
    use Opcode as O;
    standard.properties.contains(Properties::GENERIC)
        || standard.family != Family::Other
        || [O::ARITH_FENCE, O::LOAD_STACK_GUARD, O::MEMBARRIER, O::KILL, O::JUMP_TABLE_DEBUG_INFO]
            .contains(&opcode)
}

fn inputs(standard: &Standard) -> Vec<String> {
    let is_generic = standard.properties.contains(Properties::GENERIC);
    let names: &[&str] = match standard.inputs.fixed.len() {
        _ if is_generic => &["a", "b", "c", "d", "e", "f"],
        ..=2 => &["src", "index"],
        _ => &["whole", "part", "index"],
    };
    let mut inputs = operands(standard.inputs, names);
    // `PHI` and `REG_SEQUENCE` have at least one input.
    if !is_generic && inputs.is_empty() && standard.results.rest.is_none() {
        inputs.extend(standard.inputs.rest.map(|_| "unknown:$first".into()));
    }
    if standard.num_operands().is_none() {
        inputs.push("variable_ops".into());
    }
    inputs
}

fn operands(list: OperandList, names: &[&str]) -> Vec<String> {
    let operand = |(at, &spec): (usize, &OperandSpec)| match spec.type_index() {
        Some(index) if spec.is_pointer() => format!("ptype{index}:${}", names[at]),
        Some(index) => format!("type{index}:${}", names[at]),
        None if spec == OperandSpec::Immediate => format!("untyped_imm_0:${}", names[at]),
        None => format!("unknown:${}", names[at]),
    };
    list.fixed.iter().enumerate().map(operand).collect()
}
