use super::*;
use fastrand::Rng;
use std::fmt::Write;

/// Rules for one opcode, with ranges, other tests, literals, features and nested instructions.
fn random_rules(random: &mut Rng) -> String {
    let mut text = String::from(
        r#"include "prelude/Prelude.td"
        def T : Target; def R0 : Register;
        def GPR : RegisterClass<"T", [i64, i32], 64, (add R0)>; def B : RegisterBank<"B", [GPR]>;
        def RI : Instruction { let OutOperandList = (outs GPR:$d); let InOperandList = (ins GPR:$a, i64imm:$b); }
        def F0 : SubtargetFeature<"f0", "HasF0">; def F1 : SubtargetFeature<"f1", "HasF1">;
        def F2 : SubtargetFeature<"f2", "HasF2", "true", "", [F1]>;"#,
    );
    for _ in 0..150 {
        let (low, ty) =
            (random.i64(-4..4) + 500 * random.i64(0..2), ["i32", "i64"][random.usize(..2)]);
        let high = low + random.i64(0..6);
        let test = match random.u8(..5) {
            0 => format!("Imm == {low}"),
            1 => format!("Imm == {low} || Imm == {high}"),
            2 => format!("Imm >= {low} && (Imm & {}) == 0", high & 3),
            _ => format!("Imm >= {low} && Imm <= {high}"),
        };
        let right = match random.u8(..5) {
            0 => low.to_string(),
            _ => format!("ImmLeaf<{ty}, [{{ return {test}; }}]>:$b"),
        };
        let left = ["GPR:$a", "(xor GPR:$a, -1)"][random.usize(..2)];
        let mut feature =
            || format!("{}Subtarget->hasF{}()", ["", "!"][random.usize(..2)], random.u8(..3));
        let (a, b) = (feature(), feature());
        let condition = [String::new(), format!("{a} && {b}"), format!("{a} || {b}"), a];
        let (condition, bonus) = (&condition[random.usize(..4)], random.u8(..2));
        writeln!(
            text,
            r#"let AddedComplexity = {bonus} in def : Pat<({ty} (sub {left}, {right})), (RI $a, {})>,
               Requires<[Predicate<"{condition}">]>;"#,
            random.u8(..2)
        )
        .unwrap();
    }
    text
}

#[test]
fn the_indexes_find_what_trying_every_pair_finds() {
    let (mut shadowed, mut tied) = (0, 0);
    for seed in 0..6 {
        let text = random_rules(&mut Rng::with_seed(seed));
        let table =
            &gisel_compiler::compile_text("t.td", &text, &Default::default()).unwrap().table;
        let (catalog, mut slots) = (Catalog::new(table).unwrap(), Slots::default());
        let all = catalog.of_root(gisel_vm::Opcode::G_SUB);
        let rules: Vec<_> =
            all.filter_map(|rule| Conditions::of(rule, &mut slots, table)).collect();
        let blocks = blocks(&rules, |_| true, &Implications::of(table), table);

        let (mut live, mut ties) = (Vec::<&Conditions<'_>>::new(), Vec::new());
        for (one, block) in rules.iter().zip(&blocks).filter(|it| it.0.contradiction().is_none()) {
            let first = live.iter().find(|other| one.implies(other, table));
            let found = if let Some(Block::ShadowedBy(it)) = block { Some(it.id()) } else { None };
            assert_eq!(found, first.map(|other| other.rule.id()), "seed {seed}");
            if first.is_some() {
                shadowed += 1;
                continue;
            }
            let rival = live.iter().rfind(|other| {
                other.rule.source.priority == one.rule.source.priority
                    && other.actions != one.actions
                    && other.overlaps(one, table)
            });
            ties.extend(rival.map(|other| (other.rule.id(), one.rule.id())));
            live.push(one);
        }
        let found = rivals(&rules, &blocks, table).into_iter().map(|(a, b)| (a.id(), b.id()));
        assert_eq!(found.collect::<Vec<_>>(), ties, "seed {seed}");
        tied += ties.len();
    }
    assert!(shadowed > 50 && tied > 50, "{shadowed} and {tied}");
}
