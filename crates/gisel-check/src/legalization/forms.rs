//! The forms of generic instructions that a probe can have.

use crate::chance::Chance;
use fastrand::Rng;
use gisel_ir::{
    Domain, Family, FormDetail, InstForm, Opcode as O, OperandSpec, Predicate, Properties,
    Standard, Type, Typing,
};

/// Opcodes that neither clang nor rustc leads to, and that the legalizer has no expansion for.
#[rustfmt::skip]
const LEFT_TO_TARGETS: &[O] = &[
    O::G_VSCALE, O::G_STEP_VECTOR, O::G_ADDRSPACE_CAST, O::G_VECTOR_COMPRESS, O::G_FMINNUM_IEEE,
    O::G_FMAXNUM_IEEE, O::G_INTRINSIC_FPTRUNC_ROUND, O::G_SDIVFIX, O::G_UDIVFIX, O::G_SDIVFIXSAT,
    O::G_UDIVFIXSAT, O::G_CLMUL, O::G_CLMULH, O::G_CLMULR, O::G_FPEXTLOAD, O::G_FPTRUNCSTORE,
];

/// The opcodes that compute a value, or access memory at one address.
fn opcodes() -> impl Iterator<Item = (O, &'static Standard)> {
    use Family::*;
    Standard::iter().filter(|(opcode, it)| {
        let is_beyond = matches!(
            it.family,
            Phi | Hint
                | Address
                | Indexed
                | BulkMemory
                | Stack
                | Branch
                | Intrinsic
                | State
                | Other
        );
        it.properties.contains(Properties::GENERIC)
            && !it.properties.contains(Properties::SIDE_EFFECTS)
            && !is_beyond
            && !LEFT_TO_TARGETS.contains(opcode)
    })
}

/// What may stand at a type index.
#[derive(Clone, Copy, PartialEq)]
enum Sort {
    None,
    Pointer,
    Boolean,
    Integer,
    Float,
    /// An integer, or a pointer.
    Bits,
}

fn sort(opcode: O, standard: &Standard, index: usize) -> Sort {
    let mut specs = standard.results.fixed.iter().chain(standard.inputs.fixed).enumerate();
    let Some((at, spec)) = specs.find(|it| it.1.type_index() == Some(index)) else {
        return Sort::None;
    };
    let is_last_result = at + 1 == standard.results.fixed.len();
    match (opcode, index) {
        (O::G_ATOMIC_CMPXCHG_WITH_SUCCESS, 2) => Sort::Pointer,
        (O::G_SELECT | O::G_ATOMIC_CMPXCHG_WITH_SUCCESS, 1) => Sort::Boolean,
        (O::G_ICMP, 1) | (O::G_SELECT | O::G_FREEZE | O::G_LOAD | O::G_STORE, 0) => Sort::Bits,
        _ if spec.is_pointer() => Sort::Pointer,
        _ if is_last_result && standard.family.gives_boolean() => Sort::Boolean,
        _ if opcode.domain(standard.results.fixed.len(), at) == Domain::Float => Sort::Float,
        _ => Sort::Integer,
    }
}

/// Whether a front end could give an instruction these types. The opcode table allows more.
fn is_usual(opcode: O, standard: &Standard, types: [Type; 3]) -> bool {
    let [first, second, third] = types;
    let (family, bits) = (standard.family, first.element_bits());
    standard.accepts_types(types)
        && match standard.typing {
            Typing::InsertElement => second == first.element() && third.is_scalar(),
            Typing::ExtractElement => first == second.element() && third.is_scalar(),
            Typing::Splat => second == first.element(),
            Typing::Shuffle => first.is_vector() && second.is_vector(),
            Typing::Extract | Typing::Insert => first.is_scalar() && second.is_scalar(),
            Typing::PointerOffset => second.element_bits() == bits,
            _ if opcode == O::G_VECREDUCE_SEQ_FADD || opcode == O::G_VECREDUCE_SEQ_FMUL => {
                third.is_vector() && first == second && first == third.element()
            }
            // With more lanes, the order and so the result is the legalizer's to choose.
            _ if matches!(opcode, O::G_VECREDUCE_FADD | O::G_VECREDUCE_FMUL)
                && second.lanes() > 2 =>
            {
                false
            }
            _ if family == Family::Reduction => second.is_vector() && first == second.element(),
            _ if family == Family::Atomic => first.is_scalar() && matches!(bits, 8 | 16 | 32 | 64),
            _ if matches!(opcode, O::G_SEXTLOAD | O::G_ZEXTLOAD) => first.is_scalar() && bits > 8,
            _ if matches!(opcode, O::G_FPOWI | O::G_FLDEXP | O::G_FFREXP) => {
                second.element_bits() == 32
            }
            _ if matches!(
                opcode,
                O::G_LROUND | O::G_LLROUND | O::G_INTRINSIC_LRINT | O::G_INTRINSIC_LLRINT
            ) =>
            {
                matches!(bits, 32 | 64)
            }
            _ if matches!(opcode, O::G_SCMP | O::G_UCMP) => true,
            _ if family == Family::Integer || opcode == O::G_FCOPYSIGN => {
                second.is_none() || second == first
            }
            _ => true,
        }
}

fn access(bits: u64, is_aligned: bool, is_atomic: bool) -> FormDetail {
    FormDetail::Access { bits: bits as u32, is_aligned, is_atomic }
}

