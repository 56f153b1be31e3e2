//! Narrow loads that are shifted and or-ed into one value become one load.

use super::loads::Load;
use super::numbers::amount;
use crate::{Constants, Helpers, Position, Rewrite};
use arrayvec::ArrayVec;
use gisel_vm::{Args, Ir, Opcode, Reg, Type};

/// The most loads that are joined.
const MAX_PARTS: usize = 16;

pub(super) fn register(helpers: &mut Helpers) {
    helpers.add("matchLoadOrCombine", join_loads);
}

/// One load, and where its bits go.
struct Part {
    load: Load,
    shift: u32,
    base: Reg,
    offset: i64,
}

impl Part {
    /// `zext(load(base + offset)) << shift`, in which each step has one use.
    fn of(cx: &Rewrite<'_>, reg: Reg) -> Option<Part> {
        let (value, shift) = match cx.defined_by(reg, Opcode::G_SHL) {
            Some([_, value, by]) => (value, amount(cx, by, cx.ty(reg).element_bits())?),
            None => (reg, 0),
        };
        let extended = cx.defined_by(value, Opcode::G_ZEXT).map(|[_, narrow]| narrow);
        let load = Load::of(cx, extended.unwrap_or(value))?;
        let fills = load.access.ty.bits() == cx.ty(load.result).bits();
        let zero_above = load.opcode == Opcode::G_ZEXTLOAD || (extended.is_some() && fills);
        let alone =
            [reg, value, extended.unwrap_or(value)].into_iter().all(|step| cx.has_one_use(step));
        let displaced = cx
            .defined_by(load.address, Opcode::G_PTR_ADD)
            .and_then(|[_, base, by]| Some((base, cx.int(by)?.to_i64()?)));
        let (base, offset) = displaced.unwrap_or((load.address, 0));
        (zero_above && alone && load.access.is_simple()).then_some(Part {
            load,
            shift,
            base,
            offset,
        })
    }
}

fn parts(cx: &Rewrite<'_>) -> Option<ArrayVec<Part, MAX_PARTS>> {
    let [_, a, b] = cx.regs(cx.root())?;
    let (mut pending, mut parts) = (ArrayVec::<Reg, MAX_PARTS>::from_iter([a, b]), ArrayVec::new());
    while let Some(reg) = pending.pop() {
        match cx.defined_by(reg, Opcode::G_OR).filter(|_| cx.has_one_use(reg)) {
            Some([_, a, b]) => pending.try_extend_from_slice(&[a, b]).ok()?,
            None => parts.try_push(Part::of(cx, reg)?).ok()?,
        }
    }
    Some(parts)
}

fn join_loads(cx: &mut Rewrite<'_>, _: &Args) -> Option<()> {
    let ty = cx.regs(cx.root()).map(|[dst]| cx.ty(dst)).filter(|ty| ty.is_scalar())?;
    let mut parts = parts(cx)?;
    parts.sort_unstable_by_key(|part| part.offset);
    let (first, count) = (parts.first()?, parts.len() as u32);
    let bits = u32::try_from(first.load.access.ty.bits()).ok().filter(|bits| bits % 8 == 0)?;
    let memory = Type::scalar(
        bits.checked_mul(count)
            .filter(|&all| all.is_power_of_two() && all <= ty.element_bits().min(64))?,
    );
    let in_a_row = (0..).zip(&parts).all(|(at, part)| {
        (part.base, part.load.access.ty.bits()) == (first.base, bits.into())
            && part.offset.checked_sub(first.offset) == Some(at * i64::from(bits / 8))
    });
    let rising = (0..).zip(&parts).all(|(at, part)| part.shift == at * bits);
    let falling = (0..).zip(parts.iter().rev()).all(|(at, part)| part.shift == at * bits);
    let swapped = rising == cx.lowering().is_big_endian();
    (in_a_row && (rising || falling)).then_some(())?;
    // Without an instruction for it, a swap is as long as the loads that it would replace.
    (!swapped || (bits == 8 && memory == ty && cx.is_legal(Opcode::G_BSWAP, &[ty])))
        .then_some(())?;

    let loads = || parts.iter().map(|part| part.load.inst);
    let last = loads().reduce(|a, b| if cx.dominates(a, b) { b } else { a })?;
    loads().all(|load| load == last || cx.can_sink(load, last)).then_some(())?;
    cx.place(Position::Before(last));
    let opcode = if memory == ty { Opcode::G_LOAD } else { Opcode::G_ZEXTLOAD };
    let value = first.load.build_part(cx, opcode, ty, 0, memory)?;
    let value = if swapped { cx.build(Opcode::G_BSWAP, ty, [value]) } else { value };
    cx.replace_root(value)
}
