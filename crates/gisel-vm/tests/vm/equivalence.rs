//! The decision tree picks the rule that trying each in turn would, and the interpreter's quick
//! opcodes mean what the plain checks do.

use crate::host::{Lowering, P0, S32, S64, Source};
use crate::{TOY, seeded};
use gisel_compiler::rule::{Pools, Rule, RuleSet, emit};
use gisel_vm::bytecode::{
    Action, Arg, Binary, Check, Expr, Node, Orderings, Place, Render, Slot, Unary,
};
use gisel_vm::matcher::{Env, Next, Program, State};
use gisel_vm::*;
use proptest::prelude::*;

/// A stream of small choices. Few alternatives make rules overlap, and match often.
#[derive(Debug)]
pub(crate) struct Choices(std::vec::IntoIter<u8>);

pub(crate) fn choices(count: usize) -> impl Strategy<Value = Choices> {
    any::<u64>().prop_map(move |mut seed| {
        let mut next = || {
            seed = seed
                .wrapping_mul(6_364_136_223_846_793_005)
                .wrapping_add(1_442_695_040_888_963_407);
            (seed >> 56) as u8
        };
        Choices((0..count).map(|_| next()).collect::<Vec<_>>().into_iter())
    })
}

impl Choices {
    fn below(&mut self, bound: usize) -> usize {
        usize::from(self.0.next().unwrap_or(0)) % bound
    }

    fn of<T: Copy>(&mut self, all: &[T]) -> T {
        all[self.below(all.len())]
    }
}

const OPCODES: [Opcode; 8] = [
    Opcode::G_ADD,
    Opcode::G_ADD,
    Opcode::G_SHL,
    Opcode::G_CONSTANT,
    Opcode::G_CONSTANT,
    Opcode::G_ICMP,
    Opcode::G_LOAD,
    Opcode::COPY,
];
const V2: Type = Type::vector(2, S32);
/// The last three are past what the root's facts can hold.
const TYPES: [Type; 12] = [
    S64,
    S64,
    S64,
    S64,
    S32,
    S32,
    P0,
    P0,
    V2,
    Type::scalar(12),
    Type::scalar(256),
    Type::pointer(1, 64),
];
const ORDERINGS: [AtomicOrdering; 3] =
    [AtomicOrdering::NotAtomic, AtomicOrdering::Acquire, AtomicOrdering::SequentiallyConsistent];
const BANKS: [Bank; 4] = [Bank(1), Bank(1), Bank(1), Bank(0)];
const VALUES: [i64; 5] = [0, 1, -2, 2, 1000];
const PREDICATES: [Predicate; 3] = [Predicate::Eq, Predicate::Slt, Predicate::Ugt];

/// The operands of `opcode` that are registers.
fn registers(opcode: Opcode) -> &'static [u8] {
    match opcode {
        Opcode::G_CONSTANT => &[0],
        Opcode::G_ICMP => &[0, 2, 3],
        Opcode::G_LOAD | Opcode::COPY => &[0, 1],
        _ => &[0, 1, 2],
    }
}

pub(crate) fn function(choose: &mut Choices) -> Source {
    let mut f = Source::new(Bank(1));
    TYPES.iter().for_each(|&ty| _ = f.param(ty));
    for _ in 0..60 {
        let (opcode, ty, other) = (choose.of(&OPCODES), choose.of(&TYPES), choose.of(&TYPES));
        f.bank = choose.of(&BANKS);
        let mut input = |ty: Type| {
            let regs = (0..f.values.len() as u32).rev().map(Reg);
            let recent: Vec<Reg> =
                regs.filter(|reg| f.values[reg.index()].ty == ty).take(3).collect();
            Operand::from(choose.of(&recent))
        };
        let inputs = match opcode {
            Opcode::G_ADD => vec![input(ty), input(ty)],
            Opcode::G_SHL => vec![input(ty), input(other)],
            Opcode::G_ICMP => {
                let (a, b) = (input(other), input(other));
                vec![choose.of(&PREDICATES).into(), a, b]
            }
            Opcode::G_LOAD => vec![input(P0)],
            Opcode::COPY => vec![input(ty)],
            _ => vec![Operand::int(choose.of(&VALUES), ty.element_bits())],
        };
        f.value(opcode, ty, &inputs);
        let mut access = MemAccess::new(choose.of(&[S32, ty]));
        access.ordering = choose.of(&ORDERINGS);
        f.last().access = (opcode == Opcode::G_LOAD).then_some(access);
    }
    f
}

