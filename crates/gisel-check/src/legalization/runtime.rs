//! The functions of compiler-rt, libatomic and libm that legal code calls, for the evaluator to run.
//!
//! Each is one generic instruction behind the target's calling convention. Their names are read here
//! as the libraries' manuals give them, apart from the code that writes them.

use gisel_ir::builder::{BuildError, FunctionBuilder, Input, Instruction, SsaValue};
use gisel_ir::calls::{Parameter, Signature};
use gisel_ir::{
    AtomicOrdering, Kind, MemAccess, Opcode as O, Predicate, Standard, SymbolKind, Type,
};
use gisel_mir::Function;

const INT: Type = Type::integer(32);

/// What a function does with its parameters.
#[derive(Clone, Copy)]
enum Body {
    Operation(O),
    /// -1, 0 or 1 as the first is less, equal or greater, and this if either is a NaN.
    Order(i64),
    Unordered,
    /// The first is the address, and the last an ordering.
    Atomic(O),
}

/// Those that `caller` names and that are known.
pub(super) fn library(caller: &Function) -> Vec<Function> {
    let names = caller.named_symbols().filter(|it| it.0.kind == SymbolKind::External);
    let pointer = Type::pointer(0, caller.target().pointer_bits());
    let build = |(_, name)| {
        let (body, parameters, result) =
            compiler_rt(name).or_else(|| libatomic(name, pointer)).or_else(|| libm(name))?;
        function(
            FunctionBuilder::new(name, caller.shared_target().clone()),
            body,
            &parameters,
            result,
        )
        .ok()
    };
    names.filter_map(build).collect()
}

type Prototype = (Body, Vec<Type>, Option<Type>);

fn float(bits: u32) -> Type {
    Type::scalar(bits).with_kind(Kind::Float)
}

/// A name such as `__fixunsdfsi` is a stem, one or two modes, and at times a count.
fn compiler_rt(name: &str) -> Option<Prototype> {
    let (mut stem, mut modes) = (name.strip_prefix("__")?.trim_end_matches(['2', '3']), Vec::new());
    let all = [("si", INT), ("di", Type::integer(64)), ("ti", Type::integer(128))].into_iter();
    let all = all.chain(
        [("hf", 16), ("sf", 32), ("df", 64), ("tf", 128)].map(|(it, bits)| (it, float(bits))),
    );
    while let Some((rest, ty)) =
        all.clone().find_map(|(mode, ty)| Some((stem.strip_suffix(mode)?, ty)))
    {
        modes.insert(0, ty);
        stem = rest;
    }
    let (first, last) = (*modes.first()?, *modes.last()?);
    let body = match stem {
        "eq" | "ne" | "lt" | "le" => Body::Order(1),
        "gt" | "ge" => Body::Order(-1),
        "unord" => Body::Unordered,
        _ => Body::Operation(match (stem, first.kind().is_float()) {
            ("mul", false) => O::G_MUL,
            ("div", false) => O::G_SDIV,
            ("udiv", _) => O::G_UDIV,
            ("mod", _) => O::G_SREM,
            ("umod", _) => O::G_UREM,
            ("extend", _) => O::G_FPEXT,
            ("trunc", _) => O::G_FPTRUNC,
            ("fix", _) => O::G_FPTOSI,
            ("fixuns", _) => O::G_FPTOUI,
            ("float", _) => O::G_SITOFP,
            ("floatun", _) => O::G_UITOFP,
            ("powi", _) => {
                return Some((Body::Operation(O::G_FPOWI), vec![first, INT], Some(first)));
            }
            _ => Standard::opcode(&format!("G_F{}", stem.to_uppercase()))?,
        }),
    };
    let result = if matches!(body, Body::Operation(_)) { last } else { INT };
    Some((body, vec![first; 3 - modes.len().min(2)], Some(result)))
}

