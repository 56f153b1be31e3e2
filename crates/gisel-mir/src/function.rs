//! One function in memory.
//!
//! What a pass touches for every instruction lies in three vectors of small records: instructions,
//! operands and registers. The rest is kept beside them, mostly as spans of the source text.

mod combine;
mod debug;
mod edit;
mod environment;
mod host;
mod partial;
mod phis;
mod variadic;

use crate::error::Place;
use crate::module::{GlobalId, Module, identity};
use crate::names::{Home, Names};
use crate::read::{Header, Phrases};
use crate::text::{Cursor, Span, unquote};
use gisel_vm::{
    Bank, Block, Class, Flags, Inst, MemAccess, Opcode, Operand, Reg, SymbolKind, Target, Type,
};
use rustc_hash::FxHashMap;
use std::{fmt, ops::Range, sync::Arc};

pub(crate) use environment::Changes;

/// No instruction, or no block.
pub(crate) const NONE: u32 = u32::MAX;

/// A machine function: the ready-made host for selection and combining.
///
/// `%5` is `Reg(5)` and `bb.2` is `Block(2)`. Named registers are numbered after the others.
#[derive(Clone)]
pub struct Function {
    pub(crate) insts: Vec<InstData>,
    pub(crate) operands: Vec<Operand>,
    /// Those of `operands` that are free for instructions that grow.
    spare: Range<usize>,
    pub(crate) regs: Vec<RegData>,
    /// Whether selection has made a register since it last replaced an instruction.
    has_fresh_regs: bool,
    /// By number. Numbers that the function skips have a default entry.
    pub(crate) blocks: Vec<BlockData>,
    pub(crate) layout: Vec<Block>,
    pub(crate) successors: Vec<Block>,
    pub(crate) accesses: Vec<Access>,
    /// The [`traits`](crate::names::traits) of all that selection has put in the output.
    pub(crate) output_traits: u8,
    /// Whether any operand was read with `killed`.
    pub(crate) has_kills: bool,
    pub(crate) pools: Pools,
    /// One for each instruction that was read. Those come first in `insts`.
    pub(crate) sources: Vec<Source>,
    /// For each later instruction, the entry of `sources` that it was made for.
    pub(crate) origins: Vec<u32>,
    /// The document, and then any text that passes have added.
    pub(crate) text: String,
    pub(crate) header: Header,
    pub(crate) changes: Changes,
    pub(crate) names: Names,
    pub(crate) phrases: Phrases,
    pub(crate) module: Arc<Module>,
}

#[derive(Clone, Copy)]
pub(crate) struct InstData {
    pub(crate) opcode: Opcode,
    /// Whether it is still as it was read, but for its operands.
    pub(crate) pristine: bool,
    pub(crate) access_count: u8,
    pub(crate) flags: Flags,
    pub(crate) first_operand: u32,
    pub(crate) operand_count: u32,
    pub(crate) first_access: u32,
    pub(crate) prev: u32,
    pub(crate) next: u32,
    /// [`NONE`] once it is removed.
    pub(crate) block: u32,
}

#[derive(Clone, Copy)]
pub(crate) struct RegData {
    pub(crate) ty: Type,
    pub(crate) def: u32,
    class: u16,
    bank: u8,
    pub(crate) state: RegState,
}

const _: () = assert!(size_of::<InstData>() == 32 && size_of::<RegData>() == 16);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum RegState {
    /// The function skips this number.
    Absent,
    Mentioned,
    /// Its class or bank is given, if only as `_`.
    Declared,
}

impl RegData {
    pub(crate) const ABSENT: RegData = RegData {
        ty: Type::NONE,
        def: NONE,
        class: u16::MAX,
        bank: u8::MAX,
        state: RegState::Absent,
    };

    #[inline]
    pub(crate) fn class(&self) -> Option<Class> {
        (self.class != u16::MAX).then_some(Class(self.class))
    }

    #[inline]
    pub(crate) fn bank(&self) -> Option<Bank> {
        (self.bank != u8::MAX).then_some(Bank(self.bank))
    }

    #[inline]
    pub(crate) fn home(&self) -> Home {
        self.class().map(Home::Class).or(self.bank().map(Home::Bank)).unwrap_or(Home::None)
    }

    #[inline]
    pub(crate) fn set_home(&mut self, home: Home, target: &Target) {
        let (class, bank) = match home {
            Home::None => (u16::MAX, None),
            Home::Bank(bank) => (u16::MAX, Some(bank)),
            Home::Class(class) => (class.0, target.class_bank(class)),
        };
        (self.class, self.bank) = (class, bank.map_or(u8::MAX, |bank| bank.0));
        self.state = RegState::Declared;
    }
}

#[derive(Clone, Copy)]
pub(crate) struct BlockData {
    pub(crate) first: u32,
    pub(crate) last: u32,
    /// Of [`Function::successors`].
    pub(crate) successors: Span,
    /// From `bb.` to the colon; empty if the block is not defined.
    pub(crate) label: Span,
    /// Of [`Pools::notes`].
    pub(crate) notes: Span,
    /// Whether it lists its successors, rather than leave them to be inferred.
    pub(crate) explicit_successors: bool,
}

