//! All that a global's line says, but for a variable's initialiser and a function's body.

use super::attributes::{Attribute, Passing, read_attribute, read_convention};
use super::{Declaration, Keyword, Module};
use crate::cursor::{Cursor, unquote};
use crate::error::{Fault, Result};
use crate::types::IrType;
use gisel_ir::unit::Visibility;
use gisel_ir::{Global, TlsModel};

#[derive(Clone)]
pub(crate) struct Header {
    pub(crate) linkage: Linkage,
    pub(crate) visibility: Visibility,
    pub(crate) facts: Global,
    /// Whether it is `unnamed_addr`: its address matters to no module.
    pub(crate) is_mergeable: bool,
    pub(crate) section: Option<Box<str>>,
    pub(crate) comdat: Option<(Box<str>, usize)>,
    /// Where the first word lies that is not known to leave the object as it is.
    pub(crate) unsupported: Option<usize>,
    /// The number of its node of debug information.
    pub(crate) debug_node: Option<u64>,
    pub(crate) kind: Kind,
    /// The first fault in its line. A reader that only consults it makes do with the rest.
    pub(crate) fault: Option<Fault>,
}

/// LLVM's linkages, as far as they differ in an object.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Linkage {
    Private,
    Internal,
    External,
    Weak,
    Common,
    Appending,
    /// Its definition, if it has one here, only serves the optimiser.
    Elsewhere,
}

#[derive(Clone)]
pub(crate) enum Kind {
    /// With where its initialiser starts.
    Variable {
        ty: IrType,
        is_constant: bool,
        value_at: Option<usize>,
    },
    /// With where the constant starts that it stands for, or that constant's type.
    Alias {
        value_at: Option<usize>,
    },
    Function(Box<FunctionHeader>),
}

#[derive(Clone)]
pub(crate) struct FunctionHeader {
    /// Unless it is C's: its name, and where that lies.
    pub(crate) convention: Option<(Box<str>, usize)>,
    pub(crate) result: Parameter,
    pub(crate) parameters: Vec<Parameter>,
    pub(crate) is_variadic: bool,
    pub(crate) attributes: Vec<Attribute>,
    pub(crate) groups: Vec<u64>,
    /// Where its type starts.
    pub(crate) personality: Option<usize>,
    /// Where its opening brace lies.
    pub(crate) body_at: Option<usize>,
}

#[derive(Clone)]
pub(crate) struct Parameter {
    pub(crate) ty: IrType,
    pub(crate) passing: Passing,
    /// Where its type starts.
    pub(crate) at: usize,
    pub(crate) name_at: Option<usize>,
}

impl Header {
    pub(crate) fn function(&self) -> Option<&FunctionHeader> {
        if let Kind::Function(function) = &self.kind { Some(function) } else { None }
    }

    /// Reads the words from the linkage to `unnamed_addr`, and tells if they make it a declaration.
    fn read_linkage(&mut self, c: &mut Cursor<'_>) -> Result<bool> {
        let mut is_declared = false;
        loop {
            let (at, word) = (c.at, c.peek_word());
            match word {
                "private" => self.linkage = Linkage::Private,
                "internal" => self.linkage = Linkage::Internal,
                "weak" | "weak_odr" | "linkonce" | "linkonce_odr" => self.linkage = Linkage::Weak,
                "common" => self.linkage = Linkage::Common,
                "appending" => self.linkage = Linkage::Appending,
                "available_externally" => self.linkage = Linkage::Elsewhere,
                "external" => is_declared = true,
                "extern_weak" => {
                    (self.linkage, self.facts.extern_weak, is_declared) =
                        (Linkage::Weak, true, true)
                }
                "dso_local" => self.facts.local = true,
                "hidden" => self.visibility = Visibility::Hidden,
                "protected" => self.visibility = Visibility::Protected,
                "unnamed_addr" => self.is_mergeable = true,
                "thread_local" => self.facts.tls = Some(TlsModel::GeneralDynamic),
                "dllimport" | "dllexport" | "addrspace" => _ = self.unsupported.get_or_insert(at),
                "dso_preemptable" | "default" | "local_unnamed_addr" | "externally_initialized" => {
                }
                _ => break,
            }
            c.pass(word);
            if word == "thread_local" && c.eat(b'(') {
                let model = match c.peek_word() {
                    "localdynamic" => TlsModel::LocalDynamic,
                    "initialexec" => TlsModel::InitialExec,
                    "localexec" => TlsModel::LocalExec,
                    _ => return Err(c.expected("a model of thread-local storage")),
                };
                c.word();
                self.facts.tls = c.expect(b')').map(|()| Some(model))?;
            }
            c.skip_arguments()?;
        }
        let is_hidden = self.visibility != Visibility::Default && !self.facts.extern_weak;
        self.facts.local |=
            is_hidden || matches!(self.linkage, Linkage::Private | Linkage::Internal);
        Ok(is_declared)
    }

