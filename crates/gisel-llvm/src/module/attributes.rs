//! The attributes of functions, parameters and results, and calling conventions.

use super::Module;
use super::header::FunctionHeader;
use crate::constants::starts_constant;
use crate::cursor::{Cursor, unquote};
use crate::error::{Fault, Result};
use crate::types::starts_type;
use gisel_ir::calls::ArgFlags;

/// An attribute of a function or a call.
#[derive(Clone)]
pub(crate) struct Attribute {
    pub(crate) name: Box<str>,
    /// Empty if it has none, or only arguments in brackets; `memory(none)` has `none`.
    pub(crate) value: Box<str>,
    /// Whether it is a keyword, and no string.
    pub(crate) is_keyword: bool,
    pub(crate) at: usize,
}

/// What the attributes of a parameter, an argument or a result say of how it is passed.
#[derive(Clone, Copy, Default)]
pub(crate) struct Passing {
    pub(crate) flags: ArgFlags,
    /// The size and the logarithm of the alignment of a `byval` object.
    pub(crate) object: (u64, u8),
    /// The logarithm of its `alignstack`, and where that lies.
    pub(crate) stack_align: Option<(u8, u32)>,
    /// Whether it is `immarg`.
    pub(crate) is_immediate: bool,
    /// Where the first attribute lies that is not known to leave the code as it is.
    pub(crate) unsupported: Option<u32>,
}

/// Whether an attribute of a value only tells the optimiser something.
#[rustfmt::skip]
#[inline]
fn is_hint(word: &str) -> bool {
    matches!(word,
        "noundef" | "nonnull" | "noalias" | "captures" | "nocapture" | "readonly" | "writeonly"
        | "readnone" | "dereferenceable" | "dereferenceable_or_null" | "range" | "initializes"
        | "returned" | "immarg" | "nofree" | "writable" | "dead_on_unwind" | "dead_on_return"
        | "nofpclass" | "allocalign" | "allocptr" | "elementtype" | "noext" | "byref")
}

/// The starts of the conventions whose names need not end in `cc`.
const OTHER_CONVENTIONS: [&str; 5] = ["aarch64_", "amdgpu_", "riscv_", "ptx_", "spir_"];

/// Takes a calling convention if one is next, and gives its name unless it is C's.
#[inline]
pub(crate) fn read_convention(c: &mut Cursor<'_>) -> Result<Option<Box<str>>> {
    let word = c.peek_word();
    let number = word.strip_prefix("cc").filter(|rest| rest.bytes().all(|it| it.is_ascii_digit()));
    if number.is_none()
        && !word.ends_with("cc")
        && !OTHER_CONVENTIONS.iter().any(|it| word.starts_with(it))
    {
        return Ok(None);
    }
    c.pass(word);
    c.skip_arguments()?;
    Ok(match number.map(|number| if number.is_empty() { c.word() } else { number }) {
        Some("0") => None,
        Some(number) => Some(format!("cc {number}").into()),
        None => (word != "ccc").then(|| word.into()),
    })
}

/// Reads one attribute of a function, which is a word or a string.
pub(crate) fn read_attribute(c: &mut Cursor<'_>) -> Result<Attribute> {
    let text = |written: &str| unquote(written).unwrap_or(written.into()).into();
    let (at, is_keyword) = (c.at, c.peek() != b'"');
    let name = c.name(0).map_err(|_| c.expected("an attribute"))?;
    let mut value = if c.eat(b'=') || name == "align" { c.name(0)? } else { "" };
    let mut inner = *c;
    if name == "memory" && inner.eat(b'(') && inner.eat_word("none") && inner.eat(b')') {
        value = "none";
    }
    c.skip_arguments()?;
    Ok(Attribute { name: text(name), value: text(value), is_keyword, at })
}

impl Module {
    /// Reads the attributes that stand before a result's type, or before a value or its name.
    #[inline(always)]
    pub(crate) fn passing(&self, c: &mut Cursor<'_>) -> Result<Passing> {
        c.eat_word("noundef");
        match c.peek() {
            b'a'..=b'z' | b'"' => self.stated_passing(c),
            _ => Ok(Passing::default()),
        }
    }

    fn stated_passing(&self, c: &mut Cursor<'_>) -> Result<Passing> {
        let (mut passing, mut align_log2) = (Passing::default(), None);
        loop {
            let (at, word) = (c.at as u32, c.peek_word());
            if c.peek() == b'"' {
                read_attribute(c)?;
                continue;
            }
            let is_hint = is_hint(word);
            if !is_hint && (word.is_empty() || starts_type(word) || starts_constant(word)) {
                passing.object.1 = align_log2.unwrap_or(passing.object.1);
                return Ok(passing);
            }
            c.pass(word);
            match word {
                _ if is_hint => passing.is_immediate |= word == "immarg",
                "align" => {
                    let is_bracketed = c.eat(b'(');
                    align_log2 = Some(c.alignment()?);
                    is_bracketed.then(|| c.expect(b')')).transpose()?;
                }
                "signext" => passing.flags |= ArgFlags::SIGN_EXTEND,
                "zeroext" => passing.flags |= ArgFlags::ZERO_EXTEND,
                "sret" => passing.flags |= ArgFlags::STRUCT_RETURN,
                "inreg" => passing.flags |= ArgFlags::IN_REGISTER,
                "nest" => passing.flags |= ArgFlags::NEST,
                "byval" if c.eat(b'(') => {
                    let (at, ty) = (c.at, self.ty(c)?);
                    let extent = self.extent(&ty).map_err(|fault| fault.at(at))?;
                    passing.flags |= ArgFlags::BY_VALUE;
                    passing.object = (extent.bytes, extent.align_log2);
                    c.expect(b')')?;
                }
                "alignstack" if c.eat(b'(') => {
                    passing.stack_align = Some((c.alignment()?, at));
                    c.expect(b')')?;
                }
                _ => _ = passing.unsupported.get_or_insert(at),
            }
            c.skip_arguments()?;
        }
    }

    pub(crate) fn group_numbers(&self) -> impl Iterator<Item = u64> {
        self.groups.keys().copied()
    }

    /// The attributes of a group. As in LLVM, one that is not defined has none.
    pub(crate) fn group(&self, number: u64) -> Result<&[Attribute]> {
        let Some(entity) = self.groups.get(&number) else { return Ok(&[]) };
        let parse = || {
            let (mut c, mut attributes) = (self.cursor_after(entity.at), Vec::new());
            c.expect(b'{')?;
            while !c.eat(b'}') {
                attributes.push(read_attribute(&mut c)?);
            }
            c.expect_end().map(|()| attributes)
        };
        entity.parsed.get_or_init(parse).as_deref().map_err(Fault::clone)
    }

    pub(crate) fn attributes_of<'a>(
        &'a self,
        function: &'a FunctionHeader,
    ) -> impl Iterator<Item = &'a Attribute> {
        let groups = function.groups.iter().filter_map(|&group| self.group(group).ok());
        function.attributes.iter().chain(groups.flatten())
    }
}