/// The details that an instruction with these types may have. Of immediates it gives a few.
fn details(opcode: O, standard: &Standard, [first, second, _]: [Type; 3]) -> Vec<FormDetail> {
    let (bits, width) = (first.bits(), i64::from(first.element_bits()));
    let immediates = |all: &[i64]| all.iter().map(|&it| FormDetail::Immediate(it)).collect();
    match standard.typing {
        Typing::Compare => {
            let suits = |it: &&Predicate| it.is_int() == (standard.family == Family::Compare);
            Predicate::ALL.iter().filter(suits).map(|&it| FormDetail::Predicate(it)).collect()
        }
        Typing::InsertElement | Typing::ExtractElement => {
            [true, false].map(|is_constant| FormDetail::Lane { is_constant }).into()
        }
        Typing::Atomic | Typing::AtomicWithSuccess => vec![access(bits, true, true)],
        Typing::Access => {
            let may_be_atomic = !first.is_vector() && matches!(bits, 8 | 16 | 32 | 64);
            let atomic = may_be_atomic.then(|| access(bits, true, true));
            [access(bits, true, false), access(bits, bits <= 8, false)]
                .into_iter()
                .chain(atomic)
                .collect()
        }
        Typing::NarrowAccess => {
            let narrower = [8, 16, 24, 32, 64].into_iter().filter(|&it| it < bits);
            narrower.flat_map(|it| [access(it, true, false), access(it, it == 8, false)]).collect()
        }
        Typing::LowBits => immediates(&[1, 8, 16, 32, width / 2, width - 1]),
        Typing::Extract | Typing::Insert => {
            immediates(&[0, 1, 8, bits.abs_diff(second.bits()) as i64])
        }
        Typing::ExtractSubvector | Typing::InsertSubvector => {
            immediates(&[0, first.lanes().min(second.lanes()).into()])
        }
        _ if opcode == O::G_IS_FPCLASS => {
            immediates(&[0, 1, 3, 8, 60, 96, 264, 504, 519, 682, 1023])
        }
        _ if standard.family == Family::FixedPoint => immediates(&[0, width / 2, width - 1]),
        _ => vec![FormDetail::None],
    }
}

/// The forms that a back end should be able to take: each opcode at the usual scalar types, an odd one,
/// and two vectors, with each predicate and each kind of access.
pub fn usual_forms(pointer: Type) -> Vec<InstForm> {
    let scalars = |sort| -> Vec<Type> {
        let widths: &[u32] = match sort {
            Sort::None => return vec![Type::NONE],
            Sort::Pointer => return vec![pointer],
            Sort::Boolean => &[1],
            Sort::Float => &[16, 32, 64, 128],
            Sort::Integer | Sort::Bits => &[1, 8, 16, 24, 32, 64, 128],
        };
        widths
            .iter()
            .map(|&it| Type::scalar(it))
            .chain((sort == Sort::Bits).then_some(pointer))
            .collect()
    };
    let choices = |sort| {
        let mut all = scalars(sort);
        let lanes =
            all.iter().filter(|it| it.element_bits() == 32 || all.len() == 1 && !it.is_none());
        all.extend(Vec::from_iter(
            lanes.flat_map(|&it| [2, 4].map(|lanes| Type::vector(lanes, it))),
        ));
        all
    };
    let mut forms = Vec::new();
    for (opcode, standard) in opcodes() {
        let [a, b, c] = [0, 1, 2].map(|index| choices(sort(opcode, standard, index)));
        let pairs = a.iter().flat_map(|&a| b.iter().map(move |&b| (a, b)));
        let all = pairs.flat_map(|(a, b)| c.iter().map(move |&c| [a, b, c]));
        for types in all.filter(|&it| is_usual(opcode, standard, it)) {
            let details = details(opcode, standard, types).into_iter();
            forms.extend(details.map(|detail| InstForm { opcode, types, detail }));
        }
    }
    forms.dedup();
    forms
}

/// A form with integers of up to 256 bits, floats and vectors.
pub fn random_form(pointer: Type, seed: u64) -> Option<InstForm> {
    let rng = &mut Rng::with_seed(seed);
    let (opcode, standard) = rng.any(opcodes())?;
    let sorts = [0, 1, 2].map(|index| sort(opcode, standard, index));
    let lanes = |rng: &mut Rng| rng.pick(&[1, 1, 1, 1, 1, 1, 2, 2, 3, 4, 4, 6, 8, 16]);
    let width = |rng: &mut Rng, lanes| match rng.u32(..8) {
        0 if lanes == 1 => rng.u32(1..=256),
        0 | 1 => rng.u32(1..=40),
        2 if lanes == 1 => rng.pick(&[48, 96, 128, 192, 256]),
        _ => rng.pick(&[1, 8, 8, 16, 32, 32, 64, 64]),
    };
    let types = (0..2000).find_map(|_| {
        let common = lanes(rng);
        let usual = width(rng, common);
        let types = sorts.map(|sort| {
            let lanes = if rng.one_in(3) { lanes(rng) } else { common };
            let element = match sort {
                Sort::None => return Type::NONE,
                Sort::Pointer => pointer,
                Sort::Bits if rng.one_in(6) => pointer,
                Sort::Boolean => Type::scalar(1),
                Sort::Float => Type::scalar(rng.pick(&[16, 32, 32, 64, 64, 128])),
                _ => Type::scalar(if rng.bool() { usual } else { width(rng, lanes) }),
            };
            Type::vector(lanes, element)
        });
        is_usual(opcode, standard, types).then_some(types)
    })?;
    let detail = match standard.inputs.fixed.last() {
        Some(OperandSpec::Immediate) if opcode == O::G_IS_FPCLASS => {
            FormDetail::Immediate(rng.i64(0..1024))
        }
        _ => rng.choice(details(opcode, standard, types))?,
    };
    Some(InstForm { opcode, types, detail })
}
