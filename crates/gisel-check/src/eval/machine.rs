//! Registers, control flow, and the dispatch of each instruction.

use super::calls::Surroundings;
use super::limits::{MAX_EVENTS, MAX_VALUE_BITS};
use super::memory::Memory;
use super::outcome::{Step, undefined, unsupported};
use super::parts::pieces;
use super::routes::Routes;
use super::{
    Byte, End, Event, Label, Lane, Latitude, Number, Outcome, Role, Settings, Value, World,
};
use super::{float, integer, real};
use gisel_bytecode::Meanings;
use gisel_combine::Booleans;
use gisel_ir::{Block, Flags, Inst, Ir, Kind, Opcode as O, Operand, Predicate, Reg, Type};
use gisel_mir::Function;
use rustc_hash::{FxBuildHasher, FxHashMap};
use std::{mem, rc::Rc};

/// How many definitions deep a value that comes from undef is computed anew.
const RECOMPUTE_DEPTH: u32 = 6;

pub(super) struct Machine<'a, 'w> {
    pub(super) settings: &'w Settings,
    pub(super) meanings: &'w Meanings,
    pub(super) world: &'w mut dyn World,
    pub(super) frame: Frame<'a>,
    pub(super) memory: Memory,
    pub(super) surroundings: Surroundings<'a>,
    pub(super) outcome: Outcome<'a>,
    /// Whether the current instruction has read undef, or a value computed from it.
    pub(super) loose: bool,
    /// Whether it has rounded a float.
    pub(super) rounded: bool,
    /// Whether it has read a product that contraction could leave unrounded.
    fusable: bool,
    depth: u32,
    /// The lanes of all the values in the trace.
    traced: usize,
}

/// One call of a function.
pub(super) struct Frame<'a> {
    pub(super) function: &'a Function,
    pub(super) routes: Rc<Routes<'a>>,
    /// A map, so that a call costs what it runs, however large its function is.
    regs: FxHashMap<Reg, Slot>,
    pub(super) block: Option<Block>,
    pub(super) next: Option<Inst>,
    /// The address of each stack object that has been asked for, by its symbol.
    pub(super) objects: FxHashMap<u32, u64>,
    /// All the memory to free on return.
    pub(super) allocations: Vec<u64>,
    /// Where it puts the stack arguments of its calls.
    pub(super) outgoing: Option<u64>,
    /// Whether its current call is a tail call.
    pub(super) leaving: bool,
}

struct Slot {
    value: Value,
    loose: bool,
    used: bool,
    fusable: bool,
}

impl<'a> Frame<'a> {
    pub(super) fn new(routes: Rc<Routes<'a>>) -> Frame<'a> {
        let function = routes.function;
        let block = function.entry();
        Frame {
            function,
            routes,
            regs: FxHashMap::with_capacity_and_hasher(function.num_regs().min(28), FxBuildHasher),
            block,
            next: block.and_then(|block| function.first_inst(block)),
            objects: FxHashMap::default(),
            allocations: Vec::new(),
            outgoing: None,
            leaving: false,
        }
    }
}

/// What an instruction does to each lane.
pub(super) struct Operation {
    pub(super) opcode: O,
    pub(super) flags: Flags,
    /// The widths of its inputs.
    pub(super) widths: [u32; 3],
    pub(super) results: [Type; 2],
    /// The kinds of its inputs and of its first result, which say what format a float has.
    pub(super) kinds: ([Kind; 3], Kind),
    pub(super) imm: i64,
    pub(super) predicate: Predicate,
}

impl Operation {
    /// An operation whose operands all have one type.
    pub(super) fn on(opcode: O, flags: Flags, ty: Type) -> Operation {
        let widths = [ty.element_bits(); 3];
        let (results, kinds) = ([ty; 2], ([Kind::Any; 3], Kind::Any));
        Operation { opcode, flags, widths, results, kinds, imm: 0, predicate: Predicate::Eq }
    }

    /// The type of a lane of an input.
    pub(super) fn input_type(&self, at: usize) -> Type {
        Type::scalar(self.widths[at]).with_kind(self.kinds.0[at])
    }

