//! Makes instructions from the root down: as a rule's checks ask, and at random where they do not.

use super::families::{self, COMMON, FAMILIES, has_float_result};
use super::guide::{Guide, obey};
use super::{Arg, Node, Sketch};
use crate::chance::Chance;
use crate::eval::{Number, is_float_opcode, is_float_width};
use fastrand::Rng;
use gisel_mir::Function;
use gisel_vm::bytecode::{self, Check, Place, Slot};
use gisel_vm::ir::{Family, OperandSpec as S, Standard};
use gisel_vm::{
    AtomicOrdering, Flags, MemAccess, Opcode as O, Predicate, Properties, Target, Type,
};
use std::sync::Arc;

pub(super) const POINTER: Type = Type::pointer(0, 64);
const INDEX: Type = Type::scalar(64);

/// The widths of one function, narrowest first. Most are small enough to try every input.
const PALETTES: &[[u32; 3]] = &[
    [1, 2, 3],
    [1, 2, 4],
    [2, 3, 4],
    [2, 4, 8],
    [3, 4, 6],
    [4, 8, 16],
    [8, 16, 32],
    [8, 32, 64],
    [16, 32, 64],
    [32, 64, 128],
    [7, 33, 65],
    [64, 128, 256],
];

/// A random function whose last instruction but one is `opcode`, and whose last uses the results.
pub fn random_function(opcode: O, target: &Arc<Target>, rng: &mut Rng) -> Option<Function> {
    let (mut sketch, guide) =
        (Sketch { blocks: vec![(0, Vec::new())], ..Sketch::default() }, Guide::default());
    Maker::new(&mut sketch, 0, &guide, rng).root(opcode, None, 2)?;
    sketch.function(&sketch.to_string(), target)
}

/// Adds instructions at one place in a sketch.
pub(super) struct Maker<'a> {
    sketch: &'a mut Sketch,
    /// Where the next instruction goes.
    pub(super) at: usize,
    block: usize,
    guide: &'a Guide,
    rng: &'a mut Rng,
    palette: [u32; 3],
    made: Vec<(Place, usize)>,
}

impl<'a> Maker<'a> {
    pub(super) fn new(
        sketch: &'a mut Sketch,
        at: usize,
        guide: &'a Guide,
        rng: &'a mut Rng,
    ) -> Self {
        let block = sketch.nodes.get(at).map_or(0, |node| node.block);
        Maker { sketch, at, block, guide, palette: rng.pick(PALETTES), rng, made: Vec::new() }
    }

    pub(super) fn add(&mut self, node: Node) {
        self.sketch.nodes.insert(self.at, Node { block: self.block, ..node });
        self.at += 1;
    }

    pub(super) fn define(&mut self, opcode: O, ty: Type, uses: Vec<Arg>) -> usize {
        let reg = self.sketch.new_reg(ty);
        self.add(Node::new(opcode, &[reg], uses));
        reg
    }

    pub(super) fn input(&mut self, ty: Type) -> usize {
        let name = format!("$in{}", self.sketch.regs.len());
        self.define(O::COPY, ty, vec![Arg::Text(name.into())])
    }

    /// A register of this type that is already defined here.
    pub(super) fn existing(&mut self, ty: Type) -> Option<usize> {
        let before = self.sketch.nodes[..self.at]
            .iter()
            .filter(|node| node.block == self.block || node.block == 0);
        let regs = before.flat_map(|node| &node.defs).filter_map(Arg::reg);
        self.rng.any(regs.filter(|&reg| self.sketch.ty(reg) == ty))
    }

