//! Runs a convention's steps, to find how each value is passed.

use super::{ArgFlags, CallError, Change, Choice, Convention, Parameter, Signature};
use super::{Step, Units, ValueType};
use crate::{Kind, Opcode, PhysReg, Type};
use alloc::{boxed::Box, vec::Vec};

/// The way of one value from a caller to a callee, or back.
#[derive(Clone, Debug)]
pub(super) enum Passing {
    Reg(PhysReg),
    /// So many bytes into the arguments on the stack.
    Stack(u64),
    /// The object that it points to is copied there.
    Copied(u64),
    /// It is copied to the sender's frame, and the address is passed.
    Indirect(Box<Passing>),
    /// It becomes another type by an extension or by `G_BITCAST`.
    Cast(Opcode, Type, Box<Passing>),
    NanBox(Type, Box<Passing>),
    /// Its parts have this type.
    Split(Type, Vec<Passing>),
}

impl Passing {
    pub(super) fn is_in_registers(&self) -> bool {
        match self {
            Passing::Reg(_) => true,
            Passing::Cast(_, _, rest) | Passing::NanBox(_, rest) => rest.is_in_registers(),
            Passing::Split(_, parts) => parts.iter().all(Passing::is_in_registers),
            Passing::Stack(_) | Passing::Copied(_) | Passing::Indirect(_) => false,
        }
    }
}

/// How all the values of a signature are passed.
#[derive(Clone, Debug)]
pub(super) struct Layout {
    pub(super) parameters: Vec<Passing>,
    /// If the results go through memory, their address, which comes before the parameters.
    pub(super) result_address: Option<Passing>,
    pub(super) results: Vec<Passing>,
    /// What the parameters use up.
    pub(super) used: Units,
    pub(super) stack_bytes: u64,
    /// The greatest alignment among those bytes.
    pub(super) stack_align: u64,
}

impl Layout {
    pub(super) fn new(
        convention: &Convention,
        signature: &Signature,
        pointer: Type,
    ) -> Result<Layout, CallError> {
        let variadic = signature.named.map_or(ArgFlags::NONE, |_| ArgFlags::VARIADIC);
        let is_foreign = |it: &&Parameter| it.flags.contains(ArgFlags::FOREIGN);
        for &result in signature
            .results
            .iter()
            .filter(is_foreign)
            .filter(|it| it.ty.is_vector() || it.ty.bits() > 128)
        {
            Assigner::new(&convention.results, pointer).assign(result)?;
        }
        let mut assigner = Assigner::new(&convention.results, pointer);
        let results = signature.results.iter().map(|&it| assigner.assign(it.with_flags(variadic)));
        let results = results.map(|it| it.ok().filter(Passing::is_in_registers));
        let results: Option<Vec<_>> = results.collect();

        let mut assigner = Assigner::new(&convention.arguments, pointer);
        let address = Parameter::struct_return(pointer).with_flags(variadic);
        let result_address = results.is_none().then(|| assigner.assign(address)).transpose()?;
        let parameters = signature.parameters.iter().enumerate().map(|(at, parameter)| {
            let is_unnamed = signature.named.is_some_and(|named| at >= named);
            let unnamed = if is_unnamed { ArgFlags::UNNAMED } else { ArgFlags::NONE };
            assigner.assign(parameter.with_flags(variadic | unnamed))
        });
        let parameters = parameters.collect::<Result<_, _>>()?;
        let Assigner { used, stack_bytes, stack_align, .. } = assigner;
        let results = results.unwrap_or_default();
        Ok(Layout { parameters, result_address, results, used, stack_bytes, stack_align })
    }
}

pub(super) fn bytes(ty: Type) -> u64 {
    1 << ty.natural_align_log2()
}

pub(super) struct Assigner<'a> {
    steps: &'a [Step],
    pointer: Type,
    pub(super) used: Units,
    pub(super) stack_bytes: u64,
    stack_align: u64,
    /// How many more values follow the last one to the stack, as `GIKeepTogether` has decided.
    followers: u32,
    /// Whether the value is a part of one, which is not split again.
    is_part: bool,
}

