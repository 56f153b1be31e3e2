//! Allocated instructions to bytes.
//!
//! The code is an `extern "sysv64" fn(*mut u64) -> u8`. It reads its arguments from that array, and
//! either writes its results there and returns 0, or returns the code of a trap.

mod assembler;
mod forms;
mod frame;

pub(crate) use forms::Forms;

use crate::error::Error;
use crate::machine::preg;
use crate::program::Program;
use crate::x64::opcode::{BRANCH, JUMP, RETURN, SWITCH, TRAP, TRAP_IF, TRAP_UNLESS};
use assembler::{Assembler, Label};
use cranelift_codegen::ir::Function;
use forms::Field;
use frame::Frame;
use gisel_vm::{Opcode, Operand, Predicate, Target};
use iced_x86::Register::{self, EAX, RAX, RBP, RCX, RDI, RSP};
use iced_x86::{Code, Instruction, MemoryOperand};
use regalloc2::{Allocation, Block, Edit, Function as _, InstOrEdit, Output, PReg};
use std::collections::BTreeMap;

/// The stack grows by at most this much without being touched, so it cannot pass its guard page.
const PAGE_BYTES: usize = 4096;

const MISFIT: &str = "its operands do not fit its name";

type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;

pub(crate) fn encode(
    func: &Function,
    program: &Program,
    allocation: &Output,
    target: &Target,
    forms: &Forms,
) -> Result<Vec<u8>, Error> {
    let mut asm = Assembler::new();
    let blocks = (0..program.num_blocks()).map(|_| asm.label()).collect();
    let (frame, exit) = (Frame::new(func, allocation)?, asm.label());
    let mut writer = Writer { asm, forms, frame, blocks, exit, traps: BTreeMap::new() };
    let fault = |what: &str, cause: Box<_>| Error::Encode(what.into(), format!("{cause}"));

    writer.enter().map_err(|cause| fault("the prologue", cause))?;
    for block in (0..program.num_blocks()).map(Block::new) {
        writer.asm.bind(writer.blocks[block.index()]);
        for step in allocation.block_insts_and_edits(program, block) {
            match step {
                InstOrEdit::Edit(&Edit::Move { from, to }) => {
                    writer.copy(from, to).map_err(|cause| fault("a move", cause))?;
                }
                InstOrEdit::Inst(inst) => {
                    let (opcode, operands) = program.inst(inst);
                    let operands = Allocated { operands, places: allocation.inst_allocs(inst) };
                    let name = target.opcode_name(opcode).unwrap_or_default();
                    let written = writer.inst(opcode, operands, block, program.block_succs(block));
                    written.map_err(|cause| fault(name, cause))?;
                }
            }
        }
    }
    writer.leave().map_err(|cause| fault("the epilogue", cause))?;
    Ok(writer.asm.finish())
}

/// The low `bits` of a register.
fn register(reg: PReg, bits: u32) -> Register {
    let number = reg.hw_enc() as u32;
    match bits {
        // AH to BH come between.
        8 if number >= 4 => Register::SPL + (number - 4),
        8 => Register::AL + number,
        16 => Register::AX + number,
        32 => EAX + number,
        _ => RAX + number,
    }
}

fn on_stack(offset: usize) -> MemoryOperand {
    MemoryOperand::with_base_displ(RSP, offset as i64)
}

/// The operands of an instruction, and the place of each that is a virtual register.
#[derive(Clone, Copy)]
struct Allocated<'a> {
    operands: &'a [Operand],
    places: &'a [Allocation],
}

