//! The instructions that a rule's checks describe, with whatever the checks leave open still open.

use gisel_bytecode::{Action, Arg, Check, ExprId, Orderings, Place, Render, Slot, TypeRef};
use gisel_ir::{Bank, Flags, Opcode, OperandSpec as S, Standard, Target, Type};
use rustc_hash::FxHashMap;

/// The most operands that an instruction of a witness is given.
pub(super) const MAX_OPERANDS: usize = 1024;

/// An index into [`Sketch::values`].
pub(super) type ValueId = usize;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Kind {
    /// A register if anything gives it a type, and otherwise an immediate.
    #[default]
    Open,
    Reg,
    Imm,
    Int,
    Float,
    Predicate,
    Block,
    Intrinsic,
    Mask,
    Symbol,
}

/// An operand, shared by all the places that must have the same one.
#[derive(Clone, Debug, Default)]
pub(super) struct Value {
    pub(super) kind: Kind,
    pub(super) ty: Option<Type>,
    /// A pointer would pass for the scalar in `ty`.
    pub(super) loose: bool,
    pub(super) pointer: bool,
    pub(super) address_space: u32,
    pub(super) bank: Option<Bank>,
    /// An immediate, the bits of a float, or a register's constant.
    pub(super) number: Option<i64>,
    /// The instruction that defines it. Other registers come from outside.
    pub(super) def: Option<usize>,
    pub(super) unused: bool,
    /// A hook looks at it, and may want it defined in some way.
    pub(super) hooked: bool,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Memory {
    pub(super) bits: Option<u64>,
    /// The access is as wide as this register, or with `true` narrower.
    pub(super) against: Option<(ValueId, bool)>,
    pub(super) align: u64,
    pub(super) orderings: Vec<Orderings>,
    /// Some check reads the access, so there must be one.
    pub(super) checked: bool,
}

#[derive(Clone, Debug)]
pub(super) struct Inst {
    pub(super) opcode: Opcode,
    pub(super) defs: usize,
    pub(super) operands: Vec<ValueId>,
    /// A check fixes the number of operands.
    pub(super) counted: bool,
    pub(super) flags: Flags,
    pub(super) memory: Memory,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Input {
    Value(ValueId),
    Number(i64),
    Width(u32),
}

#[derive(Clone, Debug, Default)]
pub(super) struct Sketch {
    /// The root first.
    pub(super) insts: Vec<Inst>,
    pub(super) values: Vec<Value>,
    /// Pairs of registers that have one type.
    pub(super) alike: Vec<(ValueId, ValueId)>,
    pub(super) tests: Vec<(ExprId, Vec<Input>)>,
}

impl Sketch {
    /// Fails only for a rule that no function can match, or that leaves an opcode open.
    pub(super) fn new(target: &Target, checks: &[Check], actions: &[Action]) -> Option<Sketch> {
        let mut sketch = Sketch::default();
        let users: Vec<Place> = checks.iter().filter_map(Check::records).collect();
        let places = places(checks, actions);
        for slot in (0..=users.len() as u8).map(Slot) {
            let reached = places.iter().filter(|at| at.inst == slot).map(|at| at.operand);
            sketch.declare(
                target,
                slot,
                checks,
                reached.max().map_or(0, |n| usize::from(n) + 1),
            )?;
        }
        for check in checks {
            if let Check::SameOperand { at, other } | Check::SameThroughCopies { at, other } =
                *check
            {
                sketch.merge(sketch.at(at)?, sketch.at(other)?);
            }
        }
        for (inst, &user) in (1..).zip(&users) {
            let (used, Inst { operands, defs, .. }) = (sketch.at(user)?, &sketch.insts[inst]);
            if !operands[..*defs].contains(&used) {
                sketch.merge(used, *operands[..*defs].first()?);
            }
        }
        sketch.assign_definitions();
        checks.iter().try_for_each(|check| sketch.constrain(check))?;
        actions.iter().for_each(|action| sketch.prefer_banks(target, action));
        Some(sketch)
    }

    fn at(&self, place: Place) -> Option<ValueId> {
        self.insts.get(usize::from(place.inst.0))?.operands.get(usize::from(place.operand)).copied()
    }

