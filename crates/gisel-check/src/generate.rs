//! Makes small functions in which a rule is likely to fire, and changes them in ways that its
//! guards must notice. [Witnesses](crate::witness) and the [`Checker`](crate::Checker) both come from
//! here, and a fuzzer can use the same functions.
//!
//! A rule's checks give a [`Pattern`]: instructions, and what is asked of their operands. To
//! *instantiate* it, the generator proposes types until the opcode table accepts them, draws numbers
//! until the rule's expressions hold, and then adds each instruction after its inputs. An operand that
//! the pattern leaves open becomes an input of the function, a constant, or the result of a random
//! instruction, which is a pattern of one instruction instantiated in turn.
//!
//! A search then changes such operands until the rule's formulas hold.
//!
//! Hooks and helpers cannot be read, so nothing here is sure to match. The caller tries the rule.

mod goals;
mod literals;
mod mutate;
mod pattern;
mod repair;
mod resize;
mod search;
mod typing;
mod values;

#[cfg(test)]
pub(crate) use literals::bits_of;
pub(crate) use literals::{BLOCK_ADDRESS, possible_flags};
pub(crate) use mutate::simplifications;
pub use pattern::Pattern;
pub(crate) use pattern::numbers_in;
pub use typing::is_sensible;
pub(crate) use typing::{Role, has_sensible_types};

use crate::chance::Chance;
use fastrand::Rng;
use gisel_ir::{
    Access, AccessSource, Bank, Block, Environment, Features, Function, Inst, Ir, Legal, MemAccess,
    NewInst, Opcode, Operand, OperandSpec, PhysReg, Reg, Register, Target, Type,
};
use gisel_mir::{Function as MirFunction, Stage};
use gisel_vm::rewrite::{Machine, Rewriter};
use pattern::Demand;
use std::sync::Arc;

/// How many choices of types are tried for a function in which a rule's formulas hold.
const RESTARTS: u32 = 4;

/// How much a function holds beyond what its pattern asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Style {
    /// Nothing. The first of every choice is taken, which gives the function that reads best.
    Plainest,
    /// Its types are a machine's, and operands that a hook reads are defined as hooks often want.
    Usual,
    /// Any operand may be anything, at any width, with flags and with volatile and atomic accesses.
    Varied,
}

/// Why a pattern gave no function this time.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Failure {
    /// No types were found that suit this opcode.
    Types(Opcode),
    /// No numbers were found that pass the rule's tests.
    Numbers,
    /// An operand is of a kind that cannot be made up.
    Operand,
    /// No operands were found for the formula at this place in the pattern's goals.
    Formula(usize),
}

/// Adds instructions at one place in a function.
pub(crate) struct Generator<'a> {
    function: &'a mut Function,
    block: Block,
    /// New instructions go before this one, or else at the end of `block`.
    next: Option<Inst>,
    /// The rule that is to fire, for the numbers and opcodes that it mentions.
    rule: &'a Pattern,
    rng: &'a mut Rng,
    style: Style,
    /// How many random instructions are under way, each for an operand of the one before.
    depth: u32,
    widths: &'static [u32],
    pointer_bits: u32,
    /// The forms to prefer, sorted by opcode.
    legal: &'a [Legal],
    /// What the rule's expressions see. Without any given, every feature is on.
    features: Option<&'a Features>,
    /// What evaluates the rule's formulas. Without it they are left to chance.
    judge: Option<&'a Rewriter>,
}

impl<'a> Generator<'a> {
    /// Starts at the end of the first block, which it adds if there is none.
    pub(crate) fn new(
        function: &'a mut Function,
        rule: &'a Pattern,
        rng: &'a mut Rng,
        style: Style,
        pointer_bits: u32,
    ) -> Self {
        let block = function.entry().unwrap_or_else(|| function.add_block());
        let widths = typing::widths(style, pointer_bits, rng);
        let (next, depth, legal, features) = (None, 0, &[], None);
        Generator {
            function,
            block,
            next,
            rule,
            rng,
            style,
            depth,
            widths,
            pointer_bits,
            legal,
            features,
            judge: None,
        }
    }

    /// Searches for operands with which the rule's formulas hold on the machine of `judge`.
    pub(crate) fn judged_by(self, judge: Option<&'a Rewriter>) -> Self {
        Generator { judge, ..self }
    }

