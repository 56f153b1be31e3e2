//! Which features a function is compiled for.

use alloc::{format, string::String, vec::Vec};
use gisel_vm::{Environment, Feature, Features, Target};

/// What LLVM knows of an architecture without being told, and what Linux assumes of it.
pub(crate) struct Architecture {
    /// The starts of its names in a triple.
    pub(crate) names: &'static [&'static str],
    /// The name of its `Target` record.
    pub(crate) target: &'static str,
    pub(crate) pointer_bits: u32,
    /// The `target-cpu` of a function that names none.
    pub(crate) processor: &'static str,
    /// The features that the triple turns on.
    pub(crate) implied: &'static str,
    /// The `target-features` of a function that has none.
    pub(crate) baseline: &'static str,
}

const fn architecture(
    names: &'static [&'static str],
    target: &'static str,
    pointer_bits: u32,
    [processor, implied, baseline]: [&'static str; 3],
) -> Architecture {
    Architecture { names, target, pointer_bits, processor, implied, baseline }
}

/// Those for which only LLVM has a description.
const UNBUNDLED: &[Architecture] = &[
    architecture(&["x86_64", "amd64"], "X86", 64, ["x86-64", "+64bit-mode,+64bit,+sse2", ""]),
    architecture(&["i386", "i486", "i586", "i686"], "X86", 32, ["i686", "+32bit-mode", ""]),
    architecture(&["powerpc64", "ppc64"], "PPC", 64, ["ppc64le", "+64bit,+64bitregs", ""]),
    architecture(&["powerpc", "ppc"], "PPC", 32, ["ppc", "", ""]),
    architecture(&["arm"], "ARM", 32, ["generic", "", "+armv7-a,+vfp3"]),
    architecture(&["thumb"], "ARM", 32, ["generic", "+thumb-mode", "+armv7-a,+vfp3"]),
];

/// The first entry of a target serves where there is no triple.
fn architectures() -> impl Iterator<Item = &'static Architecture> + Clone {
    crate::BUNDLED_ARCHITECTURES.iter().copied().flatten().chain(UNBUNDLED)
}

pub(crate) fn named_by(triple: &str) -> impl Iterator<Item = &'static Architecture> {
    architectures().filter(move |entry| entry.names.iter().any(|name| triple.starts_with(name)))
}

/// The architectures that `target` serves. A table for one width of several lacks the feature that
/// stands for the others.
fn served_by(target: &Target) -> impl Iterator<Item = &'static Architecture> + Clone {
    let named = architectures().filter(|entry| entry.target == target.name());
    let is_listed = |entry: &&Architecture| {
        let first = entry.implied.split_terminator(',').next();
        first.is_none_or(|item| target.feature(&item[1..]).is_some())
    };
    let lists_any = named.clone().any(|entry| is_listed(&entry));
    named.filter(move |entry| !lists_any || is_listed(entry))
}

/// Whether `triple` and `target` are both known, and are of different architectures.
pub fn is_mismatch(triple: &str, target: &Target) -> bool {
    let known = architectures().any(|entry| entry.target == target.name());
    let is_other = |entry: &Architecture| entry.target != target.name();
    known && named_by(triple).next().is_some() && named_by(triple).all(is_other)
}

/// `features` with the target's `GIEmitting` on, for rules whose result goes to the emitter and not to llc.
pub fn for_emitter(target: &Target, features: &Features) -> Features {
    let mut features = features.clone();
    target.feature("emit").into_iter().for_each(|it| features.enable(target, it));
    features
}

/// All that decides a function's features. Most functions of a module have the same.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Request<S> {
    triple: Option<S>,
    processor: Option<S>,
    list: Option<S>,
    /// For each of [`FUNCTION_FEATURES`].
    flags: [bool; FUNCTION_FEATURES.len()],
}

/// The features for what rules may ask about the function. Every table has the first five.
pub const FUNCTION_FEATURES: [&str; 7] = [
    "optsize",
    "minsize",
    "optnone",
    "pic",
    "big-endian",
    "speculative_load_hardening",
    "noimplicitfloat",
];

impl<'a> Request<&'a str> {
    /// What `function` says of itself.
    pub fn of(function: &'a impl Environment) -> Self {
        let platform = function.platform();
        let flags = FUNCTION_FEATURES.map(|name| match name {
            "pic" => function
                .setting("module.PIC Level")
                .map_or(platform.is_none(), |level| level != "0"),
            "big-endian" => platform.is_some_and(|platform| platform.big_endian),
            _ => function.attribute(name).is_some(),
        });
        let [processor, list] =
            ["target-cpu", "target-features"].map(|key| function.attribute(key));
        Request { triple: platform.and_then(|platform| platform.triple), processor, list, flags }
    }

