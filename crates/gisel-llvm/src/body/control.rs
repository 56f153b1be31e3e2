//! Terminators and phis.

use super::Reader;
use super::deferred::{Recipe, Term};
use super::values::{Local, Run, Source, for_each_part, undefined};
use crate::constants::Constant;
use crate::error::{Fault, Result};
use crate::types::IrType;
use gisel_ir::builder::{BlockLabel, Phi, SsaValue};
use gisel_ir::{Opcode, Predicate};
use rustc_hash::FxHashSet;

/// A successor is unlikely if the others together weigh more than this many times as much.
const UNLIKELY_RATIO: u64 = 100;

/// What waits for the end of the function.
#[derive(Default)]
pub(super) struct Pending {
    phis: Vec<PendingPhi>,
    /// One for each part of each of those.
    parts: Vec<Phi>,
    inputs: Vec<(Source, BlockLabel)>,
    switches: Vec<PendingSwitch>,
    cases: Vec<(i64, BlockLabel)>,
}

struct PendingPhi {
    at: usize,
    ty: IrType,
    parts: Run,
    inputs: Run,
}

struct PendingSwitch {
    at: usize,
    /// The number of its node of debug information.
    debug_node: Option<u64>,
    block: BlockLabel,
    value: SsaValue,
    cases: Run,
    /// A place in the list of blocks.
    default: usize,
}

impl Pending {
    pub(super) fn clear(&mut self) {
        self.phis.clear();
        self.parts.clear();
        self.inputs.clear();
        self.switches.clear();
        self.cases.clear();
    }
}

impl Reader<'_, '_> {
    pub(super) fn terminator(&mut self, opcode: &str) -> Result<()> {
        match opcode {
            "br" => return self.branch(),
            "switch" => return self.switch(),
            "ret" => self.ret()?,
            "resume" => self.resume()?,
            "indirectbr" => {
                let ((_, address), mut targets) = (self.typed_operand()?, Vec::new());
                self.c.expect(b',').and_then(|()| self.c.expect(b'['))?;
                while self.c.next_in_list(targets.is_empty(), b']')? {
                    targets.push(self.label()?);
                }
                self.b.indirect_jump(address, &targets)?;
            }
            _ => self.b.unreachable()?,
        }
        self.attachments().map(drop)
    }

    /// Reads the name of a block, and gives its place in the list of those.
    #[inline]
    fn block_name(&mut self) -> Result<usize> {
        let (at, id) = (self.c.at, self.values.read_local(&mut self.c)?);
        self.values.block(&mut self.b, id, at)
    }

    #[inline]
    pub(super) fn label(&mut self) -> Result<BlockLabel> {
        self.c.expect_word("label")?;
        self.block_name().map(|block| self.values.blocks[block].label)
    }

    fn branch(&mut self) -> Result<()> {
        if self.c.peek() == b'l' {
            let to = self.label()?;
            return self.attachments().and_then(|_| Ok(self.b.jump(to)?));
        }
        self.c.expect_word("i1")?;
        let condition = self.term(gisel_ir::Type::integer(1))?;
        let yes = self.c.expect(b',').and_then(|()| self.label())?;
        let no = self.c.expect(b',').and_then(|()| self.label())?;
        self.weigh([yes, no].into_iter())?;
        if yes == no {
            Ok(self.b.jump(yes)?)
        } else {
            self.branch_on(condition, self.b.current_block(), yes, no)
        }
    }

    /// A condition that the block `home` makes of others is tested one part at a time.
    fn branch_on(
        &mut self,
        condition: Term,
        home: BlockLabel,
        yes: BlockLabel,
        no: BlockLabel,
    ) -> Result<()> {
        match self.values.fresh_recipe(condition, home) {
            Some(Recipe::Not(opposite)) => self.branch_on(opposite, home, no, yes),
            Some(Recipe::Logic(opcode, first, second, _)) => {
                let rest = self.b.continuation();
                match opcode {
                    Opcode::G_AND => self.branch_on(first, home, rest, no)?,
                    _ => self.branch_on(first, home, yes, rest)?,
                }
                self.b.switch_to(rest)?;
                self.branch_on(second, home, yes, no)
            }
            _ => {
                let condition = self.values.ssa(&mut self.b, condition)?;
                Ok(self.b.branch(condition, yes, no)?)
            }
        }
    }

    /// Reads a terminator's metadata, and marks the successors that its weights call unlikely.
    #[inline]
    fn weigh(&mut self, successors: impl Iterator<Item = BlockLabel> + Clone) -> Result<()> {
        let weights = self
            .attachments()?
            .and_then(|it| self.module.branch_weights(it, successors.clone().count()));
        let Some(weights) = weights else { return Ok(()) };
        let bound = weights.iter().max().map_or(0, |most| most / UNLIKELY_RATIO);
        let weighed = successors.clone().zip(weights);
        let usual: FxHashSet<_> = weighed.filter(|it| it.1 >= bound).map(|it| it.0).collect();
        Ok(successors
            .filter(|it| !usual.contains(it))
            .try_for_each(|it| self.b.mark_unlikely(it))?)
    }

