//! Tokens.

use crate::store::{Op, Store, Symbol, ValueId};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Token {
    Identifier(Symbol),
    /// `$name`
    DagName(Symbol),
    Int(i64),
    String(ValueId),
    /// A code fragment or a binary number.
    Literal(ValueId),
    Operator(Op),
    Keyword(Keyword),
    Punctuation(u8),
    Ellipsis,
    End,
}

macro_rules! keywords {
    ($($keyword:ident $text:literal)*) => {
        #[derive(Clone, Copy, PartialEq, Eq)]
        pub(crate) enum Keyword { $($keyword,)* }

        impl Keyword {
            pub(super) fn from_text(text: &str) -> Option<Self> {
                match text {
                    $($text => Some(Self::$keyword),)*
                    _ => None,
                }
            }

            pub(crate) fn text(self) -> &'static str {
                match self {
                    $(Self::$keyword => $text,)*
                }
            }
        }
    };
}

keywords! {
    Assert "assert" Bit "bit" Bits "bits" Class "class" Code "code" Dag "dag" Def "def" Defm "defm"
    Defset "defset" Deftype "deftype" Defvar "defvar" Dump "dump" Else "else" False "false"
    Field "field" Foreach "foreach" If "if" In "in" Include "include" Int "int" Let "let"
    List "list" Multiclass "multiclass" String "string" Then "then" True "true"
}

impl Token {
    /// The token as a message names it.
    pub(crate) fn describe(self, store: &Store) -> String {
        match self {
            Self::Identifier(name) => format!("`{}`", store.values.name(name)),
            Self::DagName(name) => format!("`${}`", store.values.name(name)),
            Self::Int(value) => format!("`{value}`"),
            Self::String(value) | Self::Literal(value) => format!("`{}`", store.quote(value)),
            Self::Operator(op) => format!("`!{}`", op.name()),
            Self::Keyword(keyword) => format!("`{}`", keyword.text()),
            Self::Punctuation(byte) => format!("`{}`", char::from(byte)),
            Self::Ellipsis => "`...`".to_owned(),
            Self::End => "the end of the file".to_owned(),
        }
    }
}
