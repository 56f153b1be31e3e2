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
use crate::names::place;
use alloc::boxed::Box;
use chains::Chain;
use gisel_vm::{
    Args, Bind, Builder, Context, Environment, HookDecl, HookKind, Hooks, Ir, Operand, Operands,
    Query, Refusal, SelectHost, Table, Target,
};
use lanes::Lanes;
use names::Names;
use operands::Change;

#[derive(Clone, Copy)]
enum Predicate {
    CompareChain,
    PlainGotEntry,
    PlainAddresses,
    PlainJumps,
    ConstantVector,
    ZeroVector,
    Scalable,
}

gisel_vm::bytecode::branching_enum! {
    #[derive(Clone, Copy)]
    enum Complex: u8 {
        Arithmetic,
        NegatedArithmetic,
        Logical,
        Float,
        Shifted { may_rotate: bool },
        Extended,
        TestedBit(u32, bool),
        Changed(Change),
        HighHalf,
        LaneShift,
        Address(Mode),
    }
}

#[derive(Clone, Copy)]
enum Mode {
    Scaled,
    Unscaled,
    WordIndexed,
    Indexed,
    Any,
    UnlessUnscaled,
}

#[derive(Clone, Copy)]
enum Renderer {
    ChainCondition,
    Logical(u32),
    Float,
    Constant,
}

#[derive(Clone, Copy)]
enum Action {
    CompareChain,
    GlobalAddress,
    PoolLoad,
    ConstantVector,
    Join,
    Split,
    Shuffle,
    VaStart,
    FrameAddress,
    ReturnAddress,
    Zero,
    RefuseAddress,
    RefuseJump,
    Refuse(&'static str),
}

// A hook's number is its place in the list of its kind. That of an address also has, from this
// bit up, the scale of the access, whose width in bits ends the hook's name.
const SCALE_BIT: u32 = 8;

const PREDICATES: &[(&str, Predicate)] = &[
    ("isCompareChain", Predicate::CompareChain),
    ("isPlainGotEntry", Predicate::PlainGotEntry),
    ("hasPlainAddresses", Predicate::PlainAddresses),
    ("hasPlainJumps", Predicate::PlainJumps),
    ("isConstantVector", Predicate::ConstantVector),
    ("isZeroVector", Predicate::ZeroVector),
    ("isScalable", Predicate::Scalable),
];

const COMPLEXES: &[(&str, Complex)] = &[
    ("selectArithImmed", Complex::Arithmetic),
    ("selectNegArithImmed", Complex::NegatedArithmetic),
    ("selectLogicalImmed", Complex::Logical),
    ("selectFloatImmed", Complex::Float),
    ("selectArithShiftedRegister", Complex::Shifted { may_rotate: false }),
    ("selectLogicalShiftedRegister", Complex::Shifted { may_rotate: true }),
    ("selectArithExtendedRegister", Complex::Extended),
    ("selectTestedBit<32>", Complex::TestedBit(32, false)),
    ("selectTestedBit<64>", Complex::TestedBit(64, false)),
    ("selectInvertedBit<32>", Complex::TestedBit(32, true)),
    ("selectInvertedBit<64>", Complex::TestedBit(64, true)),
    ("selectIncremented", Complex::Changed(Change::Increment)),
    ("selectInverted", Complex::Changed(Change::Invert)),
    ("selectNegated", Complex::Changed(Change::Negate)),
    ("selectExtractHigh", Complex::HighHalf),
    ("selectLaneShift", Complex::LaneShift),
    ("selectAddrModeScaled", Complex::Address(Mode::Scaled)),
    ("selectAddrModeUnscaled", Complex::Address(Mode::Unscaled)),
    ("selectAddrModeWRO", Complex::Address(Mode::WordIndexed)),
    ("selectAddrModeXRO", Complex::Address(Mode::Indexed)),
    ("selectAddrModeAny", Complex::Address(Mode::Any)),
    // LLVM's alone.
    ("selectAddrModeIndexed", Complex::Address(Mode::UnlessUnscaled)),
];

const RENDERERS: &[(&str, Renderer)] = &[
    ("renderChainCondition", Renderer::ChainCondition),
    // LLVM's alone.
    ("renderLogicalImm32", Renderer::Logical(32)),
    ("renderLogicalImm64", Renderer::Logical(64)),
    ("renderFPImm16", Renderer::Float),
    ("renderFPImm32", Renderer::Float),
    ("renderFPImm64", Renderer::Float),
    ("renderTruncImm", Renderer::Constant),
];

const SCALABLE: &str = "the scalable vectors of SVE and SME are not covered";

const ACTIONS: &[(&str, Action)] = &[
    ("emitCompareChain", Action::CompareChain),
    ("emitGlobalAddress", Action::GlobalAddress),
    ("emitPoolLoad", Action::PoolLoad),
    ("emitConstantVector", Action::ConstantVector),
    ("emitJoin", Action::Join),
    ("emitSplit", Action::Split),
    ("emitShuffle", Action::Shuffle),
    ("emitVaStart", Action::VaStart),
    ("emitFrameAddress", Action::FrameAddress),
    ("emitReturnAddress", Action::ReturnAddress),
    ("emitZero", Action::Zero),
    ("refuseAddress", Action::RefuseAddress),
    ("refuseJump", Action::RefuseJump),
    ("refuseScalable", Action::Refuse(SCALABLE)),
    ("refuseStrictAlign", Action::Refuse("the feature strict-align is not covered")),
    ("refuseSigned", Action::Refuse("pointer authentication is not covered")),
];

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

const WRONG_ARGUMENTS: &str = "the rule gives the hook arguments that it does not take";

#[derive(Debug)]
pub(crate) struct Aarch64 {
    names: Box<Names>,
}

impl Aarch64 {
    pub(crate) fn new(target: &Target) -> Aarch64 {
        Aarch64 { names: Box::new(Names::new(target)) }
    }
}

/// The number of a hook such as `selectAddrModeXRO<32>` or `selectAddrModeUnscaled32`.
fn address_hook(name: &str) -> Option<u32> {
    let (mode, bits) = name.split_at(name.find(|c: char| !c.is_ascii_alphabetic())?);
    let scale = (0..).zip(["8", "16", "32", "64", "128"]);
    let (scale, _) =
        scale.into_iter().find(|&(_, width)| width == bits.trim_matches(['<', '>']))?;
    Some(place(COMPLEXES, mode)? | scale << SCALE_BIT)
}

impl Bind for Aarch64 {
    fn bind(&self, decl: &HookDecl) -> Option<u32> {
        let name = decl.name.as_str();
        match (decl.kind, decl.digest) {
            (HookKind::Predicate, None) => place(PREDICATES, name),
            (HookKind::Complex, None) if name.starts_with("selectAddrMode") => address_hook(name),
            (HookKind::Complex, None) => place(COMPLEXES, name),
            (HookKind::Renderer, None) => place(RENDERERS, name),
            (HookKind::Action, None) => place(ACTIONS, name),
            _ => None,
        }
    }
}

fn float_field(operand: Operand) -> Option<i64> {
    let Operand::Float { bits, format } = operand else { return None };
    immediates::float(bits, format.bits())
}

impl Aarch64 {
    fn holds<H: Ir + Environment>(
        &self,
        predicate: Predicate,
        cx: &Context<'_, H>,
        args: &Args,
    ) -> Option<bool> {
        let (names, ir) = (&*self.names, &**cx);
        Some(match predicate {
            Predicate::CompareChain => Chain::of(cx, args.reg(0)?).is_some(),
            Predicate::PlainGotEntry => symbols::is_plain_got_entry(ir, args.operand(0)?.symbol()?),
            Predicate::PlainAddresses => symbols::check_module(ir).is_ok(),
            Predicate::PlainJumps => symbols::check_jumps(ir).is_ok(),
            Predicate::ConstantVector => constants::vector_bits(names, ir, args.inst(0)?).is_some(),
            Predicate::ZeroVector => constants::splat(names, ir, args.reg(0)?)? == 0,
            Predicate::Scalable => {
                let mut regs = ir.operands(args.inst(0)?).filter_map(Operand::reg);
                regs.any(|reg| ir.ty(reg).is_scalable())
            }
        })
    }

