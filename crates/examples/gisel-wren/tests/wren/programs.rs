//! Random programs on integers of 8 to 128 bits, each a pure function of its seed.

use fastrand::Rng;
use gisel::ir::{Opcode as O, Predicate as P};

pub(crate) const WIDTHS: [u32; 5] = [8, 16, 32, 64, 128];
/// An offset or a length is taken modulo this. Each area of memory has twice as many bytes.
pub(crate) const REACH: usize = 32;

#[rustfmt::skip]
const BINARY: [O; 19] = [
    O::G_ADD, O::G_SUB, O::G_MUL, O::G_AND, O::G_OR, O::G_XOR, O::G_SHL, O::G_LSHR, O::G_ASHR, O::G_UDIV,
    O::G_SDIV, O::G_UREM, O::G_SREM, O::G_SMIN, O::G_UMAX, O::G_ROTL, O::G_ADD, O::G_SUB, O::G_XOR,
];
const UNARY: [O; 5] = [O::G_CTLZ, O::G_CTTZ, O::G_CTPOP, O::G_BITREVERSE, O::G_ABS];
const PREDICATES: [P; 10] =
    [P::Eq, P::Ne, P::Ult, P::Ule, P::Ugt, P::Uge, P::Slt, P::Sle, P::Sgt, P::Sge];

pub(crate) struct Source {
    /// Each calls only earlier ones. The last takes and gives 128 bits.
    pub(crate) functions: Vec<Function>,
    /// The first bytes of the global area.
    pub(crate) memory: Vec<u8>,
}

/// Its area on the stack starts as a copy of the global one.
pub(crate) struct Function {
    /// The widths of its variables. The first are its parameters, and the others start as 0.
    pub(crate) variables: Vec<u32>,
    pub(crate) parameters: usize,
    pub(crate) body: Vec<Statement>,
    pub(crate) result: Expr,
}

pub(crate) enum Statement {
    Set(usize, Expr),
    Store(Place, Expr),
    /// The last of these two is a byte that gives the length.
    Move(Place, Place, Expr),
    Fill(Place, Expr, Expr),
    /// The value counts the cases from 0. The last is the default.
    Switch(Expr, Vec<Vec<Statement>>),
    Repeat(u8, Vec<Statement>),
}

pub(crate) struct Place {
    pub(crate) is_global: bool,
    /// A byte, which is rounded down to a multiple of `align`.
    pub(crate) offset: Expr,
    pub(crate) align: usize,
}

pub(crate) struct Expr {
    pub(crate) bits: u32,
    pub(crate) kind: Box<Kind>,
}

pub(crate) enum Kind {
    Number(u128),
    Get(usize),
    Load(Place),
    Unary(O, Expr),
    Binary(O, Expr, Expr),
    /// It truncates or extends, by the sign if the flag says so.
    Cast(bool, Expr),
    /// If the first two compare so, it is the third, and else the fourth.
    Select(P, [Expr; 4]),
    Call(usize, Vec<Expr>),
}

pub(crate) fn mask(bits: u32) -> u128 {
    u128::MAX >> (128 - bits)
}

/// A program, and inputs for its last function.
pub(crate) fn generate(seed: u64) -> (Source, [u128; 3]) {
    let mut it = Generator { rng: Rng::with_seed(seed), functions: vec![], variables: vec![] };
    for _ in 0..it.rng.u32(1..=3) {
        let (parameters, bits) = ((0..it.rng.u32(..7)).map(|_| it.width()).collect(), it.width());
        it.function(parameters, bits);
    }
    it.function(vec![128], 128);
    let memory = (0..2 * REACH).map(|_| it.rng.u8(..)).collect();
    let inputs = [it.number(128), it.rng.u128(..), it.rng.u128(..)];
    (Source { functions: it.functions, memory }, inputs)
}

fn expr(bits: u32, kind: Kind) -> Expr {
    Expr { bits, kind: Box::new(kind) }
}

fn with_number(opcode: O, value: Expr, number: u128) -> Expr {
    let number = expr(value.bits, Kind::Number(number));
    expr(value.bits, Kind::Binary(opcode, value, number))
}

struct Generator {
    rng: Rng,
    functions: Vec<Function>,
    variables: Vec<u32>,
}

impl Generator {
    /// By 32-bit numbers, so that a seed means the same on every machine.
    fn below(&mut self, count: usize) -> usize {
        self.rng.u32(..count as u32) as usize
    }

    fn width(&mut self) -> u32 {
        WIDTHS[self.below(WIDTHS.len())]
    }

