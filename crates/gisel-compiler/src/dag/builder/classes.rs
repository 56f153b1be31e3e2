//! The register classes of values that no instruction's description gives one.
//!
//! A class comes from what the value is, failing that from what reads it, and last from its type.

use super::Builder;
use crate::dag::failure::{Cause, Failure};
use crate::dag::operators::Op;
use crate::dag::output::Output;
use crate::model::{Mode, Model, Vt};
use gisel_ir::{Class, Opcode, SubReg};
use gisel_tablegen::Record;
use rustc_hash::FxHashMap;
use std::cmp::Reverse;

/// Answers that take a search over all classes.
pub(in crate::dag) struct ClassCache {
    /// The target names a class for a result that nothing else constrains.
    pub(super) has_defaults: bool,
    extractions: FxHashMap<(Class, SubReg), Option<(Class, Class)>>,
    wholes: FxHashMap<(Vt, Mode, SubReg), Option<Class>>,
}

impl ClassCache {
    pub(in crate::dag) fn new(model: &Model<'_>) -> Self {
        ClassCache {
            has_defaults: !model.records.derived_from("GIDefaultClass").is_empty(),
            extractions: FxHashMap::default(),
            wholes: FxHashMap::default(),
        }
    }
}

impl<'a> Builder<'_, '_, 'a> {
    pub(super) fn operand_class(&self, def: Record<'a>) -> Option<Class> {
        self.model.classes.of(def, self.types.mode)
    }

    pub(super) fn allocatable(&self, class: Class) -> Class {
        self.model.classes.allocatable(class).unwrap_or(class)
    }

    /// The class of a value, where its reader would like `wanted`.
    pub(super) fn class(&mut self, output: &Output<'a>, wanted: Option<Class>) -> Option<Class> {
        let node = &*output.node;
        let Op::Instr(instr) = node.op else {
            let matched = self.binding(output).map(|binding| binding.form.node);
            let stated =
                [Some(node), matched].into_iter().flatten().find_map(|node| match node.op {
                    Op::Class => self.operand_class(node.def?),
                    _ => None,
                });
            return stated.or(wanted);
        };
        let own = match (instr.opcode, &output.inputs[..]) {
            (Opcode::COPY_TO_REGCLASS, [_, class]) | (Opcode::REG_SEQUENCE, [class, ..]) => {
                return self.class(class, None);
            }
            (Opcode::COPY, [value]) => wanted.or_else(|| self.class(value, None)),
            (Opcode::EXTRACT_SUBREG, _) => {
                self.extracted(output).map(|pair| self.wide_enough(pair.1, output))
            }
            (Opcode::INSERT_SUBREG | Opcode::SUBREG_TO_REG, [whole, part, at]) => {
                let inserts = instr.opcode == Opcode::INSERT_SUBREG;
                let stated = inserts.then(|| self.class(whole, None)).flatten();
                let Some(at) = index(at) else { return stated.or(wanted) };
                let with_part = |class| self.model.classes.with_sub_reg(class, at);
                let (stated, wanted) =
                    (stated.map(|it| with_part(it).unwrap_or(it)), wanted.and_then(with_part));
                stated.or_else(|| self.whole(output, at, Some(part))).or(wanted)
            }
            _ => instr.operands.list.first().and_then(|result| self.operand_class(result.record)),
        };
        own.or(wanted)
    }

    /// The classes of the input and the result of an `EXTRACT_SUBREG`.
    pub(super) fn extracted(&mut self, output: &Output<'a>) -> Option<(Class, Class)> {
        let [value, at] = &output.inputs[..] else { return None };
        let at = index(at)?;
        let own = self.class(value, None).and_then(|whole| self.extraction(whole, at));
        // A value in a class that lacks the part is copied to one that has it.
        own.or_else(|| {
            let whole = self.whole(value, at, None)?;
            self.extraction(whole, at)
        })
    }

    /// `class`, or if that is too narrow for the value, a sub-class that holds its type. The same
    /// registers may be in classes of several widths, and a spill saves only the width of the class.
    pub(super) fn wide_enough(&self, class: Class, value: &Output<'a>) -> Class {
        let (classes, mode) = (&self.model.classes, self.types.mode);
        let Some(vt) = self.types.of_output(value).types.only() else { return class };
        if classes[class].size.get(mode).is_none_or(|size| size.bits >= self.model.types[vt].bits) {
            return class;
        }
        let holds = |&sub: &Class| classes[sub].allocatable && classes.has_type(sub, vt, mode);
        classes.sub_classes(class).find(holds).unwrap_or(class)
    }

    pub(super) fn extraction(&mut self, class: Class, at: SubReg) -> Option<(Class, Class)> {
        let classes = &self.model.classes;
        *self.cache.extractions.entry((class, at)).or_insert_with(|| classes.extraction(class, at))
    }

    /// A class for a value of which only the type is known, and that it has a part at `at`.
    fn whole(
        &mut self,
        output: &Output<'a>,
        at: SubReg,
        part: Option<&Output<'a>>,
    ) -> Option<Class> {
        let (classes, mode) = (&self.model.classes, self.types.mode);
        let types = self.types.of_output(output).types;
        let mut for_type = |vt| {
            let known = self.cache.wholes.entry((vt, mode, at));
            *known.or_insert_with(|| classes.super_class_for(vt, mode, at))
        };
        if let Some(vt) = types.only() {
            return for_type(vt);
        }
        // Any type will do, so take the narrowest register that can hold the part.
        let candidates: Vec<Class> = types.iter().filter_map(for_type).collect();
        let part = part.and_then(|part| self.class(part, None));
        let holds_part = |&class: &Class| {
            let shares =
                |own| part.is_none_or(|part| classes.common_sub_class(own, part).is_some());
            classes.part_classes(class, at).any(shares)
        };
        candidates
            .into_iter()
            .filter(holds_part)
            .min_by_key(|&class| classes[class].size.first().bits)
    }

    /// The largest class that holds a value's type.
    pub(super) fn class_for_type(&self, output: &Output<'a>) -> Option<Class> {
        let (classes, vt) = (&self.model.classes, self.types.of_output(output).types.only()?);
        let fits = |&class: &Class| {
            classes[class].allocatable && classes.has_type(class, vt, self.types.mode)
        };
        classes.all().filter(fits).min_by_key(|&class| Reverse(classes[class].len))
    }
}

/// The sub-register index that an operand is, unless that is computed.
pub(super) fn index(output: &Output<'_>) -> Option<SubReg> {
    if let Op::SubReg(index) = output.node.op { Some(index) } else { None }
}

pub(super) fn unknown(output: &Output<'_>) -> Failure {
    let name = output.node.operator();
    match (&output.node.op, &output.inputs[..]) {
        (Op::Instr(instr), [_, at]) if instr.opcode == Opcode::EXTRACT_SUBREG => match index(at) {
            None => Cause::ResultOperand.because(format!(
                "the index of `{name}` is computed by `{}`; write a pattern for each index",
                at.node.operator()
            )),
            Some(_) => Cause::NoClass.because(format!(
                "no class of the input of `{name}` has `{}`; give it one with `COPY_TO_REGCLASS`",
                at.node.operator()
            )),
        },
        (Op::Instr(_), _) => Cause::NoClass.because(format!(
            "the result of `{name}` has no register class; wrap it in `COPY_TO_REGCLASS`"
        )),
        _ => Cause::NoClass
            .because(format!("`{}` has no register class; write one, as in `GPR:$x`", output.node)),
    }
}
