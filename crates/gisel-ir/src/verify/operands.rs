//! The operands of each generic instruction, and the messages for what the opcode table finds.

use super::{Checked, Subject, breach};
use crate::{
    Function, Inst, InstFault, Ir, Kind, Opcode, Operand, OperandList, OperandSpec, Properties,
    Standard, Type, Typing,
};
use alloc::{format, string::ToString, vec::Vec};

/// The operands of `inst` without the implicit ones at the end.
#[inline]
pub(super) fn explicit(function: &Function, inst: Inst) -> &[Operand] {
    let operands = function.operand_list(inst);
    &operands[..operands.iter().rposition(|operand| !operand.is_implicit()).map_or(0, |at| at + 1)]
}

/// Checks `inst` against its row, and `then` whatever else is asked of its opcode and operands.
///
/// The commonest opcodes each have an arm that is compiled for its own row of the table. That leaves a
/// few comparisons of the general check, and `then` knows how many operands there are, and their kinds.
#[inline(always)]
pub(super) fn check(
    function: &Subject<'_>,
    inst: Inst,
    then: impl FnOnce(Opcode, &[Operand]) -> Checked,
) -> Checked {
    let (ir, opcode) = (function.function, function.opcode(inst));
    let operands = ir.operand_list(inst);
    macro_rules! by_opcode {
        ($($name:ident)*) => {
            match opcode {
                $(Opcode::$name => {
                    const ROW: Standard = Standard::ALL[Opcode::$name.index()];
                    let count = ROW.num_operands().unwrap_or(operands.len());
                    if let Some((operands, [])) = operands.split_at_checked(count)
                        && !operands.last().is_some_and(Operand::is_implicit)
                        && ROW.check(ir, inst, operands).is_ok()
                    {
                        return then(Opcode::$name, operands);
                    }
                })*
                _ => {}
            }
        };
    }
    if !ir.has_kinds() {
        by_opcode!(
            COPY G_CONSTANT G_GLOBAL_VALUE G_FRAME_INDEX G_PTR_ADD G_LOAD G_ZEXTLOAD G_STORE G_BR
            G_BRCOND G_ICMP G_ADD G_AND G_SHL G_TRUNC G_ANYEXT G_ZEXT G_SEXT G_SEXT_INREG G_PHI
        );
    }
    check_any(function, inst, opcode)?;
    then(opcode, operands)
}

#[inline(always)]
fn check_any(function: &Subject<'_>, inst: Inst, opcode: Opcode) -> Checked {
    match Standard::of(opcode) {
        Some(standard) => check_standard(function, inst, standard),
        None if function.target().properties(opcode).contains(Properties::GENERIC) => {
            check_target_generic(function, opcode, explicit(function, inst))
        }
        None => Ok(()),
    }
}

#[inline(never)]
fn check_standard(function: &Subject<'_>, inst: Inst, standard: &Standard) -> Checked {
    match standard.check(function.function, inst, explicit(function, inst)) {
        Ok(_) if function.has_kinds() => check_kinds(function, inst, standard),
        Ok(_) => Ok(()),
        Err(fault) => describe(function, inst, standard, fault),
    }
}

#[inline(never)]
fn check_kinds(function: &Subject<'_>, inst: Inst, standard: &Standard) -> Checked {
    let operands = explicit(function, inst);
    let ty = |at: usize| operands[at].reg().map_or(Type::NONE, |reg| function.exact_ty(reg));
    if let &[_, Operand::Float { format, .. } | Operand::WideFloat { format, .. }] = operands
        && ty(0).kind().is_float()
        && ty(0).kind() != Kind::of(format)
    {
        let own = Type::float(format);
        return breach(1, format!("this constant is {own}, but its result is {}", ty(0)));
    }
    let Some([first, at]) = standard.kind_conflict(operands, |at| ty(at).kind()) else {
        return Ok(());
    };
    let name = function.naming.name_opcode(function.opcode(inst));
    let [a, b] = [first, at].map(|at| function.naming.name_operand(operands[at]));
    let (wanted, found) = (ty(first), ty(at));
    breach(at, format!("{name} needs one kind for {a} and {b}, not {wanted} and {found}"))
}

fn count_results(operands: &[Operand]) -> usize {
    operands.iter().take_while(|operand| operand.is_def()).count()
}

#[inline(never)]
fn check_target_generic(function: &Subject<'_>, opcode: Opcode, operands: &[Operand]) -> Checked {
    let Some(instr) = function.target().instr(opcode) else { return Ok(()) };
    let (name, signature, results) = (&instr.name, &instr.signature, count_results(operands));
    if !signature.variadic {
        let defs = usize::from(signature.defs);
        let inputs = signature.operands.len().saturating_sub(defs);
        if results != defs {
            return miscounted(name, "result", defs, false, results);
        }
        if operands.len() - results != inputs {
            return miscounted(name, "input", inputs, false, operands.len() - results);
        }
    }
    let lacks_type = |operand: &Operand| operand.reg().is_some_and(|it| function.ty(it).is_none());
    operands.iter().position(lacks_type).map_or(Ok(()), |at| untyped(function, at, operands[at]))
}

