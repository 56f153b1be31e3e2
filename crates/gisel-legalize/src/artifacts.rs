//! Extensions and truncations: how they cancel with what defines their input, and what becomes of
//! those that do not.

use crate::Step;
use crate::emit::{Recipe, Regs};
use crate::plan::Action;
use crate::roles::Extension;
use crate::sweep::Run;
use gisel_vm::ir::{
    AtomicOrdering, Constants, Defined, FormDetail, Inst, InstForm, Int, Ir, Memory, Opcode as O,
    Operand, Query, Reg, RegMode, Type,
};

/// Whether steps make `opcode` to join instructions of different types.
#[inline]
pub(crate) fn is_artifact(opcode: O) -> bool {
    matches!(
        opcode,
        O::G_TRUNC
            | O::G_ANYEXT
            | O::G_ZEXT
            | O::G_SEXT
            | O::G_MERGE_VALUES
            | O::G_UNMERGE_VALUES
            | O::G_BUILD_VECTOR
            | O::G_CONCAT_VECTORS
    )
}

impl Run<'_, '_> {
    /// Values for the results of `inst`, if it cancels with what defines its input.
    #[inline]
    pub(crate) fn fold(&mut self, inst: Inst) -> Option<Regs> {
        let (opcode, result) = (self.f.opcode(inst), self.f.reg(inst, 0)?);
        let (ty, last) = (self.f.ty(result), *self.f.operand_list(inst).last()?);
        let value = match (opcode, last) {
            (O::G_CONSTANT, _) if !self.is_constrained(result) => {
                let recipe = Recipe::constant(ty, last)?;
                let twin = self.available(&recipe).filter(|&it| it != result);
                twin.or_else(|| {
                    self.remember(recipe, result);
                    None
                })?
            }
            (O::COPY, Operand::Reg(input, RegMode::USE)) => {
                let is_free = !self.is_constrained(result) && !self.is_constrained(input);
                Some(input).filter(|_| is_free && self.f.ty(input) == ty && input != result)?
            }
            (O::COPY, _) => return None,
            (O::G_FREEZE, Operand::Reg(input, _)) => {
                Some(input).filter(|&it| self.f.is_defined(it))?
            }
            (O::G_BITCAST, Operand::Reg(input, _)) => {
                let earlier = self.f.def_with(input, O::G_BITCAST).and_then(|it| self.f.reg(it, 1));
                [Some(input), earlier].into_iter().flatten().find(|&it| self.f.ty(it) == ty)?
            }
            (O::G_TRUNC, Operand::Reg(input, _)) => self.fold_truncation(input, ty)?,
            (O::G_UNMERGE_VALUES, Operand::Reg(input, _)) => return self.fold_unmerge(input, ty),
            (_, Operand::Reg(input, _)) => match Extension::of(opcode) {
                Some(extension) => (self.fold_extension(input, ty, extension))
                    .or_else(|| self.extend_load(input, ty, extension))?,
                None => self.fold_join(inst, ty)?,
            },
            _ => return None,
        };
        Some(Regs::from_elem(value, 1))
    }

    /// `value` at the width of `ty`.
    #[inline]
    pub(crate) fn resize(&mut self, value: Reg, ty: Type, extension: Extension) -> Reg {
        let (opcode, folded) = match ty.element_bits().cmp(&self.f.ty(value).element_bits()) {
            core::cmp::Ordering::Equal => return value,
            core::cmp::Ordering::Less => (O::G_TRUNC, self.fold_truncation(value, ty)),
            core::cmp::Ordering::Greater => {
                (extension.cast(), self.fold_extension(value, ty, extension))
            }
        };
        folded.unwrap_or_else(|| self.build(opcode, ty, [value]))
    }

    /// The definition of `value`, its opcode and its first input, if a user may look through it. A
    /// legal instruction on vectors is left alone, as the way round it is often longer.
    #[inline]
    pub(crate) fn transparent(&mut self, value: Reg) -> Option<(Inst, O, Option<Reg>)> {
        let def = self.f.def(value)?;
        let opcode = self.f.opcode(def);
        let is_known = is_artifact(opcode) || matches!(opcode, O::G_CONSTANT | O::G_IMPLICIT_DEF);
        (is_known && !(self.f.ty(value).is_vector() && self.is_legal(def)))
            .then(|| (def, opcode, self.f.reg(def, 1)))
    }

