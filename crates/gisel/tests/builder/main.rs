//! Built functions, through the evaluator, the combiner, the selector and llc.

mod programs;
mod targets;

use gisel::BundledTarget;
use gisel::ir::{Opcode, PhysReg, Target};
use gisel::targets::TargetHooks;
use gisel::vm::{Features, Selector, Table};
use std::sync::Arc;

/// What a front end needs to know of a target.
struct Machine {
    table: Table,
    target: Arc<Target>,
    triple: &'static str,
    /// For llc and for the selector.
    features: &'static str,
    argument: PhysReg,
    ret: Opcode,
    /// The names of the banks for integers and for floats.
    banks: [&'static str; 2],
    /// The width of a legal comparison's result.
    condition_bits: u32,
}

impl Machine {
    fn all() -> [Machine; 2] {
        [
            (
                BundledTarget::Riscv64,
                "riscv64-unknown-linux-gnu",
                "+m,+a,+f,+d",
                "x10",
                "PseudoRET",
                ["gprb", "fprb"],
                64,
            ),
            (
                BundledTarget::Aarch64,
                "aarch64-unknown-linux-gnu",
                "+neon,+lse",
                "x0",
                "RET_ReallyLR",
                ["gpr", "fpr"],
                32,
            ),
        ]
        .map(|(target, triple, features, argument, ret, banks, condition_bits)| {
            let table = target.table().unwrap();
            let (argument, ret) =
                (table.target().reg(argument).unwrap(), table.target().opcode(ret).unwrap());
            let target = Arc::new(table.target().clone());
            Machine { table, target, triple, features, argument, ret, banks, condition_bits }
        })
    }

    fn target(&self) -> &Arc<Target> {
        &self.target
    }

    fn selector(&self) -> Selector<TargetHooks> {
        let features = Features::parse(self.target(), &format!("{},+pic", self.features)).unwrap();
        Selector::new(&self.table, &features, TargetHooks::new(self.target())).unwrap()
    }
}
