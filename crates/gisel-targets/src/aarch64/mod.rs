//! The hooks of AArch64 that no sub-rule can stand for. `tables/aarch64/hooks.td` has the others.

mod chains;
mod constants;
mod costs;
mod frame;
mod immediates;
mod lanes;
mod names;
mod symbols;

use crate::{TargetCode, coverage::Coverage, subtarget::Architecture};
use alloc::boxed::Box;
use chains::Chain;
use gisel_combine::Lowering;
use gisel_vm::{Args, Environment, Operand, Query, Refusal, SelectHost, Symbol, Table, Target};
use lanes::Lanes;
use names::Names;
#[cfg(feature = "emit")]
use {
    gisel_emit::{EmitError, Emitter},
    gisel_vm::Features,
};

const SCALABLE: &str = "the scalable vectors of SVE and SME are not covered";

const COVERAGE: Coverage = Coverage {
    architectures: &["aarch64", "arm64"],
    pointer_bits: 64,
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

impl TargetCode for Aarch64 {
    const ARCHITECTURES: &[Architecture] = &[Architecture {
        names: COVERAGE.architectures,
        target: "AArch64",
        pointer_bits: COVERAGE.pointer_bits,
        processor: "generic",
        implied: "",
        baseline: "+v8a,+fp-armv8,+neon",
    }];

    const SIZES_CALL_FRAMES: bool = true;

    fn lowering(_: &Target, has: &dyn Fn(&str) -> bool) -> Box<dyn Lowering> {
        Box::new(costs::Costs::new(has))
    }

    #[cfg(feature = "emit")]
    fn emitter(table: &Table, features: &Features) -> Result<Emitter, EmitError> {
        // The rules and the convention take the vector registers for granted.
        if table.target().feature("neon").is_some_and(|neon| !features.contains(neon)) {
            return Err(EmitError::Feature("-neon".into()));
        }
        Emitter::new(table, features)
    }

    #[cfg(all(feature = "emit", target_arch = "aarch64"))]
    fn host() -> Option<crate::emitter::Host> {
        let features = [("lse", std::arch::is_aarch64_feature_detected!("lse"))];
        Some(crate::emitter::Host { elf_machine: 183, features: features.into() })
    }
}

/// A hook's second argument: a number, or the operand of a `G_CONSTANT`.
fn offset_in(args: &Args) -> Option<i64> {
    args.int(1).or_else(|| args.operand(1)?.imm())
}

gisel_vm::impl_hooks! {
    impl Hooks<H> for Aarch64 where [H: SelectHost + Environment];

    #[inline(never)]
    predicate(Aarch64 { names }, cx, args) {
        let ir = &**cx;
        match {
            "isCompareChain" => Chain::of(cx, args.reg(0)?).is_some(),
            "isPlainGotEntry" => symbols::is_plain_got_entry(ir, args.operand(0)?.symbol()?),
            // The tag of a global is only in the global offset table.
            "isNearSymbol" => {
                let (symbol, offset) = (args.operand(0)?.symbol()?, offset_in(args)?);
                !names.tagged_globals.is_in(cx.features())
                    && symbols::is_near(ir, symbol, offset, args.int(2)?)
            },
            "isAlignedSymbol" => symbols::is_aligned(ir, args.operand(0)?.symbol()?, args.int(1)?),
            "hasPlainAddresses" => symbols::check_module(ir).is_ok(),
            "hasPlainJumps" => symbols::check_jumps(ir).is_ok(),
            "isConstantVector" => constants::vector_bits(names, ir, args.inst(0)?).is_some(),
            "isScalable" => {
                let mut regs = ir.operands(args.inst(0)?).filter_map(Operand::reg);
                regs.any(|reg| ir.ty(reg).is_scalable())
            },
        }
    }

    complex(_, _cx, _operand, _out) { match {} }

    #[inline(never)]
    render(Aarch64 { names }, cx, args, out) {
        let mut displaced = |flags| {
            let symbol = args.operand(0)?.symbol()?;
            let offset = symbol.offset.wrapping_add(offset_in(args)?);
            out.push(Symbol { offset, flags, ..symbol });
            Some(())
        };
        match {
            "renderPage" => Ok(displaced(names.page.found()?)?),
            "renderInPage" => Ok(displaced(names.in_page.found()?)?),
            "renderChainCondition" => {
                out.push(chains::condition(&**cx, args.reg(0)?, args.int(1)? != 0)?);
                Ok(())
            },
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
