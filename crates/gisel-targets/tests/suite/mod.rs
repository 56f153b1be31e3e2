//! What is asked of every bundled target.

mod assembler;
mod coverage;
mod kinds;
mod legality;
mod partial;
mod programs;
mod subtargets;
mod tools;

pub(crate) use assembler::{Assembler, McInst, McOperand};
pub(crate) use kinds::casts;
pub(crate) use partial::Left;
pub(crate) use subtargets::Probes;
pub(crate) use tools::{has_tool, run};

use gisel_mir::{Function, Module, Reader};
use gisel_targets::TargetHooks;
use gisel_vm::{Context, Features, Inst, Observer, RuleId, Scratch, Selector, Table, Target};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{env, fs};

/// A table, and the folder of its file tests.
///
/// Each `NAME.mir` there is selected and compared with `NAME.selected`. A line
/// `# features: +a,-b` changes the features for one file.
pub(crate) struct Suite {
    pub(crate) table: &'static [u8],
    pub(crate) folder: &'static str,
    pub(crate) triple: &'static str,
    pub(crate) baseline: &'static str,
}

/// The rules that have fired, and the first to match the latest root.
#[derive(Default)]
struct Fired(BTreeSet<RuleId>, Option<RuleId>);

impl Observer<Function> for Fired {
    fn visiting(&mut self, _: &Context<'_, Function>) {
        self.1 = None;
    }

    fn matched(&mut self, _: &Function, rule: RuleId, _: &[Inst]) {
        self.1.get_or_insert(rule);
    }

    fn fired(&mut self, _: &Function, rule: RuleId) {
        self.0.insert(rule);
    }
}

/// A selected file.
struct Selected {
    text: String,
    /// The instructions alone, under the name of each function.
    listing: String,
}

impl Suite {
    pub(crate) fn load(&self) -> Table {
        Table::from_bytes(self.table).unwrap()
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        Path::new(env!("CARGO_MANIFEST_DIR")).join("tests").join(self.folder).join(name)
    }

    fn inputs(&self) -> Vec<(PathBuf, String)> {
        let paths = fs::read_dir(self.path("")).unwrap().map(|entry| entry.unwrap().path());
        let inputs = paths.filter(|path| path.extension().is_some_and(|ending| ending == "mir"));
        let inputs: BTreeSet<_> = inputs.collect();
        assert!(!inputs.is_empty());
        inputs.into_iter().map(|path| (path.clone(), fs::read_to_string(path).unwrap())).collect()
    }

    pub(crate) fn features_of(&self, text: &str) -> String {
        let own = text.lines().filter_map(|line| line.strip_prefix("# features: "));
        own.fold(self.baseline.to_owned(), |all, more| format!("{all},{more}"))
    }

    fn features(&self, target: &Target, text: &str, module: &Module) -> Features {
        let mut features = Features::parse(target, &self.features_of(text)).unwrap();
        if module.flag("PIC Level").is_some() {
            features.apply(target, "+pic").unwrap();
        }
        features
    }

    fn select_observed(&self, text: &str, fired: &mut Fired) -> Result<Selected, String> {
        let (table, reader) = (self.load(), Reader::new(text.as_bytes()).unwrap());
        let target = table.target();
        let features = self.features(target, text, reader.module());
        let selector = Selector::new(&table, &features, TargetHooks::new(target)).unwrap();
        assert_eq!(selector.unbound_hooks().next(), None);

        let mut out = Selected { text: reader.module().text().to_owned(), listing: String::new() };
        let (mut function, mut scratch) = (Function::new(target.clone()), Scratch::new());
        for document in reader {
            function.read(document.unwrap()).unwrap();
            function.verify().unwrap();
            let mut unobserved = function.clone();
            if let Err(error) = selector.select_observed(&mut function, &mut scratch, fired) {
                // A rule that exists to refuse has done its work.
                fired.0.extend(fired.1);
                let inst = function.inst_text(error.inst);
                return Err(format!("{}: {inst}: {error}", function.name()));
            }
            // Only without an observer does the selector take its quickest ways.
            selector.select(&mut unobserved, &mut scratch).unwrap();
            assert_eq!(unobserved.to_string(), function.to_string());
            function.write(&mut out.text);
            out.listing += &format!("{}:\n", function.name());
            out.listing
                .extend(function.insts().map(|inst| format!("  {}\n", function.inst_text(inst))));
        }
        Ok(out)
    }

