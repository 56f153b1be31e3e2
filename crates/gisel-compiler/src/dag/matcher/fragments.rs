//! The checks for what fragments ask of a node.

use super::{Bound, Matcher, constant};
use crate::cxx;
use crate::dag::conditions::{Conditions, Memory, Width};
use crate::dag::failure::{Cause, Failure, Result};
use crate::dag::operators::{Equivalent, Op, Role};
use crate::dag::tree::Node;
use crate::dag::variants::Form;
use gisel_bytecode::{Arg, Check, MAX_ARGS, Orderings, Place, Slot};
use gisel_ir::{AtomicOrdering, Flags, Opcode};
use gisel_tablegen::Record;

/// A hook that waits for the operands that are its fragment's parameters.
pub(super) struct OpenHook<'a> {
    def: Record<'a>,
    code: &'a str,
    inst: Slot,
    parameters: Vec<Option<Place>>,
}

impl<'t, 'a> Matcher<'_, 't, 'a> {
    pub(super) fn conditions(&mut self, form: &Form<'t, 'a>, at: Place, kind: Bound) -> Result<()> {
        let node = form.node;
        let inst = if let Bound::Instruction(inst) = kind { Some(inst) } else { None };
        let atomic = match &node.op {
            Op::Node(info) => info.equivalent.as_ref().and_then(|equivalent| equivalent.atomic),
            _ => None,
        };
        if node.conditions.is_empty() && atomic.is_none() {
            return Ok(());
        }
        let any = Orderings::matching(|_| true);
        let mut allowed = atomic.map_or(any, |atomic| {
            Orderings::matching(|ordering| (ordering != AtomicOrdering::NotAtomic) == atomic)
        });
        for conditions in &node.conditions {
            let misfit = |what| misfit(conditions, node, what);
            let instruction = || inst.ok_or_else(|| misfit("an instruction"));
            if let Some(memory) = &conditions.memory {
                self.memory(form, instruction()?, memory, conditions.def)?;
                allowed.0 &= memory.orderings.0;
            }
            if !conditions.flags.is_empty() {
                let (inst, set) = (instruction()?, conditions.flags);
                self.check(Check::Flags { inst, set, clear: Flags::NONE });
            }
            if conditions.one_use && !matches!(kind, Bound::Immediate) {
                self.check(Check::OneUse { at });
            }
            if conditions.no_use {
                self.check(Check::NoUse { at });
            }
            if conditions.on_constant.is_some() {
                let constant = constant(form, at, &kind, self.types);
                let constant = constant.ok_or_else(|| misfit("a constant"))?;
                let check = self.leaves.immediate(self.model, self.pools, conditions.def, constant);
                self.rule.checks.extend(check);
            }
            self.code(form, at, &kind, conditions)?;
        }
        if let Some(inst) = inst.filter(|_| allowed != any) {
            self.check(Check::Ordering { inst, allowed });
        }
        Ok(())
    }

    /// A fragment's code may be given for a SelectionDAG node, an instruction and a register.
    fn code(
        &mut self,
        form: &Form<'t, 'a>,
        at: Place,
        kind: &Bound,
        conditions: &Conditions<'a>,
    ) -> Result<()> {
        let &Conditions { def, on_instruction, on_register, on_node, .. } = conditions;
        if on_instruction.or(on_register).or(on_node).is_none() {
            return Ok(());
        }
        // Every version says the same, and a pure one needs no hook.
        let pure = constant(form, at, kind, self.types)
            .map(|constant| self.leaves.on_constant_node(self.model, self.pools, def, constant));
        let why = match pure {
            Some(Ok(check)) => {
                self.check(check);
                return Ok(());
            }
            other => other.and_then(|compiled| compiled.err()),
        };
        let operand = Arg::Operand { at };
        let (code, arg) = match (kind, on_instruction, on_register, on_node) {
            (&Bound::Instruction(inst), Some(code), ..) => {
                return self.instruction_code(conditions, code, inst);
            }
            (_, _, Some(code), _) | (Bound::Immediate, Some(code), ..) => (code, operand),
            // LLVM would leave this code out and import the rest. A hook keeps the rule sound.
            (Bound::Immediate, .., Some(code)) => (code, operand),
            (&Bound::Instruction(inst), .., Some(code)) if conditions.has_fields() => {
                (code, Arg::Inst { inst })
            }
            (_, Some(_), ..) => return Err(misfit(conditions, form.node, "an instruction")),
            _ => return Err(dag_code(def, form.node, why)),
        };
        let check = self.leaves.predicate(self.pools, def, code, vec![arg]);
        self.check(check);
        Ok(())
    }

    fn instruction_code(
        &mut self,
        conditions: &Conditions<'a>,
        code: &'a str,
        inst: Slot,
    ) -> Result<()> {
        let def = conditions.def;
        let words = || cxx::tokenize(code).into_iter().map(cxx::Token::text);
        if code.contains("true") && words().eq(["return", "true", ";"]) {
            return Ok(());
        }
        if conditions.parameters >= MAX_ARGS {
            return Err(
                Cause::Size.because(format!("a hook is over the limit of {MAX_ARGS} arguments"))
            );
        }
        if conditions.parameters == 0 {
            let check = self.leaves.predicate(self.pools, def, code, vec![Arg::Inst { inst }]);
            self.check(check);
        } else {
            let parameters = vec![None; conditions.parameters];
            self.state.open_hooks.push(OpenHook { def, code, inst, parameters });
        }
        Ok(())
    }

    pub(super) fn fill_parameters(&mut self, node: &Node<'a>, at: Place) {
        for &(def, index) in &node.parameters {
            if let Some(hook) = self.state.open_hooks.iter_mut().rfind(|hook| hook.def == def) {
                hook.parameters[index].get_or_insert(at);
            }
        }
    }

    /// Calls the hooks that were opened after the first `keep`.
    pub(super) fn close_hooks(&mut self, keep: usize) -> Result<()> {
        for OpenHook { def, code, inst, parameters } in self.state.open_hooks.split_off(keep) {
            let operands = parameters.into_iter().map(|at| Some(Arg::Operand { at: at? }));
            let Some(args) = [Some(Arg::Inst { inst })].into_iter().chain(operands).collect()
            else {
                return Err(Cause::Condition.because(format!(
                    "the hook of `{def}` takes its parameters, so make each an operand of an \
                     instruction in it"
                )));
            };
            let check = self.leaves.predicate(self.pools, def, code, args);
            self.check(check);
        }
        Ok(())
    }

    fn memory(
        &mut self,
        form: &Form<'t, 'a>,
        inst: Slot,
        memory: &Memory<'a>,
        def: Record<'a>,
    ) -> Result<()> {
        let at = inst.operand(0);
        match memory.width {
            Some(Width::Same) => self.check(Check::MemoryFills { inst, at }),
            // With a type of its own, the fragment may be as wide as its register.
            Some(Width::Narrower) if memory.ty.is_none() || form.node.op.results() > 0 => {
                self.check(Check::MemoryNarrower { inst, at });
            }
            _ => {}
        }
        if let Some(ty) = memory.ty.or(memory.lane_type) {
            let types = &self.model.types;
            let vt = types.expect(ty, def)?.types.get(self.types.mode);
            let mut bits = vt.map_or(0, |vt| types[vt].bits);
            if memory.ty.is_none() {
                let stores = form.node.op.results() == 0;
                let value = form.children.first().filter(|_| stores).map_or(form.var, |x| x.var);
                let lanes = self.types.only(value).map_or(0, |vt| types[vt].lanes);
                bits = bits.saturating_mul(lanes);
            }
            if bits == 0 {
                let reason = format!("`{ty}` has no width; give `{def}` another `MemoryVT`");
                return Err(Cause::NoType.because(reason));
            }
            // The legalizer widens an access to whole bytes, which leaves an i1 as 0 or 1.
            if form.node.op.results() > 0 && width(form.node) != Some(Width::SignExtended) {
                bits = bits.checked_next_multiple_of(8).unwrap_or(bits);
            }
            self.check(Check::MemorySize { inst, bits });
        }
        if !memory.spaces.is_empty() {
            self.check(Check::AddressSpace { inst, spaces: memory.spaces.clone() });
        }
        if memory.alignment > 1 {
            self.check(Check::MemoryAlign { inst, bytes: memory.alignment });
        }
        Ok(())
    }
}

