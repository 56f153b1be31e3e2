//! The prover's idea of each opcode and each operator, against the code that runs them.

use super::exact::Exact;
use super::execution::{Environment, Execution, Lane, Operation, Value};
use super::memory::Access;
use super::solver::{Pool, Session, Solver, Stop};
use super::term::{self, Op, Sort, Term};
use crate::eval::{self, Byte, End, Event, Number, Role, Settings, evaluate};
use crate::generate::{Pattern, bits_of};
use crate::{Inputs, Outside, chance::Chance};
use fastrand::Rng;
use gisel_bytecode::Binary;
use gisel_bytecode::formula::{Arithmetic, Number as _, Wide};
use gisel_ir::{Booleans, Family, Int, Ir, Opcode, Operand, Reg, Standard, Target};
use gisel_mir::Function;
use rustc_hash::FxHashMap;
use std::{env, sync::Arc, time::Duration};

/// How many runs of each opcode are compared, unless `GISEL_EFFORT` multiplies it.
const RUNS: u32 = 12;

/// A function as terms. Each number in it is a variable, so that nothing is folded on the way to the solver.
struct Translation {
    execution: Execution,
    /// Each variable with its value.
    given: Vec<(Term, Term)>,
    used: Vec<Value>,
}

impl Translation {
    fn open(&mut self, constant: Term) -> Term {
        self.given.push((Term::variable(constant.sort()), constant));
        self.given[self.given.len() - 1].0
    }

    /// `None` if the prover has no meaning for some instruction.
    fn of(function: &Function, settings: &Settings, outside: &mut Outside) -> Option<Translation> {
        let mut this = Translation {
            execution: Execution::new(Environment::any()),
            given: vec![],
            used: vec![],
        };
        let booleans = [settings.scalar_booleans, settings.vector_booleans];
        this.execution.environment = Environment {
            big_endian: this.open(Term::truth(settings.big_endian)),
            low_bit_booleans: booleans.map(|it| this.open(Term::truth(it == Booleans::Undefined))),
            all_ones_booleans: booleans
                .map(|it| this.open(Term::truth(it == Booleans::ZeroOrAllOnes))),
            vscale: this.open(Term::int(64, settings.vscale)),
        };
        let mut values: FxHashMap<Reg, Value> = FxHashMap::default();
        for inst in function.insts() {
            let (results, mut inputs, mut literals) =
                (Vec::from_iter(function.results(inst)), vec![], vec![]);
            let types = Vec::from_iter(results.iter().map(|&reg| function.ty(reg)));
            types.iter().all(|ty| !ty.is_scalable()).then_some(())?;
            for operand in function.operands(inst).skip(results.len()) {
                match operand {
                    Operand::Reg(reg, _) => inputs.push(values.get(&reg)?.clone()),
                    Operand::PhysReg(..) => {
                        let value = eval::World::input(
                            outside,
                            &function.operand_text(operand)[1..],
                            types[0],
                        )?;
                        inputs.push(Value::from_fn(value.ty, |at| {
                            let bits = if let eval::Lane::Bits(bits) = value.lane(at) {
                                bits.clone()
                            } else {
                                5.into()
                            };
                            let poison = this.open(Term::truth(value.lane(at).is_poison()));
                            Lane { bits: this.open(Term::int(value.bits(), bits)), poison }
                        }));
                    }
                    Operand::Imm(value) => literals.push(Term::int(64, value)),
                    Operand::Predicate(predicate) => literals.push(Term::int(64, predicate as u8)),
                    Operand::ShuffleMask(id) => literals
                        .extend(function.shuffle_mask(id).iter().map(|&it| Term::int(32, it))),
                    _ => literals.push(
                        bits_of(function, operand).map(|(value, bits)| Term::int(bits, value))?,
                    ),
                }
            }
            let (opcode, literals) = (
                function.opcode(inst),
                &Vec::from_iter(literals.into_iter().map(|it| this.open(it))),
            );
            if opcode == Opcode::FAKE_USE {
                this.used.extend(inputs);
                continue;
            }
            let access = function.memory(inst, 0);
            access.is_none_or(|it| it.is_simple()).then_some(())?;
            let access = access.map(|it| Access {
                align_log2: this.open(Term::int(8, it.align_log2)),
                ..Access::any(it.ty)
            });
            let has = &|flag| Term::truth(function.flags(inst).contains(flag));
            let op = Operation { opcode, results: &types, inputs: &inputs, literals, has, access };
            values.extend(results.into_iter().zip(this.execution.execute(&op).ok()?));
        }
        Some(this)
    }
}

