//! From one form of a source pattern to a rule's checks.

mod fragments;

use super::failure::{Cause, Failure, Result, malformed};
use super::infer::{Types, Var};
use super::leaves::{Constant, Leaves};
use super::operators::{Op, Role};
use super::output::width;
use super::tree::Node;
use super::type_sets::TypeSets;
use super::variants::Form;
use crate::model::{Model, flag};
use crate::rule::{Pools, Rule};
use fragments::OpenHook;
use gisel_bytecode::{Arg, Check, ComplexSlot, MAX_COMPLEX_SLOTS, Place, Slot};
use gisel_ir::{Class, Opcode, OperandSpec, PhysReg, Predicate, Properties, Standard, Type};
use gisel_tablegen::Value;
use std::ops::Range;

/// What a name of the source stands for.
#[derive(Clone)]
pub(super) struct Binding<'t, 'a> {
    pub form: &'t Form<'t, 'a>,
    /// The operand. For the root it is its result, and for a part of a complex pattern the whole.
    pub at: Place,
    pub kind: Bound,
}

#[derive(Clone)]
pub(super) enum Bound {
    /// A register, or any operand that the result can only copy.
    Operand,
    Immediate,
    /// A register that this instruction defines.
    Instruction(Slot),
    /// These of the operands that a complex pattern yields.
    Complex(ComplexSlot, Range<usize>),
}

/// What the result needs to know of the match.
#[derive(Default)]
pub(super) struct Matched<'t, 'a> {
    pub bindings: Vec<(&'a str, Binding<'t, 'a>)>,
    /// The operands that the result takes in physical registers.
    pub physical: Vec<(PhysReg, Place)>,
    /// The instructions that access memory, and those that compute with floats.
    pub memory: Vec<Slot>,
    pub floats: Vec<Slot>,
    /// Whether more than the root and its constants is replaced.
    pub folds: bool,
    /// Whether a register must be a given constant.
    pub has_literal: bool,
    pub root_operands: usize,
}

impl<'t, 'a> Matched<'t, 'a> {
    pub(super) fn binding(&self, name: &str) -> Option<&Binding<'t, 'a>> {
        self.bindings.iter().find(|entry| entry.0 == name).map(|entry| &entry.1)
    }
}

/// What an instruction has at some place.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Holds {
    Value,
    Pointer,
    Immediate,
}

pub(super) struct Matcher<'m, 't, 'a> {
    pub model: &'a Model<'a>,
    pub sets: &'m TypeSets<'a>,
    pub leaves: &'m mut Leaves<'a>,
    pub pools: &'m mut Pools,
    pub types: &'m Types,
    pub rule: &'m mut Rule,
    pub through_copies: bool,
    pub state: State<'t, 'a>,
}

#[derive(Default)]
pub(super) struct State<'t, 'a> {
    matched: Matched<'t, 'a>,
    /// Each complex pattern so far, with its operand.
    complexes: Vec<(&'t Form<'t, 'a>, Place)>,
    open_hooks: Vec<OpenHook<'a>>,
}

impl<'t, 'a> Matcher<'_, 't, 'a> {
    pub(super) fn root(mut self, form: &'t Form<'t, 'a>) -> Result<Matched<'t, 'a>> {
        let (node, inst) = (form.node, Slot::ROOT);
        let at = inst.operand(0);
        self.bind(form, at, Bound::Instruction(inst));
        match node.op {
            Op::Int(value) => {
                self.check(Check::Opcode { inst, opcode: Opcode::G_CONSTANT });
                self.type_check(form, form.var, at, Holds::Value)?;
                let value = self.sign_extend(form, value);
                self.check(Check::Literal { at: inst.operand(1), value });
                self.conditions(form, at, Bound::Instruction(inst))?;
            }
            Op::Splat(value) => {
                self.check(Check::Opcode { inst, opcode: Opcode::G_BUILD_VECTOR });
                self.type_check(form, form.var, at, Holds::Value)?;
                self.check(Check::BuildVectorOf { at, value });
                self.conditions(form, at, Bound::Instruction(inst))?;
            }
            _ if node.op.is_instruction() => self.instruction(form, inst, self.opcode(form)?, 0)?,
            _ => {
                return Err(Cause::Root.because(format!(
                    "`{node}` matches an operand; put a node such as `add` or `imm` at the top"
                )));
            }
        }
        Ok(self.state.matched)
    }

