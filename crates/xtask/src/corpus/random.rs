//! Random functions in LLVM IR, with the operations that C seldom gives and the optimiser removes.
//!
//! Each reads 256 bytes and changes 256 others. None has undefined behaviour or a result that
//! depends on the machine, so every build must store the same bytes.

use std::fmt::{self, Write};

use fastrand::Rng;

const FUNCTIONS: usize = 40;
const BYTES: u32 = 256;

/// A module with the table of functions that `programs/random.c` runs.
pub(super) fn module(seed: u64, vectors: bool) -> String {
    let mut rng = Rng::with_seed(seed);
    let names = Vec::from_iter((0..FUNCTIONS).map(|index| format!("ptr @f{index}"))).join(", ");
    let mut text = format!("@functions = constant [{FUNCTIONS} x ptr] [{names}]\n");
    text += &format!("@function_count = constant i32 {FUNCTIONS}\n");
    for index in 0..FUNCTIONS {
        let body = Body::new(rng.fork(), vectors).statements();
        text += &format!("define void @f{index}(ptr %in, ptr %out) nounwind {{\n{body}}}\n");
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

struct Body {
    rng: Rng,
    vectors: bool,
    text: String,
    names: u32,
    block: Value,
    /// The registers that may be used here.
    live: Vec<(Ty, Value)>,
    /// A function that repeats a few kinds of operation meets more rules than one that mixes all.
    favourites: [u32; 3],
}

const INTEGER_KINDS: u32 = 26;

impl Body {
    fn new(mut rng: Rng, vectors: bool) -> Body {
        let favourites = [(); 3].map(|()| rng.u32(..INTEGER_KINDS));
        let (text, block) = ("entry:\n".into(), "%entry".into());
        Body { rng, vectors, text, names: 0, block, live: Vec::new(), favourites }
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

    fn start(&mut self, block: &str) {
        writeln!(self.text, "{}:", &block[1..]).unwrap();
        self.block = block.into();
    }

    fn statements(mut self) -> String {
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
        }
        self.text + "  ret void\n"
    }

    /// Stores the value whole, or in pieces.
    fn store(&mut self, ty: Ty, value: &str) {
        let pieces = if ty.lanes == 1 && self.rng.u32(..5) == 0 { self.pick(&[2, 4]) } else { 1 };
        let piece = ty.of_ints((ty.bits / pieces).max(8));
        let (address, count, reversed) =
            (self.address("%out", ty), ty.bits / piece.bits, self.rng.bool());
        if count == 1 {
            return self.line(format_args!("store {ty} {value}, ptr {address}"));
        }
        for at in 0..count {
            let shifted = self.define(ty, format!("lshr {ty} {value}, {}", at * piece.bits));
            let part = self.resize(&shifted, ty, piece);
            let place = self.element(piece, &address, if reversed { count - 1 - at } else { at });
            self.line(format_args!("store {piece} {part}, ptr {place}"));
        }
    }

    fn element(&mut self, ty: Ty, base: &str, index: impl fmt::Display) -> Value {
        let name = self.name();
        self.line(format_args!("{name} = getelementptr inbounds {ty}, ptr {base}, i64 {index}"));
        name
    }

    fn address(&mut self, base: &str, ty: Ty) -> Value {
        let half = BYTES * 8 / ty.size() / 2;
        let offset = self.rng.u32(..half);
        if self.rng.u32(..5) != 0 {
            return self.element(ty, base, offset);
        }
        let narrow = int(self.pick(&[8, 32, 64]));
        let index = self.value(narrow, 1);
        let index = self.define(narrow, format!("and {narrow} {index}, {}", half - 1));
        let index = self.resize(&index, narrow, int(64));
        let base = self.element(ty, base, index);
        self.element(ty, &base, offset)
    }

    fn load(&mut self, ty: Ty) -> Value {
        let whole = if ty.is_float { ty } else { ty.of_ints(ty.bits.next_power_of_two().max(8)) };
        let base = self.word("%in %in %in %out");
        let address = self.address(base, whole);
        let value = self.define(whole, format!("load {whole}, ptr {address}"));
        self.resize(&value, whole, ty)
    }

    /// An integer put together from neighbouring bytes, in either order.
    fn gathered(&mut self, ty: Ty) -> Value {
        let (address, count, reversed) = (self.address("%in", ty), ty.bits / 8, self.rng.bool());
        (0..count).fold("0".into(), |sum, at| {
            let place = self.element(int(8), &address, if reversed { count - 1 - at } else { at });
            let byte = self.define(int(8), format!("load i8, ptr {place}"));
            let wide = self.define(ty, format!("zext i8 {byte} to {ty}"));
            let moved = self.define(ty, format!("shl {ty} {wide}, {}", 8 * at));
            self.define(ty, format!("or {ty} {sum}, {moved}"))
        })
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

    fn binary(&mut self, ty: Ty, depth: u32, operations: &'static str) -> Value {
        let (operation, (a, b)) = (self.word(operations), self.pair(ty, depth));
        self.define(ty, format!("{operation} {ty} {a}, {b}"))
    }

    fn intrinsic(&mut self, ty: Ty, from: Ty, depth: u32, names: &'static str) -> Value {
        let (name, (a, b)) = (self.word(names), self.pair(from, depth));
        self.call(ty, name, format!("{from} {a}, {from} {b}"))
    }

    fn select(&mut self, ty: Ty, depth: u32) -> Value {
        let whole = self.rng.u32(..4) == 0;
        let test = if whole { int(1) } else { ty.of_ints(1) };
        let condition = self.value(test, depth.max(1));
        let (a, b) = (self.second(ty, depth), self.second(ty, depth));
        self.define(ty, format!("select {test} {condition}, {ty} {a}, {ty} {b}"))
    }

    /// Arithmetic with its carry. Both stay live, and result number `which` is given.
    fn with_overflow(&mut self, ty: Ty, depth: u32, which: usize) -> Value {
        let operation = self.word(if ty.bits > 64 {
            "uadd sadd usub ssub"
        } else {
            "uadd sadd usub ssub umul smul"
        });
        let ((a, b), types, name) = (self.pair(ty, depth), [ty, ty.of_ints(1)], self.name());
        let both = format!("{{{ty}, {}}}", types[1]);
        self.line(format_args!(
            "{name} = call {both} @llvm.{operation}.with.overflow({ty} {a}, {ty} {b})"
        ));
        let results =
            [0, 1].map(|at| self.define(types[at], format!("extractvalue {both} {name}, {at}")));
        if ty.lanes == 1 && self.rng.bool() {
            let other = self.resize(&results[1 - which], types[1 - which], int(64));
            self.store(int(64), &other);
        }
        results[which].clone()
    }

    fn condition(&mut self, ty: Ty, depth: u32) -> Value {
        let from = self.other_width(ty);
        match self.rng.u32(..12) {
            0 | 1 => self.binary(ty, depth, "and or xor"),
            2 => self.select(ty, depth),
            3 if ty.lanes == 1 => self.with_overflow(from, depth, 1),
            4 if ty.lanes <= 4 => {
                let from = ty.of_floats(if ty.lanes == 4 { 32 } else { self.pick(&[32, 64]) });
                let test = self.word("oeq one olt ole ogt oge ord ueq une ult ule ugt uge uno");
                let (a, b) = self.pair(from, depth);
                self.define(ty, format!("fcmp {test} {from} {a}, {b}"))
            }
            _ => {
                let test = self.word("eq ne eq ne ult ule ugt uge slt sle sgt sge");
                let (a, b) = self.pair(from, depth);
                self.define(ty, format!("icmp {test} {from} {a}, {b}"))
            }
        }
    }

    fn integer(&mut self, ty: Ty, depth: u32) -> Value {
        let (favourites, is_scalar) = (self.favourites, ty.lanes == 1);
        let kind =
            if self.rng.bool() { self.pick(&favourites) } else { self.rng.u32(..INTEGER_KINDS) };
        let is_register = matches!(ty.bits, 32 | 64);
        match kind {
            0..=2 => self.binary(ty, depth, "add sub add sub mul"),
            3..=5 => self.binary(ty, depth, "and and or xor"),
            6..=8 => {
                let (shift, value) = (self.word("shl lshr ashr"), self.value(ty, depth));
                let amount = self.below(ty, ty.bits, depth);
                self.define(ty, format!("{shift} {ty} {value}, {amount}"))
            }
            9 | 10 => self.select(ty, depth),
            11 => self.divide(ty, depth),
            12 => self.intrinsic(ty, ty, depth, "smin smax umin umax"),
            13 => self.intrinsic(ty, ty, depth, "uadd.sat sadd.sat usub.sat ssub.sat"),
            14 if is_scalar => self.with_overflow(ty, depth, 0),
            15 if ty.bits.is_power_of_two() => {
                let (name, (a, b)) = (self.word("fshl fshr"), self.pair(ty, depth));
                let (b, amount) = (if self.rng.bool() { &a } else { &b }, self.second(ty, depth));
                self.call(ty, name, format!("{ty} {a}, {ty} {b}, {ty} {amount}"))
            }
            16 => {
                let (name, value) = (self.word("abs abs ctlz cttz ctpop"), self.value(ty, depth));
                let total = if name == "ctpop" { "" } else { ", i1 false" };
                self.call(ty, name, format!("{ty} {value}{total}"))
            }
            // RISC-V's legalizer swaps the bytes of a wider value wrongly.
            17 if matches!(ty.bits, 16 | 32) => {
                let value = self.value(ty, depth);
                self.call(ty, "bswap", format!("{ty} {value}"))
            }
            17 if is_scalar => {
                let from = int(self.pick(&[8, 32, 64]));
                self.intrinsic(ty, from, depth, "scmp ucmp")
            }
            18 if is_register => self.of_float(ty, depth),
            19 if is_scalar && is_register => self.gathered(ty),
            20 => self.branches(ty, depth),
            21 if is_scalar => self.repeat(ty, depth),
            22 if is_scalar && self.vectors && matches!(ty.bits, 8 | 16 | 32 | 64) => {
                let from = ty.with_lanes((self.pick(&[64, 128, 256]) / ty.bits).max(2));
                let (name, value) =
                    (self.word("add and or xor smin umax"), self.value(from, depth));
                self.call(ty, &format!("vector.reduce.{name}"), format!("{from} {value}"))
            }
            23 if is_scalar && self.vectors && matches!(ty.bits, 8 | 16 | 32 | 64) => {
                let from = ty.with_lanes(128 / ty.bits);
                let (value, index) = (self.value(from, depth), self.below(int(64), from.lanes, 0));
                self.define(ty, format!("extractelement {from} {value}, i64 {index}"))
            }
            _ => {
                let from =
                    if self.rng.u32(..5) == 0 { ty.of_ints(1) } else { self.other_width(ty) };
                let value = self.value(from, depth);
                self.resize(&value, from, ty)
            }
        }
    }

    fn divide(&mut self, ty: Ty, depth: u32) -> Value {
        let (operation, value) = (self.word("udiv sdiv urem srem"), self.value(ty, depth));
        let divisor = if self.rng.u32(..4) == 0 {
            // Odd and positive.
            let any = self.value(ty, depth);
            let half = self.define(ty, format!("lshr {ty} {any}, {}", splat(ty, 1)));
            self.define(ty, format!("or {ty} {half}, {}", splat(ty, 1)))
        } else {
            self.lanes_of(ty, |body| match body.number(ty.bits) {
                0 | -1 => "7".into(),
                number => number.to_string(),
            })
        };
        self.define(ty, format!("{operation} {ty} {value}, {divisor}"))
    }

    fn of_float(&mut self, ty: Ty, depth: u32) -> Value {
        let from = ty.of_floats(ty.bits);
        let value = self.value(from, depth.max(1));
        let (cast, test) = (self.word("bitcast bitcast fptosi fptoui"), ty.of_ints(1));
        let size = self.call(from, "fabs", format!("{from} {value}"));
        let value = if cast == "fptoui" { &size } else { &value };
        // Machines differ in which NaN they give, and a conversion must be in range.
        let relation = if cast == "bitcast" { "ord" } else { "olt" };
        let bound = splat(from, "2147483648.0");
        let fits = self.define(test, format!("fcmp {relation} {from} {size}, {bound}"));
        let number = format!("select {test} {fits}, {from} {value}, {from} zeroinitializer");
        let number = self.define(from, number);
        self.define(ty, format!("{cast} {from} {number} to {ty}"))
    }

    fn float(&mut self, ty: Ty, depth: u32) -> Value {
        let (cast, from) = match self.rng.u32(..10) {
            0..=3 => return self.binary(ty, depth, "fadd fsub fmul fdiv"),
            4 => return self.select(ty, depth),
            5 => {
                let (name, value) =
                    (self.word("fabs sqrt floor ceil trunc"), self.value(ty, depth));
                return self.call(ty, name, format!("{ty} {value}"));
            }
            6 => {
                let value = self.value(ty, depth);
                return self.define(ty, format!("fneg {ty} {value}"));
            }
            7 if ty.bits == 64 => ("fpext", ty.of_floats(32)),
            7 if ty.lanes <= 4 => ("fptrunc", ty.of_floats(64)),
            8 => ("bitcast", ty.of_ints(ty.bits)),
            _ => (self.word("sitofp uitofp"), ty.of_ints(ty.bits)),
        };
        let value = self.value(from, depth);
        self.define(ty, format!("{cast} {from} {value} to {ty}"))
    }

    fn vector(&mut self, ty: Ty, depth: u32) -> Value {
        let lane = ty.with_lanes(1);
        match self.rng.u32(..6) {
            0 => {
                let (vector, value) = (self.second(ty, depth), self.second(lane, depth));
                let index = self.below(int(64), ty.lanes, 0);
                self.define(ty, format!("insertelement {ty} {vector}, {lane} {value}, i64 {index}"))
            }
            1 if ty.lanes <= 8 => (0..ty.lanes).fold("poison".into(), |vector, at| {
                let (value, name) = (self.second(lane, depth.min(1)), self.name());
                self.line(format_args!(
                    "{name} = insertelement {ty} {vector}, {lane} {value}, i64 {at}"
                ));
                name
            }),
            2 => {
                let bits = self.pick(&[8, 16, 32, 64]).min(ty.size());
                let from = int(bits).with_lanes(ty.size() / bits);
                let value = self.value(from, depth);
                self.define(ty, format!("bitcast {from} {value} to {ty}"))
            }
            _ => self.shuffle(ty, depth),
        }
    }

    fn shuffle(&mut self, ty: Ty, depth: u32) -> Value {
        let size = self.pick(&[ty.size(), ty.size(), 64, 128]);
        let from = ty.with_lanes((size / ty.bits).max(2));
        let ((a, b), count) = (self.pair(from, depth), from.lanes);
        let (start, style, flip) =
            (self.rng.u32(..2 * count), self.rng.u32(..8), self.pick(&[1, 3, 7]));
        let lane = |at: u32| match style {
            0 => start,
            1 => start + at,
            2 => start / ty.lanes * ty.lanes + at,
            3 => 2 * at + start % 2,
            4 => at / 2 + at % 2 * count + start % 2 * count / 2,
            5 => at ^ flip,
            6 => at + self.rng.u32(..2) * count,
            _ => self.rng.u32(..2 * count),
        };
        let mask = (0..ty.lanes).map(lane).map(|lane| format!("i32 {}", lane % (2 * count)));
        let (mask, indices) = (Vec::from_iter(mask).join(", "), ty.of_ints(32));
        self.define(ty, format!("shufflevector {from} {a}, {from} {b}, {indices} <{mask}>"))
    }

    fn branches(&mut self, ty: Ty, depth: u32) -> Value {
        let condition = self.value(int(1), depth.max(1));
        let ([yes, no, join], live) = ([(); 3].map(|()| self.name()), self.live.len());
        self.line(format_args!("br i1 {condition}, label {yes}, label {no}"));
        let [a, b] = [yes, no].map(|arm| {
            self.start(&arm);
            let value = self.second(ty, depth);
            self.line(format_args!("br label {join}"));
            self.live.truncate(live);
            format!("[{value}, {}]", self.block)
        });
        self.start(&join);
        self.define(ty, format!("phi {ty} {a}, {b}"))
    }

    /// A loop of three turns, in each of which the last value may be used.
    fn repeat(&mut self, ty: Ty, depth: u32) -> Value {
        let (first, before) = (self.second(ty, depth), self.block.clone());
        let [head, latch, exit, next, more, count, done] = [(); 7].map(|()| self.name());
        self.line(format_args!("br label {head}"));
        self.start(&head);
        self.line(format_args!("{count} = phi i32 [0, {before}], [{more}, {latch}]"));
        let last = self.define(ty, format!("phi {ty} [{first}, {before}], [{next}, {latch}]"));
        let (operation, other) = (self.word("add sub mul and or xor"), self.second(ty, depth));
        self.line(format_args!("br label {latch}"));
        self.start(&latch);
        self.line(format_args!("{next} = {operation} {ty} {last}, {other}"));
        self.line(format_args!("{more} = add nuw nsw i32 {count}, 1"));
        self.line(format_args!("{done} = icmp eq i32 {more}, 3"));
        self.line(format_args!("br i1 {done}, label {exit}, label {head}"));
        self.start(&exit);
        if self.rng.bool() { next } else { last }
    }
}
