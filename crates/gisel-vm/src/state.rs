//! What a match has recorded, and how the bytecode's references read it.

use crate::args::ArgValue;
use crate::formula::{Matched, Selection, plain_operand};
use crate::{Args, Inst, Ir, Operand, Operands, Query, Reg, RegMode};
use alloc::{boxed::Box, vec::Vec};
use gisel_bytecode::{
    Arg, ExprId, Inputs, MAX_COMPLEX_SLOTS, MAX_SLOTS, Place, Render, Slot, TypeRef,
};
use gisel_ir::{Feature, Features, Flags, RegFlags, SubReg, Type};

use crate::link::Program;
use crate::memo::Memo;

/// The interpreter's registers. They are made once and reused, so matching allocates nothing.
#[derive(Debug)]
pub struct State {
    pub(crate) insts: [Inst; MAX_SLOTS],
    /// See [`facts`](crate::facts).
    pub(crate) facts: u32,
    /// The root's first operand, if that is a virtual register. Only selection sets it.
    pub(crate) first: Option<Reg>,
    pub(crate) complexes: Box<[Operands; MAX_COMPLEX_SLOTS]>,
    /// Has one argument, to be replaced for each hook that takes no more.
    pub(crate) argument: Box<Args>,
    /// Only selection uses it.
    pub(crate) memo: Memo,
}

impl Default for State {
    fn default() -> State {
        let (complexes, mut argument, memo) = <(_, Box<Args>, _)>::default();
        argument.0.push(ArgValue::Inst(Inst(0)));
        State { insts: [Inst(0); MAX_SLOTS], facts: 0, first: None, complexes, argument, memo }
    }
}

impl State {
    /// Starts a match at `root`, for a combine table or for checks that are run one by one.
    #[inline]
    pub fn begin(&mut self, root: Inst) {
        self.insts[0] = root;
    }

    /// A matched instruction.
    #[inline]
    pub fn inst(&self, slot: Slot) -> Inst {
        self.insts[usize::from(slot.0)]
    }

    /// A matched operand.
    #[inline(always)]
    pub fn operand(&self, ir: &impl Ir, at: Place) -> Option<Operand> {
        let inst = self.inst(at.inst);
        if at.operand == Place::LAST {
            crate::interpreter::rare();
            return ir.operand(inst, ir.num_operands(inst).checked_sub(1)?);
        }
        ir.operand(inst, at.operand.into())
    }

    /// A matched operand that is a virtual register.
    #[inline(always)]
    pub fn reg(&self, ir: &impl Ir, at: Place) -> Option<Reg> {
        self.operand(ir, at)?.reg()
    }

    /// The type that a rule names.
    pub fn ty(&self, ir: &impl Ir, ty: TypeRef) -> Option<Type> {
        Some(match ty {
            TypeRef::Fixed { ty } => ty,
            TypeRef::Of { at } => ir.ty(self.reg(ir, at)?),
            TypeRef::ElementOf { at } => ir.ty(self.reg(ir, at)?).element(),
            // The driver that made it knows it.
            TypeRef::Made { .. } => return None,
        })
    }

    /// The number that an operand stands for in an expression.
    #[inline(always)]
    pub fn value(&self, ir: &impl Ir, at: Place) -> Option<i64> {
        match self.operand(ir, at) {
            Some(Operand::Imm(value) | Operand::Int { value, .. }) => Some(value),
            Some(Operand::Predicate(predicate)) => Some(predicate as i64),
            _ => indirect_value(ir, self, at),
        }
    }

    /// The arguments for a hook; `None` if an operand is missing.
    #[inline]
    pub fn args(&self, ir: &impl Ir, args: &[Arg], out: &mut Args) -> Option<()> {
        out.0.clear();
        args.iter().try_for_each(|arg| {
            let value = match *arg {
                Arg::Inst { inst } => ArgValue::Inst(self.inst(inst)),
                Arg::Operand { at } | Arg::List { at } => {
                    ArgValue::Operand(as_input(self.operand(ir, at)?))
                }
                Arg::Int { value } => ArgValue::Operand(Operand::Imm(value)),
                Arg::Type { ty } => ArgValue::Type(self.ty(ir, ty)?),
            };
            out.0.try_push(value).ok()
        })
    }

    /// The value of one of the table's expressions.
    pub fn evaluate(
        &self,
        program: &Program,
        ir: &impl Ir,
        expr: ExprId,
        args: &[Arg],
    ) -> Option<i64> {
        let inputs = ExprInputs { state: self, ir, args, features: program.features() };
        self.memo.evaluate(program, expr, &inputs)
    }

    /// The flags that all of `slots` have; none if there are no slots.
    #[inline]
    pub fn common_flags(&self, ir: &impl Ir, slots: &[Slot]) -> Flags {
        slots.iter().map(|&slot| ir.flags(self.inst(slot))).reduce(|a, b| a & b).unwrap_or_default()
    }

