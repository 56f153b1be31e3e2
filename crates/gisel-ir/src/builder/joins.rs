//! Phis that a front end gives directly, and the blocks that they name.
//!
//! One block of a front end may become several here, as with a switch. The later ones are its
//! *continuations*, and it is their *origin*. A phi has an input for each origin, and
//! [`finish`](FunctionBuilder::finish) gives that to each predecessor that is part of it.

use super::{
    BlockLabel, BlockState, DistantUse, ENTRY, FunctionBuilder, Misuse, Progress, Result, SsaValue,
};
use crate::{
    Block, Dominators, Flags, Inst, Ir, Opcode, Operand, Predecessors, Properties, Register, Type,
};
use alloc::{format, vec, vec::Vec};

/// A phi that waits for its inputs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Phi {
    number: u32,
    value: SsaValue,
}

impl Phi {
    /// Its result.
    pub fn value(self) -> SsaValue {
        self.value
    }
}

#[derive(Debug, Default)]
pub(super) struct DirectPhis {
    phis: Vec<PhiData>,
    inputs: Vec<PhiInput>,
}

#[derive(Clone, Copy, Debug)]
struct PhiData {
    result: SsaValue,
    /// The head of the list of its inputs.
    last_input: Option<u32>,
    /// What it takes from a predecessor for which it has no input.
    otherwise: Option<SsaValue>,
}

#[derive(Clone, Copy, Debug)]
struct PhiInput {
    origin: Block,
    value: SsaValue,
    previous: Option<u32>,
}

impl FunctionBuilder {
    /// A phi at the start of the current block, for a front end that has SSA form already. It needs
    /// an [input](Self::add_incoming) for each predecessor.
    #[inline]
    pub fn phi(&mut self, ty: Type) -> Result<Phi> {
        self.check_result_type(ty)?;
        if self.current == ENTRY {
            return Err(self.misuse(Misuse::Phi, "the entry block can have no phi".into()));
        }
        Ok(self.add_phi(self.current, Register::new(ty).in_bank(self.bank)))
    }

    fn add_phi(&mut self, block: Block, like: Register) -> Phi {
        let value = SsaValue { reg: self.function.add_reg(like), block, owner: self.owner };
        self.phis.phis.push(PhiData { result: value, last_input: None, otherwise: None });
        Phi { number: self.phis.phis.len() as u32 - 1, value }
    }

    /// Says that `phi` is `value` when control comes from the block `from`, or from one of its
    /// [continuations](Self::continuation).
    #[inline]
    pub fn add_incoming(&mut self, phi: Phi, from: BlockLabel, value: SsaValue) -> Result<()> {
        self.owns(from.owner, "block")?;
        let (wanted, found) = (self.type_of(phi.value)?, self.type_of(value)?);
        if wanted != found {
            let message = format!("this phi is {wanted}, but {value} is {found}");
            return Err(self.misuse_at(None, phi.value.block, Misuse::Phi, message));
        }
        self.push_input(phi, self.blocks[from.block.index()].origin, value);
        Ok(())
    }

    /// `origin` may also be one continuation, for which the input then holds alone.
    #[inline]
    pub(super) fn push_input(&mut self, phi: Phi, origin: Block, value: SsaValue) {
        let DirectPhis { phis, inputs } = &mut self.phis;
        let previous = phis[phi.number as usize].last_input.replace(inputs.len() as u32);
        inputs.push(PhiInput { origin, value, previous });
    }

    /// Makes a block that counts as a part of the current one for [phis](Self::add_incoming), and is
    /// laid out with it.
    pub fn continuation(&mut self) -> BlockLabel {
        let (block, origin) = (self.block(), self.blocks[self.current.index()].origin);
        self.blocks[block.block.index()].origin = origin;
        block
    }

