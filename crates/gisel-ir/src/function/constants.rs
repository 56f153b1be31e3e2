//! The constants that are too large for an operand: wide integers and floats, and shuffle masks.

use super::Function;
use crate::{Int, Operand};
use alloc::{collections::BTreeMap, sync::Arc, vec::Vec};

/// Lists that are kept once, so that equal operands compare equal.
#[derive(Clone, Default)]
pub(super) struct Interned<T> {
    lists: Vec<Arc<[T]>>,
    ids: BTreeMap<Arc<[T]>, u32>,
}

impl<T: Copy + Ord> Interned<T> {
    fn add(&mut self, list: &[T]) -> u32 {
        self.ids.get(list).copied().unwrap_or_else(|| {
            let (list, id) = (Arc::<[T]>::from(list), self.lists.len() as u32);
            self.ids.insert(list.clone(), id);
            self.lists.push(list);
            id
        })
    }

    pub(super) fn get(&self, id: u32) -> &[T] {
        self.lists.get(id as usize).map_or(&[], |list| list)
    }

    pub(super) fn clear(&mut self) {
        if !self.lists.is_empty() {
            *self = Interned { lists: Vec::new(), ids: BTreeMap::new() };
        }
    }
}

impl Function {
    /// The operand for a typed integer of any width.
    #[inline]
    pub fn intern_int(&mut self, value: &Int) -> Operand {
        let bits = value.bits();
        match value.to_i64() {
            Some(value) => Operand::Int { value, bits },
            None => Operand::WideInt { id: self.intern_wide_constant(value.words()), bits },
        }
    }

    /// The id for an [`Operand::WideInt`] or
    /// [`Operand::WideFloat`] with these words, the lowest first.
    pub fn intern_wide_constant(&mut self, words: &[u64]) -> u32 {
        self.wide_constants.add(words)
    }

    /// The id for an [`Operand::ShuffleMask`] that takes these lanes.
    pub fn intern_shuffle_mask(&mut self, lanes: &[i32]) -> u32 {
        self.shuffle_masks.add(lanes)
    }
}
