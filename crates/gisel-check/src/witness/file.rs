//! A witness as a `.mir` file, with the IR module that carries its features.

use super::Verdict;
use super::print::{FUNCTION_PARTS, MODULE_PARTS};
use gisel_bytecode::OneLine;
use gisel_targets::subtarget::{FUNCTION_FEATURES, Platform};
use gisel_vm::{Feature, Features, RuleId, Table, TableKind};
use std::fmt;

/// What a module says for all its functions. Witnesses that agree on it can share a file.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Setting {
    triple: Option<String>,
    pic: bool,
    big_endian: bool,
    pointer_bits: u32,
}

impl Setting {
    /// A name that differs between the settings of one table.
    pub(crate) fn file_name(&self) -> String {
        let architecture = self.triple.as_deref().and_then(|triple| triple.split('-').next());
        let order = if self.big_endian { "-big-endian" } else { "" };
        format!(
            "{}{order}{}.mir",
            architecture.unwrap_or("any"),
            if self.pic { "-pic" } else { "" }
        )
    }
}

/// A function that a rule matches. It displays as a whole `.mir` file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Witness {
    rule: RuleId,
    pub(super) verdict: Verdict,
    pub(crate) setting: Setting,
    attributes: String,
    /// The YAML after the function's name.
    document: String,
    /// A line for people, above the function.
    pub comment: Option<String>,
}

impl Witness {
    /// `mentioned` has the features that the rule asks about.
    pub(super) fn new(
        table: &Table,
        rule: RuleId,
        platform: &Platform,
        features: &Features,
        mentioned: &[Feature],
        body: &str,
    ) -> Witness {
        let target = table.target();
        let has = |name| target.feature(name).is_some_and(|feature| features.contains(feature));
        let mut list: Vec<String> =
            platform.baseline.split_terminator(',').map(Into::into).collect();
        // Those that go off come first, as that also turns off whatever implies them.
        for (sign, on) in [('-', false), ('+', true)] {
            let stated = mentioned.iter().filter(|&&feature| features.contains(feature) == on);
            let names = stated.filter_map(|&feature| target.feature_name(feature));
            for name in names.filter(|name| !FUNCTION_FEATURES.contains(name)) {
                list.retain(|item| item[1..] != *name);
                list.push(format!("{sign}{name}"));
            }
        }
        let mut attributes = String::from(if has("optnone") { "noinline " } else { "" });
        let own =
            FUNCTION_FEATURES.into_iter().filter(|name| !matches!(*name, "pic" | "big-endian"));
        attributes.extend(own.filter(|name| has(name)).flat_map(|name| [name, " "]));
        attributes += &format!("\"target-features\"=\"{}\"", list.join(","));

        let mut document = String::new();
        if table.kind() == TableKind::Select {
            document += "legalized: true\nregBankSelected: true\n";
        }
        document
            .extend(FUNCTION_PARTS.iter().filter(|part| body.contains(part.0)).map(|part| part.1));
        document += &format!("body: |\n{body}");
        let setting = Setting {
            triple: platform.triple(has("big-endian")),
            pic: has("pic"),
            big_endian: has("big-endian"),
            pointer_bits: platform.pointer_bits,
        };
        Witness { rule, verdict: Verdict::Fires, setting, attributes, document, comment: None }
    }

    /// The rule. The function is named `rule_` and its number.
    pub fn rule(&self) -> RuleId {
        self.rule
    }

    /// What the rule does with it.
    pub fn verdict(&self) -> Verdict {
        self.verdict
    }
}

impl fmt::Display for Witness {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        File(std::slice::from_ref(self)).fmt(f)
    }
}

/// The name and the text of a `.mir` file for each triple and relocation model that `witnesses` need.
pub fn files(mut witnesses: Vec<Witness>) -> Vec<(String, String)> {
    witnesses.sort_by(|a, b| a.setting.cmp(&b.setting));
    let groups = witnesses.chunk_by(|a, b| a.setting == b.setting);
    groups.map(|group| (group[0].setting.file_name(), File(group).to_string())).collect()
}

/// Witnesses of one [`Setting`], as one file.
struct File<'a>(&'a [Witness]);

impl fmt::Display for File<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(Witness { setting, .. }) = self.0.first() else { return Ok(()) };
        writeln!(f, "--- |")?;
        if setting.big_endian || setting.pointer_bits != 64 {
            let (order, bits) = (if setting.big_endian { 'E' } else { 'e' }, setting.pointer_bits);
            writeln!(f, "  target datalayout = \"{order}-p:{bits}:{bits}\"")?;
        }
        if let Some(triple) = &setting.triple {
            writeln!(f, "  target triple = \"{triple}\"")?;
        }
        for (reference, text) in MODULE_PARTS {
            if self.0.iter().any(|witness| witness.document.contains(reference)) {
                writeln!(f, "  {text}")?;
            }
        }
        for Witness { rule, attributes, .. } in self.0 {
            writeln!(f, "  define void @rule_{}() {attributes} {{ unreachable }}", rule.0)?;
        }
        if setting.pic {
            writeln!(
                f,
                "  !llvm.module.flags = !{{!0}}\n  !0 = !{{i32 8, !\"PIC Level\", i32 2}}"
            )?;
        }
        writeln!(f, "...")?;
        for Witness { rule, document, comment, .. } in self.0 {
            writeln!(f, "---")?;
            if let Some(comment) = comment {
                writeln!(f, "# {}", OneLine(comment))?;
            }
            writeln!(f, "name: rule_{}\n{document}...", rule.0)?;
        }
        Ok(())
    }
}
