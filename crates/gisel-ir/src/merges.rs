//! The copies that selection leaves and nothing needs.

use crate::{Ir, Operand, Reg, RegFlags, RegMode, SubReg};
use alloc::vec::Vec;
use core::hint::select_unpredictable;

/// Pairs of registers that are joined by a `COPY` and have one class, so that one can serve for both.
#[derive(Debug, Default)]
pub struct RegMerges {
    /// The result and the source of each copy between whole virtual registers.
    copies: Vec<(Reg, Reg)>,
    /// What each register becomes; empty if nothing merges.
    into: Vec<Reg>,
    /// For each register whether that is another. Its length is a power of two, which spares a bounds check.
    is_merged: Vec<bool>,
    partial: bool,
}

impl RegMerges {
    /// Whether no copy can go.
    pub fn is_empty(&self) -> bool {
        self.copies.is_empty()
    }

    /// The results of the copies that can go.
    pub fn merged(&self) -> impl Iterator<Item = Reg> {
        self.copies.iter().map(|&(result, _)| result)
    }

    /// The register to use for `reg` once all those copies are gone.
    #[inline]
    pub fn resolve(&self, reg: Reg) -> Reg {
        self.into.get(reg.index()).copied().unwrap_or(reg)
    }

    /// Gives each register among `operands` the one to use for it.
    pub fn rename(&self, operands: &mut [Operand]) {
        let Some(mask) = self.is_merged.len().checked_sub(1) else { return };
        // Few operands change, and no branch can predict which, so they are first marked without one.
        // What is no register is looked up as the last entry, which is false.
        for some in operands.chunks_mut(u64::BITS as usize) {
            let mut marks = some.iter().rev().fold(0, |marks: u64, operand| {
                let place = select_unpredictable(
                    operand.reg().is_some(),
                    operand.reg().map_or(0, Reg::index),
                    mask,
                );
                marks * 2 + u64::from(self.is_merged[place & mask])
            });
            while let Some(Operand::Reg(reg, _)) = some.get_mut(marks.trailing_zeros() as usize) {
                *reg = self.resolve(*reg);
                marks &= marks - 1;
            }
        }
    }

    /// Whether selection has left an instruction generic, or a register without a class.
    pub fn is_partial(&self) -> bool {
        self.partial
    }

    /// Starts on another function.
    pub fn clear(&mut self) {
        self.copies.clear();
        self.into.clear();
        self.is_merged.clear();
    }

    /// Takes the operands of a `COPY` in the output.
    #[inline]
    pub fn note_copy(&mut self, operands: &[Operand]) {
        if let [Operand::Reg(result, RegMode::DEF), Operand::Reg(source, mode)] = *operands
            && mode.sub == SubReg::NONE
            && !mode.flags.contains(RegFlags::UNDEF)
        {
            self.copies.push((result, source));
        }
    }

    /// Keeps the copies whose classes came out equal. Generic instructions that remain need
    /// `same_type` too.
    pub fn settle(&mut self, ir: &impl Ir, same_type: bool) {
        self.partial = same_type;
        let regs = ir.num_regs();
        self.copies.retain(|&(result, source)| {
            let class = ir.class(result);
            let known = result.index() < regs && source.index() < regs && class.is_some();
            known
                && class == ir.class(source)
                && (!same_type || ir.exact_ty(result) == ir.exact_ty(source))
        });
        if self.copies.is_empty() {
            return;
        }
        let into = &mut self.into;
        into.extend((0..regs as u32).map(Reg));
        // Definitions come first in this order, so chains stay short. A ring of copies, which only
        // unreachable code can hold, keeps one of them.
        self.copies.reverse();
        self.copies.retain(|&(result, source)| {
            let source = root(into, source);
            let joins = source != result && into[result.index()] == result;
            if joins {
                into[result.index()] = source;
            }
            joins
        });
        self.is_merged.resize((regs + 1).next_power_of_two(), false);
        for &(result, _) in &self.copies {
            self.is_merged[result.index()] = true;
            into[result.index()] = root(into, result);
        }
    }
}

fn root(into: &mut [Reg], mut reg: Reg) -> Reg {
    while into[reg.index()] != reg {
        let above = into[into[reg.index()].index()];
        into[reg.index()] = above;
        reg = above;
    }
    reg
}
