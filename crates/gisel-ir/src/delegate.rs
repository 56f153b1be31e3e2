//! [`Ir`](crate::Ir) for a type that wraps another.

/// Writes the methods of [`Ir`](crate::Ir) as calls of those of a field:
/// `impl Ir for Wrapper { delegate_ir!(inner); }`.
///
/// With a colon and a list of signatures it writes just those, which may be another trait's. `mut`
/// marks one that takes `&mut self`.
#[macro_export]
macro_rules! delegate_ir {
    ($field:ident) => {
        $crate::delegate_ir! { $field:
            num_blocks() -> usize;
            blocks() -> impl Iterator<Item = $crate::Block>;
            successors(block: $crate::Block) -> impl Iterator<Item = $crate::Block>;
            last_inst(block: $crate::Block) -> Option<$crate::Inst>;
            prev_inst(inst: $crate::Inst) -> Option<$crate::Inst>;
            block_of(inst: $crate::Inst) -> $crate::Block;
            opcode(inst: $crate::Inst) -> $crate::Opcode;
            num_operands(inst: $crate::Inst) -> usize;
            operand(inst: $crate::Inst, index: usize) -> Option<$crate::Operand>;
            operands(inst: $crate::Inst) -> impl Iterator<Item = $crate::Operand>;
            flags(inst: $crate::Inst) -> $crate::Flags;
            memory(inst: $crate::Inst, index: usize) -> Option<$crate::MemAccess>;
            num_regs() -> usize;
            def(reg: $crate::Reg) -> Option<$crate::Inst>;
            known_uses(reg: $crate::Reg) -> Option<u32>;
            ty(reg: $crate::Reg) -> $crate::Type;
            exact_ty(reg: $crate::Reg) -> $crate::Type;
            bank(reg: $crate::Reg) -> Option<$crate::Bank>;
            class(reg: $crate::Reg) -> Option<$crate::Class>;
            wide_constant(id: u32) -> &[u64];
            shuffle_mask(id: u32) -> &[i32];
        }
    };
    ($field:ident: mut $name:ident($($arg:ident: $ty:ty),*) $(-> $result:ty)?; $($rest:tt)*) => {
        #[inline]
        fn $name(&mut self, $($arg: $ty),*) $(-> $result)? {
            self.$field.$name($($arg),*)
        }
        $crate::delegate_ir! { $field: $($rest)* }
    };
    ($field:ident $(.$inner:ident)?: $name:ident($($arg:ident: $ty:ty),*) -> $result:ty; $($rest:tt)*) => {
        #[inline(always)]
        fn $name(&self, $($arg: $ty),*) -> $result {
            self.$field$(.$inner)?.$name($($arg),*)
        }
        $crate::delegate_ir! { $field$(.$inner)?: $($rest)* }
    };
    ($field:ident $(.$inner:ident)?:) => {};
}
