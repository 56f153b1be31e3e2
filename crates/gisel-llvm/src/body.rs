//! Translates the body of one function.
//!
//! The text is read once, and each instruction goes to the builder as it is read. Three things wait for
//! the end: the inputs of phis, which may be defined later; switches, whose default may turn out to be
//! `unreachable`; and [deferred](deferred) values that nothing has asked for, which are never made.

mod calls;
mod control;
mod deferred;
mod exceptions;
pub(crate) mod intrinsics;
mod memory;
mod operations;
mod values;

use crate::cursor::Cursor;
use crate::error::{Error, Fault, Place, Result};
use crate::limits::{INSTRUCTIONS_PER_BYTE, MAX_INSTRUCTIONS};
use crate::module::Module;
use crate::module::header::FunctionHeader;
use crate::translator::{Body, Translator, settings::is_passed_on};
use calls::{CallKind, Called};
use control::Pending;
use gisel_ir::builder::FunctionBuilder;
use gisel_ir::{Environment, Function, Inst};
use std::fmt;
use values::{Local, Values};

/// How many of each hundred entries of a jump table must be cases, where size matters.
const SMALL_TABLE_DENSITY: u8 = 40;

/// Translates functions one after another, and keeps its memory between them.
pub struct Worker<'t> {
    translator: &'t Translator<'t>,
    values: Values<'t>,
    pending: Pending,
    /// For each instruction of the last function's text: the first that was made for it, and its offset.
    places: Vec<(Inst, u32)>,
    spare: Option<Function>,
}

/// The state of one function's translation.
struct Reader<'w, 't> {
    translator: &'t Translator<'t>,
    module: &'t Module,
    header: &'t FunctionHeader,
    c: Cursor<'t>,
    b: FunctionBuilder,
    values: &'w mut Values<'t>,
    pending: &'w mut Pending,
    places: &'w mut Vec<(Inst, u32)>,
    /// How many instructions and lanes it may become.
    budget: usize,
    makes_tail_calls: bool,
    /// The bits of the widest vector that it exchanges with what may be another compiler's code.
    widest_vector: u64,
    /// The `!dbg` of the instruction that is being read.
    debug_node: Option<u64>,
}

