//! Writes the LLVM IR that llc needs beside functions that were built in memory.

use super::{Module, identity_of_name};
use crate::error::{Error, ErrorKind};
use crate::text::{quote, quote_string};
use gisel_ir::{Environment, Function, Global, Platform, SymbolKind, TlsModel};
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

/// The attributes of a function that are keywords of LLVM IR. Any other is a string.
#[rustfmt::skip]
const KEYWORDS: &[&str] = &[
    "alwaysinline", "cold", "convergent", "hot", "minsize", "naked", "nocf_check", "noimplicitfloat",
    "noinline", "norecurse", "noredzone", "noreturn", "nounwind", "null_pointer_is_valid", "optnone",
    "optsize", "returns_twice", "safestack", "shadowcallstack", "speculative_load_hardening", "ssp",
    "sspreq", "sspstrong", "strictfp", "uwtable", "willreturn",
];

/// The type of a variable whose size is not known.
const UNSIZED: &str = "gisel.unsized";

fn conflict(message: String) -> Error {
    Error::new(ErrorKind::Malformed, message, None)
}

impl Module {
    /// This module with what it lacks for `functions`: a definition of each with its attributes, a
    /// declaration of each of their globals, and their platform and module flags. Its
    /// [`text`](Self::text), followed by their documents, is a `.mir` file.
    ///
    /// It is an error if two functions have one name, or disagree on what a module says once.
    pub fn declaring<'a>(
        &self,
        functions: impl IntoIterator<Item = &'a Function>,
    ) -> Result<Module, Error> {
        let functions: Vec<&Function> = functions.into_iter().collect();
        let Some(&first) = functions.first() else { return Ok(self.clone()) };
        let (platform, flags) = (first.platform(), self.flags_for(first));
        let differs = |it: &&&Function| it.platform() != platform || self.flags_for(it) != flags;
        if let Some(other) = functions.iter().find(differs) {
            let (a, b) = (first.name(), other.name());
            return Err(conflict(format!("`{a}` and `{b}` differ in platform or module flags")));
        }
        let mut text = String::from("--- |\n");
        if self.is_absent() {
            platform.into_iter().for_each(|platform| push_platform(&mut text, platform));
        } else if platform.is_none() || platform == self.platform() {
            text = self.text().strip_suffix("...\n").unwrap_or(self.text()).into();
        } else {
            return Err(conflict(format!("`{}` is not for the module's platform", first.name())));
        }
        self.push_globals(&mut text, &functions)?;
        self.push_flags(&mut text, &flags)?;
        Module::scan(text, 1)
    }

    /// A function that has neither platform nor module is position-independent, and must stay so.
    fn flags_for<'a>(&self, function: &'a Function) -> BTreeMap<&'a str, &'a str> {
        let is_alone = self.is_absent() && function.platform().is_none();
        let implied = is_alone.then_some(("PIC Level", "2"));
        implied.into_iter().chain(function.settings_in("module")).collect()
    }

    fn declares(&self, name: &str) -> bool {
        self.ir.global_id(&identity_of_name(name.into())).is_some()
    }

    fn push_globals(&self, out: &mut String, functions: &[&Function]) -> Result<(), Error> {
        let (mut globals, mut defined) = (BTreeMap::new(), BTreeSet::new());
        for function in functions {
            for (symbol, name) in function.named_symbols() {
                let facts = function.declared_global(symbol);
                // A global that was read goes by its identity.
                let is_read = facts.is_none() && self.ir.global_id(name).is_some();
                if symbol.kind != SymbolKind::Global || is_read || self.declares(name) {
                    continue;
                }
                let facts = facts.unwrap_or_default();
                if *globals.entry(name).or_insert(facts) != facts {
                    return Err(conflict(format!("the functions disagree on what `{name}` is")));
                }
            }
        }
        let mut definitions = String::new();
        for function in functions {
            let name = function.name();
            if name.is_empty() || !defined.insert(name) {
                return Err(conflict(format!(
                    "each function needs a name of its own, not `{name}`"
                )));
            }
            let facts = globals.remove(name).unwrap_or_default();
            if !self.declares(name) {
                push_definition(&mut definitions, function, facts);
            }
        }
        let is_unsized = |facts: &Global| !facts.function && facts.size.is_none();
        if globals.values().any(is_unsized) && !self.ir.has_type(UNSIZED) {
            let _ = writeln!(out, "  %{UNSIZED} = type opaque");
        }
        globals.into_iter().for_each(|(name, facts)| push_declaration(out, name, facts));
        out.push_str(&definitions);
        Ok(())
    }

    fn push_flags(&self, out: &mut String, flags: &BTreeMap<&str, &str>) -> Result<(), Error> {
        // Past the number of any node that a printer of LLVM IR would have written.
        let nodes = self.text().len()..;
        for (node, (&name, &value)) in nodes.zip(flags) {
            match self.flag(name) {
                Some(own) if own == value => continue,
                Some(own) => {
                    return Err(conflict(format!("the module's `{name}` is {own}, not {value}")));
                }
                None => {}
            }
            let value = match value.parse::<i32>() {
                Ok(number) => format!("i32 {number}"),
                Err(_) => format!("!{}", quote_string(value)),
            };
            let _ = writeln!(out, "  !llvm.module.flags = !{{!{node}}}");
            let _ = writeln!(out, "  !{node} = !{{i32 1, !{}, {value}}}", quote_string(name));
        }
        Ok(())
    }
}

