//! Moves cheap constants next to their users.
//!
//! A translator makes each constant once, in the entry block, where it would hold a register through
//! the whole function. Most are then folded into their users, so this waits until selection has shown
//! which are left, and which of those take one instruction. Each block that reads one gets its own,
//! just before its first reader. That is one pass over the operands.

use alloc::vec::Vec;
use gisel_vm::ir::{Family, Function, Memory, Properties};
use gisel_vm::{Block, Inst, Ir, NewInst, Opcode, Operand, Reg};

/// What [`Localizer::note_constants`] has found, and working memory.
#[derive(Debug, Default)]
pub struct Localizer {
    /// Each with whether it is the address of a symbol.
    constants: Vec<(Reg, bool)>,
    /// By register: its place in `cheap`.
    places: Vec<u32>,
    cheap: Vec<Cheap>,
    /// The operands of phis and debug values that read a cheap constant.
    late: Vec<(Block, Inst, usize)>,
    operands: Vec<Operand>,
}

const NOT_CHEAP: u32 = u32::MAX;

#[derive(Clone, Copy, Debug)]
struct Cheap {
    def: Inst,
    /// The last block that has got one, and its register there.
    last: Option<(Block, Reg)>,
}

impl Localizer {
    /// Notes the constants and the addresses of symbols in a function that is about to be selected.
    pub fn note_constants(&mut self, function: &Function) {
        let is_constant = |&inst: &Inst| {
            matches!(function.opcode(inst).family(), Family::Constant | Family::Address)
                && function.is_placed(inst)
        };
        let insts = (0..function.num_insts() as u32).map(Inst).filter(is_constant);
        self.constants.clear();
        self.constants.extend(insts.filter_map(|inst| {
            Some((
                function.operand(inst, 0)?.reg()?,
                function.opcode(inst).family() == Family::Address,
            ))
        }));
    }

    /// Moves and repeats those that selection has left as one instruction.
    pub fn run(&mut self, function: &mut Function) {
        self.find_cheap(function);
        if self.cheap.is_empty() {
            return;
        }
        self.cheap.iter().for_each(|cheap| function.unlink(cheap.def));
        // A phi reads its input at the end of a predecessor, which may come before or after it.
        self.late.clear();
        for block in function.blocks() {
            for phi in function.block_insts(block).take_while(|&it| function.opcode(it).is_phi()) {
                for (at, pair) in function.operand_list(phi).windows(2).enumerate() {
                    if let (Some(_), Operand::Block(from)) = (self.place(pair[0]), pair[1]) {
                        self.late.push((from, phi, at));
                    }
                }
            }
        }
        self.late.sort_by_key(|it| it.0);

        let mut next_block = function.entry();
        while let Some(block) = next_block {
            let mut next = function.first_inst(block);
            while let Some(inst) = next {
                let operands = function.operand_list(inst);
                if let Some(first) = operands.iter().position(|&it| self.place(it).is_some())
                    && !function.opcode(inst).is_phi()
                {
                    (first..operands.len()).for_each(|at| self.serve(function, block, inst, at));
                }
                next = function.next_inst(inst);
            }
            let mut at = self.late.partition_point(|it| it.0 < block);
            while let Some(&(_, phi, index)) = self.late.get(at).filter(|it| it.0 == block) {
                self.serve(function, block, phi, index);
                at += 1;
            }
            next_block = function.next_block(block);
        }
    }

    fn find_cheap(&mut self, function: &Function) {
        self.cheap.clear();
        self.places.clear();
        self.places.resize(function.num_regs(), NOT_CHEAP);
        let effects = Properties::MAY_LOAD
            | Properties::MAY_STORE
            | Properties::SIDE_EFFECTS
            | Properties::CALL
            | Properties::GENERIC;
        for &(reg, is_address) in &self.constants {
            let Some(def) = function.def(reg).filter(|&def| function.is_placed(def)) else {
                continue;
            };
            let (opcode, operands) = (function.opcode(def), function.operand_list(def));
            // A constant can only be made of a physical register that never changes, but an address
            // may be a copy of the result of a call.
            let is_alone = |it: &Operand| match it {
                Operand::PhysReg(_, mode) => {
                    !(mode.is_def() || is_address && opcode == Opcode::COPY)
                }
                _ => it.reg().is_none(),
            };
            let is_cheap = operands.split_first().is_some_and(|(first, rest)| {
                first.written_reg() == Some(reg) && rest.iter().all(is_alone)
            }) && !function.target().properties(opcode).intersects(effects);
            if is_cheap {
                self.places[reg.index()] = self.cheap.len() as u32;
                self.cheap.push(Cheap { def, last: None });
            }
        }
    }

    #[inline]
    fn place(&self, operand: Operand) -> Option<usize> {
        let place = *self.places.get(operand.read_reg()?.index())?;
        (place != NOT_CHEAP).then_some(place as usize)
    }

    /// Makes operand `at` of `user` read the constant of `block`, if it reads a cheap one.
    fn serve(&mut self, function: &mut Function, block: Block, user: Inst, at: usize) {
        let operand = function.operand_list(user)[at];
        let (Some(place), Operand::Reg(original, mode)) = (self.place(operand), operand) else {
            return;
        };
        let (Cheap { def, last }, opcode) = (self.cheap[place], function.opcode(user));
        let local = match last {
            Some((last, local)) if last == block => local,
            _ if opcode.is_debug() => {
                return function.set_operand(user, at, gisel_vm::PhysReg::NONE.into());
            }
            _ => {
                let (inst, local) = match last {
                    None => (def, original),
                    Some(_) => self.repeat(function, def, original),
                };
                let at_end = opcode.is_phi()
                    || function.target().properties(opcode).contains(Properties::TERMINATOR);
                let reader = if at_end { function.first_terminator(block) } else { Some(user) };
                function.place_in(inst, block, reader.map(|it| with_its_test(function, it)));
                self.cheap[place].last = Some((block, local));
                local
            }
        };
        function.set_operand(user, at, Operand::Reg(local, mode));
    }

    fn repeat(&mut self, function: &mut Function, def: Inst, original: Reg) -> (Inst, Reg) {
        let local = function.add_reg(function.registers()[original.index()]);
        self.operands.clear();
        self.operands.extend_from_slice(function.operand_list(def));
        self.operands[0] = Operand::def(local);
        let new =
            NewInst::new(function.opcode(def), &self.operands).with_flags(function.flags(def));
        let inst = function.create(&new.with_memory(&[Memory::Of(def)]));
        function.set_origin(inst, def);
        (inst, local)
    }
}

/// The instruction just before `reader` if that sets flags for it, and else `reader`. Processors fuse
/// such a pair, and the shortest way to make a constant may change the flags.
fn with_its_test(function: &Function, reader: Inst) -> Inst {
    let signature = |inst| function.target().instr(function.opcode(inst)).map(|it| &it.signature);
    let is_for_reader = |&earlier: &Inst| {
        let is_plain = !function
            .target()
            .properties(function.opcode(earlier))
            .contains(Properties::SIDE_EFFECTS);
        signature(earlier).zip(signature(reader)).is_some_and(|(earlier, reader)| {
            is_plain && earlier.implicit_defs.iter().any(|it| reader.implicit_uses.contains(it))
        })
    };
    function.prev_inst(reader).filter(is_for_reader).unwrap_or(reader)
}