    fn check(&mut self, check: Check) {
        self.rule.checks.push(check);
    }

    fn bind(&mut self, form: &'t Form<'t, 'a>, at: Place, kind: Bound) {
        let matched = &mut self.state.matched;
        if let Some(name) = form.node.name.filter(|name| matched.binding(name).is_none()) {
            matched.bindings.push((name, Binding { form, at, kind }));
            self.rule.name_operand(name, at);
        }
    }

    /// The types of its first `checked` results have been checked.
    fn instruction(
        &mut self,
        form: &'t Form<'t, 'a>,
        inst: Slot,
        opcode: Opcode,
        checked: usize,
    ) -> Result<()> {
        let node = form.node;
        let outer = self.through_copies;
        self.through_copies = node.through_copies.unwrap_or(outer);
        self.check(Check::Opcode { inst, opcode });

        let results = node.op.results();
        let mut inputs = &form.children[..];
        let mut next = results;
        let place = |operand: usize| match u8::try_from(operand) {
            Ok(operand) => Ok(inst.operand(operand)),
            Err(_) => Err(Cause::Size.because("over the limit of 256 operands")),
        };
        let mut predicate = None;
        if let Op::Intrinsic(info) = &node.op {
            let intrinsic = self.pools.intrinsic(&info.name);
            self.check(Check::Intrinsic { at: place(next)?, intrinsic });
            next += 1;
        } else if let (Opcode::G_ICMP | Opcode::G_FCMP, [rest @ .., last]) = (opcode, inputs) {
            (predicate, inputs) = (Some((last, place(next)?)), rest);
            next += 1;
        }

        // The value of `imm` and the symbol of `frameindex` are operands that no child stands for.
        let count = next + inputs.len() + usize::from(inputs.is_empty() && has_payload(opcode));
        if self.fixed_count(opcode) != Some(count) {
            self.check(Check::NumOperands { inst, count: count as u32 });
        }
        self.note(form, inst, opcode, count);
        for result in checked..results {
            let holds = self.holds(node, opcode, result);
            self.type_check(form, form.var + result, place(result)?, holds)?;
        }
        if let Some((code, at)) = predicate {
            self.predicate(code, at, opcode == Opcode::G_FCMP)?;
        }
        let open = self.state.open_hooks.len();
        self.conditions(form, inst.operand(0), Bound::Instruction(inst))?;
        for (input, operand) in inputs.iter().zip(next..) {
            // LLVM's targets call some operands of their own opcodes immediates, and then put a
            // `G_CONSTANT` there. So for those opcodes it is the pattern's `imm` or `timm` that says.
            let says = matches!(input.node.op.role(), Some(Role::Constant | Role::Immediate));
            let holds = match self.holds(node, opcode, operand) {
                Holds::Immediate if says && opcode >= Opcode::FIRST_TARGET => Holds::Value,
                holds => holds,
            };
            self.operand(input, place(operand)?, holds).map_err(|it| it.at(input.node.written))?;
        }
        self.close_hooks(open)?;
        self.through_copies = outer;
        Ok(())
    }

    fn note(&mut self, form: &Form<'t, 'a>, inst: Slot, opcode: Opcode, operands: usize) {
        let is_float = |form: &Form<'t, 'a>| {
            self.types.only(form.var).is_some_and(|vt| self.model.types[vt].is_float)
        };
        let computes = !has_payload(opcode) && opcode != Opcode::G_IMPLICIT_DEF;
        let access = Properties::MAY_LOAD | Properties::MAY_STORE;
        let accesses = self.model.instrs.properties(opcode).intersects(access);
        let floats = is_float(form) || form.children.iter().any(|child| is_float(child));
        let matched = &mut self.state.matched;
        if accesses {
            matched.memory.push(inst);
        } else if computes && floats {
            matched.floats.push(inst);
        }
        if inst == Slot::ROOT {
            matched.root_operands = operands;
        } else {
            matched.folds |= computes;
        }
    }

