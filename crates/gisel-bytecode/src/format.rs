//! The `.gmt` file: a header and four sections. docs/format.md describes it.

use crate::codec::{Field, Reader, Scope, Writer};
use crate::description::Counts;
use crate::error::{Fault, LoadError, Result};
use crate::expr::Expr;
use crate::ops::{Key, Slot};
use crate::optional::Optional;
use crate::table::Contents;
use crate::tree::{Block, Tail, read_tree};
use crate::{HookDecl, Sources, TableKind};
use alloc::vec::Vec;
use byteorder::{ByteOrder, LittleEndian};
use core::ops::Range;
use gisel_ir::{Description, Intrinsic, Opcode, Target};

pub(crate) const VERSION: u32 = 2;
const MAGIC: &[u8; 4] = b"\x7fGMT";
const VERSION_AT: usize = 4;
const CHECKSUM_AT: usize = 8;
/// The kind and the length of each section, four bytes each. The checksum covers all from here on.
const KIND_AT: usize = 16;
const HEADER: usize = 36;
/// Hooks and expressions have 16-bit ids.
const MAX_POOL: usize = 1 << 16;

/// The size in bytes of each section of a table.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Sizes {
    /// The target description.
    pub target: usize,
    /// The declarations of hooks, and the names of expressions.
    pub names: usize,
    /// Expressions and the decision tree.
    pub code: usize,
    /// The rules' names, places and text.
    pub sources: usize,
}

/// A 64-bit checksum. Each step is one-to-one, so a change within one word always shows.
pub fn checksum(bytes: &[u8]) -> u64 {
    let mix =
        |state: u64, word: u64| (state ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29);
    let mut lanes = [1, 2, 3, 4];
    let stripes = bytes.chunks_exact(32);
    let rest = stripes.remainder().iter().map(|&byte| u64::from(byte));
    for stripe in stripes {
        for (lane, word) in lanes.iter_mut().zip(stripe.chunks_exact(8)) {
            *lane = mix(*lane, LittleEndian::read_u64(word));
        }
    }
    lanes.into_iter().chain(rest).fold(bytes.len() as u64, mix)
}

/// Makes the checksum of a file right, whatever the file holds.
pub fn reseal(file: &mut [u8]) {
    if let Some(covered) = file.get(KIND_AT..) {
        let sum = checksum(covered);
        LittleEndian::write_u64(&mut file[CHECKSUM_AT..], sum);
    }
}

/// Encodes a table. Only loading the result proves it valid.
pub fn encode(contents: &Contents, sources: Option<&Sources>) -> Vec<u8> {
    let section = |fill: &dyn Fn(&mut Writer)| {
        let mut out = Writer::default();
        fill(&mut out);
        out.bytes
    };
    let description = contents.target.description();
    let sections = [
        section(&|out| {
            description.write(out);
            description.write_optional(out);
        }),
        section(&|out| {
            contents.hooks.write(out);
            out.number(contents.exprs.len() as u64);
            contents.exprs.iter().for_each(|expr| expr.name.write(out));
        }),
        section(&|out| {
            out.intrinsics = intrinsics(description).zip(0..).collect();
            contents.exprs.iter().for_each(|expr| expr.write_nodes(out));
            contents.root.write(Scope::ROOT, out);
        }),
        section(&|out| {
            if let Some(sources) = sources {
                sources.write(out);
                sources.write_optional(out);
            }
        }),
    ];
    assemble(contents.kind, sections.each_ref().map(Vec::as_slice))
}

/// The bytes of code under each root opcode. What rules share counts for the first that has it.
pub(crate) fn bytes_by_root(contents: &Contents) -> Vec<(Opcode, usize)> {
    let Tail::Switch(Key::Opcode { inst: Slot::ROOT }, cases) = &contents.root.tail else {
        return Vec::new();
    };
    let mut out = Writer::default();
    out.intrinsics = intrinsics(contents.target.description()).zip(0..).collect();
    let measure = |(root, block): &(i64, Block)| {
        out.bytes.clear();
        block.write(Scope::ROOT, &mut out);
        (Opcode(*root as u16), out.bytes.len())
    };
    cases.iter().map(measure).collect()
}

fn assemble(kind: TableKind, sections: [&[u8]; 4]) -> Vec<u8> {
    let mut file = alloc::vec![0; HEADER];
    file[..VERSION_AT].copy_from_slice(MAGIC);
    LittleEndian::write_u32(&mut file[VERSION_AT..], VERSION);
    let [target, names, code, sources] = sections.map(|section| section.len() as u32);
    LittleEndian::write_u32_into(
        &[kind as u32, target, names, code, sources],
        &mut file[KIND_AT..],
    );
    sections.iter().for_each(|section| file.extend_from_slice(section));
    reseal(&mut file);
    file
}

