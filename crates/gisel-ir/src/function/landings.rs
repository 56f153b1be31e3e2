//! Where a function goes on when one of its calls throws.
//!
//! A call that may land ends its block, but for a jump. The block has two successors, of which it is the only
//! predecessor and which have no phis. One starts by reading the registers of the call's results. The other
//! has a [`Landing`], and starts by reading those in which the unwinder leaves the exception.

use super::Function;
use crate::{Block, Symbol, ids::ids};
use alloc::{collections::BTreeMap, vec::Vec};

ids! {
    /// A type of exception that a function names. They count from 1, as `llvm.eh.typeid.for` does.
    TypeId(u32);
}

/// The exceptions for which the unwinder enters a block.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Landing {
    /// They are tried in order.
    pub clauses: Vec<Clause>,
    /// Whether it is entered for all others too.
    pub is_cleanup: bool,
}

/// A condition on the type of an exception.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Clause {
    /// It has this type.
    Catch(TypeId),
    /// It has none of these.
    Filter(Vec<TypeId>),
}

#[derive(Clone, Default)]
pub(super) struct Landings {
    personality: Option<Symbol>,
    blocks: BTreeMap<u32, Landing>,
    types: Vec<Option<Symbol>>,
    /// By the number of the symbol.
    ids: BTreeMap<Option<u32>, TypeId>,
}

impl Function {
    /// The global function that tells the unwinder whether to land here.
    pub fn personality(&self) -> Option<Symbol> {
        self.landings.personality
    }

    /// Names that function.
    pub fn set_personality(&mut self, personality: Symbol) {
        self.landings.personality = Some(personality);
    }

    /// For what the unwinder enters `block`, if it does.
    #[inline]
    pub fn landing(&self, block: Block) -> Option<&Landing> {
        self.landings.blocks.get(&block.0)
    }

    /// Says that the unwinder enters `block`, when the call that ends its predecessor throws.
    pub fn set_landing(&mut self, block: Block, landing: Landing) {
        self.landings.blocks.insert(block.0, landing);
        self.set_cold(block);
    }

    /// Finds or adds the type that a global describes. `None` is the type of every exception.
    pub fn type_id(&mut self, description: Option<Symbol>) -> TypeId {
        let Landings { types, ids, .. } = &mut self.landings;
        *ids.entry(description.map(|symbol| symbol.id)).or_insert_with(|| {
            types.push(description);
            TypeId(types.len() as u32)
        })
    }

    /// What each [`TypeId`] stands for, from 1.
    pub fn exception_types(&self) -> &[Option<Symbol>] {
        &self.landings.types
    }
}
