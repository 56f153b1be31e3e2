//! Why llc selects a witness otherwise than we do.

use std::collections::BTreeSet;

use serde_json::Value;

pub(super) struct Causes {
    /// The root and the emitted opcodes of each rule that has an unbound hook.
    unbound: BTreeSet<(String, Vec<String>)>,
}

impl Causes {
    /// `report` is that of `gisel compile`.
    pub(super) fn new(_description: &str, report: &Value) -> Causes {
        let words = |list: &Value| -> Vec<String> {
            list.as_array()
                .into_iter()
                .flatten()
                .filter_map(Value::as_str)
                .map(Into::into)
                .collect()
        };
        let rules = report["rules"].as_array().into_iter().flatten();
        let unbound = rules.filter(|rule| !words(&rule["unbound"]).is_empty());
        let unbound = unbound.map(|rule| (words(&rule["roots"]).concat(), words(&rule["emits"])));
        Causes { unbound: unbound.collect() }
    }

    /// `theirs` is `None` if llc has no answer.
    pub(super) fn of(
        &self,
        root: &str,
        _: &str,
        ours: &str,
        theirs: Option<&str>,
    ) -> Option<String> {
        let Some(theirs) = theirs else { return Some(format!("llc gives up at {root}")) };
        let emits = |outcome: &str, opcode: &String| outcome.contains(&format!("{opcode}("));
        let explains = |(own, opcodes): &(String, Vec<String>)| {
            let real = opcodes
                .iter()
                .filter(|opcode| !opcode.contains("COPY") && !opcode.contains("SUBREG"));
            own == root
                && real.clone().all(|it| emits(theirs, it))
                && real.clone().any(|it| !emits(ours, it))
        };
        self.unbound
            .iter()
            .any(explains)
            .then(|| "llc takes a rule whose hook is unbound here".into())
    }
}
