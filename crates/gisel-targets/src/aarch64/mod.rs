//! The hooks of AArch64: those of `tables/aarch64`, and some that LLVM's `AArch64.td` names.

mod addressing;
mod chains;
mod constants;
mod frame;
mod immediates;
mod lanes;
mod names;
mod operands;
mod symbols;

use crate::coverage::Coverage;
use crate::rendered;
use chains::Chain;
use gisel_vm::{Environment, Operand, Operands, Query, Refusal, SelectHost, Table, Target};
use lanes::Lanes;
use names::Names;
use operands::Change;

const SCALABLE: &str = "the scalable vectors of SVE and SME are not covered";

const COVERAGE: Coverage = Coverage {
    architectures: &["aarch64", "arm64"],
    conventions: &[
        "fastcc",
        "coldcc",
        "preserve_mostcc",
        "preserve_allcc",
        "preserve_nonecc",
        "aarch64_vector_pcs",
        "swiftcc",
    ],
    symbol_hook: "emitGlobalAddress",
};

#[derive(Debug)]
pub(crate) struct Aarch64 {
    names: Names,
}

impl Aarch64 {
    pub(crate) fn new(target: &Target) -> Aarch64 {
        Aarch64 { names: Names::new(target) }
    }
}

/// For a name such as `selectAddrModeXRO<32>` or `selectAddrModeUnscaled32`, the base-2 logarithm of
/// the number of bytes that are accessed.
fn scale_in(name: &str, prefix: &str) -> Option<u32> {
    let bits = name.strip_prefix(prefix)?.trim_matches(['<', '>']);
    (0..).zip(["8", "16", "32", "64", "128"]).find(|it| it.1 == bits).map(|it| it.0)
}

#[inline]
fn push_all(out: &mut Operands, fields: [i64; 2]) {
    fields.into_iter().for_each(|field| out.push(field));
}

fn float_field(operand: Operand) -> Option<i64> {
    let Operand::Float { bits, format } = operand else { return None };
    immediates::float(bits, format.bits())
}

