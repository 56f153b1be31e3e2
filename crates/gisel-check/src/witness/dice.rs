//! Seeded choices, so that a rule always gets the same witness.

pub(super) struct Dice {
    state: u64,
    /// The first try takes the first of every choice, which gives the plainest function.
    plain: bool,
}

impl Dice {
    pub(super) fn new(attempt: u32) -> Dice {
        Dice { state: attempt.into(), plain: attempt == 0 }
    }

    pub(super) fn is_plain(&self) -> bool {
        self.plain
    }

    /// Any number, even on the first try.
    pub(super) fn roll(&mut self) -> u64 {
        self.state = self.state.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.state ^ self.state >> 32).wrapping_mul(0xd6e8_feb8_6659_fd93);
        (mixed ^ mixed >> 32).wrapping_mul(0xd6e8_feb8_6659_fd93).rotate_left(32)
    }

    /// A number below `count`.
    pub(super) fn below(&mut self, count: usize) -> usize {
        if self.plain { 0 } else { (self.roll() % count.max(1) as u64) as usize }
    }

    pub(super) fn pick<T: Copy>(&mut self, choices: &[T]) -> Option<T> {
        choices.get(self.below(choices.len())).copied()
    }

    /// An integer of a kind that instructions encode: small, scaled, a power of two, a mask.
    pub(super) fn integer(&mut self) -> i64 {
        let (form, a, b) = (self.roll() % 16, self.roll(), self.roll());
        let value = match form {
            0..3 => a % 5,
            3..6 => a % 66,
            6 => a % 5000,
            7 | 8 => (a % 64) << (b % 5),
            9 => (a % 4096) << (b % 16 * 4),
            10 => 1 << (a % 64),
            11 => u64::MAX >> (a % 8 * 8),
            12 => u64::MAX >> (a % 64) << if b % 2 == 0 { 0 } else { b / 2 % 64 },
            13 => 1 << (a % 64) | 1 << (b % 64),
            14 => (a % 256)
                .wrapping_mul([0x0101_0101_0101_0101, 0x0001_0001_0001_0001][b as usize % 2]),
            _ => a >> (b % 64),
        } as i64;
        match self.roll() % 8 {
            0 => value.wrapping_neg(),
            1 => !value,
            _ => value,
        }
    }
}
