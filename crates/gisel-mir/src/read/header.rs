//! The keys of a function's document. Each is kept as text; a few are understood as well.

use super::fields::{self, Field, RecentValues, skip_space};
use super::phrases::{Meanings, Phrase, word_end};
use super::registers::RegisterList;
use super::{typos, yaml};
use crate::dialect::NEWER_KEYS;
use crate::error::Fault;
use crate::module::GlobalId;
use crate::names::Names;
use crate::text::{Cursor, Span};
use gisel_ir::{Block, FrameObject, JumpTable, Symbol, SymbolKind};
use std::{str::FromStr, sync::OnceLock};

/// The keys of LLVM 19 to 22, in the order in which it writes them.
#[rustfmt::skip]
pub(crate) const KEYS: &[&str] = &[
    "name", "alignment", "exposesReturnsTwice", "legalized", "regBankSelected", "selected",
    "failedISel", "tracksRegLiveness", "hasWinCFI", "noPhis", "isSSA", "noVRegs", "hasFakeUses",
    "callsEHReturn", "callsUnwindInit", "hasEHCatchret", "hasEHContTarget", "hasEHScopes",
    "hasEHFunclets", "isOutlined", "debugInstrRef", "failsVerification", "tracksDebugUserValues",
    "registers", "liveins", "calleeSavedRegisters", "frameInfo", "fixedStack", "stack",
    "entry_values", "callSites", "debugValueSubstitutions", "constants", "machineFunctionInfo",
    "jumpTable", "machineMetadataNodes", "calledGlobals", "body",
];

/// The keys that are more than text, and go to `Header::understand`. That reads as a list any for which
/// it has no arm.
#[rustfmt::skip]
const UNDERSTOOD: &[&str] = &[
    "name", "legalized", "regBankSelected", "selected", "failedISel", "registers", "liveins",
    "frameInfo", "fixedStack", "stack", "constants", "machineFunctionInfo", "jumpTable", "body",
];

#[derive(Clone, Copy)]
pub(crate) struct Entry {
    /// The place of its key in [`KEYS`]; for an unknown key, that of the one before.
    pub(crate) rank: usize,
    pub(crate) unknown: bool,
    /// All its lines.
    pub(crate) text: Span,
    /// From its colon on.
    pub(crate) value: Span,
}

/// What only the text needs of an object in the stack frame.
#[derive(Clone, Copy)]
pub(crate) struct FrameSlot {
    id: u32,
    pub(crate) name: Span,
    /// Its place in its list.
    pub(crate) position: u32,
}

/// What the keys declare, on its way into the function.
#[derive(Clone, Default)]
struct Declared {
    name: String,
    frame: Vec<FrameObject>,
    jump_tables: Vec<JumpTable>,
}

#[derive(Clone, Default)]
pub(crate) struct Header {
    declared: Declared,
    /// Whether the function was built in memory, and has no text.
    pub(crate) is_built: bool,
    pub(crate) name_span: Span,
    pub(crate) declaration: Option<GlobalId>,
    pub(crate) legalized: bool,
    pub(crate) banks_selected: bool,
    pub(crate) selected: bool,
    pub(crate) failed: bool,
    /// By rank.
    pub(crate) entries: Vec<Entry>,
    pub(crate) registers: RegisterList,
    /// The fields of `frameInfo`, `machineFunctionInfo` and `jumpTable`, with that key's rank.
    pub(crate) settings: Vec<Field>,
    /// The physical and virtual register of each of `liveins`.
    pub(crate) live_ins: Vec<(Span, Span)>,
    /// These two are sorted by number.
    pub(crate) frame: Vec<FrameSlot>,
    pub(crate) constants: Vec<u32>,
    /// The text of each of those constants, by number.
    pub(crate) constant_values: Vec<(u32, Span)>,
    pub(crate) jump_table_count: usize,
    pub(crate) body: Span,
    pub(crate) body_is_read: bool,
    /// The lines of the file on which the document and its body start.
    pub(crate) first_line: usize,
    pub(super) body_line: OnceLock<usize>,
    /// Whether the text is not the file's, but a [restatement](yaml::restate).
    pub(crate) restated: bool,
    scratch: Vec<Field>,
    /// The rank of each key that has been met, with its colon, and whether it is [`UNDERSTOOD`].
    ranks: Meanings<(u8, bool), 4>,
    recent_maps: RecentValues,
    recent_live_ins: RecentValues,
}

/// Why a header was not read.
pub(super) enum Stop {
    BeyondSubset(Span),
    Fault(Fault),
}

impl From<Fault> for Stop {
    fn from(fault: Fault) -> Stop {
        Stop::Fault(fault)
    }
}

