//! What the instructions that a selection rule builds must do, given those that it matches.

use super::super::claim::{Claim, Goal};
use super::super::execution::{Execution, Freedom, Lane, Literal, Value, no_meaning};
use super::super::facts::Property;
use super::super::matched::{Match, need};
use super::super::memory::{Access, Touch};
use super::super::program::{Operand, Program, RegId, Side};
use super::super::solver::{Step, unsupported};
use super::super::term::Term;
use super::Stated;
use super::machine::{Exit, Machine, Requirement};
use super::operands::{Built, Virtual};
use gisel_ir::{AtomicOrdering, Family, Opcode as O, Properties};
use std::collections::BTreeMap;

/// What is wrong where a goal does not hold.
pub(super) enum Fault {
    Immediate(Requirement),
    /// The original's accesses, and the replacement's.
    Accesses(Vec<Touch>, Vec<Touch>),
    /// The ordering that the original asks for.
    Ordering(Term),
    /// A result of the root, with its value before and after.
    Result(RegId, Term, Option<Term>),
    /// An address, and the byte there before and after.
    Byte(Term, Term, Term),
    Exit(Exit, Exit),
}

pub(super) struct Comparison {
    /// The claim without its goals.
    context: Claim,
    /// The claim that the immediates fit, for which undefined behaviour is no excuse: code that never
    /// runs must be encoded too. There is none if the match has no such excuse.
    pub(super) encoding: Option<Claim>,
    pub(super) goals: Vec<(Goal, Fault)>,
    /// Whether each atomic access is made by an instruction that is strong enough on its own.
    pub(super) is_ordered: Term,
    pub(super) registers: BTreeMap<Virtual, Term>,
    pub(super) symbols: BTreeMap<(usize, usize), Term>,
    /// The physical registers that the replacement reads before it writes them.
    pub(super) physical: Vec<(String, Term)>,
}

impl Comparison {
    /// The claim that the goals hold, or else the one about orderings.
    pub(super) fn claim(&self, of_orderings: bool) -> Claim {
        let all = &self.goals[..self.goals.len() - 1];
        let goals = if of_orderings { &self.goals[all.len()..] } else { all };
        Claim { goals: goals.iter().map(|it| it.0.clone()).collect(), ..self.context.clone() }
    }

    /// The terms whose values a counterexample shows.
    pub(super) fn wanted(&self) -> Vec<Term> {
        let mut terms = Vec::from_iter(self.registers.values().copied());
        for (goal, fault) in &self.goals {
            terms.push(goal.holds);
            match *fault {
                Fault::Result(_, old, new) => terms.extend(new.into_iter().chain([old])),
                Fault::Byte(address, old, new) => terms.extend([address, old, new]),
                Fault::Exit(old, new) => terms.extend([old.way, old.to, new.way, new.to]),
                Fault::Accesses(ref old, ref new) => {
                    terms.extend(old.iter().chain(new).map(|it| it.address))
                }
                Fault::Immediate(_) | Fault::Ordering(_) => {}
            }
        }
        terms
    }
}

