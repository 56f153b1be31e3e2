//! The commuted and reassociated forms of a typed pattern.

use super::failure::Result;
use super::infer::{Types, Var, variables};
use super::operators::{Op, Role};
use super::parse::within_variants;
use super::tree::{Node, product, product_size};
use rustc_hash::FxHashSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::rc::Rc;

/// A node of the source with its first type variable, and its operands in one of their orders.
pub(super) struct Form<'t, 'a> {
    pub node: &'t Node<'a>,
    pub var: Var,
    pub children: Vec<Rc<Form<'t, 'a>>>,
    /// A digest of the node alone, and one of the tree: forms that match alike have the same.
    label: u64,
    pub digest: u64,
}

type Forms<'t, 'a> = Vec<Rc<Form<'t, 'a>>>;

/// The pattern as written, then its other forms.
pub(super) fn variants<'t, 'a>(source: &'t Node<'a>, modes: &[Types]) -> Result<Forms<'t, 'a>> {
    let mut names = Vec::new();
    source.find_map(&mut |node| {
        names.extend(node.name);
        None::<()>
    });
    let written = Form::new(source, &mut 0, &names, modes);
    let mut all = Distinct::default();
    all.push(Rc::clone(&written));
    forms_of(&written)?.into_iter().for_each(|form| all.push(form));
    Ok(all.forms)
}

impl<'t, 'a> Form<'t, 'a> {
    fn new(node: &'t Node<'a>, next: &mut Var, names: &[&str], modes: &[Types]) -> Rc<Self> {
        let var = *next;
        *next += variables(node);
        let form = |child: &'t Rc<Node<'a>>| Form::new(child, next, names, modes);
        let mut children: Forms<'t, 'a> = node.children.iter().map(form).collect();

        // MIR has no cast from a type to itself.
        if let (Some(Role::Bitcast), [input]) = (node.op.role(), &children[..]) {
            let same =
                |types: &Types| types.only(var).is_some() && types.of(var) == types.of(input.var);
            if is_plain(node) && node.parameters.is_empty() && modes.iter().all(same) {
                return children.remove(0);
            }
        }

        let mut label = DefaultHasher::new();
        node.def.map(|def| def.id()).hash(&mut label);
        if let Op::Int(value) = node.op {
            value.hash(&mut label);
        }
        // A name constrains the match only if it is used twice.
        let repeated = |name: &&str| names.iter().filter(|other| *other == name).count() > 1;
        node.name.filter(repeated).hash(&mut label);
        node.conditions.iter().for_each(|conditions| conditions.def.id().hash(&mut label));
        node.parameters.iter().for_each(|(def, at)| (def.id(), at).hash(&mut label));
        node.through_copies.hash(&mut label);
        for (types, var) in
            modes.iter().flat_map(|t| (var..var + variables(node)).map(move |v| (t, v)))
        {
            (types.only(var), types.of(var).address_space).hash(&mut label);
        }
        Form::join(node, var, label.finish(), children)
    }

    fn join(node: &'t Node<'a>, var: Var, label: u64, children: Forms<'t, 'a>) -> Rc<Self> {
        let mut digest = DefaultHasher::new();
        label.hash(&mut digest);
        children.iter().for_each(|child| child.digest.hash(&mut digest));
        Rc::new(Form { node, var, children, label, digest: digest.finish() })
    }

    /// Whether it is a constant, which a commutative instruction has on its right.
    fn belongs_right(&self) -> bool {
        matches!(self.node.op, Op::Int(_) | Op::Splat(_))
            || self.node.op.role() == Some(Role::Constant)
    }
}

/// Whether nothing depends on the node being where it is.
fn is_plain(node: &Node<'_>) -> bool {
    node.name.is_none() && node.conditions.is_empty() && node.transform.is_none()
}

#[derive(Default)]
struct Distinct<'t, 'a> {
    forms: Forms<'t, 'a>,
    seen: FxHashSet<u64>,
}

impl<'t, 'a> Distinct<'t, 'a> {
    fn push(&mut self, form: Rc<Form<'t, 'a>>) {
        if self.seen.insert(form.digest) {
            self.forms.push(form);
        }
    }

    /// Adds `top` over each choice of operands that has its constants on the right.
    fn combine(&mut self, top: &Form<'t, 'a>, choices: &[Forms<'t, 'a>]) -> Result<()> {
        within_variants(product_size(choices).saturating_add(self.forms.len()))?;
        for children in product(choices) {
            let misplaced = top.node.op.is_commutative()
                && matches!(top.node.op, Op::Node(_))
                && children.split_last().is_some_and(|(last, rest)| {
                    !last.belongs_right() && rest.iter().any(|child| child.belongs_right())
                });
            if !misplaced {
                self.push(Form::join(top.node, top.var, top.label, children));
            }
        }
        Ok(())
    }
}

fn forms_of<'t, 'a>(form: &Rc<Form<'t, 'a>>) -> Result<Forms<'t, 'a>> {
    if !can_vary(form) {
        return Ok(vec![Rc::clone(form)]);
    }
    let mut all = Distinct::default();
    if let [a, b, c] = &chain(form)[..] {
        reassociate(form, [forms_of(a)?, forms_of(b)?, forms_of(c)?], &mut all)?;
        return Ok(all.forms);
    }
    let mut choices = form.children.iter().map(forms_of).collect::<Result<Vec<_>>>()?;
    all.combine(form, &choices)?;
    if let (true, [a, b, ..]) = (form.node.op.is_commutative(), &form.children[..]) {
        // A physical register is an implicit operand of the result, and has one place.
        if ![a, b].iter().any(|child| matches!(child.node.op, Op::Register(_))) {
            choices.swap(0, 1);
            all.combine(form, &choices)?;
        }
    }
    Ok(all.forms)
}

fn can_vary(form: &Form<'_, '_>) -> bool {
    let op = &form.node.op;
    op.is_instruction()
        && (op.is_commutative() || form.children.iter().any(|child| can_vary(child)))
}

/// The operands of a chain of one associative and commutative operator.
fn chain<'t, 'a>(top: &Rc<Form<'t, 'a>>) -> Forms<'t, 'a> {
    let links = matches!(&top.node.op, Op::Node(node) if node.associative && node.commutative);
    let mut operands = Vec::new();
    let mut pending = vec![top];
    while let Some(form) = pending.pop() {
        let node = form.node;
        let free = is_plain(node) && node.parameters.is_empty() && form.children.len() == 2;
        if links && free && node.def == top.node.def {
            pending.extend(form.children.iter().rev());
        } else {
            operands.push(Rc::clone(form));
        }
    }
    operands
}

fn reassociate<'t, 'a>(
    top: &Form<'t, 'a>,
    operands: [Forms<'t, 'a>; 3],
    all: &mut Distinct<'t, 'a>,
) -> Result<()> {
    const ORDERS: [[usize; 3]; 6] =
        [[0, 1, 2], [1, 0, 2], [0, 2, 1], [2, 0, 1], [1, 2, 0], [2, 1, 0]];
    for pair_first in [true, false] {
        for order in ORDERS {
            let [a, b, c] = order.map(|at| operands[at].clone());
            let mut pairs = Distinct::default();
            pairs.combine(top, &[a, b])?;
            all.combine(top, &if pair_first { [pairs.forms, c] } else { [c, pairs.forms] })?;
        }
    }
    Ok(())
}
