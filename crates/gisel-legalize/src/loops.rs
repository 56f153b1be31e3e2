//! The expansions that need a loop, and so new blocks.

use crate::Step;
use crate::emit::Site;
use crate::roles::Extension;
use crate::sweep::Run;
use gisel_vm::ir::{Family, InstForm, Ir, Opcode as O, Operand, Predicate, Reg, Type};

impl Run<'_, '_> {
    pub(crate) fn expand_to_loop(&mut self, form: &InstForm) -> Option<Step> {
        match form.opcode {
            _ if self.fault.is_some() => None,
            O::G_UDIV | O::G_UREM | O::G_SDIV | O::G_SREM => self.divide(form),
            _ if form.opcode.family() == Family::Atomic => self.update_in_loop(form),
            _ => None,
        }
    }

    /// Puts a loop before the root, whose variables start as `first`. `body` gives their next values,
    /// and whether to go round again. The result is their last values.
    pub(crate) fn repeat<const N: usize>(
        &mut self,
        first: [Reg; N],
        body: impl FnOnce(&mut Self, [Reg; N]) -> ([Reg; N], Reg),
    ) -> [Reg; N] {
        let (before, after, inside) =
            (self.site.block, self.f.split_block(self.root), self.f.new_block());
        self.f.place_block(inside, Some(before));
        self.f.set_successors(before, [inside]);
        self.f.set_successors(inside, [inside, after]);
        self.work.blocks.extend([after, inside]);

        self.site = Site { block: inside, next: None };
        let now = first.map(|it| self.new_reg(self.f.ty(it)));
        let (next, goes_on) = body(self, now);
        self.emit::<Operand>(O::G_BRCOND, &[], [goes_on.into(), inside.into()]);
        self.emit(O::G_BR, &[], [after]);
        self.site.next = self.f.first_inst(inside);
        for at in 0..N {
            self.emit::<Operand>(
                O::G_PHI,
                &[now[at]],
                [first[at].into(), before.into(), next[at].into(), inside.into()],
            );
        }
        self.site = self.before(self.root);
        next
    }

    /// Long division, a bit at a time, for integers that are too wide for compiler-rt.
    fn divide(&mut self, form: &InstForm) -> Option<Step> {
        let ([_, dividend, divisor], ty) = (self.regs()?, form.types[0]);
        let (is_signed, top) =
            (matches!(form.opcode, O::G_SDIV | O::G_SREM), i64::from(ty.element_bits()) - 1);
        let [a, b] = [dividend, divisor].map(|it| self.frozen(it));
        let [dividend, divisor] =
            [a, b].map(|it| if is_signed { self.build(O::G_ABS, ty, [it]) } else { it });
        let (zero, count) = (self.int(ty, 0), self.int(Type::scalar(32), top + 1));

        // The bits of the dividend move into the remainder, and those of the quotient take their place.
        let [quotient, remainder, _] =
            self.repeat([dividend, zero, count], |run, [bits, rest, count]| {
                let (bit, rest) =
                    (run.with_int(O::G_LSHR, bits, top), run.with_int(O::G_SHL, rest, 1));
                let rest = run.binary(O::G_OR, rest, bit);
                let (fits, less) = (
                    run.compare(Predicate::Uge, rest, divisor),
                    run.binary(O::G_SUB, rest, divisor),
                );
                let (bit, bits) =
                    (run.resize(fits, ty, Extension::Zero), run.with_int(O::G_SHL, bits, 1));
                let (count, zero) =
                    (run.with_int(O::G_ADD, count, -1), run.int(Type::scalar(32), 0));
                let next = [run.binary(O::G_OR, bits, bit), run.select(fits, less, rest), count];
                (next, run.compare(Predicate::Ne, count, zero))
            });
        let is_quotient = matches!(form.opcode, O::G_UDIV | O::G_SDIV);
        let mut value = if is_quotient { quotient } else { remainder };
        if is_signed {
            let signed = if is_quotient { self.binary(O::G_XOR, a, b) } else { a };
            let sign = self.with_int(O::G_ASHR, signed, top);
            value = self.binary(O::G_XOR, value, sign);
            value = self.binary(O::G_SUB, value, sign);
        }
        self.finish([value])
    }
}