/// Whether `lane` is what the evaluator found, and whether that was one exact value.
fn agrees(lane: Lane, found: &eval::Lane) -> (Term, bool) {
    let (bits, ty) = (lane.bits, gisel_ir::Type::scalar(lane.bits.bits()));
    match found {
        eval::Lane::Poison => (lane.poison, true),
        eval::Lane::Bits(value) => (!lane.poison & bits.is(value.clone()), true),
        eval::Lane::Low(low, known) => {
            (!lane.poison & (bits & bits.like(Number::ones(*known))).is(low.clone()), false)
        }
        eval::Lane::Nan => (
            !lane.poison
                & super::float::format(ty).map_or(Term::truth(true), |it| bits.decode(it).is_nan()),
            true,
        ),
    }
}

/// Compares one run, and gives whether it could be compared and had a defined result.
fn compare(function: &Function, rng: &mut Rng, session: &mut Session<'_>) -> bool {
    let [scalar_booleans, vector_booleans] = [(); 2]
        .map(|()| rng.pick(&[Booleans::Undefined, Booleans::ZeroOrOne, Booleans::ZeroOrAllOnes]));
    let settings = Settings {
        role: Role::Original,
        big_endian: rng.bool(),
        vscale: 2,
        scalar_booleans,
        vector_booleans,
        ..Settings::default()
    };
    let mut outside = Inputs::of(function, &settings).sample(rng.u64(..));
    let outcome = evaluate(function, &[], &settings, &mut outside);
    let Some(Translation { mut execution, mut given, used }) =
        Translation::of(function, &settings, &mut outside)
    else {
        return false;
    };
    let is_defined = match &outcome.end {
        End::Returned => outcome.misaligned.is_none(),
        End::Undefined(cause) if !cause.contains("no object") => false,
        _ => return false,
    };
    for &address in &outside.touched {
        let byte = Term::intern(Op::Byte(0), Sort::Bits(9), &[Term::int(64, address)]);
        given.push((byte, byte.like(outside.initial_byte(address, 0))));
    }
    let mut same =
        vec![(Term::any(execution.undefined.clone()).is(!is_defined), outside.taken.is_empty())];
    let mut used = used.iter();
    for event in outcome.events.iter().filter(|_| is_defined) {
        match event {
            Event::Values(_, values) => {
                for (found, value) in values.iter().zip(&mut used) {
                    same.extend(
                        value
                            .lanes
                            .iter()
                            .zip(found.lanes())
                            .map(|(&lane, found)| agrees(lane, found)),
                    );
                }
            }
            Event::Memory(_, bytes) => {
                let stored = execution
                    .touches
                    .iter()
                    .filter(|it| it.stored.is_some())
                    .map(|it| it.size as usize);
                assert!(stored.sum::<usize>() >= bytes.len(), "{function}");
                same.extend(bytes.iter().map(|(&at, byte): (_, &Byte)| {
                    agrees(execution.byte(Term::int(64, at)), &byte.lane())
                }));
            }
        }
    }
    if outcome.latitude.nan_bits {
        return false;
    }
    let (is_exact, same) = (same.iter().all(|it| it.1), Term::all(same.iter().map(|it| it.0)));
    let by_solver = Vec::from_iter(given.iter().map(|&(variable, value)| variable.equals(value)));
    let folded =
        Term::rewrite(&[same], |term| given.iter().find(|it| it.0 == term).map(|it| it.1))[0];
    let known =
        Vec::from_iter(given.iter().filter(|it| !it.0.is_variable()).map(|it| it.0.equals(it.1)));
    for (assumed, same) in [(by_solver, same), (known, folded)] {
        let mut is_possible = |claim| {
            session.time_left = Duration::from_secs(60);
            let found: Result<_, Stop> = session.solve(&[&assumed[..], &[claim]].concat(), &[]);
            found.unwrap_or_else(|stop| panic!("{stop:?} on\n{function}")).is_some()
        };
        // Where the evaluator has had a choice, the prover must allow what it took. Elsewhere it must allow nothing else.
        let is_right = is_possible(same) && !(is_exact && is_possible(!same));
        assert!(
            is_right,
            "{function}{:?} {:?}\n{outside:?}\n{settings:?}",
            outcome.end, outcome.events
        );
    }
    is_defined
}

