//! Takes a generic function through all the stages to a selected one.

use crate::BundledTarget;
use gisel_combine::{CombineError, Combiner, Helpers, LinkError, Machine};
use gisel_legalize::{
    BankScratch, Banks, LegalizeError, LegalizeObserver, Legalizer, Localizer, NoBanks, Rewriter,
};
use gisel_targets::{TargetHooks, subtarget::function_features};
use gisel_vm::ir::{CombineHost, Function};
use gisel_vm::{Environment, Features, Hooks, LoadError, SelectError, SelectHost, Selector, Table};
use std::fmt;

/// Lowers one function for a bundled target, with the features that its attributes name.
///
/// This links the tables anew. For many functions, keep a [`Lowerer`].
pub fn lower(function: &mut Function, target: BundledTarget) -> Result<LowerStats, LowerError> {
    let features = function_features(function, function.target());
    Lowerer::new(target, &features)?.lower(function, &mut LowerScratch::default())
}

/// A step on the way from generic instructions to the target's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Stage {
    /// The combiner, which may make any instruction.
    Combine,
    /// The legalizer.
    Legalize,
    /// The combiner, which makes only what is legal.
    Recombine,
    /// The choice of register banks.
    Banks,
    /// Selection, after which cheap constants move to their users.
    Select,
}

impl Stage {
    /// All of them, in order.
    pub const ALL: [Stage; 5] =
        [Stage::Combine, Stage::Legalize, Stage::Recombine, Stage::Banks, Stage::Select];

    /// What `--stop-after` calls it.
    pub fn name(self) -> &'static str {
        ["combine", "legalize", "recombine", "banks", "select"][self as usize]
    }
}

/// The tables that a [`Lowerer`] runs.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Tables {
    /// The target, with its legal forms and its selection rules.
    pub select: Table,
    /// The target's own rules for legalization, if it has any.
    pub lowering: Option<Table>,
    /// The rules for legalization that serve every target.
    pub expansions: Table,
    /// The rules of both combiners. Without them, the code is not optimised.
    pub combine: Option<Table>,
}

impl Tables {
    /// A selection table of your own, with the bundled expansions and combines.
    pub fn new(select: Table) -> Result<Tables, LoadError> {
        let expansions = crate::bundled::load_once(gisel_tables::LEGALIZE)?;
        Ok(Tables { select, lowering: None, expansions, combine: Some(crate::combine_table()?) })
    }

    /// Links the legalizer alone. `helpers` serve the target's own rules.
    pub fn legalizer(&self, features: &Features, helpers: Helpers) -> Result<Legalizer, LinkError> {
        let legalizer = Legalizer::new(&self.expansions, self.machine(features))?;
        let Some(own) = &self.lowering else { return Ok(legalizer) };
        Ok(legalizer.with_rules(Rewriter::new(
            own,
            self.machine(features),
            Box::new(helpers),
            &|_| true,
        )?))
    }

    fn machine(&self, features: &Features) -> Machine {
        let target = self.select.target();
        Machine::new(target, features).lowering(gisel_targets::lowering(target, features))
    }

    /// Those of a bundled target.
    pub fn of(target: BundledTarget) -> Result<Tables, LoadError> {
        Ok(Tables { lowering: Some(target.lowering_table()?), ..Tables::new(target.table()?)? })
    }
}

/// All the stages, linked for one set of features.
///
/// It is immutable, so threads can share it; each needs a [`LowerScratch`] of its own.
#[derive(Debug)]
pub struct Lowerer<K = TargetHooks> {
    /// Before legalization, and after it.
    combiners: Option<[Combiner; 2]>,
    legalizer: Legalizer,
    banks: Banks,
    selector: Selector<K>,
}

/// Working memory for a [`Lowerer`].
#[derive(Debug, Default)]
pub struct LowerScratch {
    combine: gisel_combine::Scratch,
    legalize: gisel_legalize::Scratch,
    banks: BankScratch,
    localizer: Localizer,
    select: gisel_vm::Scratch,
}

/// What a [`Lowerer`] has done.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct LowerStats {
    /// The rules that have fired, in all stages.
    pub rules_fired: u64,
    /// The selection rules among them that ran a custom action.
    pub custom_actions: u64,
    /// The calls of libraries that the legalizer has made.
    pub library_calls: u64,
    /// The copies between banks that were added.
    pub bank_copies: u64,
}

impl std::ops::AddAssign for LowerStats {
    fn add_assign(&mut self, other: LowerStats) {
        self.rules_fired += other.rules_fired;
        self.custom_actions += other.custom_actions;
        self.library_calls += other.library_calls;
        self.bank_copies += other.bank_copies;
    }
}

impl Lowerer {
    /// The stages of a bundled target.
    pub fn new(target: BundledTarget, features: &Features) -> Result<Lowerer, LowerError> {
        let tables = Tables::of(target)?;
        let hooks = TargetHooks::new(tables.select.target());
        Lowerer::with_tables(&tables, features, hooks, Helpers::library)
    }
}

/// What a [`Lowerer`] works on: a [`Function`], with or without the text of a `.mir` file.
pub trait LowerHost: SelectHost + CombineHost + Environment {
    /// The function.
    fn function(&mut self) -> &mut Function;
}

