//! Hooks and hosts that break their contracts get an error, or for a host wrong code. The engine
//! neither panics nor hangs.

use crate::{Run, run_with};
use gisel::combine::{self, CombineHost, Combiner, Constants, Helpers, Machine, Position, Rewrite};
use gisel::mir::{Function, Reader};
use gisel::targets::TargetHooks;
use gisel::vm::*;
use gisel::{BundledTarget, CommandLine, baseline_features, combine_table};
use std::cell::RefCell;

const RULES: &str = r#"
include "tests/files/toy.td"
def ANY : Instruction { let OutOperandList = (outs GPR:$d); let InOperandList = (ins unknown:$x); }
def Yield : ComplexHook<i64, 1, "yield">;
def : GISelectRule<(match (G_ABS $d, $a)), (apply (GIAction<"act"> $d, $a))>;
def : GISelectRule<(match (G_CTPOP $d, Yield:$a)), (apply (ANY $d, $a))>;
def : GISelectRule<(match (G_CTLZ $d, $a)), (apply (ANY $d, (GIRenderer<"render"> $a)))>;
def : GIHelperRule<"help", [G_ABS]>;
"#;

/// Runs `command` on one instruction.
fn run_on(tool: &CommandLine, command: &str, opcode: &str) -> Run {
    let folder = tempfile::tempdir().unwrap();
    let table = folder.path().join("rules.td");
    std::fs::write(&table, RULES).unwrap();
    let text = format!(
        "name: f\nbody: |\n  bb.0:\n    %0:ints(s64) = COPY $r0\n    %1:ints(s64) = {opcode} %0\n    \
         $r0 = COPY %1\n"
    );
    run_with(tool, &[command, "-", "--table", table.to_str().unwrap()], text.as_bytes())
}

#[track_caller]
fn assert_fails(run: &Run, cause: &str) {
    assert!(
        run.code == 1 && run.output.is_empty() && run.errors.contains(cause),
        "{cause}: {run:?}"
    );
}

const MALFORMED: &str = "a hook has left `f` malformed";

/// Operands that name nothing.
fn dangling() -> [Operand; 7] {
    let symbol = |kind| Operand::Symbol { kind, id: 99, offset: 0, flags: TargetFlags::NONE };
    [
        Reg(99).into(),
        PhysReg(999).into(),
        Operand::Block(Block(99)),
        Operand::SubRegIndex(SubReg(99)),
        Operand::Opaque(99),
        symbol(SymbolKind::Global),
        symbol(SymbolKind::Frame),
    ]
}

#[test]
fn a_hook_that_yields_what_does_not_exist_is_an_error() {
    let yielding = |operands: Vec<Operand>| {
        CommandLine::new().with_hooks(move |_| {
            let mut hooks = HookSet::new(operands.clone());
            hooks.add_complex("yield", |all, _, _, out| {
                all.iter().for_each(|&operand| out.push(operand));
                Some(())
            });
            hooks.add_renderer("render", |all, _, _, out| {
                all.iter().for_each(|&operand| out.push(operand));
                Ok(())
            });
            hooks
        })
    };
    for opcode in ["G_CTPOP", "G_CTLZ"] {
        let with = |operands: &[Operand]| run_on(&yielding(operands.into()), "select", opcode);
        assert!(with(&[Operand::Imm(7)]).output.contains("= ANY 7"));
        assert_fails(&with(&[]), "ANY takes 2 operands");
        assert_fails(&with(&[Operand::Imm(7); 2]), "ANY takes 2 operands");
        assert_fails(&with(&[Operand::Imm(7); Operands::MAX + 1]), "the limits of `Operands`");
        assert_fails(&with(&dangling()[..1]), "a register that does not exist");
        dangling()[1..].iter().for_each(|&operand| assert_fails(&with(&[operand]), MALFORMED));
    }
}

