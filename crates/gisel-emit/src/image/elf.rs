//! Writes an image as a relocatable ELF file.
//!
//! Sections are numbered in this order: the groups, the image's own, their relocations, and the tables
//! of symbols and names.

use super::sections::{Kind, Place, Section, SectionId};
use super::{Image, Symbol, Target};
use crate::EmitError;
use gisel_ir::unit::{Definition, Linkage, Visibility};
use object::write::elf::{FileHeader, Rel, SectionHeader, SectionIndex, Sym, SymbolIndex, Writer};
use object::{Endianness, elf};
use std::borrow::Cow;

/// An entry of the symbol table, before its name has an offset.
struct Entry<'a> {
    name: Cow<'a, str>,
    sym: Sym,
}

/// The symbol table, with the local symbols first. Entries count from 1.
#[derive(Default)]
struct Symbols<'a> {
    entries: Vec<Entry<'a>>,
    locals: u32,
    /// The entry of each section, of each of the image's symbols and of each group's signature.
    of_sections: Vec<u32>,
    of_symbols: Vec<u32>,
    of_groups: Vec<u32>,
    /// The entry for the first relocation that is half of a pair. The others follow.
    first_pair: u32,
}

impl<'a> Symbols<'a> {
    fn push(&mut self, name: impl Into<Cow<'a, str>>, sym: Sym) -> u32 {
        self.entries.push(Entry { name: name.into(), sym });
        self.entries.len() as u32
    }
}

/// A comdat that has sections.
struct Group {
    comdat: usize,
    members: Vec<SectionId>,
}

struct File<'a> {
    image: &'a Image<'a>,
    groups: Vec<Group>,
    /// For each of the image's sections, the number of that of its relocations.
    relocations: Vec<Option<u32>>,
}

impl Image<'_> {
    pub(crate) fn object(mut self) -> Result<Vec<u8>, EmitError> {
        self.add_line_tables()?;
        let mut groups: Vec<_> =
            (0..self.unit.comdats.len()).map(|comdat| Group { comdat, members: vec![] }).collect();
        for (at, section) in self.sections.list.iter().enumerate() {
            section
                .group
                .iter()
                .for_each(|group| groups[group.index()].members.push(SectionId(at)));
        }
        groups.retain(|group| !group.members.is_empty());
        let mut numbers = (1 + groups.len() + self.sections.list.len()) as u32..;
        let relocations =
            self.sections.list.iter().map(|it| it.fixups.first().and_then(|_| numbers.next()));
        let file = File { image: &self, groups, relocations: relocations.collect() };
        file.write().map_err(|error| EmitError::Object(error.to_string()))
    }
}

impl<'a> File<'a> {
    fn number(&self, section: SectionId) -> u32 {
        (1 + self.groups.len() + section.0) as u32
    }

    fn sym(&self, bind: elf::SymbolBind, kind: elf::SymbolType, place: Option<Place>) -> Sym {
        Sym {
            section: place.map(|it| self.number(it.section)),
            st_name: 0,
            st_info: elf::SymbolInfo::new(bind, kind),
            st_other: Default::default(),
            st_shndx: elf::SHN_UNDEF,
            st_value: place.map_or(0, |it| it.offset),
            st_size: 0,
        }
    }

    fn symbols(&self) -> Symbols<'a> {
        let (image, mut out) = (self.image, Symbols::default());
        let local =
            |kind, section, offset| self.sym(elf::STB_LOCAL, kind, Some(Place { section, offset }));
        if let Some(name) = image.unit.source_name.as_deref().filter(|name| !name.contains('\0')) {
            out.push(
                name,
                Sym { st_shndx: elf::SHN_ABS, ..self.sym(elf::STB_LOCAL, elf::STT_FILE, None) },
            );
        }
        let sections = (0..).map(SectionId).zip(&image.sections.list);
        out.of_sections =
            sections.clone().map(|(id, _)| out.push("", local(elf::STT_SECTION, id, 0))).collect();
        out.first_pair = out.entries.len() as u32 + 1;
        for (id, section) in sections {
            for pair in section.fixups.windows(2).filter(|pair| pair[1].to == Target::Pair) {
                out.push(".Lpair", local(elf::STT_NOTYPE, id, pair[0].offset));
            }
        }

