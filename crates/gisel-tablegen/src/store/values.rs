//! Interned values: equal values have equal ids.

use std::fmt::Write;
use std::hash::{BuildHasher, Hasher};

use hashbrown::HashTable;
use rustc_hash::{FxBuildHasher, FxHasher};

use super::{Op, RecordId, TypeId};
use crate::dialect::Dialect;
use crate::error::Result;
use crate::limits::within;

/// A value. The top bit is set unless it is concrete, so most fields are skipped without a load.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct ValueId(u32);

/// A name: the id of its plain string.
pub(crate) type Symbol = ValueId;

const OPEN: u32 = 1 << 31;
const SMALL_INTS: std::ops::Range<i64> = -128..1024;

impl ValueId {
    /// `?`. It also stands for a dag's missing names.
    pub(crate) const UNSET: Self = Self(0);

    pub(crate) const fn bit(set: bool) -> Self {
        Self(1 + set as u32)
    }

    pub(crate) fn as_bit(self) -> Option<bool> {
        matches!(self.0, 1 | 2).then_some(self.0 == 2)
    }

    /// Whether it holds no variable and no operator.
    pub(crate) fn is_concrete(self) -> bool {
        self.0 & OPEN == 0
    }

    fn index(self) -> usize {
        (self.0 & !OPEN) as usize
    }
}

/// A summary of the variables in a value: one bit for each, shared between names. Resolving skips
/// a value whose summary does not meet that of the bindings.
pub(crate) type Vars = u64;

/// Set for values that may change in a record's last resolution although they hold no variable.
const LATE: Vars = 1 << 63;

/// What a variable stands for. Each role has its own bits in [`Vars`], so that binding template
/// arguments never walks into values that only mention fields.
#[derive(Clone, Copy)]
pub(crate) enum Role {
    Param,
    Iterator,
    Field,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Unset,
    Bit,
    Int,
    String,
    Code,
    /// Operands: the bits, lowest first.
    Bits,
    List,
    /// Operands: pairs of a value and its name, the operator first.
    Dag,
    /// `extra`: the record.
    Def,
    /// Operand: the name.
    Var,
    /// Operand: the value. `extra`: the bit.
    VarBit,
    /// Operands: the record and the field's name.
    Field,
    /// The name of an anonymous record, which may yet be renumbered. `extra`: the number.
    AnonymousName,
    /// `Class<…>`. Operands: pairs of a position or name and a value. `extra`: its first place.
    Instance,
    /// `extra`: the type that `!isa` and `!exists` test for.
    Op(Op),
}

#[derive(Clone, Copy)]
pub(crate) struct Node {
    pub(crate) vars: Vars,
    pub(crate) ty: TypeId,
    /// For a string that names a variable: one more than its bit in [`Vars`].
    pub(crate) extra: u32,
    /// The range of operands or of text, or the halves of an integer.
    start: u32,
    len: u32,
    /// Its parts, a shared one counted each time; a string counts one for every 16 bytes.
    pub(crate) size: u32,
    depth: u16,
    pub(crate) kind: Kind,
}

impl Node {
    fn leaf(kind: Kind, ty: TypeId, start: u32, len: u32) -> Self {
        Self { vars: 0, ty, extra: 0, start, len, size: 1, depth: 0, kind }
    }

    fn int(value: i64) -> Self {
        Self::leaf(Kind::Int, TypeId::INT, value as u32, (value >> 32) as u32)
    }

    pub(crate) fn range(&self) -> std::ops::Range<usize> {
        self.start as usize..self.start as usize + self.len as usize
    }
}

/// A hash set of ids that keeps each one's hash, so that growing it touches no node.
#[derive(Default)]
struct Index(HashTable<(u32, ValueId)>);

impl Index {
    fn spread(hash: u32) -> u64 {
        u64::from(hash) << 32 | u64::from(hash)
    }

    fn find(&self, hash: u32, mut matches: impl FnMut(ValueId) -> bool) -> Option<ValueId> {
        self.0.find(Self::spread(hash), |&(h, id)| h == hash && matches(id)).map(|entry| entry.1)
    }