#[test]
fn an_action_that_builds_nonsense_is_an_error() {
    type Act = fn(&mut Builder<'_, Function>, Opcode, Operand, Operand) -> Result<(), Refusal>;
    let acting = |act: Act| {
        let tool = CommandLine::new().with_hooks(move |target| {
            let mut hooks = HookSet::new(target.opcode("ANY").unwrap());
            hooks.add_action("act", move |&any, builder, args| {
                act(builder, any, args.operand(0).unwrap(), args.operand(1).unwrap())
            });
            hooks
        });
        run_on(&tool, "select", "G_ABS")
    };
    assert!(acting(|b, any, d, a| b.build(any, &[d, a])).output.contains("= ANY %0"));
    let cases: [(Act, &str); 8] = [
        (|_, _, _, _| Ok(()), "does not define a result"),
        (|b, _, d, a| b.build(Opcode(9999), &[d, a]), "an opcode that the target lacks"),
        (|b, _, d, a| b.build(Opcode::G_ABS, &[d, a]), "which is generic"),
        (|b, any, _, a| b.build(any, &[Operand::Imm(1), a]), "operand 0 of ANY takes a register"),
        (|b, any, d, a| b.build(any, &[d, a]).and(b.build(any, &[d, a])), "already defined"),
        (|b, any, d, _| b.build(any, &[d, d.reg().unwrap().into()]), "before its definition"),
        (|b, _, d, _| b.build(Opcode::COPY, &[d]), MALFORMED),
        (
            |b, any, d, a| {
                b.compute(any, Class(999), &[a]).and_then(|t| b.build(any, &[d, t.into()]))
            },
            MALFORMED,
        ),
    ];
    cases.into_iter().for_each(|(act, cause)| assert_fails(&acting(act), cause));
}

#[test]
fn a_helper_that_plans_nonsense_changes_nothing_or_is_an_error() {
    type Help = fn(&mut Rewrite<'_>, Reg, Reg) -> Option<()>;
    let helping = |help: Help| {
        let tool = CommandLine::new().with_helpers(move |helpers| {
            helpers.add("help", move |cx, _| cx.regs(cx.root()).and_then(|[d, a]| help(cx, d, a)));
        });
        run_on(&tool, "combine", "G_ABS")
    };
    assert!(helping(|cx, _, a| cx.replace_root(a)).output.contains("$r0 = COPY %0"));
    let cases: [Help; 12] = [
        |_, _, _| Some(()),
        |cx, _, _| cx.replace_root(Reg(99)),
        |cx, _, a| cx.replace(Reg(99), a),
        |cx, d, a| cx.replace(a, d),
        |cx, _, _| cx.erase(Inst(99)),
        |cx, _, _| cx.erase(cx.root()),
        |cx, _, a| cx.set_operand(cx.root(), 9, a),
        |cx, _, _| cx.set_operand(cx.root(), 1, Reg(99)),
        |cx, _, a| cx.replace_root_with(Opcode::G_ADD, [a]),
        |cx, d, a| cx.replace_root_with(Opcode::G_ADD, [a, d]),
        |cx, _, a| cx.replace_root_with(Opcode(9999), [a]),
        |cx, _, _| {
            let undefined = cx.new_reg(Type::scalar(64));
            cx.replace_root(undefined)
        },
    ];
    for (number, help) in cases.into_iter().enumerate() {
        let run = helping(help);
        let unchanged = run.code == 0 && run.output.contains("= G_ABS %0\n    $r0 = COPY %1");
        assert!(
            unchanged || [MALFORMED, "has not ended"].iter().any(|it| run.errors.contains(it)),
            "case {number}: {run:?}"
        );
    }
}

#[test]
fn a_helper_that_asks_about_what_does_not_exist_is_an_error() {
    const INST: Inst = Inst(u32::MAX - 1);
    const REG: Reg = Reg(u32::MAX - 1);
    let questions: [fn(&mut Rewrite<'_>); 16] = [
        |cx| _ = (cx.opcode(INST), cx.flags(INST), cx.properties(INST), cx.block_of(INST)),
        |cx| _ = (cx.operand(INST, 0), cx.operand_slice(INST), cx.regs::<1>(INST)),
        |cx| _ = (cx.memory(INST, 0), cx.simple_access(INST)),
        |cx| _ = (cx.prev_inst(INST), cx.next_inst(INST)),
        |cx| _ = (cx.dominates(INST, cx.root()), cx.dominates(cx.root(), INST)),
        |cx| _ = (cx.can_sink(INST, cx.root()), cx.can_sink(Inst(2), INST)),
        |cx| _ = (cx.def(REG), cx.ty(REG), cx.bank(REG), cx.class(REG), cx.producer(REG)),
        |cx| _ = (cx.use_count(REG), cx.has_one_use(REG), cx.users(REG).count()),
        |cx| _ = cx.known_bits(REG),
        |cx| _ = cx.sign_bits(REG),
        |cx| _ = (cx.is_non_zero(REG), cx.is_power_of_two(REG)),
        |cx| _ = (cx.int(REG), cx.float(REG), cx.is_undef(REG), cx.constant(REG)),
        |cx| _ = cx.can_replace(REG, Reg(0)),
        |cx| _ = cx.build_resize(Opcode::G_ZEXT, Type::scalar(8), REG),
        |cx| _ = (cx.build_undef(Type::scalar(8)), cx.add_memory(Memory::Of(INST))),
        |cx| _ = (cx.place_at_end(Block(u32::MAX - 1)), cx.next_block(Block(99)), cx.ty(REG)),
    ];
    for question in questions {
        let tool = CommandLine::new().with_helpers(move |helpers| {
            helpers.add("help", move |cx, _| {
                question(cx);
                cx.replace_root(cx.reg(cx.root(), 1)?)
            });
        });
        assert_fails(&run_on(&tool, "combine", "G_ABS"), "a register that does not exist");
    }
}

/// Shows a function, and now and then answers at random. It takes any handle, and keeps no output.
struct Liar<'a> {
    truth: &'a Function,
    insts: u32,
    regs: usize,
    rng: RefCell<fastrand::Rng>,
    one_in: u32,
}

impl Liar<'_> {
    /// `lie` is given a number that is mostly small enough to be a handle.
    fn say<T>(&self, truth: T, lie: impl FnOnce(u32) -> T) -> T {
        let mut rng = self.rng.borrow_mut();
        match (rng.u32(..self.one_in), rng.u8(..4)) {
            (0, 0) => lie(rng.u32(..100_000)),
            (0, _) => lie(rng.u32(..self.insts + 4)),
            _ => truth,
        }
    }

    fn real(&self, inst: Inst) -> Inst {
        Inst(inst.0 % self.insts)
    }

    fn new_register(&mut self) -> Reg {
        self.regs += 1;
        self.say(Reg(self.regs as u32 - 1), Reg)
    }
}

impl Ir for Liar<'_> {
    fn num_blocks(&self) -> usize {
        self.say(self.truth.num_blocks(), |n| n as usize % 4)
    }

    fn blocks(&self) -> impl Iterator<Item = Block> {
        self.truth.blocks().map(|block| self.say(block, Block))
    }

    fn successors(&self, block: Block) -> impl Iterator<Item = Block> {
        let block = Block(block.0 % self.truth.num_blocks() as u32);
        self.truth.successors(block).map(|block| self.say(block, Block))
    }

    fn last_inst(&self, block: Block) -> Option<Inst> {
        let block = Block(block.0 % self.truth.num_blocks() as u32);
        self.say(self.truth.last_inst(block), |n| Some(Inst(n)))
    }

    fn prev_inst(&self, inst: Inst) -> Option<Inst> {
        self.say(self.truth.prev_inst(self.real(inst)), |n| (n % 2 == 0).then_some(Inst(n)))
    }

    fn block_of(&self, inst: Inst) -> Block {
        self.say(self.truth.block_of(self.real(inst)), Block)
    }

    fn opcode(&self, inst: Inst) -> Opcode {
        self.say(self.truth.opcode(self.real(inst)), |n| match n % 2 {
            0 => self.truth.opcode(self.real(Inst(n / 2))),
            _ => Opcode((n / 2 % 300) as u16),
        })
    }

    fn num_operands(&self, inst: Inst) -> usize {
        self.say(self.truth.num_operands(self.real(inst)), |n| n as usize % 9)
    }

    fn operand(&self, inst: Inst, index: usize) -> Option<Operand> {
        self.say(self.truth.operand(self.real(inst), index), |n| {
            let wide = Operand::WideInt { id: n, bits: n };
            let odd =
                [Operand::def(Reg(n)), Reg(n).into(), Operand::Int { value: -7, bits: n }, wide];
            let borrowed = self.truth.operand(self.real(Inst(n)), index);
            let known = Reg(n % self.regs.max(1) as u32).into();
            let plausible =
                [known, known, known, Operand::Imm(i64::from(n) - 3), Operand::ShuffleMask(n)];
            let all = [&odd[..], &dangling(), &plausible].concat();
            let pick =
                fastrand::Rng::with_seed(u64::from(n) + u64::from(inst.0)).usize(..2 * all.len());
            all.get(pick).copied().or(borrowed)
        })
    }

    fn memory(&self, inst: Inst, index: usize) -> Option<MemAccess> {
        self.say(self.truth.memory(self.real(inst), index), |n| {
            let mut access = MemAccess::new(Type::scalar(n));
            access.align_log2 = n as u8;
            Some(access)
        })
    }

    fn num_regs(&self) -> usize {
        self.say(self.regs, |n| n as usize)
    }

    fn def(&self, reg: Reg) -> Option<Inst> {
        self.say(self.truth.def(reg), |n| (n % 4 != 0).then_some(Inst(n)))
    }

    fn ty(&self, reg: Reg) -> Type {
        self.say(self.truth.ty(reg), |n| {
            let (lane, another) = (Type::scalar(n % 5 * 8), self.truth.ty(Reg(n)));
            let vectors = [Type::vector(n % 9, lane), Type::scalable_vector(n % 5, lane)];
            let others =
                [Type::NONE, Type::scalar(n / 3), Type::pointer(0, n % 70), another, another];
            [&vectors[..], &others].concat()[(n + reg.0 % 7) as usize % 7]
        })
    }

    fn bank(&self, reg: Reg) -> Option<Bank> {
        self.say(self.truth.bank(reg), |n| (n % 4 != 0).then_some(Bank(n as u8)))
    }

    fn flags(&self, inst: Inst) -> Flags {
        self.truth.flags(self.real(inst))
    }

    fn wide_constant(&self, id: u32) -> &[u64] {
        self.say(&[1, 2], |n| &[u64::MAX; 5][..(n + id % 6) as usize % 6])
    }

    fn shuffle_mask(&self, id: u32) -> &[i32] {
        const ODD: [i32; 8] = [0, 9, i32::MAX, -1, 1, i32::MIN, 3, -2];
        let known = self
            .truth
            .insts()
            .flat_map(|inst| self.truth.operands(inst))
            .any(|it| it == Operand::ShuffleMask(id));
        self.say(if known { self.truth.shuffle_mask(id) } else { &[] }, |n| &ODD[n as usize % 9..])
    }

    fn class(&self, reg: Reg) -> Option<Class> {
        self.say(self.truth.class(reg), |n| Some(Class(n as u16)))
    }
}

