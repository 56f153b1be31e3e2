//! The width of a target's pointers, which a table does not store.

use crate::{Block, Check, Key, Place, Slot, Tail};
use gisel_ir::{Description, Opcode};

/// The address of a load or a store.
const ADDRESS: Place = Slot::ROOT.operand(1);

/// The width that the rules ask of the addresses of loads and stores, or the widest if they serve
/// several modes or address spaces. If they ask none, it is that of a legal load's address, or else
/// that of the widest class in a bank, where that is below the usual 64 bits.
pub(crate) fn infer(description: &Description, root: &Block) -> Option<u32> {
    let banked = description.classes.iter().filter(|class| class.bank.is_some());
    let widest_class =
        || banked.map(|class| class.bits).max().filter(|bits| (1..64).contains(bits));
    let loads = description.legal.iter().filter(|legal| legal.opcode == Opcode::G_LOAD);
    let addresses =
        loads.filter_map(|it| it.types.get(1)).filter(|it| it.address_space() == Some(0));
    let widest_legal = || addresses.map(|ty| ty.element_bits()).max();
    widest_address(root, false).or_else(widest_legal).or_else(widest_class)
}

/// `is_access` says whether the root is known to be a load or a store. Other opcodes are not entered.
fn widest_address(block: &Block, mut is_access: bool) -> Option<u32> {
    let mut widest = None;
    for check in &*block.checks {
        widest = widest.max(follow(check, &mut is_access)?);
    }
    widest.max(match &block.tail {
        Tail::Commit(_) | Tail::Unread(_) => None,
        Tail::Try(blocks) => blocks.iter().filter_map(|it| widest_address(it, is_access)).max(),
        Tail::Switch(key, cases) => {
            cases.iter().filter_map(|case| in_case(*key, case, is_access)).max()
        }
    })
}

fn in_case(key: Key, (value, block): &(i64, Block), mut is_access: bool) -> Option<u32> {
    follow(&key.case(*value)?, &mut is_access)?.max(widest_address(block, is_access))
}

/// The width of an address that `check` asks for, if any; `None` if it asks for another opcode.
fn follow(check: &Check, is_access: &mut bool) -> Option<Option<u32>> {
    let bits = match *check {
        Check::Opcode { inst: Slot::ROOT, opcode } => {
            *is_access = matches!(opcode, Opcode::G_LOAD | Opcode::G_STORE);
            return is_access.then_some(None);
        }
        Check::Pointer { at: ADDRESS, bits } => bits,
        Check::Type { at: ADDRESS, ty } | Check::Shape { at: ADDRESS, ty }
            if ty.address_space().is_none_or(|space| space == 0) =>
        {
            ty.element_bits()
        }
        _ => 0,
    };
    Some((*is_access && bits != 0).then_some(bits))
}