/// The opcodes that the evaluator runs and the prover does not.
fn has_no_meaning(name: &str) -> bool {
    let families = [
        "STRICT",
        "DIVFIX",
        "FSIN",
        "FCOS",
        "FTAN",
        "FASIN",
        "FACOS",
        "FATAN",
        "FEXP",
        "FLOG",
        "FPOW",
        "FPEXTLOAD",
    ];
    let others = [
        "G_FREM",
        "G_FLDEXP",
        "G_FMODF",
        "G_FFREXP",
        "G_INTRINSIC_FPTRUNC_ROUND",
        "G_FPTRUNCSTORE",
        "G_ADDRSPACE_CAST",
        "G_VECTOR_COMPRESS",
        "G_VECREDUCE_FADD",
        "G_VECREDUCE_FMUL",
    ];
    families.iter().any(|it| name.contains(it)) || others.contains(&name)
}

#[test]
fn each_opcode_means_what_the_evaluator_does() {
    let Ok(solver) = Solver::find() else { return println!("skipped: needs z3") };
    let runs = RUNS * env::var("GISEL_EFFORT").map_or(1, |text| text.parse().unwrap());
    let (pool, target, mut rng) =
        (Pool::new(&solver), Arc::new(Target::default()), Rng::with_seed(1));
    let (mut session, mut untried) = (pool.session(), Vec::new());
    for (opcode, standard) in
        Standard::iter().filter(|(_, it)| it.name.starts_with("G_") && !has_no_meaning(it.name))
    {
        use Family::*;
        if matches!(
            standard.family,
            Phi | Address | Atomic | BulkMemory | Stack | Branch | Intrinsic | State | Other
        ) {
            continue;
        }
        let (pattern, mut compared) = (Pattern::of_opcode(opcode).unwrap(), 0);
        for _ in 0..20 * runs {
            let Some(mut function) =
                pattern.function(&target, rng.u64(..)).filter(|_| compared < runs)
            else {
                continue;
            };
            // The solver takes seconds over a quotient of quads.
            let is_wide = |reg| function.ty(Reg(reg)).element_bits() > 32;
            if eval::is_float_opcode(opcode)
                && (0..function.num_regs() as u32).any(is_wide)
                && !rng.one_in(6)
            {
                continue;
            }
            // The generator makes some opcodes only with scalable vectors, of which fixed ones are a case.
            for reg in (0..function.num_regs() as u32)
                .map(Reg)
                .filter(|_| opcode == Opcode::G_SPLAT_VECTOR)
            {
                let ty = function.ty(reg);
                function.set_ty(reg, gisel_ir::Type::vector(ty.lanes(), ty));
            }
            compared += u32::from(
                function.verify().is_ok()
                    && term::scope(|| compare(&function, &mut rng, &mut session)),
            );
        }
        untried.extend((compared < RUNS / 4).then_some(standard.name));
    }
    assert!(untried.is_empty(), "too few runs of {untried:?}");
}

