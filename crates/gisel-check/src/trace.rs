//! What a pass does to a function, as text.

use gisel_bytecode::Sources;
use gisel_combine::Rejection;
use gisel_legalize::{InstForm, LegalizeObserver, Legalizer, Step};
use gisel_mir::Function;
use gisel_vm::{Block, Context, Inst, Ir, Refusal, RuleId};
use std::fmt::{self, Display, Write};

/// Writes down each rule that fires, with the instructions before and after. It is an observer for
/// the selector, the combiner and the legalizer, and its [`Display`] gives the text.
#[derive(Debug)]
pub struct Trace<'a> {
    sources: &'a Sources,
    legalizer: Option<&'a Legalizer>,
    detailed: bool,
    text: String,
    /// Of the selection rule that matched last: what it matched, and what lies around its root.
    matched: String,
    /// The line of the instruction that the legalizer has visited last, which is in `matched`.
    line: usize,
    around: Option<(Block, Option<Inst>, Option<Inst>)>,
}

/// `` `NAME` at FILE:LINE``, as far as `sources` know. A rule without a name goes by its place and its
/// `defm`s.
pub fn rule_title(sources: &Sources, rule: RuleId) -> String {
    match sources.rule(rule) {
        Some(source) => crate::catalog::title(source),
        None => format!("rule {}", rule.0),
    }
}

impl<'a> Trace<'a> {
    /// An empty trace, which names rules from `sources`. With `detailed` it also has each opcode
    /// that the interpreter runs, and the rules that are turned down.
    pub fn new(sources: &'a Sources, detailed: bool) -> Trace<'a> {
        let (text, matched) = (String::new(), String::new());
        Trace { sources, legalizer: None, detailed, text, matched, line: 0, around: None }
    }

    /// The same, which names the rules of `legalizer` too.
    #[must_use]
    pub fn with_legalizer(self, legalizer: &'a Legalizer) -> Trace<'a> {
        Trace { legalizer: Some(legalizer), ..self }
    }

    /// Whether nothing has happened.
    pub fn is_empty(&self) -> bool {
        self.text.is_empty()
    }

    fn detail(&mut self, line: fmt::Arguments<'_>) {
        if self.detailed {
            _ = writeln!(self.text, "{line}");
        }
    }

    fn visit(&mut self, function: &Function, inst: Inst) {
        if self.detailed {
            self.detail(format_args!(
                "line {}: try {}",
                function.line(inst),
                function.inst_text(inst)
            ));
        }
    }

    fn turned_down(&mut self, rule: RuleId, why: &dyn Display) {
        if self.detailed {
            self.detail(format_args!("  not {}: {why}", rule_title(self.sources, rule)));
        }
    }

    fn before(&self, function: &Function, rule: RuleId, insts: &[Inst]) -> String {
        let line = insts.first().map_or(0, |&root| function.line(root));
        format!(
            "line {line}: {}\n{}",
            rule_title(self.sources, rule),
            listed('-', function, insts.iter().copied())
        )
    }

    fn removed(&mut self, function: &Function, inst: Inst) {
        _ = writeln!(self.text, "line {}: dead: {}", function.line(inst), function.inst_text(inst));
    }
}

/// The instructions of a block that lie between two others, or an end of the block.
pub(crate) fn between(
    function: &Function,
    (block, prev, next): (Block, Option<Inst>, Option<Inst>),
) -> impl Iterator<Item = Inst> {
    let first = prev.map_or(function.first_inst(block), |prev| function.next_inst(prev));
    std::iter::successors(first, |&inst| function.next_inst(inst))
        .take_while(move |&inst| Some(inst) != next)
}

fn listed(mark: char, function: &Function, insts: impl Iterator<Item = Inst>) -> String {
    insts.map(|inst| format!("  {mark} {}\n", function.inst_text(inst))).collect()
}

impl Display for Trace<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.text.trim_end())
    }
}

impl gisel_vm::Observer<Function> for Trace<'_> {
    fn visiting(&mut self, cx: &Context<'_, Function>) {
        self.visit(cx, cx.root());
    }

    fn step(&mut self, opcode: &dyn Display) {
        self.detail(format_args!("    {opcode}"));
    }

    fn matched(&mut self, function: &Function, rule: RuleId, insts: &[Inst]) {
        self.matched = self.before(function, rule, insts);
        self.around = insts.first().map(|&root| {
            (function.block_of(root), function.prev_inst(root), function.next_inst(root))
        });
    }

    fn refused(&mut self, _: &Function, rule: RuleId, reason: &Refusal) {
        self.turned_down(rule, reason);
    }

    fn fired(&mut self, function: &Function, _: RuleId) {
        let Some(around) = self.around else { return };
        let built = between(function, around);
        self.text += &self.matched;
        self.text += &listed('+', function, built);
    }

    fn dead(&mut self, function: &Function, inst: Inst) {
        self.removed(function, inst);
    }
}

impl gisel_combine::Observer<Function> for Trace<'_> {
    fn visiting(&mut self, function: &Function, inst: Inst) {
        self.visit(function, inst);
    }

    fn step(&mut self, _: &Function, opcode: &dyn Display) {
        self.detail(format_args!("    {opcode}"));
    }

    fn rejected(&mut self, _: &Function, rule: RuleId, _: Inst, why: Rejection) {
        self.turned_down(rule, &why);
    }

    fn firing(&mut self, function: &Function, rule: RuleId, insts: &[Inst]) {
        self.text += &self.before(function, rule, insts);
    }

    fn fired(&mut self, function: &Function, _: RuleId, insts: &[Inst]) {
        self.text += &listed('+', function, insts.iter().copied());
    }

    fn dead(&mut self, function: &Function, inst: Inst) {
        self.removed(function, inst);
    }
}

impl LegalizeObserver<Function> for Trace<'_> {
    fn visiting(&mut self, function: &Function, inst: Inst, _: &InstForm) {
        self.visit(function, inst);
        (self.line, self.matched) =
            (function.line(inst), listed('-', function, [inst].into_iter()));
    }

    fn stepped(&mut self, function: &Function, step: Step, insts: &[Inst]) {
        let name = self.legalizer.map_or_else(|| step.to_string(), |it| it.name_of(step));
        _ = write!(self.text, "line {}: {name}\n{}", self.line, self.matched);
        self.text += &listed('+', function, insts.iter().copied());
    }
}
