//! A function in a form that is easy to change. It becomes MIR through its text, so the reader and
//! the verifier throw out what a change has made malformed.

mod breeder;
mod families;
mod generate;
mod guide;
mod mutate;
mod retype;
mod text;

pub use breeder::Breeder;
pub use generate::random_function;
pub(crate) use guide::Guide;

use crate::eval::{Number, is_float_opcode, is_float_width};
use gisel_mir::Function;
use gisel_vm::ir::Standard;
use gisel_vm::{
    Environment, Flags, Ir, MemAccess, Opcode, Operand, Predicate, Properties, RegFlags,
    SymbolKind, Target, Type,
};
use std::sync::Arc;

/// The opcode of every node that has a [`Node::name`].
const FOREIGN: Opcode = Opcode(u16::MAX);

#[derive(Clone, Debug, Default)]
pub(crate) struct Sketch {
    /// The type of each register, and its bank or class.
    regs: Vec<(Type, Option<Arc<str>>)>,
    /// In order, and so sorted by block.
    nodes: Vec<Node>,
    /// The number and the successors of each block.
    blocks: Vec<(u32, Vec<u32>)>,
    /// The size and alignment of each stack object.
    objects: Vec<(u64, u64)>,
    /// Numbers that the rule mentions, for its constants to try.
    numbers: Vec<i64>,
}

#[derive(Clone, Debug)]
struct Node {
    /// An index of [`Sketch::blocks`].
    block: usize,
    opcode: Opcode,
    /// For an opcode of the target's.
    name: Option<Arc<str>>,
    flags: Flags,
    defs: Vec<Arg>,
    uses: Vec<Arg>,
    accesses: Vec<MemAccess>,
}

#[derive(Clone, Debug, PartialEq)]
enum Arg {
    Reg(usize),
    /// An integer or the encoding of a float, as wide as a lane of the result.
    Constant(Number),
    Imm(i64),
    Predicate(Predicate),
    Mask(Vec<i32>),
    Text(Arc<str>),
}

impl Arg {
    fn reg(&self) -> Option<usize> {
        if let Arg::Reg(reg) = *self { Some(reg) } else { None }
    }
}

impl Node {
    fn new(opcode: Opcode, defs: &[usize], uses: Vec<Arg>) -> Node {
        let defs = defs.iter().map(|&reg| Arg::Reg(reg)).collect();
        Node { block: 0, opcode, name: None, flags: Flags::NONE, defs, uses, accesses: Vec::new() }
    }

    fn result(&self) -> Option<usize> {
        self.defs.first()?.reg()
    }

    fn inputs(&self) -> impl Iterator<Item = usize> {
        self.uses.iter().filter_map(Arg::reg)
    }

    fn regs(&self) -> impl Iterator<Item = usize> {
        self.defs.iter().chain(&self.uses).filter_map(Arg::reg)
    }

    fn properties(&self) -> Properties {
        Standard::of(self.opcode).map_or(Properties::UNKNOWN, |standard| standard.properties)
    }

    fn is_removable(&self) -> bool {
        !self.properties().has_effects()
            && self.defs.iter().all(|def| def.reg().is_some())
            && self.accesses.iter().all(MemAccess::is_simple)
    }
}

impl Sketch {
    pub(crate) fn of(function: &Function) -> Sketch {
        let (target, mut sketch) = (function.target(), Sketch::default());
        for reg in (0..function.num_regs() as u32).map(gisel_vm::Reg) {
            let class = function.class(reg).and_then(|class| target.class_name(class));
            let home = class.or_else(|| target.bank_name(function.bank(reg)?));
            sketch.regs.push((function.ty(reg), home.map(|name| name.to_lowercase().into())));
        }
        sketch.objects = function.frame_objects().map(|it| (it.size, 1 << it.align_log2)).collect();
        for (index, block) in function.blocks().enumerate() {
            sketch.blocks.push((block.0, function.successors(block).map(|to| to.0).collect()));
            for inst in function.block_insts(block) {
                let (opcode, operands) = (function.opcode(inst), function.operand_list(inst));
                if target.properties(opcode).contains(Properties::DEBUG) {
                    continue;
                }
                let is_result = |operand: &&Operand| operand.is_def() && !is_implicit(**operand);
                let (defs, uses) = operands.split_at(operands.iter().take_while(is_result).count());
                let args = |operands: &[Operand]| {
                    operands.iter().map(|&it| arg(function, opcode, it)).collect()
                };
                let name =
                    Standard::of(opcode).is_none().then(|| function.opcode_name(opcode).into());
                sketch.nodes.push(Node {
                    block: index,
                    opcode: if name.is_some() { FOREIGN } else { opcode },
                    name,
                    flags: function.flags(inst),
                    defs: args(defs),
                    uses: args(uses),
                    accesses: (0..).map_while(|at| function.memory(inst, at)).collect(),
                });
            }
        }
        sketch
    }

