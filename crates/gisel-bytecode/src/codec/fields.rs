//! How each kind of field is stored and listed.

use super::{Field, Reader, Writer, list_of};
use crate::error::Fault;
use crate::expr::{Binary, Expr, Node, Unary};
use crate::formula::{Arithmetic, Fact, OfTypes, Question};
use crate::index::Pool;
use crate::ops::{
    ComplexSlot, ExprId, Form, HookId, MadeType, OPCODE_OF_RULE, Orderings, Place, Slot, Temp,
};
use crate::table::Contents;
use crate::{HookDecl, HookKind, Param};
use alloc::{sync::Arc, vec::Vec};
use core::any::Any;
use core::fmt::{self, Formatter};
use gisel_ir::analysis::Booleans;
use gisel_ir::calls::{ArgFlags, Change};
use gisel_ir::{
    AtomicOrdering, Bank, Class, Feature, Flags, Intrinsic, List, Name, Opcode, OperandKind,
    PhysReg, Predicate, Properties, RegFlags, Signature, Standard, SubReg, TargetFlags, Type,
};

macro_rules! numbers {
    ($($ty:ty),*) => {$(
        impl Field for $ty {
            fn write(&self, out: &mut Writer) {
                out.number((*self).into());
            }

            #[inline(never)]
            fn read(input: &mut Reader<'_>) -> Self {
                input.number().try_into().unwrap_or_else(|_| input.out_of_range("a number") as _)
            }

            fn is_default(&self) -> bool {
                *self == 0
            }
        }
    )*};
}

numbers!(u8, u32, u64);

/// Zigzag, so that small negative numbers are short.
impl Field for i64 {
    fn write(&self, out: &mut Writer) {
        out.number((self << 1 ^ self >> 63) as u64);
    }

    #[inline(never)]
    fn read(input: &mut Reader<'_>) -> Self {
        let number = input.number();
        (number >> 1) as i64 ^ -(number as i64 & 1)
    }
}

/// Values that are stored as their place in a list.
macro_rules! choices {
    ($($ty:ty = $all:expr;)*) => {$(
        impl Field for $ty {
            fn write(&self, out: &mut Writer) {
                out.number($all.iter().take_while(|other| *other != self).count() as u64);
            }

            #[inline(never)]
            fn read(input: &mut Reader<'_>) -> Self {
                $all[input.index(concat!("a ", stringify!($ty)), $all.len())]
            }
        }
    )*};
}

choices! {
    bool = [false, true];
    Unary = Unary::ALL;
    Binary = Binary::ALL;
    Fact = Fact::ALL;
    Arithmetic = Arithmetic::ALL;
    OfTypes = OfTypes::ALL;
    Question = Question::ALL;
    Form = [Form::Imm, Form::Int, Form::Float, Form::Predicate, Form::Mask];
    Predicate = Predicate::ALL;
    Change = Change::ALL;
    HookKind = [HookKind::Predicate, HookKind::Complex, HookKind::Renderer, HookKind::Action];
    Param = [Param::Inst, Param::Operand, Param::Int, Param::Type];
    OperandKind = [OperandKind::Any, OperandKind::Register, OperandKind::Immediate];
}

impl Field for Booleans {
    fn write(&self, out: &mut Writer) {
        (*self == Booleans::ZeroOrAllOnes).write(out);
    }

    fn read(input: &mut Reader<'_>) -> Booleans {
        if bool::read(input) { Booleans::ZeroOrAllOnes } else { Booleans::ZeroOrOne }
    }

    fn is_default(&self) -> bool {
        *self == Booleans::Undefined
    }
}

crate::sources::fields! {
    HookDecl { name, kind, params, results, digest }
}

macro_rules! flag_sets {
    ($($ty:ident),*) => {$(
        impl Field for $ty {
            fn write(&self, out: &mut Writer) {
                out.number(self.bits().into());
            }

            #[inline(never)]
            fn read(input: &mut Reader<'_>) -> Self {
                $ty::from_bits_retain(input.index("a set of flags", $ty::ALL.bits() as usize + 1) as _)
            }

            fn show(&self, _: &Contents, f: &mut Formatter<'_>) -> fmt::Result {
                match $ty::ALL.without(*self) {
                    $ty::NONE => f.write_str("all"),
                    rest if rest.bits().count_ones() < self.bits().count_ones() => write!(f, "all-{rest:?}"),
                    _ => write!(f, "{self:?}"),
                }
            }

            fn is_default(&self) -> bool {
                self.is_empty()
            }
        }
    )*};
}

