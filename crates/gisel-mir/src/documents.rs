//! Splits a `.mir` file into its YAML documents as it is read.

use crate::dialect::{Dialect, shows_newer};
use crate::error::{Error, ErrorKind, Place};
use crate::limits::{MAX_DOCUMENT_BYTES, MAX_LOOKAHEAD_BYTES};
use crate::module::Module;
use crate::text::{Cursor, Span};
use encoding_rs_io::{DecodeReaderBytes, DecodeReaderBytesBuilder};
use memchr::memmem::{self, Finder};
use std::io::Read;
use std::sync::{Arc, Mutex};
use std::{fmt, mem};

const CHUNK_BYTES: usize = 128 << 10;

/// The text of one function, ready for [`Function::read`](crate::Function::read) on any thread.
#[derive(Clone)]
pub struct Document {
    pub(crate) piece: Piece,
    pub(crate) module: Arc<Module>,
    pub(crate) dialect: Dialect,
    pub(crate) spare: SpareBuffer,
}

/// The memory of a large document that is done with, on its way back to the reader. New memory would
/// cost a fault for each page.
#[derive(Clone, Default)]
pub(crate) struct SpareBuffer(Arc<Mutex<Vec<u8>>>);

impl SpareBuffer {
    /// Keeps the memory of `text`, if it is the largest on offer.
    pub(crate) fn offer(&self, text: String) {
        if text.len() > CHUNK_BYTES
            && let Ok(mut spare) = self.0.lock()
            && text.capacity() > spare.capacity()
        {
            *spare = text.into_bytes();
        }
    }

    /// Moves the bytes of `buffer` into the spare memory, and spares its own, if that gives more room.
    fn enlarge(&self, buffer: &mut Vec<u8>) {
        if let Ok(mut spare) = self.0.lock()
            && spare.capacity() > buffer.capacity()
        {
            spare.clone_from(buffer);
            mem::swap(buffer, &mut spare);
        }
    }

    /// A copy of `bytes` in the spare memory.
    fn take_with(&self, bytes: &[u8]) -> Vec<u8> {
        let mut spare = self.0.lock().map(|mut spare| mem::take(&mut *spare)).unwrap_or_default();
        bytes.clone_into(&mut spare);
        spare
    }
}

impl Document {
    pub(crate) fn of_text(text: String, module: Arc<Module>, dialect: Dialect) -> Document {
        let (_, has_returns) = survey(text.as_bytes());
        let piece = Piece { text: Ok(text), line: 1, has_returns };
        Document { piece, module, dialect, spare: SpareBuffer::default() }
    }

    /// The length of the document in bytes.
    pub fn size(&self) -> usize {
        self.piece.bytes().len()
    }
}

/// What the file has from one marker to the next.
#[derive(Clone)]
pub(crate) struct Piece {
    /// Its bytes, unless they are known to be UTF-8.
    text: Result<String, Vec<u8>>,
    /// The line of the file on which it starts.
    pub(crate) line: usize,
    has_returns: bool,
}

impl Piece {
    fn bytes(&self) -> &[u8] {
        self.text.as_ref().map_or_else(|bytes| &bytes[..], String::as_bytes)
    }

    /// Its text, with each line ended by a line feed alone.
    pub(crate) fn decode(self) -> Result<String, Error> {
        let mut text = self.text.or_else(String::from_utf8).map_err(|error| {
            let (text, at) =
                (String::from_utf8_lossy(error.as_bytes()), error.utf8_error().valid_up_to());
            let place = Place::of(&text, self.line, Span::new(at, at));
            Error::new(ErrorKind::Syntax, "the text is not UTF-8", Some(place))
        })?;
        if self.has_returns {
            text = text.replace("\r\n", "\n").replace('\r', "\n");
        }
        if !text.ends_with('\n') {
            text.push('\n');
        }
        Ok(text)
    }
}

/// How many line feeds `bytes` has, and whether it has a carriage return.
fn survey(bytes: &[u8]) -> (usize, bool) {
    // The counts of so few bytes fit in bytes, so the loop is vectorised at its widest.
    let (strides, rest) = bytes.as_chunks::<224>();
    let add = |(lines, has_returns): (usize, bool), stride: &[u8]| {
        let (mut feeds, mut returns) = (0, 0);
        for &byte in stride {
            feeds += u8::from(byte == b'\n');
            returns |= u8::from(byte == b'\r');
        }
        (lines + usize::from(feeds), has_returns | (returns != 0))
    };
    add(strides.iter().fold((0, false), |all, stride| add(all, stride)), rest)
}

impl fmt::Debug for Document {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Document({} bytes from line {})", self.size(), self.piece.line)
    }
}

/// A `.mir` file: its IR module, and an iterator over its functions.
///
/// It does its own buffering. However long the file is, it holds one document at a time and the
/// memory of one more, after a first look ahead for the file's [dialect](Self::dialect).
pub struct Reader<R> {
    splitter: Splitter<R>,
    module: Arc<Module>,
    /// `None` until it is needed.
    dialect: Option<Dialect>,
    /// The first document, if it turned out to be a function.
    first: Option<Piece>,
}

