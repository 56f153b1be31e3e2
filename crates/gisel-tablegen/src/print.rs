//! Values and records as text, in the form of `llvm-tblgen --print-records`.

use std::fmt::{self, Write};

use crate::Error;
use crate::limits::{MAX_STRING_BYTES, exceeded};
use crate::store::{Field, Kind, Op, RecordId, Store, TypeId, ValueId};

/// Values quoted in messages are cut to this many bytes.
const MAX_QUOTED_BYTES: usize = 400;

/// A value that displays in TableGen's syntax. With `{:#}`, a def that is written `Class<…>` shows
/// so, and not by its anonymous name.
pub(crate) struct Shown<'a>(&'a Store, ValueId);

/// A record that displays from its name to its closing brace.
pub(crate) struct WholeRecord<'a>(pub(crate) &'a Store, pub(crate) RecordId);

impl fmt::Display for WholeRecord<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.write_record(f, self.1)
    }
}

/// A `Class<…>` with its arguments as they are written. Those are not expanded in turn.
struct Instance<'a>(&'a Store, ValueId);

impl fmt::Display for Instance<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let &Instance(store, id) = self;
        write!(f, "{}<", store.type_name(store.values.ty(id)))?;
        for (index, arg) in store.values.operands(id).chunks(2).enumerate() {
            f.write_str(if index == 0 { "" } else { ", " })?;
            // A named argument has the qualified name of its parameter, `Class:name`.
            if let Some((_, name)) = store.values.as_str(arg[0]).and_then(|it| it.split_once(':')) {
                write!(f, "{name} = ")?;
            }
            write!(f, "{}", store.show(arg[1]))?;
        }
        f.write_str(">")
    }
}

/// What is left to print. A stack of these stands in for recursion.
enum Piece<'a> {
    Text(&'a str),
    Value(ValueId),
    Number(u32),
    Type(TypeId),
}

/// A string that refuses to grow past a number of bytes.
struct Limited(String, usize);

impl Write for Limited {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        let room = self.1 - self.0.len();
        if text.len() <= room {
            self.0.push_str(text);
            return Ok(());
        }
        self.0.push_str((0..=room).rev().find_map(|end| text.get(..end)).unwrap_or_default());
        Err(fmt::Error)
    }
}

/// Text for a message, cut short if it is long.
pub(crate) fn brief(text: impl fmt::Display) -> String {
    let mut out = Limited(String::new(), MAX_QUOTED_BYTES);
    if write!(out, "{text}").is_err() {
        out.0.push('…');
    }
    out.0
}

impl Store {
    pub(crate) fn show(&self, value: ValueId) -> Shown<'_> {
        Shown(self, value)
    }

    /// A value for a message.
    pub(crate) fn quote(&self, value: ValueId) -> String {
        brief(self.show(value))
    }

    /// What `!repr` gives: the text of a value, or the whole of a def.
    pub(crate) fn represent(&self, value: ValueId) -> Result<String, Error> {
        let mut out = Limited(String::new(), MAX_STRING_BYTES);
        match self.values.as_def(value) {
            Some(def) => self.write_record(&mut out, def),
            None => write!(out, "{}", self.show(value)),
        }
        .map_err(|_| exceeded("string too long", "MAX_STRING_BYTES", MAX_STRING_BYTES))?;
        Ok(out.0)
    }

    /// The error for a field that a def is left with unresolved.
    pub(crate) fn unresolved(&self, field: Field, mut value: ValueId) -> Error {
        let values = &self.values;
        // Show the expression, and not each of its bits.
        let open = values.operands_if(value, Kind::Bits).unwrap_or_default().iter();
        let mut sources = open.filter_map(|&bit| values.operands_if(bit, Kind::VarBit));
        if let Some(source) = sources.find(|source| values.kind(source[0]) != Kind::Var) {
            value = source[0];
        }
        let name = values.name(field.name);
        Error::new(match values.operands_if(value, Kind::Op(Op::Cast)) {
            Some(&[known]) if known.is_concrete() => {
                let (known, ty) = (self.quote(known), self.type_name(values.ty(value)));
                format!("in field `{name}`, `{known}` does not fit the type `{ty}`")
            }
            _ => format!("field `{name}` cannot be resolved further than `{}`", self.quote(value)),
        })
    }

    fn write_record(&self, out: &mut impl Write, id: RecordId) -> fmt::Result {
        out.write_str(self.record_name(id))?;
        let params = self.records.signatures.get(&id).map_or(&[][..], |s| &s.params);
        for (index, param) in params.iter().enumerate() {
            out.write_str(if index == 0 { "<" } else { ", " })?;
            let field = Field { name: param.qualified, ty: param.ty, lenient: false };
            self.write_field(out, field, param.default)?;
        }
        out.write_str(if params.is_empty() { " {" } else { "> {" })?;
        for (index, &class) in self.superclasses(id).iter().enumerate() {
            write!(out, "{} {}", if index == 0 { "\t//" } else { "" }, self.record_name(class))?;
        }
        out.write_char('\n')?;
        for lenient in [true, false] {
            for (field, value) in self.fields(id).filter(|(field, _)| field.lenient == lenient) {
                out.write_str(if lenient { "  field " } else { "  " })?;
                self.write_field(out, field, value)?;
                out.write_str(";\n")?;
            }
        }
        out.write_str("}\n")
    }

    fn write_field(&self, out: &mut impl Write, field: Field, value: ValueId) -> fmt::Result {
        let is_code = self.values.kind(value) == Kind::Code;
        let ty = if is_code { "code".to_owned() } else { self.type_name(field.ty) };
        write!(out, "{ty} {} = {}", self.values.name(field.name), self.show(value))
    }
}

