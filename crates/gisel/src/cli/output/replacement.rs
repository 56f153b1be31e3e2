//! A file that is written beside its destination, and takes its place only when it is whole.

use std::fs::{self, File, Metadata};
use std::io::{self, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use tempfile::TempPath;

/// The temporary files that a signal must remove.
static UNFINISHED: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

fn unfinished() -> MutexGuard<'static, Vec<PathBuf>> {
    UNFINISHED.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(unix)]
pub(crate) fn clean_up_on_signals() {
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
pub(crate) fn clean_up_on_signals() {}

/// The temporary file. Dropping it leaves the destination as it was.
pub(super) struct Replacement {
    path: Option<TempPath>,
    destination: PathBuf,
    /// Whether the bytes must be copied into the old file, since a new one would lose its other
    /// names or its owner.
    in_place: bool,
}

impl Drop for Replacement {
    fn drop(&mut self) {
        let mut paths = unfinished();
        if let Some(path) = self.path.take() {
            paths.retain(|other| *other != *path);
        }
    }
}

impl Replacement {
    /// `destination` is no symbolic link, and `old` describes the file that is there.
    pub(super) fn create(
        destination: PathBuf,
        old: Option<&Metadata>,
    ) -> io::Result<(File, Replacement)> {
        let mut paths = unfinished();
        // The error of a plain `open` does not name the temporary file, and its mode is the usual one.
        let open = |path: &Path| File::options().write(true).create_new(true).open(path);
        let folder = destination.parent().unwrap_or(Path::new("."));
        let (file, path) =
            tempfile::Builder::new().prefix(".gisel-").make_in(folder, open)?.into_parts();
        let mut in_place = false;
        if let Some(old) = old {
            file.set_permissions(old.permissions())?;
            in_place = !can_stand_for(&file.metadata()?, old);
        }
        paths.push(path.to_path_buf());
        Ok((file, Replacement { path: Some(path), destination, in_place }))
    }

    /// A signal waits until this has ended.
    pub(super) fn persist(mut self) -> io::Result<()> {
        let mut paths = unfinished();
        let Some(path) = self.path.take() else { return Ok(()) };
        paths.retain(|other| *other != *path);
        if self.in_place {
            return overwrite(&self.destination, &path);
        }
        Ok(path.persist(&self.destination)?)
    }
}

#[cfg(unix)]
fn can_stand_for(new: &Metadata, old: &Metadata) -> bool {
    use std::os::unix::fs::MetadataExt;
    old.nlink() == 1 && (new.uid(), new.gid()) == (old.uid(), old.gid())
}

#[cfg(not(unix))]
fn can_stand_for(_new: &Metadata, _old: &Metadata) -> bool {
    true
}

/// The part past the old end goes first, so that a full disk shows before an old byte is lost.
fn overwrite(destination: &Path, source: &Path) -> io::Result<()> {
    let (mut from, mut to) = (File::open(source)?, File::options().write(true).open(destination)?);
    let old_length = to.seek(SeekFrom::End(0))?;
    from.seek(SeekFrom::Start(old_length))?;
    io::copy(&mut from, &mut to).inspect_err(|_| drop(to.set_len(old_length)))?;
    from.rewind()?;
    to.rewind()?;
    let length = io::copy(&mut from, &mut to)?;
    to.set_len(length)
}
