//! Small changes to a function, each of a kind that a rule's guards must notice, and the changes
//! that make a counterexample smaller.

use super::literals::{bits_of, possible_flags};
use super::pattern::MemoryDemand;
use super::typing::Role;
use super::{Generator, finished};
use crate::chance::Chance;
use crate::eval::Number;
use gisel_ir::{
    AtomicOrdering, Family, Flags, Function, Inst, Ir, MemAccess, NewInst, Opcode as O, Operand,
    PhysReg, Properties, Query, Reg, RegFlags, Standard, Type, is_removable,
};
use gisel_mir::Function as MirFunction;

/// A mutant of more instructions than this may be only a little longer than its parent.
const LONG: usize = 24;

type Mutation = fn(&mut Generator<'_>) -> Option<()>;

/// Each with its weight.
const MUTATIONS: &[(u32, Mutation)] = &[
    (6, |it| it.change_widths()),
    (2, |it| it.change_lanes()),
    (6, |it| it.some_inst(has_literal).and_then(|inst| it.change_literal(inst))),
    (1, |it| {
        all(it.function, has_literal).into_iter().filter_map(|inst| it.change_literal(inst)).last()
    }),
    (4, |it| it.change_flags()),
    (1, |it| it.set_all_flags()),
    (2, |it| it.change_opcode()),
    (1, |it| it.swap_inputs()),
    (2, |it| it.redefine_leaf(O::G_IMPLICIT_DEF)),
    // Without this, inputs would only ever be lost.
    (3, |it| it.redefine_leaf(O::COPY)),
    (2, |it| it.load_undef()),
    (3, |it| it.replace_input()),
    (2, |it| it.add_user()),
    (4, |it| it.add_effect()),
    (4, |it| it.change_access()),
];

impl Generator<'_> {
    /// Makes one to three changes. Fails if the function has grown too long.
    pub(super) fn mutate(&mut self) -> Option<()> {
        prepare(self.function);
        self.depth = 1;
        let (length, mut left) = (self.function.insts().count(), self.rng.pick(&[1, 1, 2, 2, 3]));
        for _ in 0..16 {
            left -= u32::from(self.rng.weighted(MUTATIONS)(self).is_some());
            if left == 0 {
                break;
            }
        }
        remove_dead(self.function, &[]);
        (self.function.insts().count() <= length.max(LONG) + LONG / 4).then_some(())
    }

    fn some_inst(&mut self, test: impl Fn(&Function, Inst) -> bool) -> Option<Inst> {
        self.rng.choice(all(self.function, test))
    }

    pub(super) fn go_before(&mut self, inst: Inst) {
        (self.block, self.next) = (self.function.block_of(inst), Some(inst));
    }

    /// Goes before a generic instruction other than a phi, and gives it and a register that it reads,
    /// with the place of that among its operands.
    fn go_to_some_input(&mut self) -> Option<(Inst, usize, Reg)> {
        let inst = self.some_inst(|function, inst| {
            let is_generic = properties(function, inst).contains(Properties::GENERIC);
            is_generic && !function.opcode(inst).is_phi() && inputs(function, inst).next().is_some()
        })?;
        self.go_before(inst);
        let (at, reg) = self.rng.any(inputs(self.function, inst))?;
        Some((inst, at, reg))
    }

    /// Goes to some place after `inst`, in its block, where an ordinary instruction can be.
    fn go_past(&mut self, inst: Inst) -> Option<()> {
        let function = &*self.function;
        let goes_on = |&inst: &Inst| !properties(function, inst).contains(Properties::TERMINATOR);
        let passed = std::iter::successors(Some(inst), |&inst| function.next_inst(inst));
        let later = passed.take_while(goes_on).filter_map(|inst| function.next_inst(inst));
        let next = self.rng.any(later.filter(|&inst| !function.opcode(inst).is_phi()))?;
        self.go_before(next);
        Some(())
    }

    fn change_literal(&mut self, inst: Inst) -> Option<()> {
        let (opcode, operands) = (self.function.opcode(inst), self.function.operand_list(inst));
        let standard = Standard::of(opcode)?;
        let types = standard.check(self.function, inst, operands).ok()?;
        let at = operands.iter().position(|&operand| is_literal(operand))?;
        let (old, spec) =
            (operands[at], standard.operand(self.function.results(inst).count(), at)?);
        let new = match (old, bits_of(self.function, old)) {
            (_, Some((value, bits))) if opcode == O::G_FCONSTANT => {
                let negated = self.rng.one_in(4).then(|| value ^ &Number::power(bits - 1));
                self.scalar(bits, true, negated)?
            }
            (_, Some((value, bits))) => {
                // An amount or an index is often wider than what it counts in.
                let counted = self.rng.choice(self.types_in_use())?.element_bits();
                let changed = match self.rng.u32(..8) {
                    0 => Some(value + &self.rng.pick(&[-1, 1]).into()),
                    1 => Some(value ^ &Number::power(self.rng.u32(..bits))),
                    2 => Some(self.rng.u32(..=counted).into()),
                    3 => Some(self.integer(counted, &[])),
                    4 => self.rng.choice(&self.rule.numbers).map(|&number| number.into()),
                    _ => None,
                };
                self.scalar(bits, false, changed)?
            }
            (Operand::ShuffleMask(id), _) if self.rng.bool() => {
                let mut mask = self.function.shuffle_mask(id).to_vec();
                *self.rng.choice(&mut mask)? = self.rng.i32(-1..2 * types[1].lanes() as i32);
                Operand::ShuffleMask(self.function.intern_shuffle_mask(&mask))
            }
            _ => self.literal(spec, opcode, types, None)?,
        };
        self.function.set_operand(inst, at, new);
        Some(())
    }

    fn change_flags(&mut self) -> Option<()> {
        let has_floats =
            self.function.insts().any(|it| self.function.opcode(it).family().has_floats());
        let possible = |function: &Function, inst| {
            let is_float =
                |reg| has_floats && matches!(function.ty(reg).element_bits(), 16 | 32 | 64);
            match function.opcode(inst) {
                O::G_SELECT if function.results(inst).all(is_float) => Flags::FAST_MATH,
                opcode => possible_flags(opcode),
            }
        };
        let inst = self.some_inst(|function, inst| !possible(function, inst).is_empty())?;
        let flags = self.function.flags(inst);
        let among = if !flags.is_empty() && self.rng.bool() {
            flags
        } else {
            possible(self.function, inst)
        };
        let flag = Flags::named(self.rng.any(among.names())?)?;
        self.function
            .set_flags(inst, if flags.contains(flag) { flags.without(flag) } else { flags | flag });
        Some(())
    }

    fn set_all_flags(&mut self) -> Option<()> {
        let but = |flag| Flags::POISON.without(flag);
        let wanted =
            self.rng.pick(&[Flags::ALL, but(Flags::NO_UNSIGNED_WRAP), but(Flags::NO_SIGNED_WRAP)]);
        for inst in all(self.function, |_, _| true) {
            let added = possible_flags(self.function.opcode(inst)) & wanted;
            self.function.set_flags(inst, self.function.flags(inst) | added);
        }
        Some(())
    }

    fn change_opcode(&mut self) -> Option<()> {
        let inst = self.some_inst(|function, inst| {
            let is_generic = properties(function, inst).contains(Properties::GENERIC);
            is_generic && function.results(inst).next().and(inputs(function, inst).next()).is_some()
        })?;
        let opcode = self.sibling(self.function.opcode(inst))?;
        let operands = self.function.operand_list(inst);
        Standard::of(opcode)?.check(self.function, inst, operands).ok()?;
        let flags = (self.function.flags(inst) | self.flags(opcode)) & possible_flags(opcode);
        self.function.set_opcode(inst, opcode);
        self.function.set_flags(inst, flags);
        Some(())
    }

    fn swap_inputs(&mut self) -> Option<()> {
        let ((inst, at, reg), function) = (self.go_to_some_input()?, &mut *self.function);
        let is_alike =
            |&(_, other): &(usize, Reg)| other != reg && function.ty(other) == function.ty(reg);
        let (other_at, other) = self.rng.any(inputs(function, inst).filter(is_alike))?;
        function.set_operand(inst, at, other.into());
        function.set_operand(inst, other_at, reg.into());
        Some(())
    }

    /// Turns a constant, an undef or an input into a `G_IMPLICIT_DEF`, or with `COPY` into an input.
    fn redefine_leaf(&mut self, opcode: O) -> Option<()> {
        let inst = self.some_inst(|function, inst| {
            let own = function.opcode(inst);
            let is_leaf =
                function.results(inst).count() == 1 && inputs(function, inst).next().is_none();
            is_leaf && own != opcode && (opcode != O::COPY || own.family() == Family::Constant)
        })?;
        redefine(self.function, inst, opcode);
        Some(())
    }

    fn replace_input(&mut self) -> Option<()> {
        let (inst, at, old) = self.go_to_some_input()?;
        let (user, like) = (self.function.opcode(inst), self.function.registers()[old.index()]);
        let index =
            Standard::of(user)?.operand(self.function.results(inst).count(), at)?.type_index();
        let producer = self.function.opcode(like.def()?);
        let role = Some(Role::of(producer, Some(0))).filter(|&role| role == Role::Float);
        let new = match self.rng.u32(..8) {
            0 => self.define(O::COPY, like.ty, &[old.into()]),
            1 => self.define(O::G_IMPLICIT_DEF, like.ty, &[]),
            2 | 3 => self.existing(like.ty)?,
            _ => self.value(like.ty, role.unwrap_or(Role::of(user, index)), user),
        };
        self.function.set_operand(inst, at, new.into());
        self.set_bank(new, self.function.bank(new).or(like.bank()));
        Some(())
    }

    /// Makes an input an undef that has been through the stack.
    fn load_undef(&mut self) -> Option<()> {
        let (inst, at, old) = self.go_to_some_input()?;
        let ty = Some(self.function.ty(old)).filter(|ty| !ty.is_scalable())?;
        let object = self.function.add_frame_object(ty.bits().div_ceil(8), 0);
        let pointer = Type::pointer(0, self.pointer_bits);
        let address = self.define(O::G_FRAME_INDEX, pointer, &[object.into()]).into();
        let undef = self.define(O::G_IMPLICIT_DEF, ty, &[]);
        let store = self.add(O::G_STORE, &[undef.into(), address]);
        let loaded = self.define(O::G_LOAD, ty, &[address]);
        self.function.set_operand(inst, at, loaded.into());
        self.add_access(store, MemAccess::new(ty))?;
        self.add_access(self.function.def(loaded)?, MemAccess::new(ty))
    }

    fn add_user(&mut self) -> Option<()> {
        let def = self.some_inst(|function, inst| {
            function.results(inst).next().and(inputs(function, inst).next()).is_some()
        })?;
        let reg = self.rng.any(self.function.results(def))?;
        self.go_past(def)?;
        self.add(O::FAKE_USE, &[reg.into()]);
        Some(())
    }

    /// Puts a store, a fence or an acquiring load after an access.
    fn add_effect(&mut self) -> Option<()> {
        let inst = self.some_inst(|function, inst| !function.accesses(inst).is_empty())?;
        let pointers = inputs(self.function, inst).filter(|it| self.function.ty(it.1).is_pointer());
        let (_, own) = pointers.last()?;
        self.go_past(inst)?;
        let address = if self.rng.bool() { own } else { self.input(self.function.ty(own)) }.into();
        let ty = Type::scalar(self.rng.pick(&[8, 32, 64]));
        let mut access = self.access(O::G_STORE, ty, &MemoryDemand::default())?;
        access.align_log2 = 0;
        let added = match self.rng.u32(..6) {
            0 => {
                let ordering = AtomicOrdering::SequentiallyConsistent as i64;
                self.add(O::G_FENCE, &[ordering.into(), Operand::Imm(1)]);
                return Some(());
            }
            1 => {
                access.ordering = AtomicOrdering::Acquire;
                let loaded = self.define(O::G_LOAD, ty, &[address]);
                self.function.def(loaded)?
            }
            _ => {
                let value = self.input(ty);
                self.add(O::G_STORE, &[value.into(), address])
            }
        };
        self.add_access(added, access)
    }

    fn change_access(&mut self) -> Option<()> {
        let inst = self.some_inst(|function, inst| {
            matches!(function.opcode(inst).family(), Family::Load | Family::Store)
        })?;
        let (ty, mut access) =
            (self.function.ty(self.function.reg(inst, 0)?), self.function.memory(inst, 0)?);
        let orderings = [AtomicOrdering::Monotonic, AtomicOrdering::SequentiallyConsistent];
        match self.rng.u32(..5) {
            0 | 1 => access.volatile = !access.volatile,
            2 if !ty.is_vector() => access.ordering = self.rng.pick(&orderings),
            3 => access.align_log2 = self.rng.u8(..4),
            _ => access = self.access(self.function.opcode(inst), ty, &MemoryDemand::default())?,
        }
        let operands = self.function.operand_list(inst).to_vec();
        self.rewrite(inst, &operands, |_| access)
    }

    /// Gives `inst` other operands, and changes each of its accesses.
    pub(super) fn rewrite(
        &mut self,
        inst: Inst,
        operands: &[Operand],
        change: impl Fn(MemAccess) -> MemAccess,
    ) -> Option<()> {
        let accesses = self.function.accesses(inst).to_vec();
        let new = NewInst::new(self.function.opcode(inst), operands);
        self.function.rewrite(inst, &new.with_flags(self.function.flags(inst)));
        accesses.into_iter().try_for_each(|access| self.add_access(inst, change(access.facts)))
    }
}

