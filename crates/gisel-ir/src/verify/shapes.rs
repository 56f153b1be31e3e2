//! The number and kinds of a target-independent instruction's operands.

use super::{Checked, Subject, breach};
use crate::{Inst, Ir, Opcode, Operand, Properties, RegFlags, RegMode, SubReg, Type};
use crate::{Shape, Standard};
use alloc::format;

/// The type index that a character of a shape stands for.
#[inline]
pub fn type_index(kind: u8) -> Option<usize> {
    match kind {
        b'0'..=b'2' => Some(usize::from(kind - b'0')),
        b'P' => Some(0),
        b'Q' => Some(1),
        _ => None,
    }
}

fn is_implicit(operand: &Operand) -> bool {
    matches!(operand, Operand::Reg(_, mode) | Operand::PhysReg(_, mode) if mode.flags.contains(RegFlags::IMPLICIT))
}

/// The operands of `inst` without the implicit ones at the end.
#[inline]
pub(super) fn explicit(function: &crate::Function, inst: Inst) -> &[Operand] {
    let operands = function.operand_list(inst);
    &operands[..operands.iter().rposition(|operand| !is_implicit(operand)).map_or(0, |at| at + 1)]
}

#[inline(always)]
pub(super) fn check(function: &Subject<'_>, inst: Inst, operands: &[Operand]) -> Checked {
    let opcode = function.opcode(inst);
    let is_right = match Standard::of(opcode) {
        Some(standard) => is_plainly_right(function, standard.shape, operands),
        None => !function.target().properties(opcode).contains(Properties::GENERIC),
    };
    if is_right { Ok(()) } else { check_in_full(function, opcode, operands) }
}

#[inline(never)]
fn check_in_full(function: &Subject<'_>, opcode: Opcode, operands: &[Operand]) -> Checked {
    let results = operands.iter().take_while(|operand| operand.is_def()).count();
    let Some(standard) = Standard::of(opcode) else {
        return check_target_generic(function, opcode, operands, results);
    };
    let mut checker = Checker { function, standard, operands, first_of_type: [None; 3] };
    checker.part(standard.shape.defs, 0..results, "result")?;
    checker.part(standard.shape.uses, results..operands.len(), "input")
}

/// A quick answer for the commonest shapes. With `false`, [`Checker`] decides and says why.
#[inline(always)]
fn is_plainly_right(function: &Subject<'_>, shape: Shape, operands: &[Operand]) -> bool {
    use Operand::{Block, Int, PhysReg, Predicate, Reg, Symbol};
    let ty = |operand: &Operand, wanted: RegMode| match *operand {
        Reg(reg, mode) if (mode.flags, mode.sub) == (wanted.flags, wanted.sub) => function.ty(reg),
        _ => Type::NONE,
    };
    let (result, input) = (|it| ty(it, RegMode::DEF), |it| ty(it, RegMode::USE));
    let (defines, reads) = (|it| !result(it).is_none(), |it| !input(it).is_none());
    match (operands, shape.defs, shape.uses) {
        ([Block(_)], b"", b"b") => true,
        ([a, Reg(_, b) | PhysReg(_, b)], b"r", b"r") => a.is_def() && !b.is_def(),
        ([a, Int { .. }], b"0", b"k") => defines(a),
        ([a, Symbol { .. }], b"P", b"s") => result(a).is_pointer(),
        ([a, b], b"0", b"1") => defines(a) && reads(b),
        ([a, b], b"0", b"Q") => defines(a) && input(b).is_pointer(),
        ([a, b], b"", b"0Q") => reads(a) && input(b).is_pointer(),
        ([a, Block(_)], b"", b"0b") => reads(a),
        ([a, b, c], b"0", b"00") => defines(a) && result(a) == input(b) && input(b) == input(c),
        ([a, b, c], b"0", b"01") => defines(a) && result(a) == input(b) && reads(c),
        ([a, b, c], b"P", b"P1") => result(a).is_pointer() && result(a) == input(b) && reads(c),
        ([a, Predicate(_), b, c], b"0", b"c11") => defines(a) && reads(b) && input(b) == input(c),
        _ => false,
    }
}

