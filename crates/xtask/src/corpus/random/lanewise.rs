//! Operations on integers and floats, alone or lane by lane.

use super::{Body, INTEGER_KINDS, Ty, Value, int, splat};

const RELATIONS: &str = "eq ne eq ne ult ule ugt uge slt sle sgt sge";

impl Body {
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

    pub(super) fn condition(&mut self, ty: Ty, depth: u32) -> Value {
        let from = self.other_width(ty);
        match self.rng.u32(..12) {
            0 | 1 => self.binary(ty, depth, "and or xor"),
            2 => self.select(ty, depth),
            5 => {
                let (value, join) = (self.value(from, depth), self.word("and or"));
                let [a, b] = [(); 2].map(|()| {
                    let (test, bound) = (self.word(RELATIONS), self.constant(from));
                    self.define(ty, format!("icmp {test} {from} {value}, {bound}"))
                });
                self.define(ty, format!("{join} {ty} {a}, {b}"))
            }
            3 if ty.lanes == 1 => self.with_overflow(from, depth, 1),
            4 if ty.lanes <= 4 => {
                let from = ty.of_floats(if ty.lanes == 4 { 32 } else { self.pick(&[32, 64]) });
                let test = self.word("oeq one olt ole ogt oge ord ueq une ult ule ugt uge uno");
                let (a, b) = self.pair(from, depth);
                self.define(ty, format!("fcmp {test} {from} {a}, {b}"))
            }
            _ => {
                let test = self.word(RELATIONS);
                let (a, b) = self.pair(from, depth);
                self.define(ty, format!("icmp {test} {from} {a}, {b}"))
            }
        }
    }

    pub(super) fn integer(&mut self, ty: Ty, depth: u32) -> Value {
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
            24 | 25 if matches!(ty.bits, 16 | 32 | 64 | 128) => self.widening(ty, depth),
            26 | 27 if ty.bits.is_power_of_two() && ty.size() <= 128 && ty.bits <= 64 => {
                self.narrowing(ty, depth)
            }
            28 => {
                // A comparison that chooses between its own inputs, or their differences.
                let ((a, b), test) = (self.pair(ty, depth), self.word(RELATIONS));
                let holds = self.define(ty.of_ints(1), format!("icmp {test} {ty} {a}, {b}"));
                let [yes, no] = [(&a, &b), (&b, &a)].map(|(x, y)| match self.rng.u32(..4) {
                    // LLVM, which is the reference, gets the distance of a wide integer from -1 wrong.
                    0 if ty.bits <= 64 || (x != "-1" && y != "-1") => {
                        self.define(ty, format!("sub {ty} {x}, {y}"))
                    }
                    1 => self.define(ty, format!("sub {ty} zeroinitializer, {y}")),
                    _ => x.clone(),
                });
                self.define(ty, format!("select {} {holds}, {ty} {yes}, {ty} {no}", ty.of_ints(1)))
            }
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

    /// An operation on two halves that are extended alike, perhaps added to something.
    fn widening(&mut self, ty: Ty, depth: u32) -> Value {
        let (half, cast) = (ty.of_ints(ty.bits / 2), self.word("zext sext"));
        let [a, b] = <[Value; 2]>::from(self.pair(half, depth))
            .map(|it| self.define(ty, format!("{cast} {half} {it} to {ty}")));
        let operation = self.word("add sub mul mul");
        let result = self.define(ty, format!("{operation} {ty} {a}, {b}"));
        match self.word("none none abs add sub") {
            "none" => result,
            "abs" => self.call(ty, "abs", format!("{ty} {result}, i1 false")),
            join => {
                let other = self.value(ty, depth);
                self.define(ty, format!("{join} {ty} {other}, {result}"))
            }
        }
    }

    /// Part of a result of twice the width: its high half, its average, or what it is clamped to.
    fn narrowing(&mut self, ty: Ty, depth: u32) -> Value {
        let wide = ty.of_ints(2 * ty.bits);
        let mut value = self.widening(wide, depth);
        if self.rng.bool() {
            let (shift, any) = (self.word("lshr ashr"), self.rng.u32(1..=ty.bits));
            let by = self.pick(&[1, ty.bits, any]);
            let rounding = splat(wide, self.pick(&[0, 1_i128 << (by - 1)]));
            value = self.define(wide, format!("add {wide} {value}, {rounding}"));
            value = self.define(wide, format!("{shift} {wide} {value}, {}", splat(wide, by)));
        } else {
            let (most, half) = ((1_i128 << ty.bits) - 1, 1_i128 << (ty.bits - 1));
            let signed = [("smax", -half), ("smin", half - 1)];
            let unsigned = [("smax", 0), (self.word("smin umin"), most)];
            for (name, bound) in self.pick(&[&signed[..], &unsigned, &[("umin", most)]]) {
                value =
                    self.call(wide, name, format!("{wide} {value}, {wide} {}", splat(wide, bound)));
            }
        }
        self.resize(&value, wide, ty)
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

    pub(super) fn float(&mut self, ty: Ty, depth: u32) -> Value {
        let (cast, from) = match self.rng.u32(..10) {
            0..=2 => return self.binary(ty, depth, "fadd fsub fmul fdiv"),
            3 => return self.intrinsic(ty, ty, depth, "minimum maximum"),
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
}