impl LowerHost for Function {
    fn function(&mut self) -> &mut Function {
        self
    }
}

impl LowerHost for gisel_mir::Function {
    fn function(&mut self) -> &mut Function {
        self
    }
}

impl<K: gisel_vm::Bind> Lowerer<K> {
    /// The stages of any target. `hooks` serve its selection rules, and `helpers` all the others.
    pub fn with_tables(
        tables: &Tables,
        features: &Features,
        hooks: K,
        helpers: impl Fn() -> Helpers,
    ) -> Result<Lowerer<K>, LowerError> {
        let machine = || tables.machine(features);
        let combiners = tables.combine.as_ref().map(|table| {
            let after = machine().stage(gisel_combine::Stage::PostLegalize);
            Ok::<_, LinkError>([
                Combiner::new(table, machine(), helpers())?,
                Combiner::new(table, after, helpers())?,
            ])
        });
        let legalizer = tables.legalizer(features, helpers())?;
        let selector = Selector::new(&tables.select, features, hooks)?;
        let banks = Banks::new(selector.table(), features)?;
        Ok(Lowerer { combiners: combiners.transpose()?, legalizer, banks, selector })
    }

    /// Its legalizer.
    pub fn legalizer(&self) -> &Legalizer {
        &self.legalizer
    }

    /// Turns a function of any generic instructions into one of the target's.
    pub fn lower<H: LowerHost>(
        &self,
        host: &mut H,
        scratch: &mut LowerScratch,
    ) -> Result<LowerStats, LowerError>
    where
        K: Hooks<H>,
    {
        let mut stats = LowerStats::default();
        for stage in Stage::ALL {
            stats += self.run(stage, host, scratch, None::<&mut Unobserved>)?;
        }
        Ok(stats)
    }

    /// Runs one stage, and tells `observer` of each rule that fires.
    pub fn run<H: LowerHost>(
        &self,
        stage: Stage,
        host: &mut H,
        scratch: &mut LowerScratch,
        observer: Option<
            &mut (impl gisel_combine::Observer<H> + LegalizeObserver<H> + gisel_vm::Observer<H>),
        >,
    ) -> Result<LowerStats, LowerError>
    where
        K: Hooks<H>,
    {
        let mut stats = LowerStats::default();
        match stage {
            Stage::Combine | Stage::Recombine => {
                let combiners =
                    self.combiners.as_ref().filter(|_| host.attribute("optnone").is_none());
                let Some(combiners) = combiners else { return Ok(stats) };
                let combiner = &combiners[usize::from(stage == Stage::Recombine)];
                let done = match observer {
                    Some(observer) => {
                        combiner.combine_observed(host, &mut scratch.combine, observer)
                    }
                    None => combiner.combine(host, &mut scratch.combine),
                };
                stats.rules_fired = done?.rules_fired;
            }
            Stage::Legalize => {
                let done = match observer {
                    Some(observer) => {
                        self.legalizer.legalize_observed(host, &mut scratch.legalize, observer)
                    }
                    None => self.legalizer.legalize(host, &mut scratch.legalize),
                }?;
                (stats.rules_fired, stats.library_calls) = (done.rules_fired, done.library_calls);
            }
            Stage::Banks => {
                stats.bank_copies = self.banks.assign(host.function(), &mut scratch.banks)
            }
            Stage::Select => {
                scratch.localizer.note_constants(host.function());
                let done = match observer {
                    Some(observer) => {
                        self.selector.select_observed(host, &mut scratch.select, observer)
                    }
                    None => self.selector.select(host, &mut scratch.select),
                }?;
                scratch.localizer.run(host.function());
                (stats.rules_fired, stats.custom_actions) = (done.rules_fired, done.custom_actions);
            }
        }
        Ok(stats)
    }
}

struct Unobserved;
impl<H> gisel_combine::Observer<H> for Unobserved {}
impl<H> LegalizeObserver<H> for Unobserved {}
impl<H> gisel_vm::Observer<H> for Unobserved {}

macro_rules! errors {
    ($($(#[$doc:meta])* $variant:ident($error:ty),)*) => {
        /// Why a function is not lowered. It is then left part of the way.
        #[derive(Debug)]
        #[non_exhaustive]
        pub enum LowerError {
            $($(#[$doc])* $variant($error),)*
        }

        $(impl From<$error> for LowerError {
            fn from(error: $error) -> LowerError {
                LowerError::$variant(error)
            }
        })*

        impl fmt::Display for LowerError {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                match self {
                    $(LowerError::$variant(error) => error.fmt(f),)*
                }
            }
        }
    };
}

errors! {
    /// A bundled table does not load.
    Load(LoadError),
    /// A table of rewrite rules does not suit the target.
    LinkRewriter(LinkError),
    /// The selection table does not link.
    LinkSelector(gisel_vm::LinkError),
    /// The target has no banks.
    NoBanks(NoBanks),
    /// A combiner has failed.
    Combine(CombineError),
    /// The legalizer has failed.
    Legalize(LegalizeError),
    /// Selection has failed.
    Select(SelectError),
}

impl std::error::Error for LowerError {}
