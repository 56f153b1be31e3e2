//! Addressing modes: `base + scale * index + displacement`.

use super::names::Names;
use super::symbols;
use gisel_vm::{
    Context, Environment, Inst, Opcode, Operand, PhysReg, Query, Reg, SelectHost, Symbol,
};

/// How many sums of pointers one address takes in.
const MAX_SUMS: usize = 6;
/// The frame adds an object's own offset, so a displacement leaves half of the 32 bits to that.
const MAX_DISPLACEMENT: u64 = 1 << 30;

/// The operands of an access to memory, in their order.
pub(super) type Operands = [Operand; 5];

/// The operands for `base + displacement`.
pub(super) fn based(base: impl Into<Operand>, displacement: impl Into<Operand>) -> Operands {
    [base.into(), 1.into(), PhysReg::NONE.into(), displacement.into(), PhysReg::NONE.into()]
}

#[derive(Clone, Copy, Debug)]
struct Address {
    base: Reg,
    /// A register, and how far it is shifted left.
    index: Option<(Reg, u8)>,
    displacement: i64,
}

impl Address {
    fn displaced(self, by: i64) -> Option<Address> {
        let displacement = self.displacement.checked_add(by)?;
        (displacement.unsigned_abs() < MAX_DISPLACEMENT).then_some(Address { displacement, ..self })
    }
}

/// Finds addresses for the root of one rule.
pub(super) struct Matcher<'a, 'b, H> {
    pub(super) names: &'a Names,
    pub(super) cx: &'a Context<'b, H>,
}

impl<H: SelectHost + Environment> Matcher<'_, '_, H> {
    /// The operands whose sum is `pointer`.
    pub(super) fn of_pointer(&self, pointer: Reg) -> Option<Operands> {
        self.finish(Address { base: pointer, index: None, displacement: 0 })
    }

    /// The same for the result of a `G_PTR_ADD`, which is sure not to be among them.
    pub(super) fn of_sum(&self, sum: Reg) -> Option<Operands> {
        let (cx, def) = (self.cx, self.cx.def(sum)?);
        let start = Address { base: cx.reg(def, 1)?, index: None, displacement: 0 };
        let offset = cx.reg(def, 2)?;
        let displaced = cx.constant(offset).and_then(|by| start.displaced(by));
        self.finish(displaced.unwrap_or_else(|| self.indexed(start, offset)))
    }

    /// Whether to compute `inst` again here, and so keep its inputs alive instead of its result.
    /// What is in another block has mostly been taken out of a loop.
    fn is_worth_folding(&self, inst: Inst) -> bool {
        self.cx.block_of(inst) == self.cx.block_of(self.cx.root())
    }

    /// Takes in the sum that defines the base.
    fn step(&self, address: Address) -> Option<Address> {
        let (cx, sum) = (self.cx, self.cx.def_with(address.base, Opcode::G_PTR_ADD)?);
        let (inner, offset) = (Address { base: cx.reg(sum, 1)?, ..address }, cx.reg(sum, 2)?);
        match cx.constant(offset) {
            Some(by) => inner.displaced(by),
            None => (address.index.is_none() && self.is_worth_folding(sum))
                .then(|| self.indexed(inner, offset)),
        }
    }

    /// Adds `offset` as the index, without a shift or a constant addend that the address can hold.
    fn indexed(&self, address: Address, offset: Reg) -> Address {
        let by_constant = |value, opcode| {
            let def = self.cx.def_with(value, opcode)?;
            Some((self.cx.reg(def, 1)?, self.cx.constant(self.cx.reg(def, 2)?)?))
        };
        let shifted = by_constant(offset, Opcode::G_SHL).filter(|it| (1..=3).contains(&it.1));
        let (index, shift) = shifted.map_or((offset, 0), |(index, by)| (index, by as u8));
        let added = by_constant(index, Opcode::G_ADD).filter(|_| self.cx.use_count(index) == 1);
        let without_addend = added.and_then(|(index, addend)| {
            Address { index: Some((index, shift)), ..address }
                .displaced(addend.checked_mul(1 << shift)?)
        });
        without_addend.unwrap_or(Address { index: Some((index, shift)), ..address })
    }

    fn finish(&self, mut address: Address) -> Option<Operands> {
        for _ in 0..MAX_SUMS {
            let Some(longer) = self.step(address) else { break };
            address = longer;
        }
        let Address { base, index, displacement } = address;
        let none = Operand::from(PhysReg::NONE);
        let (scale, index_operand) =
            index.map_or((1, none), |(index, shift)| (1_i64 << shift, index.into()));
        let operands = |base, displacement| [base, scale.into(), index_operand, displacement, none];

        let def = self.cx.def(self.cx.source(base));
        let Some(symbol) = def.and_then(|def| self.symbol_of(def, displacement)) else {
            let object = def.filter(|&def| self.cx.opcode(def) == Opcode::G_FRAME_INDEX);
            let object = object.and_then(|def| self.cx.operand(def, 1));
            return Some(operands(object.unwrap_or(base.into()), displacement.into()));
        };
        Some(match index {
            None => based(self.names.rip.found()?, symbol),
            // Only a symbol's distance from the code is known, and that mode has no index.
            Some(_) if self.names.pic.is_in(self.cx.features()) => {
                operands(base.into(), displacement.into())
            }
            Some((index, 0)) => based(index, symbol),
            Some(_) => operands(none, symbol.into()),
        })
    }

    /// The symbol whose address `def` gives, plus `offset`, if an instruction can hold that.
    fn symbol_of(&self, def: Inst, offset: i64) -> Option<Symbol> {
        let cx = self.cx;
        matches!(cx.opcode(def), Opcode::G_GLOBAL_VALUE | Opcode::G_CONSTANT_POOL).then_some(())?;
        let symbol = cx.operand(def, 1)?.symbol()?;
        let symbol = Symbol { offset: symbol.offset.checked_add(offset)?, ..symbol };
        symbols::is_near(&**cx, symbol).then_some(symbol)
    }
}
