//! What a rule's formulas ask of a function, and the types and opcodes that they hint at.

use gisel_bytecode::formula::{Arithmetic, Fact, Goal, OfTypes, Term, TermId};
use gisel_bytecode::{Action, Arg, Check, Formula, Place, Render, RulePath};
use gisel_ir::{Opcode as O, Standard, Type};

/// For an instruction whose opcode is open: some with each number of operands.
const ANY_OPCODES: &[O] =
    &[O::G_ADD, O::G_SHL, O::G_ZEXT, O::G_TRUNC, O::G_SELECT, O::G_CONSTANT, O::G_LOAD, O::G_FADD];

/// The formulas that must hold or have a value for `rule` to fire.
pub(super) fn goals_of(rule: RulePath<'_>) -> Vec<(Formula, Goal)> {
    let of_check = |check: &Check| match *check {
        Check::Where { ref formula } => Some((formula.clone(), Goal::Holds)),
        Check::IsConstant { at, float } => {
            let terms = vec![fact(if float { Fact::FloatBits } else { Fact::Value }, 0)];
            let formula = Formula::new("a constant", terms, vec![Arg::Operand { at }]);
            Some((formula.ok()?, Goal::HasValue))
        }
        _ => None,
    };
    let actions = || rule.commit.template.iter();
    let values = actions().flat_map(Action::formulas).map(|it| (it.clone(), Goal::HasValue));
    let indices = actions().flat_map(Action::renders).filter_map(|render| match render {
        Render::Nth { at, index } => Some((is_within(index, *at)?, Goal::Holds)),
        _ => None,
    });
    rule.checks.iter().filter_map(of_check).chain(values).chain(indices).collect()
}

fn fact(fact: Fact, arg: u8) -> Term {
    Term::Fact { fact, arg, inputs: Default::default() }
}

/// `0 <= index && index < count(list)`.
fn is_within(index: &Formula, list: Place) -> Option<Formula> {
    let (mut terms, mut args, value) = (index.terms().to_vec(), index.args.clone(), index.last());
    let [zero, count, lower, upper] = [1, 2, 3, 4].map(|it| value.saturating_add(it));
    let compare =
        |function, a: TermId, b| Term::Arithmetic { function, inputs: (&[a, b][..]).into() };
    terms.extend([
        Term::Const { value: 0 },
        fact(Fact::Count, args.len() as u8),
        compare(Arithmetic::Le, zero, value),
        compare(Arithmetic::Lt, value, count),
        Term::Select { test: lower, yes: upper, no: zero },
    ]);
    args.push(Arg::List { at: list });
    Formula::new(index.text(), terms, args).ok().filter(|it| !it.is_unbounded())
}

/// Each number in `formula` that is an input of a term, with another input of that term.
fn numbers_beside(formula: &Formula) -> impl Iterator<Item = (i64, &Term)> {
    let terms = formula.terms();
    let pairs = terms.iter().flat_map(|term| match term.inputs()[..] {
        [a, b] => vec![(a, b), (b, a)],
        _ => Vec::new(),
    });
    pairs.filter_map(|(a, b)| match terms[usize::from(a)] {
        Term::Const { value } => Some((value, &terms[usize::from(b)])),
        _ => None,
    })
}

/// Those that the rule's formulas name, and then some common ones.
pub(super) fn opcodes_to_try(checks: &[Check]) -> Vec<O> {
    let formulas = checks.iter().filter_map(|check| match check {
        Check::Where { formula } => Some(formula),
        _ => None,
    });
    let mut all = Vec::new();
    let named = formulas.flat_map(numbers_beside).filter_map(|(number, other)| {
        let opcode = O(number.try_into().ok()?);
        matches!(other, Term::Fact { fact: Fact::Opcode, .. }).then_some(opcode)
    });
    for opcode in named.filter(|&it| Standard::of(it).is_some()).chain(ANY_OPCODES.iter().copied())
    {
        all.extend((!all.contains(&opcode)).then_some(opcode));
    }
    all
}

/// What is worth proposing for the types that a pattern leaves open.
#[derive(Clone, Debug, Default)]
pub(super) struct Hints {
    /// The types that formulas name.
    pub(super) types: Vec<Type>,
    /// The widths and the numbers of lanes that they name.
    pub(super) sizes: Vec<u32>,
    /// Whether they ask about vectors.
    pub(super) reads_lanes: bool,
}

impl Hints {
    /// Adds the other numbers that the formulas have to `numbers`.
    pub(super) fn of(goals: &[(Formula, Goal)], numbers: &mut Vec<i64>) -> Hints {
        use OfTypes::{IsScalable, IsVector, LaneBits, Lanes};
        let mut hints = Hints::default();
        for (formula, _) in goals {
            for (number, other) in numbers_beside(formula) {
                match other {
                    _ if other.is_type() => {
                        hints.types.extend(Type::from_key(number).filter(|it| it.bits() <= 4096))
                    }
                    Term::Fact { fact: Fact::Width | Fact::Count, .. }
                    | Term::OfTypes { function: LaneBits | Lanes, .. } => {
                        hints
                            .sizes
                            .extend(u32::try_from(number).ok().filter(|it| (2..=256).contains(it)));
                    }
                    _ => numbers.extend(Some(number).filter(|it| !(-1..=1).contains(it))),
                }
            }
            hints.reads_lanes |= formula.terms().iter().any(|term| {
                matches!(term, Term::Index | Term::Any { .. } | Term::At { .. })
                    || matches!(term, Term::OfTypes { function: IsVector | IsScalable, .. })
            });
        }
        hints
    }
}
