//! The types of LLVM IR.

use crate::cursor::Cursor;
use crate::error::{Fault, Result};
use crate::floats::float_format;
use crate::layout::Extent;
use crate::limits::{MAX_NESTING, MAX_TYPE_BYTES};
use crate::module::Module;
use gisel_ir::Type;
use std::sync::Arc;

#[derive(Clone, Debug)]
pub(crate) enum IrType {
    Void,
    /// An integer, a float or a pointer, with its kind.
    Scalar(Type),
    /// A vector. The [`Type`] of one with one lane is that of its element.
    Vector(Type),
    Aggregate(Arc<Aggregate>),
    /// That of a function: its result, and for a variadic one how many parameters have names.
    Function(Arc<(IrType, Option<usize>)>),
    /// One that has no fixed size, by what a message calls it.
    Unsized(&'static str),
}

#[derive(Debug)]
pub(crate) struct Aggregate {
    pub(crate) extent: Extent,
    /// How many scalars and vectors it holds, at any depth. These are its *parts*.
    parts: u64,
    depth: usize,
    pub(crate) members: Members,
}

#[derive(Debug)]
pub(crate) enum Members {
    /// The length, the bytes from one element to the next, and their type.
    Array(u64, u64, IrType),
    Structure(Vec<Member>),
}

#[derive(Clone, Debug)]
pub(crate) struct Member {
    pub(crate) ty: IrType,
    pub(crate) offset: u64,
    /// How many parts come before it.
    pub(crate) first_part: u64,
}

impl IrType {
    /// The type of a scalar or a vector.
    #[inline]
    pub(crate) fn simple(&self) -> Option<Type> {
        if let IrType::Scalar(ty) | IrType::Vector(ty) = *self { Some(ty) } else { None }
    }

    pub(crate) fn parts(&self) -> u64 {
        match self {
            IrType::Aggregate(aggregate) => aggregate.parts,
            IrType::Void => 0,
            _ => 1,
        }
    }

    fn depth(&self) -> usize {
        if let IrType::Aggregate(aggregate) = self { aggregate.depth } else { 0 }
    }

    /// How many members or lanes it has.
    pub(crate) fn length(&self) -> u64 {
        match self {
            IrType::Aggregate(aggregate) => match &aggregate.members {
                Members::Array(length, ..) => *length,
                Members::Structure(members) => members.len() as u64,
            },
            IrType::Vector(ty) => ty.lanes().into(),
            _ => 0,
        }
    }

    /// A member of an aggregate, or a lane of a vector.
    pub(crate) fn member(&self, index: u64) -> Result<Member> {
        let element = |ty: IrType, stride: u64| Member {
            offset: index * stride,
            first_part: index.saturating_mul(ty.parts()),
            ty,
        };
        match self {
            IrType::Aggregate(aggregate) if index < self.length() => Ok(match &aggregate.members {
                Members::Array(_, stride, ty) => element(ty.clone(), *stride),
                Members::Structure(members) => members[index as usize].clone(),
            }),
            IrType::Vector(ty) if index < self.length() => {
                Ok(element(IrType::Scalar(ty.element()), u64::from(ty.element_bits()) / 8))
            }
            _ => Err(Fault::malformed(format!("the type has no member {index}"))),
        }
    }

    /// Calls `each` with the type and the offset of each part, in order.
    pub(crate) fn for_each_part(
        &self,
        offset: u64,
        each: &mut impl FnMut(&IrType, u64) -> Result<()>,
    ) -> Result<()> {
        match self {
            _ if self.parts() == 0 => Ok(()),
            IrType::Aggregate(_) => (0..self.length()).try_for_each(|index| {
                let member = self.member(index)?;
                member.ty.for_each_part(offset + member.offset, each)
            }),
            _ => each(self, offset),
        }
    }

