//! The inputs on which a function is tried, and the world that supplies them.

use crate::chance::Chance;
use crate::eval::{Lane, Number, Settings, Value, World, is_float_opcode};
use fastrand::Rng;
use gisel_mir::Function;
use gisel_vm::{Ir, Opcode, Operand, Properties, Type};
use std::{collections::BTreeMap, ops::Range};

/// Where most pointers point, so that they often meet.
const MEMORY_BASE: u64 = 0x1_0000;

/// An input of at most this many bits is tried as undef, and at most this many of a function's are.
const UNDEF_BITS: u64 = 8;
const UNDEF_INPUTS: usize = 2;

/// How the choices past a script are made.
#[derive(Clone, Debug)]
pub(crate) enum Fill {
    Zeros,
    Ones,
    Random(Rng),
}

/// One set of inputs, with the choices of the current run.
#[derive(Clone, Debug)]
pub struct Outside {
    registers: Vec<(String, Value)>,
    memory_seed: u64,
    /// The bytes that do not come from the seed.
    bytes: BTreeMap<u64, u8>,
    pub(crate) script: Vec<Number>,
    pub(crate) fill: Fill,
    /// The value and width of each choice so far.
    pub(crate) taken: Vec<(Number, u32)>,
    /// The address of each byte that has been read or written.
    pub(crate) touched: Vec<u64>,
}

impl Outside {
    /// These registers and bytes.
    pub(crate) fn given(registers: Vec<(String, Value)>, bytes: BTreeMap<u64, u8>) -> Outside {
        let (script, taken, touched) = Default::default();
        Outside { registers, memory_seed: 0, bytes, script, fill: Fill::Zeros, taken, touched }
    }

    /// Starts the choices anew, at random.
    pub fn shuffle(&mut self, seed: u64) {
        self.script.clear();
        self.taken.clear();
        self.touched.clear();
        self.fill = Fill::Random(Rng::with_seed(seed));
    }

    pub(crate) fn initial_byte(&self, address: u64, epoch: u32) -> u8 {
        if let Some(&byte) = self.bytes.get(&address) {
            return byte;
        }
        let place = address.wrapping_mul(0x9e37_79b9_7f4a_7c15) ^ u64::from(epoch) << 32;
        let mut rng = Rng::with_seed(self.memory_seed ^ place);
        if self.memory_seed.is_multiple_of(4) {
            rng.pick(&[0, 0, 0xff, 0xff, 0x80, 0x7f, 1])
        } else {
            rng.u8(..)
        }
    }

    /// The inputs as options of `gisel run`, with the bytes of `memory`.
    pub(crate) fn options(&self, memory: impl Iterator<Item = Range<u64>>) -> Vec<String> {
        let register = |(name, value): &(String, Value)| match value.to_string() {
            text if value.ty.is_vector() => format!("--arg '{name}={text}'"),
            text => format!("--arg {name}={text}"),
        };
        let mut options: Vec<_> = self.registers.iter().map(register).collect();
        let mut addresses: Vec<_> = memory.flatten().collect();
        addresses.sort_unstable();
        addresses.dedup();
        for run in addresses.chunk_by(|a, b| a + 1 == *b) {
            let bytes = run.iter().map(|&address| format!("{:02x}", self.initial_byte(address, 0)));
            options.push(format!("--memory {:#x}={}", run[0], bytes.collect::<String>()));
        }
        options
    }
}

impl World for Outside {
    fn input(&mut self, register: &str, ty: Type) -> Option<Value> {
        // Selected code reads a register at the width of its class.
        let named = self.registers.iter().filter(|it| it.0 == register).map(|it| &it.1);
        Some(named.min_by_key(|value| value.ty != ty)?.read_as(ty))
    }

    fn choose(&mut self, bits: u32) -> Number {
        let choice = match (self.script.get(self.taken.len()), &mut self.fill) {
            (Some(scripted), _) => scripted.wrap(bits),
            (None, Fill::Zeros) => Number::ZERO,
            (None, Fill::Ones) => Number::ones(bits),
            (None, Fill::Random(rng)) => rng.integer(bits, &[]),
        };
        self.taken.push((choice.clone(), bits));
        choice
    }

    fn chooses_at_each_use(&self) -> bool {
        true
    }

    fn byte(&mut self, address: u64, epoch: u32) -> Option<u8> {
        self.touched.push(address);
        Some(self.initial_byte(address, epoch))
    }
}

/// What a function reads from outside, and what its inputs should be near.
#[derive(Debug)]
pub struct Inputs {
    /// The name, type and lanes of each physical register.
    registers: Vec<(String, Type, usize)>,
    constants: Vec<Number>,
    has_floats: bool,
    uses_memory: bool,
}

