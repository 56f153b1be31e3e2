//! Tests of the evaluator through its public API.

mod api;
mod errors;
mod files;
mod language;
mod later;
mod limits;
mod llvm;
mod sets;

use gisel_tablegen::{Error, Options, Records, evaluate_text};

fn records(text: &str) -> Records {
    evaluate_text("t.td", text, &Options::new())
        .unwrap_or_else(|error| panic!("{}", error.render(false)))
}

fn error(text: &str) -> Error {
    match evaluate_text("t.td", text, &Options::new()) {
        Ok(_) => panic!("no error in: {text:.200}"),
        Err(error) => error,
    }
}

fn text_of(records: &Records) -> String {
    let mut text = Vec::new();
    records.write_text(&mut text).unwrap();
    String::from_utf8(text).unwrap()
}
