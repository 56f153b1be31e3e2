//! Tests of reading, verifying, changing and writing MIR.

mod built;
mod dialects;
mod host;
mod limits;
mod random;
mod refusals;
mod spellings;

use gisel_ir::Target;
use gisel_mir::{Error, Function, Reader};

/// Most of what MIR can say, laid out as llc does.
const FORMS: &str = include_str!("forms.mir");

/// Reads, verifies and writes a whole file.
fn rewrite(input: impl std::io::Read) -> Result<String, Error> {
    let reader = Reader::new(input)?;
    let mut out = reader.module().text().to_owned();
    let mut function = Function::new(Target::default());
    for document in reader {
        function.read(document?)?;
        function.verify()?;
        function.write(&mut out);
    }
    Ok(out)
}

/// A file whose one block has `lines`, which start at line 5 and column 5.
fn with_block(lines: &str) -> String {
    let body: String = lines.lines().flat_map(|line| ["    ", line.trim_start(), "\n"]).collect();
    format!("---\nname: f\nbody: |\n  bb.0:\n{body}...\n")
}

fn parse(text: &str) -> Function {
    Function::parse(text, Target::default()).unwrap_or_else(|error| panic!("{error}\n{text}"))
}