    /// A constant or a vector of them: mostly a splat, now and then with an undef or another lane.
    pub(super) fn constant(&mut self, ty: Type, is_float: bool, value: Option<Number>) -> usize {
        if !ty.is_vector() {
            let (bits, is_float) = (ty.element_bits(), is_float && ty.element_bits() != 8);
            let value = value.unwrap_or_else(|| match is_float {
                true => self.rng.float(bits),
                false => self.rng.integer(bits, &self.sketch.constants()),
            });
            let opcode = if is_float { O::G_FCONSTANT } else { O::G_CONSTANT };
            return self.define(opcode, ty, vec![Arg::Constant(value.wrap(bits))]);
        }
        let lane = self.constant(ty.element(), is_float, value);
        if ty.is_scalable() {
            return self.define(O::G_SPLAT_VECTOR, ty, vec![Arg::Reg(lane)]);
        }
        let mut lanes = vec![Arg::Reg(lane); ty.lanes() as usize];
        let odd = self.rng.usize(..lanes.len());
        match self.rng.u32(..6) {
            0 => lanes[odd] = Arg::Reg(self.define(O::G_IMPLICIT_DEF, ty.element(), Vec::new())),
            1 => lanes[odd] = Arg::Reg(self.constant(ty.element(), is_float, None)),
            _ => {}
        }
        self.define(O::G_BUILD_VECTOR, ty, lanes)
    }

    /// Any value of this type, for an instruction with the opcode `user`.
    pub(super) fn value(&mut self, ty: Type, is_float: bool, user: O, depth: u32) -> usize {
        let made = match self.rng.u32(..20) {
            0 => Some(self.define(O::G_IMPLICIT_DEF, ty, Vec::new())),
            1..=2 => self.existing(ty),
            3..=7 if !ty.is_pointer() || self.rng.one_in(4) => {
                Some(self.constant(ty, is_float, None))
            }
            8..=14 if depth > 0 => {
                let opcode = self.producer(ty, is_float, user);
                self.result(opcode, ty, None, None, depth - 1)
            }
            15..=16 if !is_float && !ty.element().is_pointer() => Some(self.partly_known(ty)),
            _ => None,
        };
        made.unwrap_or_else(|| self.input(ty))
    }

    /// An input of which some bits are known, or known to be copies of the sign.
    fn partly_known(&mut self, ty: Type) -> usize {
        let input = Arg::Reg(self.input(ty));
        let opcode = self.rng.pick(&[O::G_AND, O::G_AND, O::G_OR, O::G_SEXT_INREG]);
        if opcode != O::G_SEXT_INREG {
            let mask = Arg::Reg(self.constant(ty, false, None));
            return self.define(opcode, ty, vec![input, mask]);
        }
        let kept = self.rng.u32(1..ty.element_bits().max(2));
        match ty.element_bits() {
            1 => self.define(O::COPY, ty, vec![input]),
            _ => self.define(opcode, ty, vec![input, Arg::Imm(kept.into())]),
        }
    }

    fn producer(&mut self, ty: Type, is_float: bool, user: O) -> O {
        let family = families::family(user);
        match self.rng.u32(..8) {
            0..=2 if !self.guide.hints.is_empty() => self.rng.pick(&self.guide.hints),
            _ if ty.element().is_pointer() => {
                self.rng.pick(&[O::G_PTR_ADD, O::G_PTR_ADD, O::G_INTTOPTR, O::G_SELECT])
            }
            3 if !family.is_empty() => self.rng.pick(family),
            4 if ty.is_vector() => self.rng.pick(&[
                O::G_BUILD_VECTOR,
                O::G_SHUFFLE_VECTOR,
                O::G_INSERT_VECTOR_ELT,
                O::G_CONCAT_VECTORS,
            ]),
            _ if is_float => self.rng.pick(&[
                O::G_FNEG,
                O::G_FMUL,
                O::G_FMUL,
                O::G_FADD,
                O::G_FABS,
                O::G_FPEXT,
                O::G_FMA,
            ]),
            4 => self.rng.pick(&[
                O::G_MERGE_VALUES,
                O::G_UNMERGE_VALUES,
                O::G_EXTRACT_VECTOR_ELT,
                O::G_FREEZE,
            ]),
            _ if ty.element_bits() == 1 && self.rng.bool() => {
                self.rng.pick(&[O::G_ICMP, O::G_ICMP, O::G_FCMP])
            }
            _ => {
                let family = self.rng.pick(&FAMILIES[..COMMON]);
                self.rng.pick(family)
            }
        }
    }

    fn width(&mut self, is_float: bool, fits: impl Fn(u32) -> bool) -> Option<u32> {
        let widths = if is_float { [16, 32, 64] } else { self.palette };
        self.rng.any(widths.into_iter().filter(|&bits| fits(bits)))
    }

