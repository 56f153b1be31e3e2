//! The linkage, size and attributes of the module's variables and functions.

use super::tokens::{Token, Tokens};
use super::{Attributes, Declaration, GlobalId, Module};
use crate::text::{Span, unquote};
use gisel_ir::{Global, TlsModel};

/// What a function's own line says of it, or what a group of attributes does.
#[derive(Clone, Default)]
pub(super) struct Attached {
    own: Attributes,
    groups: Vec<u64>,
    convention: Option<Box<str>>,
    has_personality: bool,
}

/// The keyword that ends the words before a global's type.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Variable { constant: bool },
    Alias,
    Ifunc,
}

/// Reads the words before a global's type, or all that comes before a function's name.
pub(super) fn read_linkage(tokens: &mut Tokens<'_>) -> (Global, Option<Kind>) {
    let (mut global, mut hidden) = (Global::default(), false);
    let kind = loop {
        let Some(token) = tokens.next_outer() else { break None };
        let Token::Word(word) = token else { continue };
        match word {
            "private" | "internal" | "dso_local" => global.local = true,
            "hidden" | "protected" => hidden = true,
            "extern_weak" => global.extern_weak = true,
            "thread_local" => global.tls = Some(tls_model(*tokens)),
            "global" | "constant" => break Some(Kind::Variable { constant: word == "constant" }),
            "alias" => break Some(Kind::Alias),
            "ifunc" => break Some(Kind::Ifunc),
            _ => {}
        }
    };
    global.local |= hidden && !global.extern_weak;
    (global, kind)
}

impl Module {
    pub(crate) fn global(&self, id: GlobalId) -> Global {
        let declaration = &self.globals[id.0 as usize];
        *declaration.facts.get_or_init(|| self.facts(id, declaration))
    }

    /// The value of one of a function's attributes; empty for one such as `optsize`.
    pub(crate) fn attribute(&self, function: GlobalId, name: &str) -> Option<&str> {
        let attached = self.attached(function)?;
        let groups = attached.groups.iter().filter_map(|group| self.groups.get(group));
        let groups = groups.flat_map(|(span, parsed)| {
            parsed.get_or_init(|| read_attributes(Tokens::within(&self.text, *span)).own)
        });
        attached.own.iter().chain(groups).find(|(key, _)| **key == *name).map(|(_, value)| &**value)
    }

    /// A function's calling convention, unless it is C's.
    pub(crate) fn calling_convention(&self, function: GlobalId) -> Option<&str> {
        self.attached(function)?.convention.as_deref()
    }

    /// Whether a function has a personality, as one with a landing pad must.
    pub(crate) fn has_personality(&self, function: GlobalId) -> bool {
        self.attached(function).is_some_and(|attached| attached.has_personality)
    }

    fn attached(&self, function: GlobalId) -> Option<&Attached> {
        let Declaration { head, tail, attributes, .. } = &self.globals[function.0 as usize];
        let tail = (*tail)?;
        Some(attributes.get_or_init(|| self.read_attached(*head, tail)))
    }

    fn read_attached(&self, head: Span, tail: Span) -> Attached {
        let mut tokens = Tokens::within(&self.text, tail);
        let mut parameters = tokens;
        tokens.next_outer();
        parameters.cursor.text = &self.text[..tokens.cursor.at];
        let mut attached = read_attributes(tokens);
        attached.convention = read_convention(Tokens::within(&self.text, head));
        // This parameter changes the frame as a convention would, so it counts as part of one.
        if tail.of(&self.text).contains("swiftasync")
            && parameters.any(|token| token == Token::Word("swiftasync"))
        {
            let name = attached.convention.as_deref().unwrap_or("ccc");
            attached.convention = Some(format!("{name} with swiftasync").into());
        }
        attached
    }

