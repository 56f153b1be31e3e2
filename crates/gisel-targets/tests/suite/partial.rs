//! Selecting part of a function, for llc to finish.

use super::{Suite, has_tool};
use gisel_mir::{Function, Reader};
use gisel_targets::TargetHooks;
use gisel_vm::{Hooks, Scratch, Selector};

/// No rule takes it, so a function with it stays partly generic. llc does not get to see it.
const UNCOVERED: &str = "    G_RESET_FPENV\n";

/// What is left to llc.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Left {
    /// Its selector runs all the same, for the sake of other functions.
    Nothing,
    OneInstruction,
    /// Each rule that needs a hook is off too, which mixes generic and selected code closely.
    AllWithHooks,
}

impl Suite {
    /// llc's selector takes what our rules make of each file test.
    pub(crate) fn check_llc_finishes(&self) {
        if !has_tool("llc-22", "llvm-22") {
            return;
        }
        let select = ["-x=mir", "-run-pass=instruction-select", "-global-isel-abort=1"];
        for (path, text) in self.inputs() {
            for left in [Left::Nothing, Left::OneInstruction] {
                println!("{}: {left:?}", path.display());
                let partial = self.select_partly(&text, left);
                self.llc(&text, &[&select[..], &["-verify-machineinstrs"]].concat(), &partial);
            }
        }
    }

    /// Selects the text of a `.mir` file as `gisel select --partial` does.
    pub(crate) fn select_partly(&self, text: &str, left: Left) -> String {
        let hooks = TargetHooks::new(self.load().target());
        let returns = ["    RET_ReallyLR", "    PseudoRET"].into_iter();
        let marked =
            returns.fold(text.to_owned(), |text, it| text.replace(it, &[UNCOVERED, it].concat()));
        let selected = match left {
            Left::Nothing => return self.select_partly_with(text, hooks),
            Left::OneInstruction => self.select_partly_with(&marked, hooks),
            Left::AllWithHooks => self.select_partly_with(&marked, ()),
        };
        assert!(selected.contains(UNCOVERED), "nothing is left for llc");
        selected.replace(UNCOVERED, "")
    }

    fn select_partly_with(&self, text: &str, hooks: impl Hooks<Function>) -> String {
        let (table, reader) = (self.load(), Reader::new(text.as_bytes()).unwrap());
        let features = self.features(table.target(), text, reader.module());
        let selector = Selector::new(&table, &features, hooks).unwrap().partial(true);
        let mut out = reader.module().text().to_owned();
        let (mut function, mut scratch) = (Function::new(table.target().clone()), Scratch::new());
        for document in reader {
            function.read(document.unwrap()).unwrap();
            selector.select(&mut function, &mut scratch).unwrap();
            function.allow_reselection();
            function.verify().unwrap_or_else(|error| panic!("{error}\n{function}"));
            function.write(&mut out);
        }
        out
    }
}
