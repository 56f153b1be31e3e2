//! A loaded, verified table.

#[cfg(feature = "std")]
mod lazy;

#[cfg(feature = "std")]
pub use lazy::PartReader;

use crate::disasm::Listing;
use crate::error::LoadError;
use crate::expr::Expr;
use crate::format::{Layout, Sizes, check_sum};
use crate::graph::Graph;
use crate::ops::{Action, Check, HookId, Slot};
use crate::tree::{Block, Commit, Tail};
use crate::{HookDecl, Sources};
use alloc::{borrow::Cow, sync::Arc, vec::Vec};
use core::fmt;
use core::mem::{self, ManuallyDrop};
use gisel_ir::{Opcode, Target};

/// A rule, by its place in the table's decision tree.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RuleId(pub u32);

impl RuleId {
    /// The number, for indexing a side table.
    #[inline]
    pub const fn index(self) -> usize {
        self.0 as usize
    }
}

/// What a table's rules do.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum TableKind {
    /// The rules turn generic instructions into the target's.
    #[default]
    Select = 0,
    /// The rules rewrite generic instructions.
    Combine = 1,
}

/// All of a table that running it needs.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Contents {
    /// What its rules do.
    pub kind: TableKind,
    /// The target description.
    pub target: Target,
    /// Indexed by [`HookId`].
    pub hooks: Vec<HookDecl>,
    /// Indexed by [`ExprId`](crate::ops::ExprId).
    pub exprs: Vec<Expr>,
    /// The decision tree.
    pub root: Block,
}

/// A verified match table: the contents of a `.gmt` file.
///
/// It is immutable, cheap to clone and shared freely between threads.
#[derive(Clone)]
pub struct Table(Arc<Loaded>);

struct Loaded {
    file: Cow<'static, [u8]>,
    layout: Layout,
    tree: ManuallyDrop<Tree>,
    rules: u32,
}

/// As for [`Target`].
impl Drop for Loaded {
    #[inline(never)]
    fn drop(&mut self) {
        drop(mem::replace(&mut *self.tree, Tree::Decoded(Contents::default())));
    }
}

#[allow(clippy::large_enum_variant, reason = "a table has one, and it never moves")]
enum Tree {
    Decoded(Contents),
    #[cfg(feature = "std")]
    Lazy(lazy::Lazy),
}

impl Table {
    /// Loads a `.gmt` from a `Vec<u8>`, or from a `&'static [u8]` without copying it.
    ///
    /// Loading proves that every id is in range, that nothing is read before it is recorded, and
    /// that hooks are called as they are declared. Any bytes are safe to pass.
    ///
    /// Static bytes are part of the program, and are [loaded lazily](Table::from_bytes_lazily).
    pub fn from_bytes(bytes: impl Into<Cow<'static, [u8]>>) -> Result<Table, LoadError> {
        let file = bytes.into();
        let is_static = matches!(file, Cow::Borrowed(_));
        Table::load(file, is_static)
    }

    /// With the feature `std`, this leaves each part of a selection table's tree to be decoded and proved
    /// when selection first needs it. Otherwise it is [`Table::from_bytes`].
    ///
    /// Any bytes are still safe to pass, and a checksum still finds damage to the rules here. Only a table
    /// that was written wrongly fails later, and [`Table::verify`] finds that at once.
    pub fn from_bytes_lazily(bytes: impl Into<Cow<'static, [u8]>>) -> Result<Table, LoadError> {
        Table::load(bytes.into(), true)
    }

    fn load(file: Cow<'static, [u8]>, _is_lazy: bool) -> Result<Table, LoadError> {
        let layout = Layout::of(&file)?;
        #[cfg(feature = "std")]
        if _is_lazy && let Some((lazy, rules)) = lazy::Lazy::new(&file, &layout) {
            return Ok(Table::new(file, layout, Tree::Lazy(lazy), rules));
        }
        check_sum(&file)?;
        let head = layout.head(&file)?;
        let (root, rules) = head.tree(&file)?;
        Ok(Table::new(file, layout, Tree::Decoded(head.with_tree(root)), rules))
    }

    fn new(file: Cow<'static, [u8]>, layout: Layout, tree: Tree, rules: u32) -> Table {
        Table(Arc::new(Loaded { file, layout, tree: ManuallyDrop::new(tree), rules }))
    }

    /// Verifies whatever [loading](Table::from_bytes_lazily) has left for later.
    pub fn verify(&self) -> Result<(), LoadError> {
        match &*self.0.tree {
            Tree::Decoded(_) => Ok(()),
            #[cfg(feature = "std")]
            Tree::Lazy(lazy) => {
                check_sum(&self.0.file)?;
                lazy.whole(&self.0.file).1.clone().map_or(Ok(()), Err)
            }
        }
    }

    /// A table that runs other contents, with the same file and sources.
    pub(crate) fn with_contents(&self, contents: Contents) -> Table {
        let Loaded { file, layout, rules, .. } = &*self.0;
        Table::new(file.clone(), layout.clone(), Tree::Decoded(contents), *rules)
    }

