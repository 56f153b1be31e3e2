//! How each opcode is encoded. All of it follows from the opcode's name and constraints.

use crate::x64::reg::RCX;
use gisel_vm::{Opcode, Predicate, Target};
use iced_x86::Code;
use std::collections::HashMap;

/// Each integer predicate, and what stands for `cc` in the assembler's names.
const CONDITIONS: [(Predicate, &str); 10] = [
    (Predicate::Eq, "e"),
    (Predicate::Ne, "ne"),
    (Predicate::Ugt, "a"),
    (Predicate::Uge, "ae"),
    (Predicate::Ult, "b"),
    (Predicate::Ule, "be"),
    (Predicate::Sgt, "g"),
    (Predicate::Sge, "ge"),
    (Predicate::Slt, "l"),
    (Predicate::Sle, "le"),
];

/// One operand of the assembler's instruction.
#[derive(Clone, Copy)]
pub(super) enum Field {
    /// The operand of this index, as a register of this many bits.
    Register(usize, u32),
    /// The four operands from this index on.
    Memory(usize),
    Immediate(usize),
}

pub(super) struct Form {
    /// One, or one for each of `CONDITIONS`.
    codes: Vec<Code>,
    pub(super) fields: Vec<Field>,
}

impl Form {
    pub(super) fn code(&self, condition: Option<Predicate>) -> Option<Code> {
        let at = |wanted| CONDITIONS.iter().position(|&(predicate, _)| predicate == wanted);
        self.codes.get(condition.map_or(Some(0), at)?).copied()
    }
}

pub(crate) struct Forms {
    by_opcode: HashMap<Opcode, Form>,
    /// The conditional jump.
    pub(super) jump: Form,
}

impl Forms {
    pub(crate) fn new(target: &Target) -> Forms {
        let by_name: HashMap<_, _> = Code::values().map(|it| (format!("{it:?}"), it)).collect();
        let codes = |name: &str| -> Vec<Code> {
            let conditional = CONDITIONS.iter().map(|(_, suffix)| name.replace("cc", suffix));
            let names: Vec<_> =
                if name.contains("cc") { conditional.collect() } else { vec![name.into()] };
            names.iter().map_while(|name| by_name.get(name).copied()).collect()
        };
        let form = |opcode| {
            let whole = target.opcode_name(opcode)?;
            let name = whole.strip_suffix("_mem").unwrap_or(whole);
            let codes = Some(codes(name)).filter(|codes| !codes.is_empty())?;
            Some((opcode, Form { codes, fields: fields(target, opcode, name, name != whole)? }))
        };
        let mut by_opcode: HashMap<_, _> = target.opcodes().filter_map(form).collect();
        let fields = vec![Field::Register(0, 64), Field::Register(1, 64)];
        by_opcode.insert(Opcode::COPY, Form { codes: vec![Code::Mov_r64_rm64], fields });
        Forms { by_opcode, jump: Form { codes: codes("Jcc_rel32_64"), fields: Vec::new() } }
    }

    pub(super) fn get(&self, opcode: Opcode) -> Option<&Form> {
        self.by_opcode.get(&opcode)
    }
}

/// Pairs the words of `name` with the operands. A tied input has no word, nor has a fixed register
/// other than the count of a shift.
fn fields(target: &Target, opcode: Opcode, name: &str, in_memory: bool) -> Option<Vec<Field>> {
    let mut named = target.constraints(opcode).enumerate().filter_map(|(at, constraint)| {
        let implied = constraint.fixed.is_some_and(|reg| reg != RCX);
        (constraint.tied_to.is_none() && !implied).then_some(at)
    });
    let field = |word: &str| {
        let at = named.next()?;
        Some(match word {
            "CL" => Field::Register(at, 8),
            _ if word.starts_with("imm") => Field::Immediate(at),
            _ if word == "m" || in_memory && word.starts_with("rm") => {
                named.nth(2)?;
                Field::Memory(at)
            }
            _ => Field::Register(at, word.trim_start_matches(['r', 'm']).parse().ok()?),
        })
    };
    name.split('_').skip(1).map(field).collect()
}