impl Inputs {
    /// Those of `function`.
    pub fn of(function: &Function, settings: &Settings) -> Inputs {
        let (registers, constants) = (Vec::new(), Vec::new());
        let mut inputs = Inputs { registers, constants, has_floats: false, uses_memory: false };
        for inst in function.insts() {
            let opcode = function.opcode(inst);
            let properties = function.target().properties(opcode);
            inputs.has_floats |= is_float_opcode(opcode);
            inputs.uses_memory |= properties.contains(Properties::GENERIC)
                && properties.intersects(Properties::MAY_LOAD | Properties::MAY_STORE);
            match *function.operand_list(inst) {
                [Operand::Reg(reg, _), from @ Operand::PhysReg(..), ..]
                    if opcode == Opcode::COPY =>
                {
                    let ty = Some(function.ty(reg))
                        .filter(|ty| !ty.is_none())
                        .unwrap_or(Type::scalar(64));
                    let entry =
                        (function.operand_text(from)[1..].to_owned(), ty, settings.lanes(ty));
                    if !inputs.registers.contains(&entry) {
                        inputs.registers.push(entry);
                    }
                }
                [_, Operand::Int { value, .. }] => inputs.constants.push(value.into()),
                [_, Operand::WideInt { id, .. }] => {
                    inputs.constants.push(Number::from_words(function.wide_constant(id)));
                }
                _ => {}
            }
        }
        inputs
    }

    /// How many inputs there are, if at most `limit`. Each lane has its values and poison.
    pub fn count(&self, limit: u64) -> Option<u64> {
        (!self.uses_memory).then_some(())?;
        self.registers.iter().try_fold(1_u64, |count, (_, ty, lanes)| {
            let each = 1_u64.checked_shl(ty.element_bits())? + 1;
            count
                .checked_mul(each.checked_pow(u32::try_from(*lanes).ok()?)?)
                .filter(|&it| it <= limit)
        })
    }

    fn build(&self, memory_seed: u64, mut lane: impl FnMut(Type) -> Lane) -> Outside {
        let register = |(name, ty, lanes): &(String, Type, usize)| {
            (name.clone(), Value::new(*ty, (0..*lanes).map(|_| lane(ty.element())).collect()))
        };
        let registers = self.registers.iter().map(register).collect();
        Outside { memory_seed, ..Outside::given(registers, BTreeMap::new()) }
    }

    /// One of those that [`Inputs::count`] counted.
    pub fn nth(&self, mut index: u64) -> Outside {
        self.build(0, |ty| {
            let poison = 1 << ty.element_bits();
            let digit = index % (poison + 1);
            index /= poison + 1;
            if digit == poison { Lane::Poison } else { Lane::Bits(digit.into()) }
        })
    }

    /// A few inputs, in each of which one narrow register is undef.
    pub(crate) fn with_undef(&self, rng: &mut Rng) -> Vec<Outside> {
        let is_narrow = |&at: &usize| {
            let (_, ty, lanes) = self.registers[at];
            u64::from(ty.element_bits()) * lanes as u64 <= UNDEF_BITS
        };
        let mut narrow = Vec::from_iter((0..self.registers.len()).filter(is_narrow));
        rng.shuffle(&mut narrow);
        let with_undef = |at: usize| {
            let mut outside = self.sample(rng.u64(..));
            let (_, ty, lanes) = self.registers[at];
            outside.registers[at].1 = Value::new(ty, (0..lanes).map(|_| Lane::UNDEF).collect());
            outside
        };
        narrow.into_iter().take(UNDEF_INPUTS).map(with_undef).collect()
    }

    /// Some input, which leans towards boundaries and the function's own constants.
    pub fn sample(&self, seed: u64) -> Outside {
        let rng = &mut Rng::with_seed(seed);
        let mut known = self.constants.clone();
        let (with_poison, as_floats) = (rng.one_in(6), self.has_floats && !rng.one_in(6));
        let indexes = self.uses_memory && rng.bool();
        self.build(rng.u64(..), |ty| {
            let bits = ty.element_bits();
            let number = match () {
                () if with_poison && rng.one_in(3) => return Lane::Poison,
                () if ty.is_pointer() && self.uses_memory => {
                    Number::from(MEMORY_BASE + rng.pick(&[0, 0, 0, 0, 1, 2, 4, 8, 16, 64]))
                        .wrap(bits)
                }
                () if indexes && rng.bool() => Number::from(rng.u32(..5)).wrap(bits),
                () if as_floats && !rng.one_in(8) => rng.float(bits),
                () => rng.integer(bits, &known),
            };
            known.push(number.clone());
            Lane::Bits(number)
        })
    }
}
