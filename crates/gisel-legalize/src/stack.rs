//! The stack pointer, and variadic arguments where a `va_list` is one pointer.

use crate::Step;
use crate::roles::Extension;
use crate::sweep::Run;
use gisel_vm::ir::{InstForm, Ir, MemAccess, Opcode as O, Operand, Reg, RegMode, Type};

impl Run<'_, '_> {
    pub(crate) fn expand_stack(&mut self, form: &InstForm) -> Option<Step> {
        let ty = form.types[0];
        let convention = self.f.convention(Some(self.legalizer.machine().features())).ok()?;
        let (stack, stack_align_log2) = (convention.stack_pointer, convention.stack_align_log2);
        let has_plain_list = convention.va_list.len() == 1;
        let set_stack = |run: &mut Self, to: Reg| {
            run.emit(O::COPY, &[], [Operand::PhysReg(stack, RegMode::DEF), to.into()]);
        };
        match form.opcode {
            O::G_VAARG if has_plain_list => self.next_argument(ty),
            O::G_VASTART if has_plain_list => {
                let first = self.build(O::G_FRAME_INDEX, ty, [self.f.variadic_area()?]);
                self.store(first, self.regs::<1>()?[0], MemAccess::aligned(ty));
                self.finish([])
            }
            O::G_STACKSAVE => {
                let top = self.build(O::COPY, ty, [stack]);
                self.finish([top])
            }
            O::G_STACKRESTORE => {
                set_stack(self, self.regs::<1>()?[0]);
                self.finish([])
            }
            O::G_DYN_STACKALLOC => {
                let ([_, size], word) = (self.regs()?, Type::scalar(ty.element_bits()));
                let align = self.f.operand(self.root, 2)?.imm()?.max(1 << stack_align_log2);
                let top = self.build(O::COPY, ty, [stack]);
                let (top, size) = (
                    self.build(O::G_PTRTOINT, word, [top]),
                    self.resize(size, word, Extension::Zero),
                );
                let top = self.binary(O::G_SUB, top, size);
                let top = self.with_int(O::G_AND, top, -align);
                let top = self.build(O::G_INTTOPTR, ty, [top]);
                set_stack(self, top);
                self.finish([top])
            }
            _ => None,
        }
    }

    /// Each argument takes a whole number of pointers.
    fn next_argument(&mut self, ty: Type) -> Option<Step> {
        let ([_, list], align) = (self.regs()?, self.f.operand(self.root, 2)?.imm()?);
        let pointer = MemAccess::aligned(self.f.ty(list));
        let (slot, size) = (pointer.ty.bits() / 8, ty.bits().div_ceil(8));
        let align = u64::try_from(align).ok().filter(|it| it.is_power_of_two())?.max(slot);
        let mut address = self.load(list, pointer);
        if align > slot {
            address = self.offset(address, align - 1);
            let mask = self.int(Type::scalar(pointer.ty.element_bits()), -(align as i64));
            address = self.binary(O::G_PTRMASK, address, mask);
        }
        let next = self.offset(address, size.next_multiple_of(slot));
        self.store(next, list, pointer);
        let padding =
            if self.legalizer.lowering().is_big_endian() { slot.saturating_sub(size) } else { 0 };
        let (address, align_log2) =
            (self.offset(address, padding), (align | padding).trailing_zeros());
        let value = self.load(address, MemAccess::new(ty).with_align_log2(align_log2 as u8));
        self.finish([value])
    }
}