    /// Lets `fill` add instructions to `block`, before its terminator if it has one. That suits a
    /// constant for the entry block, or the input of a phi. `fill` must leave the block open.
    #[inline]
    pub fn before_end_of<T>(
        &mut self,
        block: BlockLabel,
        fill: impl FnOnce(&mut FunctionBuilder) -> T,
    ) -> Result<T> {
        self.owns(block.owner, "block")?;
        let (block, current) = (block.block, self.current);
        let BlockState { progress, call_start, .. } = self.blocks[block.index()];
        if progress == Progress::Unvisited {
            return Err(self.misuse(Misuse::Unfinished, format!("bb.{} is not begun", block.0)));
        }
        let last = self.function.last_inst(block);
        let backwards = core::iter::successors(last, |&inst| self.function.prev_inst(inst));
        let is_ending = |&inst: &Inst| progress != Progress::Open && self.is_part_of_end(inst);
        let end = call_start.or_else(|| backwards.take_while(is_ending).last());

        // They are added after the end, and then moved.
        (self.current, self.blocks[block.index()].progress) = (block, Progress::Open);
        let made = fill(self);
        let is_open = self.blocks[block.index()].progress == Progress::Open;
        self.current = current;
        while let Some(new) = end.and(last).and_then(|last| self.function.next_inst(last)) {
            self.function.unlink(new);
            self.function.place_in(new, block, end);
        }
        if !is_open {
            let message = "it was ended while instructions were inserted".into();
            return Err(self.misuse_at(None, block, Misuse::AfterTerminator, message));
        }
        self.blocks[block.index()].progress = progress;
        Ok(made)
    }

    /// Whether `inst` is a terminator, or a copy to a physical register for one.
    fn is_part_of_end(&self, inst: Inst) -> bool {
        let opcode = self.function.opcode(inst);
        self.target().properties(opcode).contains(Properties::TERMINATOR)
            || opcode == Opcode::COPY
                && matches!(self.function.operand(inst, 0), Some(Operand::PhysReg(..)))
    }

    /// Edges from several origins are about to pass through `funnel`. Each phi of a block for which
    /// `is_behind` holds takes its input for that from a new phi there.
    pub(super) fn funnel_phis(
        &mut self,
        funnel: BlockLabel,
        is_behind: impl Fn(Block) -> bool,
    ) -> Result<()> {
        for number in 0..self.phis.phis.len() {
            let PhiData { result, last_input, .. } = self.phis.phis[number];
            if is_behind(result.block) {
                let like = self.register(result);
                let any =
                    self.before_end_of(self.entry_block(), |b| b.undef(like.exact_ty()))??;
                let early = self.add_phi(funnel.block, like);
                self.phis.phis[early.number as usize] =
                    PhiData { result: early.value, last_input, otherwise: Some(any) };
                let phi = Phi { number: number as u32, value: result };
                self.add_incoming(phi, funnel, early.value)?;
            }
        }
        Ok(())
    }

    /// Makes the instructions of the phis in the blocks that can be reached.
    pub(super) fn place_phis(
        &mut self,
        predecessors: &Predecessors,
        dominators: &Dominators,
    ) -> Result<()> {
        let DirectPhis { phis, inputs } = core::mem::take(&mut self.phis);
        // By origin: the last phi that has an input for it, and that input.
        let mut given = vec![None; if phis.is_empty() { 0 } else { self.blocks.len() }];
        for phi in phis.iter().rev().filter(|phi| dominators.is_reachable(phi.result.block)) {
            let (SsaValue { reg, block, .. }, mut next) = (phi.result, phi.last_input);
            while let Some(input) = next.map(|at| inputs[at as usize]) {
                given[input.origin.index()] = Some((reg, input.value));
                next = input.previous;
            }
            let start = self.function.checkpoint();
            self.function.stage_operand(Operand::def(reg));
            for &from in predecessors.get(block).iter().rev() {
                if !dominators.is_reachable(from) {
                    continue;
                }
                let origin = self.blocks[from.index()].origin;
                let own =
                    |block: Block| given[block.index()].filter(|it| it.0 == reg).map(|it| it.1);
                let Some(value) = own(from).or(own(origin)).or(phi.otherwise) else {
                    let message = format!("a phi has no input for the predecessor bb.{}", origin.0);
                    return Err(self.misuse_at(None, block, Misuse::Phi, message));
                };
                let inst = Some(start.next_inst());
                self.distant_uses.push(DistantUse { value, block: from, inst });
                self.function.stage_operand(value.reg.into());
                self.function.stage_operand(from.into());
            }
            let inst = self.function.create_staged(start, Opcode::G_PHI, Flags::NONE);
            self.function.place_in(inst, block, self.function.first_inst(block));
        }
        Ok(())
    }
}
