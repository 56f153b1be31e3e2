//! Operations that move lanes.

use super::{Body, Ty, Value, int};

impl Body {
    pub(super) fn vector(&mut self, ty: Ty, depth: u32) -> Value {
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
}
