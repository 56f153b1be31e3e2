//! Builds a [`Function`] one instruction at a time, for a front end.
//!
//! ```
//! use gisel_ir::builder::FunctionBuilder;
//! use gisel_ir::{Ir, Predicate, Type};
//!
//! // uint64_t triangle(uint64_t n) { sum = 0; while (n != 0) sum += n--; return sum; }
//! # let table = gisel_bytecode::Table::from_bytes(gisel_tables::RISCV64)?;
//! let target = table.target();
//! let (a0, ret) = (target.reg("x10").unwrap(), target.opcode("PseudoRET").unwrap());
//! let word = Type::scalar(64);
//!
//! let mut b = FunctionBuilder::new("triangle", target.clone());
//! let (n, sum) = (b.variable(word), b.variable(word));
//! let (head, body, done) = (b.block(), b.block(), b.block());
//!
//! let (argument, zero, one) = (b.input(word, a0)?, b.int(word, 0)?, b.int(word, 1)?);
//! b.set(n, argument)?;
//! b.set(sum, zero)?;
//! b.jump(head)?;
//!
//! b.switch_to(head)?;
//! let left = b.get(n)?;
//! let goes_on = b.compare(Predicate::Ne, left, zero)?;
//! b.branch(goes_on, body, done)?;
//!
//! b.switch_to(body)?;
//! let so_far = b.get(sum)?;
//! let (more, fewer) = (b.add(so_far, left)?, b.sub(left, one)?);
//! b.set(sum, more)?;
//! b.set(n, fewer)?;
//! b.jump(head)?;
//!
//! b.switch_to(done)?;
//! let result = b.get(sum)?;
//! b.exit(ret, &[(a0, result)])?;
//!
//! let function = b.finish()?;
//! assert_eq!(function.insts().filter(|&inst| function.opcode(inst).is_phi()).count(), 2);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Each instruction is checked against its opcode's row as it is added, and one that is refused is
//! left out. [`finish`](FunctionBuilder::finish) checks what needs the whole flow graph, and turns
//! variables into phis. Blocks may be filled in any order, and need no sealing. What `finish` gives
//! passes [`Function::verify`].

mod calls;
mod cold;
mod common;
mod error;
mod exceptions;
mod frontiers;
mod handles;
mod indirect;
mod infer;
mod instruction;
mod joins;
mod memory;
mod phis;
mod protector;
mod switch;
mod variables;

pub use error::{BuildError, Misuse};
pub use handles::{BlockLabel, SsaValue, SymbolRef, Variable};
pub use instruction::{Input, Instruction};
pub use joins::Phi;

use crate::{
    Bank, Block, Dominators, Environment, Function, Inst, Ir, Opcode, Operand, Platform,
    Predecessors, Register, SourceLocation, Target, Type,
};
use alloc::{format, sync::Arc, vec, vec::Vec};
use handles::Owner;
use variables::Variables;

/// What the methods of a [`FunctionBuilder`] give.
pub type Result<T> = core::result::Result<T, BuildError>;

const ENTRY: Block = Block(0);

/// Builds one function. See the [module](self) for an example.
#[derive(Debug)]
pub struct FunctionBuilder {
    /// Its blocks are put in the layout only at the end, if they can be reached.
    function: Function,
    owner: Owner,
    current: Block,
    bank: Option<Bank>,
    blocks: Vec<BlockState>,
    /// The blocks in the order in which they were first current.
    layout: Vec<Block>,
    /// The last of the copies of physical registers that open the entry block.
    last_input: Option<Inst>,
    distant_uses: Vec<DistantUse>,
    variables: Variables,
    phis: joins::DirectPhis,
    indirect: indirect::IndirectJumps,
    rarities: cold::Rarities,
    table_density: u8,
    exceptions: exceptions::Exceptions,
    /// Where the stack protector keeps its word.
    guard_slot: Option<SymbolRef>,
    /// What [`parameters`](Self::parameters) has found.
    entry: Option<Arc<crate::calls::Entry>>,
    /// Room to gather those of a block.
    successors: Vec<Block>,
}

#[derive(Clone, Copy, Debug)]
struct BlockState {
    progress: Progress,
    /// The block that it is a [continuation](FunctionBuilder::continuation) of, or else itself.
    origin: Block,
    /// A block that it only leads to, and should fall into.
    laid_before: Option<Block>,
    /// If it ends in a call that may throw, the first instruction of that.
    call_start: Option<Inst>,
}

impl BlockState {
    fn new(block: Block, progress: Progress) -> BlockState {
        BlockState { progress, origin: block, laid_before: None, call_start: None }
    }
}

/// How far a block has been built.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Progress {
    Unvisited,
    Open,
    /// It has a conditional branch, which only `G_BR` may follow.
    Branching,
    Finished,
}

/// A value that is used outside its own block, which must dominate the use.
#[derive(Clone, Copy, Debug)]
struct DistantUse {
    value: SsaValue,
    block: Block,
    /// `None` if it is given to a variable.
    inst: Option<Inst>,
}

