//! Which attributes and module flags are passed on, which do not bear on code, and which are refused.
//!
//! A keyword that is not listed is refused. A string may be any tool's own, so one that is not listed
//! is ignored, as it is by llc.

use crate::error::{Fault, Result};
use crate::module::{Module, attributes::Attribute};

/// The attributes that the later stages read.
#[rustfmt::skip]
const PASSED_ON: &[&str] = &[
    "cold", "disable-tail-calls", "denormal-fp-math", "denormal-fp-math-f32", "denormal_fpenv", "frame-pointer", "minsize",
    "no-jump-tables", "no-stack-arg-probe", "noimplicitfloat", "noredzone", "nounwind", "optnone",
    "optsize", "probe-stack", "ssp", "sspreq", "sspstrong", "stackrealign", "target-cpu", "target-features", "uwtable",
];

/// The keywords that only tell the optimiser something, or ask for a pass that has run already.
#[rustfmt::skip]
const HINTS: &[&str] = &[
    "align", "allockind", "allocsize", "alwaysinline", "argmemonly", "builtin", "convergent",
    "disable_sanitizer_instrumentation", "hot", "inaccessiblemem_or_argmemonly", "inaccessiblememonly",
    "inlinehint", "memory", "mustprogress", "nobuiltin", "nocallback", "nocf_check",
    "nocreateundeforpoison", "nodivergencesource", "noduplicate", "nofree", "noinline", "nomerge",
    "nonlazybind", "nooutline", "noprofile", "norecurse", "noreturn", "nosanitize_bounds",
    "nosanitize_coverage", "nosync", "null_pointer_is_valid", "optdebug", "optforfuzzing", "readnone",
    "readonly", "returns_twice", "sanitize_address", "sanitize_alloc_token", "sanitize_memory",
    "sanitize_numerical_stability", "sanitize_realtime", "sanitize_realtime_blocking",
    "sanitize_thread", "sanitize_type", "skipprofile", "speculatable", "strictfp", "vscale_range",
    "willreturn", "writeonly",
];

/// The starts of the strings that change a function's code, unless their values turn them off.
#[rustfmt::skip]
const CHANGE_DEFINITION: &[&str] = &[
    "aarch64-jump-table-hardening", "branch-protection-pauth-lr", "branch-target-enforcement",
    "fentry-call", "function-instrument", "guarded-control-stack", "hw-shadow-stack",
    "implicit-section-name", "instrument-function-", "loader-replaceable", "mnop-mcount",
    "mrecord-mcount", "no-realign-stack", "patchable-function", "ptrauth-", "sign-return-address",
    "split-stack", "stack-probe-size", "trap-func-name", "use-soft-float",
    "xray-instruction-threshold", "zero-call-used-regs",
];

/// The same for those that change a call of it too.
const CHANGE_CALL: &[&str] =
    &["aarch64_", "interrupt", "no_callee_saved_registers", "no_caller_saved_registers"];

const PASSED_FLAGS: &[&str] = &["PIC Level", "PIE Level", "Code Model", "target-abi"];

/// The same as [`CHANGE_DEFINITION`] for module flags.
#[rustfmt::skip]
const CHANGING_FLAGS: &[&str] = &[
    "aarch64-elf-pauthabi", "branch-protection-pauth-lr", "branch-target-enforcement", "cf-protection-",
    "function_return_thunk_extern", "guarded-control-stack", "indirect_branch_cs_prefix", "kcfi",
    "override-stack-alignment", "ptrauth-", "sign-return-address", "stack-probe-size",
    "stack-protector-guard",
];

fn is_on(starts: &[&str], name: &str, value: &str) -> bool {
    let is_off = matches!(value, "false" | "none" | "0" | "skip" | "xray-never");
    !is_off && starts.iter().any(|start| name.starts_with(start))
}

fn refuse(attribute: &Attribute) -> Fault {
    Fault::unsupported(format_args!("the attribute `{}`", attribute.name)).at(attribute.at)
}

/// Whether `word` is a keyword that may follow the arguments of a call.
pub(crate) fn is_keyword(word: &str) -> bool {
    HINTS.contains(&word) || PASSED_ON.contains(&word)
}

/// Whether a function that is defined with `attribute` is to be given it.
pub(crate) fn is_passed_on(attribute: &Attribute) -> Result<bool> {
    let Attribute { name, value, .. } = attribute;
    let is_refused = match &**name {
        "probe-stack" => **value != *"inline-asm",
        name if PASSED_ON.contains(&name) => false,
        name if attribute.is_keyword => !HINTS.contains(&name),
        name => is_on(CHANGE_DEFINITION, name, value) || is_on(CHANGE_CALL, name, value),
    };
    if is_refused { Err(refuse(attribute)) } else { Ok(PASSED_ON.contains(&&**name)) }
}

/// What attributes say of a call.
#[derive(Clone, Copy, Default)]
pub(crate) struct CallFacts {
    pub(crate) is_cold: bool,
    pub(crate) returns_twice: bool,
}

impl CallFacts {
    pub(crate) fn of<'a>(attributes: impl IntoIterator<Item = &'a Attribute>) -> Result<CallFacts> {
        let mut facts = CallFacts::default();
        for attribute in attributes {
            match &*attribute.name {
                "cold" => facts.is_cold = true,
                "returns_twice" => facts.returns_twice = true,
                name if is_on(CHANGE_CALL, name, &attribute.value) => {
                    return Err(refuse(attribute));
                }
                _ => {}
            }
        }
        Ok(facts)
    }

    pub(crate) fn add(&mut self, other: CallFacts) {
        self.is_cold |= other.is_cold;
        self.returns_twice |= other.returns_twice;
    }
}

/// The flags that each function gets.
pub(super) fn module_flags(module: &Module) -> Result<Vec<(&str, &str)>> {
    if let Some(flag) = module.flags.iter().find(|it| is_on(CHANGING_FLAGS, &it.name, &it.value)) {
        let fault = Fault::unsupported(format_args!("the module flag `{}`", flag.name));
        return Err(flag.at.into_iter().fold(fault, Fault::at));
    }
    // Code that is position-independent links in every way, so it serves a module that does not say.
    let value = |name| module.flag(name).or((name == "PIC Level").then_some("2"));
    Ok(PASSED_FLAGS
        .iter()
        .filter_map(|&name| Some((name, value(name).filter(|it| !it.is_empty())?)))
        .collect())
}