fn libatomic(name: &str, pointer: Type) -> Option<Prototype> {
    let (stem, bytes) = name.strip_prefix("__atomic_")?.rsplit_once('_')?;
    let ty = Type::integer(8 * bytes.parse::<u32>().ok()?);
    let (opcode, parameters, result) = match stem {
        "load" => (O::G_LOAD, vec![pointer, INT], Some(ty)),
        "store" => (O::G_STORE, vec![pointer, ty, INT], None),
        "compare_exchange" => (O::G_ATOMIC_CMPXCHG, vec![pointer, pointer, ty, INT, INT], None),
        _ => {
            let update = stem.strip_prefix("fetch_").unwrap_or("xchg").to_uppercase();
            (Standard::opcode(&format!("G_ATOMICRMW_{update}"))?, vec![pointer, ty, INT], Some(ty))
        }
    };
    Some((Body::Atomic(opcode), parameters, result))
}

fn libm(name: &str) -> Option<Prototype> {
    [("", 64), ("f", 32), ("l", 128)].into_iter().find_map(|(suffix, bits)| {
        let (stem, ty) = (name.strip_suffix(suffix)?, float(bits));
        let opcode = match stem {
            "ldexp" => return Some((Body::Operation(O::G_FLDEXP), vec![ty, INT], Some(ty))),
            "llround" => {
                return Some((Body::Operation(O::G_LLROUND), vec![ty], Some(Type::integer(64))));
            }
            "modf" | "frexp" => return None,
            "fmod" => O::G_FREM,
            "fma" => O::G_FMA,
            "fmin" => O::G_FMINNUM,
            "fmax" => O::G_FMAXNUM,
            _ => ["G_F", "G_INTRINSIC_"]
                .iter()
                .find_map(|it| Standard::opcode(&format!("{it}{}", stem.to_uppercase())))?,
        };
        let standard = Standard::of(opcode).filter(|it| it.family == gisel_ir::Family::Float)?;
        Some((Body::Operation(opcode), vec![ty; standard.inputs.fixed.len()], Some(ty)))
    })
}

fn function(
    mut b: FunctionBuilder,
    body: Body,
    parameters: &[Type],
    result: Option<Type>,
) -> Result<Function, BuildError> {
    let extended = if let Body::Atomic(_) = body { Parameter::unsigned } else { Parameter::signed };
    let signature = Signature::new(parameters.iter().map(|&it| it.into()), result.map(extended));
    let values = b.parameters(&signature)?;
    let inputs = |values: &[SsaValue]| Vec::from_iter(values.iter().map(|&it| Input::from(it)));
    let results = match body {
        Body::Operation(opcode) => {
            vec![b.typed_op(opcode, result.unwrap_or(INT).plain(), &inputs(&values))?]
        }
        Body::Order(_) | Body::Unordered => {
            let cases: &[_] = match body {
                Body::Order(nan) => {
                    &[(Predicate::FOlt, -1), (Predicate::FOgt, 1), (Predicate::FUno, nan)]
                }
                _ => &[(Predicate::FUno, 1)],
            };
            let mut order = b.int(INT.plain(), 0)?;
            for &(predicate, value) in cases {
                let (holds, value) =
                    (b.compare(predicate, values[0], values[1])?, b.int(INT.plain(), value)?);
                order = b.select(holds, value, order)?;
            }
            vec![order]
        }
        Body::Atomic(opcode) => {
            let ty = result.unwrap_or(parameters[parameters.len() / 2]).plain();
            let (plain, mut given) = (MemAccess::aligned(ty), values[..values.len() - 1].to_vec());
            match opcode {
                O::G_STORE => given.reverse(),
                O::G_ATOMIC_CMPXCHG => {
                    given = vec![values[0], b.load(values[1], plain)?, values[2]]
                }
                _ => {}
            }
            let (given, access, types) =
                (inputs(&given), [plain.atomic(AtomicOrdering::Monotonic)], [ty]);
            let inst = Instruction::new(opcode, &given).with_types(&types).with_accesses(&access);
            let found = b.emit_many(inst, usize::from(opcode != O::G_STORE))?;
            if opcode == O::G_ATOMIC_CMPXCHG {
                b.store(found[0], values[1], plain)?;
            }
            result.map_or(Vec::new(), |_| found)
        }
    };
    b.ret(&results)?;
    Ok(b.finish()?.into())
}
