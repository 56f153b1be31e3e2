//! Imports SelectionDAG patterns as selection rules.
//!
//! One pattern at a time goes through these stages:
//!
//! 1. `sources` finds it, and `parse` makes it a `tree` for each alternative of its fragments.
//! 2. `output` matches its result with the operands of each instruction.
//! 3. `infer` finds its types in each hardware mode.
//! 4. `variants` commutes and reassociates it.
//! 5. `matcher` and `builder` make the checks and actions of each variant, and `priority` ranks it.

mod builder;
mod conditions;
mod failure;
mod importer;
mod infer;
mod leaves;
mod matcher;
mod operators;
mod output;
mod parse;
mod priority;
mod sources;
mod tree;
mod type_sets;
mod variants;

pub(crate) use leaves::{Constant, Leaves};
pub(crate) use operators::complex_size;

use crate::model::Model;
use crate::rule::RuleSet;
use gisel_bytecode::Action;
use gisel_ir::Properties;
use gisel_tablegen::Error;

/// The deepest nesting of nodes and fragments in a pattern.
const MAX_DEPTH: u32 = 100;
/// The most nodes in a pattern's source and in its result, with their fragments expanded.
const MAX_SOURCE_NODES: u32 = 1 << 10;
const MAX_NODES: u32 = 1 << 16;
/// The most nodes in all variants of one pattern together.
const MAX_WORK: usize = 1 << 21;
/// The most alternatives and commuted forms of one pattern.
const MAX_VARIANTS: usize = 1 << 14;

/// Adds a rule for each variant of each pattern, and lists the patterns that give none.
pub(crate) fn import(model: &mut Model<'_>, set: &mut RuleSet) -> Result<(), Error> {
    let mut importer = importer::Importer::new(model, set)?;
    for source in sources::all(model) {
        importer.pattern(&source)?;
    }
    // Where an instruction does not say what it may do, its patterns do.
    for (opcode, effects) in importer.finish() {
        model.instrs.infer(opcode, effects);
    }
    let access = Properties::MAY_LOAD | Properties::MAY_STORE;
    for action in set.rules.iter_mut().flat_map(|rule| &mut rule.actions) {
        if let Action::Build { opcode, memory, .. } = action
            && !model.instrs.properties(*opcode).intersects(access)
        {
            *memory = Default::default();
        }
    }
    Ok(())
}
