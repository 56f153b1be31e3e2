//! The intrinsics that belong to no target.

use super::Reader;
use super::deferred::Term;
use super::values::{Local, Source, for_each_part, simple};
use crate::constants::{Constant, Target};
use crate::error::{Fault, Result};
use crate::module::header::FunctionHeader;
use crate::types::IrType;
use gisel_ir::builder::{Input, Instruction, SsaValue};

use gisel_ir::{Flags, MemAccess, Opcode, Type};

/// How an intrinsic is translated.
#[derive(Clone, Copy)]
pub(crate) enum Intrinsic {
    /// It makes no code, and its arguments are not read. If it has a result, that is undefined.
    Ignored,
    /// It gives its first argument.
    Identity,
    /// It gives this number.
    Known(i64),
    /// One instruction, of which this many arguments are values and then this many are immediates.
    /// Any others are hints.
    Direct(Opcode, u8, u8),
    /// One instruction on the first argument: the second opcode if the second argument is true.
    Flagged(Opcode, Opcode),
    /// `G_INTRINSIC` with this name, for the target's rules.
    ForTarget(&'static str),
    /// `G_MEMCPY` or one of its kin.
    Bulk(Opcode),
    Reduce(Opcode),
    /// A reduction from a start value: in any order, in the order of the lanes, and of two scalars.
    ReduceFloats([Opcode; 3]),
    /// An access to the lanes that a mask chooses: whether it stores, and whether each has an address.
    Masked(bool, bool),
    MultiplyAdd,
    ObjectSize,
    VaStart,
    VaCopy,
    ExceptionType,
    LoadRelative,
    ClearCache,
    Reverse,
    ExtractVector,
    InsertVector,
    StepVector,
}

/// The name of an intrinsic, and then that without each more of the types that it may end in.
pub(crate) fn stems(name: &str) -> impl Iterator<Item = &str> {
    let is_type =
        |word: &str| word.contains(|c: char| c.is_ascii_digit()) || word.starts_with("s_");
    std::iter::successors(Some(name), move |stem| {
        Some(stem.rsplit_once('.').filter(|it| is_type(it.1))?.0)
    })
}

impl Intrinsic {
    /// The one with this name, which may end in types.
    pub(crate) fn named(name: &str) -> Option<Intrinsic> {
        stems(name.strip_prefix("llvm.")?).find_map(Intrinsic::with_stem)
    }

