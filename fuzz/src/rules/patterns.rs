//! Random selection rules and combine rules, as TableGen.

use super::{Choices, OPCODES, PREDICATES, VALUES, WIDTHS};
use std::fmt::Write;

const MAX_NESTING: usize = 3;

const TARGET: &str = r#"include "prelude/Prelude.td"
def Random : Target;
def On : SubtargetFeature<"on", "HasOn">;
def Off : SubtargetFeature<"off", "HasOff">;
def HasOn : Predicate<"Subtarget->hasOn()">;
def HasOff : Predicate<"Subtarget->hasOff()">;
def R0 : Register;
def F0 : Register;
def GPR : RegisterClass<"", [i64, i32], 64, (add R0)>;
def FPR : RegisterClass<"", [f64], 64, (add F0)>;
def Ints : RegisterBank<"ints", [GPR]>;
def Floats : RegisterBank<"floats", [FPR]>;
def OP : Instruction {
  let OutOperandList = (outs GPR:$d);
  let InOperandList = (ins i64imm:$rule);
  let hasSideEffects = false;
}
def small : ImmLeaf<iAny, [{ return isInt<2>(Imm); }]>;
def natural : ImmLeaf<iAny, [{ return Imm >= 0; }]>;
"#;

/// What only selection has.
const COMPLEX: &str = r#"def Most : ComplexHook<iAny, 1, "most">;
def Inner : ComplexHook<iAny, 1, "inner">;
def : GISubRule<"inner", (ins $v), [
  (GICase (match (G_SHL $v, $x, GIInts:$c), (GIWhere "$c > 0")), (apply (GIYield $x))),
  (GICase (match (G_ADD $v, Most:$x, ?)), (apply (GIYield $x))),
  (GICase (match (G_LOAD $v, $at)), (apply (GIYield $at)))]>;
"#;

const SUB_RULE: &str = r#"def : GISubRule<"summed", (ins $v), [
  (GICase (match (G_ADD $v, $x, ?), (GIPredicate<"odd"> $x))), (GICase (match (G_SUB $v, ?, ?)))]>;
"#;

struct Pattern<'a, 'b> {
    choose: &'a mut Choices<'b>,
    combines: bool,
    /// The width of the register of each name, from `$r0`.
    widths: Vec<u32>,
}

impl Pattern<'_, '_> {
    fn new_name(&mut self, width: u32) -> String {
        self.widths.push(width);
        format!("$r{}", self.widths.len() - 1)
    }

    fn register(&mut self, width: u32) -> String {
        let name = self.new_name(width);
        match self.choose.below(8) {
            0 | 1 => format!("i{width}:{name}"),
            2 => format!("GIScalar<{width}>:{name}"),
            3 | 4 if self.combines => name,
            3 => format!("(i{width} Ints:{name})"),
            4 => format!("{}:{name}", self.choose.of(&["Ints", "Floats"])),
            _ => name,
        }
    }

    fn input(&mut self, width: u32, depth: usize) -> String {
        let earlier = (1..self.widths.len()).rfind(|&name| self.widths[name] == width);
        match (self.choose.below(16), earlier) {
            (1..5, _) if depth < MAX_NESTING => {
                format!("({})", self.instruction(None, width, depth + 1))
            }
            (5, _) => self.choose.of(VALUES).to_string(),
            (6, _) => {
                format!(
                    "{}:$c{}",
                    self.choose.of(&["small", "natural", "GIConst"]),
                    &self.new_name(0)[2..]
                )
            }
            (7, Some(name)) => format!("$r{name}"),
            (8..=10, _) if self.combines => format!("GIConst:{}", self.new_name(width)),
            (8, _) => format!("Most:$c{}", &self.new_name(0)[2..]),
            (9, _) => format!("Inner:$c{}", &self.new_name(0)[2..]),
            (10, _) => format!("GIInts:{}", self.new_name(width)),
            _ => self.register(width),
        }
    }