fn miscounted(name: &str, what: &str, wanted: usize, or_more: bool, found: usize) -> Checked {
    let (least, plural) =
        (if or_more { "at least " } else { "" }, if wanted == 1 { "" } else { "s" });
    breach(None, format!("{name} has {least}{wanted} {what}{plural}, not {found}"))
}

fn untyped(function: &Subject<'_>, at: usize, operand: Operand) -> Checked {
    let reg = function.naming.name_operand(operand);
    match operand.reg().and_then(|reg| function.def(reg)) {
        Some(_) => breach(at, format!("{reg} has no type, which a generic instruction needs")),
        None => breach(at, format!("{reg} is never defined")),
    }
}

fn wanted_kind(spec: OperandSpec) -> &'static str {
    match spec {
        OperandSpec::Register => "a register",
        OperandSpec::Integer => "an integer constant, such as `i32 7`",
        OperandSpec::Float => "a floating-point constant, such as `double 1.0`",
        OperandSpec::Immediate => "an immediate",
        OperandSpec::Predicate => "a predicate, such as `intpred(eq)`",
        OperandSpec::Block => "a block",
        OperandSpec::Intrinsic => "an intrinsic",
        OperandSpec::Mask => "a shuffle mask",
        OperandSpec::Symbol => "a symbol",
        _ => "a whole virtual register",
    }
}

/// Puts a fault into words.
#[cold]
fn describe(function: &Subject<'_>, inst: Inst, standard: &Standard, fault: InstFault) -> Checked {
    let (name, operands) =
        (function.naming.name_opcode(function.opcode(inst)), explicit(function, inst));
    let results = count_results(operands);
    let ty = |at: usize| operands[at].reg().map_or(Type::NONE, |reg| function.exact_ty(reg));
    let text = |at: usize| function.naming.name_operand(operands[at]);
    let count = |what, list: OperandList, found| {
        miscounted(name, what, list.fixed.len(), list.rest.is_some(), found)
    };
    match fault {
        InstFault::Results => count("result", standard.results, results),
        InstFault::Inputs => count("input", standard.inputs, operands.len() - results),
        InstFault::Kind { at, wanted } => {
            breach(at, format!("operand {at} of {name} must be {}", wanted_kind(wanted)))
        }
        InstFault::Untyped { at } => untyped(function, at, operands[at]),
        InstFault::NotPointer { at } => {
            let (reg, ty) = (text(at), ty(at));
            breach(at, format!("operand {at} of {name} must be a pointer, but {reg} is {ty}"))
        }
        InstFault::TwoTypes { at } => {
            let index = |at| standard.operand(results, at).and_then(OperandSpec::type_index);
            let first = (0..at).find(|&other| index(other) == index(at)).unwrap_or(0);
            let (a, b, wanted, found) = (text(first), text(at), ty(first), ty(at));
            breach(at, format!("{name} needs one type for {a} and {b}, not {wanted} and {found}"))
        }
        InstFault::Types { needs } => {
            let types = (0..operands.len()).map(ty).filter(|ty| !ty.is_none());
            let types: Vec<_> = types.take(8).map(|ty| ty.to_string()).collect();
            breach(None, format!("{name} needs {needs}, but has {}", types.join(", ")))
        }
        InstFault::Operand { at, needs } => breach(at, format!("{name} needs {needs}")),
        InstFault::ConstantWidth { bits } => {
            breach(1, format!("this constant has {bits} bits, but its result is {}", ty(0)))
        }
        InstFault::Accesses => {
            let example = if results == 0 { "store" } else { "load" };
            breach(None, format!("{name} needs one memory access, such as `:: ({example} (s32))`"))
        }
        InstFault::AccessWidth => {
            let memory = function.accesses(inst).first().map_or(Type::NONE, |it| it.facts.ty);
            let narrow = standard.typing == Typing::NarrowAccess;
            let (relation, value) = (if narrow { "narrower than" } else { "no wider than" }, ty(0));
            breach(
                None,
                format!("{name} needs an access {relation} its {value}, not one of {memory}"),
            )
        }
        InstFault::PhiPair { at } => {
            breach(at, "a phi takes pairs of a virtual register and a block".into())
        }
        InstFault::PhiType { at } if ty(at).is_none() => untyped(function, at, operands[at]),
        InstFault::PhiType { at } => {
            breach(at, format!("this phi is {}, but {} is {}", ty(0), text(at), ty(at)))
        }
    }
}
