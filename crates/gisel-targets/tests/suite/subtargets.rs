//! The table's processors and implied features, beside llc's.

use super::{Suite, has_tool};
use gisel_vm::Features;
use std::collections::BTreeSet;
use std::process::Command;

/// How to learn from llc which features a function has.
pub(crate) struct Probes {
    /// The processor of a function that names none, and what is turned off before a feature is tried.
    pub(crate) plain: (&'static str, &'static str),
    /// Each feature, and an instruction that the assembler takes only with it.
    pub(crate) instructions: &'static [(&'static str, &'static str)],
    pub(crate) comment: &'static str,
    /// A feature, the mnemonic that loads a byte, and whether the feature makes llc split an
    /// unaligned load into those.
    pub(crate) unaligned: (&'static str, &'static str, bool),
    /// The starts of the features that llc refuses on their own, or that only the assembler reads.
    pub(crate) exempt: &'static [&'static str],
}

/// Standard output and standard error, whatever the status.
fn attempt(program: &str, arguments: &[&str]) -> [String; 2] {
    let output = Command::new(program).args(arguments).output().unwrap();
    [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap())
}

impl Suite {
    /// Each processor and each feature that LLVM knows, as a `target-cpu` and a `target-features`.
    fn subtargets(&self, probes: &Probes) -> Vec<(String, String)> {
        let [_, note] =
            attempt("clang-22", &["-cc1", "-triple", self.triple, "-target-cpu", "?", "/dev/null"]);
        let processors = note.split_once("values are: ").expect(&note).1;
        let processors = processors.trim().split(", ").map(|name| (name.into(), String::new()));

        let help = attempt("llc-22", &["-mtriple", self.triple, "-mattr=help"]).concat();
        let lines = help.split_once("Available features").unwrap().1.lines();
        let names = lines.filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
        let features = names
            .filter(|name| !probes.exempt.iter().any(|start| name.starts_with(start)))
            .map(|name| (probes.plain.0.into(), format!("{}+{name}", probes.plain.1)));
        processors.chain(features).collect()
    }

    pub(crate) fn check_subtargets(&self, probes: &Probes) {
        if !has_tool("llc-22", "llvm-22") || !has_tool("clang-22", "clang-22") {
            return;
        }
        let subtargets = self.subtargets(probes);
        assert!(subtargets.len() > 300);
        let mut module = String::new();
        for (at, (processor, list)) in subtargets.iter().enumerate() {
            module += &format!(
                "define i64 @f{at}(ptr %p) \"target-cpu\"=\"{processor}\" \"target-features\"=\"{list}\" {{\n"
            );
            for (name, text) in probes.instructions {
                let tag = format!("{} probe {at} {name}", probes.comment);
                module += &format!("  call void asm sideeffect \"{text} {tag}\", \"\"()\n");
            }
            module += "  %v = load i64, ptr %p, align 1\n  ret i64 %v\n}\n";
        }
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, module).unwrap();
        let [code, errors] =
            attempt("llc-22", &["-mtriple", self.triple, "-o", "-", file.path().to_str().unwrap()]);
        let refused: BTreeSet<_> =
            errors.lines().filter_map(|line| Some(line.split_once(" probe ")?.1)).collect();
        let bodies: Vec<_> = code.split("-- Begin function").skip(1).collect();
        assert_eq!(bodies.len(), subtargets.len(), "{errors}");

        let table = self.load();
        let target = table.target();
        for (at, (processor, list)) in subtargets.iter().enumerate() {
            let mut ours = Features::new();
            let own = target.processor(processor).unwrap_or_else(|| panic!("no {processor}"));
            own.iter().for_each(|&feature| ours.enable(target, feature));
            ours.apply(target, list).unwrap();
            let (unaligned, byte_load, splits) = probes.unaligned;
            let assembled = probes.instructions.iter();
            let theirs = assembled
                .map(|&(name, _)| (name, !refused.contains(&*format!("{at} {name}"))))
                .chain([(unaligned, bodies[at].contains(byte_load) == splits)]);
            for (name, on) in theirs {
                let has = ours.contains(target.feature(name).unwrap());
                assert_eq!(has, on, "{name} of {processor} {list}");
            }
        }
    }
}
