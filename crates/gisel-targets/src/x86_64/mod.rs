//! The hooks of x86-64.

mod address;
mod costs;
#[cfg(feature = "emit")]
mod encoder;
mod names;
mod shuffles;
mod symbols;
mod vectors;

use crate::{TargetCode, coverage::Coverage, subtarget::Architecture};
use address::Matcher;
use alloc::{boxed::Box, format};
use gisel_combine::Lowering;
use gisel_vm::{Environment, Ir, Opcode, Refusal, Reg, SelectHost, Table, Target};
use names::Names;
use symbols::Addresses;
use vectors::Vectors;
#[cfg(feature = "emit")]
use {
    gisel_emit::{EmitError, Emitter},
    gisel_vm::Features,
};

const COVERAGE: Coverage = Coverage {
    architectures: &["x86_64", "amd64"],
    pointer_bits: 64,
    conventions: &["fastcc", "coldcc", "x86_64_sysvcc"],
    symbol_hook: "buildFarAddress",
};

/// The starts of the items of `target-features` that ask for other code than the rules give.
const UNCOVERED_FEATURES: [&str; 7] =
    ["-sse2", "+soft-float", "+retpoline", "+lvi-", "+seses", "+harden-sls-", "+tagged-globals"];

/// The value of the module flag `Code Model`.
const SMALL: &str = "1";

#[derive(Debug)]
pub(crate) struct X86_64 {
    names: Names,
}

impl X86_64 {
    pub(crate) fn new(target: &Target) -> X86_64 {
        X86_64 { names: Names::new(target) }
    }
}

impl TargetCode for X86_64 {
    const ARCHITECTURES: &[Architecture] = &[Architecture {
        names: COVERAGE.architectures,
        target: "X86_64",
        pointer_bits: COVERAGE.pointer_bits,
        processor: "x86-64",
        implied: "+sse2",
        baseline: "",
    }];

    fn lowering(_: &Target, has: &dyn Fn(&str) -> bool) -> Box<dyn Lowering> {
        Box::new(costs::Costs::new(has))
    }

    #[cfg(feature = "emit")]
    fn emitter(table: &Table, features: &Features) -> Result<Emitter, EmitError> {
        Emitter::with_encoder(table, features, |names| {
            encoder::encoder(table.target(), names).map(Some)
        })
    }

    #[cfg(all(feature = "emit", target_arch = "x86_64"))]
    fn host() -> Option<crate::emitter::Host> {
        use std::arch::is_x86_feature_detected as has;
        let features = [
            ("sse4.1", has!("sse4.1")),
            ("sse4.2", has!("sse4.2")),
            ("popcnt", has!("popcnt")),
            ("lzcnt", has!("lzcnt")),
            ("bmi", has!("bmi1")),
            ("bmi2", has!("bmi2")),
            ("cx16", has!("cmpxchg16b")),
        ];
        Some(crate::emitter::Host { elf_machine: 62, features: features.into() })
    }
}

/// Whether every rule for the definition of `value`, which has 32 bits, ends in an instruction that
/// writes those 32 bits of a general register. The others may select a copy.
fn is_written_as_dword(ir: &impl Ir, value: Reg) -> bool {
    use Opcode as O;
    ir.def(value).is_some_and(|def| {
        matches!(
            ir.opcode(def),
            O::G_ADD
                | O::G_SUB
                | O::G_MUL
                | O::G_AND
                | O::G_OR
                | O::G_XOR
                | O::G_SHL
                | O::G_LSHR
                | O::G_ASHR
                | O::G_ROTL
                | O::G_ROTR
                | O::G_SELECT
                | O::G_LOAD
                | O::G_ZEXTLOAD
                | O::G_SEXTLOAD
                | O::G_ZEXT
                | O::G_SEXT
                | O::G_BSWAP
        )
    })
}

gisel_vm::impl_hooks! {
    impl Hooks<H> for X86_64 where [H: SelectHost + Environment];

    #[inline(never)]
    predicate(_, cx, args) {
        match {
            "isNear" => symbols::is_near(&**cx, args.operand(0)?.symbol()?),
            "isWrittenAsDword" => is_written_as_dword(&**cx, args.reg(0)?),
        }
    }

    #[inline(never)]
    complex(X86_64 { names }, cx, operand, out) {
        match {
            "matchAddress" => {
                let operands = Matcher { names, cx }.of_pointer(operand.reg()?)?;
                operands.into_iter().for_each(|operand| out.push(operand));
                Some(())
            },
        }
    }

    #[inline(never)]
    render(X86_64 { names }, cx, args, out) {
        match {
            "renderPointerSum" => {
                let operands = Matcher { names, cx }.of_sum(args.reg(0)?)?;
                operands.into_iter().for_each(|operand| out.push(operand));
                Ok(())
            },
        }
    }

    #[inline(never)]
    act(X86_64 { names }, builder, args) {
        match {
            "buildFarAddress" =>
                Addresses { names, builder }.far(args.reg(0)?, args.operand(1)?.symbol()?),
            "buildFrameAddress" => Addresses { names, builder }.frame(args.reg(0)?, args.int(1)?),
            "buildReturnAddress" =>
                Addresses { names, builder }.return_address(args.reg(0)?, args.int(1)?),
            "loadFloat" => {
                let ty = builder.ty(args.reg(0)?);
                Vectors { names, builder }.load(args.reg(0)?, ty, &[args.operand(1)?])
            },
            "buildVector" => Vectors { names, builder }.build(args.inst(0)?),
            "buildShuffle" => Vectors { names, builder }.shuffle(args.inst(0)?),
        }
    }

    fn admit(&self, table: &Table, host: &H) -> Result<(), Refusal> {
        let mut features = host.attribute("target-features").unwrap_or("").split(',');
        if let Some(item) = features.find(|it| *it == "-sse" || UNCOVERED_FEATURES.iter().any(|x| it.starts_with(x))) {
            return Err(format!("the feature {item} is not covered").into());
        }
        let widest = host.attribute("min-legal-vector-width").and_then(|bits| bits.parse().ok());
        let has_avx = |avx| crate::subtarget::function_features(host, table.target()).contains(avx);
        if widest > Some(128_u32) && table.target().feature("avx").is_some_and(has_avx) {
            return Err("passing a vector of over 128 bits with AVX is not covered".into());
        }
        if host.setting("module.Code Model").is_some_and(|model| model != SMALL) {
            return Err("only the small code model is covered".into());
        }
        COVERAGE.admit(table, host)
    }
}
