//! The ways in which people and tools write the same MIR.

use crate::{FORMS, parse, rewrite, with_block};
use gisel_ir::{Block, Description, Environment, Ir, Reg, Target, Type};
use gisel_mir::{Function, Reader};
use std::io::{self, Read};

#[track_caller]
fn assert_reads_as_forms(text: &str) {
    assert_eq!(rewrite(text.as_bytes()).unwrap_or_else(|error| panic!("{error}")), FORMS);
}

/// Applies `edit` to the functions. The module passes through as it is.
fn edit_functions(edit: impl Fn(&str) -> String) -> String {
    let (module, functions) = FORMS.split_at(FORMS.find("---\nname").unwrap());
    module.to_owned() + &edit(functions)
}

#[test]
fn every_form_comes_back_byte_for_byte() {
    assert_reads_as_forms(FORMS);
}

#[test]
fn line_ends_and_a_byte_order_mark_make_no_difference() {
    assert_reads_as_forms(&FORMS.replace('\n', "\r\n"));
    assert_reads_as_forms(&format!("\u{feff}{FORMS}"));
    assert_reads_as_forms(FORMS.trim_end());
    assert_reads_as_forms(&format!("\n\n{FORMS}\n\n"));
    assert_reads_as_forms(&FORMS.replace("...\n", ""));
}

#[test]
fn comments_make_no_difference() {
    assert_reads_as_forms(&format!("# RUN: llc %s | FileCheck %s\n#\n{FORMS}# CHECK: --- \n"));
    assert_reads_as_forms(
        &FORMS.replace("---\nname", "# CHECK-LABEL: name: x\n--- # next\n# a\nname"),
    );
    assert_reads_as_forms(&edit_functions(|text| {
        text.replace("alignment:       4", "alignment:       4 # bytes\n# between keys")
            .replace("  maxAlignment:", "  # inside a map\n  maxAlignment:")
            .replace("    %half", "    ; CHECK-NEXT: [[A:%[0-9]+]]:_(s16) = \"\n\n    %half")
            .replace("= COPY $x0", "= COPY /* the first */ $x0 ; argument")
            .replace("bb.1.entry:", "bb.1.entry: ; the start")
    }));
}

#[test]
fn blanks_make_no_difference() {
    assert_reads_as_forms(
        &FORMS.replace("  maxAlignment", "\tmaxAlignment").replace("  stackP", "\tstackP"),
    );
    assert_reads_as_forms(&edit_functions(|text| text.replace('\n', " \t \n")));
    assert_reads_as_forms(&edit_functions(|text| {
        text.replace("\n    %", "\n  \t%").replace(" = ", "\t=\t")
    }));
    assert_reads_as_forms(&edit_functions(|text| {
        text.replace(" = ", "=").replace("), %min, ", "),%min , ")
    }));
}

#[test]
fn the_order_of_keys_makes_no_difference() {
    let stack = "stack:\n  - { id: 0, name: slot, size: 8, alignment: 8 }\n";
    let name = "name:            forms\n";
    let moved = FORMS.replace(stack, "").replace(name, "");
    assert_reads_as_forms(
        &moved.replace("implicit $x0\n...", &format!("implicit $x0\n{stack}{name}...")),
    );
}

#[test]
fn input_that_arrives_in_pieces_is_split_in_the_same_places() {
    struct Trickle<'a>(&'a [u8]);
    impl Read for Trickle<'_> {
        fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
            (&mut self.0).take(977).read(buffer)
        }
    }
    // The padding moves a marker across the end of the reader's first buffer, a byte at a time.
    let function = "---\nname: f\n...\n";
    for padding in (128 << 10) - 24..128 << 10 {
        let text = format!("#{}\n{function}{function}", "x".repeat(padding));
        assert_eq!(rewrite(Trickle(text.as_bytes())).unwrap(), function.repeat(2));
    }
    // Each large document reuses the memory of one before it.
    let large =
        |(letter, count)| format!("---\nname: f\nnotes: {}\n...\n", str::repeat(letter, count));
    let text = [("x", 2 << 20), ("y", 600_000), ("z", 3 << 20)].map(large).join(function);
    let text = format!("{function}{text}{function}");
    assert!(rewrite(Trickle(text.as_bytes())).unwrap() == text);
}

/// A target with the banks `gpr` and `fpr`, and the target flags `hi` and `lo`.
fn small_target() -> Target {
    let names = |names: [&str; 2]| Vec::from_iter(names.map(Into::into));
    let (banks, target_flags) = (names(["gpr", "fpr"]), names(["hi", "lo"]));
    Target::new(Description { banks, target_flags, ..Description::default() })
}

#[test]
fn a_long_list_of_registers_may_have_gaps_and_any_order() {
    let document = |ids: &[u32], classes: &[&str]| {
        let entry = |&id: &u32| {
            format!("  - {{ id: {id}, class: {} }}\n", classes[id as usize % classes.len()])
        };
        let list: String = ids.iter().map(entry).collect();
        with_block(&"G_TRAP\n".repeat(9))
            .replace("body:", &format!("registers:\n{list}body:            "))
    };
    let dense = Vec::from_iter(0..1100);
    for classes in [&["gpr", "_", "fpr"][..], &["gpr", "gpr", "_", "foreign"]] {
        for ids in [&dense[..], &[0, 1, 2, 1000, 3, 40], &[7, 0, 1]] {
            let function = Function::parse(&document(ids, classes), small_target()).unwrap();
            let mut sorted = ids.to_vec();
            sorted.sort_unstable();
            assert_eq!(function.to_string(), document(&sorted, classes));
        }
        let twice = Function::parse(&document(&[0, 1, 2, 1, 3], classes), small_target());
        assert_eq!(twice.unwrap_err().message(), "%1 is listed twice");
    }
}

