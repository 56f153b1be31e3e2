//! Small changes to a function, each of a kind that a rule's guards must notice.

use super::families::{self, has_float_result};
use super::generate::{
    Maker, random_access, random_flags, random_imm, random_mask, random_predicate,
};
use super::guide::Guide;
use super::{Arg, Node, Sketch};
use crate::chance::Chance;
use crate::eval::{Number, is_float_opcode};
use fastrand::Rng;
use gisel_vm::{AtomicOrdering, Flags, MemAccess, Opcode as O, Properties, Type};

/// A mutant of more instructions than this may be only a little longer than its parent.
const LONG: usize = 24;

type Mutation = fn(&mut Sketch, &mut Rng) -> Option<()>;

/// Each with its weight.
const MUTATIONS: &[(u32, Mutation)] = &[
    (6, Sketch::change_widths),
    (2, Sketch::change_lanes),
    (6, Sketch::change_literal),
    (1, Sketch::change_literals),
    (4, Sketch::change_flags),
    (1, Sketch::set_all_flags),
    (2, Sketch::change_opcode),
    (1, Sketch::swap_inputs),
    (2, Sketch::make_undef),
    (2, Sketch::load_undef),
    (3, Sketch::make_input),
    (3, Sketch::replace_input),
    (2, Sketch::add_user),
    (4, Sketch::add_effect),
    (4, Sketch::change_access),
];

impl Sketch {
    pub(crate) fn mutant(&self, rng: &mut Rng) -> Option<Sketch> {
        let mut mutant = self.clone();
        let total: u32 = MUTATIONS.iter().map(|entry| entry.0).sum();
        let mut left = rng.pick(&[1, 1, 2, 2, 3]);
        for _ in 0..16 {
            let mut draw = rng.u32(..total);
            let (_, mutation) = MUTATIONS
                .iter()
                .find(|entry| draw.checked_sub(entry.0).map(|rest| draw = rest).is_none())?;
            left -= u32::from(mutation(&mut mutant, rng).is_some());
            if left == 0 {
                break;
            }
        }
        mutant.prune();
        (mutant.nodes.len() <= self.nodes.len().max(LONG) + LONG / 4).then_some(mutant)
    }

    fn some_node(&self, rng: &mut Rng, test: impl Fn(&Node) -> bool) -> Option<usize> {
        rng.any((0..self.nodes.len()).filter(|&at| test(&self.nodes[at])))
    }

    /// A register that a generic instruction other than a phi reads: the node and its operand.
    fn some_input(&self, rng: &mut Rng) -> Option<(usize, usize)> {
        let is_generic = |node: &Node| {
            node.properties().contains(Properties::GENERIC) && node.opcode != O::G_PHI
        };
        let at = self.some_node(rng, |node| is_generic(node) && node.inputs().next().is_some())?;
        let uses = &self.nodes[at].uses;
        Some((at, rng.any((0..uses.len()).filter(|&index| uses[index].reg().is_some()))?))
    }

    /// A place at or after `from`, in its block, where an ordinary instruction can go.
    fn some_gap(&self, rng: &mut Rng, from: usize) -> Option<usize> {
        let block = self.nodes[from].block;
        let follows_branch = |at: usize| {
            at > from && self.nodes[at - 1].properties().contains(Properties::TERMINATOR)
        };
        let gaps = (from..self.nodes.len())
            .take_while(|&at| self.nodes[at].block == block && !follows_branch(at));
        rng.any(gaps.filter(|&at| self.nodes[at].opcode != O::G_PHI))
    }

    fn change_literal(&mut self, rng: &mut Rng) -> Option<()> {
        let at = self.some_node(rng, has_literal)?;
        self.change_literal_at(at, rng)
    }

    fn change_literals(&mut self, rng: &mut Rng) -> Option<()> {
        let all: Vec<_> =
            (0..self.nodes.len()).filter(|&at| has_literal(&self.nodes[at])).collect();
        all.into_iter().filter_map(|at| self.change_literal_at(at, rng)).last()
    }

    fn change_literal_at(&mut self, at: usize, rng: &mut Rng) -> Option<()> {
        let (known, node) = (self.constants(), &self.nodes[at]);
        let (opcode, ty) = (node.opcode, self.ty(node.result()?));
        let input_lanes = node.inputs().next().map_or(1, |reg| self.ty(reg).lanes());
        // An amount or an index is often wider than what it counts in.
        let counted =
            rng.any(self.nodes.iter().flat_map(Node::regs).map(|reg| self.ty(reg).element_bits()))?;
        let bits = ty.element_bits();
        for arg in &mut self.nodes[at].uses {
            match arg {
                Arg::Constant(value) if opcode == O::G_FCONSTANT && rng.one_in(4) => {
                    *value = &*value ^ &Number::power(bits - 1);
                }
                Arg::Constant(value) if opcode == O::G_FCONSTANT => *value = rng.float(bits),
                Arg::Constant(value) => {
                    let changed = match rng.u32(..8) {
                        0 => &*value + &rng.pick(&[-1, 1]).into(),
                        1 => &*value ^ &Number::power(rng.u32(..bits)),
                        2 => rng.u32(..=counted).into(),
                        3 => rng.integer(counted, &known),
                        4 | 5 if !self.numbers.is_empty() => rng.pick(&self.numbers).into(),
                        _ => rng.integer(bits, &known),
                    };
                    *value = changed.wrap(bits);
                }
                Arg::Imm(value) => *value = random_imm(opcode, bits, rng),
                Arg::Predicate(predicate) => *predicate = random_predicate(predicate.is_int(), rng),
                Arg::Mask(lanes) if rng.bool() => {
                    *lanes = random_mask(ty.lanes(), input_lanes, rng)
                }
                Arg::Mask(lanes) => {
                    *rng.any(lanes.iter_mut())? = rng.i32(-1..2 * input_lanes as i32)
                }
                Arg::Reg(_) | Arg::Text(_) => {}
            }
        }
        Some(())
    }

