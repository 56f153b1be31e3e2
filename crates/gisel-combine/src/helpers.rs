//! The code that combine rules call.

use crate::{Machine, Rewrite};
use alloc::{borrow::Cow, boxed::Box, vec::Vec};
use core::fmt;
use gisel_vm::rewrite::RewriteHooks;
use gisel_vm::{Args, Bind, HookDecl, HookKind, Opcode, Table};

type Run = dyn Fn(&mut Rewrite<'_>, &Args) -> Option<()> + Send + Sync;

/// Helpers, by name.
///
/// A helper inspects the match and may plan a rewrite. It gives `None` to refuse, which drops the
/// plan and goes on to the next rule. The same helper can serve in a rule's `match` or its `apply`.
#[derive(Default)]
pub struct Helpers {
    list: Vec<Helper>,
    /// The helpers that are written as sub-rules, as a `.gmt` file.
    sub_rules: Option<&'static [u8]>,
}

/// One of a set of [`Helpers`].
pub struct Helper {
    name: Cow<'static, str>,
    digests: &'static [u64],
    /// One of these must be legal, if there are any.
    makes: &'static [Opcode],
    run: Box<Run>,
}

impl Helper {
    /// It stands for the C++ with one of these digests, which `gisel disasm` shows.
    pub fn for_code(&mut self, digests: &'static [u64]) -> &mut Helper {
        self.digests = digests;
        self
    }

    /// It refuses unless one of `opcodes` is legal, so it need not be called where none ever is.
    pub(crate) fn needs_legal(&mut self, opcodes: &'static [Opcode]) -> &mut Helper {
        self.makes = opcodes;
        self
    }
}

impl Helpers {
    /// A set without helpers.
    pub fn new() -> Helpers {
        Helpers::default()
    }

    /// The helpers of the bundled rules and of LLVM's `Combine.td`.
    pub fn library() -> Helpers {
        // Stored compiled, so that an embedder builds no rule compiler. A test keeps it current.
        let mut helpers =
            Helpers { sub_rules: Some(include_bytes!("sub_rules.gmt")), ..Helpers::new() };
        crate::library::register(&mut helpers);
        helpers
    }

    /// Adds a helper. It hides an earlier one of that name.
    pub fn add(
        &mut self,
        name: impl Into<Cow<'static, str>>,
        run: impl Fn(&mut Rewrite<'_>, &Args) -> Option<()> + Send + Sync + 'static,
    ) -> &mut Helper {
        let at = self.list.len();
        self.list.push(Helper { name: name.into(), digests: &[], makes: &[], run: Box::new(run) });
        &mut self.list[at]
    }
}

impl RewriteHooks for Helpers {
    fn run(&self, hook: u32, cx: &mut Rewrite<'_>, args: &Args) -> Option<()> {
        self.list.get(hook as usize).and_then(|helper| (helper.run)(cx, args))
    }

    fn can_agree(&self, hook: u32, machine: &Machine) -> bool {
        let makes = self.list.get(hook as usize).map_or(&[][..], |helper| helper.makes);
        makes.is_empty() || makes.iter().any(|&opcode| machine.supports(opcode, &[], None))
    }

    /// Combine rules count on the review to find the types that do not suit them.
    fn is_trusted(&self) -> bool {
        true
    }
}

impl Helpers {
    /// The number of the helper in Rust that `decl` calls.
    fn position(&self, decl: &HookDecl) -> Option<u32> {
        let means = |it: &Helper| decl.digest.is_none_or(|code| it.digests.contains(&code));
        let found = self.list.iter().rposition(|it| it.name == decl.name && means(it));
        found
            .filter(|_| matches!(decl.kind, HookKind::Predicate | HookKind::Action))
            .map(|at| at as u32)
    }

    fn sub_rules(&self) -> Option<Table> {
        Some(Table::from_bytes(self.sub_rules?).expect("the bundled library is well formed"))
    }
}

impl Bind for Helpers {
    /// A sub-rule has a number too, which no helper has. Linking inlines it, and so never calls it.
    fn bind(&self, decl: &HookDecl) -> Option<u32> {
        let defines = |library: Table| library.hooks().iter().any(|it| it.stands_for(decl));
        self.position(decl)
            .or_else(|| self.sub_rules().is_some_and(defines).then_some(self.list.len() as u32))
    }

    fn complete(&self, table: &Table, taken: &dyn Fn(&HookDecl) -> bool) -> Option<Table> {
        let is_bound = |decl: &HookDecl| taken(decl) || self.position(decl).is_some();
        (!table.hooks().iter().all(is_bound)).then_some(())?;
        table.with_sub_rules(&self.sub_rules()?, &is_bound)
    }
}

impl fmt::Debug for Helpers {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(&self.list).finish()
    }
}

impl fmt::Debug for Helper {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)
    }
}
