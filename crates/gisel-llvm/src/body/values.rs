//! The names of a function, what they stand for, and the reading of operands.

use super::Reader;
use super::deferred::{Deferred, Term};
use crate::constants::{Constant, check_width};
use crate::cursor::{Cursor, identity};
use crate::error::{Fault, Result};
use crate::limits::MAX_AGGREGATE_PARTS;
use crate::module::GlobalId;
use crate::translator::Translator;
use crate::types::IrType;
use gisel_ir::builder::{BlockLabel, FunctionBuilder, SsaValue, SymbolRef, Variable};
use gisel_ir::unit::Label;
use gisel_ir::{Block, FloatFormat, SourceLocation, Type};
use rustc_hash::FxHashMap;
use std::{borrow::Cow, ops::Range};

/// A name that starts with `%`. Numbers have the even ids, and so need no hashing.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct LocalId(u32);

/// A stretch of one of the lists of [`Values`].
#[derive(Clone, Copy)]
pub(super) struct Run {
    start: u32,
    end: u32,
}

impl Run {
    pub(super) fn new(range: Range<usize>) -> Run {
        Run { start: range.start as u32, end: range.end as u32 }
    }

    pub(super) fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// What a name stands for.
#[derive(Clone, Copy)]
pub(super) enum Local {
    /// Nothing yet. As the result of an instruction, it says that there is none.
    Unseen,
    /// A scalar or a vector.
    Simple(Term),
    /// An aggregate, as a run of [`Values::parts`].
    Parts(Run),
    /// A value that is used above its definition. A run of variables carries its parts from there.
    Awaited(Run, u32),
    /// A place in [`Values::blocks`].
    Block(u32),
}

impl From<SsaValue> for Local {
    fn from(value: SsaValue) -> Local {
        Local::Simple(Term::Ssa(value))
    }
}

/// An operand as it is written. To read one makes no instruction.
#[derive(Clone)]
pub(super) enum Source {
    /// With its offset in the text.
    Local(LocalId, u32),
    /// An integer or a null pointer, sign-extended.
    Int(i64),
    Global(GlobalId),
    Constant(Box<Constant>),
}

pub(super) struct BlockInfo {
    pub(super) label: BlockLabel,
    /// Where it starts, or until then where it was first named.
    at: usize,
    is_begun: bool,
    /// Whether it starts with `unreachable`.
    pub(super) is_unreachable: bool,
}

pub(super) struct Values<'t> {
    pub(super) translator: &'t Translator<'t>,
    pub(super) function: GlobalId,
    locals: Vec<Local>,
    /// The names that are no small numbers.
    names: FxHashMap<Cow<'t, str>, LocalId>,
    /// The numbers below this are small: they cost no more memory than the text.
    small_numbers: u64,
    next_number: u64,
    variables: Vec<Variable>,
    awaited: usize,
    pub(super) parts: Vec<SsaValue>,
    pub(super) blocks: Vec<BlockInfo>,
    pub(super) deferred: Vec<Deferred>,
    /// By the type, which has a kind if it is a float, and the bits.
    pub(super) constants: FxHashMap<(Type, i64), Term>,
    /// The constant addresses that are offsets from others: by the place of that in `deferred`, and the bytes.
    pub(super) offsets: FxHashMap<(u32, i64), Term>,
    /// By the numbers of their nodes.
    pub(super) locations: FxHashMap<u64, Option<SourceLocation>>,
    pub(super) globals: FxHashMap<GlobalId, (SymbolRef, Term)>,
    /// The labels of the blocks that only instructions name.
    pub(super) own_labels: FxHashMap<Box<str>, Label>,
    /// How many lanes constants and shuffles have had.
    pub(super) lanes: usize,
}

/// The type of the register for a value of type `ty`, which has its kind.
#[inline]
pub(super) fn register_type(ty: Type) -> Result<Type> {
    if ty.kind().is_float() {
        let name = match ty.float_format() {
            Some(FloatFormat::X87) => "x86_fp80",
            Some(FloatFormat::DoubleDouble) => "ppc_fp128",
            Some(FloatFormat::BFloat) => "bfloat",
            _ => "",
        };
        if !name.is_empty() {
            return Err(Fault::unsupported(format_args!("a value of the type `{name}`")));
        }
    }
    if let Some(space @ 1..) = ty.address_space() {
        return Err(Fault::unsupported(format_args!("a pointer into `addrspace({space})`")));
    }
    check_width(ty).map(|()| ty.plain())
}

