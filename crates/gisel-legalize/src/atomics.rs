//! Atomic accesses that the machine lacks: calls of libatomic, and loops on a compare-and-exchange.
//!
//! A machine that has a compare-and-exchange of some width never calls the library for that width,
//! as the library might take a lock that its own instructions would not see.

use crate::Step;
use crate::library::{CType, INT};
use crate::roles::Extension;
use crate::sweep::Run;
use alloc::format;
use gisel_vm::ir::{
    AtomicOrdering, InstForm, Ir, List, MemAccess, Memory, Opcode as O, Predicate, Reg, Type,
};

/// The number of an ordering in C.
fn memory_order(ordering: AtomicOrdering) -> i64 {
    match ordering {
        AtomicOrdering::Acquire => 2,
        AtomicOrdering::Release => 3,
        AtomicOrdering::AcquireRelease => 4,
        AtomicOrdering::SequentiallyConsistent => 5,
        _ => 0,
    }
}

impl Run<'_, '_> {
    /// The root's access, if it is atomic, aligned, and of a size that libatomic has functions for.
    fn atomic_access(&self) -> Option<MemAccess> {
        let is_usual = |it: &MemAccess| {
            matches!(it.ty.bits(), 8 | 16 | 32 | 64 | 128)
                && it.align_log2 >= it.ty.natural_align_log2()
        };
        self.f
            .memory(self.root, 0)
            .filter(|it| it.ordering != AtomicOrdering::NotAtomic && is_usual(it))
    }

    pub(crate) fn call_atomic(&mut self, form: &InstForm) -> Option<Step> {
        let (access, ty, inputs) =
            (self.atomic_access()?, form.types[0], self.inputs_of(self.root));
        let (bits, is_store) = (access.ty.bits() as u32, form.opcode == O::G_STORE);
        let exchange = InstForm { opcode: O::G_ATOMIC_CMPXCHG, ..*form };
        let has_exchange = self.legalizer.machine().forms_for(&exchange).next().is_some();
        let stem = match form.opcode {
            _ if !ty.is_scalar() || has_exchange => {
                return None;
            }
            O::G_ATOMIC_CMPXCHG => return self.call_compare_exchange(form, access),
            O::G_LOAD => "load",
            O::G_STORE => "store",
            O::G_ATOMICRMW_XCHG => "exchange",
            O::G_ATOMICRMW_ADD => "fetch_add",
            O::G_ATOMICRMW_SUB => "fetch_sub",
            O::G_ATOMICRMW_AND => "fetch_and",
            O::G_ATOMICRMW_NAND => "fetch_nand",
            O::G_ATOMICRMW_OR => "fetch_or",
            O::G_ATOMICRMW_XOR => "fetch_xor",
            _ => return None,
        };
        let (address, value) = (inputs[usize::from(is_store)], inputs.get(usize::from(!is_store)));
        let mut args = List::<_, 3>::from_elem((address, CType::Other(self.f.ty(address))), 1);
        args.extend(value.map(|&it| (it, CType::Unsigned(bits))));
        args.push((self.int(Type::scalar(INT), memory_order(access.ordering)), CType::Signed(INT)));
        let result = (!is_store).then_some(CType::Unsigned(bits));
        let old = self.call(form, &format!("__atomic_{stem}_{}", bits / 8), &args, result)?;
        let old = result.map(|_| self.resize(old, ty, Extension::Any));
        self.replace_results(old.as_slice());
        Some(Step::Call)
    }

    /// The function takes the address of the expected value, and leaves there what it has found.
    fn call_compare_exchange(&mut self, form: &InstForm, access: MemAccess) -> Option<Step> {
        let ([_, address, expected, new], bits) = (self.regs()?, access.ty.bits() as u32);
        let ty = Type::scalar(bits);
        let (slot, expected) = (self.stack_slot(ty), self.resize(expected, ty, Extension::Any));
        self.store(expected, slot, MemAccess::aligned(ty));
        let [success, failure] = [access.ordering, access.ordering.on_failure()]
            .map(|it| (self.int(Type::scalar(INT), memory_order(it)), CType::Signed(INT)));
        let pointer = |reg| (reg, CType::Other(self.f.ty(reg)));
        let args =
            [pointer(address), pointer(slot), (new, CType::Unsigned(bits)), success, failure];
        self.call(form, &format!("__atomic_compare_exchange_{}", bits / 8), &args, None)?;
        let old = self.load(slot, MemAccess::aligned(ty));
        let old = self.resize(old, form.types[0], Extension::Any);
        self.replace_results(&[old]);
        Some(Step::Call)
    }