    fn switch(&mut self) -> Result<()> {
        let (at, (ty, value)) = (self.c.at, self.typed_operand()?);
        self.c.expect(b',').and_then(|()| self.c.expect_word("label"))?;
        let (default, first) = (self.block_name()?, self.pending.cases.len());
        let mut successors = vec![self.values.blocks[default].label];
        self.c.expect(b'[')?;
        while !self.c.eat(b']') {
            let (case_at, case_type) = (self.c.at, self.simple_type()?);
            let case = self.source(&IrType::Scalar(ty))?;
            let to = self.c.expect(b',').and_then(|()| self.label())?;
            successors.push(to);
            let is_number = match &case {
                Source::Constant(constant) => {
                    matches!(**constant, Constant::Bits(_) | Constant::Zero)
                }
                case => matches!(case, Source::Int(_)),
            };
            match case {
                _ if case_type != ty || !is_number => {
                    return Err(
                        Fault::malformed("a case is a number of the value's type").at(case_at)
                    );
                }
                Source::Int(case) if ty.bits() <= 64 => self.pending.cases.push((case, to)),
                _ => {
                    let case = self.values.term(&mut self.b, ty, &case)?;
                    let case = self.values.ssa(&mut self.b, case)?;
                    let (is_equal, rest) =
                        (self.b.compare(Predicate::Eq, value, case)?, self.b.continuation());
                    self.b.branch(is_equal, to, rest)?;
                    self.b.switch_to(rest)?;
                }
            }
        }
        self.weigh(successors.iter().copied())?;
        if ty.bits() > 64 {
            return Ok(self.b.jump(successors[0])?);
        }
        let (block, cases) = (self.b.current_block(), Run::new(first..self.pending.cases.len()));
        self.pending.switches.push(PendingSwitch {
            at,
            debug_node: self.debug_node,
            block,
            value,
            cases,
            default,
        });
        Ok(())
    }

    pub(super) fn finish_switches(&mut self) -> Result<()> {
        for number in 0..self.pending.switches.len() {
            let PendingSwitch { at, debug_node, block, value, cases, default } =
                self.pending.switches[number];
            self.debug_node = debug_node;
            self.locate(self.b.next_inst());
            self.places.push((self.b.next_inst(), at as u32));
            let default = Some(&self.values.blocks[default]).filter(|it| !it.is_unreachable);
            self.b.switch_to(block)?;
            let made = self.b.switch(
                value,
                &self.pending.cases[cases.range()],
                default.map(|it| it.label),
            );
            made.map_err(|error| Fault::from(error).at(at))?;
        }
        Ok(())
    }

    pub(super) fn phi(&mut self) -> Result<Local> {
        self.flags();
        let (at, ty) = (self.c.at, self.ty()?);
        let (start, first_part) = (self.values.parts.len(), self.pending.parts.len());
        for_each_part(&ty, |ty, _| {
            let phi = self.b.phi(ty.plain())?;
            self.pending.parts.push(phi);
            self.values.parts.push(phi.value());
            Ok(())
        })?;
        let (result, first_input) = (self.values.result(&ty, start), self.pending.inputs.len());
        let mut has_more = self.c.peek() == b'[';
        while has_more {
            self.c.expect(b'[')?;
            let source = self.source(&ty)?;
            let from = self.c.expect(b',').and_then(|()| self.block_name())?;
            self.pending.inputs.push((source, self.values.blocks[from].label));
            self.c.expect(b']')?;
            has_more = self.has_more();
        }
        let parts = Run::new(first_part..self.pending.parts.len());
        let inputs = Run::new(first_input..self.pending.inputs.len());
        self.pending.phis.push(PendingPhi { at, ty, parts, inputs });
        Ok(result)
    }

    pub(super) fn finish_phis(&mut self) -> Result<()> {
        self.b.set_location(None);
        for number in 0..self.pending.phis.len() {
            let PendingPhi { at, inputs, .. } = self.pending.phis[number];
            self.places.push((self.b.next_inst(), at as u32));
            inputs
                .range()
                .try_for_each(|input| self.add_input(number, input))
                .map_err(|it| it.at(at))?;
        }
        Ok(())
    }

    #[inline]
    fn add_input(&mut self, phi: usize, input: usize) -> Result<()> {
        let Reader { b, values, pending, .. } = self;
        let (PendingPhi { ty, parts, .. }, (source, from)) =
            (&pending.phis[phi], &pending.inputs[input]);
        let phis = &pending.parts[parts.range()];
        match (ty.simple(), source) {
            (_, &Source::Local(id, at)) if values.is_unseen(id) => {
                return Err(undefined(at as usize));
            }
            (None, _) | (_, Source::Constant(_)) => {
                let parts = b.before_end_of(*from, |b| values.push(b, ty, source))??;
                for (&phi, &part) in phis.iter().zip(&values.parts[parts.range()]) {
                    b.add_incoming(phi, *from, part)?;
                }
            }
            (Some(ty), _) => {
                let term = values.term(b, ty, source)?;
                let value = values.ssa_from(b, term, *from)?;
                b.add_incoming(phis[0], *from, value)?;
            }
        }
        self.check_budget()
    }
}
