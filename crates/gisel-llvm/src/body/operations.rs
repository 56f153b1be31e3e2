//! Arithmetic, conversions, comparisons, and the parts of vectors and aggregates.

use super::Reader;
use super::deferred::{Recipe, Term};
use super::values::{Local, Source, simple};
use crate::constants::Constant;
use crate::error::{Fault, Result};
use crate::types::IrType;
use gisel_ir::builder::{Input, Instruction, SsaValue};
use gisel_ir::{Flags, Opcode, Predicate, Type};

const CONDITION: Type = Type::integer(1);

impl Reader<'_, '_> {
    /// Translates any instruction but the commonest. It gives `None` if there is no such opcode.
    pub(super) fn operation(&mut self, name: &str) -> Result<Option<Local>> {
        use Opcode as O;
        match name {
            "add" => self.binary(O::G_ADD),
            "sub" => self.binary(O::G_SUB),
            "mul" => self.binary(O::G_MUL),
            "udiv" => self.binary(O::G_UDIV),
            "sdiv" => self.binary(O::G_SDIV),
            "urem" => self.binary(O::G_UREM),
            "srem" => self.binary(O::G_SREM),
            "shl" => self.binary(O::G_SHL),
            "lshr" => self.binary(O::G_LSHR),
            "ashr" => self.binary(O::G_ASHR),
            "and" => self.binary(O::G_AND),
            "or" => self.binary(O::G_OR),
            "xor" => self.binary(O::G_XOR),
            "fadd" => self.binary(O::G_FADD),
            "fsub" => self.binary(O::G_FSUB),
            "fmul" => self.binary(O::G_FMUL),
            "fdiv" => self.binary(O::G_FDIV),
            "frem" => self.binary(O::G_FREM),
            "trunc" => self.convert(O::G_TRUNC),
            "zext" => self.convert(O::G_ZEXT),
            "sext" => self.convert(O::G_SEXT),
            "fptrunc" => self.convert(O::G_FPTRUNC),
            "fpext" => self.convert(O::G_FPEXT),
            "fptoui" => self.convert(O::G_FPTOUI),
            "fptosi" => self.convert(O::G_FPTOSI),
            "uitofp" => self.convert(O::G_UITOFP),
            "sitofp" => self.convert(O::G_SITOFP),
            "ptrtoint" | "ptrtoaddr" => self.convert(O::G_PTRTOINT),
            "inttoptr" => self.convert(O::G_INTTOPTR),
            "bitcast" => self.convert(O::G_BITCAST),
            "addrspacecast" => self.convert(O::G_ADDRSPACE_CAST),
            "fneg" => self.unary(O::G_FNEG),
            "freeze" => self.unary(O::G_FREEZE),
            "select" => self.select(),
            "extractelement" => self.extract_element(),
            "insertelement" => self.insert_element(),
            "shufflevector" => self.shuffle(),
            "extractvalue" => self.extract_value(),
            "insertvalue" => self.insert_value(),
            "atomicrmw" => self.atomic_update(),
            "cmpxchg" => self.compare_exchange(),
            "fence" => self.fence(),
            "va_arg" => self.va_arg(),
            "landingpad" => self.landing_pad(),
            "cleanuppad" | "cleanupret" | "catchswitch" | "catchpad" | "catchret" | "callbr" => {
                Err(Fault::unsupported(format_args!("`{name}`")))
            }
            _ => return Ok(None),
        }
        .map(Some)
    }

    /// Reads the flags that may follow an opcode.
    #[inline]
    pub(super) fn flags(&mut self) -> Flags {
        let mut flags = Flags::NONE;
        while matches!(self.c.peek(), b'n' | b'a' | b'c' | b'd' | b'e' | b'f' | b'r' | b's') {
            let word = self.c.peek_word();
            flags |= match word {
                "fast" => Flags::FAST_MATH,
                _ => match Flags::named(word)
                    .filter(|it| it.intersects(Flags::POISON | Flags::FAST_MATH))
                {
                    Some(flag) => flag,
                    None => break,
                },
            };
            self.c.pass(word);
        }
        flags
    }

