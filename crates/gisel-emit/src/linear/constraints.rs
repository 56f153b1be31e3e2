//! Tells the allocator what one of the target's instructions asks of its registers.

use super::insts::{Building, Fault};
use super::places::Place;
use super::{Kind, Slot};
use crate::Arg;
use gisel_bytecode::emission::{Emission, Mnemonic};
use gisel_ir::{
    Block, Class, Environment, Inst, Ir, Opcode, Operand, OperandDesc, PhysReg, Properties,
    RegFlags,
};
use regalloc2::{Operand as Constraint, OperandConstraint, OperandKind, OperandPos, PReg, PRegSet};

type Explicit = arrayvec::ArrayVec<Operand, { Emission::MAX_OPERANDS }>;

/// What has been learnt of the instruction so far.
#[derive(Default)]
struct Seen {
    /// The registers that some operand must have, and those of them that are written.
    fixed: PRegSet,
    defined: PRegSet,
    clobbered: PRegSet,
    reads_flags: bool,
    writes_flags: bool,
    has_mask: bool,
    /// Whether it comes after the epilogue.
    is_last: bool,
}

impl Building<'_> {
    /// Adds `inst` to the node that is being built.
    pub(super) fn target_inst(
        &mut self,
        block: Block,
        inst: Inst,
        properties: Properties,
    ) -> Result<(), Fault> {
        let (function, opcode) = (self.function, self.function.opcode(inst));
        let desc = self.machine.target().instr(opcode).ok_or("is not the target's")?;
        if properties.contains(Properties::GENERIC) {
            return Err("is not selected");
        }
        let (described, all) = (&desc.signature.operands[..], function.operand_list(inst));
        let mut seen = Seen { is_last: properties.contains(Properties::RETURN), ..Seen::default() };
        let mut explicit = self.explicit_operands(all, &mut seen)?;
        if self.had_best_commute(block, opcode, &explicit, described) {
            explicit.swap(1, 2);
        }
        described.iter().filter_map(|it| self.home(it.fixed?)).for_each(|it| seen.fixed.add(it));

        // All that is read is found first, since a result may take the same physical register.
        let mut places = [None; Emission::MAX_OPERANDS];
        for (at, &operand) in explicit.iter().enumerate().filter(|it| is_read(it.1)) {
            if self.whole_tuple(operand).is_some() {
                continue;
            }
            let place = self.read(operand)?;
            let tie = described.get(at).and_then(|it| Some(&explicit[usize::from(it.tied_to?)]));
            places[at] = Some(match (place, tie) {
                (Place::Reserved(_), Some(&Operand::Reg(result, _))) => {
                    self.copied(place, result)?
                }
                _ => place,
            });
        }
        let first_operand = self.linear.operands.len();
        for &operand in all.iter().filter(|it| it.is_implicit() && !it.is_def()) {
            self.implicit_read(operand, &mut seen)?;
        }
        for (at, &operand) in explicit.iter().enumerate().filter(|it| it.1.is_def()) {
            if self.whole_tuple(operand).is_none() {
                places[at] = Some(self.write(operand)?);
            }
        }
        let first_slot = self.linear.slots.len();
        for (at, &operand) in explicit.iter().enumerate() {
            let slot = match (operand, places[at]) {
                (_, Some(place)) => {
                    self.register(operand, place, described.get(at), first_slot, &mut seen)?
                }
                (Operand::Block(to), _) => Slot::Block(self.entered(block, to)?),
                _ => match self.whole_tuple(operand) {
                    Some(_)
                        if described.iter().any(|it| it.tied_to.is_some() || it.early_clobber) =>
                    {
                        return Err("has a tuple, and also a tie or an early result");
                    }
                    Some(tuple) => self.fix_tuple(tuple, operand.is_def(), &mut seen.fixed)?,
                    None => self.constant(operand)?,
                },
            };
            self.linear.slots.push(slot);
        }
        for &operand in all.iter().filter(|it| it.is_implicit() && it.is_def()) {
            self.implicit_write(operand, &mut seen)?;
        }
        let is_call = properties.contains(Properties::CALL);
        if !is_call && !self.machine.has_encoding(opcode) && seen.defined != PRegSet::empty() {
            self.read_late(first_operand);
        }

        let is_branch = properties.contains(Properties::BRANCH | Properties::BARRIER);
        if is_branch && !seen.is_last {
            self.indirect_branch(block, inst)?;
        }
        let mut kind = Kind::Emit(Mnemonic::Inst { opcode });
        let is_usual = [self.convention.call, self.convention.indirect_call].contains(&opcode);
        let is_full_call = is_call && (seen.has_mask || is_usual);
        if seen.is_last {
            kind = Kind::Leave(Mnemonic::Inst { opcode });
        } else if is_full_call || seen.clobbered != PRegSet::empty() {
            self.node.clobbers = self.linear.clobbers.len() as u32;
            self.work
                .calls
                .extend(is_full_call.then_some((self.linear.clobbers.len(), seen.defined)));
            self.node.is_call = seen.clobbered == PRegSet::empty();
            self.linear.own_clobbers.union_from(seen.clobbered);
            self.linear.clobbers.push(seen.clobbered & seen.defined.invert());
        }
        let callee =
            explicit.first().filter(|_| is_call).and_then(|it| function.global(it.symbol()?));
        self.linear.needs.calls_setjmp |= callee.is_some_and(|callee| callee.returns_twice);
        self.push_op(kind, first_slot, (seen.reads_flags, seen.writes_flags || is_full_call));
        Ok(())
    }

    fn explicit_operands(&self, all: &[Operand], seen: &mut Seen) -> Result<Explicit, Fault> {
        let mut explicit = Explicit::new();
        for &operand in all {
            if let Operand::PhysReg(reg, _) = operand {
                self.home(reg).into_iter().for_each(|home| seen.fixed.add(home));
            }
            if let Some(mask) = self.function.name_of_register_mask(operand) {
                if mask != self.convention.preserved_mask {
                    return Err("keeps other registers than the function's own convention does");
                }
                seen.has_mask = true;
            } else if !operand.is_implicit() {
                explicit.try_push(operand).map_err(|_| "has too many operands")?;
            }
        }
        Ok(explicit)
    }

    /// Whether the result may be tied to the other input, whose register is more likely to be free.
    #[inline]
    pub(super) fn had_best_commute(
        &self,
        block: Block,
        opcode: Opcode,
        operands: &[Operand],
        described: &[OperandDesc],
    ) -> bool {
        let function = self.function;
        let merit = |operand: Operand| {
            let reg = operand.reg().filter(|reg| self.work.reads[reg.index()] == 1)?;
            let def = function.def(reg)?;
            // What a loop carries had best stay in one register.
            let is_carried = function.opcode(def).is_phi();
            (is_carried || function.block_of(def) == block).then_some(is_carried)
        };
        matches!((described, operands), ([_, tied, other], &[_, a @ Operand::Reg(..), b @ Operand::Reg(..)])
            if (tied.tied_to, tied.class) == (Some(0), other.class)
                && self.machine.target().properties(opcode).contains(Properties::COMMUTATIVE)
                && merit(b) > merit(a))
    }

    /// A copy of a reserved register, in the class of `like`.
    fn copied(&mut self, reserved: Place, like: gisel_ir::Reg) -> Result<Place, Fault> {
        let class = self.function.class(like).ok_or("has a register without a class")?;
        let file = self.note_class(class)?;
        let copy = Place::Value(self.work.values.temporary(file), class);
        self.moved(copy, reserved);
        Ok(copy)
    }

    pub(super) fn constant(&mut self, operand: Operand) -> Result<Slot, Fault> {
        match operand {
            Operand::Imm(value) | Operand::Int { value, .. } => Ok(Slot::Known(value.into())),
            Operand::Float { bits, .. } => Ok(Slot::Known(Arg::Imm(bits as i64))),
            _ => self.symbol(operand.symbol().ok_or("has an operand that no encoding can hold")?),
        }
    }

    /// An explicit operand that is a register. The instruction's slots start at `first_slot`.
    fn register(
        &mut self,
        operand: Operand,
        place: Place,
        described: Option<&OperandDesc>,
        first_slot: usize,
        seen: &mut Seen,
    ) -> Result<Slot, Fault> {
        let (value, own_class) = match place {
            Place::Value(value, class) => (value, class),
            Place::Reserved(reg) => {
                self.reserved(reg, operand.is_def(), seen);
                return Ok(Slot::Known(reg.into()));
            }
        };
        let class = described.and_then(|it| it.class).unwrap_or(own_class);
        if self.note_class(class)? != value.class() {
            return Err("has a register of another file than its operand's");
        }
        let stated = match operand {
            Operand::PhysReg(reg, _) => self.home(reg),
            _ => described.and_then(|it| it.fixed).and_then(|reg| self.home(reg)),
        };
        let tie = described
            .and_then(|it| it.tied_to)
            .map(|to| self.linear.slots[first_slot + usize::from(to)]);
        let tie = match tie {
            Some(Slot::Allocated(at, _)) => {
                Some(self.node.operands.start as usize + usize::from(at))
            }
            Some(_) => return Err("ties a value to a register that is not allocated"),
            None => None,
        };
        let of_result = tie.and_then(|at| match self.linear.operands[at].constraint() {
            OperandConstraint::FixedReg(reg) => Some(reg),
            _ => None,
        });
        let fixed = match of_result.or(stated) {
            None => self.narrowed(class, seen)?,
            fixed => fixed,
        };

        let constraint = fixed.map_or(OperandConstraint::Reg, OperandConstraint::FixedReg);
        let (kind, position) = match operand.is_def() {
            true if described.is_some_and(|it| it.early_clobber) => {
                (OperandKind::Def, OperandPos::Early)
            }
            true => (OperandKind::Def, OperandPos::Late),
            false => (OperandKind::Use, OperandPos::Early),
        };
        let number = self.push_operand(Constraint::new(value, constraint, kind, position));
        if let Some(result) = tie.map(|at| &mut self.linear.operands[at]) {
            let reuse = OperandConstraint::Reuse(number.into());
            let constraint = fixed.map_or(reuse, OperandConstraint::FixedReg);
            *result =
                Constraint::new(result.vreg(), constraint, OperandKind::Def, OperandPos::Late);
        }
        fixed
            .filter(|_| operand.is_def() || tie.is_some())
            .into_iter()
            .for_each(|it| seen.defined.add(it));
        Ok(Slot::Allocated(number, class))
    }

    /// The allocator knows only whole files, so an operand of a narrower class gets one of its registers.
    /// So does one of a tail call, which the epilogue must not restore.
    fn narrowed(&self, class: Class, seen: &mut Seen) -> Result<Option<PReg>, Fault> {
        let Some(facts) = self.machine.class(class).filter(|it| !it.is_full || seen.is_last) else {
            return Ok(None);
        };
        let saved = &self.machine.records.conventions[self.linear.needs.convention].callee_saved;
        let is_restored =
            |home| seen.is_last && saved.iter().any(|&it| self.home(it) == Some(home));
        let mut members =
            facts.names.iter().filter_map(|&it| self.home(it)).filter(|&it| !is_restored(it));
        let free = members.find(|&home| !seen.fixed.contains(home));
        seen.fixed.add(free.ok_or("has more operands of a class than that has registers")?);
        Ok(free)
    }

    fn reserved(&mut self, reg: PhysReg, is_written: bool, seen: &mut Seen) {
        let is_flags = Some(self.machine.whole(reg)) == self.machine.records.flags;
        if is_written {
            seen.writes_flags |= is_flags;
            self.note_write(reg);
        } else {
            seen.reads_flags |= is_flags;
        }
    }

    fn implicit_read(&mut self, operand: Operand, seen: &mut Seen) -> Result<(), Fault> {
        match (operand, self.read(operand)?) {
            (_, Place::Reserved(reg)) => self.reserved(reg, false, seen),
            (Operand::PhysReg(reg, _), Place::Value(value, _)) => {
                let constraint = self.home(reg).map(|home| Constraint::reg_fixed_use(value, home));
                self.linear.operands.extend(constraint);
            }
            (_, Place::Value(value, _)) => self.linear.operands.push(Constraint::any_use(value)),
        }
        Ok(())
    }

    fn implicit_write(&mut self, operand: Operand, seen: &mut Seen) -> Result<(), Fault> {
        let Operand::PhysReg(reg, mode) = operand else {
            return Err("writes a virtual register that is none of its operands");
        };
        match self.home(reg) {
            None => self.reserved(reg, true, seen),
            Some(home) if seen.defined.contains(home) => {}
            Some(home) if mode.flags.contains(RegFlags::DEAD) => seen.clobbered.add(home),
            Some(home) => {
                let value = self.work.values.temporary(home.class());
                self.work.values.put_in(home, value);
                self.linear.operands.push(Constraint::reg_fixed_def(value, home));
                seen.defined.add(home);
            }
        }
        Ok(())
    }

    /// Keeps the inputs from `first` on out of the registers that a pseudo-instruction writes, since its
    /// expansion may write those before it has read all.
    fn read_late(&mut self, first: usize) {
        let operands = &mut self.linear.operands[first..];
        if operands.iter().any(|it| matches!(it.constraint(), OperandConstraint::Reuse(_))) {
            // The allocator then does so itself.
            return;
        }
        let is_free = |it: &&mut Constraint| {
            (it.kind(), it.constraint()) == (OperandKind::Use, OperandConstraint::Reg)
        };
        operands
            .iter_mut()
            .filter(is_free)
            .for_each(|it| *it = Constraint::reg_use_at_end(it.vreg()));
    }
}

fn is_read(operand: &Operand) -> bool {
    matches!(operand, Operand::Reg(_, mode) | Operand::PhysReg(_, mode) if !mode.is_def())
}
