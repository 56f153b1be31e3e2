//! Each fault gets its place and its cause.

use crate::{rewrite, with_block};

#[track_caller]
fn assert_refused(text: impl AsRef<[u8]>, expected: &str) {
    assert_eq!(rewrite(text.as_ref()).expect_err(expected).to_string(), expected);
}

/// Lines 5 to 9, for the line under test to use.
const VALUES: &str = "%s32:_(s32) = G_IMPLICIT_DEF
    %s64:_(s64) = G_IMPLICIT_DEF
    %p:_(p0) = G_IMPLICIT_DEF
    %v:_(<2 x s32>) = G_IMPLICIT_DEF
    %c:_(s1) = G_IMPLICIT_DEF\n";

/// Each case is a line of MIR, and under it a `^` at the fault with the message.
#[track_caller]
fn assert_lines_refused(cases: &str) {
    let lines: Vec<_> = cases.lines().filter(|line| !line.trim().is_empty()).collect();
    for case in lines.chunks(2) {
        let (indent, (caret, message)) =
            (case[0].len() - case[0].trim_start().len(), case[1].split_once("^ ").unwrap());
        let expected = format!("10:{}: {message}", caret.len() - indent + 5);
        assert_refused(with_block(&format!("{VALUES}{}", case[0])), &expected);
    }
}

