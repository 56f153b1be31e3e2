//! Gives registers to the operands of one node.
//!
//! What the registers hold is changed step by step into what the node needs, and the moves are only
//! collected. Each reads where its value was before the node, and they are made all at once.

use super::moves::Location;
use super::walk::Walk;
use super::{Mask, Range, bit, file_of, first, masks, members, prefer};
use crate::Cause;
use crate::machine::FILES;
use regalloc2::{
    Allocation, Inst, Operand, OperandConstraint, OperandKind, OperandPos, PReg, ProgPoint,
};

/// How far ahead a register is best free, for a value whose range says little about its next uses.
const HORIZON: u32 = 24;

/// One node's operands of one file.
struct Node<'a, 'w> {
    walk: &'a mut Walk<'w>,
    number: u32,
    file: u8,
    operands: &'w [Operand],
    is_last: &'w [bool],
    allocations: &'a mut [Allocation],
    is_call: bool,
    /// Registers that are written before the inputs are read, or that inputs are fixed to.
    set_before: Mask,
    /// Registers that the node writes.
    written: Mask,
    /// Registers that it reads.
    read: Mask,
    /// The same, after it has begun to write.
    read_late: Mask,
}

fn value_of(operand: Operand) -> u32 {
    operand.vreg().vreg() as u32
}

fn fixed(operand: Operand) -> Option<u8> {
    match operand.constraint() {
        OperandConstraint::FixedReg(reg) => Some(reg.hw_enc() as u8),
        _ => None,
    }
}

impl Walk<'_> {
    #[inline]
    pub(super) fn node(
        &mut self,
        number: u32,
        allocations: &mut [Allocation],
    ) -> Result<(), Cause> {
        let (linear, node) = (self.linear, &self.linear.nodes[number as usize]);
        let (operands, is_last) =
            (node.operands.of(&linear.operands), node.operands.of(&self.liveness.is_last));
        let clobbered = match linear.clobbers_of(node) {
            _ if node.is_call => self.homes.files.each_ref().map(|it| it.volatile),
            clobbers => clobbers.map_or([0; 3], masks),
        };
        let involved = operands.iter().fold(0, |all, it| all | 1 << file_of(it.class()));
        for (file, written) in (0..).zip(clobbered) {
            if involved >> file & 1 != 0 || written & self.files[usize::from(file)].occupied != 0 {
                self.origins.clear();
                let (walk, allocations) = (&mut *self, &mut *allocations);
                let (is_call, set_before, read, read_late) = (node.is_call, 0, 0, 0);
                let mut it = Node {
                    walk,
                    number,
                    file,
                    operands,
                    is_last,
                    allocations,
                    is_call,
                    set_before,
                    written,
                    read,
                    read_late,
                };
                let crowded = || {
                    Cause::Allocation("an instruction needs more registers than there are".into())
                };
                it.allocate(node.is_terminator()).ok_or_else(crowded)?;
            }
        }
        Ok(())
    }
}

