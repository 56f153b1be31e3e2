//! Every misuse of the builder is an error, and none a panic.

use fastrand::Rng;
use gisel_ir::builder::{
    BlockLabel, FunctionBuilder, Input, Instruction, Misuse, Result, SsaValue, SymbolRef, Variable,
};
use gisel_ir::{
    AtomicOrdering::{Acquire, Monotonic, NotAtomic, Release},
    Bank, FloatFormat, Global, Inst, MemAccess, Opcode as O, Operand, PhysReg, Predicate, Reg,
    Standard, Target, Type,
};

const WORD: Type = Type::scalar(64);
const BYTE: Type = Type::scalar(8);

#[derive(Clone, Copy)]
struct Handles {
    word: SsaValue,
    byte: SsaValue,
    pointer: SsaValue,
    variable: Variable,
    entry: BlockLabel,
    block: BlockLabel,
    slot: SymbolRef,
}

/// A builder with three instructions.
fn start() -> Result<(FunctionBuilder, Handles)> {
    let mut b = FunctionBuilder::new("f", Target::default());
    let slot = b.stack_slot(8, 3)?;
    let (word, byte, pointer) = (b.int(WORD, 1)?, b.int(BYTE, 1)?, b.address(slot)?);
    let (variable, entry, block) = (b.variable(WORD), b.current_block(), b.block());
    Ok((b, Handles { word, byte, pointer, variable, entry, block, slot }))
}

/// A call that gets the builder's own handles, and then another's.
type Call = fn(&mut FunctionBuilder, Handles, Handles) -> Result<()>;

#[rustfmt::skip]
const REFUSALS: &[(Call, Misuse, &str)] = &[
    (|b, h, _| b.add(h.word, h.byte).map(drop), Misuse::Operands, "instruction 3 (G_ADD): G_ADD needs one type for %3 and %1, not s64 and s8"),
    (|b, h, _| b.zext(BYTE, h.word).map(drop), Misuse::Operands, "(G_ZEXT): G_ZEXT needs a result wider"),
    (|b, h, _| b.op(O::G_BSWAP, &[h.byte.into()]).map(drop), Misuse::Operands, "an even number of whole bytes"),
    (|b, _, _| b.op(O::G_ADD, &[]).map(drop), Misuse::Operands, "has 2 inputs, not 0"),
    (|b, h, _| b.op(O::G_UADDO, &[h.word.into(); 2]).map(drop), Misuse::Operands, "has 2 results, not 1"),
    (|b, h, _| b.op(O::G_TRUNC, &[h.word.into()]).map(drop), Misuse::ResultType, "(G_TRUNC): the type of result 0"),
    (|b, _, _| b.undef(Type::NONE).map(drop), Misuse::Operands, "a result cannot be untyped"),
    (|b, h, _| b.set(h.variable, h.byte), Misuse::Operands, "bb.0: variable 0 is s64, but %1 is s8"),
    (|b, _, _| b.int(BYTE, 256).map(drop), Misuse::Range, "(G_CONSTANT): 256 does not fit 8 bits"),
    (|b, _, _| b.int(BYTE, -129).map(drop), Misuse::Range, "-129 does not fit"),
    (|b, _, _| b.f32(WORD, 1.0).map(drop), Misuse::Operands, "this constant has 32 bits"),
    (|b, _, _| b.float_bits(WORD, FloatFormat::Quad, 1).map(drop), Misuse::Operands, "this constant is f128"),
    (|b, _, _| b.float_bits(WORD, FloatFormat::Double, 1 << 64).map(drop), Misuse::Range, "does not fit 64 bits"),
    (|b, _, _| b.vector(&[]).map(drop), Misuse::Operands, "at least 1 input"),
    (|b, _, _| b.stack_slot(0, 0).map(drop), Misuse::Range, "no stack slot has 0 bytes"),
    (|b, _, _| b.stack_slot(1, 64).map(drop), Misuse::Range, "too great"),
    (|b, _, _| b.pool_constant(WORD, &[]).map(drop), Misuse::Operands, "not the lanes of a constant s64"),
    (|b, _, _| b.global("x", Global::function()).and(b.global("x", Global::default())).map(drop), Misuse::Redeclared, "`x`"),
    (|b, h, _| b.load(h.word, MemAccess::new(WORD)).map(drop), Misuse::Operands, "must be a pointer"),
    (|b, h, _| b.store(h.byte, h.pointer, MemAccess::new(WORD)), Misuse::Operands, "an access no wider"),
    (|b, h, _| b.typed_op(O::G_LOAD, WORD, &[h.pointer.into()]).map(drop), Misuse::Access, "takes 1 memory access, not 0"),
    (|b, h, _| b.load(h.pointer, MemAccess::new(WORD).atomic(Release)).map(drop), Misuse::Access, "must not release"),
    (|b, h, _| b.store(h.word, h.pointer, MemAccess::new(WORD).atomic(Acquire)), Misuse::Access, "must not acquire"),
    (|b, h, _| b.atomic_update(O::G_ATOMICRMW_OR, h.pointer, h.word, NotAtomic).map(drop), Misuse::Access, "at least monotonic"),
    (|b, _, _| b.fence(Monotonic), Misuse::Access, "(G_FENCE)"),
    (|b, h, other| b.add(h.word, other.word).map(drop), Misuse::ForeignHandle, "(G_ADD): the value is another builder's"),
    (|b, _, other| b.jump(other.block), Misuse::ForeignHandle, "(G_BR): the block"),
    (|b, _, other| b.switch_to(other.block), Misuse::ForeignHandle, "the block"),
    (|b, _, other| b.get(other.variable).map(drop), Misuse::ForeignHandle, "the variable"),
    (|b, _, other| b.address(other.slot).map(drop), Misuse::ForeignHandle, "the symbol"),
    (|b, _, _| b.op(O::COPY, &[Input::Plain(Reg(99).into())]).map(drop), Misuse::ForeignHandle, "no plain input"),
    (|b, _, _| b.input(WORD, PhysReg(7)).map(drop), Misuse::ForeignHandle, "(COPY): the target has no register 7"),
    (|b, _, _| b.set_bank(Some(Bank(0))), Misuse::ForeignHandle, "no bank 0"),
    (|b, _, _| b.op(O(9999), &[]).map(drop), Misuse::Opcode, "(opcode 9999): it is not a generic opcode"),
    (|b, _, _| b.typed_op(O::G_PHI, WORD, &[]).map(drop), Misuse::Opcode, "phis come from variables"),
    (|b, _, _| b.exit(O::G_TRAP, &[]), Misuse::Opcode, "not a return"),
    (|b, h, _| b.jump(h.entry), Misuse::BranchToEntry, "(G_BR)"),
];