/// The instructions that pass `test`.
pub(super) fn all(function: &Function, test: impl Fn(&Function, Inst) -> bool) -> Vec<Inst> {
    function.insts().filter(|&inst| test(function, inst)).collect()
}

fn properties(function: &Function, inst: Inst) -> Properties {
    function.target().properties(function.opcode(inst))
}

/// The virtual registers that `inst` reads, each with its place among the operands.
fn inputs(function: &Function, inst: Inst) -> impl Iterator<Item = (usize, Reg)> {
    function.operands(inst).enumerate().filter_map(|(at, operand)| Some((at, operand.read_reg()?)))
}

fn is_literal(operand: Operand) -> bool {
    use Operand::*;
    let is_number =
        matches!(operand, Int { .. } | WideInt { .. } | Float { .. } | WideFloat { .. });
    is_number || matches!(operand, Imm(_) | Predicate(_) | ShuffleMask(_))
}

fn has_literal(function: &Function, inst: Inst) -> bool {
    let properties = properties(function, inst);
    properties.contains(Properties::GENERIC)
        && properties.is_pure()
        && function.operands(inst).any(is_literal)
}

/// Makes the first result of `inst` an open input with `COPY`, or else undef.
fn redefine(function: &mut Function, inst: Inst, opcode: O) {
    let operands = [function.operand_list(inst)[0], PhysReg::NONE.into()];
    function.rewrite(inst, &NewInst::new(opcode, &operands[..1 + usize::from(opcode == O::COPY)]));
}