    /// Appends what `render` yields, with registers as inputs. It fails if an operand is missing or
    /// of the wrong kind, and on what only a driver can render: complex patterns and hooks.
    #[inline]
    pub fn render(
        &self,
        program: &Program,
        ir: &impl Ir,
        temps: &[Reg],
        render: &Render,
        out: &mut Vec<Operand>,
    ) -> Option<()> {
        if let Render::CopyRemaining { at } = *render {
            out.extend(ir.operands(self.inst(at.inst)).skip(at.operand.into()).map(as_input));
            return Some(());
        }
        out.push(match *render {
            Render::Temp { temp, sub, flags } => {
                Operand::Reg(*temps.get(usize::from(temp.0))?, RegMode::new(flags, sub))
            }
            _ => self.render_one(program, ir, render)?,
        });
        Some(())
    }

    /// What a render yields, if that is one operand and no temporary.
    pub(crate) fn render_one(
        &self,
        program: &Program,
        ir: &impl Ir,
        render: &Render,
    ) -> Option<Operand> {
        Some(match *render {
            Render::Copy { at } => as_input(self.operand(ir, at)?),
            Render::CopySubReg { at, sub } => Operand::part(self.reg(ir, at)?, sub),
            Render::CopyOrZero { at, zero } => match self.operand(ir, at)? {
                Operand::Reg(reg, _) if ir.constant(reg) == Some(0) => zero.into(),
                operand => as_input(operand),
            },
            Render::ConstantAsImm { at } => Operand::Imm(self.value(ir, at)?),
            Render::CopyWithFlags { at, flags } => {
                crate::Symbol { flags, ..self.operand(ir, at)?.symbol()? }.into()
            }
            Render::Int { ty, value } => Operand::int(value, self.ty(ir, ty)?.element_bits()),
            Render::Expr { value, ref args } => {
                Operand::Imm(self.evaluate(program, ir, value, args)?)
            }
            Render::Value { form, ref value } => {
                let inputs = Matched { ir, state: self, around: &Selection(program, &|_| None) };
                plain_operand(form, value.single_value::<i128>(&inputs).ok()?)?
            }
            _ => fixed_operand(render)?,
        })
    }
}

/// What a render yields, if that does not depend on the match.
pub(crate) fn fixed_operand(render: &Render) -> Option<Operand> {
    Some(match *render {
        Render::Imm { value } => Operand::Imm(value),
        Render::Predicate { predicate } => predicate.into(),
        Render::Intrinsic { intrinsic } => Operand::Intrinsic(intrinsic),
        Render::PhysReg { reg, flags } => Operand::PhysReg(reg, RegMode::new(flags, SubReg::NONE)),
        Render::SubRegIndex { sub } => sub.into(),
        _ => return None,
    })
}

#[cold]
fn indirect_value(ir: &impl Ir, state: &State, at: Place) -> Option<i64> {
    match state.operand(ir, at)? {
        Operand::Reg(reg, _) => ir.constant_or_splat(reg),
        Operand::Float { bits, .. } => Some(bits as i64),
        _ => None,
    }
}

/// A matched operand as a new instruction reads it. Whether it was the last use is lost in the move.
#[inline]
pub(crate) fn as_input(mut operand: Operand) -> Operand {
    if let Operand::Reg(_, mode) | Operand::PhysReg(_, mode) = &mut operand {
        *mode = RegMode::new(mode.flags & RegFlags::UNDEF, mode.sub);
    }
    operand
}

/// The bits of a constant, or of one lane of a register; 64 for an immediate.
#[inline]
pub(crate) fn width(ir: &impl Ir, operand: Operand) -> Option<u32> {
    match operand {
        Operand::Reg(reg, _) => Some(ir.ty(reg).element_bits()),
        Operand::Int { bits, .. } | Operand::WideInt { bits, .. } => Some(bits),
        Operand::Float { format, .. } | Operand::WideFloat { format, .. } => Some(format.bits()),
        Operand::Imm(_) => Some(64),
        _ => None,
    }
}

struct ExprInputs<'a, I> {
    state: &'a State,
    ir: &'a I,
    args: &'a [Arg],
    features: &'a Features,
}

impl<I: Ir> Inputs for ExprInputs<'_, I> {
    #[inline(always)]
    fn value(&self, arg: u8) -> Option<i64> {
        match *self.args.get(usize::from(arg))? {
            Arg::Operand { at } => self.state.value(self.ir, at),
            Arg::Int { value } => Some(value),
            Arg::Inst { .. } | Arg::Type { .. } | Arg::List { .. } => None,
        }
    }

    fn width(&self, arg: u8) -> Option<i64> {
        let bits = match *self.args.get(usize::from(arg))? {
            Arg::Operand { at } => width(self.ir, self.state.operand(self.ir, at)?)?,
            Arg::Int { .. } => 64,
            Arg::Type { ty } => self.state.ty(self.ir, ty)?.element_bits(),
            Arg::Inst { .. } | Arg::List { .. } => return None,
        };
        Some(bits.into())
    }

    fn has(&self, feature: Feature) -> bool {
        self.features.contains(feature)
    }
}