    #[rustfmt::skip]
    fn with_stem(stem: &str) -> Option<Intrinsic> {
        use {Intrinsic::*, Opcode as O};
        let [nullary, unary, binary, ternary] = [0, 1, 2, 3].map(|count| move |opcode| Direct(opcode, count, 0));
        let fixed_point = |opcode| Direct(opcode, 2, 1);
        Some(match stem {
            "assume" | "lifetime.start" | "lifetime.end" | "invariant.start" | "invariant.end" | "va_end"
            | "dbg.value" | "dbg.declare" | "dbg.assign" | "dbg.label" | "donothing" | "sideeffect"
            | "experimental.noalias.scope.decl" | "var.annotation" | "codeview.annotation" | "fake.use"
            | "pseudoprobe" => Ignored,
            "expect" | "expect.with.probability" | "launder.invariant.group" | "strip.invariant.group"
            | "annotation" | "ptr.annotation" | "ssa.copy" | "threadlocal.address" => Identity,
            "is.constant" | "get.dynamic.area.offset" => Known(0),
            "allow.runtime.check" | "allow.ubsan.check" | "experimental.widenable.condition" => Known(-1),
            "objectsize" => ObjectSize,

            "abs" => unary(O::G_ABS), "bswap" => unary(O::G_BSWAP), "ctpop" => unary(O::G_CTPOP),
            "bitreverse" => unary(O::G_BITREVERSE), "clmul" => binary(O::G_CLMUL),
            "ctlz" => Flagged(O::G_CTLZ, O::G_CTLZ_ZERO_UNDEF), "cttz" => Flagged(O::G_CTTZ, O::G_CTTZ_ZERO_UNDEF),
            "fshl" => ternary(O::G_FSHL), "fshr" => ternary(O::G_FSHR), "ptrmask" => binary(O::G_PTRMASK),
            "smin" => binary(O::G_SMIN), "smax" => binary(O::G_SMAX), "scmp" => binary(O::G_SCMP),
            "umin" => binary(O::G_UMIN), "umax" => binary(O::G_UMAX), "ucmp" => binary(O::G_UCMP),
            "sadd.sat" => binary(O::G_SADDSAT), "ssub.sat" => binary(O::G_SSUBSAT), "sshl.sat" => binary(O::G_SSHLSAT),
            "uadd.sat" => binary(O::G_UADDSAT), "usub.sat" => binary(O::G_USUBSAT), "ushl.sat" => binary(O::G_USHLSAT),
            "sadd.with.overflow" => binary(O::G_SADDO), "uadd.with.overflow" => binary(O::G_UADDO),
            "ssub.with.overflow" => binary(O::G_SSUBO), "usub.with.overflow" => binary(O::G_USUBO),
            "smul.with.overflow" => binary(O::G_SMULO), "umul.with.overflow" => binary(O::G_UMULO),
            "smul.fix" => fixed_point(O::G_SMULFIX), "smul.fix.sat" => fixed_point(O::G_SMULFIXSAT),
            "umul.fix" => fixed_point(O::G_UMULFIX), "umul.fix.sat" => fixed_point(O::G_UMULFIXSAT),
            "sdiv.fix" => fixed_point(O::G_SDIVFIX), "sdiv.fix.sat" => fixed_point(O::G_SDIVFIXSAT),
            "udiv.fix" => fixed_point(O::G_UDIVFIX), "udiv.fix.sat" => fixed_point(O::G_UDIVFIXSAT),

            "fabs" => unary(O::G_FABS), "sqrt" => unary(O::G_FSQRT), "copysign" => binary(O::G_FCOPYSIGN),
            "fma" => ternary(O::G_FMA), "fmuladd" => MultiplyAdd, "canonicalize" => unary(O::G_FCANONICALIZE),
            "floor" => unary(O::G_FFLOOR), "ceil" => unary(O::G_FCEIL), "trunc" => unary(O::G_INTRINSIC_TRUNC),
            "rint" => unary(O::G_FRINT), "nearbyint" => unary(O::G_FNEARBYINT),
            "round" => unary(O::G_INTRINSIC_ROUND), "roundeven" => unary(O::G_INTRINSIC_ROUNDEVEN),
            "lround" => unary(O::G_LROUND), "lrint" => unary(O::G_INTRINSIC_LRINT),
            "llround" => unary(O::G_LLROUND), "llrint" => unary(O::G_INTRINSIC_LLRINT),
            "fptosi.sat" => unary(O::G_FPTOSI_SAT), "fptoui.sat" => unary(O::G_FPTOUI_SAT),
            "minnum" => binary(O::G_FMINNUM), "minimum" => binary(O::G_FMINIMUM), "minimumnum" => binary(O::G_FMINIMUMNUM),
            "maxnum" => binary(O::G_FMAXNUM), "maximum" => binary(O::G_FMAXIMUM), "maximumnum" => binary(O::G_FMAXIMUMNUM),
            "exp" => unary(O::G_FEXP), "exp2" => unary(O::G_FEXP2), "exp10" => unary(O::G_FEXP10),
            "log" => unary(O::G_FLOG), "log2" => unary(O::G_FLOG2), "log10" => unary(O::G_FLOG10),
            "sin" => unary(O::G_FSIN), "asin" => unary(O::G_FASIN), "sinh" => unary(O::G_FSINH),
            "cos" => unary(O::G_FCOS), "acos" => unary(O::G_FACOS), "cosh" => unary(O::G_FCOSH),
            "tan" => unary(O::G_FTAN), "atan" => unary(O::G_FATAN), "tanh" => unary(O::G_FTANH),
            "atan2" => binary(O::G_FATAN2), "pow" => binary(O::G_FPOW), "powi" => binary(O::G_FPOWI),
            "ldexp" => binary(O::G_FLDEXP), "frexp" => unary(O::G_FFREXP), "modf" => unary(O::G_FMODF),
            "sincos" => unary(O::G_FSINCOS), "is.fpclass" => Direct(O::G_IS_FPCLASS, 1, 1),
            "arithmetic.fence" => unary(O::G_CONSTANT_FOLD_BARRIER),
            "get.rounding" => nullary(O::G_GET_ROUNDING), "set.rounding" => unary(O::G_SET_ROUNDING),
            "get.fpenv" => nullary(O::G_GET_FPENV), "set.fpenv" => unary(O::G_SET_FPENV),
            "get.fpmode" => nullary(O::G_GET_FPMODE), "set.fpmode" => unary(O::G_SET_FPMODE),
            "reset.fpenv" => nullary(O::G_RESET_FPENV), "reset.fpmode" => nullary(O::G_RESET_FPMODE),

            "vector.reduce.add" => Reduce(O::G_VECREDUCE_ADD), "vector.reduce.mul" => Reduce(O::G_VECREDUCE_MUL),
            "vector.reduce.and" => Reduce(O::G_VECREDUCE_AND), "vector.reduce.or" => Reduce(O::G_VECREDUCE_OR),
            "vector.reduce.xor" => Reduce(O::G_VECREDUCE_XOR),
            "vector.reduce.smin" => Reduce(O::G_VECREDUCE_SMIN), "vector.reduce.smax" => Reduce(O::G_VECREDUCE_SMAX),
            "vector.reduce.umin" => Reduce(O::G_VECREDUCE_UMIN), "vector.reduce.umax" => Reduce(O::G_VECREDUCE_UMAX),
            "vector.reduce.fmin" => Reduce(O::G_VECREDUCE_FMIN), "vector.reduce.fmax" => Reduce(O::G_VECREDUCE_FMAX),
            "vector.reduce.fminimum" => Reduce(O::G_VECREDUCE_FMINIMUM),
            "vector.reduce.fmaximum" => Reduce(O::G_VECREDUCE_FMAXIMUM),
            "vector.reduce.fadd" => ReduceFloats([O::G_VECREDUCE_FADD, O::G_VECREDUCE_SEQ_FADD, O::G_FADD]),
            "vector.reduce.fmul" => ReduceFloats([O::G_VECREDUCE_FMUL, O::G_VECREDUCE_SEQ_FMUL, O::G_FMUL]),
            "vector.reverse" => Reverse, "vector.extract" => ExtractVector, "vector.insert" => InsertVector,
            "stepvector" => StepVector, "experimental.vector.compress" => ternary(O::G_VECTOR_COMPRESS),
            "masked.load" => Masked(false, false), "masked.gather" => Masked(false, true),
            "masked.store" => Masked(true, false), "masked.scatter" => Masked(true, true),

            "memcpy" => Bulk(O::G_MEMCPY), "memmove" => Bulk(O::G_MEMMOVE), "memset" => Bulk(O::G_MEMSET),
            "memcpy.inline" => Bulk(O::G_MEMCPY_INLINE), "memset.inline" => Bulk(O::G_MEMSET_INLINE),
            "prefetch" => Direct(O::G_PREFETCH, 1, 3), "load.relative" => LoadRelative, "clear_cache" => ClearCache,
            "va_start" => VaStart, "va_copy" => VaCopy, "eh.typeid.for" => ExceptionType,
            "stacksave" => nullary(O::G_STACKSAVE), "stackrestore" => unary(O::G_STACKRESTORE),
            "trap" => nullary(O::G_TRAP), "debugtrap" => nullary(O::G_DEBUGTRAP),
            "ubsantrap" => Direct(O::G_UBSANTRAP, 0, 1),
            "readcyclecounter" => nullary(O::G_READCYCLECOUNTER),
            "readsteadycounter" => nullary(O::G_READSTEADYCOUNTER),
            "returnaddress" => ForTarget("llvm.returnaddress"), "frameaddress" => ForTarget("llvm.frameaddress"),
            "thread.pointer" => ForTarget("llvm.thread.pointer"),
            _ => return None,
        })
    }
}

/// An argument that is a scalar or a vector.
pub(super) struct Argument {
    /// With its kind.
    ty: Type,
    source: Source,
    align_log2: u8,
}

impl Argument {
    /// Its value as an unsigned number, which the text must give.
    fn immediate(&self) -> Result<i64> {
        match self.source {
            Source::Int(value) => {
                Ok(value & gisel_ir::int::word_mask(self.ty.element_bits()) as i64)
            }
            _ => Err(Fault::malformed("an argument of this intrinsic must be a number")),
        }
    }
}

fn miscounted() -> Fault {
    Fault::malformed("these are not the arguments and the result of this intrinsic")
}

impl Reader<'_, '_> {
    pub(super) fn arguments(&mut self) -> Result<Vec<Argument>> {
        let mut arguments = Vec::new();
        self.c.expect(b'(')?;
        while self.c.next_in_list(arguments.is_empty(), b')')? {
            let ty = self.simple_type()?;
            let align_log2 = self.module.passing(&mut self.c)?.object.1;
            arguments.push(Argument { ty, source: self.source(&simple(ty))?, align_log2 });
        }
        Ok(arguments)
    }

