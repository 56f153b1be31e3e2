//! Follows the legalizer, and says what becomes of an instruction and why.

use super::watch::Notes;
use super::{Describe, Explainer, Explanation, Question};
use gisel_combine::Observer;
use gisel_legalize::{
    InstForm, LegalizeError, LegalizeObserver, Legalizer, RuleSet, Scratch, Step,
};
use gisel_mir::Function;
use gisel_vm::Inst;
use std::{collections::BTreeMap, fmt};

/// The most legal forms that are listed for an opcode.
const MAX_FORMS: usize = 12;

/// How one instruction of the input was legalized.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Legalization {
    /// Its line.
    pub line: usize,
    /// Its text.
    pub text: String,
    /// Why it is legal, or why not.
    pub standing: String,
    /// How the rules of the explainer's table fared at it.
    pub rules: Option<Explanation>,
    /// Each step that was taken on it or on what came of it, with the form that it was taken on.
    pub steps: Vec<(InstForm, String)>,
    /// Why legalization has ended here.
    pub error: Option<LegalizeError>,
}

impl fmt::Display for Legalization {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "  {}", self.standing)?;
        self.rules.iter().flat_map(|it| &it.rules).try_for_each(|it| write!(f, "{it}"))?;
        self.steps.iter().try_for_each(|(form, step)| writeln!(f, "  {form}: {step}"))?;
        self.error.iter().try_for_each(|error| writeln!(f, "  {error}"))
    }
}

struct Watch<'a> {
    legalizer: &'a Legalizer,
    notes: Option<(RuleSet, Notes<'a>)>,
    /// The instruction of the input that the visit under way comes from, and the visited form.
    visit: Option<(Inst, InstForm)>,
    steps: BTreeMap<Inst, Vec<(InstForm, Step)>>,
}

impl LegalizeObserver<Function> for Watch<'_> {
    fn visiting(&mut self, function: &Function, inst: Inst, form: &InstForm) {
        self.visit = Some((function.origin(inst), *form));
    }

    fn stepped(&mut self, _: &Function, step: Step, _: &[Inst]) {
        // The folds of what other steps have made would hide those steps.
        if let Some((inst, form)) =
            self.visit.filter(|it| step != Step::Fold || !self.steps.contains_key(&it.0))
        {
            self.steps.entry(inst).or_default().push((form, step));
        }
    }

    fn rules(&mut self, set: RuleSet) -> Option<&mut dyn Observer<Function>> {
        // The target's rules are for an instruction as it comes, and the expansions for it as it ends.
        let is_late =
            set == RuleSet::Target && self.visit.is_some_and(|it| self.steps.contains_key(&it.0));
        self.notes.as_mut().filter(|it| it.0 == set && !is_late).map(|it| &mut it.1 as _)
    }
}

impl Watch<'_> {
    fn standing(&self, form: &InstForm) -> String {
        let machine = self.legalizer.machine();
        if !self.legalizer.needs_step(form) {
            return "it is legal".into();
        }
        let types = |it: &gisel_ir::Legal| {
            Vec::from_iter(it.types.iter().map(|ty| ty.plain().to_string())).join(", ")
        };
        let mut offered = Vec::from_iter(machine.forms_for(form).map(types));
        offered.dedup();
        let more = if offered.len() > MAX_FORMS { "; …" } else { "" };
        offered.truncate(MAX_FORMS);
        match (offered.is_empty(), machine.supports(form.opcode, &[], None)) {
            (true, false) => {
                format!("`{form}` is not legal: the opcode has no legal form with these features")
            }
            (true, true) => format!(
                "`{form}` is not legal: no legal form allows its predicate, immediate or access"
            ),
            _ => {
                format!("`{form}` is not legal; that takes the types {}{more}", offered.join("; "))
            }
        }
    }
}

impl Explainer {
    /// Legalizes `function` and answers `question`, in the order of the lines. By default it is about the
    /// instruction that cannot be legalized, if there is one. The explainer's table must be that
    /// `set` of `legalizer`.
    pub fn legalization(
        &self,
        (legalizer, set): (&Legalizer, RuleSet),
        function: &mut Function,
        question: &Question,
    ) -> Vec<Legalization> {
        let describe =
            |it| (it, (function.line(it), function.describe_inst(it), InstForm::of(function, it)));
        let before = BTreeMap::from_iter(function.insts().map(describe));
        let failed = legalizer
            .legalize(&mut function.clone(), &mut Scratch::new())
            .err()
            .and_then(|it| it.inst());
        let is_default = question.insts.is_none() && question.rule.is_none();
        let question = &if is_default { question.clone().at(failed) } else { question.clone() };

        let rules = legalizer.rules(set);
        let catalog = rules.map(|it| self.catalog(it.table()));
        let notes = rules.zip(catalog.as_ref()).map(|(rules, catalog)| {
            (set, Notes::new(catalog, rules.program(), question, function))
        });
        let mut watch = Watch { legalizer, notes, visit: None, steps: BTreeMap::new() };
        let error = legalizer.legalize_observed(function, &mut Scratch::new(), &mut watch).err();
        let tried = watch.notes.take().map_or(Vec::new(), |it| it.1.finish());

        let asked =
            question.insts.clone().unwrap_or_else(|| tried.iter().map(|it| it.inst).collect());
        let answer = |inst| {
            let (line, text, form) = before.get(&inst)?.clone();
            let steps = watch.steps.get(&inst).into_iter().flatten();
            Some(Legalization {
                line,
                text,
                standing: watch.standing(&form),
                rules: tried.iter().find(|it| it.inst == inst).cloned(),
                steps: steps.map(|&(form, step)| (form, legalizer.name_of(step))).collect(),
                error: error.clone().filter(|it| it.inst() == Some(inst)),
            })
        };
        asked.into_iter().filter_map(answer).collect()
    }
}
