//! Constants, with their expressions worked out as far as can be before linking.

use crate::cursor::{Cursor, identity};
use crate::error::{Fault, Result};
use crate::floats::parse_float;
use crate::limits::{MAX_NESTING, MAX_VALUE_BITS};
use crate::module::{GlobalId, Module};
use crate::types::{IrType, too_deep};
use gisel_ir::{Int, Opcode, Type};
use std::borrow::Cow;

/// A constant. Its type is kept beside it.
#[derive(Clone, Debug)]
pub(crate) enum Constant {
    /// Zeros throughout.
    Zero,
    /// `undef` or `poison`.
    Undefined,
    /// An integer, a pointer, or the encoding of a float.
    Bits(Int),
    /// A pointer, or an integer with the low bits of one.
    Relocatable(Box<Relocatable>),
    /// An array of bytes.
    String(Vec<u8>),
    /// A vector with this in every lane.
    Splat(Box<Constant>),
    /// The members of an aggregate, or the lanes of a vector.
    Members(Vec<Constant>),
    /// A conversion or arithmetic that no relocation can do, with its inputs.
    Computed(Opcode, Vec<(Type, Constant)>),
}

/// `plus + addend - minus`.
#[derive(Clone, Debug)]
pub(crate) struct Relocatable {
    pub(crate) plus: Target,
    pub(crate) addend: i64,
    pub(crate) minus: Option<Target>,
}

/// What has an address.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Target {
    Global(GlobalId),
    /// A block of a function, by the [`identity`] of its name.
    Block(GlobalId, Box<str>),
}

impl Constant {
    pub(crate) fn address(plus: Target) -> Constant {
        Constant::Relocatable(Box::new(Relocatable { plus, addend: 0, minus: None }))
    }

    /// Its member or lane `index`.
    pub(crate) fn member(&self, index: u64) -> Cow<'_, Constant> {
        Cow::Borrowed(match self {
            Constant::Members(members) => &members[index as usize],
            Constant::String(bytes) => {
                return Cow::Owned(Constant::Bits(Int::from_u64(8, bytes[index as usize].into())));
            }
            Constant::Splat(lane) => lane,
            _ => self,
        })
    }

    /// Its value as a signed number, if it has one that is known.
    pub(crate) fn number(&self) -> Option<i64> {
        match self {
            Constant::Zero | Constant::Undefined => Some(0),
            Constant::Bits(bits) => bits.sext(64).to_i64(),
            Constant::Splat(lane) => lane.number(),
            _ => None,
        }
    }
}

/// The words that start a constant. Some are operations that only an older LLVM allows there.
#[rustfmt::skip]
pub(crate) fn starts_constant(word: &str) -> bool {
    matches!(word,
        "null" | "true" | "false" | "undef" | "poison" | "zeroinitializer" | "none" | "c" | "splat"
        | "getelementptr" | "inttoptr" | "ptrtoint" | "ptrtoaddr" | "bitcast" | "addrspacecast"
        | "trunc" | "zext" | "sext" | "add" | "sub" | "mul" | "shl" | "xor" | "icmp" | "select"
        | "extractelement" | "insertelement" | "shufflevector" | "blockaddress" | "no_cfi"
        | "dso_local_equivalent" | "ptrauth" | "asm" | "...")
        || word.starts_with(|c: char| c.is_ascii_digit() || c == '-')
        || ["f0x", "u0x", "s0x"].iter().any(|start| word.starts_with(start))
}

pub(crate) fn check_width(ty: Type) -> Result<()> {
    if ty.bits() > MAX_VALUE_BITS {
        return Err(Fault::limit("an integer or a vector", MAX_VALUE_BITS, "bits"));
    }
    Ok(())
}

