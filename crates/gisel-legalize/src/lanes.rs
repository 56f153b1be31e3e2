//! Instructions that move lanes, done on each register or on each lane by itself.

use crate::Step;
use crate::emit::Regs;
use crate::roles::Extension;
use crate::sweep::Run;
use alloc::vec::Vec;
use gisel_vm::ir::{
    Constants, FormDetail, InstForm, Ir, MemAccess, Opcode as O, Operand, Predicate, Query, Reg,
    Type,
};

/// The most lanes among which a variable index chooses by comparisons. A longer vector goes through the stack.
const MAX_COMPARED_LANES: u32 = 4;

impl Run<'_, '_> {
    fn lanes_of(&mut self, value: Reg) -> Regs {
        self.unmerge(value, self.f.ty(value).element())
    }

    pub(crate) fn expand_lanes(&mut self, form: &InstForm) -> Option<Step> {
        form.types().iter().all(|ty| !ty.is_scalable()).then_some(())?;
        let (ty, inputs) = (form.types[0], self.inputs_of(self.root));
        let number = self.f.operand_list(self.root).last()?.imm().map(|it| it as usize);
        let lanes = match form.opcode {
            O::G_INSERT_VECTOR_ELT | O::G_EXTRACT_VECTOR_ELT => {
                return self.expand_lane_access(form);
            }
            O::G_SHUFFLE_VECTOR => {
                let Operand::ShuffleMask(mask) = self.f.operand(self.root, 3)? else { return None };
                let mask = Vec::from(self.f.shuffle_mask(mask));
                if let Some(whole) = self.shuffle_by_registers(ty, &inputs, &mask) {
                    return self.finish([whole]);
                }
                let all: Regs = inputs.iter().flat_map(|&it| self.lanes_of(it)).collect();
                let undef = self.undef(ty.element());
                mask.iter().map(|&at| usize::try_from(at).map_or(undef, |at| all[at])).collect()
            }
            O::G_EXTRACT_SUBVECTOR => {
                self.lanes_of(inputs[0])[number?..][..ty.lanes() as usize].into()
            }
            O::G_INSERT_SUBVECTOR => {
                let (mut all, part) = (self.lanes_of(inputs[0]), self.lanes_of(inputs[1]));
                all[number?..][..part.len()].copy_from_slice(&part);
                all
            }
            _ => return None,
        };
        let whole = self.join(ty, &lanes);
        self.finish([whole])
    }

    /// Makes each register of a shuffle's result by one legal shuffle, if none needs more than two
    /// registers of the inputs.
    fn shuffle_by_registers(&mut self, ty: Type, inputs: &[Reg], mask: &[i32]) -> Option<Reg> {
        let from = self.f.ty(inputs[0]);
        let is_even = |it: Type| it.is_vector() && it.lanes().is_power_of_two();
        (is_even(ty) && is_even(from)).then_some(())?;
        let lengths = (1..=ty.lanes().max(from.lanes()).ilog2()).rev();
        let mut pieces = lengths.map(|log2| Type::vector(1 << log2, ty));
        let piece =
            pieces.find(|&it| self.takes(&InstForm::new(O::G_SHUFFLE_VECTOR, &[it, it])))?;

        // For each register of the result: the registers that it reads, and its mask over those.
        let (lanes, held) = (piece.lanes() as usize, piece.lanes().min(from.lanes()) as usize);
        let plan = |chunk: &[i32]| {
            let (mut sources, mut own) = (Vec::new(), alloc::vec![-1; lanes]);
            for (own, &lane) in own.iter_mut().zip(chunk).filter(|it| *it.1 >= 0) {
                let (source, within) = (lane as usize / held, lane as usize % held);
                let known = sources.iter().position(|&it| it == source);
                *own = (known.unwrap_or(sources.len()) * lanes + within) as i32;
                sources.extend(known.is_none().then_some(source));
            }
            (sources.len() <= 2).then_some((sources, own))
        };
        let plans: Vec<_> = mask.chunks(lanes).map(plan).collect::<Option<_>>()?;

        let mut registers = Regs::new();
        for &input in inputs {
            if held == lanes {
                registers.extend(self.unmerge(input, piece));
            } else {
                let mut parts = Regs::from_elem(self.undef(from), lanes / held);
                parts[0] = input;
                registers.push(self.join(piece, &parts));
            }
        }
        let shuffled = |(sources, own): (Vec<usize>, Vec<i32>)| match *sources {
            [] => self.undef(piece),
            [only] if (0..).zip(&own).all(|(at, &lane)| lane == at) => registers[only],
            [first, ..] => {
                let second = sources.get(1).map_or_else(|| self.undef(piece), |&it| registers[it]);
                let own = Operand::ShuffleMask(self.f.intern_shuffle_mask(&own));
                self.build(
                    O::G_SHUFFLE_VECTOR,
                    piece,
                    [registers[first].into(), second.into(), own],
                )
            }
        };
        let results: Regs = plans.into_iter().map(shuffled).collect();
        Some(if mask.len() < lanes {
            self.unmerge(results[0], ty)[0]
        } else {
            self.join(ty, &results)
        })
    }