    /// The fault of using it where a scalar or a vector belongs.
    #[cold]
    pub(crate) fn misplaced(&self) -> Fault {
        match self {
            IrType::Unsized(what) => Fault::unsupported(format_args!("a value of {what}")),
            _ => Fault::malformed("a value of this type cannot stand here"),
        }
    }
}

/// The types that are one word, and have no size.
const UNSIZED: [(&str, &str); 6] = [
    ("label", "the type `label`"),
    ("metadata", "the type `metadata`"),
    ("token", "the type `token`"),
    ("x86_amx", "the type `x86_amx`"),
    ("x86_mmx", "the type `x86_mmx`"),
    ("opaque", "an opaque type"),
];

/// The width of an integer such as `i32`, or of a byte type such as `b8`.
fn integer_bits(word: &str) -> Option<u32> {
    word.strip_prefix(['i', 'b'])
        .filter(|it| it.starts_with(|c: char| c.is_ascii_digit()))?
        .parse()
        .ok()
}

pub(crate) fn starts_type(word: &str) -> bool {
    matches!(word, "ptr" | "void" | "target")
        || integer_bits(word).is_some()
        || float_format(word).is_some()
        || UNSIZED.iter().any(|entry| entry.0 == word)
}

pub(crate) fn too_deep(what: &str) -> Fault {
    Fault::limit(what, MAX_NESTING, "levels of nesting")
}

impl Module {
    /// Reads a type.
    #[inline(always)]
    pub(crate) fn ty(&self, c: &mut Cursor<'_>) -> Result<IrType> {
        match self.common_type(c) {
            Some(ty) => Ok(IrType::Scalar(ty)),
            None => self.nested_type(c, 0),
        }
    }

    /// Takes one of the types that nearly all operands have.
    #[inline(always)]
    pub(crate) fn common_type(&self, c: &mut Cursor<'_>) -> Option<Type> {
        let mut after = *c;
        let ty = match after.peek() {
            b'i' => {
                Type::integer(after.short_digits(1).filter(|bits| (1..=128).contains(bits))? as u32)
            }
            b'p' if after.eat_word("ptr") => self.pointer,
            _ => return None,
        };
        let goes_on = matches!(after.peek(), b'*' | b'(')
            || (after.peek() == b'a' && after.peek_word() == "addrspace");
        (!goes_on).then(|| *c = after).map(|()| ty)
    }

    pub(crate) fn nested_type(&self, c: &mut Cursor<'_>, depth: usize) -> Result<IrType> {
        let start = c.at;
        if depth > MAX_NESTING {
            return Err(too_deep("a type").at(start));
        }
        let mut ty = self.base_type(c, depth).map_err(|fault| fault.at(start))?;
        // What follows a type makes it that of a function, or in old IR that of a pointer.
        loop {
            ty = match c.peek() {
                b'(' if !matches!(ty, IrType::Function(_)) => self.function_type(c, ty, depth)?,
                b'*' if c.eat(b'*') => IrType::Scalar(self.pointer),
                b'a' if c.eat_word("addrspace") => {
                    let pointer = self.pointer_into(c)?;
                    c.eat(b'*');
                    IrType::Scalar(pointer)
                }
                _ => return Ok(ty),
            };
        }
    }

    fn pointer_into(&self, c: &mut Cursor<'_>) -> Result<Type> {
        c.expect(b'(')?;
        let (at, space) = (c.at, c.number()?);
        if space > Type::MAX_ADDRESS_SPACE.into() {
            return Err(Fault::malformed("an address space has at most 24 bits").at(at));
        }
        c.expect(b')')?;
        Ok(Type::pointer(space as u32, self.pointer_bits(space as u32)))
    }

    fn base_type(&self, c: &mut Cursor<'_>, depth: usize) -> Result<IrType> {
        if c.eat(b'{') {
            return self.structure(c, depth, false);
        }
        if c.eat(b'[') {
            let length = c.number()?;
            c.expect_word("x")?;
            let element = self.nested_type(c, depth + 1)?;
            c.expect(b']')?;
            return self.array(length, element);
        }
        if c.eat(b'<') {
            let ty =
                if c.eat(b'{') { self.structure(c, depth, true) } else { self.vector(c, depth) }?;
            return c.expect(b'>').map(|()| ty);
        }
        if c.peek() == b'%' {
            let name = c.name(1)?;
            // A structure may point to itself.
            return if c.peek() == b'*' { Ok(IrType::Void) } else { self.named_type(name, depth) };
        }
        let word = c.peek_word();
        let ty = match (word, integer_bits(word)) {
            ("void", _) => IrType::Void,
            ("ptr", _) => IrType::Scalar(self.pointer),
            ("target", _) => IrType::Unsized("a target's own type"),
            (_, Some(bits @ 1..=Type::MAX_BITS)) => IrType::Scalar(Type::integer(bits)),
            (_, Some(1..)) => return Err(Fault::limit("an integer type", Type::MAX_BITS, "bits")),
            _ => match (float_format(word), UNSIZED.iter().find(|entry| entry.0 == word)) {
                (Some(format), _) => IrType::Scalar(Type::float(format)),
                (_, Some(entry)) => IrType::Unsized(entry.1),
                _ => return Err(c.expected("a type")),
            },
        };
        c.pass(word);
        if word == "target" { c.skip_arguments().map(|()| ty) } else { Ok(ty) }
    }

