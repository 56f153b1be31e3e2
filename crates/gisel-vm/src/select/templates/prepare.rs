//! Makes the templates of a program.

use super::{
    Layout, MAX_OPERANDS, MAX_STEPS, OperandTemplate, Plan, Script, Source, Step, Template,
    Templates,
};
use crate::link::{Leaf, Program};
use crate::select::builder::implicit_operands;
use crate::select::classes::Classes;
use crate::state::fixed_operand;
use crate::{Operand, memo};
use arrayvec::ArrayVec;
use core::ptr;
use gisel_bytecode::{Action, Arg, Binary, Form, Node, Place, Render, Slot};
use gisel_ir::{
    Flags, Opcode, OperandDesc, OperandKind, OperandSpec, Properties, RegFlags, Signature,
    Standard, SubReg,
};

/// How many of the first fixed operands, and of the latest, are searched for an equal one.
const SHARED: usize = 16;

/// How many templates are remembered, for rules that differ only in the opcode that they build.
const REMEMBERED: usize = 256;

impl Templates {
    /// Gives each new leaf one template that does all its actions, or else a step for each action.
    pub(in crate::select) fn prepare(&mut self, program: &Program, classes: &Classes) {
        let leaves = &program.leaves[self.plans.len()..];
        self.plans.reserve(leaves.len());
        // Growing would copy them. Room that is never touched costs nothing.
        self.parts.reserve(leaves.len());
        self.made.resize(REMEMBERED.min(program.table().rule_count() + 1), None);
        let mut preparer =
            Preparer { program, classes, templates: self, operands: ArrayVec::new() };
        for leaf in leaves {
            let actions = &*leaf.commit.template;
            let constraints = actions
                .iter()
                .take_while(|action| matches!(action, Action::Constrain { .. }))
                .count();
            let single = constraints + 1 == actions.len() && leaf.folds.is_empty();
            if !single || preparer.add(leaf, constraints, true).is_none() {
                let script = preparer.script(leaf);
                preparer.templates.plans.push(Plan::Steps(script));
            }
        }
    }
}

/// All that a template depends on, but for its opcode. Actions, signatures and operand kinds are
/// shared within a table, so their addresses stand for them.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Recipe {
    action: usize,
    /// The address of the signature, or the number of a standard opcode, which has none.
    signature: usize,
    operand_kinds: usize,
    properties: Properties,
    of_root: Properties,
    /// The root's operand that is a block.
    block: Option<u8>,
    yields: [Option<u8>; 2],
    whole: bool,
}

struct Preparer<'a> {
    program: &'a Program,
    classes: &'a Classes,
    templates: &'a mut Templates,
    /// The operands of the template under way.
    operands: ArrayVec<OperandTemplate, MAX_OPERANDS>,
}

