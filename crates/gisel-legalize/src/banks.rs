//! Gives each register a bank in which the selection rules take it.
//!
//! Nothing describes banks but the rules themselves: [`Accepted`] reads from them the banks that each
//! operand of each opcode may be in. Most values are integers that only integer instructions touch, so
//! every register starts in the bank of the integers, and the work is done only around a *seed*: an
//! instruction that may want another bank, or has a type that lives in one.
//!
//! A value whose definition allows one bank gets that. Others, such as the result of a load, are
//! *flexible*. Flexible values that phis, selects and copies join form a *web*, which takes the bank
//! that most of its neighbours want. An operand that is still in the wrong bank then reads a copy. Each
//! register is in one web and each instruction is mended once, so the time is linear.

mod accepted;

use accepted::{Accepted, BankSet};
use alloc::vec::Vec;
use core::fmt;
use gisel_vm::ir::{Bank, Family, Function, Position, Properties, Register, Use};
use gisel_vm::{Features, Inst, Ir, NewInst, Opcode, Operand, Reg, Table};

/// The banks that one table's rules accept, for one set of features.
///
/// It is immutable, so threads can share it; each needs a [`BankScratch`] of its own.
#[derive(Debug)]
pub struct Banks(Accepted);

/// Working memory for [`Banks::assign`].
#[derive(Debug, Default)]
pub struct BankScratch {
    /// By register.
    states: Vec<State>,
    /// The instructions that may have an operand in a wrong bank, and for each instruction whether it
    /// is among them.
    suspects: Vec<Inst>,
    is_suspect: Vec<bool>,
    web: Vec<Reg>,
    /// By bank.
    votes: Vec<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum State {
    /// It has the usual bank of its type, until something wants another.
    Guessed,
    InWeb,
    Settled,
}

/// The table has no register banks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct NoBanks;

impl fmt::Display for NoBanks {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the table has no `RegisterBank`")
    }
}

impl core::error::Error for NoBanks {}

impl Banks {
    /// Reads the rules of a selection table that `features` allow.
    pub fn new(table: &Table, features: &Features) -> Result<Banks, NoBanks> {
        Accepted::new(table, features).map(Banks).ok_or(NoBanks)
    }

    /// Gives a bank to each register of a legal function that has none. It returns the number of
    /// copies that it has added.
    pub fn assign(&self, function: &mut Function, scratch: &mut BankScratch) -> u64 {
        function.track_uses();
        let mut pass = Pass { accepted: &self.0, function, scratch };
        pass.guess();
        // A web adds the instructions that it touches to the list.
        let mut next = 0;
        while let Some(&inst) = pass.scratch.suspects.get(next) {
            for at in 0..pass.function.num_operands(inst) {
                pass.function.operand_list(inst)[at]
                    .reg()
                    .into_iter()
                    .for_each(|it| pass.settle(it));
            }
            next += 1;
        }
        let before = pass.function.num_insts();
        (0..next).for_each(|at| pass.mend(pass.scratch.suspects[at]));
        (pass.function.num_insts() - before) as u64
    }
}

struct Pass<'a> {
    accepted: &'a Accepted,
    function: &'a mut Function,
    scratch: &'a mut BankScratch,
}

/// Whether operand `at` of an instruction only passes a value on to its result, or is that result.
fn is_tied(opcode: Opcode, at: usize) -> bool {
    match opcode.family() {
        Family::Copy | Family::Phi | Family::Hint => true,
        Family::Select => at != 1,
        _ => false,
    }
}