    fn facts(&self, id: GlobalId, declaration: &Declaration) -> Global {
        let mut tokens = Tokens::within(&self.text, declaration.head);
        let (mut global, kind) = read_linkage(&mut tokens);
        let mut align = None;
        if declaration.tail.is_some() || kind == Some(Kind::Ifunc) {
            global.function = true;
            align = self.attribute(id, "align").and_then(|align| align.parse().ok());
        } else {
            let extent = self.extent(&mut { tokens.cursor }, 0);
            global.size = extent.map(|extent| extent.bytes);
            if let Some(Kind::Variable { .. }) = kind {
                align = explicit_align(tokens).or(extent.map(|extent| extent.align));
            }
        }
        let align = align.filter(|align: &u64| align.is_power_of_two());
        global.align_log2 = align.map_or(0, |align| align.ilog2() as u8);
        // llc has by now given each emulated variable a control block.
        global.emulated_tls = global.tls.is_some() && {
            let name = unquote(declaration.name.of(&self.text));
            self.global_id(&format!("__emutls_v.{name}")).is_some()
        };
        global
    }
}

fn tls_model(mut tokens: Tokens<'_>) -> TlsModel {
    match tokens.eat(Token::Mark(b'(')).then(|| tokens.next()).flatten() {
        Some(Token::Word("localdynamic")) => TlsModel::LocalDynamic,
        Some(Token::Word("initialexec")) => TlsModel::InitialExec,
        Some(Token::Word("localexec")) => TlsModel::LocalExec,
        _ => TlsModel::GeneralDynamic,
    }
}

/// The `align` among what follows a variable's type and initialiser.
fn explicit_align(mut tokens: Tokens<'_>) -> Option<u64> {
    // It is most often last, which spares reading a long initialiser.
    let rest = &tokens.cursor.text[tokens.cursor.at..];
    let digits = rest.trim_end_matches(|it: char| it.is_ascii_digit());
    if digits.ends_with(", align ") && !rest.contains(';') {
        return rest[digits.len()..].parse().ok();
    }
    while tokens.next_outer()? != Token::Word("align") {}
    let Token::Word(number) = tokens.next()? else { return None };
    number.parse().ok()
}

/// The starts of the conventions whose names need not end in `cc`.
const OTHER_CONVENTIONS: [&str; 5] = ["aarch64_", "amdgpu_", "riscv_", "ptx_", "spir_"];

/// The calling convention among the words before a function's name.
fn read_convention(mut tokens: Tokens<'_>) -> Option<Box<str>> {
    loop {
        let Token::Word(word) = tokens.next_outer()? else { continue };
        let number = match (word.strip_prefix("cc"), tokens.peek()) {
            (Some(""), Some(Token::Word(number))) => Some(number),
            (number, _) => number,
        };
        return match number.and_then(|number| number.parse::<u32>().ok()) {
            Some(0) => None,
            Some(number) => Some(format!("cc {number}").into()),
            None if word == "ccc" => None,
            None if word.ends_with("cc") => Some(word.into()),
            None if OTHER_CONVENTIONS.iter().any(|start| word.starts_with(start)) => {
                Some(word.into())
            }
            None => continue,
        };
    }
}

/// Reads what follows a function's parameters, or the inside of a group.
fn read_attributes(mut tokens: Tokens<'_>) -> Attached {
    let mut attached = Attached::default();
    // The attributes end at the function's body, or at a constant that it carries.
    while tokens.peek() != Some(Token::Mark(b'{')) {
        match tokens.next_outer() {
            None => break,
            Some(Token::Word(first @ ("prefix" | "prologue" | "personality"))) => {
                attached.has_personality =
                    first == "personality" || tokens.any(|it| it == Token::Word("personality"));
                break;
            }
            Some(Token::Sigil(b'#', group)) => attached.groups.extend(group.parse::<u64>()),
            Some(token @ (Token::Word(key) | Token::String(key))) => {
                let is_valued = tokens.eat(Token::Mark(b'='))
                    || matches!(token, Token::Word("align" | "section" | "partition" | "gc"));
                let value = match is_valued.then(|| tokens.next()).flatten() {
                    Some(Token::Word(value) | Token::String(value)) => unquote(value),
                    _ => "".into(),
                };
                attached.own.push((unquote(key).into(), value.into()));
            }
            Some(_) => {}
        }
    }
    attached
}
