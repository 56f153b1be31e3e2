//! The largest input that a limit allows passes, and the next is refused with the limit's value.
//! `cargo xtask limits` runs each of these with little memory and time.

use crate::{Run, run, run_with};
use gisel::vm::bytecode::{Block, Check, Contents, Expr, Node, Slot, Tail, encode};
use gisel::vm::{HookDecl, HookKind, Table};
use gisel::{CommandLine, Streams};
use std::io::{self, Read};

/// Items from 0 to below `count`, joined by commas.
fn list(count: usize, item: impl Fn(usize) -> String) -> String {
    (0..count).map(item).collect::<Vec<_>>().join(", ")
}

fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|at| line(at) + "\n").collect()
}

fn nest(depth: usize, open: &str, core: &str, close: &str) -> String {
    [open.repeat(depth), core.into(), close.repeat(depth)].concat()
}

/// A tree of `operator` with this many leaves, as shallow as can be.
fn tree(operator: &str, leaves: std::ops::Range<usize>, leaf: &dyn Fn(usize) -> String) -> String {
    let middle = leaves.start.midpoint(leaves.end);
    match leaves.len() {
        1 => leaf(middle),
        _ => {
            let [left, right] = [leaves.start..middle, middle..leaves.end];
            format!("({operator} {}, {})", tree(operator, left, leaf), tree(operator, right, leaf))
        }
    }
}

/// Compiles `text` after a target of one register class and one bank.
fn compile(text: &str) -> Run {
    let text = format!("include \"tests/files/toy.td\"\n{text}");
    run(&["compile", "-", "-o", "-", "--list-skipped"], &text)
}

#[track_caller]
fn assert_refused(run: &Run, refusal: &str) {
    assert!(run.errors.contains(refusal), "`{refusal}` is not in {:.2000}", run.errors);
}

/// `most` is the largest size for which `text` makes what the limit allows.
#[track_caller]
fn assert_limit(most: usize, refusal: &str, text: impl Fn(usize) -> String) {
    let within = compile(&text(most));
    assert!(within.code == 0 && within.errors.is_empty(), "{:.2000}", within.errors);
    assert_refused(&compile(&text(most + 1)), refusal);
}

#[test]
fn bytes_of_a_table_or_of_standard_input() {
    for words in [&["disasm", "-"][..], &["records", "-"]] {
        let (mut input, mut errors) = (io::repeat(b' ').take((256 << 20) + 1), Vec::new());
        let mut output = io::sink();
        let streams = Streams::new(&mut input, &mut output, &mut errors);
        assert_eq!(CommandLine::new().run([&["gisel"], words].concat(), streams), 1);
        assert!(String::from_utf8(errors).unwrap().contains("the limit of 268435456 bytes"));
    }
}

#[test]
fn registers() {
    assert_refused(&compile("foreach n = 4...60000 in def R#n : Register;"), "of 60000 registers");
}

#[test]
fn opcodes() {
    let text = "let OutOperandList = (outs), InOperandList = (ins) in
        foreach n = 3...60000 in def I#n : Instruction;";
    assert_refused(&compile(text), "the limit of 60000 ");
}

#[test]
fn features() {
    let text = "foreach n = 1...60000 in def F#n : SubtargetFeature<\"f\"#n, \"HasF\"#n>;";
    assert_refused(&compile(text), "the limit of 60000 ");
}

#[test]
fn sub_register_indices() {
    assert_refused(
        &compile("foreach n = 0...60000 in def sub#n : SubRegIndex<1>;"),
        "of 60000 sub-",
    );
}

