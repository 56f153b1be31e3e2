//! What each part of the rule language does to a function.

use crate::cases::{body, rules};

/// Combines `before` by a rule whose root is `$d`. Lines are joined by `;`.
fn rewritten(rule: &str, before: &str) -> String {
    body("f", before).summary(&rules(&format!("def r : GICombineRule<(defs root:$d), {rule}>;")))
}

#[track_caller]
fn fires(rule: &str, before: &str, after: &str) {
    assert_eq!(rewritten(rule, before), after);
}

#[track_caller]
fn stays(rule: &str, before: &str) {
    assert_eq!(rewritten(rule, before), "unchanged");
}

#[test]
fn a_name_used_twice_is_one_register_even_through_a_copy() {
    let rule = "(match (G_SUB $d, (G_ADD $x, $y), $y)), (apply (GIReplaceReg $d, $x))";
    let sum = "%s:_(s32) = G_ADD %x, %y; %c:_(s32) = COPY %y";
    fires(rule, &format!("{sum}; %d:_(s32) = G_SUB %s, %c"), "FAKE_USE %x");
    stays(rule, &format!("{sum}; %d:_(s32) = G_SUB %s, %x"));
}

#[test]
fn commuted_forms_swap_the_predicate() {
    let rule = "(match (G_ICMP $d, ICMP_ULT, $x, 0, GICommutable)), (apply (G_CONSTANT $d, 0))";
    let compare = |operands| format!("%z:_(s32) = G_CONSTANT i32 0; %d:_(s1) = G_ICMP {operands}");
    fires(rule, &compare("intpred(ult), %x, %z"), "%d = G_CONSTANT i1 false; FAKE_USE %d");
    fires(rule, &compare("intpred(ugt), %z, %x"), "%d = G_CONSTANT i1 false; FAKE_USE %d");
    stays(rule, &compare("intpred(ult), %z, %x"));
}

#[test]
fn one_use_counts_behind_a_copy_too() {
    let rule = "(match (G_FNEG $d, (G_FABS $x):$t), (GIHasOneUse $t)), (apply (G_FABS $d, $x))";
    let text = "%t:_(s32) = G_FABS %x; %c:_(s32) = COPY %t; %d:_(s32) = G_FNEG %c";
    fires(rule, text, "%d = G_FABS %x; FAKE_USE %d");
    stays(rule, &format!("{text}; FAKE_USE %t"));
    stays(rule, &format!("{text}; FAKE_USE %c"));
}

#[test]
fn the_right_result_of_an_instruction_with_several_is_matched() {
    let rule = "(match (G_UNMERGE_VALUES $lo, ?, $x), (G_ANYEXT $d, $lo), (GISameType $d, $x)),
                (apply (GIReplaceReg $d, $x))";
    let halves = "%lo:_(s16), %hi:_(s16) = G_UNMERGE_VALUES %x";
    fires(rule, &format!("{halves}; %d:_(s32) = G_ANYEXT %lo"), "FAKE_USE %x");
    stays(rule, &format!("{halves}; %d:_(s32) = G_ANYEXT %hi"));
    stays(rule, &format!("{halves}; %d:_(s64) = G_ANYEXT %lo"));
    stays(
        rule,
        "%a:_(s8), %b:_(s8), %c:_(s8), %e:_(s8) = G_UNMERGE_VALUES %x; %d:_(s32) = G_ANYEXT %a",
    );
}

#[test]
fn constants_are_tested_and_computed() {
    let rule = r#"(match (G_SHL $d, (G_SHL $x, GIConst:$a), GIConst:$b), (GICheck "$a + $b < width($x)")),
                  (apply (G_SHL $d, $x, (GITypeOf<"$b"> (GIExpr "$a + $b"))))"#;
    let twice = |by| {
        format!(
            "%k:_(s32) = G_CONSTANT i32 {by}; %t:_(s32) = G_SHL %x, %k; %d:_(s32) = G_SHL %t, %k"
        )
    };
    fires(rule, &twice(15), "%5 = G_CONSTANT i32 30; %d = G_SHL %x, %5; FAKE_USE %d");
    stays(rule, &twice(16));
    stays(rule, "%t:_(s32) = G_SHL %x, %y; %d:_(s32) = G_SHL %t, %y");
}

