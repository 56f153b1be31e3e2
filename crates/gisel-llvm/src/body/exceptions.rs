//! Landing pads, and passing an exception on.

use super::Reader;
use super::values::{Local, Run};
use crate::constants::{Constant, Relocatable, Target};
use crate::error::{Fault, Result};
use gisel_ir::builder::SymbolRef;
use gisel_ir::{Clause, Landing, Type, TypeId};

impl Reader<'_, '_> {
    /// The global that a constant is the address of; `None` for null.
    fn symbol(&mut self, constant: &Constant) -> Result<Option<SymbolRef>> {
        match constant {
            Constant::Zero => Ok(None),
            Constant::Relocatable(address) => match **address {
                Relocatable { plus: Target::Global(global), addend: 0, minus: None } => {
                    Ok(Some(self.values.global(&mut self.b, global)?.0))
                }
                _ => Err(Fault::malformed("this must be a global")),
            },
            _ => Err(Fault::malformed("this must be a global or null")),
        }
    }

    pub(super) fn exception_type(&mut self, description: &Constant) -> Result<TypeId> {
        let symbol = self.symbol(description)?;
        Ok(self.b.exception_type(symbol)?)
    }

    pub(super) fn landing_pad(&mut self) -> Result<Local> {
        let (module, ty) = (self.module, self.ty()?);
        let member = |index| ty.member(index).ok().and_then(|it| it.ty.simple());
        if (ty.parts(), member(0), member(1)) != (2, Some(module.pointer), Some(Type::integer(32)))
        {
            return Err(Fault::unsupported("a landing pad of another type than `{ ptr, i32 }`"));
        }
        let missing = || Fault::malformed("a function with a landing pad needs a personality");
        let mut c = module.cursor(self.header.personality.ok_or_else(missing)?);
        let personality = module.ty(&mut c).and_then(|ty| module.constant(&mut c, &ty, 0))?;
        let personality = self.symbol(&personality)?.ok_or_else(missing)?;
        self.b.set_personality(personality)?;

        let mut landing = Landing { clauses: Vec::new(), is_cleanup: self.c.eat_word("cleanup") };
        while let word @ ("catch" | "filter") = self.c.peek_word() {
            self.c.pass(word);
            let (at, ty) = (self.c.at, self.ty()?);
            let value = module.constant(&mut self.c, &ty, 0)?;
            let clause = match word {
                "catch" => self.exception_type(&value).map(Clause::Catch),
                _ => (0..ty.length().min(ty.parts()))
                    .map(|at| self.exception_type(&value.member(at)))
                    .collect::<Result<_>>()
                    .map(Clause::Filter),
            };
            landing.clauses.push(clause.map_err(|fault| fault.at(at))?);
        }
        let start = self.values.parts.len();
        self.values.parts.extend(self.b.landing_pad(landing)?);
        Ok(Local::Parts(Run::new(start..start + 2)))
    }

    pub(super) fn resume(&mut self) -> Result<()> {
        let ty = self.ty()?;
        let exception = self.parts(&ty)?.next().ok_or_else(|| ty.misplaced())?;
        self.call_library("_Unwind_Resume", &[self.values.parts[exception]])?;
        Ok(self.b.unreachable()?)
    }
}
