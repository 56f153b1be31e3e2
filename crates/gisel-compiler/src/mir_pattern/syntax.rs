//! A MIR pattern as the importer sees it: flat instructions over named operands.

use gisel_ir::Opcode;
use gisel_tablegen::{DagPart, Record};
use std::rc::Rc;

/// Why a rule is refused. [`Blame`] keeps the place.
pub(super) type Result<T> = std::result::Result<T, String>;

/// A stage that notes, as a failure passes up, which parts of the rule it was working on.
pub(super) trait Blame: Sized {
    /// The operand or instruction at fault, and then those around it.
    fn blamed(&mut self) -> &mut Vec<DagPart>;

    /// Does `work`, and blames `part` if that fails.
    fn on<T>(
        &mut self,
        part: Option<DagPart>,
        work: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let result = work(self);
        self.blamed().extend(part.filter(|_| result.is_err()));
        result
    }
}

/// The name of an operand or an instruction. Those that the author did not write in the rule
/// itself have a `.` in them.
pub(super) type Name = Rc<str>;

/// One operand, with all that is said about it.
#[derive(Clone, Debug, Default)]
pub(super) struct Operand<'a> {
    pub(super) name: Option<Name>,
    pub(super) traits: Vec<Trait<'a>>,
    pub(super) term: Term<'a>,
    pub(super) written: Option<DagPart>,
}

impl<'a> Operand<'a> {
    pub(super) fn named(name: Name) -> Operand<'a> {
        Operand { name: Some(name), ..Operand::default() }
    }

    /// Its name, where nothing else will do.
    pub(super) fn name_for(&self, user: &str) -> Result<&Name> {
        self.name.as_ref().ok_or_else(|| format!("`{user}` takes a name, such as `$x`"))
    }

    pub(super) fn has(&self, wanted: &Trait<'a>) -> bool {
        self.traits.contains(wanted)
    }

    /// The trait that gives its type, if there is one.
    pub(super) fn stated_type(&self) -> Option<&Trait<'a>> {
        use Trait::{Computed, ElementOf, Type, TypeOf};
        self.traits.iter().find(|it| matches!(it, Type(_) | TypeOf(_) | ElementOf(_) | Computed(_)))
    }

    /// The least and most operands that it stands for, if it is variadic.
    pub(super) fn variadic(&self) -> Option<(u32, u32)> {
        self.traits.iter().find_map(|it| match *it {
            Trait::Variadic(least, most) => Some((least, most)),
            _ => None,
        })
    }
}