/// `term` with a value for each of two variables.
fn with_values(term: Term, variables: [Term; 2], values: &[Number; 2]) -> Number {
    let value =
        |term| variables.iter().position(|&it| it == term).map(|at| term.like(values[at].clone()));
    Term::rewrite(&[term], value)[0].constant().unwrap()
}

#[test]
fn formulas_compute_as_the_interpreter_does() {
    const LIMIT: u32 = 70;
    const RESULT_BITS: u32 = 320;
    let mut rng = Rng::with_seed(1);
    let int = |value: &Number, bits: u32| {
        Int::from_words(bits, &[0, 1, 2].map(|at| value.shr(64 * at).low() as u64))
    };
    for &function in Arithmetic::ALL {
        for _ in 0..400 {
            let bits = [(); 2].map(|()| rng.pick(&[1, 2, 3, 4, 7, 8, 64, 70]));
            let (signed, values) = (
                [rng.bool(), rng.bool()],
                bits.map(|bits| rng.integer(bits, &[8.into(), 64.into(), LIMIT.into()])),
            );
            let [a, b] =
                [0, 1].map(|at| Wide::of_int(&int(&values[at], bits[at]), signed[at]).unwrap());
            let is_allowed =
                function.allows_count(b.to_i64(), signed[1] && values[1].bit(bits[1] - 1), || {
                    LIMIT.into()
                });
            let expected = is_allowed.then(|| a.apply(function, &b).ok()).flatten();
            let expected = expected.map(|it| Number::from_words(it.truncated(RESULT_BITS).words()));
            let found = term::scope(|| {
                // A constant takes other ways than a variable.
                let terms = [0, 1].map(|at| {
                    if rng.one_in(3) {
                        Term::int(bits[at], values[at].clone())
                    } else {
                        Term::any_bits(bits[at])
                    }
                });
                let result = Exact::new(terms[0], signed[0]).apply(
                    function,
                    Exact::new(terms[1], signed[1]),
                    LIMIT,
                );
                let variables =
                    terms.map(|it| if it.is_variable() { it } else { Term::any_truth() });
                let [exists, value] = [result.exists, result.truncated(RESULT_BITS)]
                    .map(|it| with_values(it, variables, &values));
                (!exists.is_zero()).then_some(value)
            });
            assert_eq!(
                found, expected,
                "{function:?} of {values:?}, with {bits:?} bits, signed {signed:?}"
            );
        }
    }
}

#[test]
fn expressions_compute_as_the_interpreter_does() {
    let mut rng = Rng::with_seed(1);
    for &op in Binary::ALL {
        for _ in 0..200 {
            let values = [(); 2].map(|()| rng.integer(64, &[8.into(), 64.into()]));
            let found = term::scope(|| {
                let variables = [(); 2].map(|()| Term::any_bits(64));
                let word = super::expr::binary(op, variables[0], variables[1]);
                let [exists, value] =
                    [word.exists, word.value].map(|it| with_values(it, variables, &values));
                (!exists.is_zero()).then_some(value.low() as i64)
            });
            assert_eq!(
                found,
                op.apply(values[0].low() as i64, values[1].low() as i64),
                "{op:?} of {values:?}"
            );
        }
    }
}

