//! Values that are cheap to make, and so are made in each block that uses them.
//!
//! An optimiser computes an address or a comparison once, perhaps far from its uses, where it would
//! hold a register all the way. Beside a use it costs little or nothing: an offset becomes part of a
//! load, and a comparison part of a branch. So such a value is kept as a *recipe* until it is asked for.
//! Constants are treated alike, but for small integers, which are made once in the entry block: nearly
//! all become immediates, and the others are moved to their uses after selection.

use super::values::{Values, register_type};
use crate::constants::{Constant, Relocatable, Target};
use crate::error::{Fault, Result};
use crate::module::GlobalId;
use gisel_ir::builder::{BlockLabel, FunctionBuilder, Input, Instruction, SsaValue, SymbolRef};
use gisel_ir::unit::Label;
use gisel_ir::{Flags, FloatFormat, Int, Opcode, Predicate, Type};

/// The integers that any machine makes with one instruction.
const SMALL_INTEGERS: std::ops::Range<i64> = -2048..2048;

/// A recipe that takes more instructions than this is not repeated.
const MAX_COST: u8 = 12;

/// A scalar or a vector.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Term {
    Ssa(SsaValue),
    /// A place in [`Values::deferred`].
    Deferred(u32),
}

#[derive(Clone, Copy)]
pub(super) enum Recipe {
    Integer(i64),
    Float(u64, FloatFormat),
    Address(SymbolRef),
    /// A pointer and some bytes.
    Offset(Term, i64),
    Compare(Predicate, Flags, Term, Term),
    Not(Term),
    /// `G_AND` or `G_OR` of two conditions, and whether the second may be poison where the first decides.
    Logic(Opcode, Term, Term, bool),
}

#[derive(Clone, Copy)]
pub(super) struct Deferred {
    ty: Type,
    recipe: Recipe,
    cost: u8,
    /// The block of its definition, unless it is a constant.
    home: Option<BlockLabel>,
    at_home: Option<SsaValue>,
    /// The last other block in which it was made.
    elsewhere: Option<(BlockLabel, SsaValue)>,
}

