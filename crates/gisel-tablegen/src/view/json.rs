//! Records as JSON, with the schema of `llvm-tblgen --dump-json`.

use std::fmt::Write as _;
use std::io::{self, Write};
use std::path::Path;

use rustc_hash::FxHashMap;

use super::Records;
use crate::store::{Kind, RecordId, Store, ValueId};

/// Output is handed on in pieces of about this size.
const CHUNK_BYTES: usize = 64 << 10;

impl Records {
    /// Writes all defs as `llvm-tblgen --dump-json` does, a piece at a time.
    pub fn write_json(&self, out: impl Write) -> io::Result<()> {
        let store = &self.store;
        let mut json = Json { store, out, text: String::new(), printed: String::new() };
        let defs = self.in_byte_order(&store.defs);
        let mut instances: FxHashMap<RecordId, Vec<RecordId>> = FxHashMap::default();
        for &def in &defs {
            for &class in store.superclasses(def) {
                instances.entry(class).or_default().push(def);
            }
        }
        json.text.push_str("{\"!instanceof\":{");
        for (index, class) in self.in_byte_order(&store.classes).into_iter().enumerate() {
            json.key(index > 0, store.record_name(class));
            let members = instances.remove(&class).unwrap_or_default();
            json.strings(members.into_iter().map(|def| store.record_name(def)));
            json.spill()?;
        }
        json.text.push_str("},\"!tablegen_json_version\":1");
        for def in defs {
            json.def(self, def)?;
        }
        json.text.push_str("}\n");
        json.out.write_all(json.text.as_bytes())?;
        json.out.flush()
    }
}

struct Json<'a, W> {
    store: &'a Store,
    out: W,
    text: String,
    printed: String,
}

/// What is left to write of one value. A stack of these stands in for recursion.
enum Piece {
    Text(&'static str),
    Value(ValueId),
    /// The value in TableGen's syntax, as a string.
    Printable(ValueId),
}

impl<W: Write> Json<'_, W> {
    fn spill(&mut self) -> io::Result<()> {
        if self.text.len() >= CHUNK_BYTES {
            self.out.write_all(self.text.as_bytes())?;
            self.text.clear();
        }
        Ok(())
    }

    fn key(&mut self, comma: bool, key: &str) {
        self.text.extend(comma.then_some(','));
        push_quoted(&mut self.text, key);
        self.text.push(':');
    }

    fn strings(&mut self, items: impl Iterator<Item = impl AsRef<str>>) {
        self.text.push('[');
        for (index, item) in items.enumerate() {
            self.text.extend((index > 0).then_some(','));
            push_quoted(&mut self.text, item.as_ref());
        }
        self.text.push(']');
    }

    fn def(&mut self, records: &Records, id: RecordId) -> io::Result<()> {
        let (store, record) = (self.store, records.record(id));
        self.key(true, record.name());
        self.text.push_str("{\"!anonymous\":");
        self.text.push_str(if record.is_anonymous() { "true" } else { "false" });
        self.key(true, "!fields");
        let lenient = store.fields(id).filter(|(field, _)| field.lenient);
        self.strings(lenient.map(|(field, _)| store.values.name(field.name)));
        self.key(true, "!locs");
        self.strings(std::iter::once(record.location()).chain(record.instantiations()).map(|at| {
            let file = Path::new(at.file()).file_name().unwrap_or_default();
            format!("{}:{}", file.display(), at.line())
        }));
        self.key(true, "!name");
        push_quoted(&mut self.text, record.name());
        self.key(true, "!superclasses");
        self.strings(record.superclasses().map(|class| class.name()));
        let mut fields: Vec<_> =
            store.fields(id).map(|(field, value)| (store.values.name(field.name), value)).collect();
        fields.sort_unstable_by_key(|&(name, _)| name);
        let mut pending = Vec::new();
        for (name, value) in fields {
            self.key(true, name);
            pending.push(Piece::Value(value));
            while let Some(piece) = pending.pop() {
                match piece {
                    Piece::Text(text) => self.text.push_str(text),
                    Piece::Value(value) => self.open(value, &mut pending),
                    Piece::Printable(value) => {
                        self.printed.clear();
                        write!(self.printed, "{}", store.show(value)).map_err(io::Error::other)?;
                        push_quoted(&mut self.text, &self.printed);
                    }
                }
                self.spill()?;
            }
        }
        self.text.push('}');
        self.spill()
    }

    /// Writes a value that has no parts, or pushes its parts.
    fn open(&mut self, id: ValueId, out: &mut Vec<Piece>) {
        use Piece::{Printable, Text, Value};
        let values = &self.store.values;
        let node = values.node(id);
        let parts = || values.operands(id);
        let printable = [Text(",\"printable\":"), Printable(id)];
        let first = out.len();
        match node.kind {
            Kind::Unset => self.text.push_str("null"),
            Kind::Bit => self.text.push(if id == ValueId::bit(true) { '1' } else { '0' }),
            Kind::Int => self.text.push_str(&values.as_int(id).unwrap_or_default().to_string()),
            Kind::String | Kind::Code => push_quoted(&mut self.text, values.name(id)),
            Kind::Bits | Kind::List => {
                self.text.push('[');
                out.extend(parts().iter().flat_map(|&item| [Text(","), Value(item)]).skip(1));
                out.push(Text("]"));
            }
            Kind::Def => {
                let name = self.store.record_name(RecordId(node.extra));
                for key in ["{\"def\":", ",\"kind\":\"def\",\"printable\":"] {
                    self.text.push_str(key);
                    push_quoted(&mut self.text, name);
                }
                self.text.push('}');
            }
            Kind::Var => {
                self.text.push_str("{\"kind\":\"var\"");
                out.extend(printable);
                out.extend([Text(",\"var\":"), Printable(id), Text("}")]);
            }
            Kind::VarBit if values.kind(parts()[0]) == Kind::Var => {
                self.text.push_str(&format!("{{\"index\":{},\"kind\":\"varbit\"", node.extra));
                out.extend(printable);
                out.extend([Text(",\"var\":"), Printable(parts()[0]), Text("}")]);
            }
            Kind::Dag => {
                self.text.push_str("{\"args\":[");
                let args = parts()[2..].chunks(2).map(|arg| {
                    [Text(","), Text("["), Value(arg[0]), Text(","), Value(arg[1]), Text("]")]
                });
                out.extend(args.flatten().skip(1));
                out.push(Text("],\"kind\":\"dag\""));
                if parts()[1] != ValueId::UNSET {
                    out.extend([Text(",\"name\":"), Value(parts()[1])]);
                }
                out.extend([Text(",\"operator\":"), Value(parts()[0])]);
                out.extend(printable);
                out.push(Text("}"));
            }
            _ => {
                self.text.push_str("{\"kind\":\"complex\"");
                out.extend(printable);
                out.push(Text("}"));
            }
        }
        out[first..].reverse();
    }
}

/// Escapes as LLVM does, so that the two outputs can be compared as bytes.
fn push_quoted(out: &mut String, mut text: &str) {
    out.push('"');
    while let Some(at) = text.bytes().position(|byte| byte < b' ' || byte == b'"' || byte == b'\\')
    {
        out.push_str(&text[..at]);
        match text.as_bytes()[at] {
            b'"' => out.push_str("\\\""),
            b'\\' => out.push_str("\\\\"),
            b'\t' => out.push_str("\\t"),
            b'\n' => out.push_str("\\n"),
            b'\r' => out.push_str("\\r"),
            control => out.push_str(&format!("\\u{control:04x}")),
        }
        text = &text[at + 1..];
    }
    out.push_str(text);
    out.push('"');
}