    fn argument_term(&mut self, argument: &Argument) -> Result<Term> {
        self.values.term(&mut self.b, argument.ty, &argument.source)
    }

    pub(super) fn value(&mut self, argument: &Argument) -> Result<SsaValue> {
        self.argument_term(argument).and_then(|term| self.ssa(term))
    }

    /// Translates a call from its arguments on. `ty` is the type of its result.
    pub(super) fn intrinsic(
        &mut self,
        intrinsic: Intrinsic,
        flags: Flags,
        ty: &IrType,
    ) -> Result<Local> {
        use Intrinsic::*;
        let result = ty.simple().unwrap_or_default();
        if let Ignored | Known(_) = intrinsic {
            self.c.skip_arguments()?;
            self.call_attributes_alone()?;
            if self.c.peek() == b'[' {
                self.c.skip()?;
            }
            return match intrinsic {
                _ if result.is_none() => Ok(Local::Unseen),
                Known(value) => {
                    self.values.integer(&mut self.b, result.plain(), value).map(Local::Simple)
                }
                _ => Ok(self.b.undef(result.plain())?.into()),
            };
        }
        let arguments = self.arguments()?;
        self.call_attributes()?;
        let value = match (intrinsic, &arguments[..]) {
            (Identity, [value, ..]) if value.ty == result => {
                return self.argument_term(value).map(Local::Simple);
            }
            (Direct(opcode, values, immediates), _) => {
                let (values, rest) =
                    arguments.split_at_checked(values.into()).ok_or_else(miscounted)?;
                let mut inputs = Vec::new();
                values
                    .iter()
                    .try_for_each(|it| self.value(it).map(|value| inputs.push(value.into())))?;
                for immediate in rest.iter().take(immediates.into()) {
                    inputs.push(immediate.immediate()?.into());
                }
                return self.results(Instruction::new(opcode, &inputs).with_flags(flags), ty);
            }
            (ForTarget(name), _) => {
                let mut inputs = vec![Input::Intrinsic(name)];
                arguments
                    .iter()
                    .try_for_each(|it| it.immediate().map(|it| inputs.push(it.into())))?;
                self.op(Opcode::G_INTRINSIC, Flags::NONE, result, &inputs)?
            }
            (Flagged(plain, flagged), [value, flag]) => {
                let (opcode, value) =
                    (if flag.immediate()? == 0 { plain } else { flagged }, self.value(value)?);
                self.op(opcode, flags, result, &[value.into()])?
            }
            (MultiplyAdd, [a, b, c]) => {
                let (flags, factors) =
                    (flags | Flags::CONTRACT, [self.value(a)?.into(), self.value(b)?.into()]);
                let terms = [
                    self.op(Opcode::G_FMUL, flags, result, &factors)?.into(),
                    self.value(c)?.into(),
                ];
                self.op(Opcode::G_FADD, flags, result, &terms)?
            }
            (ObjectSize, [_, least, ..]) => {
                self.values.int(&mut self.b, result.plain(), least.immediate()? - 1)?
            }
            (Bulk(opcode), [to, from, size, volatile]) => {
                return self
                    .bulk(opcode, [to, from, size], volatile.immediate()? != 0)
                    .map(|()| Local::Unseen);
            }
            (VaStart, [list]) => {
                return self
                    .value(list)
                    .and_then(|it| Ok(self.b.va_start(it).map(|()| Local::Unseen)?));
            }
            (VaCopy, [to, from]) => {
                let (to, from) = (self.value(to)?, self.value(from)?);
                return Ok(self.b.va_copy(to, from).map(|()| Local::Unseen)?);
            }
            (ClearCache, [start, end]) => {
                let range = [self.value(start)?, self.value(end)?];
                return self.call_library("__clear_cache", &range).map(|()| Local::Unseen);
            }
            (ExceptionType, [description]) => {
                let description = match &description.source {
                    Source::Int(0) => Constant::Zero,
                    Source::Global(global) => Constant::address(Target::Global(*global)),
                    _ => return Err(miscounted()),
                };
                let id = self.exception_type(&description)?;
                self.values.int(&mut self.b, result.plain(), id.0.into())?
            }
            (LoadRelative, [table, offset]) => {
                let (table, offset, bits) =
                    (self.value(table)?, self.value(offset)?, self.word_type().element_bits());
                let offset = self.resize(offset, bits, Opcode::G_SEXT)?;
                let entry = self.b.ptr_add(table, offset)?;
                let distance = self.b.load(entry, MemAccess::aligned(Type::scalar(32)))?;
                let distance = self.resize(distance, bits, Opcode::G_SEXT)?;
                self.b.ptr_add(table, distance)?
            }
            (Masked(stores, is_scattered), _) => {
                return self.masked(stores, is_scattered, &arguments);
            }
            _ => self.vector_intrinsic(intrinsic, flags, result, &arguments)?,
        };
        Ok(value.into())
    }

