//! Works out from a `Code`'s name, such as `Add_rm32_imm32`, where each of its operands comes from.
//!
//! iced-x86 has tables that say the same, but they take milliseconds to build.

use alloc::{boxed::Box, format, string::String, vec, vec::Vec};
use arrayvec::{ArrayString, ArrayVec};
use core::fmt::Write;
use gisel_emit::EmitError;
use gisel_vm::{PhysReg, Target, ir::OperandDesc};
use iced_x86::{Code, OpKind, Register};
use rustc_hash::FxHashMap;

/// The conditions by their numbers, as names spell them.
const CONDITIONS: [&str; 16] =
    ["o", "no", "b", "ae", "e", "ne", "be", "a", "s", "ns", "p", "np", "l", "ge", "le", "g"];

pub(super) struct Form {
    /// One, or one for each condition, which is then the last operand.
    pub(super) codes: Box<[Code]>,
    pub(super) is_locked: bool,
    /// Each with the number of the table's operand that it is, or starts at.
    pub(super) operands: ArrayVec<(Kind, u8), 4>,
    /// Shorter codes: for an immediate of 1, for one that fits a byte, and for the accumulator.
    pub(super) by_one: Option<Code>,
    pub(super) short: Option<(Code, OpKind)>,
    pub(super) accumulator: Option<Code>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    /// By its name of so many bits.
    Register(u32),
    Fixed(Register),
    Memory,
    Immediate(OpKind),
    Branch {
        is_short: bool,
    },
}

/// `names` has the `GIEncodedAs` of each of the target's own opcodes.
pub(super) fn link(target: &Target, names: &[&str]) -> Result<Vec<Option<Form>>, EmitError> {
    let mut codes = FxHashMap::with_capacity_and_hasher(2048, Default::default());
    for code in Code::values() {
        let mut name = ArrayString::<40>::new();
        // Those with a prefix for wide vectors are two thirds of all, and none is of use.
        if write!(name, "{code:?}").is_ok()
            && !name.starts_with("EVEX")
            && !name.starts_with("VEX_V")
        {
            codes.insert(name, code);
        }
    }
    let find = |name: &str| codes.get(name).copied();
    let link = |(&name, instr): (&&str, &gisel_vm::ir::InstrDesc)| {
        let form = || form(name, &instr.signature.operands, &find);
        let unknown = || EmitError::UnknownEncoding(name.into());
        (!name.is_empty()).then(|| form().ok_or_else(unknown)).transpose()
    };
    names.iter().zip(&target.description().instrs).map(link).collect()
}

fn form(
    name: &str,
    described: &[OperandDesc],
    find: &dyn Fn(&str) -> Option<Code>,
) -> Option<Form> {
    let (name, is_locked) = name.strip_prefix("lock ").map_or((name, false), |name| (name, true));
    let mut words = name.strip_prefix("VEX_").unwrap_or(name).split('_');
    let stem = words.next()?;
    // A branch's name ends in the width of its addresses.
    let words: Vec<_> = words.filter(|&word| word != "64").collect();
    let codes: Box<[Code]> = match stem {
        "Jo" | "Seto" | "Cmovo" => {
            let (before, after) = (&stem[..stem.len() - 1], &name[stem.len()..]);
            CONDITIONS
                .iter()
                .map(|it| find(&[before, it, after].concat()))
                .collect::<Option<_>>()?
        }
        _ => [find(name)?].into(),
    };

    // An address is a base, a scale, an index, a displacement and a segment.
    let is_address = |run: &[OperandDesc]| {
        run.iter().map(|it| it.class.is_some()).eq([true, false, true, false, true])
    };
    let mut address = described.windows(5).position(is_address);
    let in_address = address.map_or(0..0, |first| first..first + 5);
    let count = described.len().checked_sub((codes.len() > 1).into())?;
    let mut others =
        (0..count).filter(|&at| described[at].tied_to.is_none() && !in_address.contains(&at));
    let width = words.first().map_or(0, |word| bits(word));
    let mut operands = ArrayVec::new();
    for &word in &words {
        let may_be_memory =
            word.trim_start_matches("xmm").contains('m') && !word.starts_with("imm");
        let operand = match address.take_if(|_| may_be_memory) {
            Some(first) => (Kind::Memory, first),
            None if word == "CL" => (Kind::Fixed(Register::CL), 0),
            None => (kind(word, width)?, others.next()?),
        };
        operands.try_push((operand.0, operand.1.try_into().ok()?)).ok()?;
    }
    (address.is_none() && others.next().is_none()).then_some(())?;

    let immediate = words.last().filter(|word| word.starts_with("imm"));
    let with = |word: &str| find(&[name.strip_suffix(immediate?)?, word].concat());
    let (short, accumulator) = match width {
        8 => (None, "AL"),
        16 => (Some(OpKind::Immediate8to16), "AX"),
        32 => (Some(OpKind::Immediate8to32), "EAX"),
        _ => (Some(OpKind::Immediate8to64), "RAX"),
    };
    Some(Form {
        codes,
        is_locked,
        operands,
        by_one: with("1"),
        short: with("imm8").filter(|_| immediate != Some(&"imm8")).zip(short),
        accumulator: immediate.and_then(|word| find(&format!("{stem}_{accumulator}_{word}"))),
    })
}

