//! Turns the solver's model into a function, and has the real combiner and the evaluator show the
//! fault on it. So `wrong` does not rest on the prover's own idea of a rule.

use super::combine::Rewrite;
use super::execution::{self, Literal};
use super::facts::Property;
use super::matched::{Match, Question};
use super::program::{Inputs, Operand, Program, RegId, Register};
use super::solver::Model;
use super::term::Term;
use crate::Counterexample;
use crate::eval::{End, Event, Lane, Number, Outcome, Settings, Value};
use crate::generate::{empty_function, name_inputs};
use crate::refine::{Outside, Replay, replay};
use gisel_combine::{Booleans, Combiner, Helpers, Lowering, Machine, Observer, Scratch};
use gisel_ir::{
    self as ir, AccessSource, AtomicOrdering, Features, Flags, Inst, Int, MemAccess, NewInst,
    Opcode as O, PhysReg, Predicate, Reg, Type,
};
use gisel_mir::Function;
use gisel_vm::RuleId;
use std::sync::Arc;

/// Why a model gave no counterexample.
pub(super) enum NoReplay {
    /// The results differ as `reassoc`, `contract`, `arcp` or `afn` may let them.
    Relaxed,
    Failed,
}

/// What makes a counterexample easy to read, and to run.
pub(super) fn preferences(program: &Program) -> Vec<Term> {
    let mut preferred = vec![program.environment.vscale.is(1)];
    for access in program.insts.iter().filter_map(|inst| inst.access) {
        preferred.extend([access.ordering.is(0), !access.ordering.is(3), access.align_log2.is(0)]);
    }
    for (at, register) in program.registers.iter().enumerate() {
        if let Some(uses) = register.facts.get(Property::Uses) {
            preferred
                .extend([uses[0].is(uses_within(program, RegId(at)).max(1)), uses[0].below(8)]);
        }
        let known = [Property::KnownZeros, Property::KnownOnes].map(|it| register.facts.get(it));
        if let [Some(zeros), Some(ones)] = known {
            preferred.push((zeros[0] & ones[0]).is(0));
        }
        let lanes = register.shown.iter().flat_map(|value| &value.lanes);
        let addresses = lanes.filter(|_| register.ty.address_space().is_some());
        preferred.extend(addresses.map(|lane| lane.bits.below(0x2000) & !lane.bits.below(0x1000)));
    }
    preferred
}

/// The terms whose values [`counterexample`] needs, beside the variables.
pub(super) fn wanted(rewrite: &Rewrite) -> Vec<Term> {
    let lanes = rewrite.observed.iter().flat_map(|(_, value)| &value.lanes);
    lanes.flat_map(|lane| [lane.bits, lane.poison]).chain([rewrite.is_undefined]).collect()
}

fn uses_within(program: &Program, reg: RegId) -> usize {
    let inputs = program.insts.iter().filter(|inst| !inst.is_new).flat_map(|inst| &inst.inputs);
    inputs.filter(|operand| operand.reg() == Some(reg)).count()
}

fn concrete(model: &Model, value: &execution::Value) -> Value {
    let lane = |lane: &execution::Lane| match model.holds(lane.poison) {
        true => Lane::Poison,
        false => Lane::Bits(model.value(lane.bits)),
    };
    Value::new(value.ty, value.lanes.iter().map(lane).collect())
}

