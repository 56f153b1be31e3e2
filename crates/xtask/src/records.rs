//! Comparing `gisel records` with llvm-tblgen on every target of an LLVM source tree.
//!
//! The outputs run to gigabytes, so each record is reduced to a digest as it streams by, and
//! llvm-tblgen's digests are cached.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use anyhow::{Context, Result, ensure};

use crate::cache::{self, Key};
use crate::process::Call;
use crate::tally::Tally;
use crate::{process, workspace};

const NAMES_SHOWN: usize = 5;

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Only these descriptions, named as their top file without `.td`
    #[arg(long, value_delimiter = ',')]
    target: Vec<String>,
    /// Compare `--dump-json`, which can take llvm-tblgen many gigabytes, and not `--print-records`
    #[arg(long)]
    json: bool,
    /// The binary to test; by default it is built
    #[arg(long)]
    gisel: Option<PathBuf>,
}

pub(crate) fn run(options: &Options) -> Result<Tally> {
    let folder = |name| env::var_os(name).map(PathBuf::from).context(format!("set {name}"));
    let tree = folder("GISEL_LLVM_TREE")?;
    let peer = folder("GISEL_LLVM_BIN")?.join("llvm-tblgen");
    let gisel = workspace::gisel(options.gisel.as_deref(), "quick")?;
    let version = major_version(&peer)?;
    let mut tally = Tally::default();
    for top in descriptions(&tree)? {
        let name = top.file_stem().unwrap_or_default().display().to_string();
        if !options.target.is_empty() && !options.target.contains(&name) {
            continue;
        }
        let mut args: Vec<OsString> = vec![top.clone().into()];
        for dir in [top.with_file_name(""), tree.join("include")] {
            args.push(format!("-I{}", dir.display()).into());
        }
        let mut ours = Command::new(&gisel);
        ours.args(["records", "--llvm-version", &version])
            .args(&args)
            .args(options.json.then_some("--json"));
        let mut theirs = Command::new(&peer);
        theirs.args(&args).args(options.json.then_some("--dump-json"));

        let key = Key::of((&args, options.json, stamp(&peer)?, sources_stamp(&tree, &top)?));
        let entry = format!("records/{name}.txt");
        let expected = cache::remember(&entry, key, || digests_of(&mut theirs, options.json))?;
        match digests_of(&mut ours, options.json).and_then(|found| compare(&found, &expected)) {
            Ok(count) => {
                println!("{name:<12} {count:>7} records equal");
                tally.passed += 1;
            }
            Err(error) => {
                println!("{name:<12} FAILED: {error:#}\n    {ours:?}\n    {theirs:?}");
                tally.failed += 1;
            }
        }
    }
    ensure!(tally != Tally::default(), "{} has no such target", tree.display());
    Ok(tally)
}

pub(crate) fn major_version(tool: &Path) -> Result<String> {
    let banner = Call::new(tool).arg("--version").read()?;
    let major = banner.split_once("LLVM version ").and_then(|(_, rest)| rest.split_once('.'));
    Ok(major.with_context(|| format!("{} states no version", tool.display()))?.0.to_owned())
}

fn entries(folder: &Path) -> Result<Vec<PathBuf>> {
    let listing =
        fs::read_dir(folder).with_context(|| format!("cannot read {}", folder.display()))?;
    let mut paths = listing.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    paths.sort();
    Ok(paths)
}

/// The top files: those that include `Target.td`, and those that add GlobalISel to one that does.
pub(crate) fn descriptions(tree: &Path) -> Result<Vec<PathBuf>> {
    let mut tops = Vec::new();
    for folder in entries(&tree.join("lib/Target"))?.iter().filter(|path| path.is_dir()) {
        let own_top =
            format!("include \"{}.td\"", folder.file_name().unwrap_or_default().display());
        for file in entries(folder)? {
            if file.extension().is_some_and(|extension| extension == "td") {
                let text = process::read(&file)?;
                if text.contains("include \"llvm/Target/Target.td\"") || text.contains(&own_top) {
                    tops.push(file);
                }
            }
        }
    }
    Ok(tops)
}

pub(crate) fn stamp(file: &Path) -> Result<Key> {
    let metadata = fs::metadata(file).with_context(|| format!("cannot find {}", file.display()))?;
    Ok(Key::of((file, metadata.len(), metadata.modified().ok())))
}

