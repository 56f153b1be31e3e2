//! Formulas, variables, lists and sub-rules, each by what it does to a function.

use crate::cases::{body, rules};
use gisel_compiler::{Options, compile_text};

/// Combines `before` by a rule of one case, after `defs`.
fn rewritten(defs: &str, case: &str, before: &str) -> String {
    body("f", before).summary(&rules(&format!("{defs}\ndef r : GIRule<[(GICase {case})]>;")))
}

fn refusal(text: &str) -> String {
    let text = format!("include \"prelude/Prelude.td\"\n{text}");
    compile_text("rules.td", &text, &Options::new().combiner("")).unwrap_err().to_string()
}

/// The 128-bit constant that `formula` gives, where `$c` is `constant`.
fn value(formula: &str, constant: &str) -> Option<i128> {
    let case = format!(
        r#"(match (G_FREEZE $t, $c), (G_ANYEXT $d, $t)), (apply (G_CONSTANT $d, (GIValue "{formula}")))"#
    );
    let ty = constant.split(' ').next().unwrap().replace('i', "s");
    let before = format!(
        "%c:_({ty}) = G_CONSTANT {constant}; %t:_({ty}) = G_FREEZE %c; %d:_(s128) = G_ANYEXT %t"
    );
    let after = rewritten("", &case, &before);
    after
        .strip_prefix("%d = G_CONSTANT i128 ")
        .map(|it| it.split(';').next().unwrap().parse().unwrap())
}

#[test]
fn numbers_do_not_wrap() {
    assert_eq!(value("$c + 1", "i8 127"), Some(128));
    assert_eq!(value("unsigned($c)", "i8 -1"), Some(255));
    assert_eq!(value("unsigned($c) * unsigned($c) >> 64", "i64 -1"), Some((1 << 64) - 2));
    assert_eq!(value("log2(unsigned($c))", "i100 -1"), Some(99));
    assert_eq!(value("mask(width($c)) - 0xffffffffffffffff", "i65 0"), Some(1 << 64));
    assert_eq!(value("-7 / 2 * 10 + -7 % 2 + (-7 >> 1) * 100", "i8 0"), Some(-431));
    assert_eq!(value("reverseBits($c, 8) + swapBytes(0x100, 16) + clmul(3, 3)", "i8 1"), Some(134));
}

#[test]
fn a_formula_without_a_value_stops_its_rule() {
    for formula in ["1 / $c", "ctz($c)", "log2($c)", "1 << $c - 1", "1 << 65 + $c"] {
        assert_eq!(value(formula, "i8 0"), None, "{formula}");
    }
    assert_eq!(value("$c == 0 || 1 / $c", "i8 0"), Some(1));
    assert_eq!(value("hasValue(1 / $c) ? 1 : 2", "i8 0"), Some(2));
    assert_eq!(value("(true || 1 / $c) + (false && 1 / $c)", "i8 0"), Some(1));
}

#[test]
fn predicates_are_numbers() {
    use gisel_vm::Predicate;
    for &predicate in Predicate::ALL {
        let number = format!("i8 {}", predicate as u8);
        let both = predicate.inverse() as i128 * 100 + predicate.swapped() as i128;
        assert_eq!(value("inverse($c) * 100 + swapped($c)", &number), Some(both));
        let holds = |order| gisel_vm::ir::int::holds(predicate, order).map(i128::from);
        if let [Some(less), Some(equal), Some(greater)] = [0, 1, 2].map(|it| holds(it.cmp(&1))) {
            let formula = "holds($c, 0, 1) * 4 + holds($c, 1, 1) * 2 + holds($c, 2, 1)";
            assert_eq!(value(formula, &number), Some(less * 4 + equal * 2 + greater));
        }
    }
}

#[test]
fn floats_are_their_encodings() {
    assert_eq!(value("fp(-1.5, i32)", "i8 0"), Some((-1.5_f32).to_bits().into()));
    assert_eq!(value("fp(0.25, i64)", "i8 0"), Some(0.25_f64.to_bits().into()));
    assert_eq!(value("fp(-0.0, i16)", "i8 0"), Some(0x8000));
    let case = r#"(match (G_FMUL $d, $x, GIFloats:$c), (GIWhere "floatBits($c) == fp(2.0, $c)")),
                  (apply (G_FCONSTANT $half, (GIValue "fp(0.5, $c)")), (G_FDIV $d, $x, $half))"#;
    let product = |by| format!("%c:_(s32) = G_FCONSTANT float {by}; %d:_(s32) = G_FMUL %x, %c");
    assert!(
        rewritten("", case, &product("2.0"))
            .contains("G_FCONSTANT float 5.000000e-01; %d = G_FDIV")
    );
    assert_eq!(rewritten("", case, &product("3.0")), "unchanged");
}