    /// The type of a lane of the first result.
    pub(super) fn result_type(&self) -> Type {
        Type::scalar(self.results[0].element_bits()).with_kind(self.kinds.1)
    }
}

impl<'a, 'w> Machine<'a, 'w> {
    pub(super) fn new(
        entry: &'a Function,
        others: &'a [Function],
        settings: &'w Settings,
        meanings: &'w Meanings,
        world: &'w mut dyn World,
    ) -> Self {
        let outcome = Outcome {
            end: End::Returned,
            last: None,
            events: Vec::new(),
            reads: Vec::new(),
            writes: Vec::new(),
            misaligned: None,
            latitude: Latitude::default(),
            steps: 0,
        };
        Machine {
            settings,
            meanings,
            world,
            frame: Frame::new(Routes::new(entry).into()),
            memory: Memory::default(),
            surroundings: Surroundings::new(entry, others),
            outcome,
            loose: false,
            rounded: false,
            fusable: false,
            depth: 0,
            traced: 0,
        }
    }

    pub(super) fn run(mut self) -> Outcome<'a> {
        self.outcome.end = loop {
            if let Err(end) = self.step() {
                break end;
            }
        };
        self.publish_memory();
        self.outcome
    }

    fn count_step(&mut self) -> Step {
        self.outcome.steps += 1;
        if self.outcome.steps > self.settings.max_steps {
            let limit = self.settings.max_steps;
            return Err(End::Limit(format!("it has not ended at the limit of {limit} steps")));
        }
        Ok(())
    }

    fn step(&mut self) -> Step {
        self.count_step()?;
        if self.outcome.events.len().max(self.traced) > MAX_EVENTS {
            return Err(End::Limit(format!("its trace passes the limit of {MAX_EVENTS} values")));
        }
        let function = self.frame.function;
        let Some(inst) = self.frame.next else { return self.fall_through() };
        self.frame.next = function.next_inst(inst);
        self.outcome.last = Some((function, inst));
        self.execute(inst)
    }

    fn execute(&mut self, inst: Inst) -> Step {
        let function = self.frame.function;
        let (opcode, operands) = (function.opcode(inst), function.operand_list(inst));
        (self.loose, self.rounded, self.fusable) = (false, false, false);
        for operand in operands {
            let Operand::Reg(reg, _) = operand else { break };
            let ty = function.ty(*reg);
            if ty.is_vector()
                && self.settings.lanes(ty) as u64 * u64::from(ty.element_bits()) > MAX_VALUE_BITS
            {
                return Err(End::Limit(format!(
                    "{ty} is wider than the limit of {MAX_VALUE_BITS} bits"
                )));
            }
        }
        if let Some(ty) = function.unusual_float(inst)
            && !(opcode.family().has_floats() || opcode == O::G_FCONSTANT)
        {
            let name = function.opcode_name(opcode);
            return unsupported(format!("the evaluator cannot run {name} on {ty}"));
        }
        match opcode {
            _ if self.of_target(inst, opcode, operands)? => Ok(()),
            O::COPY => self.copy(operands[0], operands[1]),
            O::G_CONSTANT | O::G_FCONSTANT => {
                self.set_number(operands[0], self.literal(operands[1]));
                Ok(())
            }
            O::G_BR => self.jump(operands[0]),
            O::G_BRCOND => {
                let condition = self.read(operands[0])?;
                match self.truth(&condition, 0) {
                    Some(true) => self.jump(operands[1]),
                    Some(false) => Ok(()),
                    None => undefined("a branch on poison, or on a value that is no boolean"),
                }
            }
            O::G_PHI | O::PHI => Ok(()),
            _ if self.rearrange(inst, opcode, operands)? => Ok(()),
            _ if self.access(inst, opcode, operands)? => Ok(()),
            _ if self.outside(inst, opcode, operands)? => Ok(()),
            _ => self.arithmetic_by_lane(inst, opcode, operands),
        }
    }

    /// Goes on to the next block, or returns from a function that has no instruction for that.
    fn fall_through(&mut self) -> Step {
        match self.frame.block.and_then(|block| self.frame.routes.fallthrough(block)) {
            Some(next) => self.enter(next),
            None => self.run_off_the_end(),
        }
    }

    pub(super) fn jump(&mut self, to: Operand) -> Step {
        let Operand::Block(block) = to else { return unsupported("a branch needs a block") };
        self.enter(block)
    }