fn check_target_generic(
    function: &Subject<'_>,
    opcode: Opcode,
    operands: &[Operand],
    results: usize,
) -> Checked {
    let generic = function
        .target()
        .instr(opcode)
        .filter(|instr| instr.properties.contains(Properties::GENERIC));
    let Some(instr) = generic else { return Ok(()) };
    let (name, signature) = (&instr.name, &instr.signature);
    if !signature.variadic {
        let defs = usize::from(signature.defs);
        count(name, "result", defs, false, results)?;
        count(
            name,
            "input",
            signature.operands.len().saturating_sub(defs),
            false,
            operands.len() - results,
        )?;
    }
    match operands
        .iter()
        .position(|operand| operand.reg().is_some_and(|reg| function.ty(reg).is_none()))
    {
        Some(at) => untyped(function, at, operands[at]),
        None => Ok(()),
    }
}

#[inline]
fn count(name: &str, what: &str, wanted: usize, or_more: bool, found: usize) -> Checked {
    if found == wanted || (or_more && found > wanted) {
        return Ok(());
    }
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

struct Checker<'a> {
    function: &'a Subject<'a>,
    standard: &'static Standard,
    operands: &'a [Operand],
    first_of_type: [Option<(Operand, Type)>; 3],
}

impl Checker<'_> {
    fn part(&mut self, shape: &[u8], range: core::ops::Range<usize>, what: &str) -> Checked {
        let (fixed, rest) = match shape {
            [fixed @ .., b'.'] => (fixed, Some(b'x')),
            [.., last, b'*'] => (&shape[..shape.len() - 1], Some(*last)),
            _ => (shape, None),
        };
        count(self.standard.name, what, fixed.len(), rest.is_some(), range.len())?;
        for (place, at) in range.enumerate() {
            self.operand(fixed.get(place).copied().or(rest).unwrap_or(b'x'), at)?;
        }
        Ok(())
    }

    #[inline]
    fn operand(&mut self, kind: u8, at: usize) -> Checked {
        use Operand::*;
        let (operand, name) = (self.operands[at], self.standard.name);
        let wanted = match (kind, operand) {
            (b'0'..=b'2' | b'P' | b'Q', Reg(reg, mode)) if mode.sub == SubReg::NONE => {
                return self.typed(kind, at, self.function.ty(reg));
            }
            (b'x', _)
            | (b'r', Reg(..) | PhysReg(..))
            | (b'k', Int { .. } | WideInt { .. })
            | (b'f', Float { .. } | WideFloat { .. })
            | (b'i', Imm(_))
            | (b'c', Predicate(_))
            | (b'b', Block(_))
            | (b'n', Intrinsic(_))
            | (b'm', ShuffleMask(_))
            | (b's', Symbol { .. }) => return Ok(()),
            (b'i', SubRegIndex(_)) if !name.starts_with("G_") => return Ok(()),
            (b'r', _) => "a register",
            (b'k', _) => "an integer constant, such as `i32 7`",
            (b'f', _) => "a floating-point constant, such as `double 1.0`",
            (b'i', _) => "an immediate",
            (b'c', _) => "a predicate, such as `intpred(eq)`",
            (b'b', _) => "a block",
            (b'n', _) => "an intrinsic",
            (b'm', _) => "a shuffle mask",
            (b's', _) => "a symbol",
            _ => "a whole virtual register",
        };
        breach(at, format!("operand {at} of {name} must be {wanted}"))
    }

    #[inline]
    fn typed(&mut self, kind: u8, at: usize, ty: Type) -> Checked {
        let (operand, name) = (self.operands[at], self.standard.name);
        let text = |operand| self.function.naming.name_operand(operand);
        if ty.is_none() {
            return untyped(self.function, at, operand);
        }
        if kind > b'9' && !ty.element().is_pointer() {
            return breach(
                at,
                format!("operand {at} of {name} must be a pointer, but {} is {ty}", text(operand)),
            );
        }
        let (first, wanted) =
            *self.first_of_type[type_index(kind).unwrap_or(0)].get_or_insert((operand, ty));
        if ty != wanted {
            let (first, this) = (text(first), text(operand));
            return breach(
                at,
                format!("{name} needs one type for {first} and {this}, not {wanted} and {ty}"),
            );
        }
        Ok(())
    }
}
