//! The values of a stated meaning, as terms.

use super::super::execution::{Execution, Lane, Operation, Value};
use super::super::memory::Access;
use super::super::program::{Operand, Program};
use super::super::solver::{Step, unsupported};
use super::super::term::Term;
use super::Stated;
use gisel_bytecode::meanings::{self, Effect, Form, Meaning};
use gisel_ir::{Family, Opcode, Type};
use std::rc::Rc;

/// Gives the matched instructions that only the target knows their meanings. An address is that of
/// its symbol.
pub(super) fn attach(program: &mut Program, stated: Stated<'_>) {
    for at in 0..program.insts.len() {
        let inst = &program.insts[at];
        let registers =
            inst.results.iter().map(|&it| Some(it)).chain(inst.inputs.iter().map(Operand::reg));
        let types = Vec::from_iter(registers.map(|reg| Some(program.ty(reg?))));
        program.insts[at].meaning = match types[..] {
            _ if inst.opcode >= Opcode::FIRST_TARGET => stated
                .all(inst.opcode)
                .find(|it| it.suits(|at| *types.get(at)?))
                .cloned()
                .map(Rc::new),
            [Some(ty), None] if inst.opcode.family() == Family::Address => {
                let (mut meaning, bits) = (Meaning::default(), ty.element_bits());
                meaning.results = 1;
                meaning.operands = vec![
                    Form::Register { bits, is_float: false },
                    Form::Symbol { least: i64::MIN, most: i64::MAX },
                ];
                meaning.values = vec![(meanings::Value::Operand { index: 1 }, bits)];
                meaning.effects = vec![Effect::Result { index: 0, value: 0 }];
                Some(meaning.into())
            }
            _ => None,
        };
    }
}

/// Whether an operand can be `number`, which has 64 bits, and the value that it then stands for.
pub(super) fn scaled(form: &Form, number: Term, is_symbol: bool) -> (Term, Term) {
    let (range, scale) = form.numbers(is_symbol);
    let from = if *range.start() == i64::MIN {
        Term::truth(true)
    } else {
        number.like(*range.start()).at_most(number, true)
    };
    let to = if *range.end() == i64::MAX {
        Term::truth(true)
    } else {
        number.at_most(number.like(*range.end()), true)
    };
    let value = match (scale as u64).is_power_of_two() {
        true => number.shl(number.like(scale.ilog2())),
        false => number * number.like(scale),
    };
    (from & to, value)
}

pub(super) fn scalar(lane: Lane) -> Value {
    Value { ty: Type::scalar(lane.bits.bits()), lanes: vec![lane] }
}

impl Execution {
    /// Runs a generic instruction without flags on scalars.
    pub(super) fn plain(
        &mut self,
        opcode: Opcode,
        results: &[u32],
        inputs: &[Lane],
        literal: i64,
        access: Option<Access>,
    ) -> Step<Vec<Lane>> {
        let values = self.execute(&Operation {
            opcode,
            results: &Vec::from_iter(results.iter().map(|&bits| Type::scalar(bits))),
            inputs: &Vec::from_iter(inputs.iter().copied().map(scalar)),
            literals: &[Term::int(64, literal)],
            has: &|_| Term::truth(false),
            access,
        })?;
        Ok(values.iter().map(|value| value.lanes[0]).collect())
    }

    /// Each value of `meaning`. `inputs` has one for each operand that it reads, and `register` gives
    /// the bits of a physical register.
    pub(super) fn values(
        &mut self,
        meaning: &Meaning,
        inputs: &[Option<Lane>],
        register: &mut dyn FnMut(&str, u32) -> Step<Term>,
    ) -> Step<Vec<Lane>> {
        use meanings::Value::*;
        let mut values: Vec<Lane> = Vec::new();
        for &(ref value, bits) in &meaning.values {
            values.push(match *value {
                Operand { index } => match inputs[usize::from(index)] {
                    Some(lane) => lane.with_bits(lane.bits.resize(bits, true)),
                    None => {
                        return unsupported(format!(
                            "{} reads an operand that it lacks",
                            meaning.name
                        ));
                    }
                },
                Constant { value } => Lane::of(Term::int(bits, value)),
                Register { ref name } => Lane::of(register(name, bits)?),
                Poison => Lane { bits: Term::int(bits, 0), poison: Term::truth(true) },
                // A machine reads some bits even where the original would see poison.
                Load { address } => {
                    let address = [values[address as usize]];
                    Lane::of(
                        self.plain(Opcode::G_LOAD, &[bits], &address, 0, Some(plain_access(bits)))?
                            [0]
                        .bits,
                    )
                }
                Compute { opcode, ref inputs, literal, result } => {
                    let inputs = Vec::from_iter(inputs.iter().map(|&id| values[id as usize]));
                    let results = match opcode.family() {
                        Family::Overflow => vec![inputs[0].bits.bits(), 1],
                        _ => vec![bits; usize::from(result) + 1],
                    };
                    let first = self.undefined.len();
                    let lanes = self.plain(opcode, &results, &inputs, literal, None)?;
                    let Some(lane) = lanes.get(usize::from(result)) else {
                        return super::super::execution::no_meaning(opcode);
                    };
                    lane.poisoned_if(Term::any(self.undefined.drain(first..)))
                }
            });
        }
        Ok(values)
    }

    /// The results of a matched instruction whose meaning is stated. Its immediates are in their ranges.
    pub(in crate::prove) fn by_meaning(
        &mut self,
        meaning: &Meaning,
        op: &Operation<'_>,
    ) -> Step<Vec<Value>> {
        let impure = || unsupported(format!("it matches {}, which has effects", meaning.name));
        if meaning.values.iter().any(|it| matches!(it.0, meanings::Value::Load { .. })) {
            return impure();
        }
        let (mut registers, mut literals, mut inputs) =
            (op.inputs.iter(), op.literals.iter(), Vec::new());
        for (at, form) in meaning.operands.iter().enumerate() {
            inputs.push(match form {
                _ if at < meaning.results.into() => None,
                Form::Register { .. } => registers.next().map(|value| value.lanes[0]),
                _ => literals.next().map(|&number| {
                    let (fits, value) = scaled(form, number, matches!(form, Form::Symbol { .. }));
                    self.rule_out(!fits);
                    Lane::of(value)
                }),
            });
        }
        let values = self.values(meaning, &inputs, &mut |_, _| {
            unsupported(format!("it matches {}, which reads a physical register", meaning.name))
        })?;
        for effect in &meaning.effects {
            match *effect {
                Effect::Require { condition } => {
                    self.rule_out(values[condition as usize].bits.is(0))
                }
                Effect::Result { .. } => {}
                _ => return impure(),
            }
        }
        let result =
            |(index, &ty)| Some(Value { ty, lanes: vec![values[meaning.result(index)? as usize]] });
        Ok((0..).zip(op.results).filter_map(result).collect())
    }
}

/// An access of `bits` that claims nothing.
pub(super) fn plain_access(bits: u32) -> Access {
    Access {
        ty: Type::scalar(bits),
        align_log2: Term::int(8, 0),
        volatile: Term::truth(false),
        ordering: Term::int(3, 0),
    }
}
