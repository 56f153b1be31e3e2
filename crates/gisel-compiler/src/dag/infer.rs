//! Type inference over a pattern and its result, one hardware mode at a time.
//!
//! Each result of each node is a variable that holds a set of types. Variables that must be equal
//! are merged; the other relations narrow the sets until nothing changes.

use super::failure::{Cause, Failure, Result};
use super::operators::{Constraint, Op, Relation, SdNode};
use super::output::Output;
use super::tree::Node;
use super::type_sets::{TypeSet, TypeSets};
use crate::model::{IntrinsicType, Mode, Vt};
use gisel_ir::Opcode;
use gisel_tablegen::Record;

/// A variable. Those of the source are numbered from the top, each node having one for each of
/// its results, and at least one.
pub(super) type Var = usize;

/// How many variables a node of the source has.
pub(super) fn variables(node: &Node<'_>) -> usize {
    node.op.results().max(1)
}

/// What is known of a value's type.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Inferred {
    pub types: TypeSet,
    /// Something asked for `iPTR`, which stands if no one width is found.
    pub pointer: bool,
    pub address_space: Option<u32>,
}

/// The types of a pattern in one mode.
pub(super) struct Types {
    pub mode: Mode,
    values: Vec<Inferred>,
    /// For each variable, the one whose entry in `values` counts.
    leaders: Vec<Var>,
    /// By number of output.
    outputs: Vec<Var>,
}

impl Types {
    pub(super) fn of(&self, var: Var) -> &Inferred {
        &self.values[self.leader(var)]
    }

    pub(super) fn only(&self, var: Var) -> Option<Vt> {
        self.of(var).types.only()
    }

    pub(super) fn of_output(&self, output: &Output<'_>) -> &Inferred {
        self.of(self.outputs[output.number])
    }

    fn leader(&self, mut var: Var) -> Var {
        while self.leaders[var] != var {
            var = self.leaders[var];
        }
        var
    }
}

/// The types in each mode that has some, and the modes that the pattern tells apart.
pub(super) fn infer<'a>(
    sets: &mut TypeSets<'a>,
    source: &Node<'a>,
    result: &Output<'a>,
) -> Result<(Vec<Types>, Vec<Mode>)> {
    let mut modes = vec![Mode::DEFAULT];
    let (mut found, mut clashes) = (Vec::new(), Vec::new());
    // Solving for one mode brings the others to light.
    while let Some(&mode) = modes.get(found.len() + clashes.len()) {
        let mut solver = Solver::new(sets, &mut modes, mode, source.size as usize);
        solver.pattern(source, result);
        match solver.clash {
            None => found.push(solver.types),
            Some(clash) => clashes.push((clash, solver.owners[clash.var])),
        }
    }
    if let (true, Some(&(clash, node))) = (found.is_empty(), clashes.first()) {
        let (had, wanted) = (sets.describe(clash.had), sets.describe(clash.wanted));
        let message = format!("`{node}` is {had}, and must also be {wanted}");
        return match clashes.iter().all(|other| other.0.var == clash.var) {
            true => {
                let failure = Failure::malformed(format!("type contradiction: {message}"));
                let in_source = source.find_map(&mut |it| std::ptr::eq(it, node).then_some(()));
                Err(if in_source.is_some() { failure } else { failure.in_result() }
                    .at(node.written))
            }
            false => Err(Cause::NoMode.because(format!(
                "each hardware mode has a contradiction; in the default one, {message}"
            ))),
        };
    }
    modes.sort();
    found.sort_by_key(|types| types.mode);
    Ok((found, modes))
}

#[derive(Clone, Copy)]
struct Clash {
    var: Var,
    had: TypeSet,
    wanted: TypeSet,
}

