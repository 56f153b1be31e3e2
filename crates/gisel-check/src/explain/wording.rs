//! A failed check, in the terms of the rule's author.

use super::{Describe, features};
use crate::catalog::Rule;
use gisel_bytecode::{Arg, Check, ExprId, HookId, Place, Slot, TypeRef};
use gisel_vm::ir::{FOLD_DISTANCE, Obstacle};
use gisel_vm::matcher::{Program, Trial};
use gisel_vm::{
    AtomicOrdering, Bank, HookKind, Inst, MemAccess, Opcode, Operand, Properties, Query, Reg,
    Target, Type,
};

/// The most failed checks that are given for one rule.
const MAX_REASONS: usize = 3;

pub(super) struct Wording<'a, H> {
    pub(super) host: &'a H,
    pub(super) program: &'a Program,
    pub(super) sources: &'a gisel_bytecode::Sources,
    pub(super) rule: &'a Rule,
    pub(super) trial: &'a Trial,
}

impl<H: Describe> Wording<'_, H> {
    /// The failures of the trial. What is wrong with the instructions comes before features, as a
    /// rule for something else would not be helped by turning one on.
    pub(super) fn reasons(&self) -> Vec<String> {
        let mut failed: Vec<_> = self
            .trial
            .failed
            .iter()
            .map(|&(at, obstacle)| (&self.rule.checks[at], obstacle))
            .collect();
        failed.sort_by_key(|(check, _)| matches!(check, Check::Features { .. }));
        let mut reasons: Vec<String> = Vec::new();
        for (check, obstacle) in failed {
            let reason = self.reason(check, obstacle).unwrap_or_else(|| {
                "an operand that the rule reads is missing, or of another kind".into()
            });
            if reasons.len() < MAX_REASONS && !reasons.contains(&reason) {
                reasons.push(reason);
            }
        }
        reasons
    }

    pub(super) fn unbound(&self, hook: HookId) -> String {
        let decl = &self.program.table().hooks()[usize::from(hook.0)];
        let code = decl
            .digest
            .map(|digest| format!(" for this C++ (digest {digest:#018x})"))
            .unwrap_or_default();
        let why = self.sources.uncompiled_code(decl);
        let why = why
            .map(|it| format!(", and the code is not compiled: {}", it.reason))
            .unwrap_or_default();
        format!("the rule is off: nothing supplies the {} `{}`{code}{why}", decl.kind, decl.name)
    }

    fn reason(&self, check: &Check, obstacle: Option<Obstacle>) -> Option<String> {
        let (host, target) = (self.host, self.target());
        let wants = |found: String, wanted: &dyn std::fmt::Display| {
            format!("{found}, and the rule wants {wanted}")
        };
        Some(match *check {
            Check::Features { test } => {
                features::wanted(self.expr(test), self.program.features(), target)
            }
            Check::Opcode { inst: Slot::ROOT, opcode } => {
                format!("the rule is for {}", self.opcode_name(opcode))
            }
            Check::Opcode { inst, opcode } => {
                let (at, def) = (self.recorded_from(inst)?, self.inst(inst)?);
                let found = format!(
                    "{}, {}, comes from {}",
                    self.place(at),
                    self.text(at)?,
                    self.inst_name(def)
                );
                let hidden = host.def_with(self.reg(at)?, opcode).map(
                    |_| "; one lies behind the copy, but this rule does not look through copies",
                );
                wants(found, &self.opcode_name(opcode)) + hidden.unwrap_or_default()
            }
            Check::Record { at } | Check::RecordThroughCopies { at } => {
                format!("{} is {}, which no instruction defines", self.place(at), self.text(at)?)
            }
            Check::NumOperands { inst, count } => wants(self.operand_count(inst)?, &count),
            Check::OperandRange { inst, least, most: u32::MAX } => {
                wants(self.operand_count(inst)?, &format!("at least {least}"))
            }
            Check::OperandRange { inst, least, most } => {
                wants(self.operand_count(inst)?, &format!("from {least} to {most}"))
            }
            Check::Type { at, ty } | Check::Shape { at, ty } => {
                let pointer = self.ty(at).is_some_and(|found| found.shape_key() == ty.shape_key());
                wants(self.type_of(at)?, &ty)
                    + if pointer {
                        "; a pointer and an integer differ unless the target sets GIPointersAreIntegers"
                    } else {
                        ""
                    }
            }
            Check::Pointer { at, bits: 0 } => wants(self.type_of(at)?, &"a pointer"),
            Check::Pointer { at, bits } => {
                wants(self.type_of(at)?, &format!("a pointer of {bits} bits"))
            }
            Check::SameType { at, other } => format!(
                "{} and {}, and the rule wants one type",
                self.type_of(at)?,
                self.type_of(other)?
            ),
            Check::Bank { at, bank } => wants(self.bank_of(at)?, &self.bank_name(bank)),
            Check::Literal { at, value } | Check::Constant { at, value } => {
                wants(self.is(at)?, &value) + &self.sign_hint(at, value)
            }
            Check::BuildVectorOf { at, value } => {
                wants(self.is(at)?, &format!("a vector of {value} in every lane"))
            }
            Check::Predicate { at, predicate } => {
                wants(format!("the comparison is {}", self.text(at)?), &predicate.text())
            }
            Check::Intrinsic { at, intrinsic } => {
                wants(format!("it calls {}", self.text(at)?), &target.intrinsic_name(intrinsic)?)
            }
            Check::IsImm { at } => wants(self.is(at)?, &"an immediate operand, not a register"),
            Check::IsBlock { at } => wants(self.is(at)?, &"a block"),
            Check::IsReg { at } => wants(self.is(at)?, &"a virtual register"),
            Check::SameOperand { at, other } | Check::SameThroughCopies { at, other } => {
                let name = self
                    .name(at)
                    .or(self.name(other))
                    .map(|name| format!(", as both are ${name}"))
                    .unwrap_or_default();
                format!(
                    "{} and {} differ, and the rule wants them the same{name}",
                    self.text(other)?,
                    self.text(at)?
                )
            }
            Check::OneUse { at } => format!(
                "{} has another use, and the rule wants it to have one alone",
                self.text(at)?
            ),
            Check::NoUse { at } => {
                format!("{} is used, and the rule wants it not to be", self.text(at)?)
            }
            Check::SafeToFold { inst } => self.fold(self.inst(inst)?, obstacle?),
            Check::Flags { inst, set, clear } => {
                let (inst, flags) = (self.inst(inst)?, host.flags(self.inst(inst)?));
                let (verb, wrong) = if flags.contains(set) {
                    ("has", flags & clear)
                } else {
                    ("lacks", set.without(flags))
                };
                format!(
                    "{} {verb} the flag {}",
                    self.inst_name(inst),
                    wrong.names().collect::<Vec<_>>().join(" and ")
                )
            }
            Check::CanReplace { old, new } => {
                format!(
                    "{} cannot stand for {}: their types, banks or classes differ",
                    self.text(new)?,
                    self.text(old)?
                )
            }
            Check::Legal { opcode, ref types } => {
                let types = types
                    .iter()
                    .map(|&ty| Some(self.type_named(ty)?.to_string()))
                    .collect::<Option<Vec<_>>>()?;
                format!(
                    "the target does not call {} legal at {}",
                    self.opcode_name(opcode),
                    types.join(", ")
                )
            }
            Check::Where { ref formula } => {
                let (_, reading) = self.trial.readings.iter().find(|it| it.0 == *formula)?;
                self.failure(formula, reading)
            }
            Check::IsConstant { at, float } => {
                let lanes = if self.ty(at)?.is_vector() { " in every lane" } else { "" };
                wants(self.is(at)?, &if float { "a float constant" } else { "an integer constant" })
                    + lanes
            }
            Check::Defines { .. } => "the rule is a case of a sub-rule".into(),
            Check::Expr { test, ref args } => self.refusal(&self.expr(test).name, args)?,
            Check::Hook { hook, .. } | Check::Complex { hook, .. }
                if self.program.bound(hook).is_none() =>
            {
                self.unbound(hook)
            }
            Check::Hook { hook, ref args } => self.refusal(&self.hook_name(hook), args)?,
            Check::Complex { hook, at } => {
                self.refusal(&self.hook_name(hook), &[Arg::Operand { at }])?
            }
            Check::MemorySize { inst, .. }
            | Check::MemoryFills { inst, .. }
            | Check::MemoryNarrower { inst, .. }
            | Check::MemoryAlign { inst, .. }
            | Check::AddressSpace { inst, .. }
            | Check::Ordering { inst, .. }
            | Check::SimpleMemory { inst } => match host.memory(self.inst(inst)?, 0) {
                Some(access) => {
                    format!("{} {}", self.inst_name(self.inst(inst)?), self.memory(check, access)?)
                }
                None => format!("{} has no memory operand", self.inst_name(self.inst(inst)?)),
            },
        })
    }

    fn memory(&self, check: &Check, access: MemAccess) -> Option<String> {
        let width = format!("touches {} bits of memory", access.ty.bits());
        Some(match *check {
            Check::MemorySize { bits, .. } => format!("{width}, and the rule wants {bits}"),
            Check::MemoryFills { at, .. } => {
                format!(
                    "{width} for a register of {}, and the rule is for one that neither extends nor truncates",
                    self.ty(at)?.bits()
                )
            }
            Check::MemoryNarrower { .. } => format!(
                "{width}, all of its register, and the rule is for one that extends or truncates"
            ),
            Check::MemoryAlign { bytes, .. } => {
                format!(
                    "is aligned to {} bytes, and the rule wants {bytes}",
                    1_u64 << access.align_log2.min(63)
                )
            }
            Check::AddressSpace { ref spaces, .. } => format!(
                "is in address space {}, and the rule wants one of {spaces:?}",
                access.address_space
            ),
            Check::Ordering { allowed, .. } => {
                let allowed = AtomicOrdering::ALL
                    .iter()
                    .filter(|&&it| allowed.contains(it))
                    .map(|it| it.text());
                format!(
                    "has the ordering {}, and the rule wants {}",
                    access.ordering.text(),
                    allowed.collect::<Vec<_>>().join(" or ")
                )
            }
            _ => format!(
                "is {}, and the rule wants a plain access",
                if access.volatile { "volatile" } else { "atomic" }
            ),
        })
    }

    fn fold(&self, inst: Inst, obstacle: Obstacle) -> String {
        let why = match obstacle {
            Obstacle::Pinned => ": it is a phi, or touches a physical register".into(),
            Obstacle::Shared => ": something else needs a result of it".into(),
            Obstacle::OtherBlock => " from another block".into(),
            Obstacle::TooFar => format!(" across more than {FOLD_DISTANCE} instructions"),
            Obstacle::Across(other) => format!(" across {}", self.inst_name(other)),
        };
        format!("the {} cannot be folded{why}", self.kind_of(inst))
    }

    /// That `who` says no to these arguments.
    fn refusal(&self, who: &str, args: &[Arg]) -> Option<String> {
        let places: Vec<Place> = args
            .iter()
            .filter_map(|arg| if let Arg::Operand { at } = *arg { Some(at) } else { None })
            .collect();
        let is_name = !who.contains(['$', '(']);
        Some(match places[..] {
            [] => format!("{who} refuses"),
            [at] if is_name => format!("{}, which {who} refuses", self.is(at)?),
            _ => {
                let binding = |&at: &Place| {
                    Some(format!(
                        "{} = {}",
                        self.name(at).map_or_else(|| self.place(at), |name| format!("${name}")),
                        self.value(at)?
                    ))
                };
                let bindings = places.iter().map(binding).collect::<Option<Vec<_>>>()?.join(", ");
                if is_name {
                    format!("{who} refuses {bindings}")
                } else {
                    format!("`{who}` is false for {bindings}")
                }
            }
        })
    }

    /// A constant that is written unsigned in a pattern never equals one that is read sign-extended.
    fn sign_hint(&self, at: Place, wanted: i64) -> String {
        let bits = match self.operand(at) {
            Some(Operand::Int { bits, .. }) => bits,
            _ => self.ty(at).map_or(64, Type::element_bits),
        };
        match Operand::int(wanted, bits).imm() {
            Some(signed) if signed != wanted && self.constant(at) == Some(signed) => {
                format!("; constants are compared sign-extended, so write {signed}")
            }
            _ => String::new(),
        }
    }

    fn target(&self) -> &Target {
        self.program.table().target()
    }

    fn expr(&self, id: ExprId) -> &gisel_bytecode::Expr {
        &self.program.table().exprs()[usize::from(id.0)]
    }

    fn hook_name(&self, hook: HookId) -> String {
        let decl = &self.program.table().hooks()[usize::from(hook.0)];
        let kind = if decl.kind == HookKind::Complex { "complex pattern" } else { "hook" };
        format!("the {kind} `{}`", decl.name)
    }

    pub(super) fn opcode_name(&self, opcode: Opcode) -> &str {
        self.target().opcode_name(opcode).unwrap_or("instruction")
    }

    fn bank_name(&self, bank: Bank) -> &str {
        self.target().bank_name(bank).unwrap_or("another")
    }

    pub(super) fn inst(&self, slot: Slot) -> Option<Inst> {
        *self.trial.insts.get(usize::from(slot.0))?
    }

    /// Which operand of its instruction `at` is.
    pub(super) fn number(&self, at: Place) -> Option<usize> {
        match at.operand {
            Place::LAST => self.host.num_operands(self.inst(at.inst)?).checked_sub(1),
            operand => Some(operand.into()),
        }
    }

    pub(super) fn operand(&self, at: Place) -> Option<Operand> {
        self.host.operand(self.inst(at.inst)?, self.number(at)?)
    }

    fn reg(&self, at: Place) -> Option<Reg> {
        self.operand(at)?.reg()
    }

    pub(super) fn ty(&self, at: Place) -> Option<Type> {
        Some(self.host.ty(self.reg(at)?))
    }

    pub(super) fn type_named(&self, ty: TypeRef) -> Option<Type> {
        match ty {
            TypeRef::Fixed { ty } => Some(ty),
            TypeRef::Of { at } => self.ty(at),
            TypeRef::ElementOf { at } => self.ty(at).map(Type::element),
            TypeRef::Made { .. } => None,
        }
    }

    pub(super) fn text(&self, at: Place) -> Option<String> {
        Some(self.host.describe_operand(self.operand(at)?))
    }

    pub(super) fn constant(&self, at: Place) -> Option<i64> {
        self.operand(at)?.imm().or_else(|| self.host.constant_or_splat(self.reg(at)?))
    }

    pub(super) fn value(&self, at: Place) -> Option<String> {
        self.constant(at).map(|value| value.to_string()).or_else(|| self.text(at))
    }

    fn recorded_from(&self, slot: Slot) -> Option<Place> {
        self.rule.checks.iter().filter_map(Check::records).nth(usize::from(slot.0).checked_sub(1)?)
    }

    /// An author thinks of a constant's value as the operand that reads it.
    fn as_written(&self, at: Place) -> Place {
        let constant = self.inst(at.inst).is_some_and(|inst| {
            matches!(self.host.opcode(inst), Opcode::G_CONSTANT | Opcode::G_FCONSTANT)
        });
        self.recorded_from(at.inst).filter(|_| constant).unwrap_or(at)
    }

    /// The rule's name for an operand.
    pub(super) fn name(&self, at: Place) -> Option<&str> {
        let named = |at: Place| {
            let steps = std::iter::successors(Some(at), |at| self.recorded_from(at.inst));
            let mut path: Vec<u8> = steps.map(|at| at.operand).collect();
            path.reverse();
            self.rule
                .source
                .names
                .iter()
                .find(|(_, own)| *own == path)
                .map(|(name, _)| name.as_str())
        };
        named(at).or_else(|| named(self.as_written(at)))
    }

    /// `operand 2`, or `operand 2 of the G_SHL at line 7`.
    pub(super) fn place(&self, at: Place) -> String {
        let at = self.as_written(at);
        let nested = self.inst(at.inst).filter(|_| at.inst != Slot::ROOT);
        format!(
            "operand {}{}",
            self.number(at).unwrap_or(at.operand.into()),
            nested.map(|inst| format!(" of {}", self.inst_name(inst))).unwrap_or_default()
        )
    }

    fn is(&self, at: Place) -> Option<String> {
        Some(format!("{} is {}", self.place(at), self.value(at)?))
    }

    fn type_of(&self, at: Place) -> Option<String> {
        Some(match self.ty(at) {
            Some(ty) if !ty.is_none() => format!("{} has type {ty}", self.text(at)?),
            _ => format!("{} has no type", self.text(at)?),
        })
    }

    fn bank_of(&self, at: Place) -> Option<String> {
        let bank = match self.operand(at)? {
            Operand::Reg(reg, _) => self.host.bank(reg),
            Operand::PhysReg(reg, _) => {
                self.target().reg_class(reg).and_then(|class| self.target().class_bank(class))
            }
            _ => None,
        };
        Some(match bank {
            Some(bank) => format!("{} is in bank {}", self.text(at)?, self.bank_name(bank)),
            None => format!("{} is in no bank", self.text(at)?),
        })
    }

    fn operand_count(&self, slot: Slot) -> Option<String> {
        let inst = self.inst(slot)?;
        Some(format!("{} has {} operands", self.inst_name(inst), self.host.num_operands(inst)))
    }

    fn kind_of(&self, inst: Inst) -> &str {
        match self.host.opcode(inst) {
            Opcode::G_LOAD => "load",
            Opcode::G_STORE => "store",
            opcode if self.target().properties(opcode).contains(Properties::CALL) => "call",
            opcode => self.opcode_name(opcode),
        }
    }

    /// `the store at line 41`; the root needs no line.
    pub(super) fn inst_name(&self, inst: Inst) -> String {
        let line = self.host.line_of(inst).filter(|_| Some(inst) != self.inst(Slot::ROOT));
        format!(
            "the {}{}",
            self.kind_of(inst),
            line.map(|line| format!(" at line {line}")).unwrap_or_default()
        )
    }
}
