//! A pattern as a tree, with its fragments expanded.

use super::conditions::Conditions;
use super::operators::Op;
use gisel_tablegen::{DagPart, Record};
use std::fmt;
use std::rc::Rc;

pub(super) type Tree<'a> = Rc<Node<'a>>;

#[derive(Clone)]
pub(super) struct Node<'a> {
    pub op: Op<'a>,
    /// The def that `op` came from. A number and a bare name have none.
    pub def: Option<Record<'a>>,
    pub name: Option<&'a str>,
    /// Where it is written, for errors.
    pub written: Option<DagPart>,
    pub children: Vec<Tree<'a>>,
    /// The value types that its results were cast to, by number of result.
    pub casts: Vec<(usize, Record<'a>)>,
    /// From the fragments whose top it is, innermost first.
    pub conditions: Vec<Rc<Conditions<'a>>>,
    /// It is this parameter of this fragment, whose hook takes its parameters.
    pub parameters: Vec<(Record<'a>, usize)>,
    /// The `SDNodeXForm` that it goes through in a result.
    pub transform: Option<Record<'a>>,
    /// `GIIgnoreCopies`, for it and what is below.
    pub through_copies: Option<bool>,
    /// The nodes in the tree, and those on its longest path.
    pub size: u32,
    pub depth: u32,
}

impl<'a> Node<'a> {
    pub(super) fn leaf(op: Op<'a>, def: Option<Record<'a>>, name: Option<&'a str>) -> Self {
        Node {
            op,
            def,
            name,
            written: None,
            children: Vec::new(),
            casts: Vec::new(),
            conditions: Vec::new(),
            parameters: Vec::new(),
            transform: None,
            through_copies: None,
            size: 1,
            depth: 1,
        }
    }

    pub(super) fn with_children(mut self, children: Vec<Tree<'a>>) -> Self {
        self.size = children.iter().fold(1, |size, child| size.saturating_add(child.size));
        self.depth = 1 + children.iter().map(|child| child.depth).max().unwrap_or(0);
        self.children = children;
        self
    }

    /// The name of its operator, for messages.
    pub(super) fn operator(&self) -> &'a str {
        self.def.map_or("node", Record::name)
    }

    /// The first node in the tree, from the top, for which `test` gives something.
    pub(super) fn find_map<'t, T>(
        &'t self,
        test: &mut impl FnMut(&'t Node<'a>) -> Option<T>,
    ) -> Option<T> {
        test(self).or_else(|| self.children.iter().find_map(|child| child.find_map(test)))
    }

    /// The first node with this name.
    pub(super) fn named(&self, name: &str) -> Option<&Node<'a>> {
        self.find_map(&mut |node| (node.name == Some(name)).then_some(node))
    }
}

impl fmt::Display for Node<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let fragment = self.conditions.last().filter(|_| self.children.is_empty());
        match (&self.op, self.def, self.name) {
            (Op::Int(value), ..) => write!(f, "{value}")?,
            (_, None, Some(name)) => return write!(f, "${name}"),
            _ if self.children.is_empty() => {
                f.write_str(fragment.map_or(self.operator(), |fragment| fragment.def.name()))?;
            }
            _ => {
                write!(f, "({}", self.operator())?;
                for (at, child) in self.children.iter().enumerate() {
                    write!(f, "{} {child}", if at == 0 { "" } else { "," })?;
                }
                f.write_str(")")?;
            }
        }
        self.name.map_or(Ok(()), |name| write!(f, ":${name}"))
    }
}

/// Every way to take one item from each list, the last list changing fastest.
pub(super) fn product<T: Clone>(lists: &[Vec<T>]) -> impl Iterator<Item = Vec<T>> {
    (0..product_size(lists)).map(move |mut number| {
        let mut choose = |list: &Vec<T>| {
            let item = list[number % list.len()].clone();
            number /= list.len();
            item
        };
        let mut items: Vec<T> = lists.iter().rev().map(&mut choose).collect();
        items.reverse();
        items
    })
}

pub(super) fn product_size<T>(lists: &[Vec<T>]) -> usize {
    lists.iter().fold(1, |size, list| size.saturating_mul(list.len()))
}