    fn opcode(&self, form: &Form<'t, 'a>) -> Result<Opcode> {
        let node = form.node;
        let equivalent = match &node.op {
            Op::Intrinsic(info) if info.results.is_empty() => {
                return Ok(match info.properties.contains(Properties::CONVERGENT) {
                    true => Opcode::G_INTRINSIC_CONVERGENT_W_SIDE_EFFECTS,
                    false => Opcode::G_INTRINSIC_W_SIDE_EFFECTS,
                });
            }
            Op::Intrinsic(info) => return Ok(info.opcode()),
            Op::Node(info) => info.equivalent.as_ref(),
            _ => None,
        };
        let equivalent = equivalent.ok_or_else(|| no_instruction(node))?;
        let is_float =
            |var| self.types.of(var).types.iter().all(|vt| self.model.types[vt].is_float);
        let first_is_float = || form.children.first().is_none_or(|first| is_float(first.var));
        let moves_float =
            || if node.op.results() > 0 { is_float(form.var) } else { first_is_float() };
        match (equivalent.if_float, equivalent.if_float_is_resized) {
            (Some(opcode), _) if first_is_float() => Ok(opcode),
            (_, Some(opcode)) if fragments::is_narrower(node) && moves_float() => Ok(opcode),
            _ => fragments::extending_opcode(node, equivalent),
        }
    }

    fn fixed_count(&self, opcode: Opcode) -> Option<usize> {
        match Standard::of(opcode) {
            Some(standard) => standard.num_operands(),
            None => {
                let operands = &self.model.instrs.get(opcode)?.operands;
                (!operands.variadic).then_some(operands.flat.len())
            }
        }
    }

    fn holds(&self, node: &Node<'a>, opcode: Opcode, operand: usize) -> Holds {
        let (pointer, immediate) = if let Op::Intrinsic(info) = &node.op {
            let param = || info.params.get(operand.checked_sub(info.results.len() + 1)?);
            let ty = info.results.get(operand).or_else(param);
            ty.map_or((false, false), |ty| (ty.is_pointer, ty.is_immediate))
        } else if let Some(standard) = Standard::of(opcode) {
            let spec = standard.leading_operands().nth(operand);
            (spec.is_some_and(OperandSpec::is_pointer), spec == Some(OperandSpec::Immediate))
        } else {
            let flat = self.model.instrs.get(opcode).and_then(|i| i.operands.flat.get(operand));
            flat.map_or((false, false), |flat| {
                (flag(flat.record, "IsPointer"), flag(flat.record, "IsImmediate"))
            })
        };
        match (pointer, immediate) {
            (_, true) => Holds::Immediate,
            (true, _) => Holds::Pointer,
            _ => Holds::Value,
        }
    }

    fn predicate(&mut self, form: &'t Form<'t, 'a>, at: Place, float: bool) -> Result<()> {
        let node = form.node;
        if let (Op::CondCode, Some(def)) = (&node.op, node.def) {
            let (field, kind) =
                if float { ("FCmpPredicate", "floats") } else { ("ICmpPredicate", "integers") };
            let name = def.get(field).and_then(Value::as_str).unwrap_or("");
            let text =
                name.to_lowercase().replace("fcmp_", "floatpred(").replace("icmp_", "intpred(");
            let known = Predicate::ALL.iter().find(|p| p.text().strip_suffix(')') == Some(&text));
            let Some(&predicate) = known else {
                return Err(Cause::Operand.because(format!(
                    "MIR cannot compare {kind} by `{def}`; use a condition that has an `{field}`"
                )));
            };
            self.check(Check::Predicate { at, predicate });
        } else if !matches!(node.op, Op::Any) && node.op.role() != Some(Role::Predicate) {
            return Err(Cause::Operand.because(format!(
                "a comparison ends in a `CondCode` or `cond`, and this one in `{node}`"
            )));
        }
        self.fill_parameters(node, at);
        self.tie(form, at)?;
        self.bind(form, at, Bound::Operand);
        self.conditions(form, at, Bound::Operand)
    }

