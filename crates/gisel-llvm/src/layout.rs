//! The data layout: the byte order, and the sizes and alignments of scalars and vectors.

use gisel_ir::Type;

#[derive(Clone, Debug, Default)]
pub(crate) struct DataLayout {
    pub(crate) big_endian: bool,
    is_explicit: bool,
    /// The address space, the width and the logarithm of the alignment.
    pointers: Vec<(u32, u32, u8)>,
    /// The kind (`i`, `f` or `v`), the width and the logarithm of the alignment.
    aligns: Vec<(u8, u64, u8)>,
}

/// The room that a value takes in memory.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Extent {
    /// A multiple of the alignment.
    pub(crate) bytes: u64,
    pub(crate) align_log2: u8,
}

/// How many entries of a layout count. Real ones have a dozen.
const MAX_ENTRIES: usize = 256;

impl DataLayout {
    pub(crate) fn parse(text: &str) -> DataLayout {
        let mut layout = DataLayout { is_explicit: !text.is_empty(), ..DataLayout::default() };
        for item in text.split('-').take(MAX_ENTRIES) {
            let mut parts = item.split(':');
            let Some((kind, first)) = parts.next().and_then(|head| head.split_at_checked(1)) else {
                continue;
            };
            let mut number = || parts.next().and_then(|part| part.parse::<u32>().ok());
            let log2 = |bits: u32| u64::from(bits / 8).next_power_of_two().ilog2() as u8;
            match (kind, first.parse::<u32>()) {
                ("E", _) => layout.big_endian = true,
                ("p", space) => {
                    if let Some(bits @ 1..=Type::MAX_BITS) = number() {
                        let align_log2 = log2(number().unwrap_or(bits));
                        layout.pointers.push((space.unwrap_or(0), bits, align_log2));
                    }
                }
                ("i" | "f" | "v", Ok(bits)) => {
                    let align_log2 = log2(number().unwrap_or(bits));
                    layout.aligns.push((kind.as_bytes()[0], bits.into(), align_log2));
                }
                _ => {}
            }
        }
        layout
    }

    /// Takes the byte order and the pointer width from the triple, if no layout was given. Where it
    /// does not tell the width, the table will.
    pub(crate) fn default_from(&mut self, triple: &str) {
        if self.is_explicit {
            return;
        }
        let arch = triple.split('-').next().unwrap_or(triple);
        let is_of = |families: &[&str]| families.iter().any(|family| is_of_family(arch, family));
        let narrow =
            ["arm", "thumb", "xscale", "i386", "i486", "i586", "i686", "mips", "powerpc", "m68k"];
        if arch.contains("32") || (!arch.contains("64") && is_of(&narrow)) {
            self.default_pointers(32);
        } else if arch.contains("64") {
            self.default_pointers(64);
        }
        let little = arch.ends_with("el") || arch.ends_with("le");
        let big =
            ["mips", "powerpc", "ppc", "ppu", "sparc", "s390", "systemz", "m68k", "lanai", "tce"];
        self.big_endian = ["_be", "32be", "64be"].iter().any(|end| arch.ends_with(end))
            || is_of(&["armeb", "thumbeb", "xscaleeb", "bpfeb"])
            || (arch.ends_with("eb") && is_of(&["arm", "thumb"]))
            || (!little && is_of(&big));
    }

    pub(crate) fn default_pointers(&mut self, bits: u32) {
        self.pointers.push((0, bits, Type::scalar(bits).natural_align_log2()));
    }

    pub(crate) fn states_pointers(&self) -> bool {
        self.is_explicit || !self.pointers.is_empty()
    }

    /// The width of a pointer, and the logarithm of its alignment.
    #[inline]
    pub(crate) fn pointer(&self, address_space: u32) -> (u32, u8) {
        let of = |space| self.pointers.iter().rfind(|entry| entry.0 == space);
        of(address_space).or_else(|| of(0)).map_or((64, 3), |entry| (entry.1, entry.2))
    }

    /// That of a scalar, a pointer or a vector.
    #[inline]
    pub(crate) fn extent(&self, ty: Type, is_vector: bool) -> Extent {
        let (bits, natural) = (ty.bits(), ty.natural_align_log2());
        let given = |kind| self.aligns.iter().filter(move |entry| entry.0 == kind);
        let exact = |kind| given(kind).rfind(|entry| entry.1 == bits).map_or(natural, |it| it.2);
        let align_log2 = match ty.address_space() {
            _ if is_vector => exact(b'v'),
            Some(space) => self.pointer(space).1,
            None if ty.kind().is_float() => exact(b'f'),
            // With no layout, llc would take the target's, and those of Linux are alike in this.
            None if !self.is_explicit || bits == 8 => natural.min(4),
            None => {
                // An integer takes after the next wider one that has a rule, or else the widest.
                let all =
                    given(b'i').chain(&[(b'i', 8, 0), (b'i', 16, 1), (b'i', 32, 2), (b'i', 64, 2)]);
                let wider = all.clone().filter(|entry| entry.1 >= bits).min_by_key(|entry| entry.1);
                wider.or_else(|| all.rev().max_by_key(|entry| entry.1)).map_or(0, |entry| entry.2)
            }
        };
        Extent { bytes: bits.div_ceil(8).next_multiple_of(1 << align_log2), align_log2 }
    }
}

/// Whether `arch` is one of LLVM's spellings of `family`, such as `armv7` or `mipsel`. The name of a
/// user's machine that only starts alike is not.
fn is_of_family(arch: &str, family: &str) -> bool {
    let Some(rest) = arch.strip_prefix(family) else { return false };
    let letters = rest.split(|c: char| c.is_ascii_digit()).next().unwrap_or(rest);
    let variant = letters.strip_suffix("el").unwrap_or(letters);
    matches!(variant, "" | "v" | "x" | "eb" | "ebv" | "le" | "n" | "r" | "isa" | "spe" | "allegrex")
}