    /// Tries to store the new value until memory still has the old one. The first try guesses 0.
    pub(crate) fn update_in_loop(&mut self, form: &InstForm) -> Option<Step> {
        let (access, [_, address, operand]) = (self.atomic_access()?, self.regs()?);
        (form.types[0].is_scalar() && self.inputs_of(self.root).len() == 2).then_some(())?;
        let ty = Type::scalar(access.ty.bits() as u32);
        let operand = self.resize(operand, ty, Extension::Any);
        let (operand, guess) = (self.frozen(operand), self.int(ty, 0));
        let [found] = self.repeat([guess], |run, [old]| {
            let (new, found) = (run.updated(form.opcode, old, operand), run.new_reg(ty));
            let exchange = run.emit(O::G_ATOMIC_CMPXCHG, &[found], [address, old, new]);
            let _ = run.f.add_memory(exchange, Memory::Of(run.root));
            let found = run.frozen(found);
            ([found], run.compare(Predicate::Ne, found, old))
        });
        let found = self.resize(found, form.types[0], Extension::Any);
        self.finish([found])
    }

    /// What an atomic update stores.
    fn updated(&mut self, opcode: O, old: Reg, operand: Reg) -> Reg {
        let plain = match opcode {
            O::G_ATOMICRMW_ADD => O::G_ADD,
            O::G_ATOMICRMW_SUB => O::G_SUB,
            O::G_ATOMICRMW_AND => O::G_AND,
            O::G_ATOMICRMW_OR => O::G_OR,
            O::G_ATOMICRMW_XOR => O::G_XOR,
            O::G_ATOMICRMW_MAX => O::G_SMAX,
            O::G_ATOMICRMW_MIN => O::G_SMIN,
            O::G_ATOMICRMW_UMAX => O::G_UMAX,
            O::G_ATOMICRMW_UMIN => O::G_UMIN,
            O::G_ATOMICRMW_USUB_SAT => O::G_USUBSAT,
            O::G_ATOMICRMW_FADD => O::G_FADD,
            O::G_ATOMICRMW_FSUB => O::G_FSUB,
            O::G_ATOMICRMW_FMAX => O::G_FMAXNUM,
            O::G_ATOMICRMW_FMIN => O::G_FMINNUM,
            O::G_ATOMICRMW_FMAXIMUM => O::G_FMAXIMUM,
            O::G_ATOMICRMW_FMINIMUM => O::G_FMINIMUM,
            O::G_ATOMICRMW_FMAXIMUMNUM => O::G_FMAXIMUMNUM,
            O::G_ATOMICRMW_FMINIMUMNUM => O::G_FMINIMUMNUM,
            O::G_ATOMICRMW_NAND => {
                let both = self.binary(O::G_AND, old, operand);
                return self.with_int(O::G_XOR, both, -1);
            }
            O::G_ATOMICRMW_UINC_WRAP => {
                let (next, zero) = (self.with_int(O::G_ADD, old, 1), self.int(self.f.ty(old), 0));
                let wraps = self.compare(Predicate::Uge, old, operand);
                return self.select(wraps, zero, next);
            }
            // One less than 0 is above any operand, or equal to the greatest.
            O::G_ATOMICRMW_UDEC_WRAP => {
                let next = self.with_int(O::G_SUB, old, 1);
                return self.binary(O::G_UMIN, next, operand);
            }
            O::G_ATOMICRMW_USUB_COND => {
                let (rest, fits) = (
                    self.binary(O::G_SUB, old, operand),
                    self.compare(Predicate::Uge, old, operand),
                );
                return self.select(fits, rest, old);
            }
            _ => return operand,
        };
        self.binary(plain, old, operand)
    }
}
