//! A module's text, and an index of what it defines.
//!
//! One pass over the lines finds where each *entity* starts: a global, a type, a group of attributes,
//! a node of metadata. An entity reaches to the start of the next, and is parsed when it is first asked
//! about. So a module that is only consulted, as in a `.mir` file, costs little and may hold anything.

pub(crate) mod attributes;
pub(crate) mod header;
pub(crate) mod locations;
mod metadata;
mod scan;

use crate::cursor::{Cursor, identity, place_of_token};
use crate::error::{Error, ErrorKind, Fault, Place, Result};
use crate::layout::DataLayout;
use crate::limits::MAX_TEXT_BYTES;
use crate::types::IrType;
use attributes::Attribute;
use gisel_ir::{Global, Platform, Type};
use header::Header;
use rustc_hash::FxHashMap;
use std::{fmt, sync::OnceLock};

/// The text of a module of LLVM IR, with an index.
#[derive(Clone)]
pub struct Module {
    text: String,
    /// Where the module ends in that.
    end: usize,
    /// Where each entity starts, in order.
    starts: Vec<u32>,
    /// With where it is written, unless it was [set](Self::set_triple).
    triple: Option<(String, Option<usize>)>,
    pub(crate) layout: DataLayout,
    /// The type of a pointer into address space 0.
    pub(crate) pointer: Type,
    pub(crate) flags: Vec<metadata::Flag>,
    pub(crate) globals: Vec<Declaration>,
    /// By [`identity`], as are the types.
    global_ids: FxHashMap<Box<str>, GlobalId>,
    types: FxHashMap<Box<str>, Entity<IrType>>,
    groups: FxHashMap<u64, Entity<Result<Vec<Attribute>>>>,
    /// By number: where each node of metadata starts, after its `!`; 0 if there is none.
    nodes: Vec<u32>,
    /// The same for numbers that are too large for that.
    far_nodes: FxHashMap<u64, u32>,
    /// The numbers of the nodes of two kinds of debug information.
    compile_units: Vec<u64>,
    files: Vec<u64>,
    /// The entities that none of the above holds, and the lines that start none.
    pub(crate) others: Vec<usize>,
    /// The first entity whose name an earlier one has.
    pub(crate) redefinition: Option<usize>,
}

/// A variable, an alias or a function of a [`Module`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct GlobalId(pub(crate) u32);

impl GlobalId {
    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }
}

/// Where a definition starts, after its name, and what it says once it is parsed.
#[derive(Clone)]
struct Entity<T> {
    at: usize,
    parsed: OnceLock<T>,
}

impl<T> Entity<T> {
    fn new(at: usize) -> Entity<T> {
        Entity { at, parsed: OnceLock::new() }
    }
}

#[derive(Clone)]
pub(crate) struct Declaration {
    /// Where its name is written, with the sigil.
    pub(crate) name_at: usize,
    pub(crate) keyword: Keyword,
    entity: Entity<Box<Header>>,
}

/// What starts the line of a global.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Keyword {
    /// Its name, as for a variable or an alias.
    None,
    Declare,
    Define,
}

impl Module {
    /// Indexes `text`. Its faults show when a [`Translator`](crate::Translator) reads it.
    pub fn new(text: String) -> std::result::Result<Module, Error> {
        Module::check_start(text.as_bytes())?;
        if text.len() > MAX_TEXT_BYTES {
            return Err(Fault::limit("a module", MAX_TEXT_BYTES, "bytes").within(""));
        }
        let start = if text.starts_with('\u{feff}') { '\u{feff}'.len_utf8() } else { 0 };
        let end = text.len();
        Ok(Module::within(text, start..end))
    }

    /// Refuses a file that starts as bitcode does.
    pub fn check_start(bytes: &[u8]) -> std::result::Result<(), Error> {
        if !bytes.starts_with(b"BC\xc0\xde") && !bytes.starts_with(b"\xde\xc0\x17\x0b") {
            return Ok(());
        }
        let fault =
            Fault::new(ErrorKind::Syntax, "this is LLVM bitcode, and gisel reads only text");
        let help =
            "run `llvm-dis` on it, or compile with `clang -S -emit-llvm` or `rustc --emit=llvm-ir`";
        Err(fault.with_help(help).within(""))
    }

    /// The text.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The target triple.
    pub fn triple(&self) -> Option<&str> {
        Some(&self.triple.as_ref()?.0)
    }

    /// Where the target triple is written.
    pub fn triple_place(&self) -> Option<Place> {
        let mut place = self.place(self.triple.as_ref()?.1?);
        place.range = place.range.start + 1..place.range.end.max(place.range.start + 2) - 1;
        Some(place)
    }

    /// Gives it another triple, which also decides the layout if the text gives none.
    pub fn set_triple(&mut self, triple: &str) {
        self.triple = Some((triple.into(), None));
        self.settle_layout();
    }

    /// Says how wide a pointer is, if neither the layout nor the triple does.
    pub fn set_default_pointer_bits(&mut self, bits: u32) {
        if !self.states_pointer_bits() {
            self.layout.default_pointers(bits);
            self.settle_layout();
        }
    }

    fn settle_layout(&mut self) {
        if let Some((triple, _)) = &self.triple {
            self.layout.default_from(triple);
        }
        self.pointer = Type::pointer(0, self.pointer_bits(0));
        self.types.values_mut().for_each(|entity| _ = entity.parsed.take());
        self.globals.iter_mut().for_each(|global| _ = global.entity.parsed.take());
    }