flag_sets!(ArgFlags, Flags, RegFlags, Properties);

/// Ids, each with its bound, its name in listings and whether 0 means none.
macro_rules! bounded {
    ($($ty:ident $what:literal, |$input:ident| $bound:expr, |$table:ident, $id:ident| $name:expr, $optional:literal;)*) => {$(
        impl Field for $ty {
            fn write(&self, out: &mut Writer) {
                out.number(self.0.into());
            }

            #[inline(never)]
            fn read($input: &mut Reader<'_>) -> Self {
                $ty($input.index($what, $bound) as _)
            }

            fn show(&self, $table: &Contents, f: &mut Formatter<'_>) -> fmt::Result {
                let $id = *self;
                f.write_str($name.unwrap_or("none"))
            }

            fn is_default(&self) -> bool {
                $optional && self.0 == 0
            }
        }
    )*};
}

bounded! {
    Class "a register class", |r| r.counts.classes, |t, id| t.target.class_name(id), false;
    Bank "a register bank", |r| r.counts.banks, |t, id| t.target.bank_name(id), false;
    Feature "a feature", |r| r.counts.features, |t, id| t.target.feature_name(id), false;
    PhysReg "a physical register", |r| r.counts.regs + 1, |t, id| t.target.reg_name(id), false;
    SubReg "a sub-register index", |r| r.counts.sub_regs + 1, |t, id| t.target.sub_reg_name(id), true;
    TargetFlags "a target flag", |r| r.counts.target_flags + 1, |t, id| t.target.target_flags_text(id), false;
    HookId "a hook", |r| r.hooks, |t, id| t.hooks.get(id.0 as usize).map(|hook| &*hook.name), false;
    ExprId "an expression", |r| r.exprs, |t, id| t.exprs.get(id.0 as usize).map(|expr| &*expr.name), false;
}

/// One more than the number, so that [`OPCODE_OF_RULE`] takes a byte.
impl Field for Opcode {
    fn write(&self, out: &mut Writer) {
        out.number(self.0.wrapping_add(1).into());
    }

    #[inline(never)]
    fn read(input: &mut Reader<'_>) -> Self {
        let number = input.wide_number().try_into();
        let opcode = Opcode(
            number.unwrap_or_else(|_| input.out_of_range("an opcode") as u16).wrapping_sub(1),
        );
        let own = opcode.index().wrapping_sub(Opcode::FIRST_TARGET.index());
        let of_rule = opcode == OPCODE_OF_RULE && input.temps.is_some();
        if own >= input.counts.instrs && Standard::of(opcode).is_none() && !of_rule {
            input.out_of_range("an opcode");
        }
        opcode
    }

    fn show(&self, table: &Contents, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(table.target.opcode_name(*self).unwrap_or("none"))
    }
}

impl Field for Intrinsic {
    fn write(&self, out: &mut Writer) {
        // One that the description lacks is out of range, and loading says so.
        out.number(out.intrinsics.get(self).copied().unwrap_or(u64::MAX));
    }

    #[inline(never)]
    fn read(input: &mut Reader<'_>) -> Self {
        let at = input.index("an intrinsic", input.intrinsics.len());
        input.intrinsics.get(at).map_or(Intrinsic(0), |name| Intrinsic::named(name))
    }

    fn show(&self, table: &Contents, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(table.target.intrinsic_name(*self).unwrap_or("none"))
    }
}

/// Values that are stored once, and then by number.
macro_rules! repeated {
    ($($ty:ty, $seen:ident $(in $pool:ident)?, |$value:ident, $out:ident| $write:expr, |$input:ident| $read:expr;)*) => {$(
        impl Field for $ty {
            fn write(&self, $out: &mut Writer) {
                let number = $out.$seen.number(Clone::clone(self));
                $out.number(number);
                if number == 0 {
                    $($out.start_value(Pool::$pool);)?
                    let $value = self;
                    $write;
                }
            }

            #[inline(never)]
            fn read($input: &mut Reader<'_>) -> Self {
                #[inline(never)]
                fn read($input: &mut Reader<'_>) -> $ty {
                    $read
                }
                /// Most values are earlier ones, and this keeps their path short.
                #[inline(never)]
                fn read_new($input: &mut Reader<'_>) -> $ty {
                    let value = read($input);
                    $input.$seen.push(Clone::clone(&value));
                    value
                }
                $(if let Some(index) = $input.indexed() {
                    return $input.read_indexed((index, Pool::$pool), read);
                })?
                match $input.earlier($input.$seen.len()) {
                    Some(at) => Clone::clone(&$input.$seen[at]),
                    None => read_new($input),
                }
            }
        }
    )*};
}

