//! Tries one rule's checks one at a time, and goes on past those that fail, for explanations.

use crate::Inst;
use crate::checks::{Env, Next};
use crate::link::Program;
use crate::state::State;
use alloc::{vec, vec::Vec};
use gisel_bytecode::formula::{Goal, Reading};
use gisel_bytecode::{Action, Check, Field, Formula, Slot};
use gisel_ir::{Obstacle, check_fold};

/// How one rule fares at one instruction.
#[derive(Clone, Debug, Default)]
pub struct Trial {
    /// What each slot recorded.
    pub insts: Vec<Option<Inst>>,
    /// The checks that failed, by index, each with what stood in the way if it was a fold.
    pub failed: Vec<(usize, Option<Obstacle>)>,
    /// How many passed.
    pub passed: usize,
    /// How many could not be made, as they are about an instruction that is not there.
    pub unreached: usize,
    /// The formulas of the failed checks, or of the action that cannot be done, with what they read.
    pub readings: Vec<(Formula, Reading)>,
}

impl Trial {
    /// Reads those formulas of `action` that miss `goal` in the match that `state` holds.
    pub fn read(
        &mut self,
        program: &Program,
        env: &mut impl Env,
        state: &State,
        action: &Action,
        goal: Goal,
    ) {
        for formula in action.formulas() {
            self.readings
                .extend(env.reading(program, state, formula, goal).map(|it| (formula.clone(), it)));
        }
    }
}

impl State {
    /// Tries `checks` at `root`. Hooks run only if all else has passed, as they may count on that.
    pub fn trial(
        &mut self,
        program: &Program,
        env: &mut impl Env,
        root: Inst,
        checks: &[Check],
    ) -> Trial {
        self.begin(root);
        let mut trial = Trial { insts: vec![Some(root)], ..Trial::default() };
        let (mut right, mut next) = (vec![true], Next::FIRST);
        for (index, check) in checks.iter().enumerate() {
            let mut reached = true;
            check.clone().for_each_slot(&mut |slot| reached &= right[usize::from(slot.0)]);
            let made = reached && (check.hook().is_none() || trial.failed.is_empty());
            let holds = made && self.holds(program, env, check, next);
            trial.unreached += usize::from(!reached);
            trial.passed += usize::from(holds);
            if made && !holds {
                let obstacle = if let Check::SafeToFold { inst } = *check {
                    let target = program.table().target();
                    check_fold(env.ir(), target, |reg| env.use_count(reg), self.inst(inst), root)
                        .err()
                } else {
                    None
                };
                trial.failed.push((index, obstacle));
                if let Check::Where { formula } = check {
                    let reading = env.reading(program, self, formula, Goal::Holds);
                    trial.readings.extend(reading.map(|it| (formula.clone(), it)));
                }
            }
            if check.records().is_some() {
                trial.insts.push(holds.then(|| self.inst(Slot(next.slot))));
                right.push(holds);
            } else if let Check::Opcode { inst, .. } = *check {
                right[usize::from(inst.0)] &= holds;
            }
            next = next.after(check);
        }
        trial
    }
}