    #[inline(never)]
    fn yield_operands<H: Ir + Environment>(
        &self,
        complex: Complex,
        scale: u32,
        cx: &Context<'_, H>,
        operand: Operand,
        out: &mut Operands,
    ) -> Option<()> {
        let (names, ir) = (&*self.names, &**cx);
        let integer = || immediates::integer(ir, operand);
        match complex {
            Complex::Address(mode) => {
                let address = operand.reg()?;
                return match mode {
                    Mode::Scaled => addressing::scaled(names, ir, address, scale, out),
                    Mode::Unscaled => addressing::unscaled(ir, address, out),
                    Mode::WordIndexed => addressing::word_indexed(names, ir, address, scale, out),
                    Mode::Indexed => addressing::indexed(cx, address, scale, out),
                    Mode::Any => addressing::any(names, ir, address, scale, out),
                    Mode::UnlessUnscaled => {
                        addressing::unless_unscaled(names, ir, address, scale, out)
                    }
                };
            }
            Complex::Arithmetic => {
                immediates::arithmetic(integer()?.0)?.into_iter().for_each(|field| out.push(field));
            }
            Complex::NegatedArithmetic => {
                let fields = immediates::negated_arithmetic(integer()?.0)?;
                fields.into_iter().for_each(|field| out.push(field));
            }
            Complex::Logical => {
                let (value, bits) = integer()?;
                out.push(immediates::logical(value, bits)?);
            }
            Complex::Float => out.push(float_field(operand)?),
            Complex::Shifted { may_rotate } => {
                operands::shifted(names, cx, operand.reg()?, may_rotate, out)?;
            }
            Complex::Extended => operands::extended(names, cx, operand.reg()?, out)?,
            Complex::TestedBit(width, inverted) => {
                operands::tested_bit(names, cx, operand.reg()?, (width, inverted), out)?
            }
            Complex::Changed(change) => {
                operands::before_change(names, ir, operand.reg()?, change, out)?
            }
            Complex::HighHalf => out.push(operands::whole_of_high_half(ir, operand.reg()?)?),
            Complex::LaneShift => {
                let (by, ty) =
                    (constants::splat(names, ir, operand.reg()?)?, ir.ty(operand.reg()?));
                out.push((by < ty.element_bits().into()).then_some(by as i64)?);
            }
        }
        Some(())
    }