    /// As llc reads it: no feature is on for being usual on Linux, and `processor` serves a function
    /// that names none.
    #[must_use]
    pub fn without_baseline(self, processor: Option<&'a str>) -> Self {
        Request { list: self.list.or(Some("")), processor: self.processor.or(processor), ..self }
    }

    /// The same, to keep.
    pub fn to_owned(self) -> Request<String> {
        let [triple, processor, list] =
            [self.triple, self.processor, self.list].map(|text| text.map(String::from));
        Request { triple, processor, list, flags: self.flags }
    }

    /// Whether `other` asks for the same.
    pub fn is(self, other: &Request<String>) -> bool {
        let [triple, processor, list] =
            [&other.triple, &other.processor, &other.list].map(Option::as_deref);
        self == Request { triple, processor, list, flags: other.flags }
    }

    /// The features of `target` that it turns on.
    pub fn features(self, target: &Target) -> Features {
        let ours = |entry: &&Architecture| entry.target == target.name();
        let architecture = named_by(self.triple.unwrap_or("")).find(ours);
        let architecture = architecture.or_else(|| served_by(target).next());
        let mut features = Features::new();
        let processor = self.processor.or(architecture.map(|entry| entry.processor));
        for &feature in processor.and_then(|name| target.processor(name)).unwrap_or_default() {
            features.enable(target, feature);
        }
        let (implied, baseline) =
            architecture.map_or(("", ""), |entry| (entry.implied, entry.baseline));
        let own = FUNCTION_FEATURES
            .into_iter()
            .zip(self.flags)
            .filter_map(|(name, on)| on.then_some(name));
        for item in implied.split(',').chain(self.list.unwrap_or(baseline).split(',')).chain(own) {
            // A feature that the table does not list is one that no rule asks about.
            let _ = features.apply(target, item);
        }
        features
    }
}

/// The features of a function: its `target-cpu` and `target-features`, or else the target's usual
/// Linux baseline, and `optsize`, `minsize`, `optnone`, `pic`, `big-endian`,
/// `speculative_load_hardening` and `noimplicitfloat` where they hold.
pub fn function_features(function: &impl Environment, target: &Target) -> Features {
    Request::of(function).features(target)
}

/// The features that Linux assumes of `target`, for position-independent code.
pub fn baseline_features(target: &Target) -> Features {
    Request { flags: FUNCTION_FEATURES.map(|name| name == "pic"), ..Request::default() }
        .features(target)
}

/// An architecture for which a function can be made up.
#[derive(Clone, Debug)]
pub struct Platform {
    /// The start of its triple; empty if the table names no target.
    name: String,
    /// The width of an address.
    pub pointer_bits: u32,
    /// The `target-features` of an ordinary function.
    pub baseline: &'static str,
    /// The features that such a function has.
    pub features: Features,
    /// The features that only the triple turns on or off.
    pub fixed: Vec<Feature>,
}

impl Platform {
    /// Its triple, unless the table names no target.
    pub fn triple(&self, big_endian: bool) -> Option<String> {
        let order = match (self.name.as_str(), big_endian) {
            ("", _) => return None,
            ("aarch64", true) => "_be",
            ("arm" | "thumb", true) => "eb",
            ("powerpc" | "powerpc64", false) => "le",
            _ => "",
        };
        // The name may be a user's, and goes into a string and into a file's name.
        let name = self.name.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        Some(format!("{name}{order}-unknown-linux-gnu"))
    }
}

/// The architectures that a target serves, the most usual first.
pub fn platforms(target: &Target) -> Vec<Platform> {
    let own = served_by(target);
    let implied = own.clone().flat_map(|entry| entry.implied.split_terminator(','));
    let fixed: Vec<Feature> = implied.filter_map(|item| target.feature(&item[1..])).collect();
    let platform = |name: String, pointer_bits, baseline| {
        let features =
            Request { triple: Some(name.as_str()), ..Request::default() }.features(target);
        Platform { name, pointer_bits, baseline, features, fixed: fixed.clone() }
    };
    let mut found: Vec<Platform> = own
        .map(|&Architecture { names, pointer_bits, baseline, .. }| {
            platform(names[0].into(), pointer_bits, baseline)
        })
        .collect();
    if found.is_empty() {
        let name = target.name().to_ascii_lowercase();
        found.push(platform(
            name.replace(|c: char| !c.is_ascii_alphanumeric(), "_"),
            target.pointer_bits(),
            "",
        ));
    }
    found
}
