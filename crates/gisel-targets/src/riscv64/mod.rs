//! The hooks of RISC-V that no sub-rule can stand for. `tables/riscv64/hooks.td` has the others.

mod constants;
mod costs;
mod frame;
mod names;
mod sequence;
mod symbols;
mod users;

use crate::spelling::CallRegisters;
use crate::{TargetCode, coverage::Coverage, subtarget::Architecture};
use alloc::boxed::Box;
use gisel_combine::Lowering;
use gisel_vm::{Environment, Operand, Query, Refusal, SelectHost, Table, Target, TlsModel};
use names::Names;
use symbols::Reach;
use users::Readings;

const RV64: Coverage = Coverage {
    architectures: &["riscv64"],
    pointer_bits: 64,
    conventions: &["fastcc", "coldcc", "preserve_mostcc"],
    symbol_hook: "buildIndirectAddress",
};
const RV32: Coverage = Coverage { architectures: &["riscv32"], pointer_bits: 32, ..RV64 };

/// Whether `target` describes RV32 alone.
fn is_rv32(target: &Target) -> bool {
    target.pointer_bits() == 32
}

const TABLE_KIND: &str = "jumpTable.kind";

#[derive(Debug)]
pub(crate) struct Riscv64 {
    names: Names,
    readings: Readings,
}

impl Riscv64 {
    pub(crate) fn new(target: &Target) -> Riscv64 {
        Riscv64 { names: Names::new(target), readings: Readings::new(target) }
    }
}

const WIDE: Architecture = Architecture {
    names: RV64.architectures,
    target: "RISCV",
    pointer_bits: RV64.pointer_bits,
    processor: "generic-rv64",
    implied: "+64bit",
    baseline: "+m,+a,+f,+d,+c,+zifencei",
};
const NARROW: Architecture = Architecture {
    names: RV32.architectures,
    pointer_bits: RV32.pointer_bits,
    processor: "generic-rv32",
    implied: "+32bit",
    ..WIDE
};

impl TargetCode for Riscv64 {
    const ARCHITECTURES: &[Architecture] = &[WIDE, NARROW];

    const CALL_REGISTERS: CallRegisters = CallRegisters {
        stack_pointer: "x2",
        arguments: &["x10", "x11", "x12", "x13", "x14", "x15", "x16", "x17"],
    };

    fn lowering(target: &Target, has: &dyn Fn(&str) -> bool) -> Box<dyn Lowering> {
        Box::new(costs::Costs::new(target, has))
    }

    #[cfg(all(feature = "emit", any(target_arch = "riscv64", target_arch = "riscv32")))]
    fn host() -> Option<crate::emitter::Host> {
        Some(crate::emitter::Host { elf_machine: 243, features: [].into() })
    }
}

gisel_vm::impl_hooks! {
    impl Hooks<H> for Riscv64 where [H: SelectHost + Environment];

    #[inline(never)]
    predicate(Riscv64 { names, readings }, cx, args) {
        let reach = || symbols::reach(names, cx, args.operand(0)?.symbol()?).ok();
        match {
            "isPcRelative" => reach()? == Reach::PcRelative,
            "isAbsolute" => reach()? == Reach::Absolute,
            "isLocalExec" => reach()? == Reach::Thread(TlsModel::LocalExec),
            "hasRelativeTables" => cx.setting(TABLE_KIND)? == "label-difference32",
            "hasShortTables" => cx.setting(TABLE_KIND)? == "custom32",
            "hasAddressTables" => cx.setting(TABLE_KIND).is_none_or(|kind| kind == "block-address"),
            // LLVM's C++ is known by its digest, as most of the records that hold it have no name.
            _, Some(0xcd7d_dd20_78ff_98c2) => readings.all_read_at_most(cx, args.inst(0)?, 16),
            _, Some(0x3aae_b8ee_f0d4_3eed) => readings.all_read_at_most(cx, args.inst(0)?, 32),
        }
    }

    #[inline(never)]
    complex(_, cx, operand, out) {
        match {
            // A vector length is an immediate where it is short or the greatest possible. Three in four
            // of LLVM's rules ask, and a sub-rule would double them whenever that table is linked.
            "renderVLOp" => {
                let constant = cx.constant(operand.reg()?).filter(|it| (-1..32).contains(it));
                out.push(constant.map_or(operand, Operand::Imm));
                Some(())
            },
        }
    }

    render(_, _cx, _args, _out) { match {} }

    #[inline(never)]
    act(Riscv64 { names, .. }, builder, args) {
        match {
            "buildConstant" => constants::build_integer(names, builder, args),
            "buildFloat" => constants::build_float(names, builder, args),
            "buildIndirectAddress" => symbols::build_indirect(names, builder, args),
            "buildFrameAddress" =>
                frame::build_frame_address(names, builder, args.reg(0)?, args.int(1)?),
            "buildReturnAddress" =>
                frame::build_return_address(names, builder, args.reg(0)?, args.int(1)?),
            "refuseVectors" => Err("the vector extension, V, is not covered".into()),
        }
    }

    fn admit(&self, table: &Table, host: &H) -> Result<(), Refusal> {
        // LLVM's translator gives an interrupt handler the return of an ordinary function.
        if host.setting("attribute.interrupt").is_some() {
            return Err("the attribute `interrupt` is not covered".into());
        }
        if is_rv32(table.target()) { RV32 } else { RV64 }.admit(table, host)
    }
}