#[test]
fn register_classes() {
    // Each lacks one register, so that every set of the registers is an intersection.
    let text = "foreach n = 0...13 in def Q#n : Register;
        foreach n = 0...13 in def C#n : RegisterClass<\"\", [i64], 64,
            (sub (sequence \"Q%u\", 0, 13), !cast<Register>(\"Q\"#n))>;";
    assert_refused(&compile(text), "the limit of 8192 register classes");
}

#[test]
fn register_banks() {
    assert_limit(200, "the limit of 200 register banks", |count| {
        format!("foreach n = 2...{count} in def Z#n : RegisterBank<\"z\"#n, []>;")
    });
}

#[test]
fn levels_of_sub_registers() {
    assert_limit(64, "the limit of 64 levels of parts", |depth| {
        let level = |n| {
            format!(
                "def sub{n} : SubRegIndex<1>; def A{} : RegisterWithSubRegs<\"\", [A{}]> \
                 {{ let SubRegIndices = [sub{n}]; }}",
                999 - n,
                1000 - n
            )
        };
        format!("def A1000 : Register; {}", lines(depth, level)).replace("A1000", "Z")
    });
}

#[test]
fn parts_of_a_register() {
    assert_limit(4096, "the limit of 4096 parts", |count| {
        format!(
            "foreach n = !range({count}) in {{ def P#n : Register; def sub#n : SubRegIndex<1>; }}
            def Whole : RegisterWithSubRegs<\"\", [{}]> {{ let SubRegIndices = [{}]; }}",
            list(count, |n| format!("P{n}")),
            list(count, |n| format!("sub{n}"))
        )
    });
}

#[test]
fn hardware_modes() {
    assert_limit(256, "the limit of 256 hardware modes", |count| {
        format!("foreach n = 2...{count} in def M#n : HwMode<[HasMul]>;")
    });
}

#[test]
fn value_types() {
    let text = "foreach n = 1...513 in def t#n : VTInt<n>;";
    assert_refused(&compile(text), "the limit of 512 value types");
}

#[test]
fn operands_of_an_instruction() {
    assert_limit(255, "the limit of 255 operands", |count| {
        let inputs = list(count, |n| format!("GPR:$a{n}"));
        format!(
            "def I : Instruction {{ let OutOperandList = (outs); let InOperandList = (ins {inputs}); }}"
        )
    });
    assert_limit(254, "the limit of 255 operands", |count| {
        let inputs = list(count - 1, |n| format!("$a{n}"));
        format!(
            "def : GISelectRule<(match (G_BUILD_VECTOR $d, {inputs})), (apply (ADD $d, $a0, $a1))>;"
        )
    });
}

#[test]
fn depth_of_a_pattern() {
    assert_limit(99, "the limit of 100 levels of nesting", |depth| {
        format!("def : Pat<{}, (ADD $a, $a)>;", nest(depth, "(abs ", "GPR:$a", ")"))
    });
    assert_limit(99, "the limit of 100 levels of nesting", |depth| {
        format!("def : Pat<(abs GPR:$a), {}>;", nest(depth, "(ADD $a, ", "$a", ")"))
    });
    assert_limit(63, "deeper than the limit of 64", |depth| {
        let input = nest(depth, "(G_ABS ", "$a", ")");
        format!("def : GISelectRule<(match (G_ABS $d, {input})), (apply (ADD $d, $a, $a))>;")
    });
}

#[test]
fn instructions_that_a_rule_matches() {
    assert_limit(256, "the limit of 256 instructions", |count| {
        let input = tree("G_SUB", 0..count, &|n| format!("$a{n}"));
        format!("def : GISelectRule<(match (G_ABS $d, {input})), (apply (ADD $d, $a0, $a1))>;")
    });
    assert_limit(256, "the limit of 256 instructions", |count| {
        format!(
            "def : Pat<{}, (ADD $a0, $a1)>;",
            tree("sub", 0..count + 1, &|n| format!("GPR:$a{n}"))
        )
    });
}

#[test]
fn nodes_of_a_pattern() {
    let matched = tree("sub", 0..513, &|n| format!("GPR:$a{n}"));
    let refusal = "the limit of 1024 nodes to match";
    assert_refused(&compile(&format!("def : Pat<{matched}, (ADD $a0, $a1)>;")), refusal);
    let doubled = "!foldl((ADD $a, $a), !range(15), d, n, (ADD d, d))";
    let refusal = "the limit of 65536 nodes in a pattern";
    assert_refused(&compile(&format!("def : Pat<(abs GPR:$a), {doubled}>;")), refusal);
}

#[test]
fn variants_of_a_pattern() {
    let fragment = "def either : PatFrags<(ops node:$a), [(abs node:$a), (ctpop node:$a)]>;";
    let matched = nest(15, "(either ", "GPR:$a", ")");
    let text = format!("{fragment} def : Pat<{matched}, (ADD $a, $a)>;");
    assert_refused(&compile(&text), "the limit of 16384 variants");

    assert_limit(12, "the limit of 4096 variants", |depth| {
        let input =
            (0..depth).fold("$a".into(), |inner, n| format!("(G_SUB {inner}, {n}, GICommutable)"));
        format!("def : GISelectRule<(match (G_ABS $d, {input})), (apply (ADD $d, $a, $a))>;")
    });
}

#[test]
fn complex_patterns_in_a_rule() {
    let hook = "def C : ComplexHook<i64, 1, \"c\">;";
    let leaf = |n| format!("C:$a{n}");
    assert_limit(16, "the limit of 16 complex patterns", |count| {
        format!("{hook} def : Pat<(i64 {}), (ADD $a0, $a1)>;", tree("sub", 0..count, &leaf))
    });
    assert_limit(16, "the limit of 16 complex patterns", |count| {
        let input = tree("G_SUB", 0..count, &leaf);
        format!(
            "{hook} def : GISelectRule<(match (G_ABS $d, {input})), (apply (ADD $d, $a0, $a1))>;"
        )
    });
}

#[test]
fn temporaries_in_a_rule() {
    assert_limit(4096, "the limit of 4096 temporaries", |count| {
        format!("def : Pat<(abs GPR:$a), {}>;", tree("ADD", 0..count + 2, &|_| "$a".into()))
    });
    assert_limit(4096, "the limit of 4096 temporaries", |count| {
        let built = tree("ADD", 0..count + 1, &|_| "$a".into());
        format!("def : GISelectRule<(match (G_ABS $d, $a)), (apply (ADD $d, $a, {built}))>;")
    });
}

#[test]
fn instructions_written_in_a_rule() {
    let built = list(10_000, |_| "(ADD ?, $a, $a)".into());
    let text = format!("def : GISelectRule<(match (G_ABS $d, $a)), (apply {built})>;");
    assert_refused(&compile(&text), "the limit of 10000 instructions");
}

#[test]
fn arguments_of_a_hook() {
    assert_limit(32, "the limit of 32 arguments", |count| {
        let args = list(count, |n| n.to_string());
        format!("def : GISelectRule<(match (G_ABS $d, $a)), (apply (GIAction<\"a\"> {args}))>;")
    });
}

#[test]
fn size_of_an_expression() {
    let rule = |code: String| {
        format!(
            "def : GISelectRule<(match (G_SUB $d, $a, GIConst:$c), (GICheck \"{code}\")),
                                (apply (ADD $d, $a, $a))>;"
        )
    };
    assert_limit(47, "the limit of 48 levels", |depth| rule(nest(depth, "(", "$c", ")")));
    assert_limit(1024, "the limit of 4096 tokens", |count| {
        rule(tree("+", 0..count, &|_| "1".into()).replace("(+", "(").replace(',', "+"))
    });
    assert_limit(85, "the limit of 256 operations", |count| {
        let sum = tree("+", 2..count + 2, &|n| format!("$c * {n}"));
        rule(sum.replace("(+", "(").replace(',', "+"))
    });
}

#[test]
fn work_on_a_pattern() {
    let fragment = "def either : PatFrags<(ops node:$a), [(abs node:$a), (ctpop node:$a)]>;";
    let wide = tree("sub", 0..200, &|n| format!("GPR:$a{n}"));
    let text =
        format!("{fragment} def : Pat<{}, (ADD $a0, $a1)>;", nest(13, "(either ", &wide, ")"));
    assert_refused(&compile(&text), "the limit of 2097152 nodes in all variants");
}

#[test]
fn conditions_on_a_node() {
    let fragment =
        |n| format!("def c{} : PatFrag<(ops node:$a), (i64 (i64 (i64 (c{n} node:$a))))>;", n + 1);
    let first = "def c0 : PatFrag<(ops node:$a), (abs node:$a)>;";
    let text = format!("{first} {} def : Pat<(c34 GPR:$a), (ADD $a, $a)>;", lines(34, fragment));
    assert_refused(&compile(&text), "the limit of 100 ");
}

#[test]
fn steps_of_an_expression() {
    let doubling = |n| format!("auto f{} = [](int64_t x) {{ return f{n}(x) + f{n}(x); }};", n + 1);
    let text = format!(
        "def slow : SDNodeXForm<imm, [{{ auto f0 = [](int64_t x) {{ return x; }}; {}
            return CurDAG->getTargetConstant(f15(1), SDLoc(N), MVT::i64); }}]>;
        def LI : Instruction {{ let OutOperandList = (outs GPR:$d); let InOperandList = (ins i64imm:$c); }}
        def : Pat<(i64 imm:$c), (LI (slow $c))>;",
        lines(15, doubling).replace("[]", "[&]")
    );
    assert_refused(&compile(&text), "the limit of 100 levels or 20000 steps");
}

