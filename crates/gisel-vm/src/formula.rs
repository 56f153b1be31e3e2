//! What a formula reads of a match.

use crate::state::State;
use crate::{Inst, Ir, Operand, Query, Reg};
use core::ops::Range;
use gisel_bytecode::formula::{Fact, FormulaInputs, Number, Question, Stop};
use gisel_bytecode::{Arg, Form, Place};
use gisel_ir::{Constants, FloatFormat, Int, Opcode, Predicate, Type};

/// How many concatenations a lane is followed through.
const MAX_NESTING: usize = 6;

/// What a driver knows besides the instructions.
pub(crate) trait Surroundings {
    /// Whether the instruction that defines a register is found through copies.
    const SEES_THROUGH_COPIES: bool = false;

    fn use_count(&self, reg: Reg) -> Option<u32>;

    fn has_feature(&self, name: &str) -> bool;

    /// A fact that [needs an analysis](Fact::needs_analysis).
    fn analyse<N: Number>(&self, _fact: Fact, _reg: Reg, _inputs: &[i64]) -> Result<N, Stop> {
        Err(Stop::NoValue)
    }

    fn answer(&self, _question: Question, _inputs: &[i64]) -> Option<i64> {
        None
    }
}

/// The surroundings of a selection rule: its program's features, and use counts where there are any.
pub(crate) struct Selection<'a>(
    pub(crate) &'a crate::link::Program,
    pub(crate) &'a dyn Fn(Reg) -> Option<u32>,
);

impl Surroundings for Selection<'_> {
    fn use_count(&self, reg: Reg) -> Option<u32> {
        self.1(reg)
    }

    fn has_feature(&self, name: &str) -> bool {
        self.0.table().target().feature(name).is_some_and(|it| self.0.features().contains(it))
    }
}

/// A match, as the inputs of a formula.
pub(crate) struct Matched<'a, I, S> {
    pub(crate) ir: &'a I,
    pub(crate) state: &'a State,
    pub(crate) around: &'a S,
}

impl State {
    /// The numbers of the operands in the list that starts at `at`.
    pub(crate) fn list(&self, ir: &impl Ir, at: Place) -> Range<usize> {
        let (inst, first) = (self.inst(at.inst), usize::from(at.operand));
        let count = ir.num_operands(inst);
        let is_result = |at| ir.operand(inst, at).is_some_and(Operand::is_def);
        // Results come first, and a long list of them has few inputs.
        let inputs = if is_result(first) {
            (0..count).rev().take_while(|&at| !is_result(at)).count()
        } else {
            0
        };
        first.min(count)..count - inputs
    }

    /// One operand of that list.
    pub(crate) fn element(&self, ir: &impl Ir, at: Place, index: u32) -> Option<Operand> {
        ir.operand(self.inst(at.inst), self.list(ir, at).nth(index as usize)?)
    }
}

/// The IEEE format of this width.
pub fn ieee_format(bits: u32) -> Option<FloatFormat> {
    [FloatFormat::Half, FloatFormat::Single, FloatFormat::Double, FloatFormat::Quad]
        .into_iter()
        .find(|it| it.bits() == bits)
}

/// The operand for a value of a form that needs no type.
pub(crate) fn plain_operand(form: Form, value: i64) -> Option<Operand> {
    match form {
        Form::Imm => Some(Operand::Imm(value)),
        Form::Predicate => Predicate::from_number(value).map(Operand::from),
        Form::Int | Form::Float | Form::Mask => None,
    }
}

