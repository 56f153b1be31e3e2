//! Gives a whole function other widths or other lanes, keeping what its constants stand for.

use super::Generator;
use super::literals::bits_of;
use super::mutate::all;
use crate::chance::Chance;
use crate::eval::{Number, decode_float, encode_float};
use fastrand::Rng;
use gisel_ir::{Ir, Opcode, Operand, Query, Standard, Type, Typing};
use rustc_hash::FxHashMap;

/// No type is made wider.
const MAX_WIDTH: u32 = 512;

/// Each old width and its new one.
struct Widths(Vec<(u32, u32)>);

impl Widths {
    fn get(&self, bits: u32) -> u32 {
        self.0.iter().find(|pair| pair.0 == bits).map_or(bits, |pair| pair.1)
    }

    fn ty(&self, ty: Type) -> Type {
        if ty.element().is_scalar() {
            ty.with_element(Type::scalar(self.get(ty.element_bits())))
        } else {
            ty
        }
    }

    /// What a number becomes if it is a width, a shift amount, a mask or a limit at an old width.
    fn translate(&self, value: &Number, bits: u32, rng: &mut Rng) -> Number {
        let signed = value.signed(bits);
        if signed.length() <= 1 {
            return signed;
        }
        let landmarks = |bits: u32| {
            let [half, most, all] = [bits / 2, bits - 1, bits];
            let masks =
                [Number::ones(all), Number::ones(most), Number::power(most), Number::power(all)];
            let negative = [-&Number::power(most), -&Number::power(all)];
            [all, most, half].map(Number::from).into_iter().chain(masks).chain(negative)
        };
        for &(old, new) in self.0.iter().rev() {
            if let Some((_, to)) = landmarks(old).zip(landmarks(new)).find(|pair| pair.0 == signed)
            {
                return to;
            }
        }
        let (old, new) = (bits, self.get(bits));
        let scale = |at: u32| at * new / old;
        let zeros = (0..bits).take_while(|&at| !value.bit(at)).count() as u32;
        let is_run = value.shr(zeros) == Number::ones(value.length() - zeros);
        match signed.to::<u32>().filter(|&amount| amount < old) {
            Some(amount) if rng.bool() => scale(amount).max(1).into(),
            None if is_run => Number::ones(scale(value.length() - zeros).max(1)).shl(scale(zeros)),
            _ => signed,
        }
    }
}

