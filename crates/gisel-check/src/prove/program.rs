//! The matched instructions and those that replace them, with terms for their operands.
//!
//! # Undef
//!
//! A register that the pattern leaves open is an *input*. It may have been computed from undef, and
//! so stands for a set of values, of which each use sees any one. The replacement is read first, and
//! each of its reads of an input is a new variable. The set that leaves the original least freedom
//! holds just those values, so each read by the original then chooses among them. That covers every
//! set, without a quantifier over sets. Memory is treated likewise, with an array for each read.
//!
//! # Flags
//!
//! A flag can only give the original more freedom. So a matched instruction has just the flags that
//! the rule asks for, unless the rule looks at them or the replacement uses its result. Then each is
//! a variable.

use super::execution::{Environment, Execution, Freedom, Lane, Literal, Operation, Value};
use super::facts::{Facts, Property};
use super::memory::{Access, Touch};
use super::solver::{Step, unsupported};
use super::term::Term;
use crate::generate::possible_flags;
use gisel_bytecode::meanings::Meaning;
use gisel_ir::{Family, Flags, Opcode, Type};
use rustc_hash::FxHashMap;
use std::{collections::BTreeMap, rc::Rc};

/// A register is computed anew for each use, which could take very long in a deep graph.
const MAX_RUNS: u32 = 20_000;

/// An index into [`Program::registers`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct RegId(pub(super) usize);

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Operand {
    Reg(RegId),
    Literal(Literal),
}

impl Operand {
    pub(super) fn reg(&self) -> Option<RegId> {
        if let Operand::Reg(reg) = *self { Some(reg) } else { None }
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Register {
    pub(super) ty: Type,
    /// The instruction that defines it, and which result it is.
    pub(super) def: Option<(usize, usize)>,
    /// A register that the rule has found it to be.
    pub(super) same_as: Option<RegId>,
    pub(super) facts: Facts,
    /// For an input, the values that it has shown.
    pub(super) shown: Vec<Value>,
    /// How often the original has read it.
    reads: usize,
}

#[derive(Clone, Debug)]
pub(super) struct Instruction {
    pub(super) opcode: Opcode,
    pub(super) results: Vec<RegId>,
    pub(super) inputs: Vec<Operand>,
    /// Whether it has each single flag. It lacks those that are not here.
    pub(super) flags: BTreeMap<Flags, Term>,
    pub(super) access: Option<Access>,
    /// Whether the rule builds it.
    pub(super) is_new: bool,
    /// Whether it sees the memory that the root sees.
    pub(super) is_at_root: bool,
    /// What it does, if only the target knows.
    pub(super) meaning: Option<Rc<Meaning>>,
}

impl Instruction {
    pub(super) fn new(opcode: Opcode, results: Vec<RegId>, inputs: Vec<Operand>) -> Instruction {
        let flags = BTreeMap::new();
        Instruction {
            opcode,
            results,
            inputs,
            flags,
            access: None,
            is_new: true,
            is_at_root: true,
            meaning: None,
        }
    }

    pub(super) fn has(&self, flag: Flags) -> Term {
        self.flags.get(&flag).copied().unwrap_or_else(|| Term::truth(false))
    }

    /// Lets a matched instruction have any flags that mean something for its opcode, and any that
    /// mean nothing for all.
    pub(super) fn open_flags(&mut self) {
        let family = self.opcode.family();
        let passes_floats =
            family.has_floats() || matches!(family, Family::Select | Family::Reduction);
        let never = Flags::POISON | if passes_floats { Flags::NONE } else { Flags::FAST_MATH };
        let possible = Flags::ALL.without(never) | possible_flags(self.opcode);
        for flag in possible.iter() {
            self.flags.entry(flag).or_insert_with(Term::any_truth);
        }
    }
}

/// What an input may be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Inputs {
    /// One value, or poison.
    Fixed,
    /// As `Sets`, but one that is read twice and of which nothing is known is undef itself.
    Undef,
    /// Any set of values.
    Sets,
}

/// On whose behalf a register is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Side {
    /// The matched instructions, whose choices the proof may make.
    Original,
    /// The matched instructions that stay, and whose results the replacement reads.
    Kept,
    /// The new instructions.
    Replacement,
}

