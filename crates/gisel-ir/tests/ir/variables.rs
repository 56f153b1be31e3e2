//! Where variables get phis. What they compute is tested in the `gisel` crate, with the evaluator.

use super::{dominates, random_graph, reached};
use fastrand::Rng;
use gisel_ir::builder::{BlockLabel, FunctionBuilder, Misuse, Result, SsaValue, Variable};
use gisel_ir::{Bank, Block, Description, Function, Ir, Opcode, Target, Type};

const WORD: Type = Type::scalar(64);

fn start() -> Result<(FunctionBuilder, SsaValue)> {
    let mut b = FunctionBuilder::new("f", Target::default());
    let condition = b.undef(Type::scalar(1))?;
    Ok((b, condition))
}

/// Gives the variable a value that nothing else has.
fn write(b: &mut FunctionBuilder, variable: Variable) -> Result<()> {
    let value = b.int(WORD, b.next_inst().0.into())?;
    b.set(variable, value)
}

fn read(b: &mut FunctionBuilder, variable: Variable) -> Result<()> {
    let value = b.get(variable)?;
    b.add(value, value).map(drop)
}

fn leave(b: &mut FunctionBuilder, condition: SsaValue, successors: &[BlockLabel]) -> Result<()> {
    match *successors {
        [] => b.unreachable(),
        [only] => b.jump(only),
        [first, second, ..] => b.branch(condition, first, second),
    }
}

/// The block of each phi, in a function that must verify and have no register to spare.
fn phis(function: &Function) -> Vec<usize> {
    function.verify().unwrap();
    let results = function.insts().flat_map(|inst| function.results(inst));
    assert_eq!(results.count(), function.num_regs());
    let phis = function.insts().filter(|&inst| function.opcode(inst).is_phi());
    phis.map(|phi| function.block_of(phi).index()).collect()
}

/// The blocks of pruned SSA form, from the definitions of liveness and of dominance frontiers.
/// `None` if the variable is live on entry.
fn expected_phis(graph: &[Vec<usize>], reads: &[bool], writes: &[bool]) -> Option<Vec<usize>> {
    let (all, reachable) = (|| 0..graph.len(), reached(graph, None));
    let in_frontier = |of: usize, join: usize| {
        let comes_from = |from: usize| reachable[from] && graph[from].contains(&join);
        (of == join || !dominates(graph, of, join))
            && all().any(|from| comes_from(from) && dominates(graph, of, from))
    };
    let frontiers: Vec<Vec<usize>> =
        all().map(|of| all().filter(|&join| in_frontier(of, join)).collect()).collect();
    let (mut live, mut joins) = (reads.to_vec(), vec![false; graph.len()]);
    for block in all().flat_map(|_| all()) {
        live[block] |= !writes[block] && graph[block].iter().any(|&next| live[next]);
        if writes[block] || joins[block] {
            frontiers[block].iter().for_each(|&join| joins[join] = true);
        }
    }
    (!live[0]).then(|| all().filter(|&block| joins[block] && live[block]).collect())
}

#[test]
fn phis_stand_just_where_pruned_ssa_form_has_them() -> Result<()> {
    let (mut refused, mut placed) = (0, 0);
    for seed in 0..1000 {
        let rng = &mut Rng::with_seed(seed);
        let graph = random_graph(rng);
        let mut some = |entry| {
            (0..graph.len()).map(|at| rng.u8(..9) < if at == 0 { entry } else { 3 }).collect()
        };
        let plans: [[Vec<bool>; 2]; 2] = [[some(0), some(9)], [some(0), some(4)]];

        let (mut b, condition) = start()?;
        let variables = [b.variable(WORD), b.variable(WORD)];
        let mut blocks = vec![b.current_block()];
        blocks.extend((1..graph.len()).map(|_| b.block()));
        for (at, &block) in blocks.iter().enumerate() {
            b.switch_to(block)?;
            for (&variable, [reads, writes]) in variables.iter().zip(&plans) {
                reads[at].then(|| read(&mut b, variable)).transpose()?;
                writes[at].then(|| write(&mut b, variable)).transpose()?;
            }
            leave(&mut b, condition, &graph[at].iter().map(|&to| blocks[to]).collect::<Vec<_>>())?;
        }
        match plans.map(|[reads, writes]| expected_phis(&graph, &reads, &writes)) {
            [Some(first), Some(second)] => {
                let mut expected = [first, second].concat();
                expected.sort();
                placed += expected.len();
                assert_eq!(phis(&b.finish()?), expected, "seed {seed}");
            }
            _ => {
                refused += 1;
                assert_eq!(b.finish().unwrap_err().kind(), Misuse::Undefined(variables[1]));
            }
        }
    }
    assert!(refused > 100 && placed > 500, "{refused} {placed}");
    Ok(())
}

