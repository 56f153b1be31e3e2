//! The shape of what bodies become. The corpus tests what that computes.

use super::{count, translate};
use gisel_ir::{Clause, Function, Ir, Opcode, Predecessors, Properties, TypeId};

pub(super) const SAMPLE: &str = include_str!("sample.ll");

fn function(name: &str) -> Function {
    translate(SAMPLE).unwrap().1.into_iter().find(|it| it.name() == name).unwrap()
}

#[test]
fn a_condition_of_two_parts_becomes_two_branches_and_a_rare_block_is_cold() {
    let f = function("decides");
    assert_eq!([Opcode::G_SELECT, Opcode::G_OR, Opcode::G_PHI].map(|it| count(&f, it)), [0, 0, 1]);
    let cold = Vec::from_iter(f.blocks().filter(|&block| f.is_cold(block)));
    assert!(matches!(cold[..], [rare] if Predecessors::of(&f).get(rare).len() == 2), "{cold:?}");
}

#[test]
fn all_indirect_jumps_share_one_branch_whose_edges_are_not_critical() {
    let f = function("hops");
    assert_eq!((count(&f, Opcode::G_BRINDIRECT), f.addressed_blocks().len()), (1, 2));
    for addressed in f.addressed_blocks() {
        let &[from] = Predecessors::of(&f).get(addressed.block) else { panic!() };
        assert_eq!(f.opcode(f.last_inst(from).unwrap()), Opcode::G_BRINDIRECT);
    }
}

#[test]
fn an_invoke_ends_its_block_with_its_line_and_a_tail_call_returns() {
    let f = function("catches");
    let (entry, has) =
        (f.entry().unwrap(), |inst, wanted| f.target().properties(f.opcode(inst)).contains(wanted));
    let call = f.prev_inst(f.last_inst(entry).unwrap()).unwrap();
    assert!(has(call, Properties::CALL));
    assert_eq!(f.location(call).map(|it| (it.line, it.column)), Some((12, 7)));
    assert_eq!(f.first_location().unwrap().line, 10);
    let landing = f.successors(entry).find_map(|block| f.landing(block)).unwrap();
    assert!(landing.is_cleanup && landing.clauses == [Clause::Catch(TypeId(1))]);
    assert_eq!(f.insts().filter(|&it| has(it, Properties::CALL | Properties::RETURN)).count(), 1);
}

#[test]
fn a_protected_function_checks_its_guard() {
    let f = function("guards");
    assert!(f.stack_guard().is_some() && f.named_symbols().any(|it| it.1 == "__stack_chk_fail"));
}

#[test]
fn a_file_gives_the_same_however_it_is_saved() {
    let shape = |text: &str| {
        let functions = translate(text).unwrap().1;
        Vec::from_iter(
            functions.iter().flat_map(|f| f.insts().map(|it| f.operand_list(it).to_vec())),
        )
    };
    let commented = SAMPLE.replace("{\n", "{ ; a } or a \"\n/* } */\n");
    let marked = format!("\u{feff}{}", SAMPLE.trim_end());
    for text in [SAMPLE.replace('\n', "\r\n"), SAMPLE.replace("  ", "\t"), commented, marked] {
        assert!(shape(&text) == shape(SAMPLE), "{text}");
    }
}
