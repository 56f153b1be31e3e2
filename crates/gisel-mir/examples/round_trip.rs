//! Reads, verifies and writes each `.mir` file named, and says which do not come back unchanged.

use gisel_ir::Target;
use gisel_mir::{Error, Function, Reader};
use std::{env, fs, process::ExitCode};

fn rewrite(text: &str) -> Result<String, Error> {
    let reader = Reader::new(text.as_bytes())?;
    let mut out = reader.module().text().to_owned();
    let mut function = Function::new(Target::default());
    for document in reader {
        function.read(document?)?;
        function.verify()?;
        function.write(&mut out);
    }
    Ok(out)
}

fn main() -> std::io::Result<ExitCode> {
    let mut code = ExitCode::SUCCESS;
    for path in env::args().skip(1) {
        let text = fs::read_to_string(&path)?;
        match rewrite(&text) {
            Ok(out) if out == text => continue,
            Ok(out) => match text.lines().zip(out.lines()).zip(1..).find(|((a, b), _)| a != b) {
                Some(((before, after), line)) => println!("{path}:{line}:\n-{before}\n+{after}"),
                None => println!("{path}: the end differs"),
            },
            Err(error) => println!("{path}:{error}"),
        }
        code = ExitCode::FAILURE;
    }
    Ok(code)
}