    fn possible_flags(&self, node: &Node) -> Flags {
        let has_floats = || self.nodes.iter().any(|node| is_float_opcode(node.opcode));
        let is_float = |reg| matches!(self.ty(reg).element_bits(), 16 | 32 | 64);
        match node.opcode {
            O::G_SELECT if node.result().is_some_and(is_float) && has_floats() => Flags::FAST_MATH,
            opcode => families::flags(opcode),
        }
    }

    fn change_flags(&mut self, rng: &mut Rng) -> Option<()> {
        let at = self.some_node(rng, |node| !self.possible_flags(node).is_empty())?;
        let (possible, node) = (self.possible_flags(&self.nodes[at]), &mut self.nodes[at]);
        let present = rng.any(node.flags.names()).filter(|_| rng.bool());
        let flag = Flags::named(present.or_else(|| rng.any(possible.names()))?)?;
        node.flags =
            if node.flags.contains(flag) { node.flags.without(flag) } else { node.flags | flag };
        Some(())
    }

    fn set_all_flags(&mut self, rng: &mut Rng) -> Option<()> {
        let wanted = rng.pick(&[
            Flags::ALL,
            Flags::POISON.without(Flags::NO_UNSIGNED_WRAP),
            Flags::POISON.without(Flags::NO_SIGNED_WRAP),
        ]);
        self.nodes.iter_mut().for_each(|node| node.flags |= families::flags(node.opcode) & wanted);
        Some(())
    }

    fn change_opcode(&mut self, rng: &mut Rng) -> Option<()> {
        let at = self.some_node(rng, |node| families::family(node.opcode).len() > 1)?;
        let node = &mut self.nodes[at];
        node.opcode =
            rng.any(families::family(node.opcode).iter().copied().filter(|&it| it != node.opcode))?;
        node.flags = (node.flags | random_flags(node.opcode, rng)) & families::flags(node.opcode);
        Some(())
    }

    fn swap_inputs(&mut self, rng: &mut Rng) -> Option<()> {
        let (at, index) = self.some_input(rng)?;
        let uses = &self.nodes[at].uses;
        let ty = |index: usize| uses[index].reg().map(|reg| self.ty(reg));
        let other =
            rng.any((0..uses.len()).filter(|&other| other != index && ty(other) == ty(index)))?;
        self.nodes[at].uses.swap(index, other);
        Some(())
    }

    /// Makes a value undef at all its uses.
    fn make_undef(&mut self, rng: &mut Rng) -> Option<()> {
        let is_leaf = |node: &Node| node.result().is_some() && node.inputs().next().is_none();
        let at = self.some_node(rng, is_leaf)?;
        let node = &mut self.nodes[at];
        (node.opcode, node.name, node.uses) = (O::G_IMPLICIT_DEF, None, Vec::new());
        Some(())
    }

    /// Makes a constant or an undef an input. Without this, inputs would only ever be lost.
    fn make_input(&mut self, rng: &mut Rng) -> Option<()> {
        let at = self.some_node(rng, |node| {
            matches!(node.opcode, O::G_CONSTANT | O::G_FCONSTANT | O::G_IMPLICIT_DEF)
        })?;
        let node = &mut self.nodes[at];
        let name = format!("$in{}", node.result()?);
        (node.opcode, node.uses) = (O::COPY, vec![Arg::Text(name.into())]);
        Some(())
    }

    fn replace_input(&mut self, rng: &mut Rng) -> Option<()> {
        let (at, index) = self.some_input(rng)?;
        let (user, old) = (self.nodes[at].opcode, self.nodes[at].uses[index].reg()?);
        let made_as_float = self
            .nodes
            .iter()
            .any(|node| node.result() == Some(old) && has_float_result(node.opcode));
        let is_float =
            made_as_float || is_float_opcode(user) && !matches!(user, O::G_SITOFP | O::G_UITOFP);
        let ((ty, home), draw, guide) = (self.regs[old].clone(), rng.u32(..8), Guide::default());
        let mut maker = Maker::new(self, at, &guide, rng);
        let new = match draw {
            0 => maker.define(O::COPY, ty, vec![Arg::Reg(old)]),
            1 => maker.define(O::G_IMPLICIT_DEF, ty, Vec::new()),
            2 | 3 => maker.existing(ty)?,
            _ => maker.value(ty, is_float, user, 1),
        };
        let at = maker.at;
        self.nodes[at].uses[index] = Arg::Reg(new);
        self.regs[new].1 = self.regs[new].1.take().or(home);
        Some(())
    }

