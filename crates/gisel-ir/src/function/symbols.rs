//! What operands refer to by name: globals, external symbols, intrinsics and register masks.

use super::Function;
use crate::{Global, Intrinsic, Operand, Symbol, SymbolKind};
use alloc::{boxed::Box, collections::BTreeMap, string::String, vec::Vec};
use core::{hash::BuildHasher, ops::Range};
use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

/// Set in the [`Operand::Opaque`] of a register mask. The numbers below are a reader's.
const REGISTER_MASK: u32 = 1 << 31;

#[derive(Clone, Default)]
pub(super) struct Symbols {
    /// The names, end to end.
    text: String,
    entries: Vec<Entry>,
    /// The places in `entries`, by the hash of the name.
    ids: HashTable<u32>,
    intrinsics: BTreeMap<Intrinsic, Box<str>>,
    register_masks: Vec<Box<str>>,
}

#[derive(Clone)]
struct Entry {
    kind: SymbolKind,
    name: Range<usize>,
    facts: Option<Global>,
}

impl Symbols {
    pub(super) fn clear(&mut self) {
        const KEPT_ROOM: usize = 56;
        self.text.clear();
        self.entries.clear();
        self.ids.clear();
        // To clear or clone a table takes time for all its room, which a large function may have left.
        self.ids.shrink_to(KEPT_ROOM, |_| 0);
        self.intrinsics.clear();
        self.register_masks.clear();
    }

    fn entry(&self, symbol: Symbol) -> Option<&Entry> {
        self.entries.get(symbol.id as usize).filter(|entry| entry.kind == symbol.kind)
    }
}

impl Function {
    /// The symbol of this kind and name. Symbols are numbered from 0 as they are first named.
    ///
    /// A global or an external name comes without its sigil or quotes. A block address, a label or a
    /// target index is named by its whole text in MIR.
    #[inline]
    pub fn named_symbol(&mut self, kind: SymbolKind, name: &str) -> Symbol {
        let Symbols { text, entries, ids, .. } = &mut self.symbols;
        let name_of = |&id: &u32| &text[entries[id as usize].name.clone()];
        let is_wanted = |id: &u32| entries[*id as usize].kind == kind && name_of(id) == name;
        let hash = |name: &str| FxBuildHasher.hash_one(name);
        let entry = ids.entry(hash(name), is_wanted, |id| hash(name_of(id)));
        let id = *entry.or_insert(entries.len() as u32).get();
        if id as usize == entries.len() {
            entries.push(Entry { kind, name: text.len()..text.len() + name.len(), facts: None });
            text.push_str(name);
        }
        Symbol::new(kind, id)
    }

    /// The symbol of a global, with what is known of it. Hooks refuse a global that is only named.
    pub fn declare_global(&mut self, name: &str, facts: Global) -> Symbol {
        let symbol = self.named_symbol(SymbolKind::Global, name);
        self.symbols.entries[symbol.id as usize].facts = Some(facts);
        symbol
    }

    /// What [`declare_global`](Self::declare_global) said of `symbol`.
    #[inline]
    pub fn declared_global(&self, symbol: Symbol) -> Option<Global> {
        self.symbols.entry(symbol)?.facts
    }

    /// The name of a symbol from [`named_symbol`](Self::named_symbol).
    #[inline]
    pub fn name_of(&self, symbol: Symbol) -> Option<&str> {
        Some(&self.symbols.text[self.symbols.entry(symbol)?.name.clone()])
    }

    /// The symbols that have names, with those.
    pub fn named_symbols(&self) -> impl Iterator<Item = (Symbol, &str)> {
        let entries = (0..).zip(&self.symbols.entries);
        entries.map(|(id, it)| (Symbol::new(it.kind, id), &self.symbols.text[it.name.clone()]))
    }

    /// The intrinsic with a name such as `llvm.trap`. The function keeps the name, to print it.
    pub fn named_intrinsic(&mut self, name: &str) -> Intrinsic {
        let intrinsic = Intrinsic::named(name);
        self.symbols.intrinsics.entry(intrinsic).or_insert_with(|| name.into());
        intrinsic
    }

    /// The name of an intrinsic that the function or its target mentions.
    pub fn name_of_intrinsic(&self, intrinsic: Intrinsic) -> Option<&str> {
        let own = self.symbols.intrinsics.get(&intrinsic).map(|name| &**name);
        own.or_else(|| self.target.intrinsic_name(intrinsic))
    }

    pub(super) fn named_register_mask(&mut self, name: &str) -> Operand {
        let masks = &mut self.symbols.register_masks;
        let at = masks.iter().position(|mask| **mask == *name).unwrap_or_else(|| {
            masks.push(name.into());
            masks.len() - 1
        });
        Operand::Opaque(REGISTER_MASK | at as u32)
    }

    /// The name of an operand from [`Environment::register_mask`](crate::Environment::register_mask).
    pub fn name_of_register_mask(&self, operand: Operand) -> Option<&str> {
        let Operand::Opaque(id) = operand else { return None };
        Some(self.symbols.register_masks.get(id.checked_sub(REGISTER_MASK)? as usize)?)
    }
}