/// The scalar that gives one lane of `reg`, if that is built from scalars or is one.
#[inline]
fn lane(ir: &impl Ir, mut reg: Reg, mut index: u32) -> Option<Reg> {
    for _ in 0..MAX_NESTING {
        if !ir.ty(reg).is_vector() {
            return Some(reg);
        }
        let def = ir.def(ir.source(reg))?;
        let each = match ir.opcode(def) {
            Opcode::G_SPLAT_VECTOR => u32::MAX,
            Opcode::G_BUILD_VECTOR | Opcode::G_BUILD_VECTOR_TRUNC => 1,
            Opcode::G_CONCAT_VECTORS if !ir.ty(reg).is_scalable() => ir.ty(ir.reg(def, 1)?).lanes(),
            _ => return None,
        };
        (reg, index) = (ir.reg(def, 1 + (index / each) as usize)?, index % each);
    }
    None
}

/// One lane of an integer constant.
#[inline]
fn int_lane(ir: &impl Ir, reg: Reg, index: u32) -> Option<Int> {
    match ir.ty(reg) {
        ty if ty.is_vector() => Some(ir.int(lane(ir, reg, index)?)?.zext(ty.element_bits())),
        _ => ir.int(reg),
    }
}

/// The encoding of one lane of a float constant, if that has the IEEE format of the lane's width.
fn float_lane(ir: &impl Ir, reg: Reg, index: u32) -> Option<u128> {
    let (format, bits) = ir.float(lane(ir, reg, index)?)?;
    (Some(format) == ieee_format(ir.ty(reg).element_bits())).then_some(bits)
}

/// Whether every lane of `reg` is an integer constant, or else a float constant.
pub(crate) fn is_constant(ir: &impl Ir, reg: Reg, float: bool) -> bool {
    let ty = ir.ty(reg);
    let mut lanes = 0..if ty.is_scalable() { 1 } else { ty.lanes() };
    lanes.all(|at| {
        if float { float_lane(ir, reg, at).is_some() } else { int_lane(ir, reg, at).is_some() }
    })
}

impl<I: Ir, S: Surroundings> Matched<'_, I, S> {
    #[inline]
    fn operand(&self, arg: Arg, index: u32) -> Option<Operand> {
        match arg {
            Arg::Operand { at } => self.state.operand(self.ir, at),
            Arg::List { at } => self.state.element(self.ir, at, index),
            Arg::Int { value } => Some(Operand::Imm(value)),
            Arg::Inst { inst } => self.state.operand(self.ir, inst.operand(0)),
            Arg::Type { .. } => None,
        }
    }

    #[inline]
    fn reg(&self, arg: Arg, index: u32) -> Option<Reg> {
        self.operand(arg, index)?.reg()
    }

    fn inst(&self, arg: Arg, index: u32) -> Option<Inst> {
        match arg {
            Arg::Inst { inst } => Some(self.state.inst(inst)),
            _ if S::SEES_THROUGH_COPIES => self.ir.def(self.ir.source(self.reg(arg, index)?)),
            _ => self.ir.def(self.reg(arg, index)?),
        }
    }

    #[inline]
    fn ty(&self, arg: Arg, index: u32) -> Option<Type> {
        match arg {
            Arg::Type { ty } => self.state.ty(self.ir, ty),
            _ => Some(self.ir.ty(self.reg(arg, index)?)),
        }
    }

    /// `None` for what is no constant. The operands of a list are scalars, or splats.
    #[inline]
    fn value<N: Number>(&self, arg: Arg, index: u32, is_signed: bool) -> Option<Result<N, Stop>> {
        let ir = self.ir;
        let value = match self.operand(arg, index)? {
            Operand::Reg(reg, _) if matches!(arg, Arg::List { .. }) => {
                ir.splat(reg, gisel_ir::UndefLanes::Refuse)?
            }
            Operand::Reg(reg, _) => int_lane(ir, reg, index)?,
            Operand::Imm(value) => Int::from_i64(64, value),
            Operand::Predicate(predicate) => return Some(Ok((predicate as i64).into())),
            Operand::ShuffleMask(mask) => {
                return Some(Ok(i64::from(*ir.shuffle_mask(mask).get(index as usize)?).into()));
            }
            other => ir.int_operand(other)?,
        };
        Some(N::of_int(&value, is_signed))
    }

    fn float(&self, arg: Arg, index: u32) -> Option<u128> {
        match self.operand(arg, index)? {
            Operand::Reg(reg, _)
                if !(matches!(arg, Arg::List { .. }) && self.ir.ty(reg).is_vector()) =>
            {
                float_lane(self.ir, reg, index)
            }
            Operand::Float { bits, format } if ieee_format(format.bits()) == Some(format) => {
                Some(bits.into())
            }
            _ => None,
        }
    }

    /// A fact that is a small number.
    #[inline]
    fn word(&self, fact: Fact, arg: Arg, index: u32) -> Option<i64> {
        let ir = self.ir;
        Some(match fact {
            Fact::Type => self.ty(arg, index).filter(|ty| !ty.is_none())?.key(),
            Fact::Width => match arg {
                Arg::Type { .. } => self.ty(arg, index)?.element_bits().into(),
                _ => crate::state::width(ir, self.operand(arg, index)?)?.into(),
            },
            Fact::Count => self.extent(arg).filter(|_| matches!(arg, Arg::List { .. }))?.into(),
            Fact::Uses => self.around.use_count(self.reg(arg, index)?)?.into(),
            Fact::Opcode => self.inst(arg, index).map_or(-1, |inst| ir.opcode(inst).0.into()),
            Fact::Flags => ir.flags(self.inst(arg, index)?).bits().into(),
            Fact::MemoryType => {
                Some(ir.memory(self.inst(arg, index)?, 0)?.ty).filter(|ty| !ty.is_none())?.key()
            }
            _ => return None,
        })
    }
}