    /// Generates for a subtarget with these features, whose `legal` forms are sorted by opcode.
    pub(crate) fn for_subtarget(self, features: &'a Features, legal: &'a [Legal]) -> Self {
        Generator { features: Some(features), legal, ..self }
    }

    /// Adds the rule's instructions, and a `FAKE_USE` of the root's results. Each input of the
    /// function is left as a copy of `$noreg`, for the caller to replace.
    pub(crate) fn add_rule(&mut self) -> Result<(), Failure> {
        let rule = Some(self.rule).filter(|rule| rule.root().is_some()).ok_or(Failure::Operand)?;
        let mut demands = rule.demands.clone();
        let root = self.instantiate(rule, &mut demands)?;
        let results: Vec<Reg> = self.function.results(root).collect();
        for (at, result) in results.into_iter().enumerate() {
            let is_dropped = at > 0 && self.is_varied() && self.rng.one_in(3);
            if !is_dropped && !rule.leaves_unused(at) {
                self.add(Opcode::FAKE_USE, &[result.into()]);
            }
        }
        self.satisfy(root, &demands)
    }

    /// Adds the instructions of `pattern`, and gives its root. `demands` start as the pattern's, and
    /// are filled in.
    fn instantiate(
        &mut self,
        pattern: &Pattern,
        demands: &mut Vec<Demand>,
    ) -> Result<Inst, Failure> {
        for inst in &pattern.insts {
            self.choose_types(inst, demands).ok_or(Failure::Types(inst.opcode))?;
        }
        self.choose_numbers(pattern, demands).ok_or(Failure::Numbers)?;
        self.add_with_inputs(pattern, 0, demands).ok_or(Failure::Operand)
    }

    /// Adds the instruction in one slot of `pattern`, after all that it reads.
    fn add_with_inputs(
        &mut self,
        pattern: &Pattern,
        slot: usize,
        demands: &mut Vec<Demand>,
    ) -> Option<Inst> {
        let inst = &pattern.insts[slot];
        let (opcode, types) = (inst.opcode, inst.types(demands));
        let (results, inputs) = inst.with_all_pieces(demands);
        let mut operands = Vec::with_capacity(results.len() + inputs.len());
        for (at, &id) in inputs.iter().enumerate() {
            // Taking the definition ends the descent in a rule that reads its own result.
            let is_own_constant = results.contains(&id);
            if let Some(def) = demands[id].def.take().filter(|_| !is_own_constant) {
                self.add_with_inputs(pattern, def, demands)?;
            }
            let (demand, ty) = (demands[id], Demand::ty(demands, id));
            let spec = inst.input_spec(at).unwrap_or(demand.spec);
            let operand = match (demand.made, spec) {
                (Some(made), _) => made,
                (None, OperandSpec::Register) => {
                    let reg = self.operand(&demand, ty, opcode, at)?;
                    self.set_bank(reg, demand.bank);
                    reg.into()
                }
                (None, _) => self.literal(spec, opcode, types, demand.number)?,
            };
            demands[id].made = Some(operand);
            operands.push(operand);
        }
        for (at, &id) in results.iter().enumerate() {
            let reg = self.function.add_reg(Register::new(Demand::ty(demands, id)));
            self.set_bank(reg, demands[id].bank);
            (demands[id].made, demands[id].def) = (Some(reg.into()), None);
            operands.insert(at, Operand::def(reg));
        }
        let made = self.add(opcode, &operands);
        let flags = self.flags(opcode);
        self.function.set_flags(made, flags.without(inst.clear) | inst.set);
        self.add_accesses(made, types, &inst.memory)?;
        Some(made)
    }

    fn set_bank(&mut self, reg: Reg, bank: Option<Bank>) {
        let register = &mut self.function.registers_mut()[reg.index()];
        if bank.is_some() && bank != register.bank() {
            *register = register.in_bank(bank);
        }
    }

    fn add(&mut self, opcode: Opcode, operands: &[Operand]) -> Inst {
        let inst = self.function.create(&NewInst::new(opcode, operands));
        self.function.place_in(inst, self.block, self.next);
        inst
    }

    fn add_access(&mut self, inst: Inst, facts: MemAccess) -> Option<()> {
        self.function.add_access(inst, Access { facts, source: AccessSource::Unknown })
    }

