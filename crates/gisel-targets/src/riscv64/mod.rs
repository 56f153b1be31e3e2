//! The hooks of RISC-V: those of `tables/riscv64`, and those that LLVM's `RISCVGISel.td` names.

mod constants;
mod names;
mod operands;
mod sequence;
mod symbols;
mod users;

use crate::coverage::Coverage;
use crate::rendered;
use gisel_vm::{Environment, Query, Refusal, SelectHost, Table, Target, TlsModel};
use names::Names;
use symbols::Reach;
use users::Readings;

const COVERAGE: Coverage = Coverage {
    architectures: &["riscv64"],
    conventions: &["fastcc", "coldcc", "preserve_mostcc"],
    symbol_hook: "buildIndirectAddress",
};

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

gisel_vm::impl_hooks! {
    impl Hooks<H> for Riscv64 where [H: SelectHost + Environment];

    #[inline(never)]
    predicate(Riscv64 { names, readings }, cx, args) {
        let reach = || symbols::reach(names, cx, args.operand(0)?.symbol()?).ok();
        match {
            "isPcRelative" => reach()? == Reach::PcRelative,
            "isAbsolute" => reach()? == Reach::Absolute,
            "isLocalExec" => reach()? == Reach::Thread(TlsModel::LocalExec),
            // LLVM's C++ is known by its digest, as most of the records that hold it have no name.
            _, Some(0xea4a_8812_22a2_b6fe) => cx.use_count(cx.reg(args.inst(0)?, 0)?) == 1,
            _, Some(0xcd7d_dd20_78ff_98c2) => readings.all_read_at_most(cx, args.inst(0)?, 16),
            _, Some(0x3aae_b8ee_f0d4_3eed) => readings.all_read_at_most(cx, args.inst(0)?, 32),
            _, Some(0x6d92_6bf3_3314_0361) => {
                let constant = args.operand(2)?.reg().and_then(|reg| cx.constant(reg));
                !constant.is_some_and(operands::is_simm12)
            },
            // These are getters of the subtarget that the records do not spell out.
            _, Some(0x60a8_476f_b34c_157f) => names.zvfh.is_in(cx.features()),
            _, Some(0xde93_9b38_f5d7_b12c) => names.zve64d.is_in(cx.features()),
            _, Some(0xaa60_82c0_f03d_0487) => names.v.is_in(cx.features()),
            _, Some(0x0c6b_9b51_8958_43dc) => names.xmipscmov.is_in(cx.features()),
        }
    }

    #[inline(never)]
    complex(Riscv64 { names, .. }, cx, operand, out) {
        let (ir, reg) = (&**cx, operand.reg()?);
        match {
            // A shift of RV32 reads five bits, so keeping six is right there too.
            "shiftAmount64" | "selectShiftMaskXLen" => operands::shift_amount(names, cx, reg, 6, out),
            "shiftAmount32" | "selectShiftMask32" => operands::shift_amount(names, cx, reg, 5, out),
            // Only LLVM's files name the rest.
            "selectAddrRegImm" => operands::address(ir, reg, out),
            "renderVLOp" => operands::vector_length(ir, reg, out),
            "selectSExtBits<32>" => operands::sign_extended(ir, reg, 32).map(|low| out.push(low)),
            "selectZExtBits<8>" => operands::zero_extended(ir, reg, 8).map(|low| out.push(low)),
            "selectZExtBits<16>" => operands::zero_extended(ir, reg, 16).map(|low| out.push(low)),
            "selectZExtBits<32>" => operands::zero_extended(ir, reg, 32).map(|low| out.push(low)),
            "selectSHXADDOp<1>" => operands::scaled_index(names, ir, reg, 1, out),
            "selectSHXADDOp<2>" => operands::scaled_index(names, ir, reg, 2, out),
            "selectSHXADDOp<3>" => operands::scaled_index(names, ir, reg, 3, out),
            "selectSHXADD_UWOp<1>" => operands::scaled_word_index(names, ir, reg, 1, out),
            "selectSHXADD_UWOp<2>" => operands::scaled_word_index(names, ir, reg, 2, out),
            "selectSHXADD_UWOp<3>" => operands::scaled_word_index(names, ir, reg, 3, out),
        }
    }

    #[inline(never)]
    render(_, cx, args, out) {
        let input = cx.operand(args.inst(0)?, 1)?;
        match {
            "renderFrameIndex" => rendered(out, input.symbol().map(|_| input)?),
            "renderImmPlus1" => rendered(out, input.imm()?.wrapping_add(1)),
        }
    }

    #[inline(never)]
    act(Riscv64 { names, .. }, builder, args) {
        match {
            "buildConstant" => constants::build_integer(names, builder, args),
            "buildFloat" => constants::build_float(names, builder, args),
            "buildIndirectAddress" => symbols::build_indirect(names, builder, args),
            "refuseVectors" => Err("the vector extension, V, is not covered".into()),
        }
    }

    fn admit(&self, table: &Table, host: &H) -> Result<(), Refusal> {
        // LLVM's translator gives an interrupt handler the return of an ordinary function.
        if host.setting("attribute.interrupt").is_some() {
            return Err("the attribute `interrupt` is not covered".into());
        }
        COVERAGE.admit(table, host)
    }
}
