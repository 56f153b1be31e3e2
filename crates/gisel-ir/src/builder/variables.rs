//! Variables, and which assignment each read sees.
//!
//! While a function is built, the writes and reads of each variable are only recorded. A read that
//! does not follow an access in the same block gets a *placeholder*, a register that no instruction
//! defines. Once the flow graph is whole, each variable is settled on its own, after Cytron and others:
//!
//! 1. Its *sites* are the blocks that write it, and their iterated dominance frontier, where it may
//!    need phis. Only blocks below the common dominator of the writes count, as on the way to any
//!    other the variable may be undefined.
//! 2. What it holds at the end of a block is decided by the nearest site that dominates the block.
//! 3. A phi is made only when a read or another phi asks for it. To ask where no site dominates is
//!    to read a variable that may be undefined.
//!
//! No step walks the blocks between a write and a read, so a long function costs no more for each
//! variable than a short one, but for a logarithm.

use super::frontiers::Frontiers;
use super::phis::Ssa;
use super::{BuildError, FunctionBuilder, Misuse, Result, SsaValue, Variable};
use crate::{Block, Dominators, Function, Ir, Opcode, Operand, Predecessors, Reg, Register, Type};
use alloc::{format, vec, vec::Vec};
use core::ops::Range;

const NONE: u32 = u32::MAX;

#[derive(Debug, Default)]
pub(super) struct Variables {
    all: Vec<VariableData>,
    events: Vec<Event>,
}

#[derive(Clone, Copy, Debug)]
struct VariableData {
    /// The type and bank of its values.
    like: Register,
    /// Its first and last event.
    first: u32,
    last: u32,
}

/// A write of `reg` to a variable, or a read for which `reg` is the placeholder.
#[derive(Clone, Copy, Debug)]
struct Event {
    block: Block,
    reg: Reg,
    is_write: bool,
    /// The variable's next event.
    next: u32,
}

/// A read of a variable that may be undefined.
#[derive(Clone, Copy, Debug)]
pub(super) struct UndefinedRead {
    variable: u32,
    block: Block,
    placeholder: Reg,
}

impl FunctionBuilder {
    /// Makes a variable, in the [current bank](Self::set_bank). It has no value until it is
    /// [set](Self::set).
    #[inline]
    pub fn variable(&mut self, ty: Type) -> Variable {
        let like = Register::new(ty).in_bank(self.bank);
        self.variables.all.push(VariableData { like, first: NONE, last: NONE });
        Variable { number: self.variables.all.len() as u32 - 1, owner: self.owner }
    }

    /// Assigns `variable`. A value is copied if it differs from the variable in bank, or in having a kind.
    #[inline]
    pub fn set(&mut self, variable: Variable, value: SsaValue) -> Result<()> {
        self.owns(variable.owner, "variable")?;
        self.owns(value.owner, "value")?;
        self.check_open()?;
        let (like, given) = (self.variables.all[variable.index()].like, self.register(value));
        let (number, wanted, found) = (variable.number, like.exact_ty(), given.exact_ty());
        if wanted != found && !wanted.matches(found) {
            let message = format!("variable {number} is {wanted}, but {value} is {found}");
            return Err(self.misuse(Misuse::Operands, message));
        }
        self.note_use(value, None);
        let mut reg = value.reg;
        if wanted != found || (like.bank().is_some() && like.bank() != given.bank()) {
            reg = self.function.add_reg(like);
            self.append(self.current, Opcode::COPY, [Operand::def(reg), value.reg.into()]);
        }
        match self.variables.last_in(variable, self.current) {
            Some(last) if last.is_write => last.reg = reg,
            _ => self.variables.record(variable, self.current, reg, true),
        }
        Ok(())
    }

    /// What `variable` holds here. Every path from the entry must set it, which
    /// [`finish`](Self::finish) checks.
    #[inline]
    pub fn get(&mut self, variable: Variable) -> Result<SsaValue> {
        self.owns(variable.owner, "variable")?;
        if let Some(&mut Event { reg, .. }) = self.variables.last_in(variable, self.current) {
            return Ok(self.value(reg));
        }
        let placeholder = self.function.add_reg(self.variables.all[variable.index()].like);
        self.variables.record(variable, self.current, placeholder, false);
        Ok(self.value(placeholder))
    }

