//! The host and the observer behind one dynamic interface, so that the driver is compiled once.

use crate::{CombineHost, Observer, Position, Rejection};
use alloc::{sync::Arc, vec::Vec};
use core::fmt;
use gisel_vm::bytecode::Check;
use gisel_vm::internal::Trial;
use gisel_vm::{Bank, Flags, Inst, NewInst, Operand, Reg, RuleId, Type};

pub(super) struct Observed<'a, 'o, H> {
    pub(crate) host: &'a mut H,
    pub(crate) observer: Option<&'a mut (dyn Observer<H> + 'o)>,
}

macro_rules! sink {
    (
        host { $(fn $edit:ident($($edit_arg:ident: $edit_ty:ty),*) $(-> $result:ty)?;)* }
        observer { $(fn $event:ident($($arg:ident: $ty:ty),*);)* }
    ) => {
        pub(super) trait Sink {
            $(fn $edit(&mut self, $($edit_arg: $edit_ty),*) $(-> $result)?;)*
            $(fn $event(&mut self, $($arg: $ty),*);)*
        }

        impl<H: CombineHost> Sink for Observed<'_, '_, H> {
            $(fn $edit(&mut self, $($edit_arg: $edit_ty),*) $(-> $result)? {
                self.host.$edit($($edit_arg),*)
            })*
            $(fn $event(&mut self, $($arg: $ty),*) {
                if let Some(observer) = &mut self.observer {
                    observer.$event(self.host, $($arg),*);
                }
            })*
        }
    };
}

sink! {
    host {
        fn new_typed_reg(ty: Type, bank: Option<Bank>) -> Reg;
        fn insert_at(at: Position, origin: Inst, new: &NewInst<'_>) -> Inst;
        fn replace_inst(old: Inst, new: &NewInst<'_>) -> Inst;
        fn erase(inst: Inst);
        fn set_operand(inst: Inst, index: usize, operand: Operand);
        fn set_flags(inst: Inst, flags: Flags);
        fn add_wide_constant(words: &[u64]) -> Option<u32>;
        fn add_shuffle_mask(lanes: &[i32]) -> Option<u32>;
    }
    observer {
        fn visiting(inst: Inst);
        fn rules_to_try(inst: Inst, rules: &mut Vec<(RuleId, Arc<[Check]>)>);
        fn tried(rule: RuleId, trial: &Trial, rejection: Option<Rejection>);
        fn step(opcode: &dyn fmt::Display);
        fn rejected(rule: RuleId, root: Inst, why: Rejection);
        fn firing(rule: RuleId, insts: &[Inst]);
        fn fired(rule: RuleId, insts: &[Inst]);
        fn dead(inst: Inst);
    }
}
