//! The lines and blocks of a function.

use super::registers::{dense_limit, tell_banks_from_classes};
use crate::error::{Fault, Parsed};
use crate::function::{BlockText, Function, Source};
use crate::limits::{MAX_BLOCK_NUMBER, MAX_FOREIGN_NAMES};
use crate::text::{Cursor, Span, is_word_byte, may_start_gap};
use gisel_ir::Checkpoint;
use gisel_ir::{Block, Ir, Opcode, Operand, Reg};
use rustc_hash::FxHashMap;
use std::hint::select_unpredictable;

pub(super) struct Parser<'a> {
    pub(super) function: &'a mut Function,
    /// The whole document.
    pub(super) text: &'a str,
    pub(super) cursor: Cursor<'a>,
    pub(super) named: FxHashMap<&'a str, Reg>,
    pub(super) renumbered: FxHashMap<u32, Reg>,
    /// Registers with numbers below this keep them.
    pub(super) dense_limit: usize,
    pub(super) wide_bytes: usize,
    /// The instruction that is being read.
    pub(super) opcode: Opcode,
    pub(super) source: Source,
    pub(super) typed: u32,
    /// Its operands have been staged since this.
    pub(super) start: Checkpoint,
}

pub(super) fn read(function: &mut Function, text: &str) -> Parsed<()> {
    let mut parser = Parser {
        function,
        text,
        cursor: Cursor::new(text),
        named: FxHashMap::default(),
        renumbered: FxHashMap::default(),
        dense_limit: dense_limit(text),
        wide_bytes: 0,
        opcode: Opcode::COPY,
        source: Source::default(),
        typed: 0,
        start: Checkpoint::default(),
    };
    let free = parser.function.header.constants.last().map_or(0, |last| last + 1);
    parser.function.reset_constant_pool(free);
    parser.declare_listed_registers()?;
    parser.lines()?;
    let missing = function.block_texts.iter().zip(0..);
    let missing = missing.filter(|(text, _)| text.label.is_empty() & !text.mention.is_empty());
    if let Some((text, number)) = missing.min_by_key(|(text, _)| text.mention.start) {
        return Err(Fault::malformed(text.mention, format!("there is no block bb.{number}")));
    }
    tell_banks_from_classes(function);
    infer_successors(function);
    Ok(())
}