    /// Adds the root, and a use of its results.
    pub(super) fn root(&mut self, opcode: O, slot: Option<Slot>, depth: u32) -> Option<()> {
        let standard = Standard::of(opcode)?;
        let needs_bytes = opcode == O::G_BSWAP
            || standard.properties.intersects(Properties::MAY_LOAD | Properties::MAY_STORE);
        let mut element =
            Type::scalar(self.width(has_float_result(opcode) || needs_bytes, |_| true)?);
        if standard.results.get(0) == Some(S::Pointer0) {
            element = POINTER;
        } else if matches!(opcode, O::G_ICMP | O::G_FCMP) && !self.rng.one_in(4) {
            element = Type::scalar(1);
        }
        let needs_vector = matches!(
            opcode,
            O::G_BUILD_VECTOR
                | O::G_BUILD_VECTOR_TRUNC
                | O::G_INSERT_VECTOR_ELT
                | O::G_SHUFFLE_VECTOR
                | O::G_CONCAT_VECTORS
        );
        let ty = match opcode {
            O::G_SPLAT_VECTOR | O::G_STEP_VECTOR => Type::scalable_vector(2, element),
            _ if needs_vector || self.rng.one_in(5) => {
                Type::vector(self.rng.pick(&[2, 2, 3, 4, 4]), element)
            }
            _ => element,
        };
        let ty = self.guide.ty(slot.map(|slot| slot.operand(0))).unwrap_or(ty);
        let mut results = self.instruction(opcode, ty, slot, depth)?;
        let unused = |at: usize| {
            self.guide.checks.contains(&Check::NoUse { at: Slot::ROOT.operand(at as u8) })
        };
        results =
            results.into_iter().enumerate().filter(|&(at, _)| !unused(at)).map(|it| it.1).collect();
        if results.len() > 1 && self.rng.one_in(3) {
            results.truncate(1);
        }
        if !results.is_empty() {
            self.add(Node::new(O::FAKE_USE, &[], results.into_iter().map(Arg::Reg).collect()));
        }
        Some(())
    }

    /// A result of type `ty` of a new instruction: result number `which`, if that is given.
    fn result(
        &mut self,
        opcode: O,
        ty: Type,
        slot: Option<Slot>,
        which: Option<usize>,
        depth: u32,
    ) -> Option<usize> {
        let is_second = Standard::of(opcode)?.results.fixed == [S::Type0, S::Type1]
            && which.map_or(ty.element_bits() == 1, |it| it == 1);
        let first = if is_second {
            ty.with_element(Type::scalar(self.width(false, |_| true)?))
        } else {
            ty
        };
        let results = self.instruction(opcode, first, slot, depth)?;
        let result = match which.or(is_second.then_some(1)) {
            Some(which) => *results.get(which)?,
            None => self.rng.any(results.into_iter().filter(|&reg| self.sketch.ty(reg) == ty))?,
        };
        (self.sketch.ty(result) == ty).then_some(result)
    }

