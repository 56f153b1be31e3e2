//! Methods: of `APInt` and `APFloat`, of constant nodes, and of what describes the function.

use super::graph::{Graph, Id};
use super::integers::{BOOL, I32, I64, Int, IntType, U32, U64};
use super::run::{Machine, Outcome, Symbolic};
use super::subtarget::{Formula, Meaning, Subtarget};
use super::{Impure, refuse};
use gisel_bytecode::Binary::{
    self, AShr, Add, And, Eq, IsInt, IsUInt, LShr, Mul, Ne, Or, SLe, SLt, Shl, SignExtend, Sub,
    ULe, ULt, Xor, ZeroExtend,
};
use gisel_bytecode::{Node, Unary};

/// The methods of any receiver but the subtarget, for suggestions.
const METHODS: &str = "getAPIntValue getValueAPF getValueType getSimpleValueType bitcastToAPInt \
    getSizeInBits getScalarSizeInBits getFixedSizeInBits getTargetConstant getSignedTargetConstant \
    getSExtValue getZExtValue getLimitedValue getBitWidth getActiveBits getSignificantBits popcount \
    logBase2 exactLogBase2 isZero getBoolValue isOne isAllOnes isMaxValue isNegative isSignBitSet \
    isNonNegative isSignBitClear isStrictlyPositive isNonPositive isPowerOf2 isNegatedPowerOf2 isMask \
    isShiftedMask isSignMask isMinSignedValue isMaxSignedValue countr_zero countr_one countl_zero \
    countl_one isIntN isSignedIntN ashr lshr trunc sext zext sextOrTrunc zextOrTrunc isNonZero \
    isInfinity isFinite isNaN isPosZero isNegZero isExactlyValue getFunction getProperties \
    getSubtarget getTarget getDataLayout isBigEndian isLittleEndian hasOptSize hasMinSize hasOptNone \
    isPositionIndependent";

/// An integer of any width, sign-extended. What does not fit 64 bits has no value.
#[derive(Clone, Copy, Debug)]
pub(super) struct ApInt {
    pub(super) value: Id,
    pub(super) width: Id,
}

/// A float, by its bits.
#[derive(Clone, Copy, Debug)]
pub(super) struct Float {
    pub(super) bits: ApInt,
    /// The widths of the exponent and of the fraction, if the format is known.
    pub(super) format: Option<(u32, u32)>,
}

/// A thing of LLVM's of which there is one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Object {
    Subtarget,
    TargetMachine,
    MachineFunction,
    Function,
    Properties,
    DataLayout,
    Dag,
    Location,
}

impl Graph {
    fn unsigned(&mut self, int: ApInt) -> Id {
        self.binary(ZeroExtend, int.value, int.width)
    }

    /// Arithmetic that wraps at the width of `a`. Above 64 bits it has no value.
    pub(super) fn wide(&mut self, op: Binary, a: ApInt, b: Id) -> Result<ApInt, Impure> {
        if !self.is_narrow(a.width) {
            return refuse("it computes with an `APInt` that may be wider than 64 bits");
        }
        let (result, narrow) = (self.binary(op, a.value, b), self.with(ULe, a.width, 64));
        let result = self.binary(SignExtend, result, a.width);
        Ok(ApInt { value: self.provided(narrow, result), width: a.width })
    }

    /// Unlike an integer, an `APInt` may be shifted by its whole width, even if that is 64.
    fn wide_shift(&mut self, op: Binary, a: ApInt, amount: Id) -> Result<ApInt, Impure> {
        let (shifted, partly) = (self.wide(op, a, amount)?, self.with(Ne, amount, 64));
        let emptied = if op == AShr { self.with(AShr, a.value, 63) } else { self.constant(0) };
        Ok(ApInt { value: self.select(partly, shifted.value, emptied), ..shifted })
    }

