//! Compiles each bundled table into `OUT_DIR`.

use gisel_compiler::{Options, compile_file};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{env, fs, thread};

include!("targets.rs");

macro_rules! tables {
    ($($variant:ident $about:literal $name:literal [$($alias:literal),*] $record:literal ($($module:ident::$code:ident)?)
        { $table:ident, $lowering:ident $(, $meanings:ident, $hooks:ident)? })*) => {
        &[
            $(($name, $name, None), ($name, "lowering", Some("Lowering")),)*
            $($(($name, tables!($meanings "meanings"), None), ($name, "hooks", None),)?)*
            ("arm", "hooks", None),
            ("x86", "hooks", None),
            ("combine", "combine", Some("Combiner")),
            ("legalize", "legalize", Some("Legalizer")),
        ]
    };
    ($if_it_has:ident $file:literal) => { $file };
}

/// Each table's folder and file. One of combine rules names its `GICombiner`. A file called
/// `hooks` is a library of sub-rules.
const TABLES: &[(&str, &str, Option<&str>)] = for_each_target!(tables);

fn main() -> ExitCode {
    println!("cargo::rerun-if-changed=common");
    let faults: Vec<String> = thread::scope(|scope| {
        let start = |&(name, file, combiner)| scope.spawn(move || build(name, file, combiner));
        let jobs = Vec::from_iter(TABLES.iter().map(start));
        jobs.into_iter()
            .filter_map(|job| job.join().expect("the compiler panicked").err())
            .collect()
    });
    for fault in &faults {
        eprintln!("{fault}");
    }
    if faults.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

fn build(name: &str, file: &str, combiner: Option<&str>) -> Result<(), String> {
    let folder = |variable| env::var_os(variable).map(PathBuf::from).ok_or("run this by cargo");
    let (root, out) = (folder("CARGO_MANIFEST_DIR")?, folder("OUT_DIR")?);
    let out =
        out.join(if file == name { format!("{name}.gmt") } else { format!("{name}-{file}.gmt") });
    let source = root.join(name).join(format!("{file}.td"));
    println!("cargo::rerun-if-changed={name}");

    let mut options =
        Options::new().include_dir(root.join(name)).include_dir(&root).source_root(&root, "tables");
    if let Some(combiner) = combiner {
        options = options.combiner(combiner);
    }
    let is_library = file == "hooks";
    let options = options.library(is_library);
    let table = compile_file(source, &options).map_err(|error| error.render(false))?.table;
    let sources = table.sources().map_err(|error| error.to_string())?.unwrap_or_default();
    for pattern in &sources.skipped {
        println!("cargo::warning={}: skipped: {}", pattern.location, pattern.reason);
    }
    write(&out, &if is_library { table.to_stripped_bytes() } else { table.as_bytes().into() })
}

fn write(path: &Path, bytes: &[u8]) -> Result<(), String> {
    fs::write(path, bytes).map_err(|error| format!("cannot write {}: {error}", path.display()))
}
