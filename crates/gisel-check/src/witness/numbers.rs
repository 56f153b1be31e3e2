//! Chooses features, immediates and constants, by search on the rule's expressions.

use super::Attempt;
use super::dice::Dice;
use super::sketch::{Input, Kind, Sketch, ValueId};
use gisel_bytecode::{Check, Expr, Inputs, Node, Table};
use gisel_ir::{Feature, Features, Opcode, Predicate};
use gisel_targets::subtarget::Platform;

/// The most features whose every setting is tried for one rule.
const MAX_OPEN_FEATURES: usize = 14;
/// How many values are tried for one expression.
const TRIES: usize = 4000;

/// The features nearest to the platform's under which a rule is on, and those that it mentions.
pub(super) fn choose_features(
    table: &Table,
    checks: &[Check],
    platform: &Platform,
) -> Option<(Features, Vec<Feature>)> {
    let test = |check: &Check| match *check {
        Check::Features { test } => table.contents().exprs.get(usize::from(test.0)),
        _ => None,
    };
    let tests: Vec<&Expr> = checks.iter().filter_map(test).collect();
    let feature = |node: &Node| if let Node::Feature(id) = *node { Some(id) } else { None };
    let mut open: Vec<Feature> =
        tests.iter().flat_map(|test| &test.nodes).filter_map(feature).collect();
    open.sort();
    open.dedup();
    open.retain(|feature| !platform.fixed.contains(feature));
    let baseline = &platform.features;
    let mut changes: Vec<u32> = (0..1 << open.len().min(MAX_OPEN_FEATURES)).collect();
    changes.sort_by_key(|change| change.count_ones());
    let apply = |change: u32| {
        let mut features = baseline.clone();
        for (_, &feature) in (0..MAX_OPEN_FEATURES).zip(&open).filter(|(n, _)| change >> n & 1 != 0)
        {
            match baseline.contains(feature) {
                true => features.disable(table.target(), feature),
                false => features.enable(table.target(), feature),
            }
        }
        features
    };
    let mut settings = changes.into_iter().map(apply);
    let features = settings.find(|features| tests.iter().all(|test| test.holds(features)))?;
    Some((features, open))
}

struct Reading<'a> {
    sketch: &'a Sketch,
    inputs: &'a [Input],
    features: &'a Features,
}

impl Inputs for Reading<'_> {
    fn value(&self, arg: u8) -> Option<i64> {
        match *self.inputs.get(usize::from(arg))? {
            Input::Value(id) => self.sketch.values[self.sketch.holder(id)].number,
            Input::Number(number) => Some(number),
            Input::Width(_) => None,
        }
    }

    fn width(&self, arg: u8) -> Option<i64> {
        Some(i64::from(match *self.inputs.get(usize::from(arg))? {
            Input::Value(id) => self.sketch.width(id),
            Input::Number(_) => 64,
            Input::Width(bits) => bits,
        }))
    }

    fn has(&self, feature: Feature) -> bool {
        self.features.contains(feature)
    }
}

impl Sketch {
    /// What holds a value's number: for the result of a matched `G_CONSTANT`, its operand.
    pub(super) fn holder(&self, id: ValueId) -> ValueId {
        let def = self.values[id].def.map(|inst| &self.insts[inst]);
        def.filter(|inst| inst.opcode == Opcode::G_CONSTANT).map_or(id, |inst| inst.operands[1])
    }

    /// The opcode of an instruction that has this operand, and its first operand.
    fn user(&self, id: ValueId) -> Option<(Opcode, ValueId)> {
        let inst = self.insts.iter().find(|inst| inst.operands.contains(&id))?;
        Some((inst.opcode, inst.operands[0]))
    }

    /// The width of a constant, or of one lane.
    pub(super) fn width(&self, id: ValueId) -> u32 {
        let typed = match self.values[id].kind {
            Kind::Int | Kind::Float => self.user(id).map_or(id, |(_, result)| result),
            _ => id,
        };
        self.values[typed].ty.map_or(64, |ty| ty.element_bits())
    }