impl Allocated<'_> {
    fn register(self, at: usize, bits: u32) -> Outcome<Register> {
        let reg = match self.operands[at] {
            Operand::PhysReg(reg, _) => preg(reg),
            Operand::Reg(..) => {
                self.places[self.operands[..at].iter().filter_map(|it| it.reg()).count()].as_reg()
            }
            _ => return Err(MISFIT.into()),
        };
        Ok(reg.map_or(Register::None, |reg| register(reg, bits)))
    }

    fn immediate(self, at: usize) -> Outcome<i64> {
        Ok(self.operands[at].imm().ok_or(MISFIT)?)
    }

    fn memory(self, at: usize, frame: &Frame) -> Outcome<MemoryOperand> {
        let (base, offset) = match self.operands[at].symbol() {
            Some(slot) => (RSP, frame.slots[slot.id as usize] as i64 + slot.offset),
            None => (self.register(at, 64)?, 0),
        };
        let (index, scale) = (self.register(at + 1, 64)?, self.immediate(at + 2)? as u32);
        let displacement = offset + self.immediate(at + 3)?;
        // 1 asks for the shortest form. Without a base there is only the long one.
        let size = if base == Register::None { 8 } else { u32::from(displacement != 0) };
        Ok(MemoryOperand::new(base, index, scale, displacement, size, false, Register::None))
    }

    fn condition(self) -> Option<Predicate> {
        self.operands.iter().find_map(|operand| operand.predicate())
    }
}

struct Writer<'a> {
    asm: Assembler,
    forms: &'a Forms,
    frame: Frame,
    blocks: Vec<Label>,
    /// The epilogue, which expects the trap code in EAX.
    exit: Label,
    /// For each trap code in use, the way to the exit with it.
    traps: BTreeMap<i64, Label>,
}

