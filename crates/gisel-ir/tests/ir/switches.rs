//! Random switches, against a search of their cases.

use gisel_ir::builder::{FunctionBuilder, Result};
use gisel_ir::{Block, Function, Int, Ir, Opcode, Operand, Query, Target, Type};
use std::collections::{BTreeMap, HashMap};

/// The block without successors that a function of tests ends in, if its one undefined value is `input`.
fn follow(f: &Function, input: &Int) -> Block {
    let (mut values, mut block) = (HashMap::<_, Int>::new(), f.entry().unwrap());
    'blocks: while !f.successor_list(block).is_empty() {
        for inst in f.block_insts(block) {
            let value = |at| &values[&f.reg(inst, at).unwrap()];
            let bits = f.reg(inst, 0).map_or(0, |reg| f.ty(reg).element_bits());
            let result = match (f.opcode(inst), f.operand_list(inst)) {
                (Opcode::G_BRCOND, _) if value(0).is_zero() => continue,
                (Opcode::G_BR | Opcode::G_BRCOND, &[.., Operand::Block(to)]) => {
                    block = to;
                    continue 'blocks;
                }
                (Opcode::G_BRJT, [_, table, _]) => {
                    block = f.jump_table(table.symbol().unwrap().id).unwrap()
                        [value(2).word(0) as usize];
                    continue 'blocks;
                }
                (Opcode::G_IMPLICIT_DEF | Opcode::G_JUMP_TABLE, _) => input.clone(),
                (Opcode::G_CONSTANT, [_, number]) => Int::from_i64(bits, number.imm().unwrap()),
                (Opcode::G_ICMP, &[_, Operand::Predicate(test), ..]) => {
                    Int::from_u64(1, value(2).compare(test, value(3)).unwrap().into())
                }
                (Opcode::G_ADD, _) => value(1) + value(2),
                (Opcode::G_AND, _) => value(1) & value(2),
                (Opcode::G_SHL, _) => value(1).shl(value(2).below(bits).unwrap()),
                (Opcode::G_SEXT, _) => value(1).sext(bits),
                (Opcode::G_ZEXT | Opcode::G_TRUNC, _) => value(1).zext(bits),
                other => panic!("{other:?}"),
            };
            values.insert(f.reg(inst, 0).unwrap(), result);
        }
    }
    block
}

#[test]
fn each_value_reaches_the_block_of_its_case() -> Result<()> {
    let (mut rng, mut tables, mut bit_tests) = (fastrand::Rng::with_seed(5), 0, 0);
    for _ in 0..600 {
        let bits = [1, 7, 8, 16, 32, 33, 64][rng.usize(..7)];
        let wrap = |value: i64| value << (64 - bits) >> (64 - bits);
        let mut b = FunctionBuilder::new("f", Target::default());
        let blocks = Vec::from_iter((0..rng.usize(2..8)).map(|_| b.block()));
        let (mut cases, default) = (BTreeMap::new(), (rng.u8(..4) != 0).then_some(blocks[0]));
        for _ in 0..rng.usize(..5) {
            let start = [0, 40, -9, i64::MAX >> (64 - bits), rng.i64(..)][rng.usize(..5)];
            let spread = [3, 20, 200][rng.usize(..3)];
            for _ in 0..rng.usize(1..14) {
                cases.insert(
                    wrap(start.wrapping_add(rng.i64(-2..spread))),
                    blocks[rng.usize(..blocks.len())],
                );
            }
        }
        let value = b.undef(Type::scalar(bits))?;
        b.switch(value, &Vec::from_iter(cases.clone()), default)?;
        blocks.iter().try_for_each(|&block| b.switch_to(block).and_then(|()| b.trap(0)))?;
        let f = b.finish()?;
        f.verify().unwrap();
        tables += f.jump_tables().len();
        bit_tests += f.insts().filter(|&it| f.opcode(it) == Opcode::G_SHL).count();

        let near =
            cases.keys().flat_map(|case| [-64, -1, 0, 1, 64].map(|by| wrap(case.wrapping_add(by))));
        for input in near.chain([0, -1, wrap(i64::MIN >> (64 - bits))]) {
            if let Some(wanted) = cases.get(&input).copied().or(default) {
                assert_eq!(
                    follow(&f, &Int::from_i64(bits, input)),
                    wanted.block(),
                    "{input} in {cases:?}"
                );
            }
        }
    }
    assert!(tables > 100 && bit_tests > 30, "{tables} {bit_tests}");
    Ok(())
}
