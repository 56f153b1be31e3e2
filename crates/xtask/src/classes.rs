//! Comparing our register classes, the synthesised ones too, with llvm-tblgen's.

use std::path::Path;

use anyhow::{Result, anyhow, ensure};
use gisel_compiler::Model;

use crate::cache::{self, Key};
use crate::process::Call;
use crate::records;
use crate::tally::Tally;
use crate::tree::{Description, Tree};

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Only these descriptions, named as their top file without `.td`
    #[arg(long, value_delimiter = ',')]
    target: Vec<String>,
}

pub(crate) fn run(options: &Options) -> Result<Tally> {
    let tree = Tree::from_environment()?;
    let peer = tree.tool("llvm-tblgen");
    let mut tally = Tally::default();
    for description in tree.descriptions(&options.target)? {
        let Description { name, top, .. } = &description;
        let key = Key::of((records::stamp(&peer)?, records::sources_stamp(&tree.root, top)?));
        let theirs =
            cache::remember(&format!("classes/{name}.txt"), key, || listed(&peer, &description))?;
        match compare(&description, &theirs) {
            Ok(count) => {
                println!("{name:<12} {count:>4} classes have the same names, in the same order");
                tally.passed += 1;
            }
            Err(error) => {
                println!("{name:<12} FAILED: {error:#}");
                tally.failed += 1;
            }
        }
    }
    Ok(tally)
}

/// A line for each class that llvm-tblgen numbers.
fn listed(peer: &Path, description: &Description) -> Result<String> {
    let call = Call::new(peer).arg("-gen-register-info").args(description.arguments());
    let source = call.read()?;
    let names = source.lines().filter_map(|line| Some(line.split_once("RegClassID = ")?.0.trim()));
    Ok(names.collect::<Vec<_>>().join("\n"))
}

fn compare(description: &Description, theirs: &str) -> Result<usize> {
    let records = description.evaluate()?;
    let model = Model::new(&records).map_err(|error| anyhow!("{error}"))?;
    let ours: Vec<&str> = model.class_names().collect();
    let theirs: Vec<&str> = theirs.lines().collect();
    for (ours, theirs) in ours.iter().zip(&theirs) {
        ensure!(ours == theirs, "we have {ours} where LLVM has {theirs}");
    }
    ensure!(ours.len() == theirs.len(), "we have {}, and LLVM has {}", ours.len(), theirs.len());
    Ok(ours.len())
}
