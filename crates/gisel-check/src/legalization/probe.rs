//! Writes the function that tries some forms.

use crate::chance::Chance;
use crate::eval::Number;
use fastrand::Rng;
use gisel_ir::{
    Domain, Family, FormDetail, InstForm, Opcode as O, OperandSpec, Standard, Target, Type,
    analysis::float_fields,
};
use gisel_mir::Function;
use std::{collections::BTreeMap, fmt::Write, sync::Arc};

/// The address that a probe is given. Each value has a slot from there on.
pub(super) const BASE: u64 = 0x10_0000;
const SLOT_BYTES: u64 = 0x400;

/// A function that does some instructions on values from memory, and stores their results.
#[derive(Clone, Debug)]
pub struct Probe {
    function: Function,
    inputs: Vec<Input>,
}

/// A slot that is read.
#[derive(Clone, Copy, Debug)]
struct Input {
    address: u64,
    ty: Type,
    is_float: bool,
}

/// The type in which a value is kept in its slot, whose lanes are whole bytes.
fn stored(ty: Type) -> Type {
    match ty.address_space() {
        Some(_) => ty,
        None => ty.with_element(Type::scalar(ty.element_bits().next_power_of_two().max(8))),
    }
}

struct Writer<'a> {
    rng: &'a mut Rng,
    pointer: Type,
    /// Whether inputs may be constants, earlier results and phis.
    is_varied: bool,
    text: String,
    regs: u32,
    blocks: u32,
    slots: u64,
    inputs: Vec<Input>,
    /// The results so far of which every bit is settled.
    results: Vec<(String, Type)>,
}

impl Probe {
    /// A probe for `target` whose inputs all come from memory. `None` if the form is ill-formed.
    pub fn of(form: &InstForm, target: &Arc<Target>) -> Option<Probe> {
        Probe::write(&[*form], target, None)
    }

    /// A probe whose inputs may also be constants, or earlier results that have gone through casts and phis.
    pub fn varied(forms: &[InstForm], target: &Arc<Target>, seed: u64) -> Option<Probe> {
        Probe::write(forms, target, Some(seed))
    }

    fn write(forms: &[InstForm], target: &Arc<Target>, seed: Option<u64>) -> Option<Probe> {
        let (rng, pointer) =
            (&mut Rng::with_seed(seed.unwrap_or(0)), Type::pointer(0, target.pointer_bits()));
        let text = format!("name: probe\nbody: |\n  bb.0:\n    %base:_({pointer}) = COPY $slots\n");
        let (is_varied, inputs, results) = (seed.is_some(), Vec::new(), Vec::new());
        let mut writer =
            Writer { rng, pointer, is_varied, text, regs: 0, blocks: 0, slots: 0, inputs, results };
        forms.iter().try_for_each(|form| writer.instruction(form))?;
        let function = Function::parse(&writer.text, target.clone()).ok()?;
        function.verify().ok()?;
        Some(Probe { function, inputs: writer.inputs })
    }

    /// The function.
    pub fn function(&self) -> &Function {
        &self.function
    }

    pub(crate) fn into_function(self) -> Function {
        self.function
    }

    /// Values for the slots that it reads: boundaries, for the most part.
    pub(super) fn memory(&self, rng: &mut Rng, is_big_endian: bool) -> BTreeMap<u64, u8> {
        let (mut memory, mut known) = (BTreeMap::new(), Vec::new());
        for &Input { address, ty, is_float } in &self.inputs {
            let (bits, bytes) = (ty.element_bits(), stored(ty).element_bits() / 8);
            for lane in 0..ty.lanes() {
                let value = if is_float && !rng.one_in(8) {
                    rng.float(bits)
                } else {
                    rng.integer(bits, &known)
                };
                for byte in 0..bytes {
                    let place = lane * bytes + if is_big_endian { bytes - 1 - byte } else { byte };
                    memory.insert(
                        address + u64::from(place),
                        value.shr(8 * byte).wrap(8).low() as u8,
                    );
                }
                known.push(value);
            }
        }
        memory
    }
}

