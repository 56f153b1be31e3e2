//! Loads and stores. Memory is an array of bytes, each of which may be poison.

use super::execution::{Execution, Lane, Operation, Value, no_meaning};
use super::parts::regroup;
use super::solver::{Step, unsupported};
use super::term::{Op, Sort, Term};
use gisel_ir::{Opcode as O, Type};

/// What is known of the memory access of an instruction.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Access {
    /// What is read or written.
    pub(super) ty: Type,
    /// The address is a multiple of 2 to this power, which has 8 bits.
    pub(super) align_log2: Term,
    pub(super) volatile: Term,
    /// The number of an `AtomicOrdering`, in 3 bits.
    pub(super) ordering: Term,
}

impl Access {
    /// Any access of this type.
    pub(super) fn any(ty: Type) -> Access {
        let align_log2 = Term::any_bits(4).resize(8, false);
        Access { ty, align_log2, volatile: Term::any_truth(), ordering: Term::any_bits(3) }
    }

    /// Whether it is neither volatile nor atomic.
    pub(super) fn is_simple(&self) -> Term {
        !self.volatile & self.ordering.is(gisel_ir::AtomicOrdering::NotAtomic as u8)
    }
}

/// A load or a store that has been made.
#[derive(Clone, Debug)]
pub(super) struct Touch {
    pub(super) access: Access,
    pub(super) address: Term,
    pub(super) size: u32,
    /// For a store, its bytes in the order of their addresses.
    pub(super) stored: Option<Vec<Lane>>,
}

impl Touch {
    pub(super) fn addresses(&self) -> impl Iterator<Item = Term> + use<> {
        let address = self.address;
        (0..self.size).map(move |at| address + address.like(at))
    }

    pub(super) fn covers(&self, address: Term) -> Term {
        (address - self.address).below(self.size)
    }
}

/// Addresses of any width are extended to this.
const ADDRESS_BITS: u32 = 64;

impl Execution {
    /// The byte at `address`, after the stores so far.
    pub(super) fn byte(&mut self, address: Term) -> Lane {
        let initial = |&array: &u32| {
            let byte = Term::intern(Op::Byte(array), Sort::Bits(9), &[address]);
            Lane { bits: byte.extract(0, 8), poison: byte.bit(8) }
        };
        let mut byte = self.pick(&Vec::from_iter(self.arrays.iter().map(initial)), 0);
        for touch in &self.touches {
            for (at, &stored) in touch.addresses().zip(touch.stored.iter().flatten()) {
                byte = Lane::select(at.equals(address), stored, byte);
            }
        }
        byte
    }

    pub(super) fn access(&mut self, op: &Operation<'_>) -> Step<Vec<Value>> {
        let Some(access) = op.access else { return unsupported("a load or store has no access") };
        let is_store = matches!(op.opcode, O::G_STORE | O::G_INDEXED_STORE);
        let (ty, pointers) = match is_store {
            true => (op.inputs[0].ty, &op.inputs[1..]),
            false if matches!(op.opcode, O::G_FPEXTLOAD | O::G_FPTRUNCSTORE) => {
                return no_meaning(op.opcode);
            }
            false => (op.results[0], op.inputs),
        };
        let (mut address, mut results) = (pointers[0].lanes[0], Vec::new());
        if let [base, offset] = pointers {
            let offset = offset.lanes[0];
            let sum = address.bits + offset.bits.resize(address.bits.bits(), true);
            let stepped = address.with_bits(sum).poisoned_if(offset.poison);
            results.push(Value { ty: base.ty, lanes: vec![stepped] });
            address = Lane::select(op.literals[0].is(0), address, stepped);
        }
        let start = address.bits.resize(ADDRESS_BITS, false);
        let low_bits = !start.like(-1).shl(access.align_log2.resize(ADDRESS_BITS, false));
        self.undefined.push(address.poison | !(start & low_bits).is(0));

        let (bits, lanes) = (lane_bits_in_memory(access.ty, ty)?, ty.lanes());
        let size = (bits * lanes).div_ceil(8);
        // No object wraps around the end of memory.
        if address.bits.bits() < ADDRESS_BITS {
            self.undefined.push(!(start + start.like(size - 1)).fits(address.bits.bits(), false));
        }
        let mut touch = Touch { access, address: start, size, stored: None };
        if is_store {
            let narrow = op.inputs[0].lanes.iter().map(|it| it.with_bits(it.bits.extract(0, bits)));
            let mut pieces = self.in_byte_order(&Vec::from_iter(narrow));
            pieces.push(Lane::of(Term::int(7, 0)));
            touch.stored = Some(self.in_byte_order(&regroup(&pieces, 8, size as usize)));
        } else {
            let bytes = Vec::from_iter(touch.addresses().map(|at| self.byte(at)));
            let narrow =
                self.in_byte_order(&regroup(&self.in_byte_order(&bytes), bits, lanes as usize));
            let mut extend = |narrow: Term| match op.opcode {
                O::G_SEXTLOAD | O::G_INDEXED_SEXTLOAD => narrow.resize(ty.element_bits(), true),
                O::G_ZEXTLOAD | O::G_INDEXED_ZEXTLOAD => narrow.resize(ty.element_bits(), false),
                _ => self.any_extend(narrow, ty.element_bits()),
            };
            results
                .insert(0, Value::from_fn(ty, |at| narrow[at].with_bits(extend(narrow[at].bits))));
        }
        self.touches.push(touch);
        Ok(results)
    }
}

/// A register keeps its lanes in memory, where they may be narrower.
fn lane_bits_in_memory(access: Type, register: Type) -> Step<u32> {
    let (bits, whole, lanes) = (access.bits(), register.bits(), u64::from(register.lanes()));
    match bits / lanes {
        _ if bits >= whole && bits.div_ceil(8) == whole.div_ceil(8) => Ok(register.element_bits()),
        each if each > 0 && bits % lanes == 0 && bits < whole => Ok(each as u32),
        _ => unsupported(format!("an access of {access} does not suit a value of {register}")),
    }
}