#[test]
fn a_function_takes_nothing_from_similar_ones_before_it() {
    let flags = ["hi", "foreign", "lo", "strange", "hi, foreign"];
    let document = |number: usize| {
        let [first, second] = [number, number / 5].map(|at| flags[at % 5]);
        format!(
            "---\nname: f{number}\nliveins:\n  - {{ reg: '$r{}' }}\nframeInfo:\n  stackSize: {}\n\
             body:             |\n  bb.0:\n    OP target-flags({first}) &a, target-flags({second}) &b\n{}...\n",
            number % 3,
            number * number % 41,
            "    G_TRAP\n".repeat(4),
        )
    };
    let file: String = (0..100).map(document).collect();
    let mut function = Function::new(small_target());
    for (number, next) in Reader::new(file.as_bytes()).unwrap().enumerate() {
        function.read(next.unwrap()).unwrap();
        let size = (number * number % 41).to_string();
        assert_eq!(function.setting("frameInfo.stackSize"), Some(&*size));
        assert_eq!(function.to_string(), document(number));
    }
}

#[test]
fn yaml_beyond_what_llc_writes_is_understood() {
    let expected = "---
name:            f
legalized:       true
registers:
  - { id: 0, class: _ }
frameInfo:
  maxAlignment:    4
stack:
  - { id: 0, size: 4 }
body:             |
  bb.0:
    %0:_(p0) = G_FRAME_INDEX %stack.0
...
";
    let flow = r#"{ "name": f, legalized: true, registers: [{id: 0, class: _}], stack: [ { id: 0, size: 4 } ],
        frameInfo: { maxAlignment: 4 }, body: "bb.0:\n  %0(p0) = G_FRAME_INDEX %stack.0" }"#;
    let indented = "
      name: >-
        f
      legalized: !!bool true
      registers:
      - class: _
        id: 0
      frameInfo: {maxAlignment: 4}
      stack:
        - id: 0
          size: 4
      body: |-
        bb.0:
          %0(p0) = G_FRAME_INDEX %stack.0";
    assert_eq!(rewrite(flow.as_bytes()).unwrap(), expected);
    assert_eq!(rewrite(indented.as_bytes()).unwrap(), expected);
    let error = rewrite(indented.replace("%stack.0", "%stack.1").as_bytes()).unwrap_err();
    assert_eq!(error.place().unwrap().line, 14);
}

#[test]
fn a_name_may_be_quoted_or_not_ascii() {
    for (written, name) in
        [("größe", "größe"), ("'a: b'", "a: b"), (r#""\x01?f@@\"""#, "\u{1}?f@@\"")]
    {
        assert_eq!(parse(&format!("name: {written}\n")).name(), name);
    }
}

#[test]
fn named_and_huge_registers_are_numbered_after_the_others() {
    let function = parse(&with_block(
        "%x:_(s8) = G_IMPLICIT_DEF
         %2000000000:_(s16) = G_ZEXT %x
         %5:_(s32) = G_ZEXT %2000000000",
    ));
    assert_eq!(function.num_regs(), 8);
    assert_eq!([5, 6, 7].map(|reg| function.ty(Reg(reg))), [32, 8, 16].map(Type::scalar));
    assert!(function.to_string().contains("%7:_(s16) = G_ZEXT %x(s8)"));
}

#[test]
fn successors_are_inferred_where_none_are_listed() {
    let function = parse(&with_block(
        "%0:_(s1) = G_IMPLICIT_DEF
         G_BRCOND %0, %bb.3
         bb.1:
         PseudoRET
         bb.2:
         G_BR %bb.0
         bb.3:
         bb.4:
         successors:
         bb.5:",
    ));
    let successors =
        |block| function.successors(Block(block)).map(|block| block.0).collect::<Vec<_>>();
    assert_eq!(
        [0, 1, 2, 3, 4, 5].map(successors),
        [vec![1, 3], vec![], vec![0], vec![4], vec![], vec![]]
    );
}

#[test]
fn a_second_result_has_the_type_that_llc_leaves_out() {
    let lines =
        "%0:_(s8) = G_IMPLICIT_DEF\n%1:_(s8), %2:_ = G_SDIVREM %0, %0\n%3:_(s8) = G_ADD %2, %1";
    let written = rewrite(with_block(lines).as_bytes()).unwrap();
    assert!(written.contains("%1:_(s8), %2:_(s8) = G_SDIVREM %0, %0\n"), "{written}");
}

#[test]
fn a_global_is_found_after_a_body_however_that_ends() {
    for end in
        ["ret void\n  }", "ret void }", "ret { i8 } %s }", "ret void } ; {", "call void @\"{\"() }"]
    {
        for filler in 0..70 {
            let body =
                format!("    %s = insertvalue {{ i8 }} poison, i8 1, 0 {}\n", " ".repeat(filler));
            let after = "  @after = global i8 0\n".to_owned() + &"  declare void @g()\n".repeat(9);
            let text =
                format!("--- |\n  define void @f() {{\n{}    {end}\n{after}...\n", body.repeat(3));
            let reader = gisel_mir::Reader::new(text.as_bytes()).unwrap();
            assert!(reader.module().global_named("after").is_some(), "{text}");
        }
    }
}