#[test]
fn a_computed_constant_needs_a_value_and_at_most_64_bits() {
    let rule = r#"(match (G_SDIV $d, GIConst:$a, GIConst:$b)), (apply (G_CONSTANT $d, (GIExpr "$a / $b")))"#;
    let divide = |bits, by| {
        format!(
            "%a:_(s{bits}) = G_CONSTANT i{bits} 12; %b:_(s{bits}) = G_CONSTANT i{bits} {by}; %d:_(s{bits}) = G_SDIV %a, %b"
        )
    };
    fires(rule, &divide(8, -4), "%d = G_CONSTANT i8 -3; FAKE_USE %d");
    stays(rule, &divide(8, 0));
    stays(rule, &divide(128, 4));
}

#[test]
fn flags_are_matched_and_are_dropped_unless_asked_for() {
    let rule = |flags| {
        format!(
            "(match (G_ADD $d, $x, $x, (MIFlags NoSWrap, (not NoUWrap))):$add), (apply (G_MUL $d, $x, 2{flags}))"
        )
    };
    let product = |flags| format!("%3 = G_CONSTANT i32 2; %d = {flags}G_MUL %x, %3; FAKE_USE %d");
    let sum = "%d:_(s32) = nsw G_ADD %x, %x";
    fires(&rule(""), sum, &product(""));
    fires(&rule(", (MIFlags $add)"), sum, &product("nsw "));
    fires(&rule(", (MIFlags $add, (not NoSWrap), NoUWrap)"), sum, &product("nuw "));
    stays(&rule(""), "%d:_(s32) = nuw nsw G_ADD %x, %x");
    stays(&rule(""), "%d:_(s32) = G_ADD %x, %x");
}

#[test]
fn types_are_checked_and_inferred() {
    let rule =
        "(match (G_SUB i32:$d, $x, $y)), (apply (G_XOR $t, $y, -1), (G_ADD $d, (G_ADD $x, $t), 1))";
    let after = "%3 = G_CONSTANT i32 -1; %4 = G_XOR %y, %3; %5 = G_ADD %x, %4; \
                 %6 = G_CONSTANT i32 1; %d = G_ADD %5, %6; FAKE_USE %d";
    fires(rule, "%d:_(s32) = G_SUB %x, %y", after);
    stays(rule, "%w:_(s64) = G_ZEXT %x; %d:_(s64) = G_SUB %w, %w");
}

#[test]
fn variadic_operands_are_counted_and_copied() {
    let rule = "(match (G_MERGE_VALUES $d, $first, GIVariadic<1, 2>:$rest), (GIHasOneUse $first)),
                (apply (G_MERGE_VALUES $d, $rest, $first))";
    let text = "%d:_(s96) = G_MERGE_VALUES %x, %y, %y";
    fires(rule, text, "%d = G_MERGE_VALUES %y, %y, %x; FAKE_USE %d");
    stays(rule, "%d:_(s128) = G_MERGE_VALUES %x, %y, %y, %y");
}

