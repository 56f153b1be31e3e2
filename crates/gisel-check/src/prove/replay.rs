//! Turns the solver's model into a function, and has the real combiner and the evaluator show the
//! fault on it. So `wrong` does not rest on the prover's own idea of a rule.

use super::combine::Rewrite;
use super::example::{Builder, concrete, uses_within};
use super::facts::Property;
use super::matched::{Match, Question};
use super::program::{Program, RegId};
use super::solver::Model;
use super::term::Term;
use crate::Counterexample;
use crate::eval::{End, Event, Label, Number, Outcome, Settings};
use crate::refine::{Replay, replay};
use gisel_bytecode::formula::Question as Ask;
use gisel_combine::{Booleans, Combiner, Helpers, Lowering, Machine, Observer, Scratch, Stage};
use gisel_ir::{Features, Inst, Opcode as O, Type};
use gisel_mir::Function;
use gisel_vm::RuleId;
use gisel_vm::rewrite::{Aim, Rewriter};
use std::collections::BTreeMap;

/// Why a model gave no counterexample.
pub(super) enum NoReplay {
    /// The results differ as `reassoc`, `contract`, `arcp` or `afn` may let them.
    Relaxed,
    Failed,
}

/// What makes a counterexample easy to read, and to run.
pub(super) fn preferences(program: &Program) -> Vec<Term> {
    let mut preferred = vec![program.environment.vscale.is(1)];
    for access in program.insts.iter().filter_map(|inst| inst.access) {
        preferred.extend([access.ordering.is(0), !access.ordering.is(3), access.align_log2.is(0)]);
    }
    for (at, register) in program.registers.iter().enumerate() {
        if let Some(uses) = register.facts.get(Property::Uses) {
            preferred
                .extend([uses[0].is(uses_within(program, RegId(at)).max(1)), uses[0].below(8)]);
        }
        let known = [Property::KnownZeros, Property::KnownOnes].map(|it| register.facts.get(it));
        if let [Some(zeros), Some(ones)] = known {
            preferred.push((zeros[0] & ones[0]).is(0));
        }
        for pair in
            register.shown.windows(2).flat_map(|pair| pair[0].lanes.iter().zip(&pair[1].lanes))
        {
            preferred.push(pair.0.bits.equals(pair.1.bits));
        }
        let lanes = register.shown.iter().flat_map(|value| &value.lanes);
        let addresses = lanes.filter(|_| register.ty.address_space().is_some());
        preferred.extend(addresses.map(|lane| lane.bits.below(0x2000) & !lane.bits.below(0x1000)));
    }
    preferred
}

/// The terms whose values [`counterexample`] needs, beside the variables.
pub(super) fn wanted(rewrite: &Rewrite) -> Vec<Term> {
    let lanes = rewrite.observed.iter().flat_map(|(_, value)| &value.lanes);
    lanes.flat_map(|lane| [lane.bits, lane.poison]).chain([rewrite.is_undefined]).collect()
}

pub(super) fn counterexample(
    matched: &Match<'_, '_>,
    rule: RuleId,
    rewrite: &Rewrite,
    model: &Model,
) -> Result<Counterexample, NoReplay> {
    let environment = matched.program.environment;
    let booleans = [false, true].map(|vector| {
        let mut kinds = [Booleans::ZeroOrOne, Booleans::ZeroOrAllOnes].into_iter();
        kinds.find(|&kind| model.holds(environment.has_booleans(vector, kind))).unwrap_or_default()
    });
    let settings = Settings {
        big_endian: model.holds(environment.big_endian),
        vscale: model
            .value(environment.vscale)
            .to()
            .filter(|it| (1..=1024).contains(it))
            .unwrap_or(1),
        scalar_booleans: booleans[0],
        vector_booleans: booleans[1],
        ..Settings::default()
    };
    let expected = Vec::from_iter(rewrite.observed.iter().map(|(_, value)| concrete(model, value)));
    let is_expected = |outcome: &Outcome<'_>| {
        let used = outcome.events.iter().filter_map(|event| match event {
            Event::Values(Label::Instruction(..), values) => values.first(),
            _ => None,
        });
        match outcome.end {
            End::Undefined(_) => model.holds(rewrite.is_undefined),
            _ => expected.iter().zip(used).all(|(expected, found)| {
                let mut lanes = expected.lanes().iter().zip(found.lanes());
                lanes.all(|(a, b)| a.is_poison() == b.is_poison() && a.refines(b, found.bits()))
            }),
        }
    };
    let shown = matched.program.registers.iter().flat_map(|it| &it.shown).flat_map(|it| &it.lanes);
    let chosen = rewrite.claim.given_choices.iter().map(|choice| choice.variable);
    let mut choices =
        Vec::from_iter(chosen.chain(shown.map(|lane| lane.bits)).map(|it| model.value(it)));
    choices.extend(model.bytes.iter().map(|byte| model.value(byte.2).wrap(8)));
    choices.extend([Number::ZERO, Number::ONE]);
    choices.sort();
    choices.dedup();

    let mut cause = NoReplay::Failed;
    // An analysis knows all about a constant, which helps where it cannot be led to the model's answer.
    for as_constants in [false, true] {
        let Some((original, root, outside)) =
            Builder::function(matched, rewrite, model, as_constants)
        else {
            continue;
        };
        let Some(rewritten) = fire(matched, rule, model, settings, &original, root) else {
            continue;
        };
        match replay(&original, &rewritten, settings, outside, &choices, &is_expected) {
            Replay::Differs(cause, options) => {
                let (rule, rewritten) = (Some(rule), Some(rewritten));
                return Ok(Counterexample { rule, cause, original, rewritten, options });
            }
            Replay::Relaxed => cause = NoReplay::Relaxed,
            Replay::Agrees => {}
        }
    }
    Err(cause)
}