    fn number(&mut self, bits: u32) -> u128 {
        let number = match self.below(4) {
            0 => self.rng.i128(-2..10) as u128,
            1 => (1_u128 << self.rng.u32(..bits)).wrapping_add_signed(self.rng.i128(-1..=1)),
            2 => (self.rng.i128(..) >> self.rng.u32(..128)) as u128,
            _ => self.rng.u128(..),
        };
        number & mask(bits)
    }

    fn function(&mut self, parameters: Vec<u32>, bits: u32) {
        self.variables = [&parameters[..], &WIDTHS].concat();
        let first = parameters.len()..self.variables.len();
        let mut body: Vec<_> =
            first.map(|at| Statement::Set(at, self.expr(self.variables[at], 1))).collect();
        body.extend(self.statements(2));
        // Every variable counts towards the result.
        let mut result = self.expr(128, 2);
        for (at, &own) in self.variables.iter().enumerate() {
            let value = expr(128, Kind::Cast(false, expr(own, Kind::Get(at))));
            result = expr(128, Kind::Binary(O::G_ADD, with_number(O::G_ROTL, result, 5), value));
        }
        let (variables, result) = (self.variables.clone(), expr(bits, Kind::Cast(false, result)));
        self.functions.push(Function { variables, parameters: parameters.len(), body, result });
    }

    fn statements(&mut self, depth: u32) -> Vec<Statement> {
        (0..=self.rng.u32(..=2 * depth)).map(|_| self.statement(depth)).collect()
    }

    fn statement(&mut self, depth: u32) -> Statement {
        let (bits, variable) = (self.width(), self.below(self.variables.len()));
        match self.below(if depth == 0 { 10 } else { 13 }) {
            0..=5 => Statement::Set(variable, self.expr(self.variables[variable], 2)),
            6 | 7 => Statement::Store(self.place(bits), self.expr(bits, 2)),
            8 => Statement::Move(self.place(8), self.place(8), self.expr(8, 0)),
            9 => Statement::Fill(self.place(8), self.expr(8, 0), self.expr(8, 0)),
            10 => Statement::Repeat(self.rng.u8(1..=3), self.statements(depth - 1)),
            _ => {
                let value = with_number(O::G_AND, self.expr(bits.min(64), 1), 7);
                let cases = [2, 2, 6][self.below(3)];
                Statement::Switch(value, (0..cases).map(|_| self.statements(0)).collect())
            }
        }
    }

    fn place(&mut self, bits: u32) -> Place {
        let align = 1 << self.rng.u32(..=(bits / 8).ilog2());
        Place { is_global: self.rng.bool(), offset: self.expr(8, 0), align }
    }

    fn expr(&mut self, bits: u32, depth: u32) -> Expr {
        let (other, below) = (self.width(), depth.saturating_sub(1));
        let kind = match self.below(if depth == 0 { 4 } else { 20 }) {
            0 => Kind::Number(self.number(bits)),
            1..=3 => {
                let at = self.below(self.variables.len());
                Kind::Cast(self.rng.bool(), expr(self.variables[at], Kind::Get(at)))
            }
            4 | 5 => Kind::Load(self.place(bits)),
            6 => Kind::Unary(UNARY[self.below(UNARY.len())], self.expr(bits, below)),
            7 | 8 => Kind::Cast(self.rng.bool(), self.expr(other, below)),
            9 | 10 => {
                let inputs = [other, other, bits, bits].map(|bits| self.expr(bits, below));
                Kind::Select(PREDICATES[self.below(PREDICATES.len())], inputs)
            }
            11 | 12 if !self.functions.is_empty() => {
                let at = self.below(self.functions.len());
                let callee = &self.functions[at];
                let (widths, own) =
                    (callee.variables[..callee.parameters].to_vec(), callee.result.bits);
                let arguments = widths.into_iter().map(|bits| self.expr(bits, 0)).collect();
                Kind::Cast(self.rng.bool(), expr(own, Kind::Call(at, arguments)))
            }
            _ => return self.binary(bits, below),
        };
        expr(bits, kind)
    }

    /// No count reaches the width, no divisor is 0, and no signed quotient overflows.
    fn binary(&mut self, bits: u32, depth: u32) -> Expr {
        let opcode = BINARY[self.below(BINARY.len())];
        let (x, y) = (self.expr(bits, depth), self.expr(bits, depth));
        let (x, y) = match opcode {
            O::G_SHL | O::G_LSHR | O::G_ASHR => (x, with_number(O::G_AND, y, (bits - 1).into())),
            O::G_UDIV | O::G_UREM | O::G_SDIV | O::G_SREM => {
                let y = with_number(O::G_ASHR, y, self.rng.u32(..bits).into());
                let [x, y] = [x, y].map(|it| with_number(O::G_OR, it, 1 << self.below(7)));
                (x, y)
            }
            _ => (x, y),
        };
        expr(bits, Kind::Binary(opcode, x, y))
    }
}