        // A signature that names nothing of the unit's is a local symbol in the group's own section.
        let signature = |group: &Group| image.unit.comdats[group.comdat].name.as_str();
        let defined = |group: &Group| {
            let id = image.unit.find(signature(group))?;
            (image.unit[id].linkage != Linkage::Private).then_some(())?;
            image.symbols[id.index()].place.map(|_| id)
        };
        out.of_groups = vec![0; self.groups.len()];
        for (at, group) in self.groups.iter().enumerate().filter(|it| defined(it.1).is_none()) {
            let sym = Sym {
                section: Some(at as u32 + 1),
                ..self.sym(elf::STB_LOCAL, elf::STT_NOTYPE, None)
            };
            out.of_groups[at] = out.push(signature(group), sym);
        }
        out.of_symbols = vec![0; image.symbols.len()];
        for wants_local in [true, false] {
            out.locals = out.entries.len() as u32 + 1;
            for (at, symbol) in image.symbols.iter().enumerate() {
                let entry = self
                    .entry(symbol)
                    .filter(|it| (it.1.st_info.st_bind() == elf::STB_LOCAL) == wants_local);
                entry
                    .into_iter()
                    .for_each(|(name, sym)| out.of_symbols[at] = out.push(name(), sym));
            }
        }
        for (at, id) in self.groups.iter().map(defined).enumerate() {
            id.into_iter().for_each(|id| out.of_groups[at] = out.of_symbols[id.index()]);
        }
        out
    }

    /// An import or a private symbol has one only if something names it.
    fn entry(&self, symbol: &'a Symbol<'a>) -> Option<(impl Fn() -> Cow<'a, str>, Sym)> {
        let item = symbol.item;
        let linkage = item.map_or(Linkage::External, |item| item.linkage);
        let is_import = item.is_none_or(|item| item.definition == Definition::Imported);
        let is_private = linkage == Linkage::Private && !is_import;
        (symbol.is_named || !is_import && !is_private).then_some(())?;
        let bind = match linkage {
            Linkage::Weak => elf::STB_WEAK,
            Linkage::Private | Linkage::Internal if symbol.place.is_some() => elf::STB_LOCAL,
            _ => elf::STB_GLOBAL,
        };
        let kind = match item.map(|item| item.facts) {
            Some(facts) if facts.tls.is_some() => elf::STT_TLS,
            Some(facts) if !is_import && facts.function => elf::STT_FUNC,
            Some(_) if !is_import => elf::STT_OBJECT,
            _ => elf::STT_NOTYPE,
        };
        let mut sym = Sym { st_size: symbol.size, ..self.sym(bind, kind, symbol.place) };
        sym.st_other = sym.st_other.with_visibility(match item.map(|item| item.visibility) {
            Some(Visibility::Hidden) => elf::STV_HIDDEN,
            Some(Visibility::Protected) => elf::STV_PROTECTED,
            _ => elf::STV_DEFAULT,
        });
        if let Some(item) = item.filter(|item| matches!(item.definition, Definition::Common(_))) {
            (sym.st_shndx, sym.st_value) = (elf::SHN_COMMON, 1 << item.facts.align_log2);
        }
        // Linkers drop the names that start so.
        Some((
            move || {
                if is_private { format!(".L{}", symbol.name).into() } else { symbol.name.into() }
            },
            sym,
        ))
    }

    /// The numbers of a group's sections.
    fn members(&self, group: &Group) -> impl Iterator<Item = u32> {
        group
            .members
            .iter()
            .flat_map(|&id| [Some(self.number(id)), self.relocations[id.0]])
            .flatten()
    }

    fn write(&self) -> object::write::Result<Vec<u8>> {
        let (image, symbols, mut bytes) = (self.image, self.symbols(), Vec::new());
        let (sections, word) = (&image.sections.list, u64::from(image.machine.word()));
        let relocated = || (0..).map(SectionId).zip(sections).filter(|it| !it.1.fixups.is_empty());
        let relocation_names: Vec<_> =
            relocated().map(|it| format!(".rela{}", it.1.name)).collect();
        let mut out = Writer::new(Endianness::Little, word == 8, &mut bytes);

        out.reserve_file_header();
        out.reserve_null_section_index();
        let names = self.groups.iter().map(|_| ".group").chain(sections.iter().map(|it| &*it.name));
        // The last of them says that the code needs no executable stack.
        let names = names.chain(relocation_names.iter().map(|it| &**it)).chain([".note.GNU-stack"]);
        for _ in names.clone() {
            out.reserve_section_index();
        }
        let names: Vec<_> = names.map(|name| out.add_section_name(name.as_bytes())).collect();
        out.reserve_null_symbol_index();
        let mut symbol_names = Vec::with_capacity(symbols.entries.len());
        for Entry { name, sym } in &symbols.entries {
            out.reserve_symbol_index(sym.section.map(SectionIndex));
            symbol_names.push((!name.is_empty()).then(|| out.add_string(name.as_bytes())));
        }
        let symbol_table = out.reserve_symtab_section_index();
        if out.symtab_shndx_needed() {
            out.reserve_symtab_shndx_section_index();
        }
        out.reserve_strtab_section_index();
        out.reserve_shstrtab_section_index();

        let mut offsets: Vec<_> =
            self.groups.iter().map(|it| out.reserve_comdat(self.members(it).count())).collect();
        offsets.extend(
            sections.iter().map(|it| out.reserve(it.bytes.len() as u64, align_in_file(it))),
        );
        offsets.extend(relocated().map(|it| out.reserve_relocations(it.1.fixups.len(), true)));
        out.reserve_symtab();
        out.reserve_symtab_shndx();
        out.reserve_strtab()?;
        out.reserve_shstrtab()?;
        out.reserve_section_headers();

        out.write_file_header(&self.header())?;
        for group in &self.groups {
            out.write_align(4);
            let is_comdat = image.unit.comdats[group.comdat].deduplicate;
            out.write(&u32::from(is_comdat).to_le_bytes());
            self.members(group).for_each(|number| out.write_comdat_entry(SectionIndex(number)));
        }
        for section in sections {
            out.write_align(align_in_file(section));
            out.write(&section.bytes);
        }
        let mut pairs = symbols.first_pair..;
        for (_, section) in relocated() {
            out.write_align_relocation();
            for fixup in &section.fixups {
                let r_sym = match fixup.to {
                    Target::Symbol(id) => symbols.of_symbols[id.0],
                    Target::Section(id) => symbols.of_sections[id.0],
                    Target::Pair => pairs.next().unwrap_or(0),
                };
                let r_type = elf::RelocationType(fixup.elf_type);
                out.write_relocation(
                    true,
                    &Rel { r_offset: fixup.offset, r_sym, r_type, r_addend: fixup.addend },
                );
            }
        }
        out.write_null_symbol();
        for (entry, name) in symbols.entries.iter().zip(symbol_names) {
            out.write_symbol(&Sym { st_name: out.string_offset(name), ..entry.sym.clone() });
        }
        out.write_symtab_shndx();
        out.write_strtab();
        out.write_shstrtab();

        out.write_null_section_header();
        let mut placed = names.iter().copied().zip(offsets);
        for ((group, &symbol), (name, offset)) in
            self.groups.iter().zip(&symbols.of_groups).zip(&mut placed)
        {
            let count = self.members(group).count();
            out.write_comdat_section_header(name, symbol_table, SymbolIndex(symbol), offset, count);
        }
        for (section, (name, sh_offset)) in sections.iter().zip(&mut placed) {
            let sh_name = out.section_name_offset(Some(name));
            out.write_section_header(&SectionHeader {
                sh_name,
                sh_offset,
                ..section_header(section, word)
            });
        }
        for ((id, section), (name, sh_offset)) in relocated().zip(&mut placed) {
            out.write_section_header(&SectionHeader {
                sh_name: out.section_name_offset(Some(name)),
                sh_type: elf::SHT_RELA,
                sh_flags: elf::SHF_INFO_LINK | group_flag(section),
                sh_offset,
                sh_size: section.fixups.len() as u64 * 3 * word,
                sh_link: symbol_table.0,
                sh_info: self.number(id),
                sh_addralign: word,
                sh_entsize: 3 * word,
                sh_addr: 0,
            });
        }
        let (sh_name, sh_type) =
            (out.section_name_offset(names.last().copied()), elf::SHT_PROGBITS);
        out.write_section_header(&SectionHeader {
            sh_name,
            sh_type,
            sh_addralign: 1,
            ..Default::default()
        });
        out.write_symtab_section_header(symbols.locals);
        out.write_symtab_shndx_section_header();
        out.write_strtab_section_header();
        out.write_shstrtab_section_header();
        Ok(bytes)
    }

    fn header(&self) -> FileHeader {
        let (image, machine) = (self.image, self.image.machine);
        let of_code = image.functions().map(|(code, _)| code.elf_flags).reduce(|all, it| all | it);
        let retains = image.sections.list.iter().any(|section| section.retained);
        FileHeader {
            os_abi: if retains { elf::ELFOSABI_GNU } else { elf::ELFOSABI_NONE },
            abi_version: 0,
            e_type: elf::ET_REL,
            e_machine: elf::Machine(machine.records.elf_machine as u16),
            e_entry: 0,
            e_flags: elf::FileFlags(
                of_code.unwrap_or(machine.elf_flags(machine.usual_convention())),
            ),
        }
    }
}