impl Environment for Liar<'_> {}

impl SelectHost for Liar<'_> {
    fn new_reg(&mut self, _: Class) -> Reg {
        self.new_register()
    }

    fn set_class(&mut self, _: Reg, _: Class) {}
    fn insert(&mut self, _: Inst, _: &NewInst<'_>) {}
    fn remove(&mut self, _: Inst) {}
    fn keep(&mut self, _: Inst) {}
}

impl CombineHost for Liar<'_> {
    fn new_typed_reg(&mut self, _: Type, _: Option<Bank>) -> Reg {
        self.new_register()
    }

    fn insert_at(&mut self, _: Position, origin: Inst, _: &NewInst<'_>) -> Inst {
        self.say(origin, Inst)
    }

    fn erase(&mut self, _: Inst) {}
    fn set_operand(&mut self, _: Inst, _: usize, _: Operand) {}
}

/// Runs `pass` on each function of the `.mir` files in `folder`, and gives how often it failed.
fn lie_about(folder: &str, target: &Target, mut pass: impl FnMut(&mut Liar<'_>) -> bool) -> usize {
    let rounds = std::env::var("GISEL_EFFORT").map_or(1, |text| text.parse().unwrap()) * 4;
    let (mut function, mut failures) = (Function::new(target.clone()), 0);
    let paths = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    for path in paths.filter(|path| path.extension() == Some("mir".as_ref())) {
        for document in Reader::new(std::fs::File::open(path).unwrap()).unwrap() {
            function.read(document.unwrap()).unwrap();
            let (insts, regs) = (function.insts().count() as u32, function.num_regs());
            for seed in 0..rounds {
                let rng = fastrand::Rng::with_seed(seed * 1000 + u64::from(insts)).into();
                let one_in = [8, 30, 100, 300][seed as usize % 4];
                failures +=
                    usize::from(!pass(&mut Liar { truth: &function, insts, regs, rng, one_in }));
            }
        }
    }
    failures
}

#[test]
fn selection_survives_a_host_that_lies() {
    for bundled in [BundledTarget::Riscv64, BundledTarget::Aarch64] {
        let (table, mut scratch) = (bundled.table().unwrap(), Scratch::new());
        let target = table.target();
        let selector = Selector::new(&table, &baseline_features(target), TargetHooks::new(target));
        let selector = selector.unwrap().partial(true);
        let mut fired = 0;
        lie_about(&format!("../gisel-targets/tests/{bundled}"), target, |liar| {
            selector.select(liar, &mut scratch).map(|stats| fired += stats.rules_fired).is_ok()
        });
        assert!(fired > 50, "only {fired} rules fired");
    }
}

#[test]
fn combining_survives_a_host_that_lies() {
    let (table, mut scratch) = (combine_table().unwrap(), combine::Scratch::new());
    let machine = Machine::new(table.target(), &Features::new());
    let (combiner, mut fired) = (Combiner::new(&table, machine, Helpers::library()).unwrap(), 0);
    let failures = lie_about("../gisel-combine/tests/combines", table.target(), |liar| {
        std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
            combiner.combine(liar, &mut scratch).map(|stats| fired += stats.rules_fired).is_ok()
        }))
        .unwrap_or_else(|_| {
            scratch = combine::Scratch::new();
            false
        })
    });
    assert!(fired > 50 && failures > 0, "{fired} rules fired, {failures} errors");
}
