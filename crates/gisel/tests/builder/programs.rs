//! Random programs with variables and any flow graph, against a direct interpretation.

use super::Machine;
use fastrand::Rng;
use gisel::builder::{FunctionBuilder, Result, SsaValue, Variable};
use gisel::check::eval::{End, Event, Label, Role, Settings, Value, World, evaluate};
use gisel::combine::{self, Combiner, Helpers};
use gisel::ir::{Function, Ir, MemAccess, Opcode, Predicate, Type};
use gisel::mir;

const WORD: Type = Type::scalar(64);
const VARIABLES: usize = 4;
/// How many blocks may run. It is kept in one more variable.
const FUEL: u64 = 25;

#[derive(Clone, Copy, Debug)]
enum Statement {
    Constant(usize, i64),
    Copy(usize, usize),
    Compute(usize, Opcode, usize, usize),
    /// Exchanges a variable with the stack slot.
    Exchange(usize),
}

#[derive(Debug)]
struct Step {
    statements: Vec<Statement>,
    /// It goes to the first successor if the first of these variables is the lesser.
    compared: [usize; 2],
    successors: [usize; 2],
}

/// It starts with its argument in each variable and in the slot. Each step first spends fuel, and without
/// any the program returns a digest of its variables.
#[derive(Debug)]
pub(super) struct Program(Vec<Step>);

impl Program {
    pub(super) fn random(rng: &mut Rng) -> Program {
        let count = rng.usize(1..9);
        let statement = |rng: &mut Rng| {
            let [to, a, b] = [(); 3].map(|()| rng.usize(..VARIABLES));
            let opcodes = [Opcode::G_ADD, Opcode::G_SUB, Opcode::G_MUL, Opcode::G_XOR];
            match rng.u8(..8) {
                0 | 1 => Statement::Constant(to, rng.i64(-2..9)),
                2 | 3 => Statement::Copy(to, a),
                4 => Statement::Exchange(to),
                _ => Statement::Compute(to, opcodes[rng.usize(..4)], a, b),
            }
        };
        let step = |_| Step {
            statements: (0..rng.usize(..5)).map(|_| statement(rng)).collect(),
            compared: [(); 2].map(|()| rng.usize(..VARIABLES)),
            successors: [(); 2].map(|()| rng.usize(..count)),
        };
        Program((0..count).map(step).collect())
    }

    fn interpret(&self, argument: u64) -> u64 {
        let (mut values, mut slot, mut step) = ([argument; VARIABLES], argument, &self.0[0]);
        for _ in 0..FUEL {
            for &statement in &step.statements {
                match statement {
                    Statement::Constant(to, value) => values[to] = value as u64,
                    Statement::Copy(to, from) => values[to] = values[from],
                    Statement::Exchange(with) => std::mem::swap(&mut values[with], &mut slot),
                    Statement::Compute(to, opcode, a, b) => {
                        values[to] = match opcode {
                            Opcode::G_ADD => values[a].wrapping_add(values[b]),
                            Opcode::G_SUB => values[a].wrapping_sub(values[b]),
                            Opcode::G_MUL => values[a].wrapping_mul(values[b]),
                            _ => values[a] ^ values[b],
                        }
                    }
                }
            }
            let [a, b] = step.compared.map(|it| values[it]);
            step = &self.0[step.successors[usize::from(a >= b)]];
        }
        values.iter().fold(slot, |digest, &value| digest.wrapping_mul(31).wrapping_add(value))
    }