repeated! {
    Type, types in Types, |ty, out| ty.key().write(out),
        |input| Type::from_key(Field::read(input)).unwrap_or_else(|| {
            input.fail(Fault::Unknown("type"));
            Type::NONE
        });
    Arc<str>, texts in Texts, |text, out| out.text(text), |input| input.text().into();
    Arc<Signature>, signatures, |signature, out| Signature::write(signature, out),
        |input| Signature::read(input).into();
    Arc<[OperandKind]>, operand_kinds, |kinds, out| out.list(kinds),
        |input| (0..input.length()).map(|_| OperandKind::read(input)).collect();
}

#[inline]
fn recorded(input: &mut Reader<'_>, what: &'static str, number: u8, count: u16) -> u8 {
    if u16::from(number) >= count {
        input.fail(Fault::UsedEarly(what));
    }
    number
}

impl Field for Slot {
    fn write(&self, out: &mut Writer) {
        out.byte(self.0);
    }

    #[inline(never)]
    fn read(input: &mut Reader<'_>) -> Self {
        let slot = input.byte();
        Slot(recorded(input, "an instruction", slot, input.scope.slots))
    }

    fn show(&self, _: &Contents, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "i{}", self.0)
    }
}

/// Two nibbles where they suffice; otherwise this byte, and then two more.
const LONG_PLACE: u8 = 0xff;

impl Field for Place {
    fn write(&self, out: &mut Writer) {
        if self.inst.0 < 15 && self.operand < 16 {
            out.byte(self.inst.0 << 4 | self.operand);
        } else {
            out.bytes.extend([LONG_PLACE, self.inst.0, self.operand]);
        }
    }

    #[inline(never)]
    fn read(input: &mut Reader<'_>) -> Self {
        let (slot, operand) = match input.byte() {
            LONG_PLACE => (input.byte(), input.byte()),
            both => (both >> 4, both & 15),
        };
        Slot(recorded(input, "an instruction", slot, input.scope.slots)).operand(operand)
    }

    fn show(&self, _: &Contents, f: &mut Formatter<'_>) -> fmt::Result {
        match self.operand {
            Place::LAST => write!(f, "i{}.last", self.inst.0),
            operand => write!(f, "i{}.{operand}", self.inst.0),
        }
    }

    fn visit_parts(&mut self, visit: &mut dyn FnMut(&mut dyn Any)) {
        visit(&mut self.inst);
    }
}

impl Field for ComplexSlot {
    fn write(&self, out: &mut Writer) {
        out.byte(self.0);
    }

    #[inline(never)]
    fn read(input: &mut Reader<'_>) -> Self {
        let slot = input.byte();
        ComplexSlot(recorded(input, "a complex pattern", slot, input.scope.complexes))
    }

    fn show(&self, _: &Contents, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "c{}", self.0)
    }
}

impl Field for Temp {
    fn write(&self, out: &mut Writer) {
        out.number(self.0.into());
    }

    #[inline(never)]
    fn read(input: &mut Reader<'_>) -> Self {
        let temp = input.number();
        if temp >= input.temps.unwrap_or(0).into() {
            input.fail(Fault::UsedEarly("a temporary"));
        }
        Temp(temp as u16)
    }

    fn show(&self, _: &Contents, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "t{}", self.0)
    }
}

impl Field for MadeType {
    fn write(&self, out: &mut Writer) {
        out.number(self.0.into());
    }

    fn read(input: &mut Reader<'_>) -> Self {
        MadeType(input.index("a computed type", input.made_types.into()) as u16)
    }

    fn show(&self, _: &Contents, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "y{}", self.0)
    }
}

impl Field for Orderings {
    fn write(&self, out: &mut Writer) {
        out.byte(self.0);
    }

    #[inline(never)]
    fn read(input: &mut Reader<'_>) -> Self {
        Orderings(input.byte())
    }

    fn show(&self, _: &Contents, f: &mut Formatter<'_>) -> fmt::Result {
        let members = AtomicOrdering::ALL.iter().filter(|&&ordering| self.contains(ordering));
        f.write_str(&members.map(|ordering| ordering.text()).collect::<Vec<_>>().join("|"))
    }
}

