//! What a helper works with: questions about the function, and a plan to change it.

use super::plan::Plan;
use super::tracked::Tracked;
use super::{Lowering, Rewriter, Stage};
use crate::checks::can_replace;
use core::{cell::RefCell, fmt};
use gisel_ir::analysis::Analysis;
use gisel_ir::{
    Bank, Block, Class, Constants, DenormalMode, Flags, Function, Inst, Ir, KnownBits, MemAccess,
    Opcode, Operand, Properties, Query, Reg, Register, Type, check_fold,
};

/// A function as a helper sees it, and the rewrite that the helper plans.
///
/// Nothing changes while a helper runs. It asks through [`Ir`], [`Query`],
/// [`Constants`](gisel_ir::Constants), [`Defined`](gisel_ir::Defined) and the methods here, and
/// records what it wants. The driver then checks the plan as a whole (types agree; after
/// legalization all that it makes is legal; nothing still needs what it erases) and commits it, or
/// drops it. So a helper may give up at any point, with `?`.
///
/// Planned instructions can be inspected like any others, but are not yet users. Debug values are
/// invisible. An [`Inst`] here is the host's own only if that keeps a [`Function`].
pub struct Rewrite<'a> {
    pub(super) tracked: &'a mut Tracked,
    pub(super) plan: &'a mut Plan,
    pub(super) analysis: &'a RefCell<Analysis>,
    pub(super) rewriter: &'a Rewriter,
}

/// A helper may make up a handle. The driver then reports an error, and meanwhile gives the helper
/// something harmless to look at.
impl Rewrite<'_> {
    #[inline(always)]
    pub(super) fn function(&self) -> &Function {
        &self.tracked.function
    }

    /// A call would make every caller save its registers.
    #[cold]
    #[inline]
    fn stray<T>(&self, stand_in: T) -> T {
        self.tracked.has_strayed.set(true);
        stand_in
    }

    #[inline(always)]
    pub(super) fn checked(&self, inst: Inst) -> Inst {
        if inst.index() < self.function().num_insts() { inst } else { self.stray(self.root()) }
    }

    #[inline(always)]
    fn checked_reg(&self, reg: Reg) -> Reg {
        if reg.index() < self.num_regs() { reg } else { self.stray(Reg(0)) }
    }

    #[inline(always)]
    fn register(&self, reg: Reg) -> &Register {
        let found = self.function().registers().get(reg.index());
        found.unwrap_or_else(|| self.stray(const { &Register::new(Type::NONE) }))
    }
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
        let operands = self.operand_slice(inst).first_chunk::<N>()?;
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
        self.function().operand_list(self.checked(inst))
    }

    /// The bits of `reg` that are known.
    #[inline]
    pub fn known_bits(&self, reg: Reg) -> KnownBits {
        self.analysis.borrow_mut().known_bits(self.function(), self.checked_reg(reg))
    }

    /// The zeros and the ones of [`known_bits`](Self::known_bits), and a mask of its width, if that
    /// is at most 64. A helper that nearly always refuses can do so sooner with these.
    #[inline(always)]
    pub fn known_word(&self, reg: Reg) -> Option<[u64; 3]> {
        self.analysis.borrow_mut().known_masks(self.function(), self.checked_reg(reg))
    }

    /// How many of the top bits of `reg` are known to be equal: 1 at least.
    pub fn sign_bits(&self, reg: Reg) -> u32 {
        self.analysis.borrow_mut().sign_bits(self.function(), self.checked_reg(reg))
    }

    /// Whether `reg` is known not to be 0.
    pub fn is_non_zero(&self, reg: Reg) -> bool {
        self.analysis.borrow_mut().is_non_zero(self.function(), self.checked_reg(reg))
    }

    /// Whether `reg` is known to have exactly one bit set.
    pub fn is_power_of_two(&self, reg: Reg) -> bool {
        self.analysis.borrow_mut().is_power_of_two(self.function(), self.checked_reg(reg))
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
        self.tracked.denormal_modes[usize::from(ty.element_bits() != 32)]
    }

    /// What `inst` may do.
    #[inline]
    pub fn properties(&self, inst: Inst) -> Properties {
        self.rewriter.survey.info(self.opcode(inst)).properties
    }

    /// The one memory access of `inst`, if it is neither volatile nor atomic.
    #[inline]
    pub fn simple_access(&self, inst: Inst) -> Option<MemAccess> {
        self.memory(inst, 0).filter(|access| access.is_simple() && self.memory(inst, 1).is_none())
    }

    /// The access that `user` makes at `address`, if it is a load or store through it.
    pub fn access_through(&self, user: Inst, address: Reg) -> Option<MemAccess> {
        use Opcode as O;
        let is_plain =
            matches!(self.opcode(user), O::G_LOAD | O::G_SEXTLOAD | O::G_ZEXTLOAD | O::G_STORE);
        let [value, at] = self.regs(user).filter(|_| is_plain)?;
        self.memory(user, 0).filter(|_| at == address && value != address)
    }

    /// How many operands read `reg`.
    #[inline]
    pub fn use_count(&self, reg: Reg) -> u32 {
        self.function().use_count(self.checked_reg(reg))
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
        self.function().users(self.checked_reg(reg))
    }

    /// The instruction after `inst` in its block.
    #[inline]
    pub fn next_inst(&self, inst: Inst) -> Option<Inst> {
        self.tracked.skip_debug(self.function().next_inst(self.checked(inst)), Function::next_inst)
    }

    /// The block that is laid out after `block`.
    #[inline]
    pub fn next_block(&self, block: Block) -> Option<Block> {
        self.function().next_block(block)
    }

    /// Whether control reaches `later` only through `earlier`, or they are one.
    pub fn dominates(&self, earlier: Inst, later: Inst) -> bool {
        let [earlier, later] = [earlier, later].map(|inst| self.plan.anchor(self.checked(inst)));
        self.tracked.dominates(earlier, later)
    }

    /// Whether `inst` can be done at the place of the later `to` instead: it is pure, or it has one
    /// use, is not far off in the same block, and no store or call lies between.
    pub fn can_sink(&self, inst: Inst, to: Inst) -> bool {
        let [inst, to] = [inst, to].map(|inst| self.checked(inst));
        let function = self.function();
        check_fold(function, &self.rewriter.machine.target, |reg| function.use_count(reg), inst, to)
            .is_ok()
    }

    /// Whether uses of `old` can read `new` with no copy between: types, banks and classes agree.
    #[inline]
    pub fn can_replace(&self, old: Reg, new: Reg) -> bool {
        can_replace(self, old, new)
    }

    /// When the pass runs.
    #[inline]
    pub fn stage(&self) -> Stage {
        self.rewriter.machine.stage
    }

    /// The target's answers.
    #[inline]
    pub fn lowering(&self) -> &'a dyn Lowering {
        &*self.rewriter.machine.lowering
    }

    /// Whether a feature is on, such as `optsize`, `minsize` or `zbb`. It searches by name.
    pub fn has_feature(&self, name: &str) -> bool {
        self.rewriter.machine.has_feature(name)
    }

    /// Whether the target calls `opcode` legal at these types, given by type index. Ask this where
    /// a rewrite pays only if the instruction exists.
    pub fn is_legal(&self, opcode: Opcode, types: &[Type]) -> bool {
        self.rewriter.machine.supports(opcode, types, None)
    }

    /// As [`is_legal`](Self::is_legal), for a load or store of `memory_bits`.
    pub fn is_legal_access(&self, opcode: Opcode, types: &[Type], memory_bits: u64) -> bool {
        self.rewriter.machine.supports(opcode, types, Some(memory_bits))
    }

    /// Whether it is before legalization, or the form is legal. The driver checks this of all that
    /// a plan makes, so ask only to choose between forms.
    #[inline]
    pub fn may_make(&self, opcode: Opcode, types: &[Type]) -> bool {
        self.stage() == Stage::PreLegalize || self.is_legal(opcode, types)
    }
}

