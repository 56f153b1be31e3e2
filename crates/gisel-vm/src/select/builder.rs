//! Building selected instructions: class constraints, implicit operands and use counts.

use super::error::NO_CLASS;
use super::templates::OperandBuffer;
use super::uses::UseCounts;
use super::{Context, Linked, Observer};
use crate::link::Program;
use crate::{Inst, Ir, Memory, NewInst, Operand, Refusal, Reg, RegMerges, RegMode, SelectHost};
use alloc::{format, vec::Vec};
use core::ops::Deref;
use gisel_ir::{
    Class, Flags, Opcode, OperandKind, OperandSpec, Properties, RegFlags, Signature, Standard,
    SubReg,
};

/// What selection has made of a function so far, and the buffers for making more.
#[derive(Debug, Default)]
pub(super) struct Output {
    pub(super) uses: UseCounts,
    pub(super) merges: RegMerges,
    /// How many instructions have been built in this function.
    pub(super) built: u64,
    /// The operands of the instructions under way, innermost last.
    pub(super) operands: Vec<Operand>,
    pub(super) template_operands: OperandBuffer,
    pub(super) memory: Vec<Memory>,
    pub(super) temps: Vec<Reg>,
    /// The registers that the rule under way has defined, other than by a template.
    pub(super) defined: Vec<Reg>,
    /// Matched registers whose class conflicts with the rule's, and the copies that stand for them.
    pub(super) stand_ins: Vec<(Reg, Reg)>,
    /// Copies to build once their source is defined: result, source.
    pub(super) late_copies: Vec<(Reg, Reg)>,
}

impl Output {
    pub(super) fn begin(&mut self, ir: &impl Ir, program: &Program) {
        self.uses.begin(ir, program);
        self.merges.clear();
        self.built = 0;
        self.defined.clear();
        self.stand_ins.clear();
        self.late_copies.clear();
    }
}

/// An instruction whose operands are at the end of [`Output::operands`].
#[derive(Clone, Copy)]
pub(super) struct Draft<'a> {
    pub(super) opcode: Opcode,
    /// Where its operands start.
    pub(super) first: usize,
    /// How many are results, besides those that the opcode or their own flags make so.
    pub(super) defs: usize,
    pub(super) flags: Flags,
    pub(super) memory: &'a [Memory],
    /// A bit for each implicit result that nothing reads.
    pub(super) dead: u32,
    /// Whether the instruction completes the root's replacement.
    pub(super) last: bool,
}

impl Draft<'_> {
    #[inline]
    pub(super) fn new(opcode: Opcode, first: usize) -> Self {
        Draft { opcode, first, defs: 0, flags: Flags::NONE, memory: &[], dead: 0, last: false }
    }
}

/// Builds the instructions that replace the root, for an action hook.
///
/// Instructions come out in the order in which they are built. Together they must define each
/// result of the root that is used. It dereferences to the host, for reading.
pub struct Builder<'a, H> {
    pub(super) host: &'a mut H,
    pub(super) linked: &'a Linked,
    pub(super) output: &'a mut Output,
    pub(super) observer: Option<&'a mut dyn Observer<H>>,
    pub(super) root: Inst,
    /// Whether the root is gone.
    pub(super) replaced: bool,
}

impl<H> Deref for Builder<'_, H> {
    type Target = H;

    #[inline]
    fn deref(&self) -> &H {
        self.host
    }
}

