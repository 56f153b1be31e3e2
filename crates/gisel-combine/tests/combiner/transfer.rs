//! Known bits and sign bits, on every input of a few bits. Proofs lean on them.
//!
//! Each operand takes every pattern of known bits and every count of sign bits. What the analyses
//! then say of a result must hold of all that the evaluator computes from the values that fit.

use gisel_check::eval::{End, Lane, Number, Role, Settings, Value, World, evaluate};
use gisel_combine::Booleans;
use gisel_mir::Function;
use gisel_vm::ir::analysis::Analysis;
use gisel_vm::ir::{Family, NewInst, OperandSpec, Register, Standard};
use gisel_vm::{Ir, Opcode as O, Operand, Predicate, Reg, Target, Type};

/// The most bits that the inputs of one instruction have in all.
const INPUT_BITS: u32 = 6;
const WIDTHS: [u32; 4] = [1, 2, 3, 4];

/// An instruction, but for the registers that it reads.
struct Form {
    opcode: O,
    results: Vec<Type>,
    inputs: Vec<Type>,
    literal: Option<Operand>,
}

fn add(function: &mut Function, opcode: O, types: &[Type], inputs: &[Operand]) -> Vec<Reg> {
    let results = Vec::from_iter(types.iter().map(|&ty| function.add_reg(Register::new(ty))));
    let operands =
        Vec::from_iter(results.iter().map(|&reg| Operand::def(reg)).chain(inputs.iter().copied()));
    let (inst, block) =
        (function.create(&NewInst::new(opcode, &operands)), function.entry().unwrap());
    function.place_in(inst, block, None);
    results
}

fn empty() -> Function {
    Function::parse("---\nname: f\nbody: |\n  bb.0:\n", Target::default()).unwrap()
}

fn constant(function: &mut Function, ty: Type, value: u32) -> Reg {
    add(function, O::G_CONSTANT, &[ty], &[Operand::int(value.into(), ty.element_bits())])[0]
}

/// Every way to take one from each list.
fn product<T: Clone>(lists: impl Iterator<Item = Vec<T>>) -> Vec<Vec<T>> {
    lists.fold(vec![vec![]], |all, list| {
        all.iter()
            .flat_map(|start| list.iter().map(|it| [&start[..], std::slice::from_ref(it)].concat()))
            .collect()
    })
}

/// Registers of which the analyses know something, each with the values that it may have.
fn operands(function: &mut Function, ty: Type) -> Vec<(Reg, Vec<u32>)> {
    let (bits, any) = (ty.element_bits(), add(function, O::G_IMPLICIT_DEF, &[ty], &[])[0]);
    let (values, mut all) = (0..1 << bits, Vec::new());
    for (free, ones) in values.clone().flat_map(|free| values.clone().map(move |ones| (free, ones)))
    {
        if free & ones == 0 {
            let [mask, mut reg] = [free, ones].map(|value| constant(function, ty, value));
            if free != 0 {
                let masked = add(function, O::G_AND, &[ty], &[any.into(), mask.into()])[0];
                reg = add(function, O::G_OR, &[ty], &[masked.into(), reg.into()])[0];
            }
            all.push((reg, values.clone().filter(|value| value & !free == ones).collect()));
        }
    }
    for low in 1..bits {
        let reg = add(function, O::G_SEXT_INREG, &[ty], &[any.into(), i64::from(low).into()])[0];
        let fits = |&value: &u32| Number::from(value).signed(bits).fits(low, true);
        all.push((reg, values.clone().filter(fits).collect()));
    }
    all
}

/// Keeps every value of a run.
struct Values(Vec<Option<Lane>>);

impl World for Values {
    fn input(&mut self, _: &str, _: Type) -> Option<Value> {
        None
    }

    fn defined(&mut self, reg: Reg, value: &Value) {
        self.0[reg.index()] = Some(value.lane(0).clone());
    }
}

impl Form {
    fn all(opcode: O, standard: &Standard) -> Vec<Form> {
        let (mut forms, results, inputs) =
            (Vec::new(), standard.results.fixed, standard.inputs.fixed);
        let indices =
            results.iter().chain(inputs).filter_map(|spec| spec.type_index()).max().unwrap() + 1;
        for types in product((0..indices).map(|_| WIDTHS.map(Type::scalar).to_vec())) {
            let of = |specs: &[OperandSpec]| {
                Vec::from_iter(specs.iter().filter_map(|it| Some(types[it.type_index()?])))
            };
            let literals: Vec<Option<Operand>> = match () {
                () if inputs.contains(&OperandSpec::Predicate) => Predicate::ALL
                    .iter()
                    .filter(|it| it.is_int())
                    .map(|&it| Some(it.into()))
                    .collect(),
                () if inputs.contains(&OperandSpec::Immediate) => (1..types[0].element_bits())
                    .filter(|it| opcode != O::G_ASSERT_ALIGN || it.is_power_of_two())
                    .map(|it| Some(i64::from(it).into()))
                    .collect(),
                () => vec![None],
            };
            let is_small = of(inputs).iter().map(|ty| ty.element_bits()).sum::<u32>() <= INPUT_BITS;
            if is_small
                && standard
                    .accepts_types([0, 1, 2].map(|at| types.get(at).copied().unwrap_or_default()))
            {
                forms.extend(literals.into_iter().map(|literal| Form {
                    opcode,
                    results: of(results),
                    inputs: of(inputs),
                    literal,
                }));
            }
        }
        forms
    }