    /// Inserts or extracts one lane.
    fn expand_lane_access(&mut self, form: &InstForm) -> Option<Step> {
        let (machine, inputs) = (self.legalizer.machine(), self.inputs_of(self.root));
        let (vector, index, ty) = (inputs[0], *inputs.last()?, self.f.ty(inputs[0]));
        let mut kin =
            machine.forms_for(form).filter(|it| form.starts_with(it.types.get(..2).unwrap_or(&[])));
        if let Some(&to) =
            kin.next().and_then(|it| it.types.get(2)).filter(|it| it.plain() != form.types[2])
        {
            return self.retype(form, 2, crate::roles::Role::Number(Extension::Zero), to.plain());
        }
        let new = (inputs.len() == 3).then(|| self.resize(inputs[1], ty.element(), Extension::Any));
        let has_bytes = ty.element_bits() % 8 == 0 && ty.element_bits().is_power_of_two();
        let is_variable = form.detail == FormDetail::Lane { is_constant: false };
        let value = match self.f.int(index).map(|it| it.below(ty.lanes())) {
            Some(None) => self.undef(form.types[0]),
            Some(Some(at)) => {
                let mut lanes = self.lanes_of(vector);
                lanes[at as usize] = new.unwrap_or(lanes[at as usize]);
                if new.is_some() { self.join(ty, &lanes) } else { lanes[at as usize] }
            }
            None if is_variable
                && has_bytes
                && ty.lanes() > MAX_COMPARED_LANES
                && machine.supports(O::G_FRAME_INDEX, &[], None) =>
            {
                self.through_stack(vector, new, index)
            }
            None => {
                let (mut lanes, index) = (self.lanes_of(vector), self.frozen(index));
                let reach =
                    1_usize.checked_shl(self.f.ty(index).element_bits()).unwrap_or(usize::MAX);
                let mut found = lanes[0];
                for (at, lane) in
                    lanes.iter_mut().enumerate().take(reach).skip(new.is_none().into())
                {
                    let number = self.int(self.f.ty(index), at as i64);
                    let is_it = self.compare(Predicate::Eq, index, number);
                    match new {
                        Some(new) => *lane = self.select(is_it, new, *lane),
                        None => found = self.select(is_it, *lane, found),
                    }
                }
                if new.is_some() { self.join(ty, &lanes) } else { found }
            }
        };
        let value = self.resize(value, form.types[0], Extension::Any);
        self.finish([value])
    }

    fn through_stack(&mut self, vector: Reg, new: Option<Reg>, index: Reg) -> Reg {
        let (ty, word) = (self.f.ty(vector), Type::scalar(self.pointer_bits()));
        let (slot, lane) = (self.stack_slot(ty), MemAccess::aligned(ty.element()));
        let whole = MemAccess::new(ty).with_align_log2(ty.natural_align_log2().min(4));
        self.store(vector, slot, whole);
        // An index that is out of range gives poison, but must not lead outside the slot.
        let index = self.resize(index, word, Extension::Zero);
        let (index, limit) =
            (self.frozen(index), if ty.lanes().is_power_of_two() { O::G_AND } else { O::G_UMIN });
        let index = self.with_int(limit, index, i64::from(ty.lanes()) - 1);
        let offset = self.with_int(O::G_SHL, index, lane.align_log2.into());
        let (address, lane) =
            (self.binary(O::G_PTR_ADD, slot, offset), lane.with_align_log2(lane.align_log2.min(4)));
        let Some(new) = new else { return self.load(address, lane) };
        self.store(new, address, lane);
        self.load(slot, whole)
    }

    /// A cast between vectors and scalars puts the lanes in the order that they have in memory.
    pub(crate) fn expand_bitcast(&mut self, form: &InstForm) -> Option<Step> {
        let ([ty, from, _], input) = (form.types, self.f.reg(self.root, 1)?);
        [ty, from]
            .iter()
            .all(|it| !it.is_scalable() && it.address_space().is_none())
            .then_some(())?;
        let has_halves =
            self.legalizer.registers.iter().any(|it| it.is_vector() && it.bits() < ty.bits());
        if has_halves
            && ty.lanes() % 2 == 0
            && from.lanes() % 2 == 0
            && !self.legalizer.is_register(ty)
        {
            self.in_pieces(2, |_, it| Some(Type::vector(it.lanes() / 2, it)));
            return Some(Step::Split { lanes: ty.lanes() / 2 });
        }
        let bits = Some(ty.bits()).filter(|&it| it <= Type::MAX_BITS.into())? as u32;
        let in_memory_order = |run: &mut Self, value: Reg, lane: Type| {
            let mut lanes = run.unmerge(value, lane);
            if run.legalizer.lowering().is_big_endian() {
                lanes.reverse();
            }
            lanes
        };
        let lanes = in_memory_order(self, input, from.element());
        let whole = self.join(Type::scalar(bits), &lanes);
        let lanes = in_memory_order(self, whole, ty.element());
        let value = self.join(ty, &lanes);
        self.finish([value])
    }
}