impl Writer<'_> {
    fn line(&mut self, line: std::fmt::Arguments<'_>) {
        let _ = writeln!(self.text, "    {line}");
    }

    fn name(&mut self) -> String {
        self.regs += 1;
        format!("%v{}", self.regs)
    }

    fn value(&mut self, ty: Type, definition: &str) -> String {
        let name = self.name();
        self.line(format_args!("{name}:_({ty}) = {definition}"));
        name
    }

    fn constant(&mut self, ty: Type, mut lane: impl FnMut(&mut Rng) -> Number) -> String {
        let bits = ty.element_bits();
        let mut one = |this: &mut Self| {
            let value = lane(this.rng).wrap(bits).signed(bits);
            this.value(ty.element(), &format!("G_CONSTANT i{bits} {value}"))
        };
        if !ty.is_vector() {
            return one(self);
        }
        let (first, is_splat) = (one(self), self.rng.bool());
        let lanes = Vec::from_iter(
            (0..ty.lanes()).map(|_| if is_splat { first.clone() } else { one(self) }),
        );
        self.value(ty, &format!("G_BUILD_VECTOR {}", lanes.join(", ")))
    }

    /// The address of a new slot, or so many bytes into it.
    fn slot(&mut self, bytes: u64) -> (String, u64) {
        self.slots += 1;
        let offset = self.slots * SLOT_BYTES + bytes;
        let distance = self.constant(Type::scalar(self.pointer.element_bits()), |_| offset.into());
        (self.value(self.pointer, &format!("G_PTR_ADD %base, {distance}")), BASE + offset)
    }

    fn resized(&mut self, value: String, from: Type, to: Type, extend: &str) -> String {
        match to.element_bits().cmp(&from.element_bits()) {
            std::cmp::Ordering::Equal => value,
            std::cmp::Ordering::Less => self.value(to, &format!("G_TRUNC {value}")),
            std::cmp::Ordering::Greater => self.value(to, &format!("{extend} {value}")),
        }
    }

    fn loaded(&mut self, ty: Type, is_float: bool) -> String {
        let ((slot, address), whole) = (self.slot(0), stored(ty));
        self.inputs.push(Input { address, ty, is_float });
        let value =
            self.value(whole, &format!("G_LOAD {slot} :: (load ({whole}), align {SLOT_BYTES})"));
        self.resized(value, whole, ty, "")
    }

    fn input(&mut self, ty: Type, is_float: bool) -> String {
        let is_like =
            |it: &&(String, Type)| it.1.lanes() == ty.lanes() && it.1.address_space().is_none();
        let earlier = self.rng.any(self.results.iter().filter(is_like)).cloned();
        let bits = ty.element_bits();
        match (self.rng.u32(..8), earlier) {
            _ if !self.is_varied || ty.address_space().is_some() => self.loaded(ty, is_float),
            (0 | 1, _) => {
                self.constant(
                    ty,
                    |rng| if is_float { rng.float(bits) } else { rng.integer(bits, &[]) },
                )
            }
            (2..=4, Some((value, from))) => {
                let extend = self.rng.pick(&["G_ZEXT", "G_SEXT"]);
                self.resized(value, from, ty, extend)
            }
            (5, _) => self.through_loop(ty, is_float),
            _ => self.loaded(ty, is_float),
        }
    }

    /// One of two values, which a loop has exchanged.
    fn through_loop(&mut self, ty: Type, is_float: bool) -> String {
        let [a, b] = [(); 2].map(|()| self.loaded(ty, is_float));
        let (goes_on, no) =
            (self.loaded(Type::scalar(1), false), self.constant(Type::scalar(1), |_| Number::ZERO));
        let ([x, y, again], before) = ([(); 3].map(|()| self.name()), self.blocks);
        let (inside, after) = (before + 1, before + 2);
        self.blocks = after;
        let _ = write!(
            self.text,
            "    G_BR %bb.{inside}\n  bb.{inside}:\n    \
             {x}:_({ty}) = G_PHI {a}, %bb.{before}, {y}, %bb.{inside}\n    \
             {y}:_({ty}) = G_PHI {b}, %bb.{before}, {x}, %bb.{inside}\n    \
             {again}:_(s1) = G_PHI {goes_on}, %bb.{before}, {no}, %bb.{inside}\n    \
             G_BRCOND {again}, %bb.{inside}\n    G_BR %bb.{after}\n  bb.{after}:\n"
        );
        x
    }

    /// `value`, with all NaNs alike, as nothing promises which one an instruction gives.
    fn canonical(&mut self, mut value: String, ty: Type, is_float: bool) -> String {
        let bits = ty.element_bits();
        if let Some((fraction, exponent)) =
            ty.float_format().and_then(float_fields).filter(|_| is_float)
        {
            let magnitude = self.constant(ty, |_| Number::ones(bits - 1));
            let infinity = self.constant(ty, |_| Number::ones(exponent).shl(fraction));
            let frozen = self.value(ty, &format!("G_AND {value}, {magnitude}"));
            let is_nan = self.value(
                ty.with_element(Type::scalar(1)),
                &format!("G_ICMP intpred(ugt), {frozen}, {infinity}"),
            );
            value = self.value(ty, &format!("G_SELECT {is_nan}, {magnitude}, {value}"));
        }
        value
    }

    /// Stores a result.
    fn keep(&mut self, value: String, ty: Type, is_float: bool) {
        let value = self.canonical(value, ty, is_float);
        let (whole, extend) = (stored(ty), self.rng.pick(&["G_ZEXT", "G_SEXT"]));
        let (value, (slot, _)) = (self.resized(value, ty, whole, extend), self.slot(0));
        self.line(format_args!("G_STORE {value}, {slot} :: (store ({whole}), align {SLOT_BYTES})"));
    }

    fn instruction(&mut self, form: &InstForm) -> Option<()> {
        let (opcode, standard, types) = (form.opcode, Standard::of(form.opcode)?, form.types);
        let pieces = standard.typing.pieces(types);
        let count = |list: gisel_ir::OperandList| list.rest.and(pieces).unwrap_or(list.fixed.len());
        let (results, inputs) = (count(standard.results), count(standard.inputs));
        let is_float = |at| opcode.domain(results, at) == Domain::Float;
        let mut operands = Vec::new();
        for (at, spec) in (results..).zip(standard.inputs.iter().take(inputs)) {
            operands.push(self.operand(form, spec, at + 1 == results + inputs, is_float(at))?);
        }
        let results = Vec::from_iter(
            (standard.results.iter().take(results))
                .map(|spec| (self.name(), types[spec.type_index().unwrap_or(0)])),
        );
        let defined = Vec::from_iter(results.iter().map(|(name, ty)| format!("{name}:_({ty})")));
        let equals = if defined.is_empty() { "" } else { " = " };
        self.line(format_args!(
            "{}{equals}{} {}{}",
            defined.join(", "),
            standard.name,
            operands.join(", "),
            access(form)
        ));
        // An atomic update leaves a result in memory too.
        if opcode.family() == Family::Atomic && is_float(0) {
            let (ty, address) = (types[0], &operands[0]);
            let left = self.value(ty, &format!("G_LOAD {address} :: (load ({ty}), align 1)"));
            let left = self.canonical(left, ty, true);
            self.line(format_args!("G_STORE {left}, {address} :: (store ({ty}), align 1)"));
        }
        let is_settled =
            !matches!(opcode, O::G_ANYEXT | O::G_IMPLICIT_DEF | O::G_SHUFFLE_VECTOR | O::G_FREEZE);
        for (at, (name, ty)) in results.into_iter().enumerate() {
            self.keep(name.clone(), ty, is_float(at));
            self.results.extend((is_settled && !is_float(at)).then_some((name, ty)));
        }
        Some(())
    }

    fn operand(
        &mut self,
        form: &InstForm,
        spec: OperandSpec,
        is_last: bool,
        is_float: bool,
    ) -> Option<String> {
        let [first, second, _] = form.types;
        let ty = spec.type_index().map(|index| form.types[index]);
        let is_address = spec.type_index() == Some(form.types().len().max(1) - 1);
        Some(match (spec, form.detail) {
            (_, FormDetail::Access { bits, is_aligned, .. }) if is_address => {
                let (slot, address) = self.slot((!is_aligned).into());
                let is_float = form.opcode.domain(1, 0) == Domain::Float;
                let ty = if is_float { first } else { Type::scalar(bits.next_multiple_of(8)) };
                self.inputs.push(Input { address, ty, is_float });
                slot
            }
            (_, FormDetail::Lane { is_constant }) if is_last => {
                let lanes = first.lanes().max(second.lanes());
                match is_constant {
                    true => self.constant(ty?, |rng| rng.u32(..lanes).into()),
                    false => self.loaded(ty?, false),
                }
            }
            (OperandSpec::Predicate, FormDetail::Predicate(predicate)) => predicate.text().into(),
            (OperandSpec::Immediate, FormDetail::Immediate(value)) => value.to_string(),
            (OperandSpec::Integer, _) => {
                let bits = first.element_bits();
                format!("i{bits} {}", self.rng.integer(bits, &[]).wrap(bits).signed(bits))
            }
            (OperandSpec::Float, _) => match first.element_bits() {
                16 => "half 0xH3E00",
                32 => "float -2.5",
                64 => "double 0.1",
                _ => "fp128 0xL00000000000000013FFF800000000000",
            }
            .into(),
            (OperandSpec::Mask, _) => {
                let lane = |_| match self.rng.u32(..=2 * second.lanes()).checked_sub(1) {
                    Some(lane) => lane.to_string(),
                    None => "undef".into(),
                };
                format!("shufflemask({})", Vec::from_iter((0..first.lanes()).map(lane)).join(", "))
            }
            _ => self.input(ty?, is_float),
        })
    }
}

/// What follows the operands of an instruction that accesses memory.
fn access(form: &InstForm) -> String {
    let FormDetail::Access { bits, is_aligned, is_atomic } = form.detail else {
        return String::new();
    };
    let kind = match form.opcode.family() {
        Family::Load => "load",
        Family::Store => "store",
        _ => "load store",
    };
    let ty =
        Some(form.types[0]).filter(|it| it.bits() == bits.into()).unwrap_or(Type::scalar(bits));
    let (ordering, align) =
        (if is_atomic { " monotonic" } else { "" }, if is_aligned { SLOT_BYTES } else { 1 });
    format!(" :: ({kind}{ordering} ({ty}), align {align})")
}
