//! The operands of new instructions.

use super::Builder;
use crate::dag::failure::{Cause, Failure, Result};
use crate::dag::leaves::Constant;
use crate::dag::matcher::{Binding, Bound, constant, has_payload};
use crate::dag::operators::{Op, Role};
use crate::dag::output::Output;
use gisel_bytecode::{Action, Arg, Render, Slot, Temp};
use gisel_ir::{Class, Opcode, RegFlags, SubReg};
use gisel_tablegen::{Record, Value};

impl<'m, 't, 'a> Builder<'m, 't, 'a> {
    /// Adds the operands that an input of an instruction stands for, the last first.
    pub(super) fn value(&mut self, output: &Output<'a>, out: &mut Vec<Render>) -> Result<()> {
        let node = &*output.node;
        let flags = RegFlags::NONE;
        let render = match (&node.op, node.def, node.transform) {
            (Op::Transform, Some(def), _) if output.inputs[0].node.transform.is_none() => {
                self.transform(def, &output.inputs[0], output.operand)?
            }
            (Op::Transform, ..) => return Err(chained(node.operator())),
            (.., Some(def)) => self.transform(def, output, output.operand)?,
            (Op::Instr(_) | Op::Undefined, ..) => {
                let wanted = output.operand.and_then(|operand| self.operand_class(operand));
                let temp = match node.op {
                    Op::Instr(instr) if !super::is_pseudo(instr.opcode) => {
                        self.nested(output, None)?.0
                    }
                    Op::Instr(_) => self.nested(output, wanted)?.0,
                    _ => self.undefined(output, wanted)?,
                };
                Render::Temp { temp, sub: SubReg::NONE, flags }
            }
            _ if node.name.is_some() => return self.named(output, out),
            (&Op::Int(value), ..) => Render::Imm { value },
            (&Op::Register(reg), ..) => Render::PhysReg { reg, flags },
            (&Op::SubReg(sub), ..) => Render::SubRegIndex { sub },
            _ => {
                return Err(Cause::ResultOperand.because(format!(
                    "`{}` has no value; give it the name of a matched operand",
                    node.operator()
                )));
            }
        };
        out.push(render);
        Ok(())
    }

    /// Adds a register, or a part of it, for an instruction that gives its operands no class.
    pub(super) fn register(
        &mut self,
        output: &Output<'a>,
        class: Option<Class>,
        sub: SubReg,
        out: &mut Vec<Render>,
    ) -> Result<()> {
        let flags = RegFlags::NONE;
        let render = match output.node.op {
            Op::Instr(_) => {
                let (mut temp, fits) = self.nested(output, class)?;
                // Only a class that has the part will do.
                if let Some(class) = class.filter(|_| !fits && sub != SubReg::NONE) {
                    let whole = |temp| Render::Temp { temp, sub: SubReg::NONE, flags };
                    let source = std::mem::replace(&mut temp, self.temp(class)?);
                    self.copy(whole(temp), whole(source));
                }
                Render::Temp { temp, sub, flags }
            }
            Op::Undefined => Render::Temp { temp: self.undefined(output, class)?, sub, flags },
            _ => {
                let mut renders = Vec::new();
                self.value(output, &mut renders)?;
                let render = match renders[..] {
                    [Render::Copy { at } | Render::CopyOrZero { at, .. }]
                        if self.is_register(output) =>
                    {
                        let class = class.map(|class| self.allocatable(class));
                        self.rule
                            .actions
                            .extend(class.map(|class| Action::Constrain { at, class }));
                        (sub != SubReg::NONE).then_some(Render::CopySubReg { at, sub })
                    }
                    [Render::PhysReg { reg, flags }] if sub != SubReg::NONE => {
                        let part = self.model.registers.part(reg, sub);
                        Some(Render::PhysReg {
                            reg: part.ok_or_else(|| no_register(output))?,
                            flags,
                        })
                    }
                    [Render::Complex { slot }] => {
                        Some(Render::ComplexOperand { slot, index: 0, sub })
                    }
                    [Render::ComplexOperand { slot, index, .. }] => {
                        Some(Render::ComplexOperand { slot, index, sub })
                    }
                    [Render::PhysReg { .. } | Render::Custom { .. }] if sub == SubReg::NONE => None,
                    _ => return Err(no_register(output)),
                };
                render.unwrap_or_else(|| renders.remove(0))
            }
        };
        out.push(render);
        Ok(())
    }

    fn is_register(&self, output: &Output<'a>) -> bool {
        self.binding(output).is_some_and(|binding| !matches!(binding.kind, Bound::Immediate))
    }

    fn undefined(&mut self, output: &Output<'a>, class: Option<Class>) -> Result<Temp> {
        let class = class.or_else(|| self.class_for_type(output));
        let temp = self.temp(class.ok_or_else(|| super::classes::unknown(output))?)?;
        let result = Render::Temp { temp, sub: SubReg::NONE, flags: RegFlags::NONE };
        self.build(Opcode::IMPLICIT_DEF, vec![result]);
        Ok(temp)
    }