macro_rules! lists {
    ($([$($generics:tt)*] $ty:ty, |$input:ident, $length:ident| $read:expr;)*) => {$(
        impl<$($generics)*> Field for $ty {
            fn write(&self, out: &mut Writer) {
                out.list(self);
            }

            #[inline(never)]
            fn read($input: &mut Reader<'_>) -> Self {
                if $input.skip_zero() {
                    return Self::default();
                }
                let $length = $input.length();
                $read
            }

            fn show(&self, table: &Contents, f: &mut Formatter<'_>) -> fmt::Result {
                for (at, item) in self.iter().enumerate() {
                    f.write_str(if at == 0 { "[" } else { ", " })?;
                    item.show(table, f)?;
                }
                f.write_str(if self.is_empty() { "[]" } else { "]" })
            }

            fn is_default(&self) -> bool {
                self.is_empty()
            }

            fn visit_parts(&mut self, visit: &mut dyn FnMut(&mut dyn Any)) {
                self.iter_mut().for_each(|item| item.visit(visit));
            }
        }
    )*};
}

lists! {
    [T: Field] Vec<T>, |input, length| input.items(length);
    [T: Field + Copy, const N: usize] List<T, N>, |input, length| read_list(input, length);
}

#[inline]
fn read_list<T: Field + Copy, const N: usize>(input: &mut Reader<'_>, length: usize) -> List<T, N> {
    if !(1..=N).contains(&length) {
        return List::from_vec(input.items(length));
    }
    let mut items = [T::read(input); N];
    items[1..length].fill_with(|| T::read(input));
    List::from_buf_and_len(items, length)
}

impl Field for Name {
    fn write(&self, out: &mut Writer) {
        out.text(self);
    }

    #[inline(never)]
    fn read(input: &mut Reader<'_>) -> Self {
        let Some(file) = input.static_file else { return input.text().into() };
        let run = input.run();
        Name::new_static(input.as_text(input.place_in(file, run)))
    }
}

impl<T: Field> Field for Option<T> {
    fn write(&self, out: &mut Writer) {
        out.list(self.as_slice());
    }

    #[inline]
    fn read(input: &mut Reader<'_>) -> Self {
        (!input.skip_zero() && bool::read(input)).then(|| T::read(input))
    }

    fn show(&self, table: &Contents, f: &mut Formatter<'_>) -> fmt::Result {
        self.iter().try_for_each(|value| value.show(table, f))
    }

    fn is_default(&self) -> bool {
        self.is_none()
    }

    fn visit_parts(&mut self, visit: &mut dyn FnMut(&mut dyn Any)) {
        self.iter_mut().for_each(|value| value.visit(visit));
    }
}

impl<A: Field, B: Field> Field for (A, B) {
    fn write(&self, out: &mut Writer) {
        self.0.write(out);
        self.1.write(out);
    }

    #[inline(never)]
    fn read(input: &mut Reader<'_>) -> Self {
        (A::read(input), B::read(input))
    }

    fn visit_parts(&mut self, visit: &mut dyn FnMut(&mut dyn Any)) {
        self.0.visit(visit);
        self.1.visit(visit);
    }
}

impl Expr {
    pub(crate) fn write_nodes(&self, out: &mut Writer) {
        out.number(self.nodes.len() as u64);
        for node in &self.nodes {
            match *node {
                Node::Const(value) => (0_u8, value).write(out),
                Node::Arg(arg) => (1_u8, arg).write(out),
                Node::Width(arg) => (2_u8, arg).write(out),
                Node::Feature(feature) => (3_u8, feature).write(out),
                Node::Undefined => out.byte(4),
                Node::Unary(op, a) => (5_u8, (op, a)).write(out),
                Node::Binary(op, a, b) => (6_u8, (op, (a, b))).write(out),
                Node::Select(test, yes, no) => (7_u8, (test, (yes, no))).write(out),
            }
        }
    }

    pub(crate) fn read_nodes(input: &mut Reader<'_>) -> Vec<Node> {
        let count = input.count("nodes in an expression", Expr::MAX_NODES);
        list_of(count, |at| read_node(input, at))
    }
}

fn read_node(input: &mut Reader<'_>, at: usize) -> Node {
    let earlier = |input: &mut Reader<'_>| input.index("an expression's node", at) as u8;
    match input.byte() {
        0 => Node::Const(Field::read(input)),
        1 => Node::Arg(Field::read(input)),
        2 => Node::Width(Field::read(input)),
        3 => Node::Feature(Field::read(input)),
        4 => Node::Undefined,
        5 => Node::Unary(Field::read(input), earlier(input)),
        6 => Node::Binary(Field::read(input), earlier(input), earlier(input)),
        7 => Node::Select(earlier(input), earlier(input), earlier(input)),
        _ => {
            input.fail(Fault::Unknown("expression node"));
            Node::Undefined
        }
    }
}