    /// An `APInt` method that gives an integer and takes none.
    fn measure(&mut self, name: &str, int: ApInt) -> Option<(Id, IntType)> {
        let (signed, unsigned) = (int.value, self.unsigned(int));
        let inverse = self.unary(Unary::Not, signed);
        let negative = self.with(SLt, signed, 0);
        let magnitude = self.select(negative, inverse, signed);
        let magnitude_bits = self.active_bits(magnitude);
        let significant = self.with(Add, magnitude_bits, 1);
        Some(match name {
            "getSExtValue" => (signed, I64),
            "getZExtValue" | "getLimitedValue" => (unsigned, U64),
            "getBitWidth" => (int.width, U32),
            "getActiveBits" => (self.active_bits(unsigned), U32),
            "getSignificantBits" => (significant, U32),
            "popcount" => (self.unary(Unary::CountOnes, unsigned), U32),
            "logBase2" => {
                let active = self.active_bits(unsigned);
                let log = self.with(Sub, active, 1);
                (self.wrap(log, U32).id, U32)
            }
            "exactLogBase2" => {
                let (exact, none) = (self.is_power_of_two(unsigned), self.constant(-1));
                let log = self.unary(Unary::TrailingZeros, unsigned);
                (self.select(exact, log, none), I32)
            }
            "isZero" => (self.not(signed), BOOL),
            "getBoolValue" => (self.with(Ne, signed, 0), BOOL),
            "isOne" => (self.with(Eq, unsigned, 1), BOOL),
            "isAllOnes" | "isMaxValue" => (self.with(Eq, signed, -1), BOOL),
            "isNegative" | "isSignBitSet" => (negative, BOOL),
            "isNonNegative" | "isSignBitClear" => (self.not(negative), BOOL),
            "isStrictlyPositive" | "isNonPositive" => {
                let at_most = self.with(SLe, signed, 0);
                (if name == "isNonPositive" { at_most } else { self.not(at_most) }, BOOL)
            }
            "isPowerOf2" => (self.is_power_of_two(unsigned), BOOL),
            "isNegatedPowerOf2" => {
                let negated = self.taken_from(0, signed);
                let power = self.is_power_of_two(negated);
                (self.and(negative, power), BOOL)
            }
            "isMask" => (self.is_mask(unsigned), BOOL),
            "isShiftedMask" => (self.is_shifted_mask(unsigned), BOOL),
            "isSignMask" | "isMinSignedValue" | "isMaxSignedValue" => {
                let lone = if name == "isMaxSignedValue" { inverse } else { signed };
                let (all, top) = (self.constant(-1), self.with(Sub, int.width, 1));
                let least = self.binary(Shl, all, top);
                (self.binary(Eq, lone, least), BOOL)
            }
            _ => {
                let name = match name {
                    "countTrailingZeros" => "countr_zero",
                    "countTrailingOnes" => "countr_one",
                    "countLeadingZeros" => "countl_zero",
                    "countLeadingOnes" => "countl_one",
                    other => other,
                };
                (self.count_run(name, unsigned, int.width)?, U32)
            }
        })
    }

    /// An `APInt` method that takes a number and gives a `bool`.
    fn compare(&mut self, name: &str, int: ApInt, other: Symbolic<'_, '_>) -> Option<Id> {
        let is_signed = name.starts_with('s') || name == "isSignedIntN";
        let mut read = |int: ApInt| if is_signed { int.value } else { self.unsigned(int) };
        let (a, b) = match other {
            Symbolic::ApInt(other) => (read(int), read(other)),
            _ => (read(int), other.int().ok()?.id),
        };
        let (less, at_most) = if is_signed { (SLt, SLe) } else { (ULt, ULe) };
        Some(match name {
            "eq" | "==" => self.binary(Eq, a, b),
            "ne" | "!=" => self.binary(Ne, a, b),
            "ult" | "slt" => self.binary(less, a, b),
            "ule" | "sle" => self.binary(at_most, a, b),
            "ugt" | "sgt" => self.binary(less, b, a),
            "uge" | "sge" => self.binary(at_most, b, a),
            "isIntN" => {
                let bits = self.wrap(b, U32).id;
                self.binary(IsUInt, a, bits)
            }
            "isSignedIntN" => {
                // Even 0 needs a bit for its sign.
                let bits = self.wrap(b, U32).id;
                let fits = self.binary(IsInt, a, bits);
                self.and(bits, fits)
            }
            _ => return None,
        })
    }

    /// An `APInt` method or operator that takes a number and gives an `APInt`.
    fn derive(
        &mut self,
        name: &str,
        int: ApInt,
        other: Symbolic<'_, '_>,
    ) -> Option<Result<ApInt, Impure>> {
        let b = match other {
            Symbolic::ApInt(other) if name.len() == 1 => other.value,
            _ => other.int().ok()?.id,
        };
        let unsigned = ApInt { value: self.unsigned(int), ..int };
        // An amount or a width is an `unsigned`.
        let count = other.int().map_or(b, |count| self.convert(count, U32).id);
        Some(match name {
            "+" => self.wide(Add, int, b),
            "-" => self.wide(Sub, int, b),
            "*" => self.wide(Mul, int, b),
            "&" => self.wide(And, int, b),
            "|" => self.wide(Or, int, b),
            "^" => self.wide(Xor, int, b),
            "<<" | "shl" => self.wide_shift(Shl, int, count),
            "ashr" => self.wide_shift(AShr, int, count),
            "lshr" => self.wide_shift(LShr, unsigned, count),
            "trunc" | "sext" | "sextOrTrunc" | "zext" | "zextOrTrunc" => {
                let value = if name.starts_with('z') { unsigned.value } else { int.value };
                let zero = ApInt { value: self.constant(0), width: count };
                self.wide(Or, zero, value)
            }
            _ => return None,
        })
    }

