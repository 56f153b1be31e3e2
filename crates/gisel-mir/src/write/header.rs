//! The keys of a function's document, in LLVM's order, with what passes have changed.

use crate::function::{Function, RegState};
use crate::names::{ClassOrBank, traits};
use crate::read::{KEYS, ListStyle};
use crate::text::{Span, TextBuffer};
use gisel_ir::Reg;
use std::fmt::Write;

impl Function {
    pub(super) fn write_header(&self, out: &mut TextBuffer<'_>) {
        let mut entries = self.header.entries.iter().peekable();
        let (read, mut lines) = (self.header.body_is_read, Lines::new(&self.text, out));
        let built = self.header.is_built;
        let is_staged = built || self.changes.has_advanced;
        for (rank, &key) in KEYS.iter().enumerate() {
            let own = entries.next_if(|entry| entry.rank == rank && !entry.unknown);
            let (text, value) =
                own.map_or_else(Default::default, |entry| (entry.text, entry.value));
            match key {
                "name" if built => self.write_name(lines.out()),
                "legalized" if is_staged && self.header.legalized => {
                    lines.out().push_str("legalized:       true\n")
                }
                "regBankSelected" if is_staged && self.header.banks_selected => {
                    lines.out().push_str("regBankSelected: true\n")
                }
                "tracksRegLiveness" if built => lines.out().push_str("tracksRegLiveness: true\n"),
                "selected" if self.changes.selected => {
                    lines.out().push_str("selected:        true\n")
                }
                "failedISel" if self.changes.failed && !built => {
                    lines.out().push_str("failedISel:      true\n")
                }
                "registers" if read && self.lists_registers() => self.write_registers(lines.out()),
                "liveins" => self.write_list(&mut lines, key, text, value, &self.new_live_ins()),
                "constants" => self.write_list(&mut lines, key, text, value, &self.new_constants()),
                "fixedStack" | "stack" => {
                    let added = self.new_frame_objects(key == "fixedStack");
                    self.write_list(&mut lines, key, text, value, &added)
                }
                "jumpTable" if read && self.jump_tables().len() != self.header.jump_table_count => {
                    self.write_jump_tables(lines.out())
                }
                "frameInfo" | "machineFunctionInfo" => self.write_settings(&mut lines, rank, text),
                "body" if read && (own.is_some() || self.entry().is_some()) => {
                    self.write_body(lines.out())
                }
                "body" => lines.out().push_str(text.of(&self.text)),
                _ => lines.copy(text),
            }
            while let Some(entry) = entries.next_if(|entry| entry.rank == rank) {
                lines.out().push_str(entry.text.of(&self.text));
            }
        }
        lines.out();
    }

    /// A name that YAML might take for something else goes in quotes.
    fn write_name(&self, out: &mut TextBuffer<'_>) {
        let name = self.name();
        let is_plain = name.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
            && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_.$".contains(&byte));
        out.push_str("name:            ");
        if is_plain {
            return out.extend([name, "\n"]);
        }
        out.push('"');
        for letter in name.chars() {
            let _ = match letter {
                '"' | '\\' => write!(out, "\\{letter}"),
                _ if letter.is_control() => write!(out, "\\u{:04X}", u32::from(letter)),
                _ => out.write_char(letter),
            };
        }
        out.push_str("\"\n");
    }

    /// A function that came without the list gets one only from selection.
    pub(super) fn lists_registers(&self) -> bool {
        let listed = |entry: &crate::read::Entry| KEYS[entry.rank] == "registers" && !entry.unknown;
        self.changes.selected || self.header.entries.iter().any(listed)
    }

