//! Checks of `SelectHost`: its registers by themselves, and the rest while it is selected.

use crate::contract::{Breach, Checked, Contract, ask, ensure};
use crate::snapshot::{InstFacts, RegFacts, Snapshot};
use crate::{Emitted, checked_snapshot};
use gisel_vm::{
    Class, Context, Hooks, Inst, Ir, NewInst, Observer, Opcode, Properties, Reg, RuleId, Scratch,
    SelectHost, Selector, Target,
};
use std::collections::BTreeMap;
use std::panic::resume_unwind;

/// Checks [`Ir`] and [`SelectHost`] on a function that `selector` can select. `make` gives that
/// function afresh each time.
pub fn check_select_host<H: SelectHost, K: Hooks<H>>(
    mut make: impl FnMut() -> H,
    selector: &Selector<K>,
) -> Result<(), Breach> {
    let (mut host, target) = (make(), selector.table().target());
    let function = begun(&mut host, target)?;
    new_regs(&mut host, target)?;
    set_classes(&mut host, &function, target)?;
    watch(&mut make(), selector, &function).map(drop)
}

/// The function as selection first sees it.
pub(crate) fn begun(host: &mut impl SelectHost, target: &Target) -> Checked<Snapshot> {
    ask!(Selectable, host.begin(), "begin");
    let function = checked_snapshot(host, target)?;
    for (inst, facts) in function.in_order() {
        let generic = target.properties(facts.opcode).contains(Properties::GENERIC);
        for reg in facts.regs().filter(|_| generic) {
            let RegFacts { bank, class, .. } = function.regs[&reg];
            ensure!(bank.is_some() || class.is_some(), Banks, "{reg:?} of {inst:?} has none");
        }
    }
    Ok(function)
}

/// The classes that a virtual register may have.
fn classes(target: &Target) -> impl Iterator<Item = Class> {
    let all = (0..).map(Class).zip(&target.description().classes);
    all.filter(|(_, desc)| desc.allocatable && desc.bank.is_some()).map(|(class, _)| class)
}

fn new_regs(host: &mut impl SelectHost, target: &Target) -> Checked {
    for class in classes(target) {
        let before = host.num_regs();
        let (reg, after) = (ask!(NewReg, host.new_reg(class), class), host.num_regs());
        ensure!(
            reg.index() == before && after == before + 1,
            NewReg,
            "it gives {reg:?}, and `num_regs` goes from {before} to {after}"
        );
        let facts = RegFacts::read(host, reg).map_err(|breach| breach.under(Contract::NewReg))?;
        let fits = facts.class == Some(class) && facts.bank == target.class_bank(class);
        ensure!(fits && facts.def.is_none(), NewReg, "one of {class:?} shows as {facts:?}");
    }
    Ok(())
}

fn set_classes(host: &mut impl SelectHost, function: &Snapshot, target: &Target) -> Checked {
    for (&reg, facts) in function.regs.iter().filter(|(_, facts)| facts.class.is_none()) {
        // The second shows whether a class can be narrowed.
        for class in classes(target).filter(|&it| target.class_bank(it) == facts.bank).take(2) {
            ask!(SetClass, host.set_class(reg, class), (reg, class));
            let (shown, wanted) =
                (RegFacts::read(host, reg)?, RegFacts { class: Some(class), ..*facts });
            ensure!(shown == wanted, SetClass, "{reg:?} is then {shown:?}, not {wanted:?}");
        }
    }
    Ok(())
}

/// What selection built for each instruction that it did not keep.
pub(crate) type Replacements = BTreeMap<Inst, Vec<Emitted>>;

/// Selects `host`, which shows as `function` once it is begun.
pub(crate) fn watch<H: SelectHost, K: Hooks<H>>(
    host: &mut H,
    selector: &Selector<K>,
    function: &Snapshot,
) -> Checked<Replacements> {
    let pairs = function.blocks.values().flat_map(|block| block.insts.windows(2));
    let earlier = pairs.map(|pair| (pair[1], pair[0])).collect();
    let mut watcher = Watcher { function, earlier, root: None, replacements: BTreeMap::new() };
    let outcome = ask!(
        Selectable,
        selector.select_observed(host, &mut Scratch::new(), &mut watcher),
        "select"
    );
    outcome.map(|_| watcher.replacements).map_err(|error| {
        let opcode = function.insts.get(&error.inst).map(|facts| facts.opcode);
        let name = opcode.and_then(|it| selector.table().target().opcode_name(it)).unwrap_or("?");
        Breach::new(Contract::Selectable, format!("at {:?}, a {name}: {error}", error.inst))
    })
}

struct Watcher<'a> {
    function: &'a Snapshot,
    /// The instruction before each in its block.
    earlier: BTreeMap<Inst, Inst>,
    root: Option<Inst>,
    replacements: Replacements,
}

impl Watcher<'_> {
    /// Ends selection at the first breach, before the engine acts on a wrong answer.
    fn meet(&self, host: &impl Ir, inst: Inst) {
        if let Err(breach) = self.surroundings(host, inst) {
            resume_unwind(Box::new(breach.under(Contract::Unsettled)));
        }
    }

    /// What a rule for `inst` may look at.
    fn surroundings(&self, host: &impl Ir, inst: Inst) -> Checked {
        let facts = self.unchanged(host, inst)?;
        let (shown, wanted) = (ask!(Order, host.prev_inst(inst), inst), self.earlier.get(&inst));
        ensure!(
            shown.as_ref() == wanted,
            Unsettled,
            "before {inst:?} is {shown:?}, not {wanted:?}"
        );
        if let Some(earlier) = shown {
            self.unchanged(host, earlier)?;
        }
        facts.regs().try_for_each(|reg| self.register(host, reg))
    }

    fn unchanged(&self, host: &impl Ir, inst: Inst) -> Checked<InstFacts> {
        let (shown, wanted) = (InstFacts::read(host, inst)?, self.function.insts.get(&inst));
        ensure!(
            Some(&shown) == wanted,
            Unsettled,
            "{inst:?} is\n    {shown:?}\n  and was\n    {wanted:?}"
        );
        Ok(shown)
    }

    fn register(&self, host: &impl Ir, reg: Reg) -> Checked {
        let wanted = self.function.regs[&reg];
        // Around a loop, a definition is settled before its use.
        if wanted.def.is_some_and(|def| self.replacements.contains_key(&def)) {
            return Ok(());
        }
        let shown = RegFacts::read(host, reg)?;
        let same = (shown.def, shown.ty) == (wanted.def, wanted.ty);
        ensure!(same, Unsettled, "{reg:?} is {shown:?}, and was {wanted:?}");
        wanted.def.map_or(Ok(()), |def| self.unchanged(host, def).map(drop))
    }

    fn replaced_root(&mut self) -> Option<&mut Vec<Emitted>> {
        Some(self.replacements.entry(self.root?).or_default())
    }
}

impl<H: Ir> Observer<H> for Watcher<'_> {
    fn visiting(&mut self, cx: &Context<'_, H>) {
        self.meet(&**cx, cx.root());
        self.root = Some(cx.root());
        if cx.opcode(cx.root()) == Opcode::G_INVOKE_REGION_START {
            self.replaced_root();
        }
    }

    fn building(&mut self, _: &H, new: &NewInst<'_>) {
        if let Some(built) = self.replaced_root() {
            built.push((new.opcode, new.operands.to_vec()));
        }
    }

    fn fired(&mut self, _: &H, _: RuleId) {
        self.replaced_root();
    }

    fn dead(&mut self, host: &H, inst: Inst) {
        self.meet(host, inst);
        self.replacements.insert(inst, Vec::new());
    }
}
