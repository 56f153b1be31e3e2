//! The analyses against the evaluator: no fact is false, and those in `facts.mir` are found.

use fastrand::Rng;
use gisel_check::eval::{
    End, Lane, Number, Role, Settings, Value, World, decode_float, evaluate, is_float_width,
};
use gisel_check::{Inputs, Outside, generate::Pattern};
use gisel_combine::{Booleans, Defined, Int, KnownBits};
use gisel_mir::Function;
use gisel_vm::ir::analysis::Analysis;
use gisel_vm::ir::{Family, Standard};
use gisel_vm::{Ir, Opcode, Predicate, Reg, Target, Type};
use std::{env, sync::Arc};

const FUNCTIONS_PER_OPCODE: u64 = 30;
const SAMPLES: u64 = 12;
/// Every input is tried if there are at most this many.
const EVERY: u64 = 100;

/// What the analyses say of one register.
#[derive(Debug)]
struct Facts {
    known: KnownBits,
    sign_bits: u32,
    non_zero: bool,
    power_of_two: bool,
    defined: bool,
    never_nan: bool,
}

impl Facts {
    fn of(function: &Function, reg: Reg, analysis: &mut Analysis) -> Facts {
        Facts {
            known: analysis.known_bits(function, reg),
            sign_bits: analysis.sign_bits(function, reg),
            non_zero: analysis.is_non_zero(function, reg),
            power_of_two: analysis.is_power_of_two(function, reg),
            defined: function.is_defined(reg),
            never_nan: function.is_never_nan(reg, false),
        }
    }

    fn hold_of(&self, lane: &Lane, bits: u32) -> bool {
        let value = match lane {
            Lane::Poison => return !self.defined,
            Lane::Nan => return !self.never_nan,
            Lane::Low(low, known) => {
                let high = Number::ones(bits - known).shl(*known);
                let holds = |value| self.hold_of(&Lane::Bits(value), bits);
                return !self.defined && holds(low.clone()) && holds(high | low);
            }
            Lane::Bits(value) => value,
        };
        let number = |int: &Int| Number::from_words(int.words());
        (value & &number(self.known.zero())).is_zero()
            && (value & &number(self.known.one())) == number(self.known.one())
            && value.signed(bits).fits(bits + 1 - self.sign_bits, true)
            && !(self.non_zero && value.is_zero())
            && (!self.power_of_two
                || !value.is_zero() && *value == Number::power(value.length() - 1))
            && !(self.never_nan
                && is_float_width(bits)
                && bits <= 64
                && decode_float(value, bits).is_nan())
    }
}

/// Keeps every value of a run.
struct Watcher {
    outside: Outside,
    values: Vec<(Reg, Value)>,
}

impl World for Watcher {
    fn input(&mut self, register: &str, ty: Type) -> Option<Value> {
        self.outside.input(register, ty)
    }

    fn choose(&mut self, bits: u32) -> Number {
        self.outside.choose(bits)
    }

    fn byte(&mut self, address: u64, epoch: u32) -> Option<u8> {
        self.outside.byte(address, epoch)
    }

    fn defined(&mut self, reg: Reg, value: &Value) {
        self.values.push((reg, value.clone()));
    }
}

/// Checks the facts of every register on many inputs, and gives how many runs were defined.
fn check(function: &Function, booleans: Booleans, rng: &mut Rng) -> usize {
    let (scalar_booleans, vector_booleans) = (booleans, booleans);
    let settings = Settings {
        role: Role::Original,
        vscale: 2,
        scalar_booleans,
        vector_booleans,
        max_steps: 500,
        ..Settings::default()
    };
    let mut analysis = Analysis::default();
    analysis.reset(booleans, booleans, false);
    // The last first, so that the others get answers that were remembered at less depth.
    let mut facts: Vec<_> = (0..function.num_regs() as u32)
        .rev()
        .map(|reg| Facts::of(function, Reg(reg), &mut analysis))
        .collect();
    facts.reverse();
    let inputs = Inputs::of(function, &settings);
    let (every, mut runs) = (inputs.count(EVERY).filter(|&count| count > SAMPLES), 0);
    for index in 0..every.unwrap_or(SAMPLES) {
        let mut outside =
            if every.is_some() { inputs.nth(index) } else { inputs.sample(rng.u64(..)) };
        outside.shuffle(rng.u64(..));
        let mut watcher = Watcher { outside, values: Vec::new() };
        if evaluate(function, &[], &settings, &mut watcher).end != End::Returned {
            continue;
        }
        runs += 1;
        for (reg, value) in &watcher.values {
            let (facts, name) = (&facts[reg.index()], function.operand_text((*reg).into()));
            let hold = value.lanes().iter().all(|lane| facts.hold_of(lane, value.bits()));
            assert!(
                hold,
                "{name} is {value}, against {facts:?}, with {booleans:?}\n{:?}\n{function}",
                watcher.outside
            );
        }
    }
    runs
}

