//! Takes a random program through the builder.

use crate::programs::{Expr, Kind, Place, REACH, Source, Statement};
use gisel::builder::{BuildError, FunctionBuilder, SsaValue, Variable};
use gisel::ir::calls::{Parameter, Signature};
use gisel::ir::{Function, Global, Int, MemAccess, Predicate, Type};
use std::cmp::Ordering;

type Result<T> = std::result::Result<T, BuildError>;

const WORD: Type = Type::scalar(32);
const AREA_BYTES: u64 = 2 * REACH as u64;

struct Builder<'a> {
    source: &'a Source,
    b: FunctionBuilder,
    variables: Vec<Variable>,
    /// The addresses of the area on the stack and of the global one.
    areas: [SsaValue; 2],
}

pub(crate) fn function(
    backend: &gisel::Backend,
    source: &Source,
    number: usize,
) -> Result<Function> {
    let (function, mut b) = (&source.functions[number], backend.builder(&format!("f{number}")));
    let arguments = b.parameters(&signature(source, number))?;
    let mut variables = Vec::new();
    for (at, &bits) in function.variables.iter().enumerate() {
        let (variable, zero) = (b.variable(Type::scalar(bits)), b.int(Type::scalar(bits), 0)?);
        b.set(variable, arguments.get(at).copied().unwrap_or(zero))?;
        variables.push(variable);
    }
    let local = b.stack_slot(AREA_BYTES, 4)?;
    let global = b.global("memory", Global::variable(AREA_BYTES, 4))?;
    let (areas, length) =
        ([b.address(local)?, b.address(global)?], b.int(WORD, AREA_BYTES as i64)?);

    let mut it = Builder { source, b, variables, areas };
    it.call_library("memcpy", [areas[0], areas[1], length])?;
    it.run(&function.body)?;
    let result = it.value(&function.result)?;
    it.b.ret(&[result])?;
    it.b.finish()
}

fn signature(source: &Source, number: usize) -> Signature {
    let function = &source.functions[number];
    let parameters = function.variables[..function.parameters].iter();
    let parameters: Vec<Parameter> = parameters.map(|&bits| Type::scalar(bits).into()).collect();
    Signature::new(parameters, [Type::scalar(function.result.bits).into()])
}

fn access(place: &Place, bits: u32) -> MemAccess {
    let mut access = MemAccess::new(Type::scalar(bits));
    access.align_log2 = place.align.ilog2() as u8;
    access
}

impl Builder<'_> {
    fn call_library(&mut self, name: &str, arguments: [SsaValue; 3]) -> Result<()> {
        let types = arguments.iter().map(|&it| self.b.type_of(it).map(Parameter::from));
        let signature = Signature::new(types.collect::<Result<Vec<_>>>()?, []);
        let callee = self.b.global(name, Global::function())?;
        self.b.call(callee, &signature, &arguments).map(drop)
    }

    /// A word below [`REACH`] that is a multiple of `step`.
    fn length(&mut self, byte: &Expr, step: usize) -> Result<SsaValue> {
        let (byte, mask) = (self.value(byte)?, self.b.int(WORD, (REACH - step) as i64)?);
        let word = self.b.zext(WORD, byte)?;
        self.b.and(word, mask)
    }

    fn address(&mut self, place: &Place) -> Result<SsaValue> {
        let offset = self.length(&place.offset, place.align)?;
        self.b.ptr_add(self.areas[usize::from(place.is_global)], offset)
    }

    fn run(&mut self, statements: &[Statement]) -> Result<()> {
        statements.iter().try_for_each(|statement| self.statement(statement))
    }

    fn statement(&mut self, statement: &Statement) -> Result<()> {
        match statement {
            Statement::Set(variable, value) => {
                self.value(value).and_then(|value| self.b.set(self.variables[*variable], value))
            }
            Statement::Store(place, expr) => {
                let (value, address) = (self.value(expr)?, self.address(place)?);
                self.b.store(value, address, access(place, expr.bits))
            }
            Statement::Move(to, from, length) => {
                let arguments = [self.address(to)?, self.address(from)?, self.length(length, 1)?];
                self.call_library("memmove", arguments)
            }
            Statement::Fill(to, byte, length) => {
                let (to, byte) = (self.address(to)?, self.value(byte)?);
                let arguments = [to, self.b.zext(WORD, byte)?, self.length(length, 1)?];
                self.call_library("memset", arguments)
            }
            Statement::Switch(value, bodies) => {
                let (value, done) = (self.value(value)?, self.b.block());
                let cases: Vec<_> = (0..bodies.len() as i64).map(|n| (n, self.b.block())).collect();
                let (default, others) = cases.split_last().expect("there is a default");
                self.b.switch(value, others, Some(default.1))?;
                for (body, case) in bodies.iter().zip(&cases) {
                    self.b.switch_to(case.1)?;
                    self.run(body)?;
                    self.b.jump(done)?;
                }
                self.b.switch_to(done)
            }
            Statement::Repeat(turns, body) => {
                let (counter, start, done) =
                    (self.b.variable(WORD), self.b.block(), self.b.block());
                let (turns, one) = (self.b.int(WORD, (*turns).into())?, self.b.int(WORD, 1)?);
                self.b.set(counter, turns)?;
                self.b.jump(start)?;
                self.b.switch_to(start)?;
                self.run(body)?;
                let left = self.b.get(counter)?;
                let (next, again) =
                    (self.b.sub(left, one)?, self.b.compare(Predicate::Ugt, left, one)?);
                self.b.set(counter, next)?;
                self.b.branch(again, start, done)?;
                self.b.switch_to(done)
            }
        }
    }

    fn values(&mut self, exprs: &[Expr]) -> Result<Vec<SsaValue>> {
        exprs.iter().map(|it| self.value(it)).collect()
    }

    fn value(&mut self, &Expr { bits, ref kind }: &Expr) -> Result<SsaValue> {
        let ty = Type::scalar(bits);
        match &**kind {
            &Kind::Number(number) => {
                let words = [number as u64, (number >> 64) as u64];
                self.b.wide_int(ty, &Int::from_words(bits, &words))
            }
            Kind::Get(variable) => self.b.get(self.variables[*variable]),
            Kind::Load(place) => {
                self.address(place).and_then(|address| self.b.load(address, access(place, bits)))
            }
            Kind::Unary(opcode, x) => {
                self.value(x).and_then(|x| self.b.typed_op(*opcode, ty, &[x.into()]))
            }
            Kind::Binary(opcode, x, y) => {
                let inputs = [self.value(x)?.into(), self.value(y)?.into()];
                self.b.op(*opcode, &inputs)
            }
            Kind::Cast(is_signed, from) => match (self.value(from)?, from.bits.cmp(&bits)) {
                (value, Ordering::Equal) => Ok(value),
                (value, Ordering::Greater) => self.b.trunc(ty, value),
                (value, Ordering::Less) if *is_signed => self.b.sext(ty, value),
                (value, Ordering::Less) => self.b.zext(ty, value),
            },
            Kind::Select(predicate, inputs) => {
                let values = self.values(inputs)?;
                let holds = self.b.compare(*predicate, values[0], values[1])?;
                self.b.select(holds, values[2], values[3])
            }
            &Kind::Call(number, ref arguments) => {
                let arguments = self.values(arguments)?;
                let callee = self.b.global(&format!("f{number}"), Global::function())?;
                Ok(self.b.call(callee, &signature(self.source, number), &arguments)?[0])
            }
        }
    }
}
