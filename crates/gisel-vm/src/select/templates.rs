//! Whole instructions, prepared when the table is linked.
//!
//! A template says where each operand comes from and which class it needs. It is
//! only a quicker way to do what `actions.rs` does: whatever is unusual, at link time or at run
//! time, is left to `actions.rs`.

mod operand;
mod prepare;

use super::builder::{Output, hand_over};
use super::{Linked, Observer};
use crate::state::State;
use crate::{Inst, Ir, Memory, NewInst, Operand, SelectHost};
use alloc::vec::Vec;
use gisel_bytecode::{Place, Render, Slot, branching_enum};
use gisel_ir::{Class, Flags, Opcode};
use operand::{OperandTemplate, Source};

/// The most operands of a template.
const MAX_OPERANDS: usize = 12;

/// Room for one instruction's operands.
#[derive(Debug)]
pub(super) struct OperandBuffer([Operand; MAX_OPERANDS]);

impl Default for OperandBuffer {
    fn default() -> OperandBuffer {
        OperandBuffer([Operand::Imm(0); MAX_OPERANDS])
    }
}

/// One instruction of one rule. All but the operands after the fifth lie in one cache line.
#[derive(Clone, Copy, Debug)]
#[repr(C, align(64))]
pub(super) struct Template {
    layout: Layout,
    opcode: Opcode,
    count: u8,
    /// How many operands the root must have if they are taken over as they are, or else 0.
    root_operands: u8,
    /// The instruction takes the memory accesses of the first `accesses` of these.
    memory: [Slot; 2],
    accesses: u8,
    /// A second matched instruction. The new instruction has the flags of `set`, and the flags of
    /// `keep` that both the root and the partner have.
    partner: Slot,
    keep: Flags,
    set: Flags,
    operands: [OperandTemplate; MAX_OPERANDS],
}

/// How a leaf's root is replaced.
#[derive(Clone, Copy, Debug)]
enum Plan {
    Whole(Template),
    Steps(Script),
}

const _: () = assert!(size_of::<Plan>() == 128);

/// The most steps of a script.
const MAX_STEPS: usize = 14;

/// A step for each of a leaf's actions, or none if they are too many.
#[derive(Clone, Copy, Debug)]
struct Script {
    steps: [Step; MAX_STEPS],
    count: u8,
    /// Whether the leaf has [`folds`](crate::link::Leaf::folds).
    folds: bool,
}

branching_enum! {
    /// An action, decoded in advance where that is possible.
    #[derive(Clone, Copy, Debug)]
    pub(super) enum Step: u8 {
        /// One of [`Templates::parts`].
        Instantiate(u32),
        Temp(Class),
        Constrain(Place, Class),
        Other,
    }
}

/// The templates of a program.
#[derive(Clone, Debug, Default)]
pub(super) struct Templates {
    /// One for each leaf.
    plans: Vec<Plan>,
    pub(super) parts: Vec<Template>,
    fixed: Vec<Operand>,
    renders: Vec<Render>,
    /// Recent templates by a hash of their recipe, each with its index in `plans` or `parts`.
    made: Vec<Option<(prepare::Recipe, u32)>>,
}

impl Templates {
    /// Replaces the root, if its rule is one template. With `false` its actions must be run.
    #[inline(always)]
    pub(super) fn instantiate_whole<H: SelectHost>(
        &self,
        host: &mut H,
        linked: &Linked,
        output: &mut Output,
        state: &State,
        leaf: u32,
        root: Inst,
    ) -> bool {
        let Some(Plan::Whole(template)) = self.plans.get(leaf as usize) else { return false };
        template
            .instantiate::<H, true>(Site { host, linked, output, state, root, last: true })
            .is_some()
    }

    /// The steps of a leaf, if it has any, and whether it folds.
    #[inline]
    pub(super) fn script(&self, leaf: u32) -> (&[Step], bool) {
        match &self.plans[leaf as usize] {
            Plan::Whole(_) => (&[], false),
            Plan::Steps(script) => (&script.steps[..script.count.into()], script.folds),
        }
    }
}

/// The place where a template is being instantiated.
struct Site<'a, H> {
    host: &'a mut H,
    linked: &'a Linked,
    output: &'a mut Output,
    state: &'a State,
    root: Inst,
    /// Whether the instruction completes the root's replacement.
    last: bool,
}