fn product_by(lanes: [i32; 2]) -> String {
    format!(
        "%v:_(<2 x s32>) = G_BUILD_VECTOR %x, %y; %a:_(s32) = G_CONSTANT i32 {}; %b:_(s32) = G_CONSTANT i32 {};
         %c:_(<2 x s32>) = G_BUILD_VECTOR %a, %b; %d:_(<2 x s32>) = nsw nuw G_MUL %v, %c",
        lanes[0], lanes[1]
    )
}

#[test]
fn each_lane_has_its_own_value_and_flags_need_them_all() {
    let case = r#"(match (G_MUL $d, $x, GIInts:$c), (GILet $by, "log2(unsigned($c))"), (GIWhere "isPowerOf2(unsigned($c))")),
                  (apply (G_SHL $d, $x, GITypeOf<"$c">:$by, (GIKeepFlags $d, NoUWrap), (GIKeepFlags $d, NoSWrap, "$c > 0")))"#;
    let shifted = rewritten("", case, &product_by([8, 32]));
    assert!(
        ["i32 3;", "i32 5;", "nuw nsw G_SHL"].iter().all(|it| shifted.contains(it)),
        "{shifted}"
    );
    assert!(rewritten("", case, &product_by([8, i32::MIN])).contains("= nuw G_SHL"));
    assert_eq!(rewritten("", case, &product_by([8, 9])), "unchanged");
    let some = r#"(match (G_MUL $d, $x, $c), (GIWhere "any($c == 9) && at($c, 0) == 8")), (apply (GIReplaceReg $d, $x))"#;
    assert_ne!(rewritten("", some, &product_by([8, 9])), "unchanged");
    assert_eq!(rewritten("", some, &product_by([9, 8])), "unchanged");
}

#[test]
fn analyses_are_conditions() {
    let case =
        r#"(match (G_ABS $d, $x), (GIWhere "minSigned($x) >= 0")), (apply (GIReplaceReg $d, $x))"#;
    let of = |shift| {
        format!("%k:_(s32) = G_CONSTANT i32 1; %t:_(s32) = {shift} %x, %k; %d:_(s32) = G_ABS %t")
    };
    assert!(rewritten("", case, &of("G_LSHR")).ends_with("FAKE_USE %t"));
    assert_eq!(rewritten("", case, &of("G_ASHR")), "unchanged");
}

#[test]
fn a_variable_is_one_opcode_throughout_and_another_may_go_with_it() {
    let defs = "def Op : GIOpcodes<[G_SMIN, G_UMIN]>; def Dual : GIOpcodes<[G_SMAX, G_UMAX], Op>;";
    let case = "(match (Op $d, (Op $x, $y), ?)), (apply (Dual $d, $x, $y))";
    let twice = |inner, outer| format!("%t:_(s32) = {inner} %x, %y; %d:_(s32) = {outer} %t, %y");
    assert_eq!(
        rewritten(defs, case, &twice("G_UMIN", "G_UMIN")),
        "%d = G_UMAX %x, %y; FAKE_USE %d"
    );
    assert_eq!(
        rewritten(defs, case, &twice("G_SMIN", "G_SMIN")),
        "%d = G_SMAX %x, %y; FAKE_USE %d"
    );
    assert_eq!(rewritten(defs, case, &twice("G_SMIN", "G_UMIN")), "unchanged");
}

#[test]
fn types_are_computed() {
    let case = r#"(match (G_UMULH $d, $x, $y)),
        (apply (G_MUL GIType<"doubled($x)">:$p, (G_ZEXT $x), (G_ZEXT $y)),
               (G_UNMERGE_VALUES ?, $d, $p))"#;
    let outcome = body("f", "%d:_(s32) = G_UMULH %x, %y")
        .combine(&rules(&format!("def r : GIRule<[(GICase {case})]>;")), None);
    assert_eq!(outcome.function.to_string().matches("(s64) = G_").count(), 3);
}

