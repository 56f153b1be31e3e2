//! Types, such as `s32`, `f64`, `p0` and `<4 x i32>`.

use crate::error::{Fault, Parsed};
use crate::text::Cursor;
use gisel_ir::{FloatFormat, Type};

const FLOATS: [(&str, FloatFormat); 8] = [
    ("f32", FloatFormat::Single),
    ("f64", FloatFormat::Double),
    ("f16", FloatFormat::Half),
    ("bf16", FloatFormat::BFloat),
    ("f128", FloatFormat::Quad),
    ("f80", FloatFormat::X87),
    ("x86fp80", FloatFormat::X87),
    ("ppcf128", FloatFormat::DoubleDouble),
];

/// `pointer_bits` gives the width for an address space.
#[inline]
pub(crate) fn read_type(
    cursor: &mut Cursor<'_>,
    pointer_bits: impl Fn(u32) -> u32,
) -> Parsed<Type> {
    if !cursor.eat(b'<') {
        return element_type(cursor, pointer_bits);
    }
    cursor.skip_blanks();
    let scalable = cursor.eat_word("vscale") && cursor.eat_token(b'x');
    let lanes = bounded(cursor, "the number of lanes", Type::MAX_LANES, "Type::MAX_LANES")?;
    if lanes == 0 {
        return Err(Fault::syntax(cursor.since(cursor.at - 1), "a vector needs at least one lane"));
    }
    cursor.expect(b'x')?;
    cursor.skip_blanks();
    let element = element_type(cursor, pointer_bits)?;
    cursor.expect(b'>')?;
    Ok(if scalable { Type::scalable_vector(lanes, element) } else { Type::vector(lanes, element) })
}

#[inline]
fn element_type(cursor: &mut Cursor<'_>, pointer_bits: impl Fn(u32) -> u32) -> Parsed<Type> {
    let numbered = cursor.ahead(1).is_ascii_digit();
    if numbered && cursor.eat(b's') {
        Ok(Type::scalar(bounded(cursor, "this width", Type::MAX_BITS, "Type::MAX_BITS")?))
    } else if numbered && cursor.eat(b'p') {
        let limit = Type::MAX_ADDRESS_SPACE;
        let space = bounded(cursor, "this address space", limit, "Type::MAX_ADDRESS_SPACE")?;
        Ok(Type::pointer(space, pointer_bits(space)))
    } else if numbered && cursor.ahead(1) != b'0' && cursor.eat(b'i') {
        Ok(Type::integer(bounded(cursor, "this width", Type::MAX_BITS, "Type::MAX_BITS")?))
    } else {
        let float = FLOATS.iter().find(|float| cursor.eat_word(float.0));
        let expected =
            || cursor.expected("a type such as `s32`, `i32`, `f64`, `p0` or `<4 x s32>`");
        float.map(|float| Type::float(float.1)).ok_or_else(expected)
    }
}

#[inline]
pub(super) fn bounded(cursor: &mut Cursor<'_>, what: &str, limit: u32, name: &str) -> Parsed<u32> {
    let start = cursor.at;
    match cursor.digits() {
        Some(number) if number <= limit.into() => Ok(number as u32),
        _ if cursor.at == start => Err(cursor.expected("a number")),
        _ => Err(Fault::limit(cursor.since(start), what, limit, name)),
    }
}
