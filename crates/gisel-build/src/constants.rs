//! The target's names, as modules of typed constants.

use crate::names::{Case, Named, code_span, identifiers};
use gisel_ir::{Name, Opcode, Target};
use std::fmt;

/// One module of constants.
pub(crate) struct Constants<'a> {
    module: &'static str,
    about: &'static str,
    /// Their type in `gisel_vm`.
    ty: &'static str,
    first: usize,
    names: Vec<Named<'a>>,
}

impl<'a> Constants<'a> {
    pub(crate) fn all(target: &'a Target) -> [Constants<'a>; 7] {
        let target = target.description();
        let upper = |names: &mut dyn Iterator<Item = &'a Name>| {
            identifiers(names.map(Name::as_str), Case::Upper)
        };
        let opcodes = identifiers(target.instrs.iter().map(|it| &*it.name), Case::AsWritten);
        let classes = upper(&mut target.classes.iter().map(|it| &it.name));
        let banks = upper(&mut target.banks.iter());
        let regs = identifiers(target.regs.iter().map(|it| &*it.name), Case::Upper);
        let sub_regs = upper(&mut target.sub_regs.iter());
        let flags = upper(&mut target.target_flags.iter());
        let features = upper(&mut target.features.iter().map(|it| &it.name));
        [
            ("opcode", "own opcodes", "Opcode", Opcode::FIRST_TARGET.index(), opcodes),
            ("class", "register classes", "Class", 0, classes),
            ("bank", "register banks", "Bank", 0, banks),
            ("reg", "physical registers", "PhysReg", 1, regs),
            ("sub_reg", "sub-register indices", "SubReg", 1, sub_regs),
            ("target_flags", "flags for symbols", "TargetFlags", 1, flags),
            ("feature", "features", "Feature", 0, features),
        ]
        .map(|(module, about, ty, first, names)| Constants {
            module,
            about,
            ty,
            first,
            names,
        })
    }

    pub(crate) fn warnings(&self) -> impl Iterator<Item = String> {
        self.names.iter().filter_map(|it| it.warning(self.module))
    }
}

impl fmt::Display for Constants<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Constants { module, about, ty, first, names } = self;
        writeln!(f, "\n/// The target's {about}.")?;
        writeln!(f, "#[allow(dead_code, unreachable_pub, non_upper_case_globals)]")?;
        writeln!(f, "pub mod {module} {{")?;
        for (number, Named { name, identifier, .. }) in (*first..).zip(names) {
            writeln!(f, "    /// {}", code_span(name))?;
            writeln!(
                f,
                "    pub const {identifier}: ::gisel_vm::{ty} = ::gisel_vm::{ty}({number});"
            )?;
        }
        writeln!(f, "}}")
    }
}
