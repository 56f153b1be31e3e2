//! Ways to reach a helper without the interpreter, for parts that ask nothing but an origin.

use super::{ORIGINS, Origin};
use crate::graph::Graph;
use alloc::{boxed::Box, vec::Vec};
use gisel_vm::bytecode::{Action, Block, Check, Commit, Key, Slot, Tail};
use gisel_vm::internal::Program;
use gisel_vm::{Inst, Opcode, RuleId};

/// A rule whose action is to call one helper without arguments, as most are.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Call {
    pub(crate) rule: RuleId,
    pub(crate) helper: u32,
}

impl Call {
    pub(super) fn of(commit: &Commit, program: &Program) -> Option<Call> {
        let [Action::Custom { hook, args }] = &*commit.template else { return None };
        args.is_empty().then_some(Call { rule: commit.rule, helper: program.bound(*hook)? })
    }
}

/// How to run a part.
#[derive(Debug)]
pub(crate) enum Route {
    Interpret,
    /// It is one rule without checks.
    Always(Call),
    /// It is a switch on the opcode that defines one operand.
    ByOrigin(Box<Cases>),
}

#[derive(Debug)]
pub(crate) struct Cases {
    pub(crate) operand: u8,
    /// For each origin its place in `calls`, or a greater number if the case is more than a call.
    places: [u8; ORIGINS],
    calls: Vec<Call>,
}

impl Cases {
    /// The call that is all there is to the part for `root`.
    #[inline(always)]
    pub(crate) fn call(&self, graph: &Graph, root: Inst) -> Option<Call> {
        let origin = graph.origins.of(graph.operands_of(root).get(usize::from(self.operand))?);
        self.calls.get(usize::from(self.places[usize::from(origin.0) % ORIGINS])).copied()
    }
}

impl Route {
    /// `origins` has that of each opcode, and `call` gives a rule's if the rule is on.
    pub(super) fn of(
        part: &Block,
        origins: &[Origin],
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
        let Some(at) = first.records().filter(|at| at.inst == Slot::ROOT) else {
            return Route::Interpret;
        };
        let mut cases =
            Cases { operand: at.operand, places: [u8::MAX; ORIGINS], calls: Vec::new() };
        let mut add = |opcode: Opcode, call: Option<Call>| {
            let proving = origins.get(opcode.index()).map_or(0..0, |origin| origin.proving());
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
        if cases.calls.is_empty() { Route::Interpret } else { Route::ByOrigin(Box::new(cases)) }
    }
}