pub(super) fn compare(
    matched: &mut Match<'_, '_>,
    built: &Built,
    stated: Stated<'_>,
) -> Step<Comparison> {
    let program = &mut matched.program;
    let has_effects = |opcode| {
        stated
            .target
            .properties(opcode)
            .intersects(Properties::MAY_STORE | Properties::SIDE_EFFECTS)
    };
    if program.insts[1..].iter().any(|inst| inst.meaning.is_none() && has_effects(inst.opcode)) {
        return unsupported("it matches an inner instruction with effects");
    }
    for register in
        program.registers.iter_mut().filter(|it| it.def.is_none() && it.same_as.is_none())
    {
        let value =
            Value::from_fn(register.ty, |_| Lane::of(Term::any_bits(register.ty.element_bits())));
        program.assumed.extend(register.facts.promises(&value, true));
        register.shown = vec![value];
    }
    for inst in &program.insts {
        program
            .assumed
            .extend(inst.access.map(|access| has_an_ordering(inst.opcode, access.ordering)));
    }
    program.open_memory(0, Side::Replacement);

    let results = Vec::from_iter(
        program.insts[0].results.iter().map(|&reg| (reg, program.ty(reg).element_bits())),
    );
    let mut machine = Machine::run(program, built, stated)?;
    let new = Vec::from_iter(
        results.iter().map(|&(reg, bits)| machine.result(Virtual::Matched(reg), bits)),
    );
    let registers = machine.contents();
    let Machine { requirements, exit: new_exit, accesses, symbols, physical, .. } = machine;
    let (old, old_exit) = run_root(program)?;

    let mut goals =
        Vec::from_iter(requirements.into_iter().map(|it| (it.holds.into(), Fault::Immediate(it))));
    let (is_ordered, ordering) = memory_goals(program, accesses, &mut goals);
    for ((&(reg, _), old), new) in results.iter().zip(old).zip(new) {
        let uses = program.registers[reg.0].facts.get(Property::Uses);
        let is_unused = uses.map_or(Term::truth(false), |uses| uses[0].is(0));
        let holds = is_unused | new.map_or(Term::truth(false), |new| Lane::of(new).refines(old));
        goals.push((Goal { holds, result: new }, Fault::Result(reg, old.bits, new)));
    }
    let leaves_alike = old_exit.way.equals(new_exit.way) & old_exit.to.equals(new_exit.to);
    goals.push((leaves_alike.into(), Fault::Exit(old_exit, new_exit)));
    goals.push((is_ordered.into(), Fault::Ordering(ordering)));

    let [original, kept, replacement] =
        [Side::Original, Side::Kept, Side::Replacement].map(|side| program.execution(side).clone());
    let has_excuse = [&original, &kept].iter().any(|it| it.undefined != it.impossible);
    let immediates = goals.iter().filter(|it| matches!(it.1, Fault::Immediate(_)));
    let encoding = Claim {
        assumed: program
            .assumed
            .iter()
            .copied()
            .chain(kept.impossible.iter().map(|&it| !it))
            .collect(),
        choices: original.choices.clone(),
        given_choices: [&replacement.choices[..], &kept.choices].concat(),
        excuses: original.impossible,
        goals: immediates.map(|it| it.0.clone()).collect(),
    };
    // What stays has run already, so its behaviour was defined whatever it chose.
    let assumed =
        program.assumed.iter().copied().chain(kept.undefined.iter().map(|&it| !it)).collect();
    let context = Claim {
        assumed,
        choices: original.choices,
        given_choices: encoding.given_choices.clone(),
        excuses: original.undefined,
        goals: Vec::new(),
    };
    let encoding = has_excuse.then_some(encoding);
    Ok(Comparison {
        context,
        encoding,
        goals,
        is_ordered,
        registers,
        symbols,
        physical: physical.inputs,
    })
}

/// Whether an instruction with this opcode can have the ordering with this number.
fn has_an_ordering(opcode: O, ordering: Term) -> Term {
    use AtomicOrdering::*;
    let possible: &[AtomicOrdering] = match opcode.family() {
        Family::Atomic => &[Monotonic, Acquire, Release, AcquireRelease, SequentiallyConsistent],
        _ if matches!(opcode, O::G_STORE | O::G_INDEXED_STORE) => {
            &[NotAtomic, Unordered, Monotonic, Release, SequentiallyConsistent]
        }
        _ => &[NotAtomic, Unordered, Monotonic, Acquire, SequentiallyConsistent],
    };
    Term::any(possible.iter().map(|&it| ordering.is(it as u8)))
}