fn push_platform(
    out: &mut String,
    Platform { triple, pointer_bits, big_endian, .. }: Platform<'_>,
) {
    let mut implied = Module::default();
    triple.into_iter().for_each(|triple| implied.set_triple(triple));
    // llc takes the rest of the layout from the triple only if the module gives none.
    if (implied.pointer_bits(0), implied.is_big_endian()) != (pointer_bits, big_endian) {
        let (order, bits) = (if big_endian { 'E' } else { 'e' }, pointer_bits);
        let align = bits.next_power_of_two().max(8);
        let _ = writeln!(out, "  target datalayout = \"{order}-p:{bits}:{align}\"");
    }
    if let Some(triple) = triple {
        let _ = writeln!(out, "  target triple = {}", quote_string(triple));
    }
}

fn locality(facts: Global) -> &'static str {
    if facts.local { "dso_local " } else { "" }
}

fn push_definition(out: &mut String, function: &Function, facts: Global) {
    let _ = write!(out, "  define {}void @{}()", locality(facts), quote(function.name()));
    for (name, value) in function.settings_in("attribute") {
        let _ = match (name, value) {
            // LLVM refuses the one without the other.
            ("optnone", "") => write!(out, " noinline optnone"),
            (_, "") if KEYWORDS.contains(&name) => write!(out, " {name}"),
            _ => write!(out, " {}={}", quote_string(name), quote_string(value)),
        };
    }
    if facts.align_log2 != 0 {
        let _ = write!(out, " align {}", alignment(facts));
    }
    out.push_str(" { unreachable }\n");
}

/// LLVM knows of none greater than 2 to the power 32.
fn alignment(facts: Global) -> u64 {
    1 << facts.align_log2.min(32)
}

fn push_declaration(out: &mut String, name: &str, facts: Global) {
    let linkage = if facts.extern_weak { "extern_weak" } else { "external" };
    let (quoted, local, align) = (quote(name), locality(facts), alignment(facts));
    if facts.function {
        let _ = writeln!(out, "  declare {linkage} {local}void @{quoted}() align {align}");
        return;
    }
    let tls = match facts.tls {
        None => "",
        Some(TlsModel::GeneralDynamic) => "thread_local ",
        Some(TlsModel::LocalDynamic) => "thread_local(localdynamic) ",
        Some(TlsModel::InitialExec) => "thread_local(initialexec) ",
        Some(TlsModel::LocalExec) => "thread_local(localexec) ",
    };
    let ty = facts.size.map_or_else(|| format!("%{UNSIZED}"), |size| format!("[{size} x i8]"));
    let _ = writeln!(out, "  @{quoted} = {linkage} {local}{tls}global {ty}, align {align}");
    if facts.emulated_tls {
        let _ = writeln!(out, "  @{} = external global i8", quote(&format!("__emutls_v.{name}")));
    }
}