    /// The statements of all the steps are added in turn, in a random order, so that blocks are left
    /// and resumed. It is `legal` if it has banks and the machine's conditions.
    pub(super) fn build(
        &self,
        name: &str,
        machine: &Machine,
        legal: bool,
        rng: &mut Rng,
    ) -> Result<Function> {
        let mut b = FunctionBuilder::new(name, machine.target().clone());
        b.set_bank(machine.target().bank(machine.banks[0]).filter(|_| legal))?;
        let condition = Type::scalar(if legal { machine.condition_bits } else { 1 });
        let less = |b: &mut FunctionBuilder, x: SsaValue, y: SsaValue| {
            b.typed_op(Opcode::G_ICMP, condition, &[Predicate::Ult.into(), x.into(), y.into()])
        };
        let (variables, fuel): ([Variable; VARIABLES], _) =
            (std::array::from_fn(|_| b.variable(WORD)), b.variable(WORD));
        let blocks: Vec<_> = self.0.iter().map(|_| (b.block(), b.block())).collect();
        let (slot, done, access) = (b.stack_slot(8, 3)?, b.block(), MemAccess::aligned(WORD));
        let (slot, full) = (b.address(slot)?, b.int(WORD, FUEL as i64)?);
        let argument = b.input(WORD, machine.argument)?;
        variables.iter().try_for_each(|&variable| b.set(variable, argument))?;
        b.set(fuel, full)?;
        b.store(argument, slot, access)?;
        b.jump(blocks[0].0)?;

        b.switch_to(done)?;
        let (mut digest, factor) = (b.load(slot, access)?, b.int(WORD, 31)?);
        for variable in variables {
            let (scaled, value) = (b.mul(digest, factor)?, b.get(variable)?);
            digest = b.add(scaled, value)?;
        }
        b.exit(machine.ret, &[(machine.argument, digest)])?;

        let mut pending: Vec<_> =
            self.0.iter().zip(&blocks).map(|(step, own)| (step, own, 0)).collect();
        while !pending.is_empty() {
            let chosen = rng.usize(..pending.len());
            let (step, &(head, body), next) = pending[chosen];
            pending[chosen].2 += 1;
            b.switch_to(body)?;
            if let Some(&statement) = step.statements.get(next) {
                add_statement(&mut b, statement, variables, slot)?;
                continue;
            }
            pending.swap_remove(chosen);
            let (x, y) = (b.get(variables[step.compared[0]])?, b.get(variables[step.compared[1]])?);
            let is_less = less(&mut b, x, y)?;
            b.branch(is_less, blocks[step.successors[0]].0, blocks[step.successors[1]].0)?;

            b.switch_to(head)?;
            let (left, one) = (b.get(fuel)?, b.int(WORD, 1)?);
            let (is_spent, rest) = (less(&mut b, left, one)?, b.sub(left, one)?);
            b.set(fuel, rest)?;
            b.branch(is_spent, done, body)?;
        }
        b.finish()
    }
}

fn add_statement(
    b: &mut FunctionBuilder,
    statement: Statement,
    variables: [Variable; VARIABLES],
    slot: SsaValue,
) -> Result<()> {
    let (to, value) = match statement {
        Statement::Constant(to, value) => (to, b.int(WORD, value)?),
        Statement::Copy(to, from) => (to, b.get(variables[from])?),
        Statement::Compute(to, opcode, x, y) => {
            let inputs = [b.get(variables[x])?.into(), b.get(variables[y])?.into()];
            (to, b.op(opcode, &inputs)?)
        }
        Statement::Exchange(with) => {
            let (old, new) = (b.load(slot, MemAccess::aligned(WORD))?, b.get(variables[with])?);
            b.store(new, slot, MemAccess::aligned(WORD))?;
            (with, old)
        }
    };
    b.set(variables[to], value)
}

struct Argument(u64);

impl World for Argument {
    fn input(&mut self, _: &str, ty: Type) -> Option<Value> {
        Some(Value::number(ty, self.0))
    }

    fn byte(&mut self, _: u64, _: u32) -> Option<u8> {
        Some(0)
    }
}

/// What the function copies to physical registers.
fn run(function: &mir::Function, argument: u64) -> Vec<Value> {
    function.verify().unwrap_or_else(|error| panic!("{error}\n{function}"));
    let settings = Settings { role: Role::Original, ..Settings::default() };
    let outcome = evaluate(function, &[], &settings, &mut Argument(argument));
    assert_eq!(outcome.end, End::Returned, "{function}");
    let copied = outcome.events.into_iter().filter_map(|event| match event {
        Event::Values(Label::Register(_), values) => Some(values),
        _ => None,
    });
    copied.flatten().collect()
}

#[test]
fn programs_compute_what_they_say_when_built_printed_and_combined() {
    let ([machine, _], rules) = (Machine::all(), gisel::combine_table().unwrap());
    let plain = combine::Machine::new(rules.target(), &gisel::vm::Features::new());
    let combiner = Combiner::new(&rules, plain, Helpers::new()).unwrap();
    let (mut function, mut phis, mut changed) =
        (mir::Function::new(machine.target().clone()), 0, 0);
    for seed in 0..120 {
        let rng = &mut Rng::with_seed(seed);
        let (program, argument) = (Program::random(rng), rng.u64(..) >> rng.u32(..64));
        let expected = [Value::number(WORD, program.interpret(argument))];
        let built = program.build("f", &machine, false, rng).unwrap();
        phis += built.insts().filter(|&inst| built.opcode(inst).is_phi()).count();

        let mut combined = built.clone();
        combiner.combine(&mut combined, &mut combine::Scratch::new()).unwrap();
        let opcodes = |of: &Function| of.insts().map(|inst| of.opcode(inst)).collect::<Vec<_>>();
        changed += usize::from(opcodes(&combined) != opcodes(&built));
        for version in [built, combined] {
            function.assign(version, mir::Stage::Generic);
            assert_eq!(run(&function, argument), expected, "{program:?}\n{function}");
        }
        let text = function.file_text().unwrap();
        function.read(mir::Reader::new(text.as_bytes()).unwrap().next().unwrap().unwrap()).unwrap();
        assert_eq!(run(&function, argument), expected, "{text}");
    }
    assert!(phis > 500 && changed > 50, "{phis} {changed}");
}
