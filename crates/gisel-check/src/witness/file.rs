//! A witness as a `.mir` file, with the IR module that carries its features.

use super::{Verdict, subtarget::Subtarget};
use crate::generate::BLOCK_ADDRESS;
use gisel_bytecode::OneLine;
use gisel_mir::{Function, Module};
use gisel_vm::RuleId;
use std::fmt::{self, Write};

/// A function that a rule matches. It displays as a whole `.mir` file.
#[derive(Clone, Debug)]
pub struct Witness {
    rule: RuleId,
    verdict: Verdict,
    file_name: String,
    /// The function without its instructions, for the module to declare.
    declaration: Box<gisel_ir::Function>,
    document: String,
    /// A line for people, above the function.
    pub comment: Option<String>,
}

impl Witness {
    pub(super) fn new(
        rule: RuleId,
        verdict: Verdict,
        function: &Function,
        subtarget: &Subtarget,
    ) -> Witness {
        let mut declaration = Box::new(subtarget.empty.clone());
        declaration.set_name(function.name());
        for (symbol, name) in function.named_symbols() {
            function.declared_global(symbol).map(|facts| declaration.declare_global(name, facts));
        }
        let (file_name, document) = (subtarget.file_name.clone(), function.to_string());
        Witness { rule, verdict, file_name, declaration, document, comment: None }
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

impl PartialEq for Witness {
    fn eq(&self, other: &Witness) -> bool {
        self.verdict == other.verdict && self.to_string() == other.to_string()
    }
}

impl Eq for Witness {}

impl fmt::Display for Witness {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&file(std::slice::from_ref(self)))
    }
}

/// The name and the text of a `.mir` file for each triple and relocation model that `witnesses` need.
/// They are of one table, and a rule's second witness is left out.
pub fn files(mut witnesses: Vec<Witness>) -> Vec<(String, String)> {
    witnesses.sort_by(|a, b| (&a.file_name, a.rule).cmp(&(&b.file_name, b.rule)));
    witnesses.dedup_by_key(|witness| witness.rule);
    let groups = witnesses.chunk_by(|a, b| a.file_name == b.file_name);
    groups.map(|group| (group[0].file_name.clone(), file(group))).collect()
}

fn file(witnesses: &[Witness]) -> String {
    let module = Module::default().declaring(witnesses.iter().map(|it| &*it.declaration));
    let mut text = match module {
        Ok(module) => module.text().to_owned(),
        Err(error) => format!("# error: {}\n", OneLine(error.message())),
    };
    if witnesses.iter().any(|witness| witness.document.contains(BLOCK_ADDRESS.0)) {
        text = text.replacen("\n...\n", &format!("\n{}...\n", BLOCK_ADDRESS.1), 1);
    }
    for Witness { document, comment, .. } in witnesses {
        let (start, rest) = document.split_at("---\n".len());
        text += start;
        comment.iter().for_each(|comment| _ = writeln!(text, "# {}", OneLine(comment)));
        text += rest;
    }
    text
}
