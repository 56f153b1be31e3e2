//! The data layout, and the sizes of IR types under it.

use super::{Module, identity};
use crate::limits::MAX_NESTING;
use crate::text::Cursor;
use gisel_ir::Type;

#[derive(Clone, Default)]
pub(super) struct DataLayout {
    pub(super) big_endian: bool,
    explicit: bool,
    pointers: Vec<(u32, Pointer)>,
    /// The kind (`i`, `f` or `v`), the width and the alignment in bytes.
    aligns: Vec<(u8, u64, u64)>,
}

#[derive(Clone, Copy)]
pub(super) struct Pointer {
    pub(super) bits: u32,
    align: u64,
}

/// The room that a value takes in memory, and its alignment, in bytes.
#[derive(Clone, Copy)]
pub(super) struct Extent {
    pub(super) bytes: u64,
    pub(super) align: u64,
}

impl DataLayout {
    pub(super) fn parse(text: &str) -> DataLayout {
        let mut layout = DataLayout { explicit: !text.is_empty(), ..DataLayout::default() };
        for item in text.split('-') {
            let mut parts = item.split(':');
            let Some((kind, first)) = parts.next().and_then(|head| head.split_at_checked(1)) else {
                continue;
            };
            let mut number = || parts.next().and_then(|part| part.parse::<u32>().ok());
            let bytes = |bits: u32| u64::from(bits / 8).next_power_of_two();
            match (kind, first.parse::<u32>()) {
                ("E", _) => layout.big_endian = true,
                ("p", space) => {
                    if let Some(bits @ 1..=Type::MAX_BITS) = number() {
                        let align = bytes(number().unwrap_or(bits));
                        layout.pointers.push((space.unwrap_or(0), Pointer { bits, align }));
                    }
                }
                ("i" | "f" | "v", Ok(bits)) => {
                    let align = bytes(number().unwrap_or(bits));
                    layout.aligns.push((kind.as_bytes()[0], bits.into(), align));
                }
                _ => {}
            }
        }
        layout
    }

    /// Takes the byte order and the pointer width from the triple, if no layout was given.
    pub(super) fn default_from(&mut self, triple: &str) {
        if self.explicit {
            return;
        }
        let arch = triple.split('-').next().unwrap_or(triple);
        let starts = |names: &[&str]| names.iter().any(|name| arch.starts_with(name));
        let narrow = ["arm", "thumb", "i386", "i486", "i586", "i686", "mips", "powerpc", "m68k"];
        if arch.contains("32") || (!arch.contains("64") && starts(&narrow)) {
            self.pointers.push((0, Pointer { bits: 32, align: 4 }));
        } else if arch.contains("64") {
            self.pointers.push((0, Pointer { bits: 64, align: 8 }));
        }
        let little = arch.ends_with("el") || arch.ends_with("le");
        self.big_endian = arch.ends_with("be")
            || arch.ends_with("eb")
            || (!little && starts(&["mips", "powerpc", "ppc", "sparc", "s390", "m68k"]));
    }

    pub(super) fn states_pointers(&self) -> bool {
        self.explicit || !self.pointers.is_empty()
    }

    pub(super) fn pointer(&self, address_space: u32) -> Pointer {
        let of = |space| self.pointers.iter().rfind(|(key, _)| *key == space).map(|entry| entry.1);
        of(address_space).or_else(|| of(0)).unwrap_or(Pointer { bits: 64, align: 8 })
    }

    fn extent(&self, kind: u8, bits: u64) -> Option<Extent> {
        let bytes = bits.div_ceil(8);
        let given = self.aligns.iter().filter(|entry| entry.0 == kind);
        let align = if kind == b'i' {
            // An integer takes after the next wider one that has a rule, or else the widest.
            let defaults = [(b'i', 8, 1), (b'i', 16, 2), (b'i', 32, 4), (b'i', 64, 4)];
            let all = given.chain(&defaults);
            let wider = all.clone().filter(|entry| entry.1 >= bits).min_by_key(|entry| entry.1);
            wider.or_else(|| all.rev().max_by_key(|entry| entry.1))?.2
        } else {
            let exact = given.clone().find(|entry| entry.1 == bits);
            exact.map_or(bytes.checked_next_power_of_two()?, |entry| entry.2)
        };
        Some(Extent { bytes: bytes.checked_next_multiple_of(align)?, align })
    }
}

