//! Makes the templates of a program.

use super::{Blank, Form, MAX_OPERANDS, Source, Template, Templates};
use crate::Operand;
use crate::link::{Leaf, Program};
use crate::select::builder::implicit_operands;
use crate::select::classes::Classes;
use crate::state::fixed_operand;
use gisel_bytecode::internal::{Action, OperandDesc, Place, Render, Slot, Standard};
use gisel_bytecode::{Flags, Properties, RegFlags, SubReg};

/// Gives each leaf one template that does all of it, or else an entry for each action.
pub(in crate::select) fn prepare(program: &mut Program, classes: &Classes) -> Templates {
    let mut leaves = core::mem::take(&mut program.leaves);
    let mut preparer = Preparer { program, classes, templates: Templates::default() };
    for leaf in &mut leaves {
        let actions = &*leaf.commit.template;
        let constraints =
            actions.iter().take_while(|action| matches!(action, Action::Constrain { .. })).count();
        if constraints + 1 == actions.len() && leaf.folds.is_empty() {
            leaf.whole = preparer.template(leaf, constraints, &actions[..constraints]);
        }
        leaf.first_step = preparer.templates.steps.len() as u32;
        for at in 0..actions.len() {
            let step = if leaf.whole.is_some() { None } else { preparer.template(leaf, at, &[]) };
            preparer.templates.steps.push(step);
        }
    }
    let mut templates = preparer.templates;
    templates.operands.extend(Form::default().0);
    program.leaves = leaves;
    templates
}

struct Preparer<'a> {
    program: &'a Program,
    classes: &'a Classes,
    templates: Templates,
}