    /// Adds an instruction with one result.
    fn define(&mut self, opcode: Opcode, ty: Type, inputs: &[Operand]) -> Reg {
        let reg = self.function.add_reg(Register::new(ty));
        self.add(opcode, &[&[Operand::def(reg)], inputs].concat());
        reg
    }

    fn input(&mut self, ty: Type) -> Reg {
        self.define(Opcode::COPY, ty, &[PhysReg::NONE.into()])
    }

    fn is_varied(&self) -> bool {
        self.style == Style::Varied
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        if self.style == Style::Plainest { choices[0] } else { self.rng.pick(choices) }
    }

    fn one_in(&mut self, times: u32) -> bool {
        self.style != Style::Plainest && self.rng.one_in(times)
    }
}

/// The copies that stand for inputs and have no physical register yet, each with its result.
pub(crate) fn open_inputs(function: &Function) -> Vec<(Inst, Reg)> {
    let input = |inst| match *function.operand_list(inst) {
        [Operand::Reg(reg, _), Operand::PhysReg(PhysReg::NONE, _)] => Some((inst, reg)),
        _ => None,
    };
    let copies = function.insts().filter(|&inst| function.opcode(inst) == Opcode::COPY);
    copies.filter_map(input).collect()
}

/// Gives each open input a register that no target has: `%5` comes from `$in5`.
pub(crate) fn name_inputs(function: &mut MirFunction) -> Option<()> {
    for (copy, reg) in open_inputs(function) {
        let source = function.physical_named(&format!("in{}", reg.0))?;
        function.set_operand(copy, 1, source.into());
    }
    Some(())
}

/// Names the inputs of `function`, and keeps it if it is well formed and [sensible](is_sensible).
pub(crate) fn finished(mut function: MirFunction) -> Option<MirFunction> {
    name_inputs(&mut function)?;
    (gisel_ir::Function::verify(&function).is_ok() && is_sensible(&function)).then_some(function)
}

/// A function without instructions, from which [`Pattern::fill`] starts.
pub(crate) fn empty_function(target: Arc<Target>) -> MirFunction {
    let mut empty = MirFunction::new(target.clone());
    empty.assign(Function::new(target), Stage::Generic);
    empty.set_name("original");
    empty
}

pub(crate) fn pointer_bits(function: &MirFunction) -> u32 {
    function.platform().map_or(function.target().pointer_bits(), |it| it.pointer_bits)
}

/// A pass without rules, which serves to evaluate formulas for a target.
pub(crate) fn judge_for(target: &Target, features: &Features) -> Option<Rewriter> {
    Rewriter::from_fn(Machine::new(target, features), &[], |_| None).ok()
}

impl Pattern {
    /// A random function that holds the pattern, at widths from 1 to 256 bits. Not every `seed` gives
    /// one, and none does if the pattern has a branch or a symbol.
    pub fn function(&self, target: &Arc<Target>, seed: u64) -> Option<MirFunction> {
        let judge = (!self.goals.is_empty()).then(|| judge_for(target, &Features::new())).flatten();
        self.fill(&empty_function(target.clone()), judge.as_ref(), &mut Rng::with_seed(seed))
    }

    pub(crate) fn fill(
        &self,
        empty: &MirFunction,
        judge: Option<&Rewriter>,
        rng: &mut Rng,
    ) -> Option<MirFunction> {
        for _ in 0..RESTARTS {
            let (mut function, bits) = (empty.clone(), pointer_bits(empty));
            let generator = Generator::new(&mut function, self, rng, Style::Varied, bits);
            match generator.judged_by(judge).add_rule() {
                Err(Failure::Formula(_)) => {}
                made => return made.ok().and_then(|()| finished(function)),
            }
        }
        None
    }

    /// `parent` with a few random changes, which favour the numbers and opcodes that the pattern
    /// mentions. It is `None` if they made it malformed.
    pub fn mutant(&self, parent: &MirFunction, seed: u64) -> Option<MirFunction> {
        let (mut function, rng) = (parent.clone(), &mut Rng::with_seed(seed));
        Generator::new(&mut function, self, rng, Style::Varied, pointer_bits(parent)).mutate()?;
        finished(function)
    }
}
