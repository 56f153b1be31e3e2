//! Comparisons joined by `and` and `or`, done as one CMP and a CCMP for each of the others.
//!
//! A CCMP compares only if the answer is still open, and else sets flags that give the answer
//! under its own condition. So the last comparison's condition is that of the whole chain.

use super::immediates::{arithmetic, negated_arithmetic};
use super::names::Names;
use arrayvec::ArrayVec;
use gisel_vm::{
    Builder, Context, Inst, Ir, Opcode, Operand, Predicate, Query, Refusal, Reg, SelectHost,
};

/// The most comparisons in one chain.
const MAX_LINKS: usize = 8;

/// A condition code. Flipping its low bit inverts it.
#[derive(Clone, Copy)]
struct Condition(i64);

impl Condition {
    fn of(predicate: Predicate) -> Option<Condition> {
        use Predicate::*;
        Some(Condition(match predicate {
            Eq | FOeq => 0,
            Ne | FUne => 1,
            Uge => 2,
            Ult => 3,
            FOlt => 4,
            FUge => 5,
            FUno => 6,
            FOrd => 7,
            Ugt | FUgt => 8,
            Ule | FOle => 9,
            Sge | FOge => 10,
            Slt | FUlt => 11,
            Sgt | FOgt => 12,
            Sle | FUle => 13,
            _ => return None,
        }))
    }

    /// The condition for this one having the value `holds`.
    fn being(self, holds: bool) -> Condition {
        Condition(self.0 ^ i64::from(!holds))
    }

    /// Flags under which it holds.
    fn flags(self) -> i64 {
        const NEGATIVE: i64 = 8;
        const ZERO: i64 = 4;
        const CARRY: i64 = 2;
        const OVERFLOW: i64 = 1;
        match self.0 {
            0 | 13 => ZERO,
            2 | 8 => CARRY,
            4 | 11 => NEGATIVE,
            6 => OVERFLOW,
            _ => 0,
        }
    }
}

#[derive(Clone, Copy)]
struct Link {
    condition: Condition,
    left: Reg,
    right: Reg,
    floats: bool,
    /// Whether `and` joins it to the comparisons before it.
    both: bool,
}

fn comparison(ir: &impl Ir, reg: Reg) -> Option<Inst> {
    ir.def(reg).filter(|&def| matches!(ir.opcode(def), Opcode::G_ICMP | Opcode::G_FCMP))
}

/// The comparisons, from the last to the first.
pub(super) struct Chain(ArrayVec<Link, MAX_LINKS>);

impl Chain {
    /// The chain that computes `value`, if nothing else needs a part of it.
    pub(super) fn of<H: Ir>(cx: &Context<'_, H>, mut value: Reg) -> Option<Chain> {
        let link = |reg: Reg, both: bool| {
            let def = comparison(&**cx, reg)?;
            let condition = Condition::of(cx.operand(def, 1)?.predicate()?)?;
            let (left, right) = (cx.reg(def, 2)?, cx.reg(def, 3)?);
            let fits = !cx.ty(left).is_vector() && matches!(cx.ty(left).bits(), 32 | 64);
            let floats = cx.opcode(def) == Opcode::G_FCMP;
            (fits && cx.use_count(reg) == 1).then_some(Link {
                condition,
                left,
                right,
                floats,
                both,
            })
        };
        let mut links = ArrayVec::new();
        loop {
            let def = cx.def(value).filter(|&def| def == cx.root() || cx.use_count(value) == 1)?;
            let both = match cx.opcode(def) {
                Opcode::G_AND => true,
                Opcode::G_OR => false,
                _ => return links.try_push(link(value, true)?).ok().map(|()| Chain(links)),
            };
            let (a, b) = (cx.reg(def, 1)?, cx.reg(def, 2)?);
            let (last, rest) = link(b, both).zip(Some(a)).or_else(|| link(a, both).zip(Some(b)))?;
            links.try_push(last).ok()?;
            value = rest;
        }
    }

    /// Sets the flags.
    pub(super) fn emit<H: SelectHost>(
        &self,
        names: &Names,
        builder: &mut Builder<'_, H>,
    ) -> Result<(), Refusal> {
        let mut so_far: Option<Condition> = None;
        for link in self.0.iter().rev() {
            match so_far {
                None => link.compare(names, builder)?,
                Some(so_far) => link.compare_if(names, builder, so_far.being(link.both))?,
            }
            so_far = Some(link.condition);
        }
        Ok(())
    }
}

/// The condition code for the chain that defines `value` being `holds`.
///
/// The chain has been built by now, which has changed the use counts, so this asks for none. Only
/// a comparison can be a last link, and the second input is tried first.
pub(super) fn condition(ir: &impl Ir, value: Reg, holds: bool) -> Option<i64> {
    let join = ir.def(value)?;
    let compare = |input| comparison(ir, ir.reg(join, input)?);
    let last = compare(2).or_else(|| compare(1))?;
    Some(Condition::of(ir.operand(last, 1)?.predicate()?)?.being(holds).0)
}

impl Link {
    fn compare<H: SelectHost>(
        &self,
        names: &Names,
        builder: &mut Builder<'_, H>,
    ) -> Result<(), Refusal> {
        let wide = builder.ty(self.left).bits() == 64;
        if self.floats {
            let opcode = if wide { names.fcmp_d } else { names.fcmp_s };
            return builder.build(opcode.get()?, &[self.left.into(), self.right.into()]);
        }
        let (class, [registers, minus, plus]) = if wide {
            (names.gpr64, [names.cmp_x, names.cmp_imm_x, names.cmn_imm_x])
        } else {
            (names.gpr32, [names.cmp_w, names.cmp_imm_w, names.cmn_imm_w])
        };
        let constant = builder.constant(self.right);
        let immediate = (constant.and_then(arithmetic).zip(Some(minus)))
            .or(constant.and_then(negated_arithmetic).zip(Some(plus)));
        let left = self.left.into();
        match immediate {
            Some(([field, shift], opcode)) => {
                builder.compute(opcode.get()?, class.get()?, &[left, field.into(), shift.into()])
            }
            None => builder.compute(registers.get()?, class.get()?, &[left, self.right.into()]),
        }
        .map(drop)
    }

    fn compare_if<H: SelectHost>(
        &self,
        names: &Names,
        builder: &mut Builder<'_, H>,
        open: Condition,
    ) -> Result<(), Refusal> {
        let wide = builder.ty(self.left).bits() == 64;
        let [registers, minus, plus] = if wide {
            [names.ccmp_x, names.ccmp_imm_x, names.ccmn_imm_x]
        } else {
            [names.ccmp_w, names.ccmp_imm_w, names.ccmn_imm_w]
        };
        let (opcode, right): (_, Operand) = match builder.constant(self.right) {
            _ if self.floats => {
                (if wide { names.fccmp_d } else { names.fccmp_s }, self.right.into())
            }
            Some(value @ 0..32) => (minus, value.into()),
            Some(value @ -31..0) => (plus, (-value).into()),
            _ => (registers, self.right.into()),
        };
        let settled = self.condition.being(!self.both).flags();
        builder.build(opcode.get()?, &[self.left.into(), right, settled.into(), open.0.into()])
    }
}