/// Gives each of these lists of sources straight-line code of its own.
macro_rules! layouts {
    ($($whole:literal: $name:ident = [$($source:ident),*];)*) => {
        branching_enum! {
            /// The sources of a template's operands, where they are a common list.
            #[derive(Clone, Copy, Debug, PartialEq)]
            enum Layout: u16 {
                $($name,)*
                Any,

            }
        }

        impl Layout {
            fn of(operands: &[OperandTemplate], whole: bool) -> Layout {
                let has = |all: &[Source]| operands.iter().map(|it| &it.source).eq(all);
                $(if whole == $whole && has(&[$(Source::$source),*]) { Layout::$name } else)* { Layout::Any }
            }
        }

        impl Template {
            /// Builds the instruction. With `None` nothing was built.
            #[inline(always)]
            fn instantiate<H: SelectHost, const WHOLE: bool>(&self, mut to: Site<'_, H>) -> Option<()> {
                self.fits(to.host, to.root).then_some(())?;
                match self.layout {
                    $(Layout::$name if WHOLE == $whole => {
                        let mut count = 0;
                        $(
                            self.operands[count].fill(Source::$source, count, &mut to)?;
                            count += 1;
                        )*
                        let (root, memory) = (to.root, [Memory::Of(to.root)]);
                        self.finish(count, (root, &memory[..usize::from(self.accesses != 0)]), to, &mut None)
                    })*

                    _ => {
                        let Site { host, linked, output, state, last, .. } = to;
                        self.instantiate_any(host, linked, output, state, &mut None, last).then_some(())
                    }
                }
            }
        }
    };
}

// These build nine in ten instructions of the corpus: with `true` as a whole rule, else as a step.
layouts! {
    true: Jump = [Block];
    true: Move = [Result, Input];
    true: Narrow = [Result, Part];
    true: Binary = [Result, Input, Input];
    true: Immediate = [Result, Input, Value];
    true: Literal = [Result, Input, Imm];
    true: Store = [InputOrZero, Input, Value];
    true: StoreLiteral = [InputOrZero, Input, Imm];
    true: Branch = [Input, InputOrZero, Block];
    true: BranchSwapped = [InputOrZero, Input, Block];
    true: BranchOnZero = [Input, Block];
    true: Clear = [Result, Fixed];
    true: Constant = [Result, Value];
    true: AddToZero = [Result, Fixed, Value];
    true: ShiftedImmediate = [Result, Input, Value, Imm];
    true: ShiftedFormula = [Result, Input, Formula, Imm];
    true: EncodedImmediate = [Result, Input, Formula];
    false: Compare = [Temp, Input, Input, Fixed];
    false: CompareImmediate = [Temp, Input, Value, Imm, Fixed];
    false: BranchOnFlags = [Formula, Block, Fixed];
    false: BranchOnComputedFlags = [Computed, Block, Fixed];
}

impl Template {
    /// Builds the instruction. With `false` nothing was built, and its action must be run.
    #[inline(always)]
    pub(super) fn instantiate_step<H: SelectHost>(
        &self,
        host: &mut H,
        linked: &Linked,
        output: &mut Output,
        state: &State,
        observer: &mut Option<&mut dyn Observer<H>>,
        last: bool,
    ) -> bool {
        let root = state.inst(Slot::ROOT);
        if observer.is_some() {
            return self.fits(host, root)
                && self.instantiate_any(host, linked, output, state, observer, last);
        }
        self.instantiate::<H, false>(Site { host, linked, output, state, root, last }).is_some()
    }

    /// Builds the instruction, whatever its layout. The template must fit the root.
    #[inline(never)]
    fn instantiate_any<H: SelectHost>(
        &self,
        host: &mut H,
        linked: &Linked,
        output: &mut Output,
        state: &State,
        observer: &mut Option<&mut dyn Observer<H>>,
        last: bool,
    ) -> bool {
        let mut to = Site { host, linked, output, state, root: state.inst(Slot::ROOT), last };
        let count = usize::from(self.count).min(MAX_OPERANDS);
        let mut operands = self.operands[..count].iter().enumerate();
        let memory = self.memory.map(|slot| Memory::Of(state.inst(slot)));
        let from =
            (state.inst(self.partner), &memory[..usize::from(self.accesses).min(memory.len())]);
        operands.all(|(at, operand)| operand.fill(operand.source, at, &mut to).is_some())
            && self.finish(count, from, to, observer).is_some()
    }

    #[inline(always)]
    fn fits(&self, ir: &impl Ir, root: Inst) -> bool {
        self.root_operands == 0 || ir.num_operands(root) == self.root_operands.into()
    }

    /// Hands over the first `count` operands of the buffer as an instruction.
    #[inline(always)]
    fn finish<H: SelectHost>(
        &self,
        count: usize,
        (partner, memory): (Inst, &[Memory]),
        Site { host, output, root, last, .. }: Site<'_, H>,
        observer: &mut Option<&mut dyn Observer<H>>,
    ) -> Option<()> {
        let operands = &output.template_operands.0[..count];
        if count == 2 && self.opcode == Opcode::COPY {
            output.merges.note_copy(operands);
        }
        let flags = host.flags(root) & host.flags(partner) & self.keep | self.set;
        output.built += 1;
        hand_over(
            host,
            observer,
            root,
            &NewInst::new(self.opcode, operands).with_flags(flags).with_memory(memory),
            last,
        );
        Some(())
    }
}