impl<'t> Worker<'t> {
    pub(crate) fn new(translator: &'t Translator<'t>) -> Worker<'t> {
        let (values, pending) = (Values::new(translator), Pending::default());
        Worker { translator, values, pending, places: Vec::new(), spare: None }
    }

    /// Gives the function in generic instructions, with its attributes and the module's flags.
    pub fn translate(&mut self, body: Body) -> std::result::Result<Function, Error> {
        self.build(body).map_err(|fault| fault.within(self.translator.module.text()))
    }

    /// Takes a function that has served its purpose, to build the next in its memory.
    pub fn recycle(&mut self, function: Function) {
        self.spare =
            Some(function).filter(|it| std::ptr::eq(it.target(), &*self.translator.target));
    }

    /// Where the text is that an instruction of the last function was made for. Ask about the
    /// [origin](Function::origin) of one that a later stage has made.
    pub fn place(&self, inst: Inst) -> Option<Place> {
        Some(self.translator.module.place(self.offset(inst)?))
    }

    fn offset(&self, inst: Inst) -> Option<usize> {
        let at = self.places.partition_point(|place| place.0 <= inst).checked_sub(1)?;
        Some(self.places[at].1 as usize)
    }

    fn build(&mut self, body: Body) -> Result<Function> {
        let (translator, module) = (self.translator, self.translator.module);
        let name_at = module.globals[body.global.index()].name_at;
        let header = module.header(body.global)?.function();
        let Some((header, body_at)) = header.and_then(|it| Some((it, it.body_at?))) else {
            return Err(Fault::malformed("this function has no body").at(name_at));
        };
        let spare = self.spare.take().unwrap_or_else(|| Function::new(translator.target.clone()));
        let mut b = FunctionBuilder::reusing(translator.unit[body.item()].name(), spare);
        b.set_platform(module.platform());
        if let Some(&(_, abi)) = translator.flags.iter().find(|flag| flag.0 == "target-abi") {
            b.set_abi(abi).map_err(|error| Fault::from(error).at(name_at))?;
        }
        let mut attributes = Vec::new();
        for attribute in module.attributes_of(header) {
            attributes
                .extend(is_passed_on(attribute)?.then_some((&*attribute.name, &*attribute.value)));
        }
        if attributes.contains(&("no-jump-tables", "true")) {
            b.set_table_density(u8::MAX);
        } else if attributes.iter().any(|it| matches!(it.0, "optsize" | "minsize")) {
            b.set_table_density(SMALL_TABLE_DENSITY);
        }

        self.values.reset(body.global, body.bytes());
        self.pending.clear();
        self.places.clear();
        self.places.push((b.next_inst(), name_at as u32));
        let Worker { values, pending, places, .. } = self;
        let (c, budget) =
            (module.cursor(body_at), MAX_INSTRUCTIONS + INSTRUCTIONS_PER_BYTE * body.bytes());
        let has = |name: &str| attributes.iter().any(|it| it.0 == name && it.1 != "false");
        let text = &module.text().as_bytes()[body_at..][..body.bytes()];
        let mentions = |word: &str| memchr::memmem::find(text, word.as_bytes()).is_some();
        // `longjmp` needs the frame that called `setjmp`.
        let returns_twice =
            translator.returning_twice.iter().any(|&it| mentions(translator.unit[it].name()));
        let makes_tail_calls = !has("disable-tail-calls") && !has("optnone") && !returns_twice;
        // A function that has no object on its stack has no buffer to overrun.
        let is_protected = has("sspreq") || (has("ssp") || has("sspstrong")) && mentions("alloca");
        let debug_node = module.partial_header(body.global).debug_node;
        let mut reader = Reader {
            translator,
            module,
            header,
            c,
            b,
            values,
            pending,
            places,
            budget,
            makes_tail_calls,
            widest_vector: 0,
            debug_node,
        };
        reader.function(body, is_protected).map_err(|fault| fault.at(name_at))?;
        let widest_vector = reader.widest_vector;
        let mut function =
            reader.b.finish().map_err(|error| self.fault_of_whole(error, name_at))?;

        attributes.into_iter().for_each(|(name, value)| function.set_attribute(name, value));
        if widest_vector > 0 {
            function.set_attribute("min-legal-vector-width", &widest_vector.to_string());
        }
        translator.flags.iter().for_each(|(name, value)| function.set_module_flag(name, value));
        if !function.jump_tables().is_empty() {
            function.set_setting("jumpTable.kind", "label-difference32");
        }
        Ok(function)
    }

    /// What the builder finds once it has the whole flow graph, in the terms of LLVM IR.
    fn fault_of_whole(&self, error: gisel_ir::builder::BuildError, name_at: usize) -> Fault {
        use gisel_ir::builder::Misuse;
        let in_block = self.values.block_offset(error.block());
        let (message, at) = match error.kind() {
            Misuse::Phi => ("a phi of this block lacks an input for a predecessor", in_block),
            Misuse::NotDominated | Misuse::Undefined(_) => {
                ("this block uses a value whose definition does not dominate it", in_block)
            }
            _ => return Fault::from(error).at(in_block.unwrap_or(name_at)),
        };
        Fault::malformed(message).at(at.unwrap_or(name_at))
    }
}

impl fmt::Debug for Worker<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Worker({:?})", self.translator)
    }
}

impl Reader<'_, '_> {
    fn function(&mut self, body: Body, is_protected: bool) -> Result<()> {
        self.locate(self.b.next_inst());
        self.parameters(body)?;
        if is_protected {
            self.b.protect_stack()?;
        }
        self.c.expect(b'{')?;
        self.block(true)?;
        while !self.c.eat(b'}') {
            if self.c.eat_word("uselistorder") {
                while !self.c.is_done() && self.c.peek() != b'}' {
                    self.c.skip()?;
                }
            } else {
                self.block(false)?;
            }
        }
        self.c.expect_end()?;
        self.values.check_all_defined()?;
        self.values.label_blocks(&mut self.b)?;
        self.finish_switches()?;
        self.finish_phis()
    }

    fn block(&mut self, is_entry: bool) -> Result<()> {
        let (at, mut after) = (self.c.at, self.c);
        let id = match self.values.read_name(&mut after, 0) {
            Some(id) if after.eat(b':') => {
                self.c = after;
                id
            }
            _ => self.values.next_unnamed(),
        };
        let block =
            self.values.begin_block(&mut self.b, id, at, is_entry).map_err(|it| it.at(at))?;
        self.values.blocks[block].is_unreachable = { self.c }.eat_word("unreachable");
        loop {
            let (at, first) = (self.c.at, self.b.next_inst());
            self.places.push((first, at as u32));
            let is_last = self.instruction().map_err(|fault| fault.at(at))?;
            self.locate(first);
            if is_last {
                return Ok(());
            }
        }
    }