/// Calls `each` with the type, which has its kind, and the offset of each part of a value.
pub(super) fn for_each_part(
    ty: &IrType,
    mut each: impl FnMut(Type, u64) -> Result<()>,
) -> Result<()> {
    if ty.parts() > MAX_AGGREGATE_PARTS {
        return Err(Fault::limit(
            "the value of an aggregate",
            MAX_AGGREGATE_PARTS,
            "scalars and vectors",
        ));
    }
    ty.for_each_part(0, &mut |part, offset| {
        let ty = part.simple().ok_or_else(|| part.misplaced())?;
        register_type(ty).and_then(|_| each(ty, offset))
    })
}

fn clear_map<K: Eq + std::hash::Hash, V>(map: &mut FxHashMap<K, V>) {
    // To clear a table takes time for all its room, which a large function may have left.
    const KEPT_ROOM: usize = 224;
    map.clear();
    map.shrink_to(KEPT_ROOM);
}

impl<'t> Values<'t> {
    pub(super) fn new(translator: &'t Translator<'t>) -> Values<'t> {
        Values {
            translator,
            function: GlobalId(0),
            locals: Vec::new(),
            names: FxHashMap::default(),
            small_numbers: 0,
            next_number: 0,
            variables: Vec::new(),
            awaited: 0,
            parts: Vec::new(),
            blocks: Vec::new(),
            deferred: Vec::new(),
            constants: FxHashMap::default(),
            offsets: FxHashMap::default(),
            locations: FxHashMap::default(),
            globals: FxHashMap::default(),
            own_labels: FxHashMap::default(),
            lanes: 0,
        }
    }

    pub(super) fn reset(&mut self, function: GlobalId, text_bytes: usize) {
        (self.function, self.small_numbers) = (function, text_bytes as u64 / 8 + 1024);
        (self.next_number, self.awaited, self.lanes) = (0, 0, 0);
        self.locals.clear();
        self.variables.clear();
        self.parts.clear();
        self.blocks.clear();
        self.deferred.clear();
        clear_map(&mut self.names);
        clear_map(&mut self.constants);
        clear_map(&mut self.offsets);
        clear_map(&mut self.locations);
        clear_map(&mut self.globals);
        clear_map(&mut self.own_labels);
    }

    /// A measure of what it holds that the builder's instructions do not show.
    #[inline]
    pub(super) fn size(&self) -> usize {
        self.parts.len() + self.variables.len() + self.lanes
    }

    #[inline(always)]
    fn id(&mut self, id: usize) -> LocalId {
        if id >= self.locals.len() {
            self.locals.resize(id + 64, Local::Unseen);
        }
        LocalId(id as u32)
    }

    #[inline(always)]
    fn numbered(&mut self, number: u64) -> LocalId {
        match number < self.small_numbers {
            true => self.id(2 * number as usize),
            false => self.named(number.to_string().into()),
        }
    }

    /// The id of the name with this [`identity`].
    pub(super) fn named(&mut self, name: Cow<'t, str>) -> LocalId {
        if name.starts_with(|c: char| c.is_ascii_digit())
            && let Some(number) = name.parse::<u64>().ok().filter(|&it| it < self.small_numbers)
        {
            return self.id(2 * number as usize);
        }
        let next = LocalId(2 * self.names.len() as u32 + 1);
        let id = *self.names.entry(name).or_insert(next);
        self.id(id.0 as usize)
    }

    /// Reads a name that starts `skip` bytes on.
    #[inline(always)]
    pub(super) fn read_name(&mut self, c: &mut Cursor<'t>, skip: usize) -> Option<LocalId> {
        match c.short_digits(skip) {
            Some(number) => Some(self.numbered(number)),
            None => Some(self.named(identity(c.name(skip).ok()?))),
        }
    }

    #[inline(always)]
    pub(super) fn read_local(&mut self, c: &mut Cursor<'t>) -> Result<LocalId> {
        let id = if c.peek() == b'%' { self.read_name(c, 1) } else { None };
        id.ok_or_else(|| c.expected("a name that starts with `%`"))
    }

    /// The id of a value or a block whose name is left out.
    pub(super) fn next_unnamed(&mut self) -> LocalId {
        self.numbered(self.next_number)
    }

    #[inline(always)]
    fn replace(&mut self, id: LocalId, local: Local) -> Local {
        if id.0.is_multiple_of(2) {
            self.next_number = u64::from(id.0 / 2) + 1;
        }
        std::mem::replace(&mut self.locals[id.0 as usize], local)
    }

    #[inline(always)]
    pub(super) fn define(
        &mut self,
        b: &mut FunctionBuilder,
        id: LocalId,
        local: Local,
    ) -> Result<()> {
        match self.replace(id, local) {
            Local::Unseen => Ok(()),
            Local::Awaited(variables, _) => self.deliver(b, variables, local),
            _ => Err(Fault::malformed("this name stands for something else already")),
        }
    }

    #[cold]
    fn deliver(&mut self, b: &mut FunctionBuilder, variables: Run, local: Local) -> Result<()> {
        let parts = match local {
            Local::Simple(term) => vec![self.ssa(b, term)?],
            Local::Parts(parts) => self.parts[parts.range()].to_vec(),
            _ => Vec::new(),
        };
        self.awaited -= 1;
        let variables = &self.variables[variables.range()];
        let is_set = parts.len() == variables.len()
            && variables.iter().zip(parts).all(|(&variable, part)| b.set(variable, part).is_ok());
        if is_set { Ok(()) } else { Err(Fault::malformed("this is used above with another type")) }
    }

    /// The place in `blocks` of the block that is named at `at`.
    #[inline]
    pub(super) fn block(
        &mut self,
        b: &mut FunctionBuilder,
        id: LocalId,
        at: usize,
    ) -> Result<usize> {
        match self.locals[id.0 as usize] {
            Local::Block(block) => Ok(block as usize),
            Local::Unseen => Ok(self.add_block(id, b.block(), at)),
            _ => Err(Fault::malformed("this is a value, and no block").at(at)),
        }
    }

    fn add_block(&mut self, id: LocalId, label: BlockLabel, at: usize) -> usize {
        self.locals[id.0 as usize] = Local::Block(self.blocks.len() as u32);
        self.blocks.push(BlockInfo { label, at, is_begun: false, is_unreachable: false });
        self.blocks.len() - 1
    }

    pub(super) fn begin_block(
        &mut self,
        b: &mut FunctionBuilder,
        id: LocalId,
        at: usize,
        is_entry: bool,
    ) -> Result<usize> {
        if is_entry && matches!(self.locals[id.0 as usize], Local::Unseen) {
            self.add_block(id, b.entry_block(), at);
        }
        let block = self.block(b, id, at)?;
        self.replace(id, Local::Block(block as u32));
        let info = &mut self.blocks[block];
        if std::mem::replace(&mut info.is_begun, true) {
            return Err(Fault::malformed("this block is defined twice"));
        }
        info.at = at;
        b.switch_to(info.label)?;
        Ok(block)
    }

    /// Where the block of the text starts that is `block`, or the nearest before it.
    pub(super) fn block_offset(&self, block: Block) -> Option<usize> {
        self.blocks.iter().find(|info| info.label.block() == block).map(|info| info.at)
    }

    pub(super) fn check_all_defined(&self) -> Result<()> {
        let blocks = self.blocks.iter().filter(|info| !info.is_begun).map(|info| info.at);
        let locals = self.locals.iter().take(if self.awaited == 0 { 0 } else { usize::MAX });
        let values = locals.filter_map(|it| {
            if let Local::Awaited(_, at) = *it { Some(at as usize) } else { None }
        });
        blocks.chain(values).min().map_or(Ok(()), |at| Err(undefined(at)))
    }

    /// Gives their labels to the blocks that data names.
    pub(super) fn label_blocks(&mut self, b: &mut FunctionBuilder) -> Result<()> {
        let Some(labels) = self.translator.labels.get(&self.function) else { return Ok(()) };
        let mut labels = Vec::from_iter(labels);
        labels.sort_unstable_by_key(|entry| entry.1);
        for (name, &label) in labels {
            let id = self.named(Cow::Borrowed(name));
            let Local::Block(block) = self.locals[id.0 as usize] else {
                return Err(Fault::malformed(format!(
                    "this has no block `%{name}` for `blockaddress`"
                )));
            };
            b.label(self.blocks[block as usize].label, label)?;
        }
        Ok(())
    }

    /// What `source` stands for, which must be a scalar or a vector of type `ty`, with its kind.
    #[inline(always)]
    pub(super) fn term(
        &mut self,
        b: &mut FunctionBuilder,
        ty: Type,
        source: &Source,
    ) -> Result<Term> {
        match *source {
            Source::Local(id, at) => {
                let term = match self.locals[id.0 as usize] {
                    Local::Simple(term) => term,
                    _ => Term::Ssa(self.unusual_term(b, ty, id, at)?),
                };
                if self.type_of(b, term)? == ty.plain() { Ok(term) } else { Err(mistyped(at)) }
            }
            Source::Int(value) => self.integer(b, ty.plain(), value),
            Source::Global(global) => self.global(b, global).map(|(_, address)| address),
            Source::Constant(ref constant) => self.constant(b, ty, constant),
        }
    }

    #[cold]
    fn unusual_term(
        &mut self,
        b: &mut FunctionBuilder,
        ty: Type,
        id: LocalId,
        at: u32,
    ) -> Result<SsaValue> {
        let start = self.parts.len();
        self.push_local(b, &IrType::Scalar(ty), id, at)?;
        self.parts.drain(start..).next().ok_or_else(|| mistyped(at))
    }

    /// Adds the parts of a value of any type to `parts`, and gives where they lie.
    pub(super) fn push(
        &mut self,
        b: &mut FunctionBuilder,
        ty: &IrType,
        source: &Source,
    ) -> Result<Run> {
        let start = self.parts.len();
        match (ty.simple(), source) {
            (Some(ty), _) => {
                let term = self.term(b, ty, source)?;
                let value = self.ssa(b, term)?;
                self.parts.push(value);
            }
            (None, &Source::Local(id, at)) => self.push_local(b, ty, id, at)?,
            (None, Source::Constant(constant)) => {
                for_each_part(ty, |_, _| Ok(()))?;
                self.push_constant(b, ty, constant)?;
            }
            (None, _) => return Err(ty.misplaced()),
        }
        Ok(Run::new(start..self.parts.len()))
    }

    fn push_local(
        &mut self,
        b: &mut FunctionBuilder,
        ty: &IrType,
        id: LocalId,
        at: u32,
    ) -> Result<()> {
        if let Local::Unseen = self.locals[id.0 as usize] {
            let start = self.variables.len();
            for_each_part(ty, |ty, _| {
                self.variables.push(b.variable(ty.plain()));
                Ok(())
            })?;
            self.locals[id.0 as usize] = Local::Awaited(Run::new(start..self.variables.len()), at);
            self.awaited += 1;
        }
        let mut next = self.parts.len();
        match self.locals[id.0 as usize] {
            Local::Parts(parts) if ty.simple().is_none() => {
                self.parts.extend_from_within(parts.range())
            }
            Local::Awaited(variables, _) => {
                for &variable in &self.variables[variables.range()] {
                    self.parts.push(b.get(variable)?);
                }
            }
            _ => return Err(mistyped(at)),
        }
        if (self.parts.len() - next) as u64 != ty.parts() {
            return Err(mistyped(at));
        }
        for_each_part(ty, |ty, _| {
            next += 1;
            if b.type_of(self.parts[next - 1])? == ty.plain() { Ok(()) } else { Err(mistyped(at)) }
        })
    }

    fn push_constant(
        &mut self,
        b: &mut FunctionBuilder,
        ty: &IrType,
        constant: &Constant,
    ) -> Result<()> {
        if let Some(ty) = ty.simple() {
            let term = self.constant(b, ty, constant)?;
            let value = self.ssa(b, term)?;
            self.parts.push(value);
        } else if ty.parts() > 0 {
            for index in 0..ty.length() {
                self.push_constant(b, &ty.member(index)?.ty, &constant.member(index))?;
            }
        }
        Ok(())
    }

    /// The parts from `start` on, as the value of an instruction of type `ty`.
    pub(super) fn result(&mut self, ty: &IrType, start: usize) -> Local {
        match ty {
            IrType::Void => Local::Unseen,
            IrType::Aggregate(_) => Local::Parts(Run::new(start..self.parts.len())),
            _ => self.parts.drain(start..).next().map_or(Local::Unseen, Local::from),
        }
    }

    pub(super) fn is_unseen(&self, id: LocalId) -> bool {
        matches!(self.locals[id.0 as usize], Local::Unseen)
    }
}