impl Pass<'_> {
    /// Gives each register the usual bank of its type, and finds the seeds.
    fn guess(&mut self) {
        let (accepted, integers) = (self.accepted, self.accepted.integers());
        let BankScratch { states, suspects, is_suspect, web: unusual, .. } = &mut *self.scratch;
        suspects.clear();
        unusual.clear();
        is_suspect.clear();
        is_suspect.resize(self.function.num_insts(), false);
        states.clear();
        states.extend((0..).map(Reg).zip(self.function.registers_mut()).map(|(reg, data)| {
            let is_given = data.bank().is_some() || data.class().is_some() || data.ty.is_none();
            if !is_given {
                *data = data.in_bank(Some(accepted.usual(data.exact_ty())));
            }
            if data.bank() != Some(integers) {
                unusual.push(reg);
            }
            if is_given { State::Settled } else { State::Guessed }
        }));
        for at in 0..self.scratch.web.len() {
            self.suspect_neighbours(self.scratch.web[at]);
        }
        for inst in (0..self.function.num_insts() as u32).map(Inst) {
            let is_seed = match self.function.opcode(inst) {
                Opcode::COPY => self.physical_bank(inst).is_some_and(|bank| bank != integers),
                opcode => !accepted.takes_integers(opcode),
            };
            if is_seed {
                self.suspect(inst);
            }
        }
    }

    fn suspect(&mut self, inst: Inst) {
        let is_known = &mut self.scratch.is_suspect[inst.index()];
        if self.function.is_placed(inst) && !core::mem::replace(is_known, true) {
            self.scratch.suspects.push(inst);
        }
    }

    fn suspect_neighbours(&mut self, reg: Reg) {
        self.function.def(reg).into_iter().for_each(|def| self.suspect(def));
        let mut next = self.function.first_use(reg);
        while let Some(found) = next {
            if !self.function.opcode(found.inst).is_debug() {
                self.suspect(found.inst);
            }
            next = self.function.next_use(reg, found);
        }
    }

    /// The bank of the physical register that a `COPY` reads or writes.
    fn physical_bank(&self, copy: Inst) -> Option<Bank> {
        let target = self.function.target();
        self.function.operands(copy).find_map(|operand| match operand {
            Operand::PhysReg(reg, _) => target.class_bank(target.reg_class(reg)?),
            _ => None,
        })
    }

    /// The banks that operand `at` of `inst`, which is `reg`, may be in.
    fn allowed(&self, inst: Inst, at: usize, reg: Reg) -> BankSet {
        let is_copy = self.function.opcode(inst) == Opcode::COPY;
        match is_copy.then(|| self.physical_bank(inst)).flatten() {
            Some(bank) => BankSet::of(bank),
            None => self.accepted.of_operand(self.function, inst, at, self.function.ty(reg)),
        }
    }

    /// The banks in which the definition of `reg` can leave it.
    fn possible(&self, reg: Reg) -> BankSet {
        let place = self.function.def(reg).and_then(|def| {
            Some((def, self.function.results(def).position(|result| result == reg)?))
        });
        place.map_or(BankSet::NONE, |(def, at)| self.allowed(def, at, reg))
    }

    fn set_bank(&mut self, reg: Reg, bank: Bank) {
        let data = &mut self.function.registers_mut()[reg.index()];
        *data = data.in_bank(Some(bank));
        self.scratch.states[reg.index()] = State::Settled;
        if bank != self.accepted.integers() {
            self.suspect_neighbours(reg);
        }
    }

    /// Settles `reg` if it is not flexible, and else adds it to the web.
    fn enter(&mut self, reg: Reg) {
        if self.scratch.states[reg.index()] != State::Guessed {
            return;
        }
        match self.possible(reg).only() {
            Some(bank) => self.set_bank(reg, bank),
            None => {
                self.scratch.states[reg.index()] = State::InWeb;
                self.scratch.web.push(reg);
            }
        }
    }

    fn vote(&mut self, bank: Option<Bank>) {
        let count = bank.and_then(|bank| self.scratch.votes.get_mut(bank.index()));
        count.into_iter().for_each(|count| *count += 1);
    }

    /// Adds a neighbour to the web, or counts its bank.
    fn join(&mut self, neighbour: Reg) {
        self.enter(neighbour);
        // A constant is made in any bank at about the same cost.
        let def = self.function.def(neighbour).map(|def| self.function.opcode(def));
        if self.scratch.states[neighbour.index()] == State::Settled
            && def != Some(Opcode::G_CONSTANT)
        {
            self.vote(self.function.bank(neighbour));
        }
    }

    /// Decides on `start` and on all of its web.
    fn settle(&mut self, start: Reg) {
        self.scratch.web.clear();
        self.enter(start);
        if self.scratch.web.is_empty() {
            return;
        }
        self.scratch.votes.clear();
        self.scratch.votes.resize(self.accepted.count(), 0);
        let mut next = 0;
        while let Some(&member) = self.scratch.web.get(next) {
            self.poll(member);
            next += 1;
        }
        // A tie goes against the integers, whose registers are the scarcer.
        let integers = self.accepted.integers();
        for at in 0..next {
            let (reg, votes) = (self.scratch.web[at], &self.scratch.votes);
            let wanted = self.possible(reg).iter().filter(|bank| votes[bank.index()] > 0);
            let best = wanted.max_by_key(|&bank| (votes[bank.index()], bank != integers));
            let usual = self.accepted.usual(self.function.exact_ty(reg));
            self.set_bank(reg, best.unwrap_or_else(|| self.possible(reg).prefer(usual)));
        }
    }

    /// Hears the definition and the uses of a member of the web.
    fn poll(&mut self, reg: Reg) {
        let ty = self.function.exact_ty(reg);
        if ty != ty.plain() {
            self.vote(Some(self.accepted.usual(ty)));
        }
        if let Some(def) = self.function.def(reg) {
            let opcode = self.function.opcode(def);
            for at in (1..self.function.num_operands(def)).filter(|&at| is_tied(opcode, at)) {
                self.function.operand_list(def)[at].reg().into_iter().for_each(|it| self.join(it));
            }
        }
        let mut next = self.function.first_use(reg);
        while let Some(found @ Use { inst, index }) = next {
            let (opcode, result) = (self.function.opcode(inst), self.function.results(inst).next());
            match result.filter(|_| is_tied(opcode, index)) {
                Some(result) => self.join(result),
                None if opcode.is_debug() => {}
                None => self.vote(self.allowed(inst, index, reg).only()),
            }
            next = self.function.next_use(reg, found);
        }
    }

    /// Adds a copy for each operand of a generic instruction that is in a wrong bank.
    fn mend(&mut self, inst: Inst) {
        let opcode = self.function.opcode(inst);
        if !self.function.target().properties(opcode).contains(Properties::GENERIC) {
            return;
        }
        for at in 0..self.function.num_operands(inst) {
            let Operand::Reg(reg, mode) = self.function.operand_list(inst)[at] else { continue };
            let result = self.function.results(inst).next().and_then(|it| self.function.bank(it));
            let allowed = match result.filter(|_| at > 0 && is_tied(opcode, at)) {
                Some(bank) => BankSet::of(bank),
                None => self.allowed(inst, at, reg),
            };
            let ty = self.function.exact_ty(reg);
            let Some(bank) = self.function.bank(reg) else { continue };
            if allowed.contains(bank) {
                continue;
            }
            let wanted = allowed.prefer(self.accepted.usual(ty));
            let local = self.function.add_reg(Register::new(ty).in_bank(Some(wanted)));
            self.function.set_operand(inst, at, Operand::Reg(local, mode));
            let (to, from) = if mode.is_def() { (reg, local) } else { (local, reg) };
            let copy =
                self.function.create(&NewInst::new(Opcode::COPY, &[Operand::def(to), from.into()]));
            self.function.set_origin(copy, inst);
            match (mode.is_def(), self.function.operand(inst, at + 1)) {
                (true, _) => {
                    let rest =
                        core::iter::successors(Some(inst), |&it| self.function.next_inst(it));
                    let last_phi = rest.take_while(|&it| self.function.opcode(it).is_phi()).last();
                    self.function.place(copy, Position::After(last_phi.unwrap_or(inst)));
                }
                (false, Some(Operand::Block(from))) if opcode.is_phi() => {
                    self.function.place_in(copy, from, self.function.first_terminator(from));
                }
                (false, _) => self.function.place(copy, Position::Before(inst)),
            }
        }
    }
}