#[track_caller]
fn assert_table_limit(most: usize, refusal: &str, fill: impl Fn(&mut Contents, usize)) {
    let load = |size| {
        let mut contents = Contents::default();
        fill(&mut contents, size);
        Table::from_bytes(encode(&contents, None)).map(drop).map_err(|error| error.to_string())
    };
    assert_eq!(load(most), Ok(()));
    assert!(load(most + 1).unwrap_err().contains(refusal));
}

#[test]
fn pools_of_a_table() {
    assert_table_limit(65_536, "the limit of 65536 hooks", |table, count| {
        table.hooks = vec![HookDecl::new("", HookKind::Action, Vec::new()); count];
    });
    assert_table_limit(65_536, "the limit of 65536 expressions", |table, count| {
        table.exprs = vec![Expr { name: "".into(), nodes: vec![Node::Const(1)] }; count];
    });
}

#[test]
fn size_and_depth_of_a_table() {
    let alternatives = |blocks| Block { checks: [].into(), tail: Tail::Try(blocks) };
    assert_table_limit(256, "the limit of 256 nested blocks", |table, depth| {
        table.root = (0..depth).fold(Block::default(), |inner, _| alternatives(vec![inner]));
    });
    // The root and each block count as one more.
    assert_table_limit(2047, "the limit of 8388608 opcodes", |table, count| {
        let checks = vec![Check::IsImm { at: Slot::ROOT.operand(1) }; 4095].into();
        table.root = alternatives(vec![Block { checks, tail: Tail::default() }; count]);
    });
}

