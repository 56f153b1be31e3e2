//! Emits a function whose registers are allocated: its blocks in order, with the allocator's moves.

use crate::assembler::{Args, Assembler, Flags};
use crate::branches::{Branches, Mark};
use crate::code::Unwind;
use crate::exceptions::{CallSite, Exceptions};
use crate::frame::{Address, Frame};
use crate::layout::Layout;
use crate::linear::{Kind, Linear, Op, Slot, Span};
use crate::machine::Machine;
use crate::{Arg, Cause, Code, Encoded, Patch, Referent, Relocation, Route};
use gisel_bytecode::emission::{Mnemonic, Purpose, Request};
use gisel_ir::{Function, PhysReg, SourceLocation};
use regalloc2::{Allocation, Block, Edit, Output, PReg, ProgPoint};

#[derive(Default)]
pub(crate) struct Scratch {
    encoded: Encoded,
    branches: Branches,
    notes: Notes,
}

/// What is to be said of places in the code, once branches have their sizes.
#[derive(Default)]
struct Notes {
    unwind: Vec<(Mark, Unwind)>,
    lines: Vec<(Mark, SourceLocation)>,
    /// The start and the end of each call that may land, and its block.
    invokes: Vec<(Mark, Mark, Block)>,
}

/// The most instructions that are copied to each block that jumps to a computed `goto`.
const MAX_COPIED: usize = 16;

pub(crate) fn emit(
    machine: &Machine,
    function: &Function,
    linear: &Linear,
    allocation: &Output,
    Layout { order, forward, first_edits, .. }: &Layout,
    scratch: &mut Scratch,
) -> Result<Code, Cause> {
    let Scratch { encoded, branches, notes } = scratch;
    let (frame, addresses) =
        (Frame::new(machine, function, linear, allocation)?, &linear.addresses);
    let mut code = Code {
        name: function.name().into(),
        data: addresses.data.clone(),
        data_align_log2: addresses.data_align_log2,
        names: addresses.names.clone(),
        frame_bytes: frame.size as u32,
        elf_flags: machine.elf_flags(linear.needs.convention),
        ..Code::default()
    };
    encoded.truncate(0);
    branches.reset(linear.blocks.len());
    notes.unwind.clear();
    notes.invokes.clear();
    notes.lines.clear();
    notes.lines.extend(function.first_location().map(|first| (Mark::default(), first)));

    let assembler = Assembler::new(machine, encoded, &mut code.names);
    let out = Writer { machine, assembler, branches, notes };
    let mut body =
        Body { machine, function, linear, allocation, frame: &frame, forward, first_edits, out };
    frame.prologue(&mut body.out)?;
    for (at, &block) in order.iter().enumerate() {
        body.block(block, order.get(at + 1).copied())?;
    }
    branches.finish(machine, encoded, &mut code)?;

    // A block that is never reached needs only some address that is not null.
    let start = |block: Block| branches.offset_of_block(forward[block.index()].index());
    code.labels
        .extend(addresses.labels.iter().map(|&(label, block)| (label, block.map_or(0, start))));
    code.labels.sort_unstable();
    code.data_relocations.extend(addresses.entries.iter().map(|&(table, offset, block)| {
        Relocation {
            offset,
            elf_type: machine.records.elf_distance,
            to: Referent::Text,
            addend: i64::from(start(block)) + i64::from(offset - table),
            route: Route::Direct,
            patch: Patch::Distance(4),
        }
    }));
    code.unwind.extend(notes.unwind.iter().map(|&(mark, change)| (branches.offset(mark), change)));
    code.lines
        .extend(notes.lines.iter().map(|&(mark, location)| (branches.offset(mark), location)));
    let calls = notes.invokes.iter().filter_map(|&(first, end, block)| {
        let (pad, name) = linear.blocks[block.index()].landing?;
        let code = branches.offset(first)..branches.offset(end);
        Some(CallSite { code, pad: start(pad), landing: function.landing(name)? })
    });
    code.exceptions =
        Exceptions::new(function, &Vec::from_iter(calls), code.text.len() as u32)?.map(Box::new);
    Ok(code)
}

/// Where instructions go.
pub(crate) struct Writer<'a> {
    machine: &'a Machine,
    assembler: Assembler<'a>,
    branches: &'a mut Branches,
    notes: &'a mut Notes,
}