#[test]
fn a_step_is_done_for_each_element_of_a_list() {
    let scalarize = r#"(match (G_ADD $d, $x, $y), (GIWhere "isVector($d)")),
        (apply (G_UNMERGE_VALUES (GIElementOf<"$x"> GIList<"lanes($x)">:$xs), $x),
               (G_EXTRACT_VECTOR_ELT (GIElementOf<"$y"> GIList<"lanes($y)">:$ys), $y, (i64 (GIValue "index"))),
               (G_BUILD_VECTOR $d, (G_ADD $xs, $ys)))"#;
    let sum = "%v:_(<3 x s32>) = G_BUILD_VECTOR %x, %y, %x; %d:_(<3 x s32>) = G_ADD %v, %v";
    let after = rewritten("", scalarize, sum);
    assert_eq!(
        ["G_ADD", "G_EXTRACT", "G_UNMERGE", "i64 2"].map(|it| after.matches(it).count()),
        [3, 3, 1, 1],
        "{after}"
    );

    let forward =
        "(match (G_UNMERGE_VALUES GIVariadic<>:$parts, (G_BUILD_VECTOR GIVariadic<>:$lanes))),
                   (apply (GIReplaceReg $parts, $lanes))";
    let vector = "%v:_(<4 x s32>) = G_BUILD_VECTOR %x, %y, %y, %x";
    let split = format!(
        "{vector}; %a:_(s32), %d:_(s32), %b:_(s32), %c:_(s32) = G_UNMERGE_VALUES %v; FAKE_USE %c"
    );
    assert_eq!(rewritten("", forward, &split), "FAKE_USE %x; FAKE_USE %y");
    let halves = format!("{vector}; %a:_(<2 x s32>), %d:_(<2 x s32>) = G_UNMERGE_VALUES %v");
    assert_eq!(rewritten("", forward, &halves), "unchanged");

    let pick = r#"(match (G_EXTRACT_VECTOR_ELT $d, (G_BUILD_VECTOR GIVariadic<>:$lanes), $i)),
                  (apply (GIReplaceReg $d, (GINth $lanes, "$i")))"#;
    let lane = |at| {
        format!(
            "{vector}; %i:_(s64) = G_CONSTANT i64 {at}; %d:_(s32) = G_EXTRACT_VECTOR_ELT %v, %i"
        )
    };
    assert_eq!(
        [3, 2, 4].map(|at| rewritten("", pick, &lane(at))),
        ["FAKE_USE %x", "FAKE_USE %y", "unchanged"]
    );
}

#[test]
fn a_fragment_in_apply_chooses_what_to_build() {
    let defs = r#"def Frozen : GICombinePatFrag<(outs $out), (ins $x), [
        (pattern (GIWhere "isDefined($x)"), (GIReplaceReg $out, $x)), (pattern (G_FREEZE $out, $x))]>;"#;
    let case = "(match (G_SHL $d, $x, 1)), (apply (G_ADD $d, (Frozen $x):$f, $f))";
    let doubled = |of| format!("%k:_(s32) = G_CONSTANT i32 1; %d:_(s32) = G_SHL {of}, %k");
    assert_eq!(
        rewritten(defs, case, &doubled("%x")),
        "%4 = G_FREEZE %x; %d = G_ADD %4, %4; FAKE_USE %d"
    );
    assert!(rewritten(defs, case, &doubled("%k")).contains("%d = G_ADD %k, %k"));
}

#[test]
fn a_sub_rule_stands_for_a_hook() {
    let defs = r#"
        def : GIDefine<"isOdd(c)", "c % 2 != 0">;
        def : GISubRule<"isScaled", (ins $v, $by), [(GICase (match (G_SHL $v, ?, $n), (GIWhere "$n == $by && isOdd($n)")))]>;
        def : GISubRule<"unscaled", (ins $v), [(GICase (match (G_SHL $v, $x, ?)), (apply (GIYield $x)))]>;"#;
    let case = |by| {
        format!(
            r#"(match (G_CTPOP $d, $v), (GIPredicate<"isScaled"> $v, {by})), (apply (G_ABS $d, (GIRenderer<"unscaled"> $v)))"#
        )
    };
    let count = |by| {
        format!("%k:_(s32) = G_CONSTANT i32 {by}; %t:_(s32) = G_SHL %x, %k; %d:_(s32) = G_CTPOP %t")
    };
    assert_eq!(rewritten(defs, &case(3), &count(3)), "%d = G_ABS %x; FAKE_USE %d");
    assert_eq!(rewritten(defs, &case(3), &count(5)), "unchanged");
    assert_eq!(rewritten(defs, &case(4), &count(4)), "unchanged");
}

