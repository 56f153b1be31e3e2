//! What the path of an output leads to.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

/// As many as Linux follows.
const MAX_LINKS: usize = 40;

pub(super) enum Destination {
    /// A device, a pipe or a descriptor that is already open, which is written as it is.
    Stream(File),
    /// An ordinary file, by a path without links. `old` is the file that is there, open for writing.
    File { path: PathBuf, old: Option<File> },
}

impl Destination {
    /// Fails for a file that may not be written.
    pub(super) fn open(given: &Path) -> io::Result<Destination> {
        let path = follow_links(given)?;
        let open = || File::options().write(true).open(given);
        let old = match fs::metadata(given) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                return Ok(Destination::File { path, old: None });
            }
            found => found?,
        };
        #[cfg(unix)]
        if let Some(number) = descriptor(&path).filter(|&number| number <= 2 || old.is_file()) {
            // To open the file again would give it a position of its own, at its start.
            let copy = filedescriptor::FileDescriptor::dup(&number).and_then(|it| it.as_file());
            return copy.map(Destination::Stream).map_err(io::Error::other);
        }
        if !old.is_file() {
            return open().map(Destination::Stream);
        }
        if is_descriptor(&path) {
            // Another process has it open, so the file must stay, and the end is the only safe place.
            return File::options().append(true).open(given).map(Destination::Stream);
        }
        if old.permissions().readonly() {
            return Err(io::Error::new(io::ErrorKind::PermissionDenied, "the file is read-only"));
        }
        Ok(Destination::File { path, old: Some(open()?) })
    }
}

/// Unlike [`fs::canonicalize`], this also follows a link to a file that does not exist yet, and
/// stops at a descriptor.
fn follow_links(given: &Path) -> io::Result<PathBuf> {
    let mut path = std::path::absolute(given)?;
    for _ in 0..MAX_LINKS {
        let names_folder = path.to_string_lossy().ends_with(std::path::is_separator);
        let (Some(folder), Some(name), false) = (path.parent(), path.file_name(), names_folder)
        else {
            return Err(io::ErrorKind::IsADirectory.into());
        };
        let folder = fs::canonicalize(folder)?;
        path = folder.join(name);
        match fs::read_link(&path) {
            Ok(next) if !is_descriptor(&path) => path = folder.join(next),
            _ => return Ok(path),
        }
    }
    Err(io::Error::other("too many levels of symbolic links"))
}

/// Whether `path` names a descriptor of any process. Its folder has no links.
fn is_descriptor(path: &Path) -> bool {
    let is_listed = |folder: &Path| folder.starts_with("/proc") && folder.ends_with("fd");
    path.parent().is_some_and(is_listed) || descriptor(path).is_some()
}

/// The number of the descriptor of this process that `path` names. Its folder has no links.
fn descriptor(path: &Path) -> Option<i32> {
    let number = path.file_name()?.to_str()?.parse().ok()?;
    let is_here = |folder| fs::canonicalize(folder).is_ok_and(|it| Some(&*it) == path.parent());
    ["/dev/fd", "/proc/self/fd", "/proc/thread-self/fd"].into_iter().any(is_here).then_some(number)
}
