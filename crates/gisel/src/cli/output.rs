//! Files that are written whole or not at all.

use super::console::{Console, is_dash};
use super::message::{Failure, Outcome};
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use tempfile::TempPath;

/// Standard output is held back until there is this much, so that most failures print none.
const HELD_BYTES: usize = 4 << 20;
const BUFFER_BYTES: usize = 128 << 10;

/// The temporary files that a signal must remove.
static UNFINISHED: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

fn unfinished() -> MutexGuard<'static, Vec<PathBuf>> {
    UNFINISHED.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(unix)]
pub(super) fn clean_up_on_signals() {
    use signal_hook::consts::{SIGINT, SIGQUIT, SIGTERM, SIGXFSZ};
    use signal_hook::{iterator::Signals, low_level::emulate_default_handler};

    // The signals are caught only once the thread that ends the process is known to run.
    let Ok(mut signals) = Signals::new::<_, i32>([]) else { return };
    let handle = signals.handle();
    let watch = move || {
        // A write past the limit on a file's size also fails, and is reported as any other.
        for signal in signals.forever().filter(|&signal| signal != SIGXFSZ) {
            let paths = unfinished();
            paths.iter().for_each(|path| drop(fs::remove_file(path)));
            drop(emulate_default_handler(signal));
        }
    };
    if std::thread::Builder::new().spawn(watch).is_ok() {
        for signal in [SIGINT, SIGQUIT, SIGTERM, SIGXFSZ] {
            drop(handle.add_signal(signal));
        }
    }
}

#[cfg(not(unix))]
pub(super) fn clean_up_on_signals() {}

/// A file beside the destination, which takes its place at the end.
struct Temporary {
    path: Option<TempPath>,
    destination: PathBuf,
}

impl Drop for Temporary {
    fn drop(&mut self) {
        let mut paths = unfinished();
        if let Some(path) = self.path.take() {
            paths.retain(|other| *other != *path);
        }
    }
}

impl Temporary {
    fn create(path: &Path) -> io::Result<(File, Temporary)> {
        let destination = fs::canonicalize(path).unwrap_or_else(|_| path.into());
        let mut paths = unfinished();
        // The error of a plain `open` does not name the temporary file, and its mode is the usual one.
        let open = |path: &Path| File::options().write(true).create_new(true).open(path);
        let folder = destination.parent().unwrap_or(Path::new("."));
        let (file, path) =
            tempfile::Builder::new().prefix(".gisel-").make_in(folder, open)?.into_parts();
        if let Ok(old) = fs::metadata(&destination) {
            file.set_permissions(old.permissions())?;
        }
        paths.push(path.to_path_buf());
        Ok((file, Temporary { path: Some(path), destination }))
    }

    fn persist(mut self) -> io::Result<()> {
        let mut paths = unfinished();
        let Some(path) = self.path.take() else { return Ok(()) };
        paths.retain(|other| *other != *path);
        Ok(path.persist(&self.destination)?)
    }
}

enum Sink {
    Standard {
        held: Vec<u8>,
        limit: usize,
    },
    /// A device or a pipe has no temporary.
    File(BufWriter<File>, Option<Temporary>),
}

/// Where a result goes. Nothing replaces a file until [`Output::commit`].
pub(crate) struct Output {
    name: PathBuf,
    sink: Sink,
}

impl Output {
    /// Standard output for `None` and `-`.
    pub(crate) fn create(path: Option<&Path>) -> Outcome<Output> {
        let Some(path) = path.filter(|path| !is_dash(path)) else {
            let sink = Sink::Standard { held: Vec::new(), limit: HELD_BYTES };
            return Ok(Output { name: "standard output".into(), sink });
        };
        let opened = if fs::metadata(path).is_ok_and(|old| !old.is_file()) {
            File::options().write(true).open(path).map(|file| (file, None))
        } else {
            Temporary::create(path).map(|(file, temporary)| (file, Some(temporary)))
        };
        let (file, temporary) = opened.map_err(|error| Failure::io("write", path, error))?;
        let sink = Sink::File(BufWriter::with_capacity(BUFFER_BYTES, file), temporary);
        Ok(Output { name: path.into(), sink })
    }

    /// An output that was asked for with an option such as `--stats`.
    pub(crate) fn optional(path: Option<&Path>) -> Outcome<Option<Output>> {
        path.map(|path| Output::create(Some(path))).transpose()
    }

    pub(crate) fn write_with(
        &mut self,
        console: &mut Console<'_>,
        write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Outcome {
        let result = match &mut self.sink {
            Sink::Standard { held, limit } => {
                write(&mut Holding { held, limit, out: console.output })
            }
            Sink::File(file, _) => write(file),
        };
        result.map_err(|error| Failure::io("write", &self.name, error))
    }

    pub(crate) fn write(&mut self, console: &mut Console<'_>, bytes: impl AsRef<[u8]>) -> Outcome {
        // The kernel takes whole, aligned blocks of a file in two thirds of the time.
        let bytes = bytes.as_ref();
        let room = match &self.sink {
            Sink::File(file, _) => BUFFER_BYTES - file.buffer().len(),
            Sink::Standard { .. } => bytes.len(),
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
        let mut outputs: Vec<_> = outputs.into_iter().collect();
        for output in &mut outputs {
            output.write_with(console, |out| out.flush())?;
        }
        for Output { name, sink } in outputs {
            if let Sink::File(file, Some(temporary)) = sink {
                drop(file);
                temporary.persist().map_err(|error| Failure::io("write", &name, error))?;
            }
        }
        Ok(())
    }

    /// Writes all of a command's one result.
    pub(crate) fn whole(
        path: Option<&Path>,
        console: &mut Console<'_>,
        write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Outcome {
        let mut output = Output::create(path)?;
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
