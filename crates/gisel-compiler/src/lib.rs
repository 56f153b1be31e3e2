//! Compiles TableGen patterns to gisel match tables.
//!
//! Use it to compile rules while a program runs. For a build script there is `gisel-build`.
//!
//! ```
//! use gisel_compiler::{Options, compile_text};
//!
//! let text = r#"
//!     include "prelude/Prelude.td"
//!     def Toy : Target;
//!     def R0 : Register;
//!     def GPR : RegisterClass<"Toy", [i32], 32, (add R0)>;
//!     def GPRBank : RegisterBank<"GPR", [GPR]>;
//!     def ADD : Instruction {
//!       let OutOperandList = (outs GPR:$sum);
//!       let InOperandList = (ins GPR:$a, GPR:$b);
//!     }
//!     def : Pat<(add GPR:$a, GPR:$b), (ADD $a, $b)>;
//! "#;
//! let table = compile_text("toy.td", text, &Options::new())?.table;
//! assert_eq!(table.rule_count(), 1);
//! assert!(table.target().opcode("ADD").is_some());
//!
//! let error = compile_text("toy.td", &text.replace("(ADD $a", "(SUB $a"), &Options::new());
//! assert_eq!(error.unwrap_err().place(), Some(("toy.td", 11, 38)));
//! # Ok::<(), gisel_compiler::Error>(())
//! ```

pub mod cxx;
mod dag;
mod emission;
mod emit;
mod error;
mod meanings;
mod mir_pattern;
mod model;
mod options;
mod places;
mod prelude;
mod results;
pub mod rule;
mod sub_rules;

pub use error::{Error, ErrorKind};
pub use gisel_bytecode::{Location, Table};
pub use model::Model;
pub use options::{Options, Progress};

use gisel_bytecode::TableKind;
use gisel_tablegen::Records;
use rule::RuleSet;
use std::path::{Path, PathBuf};

/// The result of a compilation.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Compiled {
    /// The table. Its [`sources`](Table::sources) list the patterns that were skipped.
    pub table: Table,
    /// Every file that was read from disk.
    pub files: Vec<PathBuf>,
    /// What `dump` statements said, and where.
    pub dumps: Vec<(Location, String)>,
}

/// Compiles the `.td` file at `path`.
pub fn compile_file(path: impl AsRef<Path>, options: &Options) -> Result<Compiled, Error> {
    let records = gisel_tablegen::evaluate_file(path, options.tablegen());
    compile(records.map_err(Error::of(ErrorKind::TableGen))?, options)
}

/// Compiles `text`, which messages call `name`.
pub fn compile_text(name: &str, text: &str, options: &Options) -> Result<Compiled, Error> {
    let records = gisel_tablegen::evaluate_text(name, text, options.tablegen());
    compile(records.map_err(Error::of(ErrorKind::TableGen))?, options)
}

fn compile(records: Records, options: &Options) -> Result<Compiled, Error> {
    options.report(Progress::Modelling);
    let mut model = Model::new(&records).map_err(Error::of(ErrorKind::Target))?;

    options.report(Progress::Importing);
    let mut set = import(&mut model, options).map_err(Error::of(ErrorKind::Rule))?;
    set.target = model.describe().map_err(Error::of(ErrorKind::Target))?;
    if set.kind == TableKind::Select && !options.library {
        let emission = emission::import(&model, &set).map_err(Error::of(ErrorKind::Target))?;
        set.target.emission = emission.map(|it| it.to_bytes()).unwrap_or_default();
    }
    if let Some((dir, name)) = &options.source_root {
        places::move_root(&mut set, dir, name);
    }

    let files = records.files().into_iter().map(Path::to_owned).collect();
    let dumps = records.dumps().map(|d| (places::owned(d.location), d.message.into())).collect();
    // The records are most of the memory, and the tree needs none of them.
    drop(model);
    drop(records);

    options.report(Progress::Emitting { rules: set.rules.len() });
    let table = emit::emit(set, options.optimize && !options.library).map_err(Error::unloadable)?;
    Ok(Compiled { table, files, dumps })
}

fn import(model: &mut Model<'_>, options: &Options) -> Result<RuleSet, gisel_tablegen::Error> {
    let mut set = RuleSet::default();
    let count = |class| model.records.derived_from(class).len();
    let selects = || count("Target") > 0 && (count("GICombine") == 0 || count("GICombiner") > 1);
    let combiner = options.combiner.as_ref().filter(|_| !(options.or_selection && selects()));
    if combiner.is_some() {
        set.kind = TableKind::Combine;
    } else if !options.library {
        if !meanings::are_stated(model.records) {
            model.require_target()?;
        }
        set.meanings = meanings::import(model)?;
        dag::import(model, &mut set)?;
        set.declared_hooks = declared_hooks(model.records);
    }
    let mut importer = mir_pattern::Importer::new(model, set.kind == TableKind::Select)?;
    match combiner {
        _ if options.library => {}
        Some(combiner) => importer.combiner(combiner, &mut set)?,
        None => importer.select_rules(&mut set)?,
    }
    let cases = importer.sub_rules(&mut set)?;
    match options.library {
        true => set.rules = cases,
        false => sub_rules::inline(model, &mut set, cases)?,
    }
    Ok(set)
}

/// The hooks that have a def of their own.
fn declared_hooks(records: &Records) -> Vec<(String, Location)> {
    let named =
        [("GIComplexOperandMatcher", "MatcherFn"), ("GICustomOperandRenderer", "RendererFn")];
    let functions = named.into_iter().flat_map(|(class, field)| {
        records
            .derived_from(class)
            .into_iter()
            .filter_map(move |def| Some((def.string(field).ok()?, def)))
    });
    let predicates = records
        .derived_from("PatFrags")
        .into_iter()
        .filter(|def| def.bit("GIIsHook").unwrap_or(false));
    let all = functions.chain(predicates.map(|def| (def.name(), def)));
    all.map(|(name, def)| (name.to_owned(), places::owned(def.location()))).collect()
}
