//! The claim that what a combine rule builds refines what it matched.

use super::claim::{Claim, Goal};
use super::execution::Value;
use super::facts::Property;
use super::float::RELAXING;
use super::matched::Match;
use super::memory::{Access, Touch};
use super::plan::plan;
use super::program::{Instruction, Operand, RegId, Side};
use super::solver::{Step, unsupported};
use super::term::Term;
use gisel_bytecode::{Action, Check};
use gisel_ir::{Family, Flags, Opcode, Properties};

/// A rule at one typing, translated.
pub(super) struct Rewrite {
    pub(super) claim: Claim,
    /// Each use of a result of the root or of an inner freeze, with what it sees after the rewrite.
    pub(super) observed: Vec<(RegId, Value)>,
    /// Whether the replacement's behaviour is undefined.
    pub(super) is_undefined: Term,
    /// Whether a new instruction may round in a way that no matched one allows.
    pub(super) adds_freedom: Term,
}

fn stores(inst: &Instruction) -> bool {
    inst.opcode.family() == Family::Store || inst.opcode == Opcode::G_INDEXED_STORE
}

/// The claim of a rule whose `checks` have been assumed.
pub(super) fn translate(
    matched: &mut Match<'_, '_>,
    checks: &[Check],
    actions: &[Action],
) -> Step<Rewrite> {
    let replaced = plan(matched, actions)?;
    let (target, program) = (matched.table.target(), &mut matched.program);
    let is_effect =
        |inst: &Instruction| target.properties(inst.opcode).intersects(Properties::MAY_STORE);
    if program.insts[1..].iter().any(|inst| !inst.is_new && is_effect(inst)) {
        return unsupported("it matches an inner instruction that stores");
    }
    let new = Vec::from_iter((0..program.insts.len()).filter(|&at| program.insts[at].is_new));
    // Loads run when their results are read, and so do stores that have one.
    let accesses =
        Vec::from_iter(new.iter().map(|&at| &program.insts[at]).filter(|it| it.access.is_some()));
    let is_early_store = |it: &&Instruction| stores(it) && !it.results.is_empty();
    if !accesses.iter().map(|it| stores(it)).is_sorted()
        || accesses.len() > 1 && accesses.iter().any(is_early_store)
    {
        return unsupported("it loads after a store of its own");
    }

    // What replaces a freeze must be the same at each use, so two uses are compared.
    let uses = if program.insts[0].opcode == Opcode::G_FREEZE { 2 } else { 1 };
    let mut observed = Vec::new();
    for &(old, new) in &replaced {
        for _ in 0..uses {
            observed.push((old, program.read(new, Side::Replacement)?));
        }
    }
    // An instruction runs though nothing reads its result. The stores come last.
    let is_read = |at: usize| {
        let mut reads = replaced.iter().map(|pair| pair.1).chain(
            new.iter().flat_map(|&user| program.insts[user].inputs.iter().filter_map(Operand::reg)),
        );
        reads.any(|reg| program.insts[at].results.contains(&reg))
    };
    let unread = Vec::from_iter(new.iter().copied().filter(|&at| !is_read(at)));
    let inputs = unread.iter().map(|&at| program.read_inputs(at, Side::Replacement));
    for (&at, inputs) in unread.iter().zip(inputs.collect::<Step<Vec<_>>>()?) {
        program.run_on(at, Side::Replacement, inputs)?;
    }
    program.open_memory(0, Side::Replacement);

    // Other users see what an inner freeze chooses, as the replacement may, so it runs first.
    let mut frozen = Vec::new();
    for slot in (1..matched.slots.len()).filter(|&slot| matched.slots[slot] == slot) {
        if program.insts[slot].opcode == Opcode::G_FREEZE {
            frozen.extend(
                program.insts[slot].results.clone().into_iter().zip(program.run(slot, Side::Kept)?),
            );
        }
    }
    let mut goals = Vec::new();
    for (old, new) in &observed {
        let uses = program.registers[old.0].facts.get(Property::Uses).map(|uses| uses[0]);
        let is_unused = uses.map_or(Term::truth(false), |uses| uses.is(0));
        let original = program.read(*old, Side::Original)?;
        goals.extend(new.lanes.iter().zip(original.lanes).map(|(new, old)| Goal {
            holds: is_unused | new.refines(old),
            result: Some(new.bits),
        }));
    }
    if observed.is_empty() {
        program.run(0, Side::Original)?;
    }
    observed.extend(
        frozen
            .into_iter()
            .filter(|it| program.registers[it.0.0].facts.get(Property::Uses).is_none()),
    );
    let is_undefined = Term::any(program.execution(Side::Replacement).undefined.clone());
    goals.extend(program.execution(Side::Replacement).undefined.iter().map(|&it| Goal::from(!it)));
    goals.extend(memory_goals(matched, checks, &replaced));

    let program = &mut matched.program;
    let is_allowed =
        |flag| Term::any(program.insts.iter().filter(|it| !it.is_new).map(|it| it.has(flag)));
    let rounds =
        new.iter().map(|&at| &program.insts[at]).filter(|it| it.opcode.family().has_floats());
    let added = rounds
        .flat_map(|inst| RELAXING.iter().map(|flag: Flags| inst.has(flag) & !is_allowed(flag)));
    let adds_freedom = Term::any(added);

    let [original, kept, replacement] =
        [Side::Original, Side::Kept, Side::Replacement].map(|side| program.execution(side).clone());
    // What stays has run already, so its behaviour was defined whatever it chose.
    let (assumed, excuses) =
        (program.assumed.clone(), [original.undefined, kept.undefined].concat());
    let given_choices = [replacement.choices, kept.choices].concat();
    let claim = Claim { assumed, choices: original.choices, given_choices, excuses, goals };
    Ok(Rewrite { claim, observed, is_undefined, adds_freedom })
}

