//! Chooses the section of each definition, and fills sections.

use super::Fixup;
use crate::EmitError;
use gisel_ir::unit::{ComdatId, Data, Item};
use rustc_hash::FxHashMap;
use std::ops::{Index, IndexMut};

/// The most bytes in a section that has contents, and in one that is all zeros.
const MAX_BYTES: u64 = i32::MAX as u64;
const MAX_ZEROS: u64 = 1 << 46;
pub(super) const TOO_LARGE: &str = "makes its section larger than 2 GB";

/// A place in [`Sections::list`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct SectionId(pub(super) usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Place {
    pub(super) section: SectionId,
    pub(super) offset: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Kind {
    Text,
    Constants,
    /// Strings with characters of so many bytes, which a linker may merge.
    Strings(u8),
    /// Constants that have addresses in them, which a loader may have to write.
    Relocated,
    Data,
    Zeros,
    ThreadData,
    ThreadZeros,
    Constructors,
    Destructors,
    Preinitializers,
    Note,
    Unwind,
    Exceptions,
    /// It is not loaded.
    Debug,
}

impl Kind {
    fn usual_name(self) -> &'static str {
        match self {
            Kind::Text => ".text",
            Kind::Constants => ".rodata",
            Kind::Strings(_) => ".rodata.str",
            Kind::Relocated => ".data.rel.ro",
            Kind::Data => ".data",
            Kind::Zeros => ".bss",
            Kind::ThreadData => ".tdata",
            Kind::ThreadZeros => ".tbss",
            Kind::Constructors => ".init_array",
            Kind::Destructors => ".fini_array",
            Kind::Preinitializers => ".preinit_array",
            Kind::Note => ".note",
            Kind::Unwind => ".eh_frame",
            Kind::Exceptions => ".gcc_except_table",
            Kind::Debug => ".debug",
        }
    }

    pub(super) fn is_zeros(self) -> bool {
        matches!(self, Kind::Zeros | Kind::ThreadZeros)
    }

    pub(super) fn is_per_thread(self) -> bool {
        matches!(self, Kind::ThreadData | Kind::ThreadZeros)
    }
}

pub(super) struct Section {
    pub(super) name: String,
    pub(super) kind: Kind,
    pub(super) group: Option<ComdatId>,
    /// Whether a linker must keep it although nothing refers to it.
    pub(super) retained: bool,
    pub(super) align_log2: u8,
    /// Empty if it is of zeros.
    pub(super) bytes: Vec<u8>,
    pub(super) size: u64,
    pub(super) fixups: Vec<Fixup>,
}

#[derive(Default)]
pub(super) struct Sections {
    pub(super) list: Vec<Section>,
    by_name: FxHashMap<(String, Option<ComdatId>, bool), SectionId>,
    /// Those with their kinds' usual names, which nearly every definition goes in.
    usual: Vec<(Kind, SectionId)>,
}

impl Sections {
    pub(super) fn for_function(&mut self, item: &Item) -> Result<SectionId, EmitError> {
        self.for_item(item, item.section.as_deref(), Kind::Text)
    }

    pub(super) fn for_data_of_function(&mut self, item: &Item) -> Result<SectionId, EmitError> {
        self.for_item(item, None, Kind::Constants)
    }

    pub(super) fn for_data(&mut self, item: &Item, data: &Data) -> Result<SectionId, EmitError> {
        let is_zero = data.is_zero();
        let has_addresses = data.relocations.iter().any(|it| it.minus.is_none());
        let is_plain = item.section.is_none() && item.comdat.is_none() && !item.retained;
        let width =
            data.string_width.filter(|&it| u32::from(it) >> item.facts.align_log2.min(31) != 0);
        let kind = match width.filter(|_| data.mergeable && is_plain) {
            _ if item.facts.tls.is_some() && is_zero && item.section.is_none() => Kind::ThreadZeros,
            _ if item.facts.tls.is_some() => Kind::ThreadData,
            _ if data.writable && is_zero && item.section.is_none() => Kind::Zeros,
            _ if data.writable => Kind::Data,
            _ if has_addresses => Kind::Relocated,
            Some(width) => Kind::Strings(width),
            None => Kind::Constants,
        };
        // Linkers and loaders know some sections by their names.
        let is_named = |known: &Kind| {
            let rest = item.section.as_ref().and_then(|it| it.strip_prefix(known.usual_name()));
            rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
        };
        let special = [Kind::Constructors, Kind::Destructors, Kind::Preinitializers, Kind::Note];
        let special =
            special.into_iter().chain([Kind::Zeros, Kind::ThreadZeros, Kind::Text]).find(is_named);
        if special.is_some_and(|it| {
            it.is_zeros() && !is_zero || it.is_per_thread() != kind.is_per_thread()
        }) {
            return Err(EmitError::symbol(item.name(), "does not suit the section that it names"));
        }
        self.for_item(item, item.section.as_deref(), special.unwrap_or(kind))
    }