/// A decimal, or a hexadecimal after `u0x` or `s0x`, cut to `bits`.
fn parse_integer(word: &str, bits: u32) -> Option<Int> {
    let (digits, radix) = match word.split_at_checked(3) {
        Some(("u0x" | "s0x", digits)) => (digits, 16),
        _ => (word.strip_prefix('-').unwrap_or(word), 10),
    };
    (1..=MAX_VALUE_BITS as usize).contains(&digits.len()).then_some(())?;
    let mut words = vec![0_u64; (bits as usize).min(4 * digits.len()).div_ceil(64)];
    for digit in digits.chars() {
        let mut carry = u128::from(digit.to_digit(radix)?);
        for word in &mut words {
            carry += u128::from(*word) * u128::from(radix);
            (*word, carry) = (carry as u64, carry >> 64);
        }
    }
    let value = Int::from_words(bits, &words);
    Some(match word.as_bytes()[0] {
        b'-' => -&value,
        b's' => value.zext(value.active_bits().max(1)).sext(bits),
        _ => value,
    })
}

impl Module {
    /// Reads a constant of type `ty`.
    pub(crate) fn constant(
        &self,
        c: &mut Cursor<'_>,
        ty: &IrType,
        depth: usize,
    ) -> Result<Constant> {
        let start = c.at;
        if depth > MAX_NESTING {
            return Err(too_deep("a constant").at(start));
        }
        self.placeless_constant(c, ty, depth + 1).map_err(|fault| fault.at(start))
    }

    fn placeless_constant(
        &self,
        c: &mut Cursor<'_>,
        ty: &IrType,
        depth: usize,
    ) -> Result<Constant> {
        let scalar = if let IrType::Scalar(ty) = *ty { ty } else { Type::NONE };
        let is_integer = scalar.is_scalar() && !scalar.kind().is_float();
        let word = c.peek_word();
        if !matches!(word, "zeroinitializer" | "undef" | "poison") {
            ty.simple().map_or(Ok(()), check_width)?;
        }
        let simple = match word {
            "zeroinitializer" => Constant::Zero,
            "undef" | "poison" => Constant::Undefined,
            "null" if scalar.is_pointer() => Constant::Zero,
            "true" | "false" if is_integer && scalar.bits() == 1 => {
                Constant::Bits(Int::from_u64(1, (word == "true").into()))
            }
            "" if c.peek() == b'@' && scalar.is_pointer() => {
                return Ok(Constant::address(Target::Global(self.read_global(c)?)));
            }
            "" if matches!(c.peek(), b'[' | b'{' | b'<') => return self.members(c, ty, depth),
            "c" if self.element_of(ty).and_then(|it| it.simple()) == Some(Type::integer(8)) => {
                let bytes = c.bytes(1)?.into_owned();
                if bytes.len() as u64 != ty.length() {
                    let message = format!("this has {} bytes, not {}", bytes.len(), ty.length());
                    return Err(Fault::malformed(message));
                }
                return Ok(Constant::String(bytes));
            }
            _ if word.starts_with(|c: char| c.is_ascii_lowercase()) && !word.contains("0x") => {
                return self.expression(c, ty, depth);
            }
            _ if is_integer => {
                let bits = scalar.element_bits();
                if let Some(value) = c.short_integer() {
                    return Ok(Constant::Bits(Int::from_i64(bits, value)));
                }
                Constant::Bits(parse_integer(word, bits).ok_or_else(|| c.expected("an integer"))?)
            }
            _ => {
                let (before, format) =
                    (*c, scalar.float_format().filter(|_| scalar.kind().is_float()));
                let bits = format.and_then(|format| parse_float(c.float(), format));
                let bits = bits.ok_or_else(|| before.expected("a value of this type"))?;
                let words = [bits as u64, (bits >> 64) as u64];
                return Ok(Constant::Bits(Int::from_words(scalar.element_bits(), &words)));
            }
        };
        c.pass(word);
        Ok(simple)
    }

    /// The constant that an alias stands for. An expression is written there without its type.
    pub(crate) fn aliasee(&self, at: usize) -> Result<Constant> {
        let (mut c, pointer) = (self.cursor(at), IrType::Scalar(self.pointer));
        match starts_constant(c.peek_word()) {
            true => self.constant(&mut c, &pointer, 0),
            false => self.constant_as(&mut c, &pointer, 0),
        }
    }

    /// Reads a type, which must be laid out as `wanted` is, and a constant.
    fn constant_as(&self, c: &mut Cursor<'_>, wanted: &IrType, depth: usize) -> Result<Constant> {
        let (at, ty) = (c.at, self.ty(c)?);
        if ty.simple() != wanted.simple() || ty.parts() != wanted.parts() {
            return Err(Fault::malformed("this is not the type that belongs here").at(at));
        }
        self.constant(c, wanted, depth)
    }

