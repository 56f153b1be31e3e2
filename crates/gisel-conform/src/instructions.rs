//! Checks of each instruction and register by itself.

use crate::contract::{Checked, ask, ensure};
use crate::snapshot::{InstFacts, Snapshot};
use gisel_vm::ir::{OperandSpec, Standard, Typing};
use gisel_vm::{Inst, Ir, Opcode, Operand, Properties, Target, Type};
use std::fmt;

pub(crate) fn check(function: &Snapshot, ir: &impl Ir, target: &Target) -> Checked {
    for (inst, facts) in function.in_order() {
        let subject = Subject { function, target, inst, facts };
        subject.results()?;
        subject.shape()?;
        subject.widths()?;
        subject.memory()?;
        facts.operands.iter().try_for_each(|&operand| subject.literal(ir, operand))?;
    }
    for (reg, facts) in &function.regs {
        if let Some((class, bank)) = facts.class.and_then(|it| Some((it, target.class_bank(it)?))) {
            let shown = facts.bank;
            ensure!(
                shown == Some(bank),
                Banks,
                "{reg:?} is in {shown:?}, and {class:?} in {bank:?}"
            );
        }
    }
    Ok(())
}

/// The instruction being checked. It displays as `Inst(3), a G_ADD,`.
struct Subject<'a> {
    function: &'a Snapshot,
    target: &'a Target,
    inst: Inst,
    facts: &'a InstFacts,
}

impl fmt::Display for Subject<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = self.target.opcode_name(self.facts.opcode).unwrap_or("stranger to the table");
        write!(f, "{:?}, a {name},", self.inst)
    }
}

/// How a host makes an operand of this kind.
fn constructor(spec: OperandSpec) -> &'static str {
    match spec {
        OperandSpec::Register => "a register",
        OperandSpec::Immediate => "`Operand::Imm`",
        OperandSpec::Integer => "`Operand::Int`",
        OperandSpec::Float => "`Operand::Float`",
        OperandSpec::Predicate => "`Operand::Predicate`",
        OperandSpec::Block => "`Operand::Block`",
        OperandSpec::Intrinsic => "`Operand::Intrinsic`",
        OperandSpec::Mask => "`Operand::ShuffleMask`",
        OperandSpec::Symbol => "`Operand::Symbol`",
        _ => "a virtual register",
    }
}

