//! The code that the rules call. It knows the function only through gisel's traits.

use crate::x64::{self, opcode};
use cranelift_codegen::ir::TrapCode;
use gisel_vm::{Context, Ir, Opcode, Operand, Operands, PhysReg, Query, Refusal, Reg, SelectHost};

/// How many instructions deep an address is taken apart. It bounds the search.
const ADDRESS_DEPTH: u32 = 4;

/// The greatest displacement from a stack slot, which leaves room for the slot's own.
const MAX_SLOT_DISPLACEMENT: u32 = 1 << 30;

/// `base + index * scale + displacement`.
#[derive(Clone, Copy, Default, PartialEq)]
struct Address {
    /// A register or a stack slot.
    base: Option<Operand>,
    index: Option<(Reg, i64)>,
    displacement: i32,
}

impl Address {
    /// For the result of a lead.
    fn of(ir: &impl Ir, pointer: Operand) -> Option<Address> {
        let lead = ir.def(pointer.reg()?)?;
        let base = ir.operand(lead, 1)?;
        let Some(reg) = base.reg() else {
            return Some(Address { base: Some(base), ..Address::default() });
        };
        let start = Address::default().moved(ir.operand(lead, 2)?.imm()?)?;
        let folded = start.plus(ir, reg, ADDRESS_DEPTH).filter(Address::is_encodable);
        folded.or(Some(Address { base: Some(base), ..start }))
    }

    fn is_encodable(&self) -> bool {
        match self.base {
            Some(Operand::Reg(..)) => true,
            Some(_) => self.displacement.unsigned_abs() <= MAX_SLOT_DISPLACEMENT,
            None => self.index.is_some(),
        }
    }

    fn moved(self, by: i64) -> Option<Address> {
        Some(Address { displacement: self.displacement.checked_add(by.try_into().ok()?)?, ..self })
    }

    fn indexed(self, index: Reg, scale: i64) -> Option<Address> {
        let fits = self.index.is_none() && matches!(scale, 1 | 2 | 4 | 8);
        fits.then_some(Address { index: Some((index, scale)), ..self })
    }

    fn based(self, base: Operand) -> Option<Address> {
        match self.base {
            None => Some(Address { base: Some(base), ..self }),
            // A stack slot can only be the base.
            Some(old) => match base.reg() {
                Some(reg) => self.indexed(reg, 1),
                None => Address { base: Some(base), ..self }.indexed(old.reg()?, 1),
            },
        }
    }

    /// Adds the value of `term`, by its parts where there is room for them.
    fn plus(self, ir: &impl Ir, term: Reg, depth: u32) -> Option<Address> {
        let by_parts = |def| {
            let depth = depth.checked_sub(1)?;
            match ir.opcode(def) {
                Opcode::G_CONSTANT => self.moved(ir.operand(def, 1)?.imm()?),
                Opcode::G_FRAME_INDEX => self.based(ir.operand(def, 1)?),
                Opcode::G_ADD => {
                    let (a, b) = (ir.reg(def, 1)?, ir.reg(def, 2)?);
                    let both = |depth| self.plus(ir, a, depth)?.plus(ir, b, depth);
                    both(depth).or_else(|| both(depth.min(1)))
                }
                Opcode::G_MUL => self.indexed(ir.reg(def, 1)?, ir.constant(ir.reg(def, 2)?)?),
                opcode::CL_SHL => {
                    self.indexed(ir.reg(def, 1)?, 1 << (ir.constant(ir.reg(def, 2)?)? & 63))
                }
                _ => None,
            }
        };
        ir.def(term).and_then(by_parts).or_else(|| self.based(term.into()))
    }

    fn operands(self) -> [Operand; 5] {
        let none = Operand::from(PhysReg::NONE);
        let (index, scale) = self.index.map_or((none, 1), |(index, scale)| (index.into(), scale));
        [self.base.unwrap_or(none), scale.into(), index, i64::from(self.displacement).into(), none]
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct X64Hooks;

impl<H: SelectHost> x64::Hooks<H> for X64Hooks {
    fn address(&self, cx: &Context<'_, H>, pointer: Operand, out: &mut Operands) -> Option<()> {
        Address::of(&**cx, pointer)?.operands().into_iter().for_each(|part| out.push(part));
        Some(())
    }

    fn parts(&self, cx: &Context<'_, H>, to: Operand, out: &mut Operands) -> Result<(), Refusal> {
        self.address(cx, to, out).ok_or_else(|| "the operand is no address".into())
    }

    fn is_same_address(&self, cx: &Context<'_, H>, from: Operand, to: Operand) -> bool {
        Address::of(&**cx, from).is_some_and(|from| Some(from) == Address::of(&**cx, to))
    }

    fn division_by_zero(&self, _: &Context<'_, H>, out: &mut Operands) -> Result<(), Refusal> {
        out.push(i64::from(TrapCode::INTEGER_DIVISION_BY_ZERO.as_raw().get()));
        Ok(())
    }

    fn integer_overflow(&self, _: &Context<'_, H>, out: &mut Operands) -> Result<(), Refusal> {
        out.push(i64::from(TrapCode::INTEGER_OVERFLOW.as_raw().get()));
        Ok(())
    }
}