/// Changes when a `.td` file that `top` may include does.
pub(crate) fn sources_stamp(tree: &Path, top: &Path) -> Result<Key> {
    let (mut pending, mut stamps) =
        (vec![tree.join("include"), top.with_file_name("")], Vec::new());
    while let Some(path) = pending.pop() {
        if path.is_dir() {
            pending.extend(entries(&path)?);
        } else if path.extension().is_some_and(|extension| extension == "td") {
            stamps.push(stamp(&path)?);
        }
    }
    Ok(Key::of(stamps))
}

fn digests_of(command: &mut Command, json: bool) -> Result<String> {
    let errors = tempfile::NamedTempFile::new()?;
    command.stdout(Stdio::piped()).stderr(errors.reopen()?);
    let mut child = command.spawn().with_context(|| format!("cannot start {command:?}"))?;
    let output = child.stdout.take().context("the output is piped")?;
    let digests = digests(BufReader::with_capacity(1 << 16, output), json);
    let status = child.wait()?;
    ensure!(status.success(), "{status}\n{:.2000}", process::read(errors.path())?);
    digests
}

/// A line for each record: its name and a digest of all but its locations.
fn digests(mut output: impl BufRead, json: bool) -> Result<String> {
    // Cut at a rare byte, each record is a few pieces, and the first of them is recognisable.
    let cut = if json { b'!' } else { b'}' };
    let (mut lines, mut piece, mut record) = (String::new(), Vec::new(), Vec::new());
    let mut name = "(start)".to_owned();
    loop {
        piece.clear();
        let ended = output.read_until(cut, &mut piece)? == 0;
        let begins = |prefix: &str| piece.starts_with(prefix.as_bytes());
        let heading =
            if json { begins("anonymous\":") } else { begins("\ndef ") || begins("\nclass ") };
        if heading || ended {
            lines += &format!("{name}\t{:x}\n", xxhash_rust::xxh3::xxh3_64(&record));
            record.clear();
        }
        if ended {
            return Ok(lines);
        }
        if if json { begins("name\":") } else { heading } {
            let start = piece.iter().skip(if json { "name\":\"".len() } else { 1 });
            let word: Vec<u8> =
                start.copied().take_while(|byte| !b"\"<{\n".contains(byte)).collect();
            name = String::from_utf8_lossy(&word).trim_end().to_owned();
        }
        if !(json && begins("locs\":")) {
            record.extend_from_slice(&piece);
        }
    }
}

/// The number of records, if all are equal.
fn compare(found: &str, expected: &str) -> Result<usize> {
    if found == expected {
        return Ok(found.lines().count());
    }
    let [found, expected]: [BTreeMap<_, _>; 2] = [found, expected]
        .map(|digests| digests.lines().filter_map(|line| line.rsplit_once('\t')).collect());
    let extra = found.keys().filter(|name| !expected.contains_key(*name));
    let unequal = expected.keys().filter(|name| found.get(*name) != expected.get(*name));
    let names: Vec<_> = unequal.chain(extra).copied().collect();
    let shown = names[..names.len().min(NAMES_SHOWN)].join(", ");
    anyhow::bail!("{} of {} records differ, such as {shown}", names.len(), expected.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn verdict(found: &str, expected: &str, json: bool) -> Result<usize, String> {
        let [found, expected] =
            [found, expected].map(|text| digests(text.as_bytes(), json).unwrap());
        compare(&found, &expected).map_err(|error| error.to_string())
    }

    #[test]
    fn a_changed_field_names_its_record() {
        let text = "class C {\n}\ndef A {\n  bits<1> b = { 0 };\n}\ndef B {\n}\n";
        assert_eq!(verdict(text, text, false), Ok(3));
        let message = "1 of 3 records differ, such as def A";
        assert_eq!(verdict(&text.replace('0', "1"), text, false), Err(message.to_owned()));
    }

    #[test]
    fn only_locations_may_differ_in_json() {
        let json = r#"{"A":{"!anonymous":false,"!locs":["a.td:1"],"!name":"A","x":2}}"#;
        assert_eq!(verdict(&json.replace('1', "7"), json, true), Ok(2));
        let message = "1 of 2 records differ, such as A";
        assert_eq!(verdict(&json.replace('2', "7"), json, true), Err(message.to_owned()));
    }
}
