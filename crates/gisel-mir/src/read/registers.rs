//! Virtual registers: the `registers:` list, their numbers, classes and types.

use super::body::Parser;
use super::fields;
use super::header::Item;
use super::phrases::{Meanings, Phrase, Suffix, item_end};
use super::types::read_type;
use crate::error::{Fault, Parsed};
use crate::function::{Function, RegState};
use crate::names::{ClassOrBank, Names};
use crate::text::{Cursor, Span, TextBuffer, is_word_byte, short_number};
use gisel_ir::{Ir, Register};
use gisel_ir::{Opcode, Operand, Reg, RegMode, Type};

/// Which keys the entries of the list have. An older llc refuses the newer ones.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum ListStyle {
    #[default]
    Short,
    Preferred,
    Flags,
}

impl ListStyle {
    /// What follows the class in an entry that has nothing more to say.
    const fn tail(self) -> &'static str {
        match self {
            ListStyle::Short => " }\n",
            ListStyle::Preferred => ", preferred-register: '' }\n",
            ListStyle::Flags => ", preferred-register: '', flags: [  ] }\n",
        }
    }

    /// What follows the tail. A constant of up to 32 bytes is compared without a call.
    #[inline(always)]
    fn after_tail(self, text: &[u8]) -> Option<&[u8]> {
        match self {
            ListStyle::Short => text.strip_prefix(ListStyle::Short.tail().as_bytes()),
            ListStyle::Preferred => text.strip_prefix(ListStyle::Preferred.tail().as_bytes()),
            ListStyle::Flags => {
                let (first, second) = ListStyle::Flags.tail().as_bytes().split_at(32);
                text.strip_prefix(first)?.strip_prefix(second)
            }
        }
    }

    #[inline(always)]
    pub(crate) fn push_tail(self, out: &mut TextBuffer<'_>) {
        match self {
            ListStyle::Short => out.push_str(ListStyle::Short.tail()),
            ListStyle::Preferred => out.push_str(ListStyle::Preferred.tail()),
            ListStyle::Flags => out.push_str(ListStyle::Flags.tail()),
        }
    }
}

#[derive(Clone, Default)]
pub(crate) struct RegisterList {
    /// The first entries, for as long as their numbers count from 0 and the target has their classes.
    leading: Vec<Register>,
    /// The number of each other entry, and the name of its class or bank.
    entries: Vec<(u32, Span)>,
    /// What a register starts as, by the name of its class or bank.
    classes: Meanings<Register, 2>,
    pub(crate) style: ListStyle,
    /// The `preferred-register` and `flags` of those entries that have any.
    pub(crate) extras: rustc_hash::FxHashMap<u32, [Option<Span>; 2]>,
}

impl RegisterList {
    pub(super) fn clear(&mut self) {
        self.leading.clear();
        self.entries.clear();
        self.extras.clear();
        self.style = ListStyle::Short;
    }

    /// Reads a list, from its colon, whose every line is as llc writes it. This list is a third of
    /// the text of a function, and the general reader is several times slower.
    pub(super) fn read_as_llc_writes(
        &mut self,
        cursor: &mut Cursor<'_>,
        names: &mut Names,
    ) -> bool {
        let mut first = *cursor;
        if !first.eat(b'\n') {
            return false;
        }
        for style in [ListStyle::Flags, ListStyle::Preferred, ListStyle::Short] {
            let after = self.read_lines(first, style, names);
            if after.at > first.at && after.peek().is_ascii_alphabetic() {
                (*cursor, self.style) = (after, style);
                return true;
            }
            self.clear();
        }
        false
    }