impl Subject<'_> {
    fn explicit(&self) -> Vec<Operand> {
        self.facts.operands.iter().copied().filter(|operand| !operand.is_implicit()).collect()
    }

    fn ty(&self, index: usize) -> Type {
        let reg = self.facts.operands.get(index).and_then(|operand| operand.reg());
        reg.map_or(Type::NONE, |reg| self.function.regs[&reg].ty)
    }

    fn typing(&self) -> Typing {
        Standard::of(self.facts.opcode).map_or(Typing::Free, |standard| standard.typing)
    }

    fn results(&self) -> Checked {
        let opcode = self.facts.opcode;
        let wanted = match (Standard::of(opcode), self.target.instr(opcode)) {
            (Some(standard), _) => match standard.results.exact() {
                None => return Ok(()),
                Some(results) => results.len(),
            },
            (None, Some(instr)) if !instr.signature.variadic => instr.signature.defs.into(),
            _ => {
                let first = Opcode::FIRST_TARGET;
                ensure!(opcode >= first, Opcode, "{self} has {opcode:?}, which is below {first:?}");
                return Ok(());
            }
        };
        for (at, operand) in self.explicit().into_iter().enumerate() {
            let is = if at < wanted { "is no `Operand::def`" } else { "is marked as one" };
            ensure!(
                operand.is_def() == (at < wanted),
                Results,
                "{self} has {wanted} of them, and its operand {at} {is}"
            );
        }
        Ok(())
    }

    /// The number and kinds of the operands, and the types that must be equal.
    fn shape(&self) -> Checked {
        let Some(standard) = Standard::of(self.facts.opcode) else { return Ok(()) };
        let operands = self.explicit();
        let defs = operands.iter().take_while(|operand| operand.is_def()).count();
        let inputs = operands.len() - defs;
        let counts_fit = standard.results.allows(defs) && standard.inputs.allows(inputs);
        ensure!(counts_fit, Shape, "{self} cannot have {defs} results and {inputs} inputs");

        let mut first_of_type = [None; 3];
        let specs = standard.results.iter().take(defs).chain(standard.inputs.iter());
        for (at, (spec, operand)) in specs.zip(operands).enumerate() {
            let wanted = constructor(spec);
            ensure!(
                spec.accepts(operand),
                Shape,
                "{self} needs {wanted} as operand {at}, not {operand:?}"
            );
            // An address may be an integer: a table can ask for that.
            let Some(index) = spec.type_index() else { continue };
            let ty = self.ty(at);
            ensure!(!ty.is_none(), Types, "{self} has no type for operand {at}");
            let (first, wanted) = *first_of_type[index].get_or_insert((at, ty));
            ensure!(
                ty == wanted,
                Types,
                "{self} needs one type for operands {first} and {at}, not {wanted} and {ty}"
            );
        }
        Ok(())
    }

    fn widths(&self) -> Checked {
        let (to, from) = (self.ty(0), self.ty(1));
        let fits = match self.typing() {
            Typing::Extend => to.element_bits() > from.element_bits(),
            Typing::Truncate => to.element_bits() < from.element_bits(),
            _ => true,
        };
        ensure!(fits, Types, "{self} cannot make {to} of {from}");
        Ok(())
    }

    fn memory(&self) -> Checked {
        let InstFacts { opcode, ref memory, .. } = *self.facts;
        let touches = Properties::MAY_LOAD | Properties::MAY_STORE;
        let properties = self.target.properties(opcode);
        for access in memory.iter().filter(|_| properties.contains(Properties::GENERIC)) {
            let (value, accessed) = (self.ty(0), access.ty);
            let fits = match self.typing() {
                Typing::Access => accessed.bits() <= value.bits().next_multiple_of(8),
                Typing::NarrowAccess => accessed.bits() < value.bits(),
                _ => properties.intersects(touches) || opcode >= Opcode::FIRST_TARGET,
            };
            ensure!(fits, Memory, "{self} of {value}, has an access of {accessed}");
        }
        Ok(())
    }

    fn literal(&self, ir: &impl Ir, operand: Operand) -> Checked {
        let (bits, wide) = match operand {
            Operand::Int { value, bits } => {
                let proper = Operand::int(value, bits);
                ensure!(operand == proper, Constants, "{self} has {operand:?} for {proper:?}");
                (bits, None)
            }
            Operand::Float { bits, format } => {
                let spare = bits.checked_shr(format.bits()).unwrap_or(0);
                ensure!(spare == 0, Constants, "{self} has {bits:#x} as a {format:?}");
                (format.bits(), None)
            }
            Operand::WideInt { id, bits } => (bits, Some(id)),
            Operand::WideFloat { id, format } => (format.bits(), Some(id)),
            Operand::ShuffleMask(id) => {
                return self.mask(ask!(ShuffleMask, ir.shuffle_mask(id), id));
            }
            _ => return Ok(()),
        };
        if matches!(self.facts.opcode, Opcode::G_CONSTANT | Opcode::G_FCONSTANT) {
            let ty = self.ty(0);
            ensure!(ty.bits() == u64::from(bits), Constants, "{self} has {bits} bits for {ty}");
        }
        if let Some(id) = wide {
            let words = ask!(WideConstant, ir.wide_constant(id), id);
            let top = words.iter().rposition(|&word| word != 0);
            let used = top.map_or(0, |top| top * 64 + 64 - words[top].leading_zeros() as usize);
            ensure!(
                !words.is_empty() && used <= bits as usize,
                WideConstant,
                "{self} has {words:#x?} for {bits} bits"
            );
        }
        Ok(())
    }

    fn mask(&self, mask: &[i32]) -> Checked {
        let (to, from) = (self.ty(0), self.ty(1));
        let lanes = -1..2 * i64::from(from.lanes());
        let fits =
            mask.len() == to.lanes() as usize && mask.iter().all(|&it| lanes.contains(&it.into()));
        ensure!(fits, ShuffleMask, "{self} makes {to} of two {from} by {mask:?}");
        Ok(())
    }
}