    fn fold_extension(&mut self, value: Reg, ty: Type, extension: Extension) -> Option<Reg> {
        use Extension::*;
        let (bits, (def, opcode, input)) =
            (self.f.ty(value).element_bits(), self.transparent(value)?);
        match opcode {
            O::G_TRUNC => {
                let wide = input?;
                if extension == Any || self.is_extended(wide, bits, extension) {
                    return Some(self.resize(wide, ty, extension));
                } else if let Some(constant) = self.f.int(wide) {
                    return Some(self.extended_constant(&constant.zext(bits), ty, extension));
                }
                self.legalizer.is_register(ty).then_some(())?;
                let wide = self.resize(wide, ty, Any);
                Some(self.extend_in_register(wide, bits, extension))
            }
            O::G_CONSTANT => Some(self.extended_constant(&self.f.int(value)?, ty, extension)),
            O::G_IMPLICIT_DEF => {
                Some(if extension == Any { self.undef(ty) } else { self.int(ty, 0) })
            }
            O::G_MERGE_VALUES if self.legalizer.is_register(ty) && !self.is_legal(def) => {
                Some(self.assemble(&self.inputs_of(def), ty, extension))
            }
            O::G_BUILD_VECTOR | O::G_CONCAT_VECTORS => Some(self.resize_each(def, ty, extension)),
            _ => match (extension, Extension::of(opcode)?) {
                (Zero, Sign) => {
                    (self.legalizer.is_register(ty) && !self.is_legal(def)).then_some(())?;
                    let wide = self.resize(input?, ty, Sign);
                    Some(self.extend_in_register(wide, bits, Zero))
                }
                (outer, Any) => Some(self.resize(input?, ty, outer)),
                (_, inner) => Some(self.resize(input?, ty, inner)),
            },
        }
    }

    /// Replaces the load of `value`, which only the root reads, by one that extends it.
    fn extend_load(&mut self, value: Reg, ty: Type, extension: Extension) -> Option<Reg> {
        let load = self.f.def_with(value, O::G_LOAD).filter(|_| self.f.use_count(value) == 1)?;
        let (access, mut form) = (self.f.memory(load, 0)?, InstForm::of(self.f, load));
        let is_whole = access.ty.bits() == form.types[0].bits();
        (form.opcode, form.types[0]) = (extension.load(), ty);
        let is_plain = is_whole && ty.is_scalar() && access.ordering == AtomicOrdering::NotAtomic;
        (is_plain && extension != Extension::Any && self.takes(&form)).then_some(())?;
        let (wide, address) = (self.new_reg(ty), self.f.reg(load, 1)?);
        self.site = self.before(load);
        let extending = self.emit(form.opcode, &[wide], [address]);
        self.f.set_origin(extending, load);
        let _ = self.f.add_memory(extending, Memory::Of(load));
        self.f.unlink(load);
        Some(wide)
    }

    fn fold_truncation(&mut self, value: Reg, ty: Type) -> Option<Reg> {
        let (def, opcode, input) = self.transparent(value)?;
        match opcode {
            // To fold the truncation of a widened constant would undo the widening.
            O::G_CONSTANT | O::G_IMPLICIT_DEF if !self.takes(&InstForm::new(opcode, &[ty])) => None,
            O::G_CONSTANT => Some(self.constant(ty, &self.f.int(value)?.zext(ty.element_bits()))),
            O::G_IMPLICIT_DEF => Some(self.undef(ty)),
            O::G_TRUNC => Some(self.resize(input?, ty, Extension::Any)),
            O::G_MERGE_VALUES => {
                let (parts, each) = (self.inputs_of(def), self.f.ty(input?).element_bits());
                let count = ty.element_bits().div_ceil(each);
                let needed = parts.get(..count as usize).filter(|it| it.len() < parts.len())?;
                let low = self.join(Type::scalar(count * each), needed);
                Some(self.resize(low, ty, Extension::Any))
            }
            O::G_BUILD_VECTOR | O::G_CONCAT_VECTORS => {
                Some(self.resize_each(def, ty, Extension::Any))
            }
            _ => Some(self.resize(input?, ty, Extension::of(opcode)?)),
        }
    }

    fn extended_constant(&mut self, value: &Int, ty: Type, extension: Extension) -> Reg {
        let extend = if extension == Extension::Zero { Int::zext } else { Int::sext };
        self.constant(ty, &extend(value, ty.element_bits()))
    }

    /// Resizes the inputs of `join`, which makes a vector, and joins those.
    fn resize_each(&mut self, join: Inst, ty: Type, extension: Extension) -> Reg {
        let mut parts = self.inputs_of(join);
        for part in &mut parts {
            *part = self.resize(*part, self.f.ty(*part).with_element(ty), extension);
        }
        self.join(ty, &parts)
    }

    /// Whether `wide` is the extension of its low `bits` bits. A load that leaves those above
    /// undefined is made to extend, if that is legal.
    fn is_extended(&mut self, wide: Reg, bits: u32, extension: Extension) -> bool {
        let ty = self.f.ty(wide);
        if let Some(load) = self.f.def(wide).filter(|&it| self.f.opcode(it) == O::G_LOAD)
            && let Some(access) = self.f.memory(load, 0)
            && access.ty.bits() == bits.into()
            && access.ordering == AtomicOrdering::NotAtomic
            && ty.is_scalar()
            && self.takes(&InstForm { opcode: extension.load(), ..InstForm::of(self.f, load) })
        {
            self.f.set_opcode(load, extension.load());
            self.work.analysis.forget(wide);
            return true;
        }
        match extension {
            Extension::Sign => {
                self.work.analysis.sign_bits(self.f, wide) > ty.element_bits() - bits
            }
            _ => (self.work.analysis.known_masks(self.f, wide))
                .is_some_and(|[zeros, _, all]| (all & !zeros) >> bits == 0),
        }
    }