    fn insert(&mut self, hash: u32, id: ValueId) {
        self.0.insert_unique(Self::spread(hash), (hash, id), |entry| Self::spread(entry.0));
    }
}

pub(crate) struct Values {
    nodes: Vec<Node>,
    operands: Vec<ValueId>,
    text: String,
    strings: Index,
    others: Index,
    next_var: [u32; 3],
    /// Steps spent on interning, which count towards `MAX_STEPS`.
    pub(crate) work: usize,
    pub(crate) dialect: Dialect,
}

impl Default for Values {
    fn default() -> Self {
        let bit = Node::leaf(Kind::Bit, TypeId::BIT, 0, 0);
        let mut nodes = vec![Node::leaf(Kind::Unset, TypeId::NONE, 0, 0), bit, bit];
        nodes.extend(SMALL_INTS.map(Node::int));
        Self {
            nodes,
            operands: Vec::new(),
            text: String::new(),
            strings: Index::default(),
            others: Index::default(),
            next_var: [0; 3],
            work: 0,
            dialect: Dialect::default(),
        }
    }
}

impl Values {
    pub(crate) fn node(&self, id: ValueId) -> &Node {
        &self.nodes[id.index()]
    }

    pub(crate) fn kind(&self, id: ValueId) -> Kind {
        self.node(id).kind
    }

    pub(crate) fn ty(&self, id: ValueId) -> TypeId {
        self.node(id).ty
    }

    /// The operands of a value that is not an integer or a string.
    pub(crate) fn operands(&self, id: ValueId) -> &[ValueId] {
        &self.operands[self.node(id).range()]
    }

    /// The operand at a position within some node's `range`.
    pub(crate) fn operand_at(&self, position: usize) -> ValueId {
        self.operands[position]
    }

    pub(crate) fn operands_if(&self, id: ValueId, kind: Kind) -> Option<&[ValueId]> {
        let node = self.node(id);
        (node.kind == kind).then(|| &self.operands[node.range()])
    }

    pub(crate) fn as_str(&self, id: ValueId) -> Option<&str> {
        let node = self.node(id);
        matches!(node.kind, Kind::String | Kind::Code).then(|| &self.text[node.range()])
    }

    pub(crate) fn name(&self, symbol: Symbol) -> &str {
        self.as_str(symbol).unwrap_or_default()
    }

    pub(crate) fn as_def(&self, id: ValueId) -> Option<RecordId> {
        let node = self.node(id);
        (node.kind == Kind::Def).then_some(RecordId(node.extra))
    }

    /// The value of an `int`, and of nothing else.
    pub(crate) fn as_int(&self, id: ValueId) -> Option<i64> {
        let node = self.node(id);
        (node.kind == Kind::Int).then(|| i64::from(node.len) << 32 | i64::from(node.start))
    }

    /// The value of an `int`, a `bit`, or `bits` that are all known.
    pub(crate) fn to_int(&self, id: ValueId) -> Option<i64> {
        if !id.is_concrete() {
            return None;
        }
        match self.kind(id) {
            Kind::Int => self.as_int(id),
            Kind::Bit => id.as_bit().map(i64::from),
            Kind::Bits => self.operands(id).iter().zip(0..).try_fold(0, |sum, (bit, at)| {
                Some(sum | i64::from(bit.as_bit()?).wrapping_shl(at))
            }),
            _ => None,
        }
    }

    /// The result of `!and` or `!or`, if its left operand alone decides it.
    #[inline]
    pub(crate) fn short_circuit(&self, op: Op, left: ValueId) -> Option<i64> {
        let decisive = match op {
            Op::And => 0,
            Op::Or => -1,
            _ => return None,
        };
        self.to_int(left).filter(|&left| left == decisive && self.dialect.short_circuits())
    }

