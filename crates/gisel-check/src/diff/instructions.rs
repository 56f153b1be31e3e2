//! What a pass makes of each instruction of a function, and where two passes differ.

use gisel_mir::Function;
use gisel_vm::{Block, Inst, Ir, Operand, Properties, Reg, RuleId, ir::Use};
use std::collections::BTreeMap;

/// What became of one instruction.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Fate {
    /// The rules that fired at it, and then at what those made.
    pub rules: Vec<RuleId>,
    /// What they built. The registers that the pass has added are `%t0`, `%t1` and so on. A result
    /// that another register takes the place of is shown as `%2 -> %0`.
    pub built: Vec<String>,
    /// Whether it went without a rule of its own: it was folded into another, or nothing needed it.
    pub is_removed: bool,
}

/// An instruction that two passes have treated differently.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Difference {
    /// Its line.
    pub line: usize,
    /// The instruction.
    pub text: String,
    /// What the old pass made of it, and what the new one did.
    pub fates: [Fate; 2],
}

/// Follows the selector or the combiner through one function that was read from text.
#[derive(Debug)]
pub struct Course {
    /// By line: the instruction, its fate, and the new registers that its fate names.
    lines: BTreeMap<usize, (String, Fate, Vec<Reg>)>,
    /// How many registers the function had.
    regs: usize,
    /// The line of the root of the rule that is firing.
    line: usize,
    /// The neighbours of that root, for a selection rule.
    around: Option<(Block, Option<Inst>, Option<Inst>)>,
    /// Each of its results with a use, for a combine rule.
    uses: Vec<(Reg, Use)>,
}

impl Course {
    /// Starts before a pass runs on `function`.
    pub fn new(function: &Function) -> Course {
        let entry =
            |inst| (function.line(inst), (function.inst_text(inst), Fate::default(), Vec::new()));
        let lines = function.insts().map(entry).collect();
        Course { lines, regs: function.num_regs(), line: 0, around: None, uses: Vec::new() }
    }

    /// The instructions of which another pass over the same text has made something else. It does not
    /// count that another rule has built the same.
    pub fn differences<'a>(&'a self, new: &'a Course) -> impl Iterator<Item = Difference> + 'a {
        let outcome = |it: &'a Fate| (&it.built, it.rules.is_empty() && !it.is_removed);
        self.lines
            .iter()
            .zip(new.lines.values())
            .filter(move |(old, new)| outcome(&old.1.1) != outcome(&new.1))
            .map(|((&line, old), new)| Difference {
                line,
                text: old.0.clone(),
                fates: [old.1.clone(), new.1.clone()],
            })
    }

    fn note(&mut self, function: &Function, rule: RuleId, built: impl Iterator<Item = Inst>) {
        let Some((_, fate, temporaries)) = self.lines.get_mut(&self.line) else { return };
        fate.rules.push(rule);
        for inst in built {
            let (mut results, mut inputs) = (Vec::new(), Vec::new());
            // A register's class is left out, as its other users narrow it too.
            for operand in function.operands(inst).filter(|it| !it.is_implicit()) {
                let text = operand_text(function, operand, self.regs, temporaries);
                if operand.is_def() { &mut results } else { &mut inputs }.push(text);
            }
            let (opcode, sign) =
                (function.opcode(inst), if results.is_empty() { "" } else { " = " });
            let is_generic = function.target().properties(opcode).contains(Properties::GENERIC);
            let flags = function.flags(inst).names().filter(|_| is_generic);
            let flags = String::from_iter(flags.flat_map(|flag| [flag, " "]));
            let (results, inputs, opcode) =
                (results.join(", "), inputs.join(", "), function.opcode_name(opcode));
            fate.built.push(format!("{results}{sign}{flags}{opcode} {inputs}").trim_end().into());
        }
        for (result, Use { inst, index }) in
            self.uses.drain(..).filter(|it| function.is_placed(it.1.inst))
        {
            let now =
                function.operand(inst, index).and_then(Operand::reg).filter(|&now| now != result);
            let mut text = |reg: Reg| operand_text(function, reg.into(), self.regs, temporaries);
            fate.built.extend(now.map(|now| format!("{} -> {}", text(result), text(now))));
        }
    }

    fn remove(&mut self, function: &Function, inst: Inst) {
        let entry = self.lines.get_mut(&function.line(inst));
        // What a rule has made has the line of its root.
        entry.into_iter().for_each(|(_, fate, _)| fate.is_removed = fate.rules.is_empty());
    }
}

/// A register from `regs` on goes by its place among the `temporaries`, to which it is added.
fn operand_text(
    function: &Function,
    operand: Operand,
    regs: usize,
    temporaries: &mut Vec<Reg>,
) -> String {
    let text = function.operand_text(operand);
    let Some(reg) = operand.reg().filter(|reg| reg.index() >= regs) else { return text };
    temporaries.extend((!temporaries.contains(&reg)).then_some(reg));
    let number = temporaries.iter().take_while(|&&it| it != reg).count();
    text.replacen(&function.operand_text(reg.into()), &format!("%t{number}"), 1)
}

impl gisel_vm::Observer<Function> for Course {
    fn matched(&mut self, function: &Function, _: RuleId, insts: &[Inst]) {
        let Some(&root) = insts.first() else { return };
        self.line = function.line(root);
        self.around =
            Some((function.block_of(root), function.prev_inst(root), function.next_inst(root)));
    }

    fn fired(&mut self, function: &Function, rule: RuleId) {
        let Some(around) = self.around else { return };
        self.note(function, rule, crate::trace::between(function, around));
    }

    fn dead(&mut self, function: &Function, inst: Inst) {
        self.remove(function, inst);
    }
}

impl gisel_combine::Observer<Function> for Course {
    fn firing(&mut self, function: &Function, _: RuleId, insts: &[Inst]) {
        self.line = insts.first().map_or(0, |&root| function.line(root));
        let results = insts.first().into_iter().flat_map(|&root| function.results(root));
        let untouched = |reg| function.uses(reg).find(|it| !insts.contains(&it.inst));
        self.uses = results.filter_map(|reg| Some((reg, untouched(reg)?))).collect();
    }

    fn fired(&mut self, function: &Function, rule: RuleId, insts: &[Inst]) {
        self.note(function, rule, insts.iter().copied());
    }

    fn dead(&mut self, function: &Function, inst: Inst) {
        self.remove(function, inst);
    }
}
