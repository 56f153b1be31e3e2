//! How the types of an instruction's operands relate, beyond being equal. Its shape has passed.

use super::{Checked, Subject, breach};
use crate::Properties;
use crate::Standard;
use crate::{Inst, Ir, Opcode, Operand, SymbolKind, Type};
use alloc::{format, string::ToString, vec::Vec};

fn same_lanes(a: Type, b: Type) -> bool {
    a.is_vector() == b.is_vector() && a.lanes() == b.lanes() && a.is_scalable() == b.is_scalable()
}

fn is_number(ty: Type) -> bool {
    ty.element().is_scalar()
}

fn is_reduction(opcode: Opcode) -> bool {
    (Opcode::G_VECREDUCE_ADD..=Opcode::G_VECREDUCE_FMINIMUM).contains(&opcode)
        || matches!(opcode, Opcode::G_VECREDUCE_SEQ_FADD | Opcode::G_VECREDUCE_SEQ_FMUL)
}

/// `s0` is the type of LLVM's tokens, which hold no value.
pub(super) fn is_token(ty: Type) -> bool {
    ty.element_bits() == 0 && !ty.is_none()
}

/// Only an intrinsic, a copy or an undefined value may have a token.
#[cold]
pub(super) fn tokens(function: &Subject<'_>, inst: Inst, operands: &[Operand]) -> Checked {
    let (types, opcode) = (Types { function, inst, operands }, function.opcode(inst));
    let computes = function.target().properties(opcode).contains(Properties::GENERIC)
        && Standard::of(opcode).is_some_and(|standard| standard.shape.uses != b"n.")
        && opcode != Opcode::G_IMPLICIT_DEF;
    let token = (0..operands.len()).find(|&at| computes && is_token(types.of(at)));
    token.map_or(Ok(()), |at| types.need_at(at, false, "types of at least one bit"))
}

struct Types<'a> {
    function: &'a Subject<'a>,
    inst: Inst,
    operands: &'a [Operand],
}