#[cold]
fn mistyped(at: u32) -> Fault {
    Fault::malformed("this value has another type").at(at as usize)
}

#[cold]
pub(super) fn undefined(at: usize) -> Fault {
    Fault::malformed("this is never defined").at(at)
}

/// Reading operands. Types that are given or taken here have their kinds.
impl Reader<'_, '_> {
    /// Reads a type whose values are supported.
    #[inline(always)]
    pub(super) fn ty(&mut self) -> Result<IrType> {
        match self.module.common_type(&mut self.c) {
            Some(ty) => Ok(IrType::Scalar(ty)),
            None => self.uncommon_type(),
        }
    }

    fn uncommon_type(&mut self) -> Result<IrType> {
        let (at, ty) = (self.c.at, self.module.nested_type(&mut self.c, 0)?);
        for_each_part(&ty, |_, _| Ok(())).map_err(|fault| fault.at(at))?;
        Ok(ty)
    }

    /// Reads the type of a scalar or a vector.
    #[inline(always)]
    pub(super) fn simple_type(&mut self) -> Result<Type> {
        if let Some(ty) = self.module.common_type(&mut self.c) {
            return Ok(ty);
        }
        let (at, ty) = (self.c.at, self.uncommon_type()?);
        ty.simple().ok_or_else(|| ty.misplaced().at(at))
    }

