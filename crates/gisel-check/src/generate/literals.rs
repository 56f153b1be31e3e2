//! Chooses what is no register: numbers, predicates, masks, symbols, flags and memory accesses.

use super::pattern::{Demand, MemoryDemand, Pattern, numbers_in};
use super::{Generator, Style};
use crate::chance::Chance;
use crate::eval::Number;
use gisel_bytecode::{Arg, Inputs, Node, TypeRef};
use gisel_ir::{
    AtomicOrdering, Block, Environment, Family, Feature, Features, Flags, Function, Global, Inst,
    Intrinsic, Ir, MemAccess, Opcode, Operand, OperandSpec, Predicate, Properties, Standard,
    Symbol, SymbolKind, TlsModel, Type, Typing,
};

/// How many numbers are tried for one expression.
const TRIES: i64 = 1000;

/// The block whose address a function takes, and the IR that a module needs for it.
pub(crate) const BLOCK_ADDRESS: (&str, &str) = (
    "blockaddress(@labelled, %ir-block.here)",
    "  define void @labelled() {\n    br label %here\n  here:\n    ret void\n  }\n",
);

/// The arguments of one of a pattern's expressions.
struct Arguments<'a> {
    pattern: &'a Pattern,
    demands: &'a [Demand],
    args: &'a [Arg],
    features: Option<&'a Features>,
}

impl Inputs for Arguments<'_> {
    fn value(&self, arg: u8) -> Option<i64> {
        match *self.args.get(usize::from(arg))? {
            Arg::Operand { at } => self.demands[self.pattern.at(at)?].number,
            Arg::Int { value } => Some(value),
            _ => None,
        }
    }

    fn width(&self, arg: u8) -> Option<i64> {
        Some(i64::from(match *self.args.get(usize::from(arg))? {
            Arg::Operand { at }
            | Arg::Type { ty: TypeRef::Of { at } | TypeRef::ElementOf { at } } => {
                width(self.demands, self.pattern.at(at)?)
            }
            Arg::Type { ty: TypeRef::Fixed { ty } } => ty.element_bits(),
            _ => 64,
        }))
    }

    fn has(&self, feature: Feature) -> bool {
        self.features.is_none_or(|features| features.contains(feature))
    }
}

/// The width of a constant or of one lane; 64 for an immediate.
fn width(demands: &[Demand], id: usize) -> u32 {
    Some(Demand::ty(demands, id).element_bits()).filter(|&bits| bits != 0).unwrap_or(64)
}