    /// The extension of the low `bits` bits of `wide`, in its own type.
    pub(crate) fn extend_in_register(&mut self, wide: Reg, bits: u32, extension: Extension) -> Reg {
        let ty = self.f.ty(wide);
        let recipe = Recipe { opcode: extension.cast(), ty, input: wide.0, number: bits.into() };
        match extension {
            Extension::Any => wide,
            Extension::Zero => self.shared(recipe, |run| {
                let mask = run.constant(ty, &Int::low_mask(ty.element_bits(), bits));
                run.binary(O::G_AND, wide, mask)
            }),
            Extension::Sign => self.shared(recipe, |run| {
                run.build(O::G_SEXT_INREG, ty, [wide.into(), Operand::Imm(bits.into())])
            }),
        }
    }

    /// Says in other instructions what an artifact does.
    pub(crate) fn lower_artifact(&mut self, form: &InstForm, action: Action) -> Option<Step> {
        let [ty, from, _] = form.types;
        let (extension, input) = (Extension::of(form.opcode), self.f.reg(self.root, 1)?);
        if extension.is_none() && form.opcode != O::G_TRUNC {
            return self.lower_parts(form);
        } else if ty.is_vector() {
            return self.lower_vector_cast(form, action);
        }
        let Some(register) = self.legalizer.register_for(ty.element_bits()) else {
            return self.join_halves();
        };
        match extension {
            // Only a value that is wider than a register can be taken apart.
            None if self.legalizer.register_for(from.element_bits()).is_none() => {
                let half = Some(from.element_bits() / 2)
                    .filter(|&it| it >= ty.element_bits() && 2 * it == from.element_bits())?;
                let low = self.unmerge(input, Type::scalar(half))[0];
                let low = self.resize(low, ty, Extension::Any);
                self.finish([low])
            }
            Some(extension @ (Extension::Zero | Extension::Sign)) => {
                let wide = self.resize(input, register, Extension::Any);
                let wide = self.extend_in_register(wide, from.element_bits(), extension);
                let narrow = self.resize(wide, ty, Extension::Any);
                self.finish([narrow])
            }
            Some(Extension::Any) if ty != register => {
                let wide = self.fold_extension(input, register, Extension::Any)?;
                let narrow = self.resize(wide, ty, Extension::Any);
                self.finish([narrow])
            }
            _ => None,
        }
    }

    /// Truncates the lanes of several registers to half their width, and joins each two of those.
    fn truncate_in_pairs(&mut self, form: &InstForm, input: Reg) -> Option<Step> {
        let [ty, from, _] = form.types;
        let between = Type::scalar(from.element_bits() / 2);
        (form.opcode == O::G_TRUNC && ty.element_bits() < between.element_bits()).then_some(())?;
        let registers = self.legalizer.registers.iter().copied();
        let piece =
            registers.filter(|it| it.element() == from.element()).max_by_key(|it| it.lanes())?;
        let (half, full) = (piece.with_element(between), Type::vector(2 * piece.lanes(), between));
        let is_legal = from.lanes() % full.lanes() == 0
            && self.takes(&InstForm::new(O::G_TRUNC, &[half, piece]))
            && self.takes(&InstForm::new(O::G_CONCAT_VECTORS, &[full, half]));
        is_legal.then_some(())?;
        let pieces = self.unmerge(input, piece);
        let halves: Regs = pieces.iter().map(|&it| self.build(O::G_TRUNC, half, [it])).collect();
        let pairs: Regs = halves.chunks(2).map(|pair| self.join(full, pair)).collect();
        let whole = self.join(from.with_element(between), &pairs);
        let value = self.build(O::G_TRUNC, ty, [whole]);
        self.finish([value])
    }

    /// Goes by way of lanes of twice or half the width, where the machine has casts of those.
    fn lower_vector_cast(&mut self, form: &InstForm, action: Action) -> Option<Step> {
        let ([ty, from, _], input) = (form.types, self.f.reg(self.root, 1)?);
        let (bits, from_bits) = (ty.element_bits(), from.element_bits());
        let between = if bits > from_bits { from_bits * 2 } else { from_bits / 2 };
        let between = ty.with_element(Type::scalar(between));
        let first = InstForm {
            opcode: form.opcode,
            types: [between, from, Type::NONE],
            detail: FormDetail::None,
        };
        if between != ty && self.takes(&first) {
            let between = self.build(form.opcode, between, [input]);
            let value = self.build(form.opcode, ty, [between]);
            return self.finish([value]);
        }
        if let Some(step) = self.truncate_in_pairs(form, input) {
            return Some(step);
        }
        match action {
            Action::Split(lanes) => self.split(form, lanes),
            _ => self.split(form, 1),
        }
    }
}