impl Writer<'_> {
    fn emit(&mut self, of: Mnemonic, args: &[Arg], flags: Flags) -> Result<(), Cause> {
        self.assembler.try_emit(of, args, flags).map_err(|_| self.machine.misfit(of, args))
    }

    pub(crate) fn request(
        &mut self,
        request: Request,
        args: &[Arg],
        flags: Flags,
    ) -> Result<(), Cause> {
        self.emit(Mnemonic::Request { request }, args, flags)
    }

    pub(crate) fn try_request(&mut self, request: Request, args: &[Arg]) -> bool {
        self.assembler.try_emit(Mnemonic::Request { request }, args, Flags::Live).is_ok()
    }

    pub(crate) fn add_offset(
        &mut self,
        to: PhysReg,
        from: Address,
        flags: Flags,
    ) -> Result<(), Cause> {
        if from == (to, 0) {
            return Ok(());
        }
        self.request(Request::AddOffset, &[to.into(), from.0.into(), from.1.into()], flags)
    }

    /// The same address without an offset, for an instruction whose own would not fit.
    fn in_scratch(&mut self, address: Address) -> Option<PhysReg> {
        let scratch =
            Some(self.machine.records.scratch).filter(|&it| self.machine.home(it).is_none())?;
        self.add_offset(scratch, address, Flags::Live).ok().map(|()| scratch)
    }

    /// Spills or reloads a register.
    pub(crate) fn access(
        &mut self,
        request: Request,
        reg: PhysReg,
        at: Address,
    ) -> Result<(), Cause> {
        let args = |(base, offset): Address| [reg.into(), base.into(), offset.into()];
        if self.try_request(request, &args(at)) {
            return Ok(());
        }
        let at = self.in_scratch(at).map_or(at, |base| (base, 0));
        self.request(request, &args(at), Flags::Live)
    }

    pub(crate) fn unwind(&mut self, change: Unwind) {
        self.notes.unwind.push((self.mark(), change));
    }

    fn mark(&self) -> Mark {
        self.branches.mark(self.assembler.out)
    }

    fn branch(&mut self, of: Mnemonic, is_inverted: bool, args: &[Arg], label: usize) {
        self.branches.push(self.assembler.out, of, is_inverted, args, label);
    }
}

struct Body<'a> {
    machine: &'a Machine,
    function: &'a Function,
    linear: &'a Linear,
    allocation: &'a Output,
    frame: &'a Frame<'a>,
    forward: &'a [Block],
    first_edits: &'a [u32],
    out: Writer<'a>,
}

/// The way out of a block when none of its branches is taken.
struct Exit {
    to: Option<Block>,
    /// The block that is laid out next.
    neighbour: Option<Block>,
}