    /// Adds an entry for each line from `line` on that is in `style`, and gives the first other line.
    #[inline(never)]
    fn read_lines<'a>(
        &mut self,
        mut line: Cursor<'a>,
        style: ListStyle,
        names: &mut Names,
    ) -> Cursor<'a> {
        const ID: &[u8] = b"  - { id: ";
        const CLASS: &[u8] = b", class: ";
        // A number is taken to be as wide as the one before, so that the rest of the line can be read
        // before its digits have been counted.
        let mut width = 1;
        // The window has room for a line of llc's whose class has up to 15 bytes. A longer name ends
        // this quick way.
        while let Some(window) = line.window(84)
            && let Some((id, digits)) = window.strip_prefix(ID).and_then(short_number)
        {
            if digits != width {
                width = width % 7 + 1;
                continue;
            }
            let Some(class) = window[ID.len() + width..].strip_prefix(CLASS) else { break };
            let Some(phrase) = Phrase::of(class, item_end) else { break };
            let Some(rest) = style.after_tail(&class[phrase.len..]) else { break };
            let is_next = id == self.leading.len() as u64 && self.entries.is_empty();
            match self.classes.get(phrase) {
                Some(&data) if is_next => self.leading.push(data),
                _ => {
                    let start = line.at + window.len() - class.len();
                    let span = Span::new(start, start + phrase.len);
                    let name = span.of(line.text);
                    if name.is_empty() || !name.bytes().all(is_word_byte) {
                        break;
                    }
                    if is_next && let Some(given) = names.known_class_or_bank(name) {
                        let data = given.given_to(Register::new(Type::NONE), &names.target);
                        self.leading.push(self.classes.add(phrase, data));
                    } else {
                        self.entries.push((id as u32, span));
                    }
                }
            }
            line.at += window.len() - rest.len();
        }
        line
    }

    pub(super) fn add(&mut self, item: Item<'_>) -> Parsed<()> {
        let id = item.id()?;
        self.entries.push((id, item.required("class")?));
        let (preferred, flags) = (item.raw("preferred-register"), item.raw("flags"));
        self.style = self.style.max(match (preferred, flags) {
            (_, Some(_)) => ListStyle::Flags,
            (Some(_), _) => ListStyle::Preferred,
            _ => ListStyle::Short,
        });
        let extras = [
            preferred
                .filter(|_| item.get("preferred-register").is_some_and(|name| !name.is_empty())),
            flags.filter(|&flags| !fields::is_empty(item.text, flags)),
        ];
        if extras != [None; 2] {
            self.extras.insert(id, extras);
        }
        Ok(())
    }
}

/// Numbers up to this, and one more for every four bytes of the function, are kept as they are.
const DENSE_NUMBERS: usize = 4096;

pub(super) fn dense_limit(text: &str) -> usize {
    DENSE_NUMBERS + text.len() / 4
}

impl<'a> Parser<'a> {
    #[inline(never)]
    pub(super) fn declare_listed_registers(&mut self) -> Parsed<()> {
        let Function { ir, reg_states, header, .. } = &mut *self.function;
        header.registers.leading.iter().for_each(|&data| _ = ir.add_reg(data));
        reg_states.resize(ir.num_regs(), RegState::Declared);
        for at in 0..self.function.header.registers.entries.len() {
            let (number, class) = self.function.header.registers.entries[at];
            let reg = self.numbered_register(number);
            if self.function.reg_states[reg.index()] == RegState::Declared {
                return Err(Fault::malformed(class, format!("%{number} is listed twice")));
            }
            self.set_class_or_bank(reg, class)?;
        }
        for at in 0..self.function.header.live_ins.len() {
            let value = self.function.header.live_ins[at].1;
            self.cursor = Cursor::within(self.text, value);
            if self.cursor.eat(b'%') && !self.cursor.rest().iter().all(u8::is_ascii_digit) {
                self.virtual_register()?;
            } else if !value.is_empty()
                && let Ok(number) = self.cursor.number()
                && self.numbered_register(number).0 != number
            {
                let limit = self.dense_limit;
                return Err(Fault::limit(
                    value,
                    "a live-in's number",
                    limit,
                    "for this function's size",
                ));
            }
        }
        Ok(())
    }

