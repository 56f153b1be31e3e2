//! Running other programs, within limits, with errors that show the command.

use std::ffi::{OsStr, OsString};
use std::fmt;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};
use std::{env, fs};

use anyhow::{Context, Result};

/// CPU time, not wall time, so that a busy machine fails nothing.
const DEFAULT_CPU_SECONDS: u32 = 1800;
/// Ends a program that hangs without using the CPU.
const WALL_SECONDS_PER_CPU_SECOND: u32 = 100;
/// Ends a program that prints for ever. The unit is `ulimit`'s block of 512 bytes.
const MAX_CAPTURED_BLOCKS: u32 = 1 << 17;
const STDERR_LINES_SHOWN: usize = 14;
const COLUMNS_SHOWN: usize = 220;
const SIGXCPU: i32 = 24;

/// A command line. It prints as a shell would take it.
#[derive(Clone, Debug)]
pub(crate) struct Call {
    words: Vec<OsString>,
    cpu_seconds: u32,
    directory: Option<PathBuf>,
    stdout: Option<PathBuf>,
}

/// A program ran and did not succeed: its verdict, as opposed to a fault of this machine.
#[derive(Debug)]
pub(crate) struct Failed {
    tool: String,
    pub(crate) status: ExitStatus,
    pub(crate) stderr: String,
}

impl Call {
    pub(crate) fn new(program: impl AsRef<OsStr>) -> Self {
        let words = vec![program.as_ref().to_owned()];
        Self { words, cpu_seconds: DEFAULT_CPU_SECONDS, directory: None, stdout: None }
    }

    pub(crate) fn arg(self, word: impl AsRef<OsStr>) -> Self {
        self.args([word])
    }

    pub(crate) fn args(mut self, words: impl IntoIterator<Item: AsRef<OsStr>>) -> Self {
        self.words.extend(words.into_iter().map(|word| word.as_ref().to_owned()));
        self
    }

    /// This command as the argument of `wrapper`.
    pub(crate) fn under(mut self, wrapper: Self) -> Self {
        self.words.splice(0..0, wrapper.words);
        self
    }

    pub(crate) fn cpu_seconds(self, cpu_seconds: u32) -> Self {
        Self { cpu_seconds, ..self }
    }

    pub(crate) fn directory(self, directory: &Path) -> Self {
        Self { directory: Some(directory.to_owned()), ..self }
    }

    pub(crate) fn stdout_to(self, file: &Path) -> Self {
        Self { stdout: Some(file.to_owned()), ..self }
    }

    /// Runs to success and returns standard error. Any other end is a [`Failed`].
    pub(crate) fn run(&self) -> Result<String> {
        let mut script = format!("ulimit -c 0; ulimit -S -t {}; ", self.cpu_seconds);
        let mut stdout = Stdio::null();
        if let Some(file) = &self.stdout {
            script += &format!("ulimit -f {MAX_CAPTURED_BLOCKS}; ");
            stdout = fs::File::create(file).with_context(|| file.display().to_string())?.into();
        }
        let wall_seconds = self.cpu_seconds * WALL_SECONDS_PER_CPU_SECOND;
        script += &format!("exec timeout --foreground {wall_seconds} \"$@\"");

        let mut command = Command::new("sh");
        command.args(["-c", &script, "sh"]).args(&self.words);
        // Naming the frames of an LLVM crash takes seconds.
        command.env("LLVM_DISABLE_SYMBOLIZATION", "1").stdin(Stdio::null()).stdout(stdout);
        if let Some(directory) = &self.directory {
            command.current_dir(directory);
        }
        let output = command.output().with_context(|| format!("cannot start `{self}`"))?;
        let stderr = String::from_utf8_lossy(&output.stderr).into_owned();
        if output.status.success() {
            return Ok(stderr);
        }
        // The shell's statuses for a program that it could not start.
        anyhow::ensure!(!matches!(output.status.code(), Some(126 | 127)), "`{self}`: {stderr}");
        let tool = Path::new(&self.words[0]).file_name().unwrap_or_default().display().to_string();
        Err(Failed { tool, status: output.status, stderr }.into())
    }

    /// Runs to success and returns standard output.
    pub(crate) fn read(self) -> Result<String> {
        let file = tempfile::NamedTempFile::new()?;
        self.stdout_to(file.path()).run()?;
        read(file.path())
    }
}

impl fmt::Display for Call {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let words: Vec<_> = self.words.iter().map(|word| quote(word)).collect();
        f.write_str(&words.join(" "))?;
        self.stdout.iter().try_for_each(|file| write!(f, " > {}", quote(file.as_os_str())))
    }
}

fn quote(word: &OsStr) -> String {
    let word = word.to_string_lossy();
    let plain = |c: char| c.is_ascii_alphanumeric() || "+,-./:=_".contains(c);
    if !word.is_empty() && word.chars().all(plain) {
        word.into_owned()
    } else {
        format!("'{}'", word.replace('\'', r"'\''"))
    }
}

impl fmt::Display for Failed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.status.signal() {
            Some(SIGXCPU) => write!(f, "{} ran out of CPU time", self.tool)?,
            _ => write!(f, "{} failed ({})", self.tool, self.status)?,
        }
        // LLVM's verifier prints the whole function before its complaint.
        let start = self.stderr.find("*** Bad machine code").unwrap_or(0);
        for line in self.stderr[start..].lines().take(STDERR_LINES_SHOWN) {
            write!(f, "\n{line:.COLUMNS_SHOWN$}")?;
        }
        Ok(())
    }
}

impl std::error::Error for Failed {}

/// Separates a program's own failure from a failure to run it.
pub(crate) fn verdict<T>(result: Result<T>) -> Result<Result<T, Failed>> {
    match result {
        Ok(value) => Ok(Ok(value)),
        Err(error) => error.downcast().map(Err),
    }
}

/// Finds a program as the shell would.
pub(crate) fn find(program: &str) -> Option<PathBuf> {
    let path = env::var_os("PATH")?;
    env::split_paths(&path).map(|folder| folder.join(program)).find(|file| file.is_file())
}

/// Reads a text file. A miscompiled program may print anything, so bad UTF-8 is no error.
pub(crate) fn read(file: &Path) -> Result<String> {
    let bytes = fs::read(file).with_context(|| format!("cannot read {}", file.display()))?;
    Ok(String::from_utf8(bytes).unwrap_or_else(|e| String::from_utf8_lossy(e.as_bytes()).into()))
}

/// Sets how many programs run at once; `None` is one for each core.
pub(crate) fn thread_pool(jobs: Option<usize>) -> Result<rayon::ThreadPool> {
    Ok(rayon::ThreadPoolBuilder::new().num_threads(jobs.unwrap_or(0)).build()?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_printed_command_gives_the_shell_the_same_words() {
        let call = Call::new("printf").args(["[%s]", "a b", "it's", "$HOME", ""]);
        let printed = Call::new("sh").arg("-c").arg(call.to_string()).read().unwrap();
        assert_eq!(printed, "[a b][it's][$HOME][]");
    }

    #[test]
    fn an_endless_program_is_ended() {
        let error = Call::new("sh").args(["-c", "while :; do :; done"]).cpu_seconds(1).run();
        assert_eq!(verdict(error).unwrap().unwrap_err().to_string(), "sh ran out of CPU time");
    }

    #[test]
    fn a_missing_program_is_no_verdict() {
        let error = verdict(Call::new("no-such-program").run()).unwrap_err();
        assert!(error.to_string().contains("no-such-program"), "{error}");
    }
}
