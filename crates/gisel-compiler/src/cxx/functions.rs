//! Names and free functions: LLVM's maths helpers, and a little of the standard library.

use super::graph::{Graph, Id};
use super::integers::{BOOL, I32, I64, Int, IntType, U32, U64};
use super::methods::{ApInt, Object};
use super::path::Path;
use super::run::{Machine, Outcome, Symbolic};
use super::syntax::Call;
use super::{Impure, Subtarget, refuse};
use gisel_bytecode::Binary::{
    Add, And, Eq, IsInt, IsUInt, LShr, Ne, Or, SLt, Shl, SignExtend, Sub, ULe, ULt, URem, Xor,
    ZeroExtend,
};
use gisel_bytecode::Unary;

/// The functions and the classes that take template arguments.
const TEMPLATES: &str = "isInt isUInt isShiftedInt isShiftedUInt SignExtend32 SignExtend64 \
    maskTrailingOnes maskTrailingZeros maskLeadingOnes maskLeadingZeros countl_zero countl_one \
    countr_zero countr_one popcount has_single_bit bit_width rotl rotr byteswap reverseBits \
    static_cast numeric_limits";

/// All the other functions.
const FUNCTIONS: &str = "isIntN isUIntN minIntN maxIntN maxUIntN isMask_32 isMask_64 \
    isShiftedMask_32 isShiftedMask_64 isPowerOf2_32 isPowerOf2_64 Log2_32 Log2_64 Log2_32_Ceil \
    Log2_64_Ceil Hi_32 Lo_32 Make_64 abs min max APInt SDLoc shouldOptForSize INT64_C UINT64_C \
    UINT32_C";

/// The names that are no variables, for suggestions.
const GLOBALS: &str = "true false Subtarget CurDAG INT_MIN INT_MAX UINT_MAX INT8_MIN INT8_MAX \
    UINT8_MAX INT16_MIN INT16_MAX UINT16_MAX INT32_MIN INT32_MAX UINT32_MAX INT64_MIN INT64_MAX \
    UINT64_MAX";

/// Whether a `<` after this name opens template arguments.
pub(super) fn is_template(name: &str) -> bool {
    TEMPLATES.split(' ').any(|known| known == name)
}

/// Refuses a call of a function that is not known, whatever its arguments are.
pub(super) fn require_known(call: &Call<'_>, path: &Path<'_, '_>) -> Result<(), Impure> {
    let (scope, name) = (call.scope, call.name);
    let known = || TEMPLATES.split(' ').chain(FUNCTIONS.split(' '));
    if !matches!(scope, "" | "std" | "llvm" | "numeric_limits") {
        return refuse(format!("the function `{scope}::{name}` is not known"));
    } else if known().any(|known| known == name) {
        return Ok(());
    }
    let lambdas = path.variables.iter().filter(|it| matches!(it.value, Symbolic::Lambda(..)));
    let error = Impure::new(format!("the function `{name}` is not known"));
    Err(error.suggesting(name, known().chain(lambdas.map(|it| it.name))))
}

