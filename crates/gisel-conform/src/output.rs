//! Compares a host's output with what selection built.

use crate::contract::{Breach, Checked, Contract, ask};
use crate::select::{Replacements, begun, watch};
use crate::snapshot::Snapshot;
use gisel_vm::{Block, Hooks, Ir, Opcode, Operand, Properties, Reg, SelectHost, Selector, Target};
use std::collections::BTreeMap;

/// An instruction of a host's output: its opcode and operands.
pub type Emitted = (Opcode, Vec<Operand>);

/// Selects a function, and checks that `output` then gives each block's instructions in order.
///
/// Opcodes and virtual registers are compared, so other operands may be left out. The host may drop
/// or add copies and debug values. `make` gives the function afresh each time.
pub fn check_select_output<H: SelectHost, K: Hooks<H>>(
    mut make: impl FnMut() -> H,
    selector: &Selector<K>,
    output: impl Fn(&H, Block) -> Vec<Emitted>,
) -> Result<(), Breach> {
    let target = selector.table().target();
    let (function, mut host) = (begun(&mut make(), target)?, make());
    let replacements = watch(&mut host, selector, &function)?;

    let (mut wanted, mut shown) = (Listing::default(), Listing::default());
    for &block in &function.layout {
        for inst in &function.blocks[&block].insts {
            let facts = &function.insts[inst];
            match replacements.get(inst) {
                Some(built) => {
                    built.iter().for_each(|it| wanted.add(target, block, it, Contract::Insert))
                }
                None => wanted.add(
                    target,
                    block,
                    &(facts.opcode, facts.operands.clone()),
                    Contract::Keep,
                ),
            }
        }
        for emitted in ask!(Insert, output(&host, block), block) {
            shown.add(target, block, &emitted, Contract::Insert);
        }
    }
    // The host may define what a hook asked it for, such as a register's value on entry.
    let is_extra = |reg: Reg| !function.regs.contains_key(&reg) && !wanted.defines(reg);
    shown.lines.retain(|it| !(it.opcode == Opcode::COPY && it.defines && is_extra(it.regs[0])));
    compare(&wanted, &shown, &function, &replacements, target)
}

/// The `output` of [`check_select_output`] for a host that selects in place.
pub fn in_place<H: Ir>(host: &H, block: Block) -> Vec<Emitted> {
    let backwards = std::iter::successors(host.last_inst(block), |&inst| host.prev_inst(inst));
    let mut all: Vec<_> =
        backwards.map(|inst| (host.opcode(inst), host.operands(inst).collect())).collect();
    all.reverse();
    all
}

/// A function's output, without debug values and copies between virtual registers.
#[derive(Default)]
struct Listing {
    lines: Vec<Line>,
    /// The source of each of those copies, by its result.
    copies: BTreeMap<Reg, Reg>,
}

struct Line {
    block: Block,
    opcode: Opcode,
    regs: Vec<Reg>,
    /// Whether the first operand is a virtual result.
    defines: bool,
    /// What put it there.
    by: Contract,
}

impl Listing {
    fn add(&mut self, target: &Target, block: Block, (opcode, operands): &Emitted, by: Contract) {
        let regs: Vec<Reg> = operands.iter().filter_map(|operand| operand.reg()).collect();
        let defines = operands.first().is_some_and(|it| it.is_def() && it.reg().is_some());
        match (*opcode, &*regs) {
            (Opcode::COPY, &[result, source]) => drop(self.copies.insert(result, source)),
            _ if target.properties(*opcode).contains(Properties::DEBUG) => {}
            _ => self.lines.push(Line { block, opcode: *opcode, regs, defines, by }),
        }
    }

    fn defines(&self, reg: Reg) -> bool {
        self.lines.iter().any(|line| line.defines && line.regs[0] == reg)
    }

    /// The registers of a line, seen through copies.
    fn values(&self, line: &Line) -> Vec<Reg> {
        let copied_from = |&reg: &Reg| {
            let chain = std::iter::successors(Some(reg), |reg| self.copies.get(reg).copied());
            // Unreachable code may hold a ring of copies.
            chain.take(self.copies.len() + 1).last().unwrap_or(reg)
        };
        line.regs.iter().map(copied_from).collect()
    }
}

fn compare(
    wanted: &Listing,
    shown: &Listing,
    function: &Snapshot,
    replacements: &Replacements,
    target: &Target,
) -> Checked {
    let key =
        |of: &Listing, at: usize| of.lines.get(at).map(|it| (it.block, it.opcode, of.values(it)));
    let mut places = 0..wanted.lines.len().max(shown.lines.len());
    let Some(at) = places.find(|&at| key(wanted, at) != key(shown, at)) else { return Ok(()) };

    let was_removed = |line: &Line| {
        let mut removed = replacements.keys().map(|inst| &function.insts[inst]);
        removed.any(|it| (it.block, it.opcode) == (line.block, line.opcode))
            && !wanted.lines.iter().any(|it| it.opcode == line.opcode && it.regs == line.regs)
    };
    let contract = match (wanted.lines.get(at), shown.lines.get(at)) {
        (Some(a), Some(b)) if (a.opcode, &a.regs) == (b.opcode, &b.regs) && a.block == b.block => {
            Contract::Finish
        }
        (_, Some(line)) if was_removed(line) => Contract::Remove,
        (line, _) => line.map_or(Contract::Insert, |line| line.by),
    };
    let describe = |of: &Listing| match key(of, at) {
        Some((block, opcode, regs)) => {
            format!("{} of {regs:?} in {block:?}", target.opcode_name(opcode).unwrap_or("?"))
        }
        None => "nothing more".into(),
    };
    let (shown, wanted) = (describe(shown), describe(wanted));
    Err(Breach::new(
        contract,
        format!("seen through copies, it has {shown} where {wanted} belongs"),
    ))
}