#[test]
fn a_refused_call_leaves_the_function_as_it_was() -> Result<()> {
    for &(call, kind, words) in REFUSALS {
        let ((mut b, own), (_, other)) = (start()?, start()?);
        let error = call(&mut b, own, other).unwrap_err();
        assert!(error.kind() == kind && error.to_string().contains(words), "{words}: {error:?}");
        b.unreachable()?;
        let function = b.finish()?;
        function.verify().unwrap();
        assert_eq!((function.num_insts(), function.registers().len()), (3, 3), "{words}");
    }
    Ok(())
}

#[test]
fn nothing_follows_a_terminator() -> Result<()> {
    let (mut b, h) = start()?;
    let [] = b.emit(Instruction::new(O::G_BRCOND, &[h.byte.into(), h.block.into()]))?;
    assert_eq!(b.undef(WORD).unwrap_err().kind(), Misuse::AfterTerminator);
    b.jump(h.block)?;
    let error = b.add(h.word, h.word).unwrap_err();
    assert_eq!(error.to_string(), "instruction 5 (G_ADD): the block has its terminator");
    for refused in [b.jump(h.block), b.unreachable(), b.set(h.variable, h.word)] {
        assert_eq!(refused.unwrap_err().kind(), Misuse::AfterTerminator);
    }
    Ok(())
}

#[test]
fn a_block_must_be_finished() -> Result<()> {
    let error = FunctionBuilder::new("f", Target::default()).finish().unwrap_err();
    assert_eq!(error.to_string(), "bb.0: the entry block is empty");
    let error = start()?.0.finish().unwrap_err();
    assert_eq!(error.to_string(), "instruction 2 (G_FRAME_INDEX): nothing ends the block after it");
    let (mut b, h) = start()?;
    b.jump(h.block)?;
    let error = b.finish().unwrap_err();
    assert_eq!((error.kind(), error.block()), (Misuse::Unfinished, h.block.block()));
    assert_eq!(error.to_string(), "instruction 3 (G_BR): it leads to bb.1, which is empty");
    Ok(())
}

