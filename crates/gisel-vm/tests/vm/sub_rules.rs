//! Complex patterns, predicates and renderers that are written as sub-rules.

use crate::TOY;
use crate::host::{Lowering, P0, S64};
use crate::selection::source;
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