pub(super) fn check(function: &Subject<'_>, inst: Inst, operands: &[Operand]) -> Checked {
    use Opcode as O;
    let types = Types { function, inst, operands };
    let (opcode, result, input) = (function.opcode(inst), types.of(0), types.of(1));
    match opcode {
        O::COPY => {
            types.need(result == input || result.is_none() || input.is_none(), "equal types")
        }
        O::G_CONSTANT | O::G_FCONSTANT => types.constant(),
        O::G_ANYEXT | O::G_SEXT | O::G_ZEXT | O::G_FPEXT => {
            types.conversion()?;
            types
                .need(result.element_bits() > input.element_bits(), "a result wider than its input")
        }
        O::G_TRUNC | O::G_FPTRUNC | O::G_TRUNC_SSAT_S | O::G_TRUNC_SSAT_U | O::G_TRUNC_USAT_U => {
            types.conversion()?;
            types.need(
                result.element_bits() < input.element_bits(),
                "a result narrower than its input",
            )
        }
        O::G_FPTOSI
        | O::G_FPTOUI
        | O::G_SITOFP
        | O::G_UITOFP
        | O::G_FPTOSI_SAT
        | O::G_FPTOUI_SAT
        | O::G_CTTZ
        | O::G_CTTZ_ZERO_UNDEF
        | O::G_CTLZ
        | O::G_CTLZ_ZERO_UNDEF
        | O::G_CTPOP
        | O::G_IS_FPCLASS
        | O::G_UADDO
        | O::G_SADDO
        | O::G_USUBO
        | O::G_SSUBO
        | O::G_UMULO
        | O::G_SMULO
        | O::G_UADDE
        | O::G_SADDE
        | O::G_USUBE
        | O::G_SSUBE
        | O::G_FFREXP
        | O::G_LROUND
        | O::G_LLROUND
        | O::G_INTRINSIC_LRINT
        | O::G_INTRINSIC_LLRINT
        | O::G_INTRINSIC_FPTRUNC_ROUND => types.lanes(0, 1),
        O::G_PTRTOINT => types.need(is_number(result), "an integer result").and(types.lanes(0, 1)),
        O::G_INTTOPTR => types.need(is_number(input), "an integer input").and(types.lanes(0, 1)),
        O::G_ADDRSPACE_CAST => {
            types.need(result != input, "two address spaces").and(types.lanes(0, 1))
        }
        O::G_SCMP | O::G_UCMP => types
            .conversion()
            .and(types.need(result.element_bits() > 1, "a result wider than a bit")),
        O::G_BSWAP => types.need(result.element_bits() % 16 == 0, "an even number of whole bytes"),
        O::G_PTR_ADD | O::G_PTRMASK => types
            .need(is_number(types.of(2)), "an integer as its second input")
            .and(types.lanes(0, 2)),
        O::G_BITCAST => {
            let alike =
                result.bits() == input.bits() && result.is_scalable() == input.is_scalable();
            types.need(alike, "types of one width")?;
            types.need(result != input, "two different types")?;
            types.need(result.is_pointer() == input.is_pointer(), "two pointers or none")
        }
        O::G_SHL | O::G_LSHR | O::G_ASHR | O::G_ROTL | O::G_ROTR | O::G_VECTOR_COMPRESS => {
            types.lanes(0, 2)
        }
        // The last input may be one scalar for all lanes.
        O::G_USHLSAT
        | O::G_SSHLSAT
        | O::G_FSHL
        | O::G_FSHR
        | O::G_SBFX
        | O::G_UBFX
        | O::G_FCOPYSIGN
        | O::G_FPOWI
        | O::G_FLDEXP
        | O::G_STRICT_FLDEXP
            if types.of(operands.len() - 1).is_vector() =>
        {
            types.lanes(0, operands.len() - 1)
        }
        O::G_BRCOND => types.need(!result.is_vector(), "a scalar condition"),
        O::G_SEXT_INREG | O::G_ASSERT_SEXT | O::G_ASSERT_ZEXT => {
            let widths = 1..i64::from(result.element_bits());
            types.need_at(2, widths.contains(&types.imm(2)), "a width from 1 to below its type's")
        }
        O::G_ICMP | O::G_FCMP => {
            let integer = types.operands[1].predicate().is_some_and(|predicate| predicate.is_int());
            let wanted = if opcode == O::G_ICMP { "an `intpred`" } else { "a `floatpred`" };
            types.need_at(1, integer == (opcode == O::G_ICMP), wanted).and(types.lanes(0, 2))
        }
        O::G_SELECT if input.is_vector() => types.lanes(0, 1),
        O::G_LOAD | O::G_SEXTLOAD | O::G_ZEXTLOAD | O::G_STORE => types.load_or_store(opcode),
        O::G_INDEXED_LOAD | O::G_INDEXED_SEXTLOAD | O::G_INDEXED_ZEXTLOAD | O::G_INDEXED_STORE => {
            types.address(2).and(types.need_at(3, types.of(3).is_scalar(), "a scalar offset"))
        }
        O::G_ATOMIC_CMPXCHG_WITH_SUCCESS => {
            types.address(2).and(types.need_at(1, input.is_scalar(), "a scalar for its success"))
        }
        _ if (O::G_ATOMIC_CMPXCHG..=O::G_ATOMICRMW_USUB_SAT).contains(&opcode) => types.address(1),
        O::G_FRAME_INDEX => types.symbol(SymbolKind::Frame, "a frame object"),
        O::G_CONSTANT_POOL => {
            types.symbol(SymbolKind::ConstantPool, "an entry of the constant pool")
        }
        O::G_JUMP_TABLE | O::G_BRJT => types.symbol(SymbolKind::JumpTable, "a jump table"),
        O::G_BLOCK_ADDR => types.symbol(SymbolKind::BlockAddress, "a block address"),
        O::G_EXTRACT => types.part(result, input, 2),
        O::G_INSERT => types.part(types.of(2), result, 3),
        O::G_EXTRACT_SUBVECTOR => types.subvector(result, input, 2),
        O::G_INSERT_SUBVECTOR => types.subvector(types.of(2), result, 3),
        O::G_MERGE_VALUES
        | O::G_UNMERGE_VALUES
        | O::G_BUILD_VECTOR
        | O::G_BUILD_VECTOR_TRUNC
        | O::G_CONCAT_VECTORS => types.pieces(opcode),
        O::G_EXTRACT_VECTOR_ELT => types
            .need(input.is_vector() && !result.is_vector(), "a vector input and a scalar result"),
        O::G_INSERT_VECTOR_ELT => types.need(
            result.is_vector() && !types.of(2).is_vector(),
            "a vector and a scalar to put in it",
        ),
        O::G_SPLAT_VECTOR => types
            .need(result.is_vector() && !input.is_vector(), "a scalar input and a vector result"),
        O::G_SHUFFLE_VECTOR => types.shuffle(),
        O::G_VSCALE => types.need(result.is_scalar(), "a scalar result"),
        O::G_STEP_VECTOR => types.need(result.is_vector(), "a vector result"),
        _ if is_reduction(opcode) => types.need(!result.is_vector(), "a scalar result"),
        _ => Ok(()),
    }
}

