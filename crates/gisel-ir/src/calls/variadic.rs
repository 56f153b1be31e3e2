//! The callee's side of a `...`: saving the argument registers, `va_start` and `va_arg`.

use super::assign::{Assigner, Layout, Passing, bytes};
use super::{
    ArgFlags, CallError, Convention, Entry, ListField, Parameter, SaveArea, Sequence, Units,
};
use crate::{Function, Opcode, Predicate, Reg, Symbol, Type};

const COUNTER: Type = Type::integer(32);

impl SaveArea {
    fn slot_bytes(&self) -> u64 {
        bytes(self.slot.shape)
    }

    fn bytes(&self) -> u64 {
        self.slot_bytes() * self.regs.len() as u64
    }

    /// How many slots come before the first unnamed argument's.
    fn named(&self, used: Units) -> usize {
        self.regs.iter().rposition(|it| it.units & used != 0).map_or(0, |last| last + 1)
    }
}

impl Convention {
    /// Whether the saved registers and the arguments on the stack are one run of memory.
    fn saves_below_stack(&self) -> bool {
        !self.va_list.iter().any(|field| matches!(field, ListField::ReadOfArea { .. }))
    }

    /// Each field of `va_list` with its offset and its size.
    fn list_fields(&self, pointer_bytes: u64) -> impl Iterator<Item = (ListField, u64, u64)> {
        self.va_list.iter().scan(0_u64, move |end, &field| {
            let is_counter = matches!(field, ListField::ReadOfArea { .. });
            let size = if is_counter { bytes(COUNTER) } else { pointer_bytes };
            *end = end.next_multiple_of(size) + size;
            Some((field, *end - size, size))
        })
    }

    /// The size of a `va_list` where pointers have this type. It is aligned as they are.
    pub fn va_list_bytes(&self, pointer: Type) -> u64 {
        let last = self.list_fields(bytes(pointer)).last();
        last.map_or(1, |(_, offset, size)| offset + size).next_multiple_of(bytes(pointer))
    }

    fn area_start(&self, area: usize) -> u64 {
        self.save_areas.iter().take(area).map(SaveArea::bytes).sum()
    }
}

impl Function {
    /// Where the unnamed arguments start, in a function from LLVM's translator for a convention
    /// that saves registers just below the arguments on the stack.
    pub fn variadic_area(&self) -> Option<Symbol> {
        let fixed = self.frame().iter().filter_map(|it| Some((it.fixed_offset?, it.symbol)));
        // The saved registers end at offset 0, above any padding. Without them the object is a mark
        // above the named arguments.
        fixed.max_by_key(|&(offset, _)| (offset < 0, offset)).map(|(_, symbol)| symbol)
    }
}