impl Values<'_> {
    #[inline(always)]
    pub(super) fn type_of(&self, b: &FunctionBuilder, term: Term) -> Result<Type> {
        match term {
            Term::Ssa(value) => Ok(b.type_of(value)?),
            Term::Deferred(at) => Ok(self.deferred[at as usize].ty),
        }
    }

    #[inline]
    pub(super) fn recipe(&self, term: Term) -> Option<Recipe> {
        if let Term::Deferred(at) = term { Some(self.deferred[at as usize].recipe) } else { None }
    }

    /// The same, if the current block defines it and has had no use for it.
    #[inline]
    pub(super) fn fresh_recipe(&self, term: Term, block: BlockLabel) -> Option<Recipe> {
        let Term::Deferred(at) = term else { return None };
        let Deferred { recipe, home, at_home, .. } = self.deferred[at as usize];
        (home == Some(block) && at_home.is_none()).then_some(recipe)
    }

    /// A value of type `ty`, without its kind, that the current block defines.
    #[inline]
    pub(super) fn defer(
        &mut self,
        b: &mut FunctionBuilder,
        ty: Type,
        recipe: Recipe,
    ) -> Result<Term> {
        let cost =
            |term| if let Term::Deferred(at) = term { self.deferred[at as usize].cost } else { 0 };
        let (cost, home) = match recipe {
            Recipe::Integer(_) | Recipe::Float(..) | Recipe::Address(_) => (1, None),
            Recipe::Offset(input, _) | Recipe::Not(input) => {
                (1 + cost(input), Some(b.current_block()))
            }
            Recipe::Compare(_, _, x, y) | Recipe::Logic(_, x, y, _) => {
                (1 + cost(x) + cost(y), Some(b.current_block()))
            }
        };
        if cost > MAX_COST {
            return self.make(b, ty, recipe).map(Term::Ssa);
        }
        self.deferred.push(Deferred { ty, recipe, cost, home, at_home: None, elsewhere: None });
        Ok(Term::Deferred(self.deferred.len() as u32 - 1))
    }

    /// `pointer` plus some bytes.
    #[inline]
    pub(super) fn offset(
        &mut self,
        b: &mut FunctionBuilder,
        pointer: Term,
        bytes: i64,
    ) -> Result<Term> {
        let (base, bytes) = match self.recipe(pointer) {
            Some(Recipe::Offset(base, earlier)) => (base, earlier.wrapping_add(bytes)),
            _ => (pointer, bytes),
        };
        let ty = self.translator.module.pointer;
        let spare = 64_u32.saturating_sub(ty.element_bits());
        let bytes = bytes << spare >> spare;
        match base {
            _ if bytes == 0 => Ok(base),
            // Equal constants are one value, so that a load and a store are seen to have one address.
            Term::Deferred(at) if self.deferred[at as usize].home.is_none() => {
                let next = Term::Deferred(self.deferred.len() as u32);
                let term = *self.offsets.entry((at, bytes)).or_insert(next);
                let recipe = Recipe::Offset(base, bytes);
                let new =
                    Deferred { ty, recipe, cost: 2, home: None, at_home: None, elsewhere: None };
                self.deferred.extend((term == next).then_some(new));
                Ok(term)
            }
            _ => self.defer(b, ty, Recipe::Offset(base, bytes)),
        }
    }

    /// The value of `term`, for a use in the current block.
    #[inline(always)]
    pub(super) fn ssa(&mut self, b: &mut FunctionBuilder, term: Term) -> Result<SsaValue> {
        match term {
            Term::Ssa(value) => Ok(value),
            Term::Deferred(at) => self.make_here(b, at as usize),
        }
    }

    fn make_here(&mut self, b: &mut FunctionBuilder, at: usize) -> Result<SsaValue> {
        let (Deferred { ty, recipe, home, at_home, elsewhere, .. }, here) =
            (self.deferred[at], b.current_block());
        match (elsewhere, home) {
            (Some((block, value)), _) if block == here => Ok(value),
            (_, Some(home)) if home == here => {
                let value = at_home.map_or_else(|| self.make(b, ty, recipe), Ok)?;
                Ok(*self.deferred[at].at_home.insert(value))
            }
            // To repeat this would keep all its inputs alive.
            (_, Some(home)) if matches!(recipe, Recipe::Logic(..)) => self.make_in(b, home, at),
            _ => {
                let value = self.make(b, ty, recipe)?;
                self.deferred[at].elsewhere = Some((here, value));
                Ok(value)
            }
        }
    }

    fn make_in(
        &mut self,
        b: &mut FunctionBuilder,
        block: BlockLabel,
        at: usize,
    ) -> Result<SsaValue> {
        b.before_end_of(block, |b| self.make_here(b, at))?
    }

    /// The value of `term`, for a phi that takes it from the block `from`.
    pub(super) fn ssa_from(
        &mut self,
        b: &mut FunctionBuilder,
        term: Term,
        from: BlockLabel,
    ) -> Result<SsaValue> {
        let at = match term {
            Term::Ssa(value) => return Ok(value),
            Term::Deferred(at) => at as usize,
        };
        match self.deferred[at] {
            Deferred { elsewhere: Some((block, value)), .. } if block == from => Ok(value),
            Deferred { at_home: Some(value), .. } => Ok(value),
            Deferred { home, .. } => self.make_in(b, home.unwrap_or(from), at),
        }
    }

    fn make(&mut self, b: &mut FunctionBuilder, ty: Type, recipe: Recipe) -> Result<SsaValue> {
        Ok(match recipe {
            Recipe::Integer(value) => b.int(ty, value)?,
            Recipe::Float(bits, format) => b.float_bits(ty, format, bits.into())?,
            Recipe::Address(symbol) => b.address(symbol)?,
            Recipe::Offset(base, bytes) => {
                let (base, bytes) =
                    (self.ssa(b, base)?, self.int(b, Type::scalar(ty.element_bits()), bytes)?);
                b.typed_op(Opcode::G_PTR_ADD, ty, &[base.into(), bytes.into()])?
            }
            Recipe::Compare(predicate, flags, x, y) => {
                let inputs = [predicate.into(), self.ssa(b, x)?.into(), self.ssa(b, y)?.into()];
                let opcode = if predicate.is_int() { Opcode::G_ICMP } else { Opcode::G_FCMP };
                b.emit::<1>(Instruction::new(opcode, &inputs).with_types(&[ty]).with_flags(flags))?
                    [0]
            }
            Recipe::Not(input) => {
                let (input, one) = (self.ssa(b, input)?, self.int(b, ty, -1)?);
                b.xor(input, one)?
            }
            Recipe::Logic(opcode, x, y, is_guarded) => {
                let (x, mut y) = (self.ssa(b, x)?, self.ssa(b, y)?);
                if is_guarded {
                    y = b.op(Opcode::G_FREEZE, &[y.into()])?;
                }
                b.op(opcode, &[x.into(), y.into()])?
            }
        })
    }

    /// An integer or a pointer of a type without its kind.
    #[inline]
    pub(super) fn integer(
        &mut self,
        b: &mut FunctionBuilder,
        ty: Type,
        value: i64,
    ) -> Result<Term> {
        match self.constants.get(&(ty, value)) {
            Some(&term) => Ok(term),
            None => self.new_integer(b, ty, value),
        }
    }

    fn new_integer(&mut self, b: &mut FunctionBuilder, ty: Type, value: i64) -> Result<Term> {
        let term = match SMALL_INTEGERS.contains(&value) && !ty.is_vector() && ty.bits() <= 64 {
            true => Term::Ssa(b.before_end_of(b.entry_block(), |b| b.int(ty, value))??),
            false => self.defer(b, ty, Recipe::Integer(value))?,
        };
        self.constants.insert((ty, value), term);
        Ok(term)
    }

    /// The same, for a use in the current block.
    #[inline]
    pub(super) fn int(
        &mut self,
        b: &mut FunctionBuilder,
        ty: Type,
        value: i64,
    ) -> Result<SsaValue> {
        let term = self.integer(b, ty, value)?;
        self.ssa(b, term)
    }

    /// The symbol of a global, and its address.
    pub(super) fn global(
        &mut self,
        b: &mut FunctionBuilder,
        global: GlobalId,
    ) -> Result<(SymbolRef, Term)> {
        if let Some(&known) = self.globals.get(&global) {
            return Ok(known);
        }
        let item = &self.translator.unit[self.translator.item(global)?];
        let symbol = b.global(item.name(), item.facts)?;
        let address = self.defer(b, self.translator.module.pointer, Recipe::Address(symbol))?;
        self.globals.insert(global, (symbol, address));
        Ok((symbol, address))
    }

    /// A scalar or a vector of type `ty`, which has its kind.
    pub(super) fn constant(
        &mut self,
        b: &mut FunctionBuilder,
        ty: Type,
        constant: &Constant,
    ) -> Result<Term> {
        let plain = register_type(ty)?;
        let value = match constant {
            Constant::Undefined => b.undef(plain)?,
            Constant::Computed(opcode, inputs) => {
                let mut values = Vec::new();
                for (ty, input) in inputs {
                    let term = self.constant(b, *ty, input)?;
                    values.push(self.ssa(b, term)?);
                }
                match values[..] {
                    [input] if b.type_of(input)? == plain => input,
                    _ => b.typed_op(
                        *opcode,
                        plain,
                        &Vec::from_iter(values.into_iter().map(Input::from)),
                    )?,
                }
            }
            _ if ty.is_vector() => {
                self.lanes += ty.lanes() as usize;
                let mut lanes = Vec::new();
                for lane in 0..ty.lanes() {
                    let term = self.constant(b, ty.element(), &constant.member(lane.into()))?;
                    lanes.push(self.ssa(b, term)?);
                }
                b.vector(&lanes)?
            }
            Constant::Zero => return self.bits(b, ty, &Int::zero(ty.element_bits())),
            Constant::Bits(bits) => return self.bits(b, ty, bits),
            Constant::Relocatable(address) => return self.relocatable(b, plain, address),
            // A vector of one lane.
            Constant::Splat(_) | Constant::Members(_) | Constant::String(_) => {
                return self.constant(b, ty, &constant.member(0));
            }
        };
        Ok(Term::Ssa(value))
    }

    fn bits(&mut self, b: &mut FunctionBuilder, ty: Type, bits: &Int) -> Result<Term> {
        let Some(format) = ty.float_format().filter(|_| ty.kind().is_float()) else {
            return match bits.to_i64() {
                Some(value) => self.integer(b, ty.plain(), value),
                None => Ok(Term::Ssa(b.wide_int(ty.plain(), bits)?)),
            };
        };
        if format.bits() > 64 {
            let bits = u128::from(bits.word(1)) << 64 | u128::from(bits.word(0));
            return Ok(Term::Ssa(b.float_bits(ty.plain(), format, bits)?));
        }
        let key = (ty, bits.word(0) as i64);
        if !self.constants.contains_key(&key) {
            let term = self.defer(b, ty.plain(), Recipe::Float(bits.word(0), format))?;
            self.constants.insert(key, term);
        }
        Ok(self.constants[&key])
    }

    fn relocatable(
        &mut self,
        b: &mut FunctionBuilder,
        ty: Type,
        address: &Relocatable,
    ) -> Result<Term> {
        let plus = self.target(b, &address.plus)?;
        let plus = self.offset(b, plus, address.addend)?;
        if ty.is_pointer() && address.minus.is_none() {
            return Ok(plus);
        }
        let (plus, number) = (self.ssa(b, plus)?, Type::scalar(ty.element_bits()));
        let mut value = b.ptr_to_int(number, plus)?;
        if let Some(minus) = &address.minus {
            let minus = self.target(b, minus)?;
            let minus = self.ssa(b, minus)?;
            let minus = b.ptr_to_int(number, minus)?;
            value = b.sub(value, minus)?;
        }
        Ok(Term::Ssa(if ty.is_pointer() { b.int_to_ptr(ty, value)? } else { value }))
    }

    fn target(&mut self, b: &mut FunctionBuilder, target: &Target) -> Result<Term> {
        let name = match target {
            Target::Global(global) => return self.global(b, *global).map(|(_, address)| address),
            Target::Block(function, name) if *function == self.function => name,
            Target::Block(..) => {
                return Err(Fault::unsupported("the address of a block of another function"));
            }
        };
        let in_data = self.translator.labels.get(&self.function);
        let next = Label((in_data.map_or(0, |labels| labels.len()) + self.own_labels.len()) as u32);
        let label = match in_data.and_then(|labels| labels.get(name)) {
            Some(&label) => label,
            None => *self.own_labels.entry(name.clone()).or_insert(next),
        };
        let (id, at) = (
            self.named(name.to_string().into()),
            self.translator.module.globals[self.function.index()].name_at,
        );
        let block = self.block(b, id, at)?;
        let symbol = b.label(self.blocks[block].label, label)?;
        self.defer(b, self.translator.module.pointer, Recipe::Address(symbol))
    }
}