pub(super) fn counterexample(
    matched: &Match<'_, '_>,
    rule: RuleId,
    rewrite: &Rewrite,
    model: &Model,
) -> Result<Counterexample, NoReplay> {
    let environment = matched.program.environment;
    let booleans = [false, true].map(|vector| {
        let mut kinds = [Booleans::ZeroOrOne, Booleans::ZeroOrAllOnes].into_iter();
        kinds.find(|&kind| model.holds(environment.has_booleans(vector, kind))).unwrap_or_default()
    });
    let settings = Settings {
        big_endian: model.holds(environment.big_endian),
        vscale: model
            .value(environment.vscale)
            .to()
            .filter(|it| (1..=1024).contains(it))
            .unwrap_or(1),
        scalar_booleans: booleans[0],
        vector_booleans: booleans[1],
        ..Settings::default()
    };
    let expected = Vec::from_iter(rewrite.observed.iter().map(|(_, value)| concrete(model, value)));
    let is_expected = |outcome: &Outcome<'_>| {
        let used = outcome.events.iter().filter_map(|event| match event {
            Event::Values(crate::eval::Label::Instruction(..), values) => values.first(),
            _ => None,
        });
        match outcome.end {
            End::Undefined(_) => model.holds(rewrite.is_undefined),
            _ => expected.iter().zip(used).all(|(expected, found)| {
                let mut lanes = expected.lanes().iter().zip(found.lanes());
                lanes.all(|(a, b)| a.is_poison() == b.is_poison() && a.refines(b, found.bits()))
            }),
        }
    };
    let shown = matched.program.registers.iter().flat_map(|it| &it.shown).flat_map(|it| &it.lanes);
    let chosen = rewrite.claim.given_choices.iter().map(|choice| choice.variable);
    let mut choices =
        Vec::from_iter(chosen.chain(shown.map(|lane| lane.bits)).map(|it| model.value(it)));
    choices.extend([Number::ZERO, Number::ONE]);
    choices.sort();
    choices.dedup();

    let mut cause = NoReplay::Failed;
    // An analysis knows all about a constant, which helps where it cannot be led to the model's answer.
    for as_constants in [false, true] {
        let Some((original, root, outside)) =
            Builder::function(matched, rewrite, model, as_constants)
        else {
            continue;
        };
        let Some(rewritten) = fire(matched, rule, model, settings, &original, root) else {
            continue;
        };
        match replay(&original, &rewritten, settings, outside, &choices, &is_expected) {
            Replay::Differs(cause, options) => {
                let (rule, rewritten) = (Some(rule), Some(rewritten));
                return Ok(Counterexample { rule, cause, original, rewritten, options });
            }
            Replay::Relaxed => cause = NoReplay::Relaxed,
            Replay::Agrees => {}
        }
    }
    Err(cause)
}

/// The target that the model describes.
struct Answers {
    settings: Settings,
}

impl Lowering for Answers {
    fn is_big_endian(&self) -> bool {
        self.settings.big_endian
    }

    fn booleans(&self, vector: bool) -> Booleans {
        if vector { self.settings.vector_booleans } else { self.settings.scalar_booleans }
    }
}

/// Keeps the function as it is just after the rewrite at one root.
struct After {
    root: Inst,
    has_fired: bool,
    function: Option<Function>,
}

impl Observer<Function> for After {
    fn firing(&mut self, function: &Function, _: RuleId, insts: &[Inst]) {
        if self.has_fired && self.function.is_none() {
            self.function = Some(function.clone());
        }
        self.has_fired |= insts[0] == self.root;
    }
}

/// `original` after `rule` has fired at `root`, if it does.
fn fire(
    matched: &Match<'_, '_>,
    rule: RuleId,
    model: &Model,
    settings: Settings,
    original: &Function,
    root: Inst,
) -> Option<Function> {
    let (target, mut features) = (matched.table.target(), Features::new());
    for (question, &answer) in &matched.answers {
        if let (&Question::Feature(feature), true) = (question, model.holds(answer)) {
            features.enable(target, feature);
        }
    }
    let machine = || Machine::new(target, &features).lowering(Box::new(Answers { settings }));
    [machine().with_all_legal(), machine()].into_iter().find_map(|machine| {
        let combiner =
            Combiner::with_rules(matched.table, machine, Helpers::new(), |it| it == rule).ok()?;
        let (mut function, mut after) =
            (original.clone(), After { root, has_fired: false, function: None });
        let stats = combiner.combine_observed(&mut function, &mut Scratch::new(), &mut after);
        after.function.or(stats.is_ok_and(|stats| stats.rules_fired > 0).then_some(function))
    })
}

/// Writes the matched instructions as the model has them.
struct Builder<'a> {
    program: &'a Program,
    model: &'a Model,
    as_constants: bool,
    function: Function,
    regs: Vec<Option<Reg>>,
    arguments: Vec<(String, Value)>,
}

