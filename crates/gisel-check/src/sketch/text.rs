//! A sketch as a document of a `.mir` file.

use super::{Arg, Node, Sketch};
use crate::eval::{Number, decode_float};
use gisel_vm::ir::Standard;
use gisel_vm::{AtomicOrdering, MemAccess, Opcode, Properties};
use std::fmt::{Display, Formatter, Result};

impl Display for Sketch {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        f.write_str("---\nname: original\n")?;
        for (id, (size, alignment)) in self.objects.iter().enumerate() {
            f.write_str(if id == 0 { "stack:\n" } else { "" })?;
            writeln!(f, "  - {{ id: {id}, size: {size}, alignment: {alignment} }}")?;
        }
        f.write_str("body: |\n")?;
        for (index, (number, successors)) in self.blocks.iter().enumerate() {
            writeln!(f, "  bb.{number}:")?;
            if self.blocks.len() > 1 {
                let list: Vec<_> = successors.iter().map(|to| format!(" %bb.{to}")).collect();
                writeln!(f, "    successors:{}", list.join(","))?;
            }
            self.nodes
                .iter()
                .filter(|node| node.block == index)
                .try_for_each(|node| self.write_node(f, node))?;
        }
        f.write_str("...\n")
    }
}

impl Sketch {
    fn write_node(&self, f: &mut Formatter<'_>, node: &Node) -> Result {
        f.write_str("    ")?;
        for (at, def) in node.defs.iter().enumerate() {
            self.write_arg(f, node, def)?;
            if let Some((ty, home)) = def.reg().map(|reg| &self.regs[reg]) {
                write!(f, ":{}", home.as_deref().unwrap_or("_"))?;
                if !ty.is_none() {
                    write!(f, "({ty})")?;
                }
            }
            f.write_str(if at + 1 < node.defs.len() { ", " } else { " = " })?;
        }
        node.flags.names().try_for_each(|flag| write!(f, "{flag} "))?;
        f.write_str(
            Standard::of(node.opcode).map_or(node.name.as_deref().unwrap_or(""), |it| it.name),
        )?;
        for (at, arg) in node.uses.iter().enumerate() {
            f.write_str(if at == 0 { " " } else { ", " })?;
            self.write_arg(f, node, arg)?;
        }
        for (at, access) in node.accesses.iter().enumerate() {
            f.write_str(if at == 0 { " :: " } else { ", " })?;
            write_access(f, node, at, access)?;
        }
        f.write_str("\n")
    }

    fn write_arg(&self, f: &mut Formatter<'_>, node: &Node, arg: &Arg) -> Result {
        match arg {
            Arg::Reg(reg) => write!(f, "%{reg}"),
            Arg::Constant(value) => {
                match node.result().map_or(0, |reg| self.ty(reg).element_bits()) {
                    bits if node.opcode == Opcode::G_FCONSTANT => write_float(f, value, bits),
                    1 => write!(f, "i1 {}", value.bit(0)),
                    bits => write!(f, "i{bits} {}", value.signed(bits)),
                }
            }
            Arg::Imm(value) => write!(f, "{value}"),
            Arg::Predicate(predicate) => f.write_str(predicate.text()),
            Arg::Mask(lanes) => {
                let lane = |&lane: &i32| if lane < 0 { "undef".into() } else { lane.to_string() };
                write!(f, "shufflemask({})", lanes.iter().map(lane).collect::<Vec<_>>().join(", "))
            }
            Arg::Text(text) => f.write_str(text),
        }
    }
}

fn write_float(f: &mut Formatter<'_>, value: &Number, bits: u32) -> Result {
    match bits {
        16 => write!(f, "half 0xH{:04X}", value.low()),
        32 => write!(f, "float 0x{:016X}", decode_float(value, bits).to_bits()),
        80 => write!(f, "x86_fp80 0xK{:020X}", value.low()),
        128 => write!(f, "fp128 0xL{:032X}", value.low().rotate_left(64)),
        _ => write!(f, "double 0x{:016X}", value.low()),
    }
}

fn write_access(f: &mut Formatter<'_>, node: &Node, at: usize, access: &MemAccess) -> Result {
    let properties = node.properties();
    let direction = match (
        properties.contains(Properties::MAY_LOAD),
        properties.contains(Properties::MAY_STORE),
    ) {
        (true, true) if node.accesses.len() == 1 => "load store",
        (_, true) if at == 0 => "store",
        _ => "load",
    };
    let volatile = if access.volatile { "volatile " } else { "" };
    let invariant = if access.invariant { "dereferenceable invariant " } else { "" };
    write!(f, "({volatile}{invariant}{direction} ")?;
    if access.ordering != AtomicOrdering::NotAtomic {
        write!(f, "{} ", access.ordering.text())?;
    }
    if access.ty.is_none() { f.write_str("unknown-size") } else { write!(f, "({})", access.ty) }?;
    if 8 << access.align_log2.min(32) != access.ty.bits() {
        write!(f, ", align {}", 1_u64 << access.align_log2)?;
    }
    if access.address_space != 0 {
        write!(f, ", addrspace {}", access.address_space)?;
    }
    f.write_str(")")
}