/// How a node's fragments extend what it loads.
fn width(node: &Node<'_>) -> Option<Width> {
    let mut widths =
        node.conditions.iter().filter_map(|conditions| conditions.memory.as_ref()?.width);
    widths.find(|width| matches!(width, Width::SignExtended | Width::ZeroExtended))
}

/// Whether a node's fragments ask for an access that is narrower than its register.
pub(super) fn is_narrower(node: &Node<'_>) -> bool {
    node.conditions
        .iter()
        .any(|it| it.memory.as_ref().and_then(|it| it.width) == Some(Width::Narrower))
}

/// Signed and unsigned extending loads are opcodes of their own.
pub(super) fn extending_opcode(node: &Node<'_>, equivalent: &Equivalent) -> Result<Opcode> {
    let (opcode, field) = match width(node) {
        Some(Width::SignExtended) => (equivalent.if_sign_extend, "IfSignExtend"),
        Some(_) => (equivalent.if_zero_extend, "IfZeroExtend"),
        None => return Ok(equivalent.opcode),
    };
    opcode.ok_or_else(|| {
        let name = node.operator();
        Cause::NoInstruction.because(format!("set `{field}` in the `GINodeEquiv` of `{name}`"))
    })
}

/// SelectionDAG code on a node that is no constant.
pub(super) fn obstacle(node: &Node<'_>) -> Option<Failure> {
    let constants = [Role::Constant, Role::FloatConstant, Role::Immediate];
    if node.op.role().is_some_and(|role| constants.contains(&role)) {
        return None;
    }
    let blocks =
        |conditions: &Conditions<'_>| conditions.on_node.is_some() && !conditions.has_fields();
    node.conditions
        .iter()
        .find(|conditions| blocks(conditions))
        .map(|found| dag_code(found.def, node, None))
}

fn dag_code(def: Record<'_>, node: &Node<'_>, why: Option<cxx::Impure>) -> Failure {
    let field =
        if node.op.is_instruction() { "GISelPredicateCode" } else { "GISelLeafPredicateCode" };
    let why = why.map(|why| format!(" and is not a pure expression ({why})")).unwrap_or_default();
    Cause::DagCode
        .because(format!("the code of `{def}` is for SelectionDAG{why}; give it a `{field}`"))
}

fn misfit(conditions: &Conditions<'_>, node: &Node<'_>, what: &str) -> Failure {
    let (def, name) = (conditions.def, node.operator());
    Cause::Condition.because(format!(
        "`{def}` asks about {what}, and has `{name}` at its top; put the condition on {what}"
    ))
}
