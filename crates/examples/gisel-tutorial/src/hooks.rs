//! The code that the rules call.

use crate::ir::Function;
use gisel_combine::Rewrite;
use gisel_vm::{Context, Inst, Ir, Opcode, Operand, Operands, Query, Refusal};

pub(crate) struct Hooks;

type Cx<'a> = Context<'a, Function>;

impl crate::toy::Hooks<Function> for Hooks {
    fn select_address(&self, cx: &Cx, address: Operand, out: &mut Operands) -> Option<()> {
        let folded = cx.def_with(address.reg()?, Opcode::G_ADD).and_then(|add| {
            let offset = cx.constant(cx.reg(add, 2)?).filter(|it| (0..256).contains(it))?;
            Some((cx.operand(add, 1)?, offset))
        });
        let (base, offset) = folded.unwrap_or((address, 0));
        out.push(base);
        out.push(offset);
        Some(())
    }

    fn render_log2(&self, cx: &Cx, constant: Inst, out: &mut Operands) -> Result<(), Refusal> {
        let value = cx.operand(constant, 1).and_then(Operand::imm).ok_or("it is no constant")?;
        out.push(i64::from(value.trailing_zeros()));
        Ok(())
    }
}

impl crate::combines::Hooks for Hooks {
    fn saves_work(&self, cx: &mut Rewrite<'_>, left: Operand, right: Operand) -> Option<()> {
        (cx.has_one_use(left.reg()?) || cx.has_one_use(right.reg()?)).then_some(())
    }
}
