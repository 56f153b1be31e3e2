//! `cargo xtask install`: the ways in which a user gets gisel, tried away from the checkout.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::{each_step, output_of, tutorial};
use crate::tally::Tally;
use crate::workspace;

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Only these steps
    #[arg(long, value_delimiter = ',')]
    step: Vec<Step>,
    /// Install debug builds, do not build each package by itself, and keep dependencies for the next run
    #[arg(long)]
    quick: bool,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Step {
    /// `cargo install --locked --git` of the last commit
    Git,
    /// An install from the output of `cargo package --workspace`
    Package,
    /// A new crate that follows docs/tutorial.md, on the last commit
    Tutorial,
    /// The same for docs/compiling.md
    Compiling,
    /// That page again, on the packages
    CompilingPackaged,
}

/// A folder outside the checkout, where none of its settings apply.
struct Elsewhere<'a> {
    folder: &'a Path,
    target: PathBuf,
    quick: bool,
}

pub(crate) fn run(options: &Options) -> Result<Tally> {
    let temporary = tempfile::tempdir()?;
    let folder = temporary.path();
    let target = match options.quick {
        true => workspace::target_directory().join("installs"),
        false => folder.join("target"),
    };
    let elsewhere = Elsewhere { folder, target, quick: options.quick };

    // A clone has the checkout's branch as its default, and none of its untracked files.
    let clone = folder.join("gisel.git");
    output_of(Command::new("git").args(["clone", "--bare"]).arg(workspace::root()).arg(&clone))?;
    let url = format!("file://{}", clone.display());

    Ok(each_step(&options.step, |step| match step {
        Step::Git => elsewhere.install("git", ["--locked", "--git", &url, "gisel"]),
        Step::Package => elsewhere.install("package", elsewhere.unpacked()?),
        Step::Tutorial => tutorial::follow("tutorial", folder, |it| elsewhere.shell(it, &url)),
        Step::Compiling => tutorial::follow("compiling", folder, |it| elsewhere.shell(it, &url)),
        Step::CompilingPackaged => {
            let (mut args, inner) = (elsewhere.unpacked()?, folder.join("on-packages"));
            let path =
                args.iter().position(|it| it.starts_with("--path")).map(|at| args.remove(at));
            let path = path.context("gisel is not packaged")?;
            fs::create_dir_all(inner.join(".cargo"))?;
            fs::write(inner.join(".cargo/config.toml"), args.join("\n").replace("--config=", ""))?;
            let shell = |it: &str| elsewhere.shell(&it.replace("--git \"$GISEL\"", &path), &url);
            tutorial::follow("compiling", &inner, shell)
        }
    }))
}

impl Elsewhere<'_> {
    fn prepare(&self, mut command: Command) -> Command {
        command.current_dir(self.folder).env("CARGO_TARGET_DIR", &self.target);
        if self.quick {
            command.env("CARGO_PROFILE_DEV_DEBUG", "false").env("CARGO_INCREMENTAL", "0");
        }
        command
    }

    fn shell(&self, script: &str, url: &str) -> Command {
        let mut shell = Command::new("sh");
        workspace::forget_package(&mut shell);
        shell.args(["-ec", script]).env("GISEL", url);
        self.prepare(shell)
    }

    /// Installs `gisel` with these arguments, and selects a file with it.
    fn install(&self, name: &str, args: impl IntoIterator<Item: AsRef<str>>) -> Result<String> {
        let root = self.folder.join(name);
        let mut cargo = self.prepare(workspace::cargo());
        cargo.arg("install").args(self.quick.then_some("--debug")).arg("--root").arg(&root);
        args.into_iter().for_each(|arg| _ = cargo.arg(arg.as_ref()));
        output_of(&mut cargo)?;

        let input = self.folder.join("sum.mir");
        fs::copy(workspace::root().join("crates/gisel/examples/sum.mir"), &input)?;
        let gisel = root.join("bin/gisel").with_extension(env::consts::EXE_EXTENSION);
        let selected = output_of(self.prepare(Command::new(gisel)).args(["select", "sum.mir"]))?;
        let right = selected.contains("ADDI %p, 4") && !selected.contains("G_");
        ensure!(right, "the installed gisel gives:\n{selected}");
        Ok("the installed gisel selects sum.mir".into())
    }

    /// Packages and unpacks each crate that is published. Gives the arguments that install `gisel`
    /// with those in the place of the registry's.
    fn unpacked(&self) -> Result<Vec<String>> {
        let metadata = ["metadata", "--no-deps", "--format-version=1"];
        let metadata: Value = serde_json::from_str(&output_of(workspace::cargo().args(metadata))?)?;
        let packages = metadata["packages"].as_array().context("cargo lists no packages")?;
        let text = |package: &Value, key| package[key].as_str().unwrap_or_default().to_owned();
        let published = packages.iter().filter(|package| package["publish"].is_null());

        let mut cargo = workspace::cargo();
        cargo.args(["package", "--workspace", "--allow-dirty"]);
        cargo.args(self.quick.then_some("--no-verify"));
        output_of(cargo.arg("--target-dir").arg(self.folder.join("packaged")))?;

        let mut args = Vec::new();
        for package in published {
            let name = text(package, "name");
            let stem = format!("{name}-{}", text(package, "version"));
            let archive = format!("packaged/package/{stem}.crate");
            // With the archive's fixed times, cargo would take an earlier build for this one's.
            output_of(self.prepare(Command::new("tar")).args(["-xmzf", &archive]))?;
            for file in ["LICENSE-APACHE", "LICENSE-MIT", "README.md"] {
                ensure!(self.folder.join(&stem).join(file).is_file(), "{stem} lacks {file}");
            }
            ensure!(!text(package, "description").is_empty(), "{stem} has no description");
            let path = self.folder.join(stem);
            args.push(match &*name {
                "gisel" => format!("--path={}", path.display()),
                _ => format!("--config=patch.crates-io.{name}.path={path:?}"),
            });
        }
        Ok(args)
    }
}
