//! The function that selection writes, for gisel's emitter.

use super::Host;
use super::control::Control;
use super::index::Index;
use crate::x64::class::{GR8, GR16, GR32, GR64};
use cranelift_codegen::ir;
use gisel_vm::ir::{Function, Register};
use gisel_vm::{
    Block, Class, Inst, Ir, NewInst, Opcode, Operand, Reg, RegMerges, SelectHost, Target, Type,
};

/// The result of selection, and working memory that is kept from function to function.
///
/// The function's first blocks, registers and stack objects have the numbers of Cranelift's.
pub(crate) struct Selection {
    pub(crate) function: Function,
    pub(super) index: Index,
    pub(super) control: Control,
    /// The root that was last given output, its block, and the output of the later roots there.
    cursor: Option<(Inst, Block, Option<Inst>)>,
}

impl Selection {
    pub(crate) fn new(target: &Target) -> Selection {
        let mut function = Function::new(target.clone());
        function.stop_tracking_uses();
        Selection { function, index: Index::new(), control: Control::default(), cursor: None }
    }

    pub(super) fn reset(&mut self, func: &ir::Function) {
        let Selection { function, index, control, cursor } = self;
        index.fill(func);
        control.clear();
        *cursor = None;
        function.clear();
        let registers = [GR8, GR16, GR32, GR64]
            .map(|class| Register::new(Type::NONE).in_class(class, function.target()));
        function.add_regs(registers[0], index.origins.len());
        for (register, origin) in function.registers_mut().iter_mut().zip(&index.origins) {
            let bytes = (origin.ty.element_bits() / 8).max(1);
            *register = registers[bytes.ilog2() as usize];
        }
        for _ in 0..func.dfg.num_blocks() {
            function.new_block();
        }
        for block in &func.layout {
            function.place_block(Block(block.as_u32()), function.last_block());
        }
        for slot in func.sized_stack_slots.values() {
            function.add_frame_object(slot.size.into(), slot.align_shift);
        }
    }
}

/// Makes an instruction, `before` another or at the end of its block.
#[inline(never)]
pub(super) fn add(
    function: &mut Function,
    block: Block,
    before: Option<Inst>,
    opcode: Opcode,
    operands: &[Operand],
) -> Inst {
    let inst = function.create(&NewInst::new(opcode, operands));
    function.place_in(inst, block, before);
    inst
}

impl SelectHost for Host<'_> {
    #[inline]
    fn new_reg(&mut self, class: Class) -> Reg {
        self.out.function.new_reg(class)
    }

    #[inline]
    fn set_class(&mut self, reg: Reg, class: Class) {
        self.out.function.set_class(reg, class);
    }

    /// The roots of a block come last to first, and the instructions for each come in order.
    #[inline]
    fn insert(&mut self, root: Inst, new: &NewInst<'_>) {
        let cursor = self.out.cursor.filter(|it| it.0 == root).unwrap_or_else(|| {
            let block = self.block_of(root);
            (root, block, self.out.function.first_inst(block))
        });
        self.out.cursor = Some(cursor);
        let inst = add(&mut self.out.function, cursor.1, cursor.2, new.opcode, new.operands);
        self.out.control.note(inst, new.opcode);
    }

    #[inline]
    fn remove(&mut self, _: Inst) {}

    /// It is a jump or a return, unless the selector is partial.
    fn keep(&mut self, inst: Inst) {
        let mut operands = std::mem::take(&mut self.out.control.operands);
        operands.clear();
        operands.extend(self.operands(inst));
        self.insert(inst, &NewInst::new(self.opcode(inst), &operands));
        self.out.control.operands = operands;
    }

    /// The emitter takes a copy for the value that it copies, so none is worth removing.
    fn finish(&mut self, _: &RegMerges) {}
}