    #[cold]
    pub(super) fn undefined(&self, read: UndefinedRead) -> BuildError {
        let UndefinedRead { variable: number, block, placeholder } = read;
        let user = self.function.users(placeholder).next();
        let message = format!(
            "variable {number} is read in bb.{}, which can be reached without setting it",
            block.0
        );
        let variable = Variable { number, owner: self.owner };
        self.misuse_at(user, block, Misuse::Undefined(variable), message)
    }
}

impl Variables {
    /// The last event of `variable`, if that was in `block`.
    #[inline]
    fn last_in(&mut self, variable: Variable, block: Block) -> Option<&mut Event> {
        let last = self.all[variable.index()].last;
        self.events.get_mut(last as usize).filter(|event| event.block == block)
    }

    #[inline]
    fn record(&mut self, variable: Variable, block: Block, reg: Reg, is_write: bool) {
        let (data, number) = (&mut self.all[variable.index()], self.events.len() as u32);
        match self.events.get_mut(core::mem::replace(&mut data.last, number) as usize) {
            Some(last) => last.next = number,
            None => data.first = number,
        }
        self.events.push(Event { block, reg, is_write, next: NONE });
    }

    fn events_of(&self, variable: &VariableData) -> impl Iterator<Item = Event> {
        let event = |number: u32| self.events.get(number as usize).copied();
        core::iter::successors(event(variable.first), move |last| event(last.next))
    }

    /// Finds what each placeholder stands for. Each value that was written dominates its write.
    pub(super) fn resolve(
        &self,
        function: &Function,
        predecessors: &Predecessors,
        dominators: &Dominators,
    ) -> core::result::Result<Ssa, UndefinedRead> {
        let ssa = Ssa::new(function.num_regs());
        if self.events.iter().all(|event| event.is_write) {
            return Ok(ssa);
        }
        let mut resolver = Resolver {
            predecessors,
            dominators,
            frontiers: Frontiers::new(function, dominators),
            ssa,
            sites: Vec::new(),
            site_of: vec![NONE; function.num_blocks()],
            reads: Vec::new(),
            regions: Vec::new(),
            blocks: Vec::new(),
            enclosing: Vec::new(),
        };
        let with_top = |(variable, data): (u32, &VariableData)| {
            (resolver.common_dominator(self.events_of(data)), variable)
        };
        let mut order: Vec<(u32, u32)> = (0..).zip(&self.all).map(with_top).collect();
        order.sort_unstable();
        for (top, variable) in order {
            let data = &self.all[variable as usize];
            resolver
                .settle(data.like, top, self.events_of(data))
                .map_err(|(block, placeholder)| UndefinedRead { variable, block, placeholder })?;
        }
        Ok(resolver.ssa)
    }
}

/// A block that writes the variable, or in which its values meet.
struct Site {
    block: Block,
    /// The numbers of the blocks that it dominates.
    numbers: Range<u32>,
    /// The last value that it writes.
    written: Option<Reg>,
    /// Whether it is in the frontier of a site.
    is_join: bool,
    phi: Option<Reg>,
}

/// Settles one variable after another.
struct Resolver<'a> {
    predecessors: &'a Predecessors,
    dominators: &'a Dominators,
    frontiers: Frontiers,
    ssa: Ssa,
    sites: Vec<Site>,
    /// By block: its place in `sites`.
    site_of: Vec<u32>,
    /// The reads of what the variable holds at the start of a block.
    reads: Vec<(Block, Reg)>,
    /// From each of these numbers to the next, the blocks have one nearest dominating site.
    regions: Vec<(u32, u32)>,
    /// Scratch lists, of a frontier and of nested sites.
    blocks: Vec<Block>,
    enclosing: Vec<u32>,
}