    /// Takes one of the properties that both variables and functions may end with.
    fn read_property(&mut self, c: &mut Cursor<'_>, own_name: &str) -> Result<bool> {
        let at = c.at;
        if c.peek() == b'!' {
            match c.name(1)? {
                "dbg" => self.debug_node = { *c }.short_digits(1),
                // These change the object.
                "absolute_symbol" | "associated" | "exclude" | "func_sanitize" | "kcfi_type"
                | "pcsections" => {
                    self.unsupported.get_or_insert(at);
                }
                _ => {}
            }
            c.skip_metadata()?;
        } else if c.eat_word("align") {
            self.facts.align_log2 = c.alignment()?;
        } else if c.eat_word("section") {
            self.section = Some(c.string()?.into());
        } else if c.eat_word("comdat") {
            let mut name = own_name;
            if c.eat(b'(') {
                name = c.name_after(b'$')?;
                c.expect(b')')?;
            }
            self.comdat = Some((unquote(name).unwrap_or(name.into()).into(), at));
        } else if c.eat_word("partition") || c.eat_word("code_model") || c.eat_word("gc") {
            self.unsupported.get_or_insert(at);
            c.skip()?;
        } else {
            return Ok(false);
        }
        Ok(true)
    }
}

/// Passes a constant, whose type has been read.
fn skip_constant(c: &mut Cursor<'_>) -> Result<()> {
    let at_end = |c: &Cursor<'_>| c.is_done() || matches!(c.peek(), b',' | b'#');
    let start = c.at;
    while !at_end(c) && (c.at == start || !c.starts_line()) {
        c.skip()?;
    }
    Ok(())
}

impl Module {
    pub(super) fn read_header(&self, global: &Declaration, mut c: Cursor<'_>) -> Header {
        let mut header = Header {
            linkage: Linkage::External,
            visibility: Visibility::Default,
            facts: Global::default(),
            is_mergeable: false,
            section: None,
            comdat: None,
            unsupported: None,
            kind: Kind::Alias { value_at: None },
            debug_node: None,
            fault: None,
        };
        let fault = self.fill_header(&mut header, global, &mut c).err();
        header.fault = header.fault.take().or(fault);
        header
    }

    fn fill_header(
        &self,
        header: &mut Header,
        global: &Declaration,
        c: &mut Cursor<'_>,
    ) -> Result<()> {
        let name = c.moved_to(global.name_at).name(1)?;
        while c.peek() == b'!' {
            header.read_property(c, name)?;
        }
        let is_declared = header.read_linkage(c)?;
        // llc gives each emulated variable a control block.
        header.facts.emulated_tls = header.facts.tls.is_some()
            && unquote(name)
                .is_some_and(|it| self.global_id(&format!("__emutls_v.{it}")).is_some());
        match global.keyword {
            Keyword::None => self.read_variable(header, c, name, is_declared),
            keyword => self.read_function(header, c, name, keyword == Keyword::Define),
        }
    }

    fn read_variable(
        &self,
        header: &mut Header,
        c: &mut Cursor<'_>,
        name: &str,
        is_declared: bool,
    ) -> Result<()> {
        let (at, keyword) = (c.at, c.peek_word());
        if !matches!(keyword, "global" | "constant" | "alias" | "ifunc") {
            return Err(c.expected("`global`, `constant` or `alias`"));
        }
        c.pass(keyword);
        let ty = self.type_or_skip(header, c)?;
        let extent = self.extent(&ty).ok();
        header.facts.size = extent.map(|extent| extent.bytes);
        if matches!(keyword, "alias" | "ifunc") {
            c.expect(b',')?;
            header.facts.function = keyword == "ifunc" || matches!(ty, IrType::Function(_));
            header.unsupported = header.unsupported.or((keyword == "ifunc").then_some(at));
            header.kind = Kind::Alias { value_at: Some(c.at).filter(|_| keyword == "alias") };
        } else {
            header.facts.align_log2 = extent.map_or(0, |extent| extent.align_log2);
            let value_at = (!is_declared).then_some(c.at);
            header.kind = Kind::Variable { ty, is_constant: keyword == "constant", value_at };
        }
        if !matches!(header.kind, Kind::Variable { value_at: None, .. }) {
            skip_constant(c)?;
        }
        while c.eat(b',') {
            if !header.read_property(c, name)? {
                let word = c.peek_word();
                if !word.starts_with("no_sanitize") && word != "sanitize_address_dyninit" {
                    header.unsupported.get_or_insert(c.at);
                }
                c.skip()?;
            }
        }
        // The attributes of a variable choose its section.
        if matches!(c.peek(), b'#' | b'"') {
            header.unsupported.get_or_insert(c.at);
            return Ok(());
        }
        c.expect_end()
    }