#[test]
fn copies_round_an_irreducible_loop_need_no_phi() -> Result<()> {
    let (mut b, condition) = start()?;
    let (x, y, unread) = (b.variable(WORD), b.variable(WORD), b.variable(WORD));
    let (left, right, done) = (b.block(), b.block(), b.block());
    let only = b.int(WORD, 1)?;
    [x, y, unread].into_iter().try_for_each(|variable| b.set(variable, only))?;
    b.branch(condition, left, right)?;
    for (block, other, from, to) in [(left, right, x, y), (right, left, y, x)] {
        b.switch_to(block)?;
        let (value, _) = (b.get(from)?, b.get(unread)?);
        b.set(to, value)?;
        write(&mut b, unread)?;
        b.branch(condition, other, done)?;
    }
    b.switch_to(done)?;
    read(&mut b, x)?;
    b.unreachable()?;
    assert_eq!(phis(&b.finish()?), []);
    Ok(())
}

#[test]
fn blocks_that_cannot_be_reached_are_left_out() -> Result<()> {
    let (mut b, _) = start()?;
    let (x, never_set) = (b.variable(WORD), b.variable(WORD));
    let (dead, _untouched, done) = (b.block(), b.block(), b.block());
    b.jump_table(&[dead, done])?;
    write(&mut b, x)?;
    b.jump(done)?;
    b.switch_to(dead)?;
    read(&mut b, never_set)?;
    write(&mut b, x)?;
    b.jump(done)?;
    b.switch_to(done)?;
    read(&mut b, x)?;
    b.unreachable()?;
    let function = b.finish()?;
    assert!(phis(&function).is_empty() && function.blocks().eq([Block(0), done.block()]));
    assert_eq!(function.jump_table(0), Some(&[done.block()][..]));
    Ok(())
}

#[test]
fn a_variable_keeps_its_bank() -> Result<()> {
    let banks = vec!["gpr".into(), "fpr".into()];
    let mut b = FunctionBuilder::new("f", Target::new(Description { banks, ..Default::default() }));
    b.set_bank(Some(Bank(0)))?;
    let x = b.variable(WORD);
    b.set_bank(Some(Bank(1)))?;
    write(&mut b, x)?;
    b.unreachable()?;
    let function = b.finish()?;
    let made =
        |inst| (function.opcode(inst), function.bank(function.results(inst).next().unwrap()));
    let expected = [(Opcode::G_CONSTANT, Some(Bank(1))), (Opcode::COPY, Some(Bank(0)))];
    assert!(function.insts().map(made).eq(expected));
    Ok(())
}

/// So many blocks that recursion would overflow the stack, and quadratic work would take minutes.
const MANY: usize = 30_000;

/// Each variable is set at the top and in one block of a long chain that can leave early, and is read
/// at the end of the chain.
#[test]
fn many_variables_live_through_a_long_chain() -> Result<()> {
    let (mut b, condition) = start()?;
    let variables: Vec<Variable> = (0..MANY).map(|_| b.variable(WORD)).collect();
    variables.iter().try_for_each(|&variable| write(&mut b, variable))?;
    let failed = b.block();
    for &variable in &variables {
        let (arm, next) = (b.block(), b.block());
        b.branch(condition, arm, next)?;
        b.switch_to(arm)?;
        write(&mut b, variable)?;
        b.branch(condition, next, failed)?;
        b.switch_to(next)?;
    }
    variables.iter().try_for_each(|&variable| read(&mut b, variable))?;
    b.unreachable()?;
    b.switch_to(failed)?;
    b.unreachable()?;
    assert_eq!(phis(&b.finish()?).len(), MANY);
    Ok(())
}

/// Their dominance frontiers have a quadratic size in all. One variable changes in the innermost, and
/// each loop has one of its own.
#[test]
fn loops_nest_deeply() -> Result<()> {
    let (mut b, condition) = start()?;
    let shared = b.variable(WORD);
    write(&mut b, shared)?;
    let loops: Vec<_> = (0..MANY).map(|_| (b.block(), b.variable(WORD))).collect();
    for &(head, own) in &loops {
        write(&mut b, own)?;
        b.jump(head)?;
        b.switch_to(head)?;
        read(&mut b, own)?;
    }
    read(&mut b, shared)?;
    write(&mut b, shared)?;
    for &(head, own) in loops.iter().rev() {
        let after = b.block();
        write(&mut b, own)?;
        b.branch(condition, head, after)?;
        b.switch_to(after)?;
    }
    b.unreachable()?;
    assert_eq!(phis(&b.finish()?).len(), 2 * MANY);
    Ok(())
}
