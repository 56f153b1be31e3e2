//! Tells a misspelt name from one that a later LLVM or another target may have.
//!
//! Unknown keys and opcodes pass through, so a typo would otherwise hide a body or an instruction.

use crate::error::Fault;
use crate::text::Span;
use gisel_ir::Standard;

/// `name` without the differences of case and punctuation.
fn letters(name: &str) -> impl Iterator<Item = char> {
    name.chars().filter(char::is_ascii_alphanumeric).map(|c| c.to_ascii_lowercase())
}

fn misspelt(span: Span, text: &str, what: &str, meant: &str) -> Fault {
    Fault::syntax(span, format!("`{}` is not {what}; did you mean `{meant}`?", span.of(text)))
}

/// Refuses an unknown key that is within a slip or two of one of `known`.
pub(super) fn check_key(key: Span, text: &str, known: &[&str]) -> Result<(), Fault> {
    let given: String = letters(key.of(text)).collect();
    let is_near = |known: &&&str| {
        let slips = if known.len() < 8 { 1 } else { 2 };
        given.len() <= known.len() + slips
            && strsim::osa_distance(&given, &letters(known).collect::<String>()) <= slips
    };
    match known.iter().find(is_near) {
        Some(meant) => Err(misspelt(key, text, "a key of MIR", meant)),
        None => Ok(()),
    }
}

/// Refuses an unknown opcode that is a target-independent one in another case, such as `g_add`,
/// or that starts with `g_`. Either would pass for a target's instruction.
pub(super) fn check_opcode(name: Span, text: &str) -> Result<(), Fault> {
    let given = name.of(text);
    let is_meant = |standard: &&Standard| {
        standard.name.eq_ignore_ascii_case(given)
            || given.starts_with(['G', 'g']) && letters(standard.name).eq(letters(given))
    };
    match Standard::ALL.iter().find(is_meant) {
        Some(meant) => Err(misspelt(name, text, "an opcode", meant.name)),
        None if given.starts_with("g_") => {
            let message = format!("`{given}` is not an opcode; a generic one starts with `G_`");
            Err(Fault::syntax(name, message))
        }
        None => Ok(()),
    }
}
