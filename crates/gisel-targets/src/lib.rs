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

mod coverage;
#[cfg(feature = "emit")]
mod emitter;
mod frames;
mod llc;
mod lowering;
mod names;
pub mod spelling;
pub mod subtarget;
mod threads;

pub use coverage::check_system;
#[cfg(feature = "emit")]
pub use emitter::{emitter, host_elf_machine, host_features};
pub use llc::llc_folds;
pub use lowering::lowering;

use alloc::boxed::Box;
use core::fmt;
use gisel_combine::Lowering;
use gisel_vm::{Bind, Environment, HookDecl, Hooks, Refusal, SelectHost, Table, Target};
use spelling::CallRegisters;
use subtarget::Architecture;
#[cfg(feature = "emit")]
use {
    gisel_emit::{EmitError, Emitter},
    gisel_vm::Features,
};

/// The selection hooks of one target, for any host.
pub struct TargetHooks {
    code: Choice,
    /// The bytes of a library of sub-rules.
    library: Option<&'static [u8]>,
    sizes_call_frames: bool,
}

/// What a bundled target has in Rust, besides the hooks that it implements. `()` stands for a target
/// that has none.
trait TargetCode {
    /// The first serves where there is no triple.
    const ARCHITECTURES: &[Architecture] = &[];

    /// The registers of its calls, for the evaluator's library.
    const CALL_REGISTERS: CallRegisters = CallRegisters::USUAL;

    /// Whether LLVM's selector records the largest call frame.
    const SIZES_CALL_FRAMES: bool = false;

    /// Its answers to the combiner. `has` says whether a feature is on.
    fn lowering(target: &Target, _has: &dyn Fn(&str) -> bool) -> Box<dyn Lowering> {
        lowering::described(target)
    }

    /// The emitter for a table that describes it.
    #[cfg(feature = "emit")]
    fn emitter(table: &Table, features: &Features) -> Result<Emitter, EmitError> {
        Emitter::new(table, features)
    }

    /// The processor that this program runs on, if it is one of this target's.
    #[cfg(feature = "emit")]
    fn host() -> Option<emitter::Host> {
        None
    }
}

impl TargetCode for () {}

/// Declares each target's module, and makes all that goes by the name of its record.
macro_rules! choices {
    ($($variant:ident $about:literal $name:literal [$($alias:literal),*] $record:literal ($($module:ident::$code:ident)?)
        { $table:ident, $lowering:ident $(, $meanings:ident, $hooks:ident)? })*) => {
        $($(mod $module;)?)*

        #[derive(Debug)]
        enum Choice {
            $($($code(Box<$module::$code>),)?)*
            None,
        }

        impl Choice {
            fn of(target: &Target) -> Choice {
                match target.name() {
                    $($($record => Choice::$code(Box::new($module::$code::new(target))),)?)*
                    _ => Choice::None,
                }
            }
        }

        fn bundled_library(target: &Target) -> Option<&'static [u8]> {
            match target.name() {
                $($($record => Some(gisel_tables::$hooks),)?)*
                _ => None,
            }
        }

        const BUNDLED_ARCHITECTURES: &[&[Architecture]] = &[$($($module::$code::ARCHITECTURES,)?)*];

        #[cfg(feature = "emit")]
        fn bundled_host() -> Option<emitter::Host> {
            None$($(.or_else($module::$code::host))?)*
        }

        /// Evaluates `$body` with `$type` as the [`TargetCode`] of the target that has this name.
        macro_rules! for_code_of {
            ($record_name:expr, $type:ident => $body:expr) => {
                match $record_name {
                    $($($record => { type $type = crate::$module::$code; $body })?)*
                    _ => { type $type = (); $body }
                }
            };
        }
        use for_code_of;

        macro_rules! with_code {
            ($choice:expr, $method:ident $arguments:tt) => {
                match $choice {
                    $($(Choice::$code(code) => code.$method $arguments,)?)*
                    Choice::None => ().$method $arguments,
                }
            };
        }
    };
}
gisel_tables::for_each_target!(choices);

impl TargetHooks {
    /// The hooks for tables that describe `target`; none if they are not known by its name.
    ///
    /// The hooks hold the numbers that `target` gives to opcodes and classes, and so serve no other table.
    pub fn new(target: &Target) -> TargetHooks {
        let (library, sizes_call_frames) = match target.name() {
            "ARM" => (Some(gisel_tables::ARM_HOOKS), true),
            "X86" => (Some(gisel_tables::X86_HOOKS), false),
            _ => (
                bundled_library(target),
                for_code_of!(target.name(), Code => Code::SIZES_CALL_FRAMES),
            ),
        };
        TargetHooks { code: Choice::of(target), library, sizes_call_frames }
    }
}

impl fmt::Debug for TargetHooks {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("TargetHooks").field(&self.code).finish()
    }
}

macro_rules! chosen {
    ($hooks:ident.$method:ident($($arg:ident),*)) => {
        with_code!(&$hooks.code, $method($($arg),*))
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

    #[inline]
    fn finish(&self, host: &mut H) {
        if self.sizes_call_frames {
            host.record_call_frame_size();
        }
    }

    gisel_vm::forward_hooks!(chosen);
}
