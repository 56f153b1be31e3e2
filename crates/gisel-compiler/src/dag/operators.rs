//! What each def means in a pattern.

use super::failure::{Result, malformed};
use crate::model::{Instr, IntrinsicInfo, Model, flag};
use gisel_ir::{Opcode, PhysReg, Properties, Standard, SubReg};
use gisel_tablegen::{Error, Record, Value};
use rustc_hash::FxHashMap;
use std::rc::Rc;

#[derive(Clone)]
pub(super) enum Op<'a> {
    Int(i64),
    /// `$x`, `node:$x` or `srcvalue`.
    Any,
    /// A `RegisterClass` or `RegisterOperand`.
    Class,
    /// A physical register, or `zero_reg`.
    Register(PhysReg),
    /// `undef_tied_input`.
    Undefined,
    /// `i32:$x`, a value of that type.
    Typed,
    /// A value type with no name, as in `sext_inreg`.
    TypeOperand,
    CondCode,
    SubReg(SubReg),
    /// `immAllOnesV` or `immAllZerosV`.
    Splat(i64),
    /// An `Operand` or a `PointerLikeRegClass`.
    Operand,
    /// A `ComplexPattern` that yields this many operands, with this complexity.
    Complex {
        count: usize,
        complexity: i64,
    },
    Node(Rc<SdNode<'a>>),
    Intrinsic(Rc<IntrinsicInfo<'a>>),
    Instr(&'a Instr<'a>),
    Transform,
    /// A `PatFrags`. None is left in a tree.
    Fragment,
    /// `null_frag`. None is left in a tree.
    Nothing,
}

impl Op<'_> {
    pub(super) fn results(&self) -> usize {
        match self {
            Op::Node(node) => node.results,
            Op::Intrinsic(intrinsic) => intrinsic.results.len(),
            Op::Instr(instr) => instr.operands.defs.max(1),
            _ => 1,
        }
    }

    pub(super) fn role(&self) -> Option<Role> {
        if let Op::Node(node) = self { Some(node.role) } else { None }
    }

    /// Whether it stands for an instruction of the source.
    pub(super) fn is_instruction(&self) -> bool {
        matches!(self, Op::Intrinsic(_)) || self.role().is_some_and(|role| !role.is_operand())
    }

    pub(super) fn is_commutative(&self) -> bool {
        match self {
            Op::Node(node) => node.commutative,
            Op::Intrinsic(intrinsic) => intrinsic.properties.contains(Properties::COMMUTATIVE),
            _ => false,
        }
    }

    /// What an instruction that stands in for it may do.
    pub(super) fn effects(&self) -> Properties {
        match self {
            Op::Node(node) => node.effects,
            Op::Intrinsic(intrinsic) => intrinsic.properties & Properties::UNKNOWN,
            _ => Properties::NONE,
        }
    }
}

/// The nodes that the importer knows by name.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    /// `imm`.
    Constant,
    /// `fpimm`.
    FloatConstant,
    /// `timm`.
    Immediate,
    /// `bb`.
    Block,
    /// `cond`.
    Predicate,
    Bitcast,
    Other,
}

impl Role {
    fn is_operand(self) -> bool {
        matches!(self, Role::Immediate | Role::Block | Role::Predicate)
    }
}

/// An `SDNode`.
pub(super) struct SdNode<'a> {
    pub role: Role,
    pub results: usize,
    /// `None` for any number.
    pub operands: Option<usize>,
    /// Each with the result or operand that it is about.
    pub constraints: Vec<(usize, Constraint<'a>)>,
    pub commutative: bool,
    pub associative: bool,
    pub effects: Properties,
    pub equivalent: Option<Equivalent>,
}