impl From<Stop> for Fault {
    fn from(stop: Stop) -> Fault {
        match stop {
            Stop::Fault(fault) => fault,
            Stop::BeyondSubset(span) => {
                Fault::syntax(span, "the value of this key does not have the form that MIR needs")
            }
        }
    }
}

/// One map of a list.
#[derive(Clone, Copy)]
pub(super) struct Item<'a> {
    pub(super) text: &'a str,
    pub(super) fields: &'a [Field],
}

impl<'a> Item<'a> {
    pub(super) fn all(text: &'a str, fields: &'a [Field]) -> impl Iterator<Item = Item<'a>> {
        fields.chunk_by(|a, b| a.item == b.item).map(move |fields| Item { text, fields })
    }

    pub(super) fn raw(self, key: &str) -> Option<Span> {
        self.fields.iter().find(|field| field.key.is(self.text, key)).map(|field| field.value)
    }

    /// A scalar that needs no escapes, without its quotes.
    pub(super) fn get(self, key: &str) -> Option<Span> {
        self.raw(key).map(|value| unquoted(self.text, value))
    }

    pub(super) fn required(self, key: &str) -> Result<Span, Fault> {
        let lacks = || Fault::syntax(self.fields[0].key, format!("this entry lacks `{key}`"));
        self.get(key).ok_or_else(lacks)
    }

    fn number<T: FromStr + Default>(self, key: &str) -> Result<T, Fault> {
        let Some(value) = self.get(key) else {
            self.fields
                .iter()
                .try_for_each(|field| typos::check_key(field.key, self.text, &[key]))?;
            return Ok(T::default());
        };
        let fault = |_| Fault::syntax(value, format!("expected a decimal number for `{key}`"));
        value.of(self.text).parse().map_err(fault)
    }

    pub(super) fn id(self) -> Result<u32, Fault> {
        let mut cursor = Cursor::within(self.text, self.required("id")?);
        let id = cursor.number()?;
        if cursor.is_done() { Ok(id) } else { Err(cursor.expected("the end of the number")) }
    }
}

fn unquoted(text: &str, value: Span) -> Span {
    let quotes = u32::from(value.of(text).starts_with(['\'', '"']));
    Span { start: value.start + quotes, end: value.end - quotes }
}

impl Header {
    pub(crate) fn clear(&mut self) {
        self.declared.name.clear();
        self.declared.frame.clear();
        self.declared.jump_tables.clear();
        self.body_line.take();
        self.entries.clear();
        self.registers.clear();
        self.settings.clear();
        self.live_ins.clear();
        self.frame.clear();
        self.constants.clear();
        self.constant_values.clear();
        (self.is_built, self.jump_table_count) = (false, 0);
        (self.legalized, self.banks_selected, self.selected, self.failed) = Default::default();
        (self.declaration, self.body, self.body_is_read, self.restated) = Default::default();
    }

    /// Hands over the name, the frame and the jump tables that were read.
    pub(super) fn declare_in(&mut self, function: &mut gisel_ir::Function) {
        self.jump_table_count = self.declared.jump_tables.len();
        function.set_name(&self.declared.name);
        function.set_frame(self.declared.frame.drain(..));
        function.set_jump_tables(self.declared.jump_tables.drain(..));
    }

