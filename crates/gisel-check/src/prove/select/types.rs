//! The types at which a selection rule is proved: all the scalars that can reach it.

use super::super::solver::{Step, unsupported};
use super::super::typing::{Classes, Typing};
use super::{FOR_VECTORS, Stated};
use gisel_bytecode::Check;
use gisel_ir::{Legal, Opcode, Type};

/// The widths of a type that a rule leaves open, as far as a register can hold them.
const WIDTHS: [u32; 6] = [1, 8, 16, 32, 64, 128];

pub(super) fn typings(
    classes: &Classes<'_>,
    checks: &[Check],
    stated: Stated<'_>,
) -> Step<Vec<Typing>> {
    let (shape, description) = (classes.shape(), stated.target.description());
    let class_at = |at| classes.of_operand(shape.at(at)?);
    let of_class = |class: usize| {
        let (mut bank, mut types) = (None, Vec::new());
        for check in checks {
            match *check {
                Check::Bank { at, bank: own } if class_at(at) == Some(class) => bank = Some(own),
                Check::Type { at, ty } if class_at(at) == Some(class) => types.push(ty),
                Check::Shape { at, ty } if class_at(at) == Some(class) => {
                    types.extend([ty, Type::pointer(0, stated.pointer_bits)]);
                }
                Check::MemorySize { inst, bits }
                    if classes.of_access(inst.0.into()) == Some(class) =>
                {
                    types.extend([Type::scalar(bits), Type::pointer(0, stated.pointer_bits)]);
                }
                _ => {}
            }
        }
        if types.is_empty() {
            let holders = description
                .default_classes
                .iter()
                .filter(|it| !it.scalable && bank.is_none_or(|bank| it.bank == bank));
            let widest = holders.map(|it| it.bits).max().unwrap_or(0);
            let widths = WIDTHS.into_iter().chain(Some(widest).filter(|it| *it < 128));
            types.extend(widths.filter(|bits| (1..=widest).contains(bits)).map(Type::scalar));
            types.extend(
                (stated.pointer_bits <= widest).then(|| Type::pointer(0, stated.pointer_bits)),
            );
        }
        types.retain(|&ty| classes.admits(class, ty));
        types.sort_by_key(|ty| (ty.is_pointer(), ty.bits() != stated.pointer_bits.into(), *ty));
        types.dedup();
        types
    };
    let mut candidates = Vec::from_iter((0..classes.count()).map(of_class));
    for slot in 0..shape.insts.len() {
        keep_legal(classes, slot, &description.legal, &mut candidates);
    }
    let has_meaning = |typing: &Typing| {
        shape.insts.iter().filter(|inst| inst.opcode >= Opcode::FIRST_TARGET).all(|inst| {
            let type_at = |at: usize| Some(classes.operand_type(typing, *inst.operands.get(at)?));
            stated.all(inst.opcode).any(|meaning| meaning.suits(type_at))
        })
    };
    let Some(all) = classes.typings_among(&candidates) else {
        return unsupported("it leaves too many types open");
    };
    match Vec::from_iter(all.iter().filter(|it| has_meaning(it)).cloned()) {
        _ if all.is_empty() => {
            let others = classes.typings(&WIDTHS, stated.pointer_bits);
            let has_vectors = others.iter().flatten().any(|ty| ty.is_vector());
            if has_vectors { unsupported(FOR_VECTORS) } else { Ok(all) }
        }
        typings if typings.is_empty() => {
            unsupported("what it matches has no stated meaning at its types")
        }
        typings => Ok(typings),
    }
}

/// Narrows the types of one instruction to those of its legal forms. A type that no form has is the
/// rule's own statement of what arrives, and stays.
fn keep_legal(classes: &Classes<'_>, slot: usize, legal: &[Legal], candidates: &mut [Vec<Type>]) {
    let inst = &classes.shape().insts[slot];
    let indexed = (0..inst.operands.len())
        .filter_map(|at| inst.type_index(at).zip(classes.of_operand(inst.operands[at])));
    let indexed = Vec::from_iter(indexed);
    let has = |form: &Legal, index: usize, ty: Type| {
        form.types.get(index).is_none_or(|it| it.shape_key() == ty.shape_key())
    };
    let fits = |form: &&Legal| {
        let has_access =
            |class: usize| candidates[class].iter().any(|ty| ty.bits() == form.memory_bits.into());
        indexed
            .iter()
            .all(|&(index, class)| candidates[class].iter().any(|&ty| has(form, index, ty)))
            && (form.memory_bits == 0 || classes.of_access(slot).is_none_or(has_access))
    };
    let all = Vec::from_iter(legal.iter().filter(|form| form.opcode == inst.opcode));
    let fitting = Vec::from_iter(all.iter().copied().filter(fits));
    let forms = if fitting.is_empty() { all } else { fitting };
    for &(index, class) in &indexed {
        let is_legal = |ty: &Type| forms.iter().any(|form| has(form, index, *ty));
        if candidates[class].iter().any(is_legal) {
            candidates[class].retain(is_legal);
        }
    }
}
