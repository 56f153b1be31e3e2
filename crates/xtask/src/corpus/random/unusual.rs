//! What only the wide programs have, as LLVM's own legalizer gives up on much of it.

use std::fmt::Write;

use super::{Body, Ty, Value, int};

const HALF: Ty = Ty { bits: 16, lanes: 1, is_float: true };

impl Body {
    /// A scalar integer of any width.
    pub(super) fn unusual(&mut self, ty: Ty, depth: u32) -> Value {
        let word = int(self.pick(&[8, 16, 32, 64]));
        let (from, value) = match self.rng.u32(..10) {
            0 => (word, self.atomic(word, depth)),
            1 => (int(64), self.called(depth)),
            2 => (ty, self.switch(ty, depth)),
            3 | 4 => (ty, self.saturated_float(ty, depth)),
            5 => (word, self.of_odd_vector(word, depth)),
            6 => {
                let (name, (a, b)) = (self.word("fshl fshr"), self.pair(ty, depth));
                // LLVM cannot take the remainder of a wider amount, so there would be no reference.
                let amount = if ty.bits > 128 { self.constant(ty) } else { self.second(ty, depth) };
                (ty, self.call(ty, name, format!("{ty} {a}, {ty} {b}, {ty} {amount}")))
            }
            7 => {
                let (name, value) = (self.word("ushl.sat sshl.sat"), self.value(ty, depth));
                let amount = self.below(ty, ty.bits, depth);
                (ty, self.call(ty, name, format!("{ty} {value}, {ty} {amount}")))
            }
            _ => {
                let name = if ty.bits.is_multiple_of(16) {
                    self.word("bswap bitreverse")
                } else {
                    "bitreverse"
                };
                let value = self.value(ty, depth);
                (ty, self.call(ty, name, format!("{ty} {value}")))
            }
        };
        self.resize(&value, from, ty)
    }

    fn atomic(&mut self, ty: Ty, depth: u32) -> Value {
        let (address, value) = (self.address("%out", ty), self.value(ty, depth));
        let (ordering, align) = (self.word("monotonic acquire seq_cst"), ty.bits / 8);
        match self.word("load cmpxchg xchg add sub and nand or xor min max umin umax") {
            "load" => {
                self.line(format_args!(
                    "store atomic {ty} {value}, ptr {address} release, align {align}"
                ));
                self.define(
                    ty,
                    format!("load atomic {ty}, ptr {address} {ordering}, align {align}"),
                )
            }
            "cmpxchg" => {
                let (expected, both) = (self.second(ty, 0), self.name());
                self.line(format_args!(
                    "{both} = cmpxchg ptr {address}, {ty} {expected}, {ty} {value} {ordering} monotonic"
                ));
                self.define(int(1), format!("extractvalue {{{ty}, i1}} {both}, 1"));
                self.define(ty, format!("extractvalue {{{ty}, i1}} {both}, 0"))
            }
            update => self
                .define(ty, format!("atomicrmw {update} ptr {address}, {ty} {value} {ordering}")),
        }
    }

    /// A call of a new function that mixes its arguments, of which some may be on the stack.
    fn called(&mut self, depth: u32) -> Value {
        let (mut arguments, mut parameters, mut body) = (Vec::new(), Vec::new(), String::new());
        for at in 0..self.rng.u32(1..14) {
            let ty = int(self.pick(&[8, 16, 32, 64, 128]));
            arguments.push(format!("{ty} {}", self.second(ty, depth.min(1))));
            parameters.push(format!("{ty} %a{at}"));
            let cast = if ty.bits == 128 { "bitcast" } else { "sext" };
            let next = at + 1;
            writeln!(
                body,
                "  %b{at} = {cast} {ty} %a{at} to i128\n  %c{at} = mul i128 %s{at}, 1000003"
            )
            .unwrap();
            writeln!(body, "  %s{next} = xor i128 %b{at}, %c{at}").unwrap();
        }
        let (name, last, parameters) =
            (format!("@g{}", self.rng.u64(..)), arguments.len(), parameters.join(", "));
        self.callees += &format!(
            "define i64 {name}({parameters}) nounwind {{\n  %s0 = add i128 0, 1\n{body}  \
             %r = lshr i128 %s{last}, 33\n  %t = trunc i128 %r to i64\n  ret i64 %t\n}}\n"
        );
        self.define(int(64), format!("call i64 {name}({})", arguments.join(", ")))
    }

    /// It has too few cases for a jump table, from which llc cannot resume on AArch64.
    fn switch(&mut self, ty: Ty, depth: u32) -> Value {
        let on = self.other_width(int(32));
        let on = int(on.bits.max(4));
        let (value, [a, b, c, join], live) =
            (self.value(on, depth), [(); 4].map(|()| self.name()), self.live.len());
        let cases = format!("{on} 0, label {b} {on} -1, label {c} {on} 1, label {b}");
        self.line(format_args!("switch {on} {value}, label {a} [{cases}]"));
        self.join_arms(ty, depth, &[a, b, c], &join, live)
    }

    /// A half or a fused product, converted with saturation, which takes a NaN to 0.
    fn saturated_float(&mut self, ty: Ty, depth: u32) -> Value {
        let single = ty.of_floats(32);
        let (from, value) = if self.rng.bool() {
            let [a, b] = [(); 2].map(|()| match self.rng.bool() {
                true => self.load(HALF),
                false => {
                    let wide = self.value(single, depth);
                    self.define(HALF, format!("fptrunc {single} {wide} to {HALF}"))
                }
            });
            let operation = self.word("fadd fsub fmul fdiv");
            (HALF, self.define(HALF, format!("{operation} {HALF} {a}, {b}")))
        } else {
            let from = ty.of_floats(self.pick(&[32, 64]));
            let ((a, b), c) = (self.pair(from, depth), self.second(from, depth));
            (from, self.call(from, "fma", format!("{from} {a}, {from} {b}, {from} {c}")))
        };
        // No library converts to more than 128 bits.
        let (name, to) = (self.word("fptosi.sat fptoui.sat"), int(ty.bits.min(128)));
        let value = self.call(to, name, format!("{from} {value}"));
        self.resize(&value, to, ty)
    }

    fn of_odd_vector(&mut self, lane: Ty, depth: u32) -> Value {
        let (whole, odd) =
            (lane.with_lanes(128 / lane.bits), lane.with_lanes(self.pick(&[2, 3, 5, 6, 7])));
        let [a, b] = [(); 2].map(|()| {
            let value = self.value(whole, depth.min(1));
            let mask = Vec::from_iter(
                (0..odd.lanes).map(|_| format!("i32 {}", self.rng.u32(..whole.lanes))),
            );
            let (indices, mask) = (odd.of_ints(32), mask.join(", "));
            self.define(
                odd,
                format!("shufflevector {whole} {value}, {whole} poison, {indices} <{mask}>"),
            )
        });
        let result = match self.word("add sub mul xor smin umax uadd.sat") {
            name @ ("smin" | "umax" | "uadd.sat") => {
                self.call(odd, name, format!("{odd} {a}, {odd} {b}"))
            }
            operation => self.define(odd, format!("{operation} {odd} {a}, {b}")),
        };
        let reduce = self.word("add mul xor umin smax");
        self.call(lane, &format!("vector.reduce.{reduce}"), format!("{odd} {result}"))
    }
}