    fn function_type(&self, c: &mut Cursor<'_>, result: IrType, depth: usize) -> Result<IrType> {
        c.expect(b'(')?;
        let (mut count, mut named) = (0, None);
        while c.next_in_list(count == 0, b')')? {
            match c.eat_word("...") {
                true => named = Some(count),
                false => _ = self.nested_type(c, depth + 1)?,
            }
            count += 1;
        }
        Ok(IrType::Function(Arc::new((result, named))))
    }

    fn vector(&self, c: &mut Cursor<'_>, depth: usize) -> Result<IrType> {
        let is_scalable = c.eat_word("vscale") && c.eat_word("x");
        let lanes = c.number()?;
        c.expect_word("x")?;
        match self.nested_type(c, depth + 1)? {
            _ if is_scalable => Ok(IrType::Unsized("a scalable vector type")),
            _ if lanes > Type::MAX_LANES.into() => {
                Err(Fault::limit("a vector", Type::MAX_LANES, "lanes"))
            }
            IrType::Scalar(lane) if lanes > 0 => {
                Ok(IrType::Vector(Type::vector(lanes as u32, lane)))
            }
            _ => Err(Fault::malformed("a vector has at least one lane, which is a scalar")),
        }
    }

    fn array(&self, length: u64, element: IrType) -> Result<IrType> {
        if let IrType::Unsized(_) = element {
            return Ok(element);
        }
        let Extent { bytes: stride, align_log2 } = self.extent(&element)?;
        let (parts, depth) = (element.parts().saturating_mul(length), element.depth() + 1);
        let extent = Extent { bytes: stride.saturating_mul(length), align_log2 };
        aggregate(Aggregate {
            extent,
            parts,
            depth,
            members: Members::Array(length, stride, element),
        })
    }

    fn structure(&self, c: &mut Cursor<'_>, depth: usize, is_packed: bool) -> Result<IrType> {
        let mut types = Vec::new();
        while c.next_in_list(types.is_empty(), b'}')? {
            types.push(self.nested_type(c, depth + 1)?);
        }
        if let Some(ty) = types.iter().find(|ty| matches!(ty, IrType::Unsized(_))) {
            return Ok(ty.clone());
        }
        let (mut members, mut parts, mut depth) = (Vec::with_capacity(types.len()), 0_u64, 1);
        let mut whole = Extent { bytes: 0, align_log2: 0 };
        for ty in types {
            let own = self.extent(&ty)?;
            let align_log2 = if is_packed { 0 } else { own.align_log2 };
            let (offset, first_part) = (whole.bytes.next_multiple_of(1 << align_log2), parts);
            // One past the limit stands for any size beyond.
            whole.bytes = (offset + own.bytes).min(MAX_TYPE_BYTES + 1);
            whole.align_log2 = whole.align_log2.max(align_log2);
            (parts, depth) = (parts.saturating_add(ty.parts()), depth.max(ty.depth() + 1));
            members.push(Member { ty, offset, first_part });
        }
        whole.bytes = whole.bytes.next_multiple_of(1 << whole.align_log2);
        aggregate(Aggregate { extent: whole, parts, depth, members: Members::Structure(members) })
    }

    #[inline]
    pub(crate) fn extent(&self, ty: &IrType) -> Result<Extent> {
        match ty {
            IrType::Scalar(ty) => Ok(self.layout.extent(*ty, false)),
            IrType::Vector(ty) => Ok(self.layout.extent(*ty, true)),
            IrType::Aggregate(aggregate) => Ok(aggregate.extent),
            _ => Err(ty.misplaced()),
        }
    }

    /// What an index of `getelementptr` after the first steps over in `ty`, unless that is a structure.
    pub(crate) fn element_of(&self, ty: &IrType) -> Option<IrType> {
        match ty {
            IrType::Vector(ty) => Some(IrType::Scalar(ty.element())),
            IrType::Aggregate(aggregate) => match &aggregate.members {
                Members::Array(_, _, element) => Some(element.clone()),
                Members::Structure(_) => None,
            },
            _ => None,
        }
    }
}

fn aggregate(aggregate: Aggregate) -> Result<IrType> {
    if aggregate.extent.bytes > MAX_TYPE_BYTES {
        return Err(Fault::limit("a type", MAX_TYPE_BYTES, "bytes"));
    }
    if aggregate.depth > MAX_NESTING {
        return Err(too_deep("a type"));
    }
    Ok(IrType::Aggregate(Arc::new(aggregate)))
}