impl Body<'_> {
    fn block(&mut self, mut block: Block, neighbour: Option<Block>) -> Result<(), Cause> {
        let is_cold = self.linear.blocks[block.index()].is_cold;
        self.out.branches.start_block(block.index(), self.out.assembler.out);
        loop {
            let mut exit = Exit { to: self.next(block), neighbour };
            self.contents(block, &mut exit)?;
            match exit.to.filter(|_| exit.to != neighbour) {
                // An indirect branch of its own is predicted better, and saves the jump.
                Some(to) if !is_cold && self.leads_to_computed_goto(to) => block = to,
                Some(to) => {
                    let jump = Mnemonic::Request { request: Request::Jump };
                    self.out.branch(jump, false, &[Arg::Label(to.0.into())], 0);
                    return Ok(());
                }
                None => return Ok(()),
            }
        }
    }

    fn next(&self, block: Block) -> Option<Block> {
        self.linear.blocks[block.index()].next.map(|next| self.forward[next.index()])
    }

    /// Whether it does so in a few instructions, and with no other branch.
    fn leads_to_computed_goto(&self, first: Block) -> bool {
        let (linear, mut nodes) = (self.linear, 0);
        let blocks = std::iter::successors(Some(first), |&block| {
            self.next(block).filter(|_| regalloc2::Function::block_succs(linear, block).len() == 1)
        });
        let mut blocks = blocks.map(|block| &linear.blocks[block.index()]).take_while(|block| {
            nodes += (block.nodes.end - block.nodes.start) as usize;
            nodes <= MAX_COPIED
        });
        !linear.addresses.labels.is_empty() && blocks.any(|block| block.is_computed_goto)
    }

    fn contents(&mut self, block: Block, exit: &mut Exit) -> Result<(), Cause> {
        let (linear, allocation) = (self.linear, self.allocation);
        let Span { start, end } = linear.blocks[block.index()].nodes;
        let mut edits = &allocation.edits[self.first_edits[block.index()] as usize..];
        for node in (start..end).map(regalloc2::Inst) {
            let ops = linear.nodes[node.index()].ops.of(&linear.ops);
            ops.first().into_iter().for_each(|op| self.note_line(op));
            // Those after the node before come first.
            let count = edits.iter().take_while(|it| it.0 <= ProgPoint::before(node)).count();
            let (mut moves, mut is_done) = (edits.split_off(..count).unwrap_or_default(), false);
            while let Some(&(_, Edit::Move { from, to })) = moves.split_off_first() {
                is_done = moves.is_empty() && self.untied(node, from, to);
                if !is_done {
                    self.moved(from, to)?;
                }
            }
            let first = self.out.mark();
            for (at, op) in ops.iter().enumerate().filter(|_| !is_done) {
                self.op(
                    op,
                    allocation.inst_allocs(node),
                    (at + 1 == ops.len()).then_some(&mut *exit),
                )?;
            }
            if node.0 + 1 == end && linear.blocks[block.index()].landing.is_some() {
                self.out.notes.invokes.push((first, self.out.mark(), block));
            }
        }
        Ok(())
    }

    #[inline]
    fn note_line(&mut self, op: &Op) {
        let Some(location) = self.function.location(op.inst) else { return };
        if self.out.notes.lines.last().is_none_or(|last| last.1 != location) {
            self.out.notes.lines.push((self.out.mark(), location));
        }
    }

    /// The name by which a whole value in this register is moved.
    fn whole(&self, reg: PReg) -> PhysReg {
        let class = self.linear.widest[reg.class() as usize].and_then(|it| self.machine.class(it));
        let names =
            class.map_or(&self.machine.records.files[reg.class() as usize][..], |it| &it.names);
        names[reg.hw_enc()]
    }

    fn moved(&mut self, from: Allocation, to: Allocation) -> Result<(), Cause> {
        let slot = from.as_stack().or(to.as_stack()).map(|slot| self.frame.spill_slot(slot));
        match (from.as_reg().map(|it| self.whole(it)), to.as_reg().map(|it| self.whole(it)), slot) {
            (Some(from), Some(to), _) => {
                self.out.request(Request::Move, &[to.into(), from.into()], Flags::Live)
            }
            (Some(reg), _, Some(slot)) => self.out.access(Request::Spill, reg, slot),
            (_, Some(reg), Some(slot)) => self.out.access(Request::Reload, reg, slot),
            _ => Err(Cause::Allocation("a move has no register".into())),
        }
    }

    /// Emits `node` without the move before it, if that only serves a tie and a `GIUntie` needs none.
    fn untied(&mut self, node: regalloc2::Inst, from: Allocation, to: Allocation) -> bool {
        let (linear, allocations) = (self.linear, self.allocation.inst_allocs(node));
        let &[Op { kind: Kind::Emit(of), slots, flags, .. }] =
            linear.nodes[node.index()].ops.of(&linear.ops)
        else {
            return false;
        };
        let slots = slots.of(&linear.slots);
        let overwrites =
            matches!(slots, [Slot::Allocated(at, _), ..] if allocations[usize::from(*at)] == to);
        if self.machine.expansions(of, Purpose::Untie).is_empty() || !overwrites || !from.is_reg() {
            return false;
        }
        let argument = |(at, slot): (usize, &Slot)| match *slot {
            Slot::Allocated(number, _) if at > 0 && allocations[usize::from(number)] == to => {
                self.argument(slot, |_| from)
            }
            Slot::Allocated(..) | Slot::Known(_) => self.argument(slot, |at| allocations[at]),
            _ => None,
        };
        let args: Option<Args> = slots.iter().enumerate().map(argument).collect();
        args.is_some_and(|args| self.out.assembler.try_as(Purpose::Untie, of, &args, flags).is_ok())
    }

    /// For a stack object it is the base register.
    #[inline]
    fn argument(&self, slot: &Slot, allocation: impl Fn(usize) -> Allocation) -> Option<Arg> {
        Some(match *slot {
            Slot::Allocated(at, class) => {
                Arg::Reg(self.machine.class(class)?.names[allocation(at.into()).as_reg()?.hw_enc()])
            }
            Slot::Known(arg) => arg,
            Slot::Frame(symbol) => self.frame.object(symbol).0.into(),
            Slot::Block(block) => Arg::Label(self.forward[block.index()].0.into()),
        })
    }

    /// `exit` is given for the last op of a node.
    fn op(
        &mut self,
        op: &Op,
        allocations: &[Allocation],
        exit: Option<&mut Exit>,
    ) -> Result<(), Cause> {
        let (slots, mut args) = (op.slots.of(&self.linear.slots), Args::new());
        let mut special = None;
        for (at, slot) in slots.iter().enumerate() {
            let arg = self.argument(slot, |at| allocations[at]);
            args.push(arg.ok_or_else(|| Cause::Allocation("an operand has no register".into()))?);
            if matches!(slot, Slot::Frame(_) | Slot::Block(_))
                && special.replace((at, *slot)).is_some()
            {
                return Err(Cause::Encoding(
                    "an instruction with two blocks or stack objects".into(),
                ));
            }
        }
        match (op.kind, special) {
            (Kind::Emit(of), Some((at, Slot::Frame(symbol)))) => {
                self.in_frame(of, args, at, self.frame.object(symbol), op.flags)
            }
            (Kind::Emit(of), Some((at, _))) => {
                self.branch(of, args, at, exit);
                Ok(())
            }
            (Kind::Emit(of), None) => self.out.emit(of, &args, op.flags),
            (Kind::Leave(of), Some(_)) => Err(self.machine.misfit(of, &args)),
            (Kind::Leave(of), None) if self.frame.is_empty() => self.out.emit(of, &args, op.flags),
            (Kind::Leave(of), None) => {
                self.out.unwind(Unwind::Remember);
                self.frame.epilogue(&mut self.out)?;
                self.out.emit(of, &args, op.flags)?;
                self.out.unwind(Unwind::Restore);
                Ok(())
            }
            (Kind::MoveStack(bytes), _) => match args[..] {
                [Arg::Reg(spare)] => {
                    self.frame.grow_stack(&mut self.out, bytes.into(), spare, op.flags)
                }
                _ => self.frame.move_stack(&mut self.out, bytes.into(), op.flags),
            },
        }
    }

    /// A conditional branch, whose operand `label` is a block.
    fn branch(&mut self, of: Mnemonic, mut args: Args, label: usize, exit: Option<&mut Exit>) {
        let named = |block: Option<Block>| block.map(|it| Arg::Label(it.0.into()));
        let mut is_inverted = false;
        if let Some(exit) = exit
            && let Some(other) = named(exit.to)
            && named(exit.neighbour) == Some(args[label])
            && self.machine.matches(Purpose::Opposite, of, &args)
        {
            (args[label], exit.to, is_inverted) = (other, exit.neighbour, true);
        }
        self.out.branch(of, is_inverted, &args, label);
    }

    /// An instruction whose operand `base` is a stack object at `address`.
    fn in_frame(
        &mut self,
        of: Mnemonic,
        mut args: Args,
        base: usize,
        address: Address,
        flags: Flags,
    ) -> Result<(), Cause> {
        let at = base + usize::from(self.machine.records.offset_operand);
        let (Mnemonic::Inst { opcode }, Some(&Arg::Imm(own))) = (of, args.get(at)) else {
            return Err(self.machine.misfit(of, &args));
        };
        let scale_log2 = self.machine.instr(opcode).map_or(0, |facts| facts.offset_scale_log2);
        if address.1.trailing_zeros() >= scale_log2.into() {
            args[at] = own.saturating_add(address.1 >> scale_log2).into();
            if self.out.assembler.try_emit(of, &args, flags).is_ok() {
                return Ok(());
            }
        }
        let scratch = self.out.in_scratch(address).ok_or_else(|| self.machine.misfit(of, &args))?;
        (args[base], args[at]) = (scratch.into(), own.into());
        self.out.emit(of, &args, flags)
    }
}