    /// Gives the place of the last `!dbg` to the instructions from `first` on. Line 0 is that of merged code.
    #[inline]
    fn locate(&mut self, first: Inst) {
        if let Some(node) = self.debug_node.take()
            && !self.translator.files.is_empty()
            && let location @ Some(_) =
                self.module.location(node, &self.translator.files, &mut self.values.locations, 0)
        {
            self.b.set_location_from(first, location);
        }
    }

    /// Translates one instruction, and tells whether it ends its block.
    #[inline]
    fn instruction(&mut self) -> Result<bool> {
        while self.c.peek() == b'#' {
            // A record of debug information.
            self.c.name(1)?;
            self.c.skip_arguments()?;
        }
        let mut name = None;
        if self.c.peek() == b'%' {
            name = Some(self.values.read_local(&mut self.c)?);
            self.c.expect(b'=')?;
        }
        let (before, opcode) = (self.c, self.c.word());
        let result = match opcode {
            "load" => self.load()?,
            "getelementptr" => self.element_address()?,
            "store" => self.store()?,
            "icmp" | "fcmp" => self.compare(opcode == "fcmp")?,
            "phi" => self.phi()?,
            "call" | "tail" | "notail" | "musttail" | "invoke" => {
                let kind = match opcode {
                    "tail" => CallKind::Tail,
                    "musttail" => CallKind::MustTail,
                    "invoke" => CallKind::Invoke,
                    _ => CallKind::Plain,
                };
                if opcode.ends_with("tail") {
                    self.c.expect_word("call")?;
                }
                match self.call(kind, name)? {
                    Called::Returns(result) => result,
                    Called::Jumps(result, to) => {
                        self.name_result(name, result)?;
                        return Ok(self.b.jump(to).map(|()| true)?);
                    }
                    Called::Leaves => {
                        // A debugger shows the line of the call, and not that of the return.
                        let (node, nothing) =
                            (self.debug_node, Local::Parts(values::Run::new(0..0)));
                        self.name_result(name, name.map_or(Local::Unseen, |_| nothing))?;
                        self.debug_node = node;
                        return Ok(true);
                    }
                }
            }
            "alloca" => self.allocate()?,
            "br" | "ret" | "switch" | "unreachable" | "indirectbr" | "resume" if name.is_none() => {
                return self.terminator(opcode).and_then(|()| self.check_budget()).map(|()| true);
            }
            _ => self
                .operation(opcode)
                .map_err(|fault| fault.at(before.at))?
                .ok_or_else(|| before.expected("an instruction"))?,
        };
        self.name_result(name, result).map(|()| false)
    }

    /// Reads the metadata that ends an instruction, and defines its result.
    #[inline]
    fn name_result(&mut self, name: Option<values::LocalId>, result: Local) -> Result<()> {
        self.attachments()?;
        match (name, result) {
            (None, Local::Unseen) => {}
            (Some(_), Local::Unseen) => {
                return Err(Fault::malformed("this instruction has no result to name"));
            }
            (name, _) => {
                let id = name.unwrap_or_else(|| self.values.next_unnamed());
                self.values.define(&mut self.b, id, result)?;
            }
        }
        self.check_budget()
    }

    #[inline]
    fn check_budget(&self) -> Result<()> {
        if self.b.next_inst().index() + self.values.size() <= self.budget {
            return Ok(());
        }
        Err(Fault::limit("a function of this length", self.budget, "instructions and lanes"))
    }

    /// Passes the metadata after an instruction, and gives the number of its `!prof`.
    #[inline]
    fn attachments(&mut self) -> Result<Option<u64>> {
        let mut profile = None;
        while self.c.eat(b',') {
            match self.c.name_after(b'!')? {
                "prof" => profile = { self.c }.short_digits(1),
                "dbg" => self.debug_node = { self.c }.short_digits(1),
                _ => {}
            }
            self.c.skip_metadata()?;
        }
        Ok(profile)
    }

    /// Takes a comma that more than metadata follows.
    #[inline]
    fn has_more(&mut self) -> bool {
        let mut after = self.c;
        let has_more = after.eat(b',') && after.peek() != b'!';
        if has_more {
            self.c = after;
        }
        has_more
    }
}