impl Preparer<'_> {
    fn script(&mut self, leaf: &Leaf) -> Script {
        let actions = &*leaf.commit.template;
        let count = if actions.len() <= MAX_STEPS { actions.len() } else { 0 };
        let mut steps = [Step::Other; MAX_STEPS];
        for (at, action) in actions[..count].iter().enumerate() {
            steps[at] = match *action {
                Action::MakeTemp { class: Some(class), .. } => {
                    Step::Temp(self.classes.allocatable(class).unwrap_or(class))
                }
                Action::Constrain { at, class } => Step::Constrain(at, class),
                _ => match self.add(leaf, at, false) {
                    Some(part) => Step::Instantiate(part),
                    // No later step is taken.
                    None => break,
                },
            };
        }
        Script { steps, count: count as u8, folds: !leaf.folds.is_empty() }
    }

    /// Adds a template for one of a leaf's actions to `plans` or `parts`, and gives its place.
    fn add(&mut self, leaf: &Leaf, at: usize, whole: bool) -> Option<u32> {
        let (program, (before, rest)) = (self.program, leaf.commit.template.split_at(at));
        let (action, root) = (rest.first()?, leaf.root?);
        let opcode = leaf.commit.resolve(action.opcode()?);
        let signature = program.table().target().instr(opcode).map(|instr| &*instr.signature);
        let recipe = Recipe {
            action: ptr::from_ref(action).addr(),
            signature: signature.map_or(opcode.index(), |it| ptr::from_ref(it).addr()),
            operand_kinds: program.table().target().operand_kinds(opcode).as_ptr().addr(),
            properties: program.root(opcode).properties,
            of_root: program.root(root).properties,
            block: [Opcode::G_BR, Opcode::G_BRCOND]
                .iter()
                .position(|&it| it == root)
                .map(|at| at as u8),
            yields: leaf.yields,
            whole,
        };
        let slot = ((recipe.action ^ recipe.signature >> 1) >> 3) % self.templates.made.len();
        let known =
            self.templates.made[slot].filter(|(made, _)| *made == recipe).map(|(_, place)| place);
        let template = match known {
            Some(place) if !whole => self.templates.parts[place as usize],
            Some(place) => match self.templates.plans[place as usize] {
                Plan::Whole(template) => template,
                Plan::Steps(_) => return None,
            },
            None => {
                self.template(&recipe, action, opcode, signature, if whole { before } else { &[] })?
            }
        };
        if known.is_some() && !whole && template.opcode == opcode {
            return known;
        }
        let (template, Templates { plans, parts, .. }) =
            (Template { opcode, ..template }, &mut *self.templates);
        let place = if whole { plans.len() } else { parts.len() } as u32;
        if whole {
            plans.push(Plan::Whole(template))
        } else {
            parts.push(template)
        }
        self.templates.made[slot] = Some((recipe, place));
        Some(place)
    }

    /// The template for one action. One for a whole rule also does the `constraints` before it.
    fn template(
        &mut self,
        recipe: &Recipe,
        action: &Action,
        opcode: Opcode,
        signature: Option<&Signature>,
        constraints: &[Action],
    ) -> Option<Template> {
        let (descs, own_defs) = match signature {
            Some(signature) => (&*signature.operands, signature.defs),
            None => (
                &[][..],
                Standard::of(opcode)
                    .filter(|standard| standard.results.fixed == [OperandSpec::Register])
                    .map(|_| 1)?,
            ),
        };
        let of_root = recipe.of_root;
        let mut template = Template { opcode, ..Template::EMPTY };
        self.operands.clear();
        let (defs, dead) = match *action {
            Action::Build {
                defs, ref operands, dead, ref memory, ref flags_of, keep, set, ..
            } => {
                (template.keep, template.set) = (keep, set);
                template.partner = match flags_of[..] {
                    [] => {
                        template.keep = Flags::NONE;
                        Slot::ROOT
                    }
                    [Slot::ROOT] => Slot::ROOT,
                    [Slot::ROOT, other] | [other, Slot::ROOT] => other,
                    _ => return None,
                };
                template.memory.get_mut(..memory.len())?.copy_from_slice(memory);
                template.accesses = memory.len() as u8;
                let defs = defs.max(own_defs);
                for render in operands {
                    let def = result_flags(self.operands.len(), defs, descs);
                    self.operand(recipe, render, def)?;
                }
                (defs, dead)
            }
            Action::Mutate { dead, .. } => {
                let count = u8::try_from(signature?.operands.len()).ok().filter(|&it| it != 0)?;
                let accesses = of_root.intersects(Properties::MAY_LOAD | Properties::MAY_STORE);
                (template.root_operands, template.accesses) = (count, accesses.into());
                for at in 0..count {
                    let def = result_flags(at.into(), own_defs, descs);
                    self.operand(recipe, &Render::Copy { at: Slot::ROOT.operand(at) }, def)?;
                }
                (own_defs, dead)
            }
            _ => return None,
        };
        (usize::from(defs) <= self.operands.len()).then_some(())?;
        if let Some(signature) = signature {
            self.describe(signature, dead)?;
        }
        self.constrain(constraints)?;
        self.require_kinds(opcode, defs)?;

        for operand in &mut self.operands {
            let first =
                operand.at == Slot::ROOT.operand(0) && of_root.contains(Properties::GENERIC);
            let is_block = recipe.block.is_some_and(|at| operand.at == Slot::ROOT.operand(at));
            match operand.source {
                Source::Output if first && operand.number == RegFlags::DEF.bits() => {
                    operand.source = Source::Result
                }
                Source::Input if operand.class == OperandTemplate::NO_REGISTER && is_block => {
                    operand.source = Source::Block
                }
                _ => {}
            }
        }
        template.operands[..self.operands.len()].copy_from_slice(&self.operands);
        let is_of_root =
            [template.partner, template.memory[0]] == [Slot::ROOT; 2] && template.accesses <= 1;
        template.layout =
            if is_of_root { Layout::of(&self.operands, recipe.whole) } else { Layout::Any };
        template.count = self.operands.len() as u8;
        let raises = Properties::MAY_RAISE_FP_EXCEPTION;
        if recipe.properties.contains(raises) && !of_root.contains(raises) {
            template.set |= Flags::NO_FP_EXCEPT;
        }
        Some(template)
    }

    /// Adds the operands for a render. `def` has flags if it stands for a result.
    fn operand(&mut self, recipe: &Recipe, render: &Render, def: RegFlags) -> Option<()> {
        let operand = match *render {
            Render::Copy { at } if def.is_empty() => OperandTemplate::new(Source::Input, at, 0),
            Render::Copy { at } => OperandTemplate::new(Source::Output, at, def.bits()),
            Render::Temp { temp, sub: SubReg::NONE, flags } => {
                let at = Slot::ROOT.operand(temp.0.try_into().ok()?);
                OperandTemplate::new(Source::Temp, at, (flags | def).bits())
            }
            Render::PhysReg { reg, flags } => {
                self.fixed(fixed_operand(&Render::PhysReg { reg, flags: flags | def })?)?
            }
            _ if !def.is_empty() => return None,
            Render::CopySubReg { at, sub } if sub != SubReg::NONE => {
                OperandTemplate::new(Source::Part, at, sub.0)
            }
            Render::ConstantAsImm { at } => OperandTemplate::new(Source::Value, at, 0),
            Render::CopyOrZero { at, zero } => {
                OperandTemplate::new(Source::InputOrZero, at, zero.0)
            }
            Render::ComplexOperand { slot, index, sub: SubReg::NONE } => {
                OperandTemplate::new(Source::Yielded, Slot(slot.0).operand(index), 0)
            }
            Render::Complex { slot } => {
                let count =
                    (*recipe.yields.get(usize::from(slot.0))?).filter(|&count| count != 0)?;
                return (0..count).try_for_each(|index| {
                    let at = Slot(slot.0).operand(index);
                    self.operands
                        .try_push(OperandTemplate::new(Source::Yielded, at, count.into()))
                        .ok()
                });
            }
            Render::Expr { value, ref args } => {
                let nodes = &self.program.table().exprs()[usize::from(value.0)].nodes;
                match (&nodes[..], &args[..]) {
                    (&[Node::Const(value)], _) => self.fixed(Operand::Imm(value))?,
                    // An offset that is scaled by the size of its access is too common to look up.
                    (
                        &[
                            Node::Arg(0),
                            Node::Const(shift @ 0..64),
                            Node::Binary(Binary::AShr, 0, 1),
                        ],
                        &[Arg::Operand { at }],
                    ) => OperandTemplate::new(Source::Value, at, shift as u16),
                    (_, &[Arg::Operand { at }]) if memo::is_of_one_value(self.program, value) => {
                        OperandTemplate::new(Source::Formula, at, value.0)
                    }
                    _ => self.computed(render)?,
                }
            }
            Render::Value { form: Form::Imm, ref value } if memo::is_of_constants(value) => {
                OperandTemplate { source: Source::Remembered, ..self.computed(render)? }
            }
            Render::CopyWithFlags { .. } | Render::Int { .. } | Render::Value { .. } => {
                self.computed(render)?
            }
            _ => self.fixed(fixed_operand(render)?)?,
        };
        self.operands.try_push(operand).ok()
    }

    fn fixed(&mut self, operand: Operand) -> Option<OperandTemplate> {
        if let Operand::Imm(value) = operand
            && let Ok(small) = i16::try_from(value)
        {
            return Some(OperandTemplate::new(Source::Imm, NOWHERE, small as u16));
        }
        let fixed = &mut self.templates.fixed;
        let (first, last) =
            (0..fixed.len().min(SHARED), fixed.len().saturating_sub(SHARED)..fixed.len());
        let equal = first.chain(last).find(|&at| fixed[at] == operand);
        let number = equal.unwrap_or(fixed.len()).try_into().ok()?;
        fixed.extend(equal.is_none().then_some(operand));
        Some(OperandTemplate::new(Source::Fixed, NOWHERE, number))
    }

    fn computed(&mut self, render: &Render) -> Option<OperandTemplate> {
        let number = self.templates.renders.len().try_into().ok()?;
        self.templates.renders.push(render.clone());
        Some(OperandTemplate::new(Source::Computed, NOWHERE, number))
    }

    /// Notes the class that each operand needs, and adds the implicit operands.
    fn describe(&mut self, signature: &Signature, dead: u32) -> Option<()> {
        (signature.operands.len() == self.operands.len()).then_some(())?;
        for (operand, desc) in self.operands.iter_mut().zip(&signature.operands) {
            let is_whole = !matches!(operand.source, Source::Fixed | Source::Part);
            if let Some(class) = desc.class.filter(|_| is_whole) {
                // A class that has no bank or is not allocatable, such as that of x86's segments, keeps
                // the template. Should a virtual register come there, `find_class` sees to it.
                (operand.class, operand.bank) =
                    self.classes.with_bank(class).unwrap_or((class, operand.bank));
            }
        }
        implicit_operands(signature, dead).try_for_each(|implicit| {
            let operand = self.fixed(implicit)?;
            self.operands.try_push(operand).ok()
        })
    }

    /// Makes sure that each operand can only give the kind of operand that the opcode takes there.
    /// Where that depends on the match, the operand's class tells which kind to insist on.
    fn require_kinds(&mut self, opcode: Opcode, defs: u8) -> Option<()> {
        let target = self.program.table().target();
        for (at, operand) in self.operands.iter_mut().enumerate() {
            let kind = match target.operand_kinds(opcode).get(at) {
                Some(&kind) => kind,
                None => Standard::operand_kind(opcode, defs.into(), at),
            };
            let fits = match operand.source {
                Source::Input | Source::Yielded if operand.class == OperandTemplate::ANY_CLASS => {
                    if kind != OperandKind::Register {
                        operand.class = OperandTemplate::NO_REGISTER;
                    }
                    true
                }
                Source::Fixed => self.templates.fixed[usize::from(operand.number)].is_of(kind),
                Source::Block
                | Source::Value
                | Source::Imm
                | Source::Formula
                | Source::Remembered
                | Source::Computed => kind != OperandKind::Register,
                Source::Input
                | Source::Yielded
                | Source::Result
                | Source::Temp
                | Source::InputOrZero
                | Source::Part
                | Source::Output => kind != OperandKind::Immediate,
            };
            fits.then_some(())?;
        }
        Some(())
    }

    /// Moves each constraint into the operand that it constrains, which must have no other class.
    fn constrain(&mut self, constraints: &[Action]) -> Option<()> {
        constraints.iter().try_for_each(|constraint| {
            let Action::Constrain { at, class } = *constraint else { return None };
            let is_matched =
                |source| matches!(source, Source::Input | Source::Output | Source::Part);
            let operand =
                self.operands.iter_mut().find(|it| is_matched(it.source) && it.at == at)?;
            let wanted = self.classes.with_bank(class)?;
            let free = operand.class == OperandTemplate::ANY_CLASS || operand.class == class;
            free.then(|| (operand.class, operand.bank) = wanted)
        })
    }
}

impl Template {
    const EMPTY: Template = Template {
        layout: Layout::Any,
        opcode: Opcode::COPY,
        count: 0,
        root_operands: 0,
        memory: [Slot::ROOT; 2],
        accesses: 0,
        partner: Slot::ROOT,
        keep: Flags::ALL,
        set: Flags::NONE,
        operands: [OperandTemplate::new(Source::Imm, NOWHERE, 0); MAX_OPERANDS],
    };
}

/// The flags that make the operand at `at` a result, if it is one.
fn result_flags(at: usize, defs: u8, descs: &[OperandDesc]) -> RegFlags {
    match descs.get(at) {
        _ if at >= defs.into() => RegFlags::NONE,
        Some(OperandDesc { early_clobber: true, .. }) => RegFlags::DEF | RegFlags::EARLY_CLOBBER,
        _ => RegFlags::DEF,
    }
}

/// The place of an operand that reads none.
const NOWHERE: Place = Slot::ROOT.operand(u8::MAX);