    fn simple_constant(&self, c: &mut Cursor<'_>, depth: usize) -> Result<(Type, Constant)> {
        let (at, ty) = (c.at, self.ty(c)?);
        Ok((ty.simple().ok_or_else(|| ty.misplaced().at(at))?, self.constant(c, &ty, depth)?))
    }

    fn members(&self, c: &mut Cursor<'_>, ty: &IrType, depth: usize) -> Result<Constant> {
        if !matches!(ty, IrType::Aggregate(_) | IrType::Vector(_)) {
            return Err(c.expected("a value of this type"));
        }
        let is_angled = c.eat(b'<');
        let close = match c.peek() {
            b'{' if c.eat(b'{') => b'}',
            b'[' if !is_angled && c.eat(b'[') => b']',
            _ => b'>',
        };
        let mut members = Vec::new();
        while c.next_in_list(members.is_empty(), close)? {
            let member = ty.member(members.len() as u64).map_err(|fault| fault.at(c.at))?;
            members.push(self.constant_as(c, &member.ty, depth)?);
        }
        if is_angled && close == b'}' {
            c.expect(b'>')?;
        }
        if members.len() as u64 != ty.length() {
            return Err(Fault::malformed(format!(
                "this has {} members, not {}",
                members.len(),
                ty.length()
            )));
        }
        Ok(Constant::Members(members))
    }

    fn expression(&self, c: &mut Cursor<'_>, ty: &IrType, depth: usize) -> Result<Constant> {
        let (before, operation) = (*c, c.word());
        let result = ty.simple().filter(|_| starts_constant(operation));
        let result = result.ok_or_else(|| before.expected("a value of this type"))?;
        if matches!(operation, "dso_local_equivalent" | "no_cfi") {
            return self.constant(c, ty, depth);
        }
        while matches!(c.peek_word(), "inbounds" | "nuw" | "nsw" | "nusw" | "inrange") {
            if c.word() == "inrange" {
                c.skip_arguments()?;
            }
        }
        let opcode = match operation {
            "add" => Opcode::G_ADD,
            "sub" => Opcode::G_SUB,
            "mul" => Opcode::G_MUL,
            "shl" => Opcode::G_SHL,
            "xor" => Opcode::G_XOR,
            "trunc" => Opcode::G_TRUNC,
            "ptrtoint" | "ptrtoaddr" => Opcode::G_PTRTOINT,
            "inttoptr" => Opcode::G_INTTOPTR,
            "bitcast" => Opcode::G_BITCAST,
            "splat" | "getelementptr" | "blockaddress" => Opcode::COPY,
            _ => return Err(Fault::unsupported(format_args!("this constant `{operation}`"))),
        };
        c.expect(b'(').map_err(|_| before.expected("a value of this type"))?;
        let constant = match operation {
            "splat" => {
                let lane = self.constant_as(c, &ty.member(0)?.ty, depth)?;
                Constant::Splat(Box::new(lane))
            }
            "getelementptr" | "blockaddress" if !result.is_pointer() => {
                return Err(Fault::unsupported(format_args!(
                    "a constant `{operation}` of type {result}"
                )));
            }
            "getelementptr" => return self.element_address(c, ty, depth),
            "blockaddress" => {
                let function = self.read_global(c)?;
                c.expect(b',')?;
                Constant::address(Target::Block(function, identity(c.name_after(b'%')?).into()))
            }
            "add" | "sub" | "mul" | "shl" | "xor" => {
                let left = self.constant_as(c, ty, depth)?;
                c.expect(b',')?;
                arithmetic(opcode, result, left, self.constant_as(c, ty, depth)?)
            }
            _ => {
                let (from, input) = self.simple_constant(c, depth)?;
                c.expect_word("to")?;
                if self.ty(c)?.simple() != Some(result) {
                    return Err(Fault::malformed("this conversion gives another type"));
                }
                convert(opcode, from, input, result)
            }
        };
        c.expect(b')').map(|()| constant)
    }