struct Solver<'s, 't, 'a> {
    sets: &'s mut TypeSets<'a>,
    modes: &'s mut Vec<Mode>,
    types: Types,
    owners: Vec<&'t Node<'a>>,
    names: Vec<(&'a str, Var)>,
    relations: Vec<(Var, Relation, Var)>,
    /// Constraints that name a type, which need a variable after those of the source.
    named_types: Vec<(Record<'a>, Relation, Var)>,
    /// Where an intrinsic has one overloaded type. LLVM does not hold patterns to that.
    overloads: Vec<(Var, Var)>,
    /// The first contradiction. Work goes on after it, to meet every mode that matters.
    clash: Option<Clash>,
}

impl<'s, 't, 'a> Solver<'s, 't, 'a> {
    fn new(sets: &'s mut TypeSets<'a>, modes: &'s mut Vec<Mode>, mode: Mode, size: usize) -> Self {
        let room = 2 * size + 8;
        let types = Types {
            mode,
            values: Vec::with_capacity(room),
            leaders: Vec::with_capacity(room),
            outputs: Vec::with_capacity(room),
        };
        let (owners, names) = (Vec::with_capacity(room), Vec::with_capacity(size));
        let (relations, named_types, overloads) = Default::default();
        Solver { sets, modes, types, owners, names, relations, named_types, overloads, clash: None }
    }

    fn pattern(&mut self, source: &'t Node<'a>, result: &'t Output<'a>) {
        let root = self.source(source);
        let source_vars = self.owners.len();
        for (ty, relation, other) in std::mem::take(&mut self.named_types) {
            let var = self.fresh(self.owners[other]);
            self.allow(var, ty);
            self.relations.push((var, relation, other));
        }

        let top = self.output(result);
        if source.op.results() > 0 {
            self.unite(root, top);
        }
        if let Op::Instr(instr) = result.node.op {
            let defs = &instr.operands.list[..instr.operands.defs.min(source.op.results())];
            for (at, def) in defs.iter().enumerate().skip(1) {
                self.allow(root + at, def.record);
            }
        }

        self.propagate();
        for (a, b) in std::mem::take(&mut self.overloads) {
            if !(self.types.of(a).types & self.types.of(b).types).is_empty() {
                self.unite(a, b);
            }
        }
        // What is still open can only be a type that the target has.
        if (0..source_vars).any(|var| self.types.only(var).is_none()) {
            for var in 0..self.owners.len() {
                let Inferred { types, pointer, .. } = *self.types.of(var);
                // Where there is none, the pattern is for another mode.
                let rules_out_mode = var < source_vars && self.modes.len() > 1;
                let fits = !(types & self.sets.legal).is_empty();
                if !pointer && types.only().is_none() && (fits || rules_out_mode) {
                    self.narrow(var, self.sets.legal);
                }
            }
            self.propagate();
        }
    }

    fn source(&mut self, node: &'t Node<'a>) -> Var {
        let var = self.fresh(node);
        for _ in 1..variables(node) {
            self.fresh(node);
        }
        self.state(node, var, variables(node));
        if let Some(name) = node.name {
            match self.named(name) {
                Some(first) => self.unite(var, first),
                None => self.names.push((name, var)),
            }
        }
        let inputs: Vec<Var> = node.children.iter().map(|child| self.source(child)).collect();
        match &node.op {
            Op::Int(_) => self.narrow(var, self.sets.integers),
            Op::Node(info) => self.profile(node, info, var, &inputs),
            Op::Intrinsic(info) => {
                let all = info
                    .results
                    .iter()
                    .zip(var..)
                    .chain(info.params.iter().zip(inputs.iter().copied()));
                for (&IntrinsicType { value_type, overload, .. }, var) in all.clone() {
                    value_type.into_iter().for_each(|ty| self.allow(var, ty));
                    let first =
                        all.clone().find(|(ty, _)| overload.is_some() && ty.overload == overload);
                    self.overloads.extend(first.map(|first| (first.1, var)));
                }
            }
            _ => {}
        }
        var
    }

    /// Applies a node's casts, and the types of a leaf.
    fn state(&mut self, node: &Node<'a>, var: Var, results: usize) {
        for &(at, ty) in node.casts.iter().filter(|cast| cast.0 < results) {
            self.allow(var + at, ty);
        }
        if let (
            Op::Class | Op::Register(_) | Op::Typed | Op::Operand | Op::Complex { .. },
            Some(def),
        ) = (&node.op, node.def)
        {
            self.allow(var, def);
        }
    }

    fn profile(&mut self, node: &Node<'a>, info: &SdNode<'a>, var: Var, inputs: &[Var]) {
        let var_of = |at: usize| match at.checked_sub(info.results) {
            None => Some(var + at),
            Some(input) => inputs.get(input).copied(),
        };
        for &(at, constraint) in &info.constraints {
            let Some(this) = var_of(at) else { continue };
            match constraint {
                Constraint::Is(ty) => self.allow(this, ty),
                Constraint::HasElement(ty) => {
                    self.named_types.push((ty, Relation::ElementOf, this))
                }
                Constraint::Pointer => {
                    self.narrow(this, self.sets.scalar_integers);
                    self.value(this).pointer = true;
                }
                Constraint::Integer => self.narrow(this, self.sets.integers),
                Constraint::Float => self.narrow(this, self.sets.floats),
                Constraint::Vector => self.narrow(this, self.sets.vectors),
                Constraint::SameAs(other) => {
                    var_of(other)
                        .into_iter()
                        .for_each(|other| self.unite(this.max(other), this.min(other)));
                }
                Constraint::NamesSmaller(other) => {
                    let child = node.children.get(at.wrapping_sub(info.results));
                    let ty = child.filter(|child| matches!(child.op, Op::TypeOperand));
                    if let (Some(ty), Some(other)) = (ty.and_then(|ty| ty.def), var_of(other)) {
                        self.named_types.push((ty, Relation::SmallerThan, other));
                    }
                }
                Constraint::Related(relation, other) => {
                    self.relations.extend(var_of(other).map(|other| (this, relation, other)));
                }
            }
        }
    }

    fn output(&mut self, output: &'t Output<'a>) -> Var {
        let node = &*output.node;
        let var = self.fresh(node);
        self.types.outputs.push(var);
        if let Op::Instr(instr) = node.op {
            self.state(node, var, 1);
            if instr.operands.defs > 0 {
                self.allow(var, instr.operands.list[0].record);
            }
        } else if let Some(matched) = node.name.and_then(|name| self.named(name)) {
            self.state(node, var, 1);
            // A result that is only a register may read its bits as another type.
            if output.number > 0 || !matches!(node.op, Op::Class) {
                self.unite(var, matched);
            }
        } else if !matches!(node.op, Op::Class) {
            self.state(node, var, 1);
        }
        // Only registers and matched values have types that matter, but any operand can name modes.
        let typed = node.name.is_some() || matches!(node.op, Op::Instr(_));
        if let Some(operand) = output.operand {
            let value = if typed && node.transform.is_none() { var } else { self.fresh(node) };
            self.allow(value, operand);
        }
        for (at, input) in output.inputs.iter().enumerate() {
            let input = self.output(input);
            if at == 0 && matches!(node.op, Op::Instr(i) if i.opcode == Opcode::INSERT_SUBREG) {
                self.unite(input, var);
            }
        }
        var
    }

    fn propagate(&mut self) {
        let mut changed = true;
        while changed && self.clash.is_none() {
            changed = false;
            for at in 0..self.relations.len() {
                let (a, relation, b) = self.relations[at];
                let (left, right) = (self.types.of(a).types, self.types.of(b).types);
                let holds = |x, y| self.sets.holds(relation, x, y);
                let new_left: TypeSet =
                    left.iter().filter(|&x| right.iter().any(|y| holds(x, y))).collect();
                if new_left.is_empty() {
                    let fits = |&x: &Vt| right.iter().any(|y| holds(x, y));
                    return self.narrow(a, self.sets.all.iter().filter(fits).collect());
                }
                let new_right: TypeSet =
                    right.iter().filter(|&y| new_left.iter().any(|x| holds(x, y))).collect();
                changed |= (new_left, new_right) != (left, right);
                self.narrow(a, new_left);
                self.narrow(b, new_right);
            }
        }
    }

    fn fresh(&mut self, owner: &'t Node<'a>) -> Var {
        let var = self.owners.len();
        self.owners.push(owner);
        self.types.leaders.push(var);
        let types = self.sets.all;
        self.types.values.push(Inferred { types, pointer: false, address_space: None });
        var
    }

    fn named(&self, name: &str) -> Option<Var> {
        self.names.iter().find(|entry| entry.0 == name).map(|entry| entry.1)
    }

    fn value(&mut self, var: Var) -> &mut Inferred {
        let leader = self.types.leader(var);
        &mut self.types.values[leader]
    }

    fn narrow(&mut self, var: Var, wanted: TypeSet) {
        let value = self.value(var);
        let (had, both) = (value.types, value.types & wanted);
        if both.is_empty() {
            self.clash.get_or_insert(Clash { var, had, wanted });
        } else {
            value.types = both;
        }
    }

    fn absorb(&mut self, var: Var, other: Inferred) {
        self.narrow(var, other.types);
        let value = self.value(var);
        value.pointer |= other.pointer;
        value.address_space = value.address_space.or(other.address_space);
    }

    fn allow(&mut self, var: Var, def: Record<'a>) {
        let allowed = self.sets.allowed(def, self.types.mode);
        for mode in &allowed.modes {
            if !self.modes.contains(mode) {
                self.modes.push(*mode);
            }
        }
        let (types, pointer, address_space) =
            (allowed.types, allowed.pointer, allowed.address_space);
        self.absorb(var, Inferred { types, pointer, address_space });
    }

    /// A contradiction is blamed on `var`.
    fn unite(&mut self, var: Var, other: Var) {
        let (a, b) = (self.types.leader(var), self.types.leader(other));
        if a != b {
            self.absorb(var, self.types.values[b]);
            // The earlier leads, so that an address space written in the source is the one kept.
            let (leader, follower) = (a.min(b), a.max(b));
            let space = self.types.values[leader].address_space;
            let merged = self.types.values[a];
            self.types.values[leader] =
                Inferred { address_space: space.or(merged.address_space), ..merged };
            self.types.leaders[follower] = leader;
        }
    }
}
