//! Defines the registers that a pattern leaves open: as inputs, constants or random instructions.

use super::pattern::{Demand, MAX_OPERANDS, Pattern};
use super::typing::Role;
use super::{Generator, Style};
use crate::chance::Chance;
use crate::eval::{Number, is_float_width};
use gisel_ir::{Ir, Opcode as O, Operand, Reg, Standard, Type};

/// How many random instructions may lie between a pattern and an input.
const MAX_DEPTH: u32 = 3;

/// What a target's instructions fold into an operand, each as often as its hooks look for it.
#[rustfmt::skip]
const FOLDED: &[O] = &[
    O::G_SHL, O::G_SHL, O::G_SHL, O::G_LSHR, O::G_LSHR, O::G_ASHR, O::G_ROTR, O::G_AND, O::G_AND,
    O::G_ADD, O::G_SUB, O::G_SUB, O::G_MUL, O::G_XOR, O::G_ZEXT, O::G_SEXT, O::G_SEXT_INREG,
    O::G_ASSERT_SEXT, O::G_ASSERT_ZEXT,
];
/// The other common instructions that give integers.
#[rustfmt::skip]
const INTEGERS: &[O] = &[
    O::G_OR, O::G_OR, O::G_XOR, O::G_ANYEXT, O::G_TRUNC, O::G_TRUNC, O::G_ICMP, O::G_ICMP,
    O::G_SELECT, O::G_SELECT, O::G_SMIN, O::G_UMAX, O::G_UDIV, O::G_SREM, O::G_LOAD, O::G_ZEXTLOAD,
];
const FLOATS: &[O] = &[O::G_FNEG, O::G_FMUL, O::G_FMUL, O::G_FADD, O::G_FABS, O::G_FPEXT, O::G_FMA];
const POINTERS: &[O] = &[O::G_PTR_ADD, O::G_PTR_ADD, O::G_INTTOPTR, O::G_SELECT];
const ADDRESSES: &[O] = &[O::G_PTR_ADD, O::G_PTR_ADD, O::G_PTR_ADD, O::G_PTR_ADD, O::G_FRAME_INDEX];
const SCALAR_PARTS: &[O] =
    &[O::G_MERGE_VALUES, O::G_UNMERGE_VALUES, O::G_EXTRACT_VECTOR_ELT, O::G_FREEZE];
const VECTOR_PARTS: &[O] =
    &[O::G_BUILD_VECTOR, O::G_SHUFFLE_VECTOR, O::G_INSERT_VECTOR_ELT, O::G_CONCAT_VECTORS];