    /// The second and third types of an instruction whose first is `ty`, and how many times its
    /// repeated operand comes.
    fn other_types(&mut self, opcode: O, ty: Type) -> Option<(Type, Type, u32)> {
        let (bits, lanes) = (ty.element_bits(), ty.lanes());
        let of = |bits| ty.with_element(Type::scalar(bits));
        let pieces = self.rng.pick(&[2, 2, 2, 3, 4]);
        let second = match opcode {
            O::G_SEXT | O::G_ZEXT | O::G_ANYEXT if bits > 1 && self.rng.one_in(6) => of(1),
            O::G_SEXT | O::G_ZEXT | O::G_ANYEXT => {
                of(self.width(false, |it| it < bits).unwrap_or(bits / 2))
            }
            O::G_FPEXT => of(self.width(true, |it| it < bits)?),
            O::G_FPTRUNC => of(self.width(true, |it| it > bits)?),
            O::G_TRUNC | O::G_TRUNC_SSAT_S | O::G_TRUNC_SSAT_U | O::G_TRUNC_USAT_U => {
                of(self.width(false, |it| it > bits).unwrap_or(2 * bits))
            }
            O::G_SELECT if self.rng.one_in(4) => Type::scalar(1),
            // After legalization a boolean is often as wide as the values beside it.
            _ if opcode == O::G_SELECT || opcode.family() == Family::Overflow => {
                of(if self.rng.one_in(3) { bits } else { 1 })
            }
            O::G_PTR_ADD | O::G_PTRMASK => of(64),
            O::G_INTTOPTR => of(self.rng.pick(&[64, 64, 64, 32, 128])),
            O::G_PTRTOINT => ty.with_element(POINTER),
            O::G_BITCAST if ty.is_vector() => Type::scalar(bits * lanes),
            O::G_BITCAST => Type::vector(2, Type::scalar(bits / 2)),
            O::G_MERGE_VALUES => {
                return (bits % pieces == 0).then(|| (Type::scalar(bits / pieces), ty, pieces));
            }
            O::G_UNMERGE_VALUES if ty.is_vector() || self.rng.bool() => {
                return Some((Type::vector(lanes * pieces, ty), ty, pieces));
            }
            O::G_UNMERGE_VALUES => return Some((Type::scalar(bits * pieces), ty, pieces)),
            O::G_BUILD_VECTOR => return Some((ty.element(), ty, lanes)),
            O::G_BUILD_VECTOR_TRUNC => return Some((Type::scalar(2 * bits), ty, lanes)),
            O::G_CONCAT_VECTORS => {
                return (lanes % 2 == 0).then(|| (Type::vector(lanes / 2, ty), ty, 2));
            }
            O::G_SPLAT_VECTOR | O::G_INSERT_VECTOR_ELT => ty.element(),
            O::G_EXTRACT_VECTOR_ELT => Type::vector(pieces, ty),
            O::G_SHUFFLE_VECTOR => Type::vector(self.rng.pick(&[lanes, lanes, 2, 4]), ty),
            O::G_EXTRACT => Type::scalar(2 * bits * lanes),
            O::G_INSERT => Type::scalar(bits / 2),
            O::G_FCOPYSIGN => ty,
            O::G_FPOWI | O::G_FLDEXP => of(32),
            O::G_ICMP | O::G_SCMP | O::G_UCMP | O::G_SITOFP | O::G_UITOFP => {
                of(self.width(false, |_| true)?)
            }
            _ if (O::G_VECREDUCE_ADD..=O::G_VECREDUCE_FMINIMUM).contains(&opcode) => {
                Type::vector(pieces, ty)
            }
            _ if is_float_opcode(opcode) => of(self.width(true, |_| true)?),
            _ if Standard::of(opcode)?.inputs.fixed.contains(&S::Pointer1) => POINTER,
            _ if self.rng.one_in(4) => of(self.width(false, |_| true)?),
            _ => ty,
        };
        (second.element_bits() > 0).then_some((second, INDEX, 1))
    }

