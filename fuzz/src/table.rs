//! Any bytes behind a right checksum are refused, or are a table that is safe to show and to run.

use gisel::combine::{self, Combiner, Helpers, Machine};
use gisel::explain::{Explainer, Question};
use gisel::mir::Function;
use gisel::vm::bytecode::{encode, reseal};
use gisel::vm::{
    Args, Bind, Builder, Context, Features, HookDecl, Hooks, Opcode, Operand, Operands, Refusal,
    Scratch, Selector, Table, TableKind,
};

/// It has the names of the toy target, and something for each rule of the seeds.
const FUNCTION: &str = include_str!("table.mir");

/// Where the header has the length of each section, and where it ends.
const LENGTHS: std::ops::Range<usize> = 20..36;
const CODE: usize = 2;

/// Hooks that take whatever they are given.
struct Agreeable;

impl Bind for Agreeable {
    fn bind(&self, decl: &HookDecl) -> Option<u32> {
        (!decl.name.starts_with("unbound")).then_some(decl.results.unwrap_or(1).into())
    }
}

impl Hooks<Function> for Agreeable {
    fn predicate(&self, _: u32, _: &Context<'_, Function>, _: &Args) -> bool {
        true
    }

    fn complex(
        &self,
        results: u32,
        _: &Context<'_, Function>,
        operand: Operand,
        out: &mut Operands,
    ) -> Option<()> {
        (0..results).for_each(|at| out.push(if at == 0 { operand } else { Operand::Imm(0) }));
        Some(())
    }

    fn render(
        &self,
        _: u32,
        _: &Context<'_, Function>,
        args: &Args,
        out: &mut Operands,
    ) -> Result<(), Refusal> {
        out.push(args.operand(0).unwrap_or(Operand::Imm(0)));
        Ok(())
    }

    fn act(&self, _: u32, _: &mut Builder<'_, Function>, _: &Args) -> Result<(), Refusal> {
        Ok(())
    }
}

/// Mends the header of `input`, and loads it.
pub fn run(input: &[u8]) {
    let mut file = input.to_vec();
    // The code takes up the slack, so that a mutation may add or drop bytes there.
    if let Some(lengths) = file.get_mut(LENGTHS) {
        let lengths = lengths.as_chunks_mut::<4>().0;
        lengths[CODE] = [0; 4];
        let others = lengths.iter().map(|&length| u32::from_le_bytes(length));
        let slack = others.fold((input.len() - LENGTHS.end) as u32, u32::saturating_sub);
        lengths[CODE] = slack.to_le_bytes();
    }
    reseal(&mut file);
    // Whatever its index says, a table that is read by it selects or fails cleanly.
    if let Ok(table) = Table::from_bytes_lazily(file.clone())
        && let Ok(selector) = Selector::new(&table, &Features::new(), Agreeable)
        && let Ok(mut function) = Function::parse(FUNCTION, table.target().clone())
        && function.verify().is_ok()
    {
        _ = selector.partial(true).select(&mut function, &mut Scratch::new());
        assert_eq!(table.verify().err(), Table::from_bytes(file.clone()).err());
    }
    match Table::from_bytes(file) {
        Ok(table) => exercise(&table),
        Err(error) => assert!(error.offset() <= input.len(), "{error}"),
    }
}

/// Does all that can be done with a table.
pub(crate) fn exercise(table: &Table) {
    let sources = table.sources().ok().flatten();
    let again = Table::from_bytes(encode(table.contents(), None)).expect("it is stored wrongly");
    assert_eq!(again.contents(), table.contents());
    assert!(table.listing(sources.as_ref()).to_string().contains("rule"));
    assert!(table.graph(Opcode::G_ADD, sources.as_ref()).to_string().starts_with("digraph"));
    _ = gisel::lint::lint(table, &Agreeable);
    // It may be a library of sub-rules as well as a table that calls them.
    if let Some(inlined) = table.with_sub_rules(table, &|_| false) {
        assert!(inlined.listing(sources.as_ref()).to_string().contains("rule"));
        _ = gisel::lint::lint(&inlined, &Agreeable);
    }

    let target = table.target();
    if let Ok(emitter) = gisel::targets::emitter(table, &Features::new()) {
        for (opcode, number) in target.opcodes().zip([0, 1, -1, 4096, i64::MIN].into_iter().cycle())
        {
            let operand = |it: gisel::ir::Constraint| {
                it.class.map_or(number.into(), |_| gisel::ir::PhysReg(1).into())
            };
            _ = emitter.assemble(opcode, &Vec::from_iter(target.constraints(opcode).map(operand)));
        }
    }
    let Ok(mut function) = Function::parse(FUNCTION, target.clone()) else { return };
    if function.verify().is_err() {
        return;
    }
    let mut features = Features::new();
    _ = features.apply(target, "+fast");
    let (explainer, question) = (Explainer::new(table).ok(), Question::new().misses(2));
    if table.kind() == TableKind::Select {
        let selector = Selector::new(table, &features, Agreeable).unwrap().partial(true);
        explainer.map(|explainer| explainer.selection(&selector, &mut function.clone(), &question));
        _ = selector.select(&mut function, &mut Scratch::new());
    } else {
        let machine = Machine::new(target, &features);
        let Ok(combiner) = Combiner::new(table, machine, Helpers::library()) else { return };
        explainer.map(|it| it.combination(&combiner, &mut function.clone(), &question));
        _ = combiner.combine(&mut function, &mut combine::Scratch::new());
    }
    assert!(function.to_string().contains("body"));
}
