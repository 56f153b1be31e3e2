//! Finds the form of an instruction, and the plan that has been made for that form.
//!
//! Most instructions are legal already, so this is where most of the legalizer's time would go.

use crate::Legalizer;
use crate::plan::{Action, Plan};
use alloc::{boxed::Box, vec::Vec};
use gisel_vm::ir::{
    Family, FormDetail, Function, Inst, InstForm, Ir, Opcode as O, Operand, OperandSpec,
    Properties, Standard,
};
use gisel_vm::rewrite::{Machine, Rewriter};
use hashbrown::HashTable;

/// What the sweep does with an opcode before it looks at the form.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Treatment {
    /// It stays as it is.
    Skip,
    Debug,
    /// It may cancel with what defines its input.
    Fold,
    Plain,
}

/// Where the form of an instruction with one opcode is found.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Shape {
    pub(crate) treatment: Treatment,
    /// An operand for each type index. One past the end stands for the last operand.
    places: [Option<u8>; 3],
    has_detail: bool,
}

impl Shape {
    pub(crate) const SKIP: Shape =
        Shape { treatment: Treatment::Skip, places: [None; 3], has_detail: false };

    /// Those of the standard opcodes, and of the target's opcodes if it has rules of its own.
    pub(crate) fn all(machine: &Machine, own: Option<&Rewriter>) -> Vec<Shape> {
        let actions = own.map_or(&[][..], |_| &machine.target().description().form_actions);
        let custom = || actions.iter().map(|it| it.opcode);
        let mut shapes = Vec::from_iter(Standard::iter().map(|(opcode, it)| {
            let is_passed = it.family == Family::Intrinsic || opcode == O::G_INVOKE_REGION_START;
            let treatment = match opcode {
                O::COPY | O::G_FREEZE | O::G_CONSTANT | O::G_BITCAST => Treatment::Fold,
                _ if crate::artifacts::is_artifact(opcode) => Treatment::Fold,
                _ if opcode.is_debug() => Treatment::Debug,
                _ if is_passed && custom().all(|it| it != opcode) => Treatment::Skip,
                _ if it.properties.contains(Properties::GENERIC) => Treatment::Plain,
                _ => Treatment::Skip,
            };
            let place = |index| {
                let is_it = |spec: OperandSpec| spec.type_index() == Some(index);
                let leading = it.leading_operands().position(is_it).map(|at| at as u8);
                leading.or(it.inputs.fixed.iter().copied().any(is_it).then_some(u8::MAX))
            };
            let (first, last) = (it.inputs.fixed.first(), it.inputs.fixed.last());
            let has_detail = it.properties.intersects(Properties::MAY_LOAD | Properties::MAY_STORE)
                || first == Some(&OperandSpec::Predicate)
                || last == Some(&OperandSpec::Immediate)
                || matches!(opcode, O::G_INSERT_VECTOR_ELT | O::G_EXTRACT_VECTOR_ELT);
            Shape { treatment, places: [0, 1, 2].map(place), has_detail }
        }));
        for opcode in custom().filter(|&it| it >= O::FIRST_TARGET) {
            shapes.resize(shapes.len().max(opcode.index() + 1), Shape::SKIP);
            shapes[opcode.index()] = Shape { treatment: Treatment::Plain, ..Shape::SKIP };
        }
        shapes
    }

    /// The same as [`InstForm::of`], with no search.
    #[inline(always)]
    pub(crate) fn form(&self, function: &Function, inst: Inst) -> InstForm {
        let operands = function.operand_list(inst);
        let ty = |place: Option<u8>| {
            let operand = operands.get(usize::from(place?)).or(operands.last())?;
            Some(function.ty(operand.reg()?))
        };
        let [a, b, c] = self.places;
        let types =
            [ty(a).unwrap_or_default(), ty(b).unwrap_or_default(), ty(c).unwrap_or_default()];
        let detail =
            if self.has_detail { FormDetail::of(function, inst) } else { FormDetail::None };
        InstForm { opcode: function.opcode(inst), types, detail }
    }
}

/// A form in three words. The last has the opcode and the detail, and is never 0.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Key(u64, u64, u64);

