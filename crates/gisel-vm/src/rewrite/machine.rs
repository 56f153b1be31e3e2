//! What a rewrite may ask about the target.

use alloc::{boxed::Box, vec::Vec};
use core::fmt;
use gisel_ir::{
    Booleans, Family, Feature, Features, FormAction, FormDetail, FormLimits, InstForm, Legal,
    MemAccess, Opcode, Predicate, Target, Type,
};

/// When a pass runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Stage {
    /// A rule may make any generic instruction.
    #[default]
    PreLegalize,
    /// A rule may make only what the target calls legal.
    PostLegalize,
}

/// What a legalizer wants of the rules for one instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Aim {
    /// Other instructions that do the same.
    Expand,
    /// The same work in lanes of this type, if a rule can.
    Widen(Type),
    /// The same work in halves, if a rule can.
    Narrow,
}

/// A target's costs and preferences. Each default is the cautious answer, for a target whose legalizer
/// has no gaps.
pub trait Lowering: Send + Sync {
    /// Whether the most significant byte has the lowest address.
    fn is_big_endian(&self) -> bool {
        false
    }

    /// Whether an access like this can add `offset` to its base for nothing.
    fn folds_offset(&self, _access: &MemAccess, offset: i64) -> bool {
        offset == 0
    }

    /// Whether an access like this can add a second register to its base for nothing.
    fn folds_index(&self, _access: &MemAccess) -> bool {
        false
    }

    /// Whether an access like this can step its base by `offset`, before it if `pre` or else after.
    fn has_indexed(&self, _access: &MemAccess, _offset: i64, _pre: bool) -> bool {
        false
    }

    /// Whether an access like this is allowed and fast, though it may not be aligned to its size.
    fn is_fast_access(&self, access: &MemAccess) -> bool {
        8 << access.align_log2.min(32) >= access.ty.bits()
    }

    /// The width of C's `long double`. The C library has other names for its functions of wider floats.
    fn long_double_bits(&self) -> u32 {
        128
    }

    /// Whether code that has no vectors may use their registers to copy memory.
    fn copies_in_vectors(&self) -> bool {
        false
    }

    /// Whether it is better to clear memory from a vector register than from an integer one.
    fn clears_in_vectors(&self) -> bool {
        false
    }

    /// Whether a copy or a clearing of up to eight pieces is better than a call. Otherwise a copy may
    /// have two and a clearing four, which is about the length of a call.
    fn unrolls_copies(&self) -> bool {
        false
    }

    /// Whether `G_FMA` is faster than a multiplication and an addition.
    fn is_fma_faster(&self, _ty: Type) -> bool {
        false
    }

    /// Whether `G_FMAD`, which rounds twice, exists.
    fn has_fmad(&self, _ty: Type) -> bool {
        false
    }

    /// Whether to fuse a multiplication even if it has other uses.
    fn fuses_aggressively(&self, _ty: Type) -> bool {
        false
    }

    /// Whether a fused multiply-add can extend its factors for nothing.
    fn folds_fpext(&self, _from: Type, _to: Type) -> bool {
        false
    }

    /// How many float divisions by one value it takes to pay for its reciprocal, if any number does.
    fn divisions_for_reciprocal(&self) -> Option<u32> {
        None
    }

    /// Whether a division is better than the multiplication that could stand for it.
    fn is_division_cheap(&self, _ty: Type) -> bool {
        false
    }

    /// Whether a select is one instruction, with no branch.
    fn is_select_cheap(&self, _ty: Type) -> bool {
        false
    }

    /// Whether truncation costs nothing.
    fn is_trunc_free(&self, _from: Type, _to: Type) -> bool {
        false
    }

    /// Whether zero extension costs nothing.
    fn is_zext_free(&self, _from: Type, _to: Type) -> bool {
        false
    }

    /// Whether sign extension is cheaper than zero extension.
    fn prefers_sext(&self, _from: Type, _to: Type) -> bool {
        false
    }

