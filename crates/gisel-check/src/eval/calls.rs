//! What lies outside a function's own registers: physical registers, symbols, calls and returns.

use super::limits::MAX_CALL_DEPTH;
use super::machine::{Frame, Machine};
use super::outcome::{Step, undefined, unsupported};
use super::parts::pieces;
use super::routes::Routes;
use super::{End, Label, Lane, Number, Role, Value};
use gisel_ir::Family;
use gisel_ir::{Environment, Inst, Ir, Opcode as O, Operand, Properties, Symbol, SymbolKind, Type};
use gisel_mir::Function;
use gisel_targets::spelling::{CallRegisters, implied_properties, overlap};
use rustc_hash::{FxBuildHasher, FxHashMap};
use std::{cell::OnceCell, hash::BuildHasher, mem, rc::Rc};

/// Room for the arguments that one call passes on the stack.
const ARGUMENT_BYTES: u64 = 4096;

pub(super) struct Surroundings<'a> {
    entry: &'a Function,
    others: &'a [Function],
    /// By name, from the first call on.
    functions: OnceCell<FxHashMap<&'a str, Rc<Routes<'a>>>>,
    callers: Vec<Frame<'a>>,
    /// The physical registers that have been written, in that order.
    pub(super) registers: Vec<(&'a str, Value)>,
    /// Those that a meaning writes without naming them in an operand, such as flags.
    implicit: Vec<(String, Value)>,
    /// Whether a call has been made, after which no register holds an input.
    has_called: bool,
    pub(super) globals: FxHashMap<Box<str>, u64>,
    /// The name of the function at each address that has been taken.
    pub(super) function_names: FxHashMap<u64, Box<str>>,
    /// The address of each function's jump tables and pool entries.
    pub(super) data: FxHashMap<(&'a str, SymbolKind, u32), u64>,
    /// The jump table at each address.
    pub(super) jump_tables: FxHashMap<u64, &'a [gisel_ir::Block]>,
}

impl<'a> Surroundings<'a> {
    pub(super) fn new(entry: &'a Function, others: &'a [Function]) -> Self {
        let (functions, callers, registers, implicit, globals, function_names, data) =
            Default::default();
        Surroundings {
            entry,
            others,
            functions,
            callers,
            registers,
            implicit,
            has_called: false,
            globals,
            function_names,
            data,
            jump_tables: FxHashMap::default(),
        }
    }

    /// The first function of this name.
    fn function(&self, name: &str) -> Option<Rc<Routes<'a>>> {
        let all = self.functions.get_or_init(|| {
            let all = self.others.iter().chain([self.entry]).rev();
            all.map(|function| (function.name(), Routes::new(function).into())).collect()
        });
        all.get(name).cloned()
    }
}

