//! What a selector must leave to llc, along with an instruction that no rule takes.

use gisel_vm::Opcode as O;

/// Whether llc's selector, on some target, may fold `definition` into `user`, or needs it generic to
/// select that. It is for [`Selector::leaving_folds`](gisel_vm::Selector::leaving_folds).
pub fn llc_folds(user: O, definition: O) -> bool {
    let is_shift = |it| matches!(it, O::G_SHL | O::G_LSHR | O::G_ASHR);
    let is_logic = |it| matches!(it, O::G_AND | O::G_OR | O::G_XOR);
    let is_test = matches!(definition, O::G_ICMP | O::G_FCMP);
    let is_cast =
        matches!(definition, O::G_ZEXT | O::G_SEXT | O::G_ANYEXT | O::G_TRUNC | O::G_SEXT_INREG);
    // What a shifted or extended operand is made of.
    let is_operand = is_cast || is_shift(definition) || definition == O::G_AND;
    match user {
        // llc takes the class of a narrow phi for a wider register's, and reads a part of it.
        _ if definition == O::G_PHI => true,
        O::G_BRCOND => is_test || is_cast || is_logic(definition),
        O::G_SELECT => {
            is_test || is_cast || is_logic(definition) || matches!(definition, O::G_ADD | O::G_SUB)
        }
        O::G_PTR_ADD | O::G_ADD | O::G_SUB => is_operand || definition == O::G_MUL,
        O::G_ICMP => is_operand || definition == O::G_SUB,
        O::G_MUL => is_cast,
        O::G_ZEXT | O::G_SEXT => matches!(definition, O::G_LOAD | O::G_AND),
        _ if is_shift(user) => is_operand || definition == O::G_SUB,
        _ if is_logic(user) => is_operand || is_test || is_logic(definition),
        _ => false,
    }
}
