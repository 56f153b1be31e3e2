//! Where a table's rules came from. Nothing here is needed to run it.

use crate::codec::{Field, Reader, Writer};
use crate::{HookDecl, Meanings, RuleId};
use alloc::{string::String, sync::Arc, vec::Vec};
use core::fmt;
use gisel_ir::Opcode;

/// The names, places and text of a table's rules, and the patterns that were left out.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Sources {
    /// Indexed by [`RuleId`].
    pub rules: Vec<RuleSource>,
    /// The patterns that the compiler could not import.
    pub skipped: Vec<SkippedPattern>,
    /// The C++ that rules call a hook for because it could not be compiled, sorted by hook.
    pub uncompiled: Vec<UncompiledCode>,
    /// The hooks that the source declares and no rule calls.
    pub unused_hooks: Vec<(String, Location)>,
    /// What the target's instructions do, as far as the source states it.
    pub meanings: Meanings,
}

impl Sources {
    /// The source of one rule.
    pub fn rule(&self, rule: RuleId) -> Option<&RuleSource> {
        self.rules.get(rule.index())
    }

    /// The C++ that `hook` stands for, if the compiler tried to compile it.
    pub fn uncompiled_code(&self, hook: &HookDecl) -> Option<&UncompiledCode> {
        let at = self.uncompiled.binary_search_by_key(&&hook.name, |code| &code.hook).ok()?;
        Some(&self.uncompiled[at])
    }
}

/// A place in a `.td` file.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub struct Location {
    /// The file, as the compiler was given it or found it.
    pub file: Arc<str>,
    /// From 1.
    pub line: u32,
    /// From 1.
    pub column: u32,
}

impl Location {
    /// The place at this line and column of `file`. Both count from 1.
    pub fn new(file: Arc<str>, line: u32, column: u32) -> Location {
        Location { file, line, column }
    }
}

/// Prints `file:line`.
impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}

/// Where one rule came from. The variants of one pattern are rules of one name.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct RuleSource {
    /// The name of its def.
    pub name: String,
    /// Where the pattern is written.
    pub location: Location,
    /// The `defm`s through which it came, innermost first.
    pub instantiations: Vec<Location>,
    /// The pattern and its result, for people.
    pub pattern: String,
    /// The rule's complexity with `AddedComplexity`. The higher is tried first.
    pub priority: i64,
    /// The rule's place among all rules: of those that match, the lowest wins.
    pub rank: u32,
    /// The author's names for operands. Each has the operand numbers that lead to it from the
    /// root, every step but the last going on to the operand's defining instruction.
    pub names: Vec<(String, Vec<u8>)>,
}

/// A pattern that is not in the table.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct SkippedPattern {
    /// The name of its def.
    pub name: String,
    /// Where it is written.
    pub location: Location,
    /// The opcode that it would have matched, where that is known.
    pub root: Option<Opcode>,
    /// The kind of obstacle, in the same words for every pattern that meets it.
    pub cause: Arc<str>,
    /// What is in the way, and what to change.
    pub reason: Arc<str>,
}

/// A piece of C++ that became a hook.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct UncompiledCode {
    /// The name of the hook.
    pub hook: String,
    /// Where the def that has the code is written.
    pub location: Location,
    /// What is in the way, such as a function that is not known.
    pub reason: Arc<str>,
    /// Whether that is a name near a known one, which the reason then suggests.
    pub looks_misspelt: bool,
}

/// Prints the reason as a clause, without the place.
impl fmt::Display for UncompiledCode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the C++ of `{}` is not compiled: {}", self.hook, self.reason)
    }
}

macro_rules! fields {
    ($($name:ident { $($field:ident),* })*) => {$(
        impl Field for $name {
            fn write(&self, out: &mut Writer) {
                $(self.$field.write(out);)*
            }

            fn read(input: &mut Reader<'_>) -> Self {
                $crate::codec::read_fields!(input, $name { $($field),* })
            }
        }
    )*};
}
pub(crate) use fields;

/// The fields that every table with sources has. The others are optional sections.
impl Field for Sources {
    fn write(&self, out: &mut Writer) {
        self.rules.write(out);
        self.skipped.write(out);
        self.unused_hooks.write(out);
    }

    fn read(input: &mut Reader<'_>) -> Self {
        let mut sources = Sources { rules: Field::read(input), ..Sources::default() };
        (sources.skipped, sources.unused_hooks) = Field::read(input);
        sources
    }
}

fields! {
    Location { file, line, column }
    RuleSource { name, location, instantiations, pattern, priority, rank, names }
    SkippedPattern { name, location, root, cause, reason }
    UncompiledCode { hook, location, reason, looks_misspelt }
}