    /// From its `%`, reads and stages `%5`, `%5(s32)` or `%5:bank(s32)`, where the list has `%5` and
    /// nothing conflicts. `ends` must accept the four bytes after it, which are given back.
    #[inline(always)]
    pub(super) fn plain_register(
        &mut self,
        mode: RegMode,
        ends: impl Fn([u8; 4]) -> bool,
    ) -> Option<[u8; 4]> {
        // It has room for the longest number and suffix, so no other bound needs a check.
        let window: &[u8; 32] = self.cursor.window(32)?.first_chunk()?;
        let (number, digits) = short_number(&window[1..])?;
        let phrase = Phrase::of(&window[1 + digits..], item_end)?;
        let length = 1 + digits + phrase.len;
        let after = *window[length..].first_chunk().filter(|&&after| ends(after))?;
        let Function { ir, reg_states, phrases, .. } = &mut *self.function;
        let Some(suffix) = phrases.suffixes.get(phrase) else {
            self.learn_suffix(self.cursor.at + 1 + digits);
            return None;
        };
        let (reg, index) = (Reg(number as u32), ir.operands_since(self.start).len());
        let is_listed = reg.index() < self.dense_limit
            && reg_states.get(reg.index()) == Some(&RegState::Declared);
        (is_listed && ir.restate(reg, &suffix.stated, suffix.states_class_or_bank)).then_some(())?;
        ir.append_operand(Operand::Reg(reg, mode));
        self.typed |= u32::from(!suffix.stated.ty.is_none()) << index.min(31);
        self.cursor.at += length;
        Some(after)
    }

    /// Remembers what the phrase that starts `at` says of a register, if it is a plain suffix.
    #[cold]
    #[inline(never)]
    fn learn_suffix(&mut self, at: usize) -> Option<()> {
        let phrase = Phrase::at(&Cursor { text: self.text, at }, item_end)?;
        let mut cursor = Cursor::within(self.text, Span::new(at, at + phrase.len));
        let function = &mut *self.function;
        let (mut given, mut ty) = (None, Type::NONE);
        if cursor.eat(b':') {
            let name = Some(cursor.word()).filter(|name| !name.is_empty())?;
            given = Some(function.names.known_class_or_bank(name)?);
        }
        if matches!(cursor.rest(), [b'(', b's' | b'p' | b'i' | b'f', ..]) && cursor.eat(b'(') {
            let read = read_type(&mut cursor, |space| function.pointer_bits(space));
            ty = read.ok().filter(|_| cursor.eat(b')'))?;
        }
        let stated =
            given.unwrap_or(ClassOrBank::None).given_to(Register::new(ty), function.target());
        let suffix = Suffix { stated, states_class_or_bank: given.is_some() };
        cursor.is_done().then(|| _ = function.phrases.suffixes.add(phrase, suffix))
    }

    /// Reads what follows a `%`.
    #[inline]
    pub(super) fn virtual_register(&mut self) -> Parsed<Reg> {
        if self.cursor.peek().is_ascii_digit() {
            let number = self.cursor.number()?;
            return Ok(self.numbered_register(number));
        }
        let start = self.cursor.at;
        let name = self.cursor.register_name();
        if name.is_empty() {
            return Err(self.cursor.expected("a register's number or name"));
        }
        if let Some(&reg) = self.named.get(name) {
            return Ok(reg);
        }
        let reg = self.register_past_numbers();
        self.named.insert(name, reg);
        self.function.pools.reg_names.insert(reg, self.cursor.since(start));
        Ok(reg)
    }

    #[inline]
    fn numbered_register(&mut self, number: u32) -> Reg {
        let index = number as usize;
        if index >= self.dense_limit {
            return self.renumbered_register(number);
        }
        self.skip_numbers(index + 1);
        let state = &mut self.function.reg_states[index];
        *state = RegState::Mentioned.max(*state);
        Reg(number)
    }

    /// A huge number must not size a table, so its register gets another.
    #[cold]
    fn renumbered_register(&mut self, number: u32) -> Reg {
        self.renumbered.get(&number).copied().unwrap_or_else(|| {
            let reg = self.register_past_numbers();
            self.renumbered.insert(number, reg);
            reg
        })
    }

