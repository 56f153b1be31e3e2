//! Editing a function.

use fastrand::Rng;
use gisel_ir::builder::FunctionBuilder;
use gisel_ir::{
    Block, Class, Environment, Function, Global, Inst, Ir, MemAccess, Memory, NewInst, Opcode,
    Operand, PhysReg, Position, Predicate, Reg, Register, Symbol, SymbolKind, Target, Type,
};

const WORD: Type = Type::scalar(64);

/// Compares the lists of uses, and the links both ways, with a search.
fn check_lists(function: &Function) {
    for reg in (0..function.num_regs() as u32).map(Reg) {
        let reads = |inst| {
            let operands = function.operands(inst).enumerate();
            operands.filter(move |it| it.1.read_reg() == Some(reg)).map(move |it| (inst, it.0))
        };
        let mut expected: Vec<_> = function.insts().flat_map(reads).collect();
        let mut found: Vec<_> = function.uses(reg).map(|it| (it.inst, it.index)).collect();
        expected.sort();
        found.sort();
        assert_eq!(found, expected, "{reg:?}");
        let counted = expected.iter().filter(|it| !function.opcode(it.0).is_debug()).count();
        assert_eq!(
            (function.use_count(reg) as usize, function.users(reg).count()),
            (counted, counted)
        );
    }
    for block in function.blocks() {
        let backwards =
            std::iter::successors(function.last_inst(block), |&it| function.prev_inst(it));
        let mut insts: Vec<Inst> = backwards.collect();
        insts.reverse();
        assert!(function.block_insts(block).eq(insts.iter().copied()));
        for inst in insts {
            assert_eq!(function.block_of(inst), block);
            assert!(function.results(inst).all(|reg| function.def(reg) == Some(inst)));
        }
    }
}

/// An opcode, and operands with a new result unless it is a debug value. They need not verify.
fn random_inst(function: &mut Function, rng: &mut Rng) -> (Opcode, Vec<Operand>) {
    let regs = function.num_regs() as u32;
    let count = rng.usize(1..5);
    let input = |_| if rng.u8(..4) == 0 { Operand::Imm(7) } else { Reg(rng.u32(..regs)).into() };
    let mut operands: Vec<Operand> = (0..count).map(input).collect();
    if rng.u8(..5) == 0 {
        return (Opcode::DBG_VALUE, operands);
    }
    operands.insert(0, Operand::def(function.add_reg(Register::new(WORD))));
    (Opcode::G_ADD, operands)
}

fn edit(function: &mut Function, rng: &mut Rng) {
    let insts: Vec<Inst> = function.insts().collect();
    let [old, new] = [(); 2].map(|()| Reg(rng.u32(..function.num_regs() as u32)));
    let (start, choice) = (function.checkpoint(), rng.u8(..12));
    let (opcode, operands) = random_inst(function, rng);
    let made = NewInst::new(opcode, &operands);
    let Some(&inst) = rng.choice(&insts) else {
        let inst = function.create(&made);
        return function.place_in(inst, Block(0), None);
    };
    match choice {
        0 | 1 => _ = function.insert_new(&made, Position::Before(inst), inst),
        2 | 3 => _ = function.insert_new(&made, Position::After(inst), inst),
        4 => function.unlink(inst),
        5 => function.rewrite(inst, &made),
        6 => function.set_operand(inst, function.num_operands(inst) - 1, new.into()),
        7 => function.replace_uses(old, new),
        8 => _ = function.split_block(inst),
        9 => {
            function.unlink(inst);
            function.place_in(inst, function.last_block().unwrap(), None);
        }
        10 => {
            function.create(&made);
            function.roll_back(start);
            assert_eq!(function.checkpoint(), start);
        }
        _ if rng.u8(..3) == 0 => function.stop_tracking_uses(),
        _ => function.track_uses(),
    }
}

#[test]
fn uses_stay_true_under_random_edits() {
    let mut function = Function::new(Target::default());
    for seed in 0..40 {
        let mut rng = Rng::with_seed(seed);
        function.clear();
        function.add_block();
        function.add_reg(Register::new(WORD));
        for _ in 0..50 {
            edit(&mut function, &mut rng);
            check_lists(&function);
        }
    }
}

/// A loop of one block, which counts in memory until it reaches 9.
fn counting_loop() -> Result<Function, gisel_ir::builder::BuildError> {
    let mut b = FunctionBuilder::new("count", Target::default());
    let (count, body, done) = (b.variable(WORD), b.block(), b.block());
    let slot = b.stack_slot(16, 4)?;
    let (address, step) = (b.address(slot)?, b.int(WORD, 3)?);
    b.set(count, step)?;
    b.jump(body)?;
    b.switch_to(body)?;
    let old = b.get(count)?;
    let new = b.add(old, step)?;
    b.set(count, new)?;
    b.store(new, address, MemAccess::aligned(WORD).with_align_log2(4))?;
    let limit = b.int(WORD, 9)?;
    let goes_on = b.compare(Predicate::Ult, new, limit)?;
    b.branch(goes_on, body, done)?;
    b.switch_to(done)?;
    b.unreachable()?;
    b.finish()
}