    /// The same for one that the target has rules for. Its declaration says what it does and takes.
    pub(super) fn target_intrinsic(
        &mut self,
        name: &str,
        declared: &FunctionHeader,
        ty: &IrType,
    ) -> Result<Local> {
        let (arguments, mut inputs) = (self.arguments()?, vec![Input::Intrinsic(name)]);
        self.call_attributes()?;
        if arguments.len() != declared.parameters.len() {
            return Err(miscounted());
        }
        for (argument, parameter) in arguments.iter().zip(&declared.parameters) {
            let is_immediate = parameter.passing.is_immediate;
            inputs.push(if is_immediate {
                argument.immediate()?.into()
            } else {
                self.value(argument)?.into()
            });
        }
        let mut attributes = self.module.attributes_of(declared);
        let is_pure = attributes
            .any(|it| matches!((&*it.name, &*it.value), ("memory", "none") | ("readnone", _)));
        let opcode = if is_pure { Opcode::G_INTRINSIC } else { Opcode::G_INTRINSIC_W_SIDE_EFFECTS };
        self.results(Instruction::new(opcode, &inputs), ty)
    }

    /// Adds an instruction that has a result for each part of `ty`.
    fn results(&mut self, new: Instruction<'_>, ty: &IrType) -> Result<Local> {
        let (mut types, start) = (Vec::new(), self.values.parts.len());
        for_each_part(ty, |ty, _| {
            types.push(ty.plain());
            Ok(())
        })?;
        self.values.parts.extend(self.b.emit_many(new.with_types(&types), types.len())?);
        Ok(self.values.result(ty, start))
    }

