//! Where results go. A file is written whole or not at all, and never over an input.

mod destination;
mod replacement;

use super::console::{Console, is_dash};
use super::escape::{Escape, Escaping};
use super::ledger::Claim;
use super::message::{Failure, Message, Outcome};
use destination::Destination;
use replacement::Replacement;
use same_file::Handle;
use std::fs::File;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::{Path, PathBuf};

pub(super) use replacement::clean_up_on_signals;

/// A stream is held back until there is this much, so that most failures print none.
const HELD_BYTES: usize = 4 << 20;
const BUFFER_BYTES: usize = 128 << 10;

/// What an output holds.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Content {
    /// Text for people.
    Text,
    Json,
    /// MIR, which is escaped only for a terminal.
    Mir,
    /// A `.gmt`.
    Table,
    /// An ELF file, which is not written to a terminal.
    Object,
    /// What a program prints under `gisel run`.
    Bytes,
}

impl Content {
    /// Refuses to put this content over a file whose name says that it is an input of another
    /// kind. After `--stats *.mir`, the first of the files is the option's value.
    fn expect_to_suit(self, path: &Path) -> Outcome {
        let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
        let kind = match extension.to_str() {
            Some("mir") if self != Content::Mir => "MIR",
            Some("gmt") if self != Content::Table => "a table",
            Some("td") => "TableGen",
            Some("ll") => "LLVM IR",
            _ => return Ok(()),
        };
        let name = path.display();
        let message =
            Message::error(format!("{name} holds {kind}, and this output would replace it"));
        Err(message.help("name another file, or remove this one first").wrong_call())
    }
}

enum Sink {
    /// A device, a pipe or a descriptor, or standard output for no `file`.
    Stream {
        file: Option<File>,
        held: Vec<u8>,
        limit: usize,
    },
    File(BufWriter<File>, Replacement),
}

impl Sink {
    fn stream(file: Option<File>) -> Sink {
        Sink::Stream { file, held: Vec::new(), limit: HELD_BYTES }
    }
}

/// Where a result goes. Nothing replaces a file until [`Output::commit`].
pub(crate) struct Output {
    name: PathBuf,
    sink: Sink,
    escape: Option<Escape>,
}

/// `file`, to compare with others, if it is an ordinary one.
fn ordinary(file: io::Result<Handle>) -> Option<Handle> {
    file.ok().filter(|file| file.as_file().metadata().is_ok_and(|it| it.is_file()))
}

impl Output {
    /// Standard output for `None` and `-`.
    pub(crate) fn create(
        path: Option<&Path>,
        content: Content,
        console: &mut Console<'_>,
    ) -> Outcome<Output> {
        let path = path.filter(|path| !is_dash(path));
        let name = path.unwrap_or("standard output".as_ref());
        let failure = |error| Failure::io("write", name, error);
        let handle = |file: &File| ordinary(file.try_clone().and_then(Handle::from_file));
        let mut claim = Claim {
            name: name.into(),
            file: None,
            replaces: None,
            may_be_in_place: content == Content::Mir,
        };
        let (sink, is_terminal) = match path.map(Destination::open).transpose().map_err(failure)? {
            None => {
                claim.file = console.owns_process.then(Handle::stdout).and_then(ordinary);
                (Sink::stream(None), console.owns_process && io::stdout().is_terminal())
            }
            Some(Destination::Stream(file)) => {
                claim.file = handle(&file);
                let is_terminal = file.is_terminal();
                (Sink::stream(Some(file)), is_terminal)
            }
            Some(Destination::File { path, old }) => {
                claim.file = old.as_ref().and_then(handle);
                claim.replaces = Some(path.clone());
                let old = old.map(|old| old.metadata()).transpose().map_err(failure)?;
                if old.as_ref().is_some_and(|old| old.len() > 0) {
                    content.expect_to_suit(&path)?;
                }
                let (file, replacement) =
                    Replacement::create(path, old.as_ref()).map_err(failure)?;
                (Sink::File(BufWriter::with_capacity(BUFFER_BYTES, file), replacement), false)
            }
        };
        console.ledger.claim(claim)?;
        if is_terminal && content == Content::Object {
            let message = Message::error("an object file is not written to a terminal");
            return Err(message.help("name a file with -o").wrong_call());
        }
        let escape = match content {
            Content::Text => Some(Escape::Picture),
            Content::Json => Some(Escape::Json),
            Content::Mir | Content::Table | Content::Object | Content::Bytes => {
                is_terminal.then_some(Escape::Picture)
            }
        };
        Ok(Output { name: name.into(), sink, escape })
    }

