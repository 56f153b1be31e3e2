//! How a step makes instructions, and puts its results in place of the old ones.

use crate::sweep::{Phase, Run};
use alloc::{vec, vec::Vec};
use core::iter::{repeat_n, successors};
use gisel_vm::ir::{
    Access, AccessSource, Block, Defined, Flags, Inst, Int, Ir, List, MemAccess, Opcode as O,
    Operand, Predicate, Properties, Query, Reg, Register, Type,
};

/// The pieces of a value, or the results of an instruction.
pub(crate) type Regs = List<Reg, 4>;

/// A place in a block: before `next`, or else at its end.
#[derive(Clone, Copy)]
pub(crate) struct Site {
    pub(crate) block: Block,
    pub(crate) next: Option<Inst>,
}

/// A value that steps often need again, such as a mask or an extension in a register.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Recipe {
    pub(crate) opcode: O,
    pub(crate) ty: Type,
    pub(crate) input: u32,
    pub(crate) number: i64,
}

/// Registers that hold such values. There is one entry for each hash: a collision costs an instruction.
pub(crate) struct Values {
    entries: Vec<Option<(u32, Recipe, Reg)>>,
    /// Tells the entries of this function from older ones.
    function: u32,
}

impl Default for Values {
    fn default() -> Values {
        Values { entries: vec![None; 256], function: 0 }
    }
}

impl Values {
    pub(crate) fn clear(&mut self) {
        self.function = self.function.wrapping_add(1);
        if self.function == 0 {
            self.entries.fill(None);
        }
    }

    #[inline]
    fn place(recipe: &Recipe) -> usize {
        let word = recipe.number as u64 ^ u64::from(recipe.input) << 20 ^ recipe.ty.bits() << 12;
        (word.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 56) as usize
    }
}

/// Places.
impl Run<'_, '_> {
    #[inline]
    pub(crate) fn before(&self, inst: Inst) -> Site {
        Site { block: self.f.block_of(inst), next: Some(inst) }
    }

    /// The first place at which the results of the root can be read.
    #[inline]
    pub(crate) fn after_root(&mut self) -> Site {
        let (f, block) = (&*self.f, self.f.block_of(self.root));
        if f.opcode(self.root) != O::G_PHI {
            return Site { block, next: f.next_inst(self.root) };
        }
        // A landing pad starts at its label.
        let is_head = |inst: &Inst| f.opcode(*inst).is_phi() || f.opcode(*inst) == O::EH_LABEL;
        let known = self.after_phis.filter(|it| it.block == block).and_then(|it| it.next);
        let next = match known.filter(|&it| f.is_placed(it) && f.block_of(it) == block) {
            Some(known) => {
                successors(Some(known), |&it| f.prev_inst(it).filter(|it| !is_head(it))).last()
            }
            None => successors(Some(self.root), |&it| f.next_inst(it)).find(|it| !is_head(it)),
        };
        *self.after_phis.insert(Site { block, next })
    }

    /// The last place in `block` from which `value` reaches all its successors.
    fn end_of(&self, block: Block, value: Reg) -> Site {
        let f = &*self.f;
        let backwards = || successors(f.last_inst(block), |&it| f.prev_inst(it));
        let ends =
            |it: &Inst| f.target().properties(f.opcode(*it)).contains(Properties::TERMINATOR);
        let first_terminator = backwards().take_while(ends).last();
        // A call that may throw leaves the block before its label does.
        let may_throw =
            backwards().find(|it| !ends(it)).is_some_and(|it| f.opcode(it) == O::EH_LABEL);
        let mut since_value = backwards().take_while(|&it| may_throw && Some(it) != f.def(value));
        let region = since_value.find(|&it| f.opcode(it) == O::G_INVOKE_REGION_START);
        Site { block, next: region.or(first_terminator) }
    }

    /// Runs `convert` at the place where the root reads its operand `at`.
    #[inline]
    pub(crate) fn at_input<T>(&mut self, at: usize, convert: impl FnOnce(&mut Self) -> T) -> T {
        let (operands, first) = (self.f.operand_list(self.root), self.f.num_insts() as u32);
        let (O::G_PHI, &[Operand::Reg(value, _), Operand::Block(from), ..]) =
            (self.f.opcode(self.root), &operands[at..])
        else {
            return convert(self);
        };
        let saved = (self.site, self.phase);
        (self.site, self.phase) = (self.end_of(from, value), Phase::Late);
        let converted = convert(self);
        (self.site, self.phase) = saved;
        self.work.late.extend((first..self.f.num_insts() as u32).map(Inst));
        converted
    }
}

