//! Puts the phis that variables need into the function, and no others.
//!
//! A phi is *redundant* if only one value can reach it, as where both arms of a branch assign the same
//! value, or a loop copies two variables to and fro. Take the graph in which a root leads to each value
//! that is no phi, and each value to the phis that take it. A phi is redundant just if something other
//! than the root dominates it there, and it equals that. This holds for irreducible loops too. Of the
//! other phis, those that no instruction depends on are left out.

use crate::{Block, Dominators, Flags, Function, Ir, Opcode, Operand, Predecessors, Reg, Register};
use alloc::{vec, vec::Vec};

/// What is to become of the placeholders. Until then, phis are numbered after the function's registers.
pub(super) struct Ssa {
    first_phi: usize,
    /// By register: another that it equals, or else itself.
    aliases: Vec<Reg>,
    phis: Vec<Phi>,
    /// Those of each phi, in the order of the phis.
    inputs: Vec<(Reg, Block)>,
    /// Where the inputs start, for each phi that has them yet.
    first_inputs: Vec<u32>,
}

struct Phi {
    block: Block,
    like: Register,
}

impl Ssa {
    pub(super) fn new(regs: usize) -> Ssa {
        let aliases = (0..regs as u32).map(Reg).collect();
        Ssa {
            first_phi: regs,
            aliases,
            phis: Vec::new(),
            inputs: Vec::new(),
            first_inputs: Vec::new(),
        }
    }

    /// Says that `reg` equals `value`, whose definition dominates it.
    pub(super) fn alias(&mut self, reg: Reg, value: Reg) {
        self.aliases[reg.index()] = value;
    }

    /// Makes a phi, which [waits](Self::start_inputs) for its inputs.
    pub(super) fn add_phi(&mut self, block: Block, like: Register) -> Reg {
        let reg = Reg(self.aliases.len() as u32);
        self.aliases.push(reg);
        self.phis.push(Phi { block, like });
        reg
    }

    /// Turns to the next phi that has no inputs, and gives its block.
    pub(super) fn start_inputs(&mut self) -> Option<Block> {
        let block = self.phis.get(self.first_inputs.len())?.block;
        self.first_inputs.push(self.inputs.len() as u32);
        Some(block)
    }

    pub(super) fn add_input(&mut self, value: Reg, from: Block) {
        self.inputs.push((value, from));
    }

    fn inputs_of(&self, phi: usize) -> core::ops::Range<usize> {
        self.first_inputs[phi] as usize..self.first_inputs[phi + 1] as usize
    }

    /// The end of the chain of aliases, which this shortens.
    #[inline]
    fn resolve(&mut self, mut reg: Reg) -> Reg {
        while self.aliases[reg.index()] != reg {
            let further = self.aliases[self.aliases[reg.index()].index()];
            self.aliases[reg.index()] = further;
            reg = further;
        }
        reg
    }

    fn alias_redundant_phis(&mut self) {
        // The graph's nodes go by the type of blocks. Node 0 is the root, and the phis are next.
        const ROOT: Block = Block(0);
        let phis = (self.first_phi as u32..self.aliases.len() as u32).map(Reg);
        let mut values: Vec<Reg> = [Reg(0)].into_iter().chain(phis).collect();
        let mut nodes = vec![ROOT; self.first_phi];
        nodes.extend((1..=self.phis.len() as u32).map(Block));
        let mut edges = Vec::with_capacity(2 * self.inputs.len());
        for phi in 0..self.phis.len() {
            for at in self.inputs_of(phi) {
                let input = self.resolve(self.inputs[at].0);
                let node = &mut nodes[input.index()];
                if *node == ROOT {
                    *node = Block(values.len() as u32);
                    values.push(input);
                    edges.push((ROOT, *node));
                }
                edges.push((*node, Block(1 + phi as u32)));
            }
        }
        let sources = Predecessors::of_edges(values.len(), || edges.iter().copied());
        let users = Predecessors::of_edges(values.len(), || edges.iter().map(|&(a, b)| (b, a)));
        let dominators =
            Dominators::of_graph(Some(ROOT), |it| users.get(it).iter().copied(), &sources);
        for phi in 1..=self.phis.len() {
            if let Some(equal) = dominators.immediate(Block(phi as u32)).filter(|&it| it != ROOT) {
                self.alias(values[phi], values[equal.index()]);
            }
        }
    }

    /// Replaces the placeholders, adds the phis, and numbers the registers without gaps.
    pub(super) fn apply(mut self, function: &mut Function) {
        self.first_inputs.push(self.inputs.len() as u32);
        if !self.phis.is_empty() {
            self.alias_redundant_phis();
        }
        const UNNUMBERED: Reg = Reg(u32::MAX);
        let (mut numbers, mut count) = (vec![UNNUMBERED; self.aliases.len()], 0);
        for (old, number) in numbers.iter_mut().enumerate().take(self.first_phi) {
            let register = function.registers()[old];
            if register.def().is_some_and(|def| function.is_placed(def)) {
                function.registers_mut()[count] = register;
                *number = Reg(count as u32);
                count += 1;
            }
        }
        if count == self.first_phi {
            return;
        }
        function.truncate_regs(count);

        // A phi gets its number when it is first used.
        let mut used = Vec::new();
        let mut renumber = |ssa: &mut Ssa, used: &mut Vec<usize>, reg: Reg| {
            let reg = ssa.resolve(reg).index();
            if numbers[reg] == UNNUMBERED {
                numbers[reg] = Reg((count + used.len()) as u32);
                used.push(reg - ssa.first_phi);
            }
            numbers[reg]
        };
        function.rename_regs(|reg| renumber(&mut self, &mut used, reg));
        let mut made = Vec::new();
        while let Some(&phi) = used.get(made.len()) {
            let (start, result) = (function.checkpoint(), function.add_reg(self.phis[phi].like));
            function.stage_operand(Operand::def(result));
            for at in self.inputs_of(phi) {
                let (input, from) = self.inputs[at];
                function.stage_operand(renumber(&mut self, &mut used, input).into());
                function.stage_operand(from.into());
            }
            made.push((
                function.create_staged(start, Opcode::G_PHI, Flags::NONE),
                self.phis[phi].block,
            ));
        }
        for (phi, block) in made.into_iter().rev() {
            function.place_in(phi, block, function.first_inst(block));
        }
        debug_assert_eq!(function.num_regs(), count + used.len());
    }
}
