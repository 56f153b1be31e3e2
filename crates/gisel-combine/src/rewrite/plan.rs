//! The record of what a rewrite will do.

use crate::Position;
use crate::graph::{Graph, NONE};
use alloc::vec::Vec;
use gisel_vm::{Flags, Inst, Memory, Opcode, Operand, Reg};

/// An edit of an instruction that stays.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Change {
    Operand(usize, Operand),
    Flags(Flags),
    /// This result gets another value, so debug values must not show it.
    Meaning(Reg),
}

/// `inst` gets another opcode and the result of `user`, the only user of its own, which goes.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Fusion {
    pub(crate) inst: Inst,
    pub(crate) opcode: Opcode,
    pub(crate) user: Inst,
    /// The result of `inst`, and that of `user`.
    pub(crate) results: [Reg; 2],
}

/// The lengths of the graph's lists without what is planned.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Marks {
    pub(crate) nodes: usize,
    pub(crate) values: usize,
    pub(crate) operands: usize,
    accesses: usize,
    wides: usize,
    masks: usize,
}

/// Work that does not shrink a function, and that only a limit keeps in proportion to it.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Allowance {
    /// Steps of an instruction along a chain of others.
    pub(crate) moves: u64,
    /// Pieces into which copies of memory are cut.
    pub(crate) pieces: u64,
}

/// One buffer, reused for every attempt.
#[derive(Debug)]
pub(crate) struct Plan {
    pub(crate) root: Inst,
    /// Where the next instruction goes; `None` for before the root.
    pub(crate) position: Option<Position>,
    pub(crate) marks: Marks,
    /// Where each new instruction goes.
    pub(crate) positions: Vec<Position>,
    /// The sources of new instructions' memory accesses, in the order of the instructions.
    pub(crate) memory: Vec<(Inst, Memory)>,
    pub(crate) replaced: Vec<(Reg, Reg)>,
    pub(crate) changed: Vec<(Inst, Change)>,
    pub(crate) erased: Vec<Inst>,
    /// This is the whole of a plan.
    pub(crate) fusion: Option<Fusion>,
    /// A helper asked for something that makes no sense.
    pub(crate) broken: Option<&'static str>,
    /// Whether anything has been recorded.
    pub(crate) started: bool,
    /// What the function has left, and how much of that this plan takes.
    pub(crate) left: Allowance,
    pub(crate) spent: Allowance,
}

impl Default for Plan {
    fn default() -> Plan {
        Plan {
            root: Inst(0),
            position: None,
            marks: Marks::default(),
            positions: Vec::new(),
            memory: Vec::new(),
            replaced: Vec::new(),
            changed: Vec::new(),
            erased: Vec::new(),
            fusion: None,
            broken: None,
            started: false,
            left: Allowance::default(),
            spent: Allowance::default(),
        }
    }
}

impl Plan {
    /// Takes all that `graph` now holds as the function, and starts an empty plan.
    #[inline]
    pub(crate) fn settle(&mut self, graph: &Graph) {
        self.marks = Marks {
            nodes: graph.nodes.len(),
            values: graph.values.len(),
            operands: graph.operand_count,
            accesses: graph.accesses.len(),
            wides: graph.wides.len(),
            masks: graph.masks.len(),
        };
        self.positions.clear();
        self.memory.clear();
        self.replaced.clear();
        self.changed.clear();
        self.erased.clear();
        self.spent = Allowance::default();
        (self.position, self.fusion, self.broken, self.started) = (None, None, None, false);
    }

    /// Leaves `graph` as it was before the plan.
    pub(crate) fn discard(&mut self, graph: &mut Graph) {
        self.replaced.iter().for_each(|(old, _)| graph.values[old.index()].replacement = NONE);
        self.erased.iter().for_each(|inst| graph.nodes[inst.index()].erased = false);
        graph.nodes.truncate(self.marks.nodes);
        graph.values.truncate(self.marks.values);
        graph.operand_count = self.marks.operands;
        graph.accesses.truncate(self.marks.accesses);
        graph.wides.truncate(self.marks.wides);
        graph.masks.truncate(self.marks.masks);
        self.settle(graph);
    }

    #[inline]
    pub(crate) fn is_new(&self, inst: Inst) -> bool {
        inst.index() >= self.marks.nodes
    }

    #[inline]
    pub(crate) fn is_new_reg(&self, reg: Reg) -> bool {
        reg.index() >= self.marks.values
    }

    #[inline]
    pub(crate) fn new_insts(&self) -> impl DoubleEndedIterator<Item = Inst> + use<> {
        (self.marks.nodes as u32..(self.marks.nodes + self.positions.len()) as u32).map(Inst)
    }
}