    /// A register whose index no `%number` of the function has.
    fn register_past_numbers(&mut self) -> Reg {
        if self.named.is_empty() && self.renumbered.is_empty() {
            let written = memchr::memchr_iter(b'%', self.text.as_bytes())
                .filter_map(|at| Cursor { text: self.text, at: at + 1 }.digits());
            let listed = self.function.header.registers.entries.iter().map(|it| it.0.into());
            let dense = written.chain(listed).filter(|&number| number < self.dense_limit as u64);
            let count = dense.max().map_or(0, |last| last as usize + 1);
            self.skip_numbers(count);
        }
        let index = self.function.reg_states.len();
        self.fill_to(index + 1, Register::new(Type::NONE), RegState::Mentioned);
        Reg(index as u32)
    }

    /// Makes sure of `count` registers.
    #[inline]
    fn skip_numbers(&mut self, count: usize) {
        self.fill_to(count, Register::new(Type::NONE), RegState::Absent);
    }

    /// Adds registers like `data` until there are `count`.
    #[inline(always)]
    fn fill_to(&mut self, count: usize, data: Register, state: RegState) {
        let Function { ir, reg_states, .. } = &mut *self.function;
        if count > reg_states.len() {
            ir.add_regs(data, count - reg_states.len());
            reg_states.resize(count, state);
        }
    }

    #[inline]
    pub(super) fn set_class_or_bank(&mut self, reg: Reg, name: Span) -> Parsed<()> {
        let (names, text) = (&mut self.function.names, name.of(self.text));
        if !text.bytes().all(is_word_byte) {
            return Err(Fault::syntax(name, "the name of a class or a bank must be one word"));
        }
        let given = names.class_or_bank(text).ok_or_else(|| Parser::too_many(name, "classes"))?;
        let data = &mut self.function.ir.registers_mut()[reg.index()];
        let state =
            std::mem::replace(&mut self.function.reg_states[reg.index()], RegState::Declared);
        if state != RegState::Declared {
            *data = given.given_to(*data, &names.target);
        } else if ClassOrBank::of(data) != given {
            let before = names.class_or_bank_name(ClassOrBank::of(data));
            return Err(Fault::malformed(name, format!("this register was `{before}` before")));
        }
        Ok(())
    }

    #[inline]
    pub(super) fn read_register_type(&mut self, reg: Reg) -> Parsed<()> {
        let start = self.cursor.at;
        let ty = read_type(&mut self.cursor, |space| self.function.pointer_bits(space))?;
        let before = self.function.exact_ty(reg);
        // As in LLVM, the last of `s32` and `i32` counts. But `s16` must not turn a `bf16` into a half.
        if !before.kind().is_unusual_float() {
            self.function.set_ty(reg, ty);
        }
        if !before.is_none() && !before.matches(ty) {
            let message = format!("this register had the type {before} before");
            return Err(Fault::malformed(self.cursor.since(start), message));
        }
        Ok(())
    }
}

/// Settles what a name means that is both a class and a bank, all of which were read as the class.
///
/// Only a generic register has a type, so with a type the name means the bank. But a function that
/// is partly selected keeps its types, and there an operand of a selected instruction has a class.
pub(super) fn tell_banks_from_classes(function: &mut Function) {
    let Function { names, ir, .. } = function;
    if names.namesakes.is_empty() {
        return;
    }
    let mut selected = vec![false; ir.num_regs()];
    let is_selected =
        |opcode| opcode != Opcode::COPY && !names.is_generic(opcode) && !opcode.is_debug();
    for inst in ir.insts().filter(|&inst| is_selected(ir.opcode(inst))) {
        ir.operands(inst).filter_map(Operand::reg).for_each(|reg| selected[reg.index()] = true);
    }
    for (data, selected) in ir.registers_mut().iter_mut().zip(selected) {
        let namesake = names.namesakes.iter().find(|(class, _)| data.class() == Some(*class));
        if let Some(&(_, bank)) = namesake.filter(|_| !data.ty.is_none() && !selected) {
            *data = data.in_bank(Some(bank));
        }
    }
}
