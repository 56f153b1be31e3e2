//! The options that a `RUN` line of LLVM's gives llc, as llc spells them.

use std::ffi::OsString;

/// Those that may have one dash.
const NAMES: &[&str] = &[
    "mtriple",
    "march",
    "mattr",
    "code-model",
    "mcpu",
    "relocation-model",
    "global-isel",
    "verify-machineinstrs",
    "simplify-mir",
    "disable-gisel-legality-check",
];

/// Each with its value in the module flag `Code Model`.
#[derive(Clone, Copy, clap::ValueEnum)]
pub(crate) enum CodeModel {
    Tiny = 0,
    Small = 1,
    Kernel = 2,
    Medium = 3,
    Large = 4,
}

#[derive(Clone, clap::Args)]
#[command(
    next_help_heading = "As llc, with one dash or two; its defaults for features and relocation then apply"
)]
pub(crate) struct LlcArgs {
    /// The triple, in place of the file's
    #[arg(long, alias = "march", value_name = "TRIPLE")]
    pub(crate) mtriple: Option<String>,
    /// Features to turn on or off, after those that each function names
    #[arg(long, value_name = "+a,-b", allow_hyphen_values = true)]
    pub(crate) mattr: Vec<String>,
    /// The processor of each function that names none
    #[arg(long, value_name = "NAME")]
    pub(crate) mcpu: Option<String>,
    /// The code model, in place of the file's
    #[arg(long, value_name = "MODEL")]
    pub(crate) code_model: Option<CodeModel>,
    /// These change nothing.
    #[arg(long, hide = true, aliases = ["verify-machineinstrs", "simplify-mir", "disable-gisel-legality-check"], action = clap::ArgAction::Count)]
    global_isel: u8,
}

impl LlcArgs {
    pub(crate) fn is_given(&self) -> bool {
        self.mtriple.is_some() || self.mcpu.is_some() || !self.mattr.is_empty()
    }
}

/// Gives each of llc's options a second dash, which the parser wants.
pub(super) fn respell(arguments: &mut [OsString]) {
    for argument in arguments.iter_mut().take_while(|it| *it != "--") {
        let Some(option) = argument.to_str().and_then(|it| it.strip_prefix('-')) else { continue };
        if NAMES.contains(&option.split_once('=').map_or(option, |it| it.0)) {
            *argument = format!("--{option}").into();
        }
    }
}