    /// Reads the rest of a `getelementptr`, after its opening bracket.
    fn element_address(
        &self,
        c: &mut Cursor<'_>,
        pointer: &IrType,
        depth: usize,
    ) -> Result<Constant> {
        let mut ty = self.ty(c)?;
        c.expect(b',')?;
        let mut address = self.constant_as(c, pointer, depth)?;
        let (bits, mut is_first) = (self.pointer.element_bits(), true);
        let step = |address, by| match (address, by) {
            (address @ Constant::Computed(..), by) | (address, by @ Constant::Computed(..)) => {
                let inputs = vec![(self.pointer, address), (Type::integer(bits), by)];
                Constant::Computed(Opcode::G_PTR_ADD, inputs)
            }
            (address, by) => arithmetic(Opcode::G_ADD, self.pointer, address, by),
        };
        let mut steps = depth;
        while c.next_in_list(false, b')')? {
            c.eat_word("inrange");
            let (_, index) = self.simple_constant(c, depth)?;
            let element =
                if std::mem::take(&mut is_first) { Some(ty.clone()) } else { self.element_of(&ty) };
            let number = |value| Constant::Bits(Int::from_i64(bits, value));
            let by = match (element, index.number()) {
                (Some(element), known) => {
                    let stride = self.extent(&element)?.bytes as i64;
                    ty = element;
                    let index = known.map_or(index, number);
                    arithmetic(Opcode::G_MUL, Type::integer(bits), index, number(stride))
                }
                (None, index) => {
                    let member = ty.member(index.unwrap_or(-1) as u64)?;
                    ty = member.ty;
                    number(member.offset as i64)
                }
            };
            address = step(address, by);
            steps += usize::from(matches!(address, Constant::Computed(..)));
            if steps > MAX_NESTING {
                return Err(too_deep("a constant"));
            }
        }
        Ok(address)
    }
}

fn convert(opcode: Opcode, from: Type, input: Constant, to: Type) -> Constant {
    let is_scalar = !from.is_vector() && !to.is_vector();
    match input {
        Constant::Zero | Constant::Undefined => input,
        Constant::Bits(bits) if is_scalar => Constant::Bits(bits.zext(to.element_bits())),
        Constant::Relocatable(_)
            if is_scalar && to.bits() <= from.bits() && !to.kind().is_float() =>
        {
            input
        }
        _ => Constant::Computed(opcode, vec![(from, input)]),
    }
}

fn arithmetic(opcode: Opcode, ty: Type, left: Constant, right: Constant) -> Constant {
    use Constant::{Bits, Relocatable};
    let bits = ty.element_bits();
    let as_bits = |constant| match constant {
        Constant::Zero | Constant::Undefined if !ty.is_vector() => Bits(Int::zero(bits)),
        _ => constant,
    };
    let low_word = |value: &Int| value.sext(64).word(0) as i64;
    match (opcode, as_bits(left), as_bits(right)) {
        (_, Bits(a), Bits(b)) => Bits(match opcode {
            Opcode::G_ADD => &a + &b,
            Opcode::G_SUB => &a - &b,
            Opcode::G_MUL => &a * &b,
            Opcode::G_XOR => &a ^ &b,
            _ => b.below(bits).map_or(Int::zero(bits), |amount| a.shl(amount)),
        }),
        (Opcode::G_ADD, Relocatable(mut a), Bits(b))
        | (Opcode::G_ADD, Bits(b), Relocatable(mut a)) => {
            a.addend = a.addend.wrapping_add(low_word(&b));
            Relocatable(a)
        }
        (Opcode::G_SUB, Relocatable(mut a), Bits(b)) => {
            a.addend = a.addend.wrapping_sub(low_word(&b));
            Relocatable(a)
        }
        (Opcode::G_SUB, Relocatable(mut a), Relocatable(b))
            if a.minus.is_none() && b.minus.is_none() =>
        {
            a.addend = a.addend.wrapping_sub(b.addend);
            if a.plus == b.plus {
                return Bits(Int::from_i64(bits, a.addend));
            }
            a.minus = Some(b.plus);
            Relocatable(a)
        }
        (_, left, right) => Constant::Computed(opcode, vec![(ty, left), (ty, right)]),
    }
}
