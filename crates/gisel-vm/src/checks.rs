//! The meaning of each check. The interpreter's loop has quicker forms of the common ones.

use crate::formula::{Matched, Selection, is_constant};
use crate::link::Program;
use crate::memo::Subject;
use crate::state::{State, as_input};
use crate::{Args, Inst, Ir, Operand, Operands, Query, Reg};
use arrayvec::ArrayVec;
use gisel_bytecode::formula::{Goal, Reading};
use gisel_bytecode::{
    Check, Formula, Key, MAX_ARGS, MAX_COMPLEX_SLOTS, Orderings, Place, RuleId, Slot,
};
use gisel_ir::{Bank, Opcode, Target, Type, check_fold, reads_simply};

/// What matching needs from the driver around it.
pub trait Env {
    /// Whether to call [`Env::step`].
    const STEPS: bool = false;
    /// Whether the table is one of combine rules, which have other opcodes in common use.
    const COMBINES: bool = false;

    /// The function.
    type Ir: Ir;

    /// The function.
    fn ir(&self) -> &Self::Ir;

    /// How many operands read `reg`, debug values aside.
    fn use_count(&self, reg: Reg) -> u32;

    /// Runs a predicate hook, by the number that binding gave it.
    fn predicate(&mut self, hook: u32, args: &Args) -> bool;

    /// Runs any check. A driver may pass on a copy of itself, so that its own can stay in registers.
    #[inline(always)]
    fn holds(&mut self, program: &Program, state: &mut State, check: &Check, next: Next) -> bool
    where
        Self: Sized,
    {
        state.holds(program, self, check, next)
    }

    /// Runs a complex pattern.
    fn complex(&mut self, _hook: u32, _operand: Operand, _out: &mut Operands) -> bool {
        false
    }

    /// Whether a formula holds. A selection rule's has no analyses, and no number past 128 bits.
    fn satisfies(&mut self, program: &Program, state: &State, formula: &Formula) -> bool {
        let around = &Selection(program, &|reg| Some(self.use_count(reg)));
        formula.holds::<i128>(&Matched { ir: self.ir(), state, around }) == Ok(true)
    }

    /// See [`Formula::reading`].
    fn reading(
        &mut self,
        program: &Program,
        state: &State,
        formula: &Formula,
        goal: Goal,
    ) -> Option<Reading> {
        let around = &Selection(program, &|reg| Some(self.use_count(reg)));
        formula.reading::<i128>(&Matched { ir: self.ir(), state, around }, goal)
    }

    /// Whether the target calls `opcode` legal at these types.
    fn is_legal(&self, opcode: Opcode, types: &[Type]) -> bool;

    /// A rule with an unbound hook has passed every check that could be made.
    fn passed_over(&mut self, _rule: RuleId) {}

    /// The opcode at `pc` is about to run; see [`Program::show_op`].
    fn step(&mut self, _pc: u32) {}
}

/// The slots that a check fills, if it records an instruction or a complex pattern.
#[derive(Clone, Copy, Debug)]
pub struct Next {
    /// For an instruction.
    pub slot: u8,
    /// For a complex pattern.
    pub complex: u8,
}

impl Next {
    /// At the start of a rule.
    pub const FIRST: Next = Next { slot: 1, complex: 0 };

    /// The slots for the check after `check`.
    pub fn after(self, check: &Check) -> Next {
        Next {
            slot: self.slot.wrapping_add(check.records().is_some().into()),
            complex: self.complex + u8::from(matches!(check, Check::Complex { .. })),
        }
    }
}

/// The bank of a virtual or physical register.
#[inline]
pub(crate) fn bank_of(ir: &impl Ir, target: &Target, operand: Operand) -> Option<Bank> {
    match operand {
        Operand::Reg(reg, _) => ir.bank(reg),
        Operand::PhysReg(reg, _) => target.class_bank(target.reg_class(reg)?),
        _ => None,
    }
}