/// The first number in a word such as `r32m8`.
fn bits(word: &str) -> u32 {
    word.split(|it: char| !it.is_ascii_digit()).find_map(|it| it.parse().ok()).unwrap_or(0)
}

/// Of an operand that is not in memory, in an instruction whose first operand has `width` bits.
fn kind(word: &str, width: u32) -> Option<Kind> {
    Some(match word {
        "imm8" => Kind::Immediate(OpKind::Immediate8),
        "imm16" => Kind::Immediate(OpKind::Immediate16),
        "imm32" if width == 64 => Kind::Immediate(OpKind::Immediate32to64),
        "imm32" => Kind::Immediate(OpKind::Immediate32),
        "imm64" => Kind::Immediate(OpKind::Immediate64),
        "rel8" | "rel32" => Kind::Branch { is_short: word == "rel8" },
        _ if word.starts_with("xmm") => Kind::Register(128),
        _ if word.starts_with('r') => Kind::Register(bits(word)),
        _ => return None,
    })
}

/// For each of the table's registers, iced-x86's names for it at 8, 16, 32, 64 and 128 bits.
pub(super) struct Registers(Vec<[Option<Register>; 5]>);

impl Registers {
    pub(super) fn new(target: &Target) -> Registers {
        let general = (0..16).map(|n: u32| {
            let byte = if n < 4 { Register::AL + n } else { Register::SPL + (n - 4) };
            let [a, b, c, d] =
                [byte, Register::AX + n, Register::EAX + n, Register::RAX + n].map(Some);
            [a, b, c, d, None]
        });
        let vector = (0..16).map(|n: u32| [None, None, None, None, Some(Register::XMM0 + n)]);
        let in_addresses = |register| [None, None, None, Some(register), None];
        let mut all = vec![[None; 5]; target.description().regs.len() + 1];
        all[PhysReg::NONE.index()] = in_addresses(Register::None);
        for names in general
            .chain(vector)
            .chain([Register::RIP, Register::FS, Register::GS].map(in_addresses))
        {
            for register in names.into_iter().flatten() {
                let mut name: String = format!("{register:?}");
                if name.starts_with('R') && name.ends_with('L') {
                    name = name.replace('L', "B");
                }
                target.reg(&name).into_iter().for_each(|reg| all[reg.index()] = names);
            }
        }
        Registers(all)
    }

    #[inline]
    pub(super) fn get(&self, reg: PhysReg, bits: u32) -> Option<Register> {
        *self.0.get(reg.index())?.get(bits.trailing_zeros().checked_sub(3)? as usize)?
    }
}
