//! Hooks for the targets that gisel bundles.
//!
//! [`TargetHooks`] supplies what a bundled table asks for. It also binds to LLVM's own description
//! of the same target, and to those of X86 and ARM, wherever it has a hook of the same meaning. Most
//! of those hooks are sub-rules, which linking inlines into the table.
//! [`lowering`] gives the combiner the same target's costs.
//!
//! ```
//! use gisel_targets::{TargetHooks, lowering};
//! use gisel_vm::{Features, Selector, Table};
//!
//! let table = Table::from_bytes(gisel_tables::RISCV64)?;
//! let target = table.target();
//! let features = Features::parse(target, "+m,+zbb")?;
//! let selector = Selector::new(&table, &features, TargetHooks::new(target))?;
//! assert_eq!(selector.unbound_hooks().count(), 0);
//!
//! let machine = gisel_combine::Machine::new(target, &features).lowering(lowering(target, &features));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![no_std]

extern crate alloc;
#[cfg(feature = "emit")]
extern crate std;

mod aarch64;
mod coverage;
#[cfg(feature = "emit")]
mod emitter;
mod llc;
mod lowering;
mod names;
mod riscv64;
pub mod subtarget;
mod threads;
mod x86_64;

pub use coverage::check_system;
#[cfg(feature = "emit")]
pub use emitter::{emitter, host_elf_machine, host_features};
pub use llc::llc_folds;
pub use lowering::lowering;

use alloc::boxed::Box;
use core::fmt;
use gisel_vm::{Bind, Environment, HookDecl, Hooks, Refusal, SelectHost, Table, Target};

/// The selection hooks of one target, for any host.
pub struct TargetHooks {
    code: Choice,
    /// The bytes of a library of sub-rules.
    library: Option<&'static [u8]>,
}

#[derive(Debug)]
enum Choice {
    Aarch64(Box<aarch64::Aarch64>),
    Riscv64(Box<riscv64::Riscv64>),
    X86_64(Box<x86_64::X86_64>),
    None,
}

impl TargetHooks {
    /// The hooks for tables that describe `target`; none if they are not known by its name.
    ///
    /// The hooks hold the numbers that `target` gives to opcodes and classes, and so serve no other table.
    pub fn new(target: &Target) -> TargetHooks {
        use gisel_tables::{AARCH64_HOOKS, ARM_HOOKS, RISCV_HOOKS, X86_64_HOOKS, X86_HOOKS};
        let (code, library) = match target.name() {
            "AArch64" => {
                (Choice::Aarch64(Box::new(aarch64::Aarch64::new(target))), Some(AARCH64_HOOKS))
            }
            "RISCV" => {
                (Choice::Riscv64(Box::new(riscv64::Riscv64::new(target))), Some(RISCV_HOOKS))
            }
            "X86_64" => (Choice::X86_64(Box::new(x86_64::X86_64::new(target))), Some(X86_64_HOOKS)),
            "ARM" => (Choice::None, Some(ARM_HOOKS)),
            "X86" => (Choice::None, Some(X86_HOOKS)),
            _ => (Choice::None, None),
        };
        TargetHooks { code, library }
    }
}

impl fmt::Debug for TargetHooks {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("TargetHooks").field(&self.code).finish()
    }
}

macro_rules! chosen {
    ($hooks:ident.$method:ident($($arg:ident),*)) => {
        match &$hooks.code {
            Choice::Aarch64(hooks) => hooks.$method($($arg),*),
            Choice::Riscv64(hooks) => hooks.$method($($arg),*),
            Choice::X86_64(hooks) => hooks.$method($($arg),*),
            Choice::None => ().$method($($arg),*),
        }
    };
}

/// The number of a hook that the library has. No code runs for it, as linking inlines it.
const SUB_RULE: u32 = 1 << 16;

impl TargetHooks {
    fn bind_code(&self, decl: &HookDecl) -> Option<u32> {
        chosen!(self.bind(decl))
    }

    /// Only a table that has a hook without code needs this, and no bundled one does.
    fn library(&self) -> Option<Table> {
        Some(Table::from_bytes(self.library?).expect("a bundled library is well formed"))
    }
}

impl Bind for TargetHooks {
    fn bind(&self, decl: &HookDecl) -> Option<u32> {
        let in_library = || Some(self.library()?.hooks().iter().any(|it| it.stands_for(decl)));
        self.bind_code(decl).or_else(|| in_library()?.then_some(SUB_RULE))
    }

    fn complete(&self, table: &Table, taken: &dyn Fn(&HookDecl) -> bool) -> Option<Table> {
        let is_bound = |decl: &HookDecl| self.bind_code(decl).is_some() || taken(decl);
        if table.hooks().iter().all(is_bound) {
            return None;
        }
        table.with_sub_rules(&self.library()?, &is_bound)
    }

    fn specified(&self, table: &Table) -> Table {
        let inlined = self.library().and_then(|library| table.with_sub_rules(&library, &|_| false));
        inlined.unwrap_or_else(|| table.clone())
    }
}

impl<H: SelectHost + Environment> Hooks<H> for TargetHooks {
    fn admit(&self, table: &Table, host: &H) -> Result<(), Refusal> {
        chosen!(self.admit(table, host))
    }

    gisel_vm::forward_hooks!(chosen);
}
