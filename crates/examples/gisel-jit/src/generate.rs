//! Random functions, each a pure function of its seed.
//!
//! They always end, stay within their stack slots, and never let an address reach a result, so
//! every right way to run one gives the same outcome. Nearly every value that nothing else reads
//! is mixed into a digest, which is the first result.

mod control;
mod memory;
mod values;

use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::data_value::DataValue;
use cranelift_codegen::ir::types::{I8, I16, I32, I64};
use cranelift_codegen::ir::{
    AbiParam, Function, InstBuilder, Signature, Type, UserFuncName, Value,
};
use cranelift_codegen::isa::CallConv;
use fastrand::Rng;
use std::ops::Range;

const TYPES: [Type; 4] = [I8, I16, I32, I64];

/// What a function is to have.
#[derive(Clone)]
pub(crate) struct Shape {
    /// Those that are in no branch or loop.
    pub(crate) statements: Range<u32>,
    /// How deeply branches and loops may nest.
    pub(crate) depth: u32,
    pub(crate) may_trap: bool,
}

pub(crate) fn function(seed: u64) -> Function {
    shaped(seed, Shape { statements: 4..24, depth: 3, may_trap: true })
}

pub(crate) fn shaped(seed: u64, Shape { statements, depth, may_trap }: Shape) -> Function {
    let mut rng = Rng::with_seed(seed);
    let mut signature = Signature::new(CallConv::SystemV);
    let any = |rng: &mut Rng| AbiParam::new(pick(rng, &TYPES));
    signature.params = TYPES.map(AbiParam::new).to_vec();
    signature.params.extend((0..rng.u32(..5)).map(|_| any(&mut rng)));
    signature.returns.push(AbiParam::new(I64));
    signature.returns.extend((0..rng.u32(..3)).map(|_| any(&mut rng)));

    let mut func = Function::with_name_signature(UserFuncName::testcase("generated"), signature);
    let entry = func.dfg.make_block();
    func.layout.append_block(entry);
    let types: Vec<_> = func.signature.params.iter().map(|param| param.value_type).collect();
    let params = types.into_iter().map(|ty| func.dfg.append_block_param(entry, ty));
    let known = params.map(|value| Known { value, read: false }).collect();
    let mut at = FuncCursor::new(&mut func).at_bottom(entry);
    let digest = at.ins().iconst(I64, 0);

    let mut generator = Generator { rng, at, known, digest, pointers: Vec::new(), may_trap };
    generator.make_slots();
    let length = generator.rng.u32(statements);
    generator.statements(length, depth);
    generator.leave();
    func
}

/// Endless lists of arguments for `func`.
pub(crate) fn arguments(func: &Function, seed: u64) -> impl Iterator<Item = Vec<DataValue>> {
    let mut rng = Rng::with_seed(!seed);
    std::iter::repeat_with(move || {
        let value = |param: &AbiParam| {
            let number = number(&mut rng, param.value_type);
            DataValue::from_integer(number.into(), param.value_type).expect("it is an integer type")
        };
        func.signature.params.iter().map(value).collect()
    })
}

/// By 32-bit numbers, so that a seed means the same on every machine.
fn pick<T: Copy>(rng: &mut Rng, items: &[T]) -> T {
    items[rng.u32(..items.len() as u32) as usize]
}

/// A number of `ty`, sign-extended. Most are near a place where code tends to go wrong.
fn number(rng: &mut Rng, ty: Type) -> i64 {
    let number = match rng.u32(..8) {
        0 => 0,
        1 | 2 => rng.i64(-2..=8),
        3 => (1_i64 << (ty.bits() - 1)).wrapping_sub(rng.i64(0..=1)),
        4 => (1_i64 << pick(rng, &[7, 8, 15, 16, 31, 32])) * pick(rng, &[1, -1]) + rng.i64(-1..=1),
        5 => rng.i64(..) >> rng.u32(..64),
        _ => rng.i64(..),
    };
    number << (64 - ty.bits()) >> (64 - ty.bits())
}

/// A value that may be read at the cursor.
struct Known {
    value: Value,
    read: bool,
}

struct Generator<'a> {
    rng: Rng,
    at: FuncCursor<'a>,
    /// Oldest first. It starts with one of each type.
    known: Vec<Known>,
    digest: Value,
    /// Each is the start of a stack slot.
    pointers: Vec<Value>,
    may_trap: bool,
}

impl Generator<'_> {
    fn one_in(&mut self, count: u32) -> bool {
        self.rng.u32(..count) == 0
    }

    /// Whether to do something that may trap, or else end the function early.
    fn risks(&mut self, one_in: u32) -> bool {
        self.one_in(one_in) && self.may_trap
    }

    fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        pick(&mut self.rng, items)
    }

    fn type_of(&self, value: Value) -> Type {
        self.at.func.dfg.value_type(value)
    }

    fn remember(&mut self, value: Value) {
        self.known.push(Known { value, read: false });
    }

    /// An earlier value, most often a recent one.
    fn recall(&mut self, ty: Type) -> Value {
        let fits = |&at: &usize| self.type_of(self.known[at].value) == ty;
        let fitting: Vec<_> = (0..self.known.len()).rev().filter(fits).collect();
        let reach = if self.one_in(3) { fitting.len() } else { fitting.len().min(3) };
        let at = self.pick(&fitting[..reach]);
        self.known[at].read = true;
        self.known[at].value
    }

    /// Every step is one to one, so a wrong value gives a wrong digest.
    fn mix(&mut self, value: Value) {
        let wide = match self.type_of(value) {
            I64 => value,
            _ => self.at.ins().uextend(I64, value),
        };
        let turned = self.at.ins().rotl_imm(self.digest, 7);
        self.digest = self.at.ins().iadd(turned, wide);
    }

    /// Mixes in the values from number `first` on that were never read, but leaves a few dead.
    fn mix_unread(&mut self, first: usize) {
        for at in first..self.known.len() {
            if !self.known[at].read && !self.one_in(16) {
                self.mix(self.known[at].value);
            }
        }
    }

    fn leave(&mut self) {
        let returns = self.at.func.signature.returns.clone();
        let mut results: Vec<_> =
            returns[1..].iter().map(|it| self.recall(it.value_type)).collect();
        self.mix_unread(0);
        self.mix_memory();
        results.insert(0, self.digest);
        self.at.ins().return_(&results);
    }
}