    /// Ties an operand to an earlier one of its name. Returns whether that says all about it.
    fn tie(&mut self, form: &'t Form<'t, 'a>, at: Place) -> Result<bool> {
        let names = |form: &'t Form<'t, 'a>| form.children.iter().map(|part| part.node.name);
        let twin = |other: &&(&'t Form<'t, 'a>, Place)| {
            !form.children.is_empty()
                && other.0.node.def == form.node.def
                && names(other.0).eq(names(form))
        };
        let named = form.node.name.and_then(|name| self.state.matched.binding(name));
        let (first, other) = match (named, self.state.complexes.iter().find(twin)) {
            (Some(Binding { kind: Bound::Complex(..), form: part, .. }), _)
                if !matches!(part.node.op, Op::Complex { .. }) =>
            {
                return Err(shared_with_complex(form.node));
            }
            (Some(binding), _) => (binding.form, binding.at),
            (None, Some(&twin)) => twin,
            (None, None) => return Ok(false),
        };
        self.check(match self.through_copies {
            true => Check::SameThroughCopies { at, other },
            false => Check::SameOperand { at, other },
        });
        let asks_nothing =
            matches!(form.node.op, Op::Any | Op::Typed) && form.node.conditions.is_empty();
        Ok(asks_nothing || first.digest == form.digest && names(first).eq(names(form)))
    }

    fn operand(&mut self, form: &'t Form<'t, 'a>, at: Place, holds: Holds) -> Result<()> {
        let node = form.node;
        self.fill_parameters(node, at);
        if self.tie(form, at)? {
            return Ok(());
        }
        let immediate = holds == Holds::Immediate;
        let kind = match (&node.op, node.op.role()) {
            (_, Some(Role::Block)) => {
                self.check(Check::IsBlock { at });
                Bound::Operand
            }
            (_, Some(role @ (Role::Immediate | Role::Constant)))
                if immediate || role == Role::Immediate =>
            {
                if !immediate {
                    self.check(Check::IsImm { at });
                }
                Bound::Immediate
            }
            (op, _) if op.is_instruction() => return self.nested(form, at, holds),
            (Op::Int(value), _) if immediate => {
                self.check(Check::Literal { at, value: self.sign_extend(form, *value) });
                Bound::Immediate
            }
            (Op::TypeOperand, _) => {
                let ty =
                    node.def.and_then(|def| self.model.types.of(def)?.types.get(self.types.mode));
                let bits = ty.map_or(0, |vt| self.model.types[self.model.types[vt].element].bits);
                self.check(Check::Literal { at, value: bits.into() });
                Bound::Immediate
            }
            (Op::Any | Op::Typed | Op::Operand, _) if immediate => Bound::Immediate,
            (Op::Complex { count, .. }, _) => {
                self.type_check(form, form.var, at, holds)?;
                Bound::Complex(self.complex(form, at)?, 0..*count)
            }
            _ => self.register(form, at, holds).map(|()| Bound::Operand)?,
        };
        self.bind(form, at, kind.clone());
        self.conditions(form, at, kind)
    }

    fn register(&mut self, form: &'t Form<'t, 'a>, at: Place, holds: Holds) -> Result<()> {
        let (node, classes) = (form.node, &self.model.classes);
        self.state.matched.has_literal |= matches!(node.op, Op::Int(_));
        let class: Option<Class> = match node.op {
            Op::Class => node.def.and_then(|def| classes.of(def, self.types.mode)),
            Op::Register(reg) if reg != PhysReg::NONE => {
                self.state.matched.physical.extend(node.name.is_none().then_some((reg, at)));
                classes.smallest_containing(reg)
            }
            Op::Any | Op::Typed | Op::Int(_) | Op::Splat(_) => None,
            _ => {
                return Err(Cause::Operand.because(format!(
                    "`{}` does not say what to match; use a register class, a value type, \
                     an `ImmLeaf` or a `ComplexPattern`",
                    node.operator()
                )));
            }
        };
        self.type_check(form, form.var, at, holds)?;
        if let Some(bank) = class.and_then(|class| classes[class].bank) {
            self.check(Check::Bank { at, bank });
        }
        match node.op {
            Op::Int(value) => {
                self.check(Check::Constant { at, value: self.sign_extend(form, value) })
            }
            Op::Splat(value) => self.check(Check::BuildVectorOf { at, value }),
            _ => {}
        }
        Ok(())
    }