#[test]
fn faults_of_syntax() {
    assert_lines_refused(
        r#"
        %0:_(s32) G_ADD %s32, %s32
                  ^ expected `=`, found `G_ADD`
        %0:_(s32) = G_ADD %s32 %s32
                               ^ expected `,` or the end of the line, found `%`
        %0:_(s32) = G_ADD %s32,
                               ^ expected an operand, found the end of the line
        %0:_(f24) = G_IMPLICIT_DEF
             ^ expected a type such as `s32`, `i32`, `f64`, `p0` or `<4 x s32>`, found `f24`
        %0:_(<0 x s8>) = G_IMPLICIT_DEF
              ^ a vector needs at least one lane
        %0:_(s32) = nws G_ADD %s32, %s32
                    ^ `nws` is not an instruction flag
        %0:_(s1) = G_ICMP intpred(oeq), %s32, %s32
                                  ^ `oeq` is not an intpred
        %0:_(s8) = G_CONSTANT i8 256
                                 ^ this value does not fit i8
        %0:_(s8) = G_CONSTANT i8 -129
                                 ^ this value does not fit i8
        %0:_(s65) = G_CONSTANT i65 36893488147419103232
                                   ^ this value does not fit i65
        %0:_(s32) = G_FCONSTANT float 0.1
                                      ^ expected a constant that this floating-point type holds exactly
        %0:_(s32) = G_LOAD %p :: (load (s32), align 3)
                                                    ^ an alignment must be a power of two
        %0:_(s32) = G_LOAD %p :: (lode (s32))
                                  ^ expected `load` or `store`, found `lode`
        $x0(s64) = COPY %s64
        ^ a physical register has no type
        INLINEASM &"nop, 0
                   ^ this quote is never closed
        BUNDLE {
               ^ instruction bundles are made after selection, and are not read
        liveins: $x0
        ^ this list must come before the block's instructions
        "#,
    );
}

#[test]
fn references_to_nothing() {
    assert_lines_refused(
        "
        G_BR %bb.7
             ^ there is no block bb.7
        bb.0:
        ^ bb.0 is defined twice
        %0:_(p0) = G_FRAME_INDEX %stack.0
                                 ^ the function's `stack:` has no entry with id 0
        %0:_(p0) = G_JUMP_TABLE %jump-table.2
                                ^ the function's `jumpTable:` has no entry with id 2
        %0:_(s32) = G_ADD %s32, %9
                                ^ %9 is never defined
        $x0 = COPY %9(s64)
                   ^ %9 is never defined
        ",
    );
    let text =
        "--- |\n  @a = global i8 0\n".to_owned() + &with_block("%0:_(p0) = G_GLOBAL_VALUE @b");
    assert_refused(text, "7:31: the IR module does not declare @b");
}

#[test]
fn operands_of_the_wrong_number_or_kind() {
    assert_lines_refused(
        "
        %0:_(s32) = G_ADD %s32
        ^ G_ADD has 2 inputs, not 1
        G_ADD %s32, %s32
        ^ G_ADD has 1 result, not 0
        %0:_(s64) = G_MERGE_VALUES
        ^ G_MERGE_VALUES has at least 1 input, not 0
        %0:_(s32) = nsw G_ADD %s32, 1
                                    ^ operand 2 of G_ADD must be a whole virtual register
        %0:_(s64) = G_ADD $x0, %s64
                          ^ operand 1 of G_ADD must be a whole virtual register
        %0:_(s32) = G_CONSTANT 7
                               ^ operand 1 of G_CONSTANT must be an integer constant, such as `i32 7`
        %0:_ = G_ADD %s32, %s32
        ^ %0 has no type, which a generic instruction needs
        %0 = COPY $x0
        ^ %0 has no type or class
        %0:_(s1) = G_ICMP floatpred(oeq), %s32, %s32
                          ^ G_ICMP needs an `intpred`
        %0:_(p0) = G_FRAME_INDEX &name
                                 ^ G_FRAME_INDEX needs a frame object
        ",
    );
}

#[test]
fn types_that_do_not_go_together() {
    assert_lines_refused(
        "
        %0:_(s32) = G_ADD %s32, %s64
                                ^ G_ADD needs one type for %0 and %s64, not s32 and s64
        %0:_(s32) = G_ADD %s32(s64), %s32
                               ^ this register had the type s32 before
        %0:_(s32) = G_ADD %s32:gpr, %s32
                               ^ this register was `_` before
        %0:_(s32) = G_LOAD %s64 :: (load (s32))
                           ^ operand 1 of G_LOAD must be a pointer, but %s64 is s64
        %0:_(s32) = G_LOAD %p
        ^ G_LOAD needs one memory access, such as `:: (load (s32))`
        %0:_(s32) = G_SEXTLOAD %p :: (load (s32))
        ^ G_SEXTLOAD needs an access narrower than its s32, not one of s32
        G_STORE %s32, %p :: (store (s64))
        ^ G_STORE needs an access no wider than its s32, not one of s64
        %0:_(s32) = G_CONSTANT i64 1
                               ^ this constant has 64 bits, but its result is s32
        %0:_(s32) = COPY %s64
        ^ COPY needs equal types, but has s32, s64
        %0:_(s32) = G_ZEXT %s32
        ^ G_ZEXT needs a result wider than its input, but has s32, s32
        %0:_(s64) = G_TRUNC %s32
        ^ G_TRUNC needs a result narrower than its input, but has s64, s32
        %0:_(s32) = G_TRUNC %p
        ^ G_TRUNC needs types other than pointers, but has s32, p0
        %0:_(s128) = G_SEXT %v
        ^ G_SEXT needs the same number of lanes throughout, but has s128, <2 x s32>
        %0:_(<2 x s32>), %1:_(s1) = G_UADDO %v, %v
        ^ G_UADDO needs the same number of lanes throughout, but has <2 x s32>, s1, <2 x s32>, <2 x s32>
        %0:_(s32) = G_FSHL %s32, %s32, %v
        ^ G_FSHL needs the same number of lanes throughout, but has s32, s32, s32, <2 x s32>
        %0:_(<2 x s32>) = G_VECREDUCE_ADD %v
        ^ G_VECREDUCE_ADD needs a scalar result, but has <2 x s32>, <2 x s32>
        %0:_(s32) = G_SEXT_INREG %s32, 32
                                       ^ G_SEXT_INREG needs a width from 1 to below its type's
        %0:_(s32) = G_BITCAST %v
        ^ G_BITCAST needs types of one width, but has s32, <2 x s32>
        %0:_(s0) = G_TRUNC %s32
        ^ G_TRUNC needs types of at least one bit
        %0:_(s32) = G_BITCAST %s32
        ^ G_BITCAST needs two different types, but has s32, s32
        %0:_(s64) = G_BITCAST %p
        ^ G_BITCAST needs two pointers or none, but has s64, p0
        %0:_(p0) = G_ADDRSPACE_CAST %p
        ^ G_ADDRSPACE_CAST needs two address spaces, but has p0, p0
        %0:_(s1) = G_BSWAP %c
        ^ G_BSWAP needs an even number of whole bytes, but has s1, s1
        %0:_(s1) = G_SCMP %s32, %s32
        ^ G_SCMP needs a result wider than a bit, but has s1, s32, s32
        %0:_(s32) = G_EXTRACT_SUBVECTOR %v, 0
        ^ G_EXTRACT_SUBVECTOR needs vectors of one element type, but has s32, <2 x s32>
        %0:_(<2 x s32>) = G_EXTRACT_SUBVECTOR %v, 2
                                                  ^ G_EXTRACT_SUBVECTOR needs an index that is a multiple of the part's lanes, and keeps it inside the whole
        %0:_(<2 x s32>) = G_INSERT_SUBVECTOR %v, %v, -2
                                                     ^ G_INSERT_SUBVECTOR needs an index that is a multiple of the part's lanes, and keeps it inside the whole
        %0:_(s128) = G_MERGE_VALUES %s32, %s32
        ^ G_MERGE_VALUES needs pieces that add up to the whole, but has s128, s32, s32
        %0:_(s16), %1:_(s16) = G_UNMERGE_VALUES %s64
        ^ G_UNMERGE_VALUES needs pieces that add up to the whole, but has s16, s16, s64
        %0:_(<3 x s32>) = G_BUILD_VECTOR %s32, %s32
        ^ G_BUILD_VECTOR needs an input of the element's type for each lane, but has <3 x s32>, s32, s32
        %0:_(s32) = G_EXTRACT %s64, 33
                                    ^ G_EXTRACT needs an offset that keeps the part inside the whole
        %0:_(<2 x s32>) = G_SHUFFLE_VECTOR %v, %v, shufflemask(0, 4)
                                                   ^ G_SHUFFLE_VECTOR needs a mask that names only lanes of its two inputs
        %0:_(<vscale x 2 x s32>) = G_SHUFFLE_VECTOR %0, %0, shufflemask(1, 0)
                                                            ^ G_SHUFFLE_VECTOR needs a mask of 0 and undef for a scalable vector
        ",
    );
}

#[test]
fn breaches_of_ssa_form() {
    let refused =
        |lines: &str, expected| assert_refused(with_block(&format!("{VALUES}{lines}")), expected);
    let diamond = "G_BRCOND %c, %bb.2\n bb.1:\n %0:_(s32) = COPY %s32\n bb.2:\n";
    refused("%0:_(s1) = CFI_INSTRUCTION undefined $w0", "10:5: CFI_INSTRUCTION has no results");
    refused(
        "%0:_(<vscale x 2 x s32>) = G_BUILD_VECTOR %s32, %s32",
        "10:5: G_BUILD_VECTOR needs scalable vectors throughout or none, but has \
         <vscale x 2 x s32>, s32, s32",
    );
    refused("%s32 = G_IMPLICIT_DEF", "10:5: %s32 is already defined at line 5");
    refused("%0:_(s32) = G_ADD %0, %s32", "10:23: %0 is used before its definition at line 10");
    refused("G_BR %bb.0\n $w0 = COPY %s32", "11:5: COPY comes after G_BR, which ends its block");
    refused(
        "G_BRCOND %c, %bb.0\n G_BRCOND %c, %bb.0",
        "11:5: G_BRCOND comes after G_BRCOND, which ends its block",
    );
    refused(
        "bb.1:\n successors: %bb.1\n G_BR %bb.0",
        "12:10: bb.0 is not among the successors of bb.1",
    );
    refused(
        "%0:_(s32) = G_PHI",
        "10:5: a phi must come before the other instructions of its block",
    );
    for (line, expected) in [
        (
            "$w0 = COPY %0",
            "14:16: bb.2 can be reached without passing the definition of %0 at line 12",
        ),
        ("%1:_(s32) = G_PHI %0, %bb.1", "14:5: this phi has no value for its predecessor bb.0"),
        ("%1:_(s32) = G_PHI %0, %bb.1, %0, %bb.2", "14:38: bb.2 is not a predecessor of bb.2"),
        ("%1:_(s32) = G_PHI %0, %bb.1, %s64, %bb.0", "14:34: this phi is s32, but %s64 is s64"),
        (
            "%1:_(s32) = G_PHI %0, %bb.1, %s32",
            "14:34: a phi takes pairs of a virtual register and a block",
        ),
        (
            "%1:_(s32) = G_PHI %0, %bb.1, %0, %bb.0",
            "14:34: bb.0 can be reached without passing the definition of %0 at line 12",
        ),
    ] {
        refused(&format!("{diamond}{line}"), expected);
    }
}

#[test]
fn a_listed_register_is_held_to_its_entry() {
    let listed = |lines: &str| {
        with_block(lines).replace("body:", "registers:\n  - { id: 0, class: gpr }\nbody:")
    };
    assert_refused(listed("%0:gpr64 = OP"), "7:8: this register was `gpr` before");
    assert_refused(listed("%0:gp = OP"), "7:8: this register was `gpr` before");
    assert_refused(
        listed("%0:gpr(s8) = OP\nOP %0(p0)"),
        "8:11: this register had the type s8 before",
    );
    assert_refused(listed("%0 = OP\n%0 = OP"), "8:5: %0 is already defined at line 7");
    assert_refused(listed("%0, = OP"), "7:9: expected a register, found `=`");
}

#[test]
fn faults_outside_the_body() {
    assert_refused("# nothing\n", "the input holds no MIR");
    assert_refused("; ModuleID = 'a.c'\ndefine void @f() {\n", "1:1: this is LLVM IR, not MIR");
    assert_refused(
        "--- |\r...\r",
        "the input's lines end in a carriage return alone; save it with line feeds",
    );
    assert_refused(b"BC\xc0\xde5", "this is LLVM bitcode, not MIR");
    assert_refused(b"---\nname: caf\xe9\n", "2:10: the text is not UTF-8");
    assert_refused(
        "just words\n",
        "1:1: expected a function: a map with the keys `name` and `body`",
    );
    assert_refused(
        "--- |\ndefine void @f()\n",
        "2:1: expected `---` or an indented line of LLVM IR, found `define`",
    );
    assert_refused("---\nlegalized: true\n", "2:1: this function has no `name`");
    assert_refused(
        "--- |\n  define void @g() {\n---\nname: f\n",
        "4:7: the IR module does not define \"f\"",
    );
    assert_refused("name: f\nname: g\n", "2:1: `name` is given twice");
    assert_refused("-a: b\nname: f\n", "1:1: this key must start with a letter");
    assert_refused(
        "name: f\n...\nname: g\n",
        "3:1: expected `---` before the next function, found `name`",
    );
    assert_refused(
        "name: f\nlegalized: maybe\n",
        "2:12: expected `true` or `false` for `legalized`",
    );
    assert_refused("name: f\nstack:\n  - { size: 4 }\n", "3:7: this entry lacks `id`");
    assert_refused("name: &n f\nstack: *n\n", "2:8: MIR has no YAML aliases; write the value out");
    assert_refused(
        "name: f\nbody: |\n  G_TRAP\n",
        "3:3: expected a block, such as `bb.0:`, found `G_TRAP`",
    );
    assert_refused(
        "name: f\nregisters:\n  - { id: 0, class: _ }\n  - { id: 0, class: _ }\n",
        "4:21: %0 is listed twice",
    );
    assert_refused(
        "name: f\nregisters:\n  - { id: 0, class: a/b }\n",
        "3:21: the name of a class or a bank must be one word",
    );
    let unclosed = rewrite("name: f\nstack:\n  - { id: 0\nbody: |\n".as_bytes()).unwrap_err();
    assert!(unclosed.message().starts_with("this is not YAML"), "{unclosed}");
}