    /// Adds an instruction whose first type is `ty`, after its inputs, and gives its results.
    fn instruction(
        &mut self,
        opcode: O,
        ty: Type,
        slot: Option<Slot>,
        depth: u32,
    ) -> Option<Vec<usize>> {
        let standard = Standard::of(opcode)?;
        let is_pointer = ty.element().is_pointer();
        let wrong_kind = has_float_result(opcode) && !is_float_width(ty.element_bits())
            || standard.results.get(0) == Some(S::Pointer0) && !is_pointer;
        (!wrong_kind).then_some(())?;
        let (second, third, repeats) = self.other_types(opcode, ty)?;
        let spread = |list: gisel_vm::ir::OperandList| {
            list.iter().take(
                list.fixed.len()
                    + list.rest.map_or(0, |_| {
                        (repeats as usize - 1).max(usize::from(list.rest == Some(S::Any)))
                    }),
            )
        };
        let defs = spread(standard.results).count();
        let kinds: Vec<_> = spread(standard.results).chain(spread(standard.inputs)).collect();
        let index = |kind: S| kind.type_index().or((kind == S::Register).then_some(0));
        let place = |at: usize| slot.map(|slot| slot.operand(at as u8));
        let mut types = [ty, second, third];
        for (at, &kind) in kinds.iter().enumerate() {
            let aliases = self.guide.aliases(place(at));
            let same_type = |it: &&(Place, usize)| {
                let pair = |at, other| self.guide.checks.contains(&Check::SameType { at, other });
                aliases.iter().any(|&alias| alias == it.0 || pair(alias, it.0) || pair(it.0, alias))
            };
            let known = self.made.iter().find(same_type).map(|it| self.sketch.ty(it.1));
            if let (Some(index @ 1..), Some(known)) =
                (index(kind), self.guide.ty(place(at)).or(known))
            {
                types[index] = known;
            }
        }

        let mut node = Node::new(opcode, &[], Vec::new());
        for (at, &kind) in kinds.iter().enumerate().skip(defs) {
            let arg = match index(kind) {
                Some(index) => {
                    let takes_integer = matches!(opcode, O::G_SITOFP | O::G_UITOFP)
                        || matches!(opcode, O::G_FPOWI | O::G_FLDEXP) && index == 1;
                    let is_float = is_float_opcode(opcode) && !takes_integer;
                    Arg::Reg(self.operand(types[index], is_float, opcode, place(at), depth)?)
                }
                None => self.literal(kind, opcode, types, place(at))?,
            };
            node.uses.push(arg);
        }
        let results =
            kinds[..defs].iter().map(|&kind| Some(self.sketch.new_reg(types[index(kind)?])));
        let results = results.collect::<Option<Vec<_>>>()?;
        node.defs = results.iter().map(|&reg| Arg::Reg(reg)).collect();
        self.made
            .extend(results.iter().enumerate().filter_map(|(at, &reg)| Some((place(at)?, reg))));
        node.flags = random_flags(opcode, self.rng);
        if standard.properties.intersects(Properties::MAY_LOAD | Properties::MAY_STORE) {
            node.accesses.push(random_access(opcode, ty, self.rng));
        }
        self.guide.checks.iter().for_each(|check| obey(check, slot, &mut node));
        self.add(node);
        Some(results)
    }

    fn operand(
        &mut self,
        ty: Type,
        is_float: bool,
        user: O,
        place: Option<Place>,
        depth: u32,
    ) -> Option<usize> {
        let (guide, aliases) = (self.guide, self.guide.aliases(place));
        if let Some(&(_, reg)) = self.made.iter().find(|made| aliases.contains(&made.0)) {
            return Some(reg);
        }
        let slot =
            guide.records.iter().position(|at| aliases.contains(at)).map(|at| Slot(at as u8 + 1));
        let is_read = |arg: &bytecode::Arg| matches!(arg, bytecode::Arg::Operand { at } if aliases.contains(at));
        let constant = guide.checks.iter().find_map(|check| match check {
            Check::Constant { at, value } | Check::BuildVectorOf { at, value }
                if aliases.contains(at) =>
            {
                Some(Some(Number::from(*value)))
            }
            _ => None,
        });
        let is_tested = guide
            .checks
            .iter()
            .any(|check| matches!(check, Check::Expr { args, .. } if args.iter().any(is_read)));
        let reg = match (slot.and_then(|slot| guide.opcode(slot)), constant) {
            (Some(opcode), _) => {
                let which = aliases
                    .iter()
                    .find(|alias| Some(alias.inst) == slot)
                    .map(|it| it.operand.into());
                self.result(opcode, ty, slot, which, depth.min(1))?
            }
            (None, Some(value)) => self.constant(ty, false, value),
            (None, None) if is_tested && !self.rng.one_in(3) => {
                let named = self.rng.any(guide.numbers.iter()).filter(|_| self.rng.bool());
                let near = named
                    .map(|&number| Number::from(number) + &self.rng.pick(&[-1, 0, 0, 0, 1]).into());
                self.constant(ty, false, near)
            }
            (None, None) if guide.records.len() > 1 && self.rng.bool() => self.input(ty),
            (None, None) => self.value(ty, is_float, user, depth),
        };
        self.made.extend(place.map(|place| (place, reg)));
        Some(reg)
    }

