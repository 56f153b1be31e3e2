//! One operand of an instruction.

use super::body::Parser;
use super::phrases::Phrase;
use super::types::bounded;
use crate::Dialect;
use crate::constants::{narrow, parse_words};
use crate::error::{Fault, Parsed};
use crate::floats::{float_format, is_new_spelling, parse_exact, parse_float};
use crate::limits::MAX_WIDE_CONSTANT_BYTES;
use crate::module::identity;
use crate::text::{Cursor, Span, unquote};
use gisel_ir::{
    FloatFormat, FrameObject, Operand, PhysReg, Predicate, RegFlags, RegMode, SubReg, Symbol,
    SymbolKind, TargetFlags, Type,
};

fn register_flag(word: &str) -> Option<RegFlags> {
    if word == "implicit-def" {
        Some(RegFlags::IMPLICIT | RegFlags::DEF)
    } else {
        RegFlags::named(word)
    }
}

pub(super) fn starts_register(word: &str) -> bool {
    word == "_" || register_flag(word).is_some()
}

/// The ` + 8` or ` - 8` after a symbol or an address; 0 if there is none.
pub(super) fn read_offset(cursor: &mut Cursor<'_>) -> Parsed<i64> {
    let mut after = *cursor;
    let negative = after.eat_token(b'-');
    if !negative && !after.eat_token(b'+') {
        return Ok(0);
    }
    let start = after.at;
    let size = after.digits().map(|size| if negative { -i128::from(size) } else { size.into() });
    *cursor = after;
    let fault = || Fault::syntax(after.since(start), "expected an offset of at most 64 bits");
    size.and_then(|size| size.try_into().ok()).ok_or_else(fault)
}

/// Where operand `index` is in the instruction that starts at `start`.
pub(crate) fn operand_span(text: &str, start: usize, index: usize) -> Option<Span> {
    let mut cursor = Cursor { text, at: start };
    let mut spans = Vec::new();
    let mut in_results = matches!(cursor.peek(), b'%' | b'$') || starts_register({ cursor }.word());
    while in_results {
        let length = cursor.rest().iter().position(|byte| b",=\n".contains(byte))?;
        spans.push(Span::new(cursor.at, cursor.at + text[cursor.at..][..length].trim_end().len()));
        cursor.at += length;
        in_results = cursor.eat_token(b',');
    }
    cursor.eat_token(b'=');
    while gisel_ir::Flags::named(cursor.word()).is_some() {
        cursor.skip_blanks();
    }
    cursor.skip_blanks();
    while spans.len() <= index {
        spans.push(cursor.balanced().ok().filter(|span| !span.is_empty())?);
        cursor.eat_token(b',');
    }
    spans.get(index).copied()
}