impl<H: SelectHost> Builder<'_, H> {
    /// The root, the target, the features and use counts.
    #[inline]
    pub fn context(&self) -> Context<'_, H> {
        Context { host: self.host, linked: self.linked, uses: &self.output.uses, root: self.root }
    }

    /// The host, for what lies around the instructions, such as an [`Environment`](crate::Environment).
    /// Instructions must be made by [`Builder::build`], which keeps the use counts.
    pub fn host_mut(&mut self) -> &mut H {
        self.host
    }

    /// Makes a virtual register.
    #[inline]
    pub fn temp(&mut self, class: Class) -> Reg {
        self.host.new_reg(self.linked.classes.allocatable(class).unwrap_or(class))
    }

    /// Narrows `reg` to `class`. Returns false, and changes nothing, if its class or bank conflicts.
    #[inline]
    pub fn constrain(&mut self, reg: Reg, class: Class) -> bool {
        self.linked.classes.constrain(self.host, reg, class)
    }

    /// A register of `class` with the value of `reg`: itself if it can be narrowed, else a copy.
    pub fn in_class(&mut self, reg: Reg, class: Class) -> Result<Reg, Refusal> {
        if self.constrain(reg, class) {
            return Ok(reg);
        }
        let copy = self.temp(class);
        self.copy(copy, reg, false)?;
        Ok(copy)
    }

    /// Builds an instruction from its explicit operands, results first.
    ///
    /// The opcode's description says which operands are results and what class each register needs,
    /// and supplies the implicit operands. A copy is added where a class conflicts.
    #[inline]
    pub fn build(&mut self, opcode: Opcode, operands: &[Operand]) -> Result<(), Refusal> {
        self.build_inst(&NewInst::new(opcode, operands))
    }

    /// As [`Builder::build`], with flags and memory accesses.
    pub fn build_inst(&mut self, new: &NewInst<'_>) -> Result<(), Refusal> {
        let first = self.output.operands.len();
        self.output.operands.extend_from_slice(new.operands);
        self.emit(Draft { flags: new.flags, memory: new.memory, ..Draft::new(new.opcode, first) })
    }

    /// Builds an instruction whose one result is a new register of `class`, and returns that.
    pub fn compute(
        &mut self,
        opcode: Opcode,
        class: Class,
        inputs: &[Operand],
    ) -> Result<Reg, Refusal> {
        let (first, result) = (self.output.operands.len(), self.temp(class));
        self.output.operands.push(Operand::def(result));
        self.output.operands.extend_from_slice(inputs);
        self.emit(Draft::new(opcode, first)).map(|()| result)
    }

    pub(super) fn copy(
        &mut self,
        result: Reg,
        source: impl Into<Operand>,
        last: bool,
    ) -> Result<(), Refusal> {
        let first = self.output.operands.len();
        self.output.operands.extend([Operand::def(result), source.into()]);
        self.emit(Draft { last, ..Draft::new(Opcode::COPY, first) })
    }

    /// Completes a draft, hands it to the host, and drops its operands.
    pub(super) fn emit(&mut self, mut draft: Draft<'_>) -> Result<(), Refusal> {
        let linked = self.linked;
        let late = self.output.late_copies.len();
        match linked.program.table().target().instr(draft.opcode) {
            Some(instr) => {
                self.fit_signature(&draft, &instr.signature)?;
                let raises = |properties: Properties| {
                    properties.contains(Properties::MAY_RAISE_FP_EXCEPTION)
                };
                if raises(instr.properties)
                    && !raises(linked.program.root(self.host.opcode(self.root)).properties)
                {
                    draft.flags |= Flags::NO_FP_EXCEPT;
                }
            }
            None => self.fit_standard(&draft)?,
        }
        let output = &mut *self.output;
        let operands = &output.operands[draft.first..];
        let new =
            NewInst::new(draft.opcode, operands).with_flags(draft.flags).with_memory(draft.memory);
        output.built += 1;
        let last = draft.last && output.late_copies.is_empty();
        self.replaced = hand_over(self.host, &mut self.observer, self.root, &new, last);
        output.operands.truncate(draft.first);
        self.flush_copies(late)
    }

    /// Builds the late copies from `first` on.
    #[inline]
    pub(super) fn flush_copies(&mut self, first: usize) -> Result<(), Refusal> {
        while self.output.late_copies.len() > first
            && let Some((result, source)) = self.output.late_copies.pop()
        {
            self.copy(result, source, false)?;
        }
        Ok(())
    }

    fn fit_signature(&mut self, draft: &Draft<'_>, signature: &Signature) -> Result<(), Refusal> {
        let count = self.output.operands.len() - draft.first;
        if count != signature.operands.len() {
            self.check_extra_operands(draft, signature)?;
        }
        let kinds = self.linked.program.table().target().operand_kinds(draft.opcode);
        self.check_kinds(draft, kinds.iter().copied())?;
        let defs = draft.defs.max(signature.defs.into());
        for index in 0..count {
            let desc = signature.operands.get(index);
            let mut def = RegFlags::NONE;
            if index < defs {
                let early = desc.is_some_and(|desc| desc.early_clobber);
                def = if early { RegFlags::DEF | RegFlags::EARLY_CLOBBER } else { RegFlags::DEF };
            }
            self.fit_operand(draft.first + index, def, desc.and_then(|desc| desc.class))?;
        }
        self.output.operands.extend(implicit_operands(signature, draft.dead));
        Ok(())
    }

    /// Refuses a register in the place of an immediate, and the reverse. Whatever a template does
    /// not vouch for comes through here, the work of hooks included.
    #[inline]
    fn check_kinds(
        &self,
        draft: &Draft<'_>,
        kinds: impl Iterator<Item = OperandKind>,
    ) -> Result<(), Refusal> {
        let operands = self.output.operands[draft.first..].iter().zip(kinds);
        match operands.enumerate().find(|&(_, (operand, kind))| !operand.is_of(kind)) {
            Some((index, (_, kind))) => Err(self.wrong_kind(draft.opcode, index, kind)),
            None => Ok(()),
        }
    }

    #[cold]
    fn wrong_kind(&self, opcode: Opcode, index: usize, wanted: OperandKind) -> Refusal {
        let name = self.context().target().opcode_name(opcode).unwrap_or_default();
        let (wanted, given) = match wanted {
            OperandKind::Register => ("a register", "something else"),
            _ => ("an immediate", "a register"),
        };
        format!("operand {index} of {name} takes {wanted}, and the rule gives it {given}").into()
    }

    #[cold]
    fn check_extra_operands(
        &self,
        draft: &Draft<'_>,
        signature: &Signature,
    ) -> Result<(), Refusal> {
        let given =
            self.output.operands[draft.first..].iter().filter(|it| !it.is_implicit()).count();
        let wanted = signature.operands.len();
        if given == wanted || given > wanted && signature.variadic {
            return Ok(());
        }
        let name = self.context().target().opcode_name(draft.opcode).unwrap_or_default();
        Err(format!("{name} takes {wanted} operands, and the rule gives it {given}").into())
    }

    fn fit_standard(&mut self, draft: &Draft<'_>) -> Result<(), Refusal> {
        let standard =
            Standard::of(draft.opcode).ok_or("a hook built an opcode that the target lacks")?;
        if standard.properties.contains(Properties::GENERIC) {
            return Err(format!("the rule builds {}, which is generic", standard.name).into());
        }
        let defs = draft.defs.max(usize::from(standard.results.fixed == [OperandSpec::Register]));
        self.check_kinds(draft, (0..).map(|at| Standard::operand_kind(draft.opcode, defs, at)))?;
        for at in draft.first..self.output.operands.len() {
            self.fit_operand(
                at,
                if at - draft.first < defs { RegFlags::DEF } else { RegFlags::NONE },
                None,
            )?;
        }
        if draft.opcode == Opcode::COPY {
            self.output.merges.note_copy(&self.output.operands[draft.first..]);
        }
        Ok(())
    }

    /// Adds `flags` to a register operand, gives it a class, and counts it if it is a use.
    #[inline]
    fn fit_operand(
        &mut self,
        at: usize,
        flags: RegFlags,
        class: Option<Class>,
    ) -> Result<(), Refusal> {
        let (mut reg, mode) = match &mut self.output.operands[at] {
            Operand::Reg(reg, mode) => {
                mode.flags |= flags;
                (*reg, *mode)
            }
            Operand::PhysReg(_, mode) => {
                mode.flags |= flags;
                return Ok(());
            }
            _ if flags.is_empty() => return Ok(()),
            _ => return Err("the rule gives an instruction a result that is no register".into()),
        };
        if reg.index() >= self.host.num_regs() {
            return Err("a hook gave a register that does not exist".into());
        }
        if mode.is_def() {
            self.output.defined.push(reg);
        }
        match class {
            Some(class) if mode.sub == SubReg::NONE => {
                if !self.constrain(reg, class) {
                    reg = self.bridge(at, reg, mode, class)?;
                }
            }
            // An input gets its class when its definition is selected.
            _ if !mode.is_def() && self.host.def(reg).is_some() => {}
            _ => self.linked.classes.settle(self.host, reg).then_some(()).ok_or(NO_CLASS)?,
        }
        self.output.uses.add(reg, (!mode.is_def()).into());
        Ok(())
    }

    /// Puts a new register of `class` in the place of one that cannot have it, joined by a copy.
    #[cold]
    fn bridge(&mut self, at: usize, reg: Reg, mode: RegMode, class: Class) -> Result<Reg, Refusal> {
        let bridge = self.temp(class);
        if mode.is_def() {
            self.output.late_copies.push((reg, bridge));
        } else {
            self.copy(bridge, reg, false)?;
        }
        let flags = mode.flags.without(RegFlags::DEAD);
        self.output.operands[at] = Operand::Reg(bridge, mode.with_flags(flags));
        Ok(bridge)
    }

    /// Whether a result of the root is in use, and the rule has not defined it.
    pub(super) fn lacks_a_result(&self) -> bool {
        let results = self.host.operands(self.root).take_while(|operand| operand.is_def());
        let Output { uses, defined, .. } = &*self.output;
        results.filter_map(Operand::reg).any(|reg| uses.is_needed(reg) && !defined.contains(&reg))
    }

    /// Removes the root, unless the last instruction took its place.
    #[inline]
    pub(super) fn retire(&mut self) {
        if !self.replaced {
            self.host.remove(self.root);
        }
    }
}