    pub(super) fn add(&mut self, value: Value) -> ValueId {
        self.values.push(value);
        self.values.len() - 1
    }

    /// Adds the instruction of a slot, with at least `reached` operands.
    fn declare(
        &mut self,
        target: &Target,
        slot: Slot,
        checks: &[Check],
        reached: usize,
    ) -> Option<()> {
        let (mut opcode, mut count, mut least, mut intrinsic) = (None, None, reached, None);
        for check in checks {
            match *check {
                Check::Opcode { inst, opcode: found } if inst == slot => opcode = Some(found),
                Check::NumOperands { inst, count: n } if inst == slot => count = Some(n as usize),
                Check::OperandRange { inst, least: n, .. } if inst == slot => {
                    least = least.max(n as usize);
                }
                Check::Intrinsic { at, .. } if at.inst == slot => {
                    intrinsic = Some(at.operand.into())
                }
                _ => {}
            }
        }
        let opcode = opcode?;
        let (defs, letters) = spell(target, opcode, count, least, intrinsic)?;
        let mut by_index = FxHashMap::default();
        let mut operands = Vec::new();
        for letter in letters {
            let pointer = letter.is_pointer();
            let value = self.add(Value { kind: kind(letter), pointer, ..Value::default() });
            if let Some(index) = letter.type_index() {
                self.alike.push((*by_index.entry(index).or_insert(value), value));
            }
            operands.push(value);
        }
        let (counted, flags, memory) = (count.is_some(), Flags::NONE, Memory::default());
        self.insts.push(Inst { opcode, defs, operands, counted, flags, memory });
        Some(())
    }

    fn merge(&mut self, kept: ValueId, dropped: ValueId) {
        let Value { kind, pointer, .. } = self.values[dropped];
        self.values[kept].pointer |= pointer;
        if self.values[kept].kind == Kind::Open {
            self.values[kept].kind = kind;
        }
        let operands = self.insts.iter_mut().flat_map(|inst| &mut inst.operands);
        let alike = self.alike.iter_mut().flat_map(|(a, b)| [a, b]);
        operands.chain(alike).filter(|id| **id == dropped).for_each(|id| *id = kept);
    }

    /// Two slots that define one register are the same instruction, and the first stands for both.
    fn assign_definitions(&mut self) {
        for inst in 0..self.insts.len() {
            for index in 0..self.insts[inst].defs {
                let first = *self.values[self.insts[inst].operands[index]].def.get_or_insert(inst);
                let shared = self.insts[first].operands.len().min(self.insts[inst].operands.len());
                for at in 0..if first == inst { 0 } else { shared } {
                    self.merge(self.insts[first].operands[at], self.insts[inst].operands[at]);
                }
            }
        }
    }

    fn value(&mut self, at: Place) -> Option<&mut Value> {
        let id = self.at(at)?;
        Some(&mut self.values[id])
    }

    fn register(&mut self, at: Place) -> Option<&mut Value> {
        let value = self.value(at)?;
        value.kind = Kind::Reg;
        Some(value)
    }

    fn literal(&mut self, at: Place, kind: Kind, number: Option<i64>) -> Option<()> {
        let value = self.value(at)?;
        if value.kind != Kind::Int {
            value.kind = kind;
        }
        value.number = number.or(value.number);
        Some(())
    }

    fn memory(&mut self, inst: Slot) -> &mut Memory {
        let memory = &mut self.insts[usize::from(inst.0)].memory;
        memory.checked = true;
        memory
    }