pub(super) struct Program {
    pub(super) registers: Vec<Register>,
    /// The matched ones by slot, and then the new ones.
    pub(super) insts: Vec<Instruction>,
    pub(super) environment: Environment,
    /// What holds wherever the rule fires.
    pub(super) assumed: Vec<Term>,
    inputs: Inputs,
    /// By side.
    executions: [Execution; 3],
    /// The results of runs that would give the same again, by side, instruction and inputs.
    settled: FxHashMap<(Side, usize, Vec<Value>), Vec<Value>>,
    /// The results of each freeze.
    frozen: FxHashMap<usize, Vec<Value>>,
    /// The arrays that have been read, by the instruction whose memory they are.
    arrays: BTreeMap<usize, Vec<u32>>,
    runs: u32,
}

impl Program {
    pub(super) fn new(environment: Environment, inputs: Inputs) -> Program {
        let executions = [(); 3].map(|()| Execution::new(environment));
        let (registers, insts, assumed, settled, frozen, arrays) = Default::default();
        Program {
            registers,
            insts,
            environment,
            assumed,
            inputs,
            executions,
            settled,
            frozen,
            arrays,
            runs: 0,
        }
    }

    pub(super) fn add_register(&mut self, ty: Type) -> RegId {
        self.registers.push(Register { ty, ..Register::default() });
        RegId(self.registers.len() - 1)
    }

    pub(super) fn add(&mut self, inst: Instruction) -> usize {
        for (at, result) in inst.results.iter().enumerate() {
            self.registers[result.0].def.get_or_insert((self.insts.len(), at));
        }
        self.insts.push(inst);
        self.insts.len() - 1
    }

    pub(super) fn inputs(&self) -> Inputs {
        self.inputs
    }

    pub(super) fn ty(&self, reg: RegId) -> Type {
        self.registers[reg.0].ty
    }

    pub(super) fn execution(&mut self, side: Side) -> &mut Execution {
        &mut self.executions[side as usize]
    }

    pub(super) fn touches(&self, side: Side) -> &[Touch] {
        &self.executions[side as usize].touches
    }

    /// The register that `reg` has been found to be, or itself.
    pub(super) fn resolve(&self, reg: RegId) -> RegId {
        self.registers[reg.0].same_as.map_or(reg, |other| self.resolve(other))
    }

    /// Whether `reg` is `other`, or is computed from it.
    pub(super) fn depends_on(&self, reg: RegId, other: RegId) -> bool {
        let mut pending = vec![reg];
        let mut seen = vec![false; self.registers.len()];
        while let Some(reg) = pending.pop() {
            if !std::mem::replace(&mut seen[reg.0], true) {
                let Register { def, same_as, .. } = self.registers[reg.0];
                let inputs = def.iter().flat_map(|def| &self.insts[def.0].inputs);
                pending.extend(inputs.filter_map(Operand::reg).chain(same_as));
            }
        }
        seen[other.0]
    }

    /// What one use of `reg` sees. Where inputs may be sets, the original's reads must come last.
    pub(super) fn read(&mut self, reg: RegId, side: Side) -> Step<Value> {
        let value = match self.registers[reg.0] {
            Register { same_as: Some(other), .. } => self.read(other, side)?,
            Register { def: Some((inst, at)), .. } => self.run(inst, side)?.swap_remove(at),
            _ => return Ok(self.read_input(reg, side)),
        };
        // Where a fact does not hold, the original has made a choice that cannot happen.
        let promises = self.registers[reg.0].facts.promises(&value, side != Side::Original);
        match side {
            Side::Original => {
                promises.into_iter().for_each(|it| self.execution(side).rule_out(!it))
            }
            _ => self.assumed.extend(promises),
        }
        Ok(value)
    }

    fn read_input(&mut self, reg: RegId, side: Side) -> Value {
        let Register { ty, facts, shown, reads, .. } = &mut self.registers[reg.0];
        let (ty, bits) = (*ty, ty.element_bits());
        let may_differ = self.inputs != Inputs::Fixed && !facts.is_settled(&self.assumed);
        if shown.is_empty() || may_differ && side != Side::Original {
            shown.push(Value::from_fn(ty, |_| Lane::any(bits)));

            self.assumed.extend(facts.promises(&shown[shown.len() - 1], true));
        }
        if side != Side::Original {
            return shown[shown.len() - 1].clone();
        }
        let original = &mut self.executions[Side::Original as usize];
        if self.inputs == Inputs::Undef && shown.len() > 1 && facts.is_empty() {
            self.assumed.extend(shown.iter().flat_map(|it| &it.lanes).map(|lane| !lane.poison));
            return Value::from_fn(ty, |_| Lane::of(original.choose(bits, Freedom::Undef)));
        }
        *reads += 1;
        Value::from_fn(ty, |at| {
            let lane = original
                .pick(&Vec::from_iter(shown.iter().map(|value| value.lanes[at])), *reads - 1);
            match facts.get(Property::IsUndef) {
                Some(is_undef) => {
                    Lane::select(is_undef[0], Lane::of(original.choose(bits, Freedom::Undef)), lane)
                }
                None => lane,
            }
        })
    }