#[test]
fn intrinsics_are_matched_and_built() {
    let call = |name| format!(r#"(G_INTRINSIC $d, GIIntrinsic<"llvm.{name}">, $x)"#);
    let rule = format!("(match {}), (apply (GIReplaceReg $d, $x))", call("same"));
    fires(&rule, "%d:_(s32) = G_INTRINSIC intrinsic(@llvm.same), %x", "FAKE_USE %x");
    stays(&rule, "%d:_(s32) = G_INTRINSIC intrinsic(@llvm.other), %x");
}

#[test]
fn a_load_is_moved_only_where_that_is_safe() {
    let rule = "(match (G_ZEXT $d, (G_LOAD $p, GIMemFills))), (apply (G_ZEXTLOAD $d, $p))";
    let text = |between| {
        format!(
            "%p:_(p0) = COPY $p; %v:_(s8) = G_LOAD %p :: (load (s8)); {between} %d:_(s32) = G_ZEXT %v"
        )
    };
    fires(rule, &text(""), "%p = COPY $p; %d = G_ZEXTLOAD %p :: (load (s8)); FAKE_USE %d");
    stays(rule, &text("G_STORE %x, %p :: (store (s32));"));
    stays(rule, &text("FAKE_USE %v;"));
}

#[test]
fn a_volatile_load_is_not_done_twice() {
    let rule = "(match (G_ZEXT $d, (G_LOAD $p, GIMemFills))), (apply (G_ZEXTLOAD $d, $p))";
    let text =
        "%p:_(p0) = COPY $p; %v:_(s8) = G_LOAD %p :: (volatile load (s8)); %d:_(s32) = G_ZEXT %v";
    fires(rule, text, "%p = COPY $p; %d = G_ZEXTLOAD %p :: (volatile load (s8)); FAKE_USE %d");
}

#[test]
fn fragments_nest_and_keep_their_own_names() {
    let rules = rules(
        "def negated : GICombinePatFrag<(outs root:$d), (ins $x),
           [(pattern (G_SUB $d, 0, $x)), (pattern (G_XOR $t, $x, -1), (G_ADD $d, $t, 1))]>;
         def twice : GICombinePatFrag<(outs root:$d), (ins $x), [(pattern (negated $d, $t), (negated $t, $x))]>;
         def r : GICombineRule<(defs root:$d), (match (twice $d, $t)), (apply (GIReplaceReg $d, $t))>;",
    );
    let text =
        "%z:_(s32) = G_CONSTANT i32 0; %m:_(s32) = G_CONSTANT i32 -1; %o:_(s32) = G_CONSTANT i32 1;
                %a:_(s32) = G_SUB %z, %x; %b:_(s32) = G_XOR %a, %m; %d:_(s32) = G_ADD %b, %o";
    assert_eq!(body("f", text).summary(&rules), "FAKE_USE %x");
}

#[test]
fn erasing_the_root_removes_a_store() {
    let rule = "(match (G_STORE (G_IMPLICIT_DEF), $p, GIMemSimple):$d), (apply (GIEraseRoot))";
    let text = |kind| {
        format!(
            "%p:_(p0) = COPY $p; %d:_(s32) = G_IMPLICIT_DEF; G_STORE %d, %p :: ({kind}store (s32))"
        )
    };
    fires(rule, &text(""), "%d = G_IMPLICIT_DEF; FAKE_USE %d");
    stays(rule, &text("volatile "));
}

#[test]
fn a_legality_condition_counts_after_legalization() {
    let rules = rules(
        "def r : GICombineRule<(defs root:$d), (match (G_FREEZE $d, $x), (GIIsLegal G_CTPOP, $x, $x)),
                               (apply (GIReplaceReg $d, $x))>;",
    );
    assert_eq!(body("f", "%d:_(s32) = G_FREEZE %x").summary(&rules), "FAKE_USE %x");
    assert_eq!(body("f.post", "%d:_(s32) = G_FREEZE %x").summary(&rules), "unchanged");
}

#[test]
fn one_call_binds_by_its_callee_and_other_code_by_its_digest() {
    let hooks = |code: &str| {
        let rules = rules(&format!(
            "def data : GIDefMatchData<\"int\">;
             def r : GICombineRule<(defs root:$d, data:$data), (match (G_FREEZE $d, $x):$mi, [{{ {code} }}]),
                                   (apply (GIReplaceReg $d, $x))>;"
        ));
        let hook = &rules.table.hooks()[0];
        (format!("{} {:?}", hook.name, hook.params), hook.digest)
    };
    let call = hooks("return Helper.check(*${mi}, ${x}.getReg(), /*depth=*/-2, MRI, ${data});");
    assert_eq!(call, ("check [Inst, Operand, Int]".into(), None));
    let (name, digest) = hooks("return !check(${x});");
    assert_eq!((name.as_str(), digest.is_some()), ("r.match [Operand]", true));
    assert_eq!(hooks("return ! check( ${x} ) ; // spaced").1, digest);
    assert_ne!(hooks("return !check(${x}, 1);").1, digest);
    assert_eq!(hooks("return check(${x}) && other(${x});").0, "r.match [Operand]");
    assert_eq!(hooks("return check(${x}.getReg() + 1);").0, "r.match [Operand]");
}
