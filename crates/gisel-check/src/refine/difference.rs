//! Whether one run of a rewritten function does what one run of the original does.

use super::Outside;
use crate::eval::{Byte, End, Event, Outcome};
use gisel_mir::Function;
use gisel_vm::Inst;
use std::{collections::BTreeMap, ops::Range};

/// How the rewritten run departs from the original.
#[derive(Clone, Copy, Debug)]
pub(super) enum Difference {
    End,
    /// The index of the first event that differs.
    Event(usize),
    Misaligned,
    Reads(u64),
    Writes(u64),
}

pub(super) fn find(
    original: &Outcome<'_>,
    rewritten: &Outcome<'_>,
    outside: &Outside,
) -> Option<Difference> {
    if matches!(original.end, End::Undefined(_)) {
        return None;
    }
    if original.end != rewritten.end {
        return Some(Difference::End);
    }
    let agree = |&at: &usize| match (original.events.get(at), rewritten.events.get(at)) {
        (Some(Event::Values(label, old)), Some(Event::Values(same, new))) => {
            label == same
                && old.len() == new.len()
                && new.iter().zip(old).all(|(new, old)| new.read_as(old.ty).refines(old))
        }
        (Some(Event::Memory(epoch, old)), Some(Event::Memory(_, new))) => {
            let at = |bytes: &BTreeMap<u64, Byte>, address: u64| {
                let unwritten = || Byte::Bits(outside.initial_byte(address, *epoch));
                bytes.get(&address).copied().unwrap_or_else(unwritten).lane()
            };
            old.keys()
                .chain(new.keys())
                .all(|&address| at(new, address).refines(&at(old, address), 8))
        }
        _ => false,
    };
    if let Some(at) = (0..original.events.len().max(rewritten.events.len())).find(|at| !agree(at)) {
        return Some(Difference::Event(at));
    }
    if rewritten.misaligned.is_some() && original.misaligned.is_none() {
        return Some(Difference::Misaligned);
    }
    // Memory that the original leaves alone may not exist, or may be another thread's.
    let beyond = |ranges: &[Range<u64>], allowed: [&[Range<u64>]; 2]| {
        let is_allowed =
            |address: &u64| allowed.iter().any(|it| it.iter().any(|range| range.contains(address)));
        ranges.iter().cloned().flatten().find(|address| !is_allowed(address))
    };
    (beyond(&rewritten.reads, [&original.reads, &original.writes]).map(Difference::Reads))
        .or_else(|| beyond(&rewritten.writes, [&original.writes, &[]]).map(Difference::Writes))
}

impl Difference {
    pub(super) fn describe(self, original: &Outcome<'_>, rewritten: &Outcome<'_>) -> String {
        let text =
            |at: Option<(&Function, Inst)>| at.map(|(function, inst)| function.inst_text(inst));
        match self {
            Difference::End => {
                let place = text(rewritten.last).unwrap_or_default();
                format!("original:  {}\nrewritten: {}, at `{place}`", original.end, rewritten.end)
            }
            Difference::Event(at) => {
                let event = |run: &Outcome<'_>| {
                    run.events.get(at).map_or("nothing more".into(), Event::to_string)
                };
                format!("original:  {}\nrewritten: {}", event(original), event(rewritten))
            }
            Difference::Misaligned => {
                let place = text(rewritten.misaligned).unwrap_or_default();
                format!("the address of `{place}` lacks the alignment that it claims")
            }
            Difference::Reads(at) => {
                format!("the rewrite reads the byte at {at:#x}, which the original leaves alone")
            }
            Difference::Writes(at) => {
                format!("the rewrite writes the byte at {at:#x}, which the original does not")
            }
        }
    }
}
