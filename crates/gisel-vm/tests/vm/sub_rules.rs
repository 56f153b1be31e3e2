//! Complex patterns, predicates and renderers that are written as sub-rules.

use crate::TOY;
use crate::host::{Lowering, P0, S64};
use crate::selection::source;
use gisel_bytecode::Shown;
use gisel_compiler::{Options, compile_text};
use gisel_vm::*;

const SUB_RULES: &str = r#"
def : GISubRule<"address", (ins $at), [
  (GICase (match (G_PTR_ADD $at, $base, GIInts:$c), (GIWhere "isUInt($c, 7)")),
          (apply (GIYield $base, (GIValue "$c")))),
  (GICase (match (G_PTR_ADD $at, $base, GIInts:$c)),
          (apply (GIYield (ADDI $base, (GIValue "$c & ~127")), (GIValue "$c & 127")))),
  (GICase (apply (GIYield $at, 0)))]>;
def : GISubRule<"power", (ins $c), [(GICase (match (GIWhere "isPowerOf2($c)")))]>;
def : GISubRule<"log2", (ins $c), [(GICase (apply (GIYield (GIValue "log2($c)"))))]>;
"#;

fn compiled(options: Options) -> Table {
    let text = format!("{}{SUB_RULES}", include_str!("toy.td"));
    compile_text("toy.td", &text, &options).unwrap_or_else(|error| panic!("{error}")).table
}

#[test]
fn a_file_and_a_library_both_supply_hooks() {
    let library = compiled(Options::new().library(true));
    let completed = TOY.with_sub_rules(&library, &|_| false).unwrap();
    assert_eq!(completed.rule_count(), TOY.rule_count());
    for table in [compiled(Options::new()), completed] {
        let selector = Selector::new(&table, &Features::new(), ()).unwrap();
        assert_eq!(Vec::from_iter(selector.unbound_hooks().map(|it| &*it.name)), ["shift"]);
        let select = |offset, factor| {
            let mut f = source();
            let (base, offset, factor) =
                (f.param(P0), f.constant(S64, offset), f.constant(S64, factor));
            let at = f.value(Opcode::G_PTR_ADD, P0, &[base.into(), offset.into()]);
            let loaded = f.load(S64, at);
            let product = f.binary(Opcode::G_MUL, loaded, factor);
            f.output(product);
            let mut host = Lowering::new(&f);
            selector.select(&mut host, &mut Scratch::new()).unwrap();
            let line = |it: &String| {
                let words =
                    it.split(' ').filter(|word| !word.starts_with('v') && !word.starts_with('['));
                words.take(2).collect::<Vec<_>>().join(" ")
            };
            host.lines(table.target()).iter().map(line).collect::<Vec<_>>().join("; ")
        };
        assert_eq!(select(8, 16), "LD 8; SHLI 4; FAKE_USE");
        assert_eq!(select(130, 3), "LI 3; ADDI 128; LD 2; MUL; FAKE_USE");
    }
}

#[test]
fn a_hook_that_the_host_has_stays() {
    let library = compiled(Options::new().library(true));
    let completed = TOY.with_sub_rules(&library, &|hook| hook.name == "address").unwrap();
    let mut names = Vec::from_iter(completed.hooks().iter().map(|it| &*it.name));
    names.sort();
    assert_eq!(names, ["address", "shift"]);
    assert!(TOY.with_sub_rules(&library, &|_| true).is_none());
}

#[test]
fn a_used_scratch_computes_operands_anew_from_other_constants() {
    let address = r#"def : GISubRule<"address", (ins $at), [
      (GICase (match (G_PTR_ADD $at, $inner, GIInts:$c), (G_PTR_ADD $inner, $base, GIInts:$d)),
              (apply (GIYield $base, (GIValue "($c * 3 + $d) & 127")))),
      (GICase (match (G_PTR_ADD $at, $base, GIInts:$c)),
              (apply (GIYield $base, (GIValue "$c >> 2"))))]>;"#;
    let [table, _] = inlined_both_ways("", address);
    let selector = Selector::new(&table, &Features::new(), ()).unwrap();
    let mut scratch = Scratch::new();
    let mut check = |offsets: &[i64], expected: i64| {
        let mut f = source();
        let mut at = f.param(P0);
        for &offset in offsets {
            let offset = f.constant(S64, offset);
            at = f.value(Opcode::G_PTR_ADD, P0, &[at.into(), offset.into()]);
        }
        let loaded = f.load(S64, at);
        f.output(loaded);
        let mut host = Lowering::new(&f);
        selector.select(&mut host, &mut scratch).unwrap();
        let load = &host.lines(table.target())[0];
        assert_eq!(load.split(' ').nth(3), Some(&*expected.to_string()), "{offsets:?}: {load}");
    };
    // There are more pairs than the scratch has room to remember.
    for c in -20..20 {
        check(&[c], c >> 2);
        (-20..20).for_each(|d| check(&[d, c], (c * 3 + d) & 127));
    }
}