    fn nested(&mut self, form: &'t Form<'t, 'a>, at: Place, holds: Holds) -> Result<()> {
        let node = form.node;
        let opcode = match self.opcode(form)? {
            // SelectionDAG adds addresses as integers, and in MIR no `G_ADD` gives a pointer.
            Opcode::G_ADD if holds == Holds::Pointer => Opcode::G_PTR_ADD,
            opcode => opcode,
        };
        let results = node.op.results();
        if results == 0 {
            return malformed(format!("`{}` has no result to be an operand", node.operator()));
        }
        let holds = if holds == Holds::Value { self.holds(node, opcode, 0) } else { holds };
        self.type_check(form, form.var, at, holds)?;
        let record = match self.through_copies {
            true => Check::RecordThroughCopies { at },
            false => Check::Record { at },
        };
        let too_many = || Cause::Size.because("over the limit of 256 instructions in a rule");
        let inst = self.rule.record(record).ok_or_else(too_many)?;
        self.bind(form, at, Bound::Instruction(inst));
        self.instruction(form, inst, opcode, 1)?;
        if results > 1 {
            let other = inst.operand(0);
            self.check(match self.through_copies {
                true => Check::SameThroughCopies { at, other },
                false => Check::SameOperand { at, other },
            });
            // It must go away whole, or its effect would happen twice.
            if !self.model.instrs.properties(opcode).is_pure() {
                (1..results as u8).for_each(|n| self.check(Check::NoUse { at: inst.operand(n) }));
            }
        }
        Ok(())
    }

    fn complex(&mut self, form: &'t Form<'t, 'a>, at: Place) -> Result<ComplexSlot> {
        let node = form.node;
        let hook = node.def.and_then(|def| self.leaves.complex(self.pools, def));
        let hook = hook.ok_or_else(|| no_matcher(node))?;
        if self.state.complexes.len() == MAX_COMPLEX_SLOTS {
            let limit = format!("over the limit of {MAX_COMPLEX_SLOTS} complex patterns in a rule");
            return Err(Cause::Size.because(limit));
        }
        let slot = ComplexSlot(self.state.complexes.len() as u8);
        self.state.complexes.push((form, at));
        self.state.matched.folds = true;
        self.check(Check::Complex { hook, at });

        let mut next = 0;
        for part in &form.children {
            let range = next..next + width(part.node);
            next = range.end;
            let Some(name) = part.node.name else { continue };
            if self.state.matched.binding(name).is_some() {
                return Err(shared_with_complex(part.node));
            }
            let binding = Binding { form: part, at, kind: Bound::Complex(slot, range) };
            self.state.matched.bindings.push((name, binding));
        }
        if next > width(node) {
            let (operator, count) = (node.operator(), width(node));
            return malformed(format!(
                "`{operator}` yields {count} operands, and {next} are named"
            ));
        }
        Ok(slot)
    }

    fn type_check(&mut self, form: &Form<'t, 'a>, var: Var, at: Place, holds: Holds) -> Result<()> {
        let (node, inferred) = (form.node, self.types.of(var));
        let pointers_fit = self.model.pointers_are_integers;
        let Some(vt) = inferred.types.only().filter(|_| holds != Holds::Immediate) else {
            // A constant has the same value at any width.
            let constant = matches!(node.op, Op::Int(_)) || node.op.role() == Some(Role::Constant);
            match holds {
                Holds::Immediate => {}
                Holds::Value if constant && at != Slot::ROOT.operand(0) => {}
                _ if inferred.pointer => self.check(Check::Pointer { at, bits: 0 }),
                _ => {
                    let types = self.sets.describe(inferred.types);
                    return malformed(format!(
                        "the type of `{node}` cannot be inferred: it may be {types}; cast it"
                    ));
                }
            }
            return Ok(());
        };
        let info = &self.model.types[vt];
        if self.model.types[info.element].name == "bf16" {
            let reason =
                "a table does not tell bf16 from f16; write the pattern on integers of its width";
            let check = self.leaves.is_bfloat(self.pools, Arg::Operand { at });
            self.check(check.ok_or_else(|| Cause::Bfloat.because(reason))?);
        }
        let Some(ty) = info.ty else {
            return Err(Cause::NoType.because(format!(
                "`{}` has no low-level type; use an integer, a float or a vector of them",
                info.name
            )));
        };
        self.check(match (inferred.address_space, holds) {
            (Some(space), Holds::Value) => {
                Check::Type { at, ty: ty.with_element(Type::pointer(space, ty.element_bits())) }
            }
            (_, Holds::Pointer) if !pointers_fit && ty.is_scalar() => {
                Check::Pointer { at, bits: ty.element_bits() }
            }
            _ if holds == Holds::Pointer || pointers_fit && info.is_integer => {
                Check::Shape { at, ty }
            }
            _ => Check::Type { at, ty },
        });
        Ok(())
    }