    pub(crate) fn int(&mut self, value: i64) -> ValueId {
        if SMALL_INTS.contains(&value) {
            return ValueId((value - SMALL_INTS.start) as u32 + 3);
        }
        self.work += 8;
        let hash = FxBuildHasher.hash_one(value) as u32;
        self.others.find(hash, |id| self.as_int(id) == Some(value)).unwrap_or_else(|| {
            let id = self.push(Node::int(value), true);
            self.others.insert(hash, id);
            id
        })
    }

    fn find_text(&self, text: &str, kind: Kind) -> (u32, Option<ValueId>) {
        let mut hasher = FxHasher::default();
        hasher.write(text.as_bytes());
        let hash = hasher.finish() as u32;
        let found = self.strings.find(hash, |id| {
            let node = self.node(id);
            node.kind == kind && &self.text.as_bytes()[node.range()] == text.as_bytes()
        });
        (hash, found)
    }

    pub(crate) fn find_symbol(&self, text: &str) -> Option<Symbol> {
        self.find_text(text, Kind::String).1
    }

    pub(crate) fn string(&mut self, text: &str) -> Result<ValueId> {
        self.text(text, Kind::String)
    }

    /// Interns text as a string or as code.
    pub(crate) fn text(&mut self, text: &str, kind: Kind) -> Result<ValueId> {
        let start = self.text.len();
        self.text.push_str(text);
        self.intern_tail(start, kind)
    }

    /// Interns `prefix` followed by a number in decimal.
    pub(crate) fn numbered(&mut self, prefix: &str, number: i64) -> Result<ValueId> {
        let start = self.text.len();
        self.text.push_str(prefix);
        write!(self.text, "{number}").expect("a string takes any text");
        self.intern_tail(start, Kind::String)
    }

    /// Joins two strings, if both are known. The result is code if either is.
    pub(crate) fn concatenate(&mut self, a: ValueId, b: ValueId) -> Result<Option<ValueId>> {
        let (left, right) = (*self.node(a), *self.node(b));
        let kind = match (left.kind, right.kind) {
            (Kind::String, Kind::String) => Kind::String,
            (Kind::String | Kind::Code, Kind::String | Kind::Code) => Kind::Code,
            _ => return Ok(None),
        };
        let start = self.text.len();
        self.text.extend_from_within(left.range());
        self.text.extend_from_within(right.range());
        self.intern_tail(start, kind).map(Some)
    }

    /// Interns the text from `start` on, which is taken back if it is known already.
    fn intern_tail(&mut self, start: usize, kind: Kind) -> Result<ValueId> {
        let len = self.text.len() - start;
        self.work += len / 8;
        let (hash, found) = self.find_text(&self.text[start..], kind);
        if let Some(id) = found {
            self.text.truncate(start);
            return Ok(id);
        }
        within!(len, MAX_STRING_BYTES, "string too long");
        within!(self.bytes(), MAX_STORE_BYTES, "too many values");
        let mut node = Node::leaf(kind, TypeId::STRING, start as u32, len as u32);
        node.size += node.len / 16;
        let id = self.push(node, true);
        self.strings.insert(hash, id);
        Ok(id)
    }

    /// Makes the one value that stands for `record`.
    pub(crate) fn def(&mut self, record: RecordId, ty: TypeId) -> ValueId {
        self.push(Node { extra: record.0, ..Node::leaf(Kind::Def, ty, 0, 0) }, true)
    }

    pub(crate) fn anonymous_name(&mut self, number: u32) -> ValueId {
        let leaf = Node::leaf(Kind::AnonymousName, TypeId::STRING, 0, 0);
        self.push(Node { vars: LATE, extra: number, ..leaf }, false)
    }

    /// Gives `name` its bit in [`Vars`], if it has none.
    pub(crate) fn declare(&mut self, name: Symbol, role: Role) {
        let (first, count) = match role {
            Role::Param => (0, 46),
            Role::Iterator => (46, 15),
            Role::Field => (61, 2),
        };
        let node = &mut self.nodes[name.index()];
        if node.extra == 0 {
            let next = &mut self.next_var[role as usize];
            node.extra = 1 + first + *next;
            *next = (*next + 1) % count;
        }
    }