    pub(super) fn binding(&self, output: &Output<'a>) -> Option<&'m Binding<'t, 'a>> {
        self.matched.binding(output.node.name?)
    }

    fn named(&mut self, output: &Output<'a>, out: &mut Vec<Render>) -> Result<()> {
        let node = &*output.node;
        let Some(&Binding { form, at, ref kind }) = self.binding(output) else {
            return Err(Cause::ResultOperand.because(format!(
                "`{node}` is inside an operand of a complex pattern; name that operand instead"
            )));
        };
        // `imm:$x` asks for the value. A bare name gives that unless its operand takes a register.
        let asks_value = node.op.role().is_some() && node.children.is_empty();
        let takes_register = matches!(node.op, Op::Class)
            || output.operand.is_none_or(|operand| self.takes_register(operand));
        let as_value = asks_value || !takes_register;
        let zero = || self.model.registers.reg(node.def?.get("GIZeroRegister")?.as_def()?);
        let render = match *kind {
            Bound::Complex(slot, _) if matches!(form.node.op, Op::Complex { .. }) => {
                Render::Complex { slot }
            }
            Bound::Complex(slot, ref range) => {
                let sub = SubReg::NONE;
                out.extend(range.clone().rev().map(|at| Render::ComplexOperand {
                    slot,
                    index: at as u8,
                    sub,
                }));
                return Ok(());
            }
            Bound::Instruction(inst) if as_value && self.has_payload(&form.node.op) => {
                let at = inst.operand(1);
                match form.node.op.role() {
                    None | Some(Role::Constant) => Render::ConstantAsImm { at },
                    _ => Render::Copy { at },
                }
            }
            Bound::Instruction(Slot::ROOT) => {
                return Err(Cause::ResultOperand.because(format!(
                    "`{node}` is the value being computed, and cannot be a register that is read"
                )));
            }
            Bound::Operand if as_value && matches!(form.node.op, Op::Int(_)) => {
                Render::ConstantAsImm { at }
            }
            Bound::Immediate => Render::Copy { at },
            _ if matches!(node.op.role(), Some(Role::Constant | Role::FloatConstant)) => {
                return Err(Cause::ResultOperand.because(format!(
                    "the result takes `{node}` for a constant; match it as one"
                )));
            }
            _ => match matches!(node.op, Op::Class).then(zero).flatten() {
                Some(zero) => Render::CopyOrZero { at, zero },
                None => Render::Copy { at },
            },
        };
        out.push(render);
        Ok(())
    }

    fn has_payload(&self, op: &Op<'a>) -> bool {
        match op {
            Op::Int(_) => true,
            Op::Node(info) => info.equivalent.as_ref().is_some_and(|it| has_payload(it.opcode)),
            _ => false,
        }
    }

    /// An `Operand` has a `Type`; a class, `unknown` and a `PointerLikeRegClass` have none.
    fn takes_register(&self, operand: Record<'a>) -> bool {
        self.model.classes.by_mode(operand).is_some()
            || operand.get("Type").and_then(Value::as_def).is_none_or(|ty| ty.name() == "untyped")
    }

    fn transform(
        &mut self,
        def: Record<'a>,
        input: &Output<'a>,
        operand: Option<Record<'a>>,
    ) -> Result<Render> {
        if matches!(input.node.op, Op::Transform) {
            return Err(chained(def.name()));
        }
        let binding = self.binding(input).filter(|it| !matches!(it.kind, Bound::Complex(..)));
        let (constant, arg, inst) = match (binding, &input.node.op) {
            (Some(&Binding { form, at, ref kind }), _) => {
                let inst = if let Bound::Instruction(inst) = *kind { Some(inst) } else { None };
                (constant(form, at, kind, self.types), Arg::Operand { at }, inst)
            }
            (None, &Op::Int(value)) => {
                let (value, vt) = (Arg::Int { value }, self.types.of_output(input).types.only());
                (Some(Constant { value, vt }), value, None)
            }
            _ => {
                return Err(Cause::ResultOperand.because(format!(
                    "`{def}` is applied to `{}`; apply it to a named operand of an instruction",
                    input.node
                )));
            }
        };
        let expression = match constant {
            // SelectionDAG would go on to select the constant that it gives.
            _ if operand.is_some_and(|operand| operand.is_a("RegisterClass")) => {
                Err("its operand takes a register".to_owned())
            }
            Some(constant) => {
                let render = self.leaves.transform(self.model, self.pools, def, constant);
                render.map_err(|why| why.to_string())
            }
            None => Err("its input is no constant".to_owned()),
        };
        let arg = constant.map_or(arg, |constant| constant.value);
        let render =
            expression.or_else(|why| self.leaves.renderer(self.pools, def, arg, inst).ok_or(why));
        render.map_err(|why| {
            Cause::NoRenderer.because(format!(
                "`{def}` is not a pure expression ({why}); add a `GICustomOperandRenderer` with \
                 `GISDNodeXFormEquiv<{def}>`"
            ))
        })
    }
}

fn chained(name: &str) -> Failure {
    Cause::ResultOperand
        .because(format!("`{name}` is applied to another transform; write one that does both"))
}

fn no_register(output: &Output<'_>) -> Failure {
    Cause::ResultOperand.because(format!(
        "`{}` stands where a register is needed; build it with an instruction",
        output.node
    ))
}
