//! Embedded C++ has the meaning that a C++ compiler gives it, or is not compiled.

use gisel_bytecode::Inputs;
use gisel_compiler::Model;
use gisel_compiler::Options;
use gisel_compiler::cxx::{Subject, Subtarget, predicate, transform};
use gisel_ir::Feature;

struct Constant(i64);

impl Inputs for Constant {
    fn value(&self, _: u8) -> Option<i64> {
        Some(self.0)
    }

    fn has(&self, _: Feature) -> bool {
        false
    }
}

/// What the statements return where `int64_t X` and `APInt A` are -5, or why they do not compile.
fn outcome(statements: &str) -> Result<Option<i64>, String> {
    let code = format!("int64_t X = N->getSExtValue(); APInt A = N->getAPIntValue(); {statements}");
    let expr = transform("t", &code, Subject::IntNode, Some("i64"), &Subtarget::default());
    expr.map(|expr| expr.evaluate(&Constant(-5))).map_err(|why| why.to_string())
}

#[test]
fn code_has_the_meaning_of_cxx() {
    for (code, expected) in [
        ("const int64_t &R = X; X = 9; X = R; return X;", 9),
        ("const auto &R = X; const auto &S = R; X = 9; return S;", 9),
        ("int V = 1; const int32_t &R = V; V++; return R;", 2),
        ("const APInt &R = A; A += 3; return R.getSExtValue();", -2),
        ("const int &R = X; X = 9; return R;", -5),
        ("const uint64_t &R = X; X = 9; return R;", -5),
        ("const int64_t &R = +X, S = X; X = 9; return R + S;", -10),
        ("const int64_t &R = X; { int64_t X = 1; X++; return R; }", -5),
        ("const int64_t &R = X ? X : X; int V = 1; V++; return R + V;", -3),
        ("auto F = [&]() { return X; }; X = 9; { int X = 1; return F(); }", 9),
        ("auto abs = [](int64_t V) { return 7; }; return std::abs(X);", 5),
        ("return INT64_C(-0x80000000);", -0x8000_0000),
        ("return X < 0 ? -1 : 1u;", 0xffff_ffff),
        ("if (X < 0) return -1; return 1u;", -1),
        ("return A.shl(64).getSExtValue() + A.ashr(64).getSExtValue();", -1),
        ("return (A - A).isSignedIntN(0);", 0),
        ("return A.isIntN(-1);", 1),
        ("return minIntN(0);", 0),
    ] {
        assert_eq!(outcome(code), Ok(Some(expected)), "{code}");
    }
}

#[test]
fn what_is_not_certain_is_refused() {
    for (code, reason) in [
        ("int64_t &R = X; R = 1; return X;", "is not `const`"),
        ("const long long &R = X; X = 9; return R;", "to which `R` may refer"),
        ("const auto &R = X ? X : X; X = 9; return R;", "to which `R` may refer"),
        ("const auto &R = std::max(X, X); X = 9; return R;", "to which `R` may refer"),
        ("{ int64_t X = X + 1; return X; }", "before it is set"),
        ("uint64_t V; return (X ? -1 : V) < 0;", "before it is set"),
        ("static int V = 0; V++; return V;", "`static`"),
        ("auto F = [=]() { return X; }; X = 9; return F();", "may have changed"),
        (
            "X = 1; auto F = [=]() { return X; }; X = 2;
             auto G = [&]() { int V = 0; V++; return F(); }; return G();",
            "may have changed",
        ),
        (
            "auto G = [](auto H) { return H(); }; int V = 1; auto F = [&]() { return V; }; return G(F);",
            "used as a value",
        ),
        (
            "auto F = [](int V) { return [=]() { return V; }; }; auto G = F(1); return G();",
            "as a value",
        ),
        ("auto F = [&]() { X = 1; return 0; }; return F() + X;", "not a local variable"),
        ("switch (X) { case 0: int X; default: X = 1; } return X;", "skips a declaration"),
        ("switch (X) { if (0) { case -5: return 1; } } return 0;", "not directly in its `switch`"),
        ("assert(X = 1); return X;", "`=`"),
        ("assert(X), X = 1; return X;", "`,`"),
        ("// comment \\\n X = 1;\n return X;", "backslash"),
        ("int popcount = 1; return popcount<4> - 1;", "`-`"),
        ("return UINT64_C(0xffffffff + 1);", "`+`"),
        ("return abs(X);", "write `std::abs`"),
        ("auto C = 'a'; C += 100; return C;", "character literal"),
        ("APFloat F(1.0); return 0;", "made from another type"),
        ("return (A.sext(128) * A).isZero();", "wider than 64 bits"),
        ("return A.zext(A.getBitWidth() + X).isZero();", "wider than 64 bits"),
    ] {
        let found = outcome(code);
        assert!(found.as_ref().is_err_and(|why| why.contains(reason)), "{code}: {found:?}");
    }
}

#[test]
fn a_misspelt_name_is_given_with_the_nearest() {
    for (code, wrong, right) in [
        ("return isUint<8>(X);", "isUint", Some("isUInt")),
        ("return isShifedInt<8, 1>(X);", "isShifedInt", Some("isShiftedInt")),
        ("return isPowerof2_64(X);", "isPowerof2_64", Some("isPowerOf2_64")),
        ("return N->getZextValue();", "getZextValue", Some("getZExtValue")),
        ("return A.isAllOne();", "isAllOne", Some("isAllOnes")),
        ("return x;", "x", Some("X")),
        ("unit64_t V = X; return V;", "unit64_t", Some("uint64_t")),
        ("retrun X;", "retrun", Some("return")),
        ("return Y;", "Y", None),
        ("return fitsInByte(MRI);", "fitsInByte", None),
    ] {
        let why = outcome(code).unwrap_err();
        let suggested =
            why.split_once("; did you mean `").map(|(_, rest)| rest.trim_end_matches("`?"));
        assert!(why.contains(&format!("`{wrong}`")) && suggested == right, "{code}: {why}");
    }
}

#[test]
fn all_that_is_compared_with_clang_compiles() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cxx/helpers.td");
    let records = gisel_tablegen::evaluate_file(path, Options::new().tablegen()).unwrap();
    let subtarget = &Model::new(&records).unwrap().subtarget;
    let transforms = records.derived_from("Computes").into_iter().map(|def| {
        let code = def.string("XFormFunction").unwrap();
        (code, transform("t", code, Subject::IntNode, Some("i32"), subtarget))
    });
    let predicates = records.derived_from("FPImmLeaf").into_iter().map(|def| {
        let code = def.string("ImmediateCode").unwrap();
        (code, predicate("p", code, Subject::ApFloat, Some("f32"), subtarget))
    });
    let all: Vec<_> = transforms.chain(predicates).collect();
    let refused: Vec<_> = all.iter().filter(|(_, compiled)| compiled.is_err()).collect();
    assert!(all.len() > 100 && refused.is_empty(), "{refused:#?}");
}
