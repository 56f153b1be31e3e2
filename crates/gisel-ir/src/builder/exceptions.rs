//! Calls that may throw, and the blocks where exceptions land.
//!
//! Each such call gets two blocks of its own, as a [`Function`](crate::Function) wants: one reads its
//! results, and the other reads the exception and jumps to the front end's *pad*, where phis join those.

use super::{BlockLabel, FunctionBuilder, Input, Misuse, Phi, Result, SsaValue, SymbolRef};
use crate::calls::Signature;
use crate::{Block, Ir, Landing, NewInst, Opcode, Properties, SymbolKind, Type, TypeId};
use alloc::{collections::BTreeMap, format, vec::Vec};

#[derive(Debug, Default)]
pub(super) struct Exceptions {
    pads: BTreeMap<Block, (Landing, [Phi; 2])>,
    /// For each call: its pad, and the exception and its type in the block that the unwinder enters.
    landings: Vec<(Block, [SsaValue; 2])>,
}

impl FunctionBuilder {
    /// Names the function that tells the unwinder where to land, such as `__gxx_personality_v0`.
    pub fn set_personality(&mut self, personality: SymbolRef) -> Result<()> {
        self.check_global(personality).map(|()| self.function.set_personality(personality.symbol))
    }

    /// The number of the type of exceptions that a global describes. `None` stands for every type.
    pub fn exception_type(&mut self, description: Option<SymbolRef>) -> Result<TypeId> {
        description.into_iter().try_for_each(|symbol| self.check_global(symbol))?;
        Ok(self.function.type_id(description.map(|it| it.symbol)))
    }

    fn check_global(&self, symbol: SymbolRef) -> Result<()> {
        self.owns(symbol.owner, "symbol")?;
        match symbol.symbol.kind {
            SymbolKind::Global => Ok(()),
            _ => Err(self.misuse(Misuse::Operands, "this symbol is no global".into())),
        }
    }

    /// As [`call`](Self::call), but an exception goes on at `pad`, which must be a
    /// [landing pad](Self::landing_pad). A [continuation](Self::continuation) becomes current.
    pub fn invoke<'a>(
        &mut self,
        callee: impl Into<Input<'a>>,
        signature: &Signature,
        arguments: &[SsaValue],
        pad: BlockLabel,
    ) -> Result<Vec<SsaValue>> {
        self.check_destination(pad)?;
        let (block, before) = (self.current, self.function.last_inst(self.current));
        let mut results = self.call(callee, signature, arguments)?;
        let (normal, landing) = (self.continuation(), self.continuation());

        // What follows the call itself moves to the block for its return.
        let is_call = |b: &Self, inst| {
            b.target().properties(b.function.opcode(inst)).contains(Properties::CALL)
        };
        while let Some(last) =
            self.function.last_inst(block).filter(|&it| Some(it) != before && !is_call(self, it))
        {
            self.function.unlink(last);
            self.function.place_in(last, normal.block, self.function.first_inst(normal.block));
        }
        results.iter_mut().for_each(|result| result.block = normal.block);
        self.blocks[block.index()].call_start =
            before.map_or(self.function.first_inst(block), |it| self.function.next_inst(it));
        self.mark_unlikely(landing)?;
        self.jump(normal)?;
        self.function.add_successor(block, landing.block);

        self.switch_to(normal)?;
        self.switch_to(landing)?;
        // Either way, the arguments leave the stack.
        let frame = self.function.convention(None).ok().and_then(|it| it.call_frame);
        let frees =
            |opcode| opcode == Opcode::G_STACKRESTORE || frame.is_some_and(|it| it.1 == opcode);
        let after =
            self.function.block_insts(normal.block).map(|it| (it, self.function.opcode(it)));
        for (inst, opcode) in Vec::from_iter(after.take_while(|it| frees(it.1))) {
            let operands = self.function.operand_list(inst).to_vec();
            let again = self.function.create(&NewInst::new(opcode, &operands));
            self.function.place_in(again, landing.block, None);
        }
        let (insts, exception) = self.sequence(|sequence| sequence.exception())?;
        self.append_sequence(&insts, &[]);
        self.exceptions.landings.push((pad.block, exception.map(|reg| self.value(reg))));
        self.jump(pad)?;
        self.switch_to(normal).map(|()| results)
    }

    /// Makes the current block one that [`invoke`](Self::invoke) can name, and that nothing else may lead
    /// to. It gives the address of the exception, and the [type](Self::exception_type) that has matched as
    /// an integer of 32 bits.
    pub fn landing_pad(&mut self, landing: Landing) -> Result<[SsaValue; 2]> {
        if self.exceptions.pads.contains_key(&self.current) {
            return Err(self.misuse(Misuse::Redeclared, "it is a landing pad already".into()));
        }
        let selector = self.function.passed_type(Type::integer(32));
        let phis = [self.phi(self.pointer_type())?, self.phi(selector)?];
        self.exceptions.pads.insert(self.current, (landing, phis));
        Ok(phis.map(Phi::value))
    }

    /// Gives each block that the unwinder enters the clauses of its pad.
    pub(super) fn join_landings(&mut self) -> Result<()> {
        let Exceptions { pads, landings } = core::mem::take(&mut self.exceptions);
        for (pad, values) in landings {
            let Some((landing, phis)) = pads.get(&pad) else {
                let message = format!("a call lands in bb.{}, which is no landing pad", pad.0);
                return Err(self.misuse_at(None, pad, Misuse::Operands, message));
            };
            self.function.set_landing(values[0].block, landing.clone());
            phis.iter()
                .zip(values)
                .for_each(|(&phi, value)| self.push_input(phi, value.block, value));
        }
        Ok(())
    }
}
