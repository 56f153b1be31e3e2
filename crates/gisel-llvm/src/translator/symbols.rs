//! Makes a symbol of each global.

use super::settings::CallFacts;
use super::{Body, Role, Translator};
use crate::body::intrinsics::{Intrinsic, stems};
use crate::constants::{Constant, Relocatable, Target};
use crate::cursor::unquote;
use crate::error::{Fault, Result};
use crate::limits::MAX_NESTING;
use crate::module::GlobalId;
use crate::module::header::{Header, Kind, Linkage};
use crate::types::{IrType, too_deep};
use gisel_ir::unit::{self, Comdat, ComdatId, Definition, Initializer, Item, ItemId};
use rustc_hash::FxHashMap;
use std::borrow::Cow;

type Comdats<'m> = FxHashMap<Cow<'m, str>, ComdatId>;

impl<'m> Translator<'m> {
    /// Reads the lines that define no global, type or attributes, and gives the comdats by name.
    pub(super) fn read_other_lines(&mut self) -> Result<Comdats<'m>> {
        let mut comdats = Comdats::default();
        for &at in &self.module.others {
            let mut c = self.module.cursor(at);
            if c.peek() == b'$' {
                let name = c.name(1).map(|name| unquote(name).unwrap_or(name.into()))?;
                c.expect(b'=').and_then(|()| c.expect_word("comdat"))?;
                let (at, selection) = (c.at, c.word());
                if !matches!(selection, "any" | "nodeduplicate") {
                    return Err(Fault::unsupported(format_args!(
                        "a comdat of the kind `{selection}`"
                    ))
                    .at(at));
                }
                comdats.insert(name.clone(), ComdatId(self.unit.comdats.len() as u32));
                self.unit
                    .comdats
                    .push(Comdat { name: name.into(), deduplicate: selection == "any" });
            } else if c.eat_word("source_filename") {
                c.expect(b'=')?;
                self.unit.source_name = Some(String::from_utf8_lossy(&c.bytes(0)?).into());
            } else if c.eat_word("target") {
                if !c.eat_word("triple") {
                    c.expect_word("datalayout")?;
                }
                c.expect(b'=').and_then(|()| c.string())?;
            } else if c.eat_word("module") {
                c.expect_word("asm")?;
                if !c.bytes(0)?.trim_ascii().is_empty() {
                    return Err(Fault::unsupported("assembly that is not empty").at(at));
                }
            } else if matches!(c.peek(), b'!' | b'^') {
                c.skip().and_then(|()| c.expect(b'='))?;
                c.skip_metadata()?;
            } else if matches!(c.peek_word(), "define" | "declare") {
                return Err(Fault::malformed("this function has no name on its line").at(at));
            }
            c.expect_end()?;
        }
        Ok(comdats)
    }

    /// Its name in LLVM IR. One that has only a number is given a name.
    fn name_of(&self, global: GlobalId) -> Result<Cow<'m, str>> {
        let written = self.module.cursor(self.module.globals[global.index()].name_at).name(1)?;
        if written.bytes().all(|byte| byte.is_ascii_digit()) {
            return Ok(format!("__unnamed_{written}").into());
        }
        unquote(written).ok_or_else(|| Fault::unsupported("a name that is not UTF-8"))
    }

    /// Gives a global its role, and a symbol that has no definition yet.
    pub(super) fn declare(&mut self, global: GlobalId, comdats: &Comdats<'m>) -> Result<()> {
        let (module, name) = (self.module, self.name_of(global)?);
        let header = module.header(global)?;
        if name.starts_with("llvm.") && header.function().is_some() {
            let is_known = |stem: &&str| {
                self.target.intrinsic_name(gisel_ir::Intrinsic::named(stem)).is_some()
            };
            self.roles.push(match (Intrinsic::named(&name), stems(&name).find(is_known)) {
                (None, Some(stem)) => Role::TargetIntrinsic(stem.into()),
                (generic, _) => Role::Intrinsic(generic),
            });
            return Ok(());
        }
        if header.linkage == Linkage::Appending
            || header.section.as_deref() == Some("llvm.metadata")
        {
            self.roles.push(Role::Special);
            return Ok(());
        }
        if let Some(at) = header.unsupported {
            return Err(Fault::unsupported(format_args!("`{}`", module.cursor(at).token())).at(at));
        }
        // This mark only says that no prefix is to be added, and ELF has none.
        let name = name.strip_prefix('\x01').unwrap_or(&name);
        if name.is_empty() || name.contains('\0') {
            return Err(Fault::malformed("a name must be neither empty nor hold a zero byte"));
        }
        let mut item = Item::new(name, header.facts, Definition::Imported);
        item.facts.emulated_tls = false;
        item.visibility = header.visibility;
        item.linkage = match header.linkage {
            Linkage::Private => unit::Linkage::Private,
            Linkage::Internal => unit::Linkage::Internal,
            Linkage::Weak => unit::Linkage::Weak,
            _ => unit::Linkage::External,
        };
        item.section = header.section.as_deref().filter(|name| !name.is_empty()).map(Into::into);
        if let Some((name, at)) = &header.comdat {
            let missing =
                || Fault::malformed(format!("the comdat `${name}` is not defined")).at(*at);
            item.comdat = Some(*comdats.get(&**name).ok_or_else(missing)?);
        }
        let item = self.unit.add(item).map_err(|error| Fault::malformed(error.to_string()))?;
        let attributes = header.function().into_iter().flat_map(|it| module.attributes_of(it));
        self.roles.push(Role::Item(item, CallFacts::of(attributes)));
        Ok(())
    }

    pub(super) fn define(&mut self, global: GlobalId) -> Result<()> {
        let (module, header) = (self.module, self.module.header(global)?);
        let item = match self.roles[global.index()] {
            Role::Item(item, _) if header.linkage != Linkage::Elsewhere => item,
            Role::Special if header.linkage == Linkage::Appending => {
                return self.read_list(global, header);
            }
            _ => return Ok(()),
        };
        self.unit[item].definition = match header.kind {
            Kind::Function(ref function) => {
                let Some(at) = function.body_at else { return Ok(()) };
                self.bodies.push(Body { global, item, bytes: module.entity_end(at) - at });
                Definition::Function
            }
            Kind::Variable { value_at: None, .. } => return Ok(()),
            Kind::Variable { ref ty, is_constant, value_at: Some(at) } => {
                let value = self.whole_constant(at, ty)?;
                let mut data = self.data(ty, &value).map_err(|fault| fault.at(at))?;
                (data.writable, data.mergeable) =
                    (!is_constant, is_constant && header.is_mergeable);
                match header.linkage {
                    Linkage::Common if data.is_zero() => Definition::Common(data.size),
                    Linkage::Common => {
                        return Err(Fault::malformed("a common variable must be zero"));
                    }
                    _ => Definition::Data(data),
                }
            }
            Kind::Alias { .. } => self.resolve_alias(global)?,
        };
        Ok(())
    }

    /// The constant that starts at `at`, and ends where a global's properties start.
    fn whole_constant(&self, at: usize, ty: &IrType) -> Result<Constant> {
        let mut c = self.module.cursor(at);
        let constant = self.module.constant(&mut c, ty, 0)?;
        if c.peek() == b',' { Ok(constant) } else { c.expect_end().map(|()| constant) }
    }

    fn resolve_alias(&self, mut global: GlobalId) -> Result<Definition> {
        let mut offset = 0_i64;
        for _ in 0..=MAX_NESTING {
            let header = self.module.header(global)?;
            let value_at = match &header.kind {
                Kind::Alias { value_at: Some(at) } => *at,
                Kind::Variable { value_at: None, .. } => break,
                Kind::Function(function) if function.body_at.is_none() => break,
                _ if matches!(header.linkage, Linkage::Elsewhere | Linkage::Common) => break,
                _ => return Ok(Definition::Alias { of: self.item(global)?, offset }),
            };
            match self.module.aliasee(value_at)? {
                Constant::Relocatable(address) => {
                    let Relocatable { plus: Target::Global(next), addend, minus: None } = *address
                    else {
                        break;
                    };
                    (global, offset) = (next, offset.wrapping_add(addend));
                }
                _ => break,
            }
        }
        match self.module.header(global)?.kind {
            Kind::Alias { .. } if offset == 0 => {
                Err(too_deep("an alias, which must end at a definition,"))
            }
            _ => Err(Fault::malformed("an alias must stand for a place in a definition")),
        }
    }

    /// Reads `llvm.used`, `llvm.global_ctors` or one of their kin.
    fn read_list(&mut self, global: GlobalId, header: &Header) -> Result<()> {
        let name = self.name_of(global)?;
        let Kind::Variable { ty, value_at: Some(at), .. } = &header.kind else { return Ok(()) };
        if !matches!(
            &*name,
            "llvm.used" | "llvm.compiler.used" | "llvm.global_ctors" | "llvm.global_dtors"
        ) {
            return match header.section.as_deref() {
                Some("llvm.metadata") => Ok(()),
                _ => Err(Fault::unsupported("the linkage `appending`")),
            };
        }
        let Constant::Members(members) = self.whole_constant(*at, ty)? else { return Ok(()) };
        for member in &members {
            match (&*name, member) {
                ("llvm.used", _) => {
                    self.listed_item(member)?
                        .into_iter()
                        .for_each(|it| self.unit[it].retained = true);
                }
                ("llvm.compiler.used", _) | (_, Constant::Zero) => {}
                (_, Constant::Members(fields)) if fields.len() == 3 => {
                    let Some(function) = self.listed_item(&fields[1])? else { continue };
                    let priority = fields[0].number().and_then(|it| u16::try_from(it).ok());
                    let priority = priority.unwrap_or(Initializer::DEFAULT_PRIORITY);
                    let entry = Initializer {
                        function,
                        priority,
                        associated: self.listed_item(&fields[2])?,
                    };
                    let is_early = name == "llvm.global_ctors";
                    if is_early { &mut self.unit.constructors } else { &mut self.unit.destructors }
                        .push(entry);
                }
                _ => {
                    return Err(Fault::malformed("each entry has a priority, a function and data"));
                }
            }
        }
        Ok(())
    }

    fn listed_item(&self, constant: &Constant) -> Result<Option<ItemId>> {
        if let Constant::Relocatable(address) = constant
            && let Relocatable { plus: Target::Global(global), addend: 0, minus: None } = **address
        {
            return Ok(self.item(global).ok());
        }
        let fault = || Fault::malformed("this list holds something that is no global");
        constant.number().filter(|&number| number == 0).map(|_| None).ok_or_else(fault)
    }
}
