//! What a random program gives, by Rust's own arithmetic.

use crate::programs::{Expr, Kind, Place, REACH, Source, Statement, mask};
use gisel::ir::{Opcode as O, Predicate as P};

struct Frame<'a> {
    source: &'a Source,
    variables: Vec<u128>,
    global: &'a mut [u8],
    local: Vec<u8>,
}

pub(crate) fn call(source: &Source, number: usize, arguments: &[u128], global: &mut [u8]) -> u128 {
    let (function, mut variables) = (&source.functions[number], arguments.to_vec());
    variables.resize(function.variables.len(), 0);
    let mut frame = Frame { source, variables, local: global.to_vec(), global };
    frame.run(&function.body);
    frame.value(&function.result)
}

fn signed(value: u128, bits: u32) -> i128 {
    ((value << (128 - bits)) as i128) >> (128 - bits)
}

impl Frame<'_> {
    fn bytes(&mut self, place: &Place, length: usize) -> &mut [u8] {
        let at = self.length(&place.offset) / place.align * place.align;
        &mut (if place.is_global { &mut *self.global } else { &mut self.local[..] })[at..][..length]
    }

    fn length(&mut self, expr: &Expr) -> usize {
        self.value(expr) as usize % REACH
    }

    fn run(&mut self, statements: &[Statement]) {
        for statement in statements {
            match statement {
                Statement::Set(variable, value) => self.variables[*variable] = self.value(value),
                Statement::Store(place, value) => {
                    let (bytes, size) = (self.value(value).to_le_bytes(), value.bits as usize / 8);
                    self.bytes(place, size).copy_from_slice(&bytes[..size]);
                }
                Statement::Move(to, from, length) => {
                    let length = self.length(length);
                    let bytes = self.bytes(from, length).to_vec();
                    self.bytes(to, length).copy_from_slice(&bytes);
                }
                Statement::Fill(to, byte, length) => {
                    let (byte, length) = (self.value(byte) as u8, self.length(length));
                    self.bytes(to, length).fill(byte);
                }
                Statement::Switch(value, cases) => {
                    let case = self.value(value) as usize;
                    self.run(&cases[case.min(cases.len() - 1)]);
                }
                Statement::Repeat(turns, body) => (0..*turns).for_each(|_| self.run(body)),
            }
        }
    }

    fn value(&mut self, &Expr { bits, ref kind }: &Expr) -> u128 {
        let value = match &**kind {
            Kind::Number(number) => *number,
            Kind::Get(variable) => self.variables[*variable],
            Kind::Load(place) => {
                let bytes = self.bytes(place, bits as usize / 8).iter();
                bytes.rfold(0, |value, &byte| value << 8 | u128::from(byte))
            }
            Kind::Unary(opcode, x) => unary(*opcode, self.value(x), bits),
            Kind::Binary(opcode, x, y) => binary(*opcode, self.value(x), self.value(y), bits),
            Kind::Cast(true, x) => signed(self.value(x), x.bits) as u128,
            Kind::Cast(false, x) => self.value(x),
            Kind::Select(predicate, inputs) => {
                let [x, y, yes, no] = inputs.each_ref().map(|it| self.value(it));
                if holds(*predicate, x, y, inputs[0].bits) { yes } else { no }
            }
            Kind::Call(callee, arguments) => {
                let arguments: Vec<_> = arguments.iter().map(|it| self.value(it)).collect();
                call(self.source, *callee, &arguments, self.global)
            }
        };
        value & mask(bits)
    }
}

fn unary(opcode: O, x: u128, bits: u32) -> u128 {
    match opcode {
        O::G_CTLZ => (x.leading_zeros() - (128 - bits)).into(),
        O::G_CTTZ => x.trailing_zeros().min(bits).into(),
        O::G_CTPOP => x.count_ones().into(),
        O::G_BITREVERSE => x.reverse_bits() >> (128 - bits),
        _ => signed(x, bits).unsigned_abs(),
    }
}

fn binary(opcode: O, x: u128, y: u128, bits: u32) -> u128 {
    let (signed_x, signed_y, count) = (signed(x, bits), signed(y, bits), y as u32 % bits);
    match opcode {
        O::G_ADD => x.wrapping_add(y),
        O::G_SUB => x.wrapping_sub(y),
        O::G_MUL => x.wrapping_mul(y),
        O::G_AND => x & y,
        O::G_OR => x | y,
        O::G_XOR => x ^ y,
        O::G_SHL => x << count,
        O::G_LSHR => x >> count,
        O::G_ASHR => (signed_x >> count) as u128,
        O::G_ROTL => x << count | x >> ((bits - count) % bits),
        O::G_UDIV => x / y,
        O::G_UREM => x % y,
        O::G_SDIV => (signed_x / signed_y) as u128,
        O::G_SREM => (signed_x % signed_y) as u128,
        O::G_SMIN => signed_x.min(signed_y) as u128,
        _ => x.max(y),
    }
}

fn holds(predicate: P, x: u128, y: u128, bits: u32) -> bool {
    let is_signed = matches!(predicate, P::Slt | P::Sle | P::Sgt | P::Sge);
    let order = if is_signed { signed(x, bits).cmp(&signed(y, bits)) } else { x.cmp(&y) };
    match predicate {
        P::Eq => order.is_eq(),
        P::Ne => order.is_ne(),
        P::Ult | P::Slt => order.is_lt(),
        P::Ule | P::Sle => order.is_le(),
        P::Ugt | P::Sgt => order.is_gt(),
        _ => order.is_ge(),
    }
}