    /// Makes an input an undef that has been through the stack.
    fn load_undef(&mut self, rng: &mut Rng) -> Option<()> {
        let (at, index) = self.some_input(rng)?;
        let ty = Some(self.ty(self.nodes[at].uses[index].reg()?)).filter(|ty| !ty.is_scalable())?;
        let (object, guide) =
            (Arg::Text(format!("%stack.{}", self.objects.len()).into()), Guide::default());
        self.objects.push((ty.bits().div_ceil(8), 1));
        let mut maker = Maker::new(self, at, &guide, rng);
        let address = maker.define(O::G_FRAME_INDEX, Type::pointer(0, 64), vec![object]);
        let undef = maker.define(O::G_IMPLICIT_DEF, ty, Vec::new());
        maker.add(Node::new(O::G_STORE, &[], vec![Arg::Reg(undef), Arg::Reg(address)]));
        let loaded = maker.define(O::G_LOAD, ty, vec![Arg::Reg(address)]);
        let (at, mut access) = (maker.at, MemAccess::new(ty));
        access.align_log2 = 0;
        self.nodes[at - 2..at].iter_mut().for_each(|node| node.accesses.push(access));
        self.nodes[at].uses[index] = Arg::Reg(loaded);
        Some(())
    }

    fn add_user(&mut self, rng: &mut Rng) -> Option<()> {
        let def =
            self.some_node(rng, |node| node.result().is_some() && node.inputs().next().is_some())?;
        let reg = rng.any(self.nodes[def].defs.iter().filter_map(Arg::reg))?;
        let at = self.some_gap(rng, def).filter(|&at| at > def)?;
        Maker::new(self, at, &Guide::default(), rng).add(Node::new(
            O::FAKE_USE,
            &[],
            vec![Arg::Reg(reg)],
        ));
        Some(())
    }

    /// Puts a store, a fence or an atomic load after an access.
    fn add_effect(&mut self, rng: &mut Rng) -> Option<()> {
        let access = self.some_node(rng, |node| !node.accesses.is_empty())?;
        let pointer =
            self.nodes[access].inputs().filter(|&reg| self.ty(reg).is_pointer()).last()?;
        let at = self.some_gap(rng, access).filter(|&at| at > access)?;
        let (ty, pointer_ty) = (Type::scalar(rng.pick(&[8, 32, 64])), self.ty(pointer));
        let (draw, same, guide) = (rng.u32(..6), rng.bool(), Guide::default());
        let mut facts = random_access(if draw == 1 { O::G_LOAD } else { O::G_STORE }, ty, rng);
        facts.align_log2 = 0;
        let mut maker = Maker::new(self, at, &guide, rng);
        let pointer = Arg::Reg(if same { pointer } else { maker.input(pointer_ty) });
        match draw {
            0 => maker.add(Node::new(O::G_FENCE, &[], vec![Arg::Imm(7), Arg::Imm(1)])),
            1 => {
                maker.define(O::G_LOAD, ty, vec![pointer]);
                let at = maker.at - 1;
                (facts.ty, facts.ordering) = (ty, AtomicOrdering::Acquire);
                self.nodes[at].accesses.push(facts);
            }
            _ => {
                let value = Arg::Reg(maker.input(ty));
                maker.add(Node {
                    accesses: vec![facts],
                    ..Node::new(O::G_STORE, &[], vec![value, pointer])
                });
            }
        }
        Some(())
    }

    fn change_access(&mut self, rng: &mut Rng) -> Option<()> {
        let is_plain = |node: &Node| (O::G_LOAD..=O::G_STORE).contains(&node.opcode);
        let at = self.some_node(rng, is_plain)?;
        let (opcode, ty) = (self.nodes[at].opcode, self.ty(self.nodes[at].regs().next()?));
        let access = self.nodes[at].accesses.first_mut()?;
        match rng.u32(..5) {
            0 | 1 => access.volatile = !access.volatile,
            2 if !ty.is_vector() => {
                access.ordering =
                    rng.pick(&[AtomicOrdering::Monotonic, AtomicOrdering::SequentiallyConsistent]);
            }
            3 => access.align_log2 = rng.u8(..4),
            _ => *access = random_access(opcode, ty, rng),
        }
        Some(())
    }
}

fn has_literal(node: &Node) -> bool {
    let is_literal = |arg: &Arg| !matches!(arg, Arg::Reg(_) | Arg::Text(_));
    node.result().is_some() && node.properties().is_pure() && node.uses.iter().any(is_literal)
}