/// Making instructions.
impl Run<'_, '_> {
    #[inline]
    pub(crate) fn new_reg(&mut self, ty: Type) -> Reg {
        self.f.add_reg(Register::new(ty))
    }

    #[inline]
    pub(crate) fn emit<T: Into<Operand>>(
        &mut self,
        opcode: O,
        results: &[Reg],
        inputs: impl IntoIterator<Item = T>,
    ) -> Inst {
        let start = self.f.checkpoint();
        results.iter().for_each(|&result| self.f.stage_operand(Operand::def(result)));
        inputs.into_iter().for_each(|input| self.f.stage_operand(input.into()));
        let inst = self.f.create_staged(start, opcode, Flags::NONE);
        self.f.set_origin(inst, self.root);
        self.f.place_in(inst, self.site.block, self.site.next);
        inst
    }

    #[inline]
    pub(crate) fn build<T: Into<Operand>>(
        &mut self,
        opcode: O,
        ty: Type,
        inputs: impl IntoIterator<Item = T>,
    ) -> Reg {
        let result = self.new_reg(ty);
        self.emit(opcode, &[result], inputs);
        result
    }

    /// An instruction whose result has the type of its first input.
    pub(crate) fn binary(&mut self, opcode: O, a: Reg, b: Reg) -> Reg {
        self.build(opcode, self.f.ty(a), [a, b])
    }

    /// The same with a constant.
    pub(crate) fn with_int(&mut self, opcode: O, a: Reg, b: i64) -> Reg {
        let b = self.int(self.f.ty(a), b);
        self.binary(opcode, a, b)
    }

    pub(crate) fn compare(&mut self, predicate: Predicate, a: Reg, b: Reg) -> Reg {
        let opcode = if predicate.is_int() { O::G_ICMP } else { O::G_FCMP };
        self.build::<Operand>(opcode, Type::scalar(1), [predicate.into(), a.into(), b.into()])
    }

    pub(crate) fn select(&mut self, condition: Reg, yes: Reg, no: Reg) -> Reg {
        self.build(O::G_SELECT, self.f.ty(yes), [condition, yes, no])
    }

    pub(crate) fn undef(&mut self, ty: Type) -> Reg {
        self.build::<Reg>(O::G_IMPLICIT_DEF, ty, [])
    }

    /// `value`, in a form that may be read more than once.
    pub(crate) fn frozen(&mut self, value: Reg) -> Reg {
        if self.f.is_defined(value) {
            value
        } else {
            self.build(O::G_FREEZE, self.f.ty(value), [value])
        }
    }

    /// `value`, sign-extended, in every lane.
    #[inline]
    pub(crate) fn int(&mut self, ty: Type, value: i64) -> Reg {
        self.literal(ty, Operand::int(value, ty.element_bits()))
    }

    pub(crate) fn constant(&mut self, ty: Type, value: &Int) -> Reg {
        let value = self.f.intern_int(value);
        self.literal(ty, value)
    }

    fn literal(&mut self, ty: Type, value: Operand) -> Reg {
        let make = |run: &mut Self| run.build(O::G_CONSTANT, ty.element(), [value]);
        let lane = match Recipe::constant(ty.element(), value) {
            Some(recipe) => self.shared(recipe, make),
            None => make(self),
        };
        self.splat(ty, lane)
    }

    pub(crate) fn splat(&mut self, ty: Type, lane: Reg) -> Reg {
        match (ty.is_vector(), ty.is_scalable()) {
            (false, _) => lane,
            (_, true) => self.build(O::G_SPLAT_VECTOR, ty, [lane]),
            _ => self.build(O::G_BUILD_VECTOR, ty, repeat_n(lane, ty.lanes() as usize)),
        }
    }

    /// The address `bytes` past `base`.
    pub(crate) fn offset(&mut self, base: Reg, bytes: u64) -> Reg {
        if bytes == 0 {
            return base;
        }
        let bytes = self.int(Type::scalar(self.f.ty(base).element_bits()), bytes as i64);
        self.binary(O::G_PTR_ADD, base, bytes)
    }

