//! A random function of the instructions that the random rules are about.

use super::{Choices, OPCODES, PREDICATES, VALUES, WIDTHS};
use std::fmt::Write;

pub(super) fn text(choose: &mut Choices<'_>) -> String {
    let mut text = "name: f\nbody: |\n  bb.0:\n    %p:ints(p0) = COPY $r0\n".to_owned();
    text += "    %0:ints(s32) = COPY $r0\n    %1:ints(s64) = COPY $r0\n";
    let mut widths = vec![32, 64];
    while choose.0.len() > 0 {
        let (opcode, width, other) = (choose.of(OPCODES), choose.of(WIDTHS), choose.of(WIDTHS));
        let (value, predicate) = (choose.of(VALUES), choose.of(PREDICATES));
        let (draw, reg) = (choose.below(64), widths.len());
        let mut input = |width| {
            let recent = (0..reg).rev().filter(|&reg| widths[reg] == width).take(3);
            format!("%{}", choose.of(&recent.collect::<Vec<_>>()))
        };
        let inputs = match opcode {
            "G_CONSTANT" => format!("i{width} {value}"),
            "G_SHL" => [input(width), input(other)].join(", "),
            "G_ICMP" => format!("intpred({predicate}), {}, {}", input(other), input(other)),
            "G_SELECT" => [input(other), input(width), input(width)].join(", "),
            "G_LOAD" => {
                let volatile = if value == 2 { "volatile " } else { "" };
                format!("%p :: ({volatile}load (s{}), align {})", width.min(other), 2 << (draw % 3))
            }
            "COPY" => input(width),
            _ => [input(width), input(width)].join(", "),
        };
        let bank = if draw % 8 == 7 { "floats" } else { "ints" };
        let flag = if opcode == "G_ADD" && draw % 3 == 1 { "nsw " } else { "" };
        writeln!(text, "    %{reg}:{bank}(s{width}) = {flag}{opcode} {inputs}").unwrap();
        match draw / 8 {
            0..4 => writeln!(text, "    FAKE_USE %{reg}").unwrap(),
            4 => writeln!(text, "    G_STORE %{reg}, %p :: (store (s{width}))").unwrap(),
            _ => {}
        }
        widths.push(width);
    }
    text
}