impl fmt::Display for Shown<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut pending = Vec::new();
        self.open(self.1, f, &mut pending)?;
        while let Some(piece) = pending.pop() {
            match piece {
                Piece::Text(text) => f.write_str(text)?,
                Piece::Number(number) => write!(f, "{number}")?,
                Piece::Type(ty) => f.write_str(&self.0.type_name(ty))?,
                Piece::Value(value) => self.open(value, f, &mut pending)?,
            }
        }
        Ok(())
    }
}

impl<'a> Shown<'a> {
    /// Writes a value that has no parts, or pushes its parts.
    fn open(
        &self,
        id: ValueId,
        f: &mut fmt::Formatter<'_>,
        out: &mut Vec<Piece<'a>>,
    ) -> fmt::Result {
        use Piece::{Number, Text, Type, Value};
        let values = &self.0.values;
        let node = values.node(id);
        let parts = || values.operands(id);
        let first = out.len();
        match node.kind {
            Kind::Unset => f.write_str("?")?,
            Kind::Bit | Kind::Int => write!(f, "{}", values.to_int(id).unwrap_or_default())?,
            Kind::String => write!(f, "\"{}\"", values.name(id))?,
            Kind::Code => write!(f, "[{{{}}}]", values.name(id))?,
            Kind::Def => {
                let def = RecordId(node.extra);
                let name = self.0.records[def].name;
                match self.0.instances.get(&def).filter(|_| f.alternate()) {
                    Some(&instance) => f.write_str(&brief(Instance(self.0, instance)))?,
                    None => out.push(values.as_str(name).map_or(Value(name), Text)),
                }
            }
            Kind::Var => f.write_str(values.name(parts()[0]))?,
            Kind::AnonymousName => write!(f, "anonymous_{}", node.extra)?,
            Kind::VarBit => {
                out.extend([Value(parts()[0]), Text("{"), Number(node.extra), Text("}")])
            }
            Kind::Field => {
                out.extend([Value(parts()[0]), Text("."), Text(values.name(parts()[1]))])
            }
            Kind::Bits => list(out, "{ ", parts().iter().rev().map(|&bit| [Value(bit)]), " }"),
            Kind::List => list(out, "[", parts().iter().map(|&item| [Value(item)]), "]"),
            Kind::Dag => {
                for (index, pair) in parts().chunks(2).enumerate() {
                    out.extend([Text(["(", " ", ", "][index.min(2)]), Value(pair[0])]);
                    if let Some(name) = values.as_str(pair[1]) {
                        let bare = index == 0 && !values.dialect.maps_and_prints_operator_names();
                        out.extend([Text(if bare { ":" } else { ":$" }), Text(name)]);
                    }
                }
                out.push(Text(")"));
            }
            Kind::Instance => {
                out.push(Type(node.ty));
                list(out, "<", parts().chunks(2).map(labelled), ">");
            }
            Kind::Op(Op::Element | Op::Slice) => {
                out.extend([Value(parts()[0]), Text("["), Value(parts()[1]), Text("]")]);
            }
            Kind::Op(Op::Span) => out.extend([Value(parts()[0]), Text("..."), Value(parts()[1])]),
            Kind::Op(Op::Cond) => list(out, "!cond(", parts().chunks(2).map(labelled), ")"),
            Kind::Op(op) => {
                out.extend([Text("!"), Text(op.name())]);
                let ty = match op {
                    Op::Cast | Op::GetDagArg => Some(node.ty),
                    Op::IsA | Op::Exists => Some(TypeId(node.extra)),
                    Op::Instances => self.0.types.element(node.ty),
                    _ => None,
                };
                out.extend(ty.into_iter().flat_map(|ty| [Text("<"), Type(ty), Text(">")]));
                let operands = parts().iter().enumerate().map(|(index, &part)| match (op, index) {
                    (Op::Foreach | Op::Filter | Op::Sort, 0) | (Op::Foldl, 2 | 3) => {
                        [Text(values.name(part))]
                    }
                    _ => [Value(part)],
                });
                list(out, "(", operands, ")");
            }
        }
        out[first..].reverse();
        Ok(())
    }
}

fn labelled<'a>(pair: &[ValueId]) -> [Piece<'a>; 3] {
    [Piece::Value(pair[0]), Piece::Text(": "), Piece::Value(pair[1])]
}

fn list<'a, const N: usize>(
    out: &mut Vec<Piece<'a>>,
    open: &'a str,
    items: impl Iterator<Item = [Piece<'a>; N]>,
    close: &'a str,
) {
    out.push(Piece::Text(open));
    for (index, item) in items.enumerate() {
        out.extend((index > 0).then_some(Piece::Text(", ")));
        out.extend(item);
    }
    out.push(Piece::Text(close));
}
