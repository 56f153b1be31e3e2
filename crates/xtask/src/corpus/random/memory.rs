//! Loads and stores, whole and in pieces.

use std::fmt;

use super::{BYTES, Body, Ty, Value, int};

impl Body {
    pub(super) fn move_bytes(&mut self) {
        let [to, from] = [(); 2].map(|()| self.address("%out", int(8).with_lanes(32)));
        let size = self.rng.u32(..=32);
        let (name, source) = match self.rng.bool() {
            true => ("memmove", format!("ptr {from}")),
            false => ("memset", format!("i8 {}", self.pick(&[0, 0, -86]))),
        };
        self.line(format_args!("call void @llvm.{name}(ptr {to}, {source}, i64 {size}, i1 false)"));
    }

    /// Stores the value whole, or in pieces.
    pub(super) fn store(&mut self, ty: Ty, value: &str) {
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

    pub(super) fn address(&mut self, base: &str, ty: Ty) -> Value {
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

    pub(super) fn load(&mut self, ty: Ty) -> Value {
        let whole = if ty.is_float { ty } else { ty.of_ints(ty.bits.next_power_of_two().max(8)) };
        let base = self.word("%in %in %in %out");
        let address = self.address(base, whole);
        let value = self.define(whole, format!("load {whole}, ptr {address}"));
        self.resize(&value, whole, ty)
    }

    /// An integer put together from neighbouring bytes, in either order.
    pub(super) fn gathered(&mut self, ty: Ty) -> Value {
        let (address, count, reversed) = (self.address("%in", ty), ty.bits / 8, self.rng.bool());
        (0..count).fold("0".into(), |sum, at| {
            let place = self.element(int(8), &address, if reversed { count - 1 - at } else { at });
            let byte = self.define(int(8), format!("load i8, ptr {place}"));
            let wide = self.define(ty, format!("zext i8 {byte} to {ty}"));
            let moved = self.define(ty, format!("shl {ty} {wide}, {}", 8 * at));
            self.define(ty, format!("or {ty} {sum}, {moved}"))
        })
    }
}