    /// An `APFloat` method that gives a `bool`.
    fn classify(&mut self, name: &str, float: Float, args: &[Symbolic<'_, '_>]) -> Option<Id> {
        let negative = self.with(SLt, float.bits.value, 0);
        let below_sign = self.with(Sub, float.bits.width, 1);
        let magnitude = self.binary(ZeroExtend, float.bits.value, below_sign);
        let infinity = float.format.map(|(exponent, fraction)| ((1 << exponent) - 1) << fraction);
        let (sign, wanted) = match (name, args) {
            ("isNegative", []) => return Some(negative),
            ("isZero", []) => return Some(self.not(magnitude)),
            ("isNonZero", []) => return Some(self.with(Ne, magnitude, 0)),
            ("isInfinity", []) => return Some(self.with(Eq, magnitude, infinity?)),
            ("isFinite", []) => return Some(self.with(ULt, magnitude, infinity?)),
            ("isNaN", []) => {
                let number = self.with(ULe, magnitude, infinity?);
                return Some(self.not(number));
            }
            ("isPosZero", []) => (false, 0),
            ("isNegZero", []) => (true, 0),
            ("isExactlyValue", &[Symbolic::Double(value)]) => {
                (value.is_sign_negative(), magnitude_bits(value.abs(), float.format)?)
            }
            _ => return None,
        };
        let same_sign = if sign { negative } else { self.not(negative) };
        let same_magnitude = self.with(Eq, magnitude, wanted);
        Some(self.and(same_sign, same_magnitude))
    }
}

/// The bits of a number that is zero, or normal and exact in the format.
fn magnitude_bits(value: f64, format: Option<(u32, u32)>) -> Option<i64> {
    if value == 0.0 {
        return Some(0);
    }
    let ((exponent_bits, fraction_bits), bits) = (format?, value.to_bits() as i64);
    let (fraction, dropped) = (bits & ((1 << 52) - 1), 52 - fraction_bits);
    let exponent = (bits >> 52) - 1023 + ((1 << (exponent_bits - 1)) - 1);
    let normal = value.is_normal() && (1..(1 << exponent_bits) - 1).contains(&exponent);
    (normal && fraction.trailing_zeros() >= dropped)
        .then(|| exponent << fraction_bits | fraction >> dropped)
}

