//! What a helper works with: questions about the function, and a plan to change it.

mod build;
mod plan;

pub(crate) use plan::{Allowance, Change, Fusion, Plan};

use crate::analysis::Analysis;
use crate::analysis::DEPTH;
use crate::graph::{Graph, some_inst};
use crate::int::word_mask;
use crate::{Combiner, Constants, DenormalMode, KnownBits, Lowering, Stage};
use core::{cell::RefCell, fmt};
use gisel_vm::internal::can_replace;
use gisel_vm::ir::check_fold;
use gisel_vm::{
    Bank, Block, Class, Flags, Inst, Ir, MemAccess, Opcode, Operand, Properties, Query, Reg, Type,
};

/// A function as a helper sees it, and the rewrite that the helper plans.
///
/// Nothing changes while a helper runs. It asks through [`Ir`], [`Query`],
/// [`Constants`](crate::Constants), [`Defined`](crate::Defined) and the methods here, and
/// records what it wants. The driver then checks the plan as a whole (types agree; after
/// legalization all that it makes is legal; nothing still needs what it erases) and commits it, or
/// drops it. So a helper may give up at any point, with `?`.
///
/// Planned instructions can be inspected like any others, but are not yet users. Debug values are
/// invisible. An [`Inst`] here is the combiner's own number, not the host's.
pub struct Rewrite<'a> {
    pub(crate) graph: &'a mut Graph,
    pub(crate) plan: &'a mut Plan,
    pub(crate) analysis: &'a RefCell<Analysis>,
    pub(crate) combiner: &'a Combiner,
}

impl<'a> Rewrite<'a> {
    /// The instruction that the rule is tried on.
    #[inline]
    pub fn root(&self) -> Inst {
        self.plan.root
    }

    /// The first `N` operands of `inst`, results first, if all are virtual registers:
    /// `let [dst, x, y] = cx.regs(cx.root())?;`.
    #[inline]
    pub fn regs<const N: usize>(&self, inst: Inst) -> Option<[Reg; N]> {
        let operands = self.graph.operands_of(inst).first_chunk::<N>()?;
        let mut regs = [Reg(0); N];
        for (reg, operand) in regs.iter_mut().zip(operands) {
            *reg = operand.reg()?;
        }
        Some(regs)
    }

    /// The [`regs`](Self::regs) of the instruction that defines `reg` through copies, if it has
    /// this opcode: `let [_, x, amount] = cx.defined_by(reg, Opcode::G_SHL)?;`.
    #[inline]
    pub fn defined_by<const N: usize>(&self, reg: Reg, opcode: Opcode) -> Option<[Reg; N]> {
        self.regs(self.def_with(reg, opcode)?)
    }

    /// The instruction that defines `reg` through copies, and its opcode.
    #[inline]
    pub fn producer(&self, reg: Reg) -> Option<(Inst, Opcode)> {
        let def = self.def(self.source(reg))?;
        Some((def, self.opcode(def)))
    }

    /// All the operands of `inst`.
    #[inline]
    pub fn operand_slice(&self, inst: Inst) -> &[Operand] {
        self.graph.operands_of(inst)
    }

    /// The bits of `reg` that are known.
    #[inline]
    pub fn known_bits(&self, reg: Reg) -> KnownBits {
        self.analysis.borrow_mut().known_bits(&*self.graph, reg)
    }

    /// The zeros and the ones of [`known_bits`](Self::known_bits), and a mask of its width, if that
    /// is at most 64. A helper that nearly always refuses can do so sooner with these.
    #[inline]
    pub(crate) fn known_word(&self, reg: Reg) -> Option<[u64; 3]> {
        let mask = word_mask(Some(self.ty(reg).element_bits()).filter(|&bits| bits <= 64)?);
        let (zero, one) = self.analysis.borrow_mut().known_word(&*self.graph, reg, DEPTH);
        Some([zero & mask, one & mask, mask])
    }

    /// How many of the top bits of `reg` are known to be equal: 1 at least.
    pub fn sign_bits(&self, reg: Reg) -> u32 {
        self.analysis.borrow_mut().sign_bits(&*self.graph, reg)
    }

    /// Whether `reg` is known not to be 0.
    pub fn is_non_zero(&self, reg: Reg) -> bool {
        self.analysis.borrow_mut().is_non_zero(&*self.graph, reg)
    }

    /// Whether `reg` is known to have exactly one bit set.
    pub fn is_power_of_two(&self, reg: Reg) -> bool {
        self.analysis.borrow_mut().is_power_of_two(&*self.graph, reg)
    }

    /// Whether `reg` is a `G_IMPLICIT_DEF` for which a rule may take any value. After legalization
    /// none is: a legalizer may have given it several readers that must see one value.
    #[inline]
    pub fn is_undef(&self, reg: Reg) -> bool {
        self.stage() == Stage::PreLegalize && Constants::is_undef(self, reg)
    }

    /// Whether a rule may take it that a shift of a `ty` by `amount` is by less than the width. Before
    /// legalization it may, as any other is poison. A legalizer may count on what the machine gives.
    pub fn shifts_within(&self, ty: Type, amount: Reg) -> bool {
        self.stage() == Stage::PreLegalize
            || self.known_bits(amount).range(false).1.below(ty.element_bits()).is_some()
    }

    /// What arithmetic on floats of this type does with denormal numbers in this function.
    pub fn denormal_mode(&self, ty: Type) -> DenormalMode {
        if ty.element_bits() == 32 { self.graph.single_mode } else { self.graph.other_mode }
    }

