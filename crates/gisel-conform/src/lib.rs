//! Checks that an IR keeps the contracts of gisel's host traits, and names the one that it breaks.
//!
//! Call these from your tests, on a few functions that between them have every kind of instruction.
//! A host that panics gets a [`Breach`] too.
//!
//! | function | checks |
//! |---|---|
//! | [`check_ir`] | `Ir`, by reading the whole function |
//! | [`check_select_host`] | that, and `SelectHost`, by selecting it |
//! | [`check_select_output`] | that the host's output is what selection built |
//! | [`check_combine_host`] | `Ir`, and `CombineHost`, by making each kind of edit |
//!
//! ```
//! use gisel_conform::{Contract, check_combine_host, check_ir};
//! use gisel_mir::Function;
//! use gisel_vm::Target;
//!
//! let text = "name: f\nbody: |\n  bb.0:\n    %0:_(s64) = COPY $x0\n    %1:_(s64) = G_ADD %0, %0\n";
//! let target = Target::default();
//! check_combine_host(Function::parse(text, target.clone())?, &target)?;
//!
//! let mistyped = Function::parse(&text.replace("%1:_(s64)", "%1:_(s32)"), target.clone())?;
//! let breach = check_ir(&mistyped, &target).unwrap_err();
//! assert_eq!(breach.contract(), Contract::Types);
//! assert_eq!(breach.detail(), "Inst(1), a G_ADD, needs one type for operands 0 and 1, not s32 and s64");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod combine;
mod contract;
mod flow;
mod instructions;
mod output;
mod select;
mod snapshot;

pub use combine::check_combine_host;
pub use contract::{Breach, Contract};
pub use output::{Emitted, check_select_output, in_place};
pub use select::check_select_host;

use contract::Checked;
use gisel_vm::{Ir, Target};
use snapshot::Snapshot;

/// Checks what `ir` shows of one function. `target` is that of the table, which numbers its opcodes.
pub fn check_ir(ir: &impl Ir, target: &Target) -> Result<(), Breach> {
    checked_snapshot(ir, target).map(drop)
}

fn checked_snapshot(ir: &impl Ir, target: &Target) -> Checked<Snapshot> {
    let function = Snapshot::read(ir)?;
    function.expect(ir, Contract::Stable, "a first reading")?;
    instructions::check(&function, ir, target)?;
    flow::check(&function, target)?;
    flow::uses(&function, ir, target)?;
    Ok(function)
}
