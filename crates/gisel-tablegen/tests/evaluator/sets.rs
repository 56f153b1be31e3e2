//! Set expressions.

use gisel_tablegen::{Error, Record, SetDomain, SetTheory};

use crate::records;

const PRELUDE: &str = "
    def add; def sub; def and; def shl; def trunc; def rotl; def rotr; def decimate;
    def interleave; def sequence;
    class Set<dag members> { dag Members = members; }
    foreach i = 0...4 in def R # i;
    def All : Set<(sequence \"R%u\", 0, 4)>;
    def Q07;
    def Loop : Set<(add !cast<Set>(\"Loop\"))>;";

struct Names;

impl<'a> SetDomain<'a> for Names {
    type Element = &'a str;

    fn expand(
        &mut self,
        def: Record<'a>,
        sets: &mut SetTheory<'a, &'a str>,
    ) -> Result<Vec<&'a str>, Error> {
        match def.get("Members") {
            Some(members) => sets.evaluate(self, members, def),
            None => Ok(vec![def.name()]),
        }
    }
}

pub(crate) fn members(expression: &str) -> String {
    let records = records(&format!("{PRELUDE} def S : Set<{expression}>;"));
    match SetTheory::new().expand(&mut Names, records.def("S").unwrap()) {
        Ok(names) => names.join(" "),
        Err(error) => error.message().to_owned(),
    }
}

#[test]
fn operators() {
    for (expression, expected) in [
        ("(add R3, [R1, R3], All)", "R3 R1 R0 R2 R4"),
        ("(sub All, R0, (add R2))", "R1 R3 R4"),
        ("(and (add R4, R1, Q07), All)", "R4 R1"),
        ("(add (shl All, 3), (shl All, 9))", "R3 R4"),
        ("(trunc All, 2)", "R0 R1"),
        ("(rotl All, 7)", "R2 R3 R4 R0 R1"),
        ("(rotl All, -1)", "R4 R0 R1 R2 R3"),
        ("(rotr All, 1)", "R4 R0 R1 R2 R3"),
        ("(rotr (add), 1)", ""),
        ("(decimate All, 2)", "R0 R2 R4"),
        ("(interleave (add R0, R1, R2), (add R4))", "R0 R4 R1 R2"),
        ("(sequence \"R%u\", 4, 0, 3)", "R4 R1"),
        ("(sequence \"Q%02d\", 7, 7)", "Q07"),
    ] {
        assert_eq!(members(expression), expected, "{expression}");
    }
}

#[test]
fn faults() {
    for (expression, expected) in [
        ("(add Loop)", "set `Loop` contains itself"),
        ("(add 1)", "`1` cannot be an element of a set"),
        ("(R0 R1)", "`R0` is not a set operator, in the set `(R0 R1)`"),
        ("(decimate All, 0)", "the stride is zero"),
        ("(shl All, -1)", "the amount is negative"),
        ("(sub All)", "`sub` takes two or more sets"),
        ("(sequence \"R%u\", 4, 5)", "there is no def `R5`"),
        ("(sequence \"R%s\", 0, 1)", "the format should hold one conversion"),
        ("(sequence \"R0\", 0, 9999999999)", "sequence too long: the limit MAX_LIST_LENGTH"),
    ] {
        assert!(members(expression).starts_with(expected), "{expression}: {}", members(expression));
    }
}
