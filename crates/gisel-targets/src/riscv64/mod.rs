//! The hooks of RISC-V: those of `tables/riscv64`, and those that LLVM's `RISCVGISel.td` names.

mod constants;
mod names;
mod operands;
mod sequence;
mod symbols;
mod users;

use crate::coverage::Coverage;
use crate::names::place;
use alloc::vec::Vec;
use gisel_vm::{
    Args, Bind, Builder, Context, Environment, Feature, HookDecl, HookKind, Hooks, Operand,
    Operands, Query, Refusal, SelectHost, Table, Target, TlsModel,
};
use names::Names;
use symbols::Reach;

gisel_vm::bytecode::branching_enum! {
    #[derive(Clone, Copy)]
    enum Predicate: u8 {
        Reached(Reach),
        HasOneUse,
        UsersReadAtMost(u32),
        SecondIsNoSimm12,
        Feature(&'static str),
    }
}

gisel_vm::bytecode::branching_enum! {
    #[derive(Clone, Copy)]
    enum Complex: u8 {
        ShiftAmount(u32),
        Address,
        VectorLength,
        SignExtended(u32),
        ZeroExtended(u32),
        ScaledIndex(u32),
        ScaledWordIndex(u32),
    }
}

#[derive(Clone, Copy)]
enum Renderer {
    FrameObject,
    OneMore,
}

#[derive(Clone, Copy)]
enum Action {
    Integer,
    Float,
    IndirectAddress,
    RefuseVectors,
}

// A hook's number is its place in the list of its kind.

/// What a predicate is known by.
#[derive(PartialEq)]
enum Key<'a> {
    Name(&'a str),
    /// The digest of LLVM's C++. Most of the records that hold it have no name.
    Code(u64),
}

const PREDICATES: &[(Key<'_>, Predicate)] = &[
    (Key::Name("isPcRelative"), Predicate::Reached(Reach::PcRelative)),
    (Key::Name("isAbsolute"), Predicate::Reached(Reach::Absolute)),
    (Key::Name("isLocalExec"), Predicate::Reached(Reach::Thread(TlsModel::LocalExec))),
    (Key::Code(0xea4a_8812_22a2_b6fe), Predicate::HasOneUse),
    (Key::Code(0xcd7d_dd20_78ff_98c2), Predicate::UsersReadAtMost(16)),
    (Key::Code(0x3aae_b8ee_f0d4_3eed), Predicate::UsersReadAtMost(32)),
    (Key::Code(0x6d92_6bf3_3314_0361), Predicate::SecondIsNoSimm12),
    // Getters of the subtarget that the records do not spell out.
    (Key::Code(0x60a8_476f_b34c_157f), Predicate::Feature("zvfh")),
    (Key::Code(0xde93_9b38_f5d7_b12c), Predicate::Feature("zve64d")),
    (Key::Code(0xaa60_82c0_f03d_0487), Predicate::Feature("v")),
    (Key::Code(0x0c6b_9b51_8958_43dc), Predicate::Feature("xmipscmov")),
];

const COMPLEXES: &[(&str, Complex)] = &[
    ("shiftAmount64", Complex::ShiftAmount(6)),
    ("shiftAmount32", Complex::ShiftAmount(5)),
    // LLVM's. A shift of RV32 reads five bits, so keeping six is right there too.
    ("selectShiftMaskXLen", Complex::ShiftAmount(6)),
    ("selectShiftMask32", Complex::ShiftAmount(5)),
    ("selectAddrRegImm", Complex::Address),
    ("renderVLOp", Complex::VectorLength),
    ("selectSExtBits<32>", Complex::SignExtended(32)),
    ("selectZExtBits<8>", Complex::ZeroExtended(8)),
    ("selectZExtBits<16>", Complex::ZeroExtended(16)),
    ("selectZExtBits<32>", Complex::ZeroExtended(32)),
    ("selectSHXADDOp<1>", Complex::ScaledIndex(1)),
    ("selectSHXADDOp<2>", Complex::ScaledIndex(2)),
    ("selectSHXADDOp<3>", Complex::ScaledIndex(3)),
    ("selectSHXADD_UWOp<1>", Complex::ScaledWordIndex(1)),
    ("selectSHXADD_UWOp<2>", Complex::ScaledWordIndex(2)),
    ("selectSHXADD_UWOp<3>", Complex::ScaledWordIndex(3)),
];

const RENDERERS: &[(&str, Renderer)] =
    &[("renderFrameIndex", Renderer::FrameObject), ("renderImmPlus1", Renderer::OneMore)];

const ACTIONS: &[(&str, Action)] = &[
    ("buildConstant", Action::Integer),
    ("buildFloat", Action::Float),
    ("buildIndirectAddress", Action::IndirectAddress),
    ("refuseVectors", Action::RefuseVectors),
];

const COVERAGE: Coverage = Coverage {
    architectures: &["riscv64"],
    conventions: &["fastcc", "coldcc", "preserve_mostcc"],
    symbol_hook: "buildIndirectAddress",
};

const UNKNOWN: &str = "the hook is not one of RISC-V's";

#[derive(Debug)]
pub(crate) struct Riscv64 {
    names: Names,
    readings: users::Readings,

    /// For each predicate, the feature that it asks about.
    features: Vec<Option<Feature>>,
}

impl Riscv64 {
    pub(crate) fn new(target: &Target) -> Riscv64 {
        let features = PREDICATES.iter().map(|(_, predicate)| match predicate {
            Predicate::Feature(name) => target.feature(name),
            _ => None,
        });
        Riscv64 {
            names: Names::new(target),
            readings: users::Readings::new(target),
            features: features.collect(),
        }
    }

    #[inline]
    fn holds<H: SelectHost + Environment>(
        &self,
        hook: usize,
        cx: &Context<'_, H>,
        args: &Args,
    ) -> Option<bool> {
        Some(match PREDICATES.get(hook)?.1 {
            Predicate::Reached(way) => {
                symbols::reach(&self.names, cx, args.operand(0)?.symbol()?) == Ok(way)
            }
            Predicate::HasOneUse => cx.use_count(cx.reg(args.inst(0)?, 0)?) == 1,
            Predicate::UsersReadAtMost(bits) => {
                self.readings.all_read_at_most(cx, args.inst(0)?, bits)
            }
            Predicate::SecondIsNoSimm12 => {
                let constant = args.operand(2)?.reg().and_then(|reg| cx.constant(reg));
                !constant.is_some_and(operands::is_simm12)
            }
            Predicate::Feature(_) => cx.features().contains((*self.features.get(hook)?)?),
        })
    }
}

impl Bind for Riscv64 {
    fn bind(&self, decl: &HookDecl) -> Option<u32> {
        let name = decl.name.as_str();
        match (decl.kind, decl.digest) {
            (HookKind::Predicate, Some(digest)) => place(PREDICATES, Key::Code(digest)),
            (HookKind::Predicate, None) => place(PREDICATES, Key::Name(name)),
            (HookKind::Complex, None) => place(COMPLEXES, name),
            (HookKind::Renderer, None) => place(RENDERERS, name),
            (HookKind::Action, None) => place(ACTIONS, name),
            _ => None,
        }
    }
}

impl<H: SelectHost + Environment> Hooks<H> for Riscv64 {
    fn admit(&self, table: &Table, host: &H) -> Result<(), Refusal> {
        // LLVM's translator has given it the return of an ordinary function.
        if host.setting("attribute.interrupt").is_some() {
            return Err("the attribute `interrupt` is not covered".into());
        }
        COVERAGE.admit(table, host)
    }

    #[inline]
    fn predicate(&self, hook: u32, cx: &Context<'_, H>, args: &Args) -> bool {
        self.holds(hook as usize, cx, args) == Some(true)
    }

    fn complex(
        &self,
        hook: u32,
        cx: &Context<'_, H>,
        operand: Operand,
        out: &mut Operands,
    ) -> Option<()> {
        let (names, ir, reg) = (&self.names, &**cx, operand.reg()?);
        match COMPLEXES.get(hook as usize)?.1 {
            Complex::ShiftAmount(bits) => operands::shift_amount(names, cx, reg, bits, out),
            Complex::Address => operands::address(ir, reg, out),
            Complex::VectorLength => operands::vector_length(ir, reg, out),
            Complex::SignExtended(bits) => {
                operands::sign_extended(ir, reg, bits).map(|low| out.push(low))
            }
            Complex::ZeroExtended(bits) => {
                operands::zero_extended(ir, reg, bits).map(|low| out.push(low))
            }
            Complex::ScaledIndex(scale) => operands::scaled_index(names, ir, reg, scale, out),
            Complex::ScaledWordIndex(scale) => {
                operands::scaled_word_index(names, ir, reg, scale, out)
            }
        }
    }

    fn render(
        &self,
        hook: u32,
        cx: &Context<'_, H>,
        args: &Args,
        out: &mut Operands,
    ) -> Result<(), Refusal> {
        let input = args.inst(0).and_then(|inst| cx.operand(inst, 1));
        let rendered = match RENDERERS.get(hook as usize).ok_or(UNKNOWN)?.1 {
            Renderer::FrameObject => input.filter(|input| input.symbol().is_some()),
            Renderer::OneMore => {
                input.and_then(Operand::imm).map(|value| value.wrapping_add(1).into())
            }
        };
        out.push(rendered.ok_or("the renderer is given the wrong kind of instruction")?);
        Ok(())
    }

    fn act(&self, hook: u32, builder: &mut Builder<'_, H>, args: &Args) -> Result<(), Refusal> {
        match ACTIONS.get(hook as usize).ok_or(UNKNOWN)?.1 {
            Action::Integer => constants::build_integer(&self.names, builder, args),
            Action::Float => constants::build_float(&self.names, builder, args),
            Action::RefuseVectors => Err("the vector extension, V, is not covered".into()),
            Action::IndirectAddress => symbols::build_indirect(&self.names, builder, args),
        }
    }
}
