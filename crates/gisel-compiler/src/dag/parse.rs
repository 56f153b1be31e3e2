//! From a dag to trees: one for each choice among its fragments' alternatives.

use super::conditions::Conditions;
use super::failure::{Failure, Result, counted, malformed};
use super::operators::{Op, Operators};
use super::tree::{Node, Tree, product, product_size};
use super::{MAX_DEPTH, MAX_NODES, MAX_VARIANTS, MAX_WORK};
use crate::model::Model;
use gisel_tablegen::{Dag, DagArg, DagPart, Error, Record, Value};
use rustc_hash::FxHashMap;
use std::rc::Rc;

/// A `PatFrags`, with the fragments within it expanded.
struct Fragment<'a> {
    parameters: Vec<&'a str>,
    alternatives: Vec<Tree<'a>>,
    /// Its hook takes its parameters.
    marks_parameters: bool,
}

pub(super) struct Parser<'a> {
    model: &'a Model<'a>,
    pub operators: Operators<'a>,
    fragments: FxHashMap<Record<'a>, Rc<Fragment<'a>>>,
    /// How many dags and fragments are open.
    depth: u32,
    /// How many nodes the current pattern has cost.
    pub work: usize,
}

impl<'a> Parser<'a> {
    pub(super) fn new(model: &'a Model<'a>) -> Result<Self, Error> {
        let operators = Operators::new(model)?;
        Ok(Parser { model, operators, fragments: FxHashMap::default(), depth: 0, work: 0 })
    }

    /// The trees of an argument. One that holds `null_frag` has none.
    pub(super) fn parse(&mut self, arg: DagArg<'a>) -> Result<Vec<Tree<'a>>> {
        if self.depth >= MAX_DEPTH {
            return too_deep();
        }
        self.depth += 1;
        let leaf = |op| Ok(vec![Rc::new(Node::leaf(op, None, arg.name))]);
        let trees = match (arg.value, arg.value.as_int()) {
            (_, Some(value)) => leaf(Op::Int(value)),
            (Value::Unset, _) => leaf(Op::Any),
            (Value::Def(def), _) => self.apply(def, None, arg.name),
            (Value::Dag(dag), _) => {
                written_at(self.dag(dag, dag.operator_name().or(arg.name)), dag.operator_part())
            }
            (other, _) => malformed(format!("`{other}` cannot be an operand in a pattern")),
        };
        self.depth -= 1;
        trees
    }

    /// The trees of `arg`, which is the argument of `dag` at `index`.
    fn argument(&mut self, dag: Dag<'a>, index: usize, arg: DagArg<'a>) -> Result<Vec<Tree<'a>>> {
        written_at(self.parse(arg), dag.arg_part(index))
    }

    /// Counts nodes against the limit for one pattern.
    pub(super) fn spend(&mut self, nodes: usize) -> Result<()> {
        self.work = self.work.saturating_add(nodes);
        if self.work > MAX_WORK {
            return malformed(format!(
                "over the limit of {MAX_WORK} nodes in all variants of a pattern"
            ));
        }
        Ok(())
    }

