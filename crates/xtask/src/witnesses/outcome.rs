//! What a selected witness computes, in a form that does not depend on how registers are numbered.

use std::collections::BTreeMap;

/// How deep a result is spelled out.
const MAX_DEPTH: usize = 64;

/// One line of a function's body, without classes, banks and types.
struct Line {
    results: Vec<String>,
    /// The flags and the opcode.
    head: String,
    inputs: Vec<String>,
    memory: String,
}

fn lines(function: &str) -> Vec<Line> {
    let body = function.split_once("\nbody:").map_or("", |(_, body)| body);
    let is_instruction = |line: &&str| {
        line.starts_with("    ") && !line.trim().is_empty() && !line.contains("successors:")
    };
    body.lines().skip(1).filter(is_instruction).map(|line| Line::parse(line.trim())).collect()
}

/// `%3.sub_32:gpr(s32)` becomes `%3.sub_32`.
fn bare(operand: &str) -> String {
    let operand = operand.split(" /*").next().unwrap_or(operand).trim();
    match operand.find('%').filter(|&at| operand[at + 1..].starts_with(char::is_numeric)) {
        Some(at) => {
            operand[..operand[at..].find([':', '(']).map_or(operand.len(), |n| at + n)].into()
        }
        None => operand.into(),
    }
}

/// The number of a virtual register, and the text before and after it.
fn register(operand: &str) -> Option<(&str, u32, &str)> {
    let (before, rest) = operand.split_once('%')?;
    let (digits, after) = rest.split_at(rest.find(|c: char| !c.is_numeric()).unwrap_or(rest.len()));
    Some((before, digits.parse().ok()?, after))
}

impl Line {
    fn parse(text: &str) -> Line {
        let (text, memory) = text.split_once(" :: ").unwrap_or((text, ""));
        let (results, rest) = text.split_once(" = ").unwrap_or(("", text));
        let is_flag = |word: &&str| !word.contains(char::is_uppercase);
        let flags: usize = rest.split(' ').take_while(is_flag).map(|word| word.len() + 1).sum();
        let (head, inputs) =
            rest.split_at(rest[flags..].find(' ').map_or(rest.len(), |n| flags + n));
        let list = |text: &str| text.split_terminator(", ").map(bare).collect();
        Line {
            results: list(results),
            head: head.into(),
            inputs: list(inputs),
            memory: memory.into(),
        }
    }

    fn numbers(&self) -> impl Iterator<Item = u32> {
        self.results.iter().filter_map(|result| Some(register(result)?.1))
    }
}

/// A witness before selection.
pub(super) struct Original {
    /// The opcode that the rule is rooted at.
    pub(super) root: String,
    /// The registers that the root reads, directly or not. A truncation goes by its source.
    inputs: BTreeMap<u32, u32>,
}

impl Original {
    pub(super) fn new(function: &str) -> Option<Original> {
        let lines = lines(function);
        let root = lines.iter().rposition(|line| line.head.contains("G_"))?;
        let mut inputs = BTreeMap::new();
        for line in &lines[..root] {
            let source = line.inputs.first().and_then(|input| register(input));
            let source = source.filter(|_| line.head == "G_TRUNC").map(|(_, number, _)| number);
            inputs.extend(line.numbers().map(|number| (number, source.unwrap_or(number))));
        }
        Some(Original { root: lines[root].head.rsplit(' ').next()?.into(), inputs })
    }

    /// Each instruction that has an effect, with the new instructions that feed it written in place.
    ///
    /// How the inputs are selected is left out, and so are copies between whole registers.
    pub(super) fn outcome(&self, selected: &str) -> String {
        let lines = lines(selected);
        let read = |number| {
            let mut inputs = lines.iter().flat_map(|line| &line.inputs);
            inputs.any(|input| register(input).is_some_and(|(_, found, _)| found == number))
        };
        let last = lines
            .iter()
            .filter(|line| !line.numbers().any(|n| read(n) || self.inputs.contains_key(&n)));
        last.map(|line| self.spell(line, &lines, 0)).collect::<Vec<_>>().join("; ")
    }

    fn spell(&self, line: &Line, lines: &[Line], depth: usize) -> String {
        let input = |text: &String| {
            let Some((before, number, after)) = register(text) else { return text.clone() };
            let defines = |line: &Line| line.numbers().position(|found| found == number);
            let def = lines.iter().find_map(|line| Some((line, defines(line)?)));
            match (self.inputs.get(&number), def.filter(|_| depth < MAX_DEPTH)) {
                (Some(source), _) => format!("{before}%{source}{after}"),
                (_, Some((def, 0))) => {
                    format!("{before}{}{after}", self.spell(def, lines, depth + 1))
                }
                (_, Some((def, at))) => {
                    format!("{before}{}#{at}{after}", self.spell(def, lines, depth + 1))
                }
                _ => text.clone(),
            }
        };
        let mut words: Vec<String> = line.inputs.iter().map(input).collect();
        let physical = line.results.iter().filter(|result| result.contains('$'));
        words.extend(physical.map(|result| format!("to {result}")));
        words.extend((!line.memory.is_empty()).then(|| line.memory.clone()));
        match &words[..] {
            [only] if line.head == "COPY" => only.clone(),
            _ => format!("{}({})", line.head, words.join(", ")),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Original;

    #[test]
    fn numbers_classes_and_copies_do_not_count_but_operands_do() {
        let function =
            |lines: &str| format!("\nbody: |\n  bb.0:\n    {}\n", lines.replace("; ", "\n    "));
        let original = "%0:gpr(s32) = COPY $w0; %1:gpr(s32) = G_ABS %0(s32); $w0 = COPY %1";
        let original = Original::new(&function(original)).unwrap();
        let outcome = |lines| original.outcome(&function(&format!("%0:a = COPY $w0; {lines}")));
        let direct = outcome("%1:a = nsw ABS %0, 3; $w0 = COPY %1");
        assert_eq!((&*original.root, &*direct), ("G_ABS", "COPY(nsw ABS(%0, 3), to $w0)"));
        assert_eq!(outcome("%7:b = COPY %0; %5:b = nsw ABS %7, 3; $w0 = COPY %5"), direct);
        assert_ne!(outcome("%1:a = nsw ABS %0, 4; $w0 = COPY %1"), direct);
        assert_ne!(outcome("%1:a = nsw ABS %0.low, 3; $w0 = COPY %1"), direct);
    }
}
