//! The verifier accepts whatever the review of a rewrite accepts.
//!
//! `Case::run` verifies what combining leaves, so these tests only have to make faulty plans.

use crate::cases::{Case, body, rules};
use fastrand::Rng;
use gisel_combine::{Combiner, Helpers, Rejection, Rewrite};
use gisel_vm::ir::{FloatFormat, OperandList, OperandSpec, Standard};
use gisel_vm::{Ir, Memory, Opcode, Operand, Predicate, Properties, Type};
use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

const PLANS_PER_OPCODE: usize = 150;

const TYPES: [Type; 10] = [
    Type::scalar(1),
    Type::scalar(8),
    Type::scalar(32),
    Type::scalar(64),
    Type::pointer(0, 64),
    Type::pointer(1, 64),
    Type::vector(2, Type::scalar(32)),
    Type::vector(4, Type::scalar(32)),
    Type::vector(2, Type::pointer(0, 64)),
    Type::scalable_vector(2, Type::scalar(32)),
];

/// A combiner that runs `plan` on each `root`.
fn combiner(
    case: &Case,
    root: &str,
    plan: impl Fn(&mut Rewrite<'_>) -> Option<()> + Send + Sync + 'static,
) -> Combiner {
    let mut helpers = Helpers::new();
    helpers.add("plan", move |cx, _| plan(cx));
    let table = rules(&format!(r#"def r : GIHelperRule<"plan", [{root}]>;"#)).table;
    Combiner::new(&table, case.machine(), helpers).unwrap()
}

/// Plans an instruction whose operands are of the kinds that `opcode` lists, and otherwise random.
fn plan_at_random(cx: &mut Rewrite<'_>, opcode: Opcode, rng: &mut Rng) -> Option<()> {
    let (standard, [_, loaded]) = (Standard::of(opcode)?, cx.regs(cx.root())?);
    let mut types = [(); 3].map(|()| TYPES[rng.usize(..TYPES.len())]);
    // The types alone would refuse most plans, so half of them get past that.
    for _ in 0..rng.usize(..2) * 100 {
        if !standard.accepts_types(types) {
            types = [(); 3].map(|()| TYPES[rng.usize(..TYPES.len())]);
        }
    }
    let more = rng.usize(..4);
    let specs = |list: OperandList| list.iter().take(list.fixed.len() + more);
    let ty = |spec: OperandSpec, rng: &mut Rng| {
        let index = spec.type_index().filter(|_| rng.usize(..20) > 0);
        types[index.unwrap_or_else(|| rng.usize(..3))]
    };
    let results: Vec<_> = specs(standard.results).map(|spec| cx.new_reg(ty(spec, rng))).collect();
    let input = |spec| match spec {
        OperandSpec::Immediate => Operand::Imm([-1, 0, 1, 2, 8, 32][rng.usize(..6)]),
        OperandSpec::Integer => Operand::int(1, [8, 32][rng.usize(..2)]),
        OperandSpec::Float => Operand::Float { bits: 0, format: FloatFormat::Single },
        OperandSpec::Predicate => Predicate::ALL[rng.usize(..Predicate::ALL.len())].into(),
        OperandSpec::Mask => cx.mask(&[0, 3, 7, 9][..rng.usize(1..=4)]),
        _ => cx.build(Opcode::G_IMPLICIT_DEF, ty(spec, rng), [0; 0].map(Operand::Imm)).into(),
    };
    let inputs: Vec<_> = specs(standard.inputs).map(input).collect();
    cx.build_inst(opcode, &results, inputs);
    if standard.properties.intersects(Properties::MAY_LOAD | Properties::MAY_STORE) {
        for _ in 0..[0, 1, 1, 1, 2][rng.usize(..5)] {
            cx.add_memory(Memory::Moved(cx.def(loaded)?, 0, TYPES[rng.usize(..4)]));
        }
    }
    cx.build_inst(Opcode::FAKE_USE, &[], results);
    cx.replace_root(loaded)
}

#[test]
fn every_new_instruction_that_passes_review_verifies() {
    let case = body(
        "f",
        "%p:_(p0) = COPY $p; %w:_(s32) = G_LOAD %p :: (load (s32)); %d:_(s32) = G_FREEZE %w",
    );
    let next = Arc::new(Mutex::new((None, Rng::with_seed(17))));
    let shared = next.clone();
    let combiner = combiner(&case, "G_FREEZE", move |cx| {
        let (opcode, rng) = &mut *shared.lock().unwrap();
        plan_at_random(cx, opcode.take()?, rng)
    });
    // Where a phi or a terminator may stand is no matter of its operands.
    let computes = |&(opcode, standard): &(Opcode, &Standard)| {
        (opcode == Opcode::COPY || standard.properties.contains(Properties::GENERIC))
            && !opcode.is_phi()
            && !standard.properties.contains(Properties::TERMINATOR)
    };
    let (mut made, mut refused) = (BTreeSet::new(), BTreeSet::new());
    for (opcode, _) in Standard::iter().filter(computes) {
        for _ in 0..PLANS_PER_OPCODE {
            next.lock().unwrap().0 = Some(opcode);
            let outcome = case.run(&combiner).unwrap();
            made.extend(outcome.fired.first().map(|_| opcode));
            refused.extend(
                outcome.rejections.contains(&Rejection::IllTyped(opcode)).then_some(opcode),
            );
        }
    }
    assert!(made.len() > 200 && refused.len() > 200, "{} and {}", made.len(), refused.len());
}

#[test]
fn one_byte_is_not_swapped() {
    let case = body("f", "%b:_(s8) = COPY $b; %d:_(s8) = G_BITREVERSE %b");
    let swap = rules(
        "def r : GICombineRule<(defs root:$d), (match (G_BITREVERSE $d, $x)), (apply (G_BSWAP $d, $x))>;",
    );
    assert_eq!(case.combine(&swap, None).rejections, [Rejection::IllTyped(Opcode::G_BSWAP)]);
}

#[test]
fn an_operand_that_is_changed_in_place_is_reviewed() {
    for (root, text, at, new) in [
        ("G_SEXT_INREG", "%d:_(s32) = G_SEXT_INREG %x, 8", 2, Operand::Imm(32)),
        ("G_ICMP", "%d:_(s1) = G_ICMP intpred(eq), %x, %y", 1, Predicate::FOeq.into()),
        ("G_CONSTANT", "%d:_(s32) = G_CONSTANT i32 1", 1, Operand::int(1, 8)),
    ] {
        let case = body("f", text);
        let outcome =
            case.run(&combiner(&case, root, move |cx| cx.set_operand(cx.root(), at, new)));
        let opcode = Standard::opcode(root).unwrap();
        assert_eq!(outcome.unwrap().rejections, [Rejection::IllTyped(opcode)]);
    }
}