impl<'w> Node<'_, 'w> {
    /// Those of its file and of one kind, with their places.
    #[inline]
    fn each(&self, kind: OperandKind) -> impl Iterator<Item = (usize, Operand)> + use<'w> {
        let file = usize::from(self.file);
        let all = self.operands.iter().copied().enumerate();
        all.filter(move |(_, it)| it.kind() == kind && file_of(it.class()) == file)
    }

    fn registers(&self) -> &super::walk::Registers {
        &self.walk.files[usize::from(self.file)]
    }

    fn allocatable(&self) -> Mask {
        self.walk.homes.files[usize::from(self.file)].allocatable
    }

    #[inline]
    fn assign(&mut self, at: usize, reg: u8) {
        self.allocations[at] =
            Allocation::reg(PReg::new(reg.into(), FILES[usize::from(self.file)]));
    }

    fn dies(&self, value: u32) -> bool {
        self.each(OperandKind::Use).any(|(at, it)| value_of(it) == value && self.is_last[at])
    }

    #[inline]
    fn allocate(&mut self, is_terminator: bool) -> Option<()> {
        let (occupied, mut tied) = (self.registers().occupied, 0_u64);
        for (_, it) in self.each(OperandKind::Use) {
            self.read |= bit(self.walk.values[value_of(it) as usize].reg);
            self.set_before |= bit(fixed(it));
        }
        let mut early = 0;
        for (_, it) in self.each(OperandKind::Def) {
            self.written |= bit(fixed(it));
            early |= if it.pos() == OperandPos::Early { bit(fixed(it)) } else { 0 };
            if let OperandConstraint::Reuse(input) = it.constraint() {
                tied |= 1_u64.checked_shl(input as u32)?;
            }
        }
        self.set_before |= early;
        if (self.written | self.set_before) & occupied != 0 {
            self.clear_fixed(early);
        }
        for (at, it) in self
            .each(OperandKind::Use)
            .filter(|it| tied.checked_shr(it.0 as u32).unwrap_or(0) & 1 == 0)
        {
            self.input(at, it, tied != 0)?;
        }
        for (at, it) in self.each(OperandKind::Def) {
            match it.constraint() {
                OperandConstraint::Reuse(input) => self.tied(at, input)?,
                OperandConstraint::FixedReg(reg) => self.assign(at, reg.hw_enc() as u8),
                _ if it.pos() == OperandPos::Early => {
                    self.result(at, self.read | self.set_before)?
                }
                _ => {}
            }
        }
        for (_, it) in self.each(OperandKind::Use).filter(|it| self.is_last[it.0]) {
            self.walk.release(value_of(it));
        }
        for (at, it) in self.each(OperandKind::Def) {
            if it.pos() == OperandPos::Late && matches!(it.constraint(), OperandConstraint::Reg) {
                self.result(at, self.read_late)?;
            }
        }

        let busy = occupied | self.registers().occupied | self.read | self.set_before;
        let spare = self.registers().cheap & self.allocatable() & !busy;
        self.walk.moves.flush(ProgPoint::before(Inst(self.number)), self.file, spare);
        let after = (!is_terminator).then(|| ProgPoint::after(Inst(self.number)));
        for (at, it) in self.each(OperandKind::Def) {
            let reg = self.allocations[at].as_reg()?.hw_enc() as u8;
            if !self.is_last[at] {
                self.walk.define(value_of(it), reg, after);
            }
        }
        Some(())
    }

    /// Where a value was before the node.
    #[inline]
    fn origin(&mut self, value: u32) -> Location {
        match self.walk.origins.iter().find(|it| it.0 == value) {
            Some(&(_, None)) => self.walk.slot(value),
            Some(&(_, Some(reg))) => Location::Register(reg),
            None => self.walk.location(value),
        }
    }

    /// Remembers where a value was, before the first change to that.
    fn note_origin(&mut self, value: u32) {
        if !self.walk.origins.iter().any(|it| it.0 == value) {
            self.walk.origins.push((value, self.walk.values[value as usize].reg));
        }
    }

    /// Moves out of the way what the node's fixed registers and clobbers would destroy.
    fn clear_fixed(&mut self, early: Mask) {
        for reg in members(self.registers().occupied & (self.set_before | self.written)) {
            let value = self.registers().holders[usize::from(reg)];
            let is_wanted_here =
                |(_, it): (usize, Operand)| value_of(it) == value && fixed(it) == Some(reg);
            let lasts_until_read = self.set_before & bit(reg) == 0
                || early & bit(reg) == 0 && self.each(OperandKind::Use).any(is_wanted_here);
            if !self.dies(value) && (!lasts_until_read || self.written & bit(reg) != 0) {
                self.evict(reg, !self.is_call);
            } else if !lasts_until_read {
                self.note_origin(value);
                self.walk.release(value);
            }
        }
    }

    /// Takes a value that lives on out of `reg`: to its home, or to another register if it `may_roam`, or to
    /// its slot.
    fn evict(&mut self, reg: u8, may_roam: bool) {
        let registers = self.registers();
        let (value, is_dirty) =
            (registers.holders[usize::from(reg)], registers.dirty & bit(reg) != 0);
        let home = self.walk.values[value as usize].home;
        let unused = self.allocatable() & !(self.set_before | self.written | self.read | bit(reg));
        let vacant = unused & (!registers.occupied | registers.cached & bit(home));
        let roaming =
            if may_roam && registers.cached & bit(reg) == 0 { vacant & registers.cheap } else { 0 };
        let to = first(vacant & bit(home)).or_else(|| self.best(roaming, value));
        let from = self.origin(value);
        self.note_origin(value);
        self.walk.release(value);
        match to {
            Some(to) => {
                self.forget(to);
                self.walk.moves.add(from, Location::Register(to));
                self.walk.hold(value, to, is_dirty);
                // It must not be chosen again, which would give it two moves.
                self.read |= bit(to);
                self.read_late |= bit(to);
            }
            None => {
                self.walk.has_strays |= home.is_some();
                if is_dirty {
                    let slot = self.walk.slot(value);
                    self.walk.moves.add(from, slot);
                }
            }
        }
    }

    /// Forgets what is in a register, if anything, since it is in its slot too.
    fn forget(&mut self, reg: u8) {
        if self.registers().occupied & bit(reg) != 0 {
            let value = self.registers().holders[usize::from(reg)];
            self.note_origin(value);
            self.walk.release(value);
        }
    }

    /// The register among `candidates` in which a value is least likely to be in the way.
    #[inline]
    fn best(&self, candidates: Mask, number: u32) -> Option<u8> {
        if candidates & candidates.wrapping_sub(1) == 0 {
            return first(candidates);
        }
        let (walk, start) = (&*self.walk, 2 * self.number + 1);
        let (value, registers) = (&walk.liveness.values[number as usize], self.registers());
        let own = walk.liveness.ranges(number).next().filter(|_| !value.is_global);
        let end = own.map_or(start + HORIZON, |range| range.end.min(start + 8 * HORIZON));
        let end = end.clamp(start, 2 * walk.linear.nodes.len() as u32);
        let claims = walk.homes.files[usize::from(self.file)].claims(Range { start, end });
        let hint = if own.is_some() { bit(value.hint) } else { 0 };
        let preferences =
            [registers.cheap, !claims.taken, hint, !claims.wanted, !registers.occupied];
        first(preferences.into_iter().fold(candidates, prefer))
    }

    /// Frees a register for a value. It is none of `forbidden`, and none that holds an input.
    #[inline]
    fn choose(&mut self, value: u32, forbidden: Mask) -> Option<u8> {
        let (registers, allowed) = (self.registers(), self.allocatable() & !forbidden);
        let (vacant, movable) =
            (allowed & !registers.occupied, allowed & registers.occupied & !self.read);
        let home = self.walk.values[value as usize].home;
        if vacant & bit(home) != 0 {
            return home;
        }
        let reg = match first(movable & bit(home)) {
            None => self
                .best(vacant | movable & registers.cached, value)
                .or_else(|| self.victim(movable))?,
            Some(home) => home,
        };
        if self.registers().occupied & bit(reg) != 0 {
            self.evict(reg, true);
        }
        Some(reg)
    }

    /// The register among `candidates` whose value is missed least: one that needs no store, and else the
    /// one that lives longest.
    #[cold]
    fn victim(&self, candidates: Mask) -> Option<u8> {
        let (walk, registers) = (&*self.walk, self.registers());
        members(prefer(candidates, !registers.dirty)).max_by_key(|&reg| {
            let number = registers.holders[usize::from(reg)];
            match walk.groups.of(number).filter(|_| walk.liveness.values[number as usize].is_global)
            {
                // Positive floats are ordered as their bits are.
                Some(group) => (true, !walk.groups.all()[group].spilling.to_bits()),
                None => (false, walk.liveness.ranges(number).next().map_or(0, |range| range.end)),
            }
        })
    }

    /// An input that is tied to no result. Beside one that is, it is read late.
    #[inline]
    fn input(&mut self, at: usize, operand: Operand, has_tie: bool) -> Option<()> {
        let (value, is_late) = (value_of(operand), operand.pos() == OperandPos::Late);
        let spoilt = if is_late { self.written } else { 0 };
        let held = self.walk.values[value as usize].reg;
        let reg = match (fixed(operand), held) {
            (None, Some(reg)) if spoilt & bit(reg) == 0 => reg,
            (Some(reg), _) => {
                let is_repeat =
                    |(other, it): (usize, Operand)| other < at && fixed(it) == Some(reg);
                if !self.each(OperandKind::Use).any(is_repeat) {
                    let from = self.origin(value);
                    self.walk.moves.add(from, Location::Register(reg));
                }
                reg
            }
            (None, _) => {
                let (from, taken) = (self.origin(value), self.set_before | spoilt);
                // One that has been saved from a call may still be read where it was.
                let still_there = first(from.mask() & !taken & !self.registers().occupied);
                let reg = still_there.or_else(|| self.choose(value, taken | self.read))?;
                self.walk.moves.add(from, Location::Register(reg));
                if held.is_none() && self.written & bit(reg) == 0 {
                    self.note_origin(value);
                    self.walk.hold(value, reg, false);
                }
                reg
            }
        };
        self.read |= bit(reg);
        self.read_late |= if is_late || has_tie { bit(reg) } else { 0 };
        self.assign(at, reg);
        Some(())
    }

    /// The result at `at`, and the input whose register it takes.
    #[inline]
    fn tied(&mut self, at: usize, input: usize) -> Option<()> {
        let [result, source] = [at, input].map(|it| value_of(self.operands[it]));
        let (home, held) =
            (self.walk.values[result as usize].home, self.walk.values[source as usize].reg);
        let taken = self.set_before | self.written;
        let is_home_free = bit(home) & !(taken | self.read | self.registers().occupied) != 0;
        let reg = match held {
            Some(reg) if self.is_last[input] && taken & bit(reg) == 0 && !is_home_free => reg,
            _ => {
                let (from, reg) = (self.origin(source), self.choose(result, taken | self.read)?);
                self.walk.moves.add(from, Location::Register(reg));
                reg
            }
        };
        self.read |= bit(reg);
        self.written |= bit(reg);
        self.assign(at, reg);
        self.assign(input, reg);
        Some(())
    }

    /// A result that may have any register but those of `forbidden`.
    #[inline]
    fn result(&mut self, at: usize, forbidden: Mask) -> Option<()> {
        let reg = self.choose(value_of(self.operands[at]), forbidden | self.written)?;
        self.written |= bit(reg);
        self.assign(at, reg);
        Some(())
    }
}
