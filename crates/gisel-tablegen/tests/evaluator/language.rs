//! The files in `language/` check themselves with `assert`.

use std::fs;
use std::path::{Path, PathBuf};

use gisel_tablegen::{Options, evaluate_file, evaluate_text};
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};

pub(crate) fn files() -> Vec<PathBuf> {
    let folder =
        fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/language")).unwrap();
    let mut files: Vec<_> = folder.map(|entry| entry.unwrap().path()).collect();
    files.sort();
    assert!(!files.is_empty());
    files
}

#[test]
fn every_assertion_holds() {
    let results = files().into_iter().map(|file| evaluate_file(file, &Options::new()));
    let failures: Vec<_> = results.filter_map(|result| Some(result.err()?.render(false))).collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

/// Words and single punctuation marks, each with the blanks after it.
fn pieces(text: &str) -> Vec<&str> {
    let in_word = |c: char| c.is_alphanumeric() || "_!$\"".contains(c);
    let pairs = text.char_indices().zip(text.chars().skip(1));
    let cuts = pairs.filter(|&((_, a), b)| !(b.is_whitespace() || in_word(a) && in_word(b)));
    let mut start = 0;
    let ends = cuts.map(|((at, c), _)| at + c.len_utf8()).chain([text.len()]);
    ends.map(|end| &text[std::mem::replace(&mut start, end)..end]).collect()
}

#[test]
fn damaged_files_give_records_or_a_placed_error() {
    let texts: Vec<_> = files().iter().map(|file| fs::read_to_string(file).unwrap()).collect();
    let texts: Vec<_> = texts.iter().map(|text| pieces(text)).collect();
    let spares = texts.concat();
    let edits = prop::collection::vec(any::<(Index, Index, bool)>(), 1..3);
    let config = Config { cases: 1500, failure_persistence: None, ..Config::default() };
    let mut runner =
        TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha));
    let outcome = runner.run(&(any::<Index>(), edits), |(file, edits)| {
        let mut pieces = file.get(&texts).clone();
        for (at, spare, delete) in edits {
            *at.get_mut(&mut pieces) = if delete { "" } else { spares[spare.index(spares.len())] };
        }
        match evaluate_text("t.td", &pieces.concat(), &Options::new()) {
            Ok(records) => records.write_json(std::io::sink())?,
            Err(error) => prop_assert!(error.render(false).contains("t.td:"), "{error}"),
        }
        Ok(())
    });
    outcome.unwrap();
}