    /// The function that `text`, its own, holds, if that is well formed.
    pub(crate) fn function(&self, text: &str, target: &Arc<Target>) -> Option<Function> {
        self.nodes.iter().all(|node| self.is_sensible(node)).then_some(())?;
        Function::parse(text, target.clone()).ok().filter(|function| function.verify().is_ok())
    }

    /// What LLVM asks of an instruction beyond the verifier's checks.
    fn is_sensible(&self, node: &Node) -> bool {
        use Opcode as O;
        let types: Vec<_> = node.regs().map(|reg| self.ty(reg)).collect();
        let bits = |at: usize| types.get(at).map_or(0, |ty| ty.element_bits());
        let element = |at: usize| types.get(at).map(|ty| ty.element());
        let alike = types
            .iter()
            .all(|ty| ty.lanes() == types[0].lanes() && ty.is_vector() == types[0].is_vector());
        let numbers = types.iter().all(|ty| ty.element().is_scalar());
        match node.opcode {
            O::G_EXTRACT_VECTOR_ELT => {
                element(0) == element(1) && bits(2) >= 8 && types[2].is_scalar()
            }
            O::G_INSERT_VECTOR_ELT => {
                element(0) == element(2) && bits(3) >= 8 && types[3].is_scalar()
            }
            O::G_PTR_ADD | O::G_PTRMASK => bits(0) == bits(2),
            O::G_BSWAP => numbers && bits(0) % 16 == 0,
            O::G_SCMP | O::G_UCMP => bits(0) >= 2,
            O::G_BITCAST => types[0] != types[1] && numbers,
            O::G_CTLZ | O::G_CTTZ | O::G_CTPOP | O::G_CTLZ_ZERO_UNDEF | O::G_CTTZ_ZERO_UNDEF => {
                numbers && Number::from(bits(1)).fits(bits(0), false)
            }
            O::G_LOAD | O::G_STORE | O::G_SEXTLOAD | O::G_ZEXTLOAD => {
                node.accesses.iter().all(|access| {
                    access.ty == types[0]
                        || access.ty.bits() % 8 == 0 && access.ty.lanes() == types[0].lanes()
                })
            }
            O::G_SITOFP | O::G_UITOFP => numbers && is_float_width(bits(0)),
            O::G_FPEXT | O::G_FPTRUNC | O::G_FCOPYSIGN => {
                alike && types.iter().all(|ty| is_float_width(ty.element_bits()))
            }
            O::G_SELECT | O::G_ICMP => true,
            // Its expansion is as long as the copy.
            O::G_MEMCPY_INLINE => self.constants().iter().all(|it| it.to::<u8>().is_some()),
            opcode if is_float_opcode(opcode) => {
                numbers && alike && is_float_width(bits(node.defs.len()))
            }
            opcode if (O::G_ADD..=O::G_UCMP).contains(&opcode) => numbers && alike,
            _ => true,
        }
    }

    pub(crate) fn has(&self, opcode: Opcode) -> bool {
        self.nodes.iter().any(|node| node.opcode == opcode)
    }

    pub(crate) fn has_inputs(&self) -> bool {
        self.nodes.iter().any(|node| node.opcode == Opcode::COPY && node.inputs().next().is_none())
    }

    fn ty(&self, reg: usize) -> Type {
        self.regs[reg].0
    }

    fn new_reg(&mut self, ty: Type) -> usize {
        self.regs.push((ty, None));
        self.regs.len() - 1
    }

