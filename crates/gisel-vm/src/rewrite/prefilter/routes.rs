//! Ways to reach a helper without the interpreter, for parts that ask nothing but a definer.

use super::{DEFINERS, Definer, Definers};
use crate::link::Program;
use alloc::{boxed::Box, vec::Vec};
use gisel_bytecode::{Action, Block, Check, Commit, Key, Place, RuleId, Slot, Tail};
use gisel_ir::{Opcode, Operand};

/// A rule whose action is to call one helper without arguments, as most are.
#[derive(Clone, Copy, Debug)]
pub(in crate::rewrite) struct Call {
    pub(in crate::rewrite) rule: RuleId,
    pub(in crate::rewrite) helper: u32,
}

impl Call {
    pub(super) fn of(commit: &Commit, program: &Program) -> Option<Call> {
        let [Action::Custom { hook, args }] = &*commit.template else { return None };
        args.is_empty().then_some(Call { rule: commit.rule, helper: program.bound(*hook)? })
    }
}

/// How to run a part.
#[derive(Debug)]
pub(in crate::rewrite) enum Route {
    Interpret,
    /// It is one rule without checks.
    Always(Call),
    /// It is a switch on the opcode that defines one operand.
    ByDefiner(Box<Cases>),
}

#[derive(Debug)]
pub(in crate::rewrite) struct Cases {
    pub(in crate::rewrite) operand: u8,
    /// For each definer its place in `calls`, or a greater number if the case is more than a call.
    places: [u8; DEFINERS],
    calls: Vec<Call>,
}

impl Cases {
    /// The call that is all there is to the part for a root with these operands.
    #[inline(always)]
    pub(in crate::rewrite) fn call(
        &self,
        definers: &Definers,
        operands: &[Operand],
    ) -> Option<Call> {
        let definer = definers.of(operands.get(usize::from(self.operand))?);
        self.calls.get(usize::from(self.places[usize::from(definer.0) % DEFINERS])).copied()
    }
}

impl Route {
    /// `definers` has that of each opcode, and `call` gives a rule's if the rule is on.
    pub(super) fn of(
        part: &Block,
        definers: &[Definer],
        call: impl Fn(&Commit) -> Option<Call>,
    ) -> Route {
        const FIRST: Slot = Slot(1);
        let bare = |checks: &[Check], tail: &Tail| match (checks, tail) {
            ([], Tail::Commit(commit)) => call(commit),
            _ => None,
        };
        let Some((first, rest)) = part.checks.split_first() else {
            return bare(&[], &part.tail).map_or(Route::Interpret, Route::Always);
        };
        let Some(at) =
            first.records().filter(|at| at.inst == Slot::ROOT && at.operand != Place::LAST)
        else {
            return Route::Interpret;
        };
        let mut cases =
            Cases { operand: at.operand, places: [u8::MAX; DEFINERS], calls: Vec::new() };
        let mut add = |opcode: Opcode, call: Option<Call>| {
            let proving = definers.get(opcode.index()).map_or(0..0, |definer| definer.proving());
            if let Some(call) = call.filter(|_| !proving.is_empty()) {
                cases.places[proving].fill(cases.calls.len() as u8);
                cases.calls.push(call);
            }
        };
        match (rest, &part.tail) {
            (&[Check::Opcode { inst: FIRST, opcode }], tail) => add(opcode, bare(&[], tail)),
            ([], Tail::Switch(Key::Opcode { inst: FIRST }, blocks)) => {
                for (opcode, block) in blocks {
                    add(Opcode(*opcode as u16), bare(&block.checks, &block.tail));
                }
            }
            _ => {}
        }
        if cases.calls.is_empty() { Route::Interpret } else { Route::ByDefiner(Box::new(cases)) }
    }
}
