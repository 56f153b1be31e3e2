//! The banks that a table's selection rules accept for each operand.

use alloc::{vec, vec::Vec};
use gisel_vm::bytecode::{
    Action, Block, Check, Commit, OPCODE_OF_RULE, Orderings, Place, Render, Slot, Tail,
};
use gisel_vm::ir::{Bank, Domain, Function, Intrinsic, List, Standard};
use gisel_vm::{AtomicOrdering, Features, Inst, Ir, Opcode, Operand, Table, Target, Type};

/// Some of the first 64 banks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct BankSet(u64);

impl BankSet {
    pub(super) const NONE: BankSet = BankSet(0);

    pub(super) fn of(bank: Bank) -> BankSet {
        BankSet(1_u64.checked_shl(bank.0.into()).unwrap_or(0))
    }

    pub(super) fn contains(self, bank: Bank) -> bool {
        self.0 & BankSet::of(bank).0 != 0
    }

    pub(super) fn iter(self) -> impl Iterator<Item = Bank> {
        (0..(u64::BITS - self.0.leading_zeros()) as u8)
            .map(Bank)
            .filter(move |&it| self.contains(it))
    }

    /// Its member, if it has just one.
    pub(super) fn only(self) -> Option<Bank> {
        self.0.is_power_of_two().then(|| Bank(self.0.trailing_zeros() as u8))
    }

    /// `bank` if it is a member or there is none, and else the first.
    pub(super) fn prefer(self, bank: Bank) -> Bank {
        self.iter().next().filter(|_| !self.contains(bank)).unwrap_or(bank)
    }

    fn with(self, other: BankSet) -> BankSet {
        BankSet(self.0 | other.0)
    }

    /// Those that are also in `other`, unless there are none.
    fn narrowed(self, other: BankSet) -> BankSet {
        Some(BankSet(self.0 & other.0)).filter(|&both| both != BankSet::NONE).unwrap_or(self)
    }
}

/// The operands past these are taken to be like the last.
const OPERANDS: usize = 8;

/// No type has this [shape](Type::shape_key).
const ANY_SHAPE: i64 = -1;

/// What a rule asks of its root, as far as that bears on banks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Form {
    opcode: Opcode,
    /// By operand.
    shapes: [i64; OPERANDS],
    banks: [Option<Bank>; OPERANDS],
    intrinsic: Option<Intrinsic>,
    memory_bits: Option<u32>,
    orderings: Option<Orderings>,
}

impl Form {
    const ANY: Form = Form {
        opcode: OPCODE_OF_RULE,
        intrinsic: None,
        memory_bits: None,
        orderings: None,
        shapes: [ANY_SHAPE; OPERANDS],
        banks: [None; OPERANDS],
    };

    /// Adds the forms of the rules in `block` that are on, which ask all that this one does and more.
    fn collect(mut self, block: &Block, target: &Target, is_on: &[bool], forms: &mut Vec<Form>) {
        for check in &*block.checks {
            match *check {
                Check::Features { test } if !is_on[usize::from(test.0)] => return,
                _ => self.note_check(check),
            }
        }
        match &block.tail {
            Tail::Commit(commit) if self.opcode != OPCODE_OF_RULE => {
                self.note_classes(commit, target);
                // Neighbours mostly have the same form.
                if self.banks.iter().any(Option::is_some)
                    && !forms.iter().rev().take(4).any(|it| *it == self)
                {
                    forms.push(self);
                }
            }
            Tail::Try(blocks) => {
                blocks.iter().for_each(|it| self.collect(it, target, is_on, forms))
            }
            Tail::Switch(key, cases) => {
                for (value, block) in cases {
                    let mut form = self;
                    key.case(*value).inspect(|check| form.note_check(check));
                    form.collect(block, target, is_on, forms);
                }
            }
            _ => {}
        }
    }

    fn note_check(&mut self, check: &Check) {
        match *check {
            Check::Opcode { inst: Slot::ROOT, opcode } => self.opcode = opcode,
            Check::Type { at, ty } | Check::Shape { at, ty } => {
                of_root(&mut self.shapes, at).into_iter().for_each(|it| *it = ty.shape_key());
            }
            Check::Bank { at, bank } => self.require(at, Some(bank)),
            Check::Intrinsic { at, intrinsic } if at.inst == Slot::ROOT => {
                self.intrinsic = Some(intrinsic)
            }
            Check::MemorySize { inst: Slot::ROOT, bits } => self.memory_bits = Some(bits),
            Check::Ordering { inst: Slot::ROOT, allowed } => self.orderings = Some(allowed),
            _ => {}
        }
    }

