//! Each target takes its seeds and its past findings.

use std::path::Path;
use std::process::Command;

fn replay(name: &str, binary: &str) {
    let folders = ["seeds", "findings"].map(|part| Path::new(part).join(name));
    let entries = folders.iter().filter(|it| it.exists()).flat_map(|it| it.read_dir().unwrap());
    let inputs: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    assert!(!inputs.is_empty(), "without a file, it would start to fuzz");
    let limits = ["-timeout=120", "-rss_limit_mb=1024", "-exact_artifact_path=/dev/null"];
    let ended = Command::new(binary).args(limits).args(&inputs).output().unwrap();
    let log = String::from_utf8_lossy(&ended.stderr);
    assert!(ended.status.success(), "{log}");
    assert_eq!(log.matches("\nExecuted ").count(), inputs.len(), "{log}");
}

macro_rules! targets {
    ($($name:ident)*) => {$(
        #[test]
        fn $name() {
            replay(stringify!($name), env!(concat!("CARGO_BIN_EXE_", stringify!($name))));
        }
    )*};
}

targets!(tablegen mir llvm table rules combine legalize);

#[test]
fn the_tree_changes_nothing_for_random_rules_that_contend() {
    let (mut rng, mut contested) = (fastrand::Rng::with_seed(1), [0; 2]);
    for _ in 0..12 {
        let courses = gisel_fuzz::rules::compare(&Vec::from_iter((0..1500).map(|_| rng.u8(..))));
        for (count, course) in contested.iter_mut().zip(courses) {
            *count += course.matches.windows(2).filter(|pair| pair[0].0 == pair[1].0).count();
        }
    }
    assert!(contested.iter().all(|&count| count >= 30), "{contested:?}");
}