    #[inline(always)]
    pub(super) fn source(&mut self, ty: &IrType) -> Result<Source> {
        let at = self.c.at as u32;
        if self.c.peek() == b'%' {
            return Ok(Source::Local(self.values.read_local(&mut self.c)?, at));
        }
        self.constant_source(ty)
    }

    fn constant_source(&mut self, ty: &IrType) -> Result<Source> {
        if let IrType::Scalar(ty) = *ty {
            let spare = 64_u32.saturating_sub(ty.element_bits());
            if ty.is_pointer() {
                if self.c.peek() == b'@' {
                    return self.module.read_global(&mut self.c).map(Source::Global);
                } else if self.c.eat_word("null") {
                    return Ok(Source::Int(0));
                }
            } else if !ty.kind().is_float()
                && let Some(value) = self.c.short_integer()
            {
                return Ok(Source::Int(value << spare >> spare));
            }
        }
        Ok(match self.module.constant(&mut self.c, ty, 0)? {
            Constant::Bits(bits)
                if ty.simple().is_some_and(|it| !it.kind().is_float()) && bits.bits() <= 64 =>
            {
                Source::Int(bits.sext(64).word(0) as i64)
            }
            constant => Source::Constant(Box::new(constant)),
        })
    }

    /// Reads an operand of type `ty`, which may stay deferred.
    #[inline(always)]
    pub(super) fn term(&mut self, ty: Type) -> Result<Term> {
        let source = self.source(&simple(ty))?;
        self.values.term(&mut self.b, ty, &source)
    }

    /// Reads an operand of type `ty`.
    #[inline]
    pub(super) fn operand(&mut self, ty: Type) -> Result<SsaValue> {
        let term = self.term(ty)?;
        self.values.ssa(&mut self.b, term)
    }

    /// Reads a type and an operand.
    #[inline]
    pub(super) fn typed_operand(&mut self) -> Result<(Type, SsaValue)> {
        let ty = self.simple_type()?;
        Ok((ty, self.operand(ty)?))
    }

    /// The same after a comma.
    #[inline]
    pub(super) fn next_operand(&mut self) -> Result<(Type, SsaValue)> {
        self.c.expect(b',')?;
        self.typed_operand()
    }

    /// Reads an operand of any type, and adds its parts to the list of those.
    pub(super) fn parts(&mut self, ty: &IrType) -> Result<Range<usize>> {
        let source = self.source(ty)?;
        Ok(self.values.push(&mut self.b, ty, &source)?.range())
    }
}

#[inline(always)]
pub(super) fn simple(ty: Type) -> IrType {
    if ty.is_vector() { IrType::Vector(ty) } else { IrType::Scalar(ty) }
}