impl Writer<'_> {
    fn enter(&mut self) -> Outcome {
        self.asm.put(Instruction::with1(Code::Push_r64, RBP)?)?;
        for &reg in &self.frame.saved {
            self.asm.put(Instruction::with1(Code::Push_r64, register(reg, 64))?)?;
        }
        self.asm.put(Instruction::with2(Code::Mov_r64_rm64, RBP, RDI)?)?;
        for done in (0..self.frame.size).step_by(PAGE_BYTES) {
            let step = PAGE_BYTES.min(self.frame.size - done);
            self.asm.put(Instruction::with2(Code::Sub_rm64_imm32, RSP, step as i32)?)?;
            if self.frame.size >= PAGE_BYTES {
                self.asm.put(Instruction::with2(Code::Mov_rm8_imm8, on_stack(0), 0)?)?;
            }
        }
        Ok(())
    }

    fn leave(&mut self) -> Outcome {
        self.asm.bind(self.exit);
        self.asm.put(Instruction::with2(Code::Add_rm64_imm32, RSP, self.frame.size as i32)?)?;
        for &reg in self.frame.saved.iter().rev() {
            self.asm.put(Instruction::with1(Code::Pop_r64, register(reg, 64))?)?;
        }
        self.asm.put(Instruction::with1(Code::Pop_r64, RBP)?)?;
        self.asm.put(Instruction::with(Code::Retnq))?;
        for (code, label) in std::mem::take(&mut self.traps) {
            self.asm.bind(label);
            self.exit_with(code)?;
        }
        Ok(())
    }

    fn exit_with(&mut self, code: i64) -> Outcome {
        self.asm.put(Instruction::with2(Code::Mov_r32_imm32, EAX, code)?)?;
        Ok(self.asm.jump(Code::Jmp_rel32_64, self.exit)?)
    }

    /// A move of the allocator's. It leaves the flags alone, so it may come between any two
    /// instructions.
    fn copy(&mut self, from: Allocation, to: Allocation) -> Outcome {
        let reg = |place: Allocation| place.as_reg().map(|reg| register(reg, 64));
        let spill = |place: Allocation| on_stack(8 * place.index());
        Ok(self.asm.put(match (reg(to), reg(from)) {
            (Some(to), Some(from)) => Instruction::with2(Code::Mov_r64_rm64, to, from)?,
            (Some(to), None) => Instruction::with2(Code::Mov_r64_rm64, to, spill(from))?,
            (None, Some(from)) => Instruction::with2(Code::Mov_rm64_r64, spill(to), from)?,
            (None, None) => return Err("it is from memory to memory".into()),
        })?)
    }

    fn inst(&mut self, opcode: Opcode, it: Allocated<'_>, block: Block, to: &[Block]) -> Outcome {
        match (opcode, to) {
            (JUMP, &[to]) => self.go(block, to),
            (BRANCH, &[yes, no]) => {
                let (far, near, condition) = match yes == block.next() {
                    true => (no, yes, it.condition().map(Predicate::inverse)),
                    false => (yes, no, it.condition()),
                };
                self.jump_if(condition, self.blocks[far.index()])?;
                self.go(block, near)
            }
            (SWITCH, [default, cases @ ..]) => self.switch(it.register(0, 32)?, *default, cases),
            (RETURN, []) => self.exit_with(0),
            (TRAP, []) => self.exit_with(it.immediate(0)?),
            (TRAP_IF | TRAP_UNLESS, _) => {
                let trap = *self.traps.entry(it.immediate(1)?).or_insert_with(|| self.asm.label());
                let inverse = it.condition().map(Predicate::inverse);
                self.jump_if(if opcode == TRAP_IF { it.condition() } else { inverse }, trap)
            }
            _ => self.plain(opcode, it),
        }
    }

    fn go(&mut self, from: Block, to: Block) -> Outcome {
        if to != from.next() {
            self.asm.jump(Code::Jmp_rel32_64, self.blocks[to.index()])?;
        }
        Ok(())
    }

    fn jump_if(&mut self, condition: Option<Predicate>, to: Label) -> Outcome {
        Ok(self.asm.jump(self.forms.jump.code(condition).ok_or(MISFIT)?, to)?)
    }

    /// It goes through a row of jumps, each of five bytes.
    fn switch(&mut self, index: Register, default: Block, cases: &[Block]) -> Outcome {
        let row = self.asm.label();
        self.asm.put(Instruction::with2(Code::Mov_r32_rm32, EAX, index)?)?;
        self.asm.put(Instruction::with2(Code::Cmp_rm32_imm32, EAX, cases.len() as u32)?)?;
        self.jump_if(Some(Predicate::Uge), self.blocks[default.index()])?;
        self.asm.load_address(RCX, row)?;
        self.asm.put(Instruction::with3(Code::Imul_r64_rm64_imm8, RAX, RAX, 5)?)?;
        self.asm.put(Instruction::with2(Code::Add_r64_rm64, RAX, RCX)?)?;
        self.asm.put(Instruction::with1(Code::Jmp_rm64, RAX)?)?;
        self.asm.bind(row);
        for case in cases {
            self.asm.jump(Code::Jmp_rel32_64, self.blocks[case.index()])?;
        }
        Ok(())
    }

    fn plain(&mut self, opcode: Opcode, it: Allocated<'_>) -> Outcome {
        use Field::{Immediate as I, Memory as M, Register as R};
        let form = self.forms.get(opcode).ok_or("the assembler has no code of that name")?;
        let code = form.code(it.condition()).ok_or(MISFIT)?;
        let (r, m) = (|at, bits| it.register(at, bits), |at| it.memory(at, &self.frame));
        let short = |at| Outcome::Ok(i32::try_from(it.immediate(at)?)?);
        let instruction = match form.fields[..] {
            [] => Instruction::with(code),
            [R(a, x)] => Instruction::with1(code, r(a, x)?)?,
            [R(a, x), R(b, y)] => Instruction::with2(code, r(a, x)?, r(b, y)?)?,
            [R(a, x), M(b)] => Instruction::with2(code, r(a, x)?, m(b)?)?,
            [R(a, x), I(b)] => Instruction::with2(code, r(a, x)?, it.immediate(b)?)?,
            [M(a), R(b, y)] => Instruction::with2(code, m(a)?, r(b, y)?)?,
            [M(a), I(b)] => Instruction::with2(code, m(a)?, short(b)?)?,
            [R(a, x), R(b, y), I(c)] => Instruction::with3(code, r(a, x)?, r(b, y)?, short(c)?)?,
            _ => return Err(MISFIT.into()),
        };
        Ok(self.asm.put(instruction)?)
    }
}