impl Parser<'_> {
    pub(super) fn operand(&mut self) -> Parsed<Operand> {
        let start = self.cursor.at;
        match self.cursor.peek() {
            b'%' if self.cursor.ahead(1).is_ascii_digit() => self.register(RegFlags::NONE),
            b'%' => self.reference(),
            b'$' => self.register(RegFlags::NONE),
            b'0'..=b'9' | b'-' => self.immediate(),
            b'@' | b'&' => {
                let global = self.cursor.peek() == b'@';
                self.cursor.at += 1;
                self.cursor.name()?;
                self.named_symbol(
                    if global { SymbolKind::Global } else { SymbolKind::External },
                    start,
                )
            }
            b'<' if self.cursor.eat_str("<mcsymbol ") => {
                // llc writes a temporary label without its name.
                if self.cursor.peek() != b'>' {
                    self.cursor.name()?;
                }
                self.cursor.expect(b'>')?;
                self.named_symbol(SymbolKind::Label, start)
            }
            b'!' | b'<' => self.rest_as_opaque(start),
            b't' if self.cursor.eat_word("target-flags") => self.flagged(start),
            b'a'..=b'z' | b'A'..=b'Z' | b'_' => self.keyword(),
            _ => Err(self.cursor.expected("an operand")),
        }
    }

    pub(super) fn opaque(&mut self, text: Span) -> Operand {
        self.function.pools.opaque.push(text);
        Operand::Opaque(self.function.pools.opaque.len() as u32 - 1)
    }

    fn rest_as_opaque(&mut self, start: usize) -> Parsed<Operand> {
        self.cursor.at = start;
        let text = self.cursor.balanced()?;
        Ok(self.opaque(text))
    }

    /// A register with its flags, sub-register index, class and type.
    #[inline]
    pub(super) fn register(&mut self, mut flags: RegFlags) -> Parsed<Operand> {
        let reg = loop {
            if self.cursor.eat(b'%') {
                break self.virtual_register()?;
            }
            if self.cursor.peek() == b'$' || self.cursor.peek() == b'_' {
                return self.physical_register(flags);
            }
            let before = self.cursor;
            flags |=
                register_flag(self.cursor.word()).ok_or_else(|| before.expected("a register"))?;
            self.skip_gap();
        };
        self.function.reg_flags |= flags;
        let mut mode = RegMode::new(flags, SubReg::NONE);
        if self.cursor.eat(b'.') {
            mode.sub = self.sub_register()?;
        }
        self.cursor.skip_blanks();
        if self.cursor.peek() == b':' && self.cursor.ahead(1) != b':' {
            self.cursor.eat_token(b':');
            let start = self.cursor.at;
            if self.cursor.word().is_empty() {
                return Err(self.cursor.expected("a class, a bank or `_`"));
            }
            self.set_class_or_bank(reg, self.cursor.since(start))?;
        }
        while self.cursor.eat_token(b'(') {
            if !self.tie(&mut mode)? {
                self.read_register_type(reg)?;
                let index = self.staged().len();
                self.typed |= 1 << index.min(31);
            }
            self.cursor.expect(b')')?;
        }
        Ok(Operand::Reg(reg, mode))
    }

    fn physical_register(&mut self, flags: RegFlags) -> Parsed<Operand> {
        let start = self.cursor.at;
        let name = self.cursor.register_name();
        let span = self.cursor.since(start);
        let reg = match name.strip_prefix('$') {
            None if name == "_" => PhysReg::NONE,
            None | Some("") => return Err(Fault::syntax(span, "expected a register")),
            Some(name) => {
                self.function.names.reg(name).ok_or_else(|| Parser::too_many(span, "registers"))?
            }
        };
        let mut mode = RegMode::new(flags, SubReg::NONE);
        if self.cursor.eat_token(b'(') {
            if !self.tie(&mut mode)? {
                return Err(Fault::syntax(span, "a physical register has no type"));
            }
            self.cursor.expect(b')')?;
        }
        Ok(Operand::PhysReg(reg, mode))
    }

    #[inline]
    fn tie(&mut self, mode: &mut RegMode) -> Parsed<bool> {
        let tied = self.cursor.peek() == b't' && self.cursor.eat_word("tied-def");
        if tied {
            let index =
                bounded(&mut self.cursor, "this operand number", u16::MAX.into(), "16 bits")?;
            mode.tied_to = Some(index as u16);
        }
        Ok(tied)
    }

    fn sub_register(&mut self) -> Parsed<SubReg> {
        let start = self.cursor.at;
        let name = self.cursor.word();
        if name.is_empty() {
            return Err(self.cursor.expected("a sub-register index"));
        }
        let too_many = || Parser::too_many(self.cursor.since(start), "sub-register indices");
        self.function.names.sub(name).ok_or_else(too_many)
    }

    /// Something else that starts with `%`.
    fn reference(&mut self) -> Parsed<Operand> {
        let start = self.cursor.at;
        if self.cursor.eat_str("%bb.") {
            return Ok(Operand::Block(self.block_reference()?));
        }
        if self.cursor.eat_str("%subreg.") {
            return Ok(Operand::SubRegIndex(self.sub_register()?));
        }
        if self.cursor.eat_str("%ir.") || self.cursor.eat_str("%ir-block.") {
            return self.rest_as_opaque(start);
        }
        let lists = [
            ("%stack.", "stack", SymbolKind::Frame, 0),
            ("%fixed-stack.", "fixedStack", SymbolKind::Frame, FrameObject::FIRST_FIXED),
            ("%const.", "constants", SymbolKind::ConstantPool, 0),
            ("%jump-table.", "jumpTable", SymbolKind::JumpTable, 0),
        ];
        let Some((_, list, kind, mark)) =
            lists.into_iter().find(|list| self.cursor.eat_str(list.0))
        else {
            return self.register(RegFlags::NONE);
        };
        let id = self.cursor.number()? | mark;
        if self.cursor.eat(b'.') {
            self.cursor.name()?;
        }
        let header = &self.function.header;
        let listed = match kind {
            SymbolKind::Frame => header.frame_slot(id).is_some(),
            SymbolKind::ConstantPool => header.constants.binary_search(&id).is_ok(),
            _ => self.function.jump_table(id).is_some(),
        };
        if !listed {
            let message = format!("the function's `{list}:` has no entry with id {}", id & !mark);
            return Err(Fault::malformed(self.cursor.since(start), message));
        }
        self.symbol(kind, id)
    }

    fn symbol(&mut self, kind: SymbolKind, id: u32) -> Parsed<Operand> {
        Ok(Symbol { kind, id, offset: read_offset(&mut self.cursor)?, flags: TargetFlags::NONE }
            .into())
    }

    /// The symbol that is written from `start` to here.
    fn named_symbol(&mut self, kind: SymbolKind, start: usize) -> Parsed<Operand> {
        let (span, function) = (self.cursor.since(start), &mut *self.function);
        let text = span.of(self.text);
        let name = match kind {
            SymbolKind::Global if text.ends_with('"') => identity(&text[1..]),
            SymbolKind::Global | SymbolKind::External => unquote(&text[1..]),
            _ => text.into(),
        };
        let id = function.ir.named_symbol(kind, &name).id;
        if id as usize == function.pools.symbols.len() {
            function.pools.symbols.push(span);
            let module = &function.module;
            if kind == SymbolKind::Global
                && !module.is_absent()
                && module.ir.global_id(&name).is_none()
            {
                return Err(Fault::malformed(
                    span,
                    format!("the IR module does not declare {text}"),
                ));
            }
        }
        self.symbol(kind, id)
    }

    fn immediate(&mut self) -> Parsed<Operand> {
        let start = self.cursor.at;
        let negative = self.cursor.eat(b'-');
        let size = if !negative && self.cursor.eat_str("0x") {
            u64::from_str_radix(self.cursor.word(), 16).ok()
        } else {
            self.cursor.digits()
        };
        let value = match size {
            Some(size) if !negative => size as i64,
            Some(size) if size <= 1 << 63 => size.wrapping_neg() as i64,
            _ => {
                let message = "expected an immediate of at most 64 bits";
                return Err(Fault::syntax(self.cursor.since(start), message));
            }
        };
        // llc explains the flag words of inline assembly, and nothing here needs their values.
        self.cursor.skip_blanks();
        if self.is_assembly() && self.skip_comment() {
            return Ok(self.opaque(self.cursor.since(start)));
        }
        Ok(Operand::Imm(value))
    }

    fn is_assembly(&self) -> bool {
        self.function.names.traits(self.opcode) & crate::names::traits::INLINE_ASM != 0
    }

    fn keyword(&mut self) -> Parsed<Operand> {
        let start = self.cursor.at;
        if self.cursor.ahead(1).is_ascii_digit() && self.cursor.eat(b'i') {
            return self.integer();
        }
        let word = self.cursor.word();
        if starts_register(word) {
            self.cursor.at = start;
            return self.register(RegFlags::NONE);
        }
        match word {
            "intpred" | "floatpred" => self.predicate(word),
            "intrinsic" => {
                let name = self.bracketed()?;
                let fault = || Fault::syntax(name, "expected a name such as `@llvm.trap`");
                let name = name.of(self.text).strip_prefix('@').ok_or_else(fault)?;
                Ok(Operand::Intrinsic(self.function.ir.named_intrinsic(&unquote(name))))
            }
            "shufflemask" => self.shuffle_mask(),
            "blockaddress" => {
                self.bracketed().and_then(|_| self.named_symbol(SymbolKind::BlockAddress, start))
            }
            "target-index" => {
                self.bracketed().and_then(|_| self.named_symbol(SymbolKind::TargetIndex, start))
            }
            "distinct" | "dbg-instr-ref" | "liveout" | "lanemask" => self.rest_as_opaque(start),
            _ => match float_format(word) {
                Some(format) => self.float(format),
                // After LLVM 22 the flag words of inline assembly are spelt out: `regdef:GPR32`.
                None if self.is_assembly() => {
                    self.function.signs.is_newer = true;
                    self.rest_as_opaque(start)
                }
                None => {
                    if self.cursor.peek() == b'(' {
                        self.bracketed()?;
                    }
                    self.function.names.note_register_mask(self.opcode);
                    Ok(self.opaque(self.cursor.since(start)))
                }
            },
        }
    }

    /// What stands between round brackets.
    fn bracketed(&mut self) -> Parsed<Span> {
        self.cursor.expect(b'(')?;
        self.cursor.skip_blanks();
        let mut inside = self.cursor.balanced()?;
        while self.cursor.eat(b',') {
            inside.end = self.cursor.balanced()?.end;
        }
        self.cursor.expect(b')')?;
        Ok(inside)
    }

    fn predicate(&mut self, kind: &str) -> Parsed<Operand> {
        let inside = self.bracketed()?;
        let (name, integer) = (inside.of(self.text), kind == "intpred");
        let named = |predicate: &&Predicate| {
            let text = predicate.text();
            predicate.is_int() == integer && text[kind.len() + 1..text.len() - 1] == *name
        };
        let fault =
            || Fault::syntax(inside, format!("`{name}` is not an {kind}").replace("an f", "a f"));
        Predicate::ALL.iter().rfind(named).map(|&predicate| predicate.into()).ok_or_else(fault)
    }

    /// Reads the brackets after `target-flags`.
    fn target_flags(&mut self) -> Parsed<TargetFlags> {
        let (start, phrase) = (self.cursor.at, Phrase::at(&self.cursor, |chunk| chunk.equal(b')')));
        if let Some(phrase) = phrase
            && let Some(&flags) = self.function.phrases.target_flags.get(phrase)
        {
            self.cursor.at += phrase.len + 1;
            return Ok(flags);
        }
        let inside = self.bracketed()?;
        let text = inside.of(self.text);
        let names = &mut self.function.names;
        let flags = if text.bytes().any(|byte| matches!(byte, b' ' | b'\t' | b',')) {
            names.flags(&text.split(',').map(str::trim).collect::<Vec<_>>().join(", "))
        } else {
            names.flags(text)
        };
        let flags = flags.ok_or_else(|| Parser::too_many(inside, "target flags"))?;
        let is_whole = |phrase: &Phrase<5>| start + phrase.len + 1 == self.cursor.at;
        let phrase = phrase.filter(is_whole).filter(|_| !names.are_foreign_flags(flags));
        Ok(phrase.map_or(flags, |phrase| self.function.phrases.target_flags.add(phrase, flags)))
    }

    fn flagged(&mut self, start: usize) -> Parsed<Operand> {
        let flags = self.target_flags()?;
        self.skip_gap();
        if self.cursor.rest().starts_with(b"target-flags") {
            return Err(self.cursor.expected("a symbol"));
        }
        match self.operand()?.symbol() {
            Some(symbol) => Ok(Symbol { flags, ..symbol }.into()),
            None => self.rest_as_opaque(start),
        }
    }

    fn shuffle_mask(&mut self) -> Parsed<Operand> {
        self.cursor.expect(b'(')?;
        self.cursor.skip_blanks();
        let mut lanes = Vec::new();
        loop {
            let undefined = self.cursor.eat_word("undef") || self.cursor.eat_word("-1");
            lanes.push(if undefined { -1 } else { self.cursor.number()? as i32 });
            if !self.cursor.eat_token(b',') {
                break;
            }
        }
        self.cursor.expect(b')')?;
        Ok(Operand::ShuffleMask(self.function.ir.intern_shuffle_mask(&lanes)))
    }

    /// Reads what follows the `i` of `i32 7`.
    fn integer(&mut self) -> Parsed<Operand> {
        let bits = bounded(&mut self.cursor, "this width", Type::MAX_BITS, "Type::MAX_BITS")?;
        self.cursor.skip_blanks();
        let start = self.cursor.at;
        let negative = self.cursor.eat(b'-');
        let size = self.cursor.digits();
        let digits = &self.text[start + usize::from(negative)..self.cursor.at];
        let operand = match size {
            _ if bits == 0 => None,
            None if digits.is_empty() => match self.cursor.word() {
                "true" if bits == 1 && !negative => Some(Operand::int(1, 1)),
                "false" if bits == 1 && !negative => Some(Operand::int(0, 1)),
                _ => return Err(Cursor { at: start, ..self.cursor }.expected("a decimal integer")),
            },
            Some(size) if bits <= 64 => {
                let fits = size <= if negative { 1 << (bits - 1) } else { u64::MAX >> (64 - bits) };
                fits.then(|| {
                    Operand::int(if negative { size.wrapping_neg() } else { size } as i64, bits)
                })
            }
            // A small value needs no room for all its words.
            Some(size) if size <= i64::MAX as u64 => Some(Operand::Int {
                value: if negative { -(size as i64) } else { size as i64 },
                bits,
            }),
            _ if self.wide_bytes + bits as usize / 8 > MAX_WIDE_CONSTANT_BYTES => {
                let (what, name) = ("the size of the wide constants", "MAX_WIDE_CONSTANT_BYTES");
                return Err(Fault::limit(
                    self.cursor.since(start),
                    what,
                    MAX_WIDE_CONSTANT_BYTES,
                    name,
                ));
            }
            _ => parse_words(negative, digits, bits).map(|words| match narrow(&words, bits) {
                Some(value) => Operand::Int { value, bits },
                None => {
                    Operand::WideInt { id: self.function.ir.intern_wide_constant(&words), bits }
                }
            }),
        };
        if let Some(Operand::WideInt { .. }) = operand {
            self.wide_bytes += bits as usize / 8;
        }
        let span = self.cursor.since(start);
        operand.ok_or_else(|| Fault::malformed(span, format!("this value does not fit i{bits}")))
    }

    fn float(&mut self, format: FloatFormat) -> Parsed<Operand> {
        self.cursor.skip_blanks();
        let start = self.cursor.at;
        self.cursor.eat(b'+');
        while !self.cursor.word().is_empty() && self.cursor.eat(b'+') {}
        if self.cursor.peek() == b'(' {
            self.bracketed()?;
        }
        let span = self.cursor.since(start);
        let text = span.of(self.text);
        self.function.signs.is_newer |= is_new_spelling(text);
        let bits = match self.function.dialect() {
            Dialect::Llvm22 => parse_exact(text, format),
            Dialect::Llvm23 => parse_float(text, format),
        };
        let bits = bits.ok_or_else(|| {
            Fault::syntax(span, "expected a constant that this floating-point type holds exactly")
                .with_help("LLVM writes other values as the hexadecimal bits of a double, such as 0x3FB99999A0000000; only the dialect of LLVM 23 rounds a decimal")
        })?;
        Ok(match format.bits() {
            ..=64 => Operand::Float { bits: bits as u64, format },
            _ => {
                let id = self.function.ir.intern_wide_constant(&[bits as u64, (bits >> 64) as u64]);
                Operand::WideFloat { id, format }
            }
        })
    }
}