impl Types<'_> {
    #[inline(always)]
    fn of(&self, at: usize) -> Type {
        let reg = self.operands.get(at).and_then(|operand| operand.reg());
        reg.map_or(Type::NONE, |reg| self.function.ty(reg))
    }

    fn imm(&self, at: usize) -> i64 {
        self.operands[at].imm().unwrap_or(0)
    }

    fn name(&self) -> &str {
        self.function.naming.name_opcode(self.function.opcode(self.inst))
    }

    #[inline(always)]
    fn need(&self, holds: bool, what: &str) -> Checked {
        if holds { Ok(()) } else { self.lacks(what) }
    }

    #[cold]
    fn lacks(&self, what: &str) -> Checked {
        let types = (0..self.operands.len()).map(|at| self.of(at)).filter(|ty| !ty.is_none());
        let types: Vec<_> = types.take(8).map(|ty| ty.to_string()).collect();
        breach(None, format!("{} needs {what}, but has {}", self.name(), types.join(", ")))
    }

    #[inline]
    fn need_at(&self, at: usize, holds: bool, what: &str) -> Checked {
        if holds { Ok(()) } else { breach(at, format!("{} needs {what}", self.name())) }
    }

    #[inline]
    fn lanes(&self, a: usize, b: usize) -> Checked {
        self.need(same_lanes(self.of(a), self.of(b)), "the same number of lanes throughout")
    }

    fn scale_alike(&self, a: Type, b: Type) -> Checked {
        self.need(a.is_scalable() == b.is_scalable(), "scalable vectors throughout or none")
    }

    fn conversion(&self) -> Checked {
        self.need(is_number(self.of(0)) && is_number(self.of(1)), "types other than pointers")?;
        self.lanes(0, 1)
    }

    fn constant(&self) -> Checked {
        let bits = match self.operands[1] {
            Operand::Int { bits, .. } | Operand::WideInt { bits, .. } => bits,
            Operand::Float { format, .. } | Operand::WideFloat { format, .. } => format.bits(),
            _ => 0,
        };
        let ty = self.of(0);
        self.need(!ty.is_vector(), "a scalar result")?;
        if bits != ty.element_bits() {
            return breach(1, format!("this constant has {bits} bits, but its result is {ty}"));
        }
        Ok(())
    }

    fn symbol(&self, kind: SymbolKind, what: &str) -> Checked {
        self.need_at(1, self.operands[1].symbol().is_some_and(|symbol| symbol.kind == kind), what)
    }

    #[inline]
    fn address(&self, at: usize) -> Checked {
        self.need_at(at, self.of(at).is_pointer(), "one pointer as its address")
    }

    fn load_or_store(&self, opcode: Opcode) -> Checked {
        self.address(1)?;
        let [access] = self.function.accesses(self.inst) else {
            let example = if opcode == Opcode::G_STORE { "store" } else { "load" };
            let message =
                format!("{} needs one memory access, such as `:: ({example} (s32))`", self.name());
            return breach(None, message);
        };
        let (memory, value) = (access.facts.ty, self.of(0));
        let (fits, relation) = match opcode {
            Opcode::G_SEXTLOAD | Opcode::G_ZEXTLOAD => {
                (memory.bits() < value.bits(), "narrower than")
            }
            _ => (memory.bits().div_ceil(8) <= value.bits().div_ceil(8), "no wider than"),
        };
        if !fits {
            let name = self.name();
            return breach(
                None,
                format!("{name} needs an access {relation} its {value}, not one of {memory}"),
            );
        }
        Ok(())
    }

    fn part(&self, part: Type, whole: Type, offset_at: usize) -> Checked {
        self.need(part.bits() < whole.bits(), "a part narrower than the whole")?;
        let offsets = 0..=(whole.bits() - part.bits()) as i64;
        self.need_at(
            offset_at,
            offsets.contains(&self.imm(offset_at)),
            "an offset that keeps the part inside the whole",
        )
    }

    fn subvector(&self, part: Type, whole: Type, index_at: usize) -> Checked {
        let alike = part.is_vector() && whole.is_vector() && part.element() == whole.element();
        self.need(alike, "vectors of one element type")?;
        self.need(
            whole.is_scalable() || !part.is_scalable(),
            "a scalable whole for a scalable part",
        )?;
        // How many lanes a scalable whole has for a fixed part is not known.
        let (index, lanes) = (self.imm(index_at), i64::from(part.lanes()));
        let fits =
            part.is_scalable() != whole.is_scalable() || index <= i64::from(whole.lanes()) - lanes;
        self.need_at(
            index_at,
            index >= 0 && index % lanes == 0 && fits,
            "an index that is a multiple of the part's lanes, and keeps it inside the whole",
        )
    }

    fn pieces(&self, opcode: Opcode) -> Checked {
        let count = self.operands.len() - 1;
        let (whole, piece) = match opcode {
            Opcode::G_UNMERGE_VALUES => (self.of(count), self.of(0)),
            _ => (self.of(0), self.of(1)),
        };
        self.need(count >= 2, "at least two pieces")?;
        self.scale_alike(whole, piece)?;
        let one_for_each_lane = whole.is_vector() && whole.lanes() as usize == count;
        match opcode {
            Opcode::G_BUILD_VECTOR => self.need(
                one_for_each_lane && piece == whole.element(),
                "an input of the element's type for each lane",
            ),
            Opcode::G_BUILD_VECTOR_TRUNC => {
                let wider = !piece.is_vector() && piece.element_bits() > whole.element_bits();
                self.need(
                    one_for_each_lane && wider,
                    "an input wider than the element for each lane",
                )
            }
            Opcode::G_MERGE_VALUES if whole.is_vector() || piece.is_vector() => {
                self.need(false, "scalars")
            }
            Opcode::G_CONCAT_VECTORS
                if !piece.is_vector() || piece.element() != whole.element() =>
            {
                self.need(false, "vectors of one element type")
            }
            _ => self.need(
                piece.bits().checked_mul(count as u64) == Some(whole.bits()),
                "pieces that add up to the whole",
            ),
        }
    }

    fn shuffle(&self) -> Checked {
        let (result, input) = (self.of(0), self.of(1));
        let Operand::ShuffleMask(id) = self.operands[3] else { return Ok(()) };
        let mask = self.function.shuffle_mask(id);
        self.need(result.element() == input.element(), "one element type")?;
        self.scale_alike(result, input)?;
        self.need_at(
            3,
            mask.len() == result.lanes() as usize,
            "a mask entry for each lane of its result",
        )?;
        let inside = mask.iter().all(|&lane| i64::from(lane) < 2 * i64::from(input.lanes()));
        self.need_at(3, inside, "a mask that names only lanes of its two inputs")
    }
}
