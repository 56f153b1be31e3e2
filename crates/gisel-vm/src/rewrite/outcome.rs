//! What the driver reports.

use crate::trial::Trial;
use alloc::{string::String, sync::Arc, vec::Vec};
use core::{fmt, ops};
use gisel_bytecode::{Check, Commit, RuleId};
use gisel_ir::{Inst, Opcode, Standard, Type};

/// What combining did.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct CombineStats {
    /// Instructions before.
    pub instructions_in: u64,
    /// Instructions after.
    pub instructions_out: u64,
    /// Rules fired.
    pub rules_fired: u64,
    /// Those of them whose `apply` calls a helper.
    pub custom_actions: u64,
}

impl ops::AddAssign for CombineStats {
    fn add_assign(&mut self, other: CombineStats) {
        self.instructions_in += other.instructions_in;
        self.instructions_out += other.instructions_out;
        self.rules_fired += other.rules_fired;
        self.custom_actions += other.custom_actions;
    }
}

/// Why a table cannot be used to combine.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum LinkError {
    /// It holds selection rules.
    WrongKind,
    /// Its rules mention this opcode, which the machine's target lacks or numbers differently.
    OtherTarget(String),
    /// A pass was asked for on an opcode that the machine's target lacks.
    UnknownOpcode,
}

impl fmt::Display for LinkError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            LinkError::WrongKind => {
                f.write_str("the table holds selection rules, not combine rules")
            }
            LinkError::UnknownOpcode => {
                f.write_str("the target lacks one of the opcodes to rewrite")
            }
            LinkError::OtherTarget(opcode) => {
                write!(f, "the table was compiled for another target: it uses `{opcode}`")
            }
        }
    }
}

impl core::error::Error for LinkError {}

/// Why a function was not combined to the end.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum CombineError {
    /// Rules undo or feed each other without end. The function is still correct.
    #[non_exhaustive]
    Cycle {
        /// Those that were firing.
        rules: Vec<RuleId>,
        /// The limit for a function of this size.
        rewrites: u64,
    },
    /// The host broke its contract in this way.
    Host(&'static str),
    /// A helper asked about an instruction or a register that does not exist. No plan that a
    /// helper made after that was committed.
    UnknownHandle,
    /// A hook that is not [trusted](super::RewriteHooks::is_trusted) planned something ill-formed. This
    /// is the first such plan. None was committed, all the good ones were, and the function is correct.
    #[non_exhaustive]
    BadPlan {
        /// The instruction that the hook was called for.
        root: Inst,
        /// Its opcode.
        opcode: Opcode,
        /// What was wrong.
        why: Rejection,
    },
}

impl fmt::Display for CombineError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            CombineError::Cycle { rewrites, .. } => {
                write!(f, "combining has not ended at the limit of {rewrites} rewrites")
            }
            CombineError::Host(fault) => f.write_str(fault),
            CombineError::BadPlan { root, opcode, why } => {
                let name = Standard::of(*opcode).map_or("the target's", |standard| standard.name);
                write!(f, "instruction {} ({name}) is not rewritten: {why}", root.0)
            }
            CombineError::UnknownHandle => f.write_str(
                "a helper has asked about an instruction or a register that does not exist",
            ),
        }
    }
}

impl core::error::Error for CombineError {}

/// Why a rule that matched did not fire.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Rejection {
    /// Its helper said no.
    Refused,
    /// The action with this number, from 0, needs a value that cannot be worked out.
    NoValue(u32),
    /// The function has no moves left, or none of what it may spend on lists.
    Spent,
    /// It would change nothing.
    NoChange,
    /// It would make this instruction in a form that the target does not call legal.
    Illegal(Opcode),
    /// It would make this instruction in a form that the target's legalizer cannot take.
    Unlegalizable(Opcode),
    /// It has matched an undef after legalization, where other readers may need the same value.
    DrawsOnUndef,
    /// It has matched a shift by the width or more after legalization, where that is no poison.
    DrawsOnWideShift,
    /// It would give this instruction operands that do not suit it.
    IllTyped(Opcode),
    /// It would give this instruction an integer for a float, or the reverse.
    Kinds(Opcode),
    /// It would take this `bf16` or `ppcf128` for the usual float of its width.
    UnusualFloat(Type),
    /// It would mix register banks in this instruction.
    Banks(Opcode),
    /// The host cannot hold a wide constant or a shuffle mask that it needs.
    Host,
    /// Its plan has this fault.
    Malformed(&'static str),
}

impl fmt::Display for Rejection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = |opcode| Standard::of(opcode).map_or("instruction", |standard| standard.name);
        match *self {
            Rejection::Refused => f.write_str("its helper refuses"),
            Rejection::NoValue(_) => f.write_str("a value in its result cannot be worked out"),
            Rejection::Spent => f.write_str("the function is at its limit of moves or of lists"),
            Rejection::NoChange => f.write_str("it would change nothing"),
            Rejection::Illegal(it) => write!(f, "it would make a {} that is not legal", name(it)),
            Rejection::Unlegalizable(it) => {
                write!(f, "it would make a {} that the legalizer cannot take", name(it))
            }
            Rejection::DrawsOnUndef => f.write_str("no rule may draw on undef after legalization"),
            Rejection::DrawsOnWideShift => {
                f.write_str("no rule may draw on an over-wide shift after legalization")
            }
            Rejection::IllTyped(it) => write!(f, "it would make an ill-typed {}", name(it)),
            Rejection::Kinds(it) => write!(f, "it would mix integers and floats in a {}", name(it)),
            Rejection::UnusualFloat(ty) => write!(f, "rules do not tell {ty} from another float"),
            Rejection::Banks(it) => write!(f, "it would mix register banks in a {}", name(it)),
            Rejection::Host => f.write_str("the host cannot hold its constant or shuffle mask"),
            Rejection::Malformed(fault) => write!(f, "in its plan, {fault}"),
        }
    }
}

/// Watches combining, for traces and coverage. Instructions are the host's.
pub trait Observer<H> {
    /// The table is about to be tried on `inst`.
    fn visiting(&mut self, _host: &H, _inst: Inst) {}

    /// Gives the rules, each as its result and its checks, to try one by one at `inst` before the table is.
    fn rules_to_try(&mut self, _host: &H, _inst: Inst, _rules: &mut Vec<(Commit, Arc<[Check]>)>) {}

    /// How one of them fared, and if it matched, why its plan would be turned down.
    fn tried(&mut self, _host: &H, _rule: RuleId, _trial: &Trial, _rejection: Option<Rejection>) {}

    /// An opcode of the interpreter is about to run.
    fn step(&mut self, _host: &H, _opcode: &dyn fmt::Display) {}

    /// `rule` has passed its checks at `root`, but does not fire.
    fn rejected(&mut self, _host: &H, _rule: RuleId, _root: Inst, _why: Rejection) {}

    /// `rule` is about to fire. It has matched or will change these instructions, the root first.
    fn firing(&mut self, _host: &H, _rule: RuleId, _insts: &[Inst]) {}

    /// `rule` has fired, and has made or changed these instructions.
    fn fired(&mut self, _host: &H, _rule: RuleId, _insts: &[Inst]) {}

    /// `inst` is about to be removed, as nothing needs it.
    fn dead(&mut self, _host: &H, _inst: Inst) {}
}
