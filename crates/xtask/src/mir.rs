//! Just enough of the `.mir` layout to take a file apart by function.
//!
//! The harness judges gisel's reader and writer, so it does not use them.

/// A file as its YAML documents, each with its `---` line.
pub(crate) struct File<'a> {
    /// All that comes before the first function: the IR module, if there is one.
    pub(crate) module: &'a str,
    pub(crate) functions: Vec<Function<'a>>,
}

#[derive(Clone, Copy)]
pub(crate) struct Function<'a> {
    pub(crate) text: &'a str,
}

impl<'a> File<'a> {
    pub(crate) fn parse(text: &'a str) -> Self {
        let is_start = |&at: &usize| {
            (at == 0 || text[..at].ends_with('\n'))
                && text[at..].lines().next().is_some_and(|line| line.trim_end() == "---")
        };
        let marks = text.match_indices("---").map(|(at, _)| at);
        let starts = Vec::from_iter(marks.filter(is_start).chain([text.len()]));
        let documents = starts.windows(2).map(|span| Function { text: &text[span[0]..span[1]] });
        let functions = documents.filter(|it| it.field("name").or(it.field("body")).is_some());
        Self { module: &text[..starts[0]], functions: functions.collect() }
    }

    /// This file's module with other functions.
    pub(crate) fn with(&self, functions: impl IntoIterator<Item = Function<'a>>) -> String {
        functions.into_iter().fold(self.module.to_owned(), |text, function| text + function.text)
    }
}

impl<'a> Function<'a> {
    pub(crate) fn field(self, key: &str) -> Option<&'a str> {
        let value = |line: &'a str| line.strip_prefix(key)?.strip_prefix(':');
        self.text.lines().find_map(value).map(str::trim)
    }

    pub(crate) fn name(self) -> &'a str {
        self.field("name").unwrap_or_default().trim_matches(['\'', '"'])
    }

    pub(crate) fn is_selected(self) -> bool {
        self.field("selected") == Some("true")
    }

    /// Whether GlobalISel has given up, so that llc compiles the function by SelectionDAG.
    pub(crate) fn has_failed(self) -> bool {
        self.field("failedISel") == Some("true")
    }

    /// How many instructions it has, besides copies.
    pub(crate) fn instructions(self) -> usize {
        let body = self.text.lines().skip_while(|line| !line.starts_with("body:")).skip(1);
        let lines = body.take_while(|line| line.is_empty() || line.starts_with(' ')).map(str::trim);
        let others = [";", "bb.", "liveins:", "successors:"];
        let is_other = |line: &str| line.is_empty() || others.iter().any(|it| line.starts_with(it));
        lines.filter(|line| !is_other(line) && !line.contains("= COPY ")).count()
    }

    pub(crate) fn has_generic_instructions(self) -> bool {
        self.text.contains(" G_")
    }
}

/// Leaves out the comment in which llc names its input, which differs between equal files.
pub(crate) fn without_module_id(text: &str) -> &str {
    let comment = text.strip_prefix("--- |\n  ; ModuleID = ");
    comment.and_then(|rest| rest.split_once('\n')).map_or(text, |(_, rest)| rest)
}

#[cfg(test)]
mod tests {
    use super::*;

    const TEXT: &str = "--- |\n  ; ModuleID = 'a.ll'\n  declare void @g()\n...\n\
        ---\nname:            f\nselected:        true\nfailedISel:      false\n...\n\
        ---\nname: 'g.1'\nfailedISel:      false\nbody: |\n  bb.0:\n    G_VASTART %0\n...\n";

    #[test]
    fn a_file_comes_apart_and_goes_together() {
        let file = File::parse(TEXT);
        let headers = file.functions.iter().map(|f| (f.name(), f.is_selected()));
        assert_eq!(Vec::from_iter(headers), [("f", true), ("g.1", false)]);
        assert_eq!(file.with(file.functions.iter().copied()), TEXT);
    }

    #[test]
    fn the_name_of_the_input_does_not_count() {
        assert_eq!(without_module_id(TEXT), without_module_id(&TEXT.replace("a.ll", "b.ll")));
        assert_ne!(without_module_id(TEXT), without_module_id(&TEXT.replace("@g", "@h")));
    }
}