    /// The phis of a block all read before any writes.
    pub(super) fn enter(&mut self, block: Block) -> Step {
        let function = self.frame.function;
        let from = self.frame.block.replace(block);
        let mut values = Vec::new();
        self.frame.next = function.first_inst(block);
        while let Some(phi) = self.frame.next.filter(|&it| function.opcode(it).is_phi()) {
            self.count_step()?;
            let Some(input) = from.and_then(|from| self.frame.routes.phi_input(phi, from)) else {
                return unsupported("a phi has no value for the block that control came from");
            };
            let mut value = self.read_untyped(input)?;
            let result = function.operand_list(phi)[0];
            for lane in value.lanes_mut() {
                *lane = self.pass_float(lane, result, function.flags(phi));
            }
            values.push((result, value));
            self.frame.next = function.next_inst(phi);
        }
        self.loose = false;
        values.into_iter().for_each(|(result, value)| self.set(result, value));
        Ok(())
    }

    /// `None` for poison, and for what is neither true nor false on this target.
    pub(super) fn truth(&mut self, condition: &Value, at: usize) -> Option<bool> {
        let lane = condition.lane(at);
        (!lane.is_poison()).then_some(())?;
        if self.settings.booleans(condition.ty) == Booleans::Undefined {
            let low = self.resize(lane, condition.bits(), 1);
            return Some(!self.resolve(&low, 1).is_zero());
        }
        let number = self.resolve(lane, condition.bits());
        let holds = !number.is_zero();
        (number == self.settings.boolean(holds, condition.ty)).then_some(holds)
    }

    /// Forgets the high bits of a comparison's result, on a target that does not define them.
    fn as_booleans(&mut self, mut value: Value) -> Value {
        if value.bits() > 1 && self.settings.booleans(value.ty) == Booleans::Undefined {
            for lane in value.lanes_mut() {
                if let Lane::Bits(bit) = lane {
                    *lane = Lane::Low(bit.clone(), 1);
                }
            }
        }
        self.settled_if_rewritten(value)
    }

    pub(super) fn literal(&self, operand: Operand) -> Number {
        match operand {
            Operand::Imm(value) | Operand::Int { value, .. } => Number::from(value),
            Operand::Float { bits, .. } => Number::from(bits),
            Operand::WideInt { id, .. } | Operand::WideFloat { id, .. } => {
                Number::from_words(self.frame.function.wide_constant(id))
            }
            _ => Number::ZERO,
        }
    }

    pub(super) fn ty(&self, operand: Operand) -> Type {
        match operand {
            Operand::Reg(reg, _) => self.frame.function.ty(reg),
            _ => Type::NONE,
        }
    }

    pub(super) fn exact_ty(&self, operand: Operand) -> Type {
        operand.reg().map_or(Type::NONE, |reg| self.frame.function.exact_ty(reg))
    }

    /// The value of a register, at its type. A target's instruction may have left more or fewer bits.
    pub(super) fn read(&mut self, operand: Operand) -> Step<Value> {
        let (value, ty) = (self.read_untyped(operand)?, self.ty(operand));
        let is_typed = value.ty == ty || ty.is_none();
        Ok(if is_typed { value } else { self.assemble(&pieces(&value, false), ty, false) })
    }

    pub(super) fn read_untyped(&mut self, operand: Operand) -> Step<Value> {
        let function = self.frame.function;
        if let Operand::Reg(reg, _) = operand {
            if self.settings.role != Role::Program || self.world.chooses_at_each_use() {
                self.recompute(reg)?;
            }
            let ty = self.ty(operand);
            if let Some(slot) = self.frame.regs.get_mut(&reg) {
                // The verifier does not know the types of intrinsics.
                let is_generic = function.class(reg).is_none();
                if is_generic
                    && ty.is_vector()
                    && self.settings.lanes(ty) != slot.value.lanes().len()
                {
                    let name = function.operand_text(operand);
                    return unsupported(format!("the definition of {name} cannot give a {ty}"));
                }
                slot.used = true;
                self.loose |= slot.loose;
                self.fusable |= slot.fusable;
                return Ok(slot.value.clone());
            }
        }
        unsupported(format!("{} has no value here", function.operand_text(operand)))
    }

    /// Whether a register holds a value that was computed from undef.
    pub(super) fn is_loose(&self, operand: Operand) -> bool {
        operand
            .reg()
            .is_some_and(|reg| matches!(self.frame.regs.get(&reg), Some(Slot { loose: true, .. })))
    }