impl<'a> Assigner<'a> {
    pub(super) fn new(steps: &'a [Step], pointer: Type) -> Assigner<'a> {
        Assigner {
            steps,
            pointer,
            used: 0,
            stack_bytes: 0,
            stack_align: 1,
            followers: 0,
            is_part: false,
        }
    }

    /// An integer of an odd width first grows to a power of two, and a boolean to a byte.
    pub(super) fn assign(&mut self, mut value: Parameter) -> Result<Passing, CallError> {
        let ty = value.ty;
        if ty.is_scalable() || ty.bits() == 0 || bytes(ty) * 8 > Type::MAX_BITS.into() {
            return Err(CallError::NoPlace(ty));
        }
        if value.flags.contains(ArgFlags::FOREIGN) && ty.is_scalar() && ty.bits() > 128 {
            return Err(CallError::NoPlace(ty));
        }
        value.flags.set(ArgFlags::POINTER, ty.is_pointer());
        if self.followers > 0 {
            self.followers -= 1;
            return Ok(Passing::Stack(self.allocate(bytes(ty), bytes(ty))));
        }
        let passing = match ty.is_scalar() && !ty.kind().is_float() {
            true => self.round_up(value, 0),
            false => self.run(value, 0),
        };
        passing.ok_or(CallError::NoPlace(ty))
    }

    fn round_up(&mut self, value: Parameter, from: usize) -> Option<Passing> {
        let whole = Type::integer(bytes(value.ty) as u32 * 8);
        let opcode = match extension(value.flags) {
            _ if value.ty.bits() == whole.bits() => return self.run(value, from),
            Opcode::G_ANYEXT if value.ty.bits() == 1 => Opcode::G_ZEXT,
            opcode => opcode,
        };
        let rest = self.run(Parameter { ty: whole, ..value }, from)?;
        Some(Passing::Cast(opcode, whole, Box::new(rest)))
    }

    fn run(&mut self, value: Parameter, mut at: usize) -> Option<Passing> {
        let (all, ty) = (self.steps, value.ty);
        let own = |stated: u32, own: u64| if stated == 0 { own } else { stated.into() };
        loop {
            let step = all.get(at)?;
            at += 1;
            let mut guard = |holds: bool, steps: u32| at += if holds { 0 } else { steps as usize };
            match *step {
                Step::IfType { ref types, steps } => guard(types.contains(&ty.into()), steps),
                Step::IfWiderThan { bits, steps } => guard(ty.bits() > bits.into(), steps),
                Step::IfFlag { flag, holds, steps } => {
                    guard(value.flags.contains(flag) == holds, steps)
                }
                Step::ChangeType { change: Change::Split, .. } if self.is_part => {}
                Step::ChangeType { change, to } if applies(change, ty, to) => {
                    return self.change(value, change, to.into(), at);
                }
                Step::ChangeType { .. } => {}
                Step::AssignToReg { ref regs } => {
                    if let Some(&Choice { reg, units, shadows }) = self.free(regs).next() {
                        self.used |= units | shadows;
                        return Some(Passing::Reg(reg));
                    }
                }
                Step::AssignToStack { size, align, shadows } => {
                    self.used |= shadows;
                    let size = own(size, 0).max(bytes(ty));
                    return Some(Passing::Stack(self.allocate(size, own(align, bytes(ty)))));
                }
                Step::PassByValue { size, align } => {
                    let (align, (object, align_log2)) = (own(align, 1), value.object);
                    let size = object.max(size.into()).next_multiple_of(align);
                    return Some(Passing::Copied(self.allocate(size, align.max(1 << align_log2))));
                }
                Step::KeepTogether { ref regs, align, shadows } => {
                    if self.free(regs).count() < value.members as usize {
                        (self.used, self.followers) = (self.used | shadows, value.members - 1);
                        let align = own(align, bytes(ty));
                        return Some(Passing::Stack(self.allocate(bytes(ty), align)));
                    }
                }
            }
        }
    }

    /// `next` is the step that sees the new type.
    fn change(
        &mut self,
        value: Parameter,
        change: Change,
        to: Type,
        next: usize,
    ) -> Option<Passing> {
        let changed = Parameter { ty: to, ..value };
        let opcode = match (change, extension(value.flags)) {
            (Change::SignExtend, _) if value.flags.contains(ArgFlags::UNSIGNED) => Opcode::G_SEXT,
            (Change::Promote | Change::SignExtend, opcode) => opcode,
            (Change::NanBox, _) => {
                return Some(Passing::NanBox(to, self.run(changed, next)?.into()));
            }
            (Change::BitConvert, _) if to.bits() == 0 => {
                (!(value.ty.is_vector() && value.flags.contains(ArgFlags::FOREIGN)))
                    .then_some(())?;
                let ty = Type::integer(value.ty.bits() as u32);
                let rest = self.round_up(Parameter { ty, ..value }, next)?;
                return Some(Passing::Cast(Opcode::G_BITCAST, ty, rest.into()));
            }
            (Change::BitConvert, _) => Opcode::G_BITCAST,
            (Change::Indirect, _)
                if value.ty.is_vector() && value.flags.contains(ArgFlags::FOREIGN) =>
            {
                return None;
            }
            (Change::Indirect, _) => {
                let kept = value.flags & (ArgFlags::VARIADIC | ArgFlags::UNNAMED);
                let address = Parameter::new(self.pointer).with_flags(kept | ArgFlags::POINTER);
                return Some(Passing::Indirect(self.run(address, next)?.into()));
            }
            (Change::Split, _) => {
                let count = (value.ty.bits() / to.bits()) as u32;
                let first = Parameter { members: count * value.members.max(1), ..changed };
                let others = (1..count).map(|_| Parameter { members: 0, ..changed });
                let parts = [first.with_flags(ArgFlags::SPLIT)].into_iter().chain(others);
                self.is_part = true;
                let parts = parts.map(|part| self.assign(part).ok()).collect::<Option<_>>();
                self.is_part = false;
                return Some(Passing::Split(to, parts?));
            }
        };
        Some(Passing::Cast(opcode, to, self.run(changed, next)?.into()))
    }

    fn free<'b>(&self, regs: &'b [Choice]) -> impl Iterator<Item = &'b Choice> + use<'b> {
        let used = self.used;
        regs.iter().filter(move |choice| choice.units & used == 0)
    }

