//! Copies and fills of memory that may not become a call.

use crate::Step;
use crate::roles::Extension;
use crate::sweep::Run;
use gisel_vm::ir::{Constants, Int, Ir, MemAccess, Opcode as O, Predicate, Reg, Type};

/// The most bytes that are moved without a loop.
const MAX_UNROLLED_BYTES: u32 = 1 << 12;

const BYTE: Type = Type::scalar(8);

impl Run<'_, '_> {
    /// Copies or fills memory a register at a time.
    pub(crate) fn expand_inline_copy(&mut self) -> Option<Step> {
        let fills = self.f.opcode(self.root) == O::G_MEMSET_INLINE;
        (fills || self.f.opcode(self.root) == O::G_MEMCPY_INLINE).then_some(())?;
        let [to, from, length] = self.regs()?;
        self.f.memory(self.root, usize::from(!fills))?;
        let Some(length) = self.f.int(length).and_then(|it| it.below(MAX_UNROLLED_BYTES + 1))
        else {
            return self.copy_in_loop([to, from, length], fills);
        };
        let word = self.legalizer.registers.iter().rev().find(|it| it.is_scalar())?.element_bits();
        let pattern = fills.then(|| {
            let ones = (0..word / 8)
                .fold(Int::zero(word), |all, at| all.insert(8 * at, &Int::from_u64(8, 1)));
            let (byte, ones) = (self.frozen(from), self.constant(Type::scalar(word), &ones));
            let byte = self.resize(byte, Type::scalar(word), Extension::Zero);
            self.binary(O::G_MUL, byte, ones)
        });
        let mut done = 0;
        while done < length {
            let ty = Type::scalar((8 << (length - done).ilog2()).min(word));
            let value = match pattern {
                Some(pattern) => self.resize(pattern, ty, Extension::Any),
                None => self.load_part(O::G_LOAD, ty, (1, from, done.into()), ty),
            };
            self.store_part(value, (0, to, done.into()), ty);
            done += ty.element_bits() / 8;
        }
        self.finish([])
    }

    /// Moves a byte at a time. The loop runs at least once, so for no bytes it works on a spare one.
    fn copy_in_loop(&mut self, [to, from, length]: [Reg; 3], fills: bool) -> Option<Step> {
        let (pointer, word) = (self.f.ty(to), Type::scalar(self.pointer_bits()));
        let is_on_stack = pointer == Type::pointer(0, self.pointer_bits());
        (self.fault.is_none() && is_on_stack && (fills || self.f.ty(from) == pointer))
            .then_some(())?;
        let mut access = MemAccess::new(BYTE);
        access.volatile = self.f.memory(self.root, 0)?.volatile;
        let (length, zero) = (self.resize(length, word, Extension::Zero), self.int(word, 0));
        let (is_empty, spare) = (self.compare(Predicate::Eq, length, zero), self.stack_slot(BYTE));
        let to = self.select(is_empty, spare, to);
        let from = if fills { from } else { self.select(is_empty, spare, from) };
        self.repeat([zero], |run, [done]| {
            let source = (!fills).then(|| run.binary(O::G_PTR_ADD, from, done));
            let byte = source.map_or(from, |source| run.load(source, access));
            let place = run.binary(O::G_PTR_ADD, to, done);
            run.store(byte, place, access);
            let done = run.with_int(O::G_ADD, done, 1);
            ([done], run.compare(Predicate::Ult, done, length))
        });
        self.finish([])
    }
}