impl<'c> Machine<'_, 'c> {
    pub(super) fn method<'t>(
        &mut self,
        receiver: Symbolic<'t, 'c>,
        name: &str,
        args: &[Symbolic<'t, 'c>],
    ) -> Outcome<'t, 'c> {
        if let Some(outcome) = self.known_method(receiver, name, args) {
            return outcome;
        }
        let subtarget = self.subtarget;
        let mut known: Vec<&str> = METHODS.split(' ').collect();
        if let Symbolic::Object(Object::Subtarget) = receiver {
            known = subtarget.getters().collect();
        } else {
            known.retain(|other| self.known_method(receiver, other, args).is_some());
        }
        let such = if METHODS.split(' ').any(|other| other == name) { " in this use" } else { "" };
        Err(Impure::new(format!("the method `{name}` is not known{such}")).suggesting(name, known))
    }

    fn known_method<'t>(
        &mut self,
        receiver: Symbolic<'t, 'c>,
        name: &str,
        args: &[Symbolic<'t, 'c>],
    ) -> Option<Outcome<'t, 'c>> {
        let graph = &mut self.graph;
        let int = |(id, ty)| Symbolic::Int(Int { id, ty });
        let found = match (receiver, name, args) {
            (Symbolic::IntNode(node), "getAPIntValue", []) => Some(Symbolic::ApInt(node)),
            (Symbolic::FloatNode(node), "getValueAPF", []) => Some(Symbolic::ApFloat(node)),
            (
                Symbolic::IntNode(node),
                "getValueType" | "getSimpleValueType",
                [Symbolic::Int(_)],
            ) => Some(Symbolic::Type(node.width)),
            (Symbolic::ApFloat(float), "bitcastToAPInt", []) => Some(Symbolic::ApInt(float.bits)),
            (Symbolic::ApFloat(float) | Symbolic::FloatNode(float), ..) => {
                graph.classify(name, float, args).map(|id| int((id, BOOL)))
            }
            (Symbolic::ApInt(wide) | Symbolic::IntNode(wide), _, []) => {
                graph.measure(name, wide).map(int)
            }
            (Symbolic::ApInt(wide), _, &[other]) => return self.wide_operator(name, wide, other),
            (
                Symbolic::Type(bits),
                "getSizeInBits" | "getScalarSizeInBits" | "getFixedSizeInBits",
                [],
            ) => Some(int((bits, U64))),
            (Symbolic::Object(Object::Dag), ..) => self.new_constant(name, args),
            (Symbolic::Object(object), _, []) => self.getter(object, name),
            _ => None,
        };
        found.map(Ok)
    }

    pub(super) fn wide_operator<'t>(
        &mut self,
        name: &str,
        a: ApInt,
        b: Symbolic<'t, 'c>,
    ) -> Option<Outcome<'t, 'c>> {
        Some(match self.graph.compare(name, a, b) {
            Some(id) => Ok(Symbolic::Int(Int { id, ty: BOOL })),
            None => self.graph.derive(name, a, b)?.map(Symbolic::ApInt),
        })
    }

    /// `CurDAG->getTargetConstant(value, location, type)`.
    fn new_constant<'t>(
        &mut self,
        name: &str,
        args: &[Symbolic<'t, 'c>],
    ) -> Option<Symbolic<'t, 'c>> {
        let ("getTargetConstant" | "getSignedTargetConstant", &[value, _, Symbolic::Type(width)]) =
            (name, args)
        else {
            return None;
        };
        if !self.graph.is_narrow(width) && !matches!(value, Symbolic::ApInt(_)) {
            return None;
        }
        let value =
            if let Symbolic::ApInt(wide) = value { wide.value } else { value.int().ok()?.id };
        Some(Symbolic::IntNode(ApInt { value: self.graph.binary(SignExtend, value, width), width }))
    }

    fn getter<'t>(&mut self, object: Object, name: &str) -> Option<Symbolic<'t, 'c>> {
        use Object::{Function, MachineFunction, Properties, TargetMachine};
        let formula = match (object, name) {
            (MachineFunction, "getFunction") => return Some(Symbolic::Object(Function)),
            (MachineFunction, "getProperties") => return Some(Symbolic::Object(Properties)),
            (MachineFunction, "getSubtarget") => return Some(Symbolic::Object(Object::Subtarget)),
            (MachineFunction, "getTarget") => return Some(Symbolic::Object(TargetMachine)),
            (MachineFunction, "getDataLayout") => {
                return Some(Symbolic::Object(Object::DataLayout));
            }
            (Object::DataLayout, "isBigEndian") => Subtarget::of_function("big-endian")?,
            (Object::Subtarget | Object::DataLayout, "isLittleEndian") => {
                Subtarget::of_function("big-endian")?.negated()
            }
            (Function, "hasOptSize") => Subtarget::optimizes_size(),
            (Function, "hasMinSize") => Subtarget::of_function("minsize")?,
            (Function, "hasOptNone") => Subtarget::of_function("optnone")?,
            (TargetMachine, "isPositionIndependent") => Subtarget::of_function("pic")?,
            (Properties, _) => {
                return self.has(Symbolic::Object(object), name.strip_prefix("has")?).ok();
            }
            (Object::Subtarget, _) => match self.subtarget.meaning(name)? {
                Meaning::Flag(formula) => formula.clone(),
                Meaning::Number(choices) => {
                    return Some(Symbolic::Int(Int { id: self.choice(choices), ty: U32 }));
                }
                Meaning::Type(choices) => return Some(Symbolic::Type(self.choice(choices))),
            },
            _ => return None,
        };
        Some(Symbolic::Int(Int { id: formula.build(&mut self.graph), ty: BOOL }))
    }

    /// The last of the numbers whose condition holds.
    fn choice(&mut self, choices: &[(Formula, u32)]) -> Id {
        let nothing = self.graph.leaf(Node::Undefined);
        choices.iter().fold(nothing, |otherwise, (condition, number)| {
            let test = condition.build(&mut self.graph);
            let number = self.graph.constant((*number).into());
            self.graph.select(test, number, otherwise)
        })
    }

    /// `hasFeature(Toy::FeatureX)`, and the properties that a function has during selection.
    pub(super) fn has<'t>(&mut self, receiver: Symbolic<'t, 'c>, name: &str) -> Outcome<'t, 'c> {
        let node = match (receiver, name) {
            (Symbolic::Object(Object::Subtarget), _) => {
                self.subtarget.feature(name).map(Node::Feature)
            }
            (Symbolic::Object(Object::Properties), "FailedISel") => Some(Node::Const(0)),
            (Symbolic::Object(Object::Properties), "Legalized") => Some(Node::Const(1)),
            _ => None,
        };
        match node {
            Some(node) => Ok(Symbolic::Int(Int { id: self.graph.leaf(node), ty: BOOL })),
            None => Err(Impure::new(format!("`{name}` is not known"))
                .suggesting(name, self.subtarget.feature_defs())),
        }
    }
}