fn rule(choose: &mut Choices, pools: &mut Pools) -> Rule {
    let mut rule = Rule::default();
    rule.source.priority = choose.below(4) as i64;
    let mut insts = vec![(Slot::ROOT, choose.of(&OPCODES))];
    rule.checks.push(Check::Opcode { inst: Slot::ROOT, opcode: insts[0].1 });
    let place = |choose: &mut Choices, insts: &[(Slot, Opcode)]| -> Place {
        let (inst, opcode) = choose.of(insts);
        inst.operand(choose.of(registers(opcode)))
    };
    for _ in 0..choose.below(7) {
        let (at, other) = (place(choose, &insts), place(choose, &insts));
        let args = vec![Arg::Operand { at }];
        let check = match choose.below(32) {
            kind @ 0..6 => {
                let record = if kind == 0 {
                    Check::RecordThroughCopies { at }
                } else {
                    Check::Record { at }
                };
                let (inst, opcode) = (rule.record(record).unwrap(), choose.of(&OPCODES));
                insts.push((inst, opcode));
                Check::Opcode { inst, opcode }
            }
            6..9 => Check::Type { at, ty: choose.of(&TYPES) },
            9 | 22 | 23 => Check::Shape { at, ty: choose.of(&[S32, S64, V2, Type::scalar(12)]) },
            24 => {
                let (a, b) = (choose.of(&ORDERINGS), choose.of(&ORDERINGS));
                let allowed = Orderings::matching(|ordering| ordering == a || ordering == b);
                Check::Ordering { inst: at.inst, allowed }
            }
            10..13 => Check::Bank { at, bank: choose.of(&BANKS) },
            13 => Check::Constant { at, value: choose.of(&VALUES) },
            14 => Check::Literal { at: at.inst.operand(1), value: choose.of(&VALUES) },
            15 => Check::Predicate { at: at.inst.operand(1), predicate: choose.of(&PREDICATES) },
            16 | 25 | 26 => Check::MemorySize { inst: at.inst, bits: choose.of(&[12, 32, 64]) },
            17 => [
                Check::SameOperand { at, other },
                Check::OneUse { at },
                Check::Pointer { at, bits: 0 },
            ][choose.below(3)]
            .clone(),
            18 => {
                let fits = Node::Binary(choose.of(&[Binary::IsInt, Binary::IsUInt]), 0, 1);
                let nodes = vec![Node::Arg(0), Node::Const(choose.of(&[1, 2, 63])), fits];
                Check::Expr { test: pools.expr(Expr { name: "fits".into(), nodes }), args }
            }
            27 => Check::MemoryFills { inst: at.inst, at },
            28 => Check::Pointer { at, bits: choose.of(&[0, 0, 32, 64]) },
            29 | 30 => {
                // These are no ranges, and the second holds of an operand that has no value.
                let (ones, wanted) = (Node::Unary(Unary::CountOnes, 0), choose.of(&[1, 6]));
                let last = choose.of(&[Node::Binary(Binary::Eq, 1, 2), Node::Select(2, 2, 1)]);
                let nodes = vec![Node::Arg(0), ones, Node::Const(wanted), last];
                Check::Expr { test: pools.expr(Expr { name: "ones".into(), nodes }), args }
            }
            31 => {
                let decl = HookDecl::new("5", HookKind::Predicate, vec![Param::Inst]);
                Check::Hook { hook: pools.hook(decl), args: vec![Arg::Inst { inst: at.inst }] }
            }
            19 => {
                let nodes = vec![Node::Feature(Feature(choose.below(2) as u16))];
                Check::Features { test: pools.expr(Expr { name: "feature".into(), nodes }) }
            }
            20 => {
                let decl = HookDecl::new(
                    choose.of(&["2", "3", "unbound"]),
                    HookKind::Predicate,
                    vec![Param::Operand],
                );
                Check::Hook { hook: pools.hook(decl), args }
            }
            _ => {
                let decl = HookDecl::new(
                    choose.of(&["2", "3", "unbound"]),
                    HookKind::Complex,
                    vec![Param::Operand],
                );
                Check::Complex { hook: pools.hook(decl), at }
            }
        };
        rule.checks.push(check);
    }
    let new = Render::Copy { at: place(choose, &insts) };
    rule.actions.push(Action::ReplaceReg { old: Slot::ROOT.operand(0), new });
    rule
}

/// The same random rules as a decision tree and as a plain list.
pub(crate) fn tables(choose: &mut Choices) -> [Table; 2] {
    let (count, rest): (_, Vec<u8>) =
        (1 + choose.below(60), choose.0.by_ref().take(4000).collect());
    [true, false].map(|optimize| {
        let mut choose = Choices(rest.clone().into_iter());
        let mut set = RuleSet { target: TOY.target().description().clone(), ..RuleSet::default() };
        set.rules = (0..count).map(|_| rule(&mut choose, &mut set.pools)).collect();
        emit(set, optimize).unwrap()
    })
}