impl<I: Ir, S: Surroundings> FormulaInputs for Matched<'_, I, S> {
    #[inline]
    fn extent(&self, arg: Arg) -> Option<u32> {
        if let Arg::List { at } = arg {
            return Some(self.state.list(self.ir, at).len() as u32);
        }
        match self.operand(arg, 0)? {
            Operand::Reg(reg, _) => Some(self.ir.ty(reg))
                .filter(|ty| ty.is_vector() && !ty.is_scalable())
                .map(Type::lanes),
            Operand::ShuffleMask(mask) => Some(self.ir.shuffle_mask(mask).len() as u32),
            _ => None,
        }
    }

    #[inline]
    fn fact<N: Number>(&self, fact: Fact, arg: Arg, index: u32, inputs: &[i64]) -> Result<N, Stop> {
        let found = match fact {
            Fact::Value | Fact::Unsigned => self.value(arg, index, fact == Fact::Value),
            Fact::FloatBits => self.float(arg, index).map(|bits| {
                N::of_int(&Int::from_words(128, &[bits as u64, (bits >> 64) as u64]), false)
            }),
            _ if fact.needs_analysis() => {
                self.reg(arg, index).map(|reg| self.around.analyse(fact, reg, inputs))
            }
            _ => self.word(fact, arg, index).map(|word| Ok(word.into())),
        };
        found.unwrap_or(Err(Stop::NoValue))
    }

    fn is_same(&self, args: [Arg; 2], index: u32) -> Option<bool> {
        let (ir, a, b) = (self.ir, self.operand(args[0], index)?, self.operand(args[1], index)?);
        let Some((a, b)) = a.reg().zip(b.reg()) else { return Some(a.same_as(b)) };
        let splat = |reg| ir.splat(reg, gisel_ir::UndefLanes::Refuse);
        Some(
            ir.source(a) == ir.source(b)
                || ir.ty(a) == ir.ty(b) && splat(a).is_some_and(|a| Some(a) == splat(b)),
        )
    }

    fn answer(&self, question: Question, inputs: &[i64]) -> Option<i64> {
        self.around.answer(question, inputs)
    }

    fn has_feature(&self, name: &str) -> bool {
        self.around.has_feature(name)
    }
}