    fn read_function(
        &self,
        header: &mut Header,
        c: &mut Cursor<'_>,
        name: &str,
        is_defined: bool,
    ) -> Result<()> {
        while c.peek() == b'"' {
            read_attribute(c)?;
            header.read_linkage(c)?;
        }
        let convention_at = c.at;
        let convention = read_convention(c)?.map(|name| (name, convention_at));
        let passing = self.passing(c)?;
        let result =
            Parameter { at: c.at, ty: self.type_or_skip(header, c)?, passing, name_at: None };
        c.name_after(b'@')?;
        let mut function = FunctionHeader {
            convention,
            result,
            parameters: Vec::new(),
            is_variadic: false,
            attributes: Vec::new(),
            groups: Vec::new(),
            personality: None,
            body_at: None,
        };
        let mut opening = *c;
        if let Err(fault) = self.read_parameters(&mut function, c) {
            header.fault.get_or_insert(fault);
            *c = opening.skip().map(|()| opening).unwrap_or(*c);
        }
        header.facts.function = true;
        let ending = self.read_ending(header, &mut function, c, name, is_defined);
        header.kind = Kind::Function(Box::new(function));
        ending
    }

    /// A type that cannot be read is passed, so that the rest of the line is.
    fn type_or_skip(&self, header: &mut Header, c: &mut Cursor<'_>) -> Result<IrType> {
        let mut start = *c;
        self.ty(c).or_else(|fault| {
            header.fault.get_or_insert(fault);
            *c = start.skip().map(|()| start)?;
            Ok(IrType::Unsized("an unknown type"))
        })
    }

    /// Reads what follows a function's parameters.
    fn read_ending(
        &self,
        header: &mut Header,
        function: &mut FunctionHeader,
        c: &mut Cursor<'_>,
        name: &str,
        is_defined: bool,
    ) -> Result<()> {
        header.read_linkage(c)?;
        while !c.is_done() && c.peek() != b'{' {
            let at = c.at;
            if c.peek() == b'#' {
                function
                    .groups
                    .push(c.short_digits(1).ok_or_else(|| c.expected("a group's number"))?);
            } else if let word @ ("personality" | "prefix" | "prologue") = c.peek_word() {
                c.pass(word);
                match word {
                    "personality" => function.personality = Some(c.at),
                    _ => _ = header.unsupported.get_or_insert(at),
                }
                let (ty, mut skipped) = (self.ty(c)?, *c);
                if self.constant(c, &ty, 0).is_err() {
                    *c =
                        skipped.skip().and_then(|()| skipped.skip_arguments()).map(|()| skipped)?;
                }
            } else if !header.read_property(c, name)? {
                function.attributes.push(read_attribute(c)?);
            }
        }
        match is_defined {
            true if c.is_done() => return Err(c.expected("`{`")),
            true => function.body_at = Some(c.at),
            false => c.expect_end()?,
        }
        for attribute in self.attributes_of(function).filter(|it| it.is_keyword) {
            match &*attribute.name {
                "returns_twice" => header.facts.returns_twice = true,
                "noreturn" => header.facts.no_return = true,
                "align" => {
                    header.facts.align_log2 = Cursor::new(&attribute.value, 0)
                        .alignment()
                        .map_err(|_| Fault::malformed("this is no alignment").at(attribute.at))?
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn read_parameters(&self, function: &mut FunctionHeader, c: &mut Cursor<'_>) -> Result<()> {
        c.expect(b'(')?;
        while c.next_in_list(function.parameters.is_empty(), b')')? {
            if c.eat_word("...") {
                function.is_variadic = true;
                return c.expect(b')');
            }
            let (at, ty, mut attributes) = (c.at, self.ty(c)?, *c);
            let passing = self.passing(c)?;
            // This parameter changes the frame as a convention would, so it counts as part of one.
            while passing.unsupported.is_some() && attributes.at < c.at {
                if attributes.peek_word() == "swiftasync" {
                    let name = function.convention.as_ref().map_or("ccc", |it| &it.0);
                    function.convention =
                        Some((format!("{name} with swiftasync").into(), attributes.at));
                    break;
                }
                attributes.skip()?;
            }
            let name_at = (c.peek() == b'%').then_some(c.at);
            name_at.map(|_| c.name(1)).transpose()?;
            function.parameters.push(Parameter { ty, passing, at, name_at });
        }
        Ok(())
    }
}