    /// An operand that is no register.
    fn literal(
        &mut self,
        kind: S,
        opcode: O,
        types: [Type; 3],
        place: Option<Place>,
    ) -> Option<Arg> {
        let asked = self.guide.checks.iter().find_map(|check| match *check {
            Check::Literal { at, value } if Some(at) == place && kind == S::Integer => {
                Some(Arg::Constant(value.into()))
            }
            Check::Literal { at, value } if Some(at) == place => Some(Arg::Imm(value)),
            Check::Predicate { at, predicate } if Some(at) == place => {
                Some(Arg::Predicate(predicate))
            }
            _ => None,
        });
        let bits = types[0].element_bits();
        asked.or_else(|| {
            Some(match kind {
                S::Integer => Arg::Constant(self.rng.integer(bits, &self.sketch.constants())),
                S::Float => Arg::Constant(self.rng.float(bits)),
                S::Immediate => Arg::Imm(random_imm(opcode, bits, self.rng)),
                S::Predicate => Arg::Predicate(random_predicate(opcode == O::G_ICMP, self.rng)),
                S::Mask => Arg::Mask(random_mask(types[0].lanes(), types[1].lanes(), self.rng)),
                _ => return None,
            })
        })
    }
}

pub(super) fn random_flags(opcode: O, rng: &mut Rng) -> Flags {
    let possible = families::flags(opcode);
    match rng.u32(..6) {
        0 => possible,
        1 | 2 => possible
            .names()
            .filter_map(Flags::named)
            .filter(|_| rng.bool())
            .fold(Flags::NONE, Flags::with),
        _ => Flags::NONE,
    }
}

pub(super) fn random_imm(opcode: O, bits: u32, rng: &mut Rng) -> i64 {
    match opcode {
        O::G_ASSERT_ALIGN => 1 << rng.u32(..5),
        O::G_IS_FPCLASS => rng.i64(..) & 0x3ff,
        _ if bits > 8 && rng.bool() => rng.pick(&[8, 8, 16, 32, bits / 2]).min(bits - 1).into(),
        O::G_SEXT_INREG | O::G_ASSERT_SEXT | O::G_ASSERT_ZEXT => rng.u32(1..bits.max(2)).into(),
        _ => rng.u32(..bits.max(1)).into(),
    }
}

pub(super) fn random_predicate(is_int: bool, rng: &mut Rng) -> Predicate {
    rng.any(Predicate::ALL.iter().copied().filter(|it| it.is_int() == is_int))
        .unwrap_or(Predicate::Eq)
}

pub(super) fn random_mask(lanes: u32, input_lanes: u32, rng: &mut Rng) -> Vec<i32> {
    let choices = 2 * input_lanes as i32;
    let (start, style) = (rng.i32(0..choices), rng.u32(..4));
    let lane = |at: u32| match style {
        _ if rng.one_in(6) => -1,
        0 => (start - start % input_lanes as i32 + at as i32) % choices,
        1 => start,
        _ => rng.i32(0..choices),
    };
    (0..lanes).map(lane).collect()
}

/// An access for a value of type `ty`: mostly a plain one, and as wide as the opcode allows.
pub(super) fn random_access(opcode: O, ty: Type, rng: &mut Rng) -> MemAccess {
    let extends =
        matches!(opcode, O::G_SEXTLOAD | O::G_ZEXTLOAD) || opcode == O::G_LOAD && rng.one_in(6);
    let narrower = [8, 16, 32, 64]
        .into_iter()
        .filter(|&bits| extends && ty.is_scalar() && bits < ty.element_bits());
    let mut access = MemAccess::new(rng.any(narrower).map_or(ty, Type::scalar));
    let natural = access.ty.bits().div_ceil(8).next_power_of_two().ilog2() as u8;
    access.align_log2 = if rng.one_in(4) { rng.u8(..=natural) } else { natural };
    access.volatile = rng.one_in(8);
    let strong =
        if opcode == O::G_STORE { AtomicOrdering::Release } else { AtomicOrdering::Acquire };
    let is_atomic = opcode.family() == Family::Atomic;
    if is_atomic || rng.one_in(8) && !ty.is_vector() {
        access.ordering =
            rng.pick(&[AtomicOrdering::Monotonic, strong, AtomicOrdering::SequentiallyConsistent]);
        access.align_log2 = natural;
    }
    access
}