/// The target that the model describes.
struct Answers {
    settings: Settings,
    given: BTreeMap<Question, i64>,
}

impl Answers {
    fn get(&self, question: Ask, inputs: &[i64]) -> Option<i64> {
        self.given.get(&Question::Of(question, inputs.into())).copied()
    }
}

macro_rules! answers {
    ($($question:ident $method:ident($($ty:ident),*);)*) => {$(
        fn $method(&self, $($ty: Type),*) -> bool {
            self.get(Ask::$question, &[$($ty.key()),*]) == Some(1)
        }
    )*};
}

impl Lowering for Answers {
    answers! {
        IsTruncFree is_trunc_free(from, to);
        IsZextFree is_zext_free(from, to);
        PrefersSext prefers_sext(from, to);
        FoldsExtends folds_extends();
        CommutesShifts commutes_shifts();
        IsSelectCheap is_select_cheap(ty);
        IsDivisionCheap is_division_cheap(ty);
        IsFmaFaster is_fma_faster(ty);
        HasFmad has_fmad(ty);
        FusesAggressively fuses_aggressively(ty);
        FoldsFpext folds_fpext(from, to);
    }

    fn adapts(&self, opcode: O, ty: Type) -> bool {
        self.get(Ask::Adapts, &[opcode.0.into(), ty.key()]) == Some(1)
    }

    fn can_legalize(&self, opcode: O, types: &[Type]) -> bool {
        let inputs = [opcode.0.into()].into_iter().chain(types.iter().map(|ty| ty.key()));
        self.get(Ask::CanLegalize, &Vec::from_iter(inputs)) != Some(0)
    }

    fn shift_amount_type(&self, ty: Type) -> Type {
        self.get(Ask::ShiftAmountType, &[ty.key()]).and_then(Type::from_key).unwrap_or(ty)
    }

    fn lane_index_type(&self) -> Type {
        self.get(Ask::LaneIndexType, &[]).and_then(Type::from_key).unwrap_or(Type::scalar(64))
    }

    fn is_big_endian(&self) -> bool {
        self.settings.big_endian
    }

    fn booleans(&self, vector: bool) -> Booleans {
        if vector { self.settings.vector_booleans } else { self.settings.scalar_booleans }
    }
}

/// Keeps the function as it is just after the rewrite at one root.
struct After {
    root: Inst,
    has_fired: bool,
    function: Option<Function>,
}

impl Observer<Function> for After {
    fn firing(&mut self, function: &Function, _: RuleId, insts: &[Inst]) {
        if self.has_fired && self.function.is_none() {
            self.function = Some(function.clone());
        }
        self.has_fired |= insts[0] == self.root;
    }
}

/// `original` after `rule` has fired at `root`, if it does.
fn fire(
    matched: &Match<'_, '_>,
    rule: RuleId,
    model: &Model,
    settings: Settings,
    original: &Function,
    root: Inst,
) -> Option<Function> {
    let (target, mut features) = (matched.table.target(), Features::new());
    for (question, &answer) in &matched.answers {
        if let (&Question::Feature(feature), true) = (question, model.holds(answer)) {
            features.enable(target, feature);
        }
    }
    let machine = || {
        let given = matched
            .answers
            .iter()
            .map(|(question, &it)| (question.clone(), model.value(it).low() as i64));
        let answers = Answers { settings, given: given.collect() };
        let is_late = answers.get(Ask::IsLegalized, &[]) == Some(1);
        let stage = if is_late { Stage::PostLegalize } else { Stage::PreLegalize };
        Machine::new(target, &features).stage(stage).lowering(Box::new(answers))
    };
    let holds = |question| {
        matched.answers.get(&Question::Of(question, Vec::new())).is_some_and(|&it| model.holds(it))
    };
    let widened = matched.answers.iter().find_map(|(question, &key)| match question {
        Question::Of(Ask::Widened, _) => Type::from_key(model.value(key).low() as i64),
        _ => None,
    });
    let aim =
        widened.map(|ty| Aim::Widen(ty.element())).or(holds(Ask::Narrows).then_some(Aim::Narrow));
    [machine().with_all_legal(), machine()].into_iter().find_map(|machine| {
        // Only the legalizer asks for a rule that widens or narrows.
        if let Some(aim) = aim {
            let rules =
                Rewriter::new(matched.table, machine, Box::new(Helpers::new()), &|it| it == rule);
            let (mut function, scratch) = (original.clone(), &mut Scratch::new());
            return rules
                .ok()?
                .rewrite_one(&mut function, (root, aim), scratch, None)
                .ok()?
                .map(|_| function);
        }
        let combiner =
            Combiner::with_rules(matched.table, machine, Helpers::new(), |it| it == rule).ok()?;
        let (mut function, mut after) =
            (original.clone(), After { root, has_fired: false, function: None });
        let stats = combiner.combine_observed(&mut function, &mut Scratch::new(), &mut after);
        after.function.or(stats.is_ok_and(|stats| stats.rules_fired > 0).then_some(function))
    })
}