impl Key {
    /// `None` for the few forms that do not fit.
    #[inline(always)]
    fn of(form: &InstForm) -> Option<Key> {
        let detail = match form.detail {
            _ if !form.types[2].is_none() => return None,
            FormDetail::None => 1,
            FormDetail::Predicate(predicate) => 2 | (predicate as u64) << 8,
            FormDetail::Immediate(value) => 3 | u64::from(u32::try_from(value).ok()?) << 8,
            FormDetail::Lane { is_constant } => 4 | u64::from(is_constant) << 8,
            FormDetail::Access { bits, is_aligned, is_atomic } => {
                5 | u64::from(is_aligned) << 3 | u64::from(is_atomic) << 4 | u64::from(bits) << 8
            }
        };
        let [a, b, _] = form.types.map(|ty| ty.key().cast_unsigned());
        Some(Key(a, b, detail << 16 | u64::from(form.opcode.0)))
    }

    #[inline(always)]
    fn hash(self) -> u64 {
        (self.0 ^ self.1.rotate_left(11) ^ self.2.rotate_left(19))
            .wrapping_mul(0x9e37_79b9_7f4a_7c15)
    }

    #[inline(always)]
    fn slot(self) -> usize {
        (self.hash() >> (64 - RECENT.ilog2())) as usize
    }
}

const RECENT: usize = 512;
const MAX_PLANS: usize = 1 << 14;

/// The plans that have been made.
pub(crate) struct Plans {
    /// Each with its legalizer and its form.
    all: HashTable<(usize, InstForm, Plan)>,
    /// A direct-mapped cache of those of the legalizer `owner`.
    recent: Box<[(Key, Plan); RECENT]>,
    owner: usize,
}

impl Default for Plans {
    fn default() -> Plans {
        let plan = Plan { action: Action::Keep, tries_own_rules: false, narrows_integers: false };
        Plans {
            all: HashTable::new(),
            recent: Box::new([(Key::default(), plan); RECENT]),
            owner: 0,
        }
    }
}

impl Plans {
    /// It must be called before another legalizer asks.
    pub(crate) fn serve(&mut self, legalizer: &Legalizer) {
        if core::mem::replace(&mut self.owner, legalizer.id) != legalizer.id {
            self.recent.iter_mut().for_each(|entry| entry.0 = Key::default());
        }
    }

    #[inline(always)]
    fn recent(&self, form: &InstForm) -> Option<Plan> {
        let key = Key::of(form)?;
        let (known, plan) = &self.recent[key.slot()];
        (*known == key).then_some(*plan)
    }

    #[inline(always)]
    pub(crate) fn of(&mut self, legalizer: &Legalizer, form: &InstForm) -> Plan {
        self.recent(form).unwrap_or_else(|| self.find(legalizer, *form))
    }

    #[cold]
    fn find(&mut self, legalizer: &Legalizer, form: InstForm) -> Plan {
        let hash = |form: &InstForm| {
            let [a, b, c] = form.types.map(|ty| ty.key().cast_unsigned());
            let key = Key::of(form).unwrap_or(Key(a, b, c << 16 | form.opcode.0 as u64));
            key.hash().rotate_left(32)
        };
        if self.all.len() == MAX_PLANS {
            self.all.clear();
        }
        let is_it = |it: &(usize, InstForm, Plan)| it.0 == legalizer.id && it.1 == form;
        let entry = self.all.entry(hash(&form), is_it, |it| hash(&it.1));
        let plan = entry.or_insert_with(|| (legalizer.id, form, legalizer.plan(&form))).get().2;
        if let Some(key) = Key::of(&form) {
            self.recent[key.slot()] = (key, plan);
        }
        plan
    }

    /// Whether `inst` is known to stay as it is, with no look at what defines its inputs.
    #[inline(always)]
    pub(crate) fn is_settled(&self, shape: &Shape, function: &Function, inst: Inst) -> bool {
        match shape.treatment {
            Treatment::Skip => true,
            Treatment::Plain => {
                self.recent(&shape.form(function, inst)).is_some_and(Plan::is_final)
            }
            Treatment::Fold if function.opcode(inst) == O::COPY => {
                !matches!(function.operand_list(inst), [Operand::Reg(..), Operand::Reg(..)])
            }
            Treatment::Fold | Treatment::Debug => false,
        }
    }
}