    /// Each use of a value that comes from undef may see another result.
    fn recompute(&mut self, reg: Reg) -> Step {
        let again = matches!(self.frame.regs.get(&reg), Some(Slot { loose: true, used: true, .. }));
        let function = self.frame.function;
        let pure = |&def: &Inst| function.target().properties(function.opcode(def)).is_pure();
        if again && let Some(def) = function.def(reg).filter(pure) {
            if self.depth == RECOMPUTE_DEPTH {
                self.outcome.latitude.shared_undef = true;
                return Ok(());
            }
            let saved = (self.loose, self.rounded, self.fusable);
            self.depth += 1;
            self.outcome.steps += 1;
            self.execute(def)?;
            self.depth -= 1;
            (self.loose, self.rounded, self.fusable) = saved;
        }
        Ok(())
    }

    pub(super) fn set(&mut self, result: Operand, value: Value) {
        if let Operand::Reg(reg, _) = result {
            self.world.defined(reg, &value);
            let slot = Slot { value, loose: self.loose, used: false, fusable: self.fusable };
            self.frame.regs.insert(reg, slot);
        }
    }

    pub(super) fn set_number(&mut self, result: Operand, number: impl Into<Number>) {
        self.set(result, Value::number(self.ty(result), number));
    }

    /// As [`Machine::set`], for a value that is the same at every use.
    pub(super) fn set_frozen(&mut self, result: Operand, value: Value) {
        self.loose = false;
        self.set(result, value);
    }

    /// The bits of a lane, chosen where they are not defined.
    pub(super) fn resolve(&mut self, lane: &Lane, bits: u32) -> Number {
        match lane {
            Lane::Bits(number) => number.clone(),
            Lane::Low(low, known) => {
                self.loose = true;
                self.world.choose(bits.saturating_sub(*known)).shl(*known) | low
            }
            Lane::Nan => {
                self.outcome.latitude.nan_bits = true;
                real::quiet_nan(Type::scalar(bits))
            }
            Lane::Poison => self.world.choose(bits),
        }
    }

    /// A rewritten function takes one of its possible values wherever a back end would hold one.
    pub(super) fn settled_if_rewritten(&mut self, mut value: Value) -> Value {
        if self.settings.role == Role::Rewritten {
            let bits = value.bits();
            for lane in value.lanes_mut().iter_mut().filter(|lane| matches!(lane, Lane::Low(..))) {
                *lane = Lane::Bits(self.resolve(lane, bits));
            }
        }
        value
    }

    pub(super) fn record(&mut self, label: Label<'a>, values: Vec<Value>) {
        self.traced += values.iter().map(|value| value.lanes().len()).sum::<usize>();
        let values = values.into_iter().map(|value| self.settled_if_rewritten(value)).collect();
        self.outcome.events.push(Event::Values(label, values));
    }

    pub(super) fn cannot_run<T>(&self, opcode: O) -> Step<T> {
        unsupported(format!(
            "the evaluator cannot run this {}",
            self.frame.function.opcode_name(opcode)
        ))
    }

