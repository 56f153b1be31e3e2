//! Compiles a small language to machine code, and runs it in this process.

use gisel::builder::{FunctionBuilder, SsaValue, Variable};
use gisel::ir::calls::Signature;
use gisel::ir::{FloatFormat, Global, Predicate, Type};
use std::collections::HashMap;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const NUMBER: Type = Type::float(FloatFormat::Double);

/// Newton's way to a square root. Spaces separate the tokens.
const SOURCE: &str = "
    x = input
    while input + 0.000001 < x * x {
        x = ( x + input / x ) / 2
        print x
    }
    return x";

struct Compiler<'a> {
    tokens: std::iter::Peekable<std::str::SplitWhitespace<'a>>,
    variables: HashMap<&'a str, Variable>,
    b: FunctionBuilder,
}

impl<'a> Compiler<'a> {
    fn next(&mut self) -> Result<&'a str> {
        Ok(self.tokens.next().ok_or("the program ends early")?)
    }

    fn eat(&mut self, token: &str) -> bool {
        self.tokens.next_if_eq(&token).is_some()
    }

    fn expect(&mut self, token: &str) -> Result<()> {
        if self.eat(token) { Ok(()) } else { Err(format!("expected `{token}`").into()) }
    }

    fn assign(&mut self, name: &'a str, value: SsaValue) -> Result<()> {
        let variable = *self.variables.entry(name).or_insert_with(|| self.b.variable(NUMBER));
        Ok(self.b.set(variable, value)?)
    }

    fn atom(&mut self) -> Result<SsaValue> {
        let token = self.next()?;
        if token == "(" {
            let value = self.sum()?;
            return self.expect(")").map(|()| value);
        }
        Ok(match self.variables.get(token) {
            Some(&variable) => self.b.get(variable)?,
            None => {
                self.b.f64(NUMBER, token.parse().map_err(|_| format!("`{token}` is unknown"))?)?
            }
        })
    }

    fn product(&mut self) -> Result<SsaValue> {
        let mut left = self.atom()?;
        while let Some(operator) = self.tokens.next_if(|it| ["*", "/"].contains(it)) {
            let right = self.atom()?;
            left =
                if operator == "*" { self.b.fmul(left, right) } else { self.b.fdiv(left, right) }?;
        }
        Ok(left)
    }

    fn sum(&mut self) -> Result<SsaValue> {
        let mut left = self.product()?;
        while let Some(operator) = self.tokens.next_if(|it| ["+", "-"].contains(it)) {
            let right = self.product()?;
            left =
                if operator == "+" { self.b.fadd(left, right) } else { self.b.fsub(left, right) }?;
        }
        Ok(left)
    }

    fn statement(&mut self) -> Result<()> {
        match self.next()? {
            "while" => {
                let (test, body, done) = (self.b.block(), self.b.block(), self.b.block());
                self.b.jump(test)?;
                self.b.switch_to(test)?;
                let (left, (), right) = (self.sum()?, self.expect("<")?, self.sum()?);
                let holds = self.b.compare(Predicate::FOlt, left, right)?;
                self.b.branch(holds, body, done)?;

                self.b.switch_to(body)?;
                self.expect("{")?;
                while !self.eat("}") {
                    self.statement()?;
                }
                self.b.jump(test)?;
                self.b.switch_to(done)?;
            }
            "print" => {
                let (value, print) = (self.sum()?, self.b.global("print", Global::function())?);
                self.b.call(print, &Signature::new([NUMBER.into()], []), &[value])?;
            }
            name => {
                let ((), value) = (self.expect("=")?, self.sum()?);
                self.assign(name, value)?;
            }
        }
        Ok(())
    }
}

extern "C" fn print(value: f64) {
    println!("{value:.6}");
}

fn main() -> Result<()> {
    let backend = gisel::Backend::host()?;
    let tokens = SOURCE.split_whitespace().peekable();
    let mut compiler = Compiler { tokens, variables: HashMap::new(), b: backend.builder("root") };
    let input = compiler.b.parameters(&Signature::new([NUMBER.into()], [NUMBER.into()]))?[0];
    compiler.assign("input", input)?;
    while !compiler.eat("return") {
        compiler.statement()?;
    }
    let result = compiler.sum()?;
    compiler.b.ret(&[result])?;

    let mut program = backend.program();
    program.define(compiler.b.finish()?)?;
    let executable = program.load(|name| (name == "print").then_some(print as *const u8))?;

    let address = executable.address("root").ok_or("there is no function `root`")?;
    // SAFETY: it was built with this signature, and `executable` outlives the call.
    let root: extern "C" fn(f64) -> f64 = unsafe { std::mem::transmute(address) };
    println!("the root of 2 is {:.9}", root(2.0));
    Ok(())
}
