//! Long chains take a number of rewrites in proportion to their length.

use crate::cases::{BUNDLED, Case, cases};
use gisel_combine::Scratch;
use gisel_vm::{Ir, Opcode};

/// What every chain may read.
const START: &str = "%c:_(s1) = COPY $c; %x:_(s64) = COPY $x; %p:_(p0) = COPY $p; \
    %v:_(<2 x s64>) = COPY $v; %k0:_(s64) = G_CONSTANT i64 0; %k1:_(s64) = G_CONSTANT i64 1; \
    %k5:_(s64) = G_CONSTANT i64 5; %k2:_(s64) = G_CONSTANT i64 2; %n:_(s32) = G_CONSTANT i32 9";

/// `step` and then `tail`, each `count` times. In both, `IN` is the last `OUT` so far, or else
/// `first`, and `#` is the number of the repetition.
fn chain(first: &str, step: &str, tail: &str, count: usize) -> Case {
    let (mut lines, mut last) = (START.to_owned(), first.to_owned());
    for at in 0..2 * count {
        let (text, next) = (if at < count { step } else { tail }, format!("%out{at}"));
        let filled = text.replace("IN,", &format!("{last},")).replace("IN;", &format!("{last};"));
        lines += &format!("; {}", filled.replace("OUT", &next).replace('#', &at.to_string()));
        last = if text.contains("OUT") { next } else { last };
    }
    let lines = lines.split(';').map(str::trim).filter(|line| !line.is_empty());
    let lines: String = lines.map(|line| format!("    {line}\n")).collect();
    let text = format!("name: f.aarch64.+neon\nbody: |\n  bb.0:\n{lines}    FAKE_USE {last}\n");
    cases(&text).remove(0)
}

/// Combines the function of `case`, and gives the number of rewrites.
fn rewrites(case: &mut Case) -> u64 {
    let stats = case.combiner(&BUNDLED, None).combine(&mut case.function, &mut Scratch::new());
    case.function.verify().unwrap();
    stats.unwrap().rules_fired
}

#[test]
fn no_chain_is_walked_again_for_each_link() {
    let logic = "%a#:_(s64) = G_XOR IN, %k5; OUT:_(s64) = G_OR %a#, %k1";
    let chains = [
        (
            "%x",
            "%a#:_(s64) = G_XOR IN, %k5; %b#:_(s64) = G_ADD %a#, %k1; OUT:_(s64) = G_FREEZE %b#",
            "",
        ),
        (
            "%x",
            "%a#:_(s64) = G_SELECT %c, IN, %k5; %b#:_(s32) = G_TRUNC %a#; \
                %d#:_(s32) = G_SELECT %c, %b#, %n; OUT:_(s64) = G_ZEXT %d#",
            "",
        ),
        ("%x", logic, "%m#:_(s64) = G_AND IN, %k2; FAKE_USE %m#"),
        (
            "%v",
            "OUT:_(<2 x s64>) = G_INSERT_VECTOR_ELT IN, %x, %k0",
            "%e#:_(s64) = G_EXTRACT_VECTOR_ELT IN, %k1; FAKE_USE %e#",
        ),
        (
            "%v",
            "OUT:_(<2 x s64>) = G_SHUFFLE_VECTOR IN, %v, shufflemask(0, 3)",
            "%e#:_(s64) = G_EXTRACT_VECTOR_ELT IN, %k0; FAKE_USE %e#",
        ),
    ];
    for (first, step, tail) in chains {
        let [short, long] = [100, 1000].map(|count| rewrites(&mut chain(first, step, tail, count)));
        assert!(short > 0 && long <= 11 * short, "{short} and {long} rewrites for {step}");
    }
}

#[test]
fn the_pieces_of_a_long_inline_copy_may_all_be_rewritten() {
    let copy = |size: u64| {
        let text = format!(
            "%to:_(p0) = G_PTR_ADD %p, %k5; %size:_(s64) = G_CONSTANT i64 {size}; \
             G_MEMCPY_INLINE %to, %p, %size :: (store (s8)), (load (s8))"
        );
        let mut case = chain("%x", &text, "", 1);
        rewrites(&mut case);
        let function = case.function;
        let count = |opcode| function.insts().filter(|&it| function.opcode(it) == opcode).count();
        [Opcode::G_MEMCPY_INLINE, Opcode::G_STORE].map(count)
    };
    assert_eq!(copy(16 * 6000), [0, 6000]);
    assert_eq!(copy(1 << 40), [1, 0]);
}
