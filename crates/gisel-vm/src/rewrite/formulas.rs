//! The formulas of combine rules, which may also read analyses and the target's answers.

use super::{Aim, Rewrite, Stage};
use crate::formula::{Matched, Surroundings};
use crate::state::State;
use arrayvec::ArrayVec;
use gisel_bytecode::Formula;
use gisel_bytecode::formula::{Extent, Fact, Goal, Number, Question, Reading, Stop, Wide};
use gisel_ir::{Booleans, Defined, DenormalMode, Function, Int, Ir, Opcode, Predicate, Reg, Type};

/// How many users of a register a formula looks at. A constant or an address can have very many.
const MAX_USERS: usize = 32;

/// Evaluates with quick numbers, and again with wide ones if those were too short.
macro_rules! at_any_width {
    ($number:ident => $evaluate:expr) => {{
        let quick = {
            type $number = i128;
            $evaluate
        };
        match quick {
            Err(Stop::TooWide) => {
                type $number = Wide;
                cold(|| $evaluate).ok()
            }
            value => value.ok(),
        }
    }};
}

#[cold]
#[inline(never)]
fn cold<T>(work: impl FnOnce() -> T) -> T {
    work()
}

impl Rewrite<'_> {
    pub(super) fn matched<'m>(&'m self, state: &'m State) -> Matched<'m, Function, Self> {
        Matched { ir: self.function(), state, around: self }
    }

    /// Whether `formula` holds at every index.
    pub(super) fn satisfies(&self, state: &State, formula: &Formula) -> bool {
        at_any_width!(N => formula.holds::<N>(&self.matched(state))) == Some(true)
    }

    pub(super) fn reading(&self, state: &State, formula: &Formula, goal: Goal) -> Option<Reading> {
        formula.reading::<Wide>(&self.matched(state), goal)
    }

    pub(super) fn extent_of(&self, state: &State, formula: &Formula) -> Option<Extent> {
        formula.extent(&self.matched(state))
    }

    /// The value at `index`, or without one the value that all indices have, if it fits.
    pub(super) fn word_of(
        &self,
        state: &State,
        formula: &Formula,
        index: Option<u32>,
    ) -> Option<i64> {
        let inputs = &self.matched(state);
        match index {
            Some(index) => {
                at_any_width!(N => formula.value_at::<N>(inputs, index).map(|it| it.to_i64()))?
            }
            None => at_any_width!(N => formula.single_value::<N>(inputs)),
        }
    }

    /// The low `bits` bits of the value at `index`.
    pub(super) fn lane_of(
        &self,
        state: &State,
        formula: &Formula,
        index: u32,
        bits: u32,
    ) -> Option<Int> {
        at_any_width!(N => formula.value_at::<N>(&self.matched(state), index).map(|it| it.truncated(bits)))
    }
}

