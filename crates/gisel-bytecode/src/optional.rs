//! The optional sections of a table, which let the format grow without a new version.
//!
//! Each is a tag and one field of the target description or of the sources. It is stored only if
//! the field is not empty, so a table that lacks it reads as one with the field's default.

use crate::Sources;
use crate::codec::{Field, Reader, Writer, fill};
use crate::error::Fault;
use gisel_ir::Description;

/// A part of a table that may end in optional sections.
pub(crate) trait Optional {
    fn write_optional(&self, out: &mut Writer);

    /// Reads the section with this tag, and returns whether there is such a tag.
    fn read_section(&mut self, tag: u32, input: &mut Reader<'_>) -> bool;

    /// Reads sections until the input ends.
    fn read_optional(&mut self, input: &mut Reader<'_>) {
        let mut last = 0;
        while !input.is_at_end() {
            let tag = u32::read(input);
            input.require(tag > last, "the tags of optional sections do not rise");
            if tag > last && !self.read_section(tag, input) {
                input.fail(Fault::NewerSection(tag));
            }
            last = tag;
        }
    }
}

macro_rules! optional {
    ($($owner:ident { $($tag:literal => $field:ident,)* })*) => {$(
        #[allow(unused_variables, clippy::match_single_binding)]
        impl Optional for $owner {
            fn write_optional(&self, out: &mut Writer) {
                $(if !self.$field.is_default() {
                    out.number($tag);
                    self.$field.write(out);
                })*
            }

            fn read_section(&mut self, tag: u32, input: &mut Reader<'_>) -> bool {
                match tag {
                    $($tag => {
                        fill(&mut self.$field, Field::read(input));
                        true
                    })*
                    _ => false,
                }
            }
        }
    )*};
}

// Tags count from 1 in each list, and are never used again. docs/format.md describes each.
optional! {
    Description {
        1 => operand_kinds,
        2 => legal_limits,
        3 => form_actions,
        4 => conventions,
        5 => emission,
        6 => booleans,
        7 => tail_calls,
    }
    Sources {
        1 => uncompiled,
        2 => meanings,
    }
}