    /// The bit of a declared name.
    pub(crate) fn var_bit(&self, name: Symbol) -> Vars {
        (1 << self.node(name).extra) >> 1
    }

    pub(crate) fn var(&mut self, name: Symbol, ty: TypeId, role: Role) -> Result<ValueId> {
        self.declare(name, role);
        self.compound(Kind::Var, ty, 0, &[name])
    }

    /// Interns a value that has operands.
    pub(crate) fn compound(
        &mut self,
        kind: Kind,
        ty: TypeId,
        extra: u32,
        operands: &[ValueId],
    ) -> Result<ValueId> {
        // An instance is the same wherever it is written.
        let identity = if kind == Kind::Instance { 0 } else { extra };
        let mut hasher = FxHasher::default();
        hasher.write_u64(u64::from(ty.0) << 32 | u64::from(identity));
        hasher.write_u8(if let Kind::Op(op) = kind { op as u8 } else { u8::MAX });
        let (pairs, odd) = operands.as_chunks::<2>();
        pairs.iter().for_each(|[a, b]| hasher.write_u64(u64::from(a.0) << 32 | u64::from(b.0)));
        odd.iter().for_each(|last| hasher.write_u32(last.0));
        let hash = hasher.finish() as u32;
        self.work += operands.len();
        let found = self.others.find(hash, |id| {
            let node = self.node(id);
            (node.kind == kind && node.ty == ty && (node.extra == extra || kind == Kind::Instance))
                && self.operands[node.range()] == *operands
        });
        match found {
            Some(id) => Ok(id),
            None => {
                let id = self.add_compound(kind, ty, extra, operands)?;
                self.others.insert(hash, id);
                Ok(id)
            }
        }
    }

    #[inline(never)]
    fn add_compound(
        &mut self,
        kind: Kind,
        ty: TypeId,
        extra: u32,
        operands: &[ValueId],
    ) -> Result<ValueId> {
        let mut vars = match kind {
            Kind::Var => self.var_bit(operands[0]),
            Kind::Op(Op::Cast | Op::Exists | Op::Instances) => LATE,
            // These fold at their next resolution, whatever it binds.
            Kind::Op(op) if self.short_circuit(op, operands[0]).is_some() => Vars::MAX,
            _ => 0,
        };
        let mut concrete = matches!(kind, Kind::Bits | Kind::List | Kind::Dag);
        let (mut depth, mut size) = (0, 1_usize);
        for &operand in operands {
            let node = self.node(operand);
            vars |= node.vars;
            depth = depth.max(node.depth);
            size = size.saturating_add(node.size as usize);
            concrete &= operand.is_concrete();
        }
        let length = if kind == Kind::Dag { operands.len() / 2 - 1 } else { operands.len() };
        within!(length, MAX_LIST_LENGTH, "list too long");
        within!(usize::from(depth) + 1, MAX_VALUE_DEPTH, "value nested too deeply");
        within!(size, MAX_EXPRESSION_SIZE, "expression too large");
        if concrete {
            within!(size, MAX_VALUE_SIZE, "value too large");
        }
        within!(self.bytes(), MAX_STORE_BYTES, "too many values");
        let (start, len) = (self.operands.len() as u32, operands.len() as u32);
        self.operands.extend_from_slice(operands);
        let node = Node { vars, ty, extra, start, len, size: size as u32, depth: depth + 1, kind };
        Ok(self.push(node, concrete))
    }

    fn push(&mut self, node: Node, concrete: bool) -> ValueId {
        self.nodes.push(node);
        ValueId((self.nodes.len() as u32 - 1) | if concrete { 0 } else { OPEN })
    }

    pub(crate) fn bytes(&self) -> usize {
        let indices = self.strings.0.allocation_size() + self.others.0.allocation_size();
        indices + size_of_val(&self.nodes[..]) + size_of_val(&self.operands[..]) + self.text.len()
    }

    /// Frees what only building new values needs.
    pub(crate) fn freeze(&mut self) {
        self.others = Index::default();
        self.nodes.shrink_to_fit();
        self.operands.shrink_to_fit();
        self.text.shrink_to_fit();
    }
}