impl<'c> Machine<'_, 'c> {
    /// A name that is no variable.
    pub(super) fn global<'t>(
        &mut self,
        scope: &str,
        name: &str,
        path: &Path<'t, 'c>,
    ) -> Outcome<'t, 'c> {
        let integer_bits = name.strip_prefix('i').and_then(|bits| bits.parse::<u8>().ok());
        Ok(match (scope, name) {
            ("", "true" | "false") => Symbolic::Int(self.graph.int((name == "true").into(), BOOL)),
            ("", "Subtarget" | "STI") => Symbolic::Object(Object::Subtarget),
            ("", "MF") => Symbolic::Object(Object::MachineFunction),
            ("", "TM") => Symbolic::Object(Object::TargetMachine),
            ("", "CurDAG") => Symbolic::Object(Object::Dag),
            ("MVT", _) if integer_bits.is_some() => {
                Symbolic::Type(self.graph.constant(integer_bits.unwrap_or(0).into()))
            }
            ("", _) => match limit(name) {
                Some((value, ty)) => Symbolic::Int(self.graph.int(value as i64, ty.promoted())),
                None => {
                    let known = path.variables.iter().map(|it| it.name).chain(GLOBALS.split(' '));
                    return Err(
                        Impure::new(format!("`{name}` is not known")).suggesting(name, known)
                    );
                }
            },
            _ => return refuse(format!("`{scope}::{name}` is not known")),
        })
    }

    pub(super) fn function<'t>(
        &mut self,
        call: &Call<'c>,
        args: &[Symbolic<'t, 'c>],
    ) -> Outcome<'t, 'c> {
        let unknown = || refuse(format!("`{}` is not known with such arguments", call.name));
        let graph = &mut self.graph;
        let scope = if let "std" | "llvm" = call.scope { "" } else { call.scope };
        Ok(match (scope, call.name, call.ty, args) {
            ("", "SDLoc", None, [] | [Symbolic::IntNode(_) | Symbolic::FloatNode(_)]) => {
                Symbolic::Object(Object::Location)
            }
            ("", "shouldOptForSize", None, [Symbolic::Object(Object::MachineFunction)]) => {
                Symbolic::Int(Int { id: Subtarget::optimizes_size().build(graph), ty: BOOL })
            }
            ("", "APInt", None, &[Symbolic::Int(width), Symbolic::Int(value)]) => {
                let width = graph.convert(width, U32).id;
                let zero = ApInt { value: graph.constant(0), width };
                Symbolic::ApInt(graph.wide(Or, zero, value.id)?)
            }
            ("numeric_limits", "min" | "max", Some(ty), []) => {
                let value = if call.name == "min" { ty.min() } else { ty.max() };
                Symbolic::Int(graph.int(value as i64, ty))
            }
            ("", ..) => {
                let Ok(args) = args.iter().map(|arg| arg.int()).collect::<Result<Vec<_>, _>>()
                else {
                    return unknown();
                };
                let found = graph.on_widths(call, &args).or_else(|| graph.on_bits(call, &args));
                match found.map(Ok).or_else(|| graph.standard(call, &args).transpose()) {
                    Some(result) => Symbolic::Int(result?),
                    None => return unknown(),
                }
            }
            _ => return unknown(),
        })
    }
}

/// `INT32_MAX` and its kin.
fn limit(name: &str) -> Option<(i128, IntType)> {
    let (stem, end) = name.split_once('_')?;
    let ty = match stem {
        "INT" => I32,
        "UINT" => U32,
        _ if stem.contains(char::is_lowercase) => return None,
        _ => IntType::named(&format!("{}_t", stem.to_ascii_lowercase()))?,
    };
    match end {
        "MAX" => Some((ty.max(), ty)),
        "MIN" if ty.signed => Some((ty.min(), ty)),
        _ => None,
    }
}

