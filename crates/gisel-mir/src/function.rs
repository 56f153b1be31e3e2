//! One function of a `.mir` file: the function itself, and beside it what only its text needs.

mod built;
mod combine;
mod environment;
mod host;
mod partial;
mod variadic;

use crate::dialect::{Dialect, Signs};
use crate::error::Place;
use crate::module::Module;
use crate::names::{Names, UNNAMED};
use crate::read::{Header, Phrases};
use crate::text::{Cursor, Span};
use gisel_ir::{
    Environment, Inst, Intrinsic, Ir, Opcode, PhysReg, Reg, RegFlags, Standard, Target,
};
use rustc_hash::FxHashMap;
use std::ops::{Deref, DerefMut};
use std::{fmt, sync::Arc};

pub use built::Stage;

/// A machine function with its text: the ready-made host for selection and combining.
///
/// It dereferences to the [`gisel_ir::Function`] that holds its instructions. `%5` is `Reg(5)` and
/// `bb.2` is `Block(2)`. Named registers are numbered after the others. One that was built in memory
/// becomes a `Function` by `From` or [`assign`](Self::assign).
#[derive(Clone)]
pub struct Function {
    pub(crate) ir: gisel_ir::Function,
    /// For each register that was read. Those that passes make are declared.
    pub(crate) reg_states: Vec<RegState>,
    /// For each block that was read, by number.
    pub(crate) block_texts: Vec<BlockText>,
    /// The [`flow_version`](gisel_ir::Function::flow_version) for which those texts are right.
    pub(crate) flow_as_read: usize,
    /// The text of each access that was read, with its brackets.
    pub(crate) access_texts: Vec<Span>,
    /// The [`traits`](crate::names::traits) of all that selection has put in the output.
    pub(crate) output_traits: u8,
    /// Every flag that a virtual register was read with.
    pub(crate) reg_flags: RegFlags,
    pub(crate) pools: Pools,
    /// One for each instruction that was read. Those have the lowest numbers.
    pub(crate) sources: Vec<Source>,
    /// The document.
    pub(crate) text: String,
    /// The dialect of its file.
    pub(crate) file_dialect: Dialect,
    pub(crate) signs: Signs,
    pub(crate) header: Header,
    pub(crate) changes: Changes,
    pub(crate) names: Names,
    pub(crate) phrases: Phrases,
    pub(crate) module: Arc<Module>,
}

impl Deref for Function {
    type Target = gisel_ir::Function;

    #[inline(always)]
    fn deref(&self) -> &gisel_ir::Function {
        &self.ir
    }
}