impl Resolver<'_> {
    /// The number of the nearest block that dominates all the writes.
    fn common_dominator(&self, events: impl Iterator<Item = Event>) -> u32 {
        let writes = events.filter(|it| it.is_write && self.dominators.is_reachable(it.block));
        let numbers = writes.map(|write| self.dominators.numbers(write.block).start);
        let span = numbers.map(|it| (it, it)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
        span.map_or(0, |(first, last)| self.frontiers.common_dominator(first, last))
    }

    /// Variables come in the order of `top`, their [common dominator](Self::common_dominator).
    /// On failure, gives the block and the placeholder of a read that may be undefined.
    fn settle(
        &mut self,
        like: Register,
        top: u32,
        events: impl Iterator<Item = Event>,
    ) -> core::result::Result<(), (Block, Reg)> {
        self.sites.drain(..).for_each(|site| self.site_of[site.block.index()] = NONE);
        self.reads.clear();
        for Event { block, reg, is_write, .. } in events {
            let written =
                self.sites.get(self.site_of[block.index()] as usize).and_then(|it| it.written);
            match written {
                _ if !self.dominators.is_reachable(block) => {}
                _ if is_write => self.site(block).written = Some(reg),
                Some(written) => self.ssa.alias(reg, written),
                None => self.reads.push((block, reg)),
            }
        }
        if self.reads.is_empty() {
            return Ok(());
        }
        self.find_joins(top);
        self.find_regions();
        for at in 0..self.reads.len() {
            let read @ (block, placeholder) = self.reads[at];
            let value = self.at_start(block, like).ok_or(read)?;
            self.ssa.alias(placeholder, value);
            while let Some(join) = self.ssa.start_inputs() {
                for &from in self.predecessors.get(join).iter().rev() {
                    if self.dominators.is_reachable(from) {
                        let input = self.at_end(from, like).ok_or(read)?;
                        self.ssa.add_input(input, from);
                    }
                }
            }
        }
        Ok(())
    }

    fn site(&mut self, block: Block) -> &mut Site {
        let place = &mut self.site_of[block.index()];
        if *place == NONE {
            *place = self.sites.len() as u32;
            let numbers = self.dominators.numbers(block);
            self.sites.push(Site { block, numbers, written: None, is_join: false, phi: None });
        }
        &mut self.sites[*place as usize]
    }

    fn find_joins(&mut self, top: u32) {
        let mut next = 0;
        while let Some(site) = self.sites.get(next) {
            next += 1;
            if site.numbers.start != top {
                self.frontiers.take(site.numbers.clone(), top, &mut self.blocks);
            }
            while let Some(join) = self.blocks.pop() {
                self.site(join).is_join = true;
            }
        }
        self.frontiers.restore();
    }

    /// The sites' runs of numbers nest, so one pass in their order cuts the numbers into regions.
    fn find_regions(&mut self) {
        self.sites.sort_unstable_by_key(|site| site.numbers.start);
        self.regions.clear();
        for place in 0..=self.sites.len() {
            let start = self.sites.get(place).map_or(NONE, |site| site.numbers.start);
            while let Some(&inner) = self.enclosing.last()
                && let end = self.sites[inner as usize].numbers.end
                && end <= start
            {
                self.enclosing.pop();
                self.regions.push((end, self.enclosing.last().copied().unwrap_or(NONE)));
            }
            if let Some(site) = self.sites.get(place) {
                self.site_of[site.block.index()] = place as u32;
                self.enclosing.push(place as u32);
                self.regions.push((start, place as u32));
            }
        }
    }

    fn at_start(&mut self, block: Block, like: Register) -> Option<Reg> {
        match self.sites.get_mut(self.site_of[block.index()] as usize) {
            Some(site) if site.is_join => {
                Some(*site.phi.get_or_insert_with(|| self.ssa.add_phi(block, like)))
            }
            _ => self.at_end(self.dominators.immediate(block)?, like),
        }
    }

    fn at_end(&mut self, block: Block, like: Register) -> Option<Reg> {
        let number = self.dominators.numbers(block).start;
        let region = self.regions.partition_point(|region| region.0 <= number).checked_sub(1)?;
        let Site { block, written, phi, .. } =
            self.sites.get_mut(self.regions[region].1 as usize)?;
        Some(written.unwrap_or_else(|| *phi.get_or_insert_with(|| self.ssa.add_phi(*block, like))))
    }
}
