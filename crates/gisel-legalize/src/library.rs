//! Calls of compiler-rt and of the C library, for what the machine cannot do itself.

use crate::roles::Extension;
use crate::sweep::Run;
use crate::{LegalizeError, Step};
use alloc::{format, string::String};
use gisel_vm::ir::calls::{Call, Parameter};
use gisel_vm::ir::{
    Family, InstForm, Ir, Kind, LegalizeAction, List, MemAccess, Opcode as O, Operand, Predicate,
    Reg, SymbolKind, Type,
};

/// The width of C's `int`.
pub(crate) const INT: u32 = 32;

/// The functions of the C library that take floats of one type and give one.
#[rustfmt::skip]
const MATHS: &[(O, &str)] = &[
    (O::G_FREM, "fmod"), (O::G_FPOW, "pow"), (O::G_FATAN2, "atan2"), (O::G_FMA, "fma"),
    (O::G_FSQRT, "sqrt"), (O::G_FMINNUM, "fmin"), (O::G_FMAXNUM, "fmax"), (O::G_FCEIL, "ceil"),
    (O::G_FFLOOR, "floor"), (O::G_FRINT, "rint"), (O::G_FNEARBYINT, "nearbyint"),
    (O::G_INTRINSIC_TRUNC, "trunc"), (O::G_INTRINSIC_ROUND, "round"),
    (O::G_INTRINSIC_ROUNDEVEN, "roundeven"), (O::G_FEXP, "exp"), (O::G_FEXP2, "exp2"),
    (O::G_FEXP10, "exp10"), (O::G_FLOG, "log"), (O::G_FLOG2, "log2"), (O::G_FLOG10, "log10"),
    (O::G_FSIN, "sin"), (O::G_FCOS, "cos"), (O::G_FTAN, "tan"), (O::G_FASIN, "asin"),
    (O::G_FACOS, "acos"), (O::G_FATAN, "atan"), (O::G_FSINH, "sinh"), (O::G_FCOSH, "cosh"),
    (O::G_FTANH, "tanh"),
];

/// Those of compiler-rt that take two values of one type and give one.
#[rustfmt::skip]
const ARITHMETIC: &[(O, &str)] = &[
    (O::G_MUL, "mul"), (O::G_SDIV, "div"), (O::G_UDIV, "udiv"), (O::G_SREM, "mod"),
    (O::G_UREM, "umod"), (O::G_FADD, "add"), (O::G_FSUB, "sub"), (O::G_FMUL, "mul"),
    (O::G_FDIV, "div"),
];

