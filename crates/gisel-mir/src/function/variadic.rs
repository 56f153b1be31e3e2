//! Makes up for what llc loses of a variadic function in reading its own MIR.

use super::Function;
use gisel_ir::{Environment, Ir, Opcode};

const INDEX: &str = "machineFunctionInfo.varArgsFrameIndex";

impl Function {
    /// Makes `varArgsFrameIndex` name the right object once llc has read the function.
    ///
    /// llc writes that index raw, and reads `fixedStack` back in reverse, which breaks a
    /// `G_VASTART` that is yet to be legalized. The object is found by its offset, so a second call
    /// changes nothing. A function without that key, which only RISC-V has, is left alone.
    pub fn repair_variadic_index(&mut self) {
        let is_fixed = self.setting(INDEX).is_some_and(|index| index.starts_with('-'));
        if !is_fixed || !self.insts().any(|inst| self.opcode(inst) == Opcode::G_VASTART) {
            return;
        }
        // Saved registers end at offset 0, above any padding. Without them, the first variadic
        // argument is above all the named ones.
        let saves =
            self.setting("machineFunctionInfo.varArgsSaveSize").is_some_and(|size| size != "0");
        let fixed = self.frame().iter().filter_map(|object| {
            Some((object.fixed_offset?, self.header.frame_slot(object.symbol.id)?.position))
        });
        if let Some((_, position)) = fixed.filter(|&(offset, _)| !saves || offset < 0).max() {
            self.set_setting(INDEX, &format!("-{}", position + 1));
        }
    }
}
