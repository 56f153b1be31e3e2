//! Values that come of a branch or a loop.

use std::fmt::Write;

use super::{Body, Ty, Value, int};

impl Body {
    fn start(&mut self, block: &str) {
        writeln!(self.text, "{}:", &block[1..]).unwrap();
        self.block = block.into();
    }

    pub(super) fn branches(&mut self, ty: Ty, depth: u32) -> Value {
        let condition = self.value(int(1), depth.max(1));
        let ([yes, no, join], live) = ([(); 3].map(|()| self.name()), self.live.len());
        self.line(format_args!("br i1 {condition}, label {yes}, label {no}"));
        self.join_arms(ty, depth, &[yes, no], &join, live)
    }

    /// Fills each of the `arms`, in which only the first `live` registers stay usable.
    pub(super) fn join_arms(
        &mut self,
        ty: Ty,
        depth: u32,
        arms: &[Value],
        join: &str,
        live: usize,
    ) -> Value {
        let inputs = arms.iter().map(|arm| {
            self.start(arm);
            let value = self.second(ty, depth);
            self.line(format_args!("br label {join}"));
            self.live.truncate(live);
            format!("[{value}, {}]", self.block)
        });
        let inputs = Vec::from_iter(inputs).join(", ");
        self.start(join);
        self.define(ty, format!("phi {ty} {inputs}"))
    }

    /// A loop of three turns, in each of which the last value may be used.
    pub(super) fn repeat(&mut self, ty: Ty, depth: u32) -> Value {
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