/// Builds an `if` without an `else`. `arm` fills the arm, and `join` gets its value after it.
fn after_arm(
    arm: fn(&mut FunctionBuilder, Handles) -> Result<SsaValue>,
    join: fn(&mut FunctionBuilder, Handles, SsaValue) -> Result<()>,
) -> Result<()> {
    let (mut b, h) = start()?;
    let after = b.block();
    b.branch(h.byte, h.block, after)?;
    b.switch_to(h.block)?;
    let value = arm(&mut b, h)?;
    b.jump(after)?;
    b.switch_to(after)?;
    join(&mut b, h, value)?;
    b.unreachable()?;
    b.finish().map(drop)
}

#[test]
fn what_an_arm_defines_does_not_hold_after_it() {
    let error =
        after_arm(|b, _| b.undef(WORD), |b, _, value| b.add(value, value).map(drop)).unwrap_err();
    assert_eq!((error.kind(), error.inst()), (Misuse::NotDominated, Some(Inst(7))));
    assert!(error.message().starts_with("it uses %3 of bb.1, but bb.2 can be reached"), "{error}");
    let error =
        after_arm(|b, _| b.undef(WORD), |b, h, value| b.set(h.variable, value)).unwrap_err();
    assert_eq!((error.kind(), error.inst()), (Misuse::NotDominated, None));
    let error = after_arm(
        |b, h| b.set(h.variable, h.word).map(|()| h.word),
        |b, h, _| b.get(h.variable).and_then(|value| b.mul(value, value)).map(drop),
    );
    let error = error.unwrap_err();
    assert!(matches!(error.kind(), Misuse::Undefined(variable) if variable.index() == 0));
    let expected = "instruction 6 (G_MUL): variable 0 is read in bb.2, which can be reached without setting it";
    assert_eq!(error.to_string(), expected);
}

#[test]
fn whatever_is_accepted_verifies() -> Result<()> {
    let types = [
        WORD,
        BYTE,
        Type::NONE,
        Type::scalar(0),
        Type::scalar(1),
        Type::scalar(Type::MAX_BITS),
        Type::pointer(0, 64),
        Type::vector(8, BYTE),
        Type::scalable_vector(2, WORD),
        Type::float(FloatFormat::Double),
        Type::integer(64),
    ];
    let (mut accepted, rng) = (0, &mut Rng::with_seed(1));
    for (opcode, standard) in Standard::iter() {
        let (mut b, h) = start()?;
        let mut pool: Vec<Input<'_>> = vec![h.pointer.into(), h.block.into(), h.slot.into()];
        pool.extend([Input::from(0), 8.into(), i64::MIN.into(), Predicate::Ult.into()]);
        pool.extend([Input::Mask(&[]), Input::Mask(&[9, -5]), Input::Intrinsic("llvm.trap")]);
        pool.extend(types.iter().filter_map(|&ty| b.undef(ty).ok()).map(Input::from));
        pool.extend([Input::from(h.word); 12]);
        for _ in 0..150 {
            let mut count = |usual| if rng.u8(..4) == 0 { rng.usize(..4) } else { usual };
            let [results, inputs] =
                [standard.results, standard.inputs].map(|it| count(it.fixed.len()));
            let inputs: Vec<_> = (0..inputs).map(|_| pool[rng.usize(..pool.len())]).collect();
            let mut some_types = |count| -> Vec<Type> {
                (0..count * rng.usize(..2)).map(|_| types[rng.usize(..types.len())]).collect()
            };
            let (given, accessed) = (some_types(results), some_types(1));
            let accesses: Vec<_> = accessed.into_iter().map(MemAccess::aligned).collect();
            let new = Instruction::new(opcode, &inputs).with_types(&given).with_accesses(&accesses);
            accepted += usize::from(b.emit_many(new, results).is_ok());
        }
        _ = b.jump(h.block);
        b.switch_to(h.block)?;
        b.unreachable()?;
        b.finish()?.verify().unwrap_or_else(|error| panic!("{}: {error}", standard.name));
    }
    assert!(accepted > 2000, "{accepted}");
    let wide = Input::Plain(Operand::Int { value: 256, bits: 8 });
    assert_eq!(start()?.0.op(O::G_CONSTANT, &[wide]).unwrap_err().kind(), Misuse::Range);
    Ok(())
}