fn intrinsics(description: &Description) -> impl Iterator<Item = Intrinsic> {
    description.intrinsics.iter().map(|name| Intrinsic::named(name))
}

/// Where each section lies in a file whose header and checksum are right.
#[derive(Clone)]
pub(crate) struct Layout {
    pub(crate) kind: TableKind,
    pub(crate) sections: [Range<usize>; 4],
}

impl Layout {
    pub(crate) fn of(file: &[u8]) -> Result<Layout> {
        let fail = |offset, fault| Err(LoadError { offset, fault });
        if file.is_empty() || !file.iter().zip(MAGIC).all(|(a, b)| a == b) {
            return fail(0, Fault::NotATable);
        }
        match file.get(VERSION_AT..CHECKSUM_AT).map(LittleEndian::read_u32) {
            Some(0) => return fail(VERSION_AT, Fault::Unknown("format version")),
            Some(version) if version > VERSION => return fail(VERSION_AT, Fault::Newer(version)),
            _ if file.len() < HEADER => return fail(file.len(), Fault::Truncated),
            _ => {}
        }
        let mut words = [0; 5];
        LittleEndian::read_u32_into(&file[KIND_AT..HEADER], &mut words);
        let [kind, lengths @ ..] = words;
        let mut end = HEADER;
        let sections = lengths.map(|length| {
            let start = end;
            end = end.saturating_add(length as usize);
            start..end
        });
        if file.len() < end {
            return fail(file.len(), Fault::Truncated);
        }
        if checksum(&file[KIND_AT..]) != LittleEndian::read_u64(&file[CHECKSUM_AT..]) {
            return fail(CHECKSUM_AT, Fault::Checksum);
        }
        if file.len() > end {
            return fail(end, Fault::Malformed("there are bytes after the last section"));
        }
        match kind {
            0 => Ok(Layout { kind: TableKind::Select, sections }),
            1 => Ok(Layout { kind: TableKind::Combine, sections }),
            _ => fail(KIND_AT, Fault::Unknown("table kind")),
        }
    }

    /// `file` without its sources. It keeps its own version, as the other sections are in that.
    pub(crate) fn stripped(&self, file: &[u8]) -> Vec<u8> {
        let mut file = file[..self.sections[3].start].to_vec();
        file[HEADER - 4..HEADER].fill(0);
        reseal(&mut file);
        file
    }

    fn enter<'a>(&self, input: &mut Reader<'a>, file: &'a [u8], section: usize) {
        let range = self.sections[section].clone();
        input.enter(&file[range.clone()], range.start);
    }

    /// Decodes and verifies all but the sources, and counts the rules.
    pub(crate) fn contents(&self, file: &[u8]) -> Result<(Contents, u32)> {
        let mut input = Reader::default();
        self.enter(&mut input, file, 0);
        let mut description = Description::read(&mut input);
        description.read_optional(&mut input);

        self.enter(&mut input, file, 1);
        input.hooks = input.count("hooks", MAX_POOL);
        let hooks: Vec<HookDecl> = input.items(input.hooks);
        let count = input.count("expressions", MAX_POOL);
        input.exprs = count;
        let named = |_| Expr { name: Field::read(&mut input), nodes: Vec::new() };
        let mut exprs: Vec<Expr> = (0..count).map(named).collect();

        self.enter(&mut input, file, 2);
        let intrinsics: Vec<_> = intrinsics(&description).collect();
        input.intrinsics = &intrinsics;
        exprs.iter_mut().for_each(|expr| expr.nodes = Expr::read_nodes(&mut input));
        let (root, rules) = read_tree(&mut input, self.kind, &hooks, &exprs);
        if self.kind == TableKind::Select && description.operand_kinds.is_empty() {
            description.operand_kinds = crate::operand_kinds::infer(&description, &root);
        }
        if self.kind == TableKind::Select {
            description.pointer_bits = crate::pointer_width::infer(&description, &root);
        }
        let contents =
            Contents { kind: self.kind, target: Target::new(description), hooks, exprs, root };
        input.finish().map(|()| (contents, rules))
    }

    pub(crate) fn sources(
        &self,
        file: &[u8],
        target: &Target,
        rules: usize,
    ) -> Result<Option<Sources>> {
        if self.sections[3].is_empty() {
            return Ok(None);
        }
        let mut input = Reader::default();
        self.enter(&mut input, file, 3);
        input.counts = Counts::of(target.description());
        let mut sources = Sources::read(&mut input);
        sources.read_optional(&mut input);
        input.require(sources.rules.len() == rules, "the sources are for another number of rules");
        input.finish().map(|()| Some(sources))
    }
}