    /// Adds an instruction with one result, whose type may have its kind.
    #[inline(always)]
    pub(super) fn op(
        &mut self,
        opcode: Opcode,
        flags: Flags,
        ty: Type,
        inputs: &[Input<'_>],
    ) -> Result<SsaValue> {
        let [result] = self
            .b
            .emit(Instruction::new(opcode, inputs).with_types(&[ty.plain()]).with_flags(flags))?;
        Ok(result)
    }

    fn binary(&mut self, opcode: Opcode) -> Result<Local> {
        let (flags, ty) = (self.flags(), self.simple_type()?);
        let is_float = opcode.family() == gisel_ir::Family::Float;
        if ty.kind().is_float() != is_float || ty.address_space().is_some() {
            return Err(Fault::malformed("this operation does not take this type"));
        }
        let left = self.term(ty)?;
        let right = self.c.expect(b',').and_then(|()| self.source(&simple(ty)))?;
        let term = self.values.term(&mut self.b, ty, &right)?;
        let recipe = match (opcode, right) {
            (Opcode::G_XOR, Source::Int(-1)) if ty == CONDITION => Recipe::Not(left),
            (Opcode::G_AND | Opcode::G_OR, _) if ty == CONDITION => {
                Recipe::Logic(opcode, left, term, false)
            }
            _ => {
                let inputs = [self.ssa(left)?.into(), self.ssa(term)?.into()];
                return self.op(opcode, flags, ty, &inputs).map(Local::from);
            }
        };
        self.values.defer(&mut self.b, ty.plain(), recipe).map(Local::Simple)
    }

    #[inline(always)]
    pub(super) fn ssa(&mut self, term: Term) -> Result<SsaValue> {
        self.values.ssa(&mut self.b, term)
    }

    fn unary(&mut self, opcode: Opcode) -> Result<Local> {
        let (flags, ty) = (self.flags(), self.ty()?);
        let parts = self.parts(&ty)?;
        for at in parts.clone() {
            let input = [self.values.parts[at].into()];
            [self.values.parts[at]] =
                self.b.emit(Instruction::new(opcode, &input).with_flags(flags))?;
        }
        Ok(self.values.result(&ty, parts.start))
    }

    fn convert(&mut self, opcode: Opcode) -> Result<Local> {
        let (flags, from) = (self.flags(), self.simple_type()?);
        let input = self.term(from)?;
        let to = self.c.expect_word("to").and_then(|()| self.simple_type())?;
        let floats = match opcode {
            Opcode::G_BITCAST => [from, to].map(|ty| ty.kind().is_float()),
            Opcode::G_FPEXT | Opcode::G_FPTRUNC => [true, true],
            Opcode::G_FPTOSI | Opcode::G_FPTOUI => [true, false],
            Opcode::G_SITOFP | Opcode::G_UITOFP => [false, true],
            _ => [false, false],
        };
        if floats != [from, to].map(|ty| ty.kind().is_float()) {
            return Err(Fault::malformed("this conversion does not take these types"));
        }
        if opcode == Opcode::G_BITCAST && from.plain() == to.plain() {
            return Ok(Local::Simple(input));
        }
        let input = self.ssa(input)?;
        self.op(opcode, flags, to, &[input.into()]).map(Local::from)
    }

    /// An integer or a vector of them, at another width.
    pub(super) fn resize(
        &mut self,
        value: SsaValue,
        bits: u32,
        extension: Opcode,
    ) -> Result<SsaValue> {
        let from = self.b.type_of(value)?;
        let opcode = match from.element_bits().cmp(&bits) {
            std::cmp::Ordering::Less => extension,
            std::cmp::Ordering::Equal => return Ok(value),
            std::cmp::Ordering::Greater => Opcode::G_TRUNC,
        };
        self.op(opcode, Flags::NONE, from.with_element(Type::scalar(bits)), &[value.into()])
    }

    pub(super) fn compare(&mut self, is_float: bool) -> Result<Local> {
        use Predicate::*;
        let flags = self.flags();
        let word = self.c.peek_word();
        let predicate = match (is_float, word) {
            (false, "eq") => Eq,
            (false, "ne") => Ne,
            _ => {
                let is_named = |it: &&Predicate| {
                    let inner = it.text().strip_suffix(')').and_then(|it| it.strip_suffix(word));
                    it.is_int() != is_float && inner.is_some_and(|it| it.ends_with('('))
                };
                *Predicate::ALL
                    .iter()
                    .rev()
                    .find(is_named)
                    .ok_or_else(|| self.c.expected("a predicate"))?
            }
        };
        self.c.pass(word);
        let ty = self.simple_type()?;
        if ty.kind().is_float() != is_float {
            return Err(Fault::malformed("this comparison does not take this type"));
        }
        let left = self.term(ty)?;
        let right = self.c.expect(b',').and_then(|()| self.term(ty))?;
        let result = ty.with_element(CONDITION).plain();
        let term = match predicate {
            FFalse | FTrue => {
                self.values.integer(&mut self.b, result, -i64::from(predicate == FTrue))?
            }
            _ => self.values.defer(
                &mut self.b,
                result,
                Recipe::Compare(predicate, flags, left, right),
            )?,
        };
        // Any other is too dear to repeat.
        let is_cheap = !ty.is_vector()
            && ty.bits() <= self.module.pointer.bits()
            && !(is_float && ty.bits() < 32);
        if is_cheap { Ok(Local::Simple(term)) } else { self.ssa(term).map(Local::from) }
    }

    fn select(&mut self) -> Result<Local> {
        let (flags, test_type) = (self.flags(), self.simple_type()?);
        let test = self.term(test_type)?;
        let ty = self.c.expect(b',').and_then(|()| self.ty())?;
        let yes = self.source(&ty)?;
        self.c.expect(b',').and_then(|()| self.ty())?;
        let no = self.source(&ty)?;
        if test_type.element() != CONDITION {
            return Err(Fault::malformed("a condition has one bit"));
        }
        if ty.simple() == Some(CONDITION)
            && let (Source::Int(-1), other, _, opcode) | (other, Source::Int(0), opcode, _) =
                (&yes, &no, Opcode::G_AND, Opcode::G_OR)
        {
            let other = self.values.term(&mut self.b, CONDITION, other)?;
            let recipe = Recipe::Logic(opcode, test, other, true);
            return self.values.defer(&mut self.b, CONDITION.plain(), recipe).map(Local::Simple);
        }
        let yes = self.values.push(&mut self.b, &ty, &yes)?.range();
        let no = self.values.push(&mut self.b, &ty, &no)?.range();
        let test = self.ssa(test)?;
        for (at, other) in yes.clone().zip(no) {
            let inputs = [test, self.values.parts[at], self.values.parts[other]].map(Input::from);
            [self.values.parts[at]] =
                self.b.emit(Instruction::new(Opcode::G_SELECT, &inputs).with_flags(flags))?;
        }
        self.values.parts.truncate(yes.end);
        Ok(self.values.result(&ty, yes.start))
    }

    /// Reads a comma and the index of a lane, and gives it the width of an address.
    fn lane_index(&mut self) -> Result<SsaValue> {
        let ty = self.c.expect(b',').and_then(|()| self.simple_type())?;
        let bits = self.module.pointer.element_bits();
        match self.source(&IrType::Scalar(ty))? {
            Source::Int(index @ 0..0x10000) => {
                self.values.int(&mut self.b, Type::scalar(bits), index)
            }
            source => {
                let index =
                    self.values.term(&mut self.b, ty, &source).and_then(|it| self.ssa(it))?;
                self.resize(index, bits, Opcode::G_ZEXT)
            }
        }
    }

    fn extract_element(&mut self) -> Result<Local> {
        let ((ty, vector), index) = (self.typed_operand()?, self.lane_index()?);
        Ok(if ty.is_vector() { self.b.extract_lane(vector, index)? } else { vector }.into())
    }

    fn insert_element(&mut self) -> Result<Local> {
        let ((ty, vector), (lane_type, lane)) = (self.typed_operand()?, self.next_operand()?);
        let index = self.lane_index()?;
        if lane_type != ty.element() {
            return Err(Fault::malformed("this is not the type of a lane"));
        }
        Ok(if ty.is_vector() { self.b.insert_lane(vector, lane, index)? } else { lane }.into())
    }

    fn shuffle(&mut self) -> Result<Local> {
        let ((_, left), (_, right)) = (self.typed_operand()?, self.next_operand()?);
        let ty = self.c.expect(b',').and_then(|()| self.ty())?;
        let mask = self.module.constant(&mut self.c, &ty, 0)?;
        let lane = |at| match &*mask.member(at) {
            Constant::Undefined => Some(-1),
            lane => i32::try_from(lane.number()?).ok().filter(|&it| it >= 0),
        };
        let mask: Option<Vec<_>> = (0..ty.length()).map(lane).collect();
        let mask = mask.filter(|_| matches!(ty, IrType::Vector(_)));
        self.shuffled(left, right, &mask.ok_or_else(|| Fault::malformed("this is no mask"))?)
            .map(Local::from)
    }

    /// The lanes `mask` of two vectors. Either they or the result may have just one lane.
    pub(super) fn shuffled(
        &mut self,
        left: SsaValue,
        right: SsaValue,
        mask: &[i32],
    ) -> Result<SsaValue> {
        let ty = self.b.type_of(left)?;
        self.values.lanes += mask.len();
        if ty != self.b.type_of(right)? || mask.iter().any(|&lane| lane >= 2 * ty.lanes() as i32) {
            return Err(Fault::malformed("this mask does not suit these vectors"));
        }
        if ty.is_vector() && mask.len() > 1 {
            return Ok(self
                .b
                .op(Opcode::G_SHUFFLE_VECTOR, &[left.into(), right.into(), Input::Mask(mask)])?);
        }
        let mut lanes = Vec::new();
        for &lane in mask {
            lanes.push(match u32::try_from(lane) {
                Ok(lane) => {
                    self.lane(if lane < ty.lanes() { left } else { right }, lane % ty.lanes())?
                }
                Err(_) => self.b.undef(ty.element())?,
            });
        }
        self.gather(&lanes)
    }

    /// One lane of a vector, which may have no others.
    pub(super) fn lane(&mut self, vector: SsaValue, lane: u32) -> Result<SsaValue> {
        if !self.b.type_of(vector)?.is_vector() {
            return Ok(vector);
        }
        let word = Type::scalar(self.module.pointer.element_bits());
        let index = self.values.int(&mut self.b, word, lane.into())?;
        Ok(self.b.extract_lane(vector, index)?)
    }

    /// The vector with these lanes.
    pub(super) fn gather(&mut self, lanes: &[SsaValue]) -> Result<SsaValue> {
        Ok(if let [lane] = *lanes { lane } else { self.b.vector(lanes)? })
    }

    /// Reads the indices of a member of `ty`, and gives its type and the number of its first part.
    fn member_path(&mut self, mut ty: IrType) -> Result<(IrType, usize)> {
        let mut first = 0;
        while self.has_more() {
            if !matches!(ty, IrType::Aggregate(_)) {
                return Err(
                    Fault::malformed("only a structure or an array has members").at(self.c.at)
                );
            }
            let member = ty.member(self.c.number()?)?;
            (ty, first) = (member.ty, first + member.first_part as usize);
        }
        Ok((ty, first))
    }

    fn extract_value(&mut self) -> Result<Local> {
        let ty = self.ty()?;
        let (whole, (member, first)) = (self.parts(&ty)?, self.member_path(ty)?);
        self.values.parts.drain(whole.start..whole.start + first);
        self.values.parts.truncate(whole.start + member.parts() as usize);
        Ok(self.values.result(&member, whole.start))
    }

    fn insert_value(&mut self) -> Result<Local> {
        let ty = self.ty()?;
        let whole = self.parts(&ty)?;
        let new_type = self.c.expect(b',').and_then(|()| self.ty())?;
        let (new, (member, first)) = (self.parts(&new_type)?, self.member_path(ty.clone())?);
        if member.parts() != new_type.parts() || member.simple() != new_type.simple() {
            return Err(Fault::malformed("this is not the type of the member"));
        }
        self.values.parts.copy_within(new, whole.start + first);
        self.values.parts.truncate(whole.end);
        Ok(self.values.result(&ty, whole.start))
    }
}