impl Graph {
    /// The helpers that take a number of bits.
    fn on_widths(&mut self, call: &Call<'_>, args: &[Int]) -> Option<Int> {
        let mut count = |int: Int| self.convert(int, U32).id;
        let (id, ty) = match (call.name, call.template_args, args) {
            ("isInt" | "isUInt", 1, &[bits, x]) | ("isIntN" | "isUIntN", 0, &[bits, x]) => {
                let (op, bits) =
                    (if call.name.contains('U') { IsUInt } else { IsInt }, count(bits));
                (self.binary(op, x.id, bits), BOOL)
            }
            ("isShiftedInt" | "isShiftedUInt", 2, &[bits, shift, x]) => {
                let (bits, shift) = (count(bits), count(shift));
                let all = self.binary(Add, bits, shift);
                let fits =
                    self.binary(if call.name.contains('U') { IsUInt } else { IsInt }, x.id, all);
                let low = self.binary(ZeroExtend, x.id, shift);
                let aligned = self.not(low);
                (self.and(fits, aligned), BOOL)
            }
            (name @ ("SignExtend32" | "SignExtend64"), 1, &[bits, x])
            | (name @ ("SignExtend32" | "SignExtend64"), 0, &[x, bits]) => {
                let (bits, ty) = (count(bits), if name == "SignExtend32" { I32 } else { I64 });
                let (x, allowed) = (self.convert(x, ty).id, self.with(ULe, bits, ty.bits.into()));
                let extended = self.binary(SignExtend, x, bits);
                (self.provided(allowed, extended), ty)
            }
            ("maxUIntN", 0, &[bits]) => {
                let bits = count(bits);
                (self.ones(bits), U64)
            }
            ("maxIntN" | "minIntN", 0, &[bits]) => {
                let bits = count(bits);
                let below = self.with(Sub, bits, 1);
                let max = self.ones(below);
                let end = if call.name == "maxIntN" { max } else { self.unary(Unary::Not, max) };
                let zero = self.constant(0);
                (self.select(bits, end, zero), I64)
            }
            (name, 0, &[bits]) if name.starts_with("mask") => {
                let (ty, bits) = (call.ty?, count(bits));
                let rest = self.taken_from(ty.bits.into(), bits);
                let (low, invert) = match name {
                    "maskTrailingOnes" => (bits, 0),
                    "maskTrailingZeros" => (bits, -1),
                    "maskLeadingZeros" => (rest, 0),
                    "maskLeadingOnes" => (rest, -1),
                    _ => return None,
                };
                let (ones, allowed) = (self.ones(low), self.with(ULe, bits, ty.bits.into()));
                let mask = self.with(Xor, ones, invert);
                let mask = self.wrap(mask, ty).id;
                (self.provided(allowed, mask), ty)
            }
            _ => return None,
        };
        Some(Int { id, ty })
    }

    /// The helpers that look at the bits of one unsigned number.
    fn on_bits(&mut self, call: &Call<'_>, args: &[Int]) -> Option<Int> {
        let (&[x], 0) = (args, call.template_args) else { return None };
        let sized =
            |suffix, ty| Some((call.name.replacen(suffix, "", 1), ty)).filter(|s| s.0 != call.name);
        let (name, ty) = match call.name {
            "Hi_32" | "Lo_32" => (call.name.to_owned(), U64),
            name => sized("_32", U32).or_else(|| sized("_64", U64)).unwrap_or_else(|| {
                (format!("{name}<>"), IntType { signed: false, ..call.ty.unwrap_or(x.ty) })
            }),
        };
        let (x, width) = (self.convert(x, ty).id, self.constant(ty.bits.into()));
        let (id, ty) = match &*name {
            "isMask" => (self.is_mask(x), BOOL),
            "isShiftedMask" => (self.is_shifted_mask(x), BOOL),
            "isPowerOf2" | "has_single_bit<>" => (self.is_power_of_two(x), BOOL),
            "popcount<>" => (self.unary(Unary::CountOnes, x), I32),
            "bit_width<>" => (self.active_bits(x), I32),
            "Log2" => {
                let active = self.active_bits(x);
                let log = self.with(Sub, active, 1);
                return Some(self.wrap(log, U32));
            }
            "Log2_Ceil" => {
                let below = self.with(Sub, x, 1);
                let below = self.wrap(below, ty).id;
                (self.active_bits(below), U32)
            }
            "Hi_32" => (self.with(LShr, x, 32), U32),
            "Lo_32" => return Some(self.wrap(x, U32)),
            "byteswap<>" | "reverseBits<>" if ty != BOOL => {
                let op = if name == "byteswap<>" { Unary::SwapBytes } else { Unary::ReverseBits };
                let turned = self.unary(op, x);
                let turned = self.with(LShr, turned, 64 - i64::from(ty.bits));
                return Some(self.wrap(turned, call.ty.unwrap_or(args[0].ty)));
            }
            _ => (self.count_run(name.strip_suffix("<>")?, x, width)?, I32),
        };
        Some(Int { id, ty })
    }

