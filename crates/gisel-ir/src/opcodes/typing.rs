//! How the types of an instruction must relate, beyond those with one type index being equal.

use crate::{InstFault, OperandSpec, Standard, Type};

/// The typing rule of an opcode. "Type 0" is the type of the operands with type index 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Typing {
    /// Any types will do.
    Free,
    /// Even `s0` will do, which is the type of LLVM's tokens and holds no value.
    Token,
    /// Both registers have one type, or one of them has none.
    Copy,
    /// The inputs are pairs of a register and a block, and the registers have type 0.
    Phi,
    /// Type 0 is no vector, and is as wide as the constant.
    Constant,
    /// Type 0 is no vector.
    ScalarResult,
    /// Type 0 is a vector.
    VectorResult,
    /// Type 0, a condition, is no vector.
    Condition,
    /// Types 0 and 1 have the same lanes.
    SameLanes,
    /// Type 1 has the lanes of type 0, or is one scalar for all of them.
    LanesOrScalar,
    /// The same lanes, none of them pointers, and those of type 0 are wider.
    Extend,
    /// The same lanes, none of them pointers, and those of type 0 are narrower.
    Truncate,
    /// Two different types of one width, of which both or neither are pointers.
    Bitcast,
    /// The same lanes, and type 0 has no pointers.
    PointerToInteger,
    /// The same lanes, and type 1 has no pointers.
    IntegerToPointer,
    /// The same lanes, and type 1, an offset or a mask, has no pointers.
    PointerOffset,
    /// The same lanes, in two address spaces.
    AddressSpaceCast,
    /// Each lane has an even number of whole bytes.
    ByteSwap,
    /// The immediate counts some of the bits of a lane, but not all.
    LowBits,
    /// The same lanes, and a predicate for integers or floats as the family has it.
    Compare,
    /// The same lanes, none of them pointers, and the result has room for -1, 0 and 1.
    ThreeWayCompare,
    /// One address, and one memory access that is no wider than type 0.
    Access,
    /// One address, and one memory access that is narrower than type 0.
    NarrowAccess,
    /// Type 1 is one address, and type 2 a scalar offset.
    IndexedLoad,
    /// Type 0 is one address, and type 2 a scalar offset.
    IndexedStore,
    /// Type 1 is one address.
    Atomic,
    /// Type 2 is one address, and type 1 a scalar.
    AtomicWithSuccess,
    /// The symbol is an object in the stack frame.
    FrameObject,
    /// The symbol is an entry of the constant pool.
    PoolEntry,
    /// The symbol is a jump table.
    JumpTable,
    /// The symbol is the address of a block.
    BlockAddress,
    /// Type 0 lies inside type 1, at the bit that the immediate gives.
    Extract,
    /// Type 1 lies inside type 0, at the bit that the immediate gives.
    Insert,
    /// Type 0 is a run of the lanes of type 1, from the lane that the immediate gives.
    ExtractSubvector,
    /// Type 1 is a run of the lanes of type 0, from the lane that the immediate gives.
    InsertSubvector,
    /// Two or more scalars of type 1 add up to the scalar of type 0.
    Merge,
    /// Two or more of type 0 add up to type 1.
    Unmerge,
    /// There is an input of the element's type for each lane of type 0.
    BuildVector,
    /// There is a wider scalar input for each lane of type 0.
    BuildTruncated,
    /// Two or more vectors of type 1 add up to type 0, with one element type.
    Concatenate,
    /// Type 1 is a vector, and type 0 is not.
    ExtractElement,
    /// Type 0 is a vector, and type 1, which goes into one lane, is not.
    InsertElement,
    /// Type 0 is a vector, and type 1, which goes into every lane, is not.
    Splat,
    /// One element type, and a mask that names a lane of the inputs for each lane of type 0.
    Shuffle,
}

type Checked = Result<(), InstFault>;

#[inline(always)]
pub(super) fn need(holds: bool, needs: &'static str) -> Checked {
    if holds { Ok(()) } else { Err(InstFault::Types { needs }) }
}

#[inline(always)]
pub(super) fn need_at(at: usize, holds: bool, needs: &'static str) -> Checked {
    if holds { Ok(()) } else { Err(InstFault::Operand { at, needs }) }
}

#[inline(always)]
fn same_lanes(a: Type, b: Type) -> Checked {
    need(a.with_element(b) == b, "the same number of lanes throughout")
}

#[inline(always)]
fn is_number(ty: Type) -> bool {
    ty.address_space().is_none()
}

#[inline(always)]
fn conversion(to: Type, from: Type) -> Checked {
    need(is_number(to) && is_number(from), "types other than pointers")?;
    same_lanes(to, from)
}

#[inline(always)]
fn address(at: usize, ty: Type) -> Checked {
    need_at(at, ty.is_pointer(), "one pointer as its address")
}

fn scale_alike(a: Type, b: Type) -> Checked {
    need(a.is_scalable() == b.is_scalable(), "scalable vectors throughout or none")
}