/// The implicit operands of an opcode. `dead` has a bit for each result that nothing reads.
pub(super) fn implicit_operands(signature: &Signature, dead: u32) -> impl Iterator<Item = Operand> {
    let operand =
        |reg, flags| Operand::PhysReg(reg, RegMode::new(RegFlags::IMPLICIT | flags, SubReg::NONE));
    let def = move |(at, &reg)| match dead.checked_shr(at).unwrap_or(0) & 1 {
        0 => operand(reg, RegFlags::DEF),
        _ => operand(reg, RegFlags::DEF | RegFlags::DEAD),
    };
    let uses = signature.implicit_uses.iter().map(move |&reg| operand(reg, RegFlags::NONE));
    (0..).zip(&signature.implicit_defs).map(def).chain(uses)
}

/// Gives the host an instruction, in the root's place if it is the `last`. Returns `last`.
#[inline(always)]
pub(super) fn hand_over<H: SelectHost>(
    host: &mut H,
    observer: &mut Option<&mut dyn Observer<H>>,
    root: Inst,
    new: &NewInst<'_>,
    last: bool,
) -> bool {
    if let Some(observer) = observer {
        observer.building(host, new);
    }
    if last {
        host.replace(root, new);
    } else {
        host.insert(root, new);
    }
    last
}