    fn bulk(
        &mut self,
        opcode: Opcode,
        [to, from, size]: [&Argument; 3],
        volatile: bool,
    ) -> Result<()> {
        let access = |argument: &Argument| {
            let access = MemAccess::new(Type::scalar(8)).with_align_log2(argument.align_log2);
            if volatile { access.volatile() } else { access }
        };
        let size = self
            .value(size)
            .and_then(|it| self.resize(it, self.word_type().element_bits(), Opcode::G_ZEXT))?;
        // The last input says whether it may become a tail call.
        let inputs = [self.value(to)?.into(), self.value(from)?.into(), size.into(), 0.into()];
        let is_inline = matches!(opcode, Opcode::G_MEMCPY_INLINE | Opcode::G_MEMSET_INLINE);
        let new = Instruction::new(opcode, &inputs[..if is_inline { 3 } else { 4 }]);
        let accesses = [access(to), access(from)];
        Ok(self
            .b
            .emit(new.with_accesses(&accesses[..1 + usize::from(from.ty.is_pointer())]))
            .map(|[]| ())?)
    }

    fn vector_intrinsic(
        &mut self,
        intrinsic: Intrinsic,
        flags: Flags,
        result: Type,
        arguments: &[Argument],
    ) -> Result<SsaValue> {
        use Intrinsic::*;
        let lanes = result.lanes() as i32;
        let first_lane =
            |at: &Argument| Ok::<_, Fault>(at.immediate()?.clamp(0, Type::MAX_LANES.into()) as i32);
        match (intrinsic, arguments) {
            (Reduce(_), [vector]) if !vector.ty.is_vector() => self.value(vector),
            (Reduce(opcode), [vector]) => {
                self.value(vector).and_then(|it| self.op(opcode, flags, result, &[it.into()]))
            }
            (ReduceFloats([unordered, ordered, scalar]), [start, vector]) => {
                let (start, mut rest) = (self.value(start)?, self.value(vector)?);
                if vector.ty.is_vector() && !flags.contains(Flags::REASSOC) {
                    return self.op(ordered, flags, result, &[start.into(), rest.into()]);
                } else if vector.ty.is_vector() {
                    rest = self.op(unordered, flags, result, &[rest.into()])?;
                }
                self.op(scalar, flags, result, &[start.into(), rest.into()])
            }
            (Reverse, [vector]) => self
                .value(vector)
                .and_then(|it| self.shuffled(it, it, &Vec::from_iter((0..lanes).rev()))),
            (ExtractVector, [vector, at]) => {
                let (vector, first) = (self.value(vector)?, first_lane(at)?);
                self.shuffled(vector, vector, &Vec::from_iter(first..first + lanes))
            }
            (InsertVector, [whole, part, at]) => {
                let inserted = first_lane(at)?..first_lane(at)? + part.ty.lanes() as i32;
                let choose = |own: &dyn Fn(i32) -> i32, other: &dyn Fn(i32) -> i32| {
                    Vec::from_iter(
                        (0..lanes)
                            .map(|at| if inserted.contains(&at) { own(at) } else { other(at) }),
                    )
                };
                let (whole, part) = (self.value(whole)?, self.value(part)?);
                let wide =
                    self.shuffled(part, part, &choose(&|at| at - inserted.start, &|_| -1))?;
                self.shuffled(whole, wide, &choose(&|at| lanes + at, &|at| at))
            }
            (StepVector, []) if result.element_bits() >= 8 => {
                let mask = gisel_ir::int::word_mask(result.element_bits()) as i64;
                let steps = (0..lanes.into())
                    .map(|lane: i64| self.b.int(result.element().plain(), lane & mask));
                let steps = steps.collect::<std::result::Result<Vec<_>, _>>()?;
                self.gather(&steps)
            }
            _ => Err(miscounted()),
        }
    }

