//! Runs the `; run:` and `; print:` lines of a `.clif` file, as Cranelift's own tests write them.

use crate::jit::Jit;
use crate::native::{Native, Outcome};
use crate::{Failure, listing};
use cranelift_codegen::data_value::DataValue;
use cranelift_codegen::ir::Function;
use cranelift_reader::{Comparison, ParseOptions, RunCommand, parse_run_command, parse_test};
use std::io::Write;

/// The values, each sign-extended. Only integers of up to 64 bits get past compilation.
pub(crate) fn integers(values: &[DataValue]) -> Vec<i64> {
    let integer = |value: &DataValue| match *value {
        DataValue::I8(value) => Some(value.into()),
        DataValue::I16(value) => Some(value.into()),
        DataValue::I32(value) => Some(value.into()),
        DataValue::I64(value) => Some(value),
        _ => None,
    };
    values.iter().filter_map(integer).collect()
}

pub(crate) fn describe(outcome: &Outcome) -> String {
    match outcome {
        Ok(results) => format!("{results:?}"),
        Err(trap) => format!("trap {trap}"),
    }
}

/// Each function of `text`, with its comments.
fn functions(text: &str) -> Result<Vec<(Function, Vec<&str>)>, Failure> {
    let file = parse_test(text, ParseOptions::default())
        .map_err(|error| format!("line {}: {}", error.location.line_number, error.message))?;
    let functions = file.functions.into_iter();
    Ok(functions.map(|(func, it)| (func, it.comments.iter().map(|it| it.text).collect())).collect())
}

pub(crate) fn run(jit: &mut Jit, text: &str, out: &mut dyn Write) -> Result<(), Failure> {
    let mut passed = 0;
    for (func, comments) in functions(text)? {
        let named = |error: &dyn std::fmt::Display| format!("{}: {error}", func.name);
        let compiled = jit.compile(&func).map_err(|error| named(&error))?;
        let native = Native::new(jit, &compiled)?;
        for comment in comments {
            let command = parse_run_command(comment, &func.signature);
            let Some(command) = command.map_err(|error| named(&error.message))? else { continue };
            let (RunCommand::Print(call) | RunCommand::Run(call, ..)) = &command;
            if !["default", &func.name.to_string()[1..]].contains(&call.func.as_str()) {
                return Err(named(&format!("`{call}` calls another function")).into());
            }
            let outcome = native.call(&integers(&call.args)).map_err(|error| named(&error))?;
            let RunCommand::Run(_, comparison, wanted) = &command else {
                writeln!(out, "{call} -> {}", describe(&outcome))?;
                continue;
            };
            let equal = outcome.as_ref().map(|results| *results == integers(wanted));
            if equal != Ok(*comparison == Comparison::Equals) {
                return Err(format!("`{command}` fails: it gives {}", describe(&outcome)).into());
            }
            passed += 1;
        }
    }
    Ok(writeln!(out, "{passed} runs passed")?)
}

pub(crate) fn show(jit: &mut Jit, text: &str, out: &mut dyn Write) -> Result<(), Failure> {
    for (func, _) in functions(text)? {
        jit.compile(&func).map_err(|error| format!("{}: {error}", func.name))?;
        let lines = jit.selected().map(listing::lines).unwrap_or_default();
        writeln!(out, "function {}\n{}", func.name, lines.join("\n"))?;
    }
    Ok(())
}
