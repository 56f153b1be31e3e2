//! One instruction.

use super::body::Parser;
use super::memory::AccessParts;
use super::phrases::{Phrase, Word, input_end, word_end};
use crate::error::{Fault, Parsed};
use crate::function::{Access, Function, InstData, NONE, Source};
use crate::limits::MAX_MEMORY_OPERANDS;
use crate::text::Span;
use gisel_vm::internal::bytecode::Standard;
use gisel_vm::{Block, Flags, Inst, Opcode, Operand, RegFlags, RegMode};

/// The words that end an instruction's operands.
fn is_mark(word: &str) -> bool {
    matches!(
        word,
        "pre-instr-symbol"
            | "post-instr-symbol"
            | "heap-alloc-marker"
            | "pcsections"
            | "mmra"
            | "cfi-type"
            | "deactivation-symbol"
            | "debug-instr-number"
            | "debug-location"
    )
}

impl Parser<'_> {
    #[inline(always)]
    pub(super) fn instruction(&mut self, block: Block) -> Parsed<()> {
        (self.first_operand, self.typed) = (self.function.operands.len(), 0);
        self.results()?;
        let flags = self.flags_and_opcode()?;
        if self.function.operands.len() - self.first_operand == 2 {
            self.imply_second_type();
        }
        if self.opcode == Opcode::CFI_INSTRUCTION {
            self.frame_directive()?;
        }
        let mut more = !self.at_line_end() && !matches!(self.cursor.peek(), b':' | b'{');
        while more {
            if let Some(operand) = self.input()? {
                self.function.operands.push(operand);
            }
            if self.cursor.eat_str(", ") {
                self.skip_rare_gap();
            } else if self.cursor.peek() == b'\n' {
                break;
            } else {
                self.skip_gap();
                more = self.cursor.eat(b',');
                self.skip_gap();
            }
        }
        let first_access = self.function.accesses.len();
        if self.cursor.eat_str("::") {
            self.accesses(first_access)?;
        }
        let function = &mut *self.function;
        let inst = Inst(function.insts.len() as u32);
        function.insts.push(InstData {
            opcode: self.opcode,
            pristine: true,
            access_count: (function.accesses.len() - first_access) as u8,
            flags,
            first_operand: self.first_operand as u32,
            operand_count: (function.operands.len() - self.first_operand) as u32,
            first_access: first_access as u32,
            prev: NONE,
            next: NONE,
            block: NONE,
        });
        function.sources.push(Source { typed: self.typed, ..self.source });
        function.link(inst, block, None);
        Ok(())
    }

    /// An operand after the opcode, or else a mark.
    #[inline(always)]
    fn input(&mut self) -> Parsed<Option<Operand>> {
        let unmarked = self.source.location.is_empty() & self.source.marks.is_empty();
        if unmarked && self.cursor.peek() == b'%' {
            if let Some(operand) = self.plain_register(RegMode::USE) {
                return Ok(Some(operand));
            } else if self.cursor.eat_str("%bb.") {
                return Ok(Some(Operand::Block(self.block_reference()?)));
            }
        } else if unmarked
            && let Some(phrase) = Phrase::at(&self.cursor, input_end)
            && let Some(&operand) = self.function.phrases.inputs.get(phrase)
        {
            self.cursor.at += phrase.len;
            return Ok(Some(operand));
        }
        self.unfamiliar_input()
    }

    #[inline(never)]
    fn unfamiliar_input(&mut self) -> Parsed<Option<Operand>> {
        let start = self.cursor;
        if self.mark()? {
            return Ok(None);
        }
        let operand = self.operand()?;
        if let Some(phrase) = Phrase::at(&start, input_end)
            && self.always_means(start.at + phrase.len, operand)
        {
            self.function.phrases.inputs.add(phrase, operand);
        }
        Ok(Some(operand))
    }

    /// Whether `operand`, just read, is all of the phrase up to `end`, and would be in any function.
    #[inline]
    fn always_means(&self, end: usize, operand: Operand) -> bool {
        end == self.cursor.at
            && match operand {
                Operand::PhysReg(reg, _) => !self.function.names.is_foreign_reg(reg),
                _ => matches!(
                    operand,
                    Operand::Imm(_)
                        | Operand::Int { .. }
                        | Operand::Float { .. }
                        | Operand::Predicate(_)
                ),
            }
    }

    /// The registers before the `=`, if there are any.
    #[inline(always)]
    fn results(&mut self) -> Parsed<()> {
        if self.cursor.peek() == b'%'
            && let Some(result) = self.plain_register(RegMode::DEF)
        {
            self.function.operands.push(result);
            self.skip_rare_gap();
            return Ok(());
        }
        let mut ahead = self.cursor;
        match ahead.peek() {
            b'%' | b'$' => {}
            b'A'..=b'Z' => return Ok(()),
            _ if super::operand::starts_register(ahead.word()) => {}
            _ => return Ok(()),
        }
        let result = self.first_result()?;
        self.function.operands.push(result);
        if self.cursor.eat_str("= ") {
            self.skip_rare_gap();
            return Ok(());
        }
        self.more_results()
    }

    fn first_result(&mut self) -> Parsed<Operand> {
        let (start, phrase) = (self.cursor.at, Phrase::at(&self.cursor, |chunk| chunk.equal(b'=')));
        if let Some(phrase) = phrase
            && let Some(&result) = self.function.phrases.results.get(phrase)
        {
            self.cursor.at += phrase.len;
            return Ok(result);
        }
        let result = self.register(RegFlags::DEF)?;
        if let Some(phrase) = phrase.filter(|&phrase| self.always_means(start + phrase.len, result))
        {
            self.function.phrases.results.add(phrase, result);
        }
        Ok(result)
    }

    /// llc does not write the type of a second result that must have that of the first.
    #[cold]
    fn imply_second_type(&mut self) {
        let Function { operands, regs, .. } = &mut *self.function;
        if Standard::of(self.opcode).is_some_and(|standard| standard.shape.defs == b"00")
            && let [Operand::Reg(first, _), Operand::Reg(second, _)] =
                operands[self.first_operand..]
            && regs[second.index()].ty.is_none()
        {
            regs[second.index()].ty = regs[first.index()].ty;
        }
    }

    fn more_results(&mut self) -> Parsed<()> {
        while self.cursor.eat_token(b',') {
            let result = self.register(RegFlags::DEF)?;
            self.function.operands.push(result);
        }
        self.cursor.expect(b'=')?;
        self.skip_gap();
        Ok(())
    }

    #[inline(always)]
    fn flags_and_opcode(&mut self) -> Parsed<Flags> {
        let mut flags = Flags::NONE;
        loop {
            let phrase = Phrase::at(&self.cursor, word_end);
            let word = match phrase.and_then(|it| Some((self.function.phrases.words.get(it)?, it)))
            {
                Some((&word, phrase)) => {
                    self.cursor.at += phrase.len;
                    word
                }
                None => self.word()?,
            };
            self.skip_gap();
            match word {
                Word::Flag(flag) => flags |= flag,
                Word::Opcode(opcode) => {
                    self.opcode = opcode;
                    return Ok(flags);
                }
            }
        }
    }

    /// Reads a flag or an opcode, and remembers it if it is a whole phrase.
    #[inline(never)]
    fn word(&mut self) -> Parsed<Word> {
        let phrase = Phrase::at(&self.cursor, word_end);
        let (start, first) = (self.cursor.at, self.cursor.peek());
        if !first.is_ascii_alphabetic() && first != b'_' {
            return Err(self.cursor.expected("an opcode"));
        }
        let text = self.cursor.word();
        let span = self.cursor.since(start);
        let word = if let Some(flag) = Flags::named(text) {
            Word::Flag(flag)
        } else {
            self.skip_gap();
            if first.is_ascii_lowercase() && self.cursor.rest().starts_with(b"G_") {
                return Err(Fault::syntax(span, format!("`{text}` is not an instruction flag")));
            }
            if self.function.names.is_new_foreign_opcode(text) {
                super::typos::check_opcode(span, self.cursor.text)?;
            }
            let opcode = self.function.names.opcode(text);
            let opcode = opcode.ok_or_else(|| Parser::too_many(span, "opcodes"))?;
            if first.is_ascii_lowercase() || self.function.names.is_foreign(opcode) {
                return Ok(Word::Opcode(opcode));
            }
            Word::Opcode(opcode)
        };
        let phrase = phrase.filter(|phrase| phrase.len == text.len());
        Ok(phrase.map_or(word, |phrase| self.function.phrases.words.add(phrase, word)))
    }

    /// The one operand of a `CFI_INSTRUCTION`, which has commas in it.
    fn frame_directive(&mut self) -> Parsed<()> {
        if self.function.operands.len() != self.first_operand {
            let start = self.source.start as usize;
            return Err(Fault::syntax(
                Span::new(start, start + 1),
                "CFI_INSTRUCTION has no results",
            ));
        }
        let mut text = self.cursor.balanced()?;
        while self.cursor.eat_token(b',') && !is_mark({ self.cursor }.word()) {
            text.end = self.cursor.balanced()?.end;
        }
        let operand = self.opaque(text);
        self.function.operands.push(operand);
        Ok(())
    }

    /// Reads a debug location or the like, if one is next.
    #[inline]
    fn mark(&mut self) -> Parsed<bool> {
        let start = self.cursor.at;
        let mut after = self.cursor;
        let word = if matches!(after.peek(), b'c' | b'd' | b'h' | b'm' | b'p') {
            after.word()
        } else {
            ""
        };
        if !is_mark(word) {
            if self.source.location.is_empty() && self.source.marks.is_empty() {
                return Ok(false);
            }
            return Err(Fault::syntax(
                Span::new(start, start + 1),
                "operands must come before the debug location and other marks",
            ));
        }
        after.skip_blanks();
        let value = after.balanced()?;
        if value.is_empty() {
            return Err(after.expected(&format!("a value for `{word}`")));
        }
        let Source { marks, location, .. } = &mut self.source;
        if !location.is_empty() {
            return Err(Fault::syntax(after.since(start), "the debug location must come last"));
        } else if word == "debug-location" {
            *location = value;
        } else {
            *marks =
                Span { start: if marks.is_empty() { start as u32 } else { marks.start }, ..value };
        }
        self.cursor = after;
        Ok(true)
    }

    fn accesses(&mut self, first: usize) -> Parsed<()> {
        loop {
            self.skip_gap();
            let start = self.cursor.at;
            let facts = AccessParts::read(&mut self.cursor, &self.function.module)?.facts;
            let text = self.cursor.since(start);
            if self.function.accesses.len() - first == MAX_MEMORY_OPERANDS {
                let what = "the number of memory accesses";
                return Err(Fault::limit(text, what, MAX_MEMORY_OPERANDS, "MAX_MEMORY_OPERANDS"));
            }
            self.function.accesses.push(Access { facts, text });
            if !self.cursor.eat_token(b',') {
                return Ok(());
            }
        }
    }
}