    /// Whether an address or a shift can extend its operand for nothing.
    fn folds_extends(&self) -> bool {
        false
    }

    /// Whether the legalizer makes about one instruction of a rotate, an absolute value, or a
    /// funnel shift or bit-field extract by constants, though it is not legal as it stands.
    fn adapts(&self, _opcode: Opcode, _ty: Type) -> bool {
        false
    }

    /// Whether the legalizer can take `opcode` at these types, given by type index. It is asked of
    /// all that a rule would make before legalization with a vector or with more than 64 bits, and
    /// of the root of a rule that would make what it cannot take.
    fn can_legalize(&self, _opcode: Opcode, _types: &[Type]) -> bool {
        true
    }

    /// Whether a comparison of two values of type `ty`, if that is legal, is so with `predicate`.
    fn has_predicate(&self, _predicate: Predicate, _ty: Type) -> bool {
        true
    }

    /// Whether to turn `(x op c) << k` into `(x << k) op (c << k)`.
    fn commutes_shifts(&self) -> bool {
        true
    }

    /// The type of the amount by which to shift a value of type `ty`.
    fn shift_amount_type(&self, ty: Type) -> Type {
        ty
    }

    /// The type of a lane's number.
    fn lane_index_type(&self) -> Type {
        Type::scalar(64)
    }

    /// What a comparison of scalars, or of vectors, leaves in a result wider than one bit.
    fn booleans(&self, _vector: bool) -> Booleans {
        Booleans::Undefined
    }
}

/// A target of which nothing is known.
impl Lowering for () {}

/// The target, its features, and the stage of compilation.
pub struct Machine {
    pub(crate) target: Target,
    features: Features,
    pub(crate) lowering: Box<dyn Lowering>,
    pub(crate) stage: Stage,
    /// The forms that the features allow, sorted by opcode.
    legal: Vec<(Legal, FormLimits)>,
    /// Where those of each opcode start.
    first_legal: Vec<usize>,
    all_is_legal: bool,
}

impl Machine {
    /// `target` numbers the function's opcodes and says what is legal: it is that of the selection
    /// table, or of the combine table if there is no other.
    pub fn new(target: &Target, features: &Features) -> Machine {
        let description = target.description();
        let limits = |place: u32| {
            let found = description.legal_limits.binary_search_by_key(&place, |it| it.0);
            found.map(|at| description.legal_limits[at].1.clone()).unwrap_or_default()
        };
        let mut legal: Vec<_> = (description.legal.iter().zip(0..))
            .filter(|(form, _)| has_all(features, &form.features))
            .map(|(form, place)| (form.clone(), limits(place)))
            .collect();
        legal.sort_by_key(|it| it.0.opcode);
        let opcodes = 0..=legal.last().map_or(0, |it| it.0.opcode.0 + 1);
        let first_legal =
            opcodes.map(|at| legal.partition_point(|it| it.0.opcode.0 < at)).collect();
        let (target, features) = (target.clone(), features.clone());
        Machine {
            target,
            features,
            lowering: Box::new(()),
            stage: Stage::PreLegalize,
            legal,
            first_legal,
            all_is_legal: false,
        }
    }

    /// Sets the target's answers.
    #[must_use]
    pub fn lowering(self, lowering: Box<dyn Lowering>) -> Machine {
        Machine { lowering, ..self }
    }

    /// Sets the stage.
    #[must_use]
    pub fn stage(self, stage: Stage) -> Machine {
        Machine { stage, ..self }
    }

    /// Makes every instruction legal, for testing rules that ask.
    #[must_use]
    pub fn with_all_legal(self) -> Machine {
        Machine { all_is_legal: true, ..self }
    }

    /// Whether the feature of this name is on.
    pub fn has_feature(&self, name: &str) -> bool {
        self.target.feature(name).is_some_and(|feature| self.features.contains(feature))
    }