    /// The values of its integer constants.
    fn constants(&self) -> Vec<Number> {
        let constants = self.nodes.iter().filter(|node| node.opcode == Opcode::G_CONSTANT);
        let value = |node: &Node| match (node.result(), node.uses.first()) {
            (Some(reg), Some(Arg::Constant(value))) => {
                Some(value.signed(self.ty(reg).element_bits()))
            }
            _ => None,
        };
        constants.filter_map(value).collect()
    }

    /// Removes the instructions that nothing needs.
    fn prune(&mut self) {
        let mut uses = vec![0; self.regs.len()];
        self.nodes.iter().flat_map(Node::inputs).for_each(|reg| uses[reg] += 1);
        for at in (0..self.nodes.len()).rev() {
            let node = &self.nodes[at];
            if node.is_removable()
                && node.defs.iter().filter_map(Arg::reg).all(|reg| uses[reg] == 0)
            {
                self.nodes.remove(at).inputs().for_each(|reg| uses[reg] -= 1);
            }
        }
    }

    /// The same with one effect, one flag or one step of a computation less.
    pub(crate) fn simplifications(&self) -> Vec<Sketch> {
        let mut all = Vec::new();
        let mut add = |change: &dyn Fn(&mut Vec<Node>)| {
            let mut simpler = self.clone();
            change(&mut simpler.nodes);
            simpler.prune();
            all.push(simpler);
        };
        for (at, node) in self.nodes.iter().enumerate() {
            if node.result().is_none() && !node.properties().contains(Properties::TERMINATOR) {
                add(&|nodes| drop(nodes.remove(at)));
            }
            for flag in node.flags.names().filter_map(Flags::named) {
                add(&|nodes| nodes[at].flags = nodes[at].flags.without(flag));
            }
            let Some(result) = node.result().filter(|_| node.is_removable()) else { continue };
            if node.defs.len() == 1
                && node.inputs().next().is_some()
                && node.opcode != Opcode::G_PHI
            {
                let input = Node::new(
                    Opcode::COPY,
                    &[result],
                    vec![Arg::Text(format!("$in{result}").into())],
                );
                add(&|nodes| nodes[at] = Node { block: node.block, ..input.clone() });
            }
            for input in node.inputs().filter(|&input| self.ty(input) == self.ty(result)) {
                add(&|nodes| {
                    nodes.remove(at);
                    let uses = nodes.iter_mut().flat_map(|node| &mut node.uses);
                    uses.filter(|arg| arg.reg() == Some(result))
                        .for_each(|arg| *arg = Arg::Reg(input));
                });
            }
        }
        all
    }
}

fn is_implicit(operand: Operand) -> bool {
    matches!(operand, Operand::PhysReg(_, mode) if mode.flags.contains(RegFlags::IMPLICIT))
}

fn arg(function: &Function, opcode: Opcode, operand: Operand) -> Arg {
    let is_constant = matches!(
        opcode,
        Opcode::G_CONSTANT | Opcode::G_FCONSTANT | Opcode::G_VSCALE | Opcode::G_STEP_VECTOR
    );
    match operand {
        Operand::Reg(reg, _) => Arg::Reg(reg.index()),
        Operand::Int { value, bits } if is_constant => {
            Arg::Constant(Number::from(value).wrap(bits))
        }
        Operand::Float { bits, .. } if is_constant => Arg::Constant(bits.into()),
        Operand::WideInt { id, .. } | Operand::WideFloat { id, .. } if is_constant => {
            Arg::Constant(Number::from_words(function.wide_constant(id)))
        }
        Operand::Imm(value) => Arg::Imm(value),
        Operand::Predicate(predicate) => Arg::Predicate(predicate),
        Operand::ShuffleMask(id) => Arg::Mask(function.shuffle_mask(id).to_vec()),
        Operand::Symbol { kind: SymbolKind::Frame, id, .. } => {
            let index = function.frame_objects().position(|object| object.symbol.id == id);
            Arg::Text(format!("%stack.{}", index.unwrap_or(0)).into())
        }
        _ => {
            let manner = match (is_implicit(operand), operand.is_def()) {
                (true, true) => "implicit-def ",
                (true, false) => "implicit ",
                (false, _) => "",
            };
            Arg::Text(format!("{manner}{}", function.operand_text(operand)).into())
        }
    }
}
