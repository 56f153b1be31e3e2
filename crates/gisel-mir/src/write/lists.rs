//! The entries of a document's lists that passes or a builder have added.

use crate::Function;
use crate::text::{Cursor, TextBuffer};
use gisel_ir::{Environment, FrameObject, Ir, JumpTable, Operand, PhysReg, PoolConstant, RegFlags};
use std::fmt::Write;

impl Function {
    /// The physical registers that are read as they were on entry, unless the text lists them.
    pub(super) fn entry_registers(&self) -> Vec<PhysReg> {
        let mut regs: Vec<_> = self.entry_values().iter().map(|entry| entry.0).collect();
        if let Some(entry) = self.entry().filter(|_| self.header.is_built) {
            let mut seen = vec![PhysReg::NONE];
            // Results come first in an instruction, and are written last.
            for &operand in
                self.block_insts(entry).flat_map(|it| self.operand_list(it).iter().rev())
            {
                if let Operand::PhysReg(reg, mode) = operand
                    && !seen.contains(&reg)
                {
                    seen.push(reg);
                    let is_read = !mode.flags.intersects(RegFlags::DEF | RegFlags::UNDEF);
                    regs.extend(is_read.then_some(reg));
                }
            }
        }
        regs.sort_unstable();
        regs.dedup();
        regs
    }

    pub(super) fn new_live_ins(&self) -> Vec<String> {
        let names = self.entry_registers().into_iter().map(|reg| self.operand_text(reg.into()));
        let listed =
            |name: &str| self.header.live_ins.iter().any(|entry| entry.0.of(&self.text) == name);
        names
            .filter(|name| !listed(name))
            .map(|name| format!("{{ reg: '{name}', virtual-reg: '' }}"))
            .collect()
    }

    pub(super) fn new_frame_objects(&self, fixed: bool) -> Vec<String> {
        if self.frame().len() == self.header.frame.len() {
            return Vec::new();
        }
        let is_new = |object: &&FrameObject| {
            object.fixed_offset.is_some() == fixed
                && self.header.frame_slot(object.symbol.id).is_none()
        };
        let entry = |&FrameObject { symbol, size, align_log2, fixed_offset, .. }: &FrameObject| {
            let (id, align) = (symbol.id & !FrameObject::FIRST_FIXED, 1_u64 << align_log2.min(63));
            let offset =
                fixed_offset.map(|offset| format!(", offset: {offset}")).unwrap_or_default();
            let size = if size == 0 && !fixed {
                "type: variable-sized".into()
            } else {
                format!("size: {size}")
            };
            format!("{{ id: {id}{offset}, {size}, alignment: {align} }}")
        };
        self.frame().iter().filter(is_new).map(entry).collect()
    }

    /// What the entry of the constant pool that `symbol` names holds, if that can be read.
    pub fn pool_definition(&self, symbol: gisel_ir::Symbol) -> Option<crate::Definition> {
        (symbol.kind == gisel_ir::SymbolKind::ConstantPool).then_some(())?;
        if let Some(new) = self.pool_constants().iter().find(|it| it.symbol.id == symbol.id) {
            return self.module().ir.definition_of_constant(&self.pool_text(new));
        }
        let (_, value) = self.header.constant_values.iter().find(|it| it.0 == symbol.id)?;
        self.module().ir.definition_of_constant(value.of(&self.text))
    }

    fn pool_text(&self, constant: &PoolConstant) -> String {
        let lanes: Vec<_> = constant.lanes.iter().map(|&lane| self.operand_text(lane)).collect();
        match &lanes[..] {
            [scalar] => scalar.clone(),
            _ => {
                let element = Cursor::new(&lanes[0]).word();
                format!("<{} x {element}> <{}>", lanes.len(), lanes.join(", "))
            }
        }
    }

    pub(super) fn new_constants(&self) -> Vec<String> {
        let entry = |constant @ PoolConstant { symbol, ty, .. }: &PoolConstant| {
            let value = self.pool_text(constant);
            let (id, align) = (symbol.id, ty.bits().div_ceil(8).next_power_of_two());
            format!(
                "id:              {id}\nvalue:           '{value}'\nalignment:       {align}\n\
                 isTargetSpecific: false"
            )
        };
        self.pool_constants().iter().map(entry).collect()
    }

    /// Writes all the jump tables, those that were read too.
    pub(super) fn write_jump_tables(&self, out: &mut TextBuffer<'_>) {
        let kind = self.setting("jumpTable.kind").unwrap_or("block-address");
        let _ = writeln!(out, "jumpTable:\n  kind:            {kind}\n  entries:");
        for JumpTable { id, blocks } in self.jump_tables() {
            let blocks: Vec<_> = blocks.iter().map(|block| format!("'%bb.{}'", block.0)).collect();
            let _ = writeln!(out, "    - id:              {id}");
            let _ = writeln!(out, "      blocks:          [ {} ]", blocks.join(", "));
        }
    }

    /// Writes the `successors:` line of a block whose text does not have the right one. An empty
    /// list is needed only where llc would take the block to fall through.
    pub(super) fn write_successors(&self, out: &mut TextBuffer<'_>, block: gisel_ir::Block) {
        let successors = self.successor_list(block);
        let ends_flow =
            self.last_inst(block).is_some_and(|it| self.names.ends_flow(self.opcode(it)));
        if successors.is_empty() && (ends_flow || self.next_block(block).is_none()) {
            return;
        }
        out.push_str("    successors:");
        for (at, successor) in successors.iter().enumerate() {
            let _ = write!(out, "{} %bb.{}", if at == 0 { "" } else { "," }, successor.0);
        }
        out.push('\n');
    }
}