    /// An operand that is not tested is in the bank of the class that the rule gives it.
    fn note_classes(&mut self, commit: &Commit, target: &Target) {
        for action in commit.template.iter() {
            let built = action.opcode().map(|opcode| commit.resolve(opcode));
            let classes = built.into_iter().flat_map(|opcode| target.constraints(opcode));
            let banks = classes.map(|it| it.class.and_then(|class| target.class_bank(class)));
            match *action {
                Action::Constrain { at, class } => self.require(at, target.class_bank(class)),
                Action::Mutate { .. } => {
                    (0..)
                        .zip(banks)
                        .for_each(|(at, bank)| self.require(Slot::ROOT.operand(at), bank));
                }
                _ => {
                    for (render, bank) in action.renders().iter().zip(banks) {
                        match *render {
                            Render::Copy { at } | Render::CopyOrZero { at, .. } => {
                                self.require(at, bank)
                            }
                            // These may be several operands, so the places of the rest are unknown.
                            Render::Complex { .. } | Render::Custom { .. } => break,
                            _ => {}
                        }
                    }
                }
            }
        }
    }

    fn require(&mut self, at: Place, bank: Option<Bank>) {
        of_root(&mut self.banks, at).into_iter().for_each(|it| *it = it.or(bank));
    }

    /// A rule checks the type of one operand for each type index.
    fn share_shapes(&mut self) {
        let Some(standard) = Standard::of(self.opcode).filter(|it| it.num_operands().is_some())
        else {
            return;
        };
        let indices: List<_, OPERANDS> =
            standard.leading_operands().map(|it| it.type_index()).take(OPERANDS).collect();
        for (at, index) in indices.iter().enumerate().filter(|it| it.1.is_some()) {
            let mut named = indices.iter().zip(&self.shapes).filter(|it| *it.1 != ANY_SHAPE);
            self.shapes[at] = named.find(|other| other.0 == index).map_or(ANY_SHAPE, |it| *it.1);
        }
    }

    fn applies(&self, function: &Function, inst: Inst) -> bool {
        let fits = |(operand, &shape): (Operand, &i64)| {
            shape == ANY_SHAPE
                || operand.reg().is_none_or(|reg| function.ty(reg).shape_key() == shape)
        };
        let access = || function.memory(inst, 0);
        function.operands(inst).zip(&self.shapes).all(fits)
            && self
                .memory_bits
                .is_none_or(|bits| access().is_some_and(|it| it.ty.bits() == bits.into()))
            && self.orderings.is_none_or(|all| {
                all.contains(access().map_or(AtomicOrdering::NotAtomic, |it| it.ordering))
            })
            && self
                .intrinsic
                .is_none_or(|id| function.operand_list(inst).contains(&Operand::Intrinsic(id)))
    }
}

/// The entry for `at`, if that is an operand of the root.
fn of_root<T>(by_operand: &mut [T], at: Place) -> Option<&mut T> {
    by_operand.get_mut(usize::from(at.operand)).filter(|_| at.inst == Slot::ROOT)
}

#[derive(Debug)]
pub(super) struct Accepted {
    /// Sorted, and without those that name no bank.
    forms: Vec<Form>,
    /// By opcode: where its forms start, and whether it takes all of its words in the integers' bank.
    opcodes: Vec<(u32, bool)>,
    /// For each shape that a rule names, the banks in which rules have it. It is sorted.
    holders: Vec<(i64, BankSet)>,
    /// For each bank, the width of its widest registers.
    widths: Vec<u32>,
    integers: Bank,
    /// The widest scalar that is kept there.
    word_bits: u64,
}