    /// An output that was asked for with an option such as `--stats`.
    pub(crate) fn optional(
        path: Option<&Path>,
        content: Content,
        console: &mut Console<'_>,
    ) -> Outcome<Option<Output>> {
        path.map(|path| Output::create(Some(path), content, console)).transpose()
    }

    pub(crate) fn write_with(
        &mut self,
        console: &mut Console<'_>,
        write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Outcome {
        let escaped = |out: &mut dyn Write| match self.escape {
            Some(escape) => write(&mut Escaping(escape, out)),
            None => write(out),
        };
        let result = match &mut self.sink {
            Sink::Stream { file: Some(out), held, limit } => {
                escaped(&mut Holding { held, limit, out })
            }
            Sink::Stream { file: None, held, limit } => {
                escaped(&mut Holding { held, limit, out: console.output })
            }
            Sink::File(file, _) => escaped(file),
        };
        result.map_err(|error| Failure::io("write", &self.name, error))
    }

    pub(crate) fn write(&mut self, console: &mut Console<'_>, bytes: impl AsRef<[u8]>) -> Outcome {
        // The kernel takes whole, aligned blocks of a file in two thirds of the time.
        let bytes = bytes.as_ref();
        let room = match &self.sink {
            Sink::File(file, _) if self.escape.is_none() => BUFFER_BYTES - file.buffer().len(),
            _ => bytes.len(),
        };
        let (first, rest) = bytes.split_at(room.min(bytes.len()));
        let (blocks, last) = rest.split_at(rest.len() - rest.len() % BUFFER_BYTES);
        self.write_with(console, |out| {
            [first, blocks, last].iter().try_for_each(|it| out.write_all(it))
        })
    }

    /// Puts files in place, once all of them are written out.
    pub(crate) fn commit(
        outputs: impl IntoIterator<Item = Output>,
        console: &mut Console<'_>,
    ) -> Outcome {
        // A file may have been read since the outputs were created.
        console.ledger.check()?;
        let mut outputs: Vec<_> = outputs.into_iter().collect();
        for output in &mut outputs {
            output.write_with(console, |out| out.flush())?;
        }
        for Output { name, sink, .. } in outputs {
            if let Sink::File(file, replacement) = sink {
                drop(file);
                replacement.persist().map_err(|error| Failure::io("write", &name, error))?;
            }
        }
        Ok(())
    }

    /// Writes all of a command's one result.
    pub(crate) fn whole(
        path: Option<&Path>,
        content: Content,
        console: &mut Console<'_>,
        write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Outcome {
        let mut output = Output::create(path, content, console)?;
        output.write_with(console, write)?;
        Output::commit([output], console)
    }
}

struct Holding<'a> {
    held: &'a mut Vec<u8>,
    limit: &'a mut usize,
    out: &'a mut dyn Write,
}

impl Write for Holding<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.held.len() + bytes.len() > *self.limit {
            *self.limit = BUFFER_BYTES;
            self.flush()?;
        }
        if bytes.len() > *self.limit {
            return self.out.write(bytes);
        }
        self.held.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.write_all(self.held)?;
        self.held.clear();
        self.out.flush()
    }
}
