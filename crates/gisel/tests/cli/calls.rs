//! Calls, parameters and returns of the builder: against gcc's code, and by a stored convention.

use crate::qemu::Tools;
use gisel::BundledTarget;
use gisel::builder::{BuildError, FunctionBuilder, Misuse, SsaValue};
use gisel::ir::calls::{Parameter, Signature};
use gisel::ir::{FloatFormat, Function, Global, MemAccess, Type};
use gisel::vm::{Table, bytecode::checksum};
use std::fmt::Write;

const P0: Type = Type::pointer(0, 64);
const I32: Type = Type::integer(32);
const I64: Type = Type::integer(64);
const I128: Type = Type::integer(128);
const F32: Type = Type::float(FloatFormat::Single);
const F64: Type = Type::float(FloatFormat::Double);
const F128: Type = Type::float(FloatFormat::Quad);

/// Each value has so many bytes in the arrays `given` and `seen`.
const SLOT: usize = 48;

/// A type of C, and the parameters that stand for it.
#[derive(Clone)]
struct CType(&'static str, Vec<Parameter>);

/// Those that may stand for a `...` come first.
fn c_types(target: BundledTarget) -> Vec<CType> {
    let one = |name, parameter| CType(name, vec![parameter]);
    let mut all = vec![
        one("int", Parameter::signed(I32)),
        one("unsigned", Parameter::unsigned(I32)),
        one("long", I64.into()),
        one("char *", P0.into()),
        one("__int128", I128.into()),
        one("double", F64.into()),
        one("long double", F128.into()),
        one("float", F32.into()),
        one("signed char", Parameter::signed(Type::integer(8))),
        one("unsigned short", Parameter::unsigned(Type::integer(16))),
        CType("struct pair", Parameter::aggregate(I64, 2).collect()),
    ];
    all.push(match target {
        BundledTarget::Aarch64 => CType("struct floats", Parameter::aggregate(F32, 3).collect()),
        _ => one("struct large", Parameter::by_value(P0, 40, 3)),
    });
    all
}

const UNNAMED_TYPES: usize = 7;

const PRELUDE: &str = "#include <stdarg.h>
#include <stdio.h>
#include <string.h>
struct pair { long a, b; };
struct floats { float a[3]; };
struct large { long a[5]; };
_Alignas(16) unsigned char given[32][48], seen[32][48];
#define GIVEN(T, n) (*(T *)given[n])
#define CHECK(k, n, same) if (!(same)) printf(\"signature %d, value %d\\n\", k, n)
";

/// A function of ours that notes its arguments in `seen`, calls one of C's with those in `given`,
/// notes the result too, and returns the next value in `given`.
struct Case {
    number: usize,
    arguments: Vec<CType>,
    named: Option<usize>,
    result: CType,
}

impl Case {
    fn new(number: usize, types: &[CType], random: &mut fastrand::Rng) -> Case {
        // Many of one type use up its registers.
        let favourite = random.usize(..types.len());
        let mut pick = |among| {
            types
                [if favourite < among && random.bool() { favourite } else { random.usize(..among) }]
            .clone()
        };
        let mut arguments = Vec::from_iter((0..number % 15).map(|_| pick(types.len())));
        let named = (number % 3 == 1).then(|| {
            arguments.push(types[2].clone());
            arguments.len()
        });
        arguments.extend((0..named.map_or(0, |_| number % 13)).map(|_| pick(UNNAMED_TYPES)));
        let result = match pick(types.len()) {
            CType("struct large", _) => CType("struct large", vec![I64.into(); 5]),
            other => other,
        };
        Case { number, arguments, named, result }
    }

    fn named(&self) -> &[CType] {
        &self.arguments[..self.named.unwrap_or(self.arguments.len())]
    }

    fn build(&self, table: &Table) -> Result<Function, BuildError> {
        let parameters = |types: &[CType]| Vec::from_iter(types.iter().flat_map(|it| it.1.clone()));
        let mut own = Signature::new(parameters(self.named()), self.result.1.clone());
        let mut called = own.clone();
        if let Some(named) = self.named {
            (own, called) =
                (own.variadic([]), called.variadic(parameters(&self.arguments[named..])));
        }
        let mut b = FunctionBuilder::new(&format!("ours{}", self.number), table.target().clone());
        let mut values = b.parameters(&own)?;
        if let Some(named) = self.named {
            let list = b.va_list()?;
            for parameter in parameters(&self.arguments[named..]) {
                values.push(b.va_arg(list, parameter.ty())?);
            }
        }
        let (mut values, mut arguments) = (values.into_iter(), Vec::new());
        for (slot, ty) in self.arguments.iter().enumerate() {
            note(&mut b, slot, ty, &mut values)?;
            arguments.extend(fetch(&mut b, slot, ty)?);
        }
        let callee = b.global(&format!("theirs{}", self.number), Global::function())?;
        let results = match self.number % 2 {
            0 => b.call(callee, &called, &arguments)?,
            _ => b.address(callee).and_then(|address| b.call(address, &called, &arguments))?,
        };
        let last = self.arguments.len();
        note(&mut b, last, &self.result, &mut results.into_iter())?;
        let results = fetch(&mut b, last + 1, &self.result)?;
        b.ret(&results)?;
        b.finish()
    }

    /// The function of C's, and one that calls ours.
    fn write_c(&self, out: &mut String) -> std::fmt::Result {
        let (k, result, last) = (self.number, self.result.0, self.arguments.len());
        // A comparison of numbers shows whether they are extended as C's code expects.
        let same = |ty: &str, value: &str, slot: usize| match ty.starts_with("struct") {
            true => format!("CHECK({k}, {slot}, !memcmp(&{value}, given[{slot}], sizeof({ty})));"),
            false => format!("CHECK({k}, {slot}, {value} == GIVEN({ty}, {slot}));"),
        };
        let declared = self.named().iter().enumerate().map(|(at, ty)| format!("{} a{at}", ty.0));
        let declared = Vec::from_iter(declared.chain(self.named.map(|_| "...".into()))).join(", ");
        writeln!(out, "{result} ours{k}({declared});\n{result} theirs{k}({declared}) {{")?;
        if let Some(named) = self.named {
            writeln!(out, "va_list list; va_start(list, a{});", named - 1)?;
        }
        for (at, CType(ty, _)) in self.arguments.iter().enumerate() {
            if at >= self.named().len() {
                writeln!(out, "{ty} a{at} = va_arg(list, {ty});")?;
            }
            writeln!(out, "{}", same(ty, &format!("a{at}"), at))?;
        }
        let given =
            self.arguments.iter().enumerate().map(|(at, ty)| format!("GIVEN({}, {at})", ty.0));
        writeln!(
            out,
            "return GIVEN({result}, {last}); }}\nvoid test{k}(void) {{ memset(seen, 0, sizeof seen);"
        )?;
        writeln!(out, "{result} r = ours{k}({});", Vec::from_iter(given).join(", "))?;
        for (at, CType(ty, _)) in self.arguments.iter().chain([&self.result]).enumerate() {
            writeln!(out, "CHECK({k}, -{at}, !memcmp(seen[{at}], given[{at}], sizeof({ty})));")?;
        }
        writeln!(out, "{} }}", same(result, "r", last + 1))
    }
}

fn address(b: &mut FunctionBuilder, array: &str, offset: usize) -> Result<SsaValue, BuildError> {
    let array = b.global(array, Global::variable(32 * SLOT as u64, 4))?;
    let (base, offset) = (b.address(array)?, b.int(Type::scalar(64), offset as i64)?);
    b.ptr_add(base, offset)
}

fn is_by_value(ty: &CType) -> bool {
    ty.0 == "struct large" && ty.1.len() == 1
}

fn fetch(b: &mut FunctionBuilder, slot: usize, ty: &CType) -> Result<Vec<SsaValue>, BuildError> {
    let member = |(at, member): (usize, &Parameter)| {
        let address = address(b, "given", slot * SLOT + at * member.ty().bits() as usize / 8)?;
        if is_by_value(ty) {
            Ok(address)
        } else {
            b.load(address, MemAccess::aligned(member.ty().plain()))
        }
    };
    ty.1.iter().enumerate().map(member).collect()
}

fn note(
    b: &mut FunctionBuilder,
    slot: usize,
    ty: &CType,
    values: &mut impl Iterator<Item = SsaValue>,
) -> Result<(), BuildError> {
    let mut members = Vec::from_iter(values.take(ty.1.len()));
    if is_by_value(ty) {
        // The callee may change its copy.
        let (object, word) = (members.remove(0), MemAccess::aligned(Type::scalar(64)));
        for offset in [0, 8, 16, 24, 32] {
            let offset = b.int(word.ty, offset)?;
            let field = b.ptr_add(object, offset)?;
            members.push(b.load(field, word)?);
            b.store(offset, field, word)?;
        }
    }
    members.into_iter().enumerate().try_for_each(|(at, value)| {
        let ty = b.type_of(value)?;
        let address = address(b, "seen", slot * SLOT + at * ty.bits() as usize / 8)?;
        b.store(value, address, MemAccess::aligned(ty))
    })
}

fn agrees_with_gcc(target: BundledTarget) {
    let (table, types, mut random) =
        (target.table().unwrap(), c_types(target), fastrand::Rng::with_seed(1));
    let cases = Vec::from_iter((0..60).map(|number| Case::new(number, &types, &mut random)));
    let lower = |case: &Case| {
        let mut function = case.build(&table).unwrap();
        function.verify().unwrap();
        gisel::lower(&mut function, target).unwrap();
        function
    };
    let functions = Vec::from_iter(cases.iter().map(lower));
    let mut mir = gisel::mir::Module::default().declaring(&functions).unwrap().text().to_owned();
    functions.into_iter().for_each(|function| gisel::mir::Function::from(function).write(&mut mir));

    let mut c = PRELUDE.to_owned();
    cases.iter().for_each(|case| case.write_c(&mut c).unwrap());
    // No float of such bytes is a NaN.
    c += "int main(void) { for (int at = 0; at < sizeof given; at++) given[at / 48][at % 48] = at * 37 % 251 & ~0x20;\n";
    c.extend(cases.iter().map(|case| format!("test{}();\n", case.number)));
    c += "puts(\"done\"); }\n";
    if let Some(tools) = Tools::find(target) {
        assert_eq!(tools.run_selected(&mir, &c), "done\n");
    }
}

#[test]
fn riscv_functions_call_gccs_and_are_called_by_them() {
    agrees_with_gcc(BundledTarget::Riscv64);
}

#[test]
fn aarch64_functions_call_gccs_and_are_called_by_them() {
    agrees_with_gcc(BundledTarget::Aarch64);
}

fn stored_builder() -> FunctionBuilder {
    let stored = include_bytes!("../stored/v2/calls.gmt");
    assert_eq!(checksum(stored), 2635917436012838257, "a stored table was written again");
    FunctionBuilder::new("f", Table::from_bytes(stored).unwrap().target().clone())
}

#[test]
fn a_version_2_table_keeps_its_conventions() {
    // The pair finds one register free, and leaves it to the `int`. The results need three.
    let named = [I64.into(), I128.into(), Parameter::unsigned(I32)];
    let results = [I64.into(), I128.into()];
    let signature = Signature::new(named, results).variadic([]);
    let mut b = stored_builder();
    let mut values = b.parameters(&signature).unwrap();
    let list = b.va_list().unwrap();
    values.push(b.va_arg(list, F64).unwrap());
    let callee = b.global("g", Global::function()).unwrap();
    let results = b.call(callee, &signature.variadic([F64.into()]), &values).unwrap();
    b.ret(&results).unwrap();
    let function = gisel::mir::Function::from(b.finish().unwrap());
    function.verify().unwrap();
    let text = function.to_string();
    for wanted in [
        "offset: 8, size: 8",
        "= COPY $edx",
        "(s128) = COPY $xmm1",
        "G_CONSTANT i32 24",
        "CALL @g, implicit $rsp, implicit $rdi, implicit $rsi, implicit $edx, implicit $xmm0, implicit $eax\n",
        "RET implicit $rax\n",
    ] {
        assert!(text.contains(wanted), "no `{wanted}` in\n{text}");
    }
}

#[test]
fn a_call_that_does_not_suit_its_signature_is_refused() {
    let refusal = |error: BuildError| (error.kind(), error.message().to_owned());
    let wrong = |message: &str| (Misuse::Signature, message.to_owned());
    let mut b = stored_builder();
    let unsigned = "the function has no signature; give it one by `parameters`";
    assert_eq!(refusal(b.ret(&[]).unwrap_err()), wrong(unsigned));
    let signature = Signature::new([I64.into()], [I32.into()]);
    let x = b.parameters(&signature).unwrap()[0];
    assert_eq!(refusal(b.ret(&[x]).unwrap_err()), wrong("result 0 must be i32, not s64"));
    assert_eq!(refusal(b.va_start(x).unwrap_err()), wrong("the function is not variadic"));
    let callee = b.global("g", Global::function()).unwrap();
    assert_eq!(
        refusal(b.call(callee, &signature, &[]).unwrap_err()),
        wrong("it takes 1 arguments, not 0")
    );
    assert_eq!(b.call(x, &signature, &[x]).unwrap_err().kind(), Misuse::Operands);
    assert!(b.set_abi("lp64").is_err());
    let results = b.call(callee, &signature, &[x]).unwrap();
    b.ret(&results).unwrap();
    b.finish().unwrap().verify().unwrap();
}
