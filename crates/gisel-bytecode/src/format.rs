//! The `.gmt` file: a header and four sections. docs/format.md describes it.

use crate::codec::{Field, Reader, Scope, Writer, fill, list_of};
use crate::description::Counts;
use crate::error::{Fault, LoadError, Result};
use crate::expr::Expr;
use crate::index::{Index, NewIndex};
use crate::optional::Optional;
use crate::table::Contents;
use crate::tree::{Block, Shared, Verifier};
use crate::{HookDecl, Sources, TableKind};
use alloc::{borrow::Cow, vec::Vec};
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

/// The checksum with which an index ends. It leaves out the sources, which are most of a file.
fn checksum_to_run(sections: [&[u8]; 3]) -> u64 {
    checksum(sections.map(|section| checksum(section).to_le_bytes()).as_flattened())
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
    let mut code = Writer::default();
    code.intrinsics = intrinsics(description).zip(0..).collect();
    contents.exprs.iter().for_each(|expr| expr.write_nodes(&mut code));
    contents.root.write(Scope::ROOT, false, &mut code);

    let mut names = Writer::default();
    contents.hooks.write(&mut names);
    names.number(contents.exprs.len() as u64);
    contents.exprs.iter().for_each(|expr| expr.name.write(&mut names));
    // Without the kinds of operands, loading needs the whole tree to work them out.
    let has_index = contents.kind == TableKind::Select
        && contents.root.by_opcode().is_some()
        && !description.operand_kinds.is_empty();
    if has_index {
        code.index.write(crate::pointer_width::infer(description, &contents.root), &mut names);
    }
    let mut sections = [
        section(&|out| crate::description::write(description, out)),
        names.bytes,
        code.bytes,
        section(&|out| {
            if let Some(sources) = sources {
                sources.write(out);
                sources.write_optional(out);
            }
        }),
    ];
    if has_index {
        let at = sections[1].len() - 8;
        let sum = checksum_to_run([&sections[0], &sections[1][..at], &sections[2]]);
        LittleEndian::write_u64(&mut sections[1][at..], sum);
    }
    assemble(contents.kind, sections.each_ref().map(Vec::as_slice))
}

/// The bytes of code under each root opcode. What rules share counts for the first that has it.
pub(crate) fn bytes_by_root(contents: &Contents) -> Vec<(Opcode, usize)> {
    let cases = contents.root.by_opcode().unwrap_or_default();
    let mut out = Writer::default();
    out.intrinsics = intrinsics(contents.target.description()).zip(0..).collect();
    let measure = |(root, block): &(i64, Block)| {
        out.bytes.clear();
        block.write(Scope::ROOT, true, &mut out);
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

/// Compares a file with the checksum in its header.
pub(crate) fn check_sum(file: &[u8]) -> Result<()> {
    let is_right = checksum(&file[KIND_AT..]) == LittleEndian::read_u64(&file[CHECKSUM_AT..]);
    is_right.then_some(()).ok_or(LoadError { offset: CHECKSUM_AT, fault: Fault::Checksum })
}

/// What comes before the tree in a file.
pub(crate) struct Head {
    /// Its root has no rules.
    pub(crate) contents: Contents,
    /// The place of the tree in the file.
    tree: Range<usize>,
    pub(crate) index: Option<Index>,
}

impl Head {
    /// A reader at the start of the tree.
    pub(crate) fn reader<'a>(&'a self, file: &'a [u8]) -> Reader<'a> {
        let (mut input, Contents { target, hooks, exprs, .. }) =
            (Reader::default(), &self.contents);
        input.enter(&file[self.tree.clone()], self.tree.start);
        (input.counts, input.intrinsics) =
            (Counts::of(target.description()), &target.description().intrinsics);
        (input.hooks, input.exprs) = (hooks.len(), exprs.len());
        input
    }

    /// Decodes and verifies the whole tree, and counts its rules.
    pub(crate) fn tree(&self, file: &[u8]) -> Result<(Block, u32)> {
        let mut input = self.reader(file);
        let tree = Verifier::new(&mut input, &self.contents, &mut Shared::default()).tree();
        let is_counted = self.index.as_ref().is_none_or(|index| index.rules == tree.1);
        input.require(is_counted, "the index has another number of rules");
        input.finish().map(|()| tree)
    }

    /// Adds the tree, and what is worked out from that.
    pub(crate) fn with_tree(mut self, root: Block) -> Contents {
        if self.contents.kind == TableKind::Select
            && let Some(description) = self.contents.target.description_mut()
        {
            if description.operand_kinds.is_empty() {
                let kinds = crate::operand_kinds::infer(description, &root);
                fill(&mut description.operand_kinds, kinds);
            }
            description.pointer_bits = crate::pointer_width::infer(description, &root);
        }
        self.contents.root = root;
        self.contents
    }
}

/// Where each section lies in a file whose header is right.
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
        // Damage is the likelier cause of the faults below.
        let refuse = |offset, fault| check_sum(file).and(fail(offset, fault));
        if file.len() > end {
            return refuse(end, Fault::Malformed("there are bytes after the last section"));
        }
        match kind {
            0 => Ok(Layout { kind: TableKind::Select, sections }),
            1 => Ok(Layout { kind: TableKind::Combine, sections }),
            _ => refuse(KIND_AT, Fault::Unknown("table kind")),
        }
    }

    /// Whether the names end in the checksum of an index, and all but the sources agrees with it.
    #[cfg(feature = "std")]
    pub(crate) fn has_sound_index(&self, file: &[u8]) -> bool {
        let [target, names, code, _] = self.sections.clone().map(|range| &file[range]);
        names.split_last_chunk().is_some_and(|(names, &sum)| {
            checksum_to_run([target, names, code]) == u64::from_le_bytes(sum)
        })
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

    /// Decodes and verifies all but the tree and the sources.
    #[expect(clippy::ptr_arg, reason = "what is static is not copied")]
    pub(crate) fn head(&self, file: &Cow<'static, [u8]>) -> Result<Head> {
        let mut input = Reader::default();
        if let Cow::Borrowed(file) = *file {
            input.static_file = Some(file);
        }
        self.enter(&mut input, file, 0);
        let mut target = Target::default();
        target
            .description_mut()
            .into_iter()
            .for_each(|it| crate::description::read(it, &mut input));

        self.enter(&mut input, file, 1);
        let count = input.count("hooks", MAX_POOL);
        let hooks: Vec<HookDecl> = input.items(count);
        let count = input.count("expressions", MAX_POOL);
        let named = |_| Expr { name: Field::read(&mut input), nodes: Vec::new() };
        let mut exprs: Vec<Expr> = list_of(count, named);
        let index = (!input.is_at_end()).then(|| {
            match u32::read(&mut input) {
                NewIndex::TAG => {}
                tag => input.fail(Fault::NewerSection(tag)),
            }
            Index::read(&mut input)
        });
        if let Some((description, index)) = target.description_mut().zip(index.as_ref()) {
            description.pointer_bits = index.pointer_bits;
        }

        self.enter(&mut input, file, 2);
        exprs.iter_mut().for_each(|expr| expr.nodes = Expr::read_nodes(&mut input));
        let tree = input.skip(input.rest().len());
        let root = Block::default();
        let contents = Contents { kind: self.kind, target, hooks, exprs, root };
        input.finish().map(|()| Head { contents, tree, index })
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
