//! Gives each branch the shortest form that reaches.
//!
//! Other instructions are encoded once, end to end, and branches are kept apart. Each starts with no
//! size. All are then encoded for the distances that the present sizes give, until none grows. Distances
//! only grow too, so that ends, and in real code after three or four rounds.

use crate::assembler::{Args, Assembler, Flags};
use crate::machine::Machine;
use crate::{Arg, Cause, Code, Encoded};
use gisel_bytecode::emission::{Mnemonic, Purpose};
use std::ops::Range;

/// A place between two instructions, before branches have their sizes.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Mark {
    /// The bytes before it that are not of branches.
    bytes: u32,
    branches: u32,
}

struct Branch {
    /// The bytes before it that are not of branches.
    after: u32,
    of: Mnemonic,
    is_inverted: bool,
    /// In `Branches::args`. A label there is the number of a block.
    args: Range<u32>,
    /// The operand that is its label, and the distance for which it was last encoded.
    label: u8,
    distance: Option<i64>,
    /// In `Branches::encoded`.
    bytes: Range<u32>,
}

#[derive(Default)]
pub(crate) struct Branches {
    list: Vec<Branch>,
    args: Vec<Arg>,
    /// For each block, where it starts.
    starts: Vec<Mark>,
    /// The bytes of the first so many branches.
    sums: Vec<u32>,
    encoded: Encoded,
}

impl Branches {
    pub(crate) fn reset(&mut self, blocks: usize) {
        self.list.clear();
        self.args.clear();
        self.encoded.truncate(0);
        self.starts.clear();
        self.starts.resize(blocks, Mark::default());
    }

    /// The place after all that is in `others` and here.
    pub(crate) fn mark(&self, others: &Encoded) -> Mark {
        Mark { bytes: others.bytes.len() as u32, branches: self.list.len() as u32 }
    }

    pub(crate) fn start_block(&mut self, block: usize, others: &Encoded) {
        self.starts[block] = self.mark(others);
    }

    /// Adds a branch, or its opposite. Operand `label` is an [`Arg::Label`] with a block's number.
    pub(crate) fn push(
        &mut self,
        others: &Encoded,
        of: Mnemonic,
        is_inverted: bool,
        args: &[Arg],
        label: usize,
    ) {
        let (after, start, label) =
            (others.bytes.len() as u32, self.args.len() as u32, label as u8);
        self.args.extend_from_slice(args);
        let (args, distance, bytes) = (start..self.args.len() as u32, None, 0..0);
        self.list.push(Branch { after, of, is_inverted, args, label, distance, bytes });
    }

    /// The offset of a mark in the function, after [`finish`](Self::finish).
    pub(crate) fn offset(&self, mark: Mark) -> u32 {
        mark.bytes + self.sums[mark.branches as usize]
    }

    pub(crate) fn offset_of_block(&self, block: usize) -> u32 {
        self.offset(self.starts[block])
    }

    /// Settles the branches, and puts them with the other instructions in `code`.
    pub(crate) fn finish(
        &mut self,
        machine: &Machine,
        others: &Encoded,
        code: &mut Code,
    ) -> Result<(), Cause> {
        self.sums.clear();
        self.sums.resize(self.list.len() + 1, 0);
        while self.encode_all(machine, code)? {
            for (at, branch) in self.list.iter().enumerate() {
                self.sums[at + 1] = self.sums[at].saturating_add(branch.bytes.len() as u32);
            }
            if others.bytes.len() + self.sums[self.list.len()] as usize > i32::MAX as usize {
                return Err(Cause::TooLarge("code"));
            }
        }

        let mut done = 0;
        code.text.reserve_exact(others.bytes.len() + self.sums[self.list.len()] as usize);
        for Branch { after, bytes, .. } in &self.list {
            code.text.extend_from_slice(&others.bytes[done..*after as usize]);
            code.text
                .extend_from_slice(&self.encoded.bytes[bytes.start as usize..bytes.end as usize]);
            done = *after as usize;
        }
        code.text.extend_from_slice(&others.bytes[done..]);
        let moved = |offset: &mut u32| {
            *offset += self.sums[self.list.partition_point(|branch| branch.after <= *offset)];
        };
        (code.relocations, code.traps) = (others.relocations.clone(), others.traps.clone());
        code.relocations.iter_mut().for_each(|it| moved(&mut it.offset));
        code.traps.iter_mut().for_each(|it| moved(&mut it.offset));
        Ok(())
    }

    /// Encodes each branch whose distance has changed, and says whether one has grown.
    fn encode_all(&mut self, machine: &Machine, code: &mut Code) -> Result<bool, Cause> {
        let (mut assembler, mut grew) =
            (Assembler::new(machine, &mut self.encoded, &mut code.names), false);
        for (at, branch) in self.list.iter_mut().enumerate() {
            let given = &self.args[branch.args.start as usize..branch.args.end as usize];
            let Arg::Label(block) = given[usize::from(branch.label)] else { continue };
            let to = self.starts[block as usize];
            let to = i64::from(to.bytes + self.sums[to.branches as usize]);
            let distance = to - i64::from(branch.after + self.sums[at]);
            if branch.distance.replace(distance) == Some(distance) {
                continue;
            }
            let (mut args, start) =
                (Args::from_iter(given.iter().copied()), assembler.out.bytes.len());
            args[usize::from(branch.label)] = Arg::Label(start as i64 + distance);
            let fits = match branch.is_inverted {
                true => assembler.try_as(Purpose::Opposite, branch.of, &args, Flags::Live),
                false => assembler.try_emit(branch.of, &args, Flags::Live),
            };
            let bytes = start as u32..assembler.out.bytes.len() as u32;
            // A form that shrinks as the distance grows could go back and forth for ever.
            if fits.is_err()
                || bytes.len() < branch.bytes.len()
                || !assembler.out.relocations.is_empty()
            {
                args[usize::from(branch.label)] = Arg::Label(distance);
                return Err(machine.misfit(branch.of, &args));
            }
            grew |= bytes.len() > branch.bytes.len();
            branch.bytes = bytes;
        }
        Ok(grew)
    }
}