    /// Whether `opcode` is legal at these types, given by type index. `memory_bits` is `None` for any
    /// width of access.
    pub fn supports(&self, opcode: Opcode, types: &[Type], memory_bits: Option<u64>) -> bool {
        let form = InstForm::new(opcode, types);
        let has_width = |legal: u32| legal == 0 || memory_bits.is_none_or(|it| it == legal.into());
        let fits = |(it, _): &(Legal, _)| form.starts_with(&it.types) && has_width(it.memory_bits);
        self.all_is_legal || self.legal_forms(opcode).iter().any(fits)
    }

    /// Whether `form` is legal, in its types and in its detail.
    pub fn takes(&self, form: &InstForm) -> bool {
        self.all_is_legal || self.forms_for(form).any(|legal| form.starts_with(&legal.types))
    }

    /// Whether a comparison of two values of type `ty` is legal with `predicate`.
    pub fn compares(&self, predicate: Predicate, ty: Type) -> bool {
        let opcode = if predicate.is_int() { Opcode::G_ICMP } else { Opcode::G_FCMP };
        let form =
            InstForm { detail: FormDetail::Predicate(predicate), ..InstForm::new(opcode, &[]) };
        let fits = |legal: &Legal| legal.types.get(1).is_none_or(|it| it.key() == ty.key());
        self.all_is_legal || self.forms_for(&form).any(fits)
    }

    /// The legal forms with the opcode of `form` that allow its detail, whatever their types.
    pub fn forms_for(&self, form: &InstForm) -> impl Iterator<Item = &Legal> + Clone + use<'_> {
        let (detail, family) = (form.detail, form.opcode.family());
        let allows = move |(legal, limits): &&(Legal, FormLimits)| match detail {
            FormDetail::None => true,
            FormDetail::Predicate(it) => {
                limits.predicates.is_empty() || limits.predicates.contains(&it)
            }
            FormDetail::Immediate(it) => {
                limits.immediates.is_empty() || limits.immediates.contains(&it)
            }
            FormDetail::Lane { is_constant } => is_constant || !limits.constant_lane,
            FormDetail::Access { bits, is_aligned, is_atomic } => {
                let is_wide = family != Family::Atomic && bits > self.target.pointer_bits();
                let is_whole = bits >= 8 && bits.is_power_of_two();
                (legal.memory_bits == bits || legal.memory_bits == 0 && is_whole)
                    && (is_aligned || limits.unaligned && !is_atomic)
                    && (!(is_atomic && is_wide) || limits.wide_atomic)
                    && (!is_atomic || family == Family::Atomic || self.has_atomic_updates())
            }
        };
        self.legal_forms(form.opcode).iter().filter(allows).map(|it| &it.0)
    }

    /// Without them libatomic may take a lock for an update, which a plain load or store would not heed.
    fn has_atomic_updates(&self) -> bool {
        [Opcode::G_ATOMIC_CMPXCHG, Opcode::G_ATOMIC_CMPXCHG_WITH_SUCCESS, Opcode::G_ATOMICRMW_XCHG]
            .into_iter()
            .any(|opcode| !self.legal_forms(opcode).is_empty())
    }

    fn legal_forms(&self, opcode: Opcode) -> &[(Legal, FormLimits)] {
        match self.first_legal.get(opcode.index()..opcode.index() + 2) {
            Some(&[first, end]) => &self.legal[first..end],
            _ => &[],
        }
    }

    /// The actions that the target asks for on `form`, the first to apply first.
    pub fn actions_for(&self, form: &InstForm) -> impl Iterator<Item = &FormAction> + use<'_> {
        let form = *form;
        self.target.description().form_actions.iter().filter(move |it| {
            it.opcode == form.opcode
                && form.starts_with(&it.types)
                && has_all(&self.features, &it.features)
        })
    }

    /// The features that are on.
    pub fn features(&self) -> &Features {
        &self.features
    }

    /// The target.
    pub fn target(&self) -> &Target {
        &self.target
    }
}

fn has_all(features: &Features, needed: &[Feature]) -> bool {
    needed.iter().all(|&it| features.contains(it))
}

impl fmt::Debug for Machine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Machine({}, {:?})", self.target.name(), self.stage)
    }
}
