//! The linkage, size and attributes of the module's variables and functions.

use super::{Attributes, Declaration, GlobalId, Module};
use crate::text::{Cursor, Span, unquote};
use gisel_vm::{Global, TlsModel};

/// The attributes on a function's own line, and the groups that it names.
#[derive(Clone, Default)]
pub(super) struct Attached {
    own: Attributes,
    groups: Vec<u64>,
}

impl Module {
    pub(crate) fn global(&self, id: GlobalId) -> Global {
        let declaration = &self.globals[id.0 as usize];
        *declaration.facts.get_or_init(|| self.facts(id, declaration))
    }

    /// The value of one of a function's attributes; empty for one such as `optsize`.
    pub(crate) fn attribute(&self, function: GlobalId, name: &str) -> Option<&str> {
        let declaration = &self.globals[function.0 as usize];
        let tail = declaration.tail?;
        let attached = declaration.attributes.get_or_init(|| self.attached(tail));
        let groups = attached.groups.iter().filter_map(|group| self.groups.get(group));
        let groups =
            groups.flat_map(|(span, parsed)| parsed.get_or_init(|| self.attached(*span).own));
        attached.own.iter().chain(groups).find(|(key, _)| **key == *name).map(|(_, value)| &**value)
    }

    fn attached(&self, span: Span) -> Attached {
        let mut attached = Attached::default();
        let mut cursor = Cursor::within(&self.text, span);
        let text = cursor.text;
        let name = |cursor: &mut Cursor<'_>| {
            let start = cursor.at;
            cursor.name().ok().map(|()| Box::<str>::from(unquote(&text[start..cursor.at])))
        };
        while !matches!(cursor.peek(), b'\n' | b';') {
            if cursor.peek() == b' ' {
                cursor.skip_blanks();
            } else if cursor.peek() == b'(' {
                skip_brackets(&mut cursor);
            } else if cursor.eat(b'#') {
                attached.groups.extend(cursor.digits());
            } else if let Some(key) = name(&mut cursor) {
                let valued = cursor.eat(b'=') || (&*key == "align" && cursor.eat(b' '));
                let value = if valued { name(&mut cursor) } else { None };
                attached.own.push((key, value.unwrap_or_default()));
            } else {
                cursor.at += 1;
            }
        }
        attached
    }

    fn facts(&self, id: GlobalId, declaration: &Declaration) -> Global {
        let mut global = Global::default();
        let mut cursor = Cursor::within(&self.text, declaration.head);
        let (mut hidden, mut variable) = (false, false);
        loop {
            cursor.skip_blanks();
            match cursor.word() {
                "private" | "internal" | "dso_local" => global.local = true,
                "hidden" | "protected" => hidden = true,
                "extern_weak" => global.extern_weak = true,
                "thread_local" => global.tls = Some(tls_model(cursor)),
                "ifunc" => global.function = true,
                "global" | "constant" => variable = true,
                "" | "alias" => break,
                _ => {}
            }
            if variable {
                break;
            }
            if cursor.peek() == b'(' {
                skip_brackets(&mut cursor);
            }
        }
        global.local |= hidden && !global.extern_weak;
        let mut align = None;
        if declaration.tail.is_some() {
            global.function = true;
            align = self.attribute(id, "align").and_then(|align| align.parse().ok());
        } else if !global.function {
            let extent = self.extent(&mut cursor, 0);
            global.size = extent.map(|extent| extent.bytes);
            if variable {
                align = explicit_align(cursor).or(extent.map(|extent| extent.align));
            }
        }
        let align = align.filter(|align: &u64| align.is_power_of_two());
        global.align_log2 = align.map_or(0, |align| align.ilog2() as u8);
        global
    }
}

fn tls_model(mut cursor: Cursor<'_>) -> TlsModel {
    match cursor.eat_token(b'(').then(|| cursor.word()) {
        Some("localdynamic") => TlsModel::LocalDynamic,
        Some("initialexec") => TlsModel::InitialExec,
        Some("localexec") => TlsModel::LocalExec,
        _ => TlsModel::GeneralDynamic,
    }
}

/// The `align` among what follows a variable's type. No initialiser has that word outside a string.
fn explicit_align(mut cursor: Cursor<'_>) -> Option<u64> {
    loop {
        cursor.at += memchr::memchr3(b'"', b',', b';', cursor.rest())?;
        match cursor.peek() {
            b'"' => cursor.quoted().ok()?,
            b',' if cursor.eat_token(b',') && cursor.eat_word("align") => return cursor.digits(),
            b';' => return None,
            _ => {}
        }
    }
}

/// Passes a list in round brackets, or the rest of the line if it is not closed.
fn skip_brackets(cursor: &mut Cursor<'_>) {
    cursor.at += 1;
    while cursor.balanced().is_ok() && cursor.eat(b',') {}
    if !cursor.eat(b')') {
        cursor.at = cursor.text.len();
    }
}