    /// Runs an instruction once more, after reading its inputs.
    pub(super) fn run(&mut self, inst: usize, side: Side) -> Step<Vec<Value>> {
        if let Some(results) = self.frozen.get(&inst) {
            return Ok(results.clone());
        }
        let Instruction { opcode, is_new, .. } = self.insts[inst];
        let side = match side {
            _ if is_new => Side::Replacement,
            // Other users may see what an inner freeze has chosen, so the proof cannot choose it.
            Side::Original if opcode != Opcode::G_FREEZE || inst == 0 => Side::Original,
            _ => Side::Kept,
        };
        let inputs = self.read_inputs(inst, side)?;
        let mut results = self.run_on(inst, side, inputs)?;
        // Each lane that repeats a value is a use of its own.
        if matches!(opcode, Opcode::G_SHUFFLE_VECTOR | Opcode::G_SPLAT_VECTOR) {
            for at in 1..results[0].lanes.len() {
                let inputs = self.read_inputs(inst, side)?;
                results[0].lanes[at] = self.run_on(inst, side, inputs)?[0].lanes[at];
            }
        }
        if opcode == Opcode::G_FREEZE {
            self.frozen.insert(inst, results.clone());
        }
        Ok(results)
    }

    pub(super) fn read_inputs(&mut self, inst: usize, side: Side) -> Step<Vec<Value>> {
        let regs = Vec::from_iter(self.insts[inst].inputs.iter().filter_map(Operand::reg));
        regs.into_iter().map(|reg| self.read(reg, side)).collect()
    }

    pub(super) fn run_on(&mut self, at: usize, side: Side, inputs: Vec<Value>) -> Step<Vec<Value>> {
        self.runs += 1;
        if self.runs > MAX_RUNS {
            return unsupported("its instructions use each other's results too often");
        }
        let key = (side, at, inputs);
        if let Some(results) = self.settled.get(&key) {
            return Ok(results.clone());
        }
        if side == Side::Kept {
            self.insts[at].open_flags();
        }
        let loads = matches!(self.insts[at].opcode.family(), Family::Load | Family::Indexed);
        if loads {
            self.open_memory(at, side);
        }
        let (inst, execution) = (&self.insts[at], &mut self.executions[side as usize]);
        let literals = inst.inputs.iter().flat_map(|operand| match operand {
            Operand::Literal(literal) => literal.terms(),
            Operand::Reg(_) => &[],
        });
        let first_choice = execution.choices.len();
        let op = Operation {
            opcode: inst.opcode,
            results: &Vec::from_iter(inst.results.iter().map(|reg| self.registers[reg.0].ty)),
            inputs: &key.2,
            literals: &Vec::from_iter(literals.copied()),
            has: &|flag| inst.has(flag),
            access: inst.access,
        };
        let results = match &inst.meaning {
            Some(meaning) => execution.by_meaning(meaning, &op)?,
            None => execution.execute(&op)?,
        };
        let mut choices = execution.choices[first_choice..].iter();
        let may_differ = loads || choices.any(|choice| choice.freedom == Freedom::Undef);
        if !may_differ || self.inputs == Inputs::Fixed && loads {
            self.settled.insert(key, results.clone());
        }
        Ok(results)
    }

    /// Lets the next load of `side` read the memory that the instruction `at` sees.
    pub(super) fn open_memory(&mut self, at: usize, side: Side) {
        let next = self.arrays.values().map(Vec::len).sum::<usize>() as u32;
        let arrays = self.arrays.entry(self.memory_of(at)).or_default();
        if arrays.is_empty() || side != Side::Original && self.inputs == Inputs::Sets {
            arrays.push(next);
        }
        let first = if side == Side::Original { 0 } else { arrays.len() - 1 };
        self.executions[side as usize].arrays = arrays[first..].to_vec();
    }

    /// The arrays that stand for the memory that the instruction `at` sees.
    pub(super) fn arrays_of(&self, at: usize) -> &[u32] {
        self.arrays.get(&self.memory_of(at)).map_or(&[], Vec::as_slice)
    }

    fn memory_of(&self, at: usize) -> usize {
        if self.insts[at].is_at_root { 0 } else { at }
    }

    /// Whether some input or byte has been read as more than one value.
    pub(super) fn reads_twice(&self) -> bool {
        self.registers.iter().any(|it| it.shown.len() > 1)
            || self.arrays.values().any(|it| it.len() > 1)
    }
}
