//! Compiles the rules.

use gisel_build::Build;

fn main() {
    Build::new("src/toy.td").compile();
    Build::new("src/toy.td").combiner("Combines").name("combines").compile();
}
