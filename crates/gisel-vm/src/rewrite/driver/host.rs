//! The host and the observer behind one dynamic interface, so that the driver is compiled once.

use crate::rewrite::{Observer, Rejection};
use crate::trial::Trial;
use alloc::{sync::Arc, vec::Vec};
use core::{fmt, mem};
use gisel_bytecode::{Check, Commit, RuleId};
use gisel_ir::{Bank, CombineHost, Flags, Function, Inst, NewInst, Operand, Position, Reg, Type};

pub(super) struct Observed<'a, 'o, H> {
    pub(super) host: &'a mut H,
    pub(super) observer: Option<&'a mut (dyn Observer<H> + 'o)>,
}

/// Takes the host's function, or gives it back. The driver holds it except while an observer looks.
/// `false` for a host that has an IR of its own.
pub(super) fn exchange(host: &mut impl CombineHost, function: &mut Function) -> bool {
    host.as_function().map(|own| mem::swap(own, function)).is_some()
}

macro_rules! dynamic {
    (
        host { $(fn $edit:ident($($edit_arg:ident: $edit_ty:ty),*) $(-> $result:ty)?;)* }
        observer { $(fn $event:ident($($arg:ident: $ty:ty),*);)* }
    ) => {
        pub(super) trait DynHost {
            $(fn $edit(&mut self, $($edit_arg: $edit_ty),*) $(-> $result)?;)*
            $(fn $event(&mut self, function: &mut Function, $($arg: $ty),*);)*
        }

        impl<H: CombineHost> DynHost for Observed<'_, '_, H> {
            $(fn $edit(&mut self, $($edit_arg: $edit_ty),*) $(-> $result)? {
                self.host.$edit($($edit_arg),*)
            })*
            $(fn $event(&mut self, function: &mut Function, $($arg: $ty),*) {
                if let Some(observer) = &mut self.observer {
                    exchange(self.host, function);
                    observer.$event(self.host, $($arg),*);
                    exchange(self.host, function);
                }
            })*
        }
    };
}

dynamic! {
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
        fn rules_to_try(inst: Inst, rules: &mut Vec<(Commit, Arc<[Check]>)>);
        fn tried(rule: RuleId, trial: &Trial, rejection: Option<Rejection>);
        fn step(opcode: &dyn fmt::Display);
        fn rejected(rule: RuleId, root: Inst, why: Rejection);
        fn firing(rule: RuleId, insts: &[Inst]);
        fn fired(rule: RuleId, insts: &[Inst]);
        fn dead(inst: Inst);
    }
}