    fn rendered(renderer: Renderer, ir: &impl Ir, args: &Args) -> Option<i64> {
        // LLVM's renderers are given the constant's instruction, or a literal of the result.
        let constant = || args.inst(0).map_or(args.operand(0), |inst| ir.operand(inst, 1));
        match renderer {
            Renderer::ChainCondition => chains::condition(ir, args.reg(0)?, args.int(1)? != 0),
            Renderer::Logical(bits) => immediates::logical(constant()?.imm()?, bits),
            Renderer::Float => float_field(constant()?),
            Renderer::Constant => constant()?.imm(),
        }
    }

    /// `None` if the arguments are not those of the action.
    fn emit<H: SelectHost + Environment>(
        &self,
        action: Action,
        builder: &mut Builder<'_, H>,
        args: &Args,
    ) -> Option<Result<(), Refusal>> {
        let names = &*self.names;
        Some(match action {
            Action::CompareChain => {
                Chain::of(&builder.context(), args.reg(0)?)?.emit(names, builder)
            }
            Action::GlobalAddress => {
                symbols::emit_address(names, builder, args.reg(0)?, args.operand(1)?.symbol()?)
            }
            Action::PoolLoad => {
                let (result, value) = (args.reg(0)?, args.operand(1)?);
                let ty = builder.ty(result);
                constants::emit_pool_load(names, builder, result, ty, &[value])
            }
            Action::ConstantVector => {
                let bits = constants::vector_bits(names, &**builder, args.inst(0)?)?;
                let result = builder.reg(args.inst(0)?, 0)?;
                let full = builder.ty(result).bits() == 128;
                constants::emit_vector(names, builder, result, bits, full)
            }
            Action::Join => Lanes { names, builder }.join(args.inst(0)?),
            Action::Split => Lanes { names, builder }.split(args.inst(0)?),
            Action::Shuffle => Lanes { names, builder }.shuffle(args.inst(0)?),
            Action::VaStart => frame::emit_va_start(names, builder, args.inst(0)?),
            Action::FrameAddress => {
                frame::emit_frame_address(names, builder, args.reg(0)?, args.int(1)?)
            }
            Action::ReturnAddress => {
                frame::emit_return_address(names, builder, args.reg(0)?, args.int(1)?)
            }
            Action::Zero => constants::emit_zero(names, builder, args.reg(0)?),
            Action::RefuseAddress => Err(symbols::check_module(&**builder).err()?),
            Action::RefuseJump => Err(symbols::check_jumps(&**builder).err()?),
            Action::Refuse(reason) => Err(reason.into()),
        })
    }
}

impl<H: SelectHost + Environment> Hooks<H> for Aarch64 {
    fn admit(&self, table: &Table, host: &H) -> Result<(), Refusal> {
        COVERAGE.admit(table, host)
    }

    fn predicate(&self, hook: u32, cx: &Context<'_, H>, args: &Args) -> bool {
        let known = PREDICATES.get(hook as usize);
        known.and_then(|&(_, predicate)| self.holds(predicate, cx, args)) == Some(true)
    }

    #[inline]
    fn complex(
        &self,
        hook: u32,
        cx: &Context<'_, H>,
        operand: Operand,
        out: &mut Operands,
    ) -> Option<()> {
        let (place, scale) = (hook % (1 << SCALE_BIT), (hook >> SCALE_BIT).min(4));
        match COMPLEXES.get(place as usize)?.1 {
            Complex::Address(Mode::Scaled) => {
                addressing::scaled(&self.names, &**cx, operand.reg()?, scale, out)
            }
            complex => self.yield_operands(complex, scale, cx, operand, out),
        }
    }

    fn render(
        &self,
        hook: u32,
        cx: &Context<'_, H>,
        args: &Args,
        out: &mut Operands,
    ) -> Result<(), Refusal> {
        let known = RENDERERS.get(hook as usize);
        let value = known.and_then(|&(_, renderer)| Self::rendered(renderer, &**cx, args));
        out.push(value.ok_or(WRONG_ARGUMENTS)?);
        Ok(())
    }

    fn act(&self, hook: u32, builder: &mut Builder<'_, H>, args: &Args) -> Result<(), Refusal> {
        let known = ACTIONS.get(hook as usize);
        known.and_then(|&(_, action)| self.emit(action, builder, args)).ok_or(WRONG_ARGUMENTS)?
    }
}
