//! Selection: gisel reads the function through `view`, and writes to `output`.

mod hooks;
mod index;
mod opcodes;
mod output;
mod view;

pub(crate) use hooks::{X64Hooks, passed_at};
pub(crate) use opcodes::generic_opcode;
pub(crate) use output::{Selected, Selection};
pub(crate) use view::{Part, source_of};

use cranelift_codegen::ir::Function;

/// One function while it is selected.
pub(crate) struct Host<'a> {
    func: &'a Function,
    /// The registers below this number are Cranelift's values.
    values: u32,
    pub(crate) out: Selection,
}

impl<'a> Host<'a> {
    /// `func` must have passed [`support::check`](crate::support::check). `out` lends its memory.
    pub(crate) fn new(func: &'a Function, mut out: Selection) -> Host<'a> {
        out.reset(func);
        Host { func, values: func.dfg.num_values() as u32, out }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{generate, x64};
    use cranelift_codegen::ir;
    use gisel_conform::{Emitted, check_select_host, check_select_output};
    use gisel_vm::{Block, Features};

    fn output(host: &Host<'_>, block: Block) -> Vec<Emitted> {
        let insts = host.func.layout.block_insts(ir::Block::from_u32(block.0));
        let roots = insts.flat_map(|inst| [Part::Lead.of(inst), Part::Main.of(inst)]);
        let selected = roots.flat_map(|root| host.out.replacing(root));
        selected.map(|&inst| (inst.opcode, host.out.operands(inst).to_vec())).collect()
    }

    #[test]
    fn the_host_keeps_its_contracts() {
        let selector = x64::selector(&Features::new(), X64Hooks);
        for seed in 0..20 {
            let func = generate::function(seed);
            let make = || Host::new(&func, Selection::default());
            check_select_host(make, &selector)
                .and_then(|()| check_select_output(make, &selector, output))
                .unwrap_or_else(|breach| panic!("seed {seed}: {breach}"));
        }
    }
}