impl Preparer<'_> {
    /// The template for one action, which also does the `constraints` before it.
    fn template(&mut self, leaf: &Leaf, action: usize, constraints: &[Action]) -> Option<Template> {
        let (operands, blanks) = (self.templates.operands.len(), self.templates.blanks.len());
        let template =
            self.build(leaf, action).filter(|_| self.constrain(blanks, constraints).is_some());
        if template.is_none() {
            self.templates.operands.truncate(operands);
            self.templates.blanks.truncate(blanks);
        }
        template
    }

    fn build(&mut self, leaf: &Leaf, at: usize) -> Option<Template> {
        let (program, action) = (self.program, &leaf.commit.template[at]);
        let opcode = leaf.commit.resolve(action.opcode()?);
        let signature = program.table().target().instr(opcode).map(|instr| &*instr.signature);
        let (descs, own_defs) = match signature {
            Some(signature) => (&*signature.operands, signature.defs),
            None => (
                &[][..],
                Standard::of(opcode).filter(|standard| standard.shape.defs == b"r").map(|_| 1)?,
            ),
        };
        let of_root = program.root(leaf.root?).properties;
        let mut template = Template {
            opcode,
            count: 0,
            blank_count: 0,
            first_operand: self.templates.operands.len() as u32,
            first_blank: self.templates.blanks.len() as u32,
            root_operands: None,
            memory: None,
            flags_of: Slot::ROOT,
            keep: Flags::ALL,
            set: Flags::NONE,
        };
        let (defs, dead) = match *action {
            Action::Build {
                defs, ref operands, dead, ref memory, ref flags_of, keep, set, ..
            } => {
                (template.keep, template.set, template.memory) =
                    (keep, set, memory.first().copied());
                match flags_of[..] {
                    [] => template.keep = Flags::NONE,
                    [Slot::ROOT] => {}
                    [Slot::ROOT, other] | [other, Slot::ROOT] => template.flags_of = other,
                    _ => return None,
                }
                (memory.len() <= 1 && operands.len() <= MAX_OPERANDS).then_some(())?;
                for (index, render) in (0..).zip(operands) {
                    self.operand(
                        leaf,
                        &template,
                        Source::Computed(at.try_into().ok()?, index),
                        render,
                    )?;
                }
                (defs.max(own_defs), dead)
            }
            Action::Mutate { dead, .. } => {
                let count = signature?.operands.len().min(MAX_OPERANDS + 1) as u8;
                let accesses = of_root.intersects(Properties::MAY_LOAD | Properties::MAY_STORE);
                (template.root_operands, template.memory) =
                    (Some(count), accesses.then_some(Slot::ROOT));
                (0..count).for_each(|at| {
                    self.blank(&template, Source::Matched, Slot::ROOT.operand(at), RegFlags::NONE)
                });
                (own_defs, dead)
            }
            _ => return None,
        };

        let count = self.templates.operands.len() - template.first_operand as usize;
        signature.is_none_or(|signature| signature.operands.len() == count).then_some(())?;
        self.describe(&template, defs.into(), descs)?;
        let Templates { operands, blanks, .. } = &mut self.templates;
        operands
            .extend(signature.into_iter().flat_map(|signature| implicit_operands(signature, dead)));
        let count = operands.len() - template.first_operand as usize;
        template.count = (count <= MAX_OPERANDS).then_some(count as u8)?;
        template.blank_count = (blanks.len() - template.first_blank as usize) as u8;

        let raises = Properties::MAY_RAISE_FP_EXCEPTION;
        if program.root(opcode).properties.contains(raises) && !of_root.contains(raises) {
            template.set |= Flags::NO_FP_EXCEPT;
        }
        Some(template)
    }

    fn operand(
        &mut self,
        leaf: &Leaf,
        template: &Template,
        computed: Source,
        render: &Render,
    ) -> Option<()> {
        let mut blank = |source, at| self.blank(template, source, at, RegFlags::NONE);
        match *render {
            Render::Copy { at } => blank(Source::Matched, at),
            Render::ConstantAsImm { at } => blank(Source::Value, at),
            Render::CopyOrZero { at, zero } => blank(Source::MatchedOrZero(zero), at),
            Render::ComplexOperand { slot, index, sub: SubReg::NONE } => {
                blank(Source::Yielded(slot, index, 0), NOWHERE)
            }
            Render::Complex { slot } => {
                let count = leaf
                    .yields
                    .get(usize::from(slot.0))
                    .copied()
                    .flatten()
                    .filter(|&count| count != 0)?;
                (0..count).for_each(|index| blank(Source::Yielded(slot, index, count), NOWHERE));
            }
            Render::Expr { .. } | Render::CopyWithFlags { .. } | Render::Int { .. } => {
                blank(computed, NOWHERE)
            }
            Render::Temp { temp, sub: SubReg::NONE, flags } => {
                self.blank(template, Source::Temp(temp), NOWHERE, flags)
            }
            _ => self.templates.operands.push(fixed_operand(render)?),
        }
        Some(())
    }

    fn blank(&mut self, template: &Template, source: Source, at: Place, flags: RegFlags) {
        let to = (self.templates.operands.len() - template.first_operand as usize) as u8;
        self.templates.blanks.push(Blank { source, at, to, flags, home: None });
        self.templates.operands.push(Operand::Imm(0));
    }

    /// Marks the results, and notes the class that each blank needs.
    fn describe(&mut self, template: &Template, defs: usize, descs: &[OperandDesc]) -> Option<()> {
        let def_flags = |at: usize| match descs.get(at) {
            _ if at >= defs => RegFlags::NONE,
            Some(OperandDesc { early_clobber: true, .. }) => {
                RegFlags::DEF | RegFlags::EARLY_CLOBBER
            }
            _ => RegFlags::DEF,
        };
        let blanks = &mut self.templates.blanks[template.first_blank as usize..];
        for blank in &mut *blanks {
            blank.flags |= def_flags(blank.to.into());
            (blank.source != Source::Value || blank.flags.is_empty()).then_some(())?;
            if let Some(class) = descs.get(usize::from(blank.to)).and_then(|desc| desc.class) {
                blank.home = Some(self.classes.home(class)?);
            }
        }
        for (at, operand) in self.templates.operands[template.first_operand as usize..]
            .iter_mut()
            .enumerate()
            .take(defs)
        {
            match operand {
                Operand::PhysReg(_, mode) => mode.flags |= def_flags(at),
                _ => blanks.iter().any(|blank| usize::from(blank.to) == at).then_some(())?,
            }
        }
        Some(())
    }

    /// Moves each constraint into the blank for its operand, which must have no other class.
    fn constrain(&mut self, first_blank: usize, constraints: &[Action]) -> Option<()> {
        constraints.iter().try_for_each(|constraint| {
            let Action::Constrain { at, class } = *constraint else { return None };
            let mut blanks = self.templates.blanks[first_blank..].iter_mut();
            let blank = blanks.find(|blank| (blank.source, blank.at) == (Source::Matched, at))?;
            let home = self.classes.home(class)?;
            (*blank.home.get_or_insert(home) == home).then_some(())
        })
    }
}

/// The place of a blank that reads none.
const NOWHERE: Place = Slot::ROOT.operand(u8::MAX);