impl BlockData {
    pub(crate) const ABSENT: BlockData = {
        let empty = Span { start: 0, end: 0 };
        BlockData {
            first: NONE,
            last: NONE,
            successors: empty,
            label: empty,
            notes: empty,
            explicit_successors: false,
        }
    };
}

#[derive(Clone, Copy)]
pub(crate) struct Access {
    pub(crate) facts: MemAccess,
    /// With its brackets.
    pub(crate) text: Span,
}

/// Where an instruction was read, and what follows its operands.
#[derive(Clone, Copy, Default)]
pub(crate) struct Source {
    pub(crate) start: u32,
    /// Counted from the first line of the body.
    pub(crate) line: u32,
    /// A bit for each operand that showed its type. The last stands for all the rest.
    pub(crate) typed: u32,
    /// Labels and the like, which stay with this instruction alone.
    pub(crate) marks: Span,
    /// What follows `debug-location`.
    pub(crate) location: Span,
}

#[derive(Clone)]
pub(crate) struct SymbolData {
    /// As it is written, with its sigil.
    pub(crate) text: Arc<str>,
    /// Whether its first byte is a sigil.
    has_sigil: bool,
    /// The name of one that is written in quotes.
    unquoted: Option<Box<str>>,
    pub(crate) global: Option<GlobalId>,
}

impl SymbolData {
    /// Without its sigil. That of a global is its [`identity`].
    pub(crate) fn name(&self) -> &str {
        self.unquoted.as_deref().unwrap_or_else(|| &self.text[self.has_sigil.into()..])
    }
}

/// What operands refer to by number.
#[derive(Clone, Default)]
pub(crate) struct Pools {
    pub(crate) opaque: Vec<Span>,
    /// Globals, external names, block addresses, labels and target indices.
    pub(crate) symbols: Vec<SymbolData>,
    symbol_ids: FxHashMap<Arc<str>, u32>,
    pub(crate) wide: Interned<u64>,
    pub(crate) masks: Interned<i32>,
    /// The `successors:` and `liveins:` lines of the blocks.
    pub(crate) notes: Vec<Span>,
    pub(crate) reg_names: FxHashMap<Reg, Span>,
}

/// Lists that are kept once, so that equal operands compare equal.
#[derive(Clone, Default)]
pub(crate) struct Interned<T> {
    lists: Vec<Arc<[T]>>,
    ids: FxHashMap<Arc<[T]>, u32>,
}

impl<T: Copy + Eq + std::hash::Hash> Interned<T> {
    pub(crate) fn add(&mut self, list: &[T]) -> u32 {
        self.ids.get(list).copied().unwrap_or_else(|| {
            let (list, id) = (Arc::<[T]>::from(list), self.lists.len() as u32);
            self.ids.insert(list.clone(), id);
            self.lists.push(list);
            id
        })
    }

    pub(crate) fn get(&self, id: u32) -> &[T] {
        self.lists.get(id as usize).map_or(&[], |list| list)
    }

    fn clear(&mut self) {
        self.lists.clear();
        self.ids.clear();
    }
}

impl Pools {
    /// The number of the symbol that is written as `text`.
    pub(crate) fn symbol(&mut self, kind: SymbolKind, text: &str, module: &Module) -> u32 {
        self.symbol_ids.get(text).copied().unwrap_or_else(|| {
            let has_sigil = matches!(kind, SymbolKind::Global | SymbolKind::External);
            let quoted = has_sigil && text.ends_with('"');
            let unquoted = quoted.then(|| match kind {
                SymbolKind::Global => identity(&text[1..]).into(),
                _ => unquote(&text[1..]).into(),
            });
            let mut data = SymbolData { text: text.into(), has_sigil, unquoted, global: None };
            data.global = module.global_id(data.name()).filter(|_| kind == SymbolKind::Global);
            let id = self.symbols.len() as u32;
            self.symbol_ids.insert(data.text.clone(), id);
            self.symbols.push(data);
            id
        })
    }

    fn clear(&mut self) {
        self.opaque.clear();
        self.symbols.clear();
        self.symbol_ids.clear();
        self.wide.clear();
        self.masks.clear();
        self.notes.clear();
        self.reg_names.clear();
    }
}

impl Function {
    /// An empty function, which will number opcodes, registers and classes as `target` does.
    pub fn new(target: impl Into<Arc<Target>>) -> Function {
        Function {
            insts: Vec::new(),
            operands: Vec::new(),
            spare: 0..0,
            regs: Vec::new(),
            has_fresh_regs: false,
            blocks: Vec::new(),
            layout: Vec::new(),
            successors: Vec::new(),
            accesses: Vec::new(),
            output_traits: 0,
            has_kills: false,
            pools: Pools::default(),
            sources: Vec::new(),
            origins: Vec::new(),
            text: String::new(),
            header: Header::default(),
            changes: Changes::default(),
            names: Names::new(target.into()),
            phrases: Phrases::default(),
            module: Arc::default(),
        }
    }