/// `rules` as the compiler inlines `sub_rules` into them, and as a library's are.
fn inlined_both_ways(rules: &str, sub_rules: &str) -> [Table; 2] {
    let compile = |more: &str, options: Options| {
        let text = format!("{}{rules}{more}", include_str!("toy.td"));
        compile_text("toy.td", &text, &options).unwrap_or_else(|error| panic!("{error}")).table
    };
    let library = compile(sub_rules, Options::new().library(true));
    let completed = compile("", Options::new()).with_sub_rules(&library, &|_| false).unwrap();
    [compile(sub_rules, Options::new()), completed]
}

/// The listing of each variant of the rules for `root`.
fn variants(table: &Table, root: Opcode) -> Vec<String> {
    let (mut all, contents) = (Vec::new(), table.contents());
    table.for_each_rule(|rule| {
        let checks = rule.checks.iter().map(|it| Shown(it, contents).to_string());
        let actions = rule.commit.actions();
        let lines = checks.chain(actions.iter().map(|it| Shown(it, contents).to_string()));
        all.extend((rule.root() == Some(root)).then(|| Vec::from_iter(lines).join("\n")));
    });
    all
}

#[test]
fn a_case_folds_a_load_only_where_that_is_safe() {
    let rule = r#"def Loaded : ComplexHook<i64, 1, "loaded">;
        def : Pat<(xor GPR:$a, (Loaded GPR:$at)), (SUBM GPR:$a, GPR:$at)>;"#;
    let case = r#"def : GISubRule<"loaded", (ins $v), [(GICase (match (G_LOAD $v, $at)), (apply (GIYield $at)))]>;"#;
    for table in inlined_both_ways(rule, case) {
        for variant in variants(&table, Opcode::G_XOR) {
            assert!(variant.contains("IsSafeToFold inst=i1") && variant.contains("HasOneUse"));
        }
    }
}

#[test]
fn the_hooks_of_a_case_run_where_the_call_did() {
    let rule = r#"
        foreach name = ["first", "outer", "inner", "last"] in def name : ComplexHook<i64, 1, name>;
        def : GISelectRule<(match (G_SELECT i64:$d, first:$a, outer:$b, last:$c)), (apply (MAC $d, $a, $b, $c))>;"#;
    let case = r#"def : GISubRule<"outer", (ins $v), [(GICase (match (G_ABS $v, inner:$x)), (apply (GIYield $x)))]>;"#;
    for table in inlined_both_ways(rule, case) {
        let [variant] = &variants(&table, Opcode::G_SELECT)[..] else { panic!() };
        let place = |text| variant.find(text).unwrap_or_else(|| panic!("{variant}"));
        assert!(
            ["=first", "=inner", "=last", "=c0", "=c1", "=c2"].map(place).is_sorted(),
            "{variant}"
        );
    }
}

#[test]
fn a_formula_asks_about_the_instruction_that_it_is_given() {
    let rule = r#"def : GISelectRule<(match (G_STORE i64:$v, $at), (GIPredicate<"isWord">)), (apply (ST $v, $at, 0))>;"#;
    let case = r#"def : GISubRule<"isWord", (ins root:$r), [(GICase (match (GIWhere "memoryType($r) == i32")))]>;"#;
    for table in inlined_both_ways(rule, case) {
        // Its first operand is no result, and what defines that is another instruction.
        assert!(variants(&table, Opcode::G_STORE).concat().contains("memoryType(i0) == s32"));
    }
}

#[test]
fn a_hook_is_in_use_if_the_features_allow_a_rule_that_calls_it() {
    let rule = r#"let Predicates = [HasMac] in def : GISelectRule<
        (match (G_UDIV i64:$d, $a, $c), (GIPredicate<"gated"> $c)), (apply (COPY $d, $a))>;"#;
    let text = format!("{}{rule}", include_str!("toy.td"));
    let table = compile_text("toy.td", &text, &Options::new()).unwrap().table;
    for (features, count) in [("-mac", 0), ("+mac", 1)] {
        let in_use = table.hooks_in_use(&Features::parse(table.target(), features).unwrap());
        assert_eq!(in_use.iter().filter(|it| it.name == "gated").count(), count);
        assert_eq!(in_use.len(), TOY.hooks().len() + count);
    }
}
