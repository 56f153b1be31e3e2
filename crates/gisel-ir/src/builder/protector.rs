//! The stack protector: a secret word above a frame's objects, which is checked before the function leaves.

use super::{FunctionBuilder, Input, Misuse, Result, SsaValue, SymbolRef};
use crate::calls::Signature;
use crate::{
    Environment, Function, Global, Intrinsic, MemAccess, Opcode, Predicate, Symbol, SymbolKind,
};
use alloc::format;

/// A target that keeps the secret elsewhere than in `__stack_chk_guard` has a rule for this.
const GUARD_INTRINSIC: &str = "llvm.stackguard";

/// As MIR names the word's object.
const GUARD_SETTING: &str = "frameInfo.stackProtector";

impl Function {
    /// The object in which the stack protector keeps its word, which belongs above all the others.
    pub fn stack_guard(&self) -> Option<Symbol> {
        let name = self.setting(GUARD_SETTING)?.trim_matches('\'');
        Some(Symbol::new(SymbolKind::Frame, name.strip_prefix("%stack.")?.parse().ok()?))
    }
}

impl FunctionBuilder {
    /// Stores the C library's stack guard in the frame. Each return and tail call from here on first
    /// checks it, and calls `__stack_chk_fail` if it has changed. The entry block must be current.
    pub fn protect_stack(&mut self) -> Result<()> {
        if self.current_block() != self.entry_block() || self.guard_slot.is_some() {
            return Err(self
                .misuse(Misuse::Opcode, "the stack is protected once, in the entry block".into()));
        }
        let access = MemAccess::aligned(self.pointer_type()).volatile();
        let slot = self.stack_slot(access.ty.bits() / 8, access.align_log2)?;
        let (guard, address) = (self.guard(access)?, self.address(slot)?);
        self.store(guard, address, access)?;
        self.function.set_setting(GUARD_SETTING, &format!("'%stack.{}'", slot.symbol.id));
        self.guard_slot = Some(slot);
        Ok(())
    }

    fn guard(&mut self, access: MemAccess) -> Result<SsaValue> {
        if self.target().intrinsic_name(Intrinsic::named(GUARD_INTRINSIC)).is_some() {
            let input = [Input::Intrinsic(GUARD_INTRINSIC)];
            return self.typed_op(Opcode::G_INTRINSIC_W_SIDE_EFFECTS, access.ty, &input);
        }
        let guard = self.library_symbol("__stack_chk_guard", Global::default())?;
        let address = self.address(guard)?;
        self.load(address, access)
    }

    /// A global of the C library, which the front end may have declared too.
    fn library_symbol(&mut self, name: &str, usual: Global) -> Result<SymbolRef> {
        let symbol = self.function.named_symbol(SymbolKind::Global, name);
        self.global(name, self.function.declared_global(symbol).unwrap_or(usual))
    }

    /// Goes on in a continuation, if the guard is whole.
    pub(super) fn check_guard(&mut self) -> Result<()> {
        let Some(slot) = self.guard_slot else { return Ok(()) };
        let (access, address) =
            (MemAccess::aligned(self.pointer_type()).volatile(), self.address(slot)?);
        let (kept, guard) = (self.load(address, access)?, self.guard(access)?);
        let is_whole = self.compare(Predicate::Eq, kept, guard)?;
        let (rest, failure) = (self.continuation(), self.continuation());
        self.branch(is_whole, rest, failure)?;
        self.switch_to(failure)?;
        let report = self.library_symbol("__stack_chk_fail", Global::function())?;
        self.call(report, &Signature::default(), &[])?;
        self.unreachable()?;
        self.switch_to(rest)
    }
}