impl Sequence<'_> {
    /// Gives the object that holds the saved registers, and the first of the unnamed arguments that
    /// `va_arg` takes from the stack.
    pub(super) fn save_registers(&mut self, layout: &Layout) -> (Symbol, Symbol) {
        let convention = self.convention;
        let areas = || convention.save_areas.iter().map(|it| (it, it.named(layout.used)));
        let size = convention.area_start(convention.save_areas.len());
        let skipped = areas().next().map_or(0, |(area, named)| named as u64 * area.slot_bytes());
        let after_named = layout.stack_bytes.next_multiple_of(bytes(self.pointer)) as i64;
        let (saved, next, skipped) = match convention.saves_below_stack() {
            true if skipped < size => {
                let saved = self.fixed_object(skipped as i64 - size as i64, size - skipped);
                (saved, saved, skipped)
            }
            true => {
                let next = self.fixed_object(after_named, 1);
                (next, next, skipped)
            }
            false => {
                let saved =
                    self.function.add_frame_object(size.max(1), convention.stack_align_log2);
                (saved, self.fixed_object(after_named, 1), 0)
            }
        };
        let base = self.address(saved);
        for (number, (area, named)) in areas().enumerate() {
            for (slot, choice) in area.regs.iter().enumerate().skip(named) {
                let value =
                    self.op(Opcode::COPY, self.of_kind(area.slot.into()), &[choice.reg.into()]);
                let offset = convention.area_start(number) + slot as u64 * area.slot_bytes();
                self.store(
                    value,
                    base,
                    offset - skipped,
                    self.stack_alignment(area.slot_bytes() as i64),
                );
            }
        }
        (saved, next)
    }

    /// It does nothing in a function that is not variadic.
    pub(crate) fn va_start(&mut self, entry: &Entry, list: Reg) {
        let Some((saved, next)) = entry.variadic_areas else { return };
        let convention = self.convention;
        for (field, at, size) in convention.list_fields(bytes(self.pointer)) {
            let value = match field {
                ListField::NextOnStack {} => self.address(next),
                ListField::SavedAt { offset } => {
                    let base = self.address(saved);
                    self.plus(base, offset)
                }
                ListField::ReadOfArea { area, offset } => {
                    let area = convention.save_areas.get(usize::from(area));
                    let read =
                        area.map_or(0, |it| it.named(entry.layout.used) as u64 * it.slot_bytes());
                    self.constant(self.of_kind(COUNTER), offset.wrapping_add(read as i64))
                }
            };
            self.store(value, list, at, size.ilog2() as u8);
        }
    }

    /// Reads the next unnamed argument, with no branch.
    pub(crate) fn va_arg(&mut self, list: Reg, ty: Type) -> Result<Reg, CallError> {
        let (convention, refusal) = (self.convention, CallError::NotVariadic(ty));
        let parameter = Parameter::new(ty).with_flags(ArgFlags::VARIADIC | ArgFlags::UNNAMED);
        // The convention shows how much room the value takes in registers, and how much on the stack.
        let mut first = Assigner::new(&convention.arguments, self.pointer);
        let passing = first.assign(parameter)?;
        let mut late = Assigner::new(&convention.arguments, self.pointer);
        (late.used, late.stack_bytes) = (Units::MAX, 1);
        let on_stack = late.assign(parameter)?;
        let align = first_offset(&on_stack).ok_or(refusal.clone())?;
        let word = bytes(self.pointer);

        let field = |wanted: &dyn Fn(ListField) -> bool| {
            convention.list_fields(word).find(|it| wanted(it.0)).map(|(field, at, _)| (field, at))
        };
        let (_, next_at) = field(&|it| it == ListField::NextOnStack {}).ok_or(refusal.clone())?;
        let word_log2 = word.ilog2() as u8;
        let unaligned = self.load(self.pointer, list, next_at, word_log2);
        let mut address = self.align_up(unaligned, align, word);
        let mut next = self.plus(address, (late.stack_bytes - align).next_multiple_of(word) as i64);

        let taken = |area: &SaveArea| area.named(first.used) as u64 * area.slot_bytes();
        let number = convention.save_areas.iter().position(|area| taken(area) > 0);
        if let Some(number) = number.filter(|_| !convention.saves_below_stack()) {
            let area = &convention.save_areas[number];
            let is_counter = |it| matches!(it, ListField::ReadOfArea { area, .. } if usize::from(area) == number);
            let Some((ListField::ReadOfArea { offset: bias, .. }, read_at)) = field(&is_counter)
            else {
                return Err(refusal);
            };
            let base = ListField::SavedAt { offset: convention.area_start(number) as i64 - bias };
            let (_, base_at) = field(&|it| it == base).ok_or(refusal)?;

            // A pair may skip a register, which shows where the first is taken already.
            let mut odd = Assigner::new(&convention.arguments, self.pointer);
            odd.used = area.regs[0].units;
            odd.assign(parameter)?;
            let step = area.named(odd.used) as u64 * area.slot_bytes() - taken(area);
            let counter = self.of_kind(COUNTER);
            let read = self.load(counter, list, read_at, 2);
            let start = self.align_up(read, step, area.slot_bytes());
            let size = self.constant(counter, taken(area) as i64);
            let end = self.op(Opcode::G_ADD, counter, &[start.into(), size.into()]);
            let limit = self.constant(counter, bias + area.bytes() as i64);
            let test = [Predicate::Sle.into(), end.into(), limit.into()];
            let fits = self.op(Opcode::G_ICMP, self.of_kind(Type::integer(1)), &test);
            let base = self.load(self.pointer, list, base_at, word_log2);
            let start = match word > bytes(COUNTER) {
                true => self.op(Opcode::G_SEXT, self.offset_type(), &[start.into()]),
                false => start,
            };
            let saved = self.op(Opcode::G_PTR_ADD, self.pointer, &[base.into(), start.into()]);
            // An argument that has gone to the stack may have used up the registers that were left.
            let pointer = self.pointer;
            let spent =
                if late_uses_up(convention, area, parameter, pointer) { limit } else { read };
            let mut choose = |ty, yes: Reg, no: Reg| {
                self.op(Opcode::G_SELECT, ty, &[fits.into(), yes.into(), no.into()])
            };
            (address, next) = (choose(pointer, saved, address), choose(pointer, unaligned, next));
            let read = choose(counter, end, spent);
            self.store(read, list, read_at, 2);
        }
        self.store(next, list, next_at, word_log2);
        let mut offset = 0;
        Ok(self.receive_with(self.of_kind(ty), parameter, &passing, &mut |sequence, ty, _| {
            offset += bytes(ty);
            sequence.load(ty, address, offset - bytes(ty), ty.natural_align_log2().min(word_log2))
        }))
    }

    /// Rounds a pointer or an integer, which is a multiple of `known`, up to a multiple of `align`.
    fn align_up(&mut self, value: Reg, align: u64, known: u64) -> Reg {
        if align <= known {
            return value;
        }
        let ty = crate::Ir::exact_ty(self.function, value);
        let [add, and] = match ty.is_pointer() {
            true => [Opcode::G_PTR_ADD, Opcode::G_PTRMASK],
            false => [Opcode::G_ADD, Opcode::G_AND],
        };
        let [low, high] =
            [align as i64 - 1, -(align as i64)].map(|it| self.constant(self.integer(ty), it));
        let above = self.op(add, ty, &[value.into(), low.into()]);
        self.op(and, ty, &[above.into(), high.into()])
    }
}

fn first_offset(passing: &Passing) -> Option<u64> {
    match passing {
        Passing::Stack(offset) => Some(*offset),
        Passing::Cast(_, _, rest) | Passing::NanBox(_, rest) | Passing::Indirect(rest) => {
            first_offset(rest)
        }
        Passing::Split(_, parts) => first_offset(parts.first()?),
        Passing::Reg(_) | Passing::Copied(_) => None,
    }
}

/// Whether a value that finds only the last register of `area` free leaves none.
fn late_uses_up(convention: &Convention, area: &SaveArea, value: Parameter, pointer: Type) -> bool {
    let last = area.regs.last().map_or(0, |choice| choice.units);
    let mut assigner = Assigner::new(&convention.arguments, pointer);
    assigner.used = !last;
    assigner.assign(value).is_ok() && assigner.used & last != 0
}