    fn write_registers(&self, out: &mut TextBuffer<'_>) {
        out.push_str("registers:\n");
        let (start, list) = (out.len(), &self.header.registers);
        // Half the registers are of no use after selection. Only these two lists could name one.
        let named_elsewhere =
            !list.extras.is_empty() || self.header.live_ins.iter().any(|entry| !entry.1.is_empty());
        let defined_only = self.changes.selected && !named_elsewhere;
        let is_needed = |id: usize| {
            let def = self.registers()[id].def();
            let is_placed = self.num_insts() > 0 && self.is_placed(def.unwrap_or_default());
            !defined_only | def.is_some() & is_placed
        };
        for id in filter_range(self.registers().len(), is_needed) {
            let (data, skipped) =
                (&self.registers()[id], self.reg_states.get(id) == Some(&RegState::Absent));
            let id = id as u32;
            if skipped || self.reg_name(Reg(id)).is_some() {
                continue;
            }
            out.push_str("  - { id: ");
            out.push_number(id);
            out.push_str(", class: ");
            self.names.push_class_or_bank(out, ClassOrBank::of(data));
            match list.extras.get(&id) {
                None => list.style.push_tail(out),
                Some(extras) => {
                    let [preferred, flags] = extras.map(|value| Some(value?.of(&self.text)));
                    let _ = write!(out, ", preferred-register: {}", preferred.unwrap_or("''"));
                    if list.style == ListStyle::Flags {
                        let _ = write!(out, ", flags: {}", flags.unwrap_or("[  ]"));
                    }
                    out.push_str(" }\n");
                }
            }
        }
        if out.len() == start {
            out.flush().pop();
            out.push_str("       []\n");
        }
    }

    fn write_list(
        &self,
        copied: &mut Lines<'_, '_>,
        key: &str,
        text: Span,
        value: Span,
        added: &[String],
    ) {
        if added.is_empty() {
            return copied.copy(text);
        }
        let out = copied.out();
        let mut lines = value.of(&self.text).lines().skip(1);
        let indent = lines
            .find_map(|line| line.split_once('-').filter(|(before, _)| before.trim().is_empty()));
        match indent {
            Some(_) => push_lines(out, text.of(&self.text)),
            None => out.extend([key, ":\n"]),
        }
        let indent = indent.map_or("  ", |(indent, _)| indent);
        for item in added {
            for (at, line) in item.lines().enumerate() {
                out.extend([indent, if at == 0 { "- " } else { "  " }, line, "\n"]);
            }
        }
    }

    fn write_settings(&self, lines: &mut Lines<'_, '_>, rank: usize, text: Span) {
        let section = KEYS[rank];
        let mut changed: Vec<(&str, &str)> = self.settings_in(section).collect();
        let mut digits = itoa::Buffer::new();
        if section == "frameInfo" && self.changes.selected {
            let calls = self.output_traits & traits::CALL != 0;
            let sized = self.records_call_frame_size();
            let size = digits.format(self.changes.call_frame_size);
            for (applies, key, value) in
                [(calls, "hasCalls", "true"), (sized, "maxCallFrameSize", size)]
            {
                if applies && !changed.iter().any(|entry| entry.0 == key) {
                    changed.push((key, value));
                }
            }
        }
        if changed.is_empty() {
            return lines.copy(text);
        }
        let fields = self.header.settings.iter().filter(|field| field.item as usize == rank);
        let indent = fields
            .clone()
            .next()
            .map_or(2, |field| crate::read::column(&self.text, field.key.start as usize));
        let write_field = |out: &mut TextBuffer<'_>, (key, value): (&str, &str)| {
            let _ = writeln!(
                out,
                "{:indent$}{key}:{:gap$} {value}",
                "",
                "",
                gap = 15_usize.saturating_sub(key.len())
            );
        };
        lines.out().extend([section, ":\n"]);
        for field in fields {
            match changed.iter().position(|entry| field.key.is(&self.text, entry.0)) {
                Some(at) => write_field(lines.out(), changed.remove(at)),
                None => {
                    let (start, end) = (field.key.start as usize, field.value.end as usize);
                    let margin = &self.text.as_bytes()[start.saturating_sub(indent)..start];
                    let is_whole = margin.iter().filter(|&&byte| byte == b' ').count() == indent
                        && self.text.as_bytes().get(end) == Some(&b'\n');
                    if is_whole {
                        lines.copy(Span::new(start - indent, end + 1));
                    } else {
                        lines.out().extend(std::iter::repeat_n(" ", indent));
                        push_lines(lines.out(), &self.text[start..end]);
                    }
                }
            }
        }
        changed.into_iter().for_each(|entry| write_field(lines.out(), entry));
    }
}