    pub(crate) fn setting<'a>(&self, text: &'a str, section: &str, key: &str) -> Option<&'a str> {
        let named =
            |field: &&Field| field.key.is(text, key) && KEYS[field.item as usize] == section;
        Some(unquoted(text, self.settings.iter().find(named)?.value).of(text))
    }

    /// The line of the file on which the body starts. Only messages ask, so it is counted then.
    pub(crate) fn body_line(&self, text: &str) -> usize {
        let before = text.as_bytes().get(..self.body.start as usize).unwrap_or_default();
        *self.body_line.get_or_init(|| self.first_line + memchr::memchr_iter(b'\n', before).count())
    }

    pub(super) fn has_newer_key(&self, text: &str) -> bool {
        let [field, key] = NEWER_KEYS;
        self.setting(text, "frameInfo", field).is_some()
            || self
                .entries
                .iter()
                .any(|entry| entry.unknown && entry.text.of(text).starts_with(key))
    }

    pub(crate) fn frame_slot(&self, id: u32) -> Option<&FrameSlot> {
        let at = self.frame.binary_search_by_key(&id, |slot| slot.id).ok()?;
        Some(&self.frame[at])
    }

    pub(super) fn read(&mut self, text: &str, names: &mut Names) -> Result<(), Stop> {
        let mut cursor = Cursor::new(text);
        cursor.eat_str("---");
        skip_space(&mut cursor);
        let (start, mut rank, mut seen) = (cursor.at, 0, 0_u64);
        while !cursor.is_done() && !cursor.eat_str("...") {
            let from = cursor.at;
            let beyond = || Stop::BeyondSubset(Span::new(from, from + 1));
            let (key, known, is_understood) = self.key(&mut cursor).ok_or_else(beyond)?;
            if known.is_none() {
                typos::check_key(key, text, KEYS)?;
            }
            rank = known.unwrap_or(rank.min(KEYS.len() - 2));
            let bit = u64::from(known.is_some()) << rank;
            if seen & bit != 0 {
                return Err(Fault::syntax(key, format!("`{}` is given twice", KEYS[rank])).into());
            }
            seen |= bit;
            let colon = cursor.at;
            let listed =
                key.is(text, "registers") && self.registers.read_as_llc_writes(&mut cursor, names);
            if !listed {
                skip_value(&mut cursor);
            }
            let (text_span, value) = (cursor.since(from), cursor.since(colon));
            self.entries.push(Entry { rank, unknown: known.is_none(), text: text_span, value });
            if !listed && is_understood {
                self.scratch.clear();
                self.understand(text, KEYS[rank], rank, value)?.ok_or_else(beyond)?;
            }
            skip_space(&mut cursor);
        }
        skip_space(&mut cursor);
        while cursor.eat_str("...") {
            skip_space(&mut cursor);
        }
        if !cursor.is_done() {
            return Err(cursor.expected("`---` before the next function").into());
        }
        if seen & 1 == 0 {
            return Err(
                Fault::syntax(Span::new(start, start + 1), "this function has no `name`").into()
            );
        }
        // Without a `body`, the function would pass for an empty one.
        if seen >> (KEYS.len() - 1) == 0
            && let Some(at) = text.find("bb.0")
        {
            let message = "this block is not under a `body` key at the start of a line";
            return Err(Fault::syntax(Span::new(at, at + 4), message).into());
        }
        self.entries.sort_by_key(|entry| (entry.rank, entry.unknown));
        self.frame.sort_by_key(|slot| slot.id);
        Ok(())
    }

    /// Takes a key of the top level and its colon. Also gives its rank, if it is known, and whether
    /// it is [`UNDERSTOOD`].
    #[inline]
    fn key(&mut self, cursor: &mut Cursor<'_>) -> Option<(Span, Option<usize>, bool)> {
        let (start, phrase) = (cursor.at, Phrase::at(cursor, word_end));
        (fields::column(cursor.text, start) == 0).then_some(())?;
        if let Some(phrase) = phrase
            && let Some(&(rank, is_understood)) = self.ranks.get(phrase)
        {
            cursor.at += phrase.len;
            return Some((Span::new(start, cursor.at - 1), Some(rank.into()), is_understood));
        }
        let key = fields::key(cursor).filter(|key| may_be_top_key(key.of(cursor.text)))?;
        let rank = KEYS.iter().position(|known| *known == key.of(cursor.text));
        let is_understood = UNDERSTOOD.contains(&key.of(cursor.text));
        if let Some((phrase, rank)) = phrase.zip(rank)
            && phrase.len == KEYS[rank].len() + 1
        {
            self.ranks.add(phrase, (rank as u8, is_understood));
        }
        Some((key, rank, is_understood))
    }

    /// `Ok(None)` if the value is beyond the subset.
    fn understand(
        &mut self,
        text: &str,
        key: &str,
        rank: usize,
        value: Span,
    ) -> Result<Option<()>, Fault> {
        match key {
            "name" | "legalized" | "regBankSelected" | "selected" | "failedISel" => {
                let Some(value) = scalar(text, value) else { return Ok(None) };
                return self.understand_scalar(text, key, value).map(Some);
            }
            "body" => return Ok(self.understand_body(text, value)),
            "frameInfo" | "machineFunctionInfo" | "jumpTable" => {
                let first = self.settings.len();
                let Some(()) = self.recent_maps.read(text, value, &mut self.settings, fields::map)
                else {
                    return Ok(None);
                };
                self.settings[first..].iter_mut().for_each(|field| field.item = rank as u32);
                let section = Item { text, fields: &self.settings[first..] };
                if key == "jumpTable"
                    && let Some(entries) = section.raw("entries")
                    && fields::list(text, entries, true, &mut self.scratch).is_none()
                {
                    return Ok(None);
                }
            }
            _ => {
                let list = |text: &str, span, out: &mut _| fields::list(text, span, false, out);
                let read = match key {
                    "liveins" => self.recent_live_ins.read(text, value, &mut self.scratch, list),
                    _ => list(text, value, &mut self.scratch),
                };
                let Some(()) = read else { return Ok(None) };
            }
        }
        for item in Item::all(text, &self.scratch) {
            match key {
                "registers" => self.registers.add(item)?,
                "liveins" => {
                    let value = item.get("virtual-reg").unwrap_or_default();
                    self.live_ins.push((item.required("reg")?, value));
                }
                "constants" => {
                    let id = item.id()?;
                    self.constants.push(id);
                    self.constant_values.extend(item.get("value").map(|value| (id, value)));
                }
                "jumpTable" => {
                    let blocks = named_blocks(item.raw("blocks").unwrap_or_default().of(text));
                    let table = JumpTable { id: item.id()?, blocks: blocks.collect() };
                    self.declared.jump_tables.push(table);
                }
                _ => {
                    let (object, slot) = frame_slot(item, key == "fixedStack")?;
                    self.declared.frame.push(object);
                    self.frame.push(slot);
                }
            }
        }
        if key == "constants" {
            self.constants.sort_unstable();
        }
        Ok(Some(()))
    }

    fn understand_scalar(&mut self, text: &str, key: &str, span: Span) -> Result<(), Fault> {
        let value = yaml::scalar(span.of(text)).filter(|_| !span.of(text).starts_with(['[', '{']));
        let value = value.filter(|value| !value.is_empty());
        let flag = match key {
            "legalized" => &mut self.legalized,
            "regBankSelected" => &mut self.banks_selected,
            "selected" => &mut self.selected,
            "failedISel" => &mut self.failed,
            _ => {
                self.name_span = span;
                let name = value.ok_or_else(|| Fault::syntax(span, "expected a name"))?;
                self.declared.name.push_str(&name);
                return Ok(());
            }
        };
        let is = |words: [&str; 4]| {
            words
                .iter()
                .any(|word| value.as_ref().is_some_and(|value| value.eq_ignore_ascii_case(word)))
        };
        *flag = is(["true", "yes", "on", "y"]);
        if !*flag && !is(["false", "no", "off", "n"]) {
            return Err(Fault::syntax(span, format!("expected `true` or `false` for `{key}`")));
        }
        Ok(())
    }

    fn understand_body(&mut self, text: &str, value: Span) -> Option<()> {
        let mut cursor = Cursor::within(text, value);
        cursor.eat_token(b'|').then_some(())?;
        cursor.next_line();
        self.body = Span::new(cursor.at, cursor.text.len());
        Some(())
    }
}