fn listed(names: &[(O, &'static str)], opcode: O) -> Option<&'static str> {
    names.iter().find(|it| it.0 == opcode).map(|it| it.1)
}

/// What compiler-rt calls a float of this type.
fn float_mode(ty: Type) -> Option<&'static str> {
    let modes = [(16, "hf"), (32, "sf"), (64, "df"), (80, "xf"), (128, "tf")];
    modes.into_iter().find(|it| it.0 == ty.element_bits()).map(|it| it.1)
}

/// The type of a parameter or a result in C.
#[derive(Clone, Copy)]
pub(crate) enum CType {
    Signed(u32),
    Unsigned(u32),
    /// A float or a pointer.
    Other(Type),
}

impl CType {
    fn float(ty: Type) -> CType {
        CType::Other(ty.with_kind(Kind::Float))
    }

    fn parameter(self) -> Parameter {
        match self {
            CType::Signed(bits) => Parameter::signed(Type::integer(bits)),
            CType::Unsigned(bits) => Parameter::unsigned(Type::integer(bits)),
            CType::Other(ty) => Parameter::new(ty),
        }
    }

    fn extension(self) -> Extension {
        if matches!(self, CType::Signed(_)) { Extension::Sign } else { Extension::Zero }
    }
}

impl Run<'_, '_> {
    /// Calls `name`, or the function that the target names for `form`. Integers are resized to suit.
    /// The register is that of the result, or a dummy if there is none.
    pub(crate) fn call(
        &mut self,
        form: &InstForm,
        name: &str,
        args: &[(Reg, CType)],
        result: Option<CType>,
    ) -> Option<Reg> {
        let name = self.own_function(form).unwrap_or(name);
        let pass = |&(reg, ty): &(Reg, CType)| {
            (self.resize(reg, ty.parameter().ty().plain(), ty.extension()), ty.parameter())
        };
        let args: List<_, 4> = args.iter().map(pass).collect();
        let result = result.map(|ty| (self.new_reg(ty.parameter().ty().plain()), ty.parameter()));
        let callee = self.f.named_symbol(SymbolKind::External, name);
        let call = Call::library(callee, &args, result.as_slice());
        let insts =
            self.f.create_call(self.legalizer.machine().features(), &call).map_err(|reason| {
                let inst = self.f.origin(self.root);
                self.fault =
                    Some(LegalizeError::Call { inst, form: *form, name: name.into(), reason });
            });
        for inst in insts.ok()? {
            self.f.set_origin(inst, self.root);
            self.f.place_in(inst, self.site.block, self.site.next);
        }
        Some(result.map_or(Reg(0), |it| it.0))
    }

    /// The type in which compiler-rt takes an integer of `bits` bits, and its name for that.
    fn integer_mode(&self, bits: u32) -> Option<(u32, &'static str)> {
        let modes = [(32, "si"), (64, "di"), (128, "ti")].into_iter();
        modes.take_while(|it| it.0 <= 2 * self.pointer_bits().max(INT)).find(|it| it.0 >= bits)
    }

    /// The name of a function of the C library, for floats of type `ty`.
    fn maths_name(&self, stem: &str, ty: Type) -> Option<String> {
        let suffix = match ty.element_bits() {
            32 => "f",
            64 => "",
            128 if self.legalizer.lowering().long_double_bits() != 128 => "f128",
            80 | 128 => "l",
            _ => return None,
        };
        Some(format!("{stem}{suffix}"))
    }

    pub(crate) fn call_library(&mut self, form: &InstForm) -> Option<Step> {
        use CType::*;
        let (opcode, [ty, from, _], inputs) = (form.opcode, form.types, self.inputs_of(self.root));
        let integer = |bits| match opcode {
            O::G_UDIV | O::G_UREM | O::G_FPTOUI | O::G_UITOFP => Unsigned(bits),
            _ => Signed(bits),
        };
        let (float, size) = (CType::float(ty), Unsigned(self.pointer_bits()));
        let (name, params, result): (String, &[CType], _) = match opcode {
            _ if self.fault.is_some() => return None,
            O::G_FCMP => return self.call_comparison(form),
            O::G_FFREXP | O::G_FMODF => return self.call_with_two_results(form),
            O::G_MUL | O::G_SDIV | O::G_UDIV | O::G_SREM | O::G_UREM => {
                let (bits, mode) = self.integer_mode(ty.element_bits())?;
                (
                    format!("__{}{mode}3", listed(ARITHMETIC, opcode)?),
                    &[integer(bits); 2],
                    Some(integer(bits)),
                )
            }
            O::G_FADD | O::G_FSUB | O::G_FMUL | O::G_FDIV => (
                format!("__{}{}3", listed(ARITHMETIC, opcode)?, float_mode(ty)?),
                &[float; 2],
                Some(float),
            ),
            O::G_FPEXT | O::G_FPTRUNC => {
                let stem = if opcode == O::G_FPEXT { "extend" } else { "trunc" };
                (
                    format!("__{stem}{}{}2", float_mode(from)?, float_mode(ty)?),
                    &[CType::float(from)],
                    Some(float),
                )
            }
            O::G_FPTOSI | O::G_FPTOUI => {
                let (bits, mode) = self.integer_mode(ty.element_bits())?;
                let stem = if opcode == O::G_FPTOSI { "fix" } else { "fixuns" };
                (
                    format!("__{stem}{}{mode}", float_mode(from)?),
                    &[CType::float(from)],
                    Some(integer(bits)),
                )
            }
            O::G_SITOFP | O::G_UITOFP => {
                let (bits, mode) = self.integer_mode(from.element_bits())?;
                let stem = if opcode == O::G_SITOFP { "float" } else { "floatun" };
                (format!("__{stem}{mode}{}", float_mode(ty)?), &[integer(bits)], Some(float))
            }
            O::G_LROUND | O::G_LLROUND | O::G_INTRINSIC_LRINT | O::G_INTRINSIC_LLRINT => {
                let is_long = ty.element_bits() <= self.pointer_bits();
                let stem =
                    if matches!(opcode, O::G_LROUND | O::G_LLROUND) { "round" } else { "rint" };
                let name =
                    self.maths_name(&format!("{}{stem}", if is_long { "l" } else { "ll" }), from)?;
                (
                    name,
                    &[CType::float(from)],
                    Some(Signed(if is_long { self.pointer_bits() } else { 64 })),
                )
            }
            O::G_FPOWI | O::G_FLDEXP if from.element_bits() > INT => return None,
            O::G_FPOWI => {
                (format!("__powi{}2", float_mode(ty)?), &[float, Signed(INT)], Some(float))
            }
            O::G_FLDEXP => (self.maths_name("ldexp", ty)?, &[float, Signed(INT)], Some(float)),
            O::G_MEMCPY => ("memcpy".into(), &[Other(ty), Other(from), size], None),
            O::G_MEMMOVE => ("memmove".into(), &[Other(ty), Other(from), size], None),
            O::G_MEMSET => ("memset".into(), &[Other(ty), Unsigned(INT), size], None),
            O::G_FENCE => ("__sync_synchronize".into(), &[], None),
            O::G_TRAP => ("abort".into(), &[], None),
            _ if matches!(opcode.family(), Family::Atomic | Family::Load | Family::Store) => {
                return self.call_atomic(form);
            }
            _ => match listed(MATHS, opcode) {
                Some(stem) => (self.maths_name(stem, ty)?, &[float; 3], Some(float)),
                None => return self.call_as_it_stands(form),
            },
        };
        let args: List<_, 3> = inputs.iter().copied().zip(params.iter().copied()).collect();
        let value = self.call(form, &name, &args, result)?;
        let value = result.map(|it| self.resize(value, ty, it.extension()));
        self.replace_results(value.as_slice());
        Some(Step::Call)
    }

    /// For a function that the target names itself: it takes the inputs, and gives the one result.
    fn call_as_it_stands(&mut self, form: &InstForm) -> Option<Step> {
        let (name, results) = (self.own_function(form)?, self.f.results(self.root).count());
        let typed = |(at, operand): (usize, Operand)| {
            let (reg, ty) = (operand.reg()?, self.f.ty(operand.reg()?));
            Some((
                reg,
                match form.opcode.domain(results, at) {
                    gisel_vm::ir::Domain::Float => CType::float(ty),
                    _ if ty.is_scalar() => CType::Unsigned(ty.element_bits()),
                    _ => CType::Other(ty),
                },
            ))
        };
        let operands: List<_, 4> =
            self.f.operands(self.root).enumerate().map(typed).collect::<Option<_>>()?;
        let (result, args) = operands.split_at_checked(results).filter(|_| results < 2)?;
        let value = self.call(form, name, args, result.first().map(|it| it.1))?;
        self.replace_results(&[value][..results]);
        Some(Step::Call)
    }

    /// compiler-rt's comparisons give an integer, which is then compared with 0. Each gives one for
    /// NaN that makes its own predicate false, so its inverse is the unordered one.
    fn call_comparison(&mut self, form: &InstForm) -> Option<Step> {
        use Predicate::*;
        let (stem, test) = match self.f.operand(self.root, 1)?.predicate()? {
            FOeq => ("eq", Eq),
            FUne => ("ne", Ne),
            FOlt => ("lt", Slt),
            FUge => ("lt", Sge),
            FOle => ("le", Sle),
            FUgt => ("le", Sgt),
            FOgt => ("gt", Sgt),
            FUle => ("gt", Sle),
            FOge => ("ge", Sge),
            FUlt => ("ge", Slt),
            FUno => ("unord", Ne),
            FOrd => ("unord", Eq),
            _ => return None,
        };
        let ([ty, from, _], inputs) = (form.types, self.inputs_of(self.root));
        let (name, args) = (
            format!("__{stem}{}2", float_mode(from)?),
            [0, 1].map(|at| (inputs[at], CType::float(from))),
        );
        let order = self.call(form, &name, &args, Some(CType::Signed(INT)))?;
        let zero = self.int(Type::scalar(INT), 0);
        let holds = self.build::<Operand>(O::G_ICMP, ty, [test.into(), order.into(), zero.into()]);
        self.replace_results(&[holds]);
        Some(Step::Call)
    }

    /// `frexp` and `modf` store their second result.
    fn call_with_two_results(&mut self, form: &InstForm) -> Option<Step> {
        let ([_, second, input], ty) = (self.regs()?, form.types[0]);
        let (stem, stored) =
            if form.opcode == O::G_FMODF { ("modf", ty) } else { ("frexp", Type::scalar(INT)) };
        let (name, slot, float) =
            (self.maths_name(stem, ty)?, self.stack_slot(stored), CType::float(ty));
        let first = self.call(
            form,
            &name,
            &[(input, float), (slot, CType::Other(self.f.ty(slot)))],
            Some(float),
        )?;
        let stored = self.load(slot, MemAccess::aligned(stored));
        let second = self.resize(stored, self.f.ty(second), Extension::Sign);
        self.replace_results(&[first, second]);
        Some(Step::Call)
    }
}

impl<'a> Run<'a, '_> {
    /// The function that a `GILibCall` names for `form`.
    fn own_function(&self, form: &InstForm) -> Option<&'a str> {
        let mut actions = self.legalizer.machine().actions_for(form);
        actions.find_map(|it| match &it.action {
            LegalizeAction::Call { name } if !name.is_empty() => Some(&**name),
            _ => None,
        })
    }
}
