//! What the builder makes of instructions that are right.

use gisel_ir::builder::{FunctionBuilder, Input, Instruction, Result};
use gisel_ir::{
    AtomicOrdering, Block, FloatFormat, Inst, Int, Ir, MemAccess, Opcode as O, Operand, Platform,
    Predicate, Target, Type,
};

#[test]
fn result_types_are_inferred() -> Result<()> {
    let mut b = FunctionBuilder::new("f", Target::default());
    b.set_platform(Platform::new(None, 32, false));
    let word = Type::scalar(32);
    let (slot, byte) = (b.stack_slot(4, 2)?, b.int(Type::scalar(8), 255)?);
    let (p, x, v) = (b.address(slot)?, b.int(word, -1)?, b.int(Type::vector(4, word), 3)?);
    let [pointer, scalar, vector, byte] = [p, x, v, byte].map(Input::from);
    let cases: &[(O, &[Input<'_>], &str)] = &[
        (O::G_SHL, &[scalar, byte], "s32"),
        (O::G_PTR_ADD, &[pointer, scalar], "p0"),
        (O::G_SELECT, &[byte, vector, vector], "<4 x s32>"),
        (O::G_ICMP, &[Predicate::Eq.into(), vector, vector], "<4 x s1>"),
        (O::G_UADDO, &[scalar, scalar], "s32 s1"),
        (O::G_UADDE, &[scalar, scalar, byte], "s32 s8"),
        (O::G_CTPOP, &[scalar], "s32"),
        (O::COPY, &[pointer], "p0"),
        (O::G_SEXT_INREG, &[scalar, 8.into()], "s32"),
        (O::G_MERGE_VALUES, &[byte, byte, byte], "s24"),
        (O::G_UNMERGE_VALUES, &[scalar], "s16 s16"),
        (O::G_UNMERGE_VALUES, &[vector], "<2 x s32> <2 x s32>"),
        (O::G_UNMERGE_VALUES, &[vector], "s32 s32 s32 s32"),
        (O::G_BUILD_VECTOR, &[pointer, pointer], "<2 x p0>"),
        (O::G_CONCAT_VECTORS, &[vector, vector], "<8 x s32>"),
        (O::G_SHUFFLE_VECTOR, &[vector, vector, Input::Mask(&[7, -1])], "<2 x s32>"),
        (O::G_EXTRACT_VECTOR_ELT, &[vector, byte], "s32"),
        (O::G_VECREDUCE_ADD, &[vector], "s32"),
        (O::G_CONSTANT, &[Input::Plain(Operand::int(5, 7))], "s7"),
        (O::G_STACKSAVE, &[], "p0"),
    ];
    for &(opcode, inputs, expected) in cases {
        let count = expected.matches('s').count().max(1);
        let results = b.emit_many(Instruction::new(opcode, inputs), count)?;
        let types: Vec<_> = results.iter().map(|&it| b.type_of(it).unwrap().to_string()).collect();
        assert_eq!(types.join(" "), expected);
    }
    let [old, stored] = b.compare_exchange(p, x, x, AtomicOrdering::Acquire)?;
    assert_eq!([b.type_of(old)?, b.type_of(stored)?], [word, Type::scalar(1)]);
    assert_eq!(b.type_of(p)?, Type::pointer(0, 32));
    b.unreachable()?;
    b.finish()?.verify().unwrap();
    Ok(())
}

#[test]
fn constants_have_their_values() -> Result<()> {
    let mut b = FunctionBuilder::new("f", Target::default());
    let wide = Type::scalar(128);
    b.int(Type::scalar(8), 255)?;
    b.wide_int(wide, &Int::all_ones(128))?;
    b.wide_int(wide, &Int::from_words(128, &[1, 2]))?;
    b.float_bits(wide, FloatFormat::Quad, 4 << 64 | 3)?;
    b.f64(Type::vector(2, Type::scalar(64)), -0.0)?;
    b.unreachable()?;
    let function = b.finish()?;
    let expected = [
        Operand::int(-1, 8),
        Operand::int(-1, 128),
        Operand::WideInt { id: 0, bits: 128 },
        Operand::WideFloat { id: 1, format: FloatFormat::Quad },
        Operand::Float { bits: 1 << 63, format: FloatFormat::Double },
    ];
    assert!(function.insts().take(5).map(|inst| function.operand_list(inst)[1]).eq(expected));
    assert_eq!([function.wide_constant(0), function.wide_constant(1)], [[1, 2], [3, 4]]);
    assert_eq!(function.opcode(Inst(5)), O::G_BUILD_VECTOR);
    Ok(())
}

#[test]
fn kinds_are_kept() -> Result<()> {
    let mut b = FunctionBuilder::new("f", Target::default());
    let (float, bits) = (Type::float(FloatFormat::Single), b.variable(Type::scalar(32)));
    let (x, n) = (b.f32(float, 1.5)?, b.int(Type::integer(32), 1)?);
    let (sum, less) = (b.fadd(x, x)?, b.compare(Predicate::FOlt, x, x)?);
    assert_eq!([b.type_of(sum)?, b.type_of(less)?], [float, Type::integer(1)]);
    assert!(b.fadd(x, n).is_err());
    b.set(bits, x)?;
    let held = b.get(bits)?;
    assert_eq!(b.type_of(held)?, Type::scalar(32));
    Ok(())
}

#[test]
fn accesses_take_their_address_spaces_from_the_pointers() -> Result<()> {
    let mut b = FunctionBuilder::new("f", Target::default());
    let (near, far) = (b.undef(Type::pointer(1, 32))?, b.undef(Type::pointer(2, 64))?);
    let (size, access) = (b.int(Type::scalar(64), 4)?, MemAccess::new(Type::scalar(32)));
    b.store(near, far, access)?;
    let inputs = [near.into(), far.into(), size.into(), 0.into()];
    let [] = b.emit(Instruction::new(O::G_MEMCPY, &inputs).with_accesses(&[access; 2]))?;
    b.unreachable()?;
    let function = b.finish()?;
    let space = |(inst, at)| function.memory(Inst(inst), at).unwrap().address_space;
    assert_eq!([(3, 0), (4, 0), (4, 1)].map(space), [2, 1, 2]);
    Ok(())
}

#[test]
fn each_successor_is_listed_once() -> Result<()> {
    let mut b = FunctionBuilder::new("f", Target::default());
    let (switch, even, odd) = (b.block(), b.block(), b.block());
    let index = b.undef(Type::scalar(64))?;
    b.branch(index, switch, switch)?;
    b.switch_to(switch)?;
    let table = b.jump_table(&[even, odd, even, odd])?;
    let address = b.address(table)?;
    let [] = b.emit(Instruction::new(O::G_BRJT, &[address.into(), table.into(), index.into()]))?;
    assert!(b.is_finished());
    for block in [odd, even] {
        b.switch_to(block)?;
        b.unreachable()?;
    }
    let function = b.finish()?;
    function.verify().unwrap();
    assert!(function.blocks().eq([0, 1, 3, 2].map(Block)));
    assert_eq!(function.successor_list(Block(0)), [Block(1)]);
    assert_eq!(function.successor_list(Block(1)), [Block(2), Block(3)]);
    Ok(())
}