impl Generator<'_> {
    /// Gives numbers to the operands that the pattern's expressions read, so that all of them hold.
    pub(super) fn choose_numbers(
        &mut self,
        pattern: &Pattern,
        demands: &mut [Demand],
    ) -> Option<()> {
        for (test, (expr, args)) in pattern.tests.iter().enumerate() {
            let hints: Vec<i64> = numbers_in(expr).collect();
            let read = (0..).zip(args).filter_map(|(number, arg)| match *arg {
                Arg::Operand { at } if expr.nodes.contains(&Node::Arg(number)) => pattern.at(at),
                _ => None,
            });
            let open: Vec<_> = read.filter(|&id| pattern.demands[id].number.is_none()).collect();
            let tries = if self.is_varied() { TRIES / 16 } else { TRIES };
            let mut holds_after_draw = |round: i64| {
                for &id in &open {
                    let number = self.draw(&demands[id], width(demands, id), &hints, round);
                    demands[id].number = Some(number);
                }
                pattern.tests[..=test].iter().rev().all(|(expr, args)| {
                    expr.holds(&Arguments { pattern, demands, args, features: self.features })
                })
            };
            (0..if open.is_empty() { 1 } else { tries }).find(|&round| holds_after_draw(round))?;
        }
        Some(())
    }

    fn draw(&mut self, demand: &Demand, bits: u32, hints: &[i64], round: i64) -> i64 {
        match demand.spec {
            OperandSpec::Predicate => self.rng.pick(Predicate::ALL) as i64,
            _ if demand.is_float && !hints.is_empty() && self.rng.one_in(4) => {
                Number::from(self.rng.pick(hints)).wrap(bits.min(64)).low() as i64
            }
            _ if demand.is_float => self.rng.float(bits).low() as i64,
            // Small numbers read best. 0 and 1 often have rules of their own, and hide mistakes.
            _ if self.style == Style::Plainest && round < 64 && bits >= 8 => (round + 3) % 64,
            _ => self.integer(bits, hints).signed(bits.min(64)).low() as i64,
        }
    }

    /// An integer of this width, often one near to one of `hints`.
    pub(super) fn integer(&mut self, bits: u32, hints: &[i64]) -> Number {
        if !hints.is_empty() && self.rng.one_in(3) {
            let hint = self.rng.pick(hints);
            let centre = if self.rng.one_in(4) { 1 << (hint & 63) } else { hint };
            (Number::from(centre) + &self.rng.pick(&[-1, 0, 0, 1]).into()).wrap(bits)
        } else if self.is_varied() {
            self.rng.integer(bits, &integers(self.function))
        } else {
            Number::from(self.rng.encodable()).wrap(bits)
        }
    }

    /// The operand for an integer or a float of this width: `value`, or else a random one.
    pub(super) fn scalar(
        &mut self,
        bits: u32,
        is_float: bool,
        value: Option<Number>,
    ) -> Option<Operand> {
        let value = value.unwrap_or_else(|| match self.style {
            _ if is_float => self.rng.float(bits),
            Style::Plainest => Number::ONE,
            _ => self.integer(bits, &self.rule.numbers),
        });
        let mut intern = |value: Number| {
            let words = (0..bits.div_ceil(64)).map(|at| value.shr(64 * at).low() as u64);
            self.function.intern_wide_constant(&words.collect::<Vec<_>>())
        };
        let format = Type::scalar(bits).float_format();
        Some(match (is_float, value.signed(bits.max(1)).to::<i64>()) {
            (false, Some(value)) => Operand::Int { value, bits },
            (false, None) => Operand::WideInt { id: intern(value.wrap(bits)), bits },
            _ if bits <= 64 => {
                Operand::Float { bits: value.wrap(bits).low() as u64, format: format? }
            }
            _ => Operand::WideFloat { id: intern(value.wrap(bits)), format: format? },
        })
    }

    /// An operand that is no register, for an instruction with these types.
    pub(super) fn literal(
        &mut self,
        spec: OperandSpec,
        opcode: Opcode,
        types: [Type; 3],
        number: Option<i64>,
    ) -> Option<Operand> {
        Some(match spec {
            OperandSpec::Integer => {
                self.scalar(types[0].element_bits(), false, number.map(Number::from))?
            }
            OperandSpec::Float => self.scalar(
                types[0].element_bits(),
                true,
                number.map(|it| Number::from(it as u64)),
            )?,
            OperandSpec::Immediate => {
                number.unwrap_or_else(|| self.immediate(opcode, types)).into()
            }
            OperandSpec::Predicate => {
                let suits =
                    |it: &Predicate| it.is_int() == (opcode.family() != Family::FloatCompare);
                let any = self.rng.any(Predicate::ALL.iter().copied().filter(suits));
                number.map_or(any, Predicate::from_number)?.into()
            }
            OperandSpec::Intrinsic => Operand::Intrinsic(Intrinsic(number? as u64)),
            OperandSpec::Mask => {
                let mask = self.mask(types[0].lanes(), types[1].lanes() as i32);
                Operand::ShuffleMask(self.function.intern_shuffle_mask(&mask))
            }
            // A run would not show a fault in where these lead, so the checker needs an example.
            _ if self.is_varied() => return None,
            OperandSpec::Block => self.far_block(opcode).into(),
            _ => self.symbol(opcode)?.into(),
        })
    }

    fn immediate(&mut self, opcode: Opcode, types: [Type; 3]) -> i64 {
        let ([first, second, _], bits) = (types, types[0].element_bits());
        match Standard::of(opcode).map_or(Typing::Free, |standard| standard.typing) {
            Typing::LowBits if bits > 8 && !self.one_in(3) => {
                self.pick(&[8, 16, 32, bits / 2]).min(bits - 1).into()
            }
            Typing::LowBits => self.rng.u32(1..bits.max(2)).into(),
            Typing::Extract | Typing::Insert => {
                let last = first.bits().abs_diff(second.bits());
                let any = self.rng.u64(..=last);
                self.pick(&[0, last, any]) as i64
            }
            Typing::ExtractSubvector | Typing::InsertSubvector => {
                self.pick(&[0, first.lanes().abs_diff(second.lanes())]).into()
            }
            _ if opcode == Opcode::G_ASSERT_ALIGN => 1 << self.rng.u32(..5),
            _ if opcode == Opcode::G_IS_FPCLASS => self.rng.i64(..) & 0x3ff,
            _ if self.is_varied() => self.rng.u32(..bits.max(2)).into(),
            _ if self.style == Style::Plainest || self.rng.one_in(4) => 1,
            _ => self.rng.encodable(),
        }
    }

    /// Mostly a run, a splat or every other lane, as instructions have them.
    fn mask(&mut self, lanes: u32, input_lanes: i32) -> Vec<i32> {
        let (choices, any) = (2 * input_lanes, self.rng.i32(0..2 * input_lanes));
        let start = self.pick(&[0, any - any % input_lanes, any, any]);
        let step = self.pick(&[Some(1), Some(0), Some(2), Some(choices - 1), None, None]);
        let lane = |at: i64| match step {
            _ if self.is_varied() && self.rng.one_in(6) => -1,
            Some(step) => ((i64::from(start) + at * i64::from(step)) % i64::from(choices)) as i32,
            None => self.rng.i32(0..choices),
        };
        (0..lanes.into()).map(lane).collect()
    }

    /// Adds a block to fall through to, and gives another after it for `opcode` to name.
    fn far_block(&mut self, opcode: Opcode) -> Block {
        let (next, far) = (self.function.add_block(), self.function.add_block());
        let properties = self.function.target().properties(opcode);
        if properties.contains(Properties::BRANCH) {
            self.function.add_successor(self.block, far);
        }
        if !properties.contains(Properties::BARRIER) {
            self.function.add_successor(self.block, next);
        }
        self.function.add_successor(next, far);
        far
    }

    fn symbol(&mut self, opcode: Opcode) -> Option<Symbol> {
        Some(match Standard::of(opcode)?.typing {
            Typing::FrameObject => self.function.add_frame_object(16, 4),
            Typing::PoolEntry => {
                self.function.pool_constant(Type::scalar(64), &[Operand::Imm(1_234_567_890_123)])?
            }
            Typing::JumpTable => {
                let block = self.far_block(opcode);
                self.function.add_jump_table([block])
            }
            Typing::BlockAddress => {
                self.function.named_symbol(SymbolKind::BlockAddress, BLOCK_ADDRESS.0)
            }
            _ => {
                let (local, shared) = (Global::variable(8, 4).local(), Global::variable(8, 3));
                let (name, mut facts, is_weak, tls) = self.pick(&[
                    ("local", local, false, None),
                    ("shared", shared, false, None),
                    ("weak", shared, true, None),
                    ("thread_own", local, false, Some(TlsModel::LocalExec)),
                    ("thread_shared", shared, false, Some(TlsModel::InitialExec)),
                ]);
                (facts.extern_weak, facts.tls) = (is_weak, tls);
                self.function.declare_global(name, facts)
            }
        })
    }

    /// Mostly none, and otherwise some or all of those that `opcode` can have.
    pub(super) fn flags(&mut self, opcode: Opcode) -> Flags {
        match self.rng.u32(..6) {
            0 if self.is_varied() => possible_flags(opcode),
            1 | 2 if self.is_varied() => {
                possible_flags(opcode) & Flags::from_bits_truncate(self.rng.u32(..))
            }
            _ => Flags::NONE,
        }
    }

    /// Gives `inst`, which has these types, the memory accesses that its opcode or its rule needs.
    pub(super) fn add_accesses(
        &mut self,
        inst: Inst,
        types: [Type; 3],
        demand: &Option<MemoryDemand>,
    ) -> Option<()> {
        let opcode = self.function.opcode(inst);
        let properties = self.function.target().properties(opcode);
        let [loads, stores] =
            [Properties::MAY_LOAD, Properties::MAY_STORE].map(|it| properties.contains(it));
        let count = match opcode.family() {
            Family::BulkMemory => 1 + usize::from(loads),
            Family::Atomic => 1,
            family => usize::from(demand.is_some() || loads != stores && family != Family::State),
        };
        if count == 0 {
            return Some(());
        }
        let held =
            self.function.operands(inst).filter_map(Operand::reg).map(|reg| self.function.ty(reg));
        let held: Vec<Type> = held.collect();
        let value = match opcode.family() {
            Family::BulkMemory => Type::scalar(8),
            _ => *held.get(usize::from(opcode == Opcode::G_INDEXED_STORE))?,
        };
        let mut demand = demand.clone().unwrap_or_default();
        let forms = self.legal_forms(opcode).filter(|form| types.starts_with(&form.types));
        let widths: Vec<u32> = forms.map(|form| form.memory_bits).collect();
        if !widths.is_empty() && demand.is_narrower.is_none() && !self.one_in(8) {
            demand.bits = demand.bits.or(Some(self.pick(&widths)).filter(|&bits| bits != 0));
        }
        let mut access = self.access(opcode, value, &demand)?;
        access.address_space =
            held.iter().rfind(|ty| ty.is_pointer()).and_then(|ty| ty.address_space()).unwrap_or(0);
        (0..count).try_for_each(|_| self.add_access(inst, access))
    }

    /// An access to a `value`: mostly a plain one, and as wide as `opcode` allows.
    pub(super) fn access(
        &mut self,
        opcode: Opcode,
        value: Type,
        demand: &MemoryDemand,
    ) -> Option<MemAccess> {
        use AtomicOrdering::*;
        let (varies, lanes) = (self.is_varied(), value.lanes());
        let standard = Standard::of(opcode);
        let extends = standard
            .is_some_and(|it| it.typing == Typing::NarrowAccess || it.name.ends_with("EXTLOAD"))
            || varies && opcode == Opcode::G_LOAD && value.is_scalar() && self.rng.one_in(6);
        let narrower: Vec<u32> =
            [8, 16, 32, 64].into_iter().filter(|&bits| bits < value.element_bits()).collect();
        let is_narrower = demand.is_narrower.unwrap_or(extends) && !narrower.is_empty();
        let mut access = MemAccess::new(match demand.bits {
            Some(bits) if u64::from(bits) == value.bits() => value,
            Some(bits) if bits % lanes == 0 => value.with_element(Type::scalar(bits / lanes)),
            Some(bits) => Type::scalar(bits),
            None if is_narrower => value.with_element(Type::scalar(self.pick(&narrower))),
            None => value,
        });

        let properties = self.function.target().properties(opcode);
        let is_possible = |&ordering: &AtomicOrdering| {
            let suits_opcode = match ordering {
                NotAtomic | Unordered => opcode.family() != Family::Atomic,
                Acquire => properties.contains(Properties::MAY_LOAD),
                Release => properties.contains(Properties::MAY_STORE),
                AcquireRelease => properties.contains(Properties::MAY_LOAD | Properties::MAY_STORE),
                _ => true,
            };
            suits_opcode && demand.orderings.iter().all(|set| set.contains(ordering))
        };
        let mut orderings = AtomicOrdering::ALL.iter().copied().filter(is_possible);
        let may_be_atomic =
            matches!(opcode.family(), Family::Load | Family::Store | Family::Atomic);
        let is_any =
            varies && may_be_atomic && !demand.is_simple && lanes == 1 && self.rng.one_in(6);
        access.ordering = if is_any { self.rng.any(orderings) } else { orderings.next() }?;
        access.volatile = varies && !demand.is_simple && self.rng.one_in(8);
        access.align_log2 = access.ty.natural_align_log2();
        if varies && access.ordering == NotAtomic && self.rng.one_in(4) {
            access.align_log2 = self.rng.u8(..=access.align_log2);
        }
        let least = u64::from(demand.align).next_power_of_two().ilog2() as u8;
        access.align_log2 = access.align_log2.max(least);
        Some(access)
    }
}