impl Parser<'_> {
    #[cold]
    pub(super) fn too_many(span: Span, what: &str) -> Fault {
        let what = format!("the number of {what} that the table does not name");
        Fault::limit(span, &what, MAX_FOREIGN_NAMES, "MAX_FOREIGN_NAMES")
    }

    fn lines(&mut self) -> Parsed<()> {
        self.cursor = Cursor::within(self.text, self.function.header.body);
        let mut line = 0;
        while !self.cursor.is_done() {
            // As llc indents an instruction, or else a label. It puts an empty line before each label
            // and after the lists that follow one.
            if !self.cursor.eat_str("    ") {
                line += u32::from(self.cursor.eat_str("  \n"));
                let _ = self.cursor.eat_str("    ") || self.cursor.eat_str("  ");
            }
            self.skip_rare_gap();
            let start = self.cursor.at;
            match (self.cursor.peek(), self.function.last_block()) {
                (b'\n', _) => {}
                (b';' | b'#', _) => self.cursor.at = self.cursor.line_end(),
                (b'b', _) if self.cursor.eat_str("bb.") => self.label(start)?,
                (_, None) => return Err(self.cursor.expected("a block, such as `bb.0:`")),
                (b's', Some(block)) if self.cursor.eat_word("successors") => {
                    self.note(block, start, |parser| parser.successor(block))?;
                    self.function.block_texts[block.index()].explicit_successors = true;
                }
                (b'l', Some(block)) if self.cursor.eat_word("liveins") => {
                    self.note(block, start, Self::live_in)?;
                }
                (_, Some(block)) => {
                    self.source = Source { start: start as u32, line, ..Source::default() };
                    self.instruction(block)?;
                }
            }
            if !self.cursor.eat(b'\n') {
                self.skip_gap();
                if !self.at_line_end() {
                    return Err(self.unexpected_tail());
                }
                self.cursor.next_line();
            }
            line += 1;
        }
        Ok(())
    }

    #[cold]
    fn unexpected_tail(&self) -> Fault {
        if self.cursor.peek() == b'{' {
            let span = Span::new(self.cursor.at, self.cursor.at + 1);
            return Fault::syntax(
                span,
                "instruction bundles are made after selection, and are not read",
            );
        }
        self.cursor.expected("`,` or the end of the line")
    }

    #[inline]
    pub(super) fn at_line_end(&self) -> bool {
        matches!(self.cursor.peek(), b'\n' | b';')
    }

    /// Passes blanks and `/* comments */`.
    #[inline(always)]
    pub(super) fn skip_gap(&mut self) {
        self.cursor.eat(b' ');
        self.skip_rare_gap();
    }

    /// The same, where llc writes none.
    #[inline(always)]
    pub(super) fn skip_rare_gap(&mut self) {
        if may_start_gap(self.cursor.peek()) {
            self.skip_wide_gap();
        }
    }

    #[inline(never)]
    fn skip_wide_gap(&mut self) {
        self.cursor.skip_blanks();
        while self.cursor.peek() == b'/' && self.skip_comment() {
            self.cursor.skip_blanks();
        }
    }

    pub(super) fn skip_comment(&mut self) -> bool {
        let Some(rest) = self.cursor.rest().strip_prefix(b"/*") else { return false };
        let end = rest.windows(2).position(|pair| pair == b"*/" || pair[0] == b'\n');
        let end = end.filter(|&end| rest[end] == b'*');
        self.cursor.at += end.map_or(0, |end| end + 4);
        end.is_some()
    }

    /// Reads what follows `bb.`. The IR block's name may come after the number.
    fn block_number(&mut self) -> Parsed<Block> {
        let start = self.cursor.at;
        let block = Block(self.cursor.number()?);
        let limit = MAX_BLOCK_NUMBER + self.text.len() / 4;
        if block.index() > limit {
            return Err(Fault::limit(
                self.cursor.since(start),
                "this number",
                limit,
                "MAX_BLOCK_NUMBER",
            ));
        }
        if self.cursor.eat(b'.') {
            self.cursor.name()?;
        }
        while block.index() >= self.function.block_texts.len() {
            self.function.ir.new_block();
            self.function.block_texts.push(BlockText::default());
        }
        Ok(block)
    }

    /// Reads what follows `%bb.`.
    pub(super) fn block_reference(&mut self) -> Parsed<Block> {
        let start = self.cursor.at - "%bb.".len();
        let block = self.block_number()?;
        let mention = &mut self.function.block_texts[block.index()].mention;
        *mention = select_unpredictable(mention.is_empty(), self.cursor.since(start), *mention);
        Ok(block)
    }

    fn label(&mut self, start: usize) -> Parsed<()> {
        let block = self.block_number()?;
        // llc writes the IR block's name without quotes, whatever is in it.
        if self.text[start + "bb.".len()..self.cursor.at].bytes().any(|byte| byte == b'.') {
            self.cursor.at +=
                self.cursor.rest().iter().take_while(|byte| !b"(:\n".contains(byte)).count();
        }
        let mut after = self.cursor;
        if after.eat_str(" (%ir-block.") && after.digits().is_some() && after.eat(b')') {
            self.cursor = after;
        } else if self.cursor.eat_token(b'(') {
            while self.cursor.balanced().map(|_| self.cursor.eat(b','))? {}
            self.cursor.expect(b')')?;
        }
        self.cursor.expect(b':')?;
        let Function { ir, block_texts, pools, .. } = &mut *self.function;
        let (data, label) = (&mut block_texts[block.index()], self.cursor.since(start));
        if !data.label.is_empty() {
            return Err(Fault::malformed(label, format!("bb.{} is defined twice", block.0)));
        }
        data.label = label;
        data.notes = Span::new(pools.notes.len(), pools.notes.len());
        ir.place_block(block, ir.last_block());
        Ok(())
    }

    /// A `successors:` or `liveins:` line, which is kept as text.
    fn note(
        &mut self,
        block: Block,
        start: usize,
        item: impl Fn(&mut Self) -> Parsed<()>,
    ) -> Parsed<()> {
        self.cursor.expect(b':')?;
        let mut text = self.cursor.since(start);
        if self.function.first_inst(block).is_some() {
            return Err(Fault::syntax(text, "this list must come before the block's instructions"));
        }
        self.skip_gap();
        let mut more = !self.at_line_end();
        while more {
            item(self)?;
            text = self.cursor.since(start);
            more = self.cursor.eat_token(b',');
        }
        let Function { block_texts, pools, .. } = &mut *self.function;
        pools.notes.push(text);
        block_texts[block.index()].notes.end = pools.notes.len() as u32;
        Ok(())
    }

    fn successor(&mut self, of: Block) -> Parsed<()> {
        if !self.cursor.eat_str("%bb.") {
            return Err(self.cursor.expected("a block, such as `%bb.1`"));
        }
        let block = self.block_reference()?;
        self.function.ir.add_successor(of, block);
        let mut after = self.cursor;
        // As llc writes a probability.
        if let Some([b'(', b'0', b'x', digits @ .., b')']) = after.window("(0x12345678)".len())
            && digits.iter().fold(true, |all, &digit| all & is_word_byte(digit))
        {
            self.cursor.at += "(0x12345678)".len();
        } else if after.eat_token(b'(') {
            if !after.peek().is_ascii_digit() {
                return Err(after.expected("a probability"));
            }
            after.word();
            after.expect(b')')?;
            self.cursor = after;
        }
        Ok(())
    }

    fn live_in(&mut self) -> Parsed<()> {
        if !self.cursor.eat(b'$') || self.cursor.word().is_empty() {
            return Err(self.cursor.expected("a physical register"));
        }
        if self.cursor.eat(b':') {
            self.cursor.name()?;
        }
        Ok(())
    }
}

/// A block that lists no successors has those that it names, and the next if it can fall through.
fn infer_successors(function: &mut Function) {
    let mut found = Vec::new();
    let mut next = function.entry();
    while let Some(block) = next {
        next = function.next_block(block);
        if function.block_texts[block.index()].explicit_successors {
            continue;
        }
        let mut falls_through = true;
        for inst in function.block_insts(block) {
            let opcode = function.opcode(inst);
            if opcode.is_phi() || opcode.is_debug() {
                continue;
            }
            found.extend(function.operands(inst).filter_map(|operand| match operand {
                Operand::Block(target) => Some(target),
                _ => None,
            }));
            falls_through = !function.names.ends_flow(opcode);
        }
        found.extend(next.filter(|_| falls_through));
        found.sort_unstable();
        found.dedup();
        function.ir.set_successors(block, found.drain(..));
    }
}
