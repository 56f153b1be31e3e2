//! Follows a tutorial as a reader does.
//!
//! A `sh` block is run, and a `text` block is what the one before it prints. Any other block is the
//! file whose name ends the paragraph before it.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use super::output_of;
use crate::{process, workspace};

#[derive(Debug, PartialEq)]
enum Step<'a> {
    Run(&'a str),
    Expect(&'a str),
    Write { file: &'a str, text: &'a str },
}

fn page(name: &str) -> Result<String> {
    process::read(&workspace::root().join(format!("docs/{name}.md")))
}

fn steps(page: &str) -> Result<Vec<Step<'_>>> {
    let parts: Vec<&str> = page.split("```").collect();
    let mut steps = Vec::new();
    for pair in parts.chunks_exact(2) {
        let (language, text) = pair[1].split_once('\n').context("a block has one line")?;
        let name = pair[0].trim_end().strip_suffix("`:").and_then(|it| it.rsplit('`').next());
        steps.push(match language {
            "sh" => Step::Run(text),
            "text" => Step::Expect(text),
            _ => Step::Write { file: name.with_context(|| format!("no file for:\n{text}"))?, text },
        });
    }
    Ok(steps)
}

/// `name` is that of the page, and `shell` gives the command that runs a script.
pub(super) fn follow(name: &str, folder: &Path, shell: impl Fn(&str) -> Command) -> Result<String> {
    let (mut folder, mut printed, mut compared) = (folder.to_owned(), String::new(), 0);
    for step in steps(&page(name)?)? {
        match step {
            Step::Run(script) => {
                // The next step is taken wherever this one ends.
                let output = output_of(shell(&format!("{script}\npwd")).current_dir(&folder))?;
                let last_line = output.trim_end().rfind('\n').map_or(0, |at| at + 1);
                folder = output[last_line..].trim_end().into();
                printed = output[..last_line].to_owned();
            }
            Step::Expect(text) => {
                ensure!(
                    printed.contains(text),
                    "the page promises:\n{text}but it prints:\n{printed}"
                );
                compared += 1;
            }
            Step::Write { file, text } => fs::write(folder.join(file), text)?,
        }
    }
    ensure!(compared > 0, "the page shows no output");
    Ok("a new crate builds, and prints what the page says".into())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn files_of(name: &str, example: &str) -> Vec<String> {
        let (page, mut files) = (page(name).unwrap(), Vec::new());
        for step in steps(&page).unwrap() {
            if let Step::Write { file, text } = step {
                let path = workspace::root().join("crates/examples").join(example).join(file);
                assert_eq!(text, process::read(&path).unwrap(), "{file}");
                files.push(file.to_owned());
            }
        }
        files
    }

    #[test]
    fn each_page_holds_the_files_of_its_crate() {
        let files = ["src/toy.td", "build.rs", "src/ir.rs", "src/hooks.rs", "src/main.rs"];
        assert_eq!(files_of("tutorial", "gisel-tutorial"), files);
        assert_eq!(files_of("compiling", "gisel-calc"), ["src/main.rs"]);
    }
}