/// The flags that mean something on an opcode.
pub(crate) fn possible_flags(opcode: Opcode) -> Flags {
    use Opcode as O;
    match opcode {
        O::G_ADD | O::G_SUB | O::G_MUL | O::G_SHL | O::G_TRUNC => {
            Flags::NO_UNSIGNED_WRAP | Flags::NO_SIGNED_WRAP
        }
        O::G_UDIV | O::G_SDIV | O::G_LSHR | O::G_ASHR => Flags::EXACT,
        O::G_OR => Flags::DISJOINT,
        O::G_ZEXT | O::G_UITOFP => Flags::NON_NEG,
        O::G_ICMP => Flags::SAME_SIGN,
        O::G_PTR_ADD => Flags::NO_UNSIGNED_WRAP | Flags::NO_UNSIGNED_SIGNED_WRAP | Flags::IN_BOUNDS,
        _ if opcode == O::G_FCMP || opcode.family() == Family::Float => Flags::FAST_MATH,
        _ => Flags::NONE,
    }
}

/// The bits of an integer or a float, and its width.
pub(crate) fn bits_of(function: &Function, operand: Operand) -> Option<(Number, u32)> {
    let wide = |id| Number::from_words(function.wide_constant(id));
    Some(match operand {
        Operand::Int { value, bits } => (Number::from(value).wrap(bits), bits),
        Operand::WideInt { id, bits } => (wide(id), bits),
        Operand::Float { bits, format } => (bits.into(), format.bits()),
        Operand::WideFloat { id, format } => (wide(id), format.bits()),
        _ => return None,
    })
}

/// The values of the integer constants of `function`.
pub(super) fn integers(function: &Function) -> Vec<Number> {
    let constants = function.insts().filter(|&inst| function.opcode(inst) == Opcode::G_CONSTANT);
    let values = constants.filter_map(|inst| bits_of(function, function.operand(inst, 1)?));
    values.map(|(value, bits)| value.signed(bits)).collect()
}