impl Generator<'_> {
    /// The type of each register operand and of each access.
    pub(super) fn types_in_use(&self) -> Vec<Type> {
        let function = &*self.function;
        let regs =
            function.insts().flat_map(|inst| function.operands(inst)).filter_map(Operand::reg);
        let accesses = function.insts().flat_map(|inst| function.accesses(inst));
        regs.map(|reg| function.ty(reg)).chain(accesses.map(|access| access.facts.ty)).collect()
    }

    /// Changes the type of every register and access. `adapt` sees each instruction's typing rule,
    /// the old type of its first operand, and the operands, which it makes suit the new types.
    fn retype(
        &mut self,
        change: impl Fn(Type) -> Type,
        mut adapt: impl FnMut(&mut Self, Typing, Type, &mut Vec<Operand>) -> Option<()>,
    ) -> Option<()> {
        for inst in all(self.function, |_, _| true) {
            let mut operands = self.function.operand_list(inst).to_vec();
            if let Some((standard, first)) =
                Standard::of(self.function.opcode(inst)).zip(self.function.reg(inst, 0))
            {
                adapt(self, standard.typing, self.function.ty(first), &mut operands)?;
            }
            self.rewrite(inst, &operands, |mut access| {
                access.ty = change(access.ty);
                access
            })?;
        }
        self.function.registers_mut().iter_mut().for_each(|reg| reg.ty = change(reg.ty.plain()));
        Some(())
    }

    fn choose_widths(&mut self) -> Option<Widths> {
        let (types, function, rng) = (self.types_in_use(), &*self.function, &mut *self.rng);
        let has = |test: fn(&Standard) -> bool| {
            function.insts().any(|inst| Standard::of(function.opcode(inst)).is_some_and(test))
        };
        // An offset is as wide as its pointer, and a lane's number is as wide as the target says.
        let has_index = has(|it| {
            matches!(
                it.typing,
                Typing::PointerOffset | Typing::ExtractElement | Typing::InsertElement
            )
        });
        let scalars = types.into_iter().filter(|ty| ty.element().is_scalar());
        let mut old: Vec<_> = scalars.map(Type::element_bits).collect();
        old.sort_unstable();
        old.dedup();
        old.retain(|&bits| bits > 1 && (!has_index || bits != self.pointer_bits));
        let (&least, &most) = old.first().zip(old.last())?;
        let needs_bytes = has(|it| it.typing == Typing::ByteSwap)
            || function.insts().any(|inst| !function.accesses(inst).is_empty());
        let candidates: &[u32] = match rng.u32(..8) {
            _ if has(|it| it.family.has_floats()) => &[8, 16, 16, 32, 32, 64, 64, 128],
            0 | 1 => {
                // In proportion, as merges and casts need.
                let base = if needs_bytes {
                    rng.pick(&[8, 16, 32])
                } else {
                    rng.pick(&[1, 1, 2, 2, 3, 4, 8, 33, 64, 128])
                };
                let scaled = old.iter().map(|&bits| (bits, bits * base / least));
                return (most * base / least <= MAX_WIDTH).then(|| Widths(scaled.collect()));
            }
            _ if needs_bytes => &[8, 8, 12, 16, 16, 24, 32, 64, 128],
            2 | 3 => &[7, 8, 16, 24, 32, 33, 63, 64, 65, 96, 128, 129, 256],
            _ if old.len() > 2 => &[1, 2, 2, 3, 3, 4, 4, 5, 6, 8],
            _ => &[1, 2, 2, 3, 3, 4, 4, 4],
        };
        let mut new = Vec::new();
        for _ in 0..old.len() {
            new.push(rng.any(candidates.iter().copied().filter(|bits| !new.contains(bits)))?);
        }
        new.sort_unstable();
        Some(Widths(old.into_iter().zip(new).collect()))
    }

    pub(super) fn change_widths(&mut self) -> Option<()> {
        let widths = self.choose_widths()?;
        // Equal constants stay equal.
        let mut translated = FxHashMap::default();
        let adapt = |it: &mut Self, typing, ty: Type, operands: &mut Vec<Operand>| {
            let (old, new) = (ty.element_bits(), widths.ty(ty).element_bits());
            let counts_bits = matches!(typing, Typing::LowBits | Typing::Extract | Typing::Insert);
            let Some(last) = operands.last_mut().filter(|_| old != new) else { return Some(()) };
            *last = match (*last, bits_of(it.function, *last)) {
                (Operand::Float { .. } | Operand::WideFloat { .. }, Some((value, _))) => it
                    .scalar(new, true, encode_float(decode_float(&value, old), new))
                    .unwrap_or(*last),
                (_, Some((value, _))) => {
                    let entry = translated.entry((value.clone(), old));
                    let value = entry.or_insert_with(|| widths.translate(&value, old, it.rng));
                    it.scalar(new, false, Some(value.clone()))?
                }
                (Operand::Imm(bits @ 1..), _) if counts_bits => {
                    let named = widths.0.iter().find(|pair| i64::from(pair.0) == bits);
                    let scaled = bits * i64::from(new) / i64::from(old);
                    named.map_or(scaled, |pair| pair.1.into()).max(1).into()
                }
                (same, _) => same,
            };
            Some(())
        };
        self.retype(|ty| widths.ty(ty), adapt)
    }

    /// Turns scalars into vectors, or gives the vectors of one length another.
    pub(super) fn change_lanes(&mut self) -> Option<()> {
        let Some(vector) =
            self.rng.any(self.types_in_use().into_iter().filter(|ty| ty.is_vector()))
        else {
            return self.vectorize();
        };
        let (old, new) = (vector.lanes(), self.rng.pick(&[2, 2, 3, 4, 8]));
        let resize = |ty: Type| match ty.is_vector() && ty.lanes() == old {
            true if ty.is_scalable() => Type::scalable_vector(new, ty),
            true => Type::vector(new, ty),
            false => ty,
        };
        let adapt = |it: &mut Self, typing, ty: Type, operands: &mut Vec<Operand>| {
            match (typing, *operands.last()?) {
                _ if ty.lanes() != old => {}
                (Typing::BuildVector | Typing::BuildTruncated, _) => {
                    let lanes = operands.split_off(1);
                    operands.extend(lanes.into_iter().cycle().take(new as usize));
                }
                (_, Operand::ShuffleMask(id)) => {
                    let (old, new) = (old as i32, new as i32);
                    let moved =
                        |&at: &i32| if at < 0 { at } else { at / old * new + at % old % new };
                    let lanes = it.function.shuffle_mask(id).iter().cycle().take(new as usize);
                    let mask: Vec<i32> = lanes.map(moved).collect();
                    *operands.last_mut()? =
                        Operand::ShuffleMask(it.function.intern_shuffle_mask(&mask));
                }
                _ => {}
            }
            Some(())
        };
        (old != new).then(|| self.retype(resize, adapt))?
    }

    fn vectorize(&mut self) -> Option<()> {
        let lanes = match self.rng.pick(&[0, 2, 2, 2, 2, 3, 4]) {
            0 => Type::scalable_vector(1, Type::scalar(1)),
            lanes => Type::vector(lanes, Type::scalar(1)),
        };
        // The address of an access stays one pointer.
        let has_access = self.function.insts().any(|inst| !self.function.accesses(inst).is_empty());
        let stays = |ty: Type| ty.is_none() || ty.is_pointer() && has_access;
        self.retype(
            |ty| if stays(ty) { ty } else { lanes.with_element(ty) },
            |_, _, _, _| Some(()),
        )?;
        let is_constant = |opcode| matches!(opcode, Opcode::G_CONSTANT | Opcode::G_FCONSTANT);
        for inst in all(self.function, |function, inst| is_constant(function.opcode(inst))) {
            let (old, is_float) =
                (self.function.reg(inst, 0)?, self.function.opcode(inst) == Opcode::G_FCONSTANT);
            let (value, _) = bits_of(self.function, self.function.operand(inst, 1)?)?;
            self.go_before(inst);
            let splat = self.constant(self.function.ty(old), is_float, Some(value))?;
            self.function.unlink(inst);
            self.function.replace_uses(old, splat);
        }
        Some(())
    }
}