    fn constrain(&mut self, check: &Check) -> Option<()> {
        match *check {
            Check::Type { at, ty } => {
                let value = self.register(at)?;
                (value.ty, value.loose) = (Some(ty), false);
            }
            Check::Shape { at, ty } => {
                let value = self.register(at)?;
                value.loose |= value.ty.is_none();
                value.ty.get_or_insert(ty);
            }
            Check::Pointer { at, bits } => {
                let value = self.register(at)?;
                value.pointer = true;
                if bits != 0 && value.ty.is_none() {
                    (value.ty, value.loose) = (Some(Type::scalar(bits)), true);
                }
            }
            Check::Bank { at, bank } => self.register(at)?.bank = Some(bank),
            Check::Constant { at, value } | Check::BuildVectorOf { at, value } => {
                self.register(at)?.number = Some(value);
            }
            Check::IsReg { at }
            | Check::OneUse { at }
            | Check::Record { at }
            | Check::RecordThroughCopies { at } => _ = self.register(at)?,
            Check::NoUse { at } => self.register(at)?.unused = true,
            Check::Literal { at, value } => self.literal(at, Kind::Imm, Some(value))?,
            Check::IsImm { at } => self.literal(at, Kind::Imm, None)?,
            Check::IsBlock { at } => self.literal(at, Kind::Block, None)?,
            Check::Predicate { at, predicate } => {
                self.literal(at, Kind::Predicate, Some(predicate as i64))?;
            }
            Check::Intrinsic { at, intrinsic } => {
                self.literal(at, Kind::Intrinsic, Some(intrinsic.0 as i64))?;
            }
            Check::SameType { at, other } | Check::CanReplace { old: at, new: other } => {
                self.alike.push((self.at(at)?, self.at(other)?));
            }
            Check::Flags { inst, set, .. } => self.insts[usize::from(inst.0)].flags |= set,
            Check::MemorySize { inst, bits } => self.memory(inst).bits = Some(bits.into()),
            Check::MemoryFills { inst, at } | Check::MemoryNarrower { inst, at } => {
                let narrower = matches!(check, Check::MemoryNarrower { .. });
                self.memory(inst).against = Some((self.at(at)?, narrower));
            }
            Check::MemoryAlign { inst, bytes } => {
                let memory = self.memory(inst);
                memory.align = memory.align.max(bytes.into());
            }
            Check::Ordering { inst, allowed } => self.memory(inst).orderings.push(allowed),
            Check::SimpleMemory { inst } => _ = self.memory(inst),
            Check::AddressSpace { inst, ref spaces } => {
                self.memory(inst);
                for &id in &self.insts[usize::from(inst.0)].operands {
                    self.values[id].address_space = *spaces.first()?;
                }
            }
            Check::Expr { test, ref args } => {
                let inputs = args.iter().map(|&arg| self.input(arg)).collect::<Option<_>>()?;
                self.tests.push((test, inputs));
            }
            Check::Complex { at, .. } => self.value(at)?.hooked = true,
            Check::Hook { ref args, .. } => {
                for arg in args {
                    let seen = match *arg {
                        Arg::Inst { inst } => self.insts[usize::from(inst.0)].operands.clone(),
                        Arg::Operand { at } => vec![self.at(at)?],
                        Arg::Int { .. } | Arg::Type { .. } => continue,
                    };
                    seen.into_iter().for_each(|id| self.values[id].hooked = true);
                }
            }
            _ => {}
        }
        Some(())
    }

    fn input(&self, arg: Arg) -> Option<Input> {
        Some(match arg {
            Arg::Int { value } => Input::Number(value),
            Arg::Type { ty: TypeRef::Fixed { ty } } => Input::Width(ty.element_bits()),
            Arg::Operand { at }
            | Arg::Type { ty: TypeRef::Of { at } | TypeRef::ElementOf { at } } => {
                Input::Value(self.at(at)?)
            }
            Arg::Inst { .. } => return None,
        })
    }

