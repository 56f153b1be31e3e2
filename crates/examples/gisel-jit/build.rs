//! Compiles the rules, and generates the module `x64` from them.

fn main() {
    gisel_build::Build::new("rules/x64.td").compile();
}