    /// Selects the text of a `.mir` file, or says what stopped it.
    pub(crate) fn select(&self, text: &str) -> Result<String, String> {
        Ok(self.select_observed(text, &mut Fired::default())?.text)
    }

    fn select_all(&self, fired: &mut Fired) -> Vec<(PathBuf, String, Selected)> {
        let select = |(path, text): (PathBuf, String)| match self.select_observed(&text, fired) {
            Ok(selected) => (path, text, selected),
            Err(error) => panic!("{}: {error}", path.display()),
        };
        self.inputs().into_iter().map(select).collect()
    }

    pub(crate) fn check_expectations(&self) {
        for (path, _, Selected { listing, .. }) in self.select_all(&mut Fired::default()) {
            let path = path.with_extension("selected");
            if env::var_os("GISEL_BLESS").is_some() {
                fs::write(&path, &listing).unwrap();
            }
            let expected = fs::read_to_string(&path).unwrap_or_default();
            let lines = |text: &str| {
                text.lines().map(str::to_owned).chain([String::new()]).collect::<Vec<_>>()
            };
            for (number, (ours, expected)) in
                (1..).zip(lines(&listing).iter().zip(lines(&expected)))
            {
                assert_eq!(
                    *ours,
                    expected,
                    "{}:{number} (GISEL_BLESS=1 rewrites it)",
                    path.display()
                );
            }
        }
    }

    pub(crate) fn check_every_rule_fires(&self) {
        self.check_every_rule_fires_with([]);
    }

    /// `more` are further files, which other tests judge.
    pub(crate) fn check_every_rule_fires_with(&self, more: impl IntoIterator<Item = String>) {
        let mut fired = Fired::default();
        self.select_all(&mut fired);
        more.into_iter().for_each(|text| drop(self.select_observed(&text, &mut fired)));
        let sources = self.load().sources().unwrap().unwrap();
        let skipped: Vec<_> = sources.skipped.iter().map(|pattern| &pattern.name).collect();
        assert!(skipped.is_empty(), "skipped at import: {skipped:?}");
        // The cases of a sub-rule multiply the rules that call it, and share their named operands.
        // One of those must fire here. `gisel check` finds a witness for each.
        let written = |at: usize| (&sources.rules[at].name, &sources.rules[at].names);
        let used: BTreeSet<_> = fired.0.iter().map(|id| written(id.index())).collect();
        let idle = sources.rules.iter().enumerate().filter(|&(at, _)| !used.contains(&written(at)));
        let idle: Vec<_> =
            idle.map(|(_, rule)| format!("{}: {}", rule.name, rule.pattern)).collect();
        assert!(idle.is_empty(), "no file test fires:\n{}", idle.join("\n"));
    }

    /// Runs llc on `input` for this target, with the features that a file's `text` asks for.
    pub(crate) fn llc(&self, text: &str, arguments: &[&str], input: &str) -> Vec<u8> {
        let target =
            [format!("-mtriple={}", self.triple), format!("-mattr={}", self.features_of(text))];
        let all: Vec<_> =
            target.iter().map(String::as_str).chain(arguments.iter().copied()).collect();
        run("llc-22", &all, input.as_bytes())
    }

    pub(crate) fn check_llc_verifies(&self) {
        if !has_tool("llc-22", "llvm-22") {
            return;
        }
        for (path, text, selected) in self.select_all(&mut Fired::default()) {
            println!("{}", path.display());
            self.llc(&text, &["-x=mir", "-run-pass=none", "-verify-machineinstrs"], &selected.text);
        }
    }

    /// Classes that the compiler makes up can appear in output as well as those that are written.
    pub(crate) fn check_llc_knows_every_class(&self) {
        if !has_tool("llc-22", "llvm-22") {
            return;
        }
        let table = self.load();
        let classes = table.target().description().classes.iter().filter(|class| class.allocatable);
        let uses = (0..)
            .zip(classes)
            .map(|(at, class)| format!("    %{at}:{} = IMPLICIT_DEF\n", class.name));
        let text = format!("---\nname: f\nbody: |\n  bb.0:\n{}...\n", uses.collect::<String>());
        self.llc("", &["-x=mir", "-run-pass=none"], &text);
    }
}