impl<R: Read> Reader<R> {
    /// Reads as far as the end of the IR module.
    pub fn new(input: R) -> Result<Reader<R>, Error> {
        let mut splitter = Splitter::new(input)?;
        let Some(piece) = splitter.next_with_content()? else {
            return Err(Error::new(ErrorKind::Syntax, "the input holds no MIR", None));
        };
        let line = piece.line;
        let (module, first) = if content(piece.bytes()).starts_with(b"|") {
            (Module::scan(piece.decode()?, line)?, None)
        } else {
            refuse_other_languages(piece.bytes(), line)?;
            (Module::default(), Some(piece))
        };
        Ok(Reader { splitter, module: Arc::new(module), dialect: None, first })
    }

    /// The dialect of the functions that show none themselves. It is the newer one if the module or
    /// any function shows that, within [`MAX_LOOKAHEAD_BYTES`]. The first call, or else the first
    /// function that is asked for, reads that far ahead.
    pub fn dialect(&mut self) -> Result<Dialect, Error> {
        let head = self.first.as_ref().map_or(self.module.text().as_bytes(), Piece::bytes);
        let dialect = self.dialect.map_or_else(|| self.splitter.find_dialect(head), Ok)?;
        Ok(*self.dialect.insert(dialect))
    }

    /// Says which dialect that is, for the functions that are yet to be read.
    pub fn set_dialect(&mut self, dialect: Dialect) {
        self.dialect = Some(dialect);
    }

    /// The IR module; an empty one if the file has none.
    pub fn module(&self) -> &Arc<Module> {
        &self.module
    }

    /// Overrides a module flag, such as `PIC Level`, for the functions that are yet to be read.
    /// The module's text stays as it is.
    pub fn set_module_flag(&mut self, name: &str, value: Option<&str>) {
        Arc::make_mut(&mut self.module).ir.set_flag(name, value);
    }

    /// Overrides the triple in the same way, and with it a layout that the module does not state.
    pub fn set_triple(&mut self, triple: &str) {
        Arc::make_mut(&mut self.module).set_triple(triple);
    }
}

impl<R: Read> Iterator for Reader<R> {
    type Item = Result<Document, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        let dialect = match self.dialect() {
            Ok(dialect) => dialect,
            Err(error) => return Some(Err(error)),
        };
        let next = self.first.take().map(Ok);
        let next = next.or_else(|| self.splitter.next_with_content().transpose())?;
        let (module, spare) = (self.module.clone(), self.splitter.spare.clone());
        Some(next.map(|piece| Document { piece, module, dialect, spare }))
    }
}

impl<R> fmt::Debug for Reader<R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Reader(at line {})", self.splitter.line)
    }
}

struct Splitter<R> {
    /// `None` once it has ended or failed.
    input: Option<DecodeReaderBytes<R, Vec<u8>>>,
    buffer: Vec<u8>,
    spare: SpareBuffer,
    /// Where the next document starts in `buffer`, and on which line.
    start: usize,
    line: usize,
    marker: Finder<'static>,
}

impl<R: Read> Splitter<R> {
    fn new(input: R) -> Result<Splitter<R>, Error> {
        let input =
            DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(input);
        let (buffer, marker) = (Vec::new(), Finder::new(b"\n---"));
        let mut splitter = Splitter {
            input: Some(input),
            buffer,
            spare: SpareBuffer::default(),
            start: 0,
            line: 1,
            marker,
        };
        splitter.refill()?;
        let refuse = |what| Error::new(ErrorKind::Syntax, what, None);
        match splitter.buffer[..] {
            [b'B', b'C', 0xc0, 0xde, ..] => {
                Err(refuse("this is LLVM bitcode, not MIR").with_help(MAKE_MIR))
            }
            [0x7f, b'G', b'M', b'T', ..] => {
                Err(refuse("this is a compiled table, not MIR").with_help(GIVE_RULES))
            }
            _ if splitter.buffer.contains(&b'\r') && !splitter.buffer.contains(&b'\n') => Err(
                refuse("the input's lines end in a carriage return alone; save it with line feeds"),
            ),
            _ => Ok(splitter),
        }
    }

    fn refill(&mut self) -> Result<(), Error> {
        self.buffer.drain(..mem::take(&mut self.start));
        if let Some(mut input) = self.input.take() {
            if self.buffer.len() >= CHUNK_BYTES {
                self.spare.enlarge(&mut self.buffer);
            }
            self.buffer.reserve(CHUNK_BYTES);
            let read = input.by_ref().take(CHUNK_BYTES as u64).read_to_end(&mut self.buffer);
            if read.inspect_err(|_| self.buffer.clear())? == CHUNK_BYTES {
                self.input = Some(input);
            }
        }
        Ok(())
    }

    /// Up to `length` bytes of what follows the documents that have been taken.
    fn peek(&mut self, length: usize) -> Result<&[u8], Error> {
        while self.input.is_some() && self.buffer.len() - self.start < length {
            self.refill()?;
        }
        Ok(prefix(&self.buffer[self.start..], length))
    }