    /// The width of a pointer into an address space; 64 if the module does not say.
    pub fn pointer_bits(&self, address_space: u32) -> u32 {
        self.layout.pointer(address_space).0
    }

    /// Whether the layout or the triple says how wide a pointer is.
    pub fn states_pointer_bits(&self) -> bool {
        self.layout.states_pointers()
    }

    /// What it is compiled for.
    pub fn platform(&self) -> Platform<'_> {
        Platform::new(self.triple(), self.pointer.element_bits(), self.layout.big_endian)
    }

    /// The global whose name has this [`identity`].
    #[inline]
    pub fn global_id(&self, identity: &str) -> Option<GlobalId> {
        self.global_ids.get(identity).copied()
    }

    /// What code may assume of a global.
    pub fn facts(&self, global: GlobalId) -> Global {
        self.partial_header(global).facts
    }

    /// The value of one of a function's attributes; empty for one such as `optsize`.
    pub fn attribute(&self, function: GlobalId, name: &str) -> Option<&str> {
        let mut attributes = self.attributes_of(self.partial_header(function).function()?);
        Some(&attributes.find(|attribute| *attribute.name == *name)?.value)
    }

    /// A function's calling convention, unless it is C's.
    pub fn calling_convention(&self, function: GlobalId) -> Option<&str> {
        Some(&self.partial_header(function).function()?.convention.as_ref()?.0)
    }

    /// Whether a function has a personality, as one with a landing pad must.
    pub fn has_personality(&self, function: GlobalId) -> bool {
        self.partial_header(function).function().is_some_and(|it| it.personality.is_some())
    }

    /// Whether any function has a body.
    pub fn defines_functions(&self) -> bool {
        self.globals.iter().any(|global| global.keyword == Keyword::Define)
    }

    /// Whether a type has a name with this [`identity`].
    pub fn has_type(&self, identity: &str) -> bool {
        self.types.contains_key(identity)
    }

    pub(crate) fn place(&self, at: usize) -> Place {
        place_of_token(&self.text, at)
    }

    /// Where the entity ends that `at` lies in.
    pub(crate) fn entity_end(&self, at: usize) -> usize {
        let next = self.starts.partition_point(|&start| start as usize <= at);
        self.starts.get(next).map_or(self.end, |&start| start as usize)
    }

    /// A cursor from `at` to the end of the entity that holds the byte before.
    pub(crate) fn cursor_after(&self, at: usize) -> Cursor<'_> {
        Cursor::new(&self.text[..self.entity_end(at - 1)], at)
    }

    /// A cursor from `at` to the end of its entity.
    pub(crate) fn cursor(&self, at: usize) -> Cursor<'_> {
        Cursor::new(&self.text[..self.entity_end(at)], at)
    }

    /// Reads the name of a global.
    #[inline]
    pub(crate) fn read_global(&self, c: &mut Cursor<'_>) -> Result<GlobalId> {
        let (at, name) = (c.at, c.name_after(b'@')?);
        self.global_id(&identity(name))
            .ok_or_else(|| Fault::malformed(format!("`@{name}` is not declared")).at(at))
    }

    #[inline]
    pub(crate) fn header(&self, global: GlobalId) -> Result<&Header> {
        let header = self.partial_header(global);
        header.fault.clone().map_or(Ok(header), Err)
    }

    /// As much of it as can be read.
    #[inline]
    pub(crate) fn partial_header(&self, global: GlobalId) -> &Header {
        let declaration = &self.globals[global.index()];
        let parse =
            || Box::new(self.read_header(declaration, self.cursor_after(declaration.entity.at)));
        declaration.entity.parsed.get_or_init(parse)
    }

    pub(crate) fn named_type(&self, name: &str, depth: usize) -> Result<IrType> {
        let entity = self.types.get(&*identity(name));
        self.type_of(
            entity.ok_or_else(|| Fault::malformed(format!("the type `%{name}` is not defined")))?,
            depth,
        )
    }

    /// A type that holds itself would enter `get_or_init` twice. A failure ends the whole question, so
    /// only answers need to be kept.
    fn type_of(&self, entity: &Entity<IrType>, depth: usize) -> Result<IrType> {
        if let Some(ty) = entity.parsed.get() {
            return Ok(ty.clone());
        }
        let mut c = self.cursor_after(entity.at);
        let ty = self.nested_type(&mut c, depth + 1)?;
        c.expect_end()?;
        Ok(entity.parsed.get_or_init(|| ty).clone())
    }

    /// Parses all the named types and groups of attributes, in the order of the text.
    pub(crate) fn check_types_and_groups(&self) -> Result<()> {
        let mut types = Vec::from_iter(self.types.values());
        types.sort_unstable_by_key(|entity| entity.at);
        types.into_iter().try_for_each(|entity| self.type_of(entity, 0).map(drop))?;
        let mut groups = Vec::from_iter(self.group_numbers());
        groups.sort_unstable();
        groups.into_iter().try_for_each(|number| self.group(number).map(drop))
    }
}

/// A module with no text.
impl Default for Module {
    fn default() -> Module {
        Module::within(String::new(), 0..0)
    }
}

impl fmt::Debug for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Module({:?}, {} globals)", self.triple(), self.globals.len())
    }
}