impl DerefMut for Function {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut gisel_ir::Function {
        &mut self.ir
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum RegState {
    /// The function skips this number.
    Absent,
    Mentioned,
    /// Its class or bank is given, if only as `_`.
    Declared,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct BlockText {
    /// From `bb.` to the colon.
    pub(crate) label: Span,
    /// Of [`Pools::notes`].
    pub(crate) notes: Span,
    /// Whether it lists its successors, rather than leave them to be inferred.
    pub(crate) explicit_successors: bool,
    /// Its first mention as `%bb.`, if any.
    pub(crate) mention: Span,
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

/// What passes have done to the function's header.
#[derive(Clone, Default)]
pub(crate) struct Changes {
    pub(crate) selected: bool,
    /// Whether the result of a `COPY` is written with its type, although the function is selected.
    pub(crate) shows_copied_types: bool,
    pub(crate) failed: bool,
    /// Whether [`Function::reach`] has set what the header says.
    pub(crate) has_advanced: bool,
    pub(crate) call_frame_size: i64,
    constant_inputs: Vec<partial::ConstantInput>,
    /// The result and the input of each `G_TRUNC` from before a partial selection, sorted.
    truncations: Vec<(Reg, Reg)>,
}

/// What operands refer to by number.
#[derive(Clone, Default)]
pub(crate) struct Pools {
    pub(crate) opaque: Vec<Span>,
    /// Each named symbol that was read, as it was written, with its sigil.
    pub(crate) symbols: Vec<Span>,
    /// The `successors:` and `liveins:` lines of the blocks.
    pub(crate) notes: Vec<Span>,
    pub(crate) reg_names: FxHashMap<Reg, Span>,
}

impl Pools {
    fn clear(&mut self) {
        const KEPT_ROOM: usize = 56;
        self.opaque.clear();
        self.symbols.clear();
        self.notes.clear();
        self.reg_names.clear();
        // To clear or clone a map takes time for all its room, which a large function may have left.
        self.reg_names.shrink_to(KEPT_ROOM);
    }
}

impl Function {
    /// An empty function, which will number opcodes, registers and classes as `target` does.
    pub fn new(target: impl Into<Arc<Target>>) -> Function {
        let target = target.into();
        let mut ir = gisel_ir::Function::new(target.clone());
        ir.stop_tracking_uses();
        Function {
            ir,
            reg_states: Vec::new(),
            block_texts: Vec::new(),
            flow_as_read: 0,
            access_texts: Vec::new(),
            output_traits: 0,
            reg_flags: RegFlags::NONE,
            pools: Pools::default(),
            sources: Vec::new(),
            text: String::new(),
            file_dialect: Dialect::default(),
            signs: Signs::default(),
            header: Header::default(),
            changes: Changes::default(),
            names: Names::new(target),
            phrases: Phrases::default(),
            module: Arc::default(),
        }
    }

    /// Forgets the body, and all that passes have done.
    pub(crate) fn clear_body(&mut self) {
        self.ir.clear_body();
        self.reg_states.clear();
        self.block_texts.clear();
        self.flow_as_read = 0;
        self.access_texts.clear();
        (self.output_traits, self.reg_flags) = (0, RegFlags::NONE);
        self.pools.clear();
        self.sources.clear();
        (self.changes, self.signs) = Default::default();
        self.names.forget_foreign();
        self.header.body_is_read = false;
    }

    /// The function's name.
    pub fn name(&self) -> &str {
        self.ir.name()
    }

    /// The IR module of its file.
    pub fn module(&self) -> &Module {
        &self.module
    }

    /// The dialect in which it is written: the newer one if it shows that, and else its file's.
    #[inline]
    pub fn dialect(&self) -> Dialect {
        if self.signs.is_newer | self.has_kinds() { Dialect::Llvm23 } else { self.file_dialect }
    }

    /// Sets the dialect for a function that shows none, such as one that was built in memory.
    pub fn set_dialect(&mut self, dialect: Dialect) {
        self.file_dialect = dialect;
    }

    pub(crate) fn writes_short_subreg(&self) -> bool {
        self.dialect() == Dialect::Llvm23 && !self.signs.has_old_subreg
    }

    /// The name that the dialect has for `opcode`, if that is not the table's.
    #[inline]
    pub(crate) fn renamed(&self, opcode: Opcode) -> Option<&'static str> {
        let &(_, name) = Standard::RENAMED.iter().find(|renamed| renamed.0 == opcode)?;
        (self.dialect() == Dialect::Llvm23 && !self.signs.has_old_names).then_some(name)
    }

    /// The width of a pointer into an address space: the module's, and else the target's.
    pub fn pointer_bits(&self, address_space: u32) -> u32 {
        self.module.stated_pointer_bits(address_space).unwrap_or(self.target().pointer_bits())
    }

    /// The value of one of the IR function's attributes; empty for one such as `optsize`.
    pub fn attribute(&self, name: &str) -> Option<&str> {
        self.ir.attribute(name).or_else(|| self.module.ir.attribute(self.header.declaration?, name))
    }

    /// Whether it has `legalized: true`.
    pub fn is_legalized(&self) -> bool {
        self.header.legalized
    }

    /// Whether it has `regBankSelected: true`.
    pub fn has_banks(&self) -> bool {
        self.header.banks_selected
    }

    /// Records that a pass has legalized it, or has given it banks as well.
    pub fn reach(&mut self, stage: Stage) {
        self.header.legalized |= stage >= Stage::Legalized;
        self.header.banks_selected |= stage >= Stage::BanksSelected;
        self.changes.has_advanced = true;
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
    ///
    /// A function that was built in memory has no LLVM IR to fall back on, and is written as it is.
    pub fn mark_failed(&mut self) {
        if !self.header.is_built {
            self.clear_body();
        }
        self.changes.failed = true;
    }

    /// Takes these marks of liveness off the virtual registers, as a pass moves uses past each other.
    pub(crate) fn drop_marks(&mut self, marks: RegFlags) {
        if self.reg_flags.intersects(marks) {
            self.reg_flags = self.reg_flags.without(marks);
            self.ir.drop_reg_flags(marks);
        }
    }

    /// The name of an opcode, also of one that the target lacks.
    pub fn opcode_name(&self, opcode: Opcode) -> &str {
        self.renamed(opcode).unwrap_or_else(|| self.names.opcode_name(opcode))
    }

    /// The physical register with this name. One that the target lacks gets a number past the
    /// target's, as when it is read; `None` if the function has too many of those.
    pub fn physical_named(&mut self, name: &str) -> Option<PhysReg> {
        self.names.reg(name)
    }

    /// The name of a physical register, also of one that the target lacks.
    pub fn physical_name(&self, reg: PhysReg) -> &str {
        self.names.reg_name(reg)
    }

    /// The name of an intrinsic that the function or the target mentions.
    pub fn intrinsic_name(&self, intrinsic: Intrinsic) -> &str {
        self.name_of_intrinsic(intrinsic).unwrap_or(UNNAMED)
    }

    /// The first instruction with a `G_` opcode that the target lacks. A selector would pass it
    /// through as it does the target's own instructions, although no rule has taken it.
    pub fn unknown_generic(&self) -> Option<Inst> {
        self.names.has_foreign_generic().then_some(())?;
        self.insts().find(|inst| {
            let opcode = self.opcode(*inst);
            self.names.is_foreign(opcode) && self.names.is_generic(opcode)
        })
    }

    /// Whether `inst` was read, and has not been replaced since.
    pub(crate) fn is_as_read(&self, inst: Inst) -> bool {
        self.is_original(inst) && inst.index() < self.sources.len()
    }

    pub(crate) fn source(&self, inst: Inst) -> Source {
        self.sources.get(self.origin(inst).index()).copied().unwrap_or_default()
    }

    /// The line of the file that holds `inst`, or the instruction that it was made for. A function
    /// that was built in memory has no file, and gives the instruction's number, counted from 1.
    pub fn line(&self, inst: Inst) -> usize {
        if self.header.is_built {
            return inst.index() + 1;
        }
        self.header.body_line(&self.text) + self.source(inst).line as usize
    }

    /// That line, with its text.
    pub fn place(&self, inst: Inst) -> Place {
        if self.header.is_built {
            let text = self.inst_text(inst);
            return Place::on_line(&text, self.line(inst), 0..text.len());
        }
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
