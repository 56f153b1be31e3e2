//! The table by which a personality function finds where to land, in the form that C++ and Rust share.
//!
//! It has a header, the ranges of code with their landing pads and first actions, the actions, the types
//! from the last to the first, and the lists of the filters.

use crate::Cause;
use gimli::leb128::write::{signed, unsigned};
use gimli::{
    DW_EH_PE_indirect, DW_EH_PE_omit, DW_EH_PE_pcrel, DW_EH_PE_sdata4, DW_EH_PE_uleb128, DwEhPe,
};
use gisel_ir::{Clause, Function, Landing, Name};
use std::ops::Range;

/// An address is found in a word of its own, at a distance of 32 bits.
pub(crate) const THROUGH_WORD: DwEhPe =
    DwEhPe(DW_EH_PE_indirect.0 | DW_EH_PE_pcrel.0 | DW_EH_PE_sdata4.0);

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Exceptions {
    pub(crate) personality: Name,
    pub(crate) table: Vec<u8>,
    /// The places in the table that refer to types, with the names of their descriptions.
    pub(crate) types: Vec<(u32, Name)>,
}

/// A call that may land.
pub(crate) struct CallSite<'a> {
    pub(crate) code: Range<u32>,
    pub(crate) pad: u32,
    pub(crate) landing: &'a Landing,
}

fn push_number(out: &mut Vec<u8>, number: impl Into<u64>) {
    unsigned(out, number.into()).expect("a vector takes any bytes");
}

impl Exceptions {
    /// `calls` rise, in a function of `size` bytes. Without any, exceptions pass through unasked.
    pub(crate) fn new(
        function: &Function,
        calls: &[CallSite<'_>],
        size: u32,
    ) -> Result<Option<Exceptions>, Cause> {
        if calls.is_empty() {
            return Ok(None);
        }
        let name = |symbol| function.name_of(symbol).map(Name::from).ok_or(Cause::Personality);
        let (mut ranges, mut actions, mut filters, mut done) =
            (Vec::new(), Vec::new(), Vec::new(), 0);
        let mut push_range = |code: Range<u32>, pad, action| {
            if !code.is_empty() {
                [code.start, code.end - code.start, pad, action]
                    .into_iter()
                    .for_each(|it| push_number(&mut ranges, it));
            }
        };
        let mut last: Option<(&Landing, u32)> = None;
        for CallSite { code, pad, landing } in calls {
            let known = last.filter(|it| it.0 == *landing).map(|it| it.1);
            let action = known.unwrap_or_else(|| push_actions(landing, &mut actions, &mut filters));
            // An exception from code that the table leaves out would end the program.
            push_range(done..code.start, 0, 0);
            push_range(code.clone(), *pad, action);
            (done, last) = (code.end, Some((*landing, action)));
        }
        push_range(done..size, 0, 0);

        let mut rest = vec![DW_EH_PE_uleb128.0];
        push_number(&mut rest, ranges.len() as u64);
        rest.extend(ranges.into_iter().chain(actions));
        let (mut table, all_types) =
            (vec![DW_EH_PE_omit.0, THROUGH_WORD.0], function.exception_types());
        push_number(&mut table, (rest.len() + 4 * all_types.len()) as u64);
        table.extend(rest);
        let mut types = Vec::new();
        for description in all_types.iter().rev() {
            types.extend(description.map(name).transpose()?.map(|name| (table.len() as u32, name)));
            table.extend([0; 4]);
        }
        table.extend(filters);
        Ok(Some(Exceptions {
            personality: name(function.personality().ok_or(Cause::Personality)?)?,
            table,
            types,
        }))
    }
}

/// Gives one more than the offset of the first, or 0 for a mere cleanup.
fn push_actions(landing: &Landing, actions: &mut Vec<u8>, filters: &mut Vec<u8>) -> u32 {
    if landing.clauses.is_empty() {
        return 0;
    }
    let first = actions.len() as u32 + 1;
    let selectors = landing.clauses.iter().map(|clause| match clause {
        Clause::Catch(id) => i64::from(id.0),
        Clause::Filter(ids) => {
            let start = filters.len() as i64;
            ids.iter().map(|id| id.0).chain([0]).for_each(|id| push_number(filters, id));
            -1 - start
        }
    });
    for selector in selectors.chain(landing.is_cleanup.then_some(0)) {
        signed(actions, selector).expect("a vector takes any bytes");
        // The next action follows this byte.
        actions.push(1);
    }
    actions.pop();
    actions.push(0);
    first
}