    fn dag(&mut self, dag: Dag<'a>, name: Option<&'a str>) -> Result<Vec<Tree<'a>>> {
        match dag.operator() {
            Value::Def(def) if self.model.types.of(def).is_some() => self.cast(dag, &[def], name),
            Value::Def(def) => self.apply(def, Some(dag), name),
            Value::List(list) => {
                let is_type = |def: &Record<'a>| self.model.types.of(*def).is_some();
                match list.iter().map(|ty| ty.as_def().filter(is_type)).collect::<Option<Vec<_>>>()
                {
                    Some(types) => self.cast(dag, &types, name),
                    None => malformed(format!("`{list}` is not a list of value types")),
                }
            }
            other => malformed(format!("`{other}` cannot be an operator in a pattern")),
        }
    }

    fn cast(
        &mut self,
        dag: Dag<'a>,
        types: &[Record<'a>],
        name: Option<&'a str>,
    ) -> Result<Vec<Tree<'a>>> {
        let Some(arg) = dag.arg(0).filter(|_| dag.len() == 1) else {
            return malformed(format!("a cast takes 1 operand, and is given {}", dag.len()));
        };
        let mut trees = self.argument(dag, 0, DagArg { name: arg.name.or(name), ..arg })?;
        for tree in &mut trees {
            if tree.op.results() < types.len() && !matches!(tree.op, Op::Instr(_)) {
                let results = counted(tree.op.results(), "result");
                return malformed(format!(
                    "a cast gives too many types to `{}`, which has {results}",
                    tree.operator()
                ));
            }
            Rc::make_mut(tree).casts.extend(types.iter().copied().enumerate());
        }
        Ok(trees)
    }

    fn apply(
        &mut self,
        def: Record<'a>,
        dag: Option<Dag<'a>>,
        name: Option<&'a str>,
    ) -> Result<Vec<Tree<'a>>> {
        let op = match self.operators.of(def)? {
            Op::Nothing => return Ok(Vec::new()),
            Op::Typed if name.is_none() => Op::TypeOperand,
            op => op,
        };
        let args = dag.into_iter().flat_map(|dag| dag.args().enumerate().map(move |it| (dag, it)));
        let args = args.map(|(dag, (index, arg))| self.argument(dag, index, arg));
        let args = args.collect::<Result<Vec<_>>>()?;
        match product_size(&args) {
            0 => return Ok(Vec::new()),
            count => within_variants(count)?,
        }
        let expected = match &op {
            Op::Fragment => return self.instantiate(def, &args, name),
            Op::Node(node) => node.operands,
            Op::Intrinsic(intrinsic) => Some(intrinsic.params.len()),
            Op::Transform => Some(1),
            Op::Instr(_) | Op::Complex { .. } => None,
            _ => Some(0),
        };
        check_count(def, expected, args.len())?;
        self.spend(product_size(&args).saturating_mul(args.len() + 1))?;
        let node =
            |children| bounded(Node::leaf(op.clone(), Some(def), name).with_children(children));
        product(&args).map(node).collect()
    }

    fn instantiate(
        &mut self,
        def: Record<'a>,
        args: &[Vec<Tree<'a>>],
        name: Option<&'a str>,
    ) -> Result<Vec<Tree<'a>>> {
        let fragment = self.fragment(def)?;
        check_count(def, Some(fragment.parameters.len()), args.len())?;
        within_variants(product_size(args).saturating_mul(fragment.alternatives.len()))?;
        let mut trees = Vec::new();
        for body in &fragment.alternatives {
            for mut args in product(args) {
                self.spend(body.size as usize + args.len())?;
                if fragment.marks_parameters {
                    for (at, arg) in args.iter_mut().enumerate() {
                        Rc::make_mut(arg).parameters.push((def, at));
                    }
                }
                let mut tree = substitute(body, &fragment.parameters, &args)?;
                // Only a parameter brings its own name to the top.
                if name.is_some() || !matches!(body.op, Op::Any) {
                    // The use of the fragment is its place from here on.
                    let top = Rc::make_mut(&mut tree);
                    (top.name, top.written) = (name, None);
                }
                trees.push(tree);
            }
        }
        Ok(trees)
    }

    fn fragment(&mut self, def: Record<'a>) -> Result<Rc<Fragment<'a>>> {
        if let Some(fragment) = self.fragments.get(&def) {
            return Ok(Rc::clone(fragment));
        }
        let fragment = Rc::new(self.read_fragment(def).map_err(|failure| match failure {
            Failure::Malformed(mistake) => mistake.within(def, &format!("in `{def}`: ")).into(),
            other => other,
        })?);
        self.fragments.insert(def, Rc::clone(&fragment));
        Ok(fragment)
    }

    fn read_fragment(&mut self, def: Record<'a>) -> Result<Fragment<'a>> {
        let parameters: Option<Vec<_>> = def.dag("Operands")?.args().map(|arg| arg.name).collect();
        let Some(parameters) = parameters else {
            return malformed("each parameter needs a name, as in `(ops node:$x)`");
        };
        let conditions = Conditions::read(def)?.map(Rc::new);
        let transform = def.optional_def("OperandTransform")?.filter(|&xform| has_effect(xform));
        let through_copies = def.get("GIIgnoreCopies").and_then(Value::as_bit);

        let mut alternatives = Vec::new();
        for value in def.list("Fragments")?.iter() {
            alternatives.extend(self.parse(DagArg { value, name: None })?);
            within_variants(alternatives.len())?;
        }
        for tree in &mut alternatives {
            let mut stranger = |node: &Node<'a>| {
                let is_node = matches!(node.op, Op::Any) && node.operator() == "node";
                let name = node.name.filter(|name| is_node && !parameters.contains(name))?;
                let message = format!("`${name}` is not one of its parameters");
                Some(Failure::malformed(message).at(node.written))
            };
            if let Some(failure) = tree.find_map(&mut stranger) {
                return Err(failure);
            }
            let top = Rc::make_mut(tree);
            top.conditions.extend(conditions.clone());
            top.transform = transform.or(top.transform);
            top.through_copies = top.through_copies.or(through_copies);
        }
        let marks_parameters = conditions.is_some_and(|conditions| conditions.parameters > 0);
        Ok(Fragment { parameters, alternatives, marks_parameters })
    }
}

