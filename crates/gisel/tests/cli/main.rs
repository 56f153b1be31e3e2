//! Tests of the command line.

mod agreement;
mod calls;
mod emitters;
mod files;
mod hooks;
mod limits;
#[cfg(unix)]
mod manual;
mod meanings;
#[cfg(all(target_arch = "x86_64", target_os = "linux"))]
mod native_meanings;
mod nonsense;
mod outputs;
#[cfg(unix)]
mod overwriting;
#[cfg(unix)]
mod process;
mod programs;
mod proofs;
mod qemu;
mod saved;
mod stored;
mod typos;
mod witnesses;

use gisel::{CommandLine, Streams};

/// What a command did.
#[derive(Debug, PartialEq)]
struct Run {
    code: u8,
    output: String,
    errors: String,
}

/// Runs a command in this process. `words` does not have the program's name.
fn run_with(tool: &CommandLine, words: &[impl AsRef<str>], mut input: &[u8]) -> Run {
    let (mut output, mut errors) = (Vec::new(), Vec::new());
    let arguments = ["gisel"].into_iter().chain(words.iter().map(AsRef::as_ref));
    let code = tool.run(arguments, Streams::new(&mut input, &mut output, &mut errors));
    let [output, errors] =
        [output, errors].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    Run { code, output, errors }
}

fn run(words: &[impl AsRef<str>], input: &str) -> Run {
    run_with(&CommandLine::new(), words, input.as_bytes())
}
