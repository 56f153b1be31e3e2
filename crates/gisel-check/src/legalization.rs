//! Sets legalization against the evaluator.
//!
//! A *probe* is a function that loads its inputs, does a few instructions of given forms, and stores
//! their results. Memory is the one thing that every machine has at any type, so a probe suits any
//! legalizer. Its legal version must store the same.

mod forms;
mod probe;
mod runtime;

pub use forms::{random_form, usual_forms};
pub use probe::Probe;

use crate::eval::{Byte, End, Event, Number, Settings, Value, World, evaluate_with};
use fastrand::Rng;
use gisel_bytecode::Meanings;
use gisel_ir::{InstForm, Type};
use gisel_legalize::{LegalizeError, Legalizer, Scratch};
use gisel_mir::Function;
use std::{collections::BTreeMap, fmt};

/// The steps of one run. A long division of 256 bits in words takes some 100,000.
const MAX_STEPS: u64 = 2_000_000;

/// How the legalization of a [`Probe`] has failed.
#[derive(Debug)]
#[non_exhaustive]
pub enum Failure {
    /// The legalizer has given up.
    Refused(LegalizeError),
    /// What it has made is ill-formed, is not legal, or does something else. The text says which, and
    /// shows both functions.
    Wrong(String),
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Failure::Refused(error) => error.fmt(f),
            Failure::Wrong(text) => f.write_str(text),
        }
    }
}

impl std::error::Error for Failure {}

/// The memory of one run, and its choices.
struct Inputs<'a> {
    memory: &'a BTreeMap<u64, u8>,
    /// Without one, each choice is all zeros or all ones.
    rng: Option<&'a mut Rng>,
    chooses_ones: bool,
}

impl World for Inputs<'_> {
    fn input(&mut self, _: &str, ty: Type) -> Option<Value> {
        Some(Value::number(ty, probe::BASE))
    }

    fn choose(&mut self, bits: u32) -> Number {
        match &mut self.rng {
            Some(rng) => crate::chance::Chance::bits(*rng, bits),
            None if self.chooses_ones => Number::ones(bits),
            None => Number::ZERO,
        }
    }

    fn chooses_at_each_use(&self) -> bool {
        self.rng.is_some()
    }

    fn byte(&mut self, address: u64, _: u32) -> Option<u8> {
        Some(self.memory.get(&address).copied().unwrap_or(0xa5))
    }
}

/// All that a run has stored, if it has returned.
fn stores(
    (function, others): (&Function, &[Function]),
    (settings, meanings): (&Settings, &Meanings),
    mut inputs: Inputs<'_>,
) -> Result<BTreeMap<u64, Byte>, End> {
    let outcome = evaluate_with(function, others, settings, meanings, &mut inputs);
    if outcome.misaligned.is_some() {
        return Err(End::Undefined("an access is less aligned than it claims".into()));
    }
    let written = outcome.events.into_iter().filter_map(|event| match event {
        Event::Memory(_, bytes) => Some(bytes),
        Event::Values(..) => None,
    });
    if outcome.end == End::Returned { Ok(written.flatten().collect()) } else { Err(outcome.end) }
}

impl Probe {
    /// Legalizes a copy, and compares the two on so many `inputs`. It gives the number of those on which
    /// the original is defined and the evaluator can run both. `meanings` are those of the
    /// target's own generic opcodes.
    pub fn check(
        &self,
        legalizer: &Legalizer,
        meanings: &Meanings,
        inputs: u32,
        seed: u64,
    ) -> Result<u32, Failure> {
        let (original, mut legal) = (self.function(), self.function().clone());
        legalizer.legalize(&mut legal, &mut Scratch::new()).map_err(Failure::Refused)?;
        let wrong = |cause: String| Failure::Wrong(format!("{cause}\n{original}\n{legal}"));
        legal.verify().map_err(|error| wrong(error.to_string()))?;
        if let Some(form) =
            legal.insts().map(|it| InstForm::of(&legal, it)).find(|it| legalizer.needs_step(it))
        {
            return Err(wrong(format!("`{form}` is not legal")));
        }

        let (library, lowering) = (runtime::library(&legal), legalizer.lowering());
        let settings = Settings {
            big_endian: lowering.is_big_endian(),
            scalar_booleans: lowering.booleans(false),
            vector_booleans: lowering.booleans(true),
            max_steps: MAX_STEPS,
            trace: false,
            ..Settings::default()
        };
        let (mut rng, mut compared) = (Rng::with_seed(seed), 0);
        for _ in 0..inputs {
            let memory = &self.memory(&mut rng, settings.big_endian);
            // A bit on which the two extreme choices differ is taken to be free.
            let run = |chooses_ones| {
                stores(
                    (original, &[]),
                    (&settings, meanings),
                    Inputs { memory, rng: None, chooses_ones },
                )
            };
            let (Ok(low), Ok(high)) = (run(false), run(true)) else { continue };
            let inputs = Inputs { memory, rng: Some(&mut rng), chooses_ones: false };
            let shown =
                || Event::Memory(0, memory.iter().map(|(&at, &it)| (at, Byte::Bits(it))).collect());
            let found = match stores((&legal, &library), (&settings, meanings), inputs) {
                Err(End::Unsupported(_)) => continue,
                other => other.map_err(|end| wrong(format!("{end}, after {}", shown())))?,
            };
            let differs = |at: &&u64| match (low.get(at), high.get(at), found.get(at)) {
                (Some(Byte::Bits(a)), Some(Byte::Bits(b)), Some(Byte::Bits(c))) => {
                    (a ^ c) & !(a ^ b) != 0
                }
                (Some(Byte::Bits(_)), Some(Byte::Bits(_)), _) | (None, ..) => true,
                (Some(Byte::Poison), ..) | (_, Some(Byte::Poison), _) => false,
                (_, _, found) => found == Some(&Byte::Poison),
            };
            if let Some(at) = low.keys().chain(found.keys()).find(differs).copied() {
                let [wanted, found] = [low, found].map(|it| Event::Memory(0, it));
                return Err(wrong(format!(
                    "at {at:#x}, after {}:\nwanted {wanted}\nfound  {found}",
                    shown()
                )));
            }
            compared += 1;
        }
        Ok(compared)
    }
}