/// Takes out of an example what a change would make false: debug values and marks of liveness.
fn prepare(function: &mut Function) {
    function.track_uses();
    function.drop_reg_flags(RegFlags::KILL | RegFlags::DEAD);
    let debug = all(function, |function, inst| function.opcode(inst).is_debug());
    debug.into_iter().for_each(|inst| function.unlink(inst));
}

/// Whether `inst` does nothing but define virtual registers.
fn only_defines(function: &Function, inst: Inst) -> bool {
    is_removable(function, inst, properties(function, inst))
        && function.operands(inst).all(|operand| !operand.is_def() || operand.reg().is_some())
}

pub(super) fn remove_dead(function: &mut Function, kept: &[Inst]) {
    for inst in all(function, only_defines).into_iter().rev() {
        if !kept.contains(&inst) && function.results(inst).all(|reg| function.use_count(reg) == 0) {
            function.unlink(inst);
        }
    }
}

/// Copies of `function`, each with one effect, one flag, one constant or one step of a computation less.
pub(crate) fn simplifications(function: &MirFunction) -> Vec<MirFunction> {
    let mut found = Vec::new();
    let mut add = |change: &dyn Fn(&mut Function)| {
        let mut simpler = function.clone();
        prepare(&mut simpler);
        change(&mut simpler);
        remove_dead(&mut simpler, &[]);
        found.extend(finished(simpler));
    };
    for inst in all(function, |function, inst| !function.opcode(inst).is_debug()) {
        let (results, flags) = (Vec::from_iter(function.results(inst)), function.flags(inst));
        if results.is_empty() && !properties(function, inst).contains(Properties::TERMINATOR) {
            add(&|simpler| simpler.unlink(inst));
        }
        for flag in flags.names().filter_map(Flags::named) {
            add(&|simpler| simpler.set_flags(inst, flags.without(flag)));
        }
        let Some(&result) = results.first().filter(|_| only_defines(function, inst)) else {
            continue;
        };
        let opcode = function.opcode(inst);
        let is_computed = inputs(function, inst).next().is_some() && !opcode.is_phi();
        if is_computed && results.len() == 1 || opcode == O::G_CONSTANT {
            add(&|simpler| redefine(simpler, inst, O::COPY));
        }
        for (_, input) in
            inputs(function, inst).filter(|it| function.ty(it.1) == function.ty(result))
        {
            add(&|simpler| {
                simpler.unlink(inst);
                simpler.replace_uses(result, input);
            });
        }
    }
    found
}