/// The results of the root, and where it goes.
fn run_root(program: &mut Program) -> Step<(Vec<Lane>, Exit)> {
    let root = program.insts[0].clone();
    let block = root.inputs.iter().find_map(|operand| match operand {
        Operand::Literal(Literal::Name(block)) => Some(*block),
        _ => None,
    });
    let (always, first) = (Term::truth(true), |values: Vec<Value>| {
        Vec::from_iter(values.iter().map(|it| it.lanes[0]))
    });
    let is_own = matches!(root.opcode.family(), Family::Branch | Family::Atomic)
        || matches!(root.opcode, O::G_TRAP | O::G_UBSANTRAP | O::G_FMINNUM | O::G_FMAXNUM);
    if !is_own {
        return Ok((first(program.run(0, Side::Original)?), Exit::none()));
    }
    let inputs = program.read_inputs(0, Side::Original)?;
    program.open_memory(0, Side::Original);
    let bits = root.results.first().map_or(0, |&reg| program.ty(reg).element_bits());
    let (types, inputs) = (Vec::from_iter(inputs.iter().map(|it| it.ty)), first(inputs));
    if let O::G_FMINNUM | O::G_FMAXNUM = root.opcode {
        // A signalling NaN may count as a quiet one, or give a NaN.
        let quiet = program.run(0, Side::Original)?[0].lanes[0];
        let ieee = if root.opcode == O::G_FMINNUM { O::G_FMINNUM_IEEE } else { O::G_FMAXNUM_IEEE };
        let execution = program.execution(Side::Original);
        let signalling = execution.plain(ieee, &[bits], &inputs, 0, None)?[0];
        return Ok((
            vec![Lane::select(execution.choose(1, Freedom::Sign).is(0), signalling, quiet)],
            Exit::none(),
        ));
    }
    let execution = program.execution(Side::Original);
    let exit = match (root.opcode, &inputs[..]) {
        (O::G_BR, _) => Exit::when(always, Exit::BRANCH, need(block)?),
        (O::G_BRCOND, &[condition]) => {
            let (holds, is_undefined) = execution.truth(condition, types[0]);
            execution.undefined.push(is_undefined);
            Exit::when(holds, Exit::BRANCH, need(block)?)
        }
        (O::G_BRINDIRECT, &[address]) => {
            execution.undefined.push(address.poison);
            Exit::when(always, Exit::JUMP, address.bits)
        }
        (O::G_TRAP | O::G_UBSANTRAP, _) => Exit::when(always, Exit::TRAP, Term::int(64, 0)),
        (opcode, _) if let (Some(access), [_]) = (root.access, &root.results[..]) => {
            let old = update(execution, opcode, access, &inputs)?;
            return Ok((vec![old.with_bits(execution.any_extend(old.bits, bits))], Exit::none()));
        }
        (opcode, _) => return no_meaning(opcode),
    };
    Ok((Vec::new(), exit))
}

/// An atomic update, which gives what was in memory. An exchange that fails stores that again.
fn update(execution: &mut Execution, opcode: O, access: Access, inputs: &[Lane]) -> Step<Lane> {
    let (bits, address) = (access.ty.element_bits(), inputs[0]);
    let given = Vec::from_iter(inputs[1..].iter().map(|it| it.with_bits(it.bits.extract(0, bits))));
    let access = Some(Access { ty: gisel_ir::Type::scalar(bits), ..access });
    let old = execution.plain(O::G_LOAD, &[bits], &[address], 0, access)?[0];
    let new = match (opcode, &given[..]) {
        (O::G_ATOMICRMW_XCHG, &[new]) => new,
        (O::G_ATOMICRMW_NAND, &[mask]) => {
            old.with_bits(!(old.bits & mask.bits)).poisoned_if(mask.poison)
        }
        (O::G_ATOMIC_CMPXCHG, &[expected, new]) => {
            Lane::select(old.bits.equals(expected.bits), new, old)
                .poisoned_if(old.poison | expected.poison)
        }
        (_, &[operand]) if let Some(applied) = crate::eval::applied(opcode) => {
            execution.plain(applied, &[bits], &[old, operand], 0, None)?[0]
        }
        _ => return no_meaning(opcode),
    };
    execution.plain(O::G_STORE, &[], &[new, address], 0, access).map(|_| old)
}