    /// The dialect of a file whose first document is `head`.
    fn find_dialect(&mut self, head: &[u8]) -> Result<Dialect, Error> {
        // Where llc has written every key, each function tells by them, and a short look will do.
        let has_every_key = |text| memmem::find(text, b"\nexposesReturnsTwice:").is_some();
        let is_plain = has_every_key(self.peek(CHUNK_BYTES)?);
        let length = if is_plain { CHUNK_BYTES } else { MAX_LOOKAHEAD_BYTES };
        let is_newer = shows_newer(prefix(head, length))
            || !is_plain && shows_newer(self.peek(CHUNK_BYTES)?)
            || shows_newer(self.peek(length)?);
        Ok(if is_newer { Dialect::Llvm23 } else { Dialect::Llvm22 })
    }

    /// The length of the next document.
    fn measure(&mut self) -> Result<usize, Error> {
        let mut searched = 0;
        loop {
            let pending = &self.buffer[self.start..];
            while let Some(by) = self.marker.find(&pending[searched..]) {
                match pending.get(searched + by + 4) {
                    Some(b' ' | b'\t' | b'\r' | b'\n') => return Ok(searched + by + 1),
                    Some(_) => searched += by + 4,
                    None if self.input.is_none() => return Ok(searched + by + 1),
                    None => break,
                }
            }
            if self.input.is_none() || pending.len() > MAX_DOCUMENT_BYTES {
                return Ok(pending.len());
            }
            searched = pending.len().saturating_sub(4);
            self.refill()?;
        }
    }

    /// The next document that is more than markers and comments.
    fn next_with_content(&mut self) -> Result<Option<Piece>, Error> {
        loop {
            let (length, line) = (self.measure()?, self.line);
            if length > MAX_DOCUMENT_BYTES {
                (self.input, self.buffer, self.start) = (None, Vec::new(), 0);
                let message = format!(
                    "the document at line {line} passes the limit of {MAX_DOCUMENT_BYTES} bytes \
                     (MAX_DOCUMENT_BYTES)"
                );
                return Err(Error::new(ErrorKind::Limit, message, None));
            }
            let (lines, has_returns) = survey(&self.buffer[self.start..][..length]);
            let text = match length {
                0 => return Ok(None),
                // A large document takes the buffer with it, and so is in memory only once.
                _ if self.start == 0 && length > CHUNK_BYTES.max(self.buffer.len() / 2) => {
                    let rest = self.spare.take_with(&self.buffer[length..]);
                    self.buffer.truncate(length);
                    Err(mem::replace(&mut self.buffer, rest))
                }
                _ => {
                    self.start += length;
                    let bytes = &self.buffer[self.start - length..self.start];
                    simdutf8::basic::from_utf8(bytes).map(String::from).map_err(|_| bytes.to_vec())
                }
            };
            self.line += lines;
            let piece = Piece { text, line, has_returns };
            if !content(piece.bytes()).is_empty() {
                return Ok(Some(piece));
            }
        }
    }
}

fn prefix(bytes: &[u8], length: usize) -> &[u8] {
    &bytes[..bytes.len().min(length)]
}

/// A document from its first byte that is no marker, directive, comment or space.
fn content(mut bytes: &[u8]) -> &[u8] {
    loop {
        bytes = match bytes.trim_ascii_start() {
            [b'-', b'-', b'-', rest @ ..] | [b'.', b'.', b'.', rest @ ..] => rest,
            [b'#', rest @ ..] | [b'%', b'Y', b'A', b'M', b'L', rest @ ..] => {
                &rest[memchr::memchr(b'\n', rest).unwrap_or(rest.len())..]
            }
            rest => return rest,
        };
    }
}

const MAKE_MIR: &str = "make MIR with `llc -global-isel -stop-before=instruction-select` for \
    selection, or with `-stop-after=irtranslator` for the combiner";

const GIVE_RULES: &str = "the input is a .mir file, and rules come after --table";

/// What a file that is not MIR may be: how its lines start, its name, and what to do.
const OTHER_LANGUAGES: [(&[&str], &str, &str); 2] = [
    (
        &["; ModuleID", "source_filename =", "target ", "define ", "declare ", "@"],
        "LLVM IR",
        MAKE_MIR,
    ),
    (&["include \"", "def ", "defm ", "class ", "multiclass "], "TableGen", GIVE_RULES),
];

fn refuse_other_languages(bytes: &[u8], line: usize) -> Result<(), Error> {
    let text = String::from_utf8_lossy(prefix(bytes, CHUNK_BYTES));
    let mut cursor = Cursor::new(&text);
    while !cursor.is_done() {
        let start = cursor.at;
        for (starts, language, help) in OTHER_LANGUAGES {
            if starts.iter().any(|start| cursor.eat_str(start)) {
                let place = Place::of(&text, line, cursor.since(start));
                let message = format!("this is {language}, not MIR");
                return Err(Error::new(ErrorKind::Syntax, message, Some(place)).with_help(help));
            }
        }
        if cursor.eat_str("name:") {
            break;
        }
        cursor.next_line();
    }
    Ok(())
}