impl<'a> Machine<'a, '_> {
    fn register_name(&self, operand: Operand) -> Option<&'a str> {
        let Operand::PhysReg(reg, _) = operand else { return None };
        Some(self.frame.function.physical_name(reg))
    }

    pub(super) fn copy(&mut self, to: Operand, from: Operand) -> Step {
        let value = match self.register_name(from) {
            Some(name) => {
                let (ty, whole) = (self.exact_ty(to), Type::scalar(self.register_bits(to)));
                self.read_register(name, if ty.is_none() { whole } else { ty })?
            }
            None => self.read(from)?,
        };
        match self.register_name(to) {
            Some(name) => self.write_register(name, value),
            None => self.set(to, value),
        }
        Ok(())
    }

    /// Writes a register that is no result of the function.
    pub(super) fn keep_register(&mut self, name: &str, value: Value) {
        self.surroundings.implicit.retain(|(other, _)| !overlap(other, name));
        self.surroundings.implicit.push((name.into(), value));
    }

    pub(super) fn write_register(&mut self, name: &'a str, value: Value) {
        if self.meanings.is_zero(name) {
            return;
        }
        self.surroundings.implicit.retain(|(other, _)| !overlap(other, name));
        if self.settings.role != Role::Program {
            return self.record(Label::Register(name), vec![value]);
        }
        self.surroundings.registers.retain(|(other, _)| !overlap(other, name));
        self.surroundings.registers.push((name, value));
    }

    /// Outside a program every read is of an input, as the writes are compared where they happen.
    pub(super) fn read_register(&mut self, name: &str, exact: Type) -> Step<Value> {
        let ty = exact.plain();
        if self.meanings.is_zero(name) {
            return Ok(Value::splat(ty, Lane::Bits(Number::ZERO), self.settings));
        }
        let Surroundings { implicit, registers, .. } = &self.surroundings;
        let implicit = implicit.iter().map(|(name, value)| (name.as_str(), value));
        let mut written = implicit.chain(registers.iter().map(|(name, value)| (*name, value)));
        if let Some((_, value)) = written.find(|it| overlap(it.0, name)) {
            let bits = pieces(value, false);
            return Ok(self.assemble(&bits, ty, false));
        }
        if self.settings.role == Role::Program && self.call_registers().is_stack_pointer(name) {
            return Ok(Value::number(ty, self.outgoing()?));
        }
        if self.surroundings.has_called {
            return Ok(Value::splat(ty, Lane::UNDEF, self.settings));
        }
        // Only the kind tells which bits an input such as `1.5` has.
        let asked = if exact.kind().is_unusual_float() { exact } else { ty };
        let mut input = self.world.input(name, asked);
        input.iter_mut().for_each(|value| value.ty = ty);
        input.map_or_else(|| unsupported(format!("${name} has no value of type {ty}")), Ok)
    }

    pub(super) fn call_registers(&self) -> CallRegisters {
        let function = self.frame.function;
        CallRegisters::of(function.module().triple(), function.target())
    }

    pub(super) fn outgoing(&mut self) -> Step<u64> {
        let address =
            self.frame.outgoing.map_or_else(|| self.allocate_in_frame(ARGUMENT_BYTES, 4), Ok)?;
        Ok(*self.frame.outgoing.insert(address))
    }

    fn allocate_in_frame(&mut self, size: u64, align_log2: u8) -> Step<u64> {
        let address = self.memory.allocate(size, align_log2)?;
        self.frame.allocations.push(address);
        Ok(address)
    }

    /// Runs `inst` if it is one of this file's.
    pub(super) fn outside(&mut self, inst: Inst, opcode: O, operands: &[Operand]) -> Step<bool> {
        let function = self.frame.function;
        let is_program = self.settings.role == Role::Program;
        match opcode {
            O::G_FRAME_INDEX
            | O::G_GLOBAL_VALUE
            | O::G_JUMP_TABLE
            | O::G_CONSTANT_POOL
            | O::G_BLOCK_ADDR => {
                let Some(symbol) = operands[1].symbol() else { return self.cannot_run(opcode) };
                let address = self.symbol_address(symbol)?;
                self.set_number(operands[0], address.wrapping_add_signed(symbol.offset));
            }
            O::G_TRAP | O::G_UBSANTRAP => return Err(End::Trapped),
            O::FAKE_USE => self.announce_instruction(opcode, operands)?,
            O::G_FENCE if is_program => {
                if self.settings.trace {
                    self.announce_instruction(opcode, operands)?;
                }
            }
            O::G_DYN_STACKALLOC if is_program => {
                let size = self.address(operands[1])?;
                let align = operands[2].imm().unwrap_or(0).max(16).ilog2();
                let address = self.allocate_in_frame(size, align as u8)?;
                self.set_number(operands[0], address);
            }
            O::G_STACKSAVE if is_program => {
                self.set_number(operands[0], self.frame.allocations.len())
            }
            O::G_STACKRESTORE | O::G_PREFETCH | O::MEMBARRIER if is_program => {}
            O::G_BRJT => self.jump_by_table(operands)?,
            O::G_BRINDIRECT if is_program => {
                let address = self.address(operands[0])?;
                self.jump_to_address(address)?;
            }
            O::G_BRINDIRECT => return self.cannot_run(opcode),
            O::G_INVOKE_REGION_START => {}
            _ if is_computed(opcode) => return Ok(false),
            _ => {
                let properties = function.target().properties(opcode);
                // A table for combining describes no call or return, so the names count too.
                let implied = properties | implied_properties(function.opcode_name(opcode));
                let (calls, returns) =
                    (implied.contains(Properties::CALL), implied.contains(Properties::RETURN));
                if implied.intersects(Properties::DEBUG | Properties::MARKER) {
                } else if !is_program {
                    self.opaque(opcode, operands, properties)?;
                    if returns {
                        return Err(End::Returned);
                    }
                } else if calls {
                    self.frame.leaving = returns;
                    self.call(inst, operands)?;
                } else if returns {
                    self.leave(Some(operands))?;
                } else {
                    self.intrinsic(opcode, operands)?;
                }
            }
        }
        Ok(true)
    }

    fn jump_by_table(&mut self, operands: &[Operand]) -> Step {
        let (table, index) = (operands[1].symbol(), self.address(operands[2])?);
        match table.and_then(|table| self.frame.routes.jump_target(table.id, index)) {
            Some(block) => self.enter(block),
            None => undefined(format!("the jump table has no entry {index}")),
        }
    }

    /// The few intrinsics that reach MIR from ordinary C, and change nothing.
    fn intrinsic(&mut self, opcode: O, operands: &[Operand]) -> Step {
        let name = operands.iter().find_map(|operand| match *operand {
            Operand::Intrinsic(intrinsic) => Some(self.frame.function.intrinsic_name(intrinsic)),
            _ => None,
        });
        match (name, operands) {
            (Some("llvm.threadlocal.address"), &[result, _, input]) => self.copy(result, input),
            (Some(name), _) => unsupported(format!("the evaluator cannot run {name}")),
            (None, _) if opcode >= O::FIRST_TARGET => unsupported(format!(
                "{} has no stated meaning",
                self.frame.function.opcode_name(opcode)
            )),
            (None, _) => self.cannot_run(opcode),
        }
    }

    fn other_operands(&self, operands: &[Operand]) -> String {
        let others = operands
            .iter()
            .filter(|operand| !matches!(operand, Operand::Reg(..) | Operand::PhysReg(..)));
        others.map(|&operand| format!(" {}", self.frame.function.operand_text(operand))).collect()
    }

    fn announce_instruction(&mut self, opcode: O, operands: &[Operand]) -> Step {
        let label = Label::Instruction(
            self.frame.function.opcode_name(opcode),
            self.other_operands(operands),
        );
        let values = self.read_all(operands)?;
        self.record(label, values);
        Ok(())
    }

    /// An instruction of unknown meaning. If it is pure, equal inputs give equal results.
    fn opaque(&mut self, opcode: O, operands: &[Operand], properties: Properties) -> Step {
        let name = self.frame.function.opcode_name(opcode);
        let mut key = FxBuildHasher.hash_one((name, self.other_operands(operands)));
        let mut poison = false;
        if properties.has_effects() || properties.contains(Properties::MAY_LOAD) {
            self.publish_memory();
            self.announce_instruction(opcode, operands)?;
            key ^= u64::from(self.memory.epoch);
        } else {
            for value in self.read_all(operands)? {
                for lane in value.lanes() {
                    poison |= lane.is_poison();
                    if !poison {
                        key = FxBuildHasher.hash_one((key, self.resolve(lane, value.bits())));
                    }
                }
            }
        }
        for &result in operands.iter().filter(|operand| operand.is_def() && operand.reg().is_some())
        {
            let ty = Some(self.ty(result)).filter(|ty| !ty.is_none()).unwrap_or(Type::scalar(64));
            let lane = |_| {
                key = FxBuildHasher.hash_one(key + 1);
                if poison {
                    Lane::Poison
                } else {
                    Lane::Bits(Number::from(key).wrap(ty.element_bits()))
                }
            };
            let lanes = (0..self.settings.lanes(ty)).map(lane).collect();
            self.set_frozen(result, Value::new(ty, lanes));
        }
        Ok(())
    }

    pub(super) fn symbol_address(&mut self, symbol: Symbol) -> Step<u64> {
        if matches!(symbol.kind, SymbolKind::JumpTable | SymbolKind::ConstantPool) {
            return self.data_address(symbol);
        }
        let function = self.frame.function;
        let object = function.frame_object(symbol);
        let name = function.symbol_name(symbol).unwrap_or_default();
        if self.settings.role != Role::Program {
            // The same in both functions, far from others, and no more aligned than it must be.
            let (place, align_log2) = match object {
                Some(object) => (0x7000 + u64::from(symbol.id % 0xffd), object.align_log2),
                None => {
                    let align_log2 = function.global(symbol).map_or(0, |global| global.align_log2);
                    let declared = function.module().global_named(name).is_some();
                    (
                        0x4000 + FxBuildHasher.hash_one(name) % 0x2fff,
                        if declared { align_log2 } else { 4 },
                    )
                }
            };
            return Ok((place << 16) + (1_u64 << align_log2.min(16)));
        }
        if symbol.kind == SymbolKind::BlockAddress {
            return unsupported("the evaluator cannot take the address of a block");
        } else if symbol.kind != SymbolKind::Frame {
            return self.global_address(name);
        }
        if let Some(&address) = self.frame.objects.get(&symbol.id) {
            return Ok(address);
        }
        let Some(object) = object else { return unsupported("this stack object is not declared") };
        let incoming = self.surroundings.callers.last().and_then(|caller| caller.outgoing);
        let address = match (incoming, object.fixed_offset) {
            (Some(arguments), Some(offset @ 0..)) => arguments + offset as u64,
            _ => self.allocate_in_frame(object.size, object.align_log2)?,
        };
        self.frame.objects.insert(symbol.id, address);
        Ok(address)
    }

    fn call(&mut self, inst: Inst, operands: &[Operand]) -> Step {
        let function = self.frame.function;
        let named = operands.iter().find_map(|operand| function.symbol_name(operand.symbol()?));
        let name: Box<str> = match (named, operands.iter().find(|operand| operand.reg().is_some()))
        {
            (Some(name), _) => name.into(),
            (None, Some(&pointer)) => {
                let address = self.address(pointer)?;
                match self.surroundings.function_names.get(&address) {
                    Some(name) => name.clone(),
                    None => {
                        return undefined(format!("it calls {address:#x}, which is no function"));
                    }
                }
            }
            (None, None) => return self.cannot_run(function.opcode(inst)),
        };
        self.surroundings.has_called = true;
        let Some(callee) = self.surroundings.function(&name) else {
            self.call_library(&name)?;
            return if self.frame.leaving { self.leave(None) } else { Ok(()) };
        };
        if callee.function.is_failed() || callee.function.entry().is_none() {
            return unsupported(format!("`{name}` has no generic MIR"));
        }
        if self.surroundings.callers.len() >= MAX_CALL_DEPTH {
            return Err(End::Limit(format!(
                "calls nest deeper than the limit of {MAX_CALL_DEPTH}"
            )));
        }
        if self.frame.leaving {
            // A tail call passes its stack arguments where the caller's own came.
            self.frame.outgoing =
                self.surroundings.callers.last().and_then(|caller| caller.outgoing);
        }
        self.surroundings.callers.push(mem::replace(&mut self.frame, Frame::new(callee)));
        Ok(())
    }

    /// A function written for a test may simply end. One that has been called may not.
    pub(super) fn run_off_the_end(&mut self) -> Step {
        if self.surroundings.callers.is_empty() {
            self.leave(None)
        } else {
            undefined("it reaches unreachable code")
        }
    }

    /// Returns. The results are the registers among `operands`, or else all that were written.
    fn leave(&mut self, operands: Option<&[Operand]>) -> Step {
        let named = |operands: &[Operand]| {
            operands.iter().filter_map(|&it| self.register_name(it)).collect()
        };
        let results: Option<Vec<_>> = operands.map(named);
        while let Some(caller) = self.surroundings.callers.pop() {
            for address in mem::replace(&mut self.frame, caller).allocations {
                self.memory.free(address);
            }
            if !self.frame.leaving {
                return Ok(());
            }
        }
        for (name, value) in mem::take(&mut self.surroundings.registers) {
            if results.as_ref().is_none_or(|results| results.iter().any(|it| overlap(it, name))) {
                self.record(Label::Register(name), vec![value]);
            }
        }
        Err(End::Returned)
    }
}

/// Whether an opcode computes its results from its inputs, lane by lane.
fn is_computed(opcode: O) -> bool {
    use Family::*;
    matches!(opcode.family(), Pointer | Cast | Integer | Overflow | FixedPoint | Compare)
        || opcode.family().has_floats()
        || opcode.is_assertion()
}