/// Gives `part` as their place to the trees that have none within it, or to their failure.
fn written_at(trees: Result<Vec<Tree<'_>>>, part: DagPart) -> Result<Vec<Tree<'_>>> {
    let mut trees = trees.map_err(|failure| failure.at(Some(part)))?;
    for tree in trees.iter_mut().filter(|tree| tree.written.is_none()) {
        Rc::make_mut(tree).written = Some(part);
    }
    Ok(trees)
}

/// Whether an `SDNodeXForm` is more than the default, which does nothing.
fn has_effect(xform: Record<'_>) -> bool {
    xform.name() != "NOOP_SDNodeXForm"
}

fn substitute<'a>(body: &Tree<'a>, names: &[&str], args: &[Tree<'a>]) -> Result<Tree<'a>> {
    if !body.children.is_empty() {
        let children = body.children.iter().map(|child| substitute(child, names, args));
        return bounded(Node::clone(body).with_children(children.collect::<Result<_>>()?));
    }
    let parameter = names.iter().position(|&name| Some(name) == body.name);
    let Some(at) = parameter.filter(|_| matches!(body.op, Op::Any)) else {
        return Ok(Rc::clone(body));
    };
    let mut arg = Rc::clone(&args[at]);
    let Node { casts, conditions, parameters, transform, through_copies, .. } = &**body;
    let lists = casts.len() + conditions.len() + parameters.len();
    if lists > 0 || transform.is_some() || through_copies.is_some() {
        let node = Rc::make_mut(&mut arg);
        node.casts.extend(casts);
        node.conditions.extend(conditions.iter().cloned());
        node.parameters.extend(parameters);
        node.transform = transform.or(node.transform);
        node.through_copies = node.through_copies.or(*through_copies);
        if node.casts.len() + node.conditions.len() + node.parameters.len() > MAX_DEPTH as usize {
            return malformed(format!("over the limit of {MAX_DEPTH} conditions on one node"));
        }
    }
    Ok(arg)
}

fn check_count(def: Record<'_>, expected: Option<usize>, given: usize) -> Result<()> {
    match expected {
        Some(expected) if expected != given => malformed(format!(
            "`{def}` takes {}, and is given {given}",
            counted(expected, "operand")
        )),
        _ => Ok(()),
    }
}

fn bounded(node: Node<'_>) -> Result<Tree<'_>> {
    if node.depth > MAX_DEPTH {
        return too_deep();
    }
    if node.size > MAX_NODES {
        return malformed(format!("over the limit of {MAX_NODES} nodes in a pattern"));
    }
    Ok(Rc::new(node))
}

fn too_deep<T>() -> Result<T> {
    malformed(format!("over the limit of {MAX_DEPTH} levels of nesting in a pattern"))
}

pub(super) fn within_variants(count: usize) -> Result<()> {
    if count > MAX_VARIANTS {
        return malformed(format!("over the limit of {MAX_VARIANTS} variants of one pattern"));
    }
    Ok(())
}
