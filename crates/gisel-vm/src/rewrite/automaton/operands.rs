//! What a formula or a result is compiled for: the types of the operands that it reads, and what their
//! labels say of their values.

use crate::rewrite::Rewrite;
use crate::rewrite::labels::{Definer, Label, WINDOW, is_usual};
use crate::rewrite::survey::Survey;
use crate::state::State;
use arrayvec::ArrayVec;
use gisel_bytecode::formula::{Fact, Term};
use gisel_bytecode::{Arg, Formula, Place, Slot, TypeRef};
use gisel_ir::{Ir, Operand, SubReg, Type};

/// The most operands. Each has [`Reads::BITS`] of a word.
pub(in crate::rewrite) const MAX_READS: usize = 5;

/// What is known of the value of a register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::rewrite) enum Content {
    Anything,
    /// It is no constant.
    Variable,
    /// Nor is any bit of it known.
    Opaque,
    Zero,
    One,
    /// It is the result of a `G_CONSTANT`.
    Constant,
}

impl Content {
    const ALL: [Content; 6] = [
        Content::Anything,
        Content::Variable,
        Content::Opaque,
        Content::Zero,
        Content::One,
        Content::Constant,
    ];

    pub(in crate::rewrite) fn of(label: Label, survey: &Survey) -> Content {
        match label.definer() {
            Definer::ZERO => Content::Zero,
            Definer::ONE => Content::One,
            Definer::CONSTANT => Content::Constant,
            definer if definer.may_be_constant() => Content::Anything,
            // An assertion may know bits that its source does not.
            definer if survey.is_opaque(definer) && !label.is_copy() => Content::Opaque,
            _ => Content::Variable,
        }
    }
}

/// What is known of an operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Known {
    Immediate,
    Predicate(u8),
    /// Its type is [usual](is_usual).
    Reg(Content, Type),
}

/// The operands that something reads, each with whether its [`Content`] counts.
#[derive(Clone, Debug, Default, PartialEq)]
pub(in crate::rewrite) struct Reads(ArrayVec<(Place, bool), MAX_READS>);

impl Reads {
    /// From the lowest: the width or the predicate in 7, whether it is a pointer, and the content.
    const BITS: usize = 12;
    const IMMEDIATE: u64 = 6 << 8;
    const PREDICATE: u64 = 7 << 8;

    /// `None` if there is no room.
    pub(super) fn add(&mut self, at: Place) -> Option<usize> {
        let known = self.0.iter().position(|read| read.0 == at);
        known.or_else(|| {
            (at.operand != Place::LAST && self.0.try_push((at, false)).is_ok())
                .then(|| self.0.len() - 1)
        })
    }

    pub(super) fn add_type(&mut self, ty: TypeRef) -> Option<()> {
        place(&Arg::Type { ty }).map_or(Some(()), |at| self.add(at).map(drop))
    }

    pub(super) fn add_formula(&mut self, formula: &Formula) -> Option<()> {
        formula.args.iter().filter_map(place).try_for_each(|at| self.add(at).map(drop))
    }

    /// Only the labels of the root's operands are sure to be up to date.
    pub(super) fn of_condition(formula: &Formula) -> Option<Reads> {
        use Fact::{KnownOnes, KnownZeros, Unsigned, Value};
        let mut reads = Reads::default();
        reads.add_formula(formula)?;
        for term in formula.terms() {
            if let Term::Fact { fact: Value | Unsigned | KnownZeros | KnownOnes, arg, .. } = *term
                && let Arg::Operand { at: at @ Place { inst: Slot::ROOT, .. } } =
                    formula.args[usize::from(arg)]
            {
                let at = reads.add(at)?;
                reads.0[at].1 = true;
            }
        }
        Some(reads)
    }

    /// The bits of a signature's labels that say the same as [`describe`](Self::describe), if it has them all.
    pub(super) fn mask(&self) -> Option<u64> {
        self.0.iter().try_fold(0, |all, &(at, has_content)| {
            let bits = if has_content { u16::MAX } else { Label::TYPE };
            let is_there = at.inst == Slot::ROOT && usize::from(at.operand) < WINDOW;
            is_there.then(|| all | u64::from(bits) << (16 * at.operand))
        })
    }

    /// What is known of the operands in a match, as one word. `None` if one is unusual.
    #[inline(never)]
    pub(super) fn describe(&self, cx: &Rewrite<'_>, state: &State) -> Option<u64> {
        let (function, mut word) = (cx.function(), 0);
        for &(at, has_content) in &self.0 {
            word = word << Reads::BITS
                | match function.operand(state.inst(at.inst), at.operand.into())? {
                    Operand::Reg(reg, mode) if mode.sub == SubReg::NONE => {
                        // A label has the type, unless it has been forgotten or may be out of date.
                        let label = cx.tracked.labels.get(reg);
                        let ty = match label.type_code() {
                            known @ 1.. if at.inst == Slot::ROOT => known,
                            _ => Some(Label::of_type(function.ty(reg)).type_code())
                                .filter(|&it| it != 0)?,
                        };
                        let content =
                            cx.rewriter.survey.content(label) as u64 * u64::from(has_content);
                        u64::from(ty) | content << 8
                    }
                    Operand::Imm(_) => Reads::IMMEDIATE,
                    Operand::Predicate(predicate) => Reads::PREDICATE | predicate as u64,
                    _ => return None,
                };
        }
        Some(word)
    }

    /// The inverse of [`describe`](Self::describe).
    pub(super) fn operands(&self, word: u64) -> Operands {
        let known = |(shift, &(at, _)): (usize, &(Place, bool))| {
            let [low, kind] = ((word >> (Reads::BITS * shift)) as u16 & 0x7ff).to_le_bytes();
            let bits = u32::from(low & 0x7f);
            let ty = if low < 0x80 { Type::scalar(bits) } else { Type::pointer(0, bits) };
            let known = match Content::ALL.get(usize::from(kind)) {
                Some(&content) => Known::Reg(content, ty),
                None if u64::from(kind) << 8 == Reads::IMMEDIATE => Known::Immediate,
                None => Known::Predicate(low),
            };
            (at, known)
        };
        Operands(self.0.iter().rev().enumerate().map(known).collect())
    }
}

/// The operand that an argument reads.
pub(super) fn place(arg: &Arg) -> Option<Place> {
    match *arg {
        Arg::Inst { inst } => Some(inst.operand(0)),
        Arg::Operand { at } | Arg::List { at } => Some(at),
        Arg::Type { ty: TypeRef::Of { at } | TypeRef::ElementOf { at } } => Some(at),
        Arg::Int { .. } | Arg::Type { .. } => None,
    }
}

/// What is known of each of some [`Reads`].
#[derive(Debug)]
pub(super) struct Operands(ArrayVec<(Place, Known), MAX_READS>);

impl Operands {
    pub(super) fn get(&self, at: Place) -> Option<Known> {
        self.0.iter().find(|it| it.0 == at).map(|it| it.1)
    }

    /// The type of a register.
    pub(super) fn ty(&self, at: Place) -> Option<Type> {
        if let Known::Reg(_, ty) = self.get(at)? { Some(ty) } else { None }
    }

    /// The type that a rule names, if that is usual.
    pub(super) fn resolve(&self, ty: TypeRef) -> Option<Type> {
        match ty {
            TypeRef::Fixed { ty } => Some(ty).filter(|&ty| is_usual(ty)),
            _ => self.ty(place(&Arg::Type { ty })?),
        }
    }
}