    /// A register that no check puts in a bank goes in that of the class which the result gives it.
    fn prefer_banks(&mut self, target: &Target, action: &Action) {
        let classes_of = |opcode| {
            let operands = target.instr(opcode).map(|instr| &instr.signature.operands);
            operands.into_iter().flatten().map(|operand| operand.class)
        };
        let wanted: Vec<_> = match *action {
            Action::Constrain { at, class } => vec![(Some(at), Some(class))],
            Action::Mutate { opcode, .. } => {
                (0..=u8::MAX).map(|n| Some(Slot::ROOT.operand(n))).zip(classes_of(opcode)).collect()
            }
            Action::Build { opcode, ref operands, .. } => {
                // These yield any number of operands, so the positions after them are not known.
                let single =
                    |r: &&Render| !matches!(r, Render::Complex { .. } | Render::Custom { .. });
                let copied = operands.iter().take_while(single).map(|render| match *render {
                    Render::Copy { at } | Render::CopyOrZero { at, .. } => Some(at),
                    _ => None,
                });
                copied.zip(classes_of(opcode)).collect()
            }
            _ => return,
        };
        for (at, class) in wanted {
            if let Some((value, class)) = at.and_then(|at| self.value(at)).zip(class) {
                value.bank = value.bank.or(target.class_bank(class));
                if value.kind == Kind::Open {
                    value.kind = Kind::Reg;
                }
            }
        }
    }
}

/// The operands that a rule reads.
fn places(checks: &[Check], actions: &[Action]) -> Vec<Place> {
    let mut places = Vec::new();
    let of_args = |args: &[Arg]| -> Vec<Place> {
        let place = |arg: &Arg| if let Arg::Operand { at } = *arg { Some(at) } else { None };
        args.iter().filter_map(place).collect()
    };
    for check in checks {
        match *check {
            Check::SameOperand { at, other }
            | Check::SameThroughCopies { at, other }
            | Check::SameType { at, other } => places.extend([at, other]),
            Check::Expr { ref args, .. } | Check::Hook { ref args, .. } => {
                places.extend(of_args(args))
            }
            Check::Type { at, .. }
            | Check::Shape { at, .. }
            | Check::Bank { at, .. }
            | Check::Literal { at, .. }
            | Check::Constant { at, .. }
            | Check::Intrinsic { at, .. }
            | Check::Pointer { at, .. }
            | Check::Complex { at, .. }
            | Check::IsImm { at }
            | Check::IsReg { at }
            | Check::Record { at }
            | Check::RecordThroughCopies { at } => places.push(at),
            _ => {}
        }
    }
    for render in actions.iter().flat_map(Action::renders) {
        match *render {
            Render::Copy { at } | Render::CopySubReg { at, .. } | Render::ConstantAsImm { at } => {
                places.push(at);
            }
            Render::Expr { ref args, .. } | Render::Custom { ref args, .. } => {
                places.extend(of_args(args))
            }
            _ => {}
        }
    }
    places
}

/// The number of results, and what each operand must be.
pub(super) fn spell(
    target: &Target,
    opcode: Opcode,
    count: Option<usize>,
    least: usize,
    intrinsic: Option<usize>,
) -> Option<(usize, Vec<S>)> {
    let (mut defs, mut uses, more) = match Standard::of(opcode) {
        Some(Standard { results, inputs, .. }) => {
            (results.fixed.to_vec(), inputs.fixed.to_vec(), [results.rest, inputs.rest])
        }
        None => {
            let signature = &target.instr(opcode)?.signature;
            let defs = usize::from(signature.defs);
            let uses = signature.operands.len().saturating_sub(defs);
            (vec![S::Register; defs], vec![S::Register; uses], [None; 2])
        }
    };
    if more[0] == Some(S::Any) {
        defs = vec![S::Register; intrinsic.unwrap_or(0)];
    }
    let [repeats_def, repeats_use] = more.map(|rest| rest.is_some_and(|it| it != S::Any));
    let fixed = defs.len() + uses.len();
    let count = count.unwrap_or(least.max(fixed + usize::from(repeats_def || repeats_use)));
    let extra = count.checked_sub(fixed).filter(|_| count <= MAX_OPERANDS)?;
    let (list, repeats) = if repeats_def { (&mut defs, true) } else { (&mut uses, repeats_use) };
    let filler = list.last().copied().filter(|_| repeats).unwrap_or(S::Any);
    list.resize(list.len() + extra, filler);
    Some((defs.len(), [defs, uses].concat()))
}

fn kind(letter: S) -> Kind {
    match letter {
        S::Immediate => Kind::Imm,
        S::Integer => Kind::Int,
        S::Float => Kind::Float,
        S::Predicate => Kind::Predicate,
        S::Block => Kind::Block,
        S::Intrinsic => Kind::Intrinsic,
        S::Mask => Kind::Mask,
        S::Symbol => Kind::Symbol,
        S::Any => Kind::Open,
        _ => Kind::Reg,
    }
}
