//! Whether a value fits the class that it is put in.

use super::{Inspection, matched};
use gisel_bytecode::{Action, Place, Render};
use gisel_ir::{Class, PhysReg, SubReg};

impl Inspection<'_, '_> {
    /// Checks a register against the class that the rule gives it, and the one that `place` wants.
    pub(super) fn width(
        &self,
        render: &Render,
        wanted: Option<Class>,
        place: impl Fn() -> String,
    ) -> Result<(), String> {
        let classes = &self.model.classes;
        let wants = |class| format!("{} takes {}", place(), self.describe(class));
        let (at, sub) = match *render {
            Render::Copy { at } | Render::CopyOrZero { at, .. } => (Some(at), SubReg::NONE),
            Render::CopySubReg { at, sub } => (Some(at), sub),
            Render::Temp { sub, .. } => (None, sub),
            Render::PhysReg { reg, .. } => {
                return match wanted.filter(|&it| reg != PhysReg::NONE && !classes.contains(it, reg))
                {
                    Some(class) => Err(format!("is in another class: {}", wants(class))),
                    None => Ok(()),
                };
            }
            _ => return Ok(()),
        };
        let mut own = self.class_of(render);
        let sought = own.is_some() || wanted.is_some();
        let bits = at.filter(|_| sought).and_then(|at| matched::bits(self.rule, at));
        if let Some((bits, class)) = bits.zip(own).filter(|&(bits, it)| !self.holds(it, bits)) {
            return Err(format!("has {bits} bits, and is given {}", self.describe(class)));
        }
        if sub != SubReg::NONE {
            own = own.map(|whole| self.part_class(whole, sub)).transpose()?.flatten();
        }
        let Some(wanted) = wanted else { return Ok(()) };
        if let Some(bits) = bits.filter(|_| sub == SubReg::NONE) {
            return match self.holds(wanted, bits) {
                true => Ok(()),
                false => Err(format!("has {bits} bits, and {}", wants(wanted))),
            };
        }
        let stated = self.stated.iter().find(|it| Some(it.0) == at && sub == SubReg::NONE);
        // A copy can carry a value of a type that both classes hold.
        let shares_type =
            |own: Class| classes[own].types.iter().any(|ty| classes[wanted].types.contains(ty));
        match own
            .or(stated.map(|it| it.1))
            .filter(|&own| self.differ(own, wanted) && !shares_type(own))
        {
            Some(own) => Err(format!("is in {}, and {}", self.describe(own), wants(wanted))),
            None => Ok(()),
        }
    }

    /// The class that the rule has given the whole of a register so far.
    pub(super) fn class_of(&self, render: &Render) -> Option<Class> {
        let constrained = |place: Place| {
            self.earlier.iter().rev().find_map(|action| match *action {
                Action::Constrain { at, class } if at == place => Some(class),
                _ => None,
            })
        };
        match *render {
            Render::Copy { at } | Render::CopyOrZero { at, .. } | Render::CopySubReg { at, .. } => {
                constrained(at)
            }
            Render::Temp { temp, .. } => {
                let mut made = self.earlier.iter().filter_map(|action| match *action {
                    Action::MakeTemp { class, .. } => Some(class),
                    Action::MakeConstant { .. } => Some(None),
                    _ => None,
                });
                made.nth(temp.0.into())?
            }
            _ => None,
        }
    }

    /// The widest class for a part of the registers of `whole`. Several classes may have the same
    /// registers, for values of different widths.
    pub(super) fn part_class(&self, whole: Class, sub: SubReg) -> Result<Option<Class>, String> {
        let (classes, part) = (&self.model.classes, &self.model.registers[sub].name);
        match classes.with_sub_reg(whole, sub) {
            Some(whole) => {
                let merit = |&part: &Class| (self.class_bits(part), classes[part].len);
                Ok(classes.part_classes(whole, sub).max_by_key(merit))
            }
            None => Err(format!("is in `{}`, which has no part `{part}`", classes[whole].name)),
        }
    }

    fn class_bits(&self, class: Class) -> u64 {
        let sizes = &self.model.classes[class].size;
        sizes.get(self.mode).unwrap_or(sizes.first()).bits.into()
    }

    fn describe(&self, class: Class) -> String {
        let (name, bits) = (&self.model.classes[class].name, self.class_bits(class));
        format!("the {bits}-bit class `{name}`")
    }

    /// Whether only a copy between registers of different widths could join the two classes.
    fn differ(&self, a: Class, b: Class) -> bool {
        a != b
            && self.class_bits(a) != self.class_bits(b)
            && self.model.classes.common_sub_class(a, b).is_none()
    }

    /// A narrow value may live in a wide register, unless its bank keeps it in narrower ones.
    fn holds(&self, class: Class, bits: u64) -> bool {
        let (info, own) = (&self.model.classes[class], self.class_bits(class));
        let types = info.types.iter().filter_map(|ty| ty.types.get(self.mode));
        let mut widths = types.map(|vt| u64::from(self.model.types[vt].bits));
        if bits >= own {
            return bits == own || own == 0 || widths.any(|width| width >= bits);
        }
        if widths.any(|width| (1..=bits).contains(&width)) {
            return true;
        }
        // Features choose among the defaults, up to the first that needs none.
        for default in &self.checker.default_classes {
            if Some(default.bank) != info.bank || default.scalable || u64::from(default.bits) < bits
            {
                continue;
            } else if self.class_bits(default.class) >= own || !self.differ(default.class, class) {
                return true;
            } else if default.features.is_empty() {
                return false;
            }
        }
        true
    }
}
