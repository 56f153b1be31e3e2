//! Selection: gisel reads the function through `view`, and writes to `output`.

mod control;
mod hooks;
mod index;
mod opcodes;
mod output;
mod view;

pub(crate) use hooks::X64Hooks;
pub(crate) use opcodes::opcode_of;
pub(crate) use output::Selection;
pub(crate) use view::{narrow_bits, predicate};

use cranelift_codegen::ir::Function;

/// One function while it is selected.
pub(crate) struct Host<'a> {
    func: &'a Function,
    pub(crate) out: Selection,
}

impl<'a> Host<'a> {
    /// `func` must have passed [`support::check`](crate::support::check). `out` lends its memory.
    pub(crate) fn new(func: &'a Function, mut out: Selection) -> Host<'a> {
        out.reset(func);
        Host { func, out }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{generate, x64};
    use gisel_conform::{Emitted, check_select_host, check_select_output};
    use gisel_vm::{Block, Features, Ir};

    fn output(host: &Host<'_>, block: Block) -> Vec<Emitted> {
        let function = &host.out.function;
        let emitted = |inst| (function.opcode(inst), function.operand_list(inst).to_vec());
        function.block_insts(block).map(emitted).collect()
    }

    #[test]
    fn the_host_keeps_its_contracts() {
        let selector = x64::selector(&Features::new(), X64Hooks);
        for seed in 0..20 {
            let func = generate::function(seed);
            let make = || Host::new(&func, Selection::new(selector.table().target()));
            check_select_host(make, &selector)
                .and_then(|()| check_select_output(make, &selector, output))
                .unwrap_or_else(|breach| panic!("seed {seed}: {breach}"));
        }
    }
}