fn evaluate(body: &str, options: &[&str]) -> Run {
    let text = format!("name: f\nbody: |\n  bb.0:\n    {}\n", body.replace("; ", "\n    "));
    run_with(&CommandLine::new(), &[&["run", "-"], options].concat(), text.as_bytes())
}

#[test]
fn width_of_an_evaluated_value() {
    let undef = |lanes| evaluate(&format!("%0:_(<{lanes} x s1024>) = G_IMPLICIT_DEF"), &[]);
    assert_eq!(undef(1024).errors, "");
    assert_refused(&undef(1025), "the limit of 1048576 bits");
}

#[test]
fn memory_of_an_evaluated_program() {
    let body = "%0:_(s64) = G_CONSTANT i64 268435457; %1:_(p0) = G_DYN_STACKALLOC %0, 1";
    assert_refused(&evaluate(body, &[]), "the limit of 268435456 bytes");
}

#[test]
fn calls_of_an_evaluated_program() {
    let run = evaluate("PseudoCALL target-flags(riscv-call) @f", &["--target", "riscv64"]);
    assert_refused(&run, "the limit of 10000");
}

#[test]
fn trace_of_an_evaluated_program() {
    let body =
        format!("%0:_(s8) = G_CONSTANT i8 0; FAKE_USE {}; G_BR %bb.0", list(1000, |_| "%0".into()));
    assert_refused(&evaluate(&body, &[]), "the limit of 1048576 values");
}

#[test]
fn access_of_a_checked_function() {
    use gisel::check::eval::{End, Role, Settings, evaluate};
    let is_refused = |bits| {
        let load = format!("%1:_(s{bits}) = G_LOAD %0 :: (load (s{bits}), align 1)");
        let text = format!("name: f\nbody: |\n  bb.0:\n    %0:_(p0) = COPY $p\n    {load}\n");
        let function = gisel::mir::Function::parse(&text, gisel::vm::Target::default()).unwrap();
        let settings = Settings { role: Role::Original, ..Settings::default() };
        let inputs = gisel::check::Inputs::of(&function, &settings);
        (0..8).any(|seed| {
            let mut outside = inputs.sample(seed);
            let end = evaluate(&function, &[], &settings, &mut outside).end;
            matches!(end, End::Limit(text) if text.contains("the limit of 4096 bytes"))
        })
    };
    assert_eq!([8 * 4096, 8 * 4097].map(is_refused), [false, true]);
}

/// Under `cargo xtask limits`, this shows that a function holds little more than its own text.
#[test]
fn a_program_of_many_functions() {
    let functions =
        lines(20_000, |at| format!("---\nname: f{at}\nbody: |\n  bb.0:\n    RET_ReallyLR"));
    let run = run(&["run", "-", "--target", "aarch64", "--function", "f19999"], &functions);
    assert_eq!((run.code, &*run.errors), (0, ""));
}

#[test]
fn steps_of_phis() {
    let phis = lines(10, |at| format!("    %{at}:_(s8) = G_PHI %c, %bb.0"));
    let text =
        format!("name: f\nbody: |\n  bb.0:\n    %c:_(s8) = G_CONSTANT i8 1\n  bb.1:\n{phis}");
    assert_refused(&run(&["run", "-", "--max-steps", "10"], &text), "the limit of 10 steps");
    assert_eq!(run(&["run", "-", "--max-steps", "13"], &text).code, 0);
}
