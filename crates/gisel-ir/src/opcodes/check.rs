//! The check of one instruction against its opcode's row.

use super::typing::{need, need_at};
use crate::{
    Family, Inst, Ir, Operand, OperandList, OperandSpec, Properties, Standard, SubReg, SymbolKind,
    Type, Typing,
};

/// How an instruction fails to suit its opcode. Operands count from the first result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each variant describes its fields")]
pub enum InstFault {
    /// It has the wrong number of results.
    Results,
    /// It has the wrong number of inputs.
    Inputs,
    /// The operand `at` is not of the kind that is `wanted`.
    Kind { at: usize, wanted: OperandSpec },
    /// The register `at` has no type.
    Untyped { at: usize },
    /// The register `at` must be a pointer.
    NotPointer { at: usize },
    /// The register `at` differs in type from an earlier one with its type index.
    TwoTypes { at: usize },
    /// Its types break the typing rule, which `needs` something such as "a scalar result".
    Types { needs: &'static str },
    /// The operand `at` breaks the typing rule, which `needs` something such as "a jump table".
    Operand { at: usize, needs: &'static str },
    /// Its constant has this many `bits`, and its result another number.
    ConstantWidth { bits: u32 },
    /// It does not have exactly one memory access.
    Accesses,
    /// Its memory access is too wide.
    AccessWidth,
    /// The operand `at` of a phi does not start a pair of a virtual register and a block.
    PhiPair { at: usize },
    /// The input `at` of a phi differs in type from the result.
    PhiType { at: usize },
}

type Checked = Result<(), InstFault>;

impl Standard {
    /// Checks an instruction with this opcode, and gives its types by type index, with
    /// [`Type::NONE`] at the indices that it lacks.
    ///
    /// `operands` are its explicit ones, or those that a rewrite is about to give it. `inst` is asked
    /// only for its memory accesses.
    #[inline(always)]
    pub fn check(
        &self,
        ir: &impl Ir,
        inst: Inst,
        operands: &[Operand],
    ) -> Result<[Type; 3], InstFault> {
        let (results, inputs) = self.split(operands).ok_or(InstFault::Results)?;
        let mut types = [Type::NONE; 3];
        self.check_list(ir, self.results, results, 0, &mut types)?;
        if !self.inputs.allows(inputs.len()) {
            return Err(InstFault::Inputs);
        }
        self.check_list(ir, self.inputs, inputs, results.len(), &mut types)?;
        self.check_typing(ir, inst, operands, types)?;
        Ok(types)
    }

    /// The results and the inputs, if the number of results is right.
    #[inline(always)]
    fn split<'a>(&self, operands: &'a [Operand]) -> Option<(&'a [Operand], &'a [Operand])> {
        let (fixed, rest) = operands.split_at_checked(self.results.fixed.len())?;
        fixed.iter().all(|operand| operand.is_def()).then_some(())?;
        match rest.first() {
            Some(next) if next.is_def() => self.results.rest.map(|_| {
                operands.split_at(operands.iter().take_while(|operand| operand.is_def()).count())
            }),
            _ => Some((fixed, rest)),
        }
    }

    /// Checks the results or the inputs, which start at the operand `first`, and notes their types.
    #[inline(always)]
    fn check_list(
        &self,
        ir: &impl Ir,
        list: OperandList,
        operands: &[Operand],
        first: usize,
        types: &mut [Type; 3],
    ) -> Checked {
        for (place, &operand) in operands.iter().enumerate() {
            let (at, spec) = (first + place, list.get(place).unwrap_or(OperandSpec::Any));
            match (spec.type_index(), operand) {
                (Some(index), Operand::Reg(reg, mode)) if mode.sub == SubReg::NONE => {
                    let ty = ir.ty(reg);
                    self.check_type(at, spec, ty)?;
                    if types[index].is_none() {
                        types[index] = ty;
                    } else if types[index] != ty {
                        return Err(InstFault::TwoTypes { at });
                    }
                }
                (None, Operand::SubRegIndex(_))
                    if spec == OperandSpec::Immediate
                        && self.properties.contains(Properties::GENERIC) =>
                {
                    return Err(InstFault::Kind { at, wanted: spec });
                }
                (None, _) if spec.accepts(operand) => {}
                _ => return Err(InstFault::Kind { at, wanted: spec }),
            }
        }
        Ok(())
    }

    /// Applies the typing rule to operands whose number and kinds are right.
    #[inline(always)]
    fn check_typing(
        &self,
        ir: &impl Ir,
        inst: Inst,
        operands: &[Operand],
        types: [Type; 3],
    ) -> Checked {
        use Typing::*;
        let rule = self.typing;
        match rule {
            Free => return Ok(()),
            Merge | Unmerge | BuildVector | BuildTruncated | Concatenate => {
                return rule.check_pieces(types, operands.len() - 1);
            }
            Bitcast if types[0] == types[1] => {
                let exact = |at: usize| operands[at].reg().map_or(Type::NONE, |it| ir.exact_ty(it));
                return rule.check_types([exact(0), exact(1), Type::NONE]);
            }
            _ => rule.check_types(types)?,
        }
        let symbol = |kind, needs| {
            need_at(1, operands[1].symbol().is_some_and(|symbol| symbol.kind == kind), needs)
        };
        match rule {
            Copy => {
                let ty = |at: usize| operands[at].reg().map_or(Type::NONE, |reg| ir.ty(reg));
                need(ty(0) == ty(1) || ty(0).is_none() || ty(1).is_none(), "equal types")
            }
            Phi => phi(ir, operands, types[0]),
            Constant => constant(operands[1], types[0]),
            LowBits => {
                let widths = 1..i64::from(types[0].element_bits());
                let fits = operands[2].imm().is_some_and(|width| widths.contains(&width));
                need_at(2, fits, "a width from 1 to below its type's")
            }
            Compare => {
                let of_integers = self.family == Family::Compare;
                let fits = operands[1].predicate().is_some_and(|it| it.is_int() == of_integers);
                need_at(1, fits, if of_integers { "an `intpred`" } else { "a `floatpred`" })
            }
            Access | NarrowAccess => {
                let (Some(access), None) = (ir.memory(inst, 0), ir.memory(inst, 1)) else {
                    return Err(InstFault::Accesses);
                };
                let (memory, value) = (access.ty.bits(), types[0].bits());
                let fits = match rule {
                    NarrowAccess => memory < value,
                    _ => memory <= value.next_multiple_of(8),
                };
                if fits { Ok(()) } else { Err(InstFault::AccessWidth) }
            }
            FrameObject => symbol(SymbolKind::Frame, "a frame object"),
            PoolEntry => symbol(SymbolKind::ConstantPool, "an entry of the constant pool"),
            JumpTable => symbol(SymbolKind::JumpTable, "a jump table"),
            BlockAddress => symbol(SymbolKind::BlockAddress, "a block address"),
            Extract | Insert | ExtractSubvector | InsertSubvector => offset(rule, operands, types),
            Shuffle => match operands[3] {
                Operand::ShuffleMask(id) => shuffle(ir.shuffle_mask(id), types),
                _ => Ok(()),
            },
            _ => Ok(()),
        }
    }
}

/// `result` is [`Type::NONE`] for a `PHI`, whose registers need no types.
fn phi(ir: &impl Ir, operands: &[Operand], result: Type) -> Checked {
    for (pair_at, pair) in operands[1..].chunks(2).enumerate() {
        let at = 1 + 2 * pair_at;
        let &[Operand::Reg(reg, _), Operand::Block(_)] = pair else {
            return Err(InstFault::PhiPair { at });
        };
        if !result.is_none() && ir.ty(reg) != result {
            return Err(InstFault::PhiType { at });
        }
    }
    Ok(())
}

#[inline(always)]
fn constant(value: Operand, result: Type) -> Checked {
    let bits = match value {
        Operand::Int { bits, .. } | Operand::WideInt { bits, .. } => bits,
        Operand::Float { format, .. } | Operand::WideFloat { format, .. } => format.bits(),
        _ => 0,
    };
    if bits == result.element_bits() { Ok(()) } else { Err(InstFault::ConstantWidth { bits }) }
}

/// The last operand says where a part lies in a whole.
fn offset(rule: Typing, operands: &[Operand], types: [Type; 3]) -> Checked {
    let (at, (whole, part)) = (operands.len() - 1, rule.whole_and_part(types));
    let offset = operands[at].imm().unwrap_or(0);
    if matches!(rule, Typing::Extract | Typing::Insert) {
        let inside = (0..=(whole.bits() - part.bits()) as i64).contains(&offset);
        return need_at(at, inside, "an offset that keeps the part inside the whole");
    }
    // How many lanes a scalable whole has for a fixed part is not known.
    let lanes = i64::from(part.lanes());
    let fits =
        part.is_scalable() != whole.is_scalable() || offset <= i64::from(whole.lanes()) - lanes;
    need_at(
        at,
        offset >= 0 && offset % lanes == 0 && fits,
        "an index that is a multiple of the part's lanes, and keeps it inside the whole",
    )
}

fn shuffle(mask: &[i32], [result, input, _]: [Type; 3]) -> Checked {
    need_at(3, mask.len() == result.lanes() as usize, "a mask entry for each lane of its result")?;
    let inside = mask.iter().all(|&lane| i64::from(lane) < 2 * i64::from(input.lanes()));
    need_at(3, inside, "a mask that names only lanes of its two inputs")?;
    let is_splat = || mask.iter().all(|&lane| lane <= 0);
    need_at(3, !result.is_scalable() || is_splat(), "a mask of 0 and undef for a scalable vector")
}
