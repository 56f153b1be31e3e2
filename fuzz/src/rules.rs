//! The decision tree finds the rules that trying each in turn does: the same ones, in the same
//! order, with the same operands. So do lazy linking and the caches, however small, in selection and
//! in combining.

mod function;
mod patterns;

use gisel::combine::{self, Combiner, Helpers, Machine};
use gisel::compiler::{Options, compile_text};
use gisel::mir::Function;
use gisel::vm::{Features, HookSet, Inst, Ir, Operand, Scratch, Selector, Table};
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

/// A stream of small choices, which gives 0 once it has run out.
struct Choices<'a>(std::slice::Iter<'a, u8>);

impl Choices<'_> {
    fn below(&mut self, bound: usize) -> usize {
        usize::from(self.0.next().copied().unwrap_or(0)) % bound
    }

    fn of<T: Copy>(&mut self, all: &[T]) -> T {
        all[self.below(all.len())]
    }
}

/// Few alternatives make rules overlap, and match often.
const OPCODES: &[&str] =
    &["G_ADD", "G_ADD", "G_SUB", "G_SHL", "G_CONSTANT", "G_ICMP", "G_LOAD", "G_SELECT", "COPY"];
const WIDTHS: &[u32] = &[64, 64, 32];
const VALUES: &[i64] = &[0, 1, -2, 2, 1000];
const PREDICATES: &[&str] = &["eq", "slt", "sgt", "ugt"];

/// What a selection did.
#[derive(Debug, PartialEq)]
pub struct Course {
    /// The root, and the arguments of the action, for each rule that matched and only said so.
    pub matches: Vec<(Inst, Vec<Operand>)>,
    /// The rank of each rule that is off and might have won, and where.
    passed_over: BTreeMap<u32, Inst>,
    result: Result<String, String>,
}

fn select(table: &Table, function: &str, mut scratch: Scratch) -> Course {
    let matches = Arc::new(Mutex::new(Vec::new()));
    let mut hooks = HookSet::<Function, _>::new(matches.clone());
    hooks.add_predicate("odd", |_, _, args| args.reg(0).is_some_and(|reg| reg.0 % 2 == 1));
    hooks.add_complex("most", |_, _, operand, out| {
        out.push(operand);
        operand.reg().filter(|reg| reg.0 % 4 != 0).map(drop)
    });
    // A refusal goes on to the next rule, so that the losers are compared too.
    hooks.add_action("note", |matches, builder, args| {
        let args = (0..args.len()).filter_map(|at| args.operand(at)).collect();
        matches.lock().unwrap().push((builder.context().root(), args));
        Err("noted".into())
    });
    let features = Features::parse(table.target(), "+on").unwrap();
    let selector = Selector::new(table, &features, hooks).unwrap().partial(true);

    let mut function = Function::parse(function, table.target().clone()).unwrap();
    function.verify().unwrap();
    let sources = table.sources().unwrap().unwrap();
    let result = selector.select(&mut function, &mut scratch);
    let ranked = |&(rule, inst)| (sources.rule(rule).unwrap().rank, inst);
    Course {
        matches: std::mem::take(&mut matches.lock().unwrap()),
        passed_over: scratch.passed_over().iter().map(ranked).collect(),
        result: result.map(|_| function.to_string()).map_err(|error| format!("{:?}", error.inst)),
    }
}

fn combine(table: &Table, function: &str, mut scratch: combine::Scratch) -> Course {
    let (matches, mut helpers) = (Arc::new(Mutex::new(Vec::new())), Helpers::new());
    helpers.add("odd", |_, args| args.reg(0).filter(|reg| reg.0 % 2 == 1).map(drop));
    let notes = matches.clone();
    helpers.add("note", move |cx, args| {
        let args = (0..args.len()).filter_map(|at| args.operand(at));
        // A root that is built from a template keeps its number, so its result stands for it.
        notes.lock().unwrap().push((Inst(cx.operand(cx.root(), 0)?.reg()?.0), args.collect()));
        None
    });
    let features = Features::parse(table.target(), "+on").unwrap();
    let combiner = Combiner::new(table, Machine::new(table.target(), &features), helpers).unwrap();

    // Only a function without banks takes templates.
    let function = function.replace(":ints(", ":_(").replace(":floats(", ":_(");
    let mut function = Function::parse(&function, table.target().clone()).unwrap();
    let result = combiner.combine(&mut function, &mut scratch);
    let sources = table.sources().unwrap().unwrap();
    let ranked = |&rule| (sources.rule(rule).unwrap().rank, Inst(0));
    Course {
        matches: std::mem::take(&mut matches.lock().unwrap()),
        passed_over: scratch.passed_over().iter().map(ranked).collect(),
        result: result.map(|stats| format!("{stats:?}\n{function}")).map_err(|it| it.to_string()),
    }
}

/// The first third of `input` chooses a function, and the rest the rules. It gives what selection did, and
/// what combining did.
pub fn compare(input: &[u8]) -> [Course; 2] {
    let (first, rest) = input.split_at(input.len() / 3);
    let function = &function::text(&mut Choices(first.iter()));
    [false, true].map(|combines| {
        let rules = patterns::text(&mut Choices(rest.iter()), combines);
        let options = if combines { Options::new().combiner("Rules") } else { Options::new() };
        let [optimized, plain] = [true, false].map(|optimize| {
            let compiled = compile_text("rules.td", &rules, &options.clone().optimize(optimize));
            compiled.unwrap_or_else(|error| panic!("{}", error.render(false))).table
        });
        let lazy = Table::from_bytes_lazily(optimized.as_bytes().to_vec()).unwrap();
        let run = |table, capacity| match combines {
            true => combine(table, function, combine::Scratch::with_cache_capacity(capacity)),
            false => select(table, function, Scratch::with_cache_capacity(capacity)),
        };
        let plain = run(&plain, 0);
        for (table, capacity) in [(&optimized, usize::MAX), (&lazy, usize::MAX), (&lazy, 4)] {
            let found = run(table, capacity);
            assert!(
                found == plain,
                "{rules}\n{function}\nwith {capacity}: {found:?}\nplain: {plain:?}"
            );
        }
        plain
    })
}

/// As [`compare`].
pub fn run(input: &[u8]) {
    compare(input);
}
