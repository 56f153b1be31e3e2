//! Follows docs/walkthrough.md: writes its files, runs its commands, and looks for what it shows.

use std::{fs, path::Path, process::Command};

#[test]
fn the_walkthrough_is_true() {
    let top = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let page = fs::read_to_string(top.join("docs/walkthrough.md")).unwrap();
    let (folder, mut commands) = (tempfile::tempdir().unwrap(), 0);
    for block in page.split("```").skip(1).step_by(2) {
        let (language, text) = block.split_once('\n').unwrap();
        match language {
            "mir" => fs::write(folder.path().join("pick.mir"), text).unwrap(),
            "tablegen" => fs::write(folder.path().join("zicond.td"), text).unwrap(),
            _ => {
                let (command, shown) =
                    text.strip_prefix("$ gisel ").unwrap().split_once('\n').unwrap();
                let words = command.split(' ').map(|word| {
                    if word.starts_with("tables/") { top.join(word) } else { word.into() }
                });
                let run = Command::new(env!("CARGO_BIN_EXE_gisel"))
                    .args(words)
                    .current_dir(folder.path())
                    .output()
                    .unwrap();
                let printed = String::from_utf8([run.stderr, run.stdout].concat()).unwrap();
                assert!(run.status.success(), "{command}:\n{printed}");
                shown.lines().for_each(|line| {
                    assert!(printed.contains(line), "{command} lacks `{line}`:\n{printed}")
                });
                commands += 1;
            }
        }
    }
    assert_eq!(commands, 4);
}