    /// Each lane gets a branch around its access.
    fn masked(
        &mut self,
        stores: bool,
        is_scattered: bool,
        arguments: &[Argument],
    ) -> Result<Local> {
        // Before LLVM 22 the alignment was an argument.
        let (data, address, align, mask) = match (stores, arguments) {
            (true, [data, address, mask]) | (false, [address, mask, data]) => {
                (data, address, None, mask)
            }
            (true, [data, address, align, mask]) | (false, [address, align, mask, data]) => {
                (data, address, Some(align), mask)
            }
            _ => return Err(miscounted()),
        };
        let align_log2 = align
            .map(Argument::immediate)
            .transpose()?
            .map_or(address.align_log2, |it| it.max(1).ilog2() as u8);
        let (element, access) =
            (data.ty.element().plain(), MemAccess::new(Type::NONE).with_align_log2(align_log2));
        if mask.ty.lanes() != data.ty.lanes()
            || is_scattered && address.ty.lanes() != data.ty.lanes()
        {
            return Err(Fault::malformed("the operands differ in their numbers of lanes"));
        }
        if element.bits() % 8 != 0 {
            return Err(Fault::unsupported("a masked access to lanes that are not whole bytes"));
        }
        let (vector, address, mask) = (self.value(data)?, self.value(address)?, self.value(mask)?);
        let mut lanes = Vec::new();
        for lane in 0..data.ty.lanes() {
            let (is_on, value, variable) =
                (self.lane(mask, lane)?, self.lane(vector, lane)?, self.b.variable(element));
            let (active, rest) = (self.b.continuation(), self.b.continuation());
            self.b.set(variable, value)?;
            self.b.branch(is_on, active, rest)?;
            self.b.switch_to(active)?;
            let (base, offset) = match is_scattered {
                true => (self.lane(address, lane)?, 0),
                false => (address, u64::from(lane) * element.bits() / 8),
            };
            let (address, access) = self.part_at(Term::Ssa(base), offset, element, access)?;
            match stores {
                true => self.b.store(value, address, access)?,
                false => self.b.load(address, access).and_then(|it| self.b.set(variable, it))?,
            }
            self.b.jump(rest)?;
            self.b.switch_to(rest)?;
            lanes.push(self.b.get(variable)?);
        }
        if stores { Ok(Local::Unseen) } else { self.gather(&lanes).map(Local::from) }
    }
}