    fn arithmetic_by_lane(&mut self, inst: Inst, opcode: O, operands: &[Operand]) -> Step {
        let flags = self.frame.function.flags(inst);
        let defs = operands.iter().take_while(|operand| operand.is_def()).count();
        if !(1..=2).contains(&defs) {
            return self.cannot_run(opcode);
        }
        let mut op = Operation::on(opcode, flags, self.ty(operands[0]));
        op.results[1] = self.ty(operands[defs - 1]);
        op.kinds.1 = self.exact_ty(operands[0]).kind();
        let mut inputs = Vec::with_capacity(3);
        for &operand in &operands[defs..] {
            match operand {
                Operand::Imm(imm) => op.imm = imm,
                Operand::Predicate(predicate) => op.predicate = predicate,
                Operand::Reg(..) if inputs.len() < 3 => {
                    let value = self.read(operand)?;
                    op.widths[inputs.len()] = value.bits();
                    op.kinds.0[inputs.len()] = self.exact_ty(operand).kind();
                    inputs.push(value);
                }
                _ => {}
            }
        }
        let count = self.settings.lanes(op.results[0]);
        let fits = |ty: Type| !ty.is_vector() || self.settings.lanes(ty) == count;
        let uneven =
            self.settings.lanes(op.results[1]) != count || !inputs.iter().all(|it| fits(it.ty));
        if inputs.is_empty() || uneven {
            return self.cannot_run(opcode);
        }
        let mut results = op.results.map(|ty| Value::splat(ty, Lane::Poison, self.settings));
        for at in 0..count {
            let mut lanes = [&Lane::Poison; 3];
            inputs.iter().zip(&mut lanes).for_each(|(input, lane)| *lane = input.lane(at));
            let [first, second] = self.operate(&op, &lanes[..inputs.len()])?;
            (results[0].lanes_mut()[at], results[1].lanes_mut()[at]) = (first, second);
        }
        // Rules take a hint for a copy, so they answer only for runs in which it is true.
        if opcode.is_assertion()
            && self.settings.role == Role::Original
            && results[0].lanes().contains(&Lane::Poison)
        {
            return undefined("a hint does not hold");
        }
        if opcode.family().gives_boolean() {
            results[defs - 1] = self.as_booleans(results[defs - 1].clone());
        }
        let contracts = flags.contains(Flags::CONTRACT);
        let adds = matches!(opcode, O::G_FADD | O::G_FSUB | O::G_FMA | O::G_FMAD);
        self.outcome.latitude.contraction |= adds && contracts && self.fusable;
        self.fusable = match opcode {
            O::G_FMUL => contracts && self.rounded,
            O::G_FNEG | O::G_FPEXT => self.fusable,
            _ => false,
        };
        operands[..defs].iter().zip(results).for_each(|(&result, value)| self.set(result, value));
        Ok(())
    }

    /// The two results of an operation on up to three lanes.
    pub(super) fn operate(&mut self, op: &Operation, lanes: &[&Lane]) -> Step<[Lane; 2]> {
        const POISON: [Lane; 2] = [Lane::Poison, Lane::Poison];
        let mut inputs = [Number::ZERO; 3];
        if lanes.iter().any(|lane| lane.is_poison()) {
            self.need_support(op, lanes.len())?;
            if !integer::divides(op.opcode) {
                return Ok(POISON);
            }
            if lanes[1].is_poison() {
                return undefined("division by poison");
            }
            // A dividend that is poison may be the one that overflows.
            inputs[0] = Number::power(op.widths[0] - 1);
            inputs[1] = self.resolve(lanes[1], op.widths[1]);
            return integer::compute(op, &inputs, self.settings).map(|_| POISON);
        }
        if float::float_inputs(op.opcode).is_some() {
            return self.float(op, lanes);
        }
        for (at, lane) in lanes.iter().enumerate() {
            inputs[at] = self.resolve(lane, op.widths[at]);
        }
        match integer::compute(op, &inputs, self.settings)? {
            Some(Some((first, second))) => Ok([
                Lane::Bits(first.wrap(op.results[0].element_bits())),
                Lane::Bits(second.wrap(op.results[1].element_bits())),
            ]),
            Some(None) => Ok(POISON),
            None => self.cannot_run(op.opcode),
        }
    }

    /// Poison must not hide that an operation cannot be run, or a rewrite that gives it a value
    /// would take the blame.
    fn need_support(&mut self, op: &Operation, inputs: usize) -> Step {
        let (before, one) = ((self.outcome.latitude, self.rounded), Lane::Bits(Number::ONE));
        let trial = self.operate(&Operation { flags: Flags::NONE, ..*op }, &[&one; 3][..inputs]);
        (self.outcome.latitude, self.rounded) = before;
        match trial {
            Err(end @ End::Unsupported(_)) => Err(end),
            _ => Ok(()),
        }
    }

    /// Lets others see the memory that has been written, and change any.
    pub(super) fn publish_memory(&mut self) {
        let mut written = mem::take(&mut self.memory.written);
        if self.settings.role == Role::Rewritten {
            for byte in written.values_mut().filter(|byte| **byte == Byte::Undef) {
                *byte = Byte::Bits(self.world.choose(8).low() as u8);
            }
        }
        if self.settings.role != Role::Program || !written.is_empty() {
            self.outcome.events.push(Event::Memory(self.memory.epoch, written));
        }
        self.memory.epoch += 1;
    }
}