impl Builder<'_> {
    /// The function, its root and its inputs.
    fn function(
        matched: &Match<'_, '_>,
        rewrite: &Rewrite,
        model: &Model,
        as_constants: bool,
    ) -> Option<(Function, Inst, Outside)> {
        let (program, mut function) =
            (&matched.program, empty_function(Arc::new(matched.table.target().clone())));
        function.add_block();
        let (regs, arguments) = (vec![None; program.registers.len()], Vec::new());
        let mut builder = Builder { program, model, as_constants, function, regs, arguments };
        let root = builder.instruction(0)?;
        for (reg, _) in &rewrite.observed {
            builder.add(O::FAKE_USE, &[builder.regs[reg.0]?.into()]);
        }
        for (at, register) in program.registers.iter().enumerate() {
            let Some((uses, reg)) = register.facts.get(Property::Uses).zip(builder.regs[at]) else {
                continue;
            };
            let observed = rewrite.observed.iter().filter(|it| it.0 == RegId(at)).count();
            for _ in uses_within(program, RegId(at)) + observed
                ..model.value(uses[0]).to().unwrap_or(8).min(8)
            {
                builder.add(O::FAKE_USE, &[reg.into()]);
            }
        }
        let Builder { mut function, arguments, .. } = builder;
        name_inputs(&mut function)?;
        ir::Function::verify(&function).ok()?;
        let byte = |&(_, address, byte): &(u32, Term, Term)| {
            (model.value(address).low() as u64, model.value(byte).low() as u8)
        };
        Some((function, root, Outside::given(arguments, model.bytes.iter().map(byte).collect())))
    }

    fn add(&mut self, opcode: O, operands: &[ir::Operand]) -> Inst {
        let (inst, block) = (self.function.create(&NewInst::new(opcode, operands)), ir::Block(0));
        self.function.place_in(inst, block, None);
        inst
    }

    fn define(&mut self, opcode: O, ty: Type, inputs: &[ir::Operand]) -> Reg {
        let reg = self.function.add_reg(ir::Register::new(ty));
        self.add(opcode, &[&[ir::Operand::def(reg)], inputs].concat());
        reg
    }

    fn instruction(&mut self, at: usize) -> Option<Inst> {
        let (inst, model) = (&self.program.insts[at], self.model);
        let input = |operand: &Operand| match operand {
            Operand::Reg(reg) => self.register(*reg).map(ir::Operand::from),
            Operand::Literal(literal) => self.literal(literal),
        };
        let mut operands = inst.inputs.iter().map(input).collect::<Option<Vec<_>>>()?;
        for (at, result) in inst.results.iter().enumerate() {
            let reg = self.function.add_reg(ir::Register::new(self.program.ty(*result)));
            self.regs[result.0] = Some(reg);
            operands.insert(at, ir::Operand::def(reg));
        }
        let made = self.add(inst.opcode, &operands);
        let flags = inst.flags.iter().filter(|(_, has)| model.holds(**has));
        self.function.set_flags(made, flags.fold(Flags::NONE, |all, (&flag, _)| all | flag));
        if let Some(access) = inst.access {
            let is_it = |it: &&AtomicOrdering| model.value(access.ordering) == (**it as u8).into();
            let facts =
                MemAccess::new(access.ty).with_align_log2(model.value(access.align_log2).to()?);
            let mut facts = facts.atomic(*AtomicOrdering::ALL.iter().find(is_it)?);
            facts.volatile = model.holds(access.volatile);
            self.function.add_access(made, ir::Access { facts, source: AccessSource::Unknown })?;
        }
        Some(made)
    }

    fn literal(&mut self, literal: &Literal) -> Option<ir::Operand> {
        let (model, first) = (self.model, *literal.terms().first()?);
        let (value, bits) = (model.value(first), first.bits());
        Some(match literal {
            Literal::Immediate(_) => ir::Operand::Imm(value.low() as i64),
            Literal::Predicate(_) => Predicate::from_number(value.to()?)?.into(),
            Literal::Integer(_) => {
                let words = Vec::from_iter(
                    (0..bits.div_ceil(64)).map(|at| value.shr(64 * at).low() as u64),
                );
                self.function.intern_int(&Int::from_words(bits, &words))
            }
            Literal::Float(_) => match (Type::scalar(bits).float_format()?, value.low()) {
                (format, low) if bits <= 64 => ir::Operand::Float { bits: low as u64, format },
                (format, all) => {
                    let id = self.function.intern_wide_constant(&[all as u64, (all >> 64) as u64]);
                    ir::Operand::WideFloat { id, format }
                }
            },
            Literal::Mask(lanes) => {
                let lanes =
                    Vec::from_iter(lanes.iter().map(|&it| (model.value(it).low() as i32).max(-1)));
                ir::Operand::ShuffleMask(self.function.intern_shuffle_mask(&lanes))
            }
            Literal::Name(_) => return None,
        })
    }

    fn register(&mut self, id: RegId) -> Option<Reg> {
        let register = &self.program.registers[id.0];
        match (self.regs[id.0], register.same_as, register.def) {
            (Some(_), ..) => {}
            (_, Some(other), _) => self.regs[id.0] = self.register(other),
            (_, _, Some((inst, _))) => _ = self.instruction(inst)?,
            _ => self.regs[id.0] = self.input(register),
        }
        self.regs[id.0]
    }

    /// A constant with these lanes.
    fn constant(&mut self, ty: Type, lanes: impl Fn(usize) -> Literal) -> Option<Reg> {
        let mut lane = |at| {
            let (literal, operand) = (lanes(at), self.literal(&lanes(at))?);
            let opcode =
                if let Literal::Float(_) = literal { O::G_FCONSTANT } else { O::G_CONSTANT };
            Some(self.define(opcode, ty.element(), &[operand]).into())
        };
        let lanes =
            (0..ty.lanes() as usize).map(&mut lane).collect::<Option<Vec<ir::Operand>>>()?;
        if ty.is_vector() {
            Some(self.define(O::G_BUILD_VECTOR, ty, &lanes))
        } else {
            lanes[0].reg()
        }
    }

    fn argument(&mut self, value: Value) -> Reg {
        let reg = self.define(O::COPY, value.ty, &[PhysReg::NONE.into()]);
        self.arguments.push((format!("in{}", reg.0), value));
        reg
    }

    /// A register that shows the model's values, and of which the analyses know what the model says.
    fn input(&mut self, Register { ty, facts, shown, .. }: &Register) -> Option<Reg> {
        let (ty, model) = (*ty, self.model);
        let said =
            |property| facts.get(property).map(|answer| answer[0]).filter(|&it| model.holds(it));
        let is_float = said(Property::Float).or(said(Property::IsNeverNan)).is_some();
        let is_constant = is_float || said(Property::Word).or(said(Property::Integer)).is_some();
        if said(Property::IsUndef).is_some() {
            return Some(self.define(O::G_IMPLICIT_DEF, ty, &[]));
        } else if is_constant || self.as_constants && !facts.is_empty() {
            let lanes = &shown.first()?.lanes;
            let literal = if is_float { Literal::Float } else { Literal::Integer };
            return self.constant(ty, |at| literal(lanes[at].bits));
        }
        let mut values = Vec::from_iter(shown.iter().map(|value| concrete(model, value)));
        if self.program.inputs() == Inputs::Undef && shown.len() > 1 && facts.is_empty() {
            values = vec![Value::splat(ty, Lane::UNDEF, &Settings::default())];
        }
        values.dedup();
        let mut reg = self.argument(values.pop().unwrap_or(Value::splat(
            ty,
            Lane::Bits(Number::ZERO),
            &Settings::default(),
        )));
        for value in values {
            let other = self.argument(value);
            let either = self.define(O::G_IMPLICIT_DEF, ty.with_element(Type::scalar(1)), &[]);
            reg = self.define(O::G_SELECT, ty, &[either.into(), other.into(), reg.into()]);
        }
        if said(Property::IsDefined).is_some() {
            reg = self.define(O::G_FREEZE, ty, &[reg.into()]);
        }
        if let Some(extra) = said(Property::ExtraSignBits) {
            let bits = i64::from(ty.element_bits()) - model.value(extra).to::<i64>()?;
            reg = self.define(O::G_SEXT_INREG, ty, &[reg.into(), bits.into()]);
        }
        let masks = [
            (O::G_AND, said(Property::KnownZeros).map(|it| !it)),
            (O::G_OR, said(Property::KnownOnes)),
        ];
        for (opcode, mask) in masks {
            let Some(mask) = mask else { continue };
            let mask = self.constant(ty, |_| Literal::Integer(mask))?;
            reg = self.define(opcode, ty, &[reg.into(), mask.into()]);
        }
        Some(reg)
    }
}
