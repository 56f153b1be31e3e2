//! The files that a command reads and writes, so that no output destroys one of them.

use super::console::is_dash;
use super::message::{Message, Outcome};
use same_file::Handle;
use std::path::{Path, PathBuf};

/// One output that goes to an ordinary file.
pub(crate) struct Claim {
    /// What messages call it.
    pub(crate) name: PathBuf,
    /// The file that is there now.
    pub(crate) file: Option<Handle>,
    /// The path that gets a new file. `None` for an open descriptor, which is added to.
    pub(crate) replaces: Option<PathBuf>,
    /// Whether it is a new state of the file that [`Ledger::allow_in_place`] names.
    pub(crate) may_be_in_place: bool,
}

impl Claim {
    fn clashes_with(&self, other: &Claim) -> bool {
        let same_file = self.file.is_some() && self.file == other.file;
        (self.replaces.is_some() || other.replaces.is_some())
            && (same_file || self.replaces == other.replaces)
    }
}

#[derive(Default)]
pub(crate) struct Ledger {
    /// A command may read more files than it can hold open, so these are paths.
    inputs: Vec<PathBuf>,
    /// The file behind standard input, once that is read.
    standard_input: Option<Handle>,
    /// The input that a pass may work on in place.
    in_place: Option<PathBuf>,
    outputs: Vec<Claim>,
}

impl Ledger {
    pub(crate) fn note_input(&mut self, path: impl Into<PathBuf>) {
        self.inputs.push(path.into());
    }

    pub(crate) fn note_standard_input(&mut self) {
        self.standard_input = Handle::stdin().ok();
    }

    /// Lets the main output of a pass replace the MIR that it was read from.
    pub(crate) fn allow_in_place(&mut self, input: &Path) {
        self.in_place = Some(input.into());
    }

    pub(crate) fn claim(&mut self, claim: Claim) -> Outcome {
        if let Some(other) = self.outputs.iter().find(|other| other.clashes_with(&claim)) {
            let (name, other) = (claim.name.display(), other.name.display());
            let message =
                Message::error(format!("two outputs would go to one file: {other} and {name}"));
            return Err(message.help("give each a file of its own").wrong_call());
        }
        self.outputs.push(claim);
        self.check()
    }

    /// Refuses an output that is one of the files read so far.
    pub(crate) fn check(&self) -> Outcome {
        for claim in &self.outputs {
            let Some(file) = &claim.file else { continue };
            let in_place = claim.may_be_in_place && claim.replaces.is_some();
            let in_place = self.in_place.as_deref().filter(|_| in_place);
            let is_input = self.inputs.iter().any(|path| {
                in_place != Some(path)
                    && path.is_file()
                    && Handle::from_path(path).is_ok_and(|input| input == *file)
            });
            let is_piped = self.standard_input.as_ref() == Some(file);
            if is_input || is_piped && !in_place.is_some_and(is_dash) {
                let name = claim.name.display();
                let message = Message::error(format!("{name} is a file that this command reads"));
                return Err(message.help("write the output to another file").wrong_call());
            }
        }
        Ok(())
    }
}