impl FunctionBuilder {
    /// Starts a function. Its entry block is current.
    pub fn new(name: &str, target: impl Into<Arc<Target>>) -> FunctionBuilder {
        FunctionBuilder::reusing(name, Function::new(target))
    }

    /// The same, with the target and the memory of a function that has served its purpose.
    pub fn reusing(name: &str, mut function: Function) -> FunctionBuilder {
        function.clear();
        function.stop_tracking_uses();
        function.set_name(name);
        function.new_block();
        FunctionBuilder {
            function,
            owner: Owner::unique(),
            current: ENTRY,
            bank: None,
            blocks: vec![BlockState::new(ENTRY, Progress::Open)],
            layout: vec![ENTRY],
            last_input: None,
            distant_uses: Vec::new(),
            variables: Variables::default(),
            phis: joins::DirectPhis::default(),
            indirect: indirect::IndirectJumps::default(),
            rarities: cold::Rarities::default(),
            table_density: 10,
            exceptions: exceptions::Exceptions::default(),
            guard_slot: None,
            entry: None,
            successors: Vec::new(),
        }
    }

    /// The target whose numbers it uses.
    pub fn target(&self) -> &Target {
        self.function.target()
    }

    /// Says [what the function is compiled for](Function::set_platform), and so how wide the addresses
    /// are that are taken from here on.
    pub fn set_platform(&mut self, platform: Platform<'_>) {
        self.function.set_platform(platform);
    }

    /// The type of an address.
    pub fn pointer_type(&self) -> Type {
        Type::pointer(
            0,
            self.function.platform().map_or(self.target().pointer_bits(), |it| it.pointer_bits),
        )
    }

    /// Puts the results and variables that are made from here on in `bank`. Selection needs banks.
    pub fn set_bank(&mut self, bank: Option<Bank>) -> Result<()> {
        if let Some(bank) = bank.filter(|&bank| self.target().bank_name(bank).is_none()) {
            let message = format!("the target has no bank {}", bank.0);
            return Err(self.misuse(Misuse::ForeignHandle, message));
        }
        self.bank = bank;
        Ok(())
    }

    /// The type of `value`.
    pub fn type_of(&self, value: SsaValue) -> Result<Type> {
        self.owns(value.owner, "value")?;
        Ok(self.register(value).exact_ty())
    }

    /// The number that the next instruction will have, in an error and in the finished function. A
    /// front end can keep its source locations by these.
    pub fn next_inst(&self) -> Inst {
        self.function.checkpoint().next_inst()
    }

    /// Says where in the source the instructions come from that are added from here on.
    pub fn set_location(&mut self, location: Option<SourceLocation>) {
        self.function.set_location(location);
    }

    /// The same for those from the [number](Self::next_inst) `first` on, for a front end that learns of a
    /// place after it has used it.
    #[inline]
    pub fn set_location_from(&mut self, first: Inst, location: Option<SourceLocation>) {
        self.function.set_location_from(first, location);
    }

    /// Makes a block. Blocks are laid out in the order in which they first become current.
    #[inline]
    pub fn block(&mut self) -> BlockLabel {
        let block = self.function.new_block();
        self.blocks.push(BlockState::new(block, Progress::Unvisited));
        BlockLabel { block, owner: self.owner }
    }

    /// The block at which the function starts.
    pub fn entry_block(&self) -> BlockLabel {
        BlockLabel { block: ENTRY, owner: self.owner }
    }

    /// The block to which instructions are added.
    pub fn current_block(&self) -> BlockLabel {
        BlockLabel { block: self.current, owner: self.owner }
    }

    /// Adds to the end of `block` from here on. The block that is left may be finished later.
    #[inline]
    pub fn switch_to(&mut self, block: BlockLabel) -> Result<()> {
        self.owns(block.owner, "block")?;
        self.current = block.block;
        if self.blocks[self.current.index()].progress == Progress::Unvisited {
            self.blocks[self.current.index()].progress = Progress::Open;
            self.layout.push(self.current);
        }
        Ok(())
    }

    /// Whether the current block has its end, and so takes nothing more.
    pub fn is_finished(&self) -> bool {
        self.blocks[self.current.index()].progress == Progress::Finished
    }

    /// Ends the current block with no instruction and no successor, as MIR says that control never
    /// gets there.
    pub fn unreachable(&mut self) -> Result<()> {
        self.close().map(|()| self.mark_cold())
    }

    fn close(&mut self) -> Result<()> {
        self.check_open()?;
        self.blocks[self.current.index()].progress = Progress::Finished;
        Ok(())
    }