impl Typing {
    /// What the rule asks of the types alone, which are given by type index.
    #[inline(always)]
    pub(super) fn check_types(self, types: [Type; 3]) -> Checked {
        use Typing::*;
        let [to, from, third] = types;
        match self {
            Free | Token | Copy | Phi | LowBits => Ok(()),
            FrameObject | PoolEntry | JumpTable | BlockAddress => Ok(()),
            Constant | ScalarResult => need(!to.is_vector(), "a scalar result"),
            VectorResult => need(to.is_vector(), "a vector result"),
            Condition => need(!to.is_vector(), "a scalar condition"),
            LanesOrScalar if !from.is_vector() => Ok(()),
            SameLanes | LanesOrScalar | Compare => same_lanes(to, from),
            Extend => {
                conversion(to, from)?;
                need(to.element_bits() > from.element_bits(), "a result wider than its input")
            }
            Truncate => {
                conversion(to, from)?;
                need(to.element_bits() < from.element_bits(), "a result narrower than its input")
            }
            Bitcast => {
                let alike = to.bits() == from.bits() && to.is_scalable() == from.is_scalable();
                need(alike, "types of one width")?;
                need(to != from, "two different types")?;
                need(to.is_pointer() == from.is_pointer(), "two pointers or none")
            }
            PointerToInteger => need(is_number(to), "an integer result").and(same_lanes(to, from)),
            IntegerToPointer => need(is_number(from), "an integer input").and(same_lanes(to, from)),
            PointerOffset => {
                need(is_number(from), "an integer as its second input")?;
                same_lanes(to, from)
            }
            AddressSpaceCast => need(to != from, "two address spaces").and(same_lanes(to, from)),
            ByteSwap => need(to.element_bits() % 16 == 0, "an even number of whole bytes"),
            ThreeWayCompare => {
                conversion(to, from)?;
                need(to.element_bits() > 1, "a result wider than a bit")
            }
            Access | NarrowAccess | Atomic => address(1, from),
            IndexedLoad | IndexedStore => {
                address(2, if self == IndexedLoad { from } else { to })?;
                need_at(3, third.is_scalar(), "a scalar offset")
            }
            AtomicWithSuccess => {
                address(2, third)?;
                need_at(1, from.is_scalar(), "a scalar for its success")
            }
            ExtractElement => {
                need(from.is_vector() && !to.is_vector(), "a vector input and a scalar result")
            }
            InsertElement => {
                need(to.is_vector() && !from.is_vector(), "a vector and a scalar to put in it")
            }
            Splat => {
                need(to.is_vector() && !from.is_vector(), "a scalar input and a vector result")
            }
            Shuffle => {
                need(to.element() == from.element(), "one element type")?;
                scale_alike(to, from)
            }
            Extract | Insert | ExtractSubvector | InsertSubvector => self.check_part(types),
            Merge | Unmerge | BuildVector | BuildTruncated | Concatenate => {
                self.check_pieces(types, self.pieces(types).unwrap_or(0))
            }
        }
    }

    /// For a rule that relates a whole to its parts, the types of the whole and of a part.
    pub(super) fn whole_and_part(self, [first, second, _]: [Type; 3]) -> (Type, Type) {
        match self {
            Typing::Extract | Typing::ExtractSubvector | Typing::Unmerge => (second, first),
            _ => (first, second),
        }
    }

    /// For an opcode that takes a whole apart or puts it together, the only number of pieces that
    /// can suit these types.
    pub fn pieces(self, types: [Type; 3]) -> Option<usize> {
        let (whole, piece) = self.whole_and_part(types);
        match self {
            Typing::BuildVector | Typing::BuildTruncated => Some(whole.lanes() as usize),
            Typing::Merge | Typing::Unmerge | Typing::Concatenate => {
                whole.bits().checked_div(piece.bits())?.try_into().ok()
            }
            _ => None,
        }
    }

    fn check_part(self, types: [Type; 3]) -> Checked {
        let (whole, part) = self.whole_and_part(types);
        if matches!(self, Typing::Extract | Typing::Insert) {
            return need(part.bits() < whole.bits(), "a part narrower than the whole");
        }
        let alike = part.is_vector() && whole.is_vector() && part.element() == whole.element();
        need(alike, "vectors of one element type")?;
        need(whole.is_scalable() || !part.is_scalable(), "a scalable whole for a scalable part")
    }

    pub(super) fn check_pieces(self, types: [Type; 3], count: usize) -> Checked {
        let (whole, piece) = self.whole_and_part(types);
        need(count >= 2, "at least two pieces")?;
        scale_alike(whole, piece)?;
        let one_for_each_lane = whole.is_vector() && whole.lanes() as usize == count;
        match self {
            Typing::BuildVector => need(
                one_for_each_lane && piece == whole.element(),
                "an input of the element's type for each lane",
            ),
            Typing::BuildTruncated => {
                let wider = !piece.is_vector() && piece.element_bits() > whole.element_bits();
                need(one_for_each_lane && wider, "an input wider than the element for each lane")
            }
            Typing::Merge if whole.is_vector() || piece.is_vector() => need(false, "scalars"),
            Typing::Concatenate if !piece.is_vector() || piece.element() != whole.element() => {
                need(false, "vectors of one element type")
            }
            _ => need(
                piece.bits().checked_mul(count as u64) == Some(whole.bits()),
                "pieces that add up to the whole",
            ),
        }
    }
}

impl Standard {
    /// Whether an instruction may have these types, which are given by type index. The types at
    /// indices that the opcode lacks are ignored.
    ///
    /// [`check`](Self::check) also looks at immediates, memory accesses and the number of
    /// [pieces](Typing::pieces).
    pub fn accepts_types(&self, types: [Type; 3]) -> bool {
        let suits = |&spec: &OperandSpec| {
            spec.type_index().is_none_or(|index| self.check_type(0, spec, types[index]).is_ok())
        };
        self.results.fixed.iter().chain(self.inputs.fixed).all(suits)
            && self.typing.check_types(types).is_ok()
    }

    /// What the operand at `at` asks of its own type.
    #[inline(always)]
    pub(super) fn check_type(&self, at: usize, spec: OperandSpec, ty: Type) -> Checked {
        if ty.element_bits() == 0 {
            if ty.is_none() {
                return Err(InstFault::Untyped { at });
            }
            need_at(at, self.typing == Typing::Token, "types of at least one bit")?;
        }
        if spec.is_pointer() && is_number(ty) { Err(InstFault::NotPointer { at }) } else { Ok(()) }
    }
}