/// A random term of this sort, as it stands and as it is folded.
fn random_term(sort: Sort, depth: u32, leaves: &mut Vec<[Term; 2]>, rng: &mut Rng) -> [Term; 2] {
    const BYTE: Sort = Sort::Bits(8);
    const HALF: Sort = Sort::Bits(4);
    const FLOAT: Sort = Sort::Float(3, 5);
    let earlier = Vec::from_iter(leaves.iter().filter(|it| it[0].sort() == sort).copied());
    if !earlier.is_empty() && (depth == 0 || rng.one_in(5)) {
        return rng.pick(&earlier);
    } else if sort != FLOAT && (depth == 0 || rng.one_in(6)) {
        return [Term::of_sort(sort, &rng.pick(&[0, 1, -1, 2, 4, 127, 128]).into()); 2];
    }
    use Op::*;
    let same = |op| (op, vec![sort; 2]);
    let mut forms = vec![(Ite, vec![Sort::Bool, sort, sort])];
    match sort {
        Sort::Bool => {
            forms.extend([(Not, vec![sort]), same(And), same(Or), same(Xor), same(Equal)]);
            forms.extend([Equal, Equal, Ult, Slt].map(|op| (op, vec![BYTE; 2])));
            forms.extend([(Equal, vec![FLOAT; 2]), (Float("fp.isNaN"), vec![FLOAT])]);
        }
        FLOAT => {
            let unary =
                ["fp.neg", "fp.neg", "fp.abs", "fp.roundToIntegral RTZ", "fp.roundToIntegral RTP"];
            forms.extend(unary.map(|function| (Float(function), vec![sort])));
            forms.extend(
                ["fp.add RNE", "fp.mul RNE", "fp.div RNE"].map(|function| same(Float(function))),
            );
            forms.extend([
                (Decode, vec![BYTE]),
                (Decode, vec![BYTE]),
                (Float("fp.fma RNE"), vec![sort; 3]),
            ]);
        }
        _ => {
            forms.push((Not, vec![sort]));
            forms.extend(
                [And, Or, Xor, Add, Sub, Mul, UDiv, SDiv, URem, SRem, Shl, LShr, AShr].map(same),
            );
            for _ in 0..3 {
                match sort {
                    HALF => forms.extend([0, 0, 2, 4].map(|low| (Extract(low), vec![BYTE]))),
                    _ => forms.extend([
                        (ZeroExtend, vec![HALF]),
                        (SignExtend, vec![HALF]),
                        (Concat, vec![HALF; 2]),
                        (Encode, vec![FLOAT]),
                    ]),
                }
            }
        }
    }
    let (op, sorts) = forms.swap_remove(rng.usize(..forms.len()));
    let mut args = Vec::from_iter(
        sorts.into_iter().map(|it| random_term(it, depth.saturating_sub(1), leaves, rng)),
    );
    args.extend((op == Encode).then(|| [Term::int(8, rng.pick(&[0x78, 0xf1])); 2]));
    let [raw, folded] = [0, 1].map(|at| Vec::from_iter(args.iter().map(|arg| arg[at])));
    leaves.push([Term::intern(op, sort, &raw), Term::make(op, sort, &folded)]);
    leaves[leaves.len() - 1]
}

#[test]
fn folding_keeps_the_value_of_a_term() {
    let Ok(solver) = Solver::find() else { return println!("skipped: needs z3") };
    let (pool, mut rng, mut changed) = (Pool::new(&solver), Rng::with_seed(1), 0);
    let mut session = pool.session();
    for _ in 0..600 {
        term::scope(|| {
            let sorts = [Sort::Bool, Sort::Bits(4), Sort::Bits(8), Sort::Bits(8)];
            let mut leaves = Vec::from_iter(sorts.map(|sort| [Term::variable(sort); 2]));
            leaves.push([leaves[2][0].decode(Sort::Float(3, 5)); 2]);
            let [raw, folded] = random_term(
                rng.pick(&[Sort::Bool, Sort::Bits(4), Sort::Bits(8), Sort::Float(3, 5)]),
                3,
                &mut leaves,
                &mut rng,
            );
            if raw != folded {
                let differ = Term::intern(
                    Op::Not,
                    Sort::Bool,
                    &[Term::intern(Op::Equal, Sort::Bool, &[raw, folded])],
                );
                session.time_left = Duration::from_secs(60);
                let model = session.solve_as_it_is(&[differ], &[]).unwrap();
                assert!(model.is_none(), "{}", super::smtlib::Query::new(&[differ], &[]).text);
                changed += 1;
            }
        });
    }
    assert!(changed > 200, "{changed}");
}