impl State {
    /// The value that a switch on `key` sees.
    #[inline(never)]
    pub fn key(&self, ir: &impl Ir, target: &Target, key: Key) -> Option<i64> {
        Some(match key {
            Key::Opcode { inst } => ir.opcode(self.inst(inst)).0.into(),
            Key::NumOperands { inst } => ir.num_operands(self.inst(inst)) as i64,
            Key::Type { at } => ir.ty(self.reg(ir, at)?).key(),
            Key::Shape { at } => ir.ty(self.reg(ir, at)?).shape_key(),
            Key::Bank { at } => bank_of(ir, target, self.operand(ir, at)?)?.0.into(),
            Key::Literal { at } => self.operand(ir, at)?.imm()?,
            Key::Constant { at } => ir.constant_or_splat(self.reg(ir, at)?)?,
            Key::Predicate { at } => self.operand(ir, at)?.predicate()? as i64,
            Key::Intrinsic { at } => match self.operand(ir, at)? {
                Operand::Intrinsic(intrinsic) => intrinsic.0 as i64,
                _ => return None,
            },
            Key::MemorySize { inst } => self.memory_size(ir, inst)?,
        })
    }

    /// Runs one check of `program`'s table. One whose hook is unbound fails.
    #[inline(always)]
    pub fn holds<E: Env>(
        &mut self,
        program: &Program,
        env: &mut E,
        check: &Check,
        next: Next,
    ) -> bool {
        let relates = matches!(
            check,
            Check::SameType { .. } | Check::SameThroughCopies { .. } | Check::CanReplace { .. }
        );
        let answer = if E::COMBINES && relates {
            self.relates(env.ir(), check)
        } else {
            self.test(program, env, check, next)
        };
        answer == Some(true)
    }

    /// Runs one of the program's checks, whose formula [is of constants](crate::memo::is_of_constants).
    #[inline(never)]
    pub(crate) fn holds_of_constants(&self, program: &Program, ir: &impl Ir, check: u32) -> bool {
        let Check::Where { formula } = &program.checks[check as usize] else { return false };
        let inputs = Matched { ir, state: self, around: &Selection(program, &|_| None) };
        let compute = || Some(formula.holds::<i128>(&inputs).ok()?.into());
        self.remembered(ir, Subject::Check(check), formula, compute) == Some(1)
    }

    /// The checks that combine rules most often start with, which are spared the jump of a wide `match`.
    #[inline(always)]
    fn relates(&self, ir: &impl Ir, check: &Check) -> Option<bool> {
        Some(match *check {
            Check::SameType { at, other } => {
                ir.ty(self.reg(ir, at)?) == ir.ty(self.reg(ir, other)?)
            }
            Check::SameThroughCopies { at, other } => match (self.reg(ir, at), self.reg(ir, other))
            {
                (Some(a), Some(b)) => ir.source(a) == ir.source(b),
                _ => self.operand(ir, at)?.same_as(self.operand(ir, other)?),
            },
            Check::CanReplace { old, new } => {
                can_replace(ir, self.reg(ir, old)?, self.reg(ir, new)?)
            }
            _ => return None,
        })
    }