/// No reader of the file needs more, whatever the section needs in memory.
fn align_in_file(section: &Section) -> u64 {
    1 << section.align_log2.min(4)
}

fn group_flag(section: &Section) -> elf::SectionFlags {
    if section.group.is_some() { elf::SHF_GROUP } else { Default::default() }
}

fn section_header(section: &Section, word: u64) -> SectionHeader {
    let (read, write) = (elf::SHF_ALLOC, elf::SHF_ALLOC | elf::SHF_WRITE);
    let (sh_type, flags, sh_entsize) = match section.kind {
        Kind::Text => (elf::SHT_PROGBITS, read | elf::SHF_EXECINSTR, 0),
        Kind::Debug => (elf::SHT_PROGBITS, Default::default(), 0),
        Kind::Constants | Kind::Unwind | Kind::Exceptions => (elf::SHT_PROGBITS, read, 0),
        Kind::Strings(width) => {
            (elf::SHT_PROGBITS, read | elf::SHF_MERGE | elf::SHF_STRINGS, width.into())
        }
        Kind::Relocated | Kind::Data => (elf::SHT_PROGBITS, write, 0),
        Kind::Zeros => (elf::SHT_NOBITS, write, 0),
        Kind::ThreadData => (elf::SHT_PROGBITS, write | elf::SHF_TLS, 0),
        Kind::ThreadZeros => (elf::SHT_NOBITS, write | elf::SHF_TLS, 0),
        Kind::Constructors => (elf::SHT_INIT_ARRAY, write, word),
        Kind::Destructors => (elf::SHT_FINI_ARRAY, write, word),
        Kind::Preinitializers => (elf::SHT_PREINIT_ARRAY, write, word),
        Kind::Note => (elf::SHT_NOTE, read, 0),
    };
    let retain = if section.retained { elf::SHF_GNU_RETAIN } else { Default::default() };
    SectionHeader {
        sh_type,
        sh_flags: flags | retain | group_flag(section),
        sh_size: section.size,
        sh_addralign: 1 << section.align_log2,
        sh_entsize,
        ..Default::default()
    }
}