    /// A load of memory that no instruction of the input describes.
    pub(crate) fn load(&mut self, address: Reg, facts: MemAccess) -> Reg {
        let value = self.new_reg(facts.ty);
        let load = self.emit(O::G_LOAD, &[value], [address]);
        let _ = self.f.add_access(load, Access { facts, source: AccessSource::Unknown });
        value
    }

    /// The same for a store.
    pub(crate) fn store(&mut self, value: Reg, address: Reg, facts: MemAccess) {
        let store = self.emit(O::G_STORE, &[], [value, address]);
        let _ = self.f.add_access(store, Access { facts, source: AccessSource::Unknown });
    }

    /// The address of a new stack object that holds a `ty`.
    pub(crate) fn stack_slot(&mut self, ty: Type) -> Reg {
        let slot = self.f.add_frame_object(ty.bits().div_ceil(8), ty.natural_align_log2().min(4));
        self.build(O::G_FRAME_INDEX, Type::pointer(0, self.pointer_bits()), [slot])
    }

    pub(crate) fn pointer_bits(&self) -> u32 {
        self.legalizer.machine().target().pointer_bits()
    }
}

impl Recipe {
    #[inline]
    pub(crate) fn constant(ty: Type, value: Operand) -> Option<Recipe> {
        Some(Recipe { opcode: O::G_CONSTANT, ty, input: 0, number: value.imm()? })
    }
}

/// Sharing values within a block.
impl Run<'_, '_> {
    /// A register that has the value of `recipe` at the present place.
    #[inline]
    pub(crate) fn available(&self, recipe: &Recipe) -> Option<Reg> {
        let values = &self.work.values;
        let (function, known, reg) = values.entries[Values::place(recipe)]?;
        (function == values.function && known == *recipe && self.phase == Phase::Sweep)
            .then_some(())?;
        let def = self.f.def(reg)?;
        let is_earlier = def >= self.first_new || self.work.insts[def.index()].passed;
        (is_earlier && self.f.is_placed(def) && self.f.block_of(def) == self.site.block)
            .then_some(reg)
    }

    #[inline]
    pub(crate) fn remember(&mut self, recipe: Recipe, reg: Reg) {
        let values = &mut self.work.values;
        if self.phase == Phase::Sweep {
            values.entries[Values::place(&recipe)] = Some((values.function, recipe, reg));
        }
    }

    #[inline]
    pub(crate) fn shared(&mut self, recipe: Recipe, make: impl FnOnce(&mut Self) -> Reg) -> Reg {
        self.available(&recipe).unwrap_or_else(|| {
            let reg = make(self);
            self.remember(recipe, reg);
            reg
        })
    }
}

/// The root.
impl Run<'_, '_> {
    /// The first `N` operands of the root, if all are virtual registers.
    #[inline]
    pub(crate) fn regs<const N: usize>(&self) -> Option<[Reg; N]> {
        let mut regs = [Reg(0); N];
        for (at, reg) in regs.iter_mut().enumerate() {
            *reg = self.f.reg(self.root, at)?;
        }
        Some(regs)
    }

    /// The registers that `inst` reads.
    pub(crate) fn inputs_of(&self, inst: Inst) -> Regs {
        self.f.operands(inst).filter_map(Operand::read_reg).collect()
    }

    /// Removes the root, and gives its users these values for its results.
    pub(crate) fn replace_results(&mut self, values: &[Reg]) {
        self.site = self.after_root();
        self.f.unlink(self.root);
        for (at, &new) in values.iter().enumerate() {
            let Some(old) = self.f.reg(self.root, at) else { continue };
            if self.f.exact_ty(old) != self.f.exact_ty(new) {
                self.f.set_ty(old, self.f.ty(old));
                self.f.set_ty(new, self.f.ty(new));
            }
            // The lowering of a call may have given the register a class.
            if self.is_constrained(old) {
                self.emit(O::COPY, &[old], [new]);
            } else {
                self.f.replace_uses(old, new);
            }
        }
    }

    #[inline]
    pub(crate) fn is_constrained(&self, reg: Reg) -> bool {
        self.f.class(reg).is_some() || self.f.bank(reg).is_some()
    }
}
