//! Test, corpus and comparison chores.

fn main() {}
