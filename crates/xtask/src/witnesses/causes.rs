//! Why llc selects a witness otherwise than we do.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;
use serde_json::Value;

use super::Answer;
use crate::cache::{self, Key};
use crate::process::Call;
use crate::records;
use crate::tree::{Description, Tree};

/// The roots that LLVM's selectors take by hand before they try their table.
const BY_HAND: [(&str, &str, &str); 2] = [
    ("AArch64", "G_PTR_ADD", "preISelLower turns it into G_ADD"),
    ("AArch64", "G_SHL", "earlySelect takes a shift by a constant"),
];

pub(super) struct Causes {
    description: String,
    /// The root and the emitted opcodes of each rule that has an unbound hook.
    unbound: BTreeSet<(String, Vec<String>)>,
    /// Each `file:line` at which llvm-tblgen skips a pattern.
    skipped: BTreeSet<String>,
}

fn skipped_places(peer: &Path, description: &Description) -> Result<String> {
    let call = Call::new(peer).args(["-gen-global-isel", "-warn-on-skipped-patterns"]);
    let warnings = call.args(description.arguments()).run()?;
    let place = |line| Some(str::split_once(line, ": warning: Skipped")?.0.rsplit_once(':')?.0);
    let places: BTreeSet<&str> = warnings.lines().filter_map(place).collect();
    Ok(Vec::from_iter(places).join("\n"))
}

impl Causes {
    /// `report` is that of `gisel compile`.
    pub(super) fn new(tree: &Tree, description: &Description, report: &Value) -> Result<Causes> {
        let words = |list: &Value| -> Vec<String> {
            list.as_array()
                .into_iter()
                .flatten()
                .filter_map(Value::as_str)
                .map(Into::into)
                .collect()
        };
        let rules = report["rules"].as_array().into_iter().flatten();
        let unbound = rules.filter(|rule| !words(&rule["unbound"]).is_empty());
        let unbound = unbound.map(|rule| (words(&rule["roots"]).concat(), words(&rule["emits"])));

        let (peer, Description { name, top, .. }) = (tree.tool("llvm-tblgen"), description);
        let key = Key::of((top, records::stamp(&peer)?, records::sources_stamp(&tree.root, top)?));
        let entry = format!("witnesses/{name}.txt");
        let skipped = cache::remember(&entry, key, || skipped_places(&peer, description))?;
        let skipped = skipped.lines().map(Into::into).collect();
        Ok(Causes { description: name.clone(), unbound: unbound.collect(), skipped })
    }

    /// The cause of a disagreement, if it can be traced.
    pub(super) fn of(&self, root: &str, witness: &str, ours: &str, llc: &Answer) -> Option<String> {
        let comment = witness.lines().next().unwrap_or_default();
        let place = comment.rsplit_once("` at ").and_then(|(_, rest)| rest.strip_suffix(" fires"));
        let is_skipped = place.is_some_and(|place| self.skipped.contains(place));
        let theirs = match llc {
            Answer::Selected(theirs) => theirs,
            Answer::Invalid(why) => {
                return Some(format!("llc's verifier refuses the input: {why}"));
            }
            Answer::Failed if witness.contains("x s1>)") && witness.contains("vscale") => {
                return Some("LLVM has no register bank for scalable predicates".into());
            }
            Answer::Failed if witness.contains("(p0) = G_INTRINSIC") && !is_skipped => {
                return Some("LLVM's rule wants s64 where an intrinsic returns a pointer".into());
            }
            Answer::Failed => {
                return is_skipped.then(|| "LLVM skips that line's pattern, and llc fails".into());
            }
        };

        let emits = |outcome: &str, opcode: &String| outcome.contains(&format!("{opcode}("));
        let explains = |(own, opcodes): &(String, Vec<String>)| {
            let mut real =
                opcodes.iter().filter(|it| !it.contains("COPY") && !it.contains("SUBREG"));
            own == root
                && real.clone().all(|it| emits(theirs, it))
                && real.any(|it| !emits(ours, it))
        };
        let by_hand = BY_HAND.iter().find(|entry| (entry.0, entry.1) == (&self.description, root));
        if let Some((_, _, how)) = by_hand {
            Some(format!("LLVM selects {root} by hand: {how}"))
        } else if is_skipped {
            Some("LLVM skips that line's pattern, and llc finds another way".into())
        } else {
            let hooked = self.unbound.iter().any(explains);
            hooked.then(|| "llc takes a rule whose hook is unbound here".into())
        }
    }
}