    /// Without its brackets. Only the root has its result written.
    fn instruction(&mut self, result: Option<String>, width: u32, depth: usize) -> String {
        let (opcode, other) = (self.choose.of(OPCODES), self.choose.of(WIDTHS));
        let mut parts = Vec::from_iter(result);
        let widths = match opcode {
            "G_CONSTANT" => {
                parts.push(self.choose.of(&["?", "0", "1", "1000"]).into());
                vec![]
            }
            "G_LOAD" => {
                let options = ["GIMemFills", "GIMemNarrower", "GIMemSimple", "(GIMemSize 32)"];
                let more = ["(GIMemSize 64)", "(GIMemAlign 4)", "(GIMemSpace 0)"];
                parts.push(self.choose.of(&["?", "GIPointer<>"]).into());
                parts.push(self.choose.of(&[&options[..], &more].concat()).into());
                vec![]
            }
            "G_ICMP" => {
                parts.push(format!("ICMP_{}", self.choose.of(PREDICATES).to_uppercase()));
                vec![other, other]
            }
            "G_SHL" => vec![width, other],
            "G_SELECT" => vec![other, width, width],
            "COPY" => vec![width],
            _ => vec![width, width],
        };
        parts.extend(widths.into_iter().map(|width| self.input(width, depth)));
        match (self.choose.below(8), opcode) {
            (1, "G_ADD" | "G_ICMP") if depth < 2 => parts.push("GICommutable".into()),
            (2, "G_ADD") => parts.push("(MIFlags NoSWrap)".into()),
            (3, "G_ADD") => parts.push("(MIFlags (not NoSWrap))".into()),
            (4, _) if depth > 0 => parts.push("GIThroughCopies".into()),
            _ => {}
        }
        format!("{opcode} {}", parts.join(", "))
    }

    fn some_name(&mut self) -> String {
        let names = (0..self.widths.len()).filter(|&name| self.widths[name] != 0);
        format!("$r{}", self.choose.of(&names.collect::<Vec<_>>()))
    }

    fn rule(&mut self, number: usize) -> String {
        let width = self.choose.of(WIDTHS);
        let result = self.register(width);
        let root = self.instruction(Some(result), width, 0);
        let (name, other) = (self.some_name(), self.some_name());
        let condition = match self.choose.below(12) {
            1 => format!(", (GIHasOneUse {name})"),
            2 => format!(", (GISameType {name}, {other})"),
            3 => format!(", (GICheck \"width({name}) > 32\")"),
            4 | 5 => format!(", (GIPredicate<\"odd\"> {name})"),
            6 => format!(", (GIPredicate<\"unbound\"> {name})"),
            7 => format!(", (GIPredicate<\"summed\"> {name})"),
            8 => format!(", (GIWhere \"{name} >= 0 && width({other}) == 64\")"),
            9 => format!(", (GIWhere \"opcode({name}) != G_ADD || same({name}, {other})\")"),
            _ => String::new(),
        };
        let action = match self.choose.below(8) {
            // No rule matches what these build, so rewriting ends.
            1 if self.combines => format!("(G_XOR $r0, {number}, 1)"),
            2 if self.combines => format!("(G_XOR $r0, (GIValue \"{number} / {name}\"), 1)"),
            1 => format!("(OP $r0, {number})"),
            2 => format!("(OP $r0, (GIValue \"{number} / {name}\"))"),
            _ => format!("(GIAction<\"note\"> {number}, {name}, {other})"),
        };
        let features = self.choose.of(&["", "", "", "", "HasOn", "HasOff"]);
        if self.combines {
            return format!(
                "def r{number} : GICombineRule<(defs root:$r0), (match ({root}){condition}), \
                 (apply {action})> {{ let Predicates = [{features}]; }}"
            );
        }
        format!(
            "def : GISelectRule<(match ({root}){condition}), (apply {action})> \
             {{ let Predicates = [{features}]; let AddedComplexity = {}; }}",
            self.choose.of(&[0, 0, 3, -3, 10])
        )
    }
}

pub(super) fn text(choose: &mut Choices<'_>, combines: bool) -> String {
    let mut text = [TARGET, if combines { "" } else { COMPLEX }, SUB_RULE].concat();
    for number in 0.. {
        writeln!(text, "{}", Pattern { choose, combines, widths: Vec::new() }.rule(number))
            .unwrap();
        if choose.0.len() == 0 {
            let names = Vec::from_iter((0..=number).map(|number| format!("r{number}")));
            if combines {
                writeln!(text, "def Rules : GICombiner<\"Rules\", [{}]>;", names.join(", "))
                    .unwrap();
            }
            break;
        }
    }
    text
}