    fn allocate(&mut self, size: u64, align: u64) -> u64 {
        let offset = self.stack_bytes.next_multiple_of(align);
        (self.stack_bytes, self.stack_align) = (offset + size, self.stack_align.max(align));
        offset
    }
}

/// Whether a change of `ty` makes sense and makes a difference. One that does not is passed over.
fn applies(change: Change, ty: Type, to: ValueType) -> bool {
    let (bits, new_bits) = (ty.bits(), to.shape.bits());
    let is_integer =
        ty.is_pointer() || (ty.is_scalar() && matches!(ty.kind(), Kind::Any | Kind::Integer));
    match change {
        Change::Promote if ty.is_vector() => {
            to.shape.is_vector() && ty.element_bits() == to.shape.element_bits() && bits < new_bits
        }
        Change::Promote | Change::SignExtend | Change::NanBox => {
            !ty.is_vector() && to.shape.is_scalar() && bits < new_bits
        }
        Change::BitConvert if new_bits == 0 => !is_integer,
        Change::BitConvert => bits == new_bits && ValueType::from(ty) != to,
        Change::Indirect => true,
        Change::Split => {
            bits > new_bits && new_bits >= 8 && new_bits.is_power_of_two() && bits % new_bits == 0
        }
    }
}

fn extension(flags: ArgFlags) -> Opcode {
    match (flags.contains(ArgFlags::SIGN_EXTEND), flags.contains(ArgFlags::ZERO_EXTEND)) {
        (true, _) => Opcode::G_SEXT,
        (_, true) => Opcode::G_ZEXT,
        _ => Opcode::G_ANYEXT,
    }
}