    /// Forgets the body, and all that passes have done.
    pub(crate) fn clear_body(&mut self) {
        self.insts.clear();
        self.operands.clear();
        self.spare = 0..0;
        self.regs.clear();
        self.blocks.clear();
        self.layout.clear();
        self.successors.clear();
        self.accesses.clear();
        (self.output_traits, self.has_kills) = (0, false);
        self.pools.clear();
        self.sources.clear();
        self.origins.clear();
        self.changes = Changes::default();
        self.names.forget_foreign();
        self.header.body_is_read = false;
    }

    /// The function's name.
    pub fn name(&self) -> &str {
        &self.header.name
    }

    /// The target whose numbers it uses.
    pub fn target(&self) -> &Target {
        &self.names.target
    }

    /// The IR module of its file.
    pub fn module(&self) -> &Module {
        &self.module
    }

    /// The value of one of the IR function's attributes; empty for one such as `optsize`.
    pub fn attribute(&self, name: &str) -> Option<&str> {
        self.module.attribute(self.header.declaration?, name)
    }

    /// Whether it has `legalized: true`.
    pub fn is_legalized(&self) -> bool {
        self.header.legalized
    }

    /// Whether it has `regBankSelected: true`.
    pub fn has_banks(&self) -> bool {
        self.header.banks_selected
    }

    /// Whether it came with `selected: true`, or selection has left no generic instruction.
    pub fn is_selected(&self) -> bool {
        self.header.selected || self.changes.selected
    }

    /// Whether it has `failedISel: true`.
    pub fn is_failed(&self) -> bool {
        self.header.failed || self.changes.failed
    }

    /// Undoes all that passes have done, and sets `failedISel: true`, so that llc compiles the
    /// function by SelectionDAG. It is written as it came, and holds no instructions until then.
    pub fn mark_failed(&mut self) {
        self.clear_body();
        self.changes.failed = true;
    }

    /// The first instruction of `block`.
    #[doc(hidden)]
    #[inline]
    pub fn first_inst(&self, block: Block) -> Option<Inst> {
        link(self.blocks[block.index()].first)
    }

    /// The instruction after `inst` in its block.
    #[inline]
    pub fn next_inst(&self, inst: Inst) -> Option<Inst> {
        link(self.insts[inst.index()].next)
    }

    /// The instructions of `block`, in order.
    pub fn block_insts(&self, block: Block) -> impl Iterator<Item = Inst> {
        std::iter::successors(self.first_inst(block), |&inst| self.next_inst(inst))
    }

    /// All the instructions, in the order in which they are written.
    pub fn insts(&self) -> impl Iterator<Item = Inst> {
        self.layout.iter().flat_map(|&block| self.block_insts(block))
    }

    /// The operands of `inst`.
    #[doc(hidden)]
    #[inline]
    pub fn operand_list(&self, inst: Inst) -> &[Operand] {
        let data = &self.insts[inst.index()];
        &self.operands[data.first_operand as usize..][..data.operand_count as usize]
    }

    /// The name of an opcode, also of one that the target lacks.
    pub fn opcode_name(&self, opcode: Opcode) -> &str {
        self.names.opcode_name(opcode)
    }

    /// The first instruction with a `G_` opcode that the target lacks. A selector would pass it
    /// through as it does the target's own instructions, although no rule has taken it.
    pub fn unknown_generic(&self) -> Option<Inst> {
        self.names.has_foreign_generic().then_some(())?;
        self.insts().find(|inst| {
            let opcode = self.insts[inst.index()].opcode;
            self.names.is_foreign(opcode) && self.names.is_generic(opcode)
        })
    }

    pub(crate) fn source(&self, inst: Inst) -> Source {
        self.sources.get(self.origin(inst) as usize).copied().unwrap_or_default()
    }

    #[inline]
    pub(crate) fn origin(&self, inst: Inst) -> u32 {
        inst.index().checked_sub(self.sources.len()).map_or(inst.0, |later| self.origins[later])
    }

    /// The line of the file that holds `inst`, or the instruction that it was made for.
    pub fn line(&self, inst: Inst) -> usize {
        self.header.body_line + self.source(inst).line as usize
    }

    /// That line, with its text.
    pub fn place(&self, inst: Inst) -> Place {
        let mut cursor = Cursor { text: &self.text, at: self.source(inst).start as usize };
        let (start, mut end) = (cursor.at, cursor.at);
        while let Ok(part) = cursor.balanced() {
            end = end.max(part.end as usize);
            if !cursor.eat(b',') && !cursor.eat_str("::") {
                break;
            }
        }
        Place::on_line(&self.text, self.line(inst), Span::new(start, end))
    }
}

#[inline]
pub(crate) fn link(inst: u32) -> Option<Inst> {
    (inst != NONE).then_some(Inst(inst))
}

/// Prints the function's document.
impl fmt::Display for Function {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = String::new();
        self.write(&mut text);
        f.write_str(&text)
    }
}

impl fmt::Debug for Function {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