macro_rules! of_inst {
    ($(fn $name:ident($($arg:ident: $ty:ty)?) -> $result:ty;)*) => {$(
        #[inline(always)]
        fn $name(&self, inst: Inst, $($arg: $ty)?) -> $result {
            self.function().$name(self.checked(inst), $($arg)?)
        }
    )*};
}

impl Ir for Rewrite<'_> {
    gisel_ir::delegate_ir! { tracked.function:
        num_blocks() -> usize;
        blocks() -> impl Iterator<Item = Block>;
        num_regs() -> usize;
        wide_constant(id: u32) -> &[u64];
        shuffle_mask(id: u32) -> &[i32];
    }

    of_inst! {
        fn opcode() -> Opcode;
        fn num_operands() -> usize;
        fn operand(index: usize) -> Option<Operand>;
        fn operands() -> impl Iterator<Item = Operand>;
        fn flags() -> Flags;
        fn memory(index: usize) -> Option<MemAccess>;
    }

    fn successors(&self, block: Block) -> impl Iterator<Item = Block> {
        self.function()
            .has_block(block)
            .then(|| self.function().successors(block))
            .into_iter()
            .flatten()
    }

    fn last_inst(&self, block: Block) -> Option<Inst> {
        let last = self.function().has_block(block).then(|| self.function().last_inst(block))?;
        self.tracked.skip_debug(last, Function::prev_inst)
    }

    #[inline]
    fn prev_inst(&self, inst: Inst) -> Option<Inst> {
        self.tracked.skip_debug(self.function().prev_inst(self.checked(inst)), Function::prev_inst)
    }

    #[inline]
    fn block_of(&self, inst: Inst) -> Block {
        self.function().block_of(self.plan.anchor(self.checked(inst)))
    }

    #[inline(always)]
    fn def(&self, reg: Reg) -> Option<Inst> {
        self.register(reg).def()
    }

    #[inline(always)]
    fn ty(&self, reg: Reg) -> Type {
        self.register(reg).ty
    }

    #[inline]
    fn exact_ty(&self, reg: Reg) -> Type {
        self.register(reg).exact_ty()
    }

    #[inline]
    fn bank(&self, reg: Reg) -> Option<Bank> {
        self.register(reg).bank()
    }

    #[inline]
    fn class(&self, reg: Reg) -> Option<Class> {
        self.register(reg).class()
    }
}

impl fmt::Debug for Rewrite<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.plan.fmt(f)
    }
}