/// Each hook is a number, and takes the registers and instructions that are not a multiple of it.
struct Plain<'a>(Lowering<'a>);

impl<'a> Env for Plain<'a> {
    type Ir = Lowering<'a>;

    fn ir(&self) -> &Lowering<'a> {
        &self.0
    }

    fn use_count(&self, reg: Reg) -> u32 {
        reg.0 % 3
    }

    fn predicate(&mut self, hook: u32, args: &Args) -> bool {
        let number = args.reg(0).map(|reg| reg.0).or(args.inst(0).map(|inst| inst.0));
        number.is_some_and(|number| number % hook != 0)
    }

    fn complex(&mut self, hook: u32, operand: Operand, _: &mut Operands) -> bool {
        operand.reg().is_some_and(|reg| reg.0 % hook != 0)
    }

    fn is_legal(&self, _: Opcode, _: &[Type]) -> bool {
        true
    }
}

fn link(table: &Table) -> Program {
    let mut features = Features::new();
    features.enable(table.target(), Feature(0));
    features.disable(table.target(), Feature(1));
    Program::link(table, &features, &|decl| decl.name.parse().ok(), &|_| true)
}

/// A rule that matches: its rank, and the operand that its result would be.
type Match = (u32, Option<Operand>);

fn outcome(actions: &[Action], rank: u32, state: &State, env: &Plain<'_>) -> Match {
    let [Action::ReplaceReg { new: Render::Copy { at }, .. }] = actions else {
        panic!("another result")
    };
    (rank, state.operand(env.ir(), *at))
}

/// For each instruction, every rule that matches, in the order in which the interpreter finds them.
fn interpreted(table: &Table, f: &Source, state: &mut State) -> Vec<Vec<Match>> {
    let (program, sources) = (link(table), table.sources().unwrap().unwrap());
    let mut env = Plain(Lowering::new(f));
    let matches = |inst: Inst| {
        let (mut pc, mut found) = (program.begin(&env.0, state, inst), Vec::new());
        while let Some(hit) = program.find(&mut env, state, pc) {
            let commit = &hit.leaf.commit;
            found.push(outcome(
                &commit.template,
                sources.rule(commit.rule).unwrap().rank,
                state,
                &env,
            ));
            pc = hit.resume;
        }
        found
    };
    (0..f.nodes.len() as u32).map(Inst).map(matches).collect()
}

/// The same from a plain table, by asking each check of each rule.
fn checked_one_by_one(table: &Table, f: &Source) -> Vec<Vec<Match>> {
    let program = link(table);
    let (mut env, mut state) = (Plain(Lowering::new(f)), State::default());
    let mut found = vec![Vec::new(); f.nodes.len()];
    table.for_each_rule(|rule| {
        for (inst, found) in (0..).map(Inst).zip(&mut found) {
            state.begin(inst);
            let step = |next: Next, check| {
                state.holds(&program, &mut env, check, next).then(|| next.after(check))
            };
            if rule.checks.iter().try_fold(Next::FIRST, step).is_some() {
                found.push(outcome(&rule.commit.template, rule.id().0, &state, &env));
            }
        }
    });
    found
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn both_tables_find_the_same_rules_in_the_same_order(mut choose in choices(5000)) {
        let [optimized, plain] = tables(&mut choose);
        let f = function(&mut choose);
        let expected = checked_one_by_one(&plain, &f);
        // What the state remembers of one table must not serve the other.
 let mut state = State::default();
 prop_assert_eq!(&interpreted(&plain, &f, &mut state), &expected);
        prop_assert_eq!(&interpreted(&optimized, &f, &mut state), &expected);
    }
}

#[test]
fn the_random_rules_overlap_and_nest() {
    let mut runner = proptest::test_runner::TestRunner::new(seeded(1));
    let (mut contested, mut switches) = (0, 0);
    for _ in 0..20 {
        let mut choose =
            proptest::strategy::ValueTree::current(&choices(5000).new_tree(&mut runner).unwrap());
        let [optimized, _] = tables(&mut choose);
        contested += interpreted(&optimized, &function(&mut choose), &mut State::default())
            .iter()
            .filter(|found| found.len() > 1)
            .count();
        switches += optimized.listing(None).to_string().matches("GIM_SwitchOpcode inst=i1").count();
    }
    assert!(
        contested > 100 && switches > 5,
        "{contested} contested instructions, {switches} nested switches"
    );
}