impl Surroundings for Rewrite<'_> {
    const SEES_THROUGH_COPIES: bool = true;

    #[inline]
    fn use_count(&self, reg: Reg) -> Option<u32> {
        Some(Rewrite::use_count(self, reg))
    }

    fn has_feature(&self, name: &str) -> bool {
        Rewrite::has_feature(self, name)
    }

    #[inline]
    fn analyse<N: Number>(&self, fact: Fact, reg: Reg, inputs: &[i64]) -> Result<N, Stop> {
        let holds = match fact {
            Fact::KnownZeros | Fact::KnownOnes => {
                let is_ones = fact == Fact::KnownOnes;
                if let Some(words) = self.known_word(reg) {
                    return N::of_int(&Int::from_u64(64, words[usize::from(is_ones)]), false);
                }
                let known = self.known_bits(reg);
                return N::of_int(if is_ones { known.one() } else { known.zero() }, false);
            }
            Fact::SignBits => return Ok(i64::from(self.sign_bits(reg)).into()),
            Fact::IsUndef => self.is_undef(reg),
            Fact::IsDefined => self.is_defined(reg),
            Fact::IsKnownNonZero => self.is_non_zero(reg),
            Fact::IsKnownPowerOf2 => self.is_power_of_two(reg),
            Fact::IsNeverNaN => self.is_never_nan(reg, false),
            Fact::IsNeverSNaN => self.is_never_nan(reg, true),
            Fact::IsStored => {
                self.users(reg).take(MAX_USERS / 4).any(|it| self.opcode(it) == Opcode::G_STORE)
            }
            Fact::LosesOffset | Fact::LosesIndex => {
                let (lowering, users) = (self.lowering(), self.users(reg).take(MAX_USERS));
                users.filter_map(|user| self.access_through(user, reg)).any(
                    |access| match *inputs {
                        [old, new] => {
                            lowering.folds_offset(&access, old)
                                && !lowering.folds_offset(&access, new)
                        }
                        [new] => {
                            lowering.folds_index(&access) && !lowering.folds_offset(&access, new)
                        }
                        _ => false,
                    },
                )
            }
            _ => return Err(Stop::NoValue),
        };
        Ok(i64::from(holds).into())
    }

    fn answer(&self, question: Question, inputs: &[i64]) -> Option<i64> {
        let as_type = |&key: &i64| Type::from_key(key).filter(|ty| !ty.is_none());
        let (lowering, ty) = (self.lowering(), |at: usize| as_type(inputs.get(at)?));
        let opcode = || Some(Opcode((*inputs.first()?).try_into().ok()?));
        let types = || inputs.iter().skip(1).map(as_type).collect::<Option<ArrayVec<Type, 4>>>();
        Some(i64::from(match question {
            Question::ShiftAmountType => return Some(lowering.shift_amount_type(ty(0)?).key()),
            Question::LaneIndexType => return Some(lowering.lane_index_type().key()),
            Question::TrueValue => {
                let is_mask = lowering.booleans(ty(0)?.is_vector()) == Booleans::ZeroOrAllOnes;
                return Some(if is_mask { -1 } else { 1 });
            }
            Question::Widened => {
                let (Some(Aim::Widen(lane)), narrow) = (self.plan.aim, ty(0)?) else { return None };
                let is_wider = lane.element_bits() > narrow.element_bits();
                return is_wider.then(|| narrow.with_element(lane).key());
            }
            Question::Widens => matches!(self.plan.aim, Some(Aim::Widen(_))),
            Question::Narrows => self.plan.aim == Some(Aim::Narrow),
            Question::IsLegalCompare => {
                self.rewriter.machine.compares(Predicate::from_number(*inputs.first()?)?, ty(1)?)
            }
            Question::IsLegalized => self.stage() != Stage::PreLegalize,
            Question::IsLegal => self.is_legal(opcode()?, &types()?),
            Question::CanLegalize => lowering.can_legalize(opcode()?, &types()?),
            Question::Adapts => lowering.adapts(opcode()?, ty(1)?),
            Question::IsBigEndian => lowering.is_big_endian(),
            Question::KeepsDenormals => self.denormal_mode(ty(0)?) == DenormalMode::Ieee,
            Question::KeepsSigns => self.denormal_mode(ty(0)?) != DenormalMode::Other,
            Question::IsTruncFree => lowering.is_trunc_free(ty(0)?, ty(1)?),
            Question::IsZextFree => lowering.is_zext_free(ty(0)?, ty(1)?),
            Question::PrefersSext => lowering.prefers_sext(ty(0)?, ty(1)?),
            Question::FoldsExtends => lowering.folds_extends(),
            Question::CommutesShifts => lowering.commutes_shifts(),
            Question::IsSelectCheap => lowering.is_select_cheap(ty(0)?),
            Question::IsDivisionCheap => lowering.is_division_cheap(ty(0)?),
            Question::IsFmaFaster => lowering.is_fma_faster(ty(0)?),
            Question::HasFmad => lowering.has_fmad(ty(0)?),
            Question::FusesAggressively => lowering.fuses_aggressively(ty(0)?),
            Question::FoldsFpext => lowering.folds_fpext(ty(0)?, ty(1)?),
        }))
    }
}