/// With a dash or a dot first, a key would read as part of the one before it, or as a marker.
pub(super) fn may_be_top_key(key: &str) -> bool {
    key.starts_with(|first: char| first.is_ascii_alphabetic())
}

/// Moves to the end of the last line that belongs to a key of the top level.
fn skip_value(cursor: &mut Cursor<'_>) {
    cursor.next_line();
    // The body is thousands of indented lines.
    if cursor.peek() == b' ' {
        cursor.skip_indented();
        cursor.next_line();
    }
    let mut line = *cursor;
    while !line.is_done() {
        let first = line.peek();
        if !matches!(first, b' ' | b'\t' | b'\n' | b'#' | b'-' | b']' | b'}') {
            break;
        }
        line.next_line();
        if !matches!(first, b'\n' | b'#') {
            *cursor = line;
        }
    }
}

/// The value in `span`, if it is one token.
fn scalar(text: &str, span: Span) -> Option<Span> {
    let mut cursor = Cursor::within(text, span);
    skip_space(&mut cursor);
    let value = fields::value(&mut cursor, false)?;
    skip_space(&mut cursor);
    cursor.is_done().then_some(value)
}

/// The blocks in a list such as `%bb.1, %bb.2`. One without a number is a block of no function.
pub(crate) fn named_blocks(list: &str) -> impl Iterator<Item = Block> {
    let number = |text| u32::try_from(Cursor::new(text).digits()?).ok();
    list.split("%bb.").skip(1).map(move |text| Block(number(text).unwrap_or(u32::MAX)))
}

fn frame_slot(item: Item<'_>, fixed: bool) -> Result<(FrameObject, FrameSlot), Fault> {
    let id = item.id()? | if fixed { FrameObject::FIRST_FIXED } else { 0 };
    let symbol = Symbol::new(SymbolKind::Frame, id);
    let align_log2 = item.number::<u64>("alignment")?.checked_ilog2().unwrap_or(0);
    let mut object = FrameObject::new(symbol, item.number("size")?, align_log2 as u8);
    if fixed {
        object.fixed_offset = Some(item.number("offset")?);
    }
    // A reference need not repeat the object's name, and can only if that is a word.
    let is_word = |name: &Span| {
        name.of(item.text).bytes().all(|byte| byte.is_ascii() && crate::text::is_word_byte(byte))
    };
    let name = item.get("name").filter(is_word).unwrap_or_default();
    Ok((object, FrameSlot { id, name, position: item.fields[0].item }))
}