gisel_vm::impl_hooks! {
    impl Hooks<H> for Aarch64 where [H: SelectHost + Environment];

    #[inline(never)]
    predicate(Aarch64 { names }, cx, args) {
        let ir = &**cx;
        match {
            "isCompareChain" => Chain::of(cx, args.reg(0)?).is_some(),
            "isPlainGotEntry" => symbols::is_plain_got_entry(ir, args.operand(0)?.symbol()?),
            "hasPlainAddresses" => symbols::check_module(ir).is_ok(),
            "hasPlainJumps" => symbols::check_jumps(ir).is_ok(),
            "isConstantVector" => constants::vector_bits(names, ir, args.inst(0)?).is_some(),
            "isZeroVector" => constants::splat(names, ir, args.reg(0)?)? == 0,
            "isScalable" => {
                let mut regs = ir.operands(args.inst(0)?).filter_map(Operand::reg);
                regs.any(|reg| ir.ty(reg).is_scalable())
            },
        }
    }

    // The first arm serves most loads and stores, and is inlined into the interpreter. The functions
    // that the other arms call are not, as the interpreter would spill registers for them.
    #[inline]
    complex(Aarch64 { names }, cx, operand, out) {
        let ir = &**cx;
        let (reg, integer) = (operand.reg(), || immediates::integer(ir, operand));
        match {
            name if let Some(scale) = scale_in(name, "selectAddrModeScaled") =>
                addressing::scaled(names, ir, reg?, scale, out),
            name if let Some(_scale) = scale_in(name, "selectAddrModeUnscaled") =>
                addressing::unscaled(ir, reg?, out),
            name if let Some(scale) = scale_in(name, "selectAddrModeWRO") =>
                addressing::word_indexed(names, ir, reg?, scale, out),
            name if let Some(scale) = scale_in(name, "selectAddrModeXRO") =>
                addressing::indexed(cx, reg?, scale, out),
            name if let Some(scale) = scale_in(name, "selectAddrModeAny") =>
                addressing::any(names, ir, reg?, scale, out),
            // Only LLVM's files name this one.
            name if let Some(scale) = scale_in(name, "selectAddrModeIndexed") =>
                addressing::unless_unscaled(names, ir, reg?, scale, out),
            "selectArithImmed" =>
                immediates::arithmetic(integer()?.0).map(|fields| push_all(out, fields)),
            "selectNegArithImmed" =>
                immediates::negated_arithmetic(integer()?.0).map(|fields| push_all(out, fields)),
            "selectLogicalImmed" => {
                let (value, bits) = integer()?;
                immediates::logical(value, bits).map(|field| out.push(field))
            },
            "selectFloatImmed" => float_field(operand).map(|field| out.push(field)),
            "selectArithShiftedRegister" => operands::shifted(names, cx, reg?, false, out),
            "selectLogicalShiftedRegister" => operands::shifted(names, cx, reg?, true, out),
            "selectArithExtendedRegister" => operands::extended(names, cx, reg?, out),
            "selectTestedBit<32>" => operands::tested_bit(names, cx, reg?, (32, false), out),
            "selectTestedBit<64>" => operands::tested_bit(names, cx, reg?, (64, false), out),
            "selectInvertedBit<32>" => operands::tested_bit(names, cx, reg?, (32, true), out),
            "selectInvertedBit<64>" => operands::tested_bit(names, cx, reg?, (64, true), out),
            "selectIncremented" => operands::before_change(names, ir, reg?, Change::Increment, out),
            "selectInverted" => operands::before_change(names, ir, reg?, Change::Invert, out),
            "selectNegated" => operands::before_change(names, ir, reg?, Change::Negate, out),
            "selectExtractHigh" => operands::whole_of_high_half(ir, reg?).map(|it| out.push(it)),
            "selectLaneShift" => {
                let by = constants::splat(names, ir, reg?)?;
                (by < ir.ty(reg?).element_bits().into()).then(|| out.push(by as i64))
            },
        }
    }

    #[inline(never)]
    render(_, cx, args, out) {
        // LLVM's renderers are given the constant's instruction, or a literal of the result.
        let constant = || args.inst(0).map_or(args.operand(0), |inst| cx.operand(inst, 1));
        match {
            "renderChainCondition" =>
                rendered(out, chains::condition(&**cx, args.reg(0)?, args.int(1)? != 0)?),
            // Only LLVM's files name the rest.
            "renderLogicalImm32" => rendered(out, immediates::logical(constant()?.imm()?, 32)?),
            "renderLogicalImm64" => rendered(out, immediates::logical(constant()?.imm()?, 64)?),
            "renderFPImm16" | "renderFPImm32" | "renderFPImm64" =>
                rendered(out, float_field(constant()?)?),
            "renderTruncImm" => rendered(out, constant()?.imm()?),
        }
    }

    #[inline(never)]
    act(Aarch64 { names }, builder, args) {
        match {
            "emitCompareChain" => Chain::of(&builder.context(), args.reg(0)?)?.emit(names, builder),
            "emitGlobalAddress" =>
                symbols::emit_address(names, builder, args.reg(0)?, args.operand(1)?.symbol()?),
            "emitPoolLoad" => {
                let (result, value) = (args.reg(0)?, args.operand(1)?);
                let ty = builder.ty(result);
                constants::emit_pool_load(names, builder, result, ty, &[value])
            },
            "emitConstantVector" => {
                let bits = constants::vector_bits(names, &**builder, args.inst(0)?)?;
                let result = builder.reg(args.inst(0)?, 0)?;
                let full = builder.ty(result).bits() == 128;
                constants::emit_vector(names, builder, result, bits, full)
            },
            "emitJoin" => Lanes { names, builder }.join(args.inst(0)?),
            "emitSplit" => Lanes { names, builder }.split(args.inst(0)?),
            "emitShuffle" => Lanes { names, builder }.shuffle(args.inst(0)?),
            "emitVaStart" => frame::emit_va_start(names, builder, args.inst(0)?),
            "emitFrameAddress" =>
                frame::emit_frame_address(names, builder, args.reg(0)?, args.int(1)?),
            "emitReturnAddress" =>
                frame::emit_return_address(names, builder, args.reg(0)?, args.int(1)?),
            "emitZero" => constants::emit_zero(names, builder, args.reg(0)?),
            "refuseAddress" => Err(symbols::check_module(&**builder).err()?),
            "refuseJump" => Err(symbols::check_jumps(&**builder).err()?),
            "refuseScalable" => Err(SCALABLE.into()),
            "refuseStrictAlign" => Err("the feature strict-align is not covered".into()),
            "refuseSigned" => Err("pointer authentication is not covered".into()),
        }
    }

    fn admit(&self, table: &Table, host: &H) -> Result<(), Refusal> {
        COVERAGE.admit(table, host)
    }
}