    /// A literal as MIR holds it: `(i8 255)` is -1.
    fn sign_extend(&self, form: &Form<'t, 'a>, value: i64) -> i64 {
        let types = &self.model.types;
        match self.types.only(form.var).map(|vt| types[types[vt].element].bits) {
            Some(bits @ 1..64) if value >> bits == 0 => value << (64 - bits) >> (64 - bits),
            _ => value,
        }
    }
}

/// The constant that a node matched, if it is one.
pub(super) fn constant(
    form: &Form<'_, '_>,
    at: Place,
    kind: &Bound,
    types: &Types,
) -> Option<Constant> {
    let vt = types.only(form.var);
    let op = &form.node.op;
    let holds_value =
        matches!(op, Op::Int(_)) || matches!(op.role(), Some(Role::Constant | Role::FloatConstant));
    match *kind {
        Bound::Immediate => Some(Constant { value: Arg::Operand { at }, vt }),
        Bound::Instruction(inst) if holds_value => {
            Some(Constant { value: Arg::Operand { at: inst.operand(1) }, vt })
        }
        Bound::Operand if holds_value => Some(Constant { value: Arg::Operand { at }, vt }),
        _ => None,
    }
}

/// Whether an opcode's one input is a constant or a symbol.
pub(super) fn has_payload(opcode: Opcode) -> bool {
    use OperandSpec::{Float, Integer, Symbol};
    Standard::of(opcode).is_some_and(|it| matches!(it.inputs.fixed, [Integer | Float | Symbol]))
}

/// What keeps a pattern out whatever its types are, which spares inferring them.
pub(super) fn obstacle<'a>(node: &Node<'a>, leaves: &Leaves<'a>) -> Option<Failure> {
    match &node.op {
        Op::Complex { .. } if node.def.is_some_and(|def| leaves.has_matcher(def)) => None,
        Op::Complex { .. } => Some(no_matcher(node)),
        Op::Instr(_) | Op::Transform => {
            let message = format!("`{}` belongs in a result", node.operator());
            Some(Failure::malformed(message).at(node.written))
        }
        Op::Node(info) if node.op.is_instruction() && info.equivalent.is_none() => {
            Some(no_instruction(node))
        }
        _ => fragments::obstacle(node)
            .or_else(|| node.children.iter().find_map(|child| obstacle(child, leaves)))
            .map(|failure| failure.at(node.written)),
    }
}

fn no_instruction(node: &Node<'_>) -> Failure {
    let name = node.operator();
    Cause::NoInstruction.because(format!(
        "`{name}` matches no generic instruction; add `def : GINodeEquiv<G_…, {name}>`"
    ))
}

fn no_matcher(node: &Node<'_>) -> Failure {
    let name = node.operator();
    Cause::NoMatcher.because(format!(
        "`{name}` has no hook; add a `GIComplexOperandMatcher` with `GIComplexPatternEquiv<{name}>`"
    ))
}

fn shared_with_complex(node: &Node<'_>) -> Failure {
    Cause::Names.because(format!(
        "`${}` is an operand of a complex pattern and is matched elsewhere too; use two names",
        node.name.unwrap_or("")
    ))
}