impl Generator<'_> {
    /// A register of type `ty` that meets `demand`, as the input at `at` of a `user`.
    pub(super) fn operand(&mut self, demand: &Demand, ty: Type, user: O, at: usize) -> Option<Reg> {
        let index = Standard::of(user).and_then(|it| it.inputs.get(at)?.type_index());
        let (role, is_nested) = (Role::of(user, index), self.depth > 0);
        // What is folded has one constant, which only a subtraction has first.
        let is_folded = is_nested && FOLDED.contains(&user) && at == usize::from(user != O::G_SUB);
        match self.style {
            _ if demand.number.is_some() => {
                self.constant(ty, false, demand.number.map(Number::from))
            }
            Style::Usual if is_folded && !self.rng.one_in(8) => {
                let (small, any) = (self.rng.i64(0..5), self.rng.i64(0..64));
                let number = match user {
                    _ if role == Role::Amount => self.rng.pick(&[small, small, any % 32, any, 32]),
                    _ if self.rng.one_in(3) => self.rng.encodable(),
                    O::G_AND if self.rng.one_in(3) => self.rng.pick(&[-2, -2, -4, -8]),
                    O::G_AND => self.rng.pick(&[0xff, 0xffff, 0xffff_ffff, 0xffff_ffff]),
                    _ => self.rng.i64(-1..=1),
                };
                self.constant(ty, false, Some(number.into()))
            }
            Style::Usual if is_nested && role != Role::Index && self.rng.one_in(6) => {
                Some(self.input(ty))
            }
            Style::Usual if is_nested || demand.is_hooked => Some(self.value(ty, role, user)),
            // An input takes many values, so it is the likeliest to show a fault in the pattern itself.
            Style::Varied if self.rule.insts.len() <= 1 && self.rng.bool() || self.rng.bool() => {
                Some(self.value(ty, role, user))
            }
            _ => Some(self.input(ty)),
        }
    }

    /// Any value of this type, for an instruction with the opcode `user`.
    pub(super) fn value(&mut self, ty: Type, role: Role, user: O) -> Reg {
        let (is_float, is_pointer) = (role == Role::Float, ty.address_space().is_some());
        let made = match self.rng.u32(..if self.is_varied() { 20 } else { 13 }) {
            0..7 if self.depth < MAX_DEPTH - u32::from(self.is_varied()) => {
                let opcode = self.producer(ty, is_float, user);
                self.result_of(opcode, ty)
            }
            7..11 | 13 if !is_pointer || self.is_varied() && self.rng.one_in(4) => {
                self.constant(ty, is_float, None)
            }
            14 | 15 => self.existing(ty),
            16 => Some(self.define(O::G_IMPLICIT_DEF, ty, &[])),
            17 | 18 if !is_float && !is_pointer => self.partly_known(ty),
            _ => None,
        };
        made.unwrap_or_else(|| self.input(ty))
    }

    /// A constant or a vector of them: mostly a splat, now and then with an undef or another lane.
    pub(super) fn constant(
        &mut self,
        ty: Type,
        is_float: bool,
        value: Option<Number>,
    ) -> Option<Reg> {
        let is_float = is_float && is_float_width(ty.element_bits());
        let literal = self.scalar(ty.element_bits(), is_float, value)?;
        let opcode = if is_float { O::G_FCONSTANT } else { O::G_CONSTANT };
        let lane = self.define(opcode, ty.element(), &[literal]);
        if !ty.is_vector() {
            return Some(lane);
        } else if ty.is_scalable() {
            return Some(self.define(O::G_SPLAT_VECTOR, ty, &[lane.into()]));
        }
        let mut lanes = vec![Operand::from(lane); (ty.lanes() as usize).min(MAX_OPERANDS)];
        if self.is_varied() && self.rng.one_in(3) {
            let odd = match self.rng.bool() {
                true => self.define(O::G_IMPLICIT_DEF, ty.element(), &[]),
                false => self.constant(ty.element(), is_float, None)?,
            };
            *self.rng.choice(&mut lanes)? = odd.into();
        }
        Some(self.define(O::G_BUILD_VECTOR, ty, &lanes))
    }

    /// A register of this type that is already defined here.
    pub(super) fn existing(&mut self, ty: Type) -> Option<Reg> {
        let function = &*self.function;
        let entry = function.entry().filter(|&entry| entry != self.block);
        let insts = entry.into_iter().chain([self.block]).flat_map(|it| function.block_insts(it));
        let before = insts.take_while(|&inst| Some(inst) != self.next);
        let regs = before.flat_map(|inst| function.results(inst));
        self.rng.any(regs.filter(|&reg| function.ty(reg) == ty))
    }

    /// An input of which some bits are known, or known to be copies of the sign.
    pub(super) fn partly_known(&mut self, ty: Type) -> Option<Reg> {
        let input = self.input(ty).into();
        let (opcode, other) = match self.rng.pick(&[O::G_AND, O::G_AND, O::G_OR, O::G_SEXT_INREG]) {
            O::G_SEXT_INREG if ty.element_bits() == 1 => {
                return Some(self.define(O::COPY, ty, &[input]));
            }
            O::G_SEXT_INREG => {
                (O::G_SEXT_INREG, i64::from(self.rng.u32(1..ty.element_bits())).into())
            }
            opcode => (opcode, self.constant(ty, false, None)?.into()),
        };
        Some(self.define(opcode, ty, &[input, other]))
    }

    /// An opcode that may give a `ty` to a `user`.
    fn producer(&mut self, ty: Type, is_float: bool, user: O) -> O {
        let (is_varied, is_pointer) = (self.is_varied(), ty.address_space().is_some());
        let choices = match self.rng.u32(..8) {
            0..=2 if !self.rule.opcodes.is_empty() => &self.rule.opcodes,
            _ if is_pointer && is_varied => POINTERS,
            _ if is_pointer => ADDRESSES,
            // Many instructions can read the upper half of a vector.
            0..=4 if ty.is_vector() && !is_varied => &[O::G_UNMERGE_VALUES],
            0..=6 if !is_varied && !is_float => FOLDED,
            3 if self.rng.bool() => return user,
            3 => return self.sibling(user).unwrap_or(user),
            4 if ty.is_vector() => VECTOR_PARTS,
            _ if is_float => FLOATS,
            4 => SCALAR_PARTS,
            _ if ty.element_bits() == 1 && self.rng.bool() => &[O::G_ICMP, O::G_ICMP, O::G_FCMP],
            _ => self.rng.pick(&[FOLDED, INTEGERS]),
        };
        self.rng.pick(choices)
    }

    /// Another opcode of the same family and operands, which a rule might confuse with `opcode`:
    /// mostly one near it in the opcode table, or one that is as common.
    pub(super) fn sibling(&mut self, opcode: O) -> Option<O> {
        let own = Standard::of(opcode)?;
        let is_common = |it: O| FOLDED.contains(&it) || INTEGERS.contains(&it);
        let is_any = self.rng.one_in(8);
        let is_sibling = |&(other, it): &(O, &Standard)| {
            (it.family, it.results, it.inputs) == (own.family, own.results, own.inputs)
                && it.properties.has_effects() == own.properties.has_effects()
                && other != opcode
                && (is_any
                    || other.0.abs_diff(opcode.0) <= 3
                    || is_common(other) && is_common(opcode))
        };
        self.rng.any(Standard::iter().filter(is_sibling).map(|(other, _)| other))
    }

    /// A result of type `ty` of a new instruction, whose operands may be anything.
    pub(super) fn result_of(&mut self, opcode: O, ty: Type) -> Option<Reg> {
        let pattern = Pattern::of_opcode(opcode)?;
        let (inst, mut demands) = (&pattern.insts[0], pattern.demands.clone());
        let results = &inst.operands[..inst.results];
        let is_boolean = opcode.family().gives_boolean() && ty.element_bits() == 1;
        let result = *if is_boolean { results.last() } else { results.first() }?;
        demands[pattern.demands[result].typed_as].ty = ty;
        self.depth += 1;
        let made = self.instantiate(&pattern, &mut demands);
        self.depth -= 1;
        let inst = made.ok()?;
        self.rng.any(self.function.results(inst).filter(|&reg| self.function.ty(reg) == ty))
    }
}
