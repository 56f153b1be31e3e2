//! A function that was built in memory, and was never text.

use super::Function;
use crate::Error;
use crate::module::{Module, identity_of_name};
use crate::names::Names;
use gisel_ir::{Ir, RegFlags, SelectHost};
use std::{mem, sync::Arc};

/// How far a function has come, as its document tells llc.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Stage {
    /// It may hold any generic instruction.
    Generic,
    /// `legalized: true`.
    Legalized,
    /// `regBankSelected: true` as well.
    BanksSelected,
    /// `selected: true` as well.
    Selected,
}

impl Stage {
    /// The stage that the results in `function` show: [`Selected`](Self::Selected) if all have
    /// classes and no instruction is generic, and [`BanksSelected`](Self::BanksSelected) if all have
    /// banks or classes. A function without results is [`Generic`](Self::Generic).
    pub fn of(function: &gisel_ir::Function) -> Stage {
        let (mut stage, mut is_generic) = (None, false);
        for inst in function.insts() {
            let properties = function.target().properties(function.opcode(inst));
            is_generic |= properties.contains(gisel_ir::Properties::GENERIC);
            for reg in function.results(inst) {
                let shown = match (function.class(reg), function.bank(reg)) {
                    (Some(_), _) => Stage::Selected,
                    (None, Some(_)) => Stage::BanksSelected,
                    (None, None) => return Stage::Generic,
                };
                stage = Some(shown.min(stage.unwrap_or(shown)));
            }
        }
        let latest = if is_generic { Stage::BanksSelected } else { Stage::Selected };
        stage.map_or(Stage::Generic, |stage| stage.min(latest))
    }
}

/// The function at the [stage that it shows](Stage::of), without a module. This makes tables of the
/// target's names; for many functions, [`Function::assign`] keeps them.
impl From<gisel_ir::Function> for Function {
    fn from(ir: gisel_ir::Function) -> Function {
        let mut function = Function::new(ir.shared_target().clone());
        let stage = Stage::of(&ir);
        function.assign(ir, stage);
        function
    }
}

impl Function {
    /// Becomes `ir`, and keeps its module. It gives back the function that it held, empty, to be
    /// filled again. This takes no time for each instruction, unless `ir` is selected or has another
    /// `Arc` of its target.
    pub fn assign(&mut self, ir: gisel_ir::Function, stage: Stage) -> gisel_ir::Function {
        self.clear_body();
        self.ir.clear();
        self.header.clear();
        self.text.clear();
        if !Arc::ptr_eq(&self.names.target, ir.shared_target()) {
            self.names = Names::new(ir.shared_target().clone());
            self.phrases = Default::default();
        }
        let mut old = mem::replace(&mut self.ir, ir);
        old.track_uses();
        (self.header.is_built, self.header.body_is_read) = (true, true);
        self.header.legalized = stage >= Stage::Legalized;
        self.header.banks_selected = stage >= Stage::BanksSelected;
        self.reg_flags = RegFlags::KILL | RegFlags::DEAD;
        self.find_declaration();
        if stage == Stage::Selected {
            self.insts().collect::<Vec<_>>().into_iter().for_each(|inst| self.keep(inst));
            self.changes.selected = true;
        }
        old
    }

    /// Takes globals, attributes and the platform from `module`, where the function does not have
    /// its own.
    pub fn set_module(&mut self, module: Arc<Module>) {
        self.module = module;
        self.phrases.forget_types();
        self.find_declaration();
    }

    pub(crate) fn find_declaration(&mut self) {
        self.header.declaration = self.module.ir.global_id(&identity_of_name(self.name().into()));
    }

    /// A whole `.mir` file: the module, [with all that the function needs](Module::declaring), and
    /// the function.
    pub fn file_text(&self) -> Result<String, Error> {
        let mut text = self.module.declaring([&self.ir])?.text().to_owned();
        self.write(&mut text);
        Ok(text)
    }
}