#[derive(Clone, Copy)]
pub(super) enum Constraint<'a> {
    Is(Record<'a>),
    HasElement(Record<'a>),
    Pointer,
    Integer,
    Float,
    Vector,
    SameAs(usize),
    /// The operand names a type, which is smaller than that of the other.
    NamesSmaller(usize),
    Related(Relation, usize),
}

#[derive(Clone, Copy)]
pub(super) enum Relation {
    SmallerThan,
    ElementOf,
    SubVectorOf,
    SameLanes,
    SameSize,
}

/// A `GINodeEquiv`.
pub(super) struct Equivalent {
    pub opcode: Opcode,
    pub if_sign_extend: Option<Opcode>,
    pub if_zero_extend: Option<Opcode>,
    pub if_float: Option<Opcode>,
    /// The opcode for a load that extends a float, or a store that truncates one.
    pub if_float_is_resized: Option<Opcode>,
    /// Whether the access must be atomic, or must not be.
    pub atomic: Option<bool>,
}

/// Reads each def once.
pub(super) struct Operators<'a> {
    model: &'a Model<'a>,
    equivalents: FxHashMap<Record<'a>, Record<'a>>,
    known: FxHashMap<Record<'a>, Op<'a>>,
}

impl<'a> Operators<'a> {
    pub(super) fn new(model: &'a Model<'a>) -> Result<Self, Error> {
        let equivalents = equivalents(model, "GINodeEquiv", "Node")?;
        Ok(Operators { model, equivalents, known: FxHashMap::default() })
    }