    /// The contents, perhaps without their tree.
    #[inline]
    fn head(&self) -> &Contents {
        match &*self.0.tree {
            Tree::Decoded(contents) => contents,
            #[cfg(feature = "std")]
            Tree::Lazy(lazy) => &lazy.head.contents,
        }
    }

    /// The `.gmt` file.
    pub fn as_bytes(&self) -> &[u8] {
        &self.0.file
    }

    /// The `.gmt` file without its [`Sources`].
    pub fn to_stripped_bytes(&self) -> Vec<u8> {
        self.0.layout.stripped(&self.0.file)
    }

    /// Whether the table selects or combines.
    pub fn kind(&self) -> TableKind {
        self.0.layout.kind
    }

    /// The target that it was compiled for.
    #[inline]
    pub fn target(&self) -> &Target {
        &self.head().target
    }

    /// The hooks that its rules call.
    pub fn hooks(&self) -> &[HookDecl] {
        &self.head().hooks
    }

    /// Its expressions, indexed by [`ExprId`](crate::ExprId).
    #[inline]
    pub fn exprs(&self) -> &[Expr] {
        &self.head().exprs
    }

    /// How many rules it has. Their ids count from 0.
    pub fn rule_count(&self) -> usize {
        self.0.rules as usize
    }

    /// The size of the bytecode and its constants, without names, places or the target description.
    pub fn code_bytes(&self) -> usize {
        self.sizes().code
    }

    /// Decodes the names and places of the rules, unless they were stripped. Keep the result.
    pub fn sources(&self) -> Result<Option<Sources>, LoadError> {
        check_sum(&self.0.file)?;
        self.0.layout.sources(&self.0.file, self.target(), self.rule_count())
    }

    /// The bytecode as text, commented from `sources` if they are given.
    pub fn listing<'a>(&'a self, sources: Option<&'a Sources>) -> impl fmt::Display + 'a {
        Listing { table: self, sources }
    }

    /// The decision tree for the instructions with one opcode, in Graphviz's DOT.
    pub fn graph<'a>(
        &'a self,
        root: Opcode,
        sources: Option<&'a Sources>,
    ) -> impl fmt::Display + 'a {
        Graph { table: self, sources, root }
    }

    /// The decoded tree, hooks and expressions, for a linker or a tool that reads rules. The tree is
    /// empty if it does not [verify](Table::verify).
    #[inline]
    pub fn contents(&self) -> &Contents {
        match &*self.0.tree {
            Tree::Decoded(contents) => contents,
            #[cfg(feature = "std")]
            Tree::Lazy(lazy) => &lazy.whole(&self.0.file).0,
        }
    }

    /// The bytes that each section of the file takes.
    pub fn sizes(&self) -> Sizes {
        let [target, names, code, sources] =
            self.0.layout.sections.clone().map(|range| range.len());
        Sizes { target, names, code, sources }
    }

    /// Visits each rule in the order of their ids. After [`Table::with_sub_rules`] a rule is visited
    /// once for each of its variants, which may be none.
    pub fn for_each_rule(&self, mut visit: impl FnMut(RulePath<'_>)) {
        walk(&self.contents().root, &mut Vec::new(), &mut visit);
    }
}

impl fmt::Debug for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "Table({:?} for {}, {} rules)",
            self.kind(),
            self.target().name(),
            self.rule_count()
        )
    }
}

/// One rule, as the way through the tree that leads to it.
#[derive(Clone, Copy, Debug)]
pub struct RulePath<'a> {
    /// All that must hold, in order, with each switch as the check for its case.
    pub checks: &'a [Check],
    /// The result.
    pub commit: &'a Commit,
}

impl RulePath<'_> {
    /// The rule.
    pub fn id(&self) -> RuleId {
        self.commit.rule
    }

    /// The opcode that it matches.
    pub fn root(&self) -> Option<Opcode> {
        self.checks.iter().find_map(|check| match *check {
            Check::Opcode { inst: Slot::ROOT, opcode } => Some(opcode),
            _ => None,
        })
    }

    /// The hooks that it calls, perhaps with repeats.
    pub fn hooks(&self) -> impl Iterator<Item = HookId> {
        let of_actions = self.commit.template.iter().flat_map(Action::hooks);
        self.checks.iter().filter_map(Check::hook).chain(of_actions)
    }
}

pub(crate) fn walk(block: &Block, path: &mut Vec<Check>, visit: &mut dyn FnMut(RulePath<'_>)) {
    let outer = path.len();
    path.extend_from_slice(&block.checks);
    match &block.tail {
        Tail::Commit(commit) => visit(RulePath { checks: path, commit }),
        Tail::Try(blocks) => blocks.iter().for_each(|block| walk(block, path, visit)),
        Tail::Unread(_) => {}
        Tail::Switch(key, cases) => {
            let shared = path.len();
            for (value, block) in cases {
                path.extend(key.case(*value));
                walk(block, path, visit);
                path.truncate(shared);
            }
        }
    }
    path.truncate(outer);
}