    fn add(&self, function: &mut Function, inputs: impl Iterator<Item = Reg>) -> Vec<Reg> {
        let mut operands = Vec::from_iter(inputs.map(Operand::from));
        let at = if self.opcode == O::G_ICMP { 0 } else { operands.len() };
        operands.splice(at..at, self.literal);
        add(function, self.opcode, &self.results, &operands)
    }

    /// For each result, a bit for each value that it may have. Poison has none.
    fn run(&self, inputs: &[u32], booleans: Booleans, function: &mut Function) -> Vec<u32> {
        *function = empty();
        let regs = Vec::from_iter(
            self.inputs.iter().zip(inputs).map(|(&ty, &it)| constant(function, ty, it)),
        );
        let results = self.add(function, regs.into_iter());
        let settings =
            Settings { role: Role::Original, scalar_booleans: booleans, ..Settings::default() };
        let mut values = Values(vec![None; function.num_regs()]);
        let end = evaluate(function, &[], &settings, &mut values).end;
        assert!(matches!(end, End::Returned | End::Undefined(_)), "{end}: {function}");
        let possible = |(reg, ty): (&Reg, &Type)| {
            let may_be = |&value: &u32| {
                let found = values.0[reg.index()]
                    .as_ref()
                    .filter(|it| !it.is_poison() && end == End::Returned);
                found.is_some_and(|it| Lane::Bits(value.into()).refines(it, ty.element_bits()))
            };
            (0..1 << ty.element_bits()).filter(may_be).map(|value| 1 << value).sum()
        };
        results.iter().zip(&self.results).map(possible).collect()
    }

    /// Gives how many answers said something.
    fn check(&self, booleans: Booleans) -> usize {
        let mut function = empty();
        let every_input =
            product(self.inputs.iter().map(|ty| (0..1 << ty.element_bits()).collect()));
        let table =
            Vec::from_iter(every_input.iter().map(|it| self.run(it, booleans, &mut function)));
        let choices = Vec::from_iter(self.inputs.iter().map(|&ty| operands(&mut function, ty)));
        let (mut analysis, mut informed) = (Analysis::default(), 0);
        analysis.reset(booleans, booleans, false);
        for inputs in product(choices.iter().map(|all| all.iter().collect())) {
            let results = self.add(&mut function, inputs.iter().map(|input| input.0));
            let rows = inputs.iter().zip(&self.inputs).fold(vec![0], |rows, (input, ty)| {
                rows.iter()
                    .flat_map(|row| input.1.iter().map(move |it| row << ty.element_bits() | it))
                    .collect()
            });
            for (at, &reg) in results.iter().enumerate() {
                let possible = rows.iter().fold(0, |all, &row| all | table[row as usize][at]);
                let (known, sign_bits) =
                    (analysis.known_bits(&function, reg), analysis.sign_bits(&function, reg));
                let (non_zero, power) = (
                    analysis.is_non_zero(&function, reg),
                    analysis.is_power_of_two(&function, reg),
                );
                let (zeros, ones, bits) = (known.zero().word(0), known.one().word(0), known.bits());
                for value in (0..1_u64 << bits).filter(|value| possible >> value & 1 != 0) {
                    let top = value >> (bits - sign_bits);
                    let holds = value & zeros == 0
                        && value & ones == ones
                        && (top == 0 || top + 1 == 1 << sign_bits)
                        && !(non_zero && value == 0)
                        && (!power || value.is_power_of_two());
                    assert!(
                        holds,
                        "`{}` of {inputs:?} may be {value}, against {known:?} and {sign_bits} sign bits",
                        function.inst_text(function.def(reg).unwrap())
                    );
                }
                informed += usize::from(!known.is_unknown() || sign_bits > 1);
            }
        }
        informed
    }
}

#[test]
fn no_transfer_function_is_wrong_at_small_widths() {
    let mut informed = 0;
    for (opcode, standard) in Standard::iter() {
        let kinds: &[Booleans] = match standard.family {
            Family::Integer | Family::Cast | Family::Hint => &[Booleans::ZeroOrOne],
            Family::Copy if opcode == O::G_FREEZE => &[Booleans::ZeroOrOne],
            Family::Compare | Family::Overflow | Family::Select => {
                &[Booleans::ZeroOrOne, Booleans::ZeroOrAllOnes, Booleans::Undefined]
            }
            _ => continue,
        };
        for form in Form::all(opcode, standard) {
            let boolean =
                if opcode == O::G_SELECT { form.inputs.first() } else { form.results.last() };
            let has_wide_boolean = boolean.is_some_and(|ty| ty.element_bits() > 1);
            let kinds = if has_wide_boolean { kinds } else { &kinds[..1] };
            informed += kinds.iter().map(|&booleans| form.check(booleans)).sum::<usize>();
        }
    }
    assert!(informed > 50_000, "{informed}");
}
