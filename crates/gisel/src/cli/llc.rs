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

/// Gives each of llc's options a second dash, which the parser wants. One that says what the command does
/// anyway becomes `--global-isel`.
pub(super) fn respell(arguments: &mut [OsString]) {
    let command = arguments.get(1).and_then(|it| it.to_str()).unwrap_or_default().to_owned();
    for argument in arguments.iter_mut().take_while(|it| *it != "--") {
        let Some(option) = argument.to_str().and_then(|it| it.strip_prefix('-')) else { continue };
        let bare = option.strip_prefix('-').unwrap_or(option);
        let (name, value) = bare.split_once('=').unwrap_or((bare, ""));
        let goes_without_saying = match (name, command.as_str()) {
            ("O0" | "O1" | "O2" | "O3", "select" | "combine") | ("global-isel-abort", _) => true,
            ("global-isel", _) => ["1", "true"].contains(&value),
            ("x", _) => value == "mir",
            ("run-pass", "select") => value == "instruction-select",
            ("run-pass", "combine") => value.ends_with("-combiner") && !value.contains(','),
            _ => false,
        };
        if goes_without_saying {
            *argument = "--global-isel".into();
        } else if NAMES.contains(&name) || name == "run-pass" {
            *argument = format!("--{bare}").into();
        }
    }
}

#[test]
fn a_run_line_carries_over_unless_it_runs_another_pass() {
    let respelt = |line: &str| {
        let mut words = Vec::from_iter(line.split(' ').map(OsString::from));
        respell(&mut words);
        words[2..].join(" ".as_ref())
    };
    let line = "gisel select -O0 -run-pass=instruction-select -global-isel-abort=1 -x=mir -mcpu=a";
    assert_eq!(respelt(line), *("--global-isel ".repeat(4) + "--mcpu=a"));
    assert_eq!(respelt("gisel select -run-pass=legalizer"), "--run-pass=legalizer");
    assert_eq!(respelt("gisel emit -O0"), "-O0");
}