    fn for_item(
        &mut self,
        item: &Item,
        name: Option<&str>,
        kind: Kind,
    ) -> Result<SectionId, EmitError> {
        let name = match name {
            Some(name) if name.contains('\0') => {
                return Err(EmitError::symbol(
                    item.name(),
                    "names a section with a zero character",
                ));
            }
            Some(name) => name.to_owned(),
            None if item.comdat.is_some() || item.retained => {
                format!("{}.{}", kind.usual_name(), item.name())
            }
            None => return Ok(self.usual(kind)),
        };
        let id = self.named(name, kind, item.comdat, item.retained);
        let section = &mut self[id];
        section.kind = match (section.kind, kind) {
            (old, new) if old == new => old,
            (Kind::Text, Kind::Constants) | (Kind::Constants, Kind::Text) => Kind::Text,
            (Kind::Constants, Kind::Relocated) | (Kind::Relocated, Kind::Constants) => {
                Kind::Relocated
            }
            (Kind::Data, Kind::Constants | Kind::Relocated)
            | (Kind::Constants | Kind::Relocated, Kind::Data) => Kind::Data,
            _ => {
                return Err(EmitError::symbol(
                    item.name(),
                    "does not suit what else is in its section",
                ));
            }
        };
        Ok(id)
    }

    pub(super) fn usual(&mut self, kind: Kind) -> SectionId {
        if let Some(&(_, id)) = self.usual.iter().find(|it| it.0 == kind) {
            return id;
        }
        let name = match kind {
            Kind::Strings(width) => format!("{}{width}.{width}", kind.usual_name()),
            _ => kind.usual_name().into(),
        };
        let id = self.push(name, kind, None, false);
        self.usual.push((kind, id));
        id
    }

    pub(super) fn for_debugger(&mut self, name: &str) -> SectionId {
        self.named(name.into(), Kind::Debug, None, false)
    }

    /// The list of constructors or destructors of one priority.
    pub(super) fn for_initializer(
        &mut self,
        kind: Kind,
        priority: u16,
        group: Option<ComdatId>,
    ) -> SectionId {
        let name = match priority {
            u16::MAX => kind.usual_name().into(),
            _ => format!("{}.{priority:05}", kind.usual_name()),
        };
        self.named(name, kind, group, false)
    }

    fn named(
        &mut self,
        name: String,
        kind: Kind,
        group: Option<ComdatId>,
        retained: bool,
    ) -> SectionId {
        let key = (name, group, retained);
        if let Some(&id) = self.by_name.get(&key) {
            return id;
        }
        let id = self.push(key.0.clone(), kind, group, retained);
        self.by_name.insert(key, id);
        id
    }

    fn push(
        &mut self,
        name: String,
        kind: Kind,
        group: Option<ComdatId>,
        retained: bool,
    ) -> SectionId {
        let (bytes, fixups) = (Vec::new(), Vec::new());
        self.list.push(Section {
            name,
            kind,
            group,
            retained,
            align_log2: 0,
            bytes,
            size: 0,
            fixups,
        });
        SectionId(self.list.len() - 1)
    }

    /// Adds `size` bytes that start with `bytes`, unless the section would be too large. `padding` fills
    /// all else.
    pub(super) fn append(
        &mut self,
        id: SectionId,
        bytes: &[u8],
        size: u64,
        align_log2: u8,
        padding: u8,
    ) -> Option<Place> {
        let section = &mut self[id];
        let offset =
            section.size.checked_next_multiple_of(1_u64.checked_shl(align_log2.into())?)?;
        let most = if section.kind.is_zeros() { MAX_ZEROS } else { MAX_BYTES };
        section.size =
            offset.checked_add(size.max(bytes.len() as u64)).filter(|&end| end <= most)?;
        section.align_log2 = section.align_log2.max(align_log2);
        if !section.kind.is_zeros() {
            section.bytes.resize(offset as usize, padding);
            section.bytes.extend_from_slice(bytes);
            section.bytes.resize(section.size as usize, padding);
        }
        Some(Place { section: id, offset })
    }
}

impl Index<SectionId> for Sections {
    type Output = Section;

    fn index(&self, id: SectionId) -> &Section {
        &self.list[id.0]
    }
}

impl IndexMut<SectionId> for Sections {
    fn index_mut(&mut self, id: SectionId) -> &mut Section {
        &mut self.list[id.0]
    }
}