impl Accepted {
    pub(super) fn new(table: &Table, features: &Features) -> Option<Accepted> {
        let (target, mut forms) = (table.target(), Vec::new());
        let is_on: Vec<bool> =
            table.exprs().iter().map(|it| it.arity() == 0 && it.holds(features)).collect();
        Form::ANY.collect(&table.contents().root, target, &is_on, &mut forms);
        forms.iter_mut().for_each(Form::share_shapes);
        forms.sort_unstable();
        forms.dedup();

        let mut holders = Vec::<(i64, BankSet)>::new();
        for (&shape, bank) in forms.iter().flat_map(|form| form.shapes.iter().zip(&form.banks)) {
            let Some(bank) = bank.filter(|_| shape != ANY_SHAPE) else { continue };
            match holders.binary_search_by_key(&shape, |it| it.0) {
                Ok(at) => holders[at].1 = holders[at].1.with(BankSet::of(bank)),
                Err(at) => holders.insert(at, (shape, BankSet::of(bank))),
            }
        }
        let description = target.description();
        let mut widths = vec![0; description.banks.len()];
        for default in &description.default_classes {
            widths[default.bank.index()] = default.bits.max(widths[default.bank.index()]);
        }

        // The integers are where the widest addition of scalars is done.
        let sums = forms.iter().filter(|form| form.opcode == Opcode::G_ADD).filter_map(|form| {
            let ty = match form.shapes[0] {
                ANY_SHAPE => Type::scalar(0),
                shape => Type::from_key(shape)?,
            };
            ty.is_scalar().then_some((ty.bits(), core::cmp::Reverse(form.banks[0]?)))
        });
        let first = (!widths.is_empty()).then_some((0, core::cmp::Reverse(Bank(0))));
        let (word_bits, core::cmp::Reverse(integers)) = sums.max().or(first)?;
        let word_bits = word_bits.max(target.pointer_bits().into());

        let is_word = |shape: i64| {
            Type::from_key(shape).is_some_and(|it| it.is_scalar() && it.bits() <= word_bits)
        };
        let opcodes = (0..=forms.last().map_or(0, |form| form.opcode.0 + 1)).map(|opcode| {
            let start = forms.partition_point(|form| form.opcode.0 < opcode);
            let own = forms[start..].iter().take_while(|form| form.opcode.0 == opcode);
            let of_words =
                own.filter(|form| form.shapes.iter().all(|&it| it == ANY_SHAPE || is_word(it)));
            let wants_other =
                |form: &Form| form.banks.iter().flatten().any(|&bank| bank != integers);
            let moves_bits = (0..OPERANDS)
                .all(|at| matches!(Opcode(opcode).domain(1, at), Domain::Bits | Domain::Integer));
            let has_own = of_words.clone().any(|form| !wants_other(form));
            (start as u32, (moves_bits && has_own) || !of_words.clone().any(wants_other))
        });
        Some(Accepted { opcodes: opcodes.collect(), forms, holders, widths, integers, word_bits })
    }

    pub(super) fn count(&self) -> usize {
        self.widths.len()
    }

    pub(super) fn integers(&self) -> Bank {
        self.integers
    }

    /// Whether `opcode` is content where all its operands are words in the bank of the integers.
    #[inline]
    pub(super) fn takes_integers(&self, opcode: Opcode) -> bool {
        self.opcodes.get(opcode.index()).is_none_or(|it| it.1)
    }

    #[inline]
    fn is_word(&self, ty: Type) -> bool {
        !ty.is_vector() && u64::from(ty.element_bits()) <= self.word_bits
    }

    /// The bank of a value of which only the type is known.
    #[inline]
    pub(super) fn usual(&self, ty: Type) -> Bank {
        if self.is_word(ty) && !ty.kind().is_float() {
            return self.integers;
        }
        self.holders(ty).iter().find(|&bank| bank != self.integers).unwrap_or(self.integers)
    }

    /// The banks that can hold a value of type `ty`.
    fn holders(&self, ty: Type) -> BankSet {
        let found = self.holders.binary_search_by_key(&ty.shape_key(), |it| it.0);
        let named = found.map(|at| self.holders[at].1);
        let integers = BankSet::of(self.integers);
        match named {
            _ if ty.is_pointer() => integers,
            _ if self.is_word(ty) => named.unwrap_or_default().with(integers),
            // A pair of integer registers serves only the rules that ask for it.
            Ok(named) => named.narrowed(BankSet(!integers.0)),
            Err(_) => {
                let banks =
                    (0..).map(Bank).zip(&self.widths).filter(|it| u64::from(*it.1) >= ty.bits());
                let wide = banks.fold(BankSet::NONE, |all, it| all.with(BankSet::of(it.0)));
                Some(wide.narrowed(BankSet(!integers.0)))
                    .filter(|&it| it != BankSet::NONE)
                    .unwrap_or(integers)
            }
        }
    }

    /// The banks that operand `at` of `inst`, which has type `ty`, may be in. There is at least one.
    pub(super) fn of_operand(
        &self,
        function: &Function,
        inst: Inst,
        at: usize,
        ty: Type,
    ) -> BankSet {
        let opcode = function.opcode(inst);
        let is_integer = || {
            self.is_word(ty)
                && opcode.domain(function.results(inst).take(OPERANDS).count(), at)
                    == Domain::Integer
        };
        let forms = match self.opcodes.get(opcode.index()..opcode.index() + 2) {
            // The rules for a copy are for the moves that need more than one instruction.
            _ if opcode == Opcode::COPY => &[],
            Some(&[(start, _), (end, _)]) => &self.forms[start as usize..end as usize],
            _ => &[][..],
        };
        let add = |all: BankSet, form: &Form| match form.banks[at.min(OPERANDS - 1)] {
            Some(bank) if !all.contains(bank) && form.applies(function, inst) => {
                all.with(BankSet::of(bank))
            }
            _ => all,
        };
        match forms.iter().fold(BankSet::NONE, add) {
            BankSet::NONE if is_integer() => BankSet::of(self.integers),
            BankSet::NONE => self.holders(ty),
            named => named.narrowed(self.holders(ty)),
        }
    }
}
