//! Float rules heed the function's denormal mode.

use crate::cases::{BUNDLED, Rules, cases};
use crate::library::LLVM;

const KEPT: [&str; 3] = [
    "",
    r#""denormal-fp-math"="ieee,ieee""#,
    r#""denormal-fp-math"="preserve-sign" "denormal-fp-math-f32"="ieee""#,
];
const SIGNED: [&str; 3] = [
    r#""denormal-fp-math"="preserve-sign,preserve-sign""#,
    r#""denormal-fp-math"="ieee,preserve-sign""#,
    r#""denormal-fp-math-f32"="preserve-sign""#,
];
const UNKNOWN: [&str; 2] = [
    r#""denormal-fp-math"="dynamic,dynamic""#,
    r#""denormal-fp-math"="preserve-sign,positive-zero""#,
];

const INPUTS: &str = "%x:_(s32) = COPY $x; %one:_(s32) = G_FCONSTANT float 1.0; \
    %zero:_(s32) = G_FCONSTANT float -0.0; %half:_(s32) = G_FCONSTANT float 0.5; \
    %denormal:_(s32) = G_FCONSTANT float 0x36A0000000000000; \
    %least:_(s32) = G_FCONSTANT float 0x3810000000000000";

fn fires(rules: &Rules, attributes: &str, lines: &str) -> bool {
    let lines = format!("{INPUTS}; {lines}; FAKE_USE %d").replace("; ", "\n    ");
    let text = format!(
        "--- |\n  define void @f() #0 {{\n    ret void\n  }}\n  attributes #0 = {{ nounwind {attributes} }}\n\
         ...\n---\nname: f\nbody: |\n  bb.0:\n    {lines}\n...\n"
    );
    !cases(&text)[0].combine(rules, None).fired.is_empty()
}

/// Checks in which of the three kinds of mode some rule fires.
fn check(rules: &Rules, lines: &str, expected: [bool; 3]) {
    for (modes, expected) in [&KEPT[..], &SIGNED, &UNKNOWN].into_iter().zip(expected) {
        for attributes in modes {
            assert_eq!(fires(rules, attributes, lines), expected, "{lines} with {attributes}");
        }
    }
}

#[test]
fn what_a_flush_would_change_is_left() {
    for rules in [Some(&*BUNDLED), LLVM.as_ref()].into_iter().flatten() {
        for lines in [
            "%d:_(s32) = G_FMUL %x, %one",
            "%d:_(s32) = G_FADD %x, %zero",
            "%d:_(s32) = G_FSUB %zero, %x",
            "%d:_(s32) = G_FMUL %least, %half",
            "%d:_(s32) = G_FDIV %denormal, %least",
            "%d:_(s64) = G_FPEXT %denormal",
            "%d:_(s1) = G_FCMP floatpred(oeq), %denormal, %zero",
            "%n:_(s32) = G_CONSTANT i32 1; %d:_(s32) = G_FPOWI %x, %n",
        ] {
            let is_known = fires(rules, "", lines);
            assert!(is_known || !std::ptr::eq(rules, &*BUNDLED), "{lines}");
            check(rules, lines, [is_known, false, false]);
        }
    }
    let round_trip = "%w:_(s64) = G_FPEXT %x; %d:_(s32) = G_FPTRUNC %w";
    assert!(fires(&BUNDLED, "", round_trip) && !fires(&BUNDLED, SIGNED[2], round_trip));
}

#[test]
fn a_negation_moves_only_where_a_flush_keeps_the_sign() {
    let lines = "%n:_(s32) = G_FNEG %x; %y:_(s32) = COPY $y; %d:_(s32) = G_FADD %y, %n";
    check(&BUNDLED, lines, [true, true, false]);
}

#[test]
fn the_rest_folds_in_any_mode() {
    check(&BUNDLED, "%d:_(s32) = G_FMUL %half, %half", [true; 3]);
    check(&BUNDLED, "%d:_(s32) = G_FNEG %denormal", [true; 3]);
    assert!(fires(
        &BUNDLED,
        SIGNED[2],
        "%w:_(s64) = COPY $w; %k:_(s64) = G_FCONSTANT double 1.0; %d:_(s64) = G_FMUL %w, %k"
    ));
}
