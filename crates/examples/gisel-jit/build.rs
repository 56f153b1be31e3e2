//! Compiles the rules, and generates the module `x64` from them.

fn main() {
    // Away from this checkout, `gisel_tables::SOURCE_DIR` is the folder of the bundled descriptions.
    let build = gisel_build::Build::new("rules/x64.td");
    build.include_dir("../../../tables").include_dir("../../../tables/x86_64").compile();
}