/// The opcodes of the families that the analyses know only in part.
#[rustfmt::skip]
const OTHERS: &[Opcode] = {
    use Opcode as O;
    &[
        O::G_FREEZE, O::G_UNMERGE_VALUES, O::G_MERGE_VALUES, O::G_BUILD_VECTOR, O::G_BUILD_VECTOR_TRUNC,
        O::G_CONCAT_VECTORS, O::G_INSERT_VECTOR_ELT, O::G_EXTRACT_VECTOR_ELT, O::G_SHUFFLE_VECTOR,
        O::G_SPLAT_VECTOR, O::G_FCMP, O::G_FADD, O::G_FSUB, O::G_FMUL, O::G_FDIV, O::G_FMA, O::G_FMAD,
        O::G_FMINNUM, O::G_FMAXNUM, O::G_FMINNUM_IEEE, O::G_FMAXNUM_IEEE, O::G_FMINIMUM, O::G_FMAXIMUM,
        O::G_FMINIMUMNUM, O::G_FMAXIMUMNUM, O::G_FNEG, O::G_FABS, O::G_FSQRT, O::G_FCANONICALIZE,
        O::G_FCEIL, O::G_FFLOOR, O::G_FRINT, O::G_FNEARBYINT, O::G_INTRINSIC_TRUNC, O::G_INTRINSIC_ROUND,
        O::G_INTRINSIC_ROUNDEVEN, O::G_FCOPYSIGN, O::G_FPEXT, O::G_FPTRUNC, O::G_FPTOSI, O::G_FPTOUI,
    ]
};

#[test]
fn no_fact_is_false() {
    use Opcode as O;
    let effort = env::var("GISEL_EFFORT").map_or(1, |text| text.parse().unwrap());
    let (target, mut rng) = (Arc::new(Target::default()), Rng::with_seed(1));
    let is_analysed = |&(opcode, standard): &(O, &Standard)| match standard.family {
        Family::Hint | Family::Pointer | Family::Integer | Family::Overflow => true,
        Family::Compare | Family::Select | Family::IntegerToFloat => true,
        Family::Cast => opcode != O::G_ADDRSPACE_CAST,
        Family::Load => opcode != O::G_FPEXTLOAD,
        _ => OTHERS.contains(&opcode),
    };
    for (opcode, _) in Standard::iter().filter(is_analysed) {
        let mut runs = 0;
        for _ in 0..FUNCTIONS_PER_OPCODE * effort {
            let booleans =
                [Booleans::Undefined, Booleans::ZeroOrOne, Booleans::ZeroOrAllOnes][rng.usize(..3)];
            runs += Pattern::of_opcode(opcode)
                .unwrap()
                .function(&target, rng.u64(..))
                .map_or(0, |it| check(&it, booleans, &mut rng));
        }
        assert!(runs > 0, "{} was not tried", Standard::ALL[opcode.index()].name);
    }
}

/// The name of a register in `facts.mir` lists, after its first word, what must be found of it.
#[test]
fn facts_are_found() {
    let function = Function::parse(include_str!("facts.mir"), Target::default()).unwrap();
    function.verify().unwrap();
    for booleans in [Booleans::ZeroOrOne, Booleans::ZeroOrAllOnes] {
        assert!(check(&function, booleans, &mut Rng::with_seed(1)) > 0);
    }
    let mut analysis = Analysis::default();
    analysis.reset(Booleans::ZeroOrOne, Booleans::ZeroOrOne, false);
    let mut missed = Vec::new();
    for reg in (0..function.num_regs() as u32).map(Reg) {
        let (name, facts) =
            (function.operand_text(reg.into()), Facts::of(&function, reg, &mut analysis));
        let digit = |at| match (facts.known.zero().bit(at), facts.known.one().bit(at)) {
            (true, _) => '0',
            (_, true) => '1',
            _ => 'x',
        };
        let bits: String = (0..facts.known.bits()).rev().map(digit).collect();
        let is_found = |word: &str| match word {
            "nonzero" => facts.non_zero,
            "power" => facts.power_of_two,
            "defined" => facts.defined,
            "number" => facts.never_nan,
            _ if word.starts_with("sign") => word[4..] == facts.sign_bits.to_string(),
            _ => word == bits,
        };
        if !name.split('_').skip(1).all(is_found) {
            missed.push(format!("{name}: {bits}, {facts:?}"));
        }
    }
    assert!(missed.is_empty(), "{}", missed.join("\n"));
}

/// For every pair of partly known values of two bits, a comparison is settled exactly when all
/// that they may be give one answer.
#[test]
fn known_bits_settle_comparisons() {
    let patterns = (0..4_u64)
        .flat_map(|free| (0..4).filter(move |one| one & free == 0).map(move |one| (free, one)));
    let known = |(free, one): (u64, u64)| {
        let values: Vec<_> = (0..4)
            .filter(|value| value & !free == one)
            .map(|value| Int::from_u64(2, value))
            .collect();
        (values.iter().cloned().map(KnownBits::from).reduce(|a, b| a.either(&b)).unwrap(), values)
    };
    let all: Vec<_> = patterns.map(known).collect();
    for ((a, xs), (b, ys)) in all.iter().flat_map(|a| all.iter().map(move |b| (a, b))) {
        for &predicate in Predicate::ALL.iter().filter(|it| it.is_int()) {
            let mut answers =
                xs.iter().flat_map(|x| ys.iter().map(move |y| x.compare(predicate, y)));
            let first = answers.next().unwrap();
            let settled = first.filter(|_| answers.all(|answer| answer == first));
            assert_eq!(a.compare(predicate, b), settled, "{a:?} {predicate:?} {b:?}");
        }
    }
}