/// What wraps an operand, or stands before its name.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Trait<'a> {
    /// A `ValueType`, `GIScalar` or `GIPointer`.
    Type(Record<'a>),
    TypeOf(Name),
    ElementOf(Name),
    /// A `GIType`.
    Computed(Code<'a>),
    /// A `GIList`, with its length.
    List(Code<'a>),
    /// A `RegisterClass` or `RegisterOperand`.
    Class(Record<'a>),
    Bank(Record<'a>),
    ImmLeaf(Record<'a>),
    Const,
    /// `GIInts` or `GIFloats`.
    Lanes {
        float: bool,
    },
    Imm,
    Undef,
    Variadic(u32, u32),
}

/// What an operand is.
#[derive(Clone, Debug, Default)]
pub(super) enum Term<'a> {
    /// Whatever its name stands for.
    #[default]
    Any,
    Int(i64),
    /// A register, sub-register index, comparison predicate or intrinsic.
    Def(Record<'a>),
    /// The C++ of a `GIExpr`, or any other text.
    Text(Code<'a>),
    /// The formula of a `GIValue`.
    Value(Code<'a>),
    /// A complex pattern, transform, renderer or the like, with its arguments.
    Call(Record<'a>, Vec<Operand<'a>>),
}

/// C++ or a formula, with what each name in it stands for, in the order of first mention.
#[derive(Clone, Debug, Default)]
pub(super) struct Code<'a> {
    pub(super) text: &'a str,
    pub(super) names: Vec<(&'a str, Operand<'a>)>,
}

impl PartialEq for Code<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.text == other.text
    }
}

/// What an opcode takes in one place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    /// A register. Those with one type index have one type.
    Reg(Option<u8>),
    /// An immediate, or for a target's instruction anything without a register class.
    Imm,
    /// The typed integer of `G_CONSTANT`.
    Int,
    Predicate,
    /// The mask of a shuffle.
    Mask,
    /// A block, symbol, float or intrinsic.
    Other,
    /// The opcode does not say.
    Unknown,
}

/// One instruction.
#[derive(Clone, Debug)]
pub(super) struct Inst<'a> {
    pub(super) opcode: Opcode,
    pub(super) opcode_name: &'a str,
    pub(super) names: Vec<Name>,
    /// How many of the operands are results.
    pub(super) defs: usize,
    pub(super) operands: Vec<Operand<'a>>,
    /// One for each operand.
    pub(super) kinds: Vec<Kind>,
    /// Whether the opcode leaves the number of operands open.
    pub(super) variadic: bool,
    /// `wip_match_opcode` says nothing of the operands.
    pub(super) opcode_only: bool,
    /// `GIInstruction` says nothing of the opcode, and `opcode` only stands in.
    pub(super) any_opcode: bool,
    pub(super) options: Vec<Modifier<'a>>,
    pub(super) written: Option<DagPart>,
}

impl<'a> Inst<'a> {
    /// Which result has this name.
    pub(super) fn defines(&self, name: &str) -> Option<usize> {
        self.operands[..self.defs].iter().position(|def| def.name.as_deref() == Some(name))
    }

    pub(super) fn reads(&self, name: &str) -> bool {
        self.operands[self.defs..].iter().any(|input| input.name.as_deref() == Some(name))
    }

    pub(super) fn has_option(&self, name: &str) -> bool {
        self.options.iter().any(|option| option.name == name)
    }
}

/// An option after an instruction's operands, such as `(MIFlags NoSWrap)`.
#[derive(Clone, Debug)]
pub(super) struct Modifier<'a> {
    pub(super) name: &'a str,
    pub(super) args: Vec<Operand<'a>>,
    pub(super) written: DagPart,
}

/// One element of `match` or `apply`.
#[derive(Clone, Debug)]
pub(super) enum Item<'a> {
    Inst(Inst<'a>),
    /// A condition, a hook or a built-in step.
    Call(Record<'a>, Vec<Operand<'a>>, DagPart),
    Code(Code<'a>, DagPart),
    /// Names the instruction that defines an operand, as `(fragment $dst):$name` does.
    Label {
        name: Name,
        def: Name,
    },
    /// Alternatives, each of which gives a rule of its own.
    Choice(Vec<Vec<Item<'a>>>),
}

impl<'a> Item<'a> {
    pub(super) fn inst(&self) -> Option<&Inst<'a>> {
        if let Item::Inst(inst) = self { Some(inst) } else { None }
    }

    pub(super) fn written(&self) -> Option<DagPart> {
        match *self {
            Item::Inst(ref inst) => inst.written,
            Item::Call(.., written) | Item::Code(_, written) => Some(written),
            Item::Label { .. } | Item::Choice(_) => None,
        }
    }
}

/// Every way to take one alternative of each choice, the first alternatives first.
pub(super) fn variants<'a>(items: &[Item<'a>], limit: usize) -> Option<Vec<Vec<Item<'a>>>> {
    let mut all = vec![Vec::new()];
    for item in items {
        let Item::Choice(alternatives) = item else {
            all.iter_mut().for_each(|variant| variant.push(item.clone()));
            continue;
        };
        let mut tails = Vec::new();
        for alternative in alternatives {
            tails.extend(variants(alternative, limit)?);
            if all.len() * tails.len() > limit {
                return None;
            }
        }
        let join = |head: &Vec<_>| tails.iter().map(|tail| [&head[..], tail].concat()).collect();
        all = all.iter().flat_map::<Vec<_>, _>(join).collect();
    }
    Some(all)
}