/// The numbers below `count` that are `wanted`. Which those are cannot be foreseen, so their answers
/// are gathered as bits, 64 at a time, with no branch.
#[inline(always)]
fn filter_range(count: usize, wanted: impl Fn(usize) -> bool) -> impl Iterator<Item = usize> {
    let (mut end, mut bits) = (0, 0_u64);
    std::iter::from_fn(move || {
        while bits == 0 && end < count {
            let numbers = (end..count.min(end + 64)).rev();
            bits = numbers.fold(0, |bits, number| bits << 1 | u64::from(wanted(number)));
            end += 64;
        }
        let next = (bits != 0).then(|| end - 64 + bits.trailing_zeros() as usize);
        bits &= bits.wrapping_sub(1);
        next
    })
}

/// Gathers lines of the source that follow each other, for one call of [`push_lines`].
struct Lines<'a, 'b> {
    source: &'a str,
    pending: Span,
    out: &'a mut TextBuffer<'b>,
}

impl<'a, 'b> Lines<'a, 'b> {
    fn new(source: &'a str, out: &'a mut TextBuffer<'b>) -> Self {
        Lines { source, pending: Span::default(), out }
    }

    /// Adds whole lines.
    fn copy(&mut self, lines: Span) {
        if lines.start == self.pending.end {
            self.pending.end = lines.end;
        } else if !lines.is_empty() {
            self.out();
            self.pending = lines;
        }
    }

    /// The output, with all that is pending in it.
    fn out(&mut self) -> &mut TextBuffer<'b> {
        if !self.pending.is_empty() {
            push_lines(self.out, std::mem::take(&mut self.pending).of(self.source));
        }
        self.out
    }
}

/// Copies lines without comments or blanks at their ends, but for the one that llc leaves after a
/// comma.
fn push_lines(out: &mut TextBuffer<'_>, text: &str) {
    if is_tidy(text.as_bytes()) {
        return out.push_str(text);
    }
    for line in text.lines() {
        let line = without_comment(line).trim_ascii_end();
        if !line.is_empty() {
            // YAML forbids tabs in an indent, and llc would refuse them.
            let rest = line.trim_start_matches('\t');
            out.extend(std::iter::repeat_n("  ", line.len() - rest.len()));
            out.push_str(rest);
            out.push_str(if line.ends_with(',') { " \n" } else { "\n" });
        }
    }
}

/// Whether [`push_lines`] would change nothing. It has no branch, so it takes many bytes at a time.
fn is_tidy(text: &[u8]) -> bool {
    let [first, second, rest @ ..] = text else { return false };
    let untidy = |earlier: u8, before: u8, byte: u8| {
        let is_blank = (before <= b' ') & !((earlier == b',') & (before == b' '));
        (byte == b'\n') & (is_blank | (before == b',')) | (byte == b'#') | (byte == b'\t')
    };
    let start = untidy(b'\n', b'\n', *first) | untidy(b'\n', *first, *second);
    let triples = text.iter().zip(&text[1..]).zip(rest);
    !triples.fold(start, |any, ((&a, &b), &c)| any | untidy(a, b, c)) && text.ends_with(b"\n")
}

fn without_comment(line: &str) -> &str {
    let Some(at) = memchr::memchr(b'#', line.as_bytes()) else { return line };
    let before = &line[..at];
    let is_comment = before.is_empty() || before.ends_with([' ', '\t']);
    // With a quote on the line the sign may be in a string, and a comment does no harm.
    if is_comment && !before.contains(['\'', '"']) { before } else { line }
}
