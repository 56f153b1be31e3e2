//! One instruction.

use super::body::Parser;
use super::memory::read_access;
use super::phrases::{Phrase, Word, input_end, word_end};
use crate::Dialect;
use crate::error::{Fault, Parsed};
use crate::function::Source;
use crate::text::Span;
use gisel_ir::{Access, AccessSource, Function};
use gisel_ir::{Block, Flags, Inst, Ir, Opcode, Operand, RegFlags, RegMode};
use gisel_ir::{OperandSpec, Standard};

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
        (self.start, self.typed) = (self.function.checkpoint(), 0);
        self.results()?;
        let flags = self.flags_and_opcode()?;
        if self.staged().len() == 2 {
            self.imply_second_type();
        }
        if self.opcode == Opcode::CFI_INSTRUCTION {
            self.frame_directive()?;
        } else if self.opcode == Opcode::SUBREG_TO_REG {
            self.imply_immediate();
        }
        let mut more = !self.at_line_end() && !matches!(self.cursor.peek(), b':' | b'{');
        while more {
            let unmarked = self.source.location.is_empty() & self.source.marks.is_empty();
            if unmarked && self.plain_inputs() {
                break;
            }
            self.input(unmarked)?;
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
        let inst = self.function.ir.append_staged(self.start, block, self.opcode, flags);
        self.function.sources.push(Source { typed: self.typed, ..self.source });
        if self.cursor.eat_str("::") {
            self.accesses(inst)?;
        }
        Ok(())
    }

    /// The operands that have been read of this instruction.
    #[inline(always)]
    pub(super) fn staged(&self) -> &[Operand] {
        self.function.operands_since(self.start)
    }

    /// Reads plain registers, as llc parts them, and says whether they were the last inputs.
    #[inline(always)]
    fn plain_inputs(&mut self) -> bool {
        let ends = |after: [u8; 4]| {
            matches!(after, [b',', b' ', ..] | [b'\n', ..] | [b' ', b':', b':', _])
        };
        while self.cursor.peek() == b'%'
            && let Some([after, ..]) = self.plain_register(RegMode::USE, ends)
        {
            if after != b',' {
                self.cursor.at += usize::from(after == b' ');
                return true;
            }
            self.cursor.at += ", ".len();
            if self.cursor.peek() != b'%' {
                self.skip_rare_gap();
            }
        }
        false
    }

    /// Any other operand after the opcode, or else a mark.
    #[inline(always)]
    fn input(&mut self, unmarked: bool) -> Parsed<()> {
        if unmarked && self.cursor.eat_str("%bb.") {
            let block = self.block_reference()?;
            self.function.ir.append_operand(Operand::Block(block));
        } else if unmarked
            && let Some(phrase) = Phrase::at(&self.cursor, input_end)
            && let Some(&operand) = self.function.phrases.inputs.get(phrase)
        {
            self.cursor.at += phrase.len;
            self.function.ir.append_operand(operand);
        } else {
            return self.unfamiliar_input();
        }
        Ok(())
    }

    #[inline(never)]
    fn unfamiliar_input(&mut self) -> Parsed<()> {
        let start = self.cursor;
        if self.mark()? {
            return Ok(());
        }
        let operand = self.operand()?;
        if let Some(phrase) = Phrase::at(&start, input_end)
            && self.always_means(start.at + phrase.len, operand)
        {
            self.function.phrases.inputs.add(phrase, operand);
        }
        self.function.ir.append_operand(operand);
        Ok(())
    }

    /// Whether `operand`, just read, is all of the phrase up to `end`, and would be in any function.
    #[inline]
    fn always_means(&self, end: usize, operand: Operand) -> bool {
        end == self.cursor.at
            && match operand {
                Operand::PhysReg(reg, _) => !self.function.names.is_foreign_reg(reg),
                Operand::Float { .. } => self.function.dialect() == Dialect::Llvm22,
                _ => {
                    matches!(operand, Operand::Imm(_) | Operand::Int { .. } | Operand::Predicate(_))
                }
            }
    }

    /// The registers before the `=`, if there are any.
    #[inline(always)]
    fn results(&mut self) -> Parsed<()> {
        if self.cursor.peek() == b'%'
            && self.plain_register(RegMode::DEF, |after| after.starts_with(b" = ")).is_some()
        {
            self.cursor.at += " = ".len();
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
        self.function.ir.append_operand(result);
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
        if Standard::of(self.opcode)
            .is_some_and(|standard| standard.results.fixed == [OperandSpec::Type0; 2])
            && let [Operand::Reg(first, _), Operand::Reg(second, _)] = *self.staged()
            && self.function.ty(second).is_none()
        {
            let ty = self.function.exact_ty(first);
            self.function.set_ty(second, ty);
        }
    }

    /// After LLVM 22 `SUBREG_TO_REG` has no first immediate. In memory it always has.
    #[inline(never)]
    fn imply_immediate(&mut self) {
        if matches!(self.cursor.peek(), b'0'..=b'9' | b'-') {
            self.function.signs.has_old_subreg = true;
        } else {
            self.function.signs.is_newer = true;
            self.function.ir.append_operand(Operand::Imm(0));
        }
    }

    /// The opcode that `name` is the old or the new name of, if it has two. Each mention is a sign of
    /// the dialect, so it is never remembered as a phrase.
    fn renamed_opcode(&mut self, name: &str) -> Option<Opcode> {
        let function = &mut *self.function;
        let is_old = |opcode| function.names.opcode_name(opcode) == name;
        let (opcode, new) =
            Standard::RENAMED.into_iter().find(|it| it.1 == name || is_old(it.0))?;
        function.signs.is_newer |= name == new;
        function.signs.has_old_names |= name != new;
        // A table that an older gisel compiled from a newer LLVM has the new name as its own.
        Some(function.target().opcode(name).unwrap_or(opcode))
    }

    fn more_results(&mut self) -> Parsed<()> {
        while self.cursor.eat_token(b',') {
            let result = self.register(RegFlags::DEF)?;
            self.function.ir.append_operand(result);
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
            if let Some(opcode) = self.renamed_opcode(text) {
                return Ok(Word::Opcode(opcode));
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
        if !self.staged().is_empty() {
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
        self.function.ir.append_operand(operand);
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

    fn accesses(&mut self, inst: Inst) -> Parsed<()> {
        loop {
            self.skip_gap();
            let start = self.cursor.at;
            let facts = read_access(&mut self.cursor, self.function)?;
            let text = self.cursor.since(start);
            let source = AccessSource::Read(self.function.access_texts.len() as u32);
            self.function.access_texts.push(text);
            if self.function.ir.add_access(inst, Access { facts, source }).is_none() {
                let what = "the number of memory accesses";
                return Err(Fault::limit(
                    text,
                    what,
                    Function::MAX_ACCESSES,
                    "MAX_MEMORY_OPERANDS",
                ));
            }
            if !self.cursor.eat_token(b',') {
                return Ok(());
            }
        }
    }
}