    /// Gives the function, without the blocks that cannot be reached. Blocks and instructions keep
    /// their numbers, and registers get new ones.
    pub fn finish(mut self) -> Result<Function> {
        self.function.set_location(None);
        self.make_dispatch()?;
        self.join_landings()?;
        let function = &self.function;
        let successors = |block| function.successors(block);
        let edges =
            || self.layout.iter().flat_map(|&from| successors(from).map(move |to| (from, to)));
        let predecessors = Predecessors::of_edges(function.num_blocks(), edges);
        let dominators = Dominators::of_graph(Some(ENTRY), successors, &predecessors);
        self.check_blocks(&predecessors)?;
        self.place_phis(&predecessors, &dominators)?;
        self.check_dominance(&dominators)?;
        let ssa = self.variables.resolve(&self.function, &predecessors, &dominators);
        let ssa = ssa.map_err(|read| self.undefined(read))?;
        self.lay_out(&dominators);
        self.settle_labels();
        self.find_cold_blocks(&predecessors);

        let mut function = self.function;
        let mut tables = function.jump_tables().to_vec();
        tables.iter_mut().for_each(|table| table.blocks.retain(|&block| function.has_block(block)));
        function.set_jump_tables(tables);
        ssa.apply(&mut function);
        function.track_uses();
        Ok(function)
    }

    /// Places each origin, followed by its continuations, and drops what cannot be reached.
    fn lay_out(&mut self, dominators: &Dominators) {
        let mut ranks = vec![0; self.blocks.len()];
        (0_u32..).zip(&self.layout).for_each(|(rank, block)| ranks[block.index()] = rank);
        self.layout.sort_by_key(|block| {
            let BlockState { origin, laid_before, .. } = self.blocks[block.index()];
            let anchor = laid_before.map_or(origin, |next| self.blocks[next.index()].origin);
            (ranks[anchor.index()], laid_before.is_none())
        });
        for &block in &self.layout {
            if dominators.is_reachable(block) {
                self.function.place_block(block, self.function.last_block());
            } else {
                drop_block(&mut self.function, block);
            }
        }
    }

    fn check_blocks(&self, predecessors: &Predecessors) -> Result<()> {
        for (block, &BlockState { progress, .. }) in (0..).map(Block).zip(&self.blocks) {
            let (last, from) = (self.function.last_inst(block), predecessors.get(block).first());
            let (inst, message) = match (progress, last, from) {
                (Progress::Finished, ..) => continue,
                (_, Some(_), _) => (last, "nothing ends the block after it".into()),
                (_, None, Some(&from)) => (
                    self.branch_to(block, from),
                    format!("it leads to bb.{}, which is empty", block.0),
                ),
                (_, None, None) if block == ENTRY => (None, "the entry block is empty".into()),
                (_, None, None) => continue,
            };
            return Err(self.misuse_at(inst, block, Misuse::Unfinished, message));
        }
        Ok(())
    }

    fn branch_to(&self, block: Block, from: Block) -> Option<Inst> {
        let names_it = |&inst: &Inst| self.function.operand_list(inst).contains(&block.into());
        self.function.block_insts(from).find(names_it).or(self.function.last_inst(from))
    }

    fn check_dominance(&self, dominators: &Dominators) -> Result<()> {
        let mut uses = self.distant_uses.iter();
        let Some(found) = uses.find(|it| !dominators.dominates(it.value.block, it.block)) else {
            return Ok(());
        };
        let DistantUse { value, block, inst } = *found;
        let what = if inst.is_some() { "it uses" } else { "a variable is given" };
        let message = format!(
            "{what} {value} of bb.{}, but bb.{} can be reached without passing that block",
            value.block.0, block.0
        );
        Err(self.misuse_at(inst, block, Misuse::NotDominated, message))
    }

    #[inline]
    fn check_open(&self) -> Result<()> {
        match self.blocks[self.current.index()].progress {
            Progress::Open => Ok(()),
            _ => Err(self.misuse(Misuse::AfterTerminator, "the block has its terminator".into())),
        }
    }

    fn check_destination(&self, block: BlockLabel) -> Result<()> {
        self.owns(block.owner, "block")?;
        if block.block != ENTRY {
            return Ok(());
        }
        Err(self.misuse(Misuse::BranchToEntry, "the entry block can have no predecessor".into()))
    }

    /// Handles cannot be forged, so one with the right owner is in range.
    #[inline]
    fn owns(&self, owner: Owner, what: &str) -> Result<()> {
        if owner == self.owner {
            return Ok(());
        }
        Err(self.misuse(Misuse::ForeignHandle, format!("the {what} is another builder's")))
    }

    #[inline]
    fn register(&self, value: SsaValue) -> Register {
        self.function.registers()[value.reg.index()]
    }

    #[inline]
    fn note_use(&mut self, value: SsaValue, inst: Option<Inst>) {
        if value.block != self.current && value.block != ENTRY {
            self.distant_uses.push(DistantUse { value, block: self.current, inst });
        }
    }
}

/// Empties a block that is left out of the layout. Its registers are about to be forgotten.
fn drop_block(function: &mut Function, block: Block) {
    function.set_successors(block, []);
    while let Some(inst) = function.last_inst(block) {
        function.unlink(inst);
        function.set_opcode(inst, Opcode::KILL);
        function.unplaced_operands_mut(inst).fill(Operand::Imm(0));
    }
}