    pub(super) fn of(&mut self, def: Record<'a>) -> Result<Op<'a>> {
        if let Some(op) = self.known.get(&def) {
            return Ok(op.clone());
        }
        let op = self.read(def)?;
        self.known.insert(def, op.clone());
        Ok(op)
    }

    fn read(&self, def: Record<'a>) -> Result<Op<'a>> {
        let Model { instrs, classes, registers, types, .. } = self.model;
        Ok(if let Some(instr) = instrs.of(def) {
            Op::Instr(instr)
        } else if def.is_a("PatFrags") {
            Op::Fragment
        } else if def.is_a("SDNode") {
            Op::Node(Rc::new(self.node(def)?))
        } else if def.is_a("Intrinsic") {
            Op::Intrinsic(Rc::new(IntrinsicInfo::read(def)?))
        } else if def.is_a("ComplexPattern") {
            let (count, complexity) = complex_size(def)?;
            Op::Complex { count, complexity }
        } else if classes.by_mode(def).is_some() {
            Op::Class
        } else if types.of(def).is_some() {
            Op::Typed
        } else if let Some(reg) = registers.reg(def) {
            Op::Register(reg)
        } else if let Some(index) = registers.sub_reg(def) {
            Op::SubReg(index)
        } else if def.is_a("SDNodeXForm") {
            Op::Transform
        } else if def.is_a("CondCode") {
            Op::CondCode
        } else if def.is_a("DAGOperand") || def.is_a("PointerLikeRegClass") {
            Op::Operand
        } else {
            match def.name() {
                "node" | "srcvalue" => Op::Any,
                "zero_reg" => Op::Register(PhysReg::NONE),
                "undef_tied_input" => Op::Undefined,
                "immAllOnesV" => Op::Splat(-1),
                "immAllZerosV" => Op::Splat(0),
                "null_frag" => Op::Nothing,
                _ => return malformed(format!("`{def}` has no meaning in a pattern")),
            }
        })
    }

    fn node(&self, def: Record<'a>) -> Result<SdNode<'a>, Error> {
        let profile = def.def("TypeProfile")?;
        let results = small(profile, "NumResults")?;
        let operands = match profile.int("NumOperands")? {
            ..0 => None,
            _ => Some(small(profile, "NumOperands")?),
        };
        let constraints = profile.defs("Constraints")?.into_iter().map(constraint);
        let properties = def.defs("Properties")?;
        let has = |name: &str| properties.iter().any(|property| property.name() == name);
        let equivalent = self.equivalents.get(&def).map(|&def| self.equivalent(def)).transpose()?;

        let stated = [
            ("SDNPMayLoad", Properties::MAY_LOAD),
            ("SDNPMayStore", Properties::MAY_STORE),
            ("SDNPSideEffect", Properties::SIDE_EFFECTS),
        ];
        let standard = equivalent.as_ref().and_then(|equivalent| Standard::of(equivalent.opcode));
        let mut effects = standard.map_or(Properties::NONE, |standard| standard.properties);
        for (_, effect) in stated.into_iter().filter(|(name, _)| has(name)) {
            effects |= effect;
        }
        Ok(SdNode {
            role: match def.name() {
                "imm" => Role::Constant,
                "fpimm" => Role::FloatConstant,
                "timm" => Role::Immediate,
                "bb" => Role::Block,
                "cond" => Role::Predicate,
                "bitconvert" => Role::Bitcast,
                _ => Role::Other,
            },
            results,
            operands,
            constraints: constraints.collect::<Result<_, _>>()?,
            commutative: has("SDNPCommutative"),
            associative: has("SDNPAssociative"),
            effects: effects & Properties::UNKNOWN,
            equivalent,
        })
    }

    fn equivalent(&self, def: Record<'a>) -> Result<Equivalent, Error> {
        let opcode = |field| Some(self.model.instrs.of(def.get(field)?.as_def()?)?.opcode);
        Ok(Equivalent {
            opcode: opcode("I").ok_or_else(|| def.error("a `GINodeEquiv` needs an instruction"))?,
            if_sign_extend: opcode("IfSignExtend"),
            if_zero_extend: opcode("IfZeroExtend"),
            if_float: opcode("IfFloatingPoint"),
            if_float_is_resized: opcode("IfFPExtend").or(opcode("IfFPTrunc")),
            atomic: match (flag(def, "CheckMMOIsNonAtomic"), flag(def, "CheckMMOIsAtomic")) {
                (true, _) => Some(false),
                (_, atomic) => atomic.then_some(true),
            },
        })
    }
}

/// The defs of `class`, each under the def that its `field` names, or itself where that is unset.
pub(super) fn equivalents<'a>(
    model: &Model<'a>,
    class: &str,
    field: &str,
) -> Result<FxHashMap<Record<'a>, Record<'a>>, Error> {
    let defs = model.records.derived_from(class).into_iter();
    defs.map(|def| Ok((def.optional_def(field)?.unwrap_or(def), def))).collect()
}

/// How many operands a `ComplexPattern` yields, and its complexity.
pub(crate) fn complex_size(def: Record<'_>) -> Result<(usize, i64), Error> {
    let count = small(def, "NumOperands")?;
    Ok(match def.int("Complexity")? {
        -1 => (count, 3 * count as i64),
        complexity => (count, complexity),
    })
}

/// How many machine operands an `Operand` def stands for.
pub(super) fn parts(def: Record<'_>) -> usize {
    def.get("MIOperandInfo").and_then(Value::as_dag).map_or(1, |parts| parts.len().max(1))
}

fn small(def: Record<'_>, field: &str) -> Result<usize, Error> {
    let value = def.int(field)?;
    u8::try_from(value).map(usize::from).map_err(|_| {
        def.error(format!("`{field}` of `{def}` is {value}, and must be from 0 to 255"))
    })
}

fn constraint(def: Record<'_>) -> Result<(usize, Constraint<'_>), Error> {
    let other = || small(def, "OtherOperandNum");
    let related = |relation, field| small(def, field).map(|at| Constraint::Related(relation, at));
    let of_class = |class: Record<'_>| {
        Some(match class.name() {
            "SDTCisVT" => def.def("VT").map(Constraint::Is),
            "SDTCVecEltisVT" => def.def("VT").map(Constraint::HasElement),
            "SDTCisPtrTy" => Ok(Constraint::Pointer),
            "SDTCisInt" => Ok(Constraint::Integer),
            "SDTCisFP" => Ok(Constraint::Float),
            "SDTCisVec" => Ok(Constraint::Vector),
            "SDTCisSameAs" => other().map(Constraint::SameAs),
            "SDTCisVTSmallerThanOp" => other().map(Constraint::NamesSmaller),
            "SDTCisOpSmallerThanOp" => related(Relation::SmallerThan, "BigOperandNum"),
            "SDTCisEltOfVec" => related(Relation::ElementOf, "OtherOpNum"),
            "SDTCisSubVecOfVec" => related(Relation::SubVectorOf, "OtherOpNum"),
            "SDTCisSameNumEltsAs" => related(Relation::SameLanes, "OtherOperandNum"),
            "SDTCisSameSizeAs" => related(Relation::SameSize, "OtherOperandNum"),
            _ => return None,
        })
    };
    let unknown = || def.error(format!("`{def}` is not a known kind of type constraint"));
    let constraint = def.superclasses().find_map(of_class).ok_or_else(unknown)??;
    Ok((small(def, "OperandNum")?, constraint))
}
