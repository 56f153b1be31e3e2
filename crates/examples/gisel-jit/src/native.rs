//! Runs generated code. This is the crate's only `unsafe`.

use crate::error::Error;
use crate::jit::{Compiled, Jit};
use cranelift_codegen::ir::TrapCode;
use gisel::emit::Executable;
use gisel_vm::ir::unit::{Item, Unit};
use std::num::NonZeroU8;

/// The results of a call, each sign-extended from its type, or its trap.
pub(crate) type Outcome = Result<Vec<i64>, TrapCode>;

/// The table's features that this machine has; `None` if it is not x86-64.
pub(crate) fn features() -> Option<Vec<&'static str>> {
    #[cfg(target_arch = "x86_64")]
    {
        let all = [
            ("lzcnt", is_x86_feature_detected!("lzcnt")),
            ("bmi1", is_x86_feature_detected!("bmi1")),
            ("popcnt", is_x86_feature_detected!("popcnt")),
        ];
        Some(all.into_iter().filter_map(|(name, present)| present.then_some(name)).collect())
    }
    #[cfg(not(target_arch = "x86_64"))]
    None
}

/// A compiled function in executable memory.
pub(crate) struct Native<'a> {
    compiled: &'a Compiled,
    code: Executable,
}

impl<'a> Native<'a> {
    pub(crate) fn new(jit: &Jit, compiled: &'a Compiled) -> Result<Native<'a>, Error> {
        let present = features().ok_or_else(|| Error::Machine("an x86-64 machine".into()))?;
        if let Some(missing) = compiled.features.iter().find(|it| !present.contains(&it.as_str())) {
            return Err(Error::Machine(format!("a machine with {missing}")));
        }
        let mut unit = Unit::new();
        unit.add(Item::function(&compiled.code.name)).expect("the unit has no other item");
        let code = jit.emitter().load(&unit, std::slice::from_ref(&compiled.code), |_| None)?;
        Ok(Native { compiled, code })
    }

    pub(crate) fn call(&self, args: &[i64]) -> Result<Outcome, Error> {
        let Compiled { code, params, result_bits, .. } = self.compiled;
        if args.len() != *params {
            return Err(Error::Arguments(*params, args.len()));
        }
        let mut passed = args.to_vec();
        passed.resize(result_bits.len().max(*params), 0);
        let entry = self.code.address(&code.name).expect("the unit defines it");
        if let Some(code) = NonZeroU8::new(enter(entry, &mut passed)) {
            return Ok(Err(TrapCode::from_raw(code)));
        }
        let extend = |(value, bits): (i64, &u32)| value << (64 - bits) >> (64 - bits);
        Ok(Ok(passed.into_iter().zip(result_bits).map(extend).collect()))
    }
}

/// Calls mapped code that follows the convention of `select::control`, for features that the machine
/// has. `passed` must have room for every argument and result.
#[cfg(target_arch = "x86_64")]
#[expect(unsafe_code, reason = "there is no safe way to call generated code")]
pub(crate) fn enter(entry: *const u8, passed: &mut [i64]) -> u8 {
    // SAFETY: both callers, `Native::call` and the benchmark, see to the above. The function's own
    // loads and stores are trusted, as in any JIT without a sandbox: it is one that the user asked to
    // run, or one of the generator's, which stay within their stack slots.
    unsafe {
        let entry: extern "sysv64" fn(*mut i64) -> u8 = std::mem::transmute(entry);
        entry(passed.as_mut_ptr())
    }
}

#[cfg(not(target_arch = "x86_64"))]
pub(crate) fn enter(entry: *const u8, _: &mut [i64]) -> u8 {
    unreachable!("`Native::new` refuses this machine, so {entry:p} cannot exist")
}
