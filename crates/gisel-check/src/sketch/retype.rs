//! Gives a whole function other widths or other lanes, keeping what its constants stand for.

use super::generate::Maker;
use super::guide::Guide;
use super::{Arg, Node, Sketch};
use crate::chance::Chance;
use crate::eval::{Number, decode_float, encode_float, is_float_opcode};
use fastrand::Rng;
use gisel_vm::{Opcode as O, Type};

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

impl Sketch {
    fn choose_widths(&self, rng: &mut Rng) -> Option<Widths> {
        let has = |test: fn(O) -> bool| self.nodes.iter().any(|node| test(node.opcode));
        // An offset is as wide as its pointer, and a lane's number is as wide as the target says.
        let pinned = has(|it| {
            matches!(
                it,
                O::G_PTR_ADD | O::G_PTRMASK | O::G_EXTRACT_VECTOR_ELT | O::G_INSERT_VECTOR_ELT
            )
        });
        let types = self.nodes.iter().flat_map(Node::regs).map(|reg| self.ty(reg));
        let accessed = self.nodes.iter().flat_map(|node| &node.accesses).map(|access| access.ty);
        let mut old: Vec<_> = types
            .chain(accessed)
            .filter(|ty| ty.element().is_scalar())
            .map(Type::element_bits)
            .collect();
        old.sort_unstable();
        old.dedup();
        old.retain(|&bits| bits > 1 && (!pinned || bits != 64));
        let (&least, &most) = old.first().zip(old.last())?;
        let needs_bytes =
            self.nodes.iter().any(|node| !node.accesses.is_empty() || node.opcode == O::G_BSWAP);
        let candidates: &[u32] = match rng.u32(..8) {
            _ if has(is_float_opcode) => &[8, 16, 16, 32, 32, 64, 64, 128],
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

    pub(super) fn change_widths(&mut self, rng: &mut Rng) -> Option<()> {
        let widths = self.choose_widths(rng)?;
        // Equal constants stay equal.
        let mut translated: Vec<((Number, u32), Number)> = Vec::new();
        for node in &mut self.nodes {
            let ty = node.result().map_or(Type::NONE, |reg| self.regs[reg].0);
            let (old, new) = (ty.element_bits(), widths.ty(ty).element_bits());
            let counts_bits = matches!(
                node.opcode,
                O::G_SEXT_INREG | O::G_ASSERT_SEXT | O::G_ASSERT_ZEXT | O::G_EXTRACT | O::G_INSERT
            );
            for arg in node.uses.iter_mut().filter(|_| old != new) {
                match arg {
                    Arg::Constant(value) if node.opcode == O::G_FCONSTANT => {
                        *value =
                            encode_float(decode_float(value, old), new).unwrap_or(Number::ZERO);
                    }
                    Arg::Constant(value) => {
                        let key = (value.clone(), old);
                        let known = translated
                            .iter()
                            .find(|entry| entry.0 == key)
                            .map(|entry| entry.1.clone());
                        *value =
                            known.unwrap_or_else(|| widths.translate(value, old, rng).wrap(new));
                        translated.push((key, value.clone()));
                    }
                    Arg::Imm(bits @ 1..) if counts_bits => {
                        let named = widths.0.iter().find(|pair| i64::from(pair.0) == *bits);
                        *bits = named
                            .map_or(*bits * i64::from(new) / i64::from(old), |pair| pair.1.into())
                            .max(1);
                    }
                    _ => {}
                }
            }
            node.accesses.iter_mut().for_each(|access| access.ty = widths.ty(access.ty));
        }
        self.regs.iter_mut().for_each(|reg| reg.0 = widths.ty(reg.0));
        Some(())
    }

    /// Turns scalars into vectors, or gives the vectors of one length another.
    pub(super) fn change_lanes(&mut self, rng: &mut Rng) -> Option<()> {
        let used: Vec<_> = self.nodes.iter().flat_map(Node::regs).collect();
        match rng.any(used.iter().map(|&reg| self.ty(reg)).filter(|ty| ty.is_vector())) {
            Some(old) => self.resize_vectors(old.lanes(), rng.pick(&[2, 2, 3, 4, 8])),
            None => self.vectorize(rng),
        }
    }

    fn resize_vectors(&mut self, old: u32, new: u32) -> Option<()> {
        let resize = |ty: Type| match ty.is_vector() && ty.lanes() == old {
            true if ty.is_scalable() => Type::scalable_vector(new, ty),
            true => Type::vector(new, ty),
            false => ty,
        };
        for node in &mut self.nodes {
            node.accesses.iter_mut().for_each(|access| access.ty = resize(access.ty));
            if node.result().is_some_and(|reg| self.regs[reg].0.lanes() == old) {
                if matches!(node.opcode, O::G_BUILD_VECTOR | O::G_BUILD_VECTOR_TRUNC) {
                    node.uses = node.uses.iter().cycle().take(new as usize).cloned().collect();
                } else if let Some(Arg::Mask(lanes)) = node.uses.last_mut() {
                    let (old, new) = (old as i32, new as i32);
                    let moved = |&lane: &i32| {
                        if lane < 0 { lane } else { lane / old * new + lane % old % new }
                    };
                    *lanes = lanes.iter().cycle().take(new as usize).map(moved).collect();
                }
            }
        }
        self.regs.iter_mut().for_each(|reg| reg.0 = resize(reg.0));
        (old != new).then_some(())
    }

    fn vectorize(&mut self, rng: &mut Rng) -> Option<()> {
        let shape = match rng.pick(&[0, 2, 2, 2, 2, 3, 4]) {
            0 => Type::scalable_vector(1, Type::scalar(1)),
            lanes => Type::vector(lanes, Type::scalar(1)),
        };
        // The address of an access stays one pointer.
        let keeps_pointers = self.nodes.iter().any(|node| !node.accesses.is_empty());
        let widen = |ty: Type| {
            if ty.is_none() || ty.is_pointer() && keeps_pointers {
                ty
            } else {
                shape.with_element(ty)
            }
        };
        self.regs.iter_mut().for_each(|reg| reg.0 = widen(reg.0));
        self.nodes
            .iter_mut()
            .flat_map(|node| &mut node.accesses)
            .for_each(|access| access.ty = widen(access.ty));
        let (guide, mut at) = (Guide::default(), 0);
        while let Some(node) = self.nodes.get(at) {
            at += 1;
            let (O::G_CONSTANT | O::G_FCONSTANT, Some(reg), [Arg::Constant(value)]) =
                (node.opcode, node.result(), &node.uses[..])
            else {
                continue;
            };
            let (ty, is_float, value) =
                (self.ty(reg), node.opcode == O::G_FCONSTANT, value.clone());
            let mut maker = Maker::new(self, at - 1, &guide, rng);
            maker.constant(ty, is_float, Some(value));
            at = maker.at;
            self.nodes.remove(at);
            self.nodes[at - 1].defs = vec![Arg::Reg(reg)];
        }
        Some(())
    }
}
