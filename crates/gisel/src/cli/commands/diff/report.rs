//! What `gisel diff` prints.

use crate::diff::{Change, Difference, Fate, Kind};
use gisel_bytecode::{OneLine, Sources};
use gisel_check::{plural, rule_title};
use serde_json::{Value, json};
use std::io::{self, Write};

/// Each pair has the old table's, and then the new one's.
pub(super) struct Report {
    pub(super) rules: Vec<Change>,
    pub(super) sources: [Sources; 2],
    pub(super) code: Vec<Code>,
    /// There are none if no MIR is given.
    pub(super) totals: Option<Totals>,
}

pub(super) struct Code {
    pub(super) file: String,
    pub(super) function: String,
    pub(super) difference: Difference,
}

#[derive(Default)]
pub(super) struct Totals {
    pub(super) functions: usize,
    pub(super) functions_changed: usize,
    /// How many functions have more instructions than they had.
    pub(super) longer: usize,
    pub(super) instructions: [u64; 2],
    pub(super) left_generic: [u64; 2],
}

impl Report {
    fn count(&self, kind: Kind) -> usize {
        self.rules.iter().filter(|it| it.kind == kind).count()
    }

    fn titles(&self, side: usize, fate: &Fate) -> Vec<String> {
        fate.rules.iter().map(|&rule| rule_title(&self.sources[side], rule)).collect()
    }

    pub(super) fn write_text(&self, out: &mut dyn Write) -> io::Result<()> {
        for Change { kind, location, message, old, new, details, .. } in &self.rules {
            writeln!(out, "{}: {}: {}", OneLine(location), kind.name(), OneLine(message))?;
            let mark = if old.is_none() && *kind != Kind::Gained { '|' } else { '+' };
            for (mark, text) in [('-', old), (mark, new)] {
                text.iter().try_for_each(|it| writeln!(out, "  {mark} {}", OneLine(it)))?;
            }
            details.iter().try_for_each(|it| writeln!(out, "    {}", OneLine(it)))?;
        }
        for Code { file, function, difference: Difference { line, text, fates, .. } } in &self.code
        {
            writeln!(out, "{}", OneLine(format_args!("{file}:{line}: in `{function}`: {text}")))?;
            for (side, (mark, fate)) in ['-', '+'].into_iter().zip(fates).enumerate() {
                fate.built.iter().try_for_each(|it| writeln!(out, "  {mark} {}", OneLine(it)))?;
                match self.titles(side, fate).join(", then ") {
                    _ if fate.is_removed => writeln!(out, "  {mark} (folded or dead)"),
                    rules if rules.is_empty() => writeln!(out, "  {mark} (no rule takes it)"),
                    rules => writeln!(out, "  {mark} (by {})", OneLine(rules)),
                }?;
            }
        }
        let counts = Kind::ALL.iter().map(|&kind| format!("{} {}", self.count(kind), kind.name()));
        writeln!(out, "patterns: {}", Vec::from_iter(counts).join(", "))?;
        let Some(totals) = &self.totals else { return Ok(()) };
        writeln!(
            out,
            "code: {} changed, in {} of {}; {} longer",
            plural(self.code.len(), "instruction"),
            totals.functions_changed,
            plural(totals.functions, "function"),
            totals.longer
        )?;
        let rows = [("instructions", totals.instructions), ("left generic", totals.left_generic)];
        rows.into_iter().filter(|row| row.1 != [0, 0]).try_for_each(|(name, [old, new])| {
            writeln!(out, "{name}: {old} -> {new} ({:+})", new as i64 - old as i64)
        })
    }

    pub(super) fn as_json(&self) -> Value {
        let rule = |it: &Change| {
            json!({
                "kind": it.kind.name(), "source": it.location.to_string(), "message": it.message,
                "old": it.old, "new": it.new, "details": it.details,
            })
        };
        let code = |Code { file, function, difference }: &Code| {
            let [old, new] = [0, 1].map(|side| {
                let fate = &difference.fates[side];
                json!({ "built": fate.built, "rules": self.titles(side, fate), "removed": fate.is_removed })
            });
            json!({
                "source": format!("{file}:{}", difference.line), "function": function,
                "instruction": difference.text, "old": old, "new": new,
            })
        };
        let mut totals: Value =
            Kind::ALL.iter().map(|&kind| (kind.name(), self.count(kind))).collect();
        if let Some(it) = &self.totals {
            let pair = |[old, new]: [u64; 2]| json!({ "old": old, "new": new });
            totals["code"] = self.code.len().into();
            totals["functions"] = it.functions.into();
            totals["functions_changed"] = it.functions_changed.into();
            totals["longer"] = it.longer.into();
            totals["instructions"] = pair(it.instructions);
            totals["left_generic"] = pair(it.left_generic);
        }
        json!({
            "rules": self.rules.iter().map(rule).collect::<Value>(),
            "code": self.code.iter().map(code).collect::<Value>(),
            "totals": totals,
        })
    }
}
