//! Instructions that move lanes, done on each lane by itself.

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