/// The replacement leaves the same bytes, touches no others, and makes each volatile or atomic
/// access that goes away exactly once.
fn memory_goals(
    matched: &mut Match<'_, '_>,
    checks: &[Check],
    replaced: &[(RegId, RegId)],
) -> Vec<Goal> {
    let (program, slots) = (&mut matched.program, &matched.slots);
    let is_at_root = |touch: &Touch| {
        program
            .insts
            .iter()
            .any(|it| !it.is_new && it.is_at_root && it.access == Some(touch.access))
    };
    let [old, kept, new] =
        [Side::Original, Side::Kept, Side::Replacement].map(|side| program.touches(side).to_vec());
    let old = Vec::from_iter(old.into_iter().chain(kept).filter(is_at_root));
    let mut goals = Vec::new();
    for touch in &new {
        let allowed =
            Vec::from_iter(old.iter().filter(|it| it.stored.is_some() || touch.stored.is_none()));
        let is_covered = |address| Term::any(allowed.iter().map(|it| it.covers(address)));
        goals.push(Goal::from(Term::all(touch.addresses().map(is_covered))));
    }

    // A nested load goes only with a fold, and if nothing else needs it.
    let is_folded = |slot: usize| {
        checks.iter().any(
            |it| matches!(it, Check::SafeToFold { inst } if slots[usize::from(inst.0)] == slot),
        )
    };
    let folds =
        (1..slots.len()).any(|slot| program.insts[slot].access.is_some() && is_folded(slot));
    let new_insts = program.insts.iter().filter(|inst| inst.is_new);
    let reads = new_insts.clone().flat_map(|inst| inst.inputs.iter().filter_map(Operand::reg));
    let reads =
        Vec::from_iter(reads.chain(replaced.iter().map(|pair| pair.1)).filter(|reg| {
            program.registers[reg.0].def.is_none_or(|def| !program.insts[def.0].is_new)
        }));
    let mut ordered: Vec<Access> = Vec::new();
    for slot in (0..slots.len()).filter(|&slot| slots[slot] == slot) {
        let (inst, Some(access)) = (&program.insts[slot], program.insts[slot].access) else {
            continue;
        };
        let is_needed = inst
            .results
            .iter()
            .any(|&result| reads.iter().any(|&reg| program.depends_on(reg, result)));
        let remade = new_insts.clone().filter(|inst| inst.access == Some(access)).count();
        let is_alike = |new: &Touch| {
            let same = old
                .iter()
                .filter(|it| it.access == access && it.stored.is_some() == new.stored.is_some());
            Term::any(same.map(|it| it.address.equals(new.address)))
        };
        let is_right = match (slot == 0 || is_folded(slot), is_needed && slot != 0) {
            (true, false) if remade == 1 => {
                // Two such accesses might change places.
                let is_alone = Term::all(ordered.iter().map(Access::is_simple));
                ordered.push(access);
                is_alone & Term::all(new.iter().filter(|it| it.access == access).map(is_alike))
            }
            (true, false) => Term::truth(false),
            _ => Term::truth(remade == 0 && (is_needed || !folds)),
        };
        goals.push(Goal::from(access.is_simple() | is_right));
    }

    let written = Vec::from_iter(
        old.iter().filter(|touch| touch.stored.is_some()).flat_map(Touch::addresses),
    );
    for address in written {
        let before = program.execution(Side::Original).byte(address);
        let after = program.execution(Side::Replacement).byte(address);

        goals.push(Goal { holds: after.refines(before), result: Some(after.bits) });
    }
    goals
}
