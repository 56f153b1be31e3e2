//! Random functions in LLVM IR, with the operations that C seldom gives and the optimiser removes.
//!
//! Each reads 256 bytes and changes 256 others. None has undefined behaviour or a result that
//! depends on the machine, so every build must store the same bytes.

mod flow;
mod lanewise;
mod memory;
mod unusual;
mod vectors;

use std::fmt::{self, Write};

use fastrand::Rng;

use super::Kind;

const FUNCTIONS: usize = 40;
const BYTES: u32 = 256;

/// A module with the table of functions that `programs/random.c` runs.
pub(super) fn module(seed: u64, kind: Kind) -> String {
    let mut rng = Rng::with_seed(seed);
    let names = Vec::from_iter((0..FUNCTIONS).map(|index| format!("ptr @f{index}"))).join(", ");
    let mut text = format!("@functions = constant [{FUNCTIONS} x ptr] [{names}]\n");
    text += &format!("@function_count = constant i32 {FUNCTIONS}\n");
    for index in 0..FUNCTIONS {
        let mut body = Body::new(rng.fork(), kind);
        body.statements();
        let Body { text: body, callees, .. } = body;
        text +=
            &format!("{callees}define void @f{index}(ptr %in, ptr %out) nounwind {{\n{body}}}\n");
    }
    text
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct Ty {
    bits: u32,
    lanes: u32,
    is_float: bool,
}

const fn int(bits: u32) -> Ty {
    Ty { bits, lanes: 1, is_float: false }
}

impl Ty {
    fn of_ints(self, bits: u32) -> Ty {
        Ty { lanes: self.lanes, ..int(bits) }
    }

    fn of_floats(self, bits: u32) -> Ty {
        Ty { bits, is_float: true, ..self }
    }

    fn with_lanes(self, lanes: u32) -> Ty {
        Ty { lanes, ..self }
    }

    fn size(self) -> u32 {
        self.bits * self.lanes
    }
}

impl fmt::Display for Ty {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.lanes, self.is_float) {
            (1, false) => write!(f, "i{}", self.bits),
            (1, true) if self.bits == 16 => f.write_str("half"),
            (1, true) => f.write_str(if self.bits == 32 { "float" } else { "double" }),
            (lanes, _) => write!(f, "<{lanes} x {}>", self.with_lanes(1)),
        }
    }
}

/// The spelling of a register or a constant.
type Value = String;

fn splat(ty: Ty, lane: impl fmt::Display) -> Value {
    if ty.lanes == 1 { lane.to_string() } else { format!("splat ({} {lane})", ty.with_lanes(1)) }
}

/// A function in the making. Each method that gives a [`Value`] first writes what computes it.
struct Body {
    rng: Rng,
    vectors: bool,
    /// Whether it has integers of any width up to 256 bits, and what `unusual` makes.
    is_wide: bool,
    text: String,
    /// The functions that it calls.
    callees: String,
    names: u32,
    block: Value,
    /// The registers that may be used here.
    live: Vec<(Ty, Value)>,
    /// A function that repeats a few kinds of operation meets more rules than one that mixes all.
    favourites: [u32; 3],
}

const INTEGER_KINDS: u32 = 31;

impl Body {
    fn new(mut rng: Rng, kind: Kind) -> Body {
        let favourites = [(); 3].map(|()| rng.u32(..INTEGER_KINDS));
        let (text, block) = ("entry:\n".into(), "%entry".into());
        let (vectors, is_wide) = (kind == Kind::RandomVectors, kind == Kind::RandomWide);
        let callees = String::new();
        Body { rng, vectors, is_wide, text, callees, names: 0, block, live: Vec::new(), favourites }
    }

    fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.rng.usize(..items.len())]
    }

    fn word(&mut self, words: &'static str) -> &'static str {
        self.pick(&Vec::from_iter(words.split(' ')))
    }

    fn name(&mut self) -> Value {
        self.names += 1;
        format!("%v{}", self.names)
    }

    fn line(&mut self, line: fmt::Arguments<'_>) {
        writeln!(self.text, "  {line}").unwrap();
    }

    fn define(&mut self, ty: Ty, inst: String) -> Value {
        let name = self.name();
        self.line(format_args!("{name} = {inst}"));
        self.live.push((ty, name.clone()));
        name
    }

    fn call(&mut self, ty: Ty, intrinsic: &str, args: String) -> Value {
        self.define(ty, format!("call {ty} @llvm.{intrinsic}({args})"))
    }

    fn statements(&mut self) {
        for _ in 0..self.rng.u32(2..6) {
            let ty = match self.vectors {
                true => int(self.pick(&[8, 16, 32, 32, 64])),
                false => int(self.pick(&[8, 16, 32, 32, 32, 64, 64, 64, 128])),
            };
            let size = self.pick(&[64, 128, 128, 256]);
            let ty = ty.with_lanes(if self.vectors { size / ty.bits } else { 1 });
            let depth = self.rng.u32(2..5);
            let value = self.value(ty, depth);
            self.store(ty, &value);
            if self.rng.u32(..8) == 0 {
                self.move_bytes();
            }
        }
        self.text += "  ret void\n";
    }

    fn resize(&mut self, value: &str, from: Ty, to: Ty) -> Value {
        let cast = if from.bits > to.bits { "trunc" } else { self.word("zext sext") };
        if from == to {
            value.into()
        } else {
            self.define(to, format!("{cast} {from} {value} to {to}"))
        }
    }

    fn number(&mut self, bits: u32) -> i128 {
        let bits = bits.min(128);
        let (at, nudge) = (self.rng.u32(..bits), self.pick(&[-1, 0, 0, 0, 1]));
        let number = match self.rng.u32(..10) {
            0 | 1 => self.rng.i128(-1..=1),
            2 => self.rng.i128(-9..=17),
            3 => (1_i128 << at).wrapping_add(nudge),
            4 => (-1_i128 << at).wrapping_add(nudge),
            5 => (1_i128 << (bits - 1)).wrapping_add(nudge),
            6 => ((u128::MAX >> (127 - at)) << self.rng.u32(..bits)) as i128,
            7 => self.pick(&[0xff, 0xffff, 0xffff_ffff, at.into(), i128::from(bits) - 1]),
            8 => self.rng.i128(-5000..5000) << self.pick(&[0, 0, 12]),
            _ => self.rng.i128(..),
        };
        number << (128 - bits) >> (128 - bits)
    }

    /// A constant whose lanes are mostly equal.
    fn lanes_of(&mut self, ty: Ty, mut lane: impl FnMut(&mut Self) -> String) -> Value {
        if ty.lanes == 1 || self.rng.u32(..4) != 0 {
            return splat(ty, lane(self));
        }
        let lanes = (0..ty.lanes).map(|_| format!("{} {}", ty.with_lanes(1), lane(self)));
        format!("<{}>", Vec::from_iter(lanes).join(", "))
    }

    fn constant(&mut self, ty: Ty) -> Value {
        self.lanes_of(ty, |body| match ty.is_float {
            true => body.word("0.0 -0.0 1.0 -1.0 2.0 0.5 3.0 255.0 -1.25 4294967296.0").into(),
            false => body.number(ty.bits).to_string(),
        })
    }

    /// A number below `bound`, as a shift amount or an index must be.
    fn below(&mut self, ty: Ty, bound: u32, depth: u32) -> Value {
        if self.rng.u32(..3) != 0 {
            return self.lanes_of(ty, |body| body.rng.u32(..bound).to_string());
        }
        let (value, mask) = (self.value(ty, depth), splat(ty, (1 << bound.ilog2()) - 1));
        self.define(ty, format!("and {ty} {value}, {mask}"))
    }

    fn other_width(&mut self, ty: Ty) -> Ty {
        match ty.lanes {
            1 if self.is_wide && self.rng.bool() => {
                let most = self.pick(&[64, 128, 256]);
                int(self.rng.u32(4..=most))
            }
            1 => int(self.pick(&[1, 1, 8, 8, 16, 16, 32, 32, 32, 32, 64, 64, 64, 64, 128, 24])),
            lanes => ty.of_ints((self.pick(&[64, 128, 128, 256]) / lanes).clamp(8, 64)),
        }
    }

    fn value(&mut self, ty: Ty, depth: u32) -> Value {
        let known = Vec::from_iter(self.live.iter().filter(|it| it.0 == ty).map(|it| it.1.clone()));
        let roll = self.rng.u32(..10);
        if let Some(value) = self.rng.choice(known).filter(|_| roll < 1 || depth == 0 && roll < 5) {
            return value;
        }
        match depth.checked_sub(1) {
            None => self.load(ty),
            Some(depth) if ty.lanes > 1 && ty.bits > 1 && roll < 4 => self.vector(ty, depth),
            Some(depth) if ty.is_float => self.float(ty, depth),
            Some(depth) if ty.bits == 1 => self.condition(ty, depth),
            Some(depth) if self.is_wide && ty.lanes == 1 && roll >= 7 => self.unusual(ty, depth),
            Some(depth) => self.integer(ty, depth),
        }
    }

    /// The second input of an operation, which is often a constant.
    fn second(&mut self, ty: Ty, depth: u32) -> Value {
        let depth = self.rng.u32(..=depth);
        if self.rng.u32(..5) < 2 { self.constant(ty) } else { self.value(ty, depth) }
    }

    fn pair(&mut self, ty: Ty, depth: u32) -> (Value, Value) {
        let (a, b) = (self.value(ty, depth), self.second(ty, depth));
        if self.rng.u32(..5) == 0 { (b, a) } else { (a, b) }
    }
}
