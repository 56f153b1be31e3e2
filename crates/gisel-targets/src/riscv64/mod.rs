//! The hooks of RISC-V: those of `tables/riscv64`, and those that LLVM's `RISCVGISel.td` names.

mod constants;
mod names;
mod operands;
mod sequence;
mod symbols;

use gisel_vm::{
    Args, Bind, Builder, Context, Environment, HookDecl, HookKind, Hooks, Operand, Operands,
    Refusal, SelectHost, Target, TlsModel,
};
use names::Names;
use symbols::Reach;

#[derive(Clone, Copy)]
enum Predicate {
    Reached(Reach),
}

#[derive(Clone, Copy)]
enum Complex {
    ShiftAmount(u32),
    Address,
    VectorLength,
    SignExtended(u32),
    ZeroExtended(u32),
    ScaledIndex(u32),
    ScaledWordIndex(u32),
}

#[derive(Clone, Copy)]
enum Action {
    Integer,
    Float,
    IndirectAddress,
}

// A hook's number is its place in the list of its kind.

const PREDICATES: &[(&str, Predicate)] = &[
    ("isPcRelative", Predicate::Reached(Reach::PcRelative)),
    ("isAbsolute", Predicate::Reached(Reach::Absolute)),
    ("isLocalExec", Predicate::Reached(Reach::Thread(TlsModel::LocalExec))),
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

const ACTIONS: &[(&str, Action)] = &[
    ("buildConstant", Action::Integer),
    ("buildFloat", Action::Float),
    ("buildIndirectAddress", Action::IndirectAddress),
];

#[derive(Debug)]
pub(crate) struct Riscv64 {
    names: Names,
}

impl Riscv64 {
    pub(crate) fn new(target: &Target) -> Riscv64 {
        Riscv64 { names: Names::new(target) }
    }
}

impl Bind for Riscv64 {
    fn bind(&self, decl: &HookDecl) -> Option<u32> {
        fn place<T>(hooks: &[(&str, T)], name: &str) -> Option<usize> {
            hooks.iter().position(|(known, _)| *known == name)
        }
        let place = match (decl.kind, decl.digest) {
            (HookKind::Predicate, None) => place(PREDICATES, &decl.name),
            (HookKind::Complex, None) => place(COMPLEXES, &decl.name),
            (HookKind::Action, None) => place(ACTIONS, &decl.name),
            _ => None,
        };
        place?.try_into().ok()
    }
}

impl<H: SelectHost + Environment> Hooks<H> for Riscv64 {
    fn predicate(&self, hook: u32, cx: &Context<'_, H>, args: &Args) -> bool {
        match PREDICATES.get(hook as usize) {
            Some(&(_, Predicate::Reached(way))) => {
                let symbol = args.operand(0).and_then(Operand::symbol);
                symbol.is_some_and(|symbol| symbols::reach(&self.names, cx, symbol) == Ok(way))
            }
            None => false,
        }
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

    fn act(&self, hook: u32, builder: &mut Builder<'_, H>, args: &Args) -> Result<(), Refusal> {
        match ACTIONS.get(hook as usize).ok_or("the hook is not one of RISC-V's")?.1 {
            Action::Integer => constants::build_integer(&self.names, builder, args),
            Action::Float => constants::build_float(&self.names, builder, args),
            Action::IndirectAddress => symbols::build_indirect(&self.names, builder, args),
        }
    }
}
