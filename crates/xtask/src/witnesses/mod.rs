//! Comparing how we and llc select the witness of each rule of one of LLVM's targets.

mod causes;
mod outcome;

use std::collections::BTreeMap;
use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use crate::process::{self, Call};
use crate::tally::Tally;
use crate::tree::{Description, Tree};
use crate::workspace;
use causes::Causes;
use outcome::Original;

/// How many functions llc takes in one run. A crash costs a run.
const BATCH: usize = 200;

#[derive(clap::Args)]
pub(crate) struct Options {
    /// The descriptions, named as their top file without `.td`
    #[arg(long, value_delimiter = ',', default_value = "AArch64")]
    target: Vec<String>,
    /// The binary to test; by default it is built
    #[arg(long)]
    gisel: Option<PathBuf>,
}

/// What llc makes of a witness.
enum Answer {
    Selected(String),
    /// The complaint of its verifier.
    Invalid(String),
    /// It cannot select it, or crashes.
    Failed,
}

/// A `.mir` file, as its module and its functions by name.
#[derive(Default)]
struct Mir {
    module: String,
    functions: BTreeMap<String, String>,
}

impl Mir {
    fn parse(text: &str) -> Mir {
        let mut documents = text.split("\n---\n");
        let module = documents.next().unwrap_or_default().to_owned();
        let named = documents.filter_map(|document| {
            let name = document.lines().find_map(|line| line.strip_prefix("name:"))?;
            Some((name.trim().to_owned(), document.to_owned()))
        });
        Mir { module, functions: named.collect() }
    }

    /// A file with only these functions.
    fn with(&self, names: &[&str]) -> String {
        let wanted = |line: &&str| match line.split_once("define void @rule_") {
            Some((_, rest)) => names.iter().any(|name| rest.split('(').next() == name.get(5..)),
            None => true,
        };
        let module = self.module.lines().filter(wanted).collect::<Vec<_>>().join("\n");
        names.iter().fold(module, |text, &name| text + "\n---\n" + &self.functions[name]) + "\n"
    }
}

pub(crate) fn run(options: &Options) -> Result<Tally> {
    let tree = Tree::from_environment()?;
    let gisel = workspace::gisel(options.gisel.as_deref(), "quick")?;
    let mut tally = Tally::default();
    for description in tree.descriptions(&options.target)? {
        tally += compare(&gisel, &tree, &description)?;
    }
    Ok(tally)
}

fn compare(gisel: &Path, tree: &Tree, description: &Description) -> Result<Tally> {
    let folder = workspace::scratch(&format!("witnesses/{}", description.name))?;
    let [table, report, made, ours] =
        ["table.gmt", "report.json", "made", "ours.mir"].map(|name| folder.join(name));
    let compile = Call::new(gisel).arg("compile").args(description.arguments());
    compile.arg("-o").arg(&table).arg("--report").arg(&report).run()?;
    let told =
        Call::new(gisel).arg("witness").arg(&table).args(["--all", "-o"]).arg(&made).run()?;
    fs::write(folder.join("missing.txt"), &told)?;
    println!("{}: {}", description.name, told.lines().last().unwrap_or_default());

    let report = serde_json::from_str(&process::read(&report)?)?;
    let causes = Causes::new(tree, description, &report)?;
    let (mut tally, mut groups) = (Tally::default(), BTreeMap::<String, Vec<String>>::new());
    for entry in fs::read_dir(&made)? {
        let file = entry?.path();
        let mut witnesses = Mir::parse(&process::read(&file)?);
        witnesses
            .functions
            .retain(|_, text| text.lines().next().is_some_and(|it| it.ends_with(" fires")));
        let select = Call::new(gisel).arg("select").arg(&file).args(["--partial", "--keep-going"]);
        select.arg("--table").arg(&table).arg("-o").arg(&ours).run()?;
        let ours = Mir::parse(&process::read(&ours)?);
        let mut answers = select_with_llc(&tree.tool("llc"), &witnesses, &folder)?;

        for (name, witness) in &witnesses.functions {
            let original = Original::new(witness).with_context(|| format!("{name} has no root"))?;
            let ours = original.outcome(ours.functions.get(name).context("a function is lost")?);
            let mut answer = answers.remove(name).unwrap_or(Answer::Failed);
            let mut theirs = String::new();
            if let Answer::Selected(selected) = &mut answer {
                *selected = original.outcome(selected);
                theirs.clone_from(selected);
            }
            if matches!(answer, Answer::Selected(_)) && theirs == ours {
                tally.passed += 1;
                continue;
            }
            let cause = causes.of(&original.root, witness, &ours, &answer);
            tally.failed += usize::from(cause.is_none());
            tally.skipped += usize::from(cause.is_some());
            let cause =
                cause.unwrap_or_else(|| format!("FAILED: not traced, at {}", original.root));
            let origin = witness.lines().next().unwrap_or_default();
            let case = format!("{name} {origin}\n    ours {ours}\n    llc  {theirs}");
            groups.entry(cause).or_default().push(case);
        }
    }

    println!("{:>6} are selected to the same instructions and operands", tally.passed);
    let mut details = String::new();
    for (cause, cases) in &groups {
        println!("{:>6} {cause}", cases.len());
        writeln!(details, "== {cause}\n{}", cases.join("\n"))?;
    }
    let path = folder.join("disagreements.txt");
    fs::write(&path, details)?;
    println!("each is shown in {}", path.display());
    Ok(tally)
}

/// Functions on which llc gives up or crashes are left out.
fn select_with_llc(llc: &Path, witnesses: &Mir, folder: &Path) -> Result<BTreeMap<String, Answer>> {
    let (input, output) = (folder.join("batch.mir"), folder.join("llc.mir"));
    let names: Vec<&str> = witnesses.functions.keys().map(String::as_str).collect();
    let mut pending: Vec<&[&str]> = names.chunks(BATCH).collect();
    let mut answers = BTreeMap::new();
    while let Some(batch) = pending.pop() {
        fs::write(&input, witnesses.with(batch))?;
        let call = Call::new(llc).args(["-O2", "-run-pass=instruction-select", "-simplify-mir"]);
        let call =
            call.args(["-global-isel", "-global-isel-abort=0"]).arg(&input).arg("-o").arg(&output);
        let Err(failure) = process::verdict(call.run())? else {
            let failed = |line: &str| line.starts_with("failedISel") && line.ends_with("true");
            let functions = Mir::parse(&process::read(&output)?).functions.into_iter();
            let selected = functions.filter(|(_, text)| !text.lines().any(failed));
            answers.extend(selected.map(|(name, text)| (name, Answer::Selected(text))));
            continue;
        };
        // A crash and the verifier both name the function.
        let named = |name: &&str| {
            ["'", "\n"].iter().any(|end| failure.stderr.contains(&format!("{name}{end}")))
        };
        let (before, after) = match batch.iter().position(named) {
            Some(culprit) => {
                let complaint = failure.stderr.split_once("*** Bad machine code: ");
                if let Some((why, _)) = complaint.and_then(|(_, rest)| rest.split_once(" ***")) {
                    answers.insert(batch[culprit].to_owned(), Answer::Invalid(why.into()));
                }
                (&batch[..culprit], &batch[culprit + 1..])
            }
            None if batch.len() > 1 => batch.split_at(batch.len() / 2),
            None if failure.status.code().is_none() => continue,
            None => bail!("llc cannot read {}: {failure}", input.display()),
        };
        pending.extend([before, after].into_iter().filter(|part| !part.is_empty()));
    }
    Ok(answers)
}