fn find(function: &Function, opcode: Opcode) -> Inst {
    function.insts().find(|&inst| function.opcode(inst) == opcode).unwrap()
}

#[test]
fn a_split_block_hands_over_its_successors_and_phis() {
    let mut function = counting_loop().unwrap();
    let (store, version) = (find(&function, Opcode::G_STORE), function.flow_version());
    let tail = function.split_block(store);
    assert!(function.blocks().eq([Block(0), Block(1), tail, Block(2)]));
    assert_eq!(function.successor_list(Block(1)), [tail]);
    assert_eq!(function.successor_list(tail), [Block(1), Block(2)]);
    assert_eq!(function.first_inst(tail), Some(store));
    assert!(function.operand_list(find(&function, Opcode::G_PHI)).contains(&tail.into()));
    assert_ne!(function.flow_version(), version);
    // At its first instruction, which leaves the old block empty.
    let last = function.split_block(store);
    assert_eq!((function.first_inst(tail), function.block_of(store)), (None, last));
    function.verify().unwrap();
    check_lists(&function);
}

#[test]
fn a_plan_is_rolled_back_without_a_trace() {
    let mut function = counting_loop().unwrap();
    let (store, start) = (find(&function, Opcode::G_STORE), function.checkpoint());
    let address = function.operand_list(store)[1];
    let (half, uses) = (Type::scalar(32), function.use_count(address.reg().unwrap()));
    let operands = [Operand::def(function.add_reg(Register::new(half))), address];
    let memory = [Memory::Moved(store, 4, half)];
    let load = function.create(&NewInst::new(Opcode::G_LOAD, &operands).with_memory(&memory));
    assert_eq!(function.memory(load, 0), Some(MemAccess::aligned(half)));
    assert_eq!(function.use_count(address.reg().unwrap()), uses);
    function.roll_back(start);
    assert_eq!(function.checkpoint(), start);
    assert_eq!(function.memory(store, 0).map(|access| access.align_log2), Some(4));
    function.verify().unwrap();
    check_lists(&function);
}

#[test]
fn a_function_is_an_environment() {
    let mut function = counting_loop().unwrap();
    let only_named = function.named_symbol(SymbolKind::Global, "x");
    assert_eq!(function.global(only_named), None);
    assert_eq!(function.declare_global("x", Global::function()), only_named);
    let external = function.external("x").unwrap();
    assert_eq!(function.global(only_named), Some(Global::function()));
    assert_eq!(function.global(external), Some(Global::default()));
    assert_eq!(function.symbol_name(Symbol { kind: SymbolKind::Global, ..external }), None);

    let [first, second, again] =
        [1, 2, 1].map(|value| function.pool_constant(WORD, &[Operand::Imm(value)]).unwrap());
    assert!(first == again && first != second && function.pool_constants().len() == 2);
    assert_eq!(function.pool_constant(WORD, &[Operand::int(1, 32)]), None);

    function.set_attribute("optsize", "");
    assert_eq!((function.attribute("optsize"), function.attribute("size")), (Some(""), None));
    let mask = function.register_mask("csr_all").unwrap();
    assert_eq!(function.name_of_register_mask(mask), Some("csr_all"));

    let value = function.entry_value(PhysReg(1), Class(0)).unwrap();
    assert_eq!(function.entry_value(PhysReg(1), Class(0)), Some(value));
    function.define_entry_values();
    function.define_entry_values();
    assert_eq!(function.def(value), function.first_inst(Block(0)));
    function.verify().unwrap();

    function.clear();
    assert!(function.name().is_empty() && function.frame().is_empty());
    assert_eq!((function.symbol_name(external), function.attribute("optsize")), (None, None));
}

#[test]
fn the_verifier_refuses_a_block_that_does_not_exist() {
    let good = counting_loop().unwrap();
    for (opcode, index) in [(Opcode::G_BR, 0), (Opcode::G_PHI, 2)] {
        let mut function = good.clone();
        let inst = function.insts().find(|&inst| function.opcode(inst) == opcode).unwrap();
        function.set_operand(inst, index, Block(99).into());
        let error = function.verify().unwrap_err();
        assert!(error.inst == inst && error.message.starts_with("bb.99 is not"), "{error}");
    }
}
