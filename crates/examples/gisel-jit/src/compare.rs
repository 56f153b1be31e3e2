//! The differential test: generated functions, run natively and by `cranelift-interpreter`.

use crate::Failure;
use crate::generate::{arguments, function};
use crate::jit::Jit;
use crate::native::{Native, Outcome};
use crate::script::{describe, integers};
use cranelift_codegen::data_value::DataValue;
use cranelift_codegen::ir::Function;
use cranelift_interpreter::environment::FunctionStore;
use cranelift_interpreter::interpreter::{Interpreter, InterpreterState};
use cranelift_interpreter::step::{ControlFlow, CraneliftTrap};
use std::collections::BTreeSet;
use std::io::Write;
use std::ops::Range;

const CALLS_PER_FUNCTION: usize = 8;

/// Instructions that the interpreter may run in one call. Generated loops stay far below it.
const FUEL: u64 = 10_000_000;

/// Runs each function as each of `jits` compiles it. They share one table.
pub(crate) fn run(jits: &mut [Jit], seeds: Range<u64>, out: &mut dyn Write) -> Result<(), Failure> {
    let (mut returned, mut trapped, mut fired) = (0, 0, BTreeSet::new());
    for seed in seeds.clone() {
        let func = function(seed);
        let at_seed = |error: Failure| format!("seed {seed}: {error}");
        let calls = arguments(&func, seed).take(CALLS_PER_FUNCTION);
        let calls = calls.map(|args| Ok((integers(&args), interpret(&func, &args)?)));
        let calls: Vec<_> = calls.collect::<Result<_, Failure>>().map_err(at_seed)?;
        for jit in &mut *jits {
            agree(jit, &func, &calls).map_err(at_seed)?;
            fired.extend(jit.rules_fired(&func).into_iter().map(|rule| rule.index()));
        }
        trapped += calls.iter().filter(|(_, outcome)| outcome.is_err()).count();
        returned += calls.iter().filter(|(_, outcome)| outcome.is_ok()).count();
    }
    let count = seeds.end - seeds.start;
    writeln!(out, "{count} functions agree: {returned} calls returned, {trapped} trapped")?;

    let Some(table) = jits.first().map(Jit::table) else { return Ok(()) };
    writeln!(out, "{} of {} rules fired", fired.len(), table.rule_count())?;
    let rules = table.sources()?.unwrap_or_default().rules;
    let idle = rules.iter().enumerate().filter(|(id, _)| !fired.contains(id));
    let idle: Vec<_> = idle.map(|(_, rule)| rule.name.as_str()).collect();
    if (1..=20).contains(&idle.len()) {
        writeln!(out, "not fired: {}", idle.join(", "))?;
    }
    Ok(())
}

fn agree(jit: &mut Jit, func: &Function, calls: &[(Vec<i64>, Outcome)]) -> Result<(), Failure> {
    let compiled = jit.compile(func)?;
    let native = Native::new(jit, &compiled)?;
    for (args, wanted) in calls {
        let found = native.call(args)?;
        if found != *wanted {
            let (found, wanted, features) =
                (describe(&found), describe(wanted), &compiled.features);
            return Err(format!(
                "on {args:?} with the features {features:?}, the JIT gives {found} \
                 and the interpreter {wanted}"
            )
            .into());
        }
    }
    Ok(())
}

fn interpret(func: &Function, args: &[DataValue]) -> Result<Outcome, Failure> {
    let mut store = FunctionStore::default();
    store.add("f".into(), func);
    let state = InterpreterState::default().with_function_store(store);
    match Interpreter::new(state).with_fuel(Some(FUEL)).call_by_name("f", args) {
        Ok(ControlFlow::Return(results)) => Ok(Ok(integers(&results))),
        Ok(ControlFlow::Trap(CraneliftTrap::User(code))) => Ok(Err(code)),
        other => Err(format!("the interpreter gives {other:?}").into()),
    }
}