#[test]
fn a_helper_of_the_library_reads_the_operand_that_it_is_given() {
    let fires = |helper: &str, root: &str, at: u32, before: &str| {
        let rule = format!(
            r#"def r : GICombineRule<(defs root:$i), (match {root}:$i, (GIPredicate<"{helper}"> $i, {at})),
                 (apply (GIAction<"replaceSingleDefInstWithOperand"> $i, 2))>;"#
        );
        body("f", before).summary(&rules(&rule)) != "unchanged"
    };
    let shift = |by| format!("%k:_(s32) = G_CONSTANT i32 {by}; %d:_(s32) = G_SHL %x, %k");
    assert!(fires("matchConstantLargerBitWidth", "(G_SHL ?, ?, ?)", 2, &shift(32)));
    assert!(!fires("matchConstantLargerBitWidth", "(G_SHL ?, ?, ?)", 2, &shift(31)));
    let sum = |carry| {
        format!("%k:_(s1) = G_CONSTANT i1 {carry}; %d:_(s32), %c:_(s1) = G_UADDE %x, %x, %k")
    };
    assert!(fires("matchOperandIsZero", "(G_UADDE ?, ?, ?, ?, ?)", 4, &sum("false")));
    assert!(!fires("matchOperandIsZero", "(G_UADDE ?, ?, ?, ?, ?)", 4, &sum("true")));
}

#[test]
fn mistakes_are_named() {
    let with = |condition| {
        format!(
            r#"def r : GIRule<[(GICase (match (G_ABS $d, $x), (GIWhere "{condition}")), (apply (GIReplaceReg $d, $x)))]>;"#
        )
    };
    for (text, wanted) in [
        (with("knownZeroes($x)"), "did you mean `knownZeros`?"),
        (with("min($x)"), "`min` does not take these 1 arguments"),
        (with("$z > 0"), "`$z` is not in `match`"),
        (with("type($x) + 1"), "is given for a number"),
        (with("($x"), "it ends too soon"),
        (with("x > 0"), "did you mean `$x`?"),
        (with("isInt<12>($x)"), "all its arguments go in round brackets"),
        (with("type($x) == s32"), "as in `i32` or `v4i32`"),
        (with("$x == 0x10000000000000000"), "more than 64 bits"),
        (with("$x == 010"), "there are no octal numbers"),
        (with("fp(2, $x)"), "with a point"),
        (with("any(any($x))"), "may not stand within"),
        (with("f(1)") + r#"def : GIDefine<"f(a)", "f(a)">;"#, "uses itself"),
        (
            r#"def : GISubRule<"again", (ins $v), [(GICase (match (GIPredicate<"again"> $v)))]>;
               def r : GIRule<[(GICase (match (G_ABS $d, $x), (GIPredicate<"again"> $x)), (apply (GIReplaceReg $d, $x)))]>;"#.into(),
            "call themselves",
        ),
    ] {
        assert!(refusal(&text).contains(wanted), "{}", refusal(&text));
    }
}

#[test]
fn index_has_its_lanes_from_any_part_of_a_condition() {
    let case = r#"(match (G_MUL $d, $x, $c), (GIWhere "$c > 0 && index < 2")), (apply (GIReplaceReg $d, $x))"#;
    assert_ne!(rewritten("", case, &product_by([8, 9])), "unchanged");
    let alone = case.replace("$c > 0 && ", "");
    assert!(refusal(&format!("def r : GIRule<[(GICase {alone})]>;")).contains("reads `index`"));
}

#[test]
fn a_function_spends_only_so_much_on_lists() {
    let case = |count| {
        format!(
            r#"(match (G_ABS $d, $x)),
               (apply (G_FREEZE (GITypeOf<"$x"> GIList<"{count}">:$all), $x), (GIReplaceReg $d, $x))"#
        )
    };
    let outcome = |count: u64| {
        let rules = rules(&format!("def r : GIRule<[(GICase {})]>;", case(count)));
        let outcome = body("f", "%d:_(s32) = G_ABS %x").combine(&rules, None);
        (outcome.fired.len(), outcome.rejections)
    };
    assert_eq!(outcome(100), (1, vec![]));
    assert_eq!(outcome(1 << 31), (0, vec![gisel_combine::Rejection::Spent]));
}
