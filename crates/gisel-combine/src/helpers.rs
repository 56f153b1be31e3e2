//! The code that combine rules call.

use crate::{Machine, Rewrite};
use alloc::{borrow::Cow, boxed::Box, vec::Vec};
use core::fmt;
use gisel_vm::rewrite::RewriteHooks;
use gisel_vm::{Args, Bind, HookDecl, HookKind, Opcode};

type Run = dyn Fn(&mut Rewrite<'_>, &Args) -> Option<()> + Send + Sync;

/// Helpers, by name.
///
/// A helper inspects the match and may plan a rewrite. It gives `None` to refuse, which drops the
/// plan and goes on to the next rule. The same helper can serve in a rule's `match` or its `apply`.
#[derive(Default)]
pub struct Helpers(Vec<Helper>);

/// One of a set of [`Helpers`].
pub struct Helper {
    name: Cow<'static, str>,
    digests: &'static [u64],
    applied_by: Option<&'static str>,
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

    /// LLVM splits it in two, and `name` is the second half. That has nothing left to do here.
    pub(crate) fn applied_by(&mut self, name: &'static str) -> &mut Helper {
        self.applied_by = Some(name);
        self
    }

    /// It refuses unless one of `opcodes` is legal, so it need not be called where none ever is.
    pub(crate) fn needs_legal(&mut self, opcodes: &'static [Opcode]) -> &mut Helper {
        self.makes = opcodes;
        self
    }
}

/// The number of a hook that leaves the plan as it is.
const KEEP_PLAN: u32 = (1 << 24) - 1;

impl Helpers {
    /// A set without helpers.
    pub fn new() -> Helpers {
        Helpers::default()
    }

    /// The helpers of the bundled rules and of LLVM's `Combine.td`.
    pub fn library() -> Helpers {
        let mut helpers = Helpers::new();
        crate::library::register(&mut helpers);
        helpers
    }

    /// Adds a helper. It hides an earlier one of that name.
    pub fn add(
        &mut self,
        name: impl Into<Cow<'static, str>>,
        run: impl Fn(&mut Rewrite<'_>, &Args) -> Option<()> + Send + Sync + 'static,
    ) -> &mut Helper {
        let at = self.0.len();
        self.0.push(Helper {
            name: name.into(),
            digests: &[],
            applied_by: None,
            makes: &[],
            run: Box::new(run),
        });
        &mut self.0[at]
    }
}

impl RewriteHooks for Helpers {
    fn run(&self, hook: u32, cx: &mut Rewrite<'_>, args: &Args) -> Option<()> {
        self.0.get(hook as usize).map_or(Some(()), |helper| (helper.run)(cx, args))
    }

    fn can_agree(&self, hook: u32, machine: &Machine) -> bool {
        let makes = self.0.get(hook as usize).map_or(&[][..], |helper| helper.makes);
        makes.is_empty() || makes.iter().any(|&opcode| machine.supports(opcode, &[], None))
    }

    /// Combine rules count on the review to find the types that do not suit them.
    fn is_trusted(&self) -> bool {
        true
    }
}

impl Bind for Helpers {
    fn bind(&self, decl: &HookDecl) -> Option<u32> {
        if !matches!(decl.kind, HookKind::Predicate | HookKind::Action) {
            return None;
        }
        let means = |it: &Helper| decl.digest.is_none_or(|code| it.digests.contains(&code));
        let found = self.0.iter().rposition(|it| it.name == decl.name && means(it));
        let applies = |it: &Helper| it.applied_by == Some(&decl.name) && decl.digest.is_none();
        let second_half = || decl.kind == HookKind::Action && self.0.iter().any(applies);
        found.map(|at| at as u32).or_else(|| second_half().then_some(KEEP_PLAN))
    }
}

impl fmt::Debug for Helpers {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(&self.0).finish()
    }
}

impl fmt::Debug for Helper {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)
    }
}