impl Module {
    /// The extent of the type at the cursor; `None` if it has no fixed size.
    pub(super) fn extent(&self, cursor: &mut Cursor<'_>, depth: usize) -> Option<Extent> {
        if depth > MAX_NESTING {
            return None;
        }
        cursor.skip_blanks();
        if cursor.eat_str("<{") {
            let extent = self.members(cursor, depth, true)?;
            return cursor.eat_token(b'>').then_some(extent);
        }
        if cursor.eat(b'{') {
            return self.members(cursor, depth, false);
        }
        if cursor.eat(b'[') {
            let (count, element) = (count(cursor)?, self.extent(cursor, depth + 1)?);
            let bytes = element.bytes.checked_mul(count)?;
            return cursor.eat_token(b']').then_some(Extent { bytes, ..element });
        }
        if cursor.eat(b'<') {
            let bits = count(cursor)?.checked_mul(self.primitive(cursor)?.0)?;
            return self.layout.extent(b'v', bits).filter(|_| cursor.eat_token(b'>'));
        }
        if cursor.eat(b'%') {
            let start = cursor.at;
            cursor.name().ok()?;
            let (body, known) = self.types.get(&*identity(&cursor.text[start..cursor.at]))?;
            // Not `get_or_init`, which a type that holds itself would enter twice. A failure ends
            // the whole question, so only answers need to be kept.
            if let Some(extent) = known.get() {
                return *extent;
            }
            let extent = self.extent(&mut Cursor::within(&self.text, *body), depth + 1)?;
            return *known.get_or_init(|| Some(extent));
        }
        self.primitive(cursor).map(|(_, extent)| extent)
    }

    /// The width and extent of an integer, a byte type such as `b8`, a float or a pointer.
    fn primitive(&self, cursor: &mut Cursor<'_>) -> Option<(u64, Extent)> {
        let (kind, bits) = match cursor.word() {
            "half" | "bfloat" => (b'f', 16),
            "float" => (b'f', 32),
            "double" => (b'f', 64),
            "x86_fp80" => (b'f', 80),
            "fp128" | "ppc_fp128" => (b'f', 128),
            "ptr" => {
                cursor.skip_blanks();
                let mut space = 0;
                if cursor.eat_str("addrspace(") {
                    space = cursor.number().ok()?;
                    cursor.eat(b')');
                }
                let Pointer { bits, align } = self.layout.pointer(space);
                let bytes = u64::from(bits.div_ceil(8)).next_multiple_of(align);
                return Some((bits.into(), Extent { bytes, align }));
            }
            word => (b'i', word.strip_prefix(['i', 'b'])?.parse().ok()?),
        };
        Some((bits, self.layout.extent(kind, bits)?))
    }

    fn members(&self, cursor: &mut Cursor<'_>, depth: usize, packed: bool) -> Option<Extent> {
        let (mut bytes, mut align) = (0_u64, 1);
        while !cursor.eat_token(b'}') {
            let member = self.extent(cursor, depth + 1)?;
            let member_align = if packed { 1 } else { member.align };
            bytes = bytes.checked_next_multiple_of(member_align)?.checked_add(member.bytes)?;
            align = align.max(member_align);
            cursor.eat_token(b',');
        }
        Some(Extent { bytes: bytes.checked_next_multiple_of(align)?, align })
    }
}

/// The `4 x` of an array or a vector.
fn count(cursor: &mut Cursor<'_>) -> Option<u64> {
    cursor.skip_blanks();
    cursor.digits().filter(|_| cursor.eat_token(b'x'))
}
