//! Compiles the description.

fn main() {
    gisel_build::Build::new("src/wren.td").compile();
}
