//! The list of bang operators.

macro_rules! operators {
    ($($op:ident $name:literal)*; $($hidden:ident)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum Op { $($op,)* $($hidden,)* }

        impl Op {
            pub(crate) fn from_name(name: &str) -> Option<Self> {
                match name {
                    $($name => Some(Self::$op),)*
                    "getop" => Some(Self::GetDagOperator),
                    "setop" => Some(Self::SetDagOperator),
                    _ => None,
                }
            }

            /// The name without its `!`; empty for what is written with brackets.
            pub(crate) fn name(self) -> &'static str {
                match self {
                    $(Self::$op => $name,)*
                    $(Self::$hidden)|* => "",
                }
            }
        }
    };
}

operators! {
    Add "add" And "and" Cast "cast" Con "con" Cond "cond" Dag "dag" Div "div" Empty "empty" Eq "eq"
    Exists "exists" Filter "filter" Find "find" Foldl "foldl" Foreach "foreach" Ge "ge"
    GetDagArg "getdagarg" GetDagName "getdagname" GetDagOperator "getdagop" GetDagOperatorName "getdagopname"
    Gt "gt" Head "head" If "if" Initialized "initialized" Instances "instances"
    Interleave "interleave" IsA "isa" Le "le" ListConcat "listconcat" ListFlatten "listflatten"
    ListRemove "listremove" ListSplat "listsplat" LogTwo "logtwo" Lt "lt" Match "match" Mul "mul"
    Ne "ne" Not "not" Or "or" Range "range" Repr "repr" SetDagArg "setdagarg"
    SetDagName "setdagname" SetDagOperator "setdagop" SetDagOperatorName "setdagopname" Shl "shl" Size "size"
    Sort "sort" Sra "sra" Srl "srl" StrConcat "strconcat" Sub "sub" Subst "subst" Substr "substr"
    Switch "switch" Tail "tail" ToLower "tolower" ToUpper "toupper" Xor "xor";
    Element Slice Span
}