    /// Casts, and what the standard library has.
    fn standard(&mut self, call: &Call<'_>, args: &[Int]) -> Result<Option<Int>, Impure> {
        Ok(Some(match (call.name, call.ty, args) {
            _ if call.template_args > 0 => return Ok(None),
            ("static_cast", Some(ty), &[x]) => self.convert(x, ty),
            ("Make_64", None, &[high, low]) => {
                let (high, low) = (self.with(Shl, high.id, 32), self.convert(low, U32));
                Int { id: self.binary(Or, high, low.id), ty: U64 }
            }
            ("abs", None, &[x]) if x.ty.bits == 64 && call.scope != "std" => {
                return refuse("`abs` may be C's, which takes an `int`; write `std::abs`");
            }
            ("abs", None, &[x]) if x.ty.promoted().signed => {
                let (negative, negated) = (self.with(SLt, x.id, 0), self.taken_from(0, x.id));
                let magnitude = self.select(negative, negated, x.id);
                self.wrap(magnitude, x.ty.promoted())
            }
            ("min" | "max", None, &[a, b]) => {
                let ty = if a.ty == b.ty { a.ty } else { a.ty.common(b.ty) };
                let first = self.operate(if call.name == "min" { "<" } else { ">" }, a, b)?;
                let (a, b) = (self.convert(a, ty), self.convert(b, ty));
                Int { id: self.select(first.id, a.id, b.id), ty }
            }
            ("rotl" | "rotr", _, &[x, amount]) => {
                let ty = IntType { signed: false, ..call.ty.unwrap_or(x.ty) };
                let (x, bits) = (self.convert(x, ty).id, i64::from(ty.bits));
                let [ahead, back] = [amount.id, self.taken_from(0, amount.id)]
                    .map(|amount| self.with(URem, amount, bits));
                let (left, right) = if call.name == "rotl" { (ahead, back) } else { (back, ahead) };
                let (high, low) = (self.binary(Shl, x, left), self.binary(LShr, x, right));
                let both = self.binary(Or, high, low);
                self.wrap(both, ty)
            }
            _ => return Ok(None),
        }))
    }

    fn ones(&mut self, bits: Id) -> Id {
        let all = self.constant(-1);
        self.binary(ZeroExtend, all, bits)
    }

    /// The place above the highest bit that is set.
    pub(super) fn active_bits(&mut self, x: Id) -> Id {
        let zeros = self.unary(Unary::LeadingZeros, x);
        self.taken_from(64, zeros)
    }

    pub(super) fn is_power_of_two(&mut self, x: Id) -> Id {
        let ones = self.unary(Unary::CountOnes, x);
        self.with(Eq, ones, 1)
    }

    pub(super) fn is_mask(&mut self, x: Id) -> Id {
        let next = self.with(Add, x, 1);
        let shared = self.binary(And, x, next);
        let (any, contiguous) = (self.with(Ne, x, 0), self.not(shared));
        self.and(any, contiguous)
    }

    pub(super) fn is_shifted_mask(&mut self, x: Id) -> Id {
        let below = self.with(Sub, x, 1);
        let filled = self.binary(Or, x, below);
        let (any, mask) = (self.with(Ne, x, 0), self.is_mask(filled));
        self.and(any, mask)
    }

    /// `countr_zero` and its three kin, of `x`, which is zero-extended from `width` bits.
    pub(super) fn count_run(&mut self, name: &str, x: Id, width: Id) -> Option<Id> {
        let (end, bit) = name.split_once('_')?;
        let x = match bit {
            "zero" => x,
            "one" => {
                let inverse = self.unary(Unary::Not, x);
                self.binary(ZeroExtend, inverse, width)
            }
            _ => return None,
        };
        match end {
            "countl" => {
                let active = self.active_bits(x);
                Some(self.binary(Sub, width, active))
            }
            "countr" => {
                let zeros = self.unary(Unary::TrailingZeros, x);
                let (whole, within) = (self.known(width) == Some(64), self.with(ULt, zeros, 64));
                Some(if whole { zeros } else { self.select(within, zeros, width) })
            }
            _ => None,
        }
    }
}