    /// A number that suits the operand. `hint` is one that an expression mentions.
    pub(super) fn draw(&self, id: ValueId, hint: Option<i64>, dice: &mut Dice) -> i64 {
        let bits = self.width(id).clamp(1, 64);
        match self.values[id].kind {
            Kind::Predicate => {
                let is_int = self.user(id).is_some_and(|(opcode, _)| opcode != Opcode::G_FCMP);
                let all: Vec<_> = Predicate::ALL.iter().filter(|p| p.is_int() == is_int).collect();
                *all[dice.roll() as usize % all.len()] as i64
            }
            Kind::Float => {
                let fraction =
                    [(16, 10), (32, 23)].iter().find(|f| f.0 == bits).map_or(52, |f| f.1);
                let bias = (1 << (bits - 2).saturating_sub(fraction)) - 1;
                let sign = i64::from(dice.roll().is_multiple_of(4)) << (bits - 1);
                let magnitude = match dice.roll() % 4 {
                    0 => 0,
                    1 => (bias + dice.roll() as i64 % 3) << fraction,
                    2 => {
                        (bias + (dice.roll() % 5) as i64) << fraction
                            | ((dice.roll() % 16) as i64) << (fraction - 4)
                    }
                    _ => hint.unwrap_or_else(|| dice.integer()),
                };
                if bits > 63 && self.width(id) > 64 {
                    0
                } else {
                    (sign | magnitude) & (u64::MAX >> (64 - bits)) as i64
                }
            }
            _ => {
                let near = hint.filter(|_| dice.roll().is_multiple_of(3)).map(|hint| {
                    let centre =
                        if dice.roll().is_multiple_of(4) { 1 << (hint & 63) } else { hint };
                    centre.wrapping_add((dice.roll() % 3) as i64 - 1)
                });
                near.unwrap_or_else(|| dice.integer()) << (64 - bits) >> (64 - bits)
            }
        }
    }
}

impl Attempt<'_> {
    /// Fails if no values are found for some expression.
    pub(super) fn choose_numbers(&mut self) -> Option<()> {
        for id in 0..self.sketch.values.len() {
            let holder = self.sketch.holder(id);
            self.sketch.values[holder].number =
                self.sketch.values[holder].number.or(self.sketch.values[id].number);
        }
        let fixed: Vec<bool> =
            self.sketch.values.iter().map(|value| value.number.is_some()).collect();
        for test in 0..self.sketch.tests.len() {
            self.satisfy(test, &fixed)?;
        }
        for id in 0..self.sketch.values.len() {
            let value = &self.sketch.values[id];
            let literal =
                matches!(value.kind, Kind::Imm | Kind::Int | Kind::Float | Kind::Predicate);
            if literal && value.number.is_none() {
                let plain = matches!(value.kind, Kind::Imm | Kind::Int) && self.dice.below(4) == 0;
                let drawn = self.sketch.draw(id, None, &mut self.dice);
                self.sketch.values[id].number =
                    Some(if plain && self.sketch.width(id) > 1 { 1 } else { drawn });
            }
        }
        Some(())
    }

    /// Makes a test hold, and those before it too.
    fn satisfy(&mut self, test: usize, fixed: &[bool]) -> Option<()> {
        let (expr, inputs) = self.sketch.tests[test].clone();
        let nodes = &self.exprs.get(usize::from(expr.0))?.nodes;
        let constant =
            |node: &Node| if let Node::Const(value) = *node { Some(value) } else { None };
        let hints: Vec<i64> = nodes.iter().filter_map(constant).collect();
        let read = (0..).zip(inputs).filter(|&(arg, _)| nodes.contains(&Node::Arg(arg)));
        let open: Vec<ValueId> = read
            .filter_map(|(_, input)| {
                if let Input::Value(id) = input { Some(self.sketch.holder(id)) } else { None }
            })
            .filter(|&id| !fixed[id])
            .collect();
        for round in 0..if open.is_empty() { 1 } else { TRIES } {
            for &id in &open {
                let hint = hints.get(self.dice.roll() as usize % hints.len().max(1)).copied();
                // Small values read best. 0 and 1 often have rules of their own, and hide mistakes.
                let counting = self.dice.is_plain()
                    && round < 64
                    && self.sketch.values[id].kind != Kind::Predicate
                    && self.sketch.values[id].kind != Kind::Float
                    && self.sketch.width(id) >= 8;
                let number = match counting {
                    true => (round as i64 + 3) % 64,
                    false => self.sketch.draw(id, hint, &mut self.dice),
                };
                self.sketch.values[id].number = Some(number);
            }
            let holds = self.sketch.tests[..=test].iter().rev().all(|(expr, inputs)| {
                let reading = Reading { sketch: &self.sketch, inputs, features: self.features };
                self.exprs[usize::from(expr.0)].holds(&reading)
            });
            if holds {
                return Some(());
            }
        }
        None
    }
}