    #[inline(never)]
    fn test(
        &mut self,
        program: &Program,
        env: &mut impl Env,
        check: &Check,
        next: Next,
    ) -> Option<bool> {
        let (ir, target) = (env.ir(), program.table().target());
        let ty = |at: Place| self.reg(ir, at).map(|reg| ir.ty(reg));
        let access = |inst: Slot| ir.memory(self.inst(inst), 0);
        Some(match *check {
            Check::Record { at } => self.record(next, ir.def(self.reg(ir, at)?)?),
            Check::RecordThroughCopies { at } => {
                self.record(next, ir.def(ir.source(self.reg(ir, at)?))?)
            }
            Check::Features { test } => self.evaluate(program, ir, test, &[])? != 0,
            Check::OperandRange { inst, least, most } => {
                (least as usize..=most as usize).contains(&ir.num_operands(self.inst(inst)))
            }
            Check::Pointer { at, bits } => {
                ty(at)?.is_pointer() && (bits == 0 || ty(at)?.element_bits() == bits)
            }
            Check::IsImm { at } => matches!(self.operand(ir, at)?, Operand::Imm(_)),
            Check::IsBlock { at } => matches!(self.operand(ir, at)?, Operand::Block(_)),
            Check::IsReg { at } => self.reg(ir, at).is_some(),
            Check::SameOperand { at, other } => {
                self.operand(ir, at)?.same_as(self.operand(ir, other)?)
            }
            Check::SameType { .. } | Check::SameThroughCopies { .. } | Check::CanReplace { .. } => {
                self.relates(ir, check)?
            }
            Check::OneUse { at } => env.use_count(self.reg(ir, at)?) == 1,
            Check::NoUse { at } => env.use_count(self.reg(ir, at)?) == 0,
            Check::SafeToFold { inst } => {
                let (inst, root) = (self.inst(inst), self.inst(Slot::ROOT));
                check_fold(ir, target, |reg| env.use_count(reg), inst, root).is_ok()
            }
            Check::BuildVectorOf { at, value } => {
                let wanted = Operand::int(value, ty(at)?.element_bits()).imm();
                ir.lane_constant(self.reg(ir, at)?, true) == wanted
            }
            Check::MemoryFills { inst, at } => self.memory_bits(ir, inst)? == ty(at)?.bits(),
            Check::MemoryNarrower { inst, at } => self.memory_bits(ir, inst)? < ty(at)?.bits(),
            Check::MemoryAlign { inst, bytes } => {
                1 << access(inst)?.align_log2.min(63) >= u64::from(bytes)
            }
            Check::AddressSpace { inst, ref spaces } => {
                spaces.contains(&access(inst)?.address_space)
            }
            Check::Ordering { inst, allowed } => self.is_ordered(ir, inst, allowed),
            Check::SimpleMemory { inst } => reads_simply(ir, self.inst(inst)),
            Check::Flags { inst, set, clear } => {
                let flags = ir.flags(self.inst(inst));
                flags.contains(set) && !flags.intersects(clear)
            }
            Check::Legal { opcode, ref types } => {
                let types = types.iter().map(|&ty| self.ty(ir, ty));
                env.is_legal(opcode, &types.collect::<Option<ArrayVec<Type, MAX_ARGS>>>()?)
            }
            Check::Expr { test, ref args } => self.evaluate(program, ir, test, args)? != 0,
            Check::Where { ref formula } => env.satisfies(program, self, formula),
            Check::IsConstant { at, float } => is_constant(ir, self.reg(ir, at)?, float),
            Check::Defines { .. } => false,
            Check::Hook { hook, ref args } => {
                let mut values = Args::default();
                self.args(ir, args, &mut values)?;
                env.predicate(program.bound(hook)?, &values)
            }
            Check::Complex { hook, at } => {
                self.complex(env, program.bound(hook)?, at, next.complex)
            }
            Check::Opcode { .. }
            | Check::NumOperands { .. }
            | Check::Type { .. }
            | Check::Shape { .. }
            | Check::Bank { .. }
            | Check::Literal { .. }
            | Check::Constant { .. }
            | Check::Predicate { .. }
            | Check::Intrinsic { .. }
            | Check::MemorySize { .. } => {
                let (key, value) = check.as_case()?;
                self.key(ir, target, key)? == value
            }
        })
    }

    fn record(&mut self, next: Next, inst: Inst) -> bool {
        self.insts[usize::from(next.slot)] = inst;
        true
    }

    #[inline(always)]
    pub(crate) fn complex(&mut self, env: &mut impl Env, hook: u32, at: Place, slot: u8) -> bool {
        let Some(operand) = self.operand(env.ir(), at) else { return false };
        let out = &mut self.complexes[usize::from(slot) % MAX_COMPLEX_SLOTS];
        out.clear();
        env.complex(hook, as_input(operand), out)
    }

    #[inline]
    fn is_ordered(&self, ir: &impl Ir, inst: Slot, allowed: Orderings) -> bool {
        let mut index = 0;
        while let Some(access) = ir.memory(self.inst(inst), index) {
            if !allowed.contains(access.ordering) {
                return false;
            }
            index += 1;
        }
        index != 0
    }

    /// A scalable access has no one width.
    #[inline]
    fn memory_size(&self, ir: &impl Ir, inst: Slot) -> Option<i64> {
        let ty = ir.memory(self.inst(inst), 0)?.ty;
        (!ty.is_none() && !ty.is_scalable()).then(|| ty.bits() as i64)
    }

    fn memory_bits(&self, ir: &impl Ir, inst: Slot) -> Option<u64> {
        let ty = ir.memory(self.inst(inst), 0)?.ty;
        (!ty.is_none()).then(|| ty.bits())
    }
}

/// Whether every use of `old` could read `new` instead.
#[inline(always)]
pub(crate) fn can_replace(ir: &impl Ir, old: Reg, new: Reg) -> bool {
    ir.ty(old) == ir.ty(new)
        && (ir.bank(old).is_none() || ir.bank(old) == ir.bank(new))
        && (ir.class(old).is_none() || ir.class(old) == ir.class(new))
}