/// The replacement touches no other bytes, touches each of a volatile or atomic access exactly once,
/// and leaves the same bytes. Gives whether it keeps the orderings, and the strongest of those.
fn memory_goals(
    program: &mut Program,
    instructions: usize,
    goals: &mut Vec<(Goal, Fault)>,
) -> (Term, Term) {
    // An inner load that is not folded, or whose result the replacement reads, stays where it is.
    let goes = |touch: &&Touch| {
        program.insts.iter().any(|it| {
            it.is_at_root && it.access.is_some_and(|own| own.ordering == touch.access.ordering)
        }) && program.touches(Side::Kept).iter().all(|kept| kept.access != touch.access)
    };
    let old = Vec::from_iter(program.touches(Side::Original).iter().filter(goes).cloned());
    let new = program.touches(Side::Replacement).to_vec();
    let is_update = program.insts[0].opcode.family() == Family::Atomic;
    let mut conditions = vec![!Term::any(program.execution(Side::Replacement).undefined.clone())];
    let (mut is_ordered, mut strongest, mut bytes) =
        (Term::truth(true), Term::int(3, 0), Vec::new());
    for stores in [false, true] {
        let [own, made] = [&old, &new]
            .map(|all| Vec::from_iter(all.iter().filter(|it| it.stored.is_some() == stores)));
        let covered = |touch: &Touch, by: &[&Touch]| {
            Term::all(touch.addresses().map(|at| Term::any(by.iter().map(|it| it.covers(at)))))
        };
        let size = |touches: &[&Touch]| touches.iter().map(|touch| touch.size).sum::<u32>();
        let twin =
            if let ([own], [made]) = (&own[..], &made[..]) { Some((*own, *made)) } else { None };
        let twin = twin.filter(|(own, made)| own.size == made.size);
        if let Some((own, made)) = twin {
            conditions.push(own.address.equals(made.address));
            let pairs = own.stored.iter().flatten().zip(made.stored.iter().flatten());
            bytes.extend(own.addresses().zip(pairs).map(|(at, (&old, &new))| (at, old, new)));
        } else {
            // An exchange may stand for an atomic store, and reads the bytes that it writes.
            let exchanged = |touch: &Touch| {
                Term::any(old.iter().filter(|it| !stores && it.stored.is_some()).map(|store| {
                    !store.access.ordering.is(AtomicOrdering::NotAtomic as u8)
                        & covered(touch, &[store])
                }))
            };
            conditions.extend(made.iter().map(|touch| covered(touch, &own) | exchanged(touch)));
            let is_once = Term::truth(size(&own) == size(&made));
            conditions.extend(
                own.iter().map(|touch| touch.access.is_simple() | is_once & covered(touch, &made)),
            );
            program.open_memory(0, Side::Original);
            for at in own.iter().filter(|_| stores).flat_map(|touch| touch.addresses()) {
                let [old, new] = [Side::Original, Side::Replacement]
                    .map(|side| program.execution(side).byte(at));
                bytes.push((at, old, new));
            }
        }
        for touch in own {
            let wanted = touch.access.ordering;
            let given = twin
                .map(|(_, made)| made.access.ordering)
                .filter(|_| !is_update || instructions == 1);
            let is_served =
                given.map_or(Term::truth(false), |given| serves(given, wanted, is_update));
            let holds = wanted.is(AtomicOrdering::NotAtomic as u8) | is_served;
            strongest = strongest.max(wanted, false);
            // Fences around a plain access may give it its ordering, but none is meant for an ordered one.
            match is_update || given.is_some_and(|given| !given.is_false()) {
                true => goals.push((holds.into(), Fault::Ordering(wanted))),
                false => is_ordered = is_ordered & holds,
            }
        }
    }
    goals.push((Term::all(conditions).into(), Fault::Accesses(old, new)));
    let result = bytes.iter().map(|it| it.2.bits).reduce(|low, high| high.above(low));
    for (at, old, new) in bytes {
        goals.push((Goal { holds: new.refines(old), result }, Fault::Byte(at, old.bits, new.bits)));
    }
    (is_ordered, strongest)
}

/// Whether one access of the `given` ordering is as strong as is `wanted`. A plain load or store is monotonic.
fn serves(given: Term, wanted: Term, is_update: bool) -> Term {
    use AtomicOrdering::*;
    let is_weak =
        wanted.below(Monotonic as u32 + 1) & (Term::truth(!is_update) | !given.is(NotAtomic as u8));
    let is_both = given.is(AcquireRelease as u8) & !wanted.is(SequentiallyConsistent as u8);
    is_weak | is_both | given.equals(wanted) | given.is(SequentiallyConsistent as u8)
}