    /// What `inst` may do.
    #[inline]
    pub fn properties(&self, inst: Inst) -> Properties {
        self.graph.node(inst).properties
    }

    /// The one memory access of `inst`, if it is neither volatile nor atomic.
    #[inline]
    pub fn simple_access(&self, inst: Inst) -> Option<MemAccess> {
        self.memory(inst, 0).filter(|access| access.is_simple() && self.memory(inst, 1).is_none())
    }

    /// How many operands read `reg`.
    #[inline]
    pub fn use_count(&self, reg: Reg) -> u32 {
        self.graph.value(reg).uses
    }

    /// Whether one operand reads `reg`, and the same holds of each register that it is a copy of.
    #[inline]
    pub fn has_one_use(&self, mut reg: Reg) -> bool {
        let source = self.source(reg);
        while self.use_count(reg) == 1 {
            match self.def(reg).filter(|_| reg != source).and_then(|copy| self.reg(copy, 1)) {
                Some(from) => reg = from,
                None => return true,
            }
        }
        false
    }

    /// The instruction of each use of `reg`, in no useful order. A constant or an address can have
    /// very many, so bound a walk that is made for each of them.
    #[inline]
    pub fn users(&self, reg: Reg) -> impl Iterator<Item = Inst> {
        self.graph.users(reg)
    }

    /// The instruction after `inst` in its block.
    #[inline]
    pub fn next_inst(&self, inst: Inst) -> Option<Inst> {
        some_inst(self.graph.node(inst).next)
    }

    /// The block that is laid out after `block`.
    #[inline]
    pub fn next_block(&self, block: Block) -> Option<Block> {
        self.graph.next_block(block)
    }

    /// Whether control reaches `later` only through `earlier`, or they are one.
    pub fn dominates(&self, earlier: Inst, later: Inst) -> bool {
        self.graph.dominates(earlier, later)
    }

    /// Whether `inst` can be done at the place of the later `to` instead: it is pure, or it has one
    /// use, is not far off in the same block, and no store or call lies between.
    pub fn can_sink(&self, inst: Inst, to: Inst) -> bool {
        check_fold(&*self.graph, &self.combiner.machine.target, |reg| self.use_count(reg), inst, to)
            .is_ok()
    }

    /// Whether uses of `old` can read `new` with no copy between: types, banks and classes agree.
    #[inline]
    pub fn can_replace(&self, old: Reg, new: Reg) -> bool {
        can_replace(&*self.graph, old, new)
    }

    /// When the combiner runs.
    #[inline]
    pub fn stage(&self) -> Stage {
        self.combiner.machine.stage
    }

    /// The target's answers.
    #[inline]
    pub fn lowering(&self) -> &'a dyn Lowering {
        &*self.combiner.machine.lowering
    }

    /// Whether a feature is on, such as `optsize`, `minsize` or `zbb`. It searches by name.
    pub fn has_feature(&self, name: &str) -> bool {
        self.combiner
            .machine
            .target
            .feature(name)
            .is_some_and(|it| self.combiner.machine.features.contains(it))
    }

    /// Whether the target calls `opcode` legal at these types, given by type index. Ask this where
    /// a rewrite pays only if the instruction exists.
    pub fn is_legal(&self, opcode: Opcode, types: &[Type]) -> bool {
        self.combiner.machine.supports(opcode, types, None)
    }

    /// As [`is_legal`](Self::is_legal), for a load or store of `memory_bits`.
    pub fn is_legal_access(&self, opcode: Opcode, types: &[Type], memory_bits: u64) -> bool {
        self.combiner.machine.supports(opcode, types, Some(memory_bits))
    }

    /// Whether it is before legalization, or the form is legal. The driver checks this of all that
    /// a plan makes, so ask only to choose between forms.
    #[inline]
    pub fn may_make(&self, opcode: Opcode, types: &[Type]) -> bool {
        self.stage() == Stage::PreLegalize || self.is_legal(opcode, types)
    }
}

macro_rules! delegate {
    ($(fn $name:ident($($arg:ident: $ty:ty),*) -> $result:ty;)*) => {$(
        #[inline]
        fn $name(&self, $($arg: $ty),*) -> $result {
            self.graph.$name($($arg),*)
        }
    )*};
}

impl Ir for Rewrite<'_> {
    delegate! {
        fn num_blocks() -> usize;
        fn blocks() -> impl Iterator<Item = Block>;
        fn successors(block: Block) -> impl Iterator<Item = Block>;
        fn last_inst(block: Block) -> Option<Inst>;
        fn prev_inst(inst: Inst) -> Option<Inst>;
        fn block_of(inst: Inst) -> Block;
        fn opcode(inst: Inst) -> Opcode;
        fn num_operands(inst: Inst) -> usize;
        fn operand(inst: Inst, index: usize) -> Option<Operand>;
        fn operands(inst: Inst) -> impl Iterator<Item = Operand>;
        fn flags(inst: Inst) -> Flags;
        fn memory(inst: Inst, index: usize) -> Option<MemAccess>;
        fn num_regs() -> usize;
        fn def(reg: Reg) -> Option<Inst>;
        fn ty(reg: Reg) -> Type;
        fn bank(reg: Reg) -> Option<Bank>;
        fn class(reg: Reg) -> Option<Class>;
        fn wide_constant(id: u32) -> &[u64];
        fn shuffle_mask(id: u32) -> &[i32];
    }
}

impl fmt::Debug for Rewrite<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.plan.fmt(f)
    }
}
