//! The opcode list. Each entry yields its encoder, its verifying decoder and its listing.
//!
//! The numbers are stored in tables: never change or reuse one. An opcode that needs more proof
//! than the bounds of its fields has a rule in `tree/verifier.rs`.

use crate::{Formula, Param};
use alloc::vec::Vec;
use gisel_ir::{
    AtomicOrdering, Bank, Class, Flags, Intrinsic, List, Opcode, PhysReg, Predicate, RegFlags,
    SubReg, TargetFlags, Type,
};

/// A matched instruction. The root is 0, and each record takes the next number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Slot(pub u8);

impl Slot {
    /// The instruction being selected or combined.
    pub const ROOT: Slot = Slot(0);

    /// One of its operands, counting results first.
    pub const fn operand(self, operand: u8) -> Place {
        Place { inst: self, operand }
    }
}

/// An operand of a matched instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Place {
    /// The instruction.
    pub inst: Slot,
    /// Which operand, counting results first.
    pub operand: u8,
}

impl Place {
    /// In a combine rule, the number that stands for an instruction's last operand.
    pub const LAST: u8 = u8::MAX;
}

/// A type that a rule has computed. Each [`Action::MakeType`] of a rule takes the next number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct MadeType(pub u16);

/// The kind of operand that a formula's value becomes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Form {
    /// An immediate. The value must fit 64 signed bits, and be the same at every index.
    Imm,
    /// An integer constant, truncated to a lane of the result.
    Int,
    /// The float with this encoding, in the IEEE format as wide as a lane of the result.
    Float,
    /// The comparison predicate of this number.
    Predicate,
    /// A shuffle mask, with a value for each lane of the result.
    Mask,
}

/// What a complex pattern yielded. Each [`Check::Complex`] of a rule takes the next number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ComplexSlot(pub u8);

/// A new register. Each [`Action::MakeTemp`] of a rule takes the next number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Temp(pub u16);

/// One of the table's hooks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct HookId(pub u16);

/// One of the table's expressions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ExprId(pub u16);

/// A set of atomic orderings.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Orderings(pub u8);

impl Orderings {
    /// The orderings that pass a test.
    pub fn matching(test: impl Fn(AtomicOrdering) -> bool) -> Orderings {
        let members = AtomicOrdering::ALL.iter().filter(|&&ordering| test(ordering));
        Orderings(members.fold(0, |set, &ordering| set | 1 << ordering as u8))
    }

    /// Whether `ordering` is one of them.
    #[inline]
    pub fn contains(self, ordering: AtomicOrdering) -> bool {
        self.0 >> ordering as u8 & 1 != 0
    }
}

/// The most instructions that one rule matches.
pub const MAX_SLOTS: usize = 256;
/// The most complex patterns in one rule.
pub const MAX_COMPLEX_SLOTS: usize = 16;
/// The most new registers in one rule.
pub const MAX_TEMPS: usize = 4096;
/// The most arguments of one hook or expression.
pub const MAX_ARGS: usize = 32;
/// In a [`Commit`](crate::tree::Commit)'s actions, the opcode that the commit itself names.
pub const OPCODE_OF_RULE: Opcode = Opcode(u16::MAX);

macro_rules! opcodes {
    ($(#[$doc:meta])* $kind:ident {$(
        $(#[$op_doc:meta])* $number:literal $text:literal $name:ident $({ $($field:ident: $ty:ty),* $(,)? })?;
    )*}) => {
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[expect(missing_docs, reason = "each opcode's text covers its fields")]
        pub enum $kind {
            $($(#[$op_doc])* $name $({ $($field: $ty),* })?,)*
        }

        impl $kind {
            /// The name of each opcode in listings.
            pub const NAMES: &[&str] = &[$($text),*];

            /// Its name in listings.
            pub fn name(&self) -> &'static str {
                match self { $($kind::$name { .. } => $text,)* }
            }
        }

        const _: () = {
        use $crate::codec::{Field, Reader, Writer};
        use $crate::{error::Fault, table::Contents};
        use core::{any::Any, fmt};

        impl Field for $kind {
            fn write(&self, out: &mut Writer) {
                match self {$(
                    $kind::$name $({ $($field),* })? => {
                        out.byte($number);
                        $($($field.write(out);)*)?
                    }
                )*}
            }

            #[inline(never)]
            fn read(input: &mut Reader<'_>) -> Self {
                // After a fault the next byte reads as 0, which every list has.
                loop {
                    match input.byte() {
                        $($number => return $crate::codec::read_fields!(input, $kind::$name { $($($field),*)? }),)*
                        _ => input.fail(Fault::Unknown(stringify!($kind))),
                    }
                }
            }

            fn show(&self, table: &Contents, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(self.name())?;
                match self {$(
                    $kind::$name $({ $($field),* })? => {$($(
                        if !$field.is_default() {
                            f.write_str(concat!(" ", stringify!($field), "="))?;
                            $field.show(table, f)?;
                        }
                    )*)?}
                )*}
                Ok(())
            }

            fn visit_parts(&mut self, visit: &mut dyn FnMut(&mut dyn Any)) {
                match self {$(
                    $kind::$name $({ $($field),* })? => { $($($field.visit(visit);)*)? }
                )*}
            }
        }
        };
    };
}

pub(crate) use opcodes;

opcodes! {
    /// A test. It fails if an operand that it reads is missing or of the wrong kind.
    ///
    /// Those up to `MemorySize` compare a [`Key`] with a value, so a switch can stand for several.
    Check {
        /// The instruction has this opcode.
        0 "GIM_CheckOpcode" Opcode { inst: Slot, opcode: Opcode };
        /// The instruction has this many operands.
        1 "GIM_CheckNumOperands" NumOperands { inst: Slot, count: u32 };
        /// The register has this type.
        2 "GIM_CheckType" Type { at: Place, ty: Type };
        /// The register has this type, once pointers are read as scalars of their width.
        3 "GIM_CheckShape" Shape { at: Place, ty: Type };
        /// The register, virtual or physical, is in this bank.
        4 "GIM_CheckRegBank" Bank { at: Place, bank: Bank };
        /// The operand is this immediate or integer constant, sign-extended.
        5 "GIM_CheckLiteralInt" Literal { at: Place, value: i64 };
        /// The register is this constant, sign-extended, or a splat of it. It sees through copies.
        6 "GIM_CheckConstantInt" Constant { at: Place, value: i64 };
        /// The operand is this comparison predicate.
        7 "GIM_CheckCmpPredicate" Predicate { at: Place, predicate: Predicate };
        /// The operand is this intrinsic.
        8 "GIM_CheckIntrinsicID" Intrinsic { at: Place, intrinsic: Intrinsic };
        /// The instruction's first memory access has this width.
        9 "GIM_CheckMemorySizeEqualTo" MemorySize { inst: Slot, bits: u32 };

        /// The register has a defining instruction, which takes the next slot. Where that has
        /// several results, a `SameOperand` must say which.
        16 "GIM_RecordInsn" Record { at: Place };
        /// As `Record`, seeing through copies and hints between virtual registers of one type.
        17 "GIM_RecordInsnIgnoreCopies" RecordThroughCopies { at: Place };
        /// The expression, which reads features alone, holds. Linking settles it.
        18 "GIM_CheckFeatures" Features { test: ExprId };
        /// The instruction has from `least` to `most` operands.
        19 "GIM_CheckNumOperandsInRange" OperandRange { inst: Slot, least: u32, most: u32 };
        /// The register is a pointer in any address space, of this width unless that is 0.
        20 "GIM_CheckPointerToAny" Pointer { at: Place, bits: u32 };
        /// The operand is an immediate.
        21 "GIM_CheckIsImm" IsImm { at: Place };
        /// The operand is a block.
        22 "GIM_CheckIsMBB" IsBlock { at: Place };
        /// The operand is a virtual register.
        23 "GIM_CheckIsVirtualReg" IsReg { at: Place };
        /// The operands are the same register or equal values.
        24 "GIM_CheckIsSameOperand" SameOperand { at: Place, other: Place };
        /// As `SameOperand`, seeing through copies.
        25 "GIM_CheckIsSameOperandIgnoreCopies" SameThroughCopies { at: Place, other: Place };
        /// The registers have one type.
        26 "GIM_CheckSameType" SameType { at: Place, other: Place };
        /// The register has one use, debug values aside.
        27 "GIM_CheckHasOneUse" OneUse { at: Place };
        /// The register has no use, debug values aside.
        28 "GIM_CheckHasNoUse" NoUse { at: Place };
        /// The instruction can be done at the root's place instead of its own.
        29 "GIM_CheckIsSafeToFold" SafeToFold { inst: Slot };
        /// The register is a vector built from this constant alone, truncated to the lane, and undef.
        30 "GIM_CheckIsBuildVectorOf" BuildVectorOf { at: Place, value: i64 };
        /// The first memory access is as wide as the register.
        31 "GIM_CheckMemorySizeEqualToLLT" MemoryFills { inst: Slot, at: Place };
        /// The first memory access is narrower than the register.
        32 "GIM_CheckMemorySizeLessThanLLT" MemoryNarrower { inst: Slot, at: Place };
        /// The first memory access is aligned to at least this many bytes.
        33 "GIM_CheckMemoryAlignment" MemoryAlign { inst: Slot, bytes: u32 };
        /// The first memory access is in one of these address spaces.
        34 "GIM_CheckMemoryAddressSpace" AddressSpace { inst: Slot, spaces: Vec<u32> };
        /// Every memory access has one of these orderings; for a compare-and-exchange, the merged one.
        35 "GIM_CheckAtomicOrdering" Ordering { inst: Slot, allowed: Orderings };
        /// The instruction has memory accesses, and none is volatile or atomic.
        36 "GIM_CheckMemoryIsSimple" SimpleMemory { inst: Slot };
        /// The instruction has all the flags of `set` and none of `clear`.
        37 "GIM_MIFlags" Flags { inst: Slot, set: Flags, clear: Flags };
        /// Every use of `old` could read `new`: types, banks and classes agree.
        38 "GIM_CheckCanReplaceReg" CanReplace { old: Place, new: Place };
        /// The target calls the opcode legal at these types, given by type index.
        39 "GIM_CheckIsLegal" Legal { opcode: Opcode, types: Vec<TypeRef> };
        /// The expression holds.
        40 "GIM_CheckImmPredicate" Expr { test: ExprId, args: Vec<Arg> };
        /// The predicate hook says yes.
        41 "GIM_CheckCxxInsnPredicate" Hook { hook: HookId, args: Vec<Arg> };
        /// The complex pattern matches the operand, and what it yields takes the next complex slot.
        42 "GIM_CheckComplexPattern" Complex { hook: HookId, at: Place };
        /// The formula holds at every index.
        43 "GIM_CheckFormula" Where { formula: Formula };
        /// The register is an integer constant of any width, or a vector of them; or else of floats.
        44 "GIM_CheckIsConstant" IsConstant { at: Place, float: bool };
        /// It never holds. The rule is a case of the sub-rule that stands for these hooks: see
        /// [`FlatRule`](crate::FlatRule).
        45 "GIM_Defines" Defines { hooks: Vec<HookId>, at_root: bool };
    }
}

opcodes! {
    /// A step of a rule's result. The driver removes the root afterwards.
    Action {
        /// Makes the next temporary, with a class for selection or a type for combining.
        0 "GIR_MakeTempReg" MakeTemp { class: Option<Class>, ty: Option<TypeRef> };
        /// Builds an instruction before the root. Its first `defs` operands are results. Selection
        /// constrains the operands to the opcode's classes and adds its implicit operands, marking
        /// dead the implicit results whose bit is in `dead`. It has the memory accesses of `memory`,
        /// the flags among `keep` that all of `flags_of` have, and those of `set`.
        1 "GIR_BuildMI" Build {
            opcode: Opcode,
            defs: u8,
            operands: Vec<Render>,
            dead: u32,
            memory: List<Slot, 3>,
            flags_of: List<Slot, 3>,
            keep: Flags,
            set: Flags,
        };
        /// As `Build`, with the root's own operands, memory accesses and flags.
        2 "GIR_MutateOpcode" Mutate { opcode: Opcode, dead: u32 };
        /// Narrows a matched register to a class. Where the classes conflict, the rule's later
        /// actions use a copy in its place.
        3 "GIR_ConstrainOperandRC" Constrain { at: Place, class: Class };
        /// Makes every use of the root's result `old` read another register.
        4 "GIR_ReplaceReg" ReplaceReg { old: Place, new: Render };
        /// Makes the next temporary, holding an integer constant or a splat of it.
        5 "GIR_BuildConstant" MakeConstant { ty: TypeRef, value: Render };
        /// Calls an action hook.
        6 "GIR_CustomAction" Custom { hook: HookId, args: Vec<Arg> };
        /// Makes the next type. Without one the rule does not fire.
        7 "GIR_MakeType" MakeType { ty: Formula };
        /// Gives what the last `Build` made those of `flags` that all of `of` have, if `when` holds.
        8 "GIR_AddMIFlags" AddFlags { of: List<Slot, 3>, flags: Flags, when: Option<Formula> };
        /// Spends one of the moves that keep a function's rewrites in proportion to its size.
        9 "GIR_SpendMove" SpendMove;
        /// Does the next action `count` times. A temporary that this makes is a list. Each time, a
        /// list gives its operand at that index, and a formula its value there; elsewhere a list
        /// gives all its operands. A list of another length stops the rule.
        10 "GIR_ForEach" Each { count: Formula };
        /// Ends a case of a sub-rule with what it yields.
        11 "GIR_Yield" Yield { operands: Vec<Render> };
        /// A predicate hook has planned the rewrite, so the root stays unless that plan removes it.
        12 "GIR_KeepRoot" KeepRoot;
    }
}

opcodes! {
    /// Yields operands for a new instruction.
    Render {
        /// A matched operand.
        0 "GIR_Copy" Copy { at: Place };
        /// A sub-register of a matched register.
        1 "GIR_CopySubReg" CopySubReg { at: Place, sub: SubReg };
        /// A matched operand and all after it.
        2 "GIR_CopyRemaining" CopyRemaining { at: Place };
        /// A matched register, or `zero` if it is the constant 0.
        3 "GIR_CopyOrAddZeroReg" CopyOrZero { at: Place, zero: PhysReg };
        /// As an immediate, the value that an expression's argument would have.
        4 "GIR_CopyConstantAsSImm" ConstantAsImm { at: Place };
        /// A matched symbol, with other target flags.
        5 "GIR_CopyWithTargetFlags" CopyWithFlags { at: Place, flags: TargetFlags };
        /// An immediate.
        6 "GIR_AddImm" Imm { value: i64 };
        /// An integer constant as wide as a lane of the type.
        7 "GIR_AddCImm" Int { ty: TypeRef, value: i64 };
        /// A comparison predicate.
        8 "GIR_AddCmpPredicate" Predicate { predicate: Predicate };
        /// An intrinsic.
        9 "GIR_AddIntrinsicID" Intrinsic { intrinsic: Intrinsic };
        /// A physical register.
        10 "GIR_AddRegister" PhysReg { reg: PhysReg, flags: RegFlags };
        /// A temporary, or a sub-register of it.
        11 "GIR_AddTempRegister" Temp { temp: Temp, sub: SubReg, flags: RegFlags };
        /// A sub-register index.
        12 "GIR_AddSubRegIndex" SubRegIndex { sub: SubReg };
        /// All that a complex pattern yielded.
        13 "GIR_ComplexRenderer" Complex { slot: ComplexSlot };
        /// One operand that a complex pattern yielded, or a sub-register of it.
        14 "GIR_ComplexSubOperandRenderer" ComplexOperand { slot: ComplexSlot, index: u8, sub: SubReg };
        /// The value of an expression, as an immediate.
        15 "GIR_ComputeImm" Expr { value: ExprId, args: Vec<Arg> };
        /// What a renderer hook yields.
        16 "GIR_CustomRenderer" Custom { hook: HookId, args: Vec<Arg> };
        /// The value of a formula. As the value of a `MakeConstant` it gives each lane its own.
        17 "GIR_Compute" Value { form: Form, value: Formula };
        /// A list: a matched result and the results after it, or a matched input and all after it.
        18 "GIR_CopyList" List { at: Place };
        /// One operand of that list.
        19 "GIR_CopyNth" Nth { at: Place, index: Formula };
    }
}

opcodes! {
    /// An argument of a hook or an expression.
    Arg {
        /// A matched instruction.
        0 "inst" Inst { inst: Slot };
        /// A matched operand.
        1 "operand" Operand { at: Place };
        /// A number.
        2 "int" Int { value: i64 };
        /// A type.
        3 "type" Type { ty: TypeRef };
        /// For a formula, a list as in [`Render::List`]. A hook gets its first operand.
        4 "list" List { at: Place };
    }
}

opcodes! {
    /// A type that may depend on the match.
    TypeRef {
        /// This type.
        0 "fixed" Fixed { ty: Type };
        /// That of a matched register.
        1 "typeof" Of { at: Place };
        /// That of one lane of a matched register.
        2 "elementof" ElementOf { at: Place };
        /// One that an earlier action has made.
        3 "made" Made { ty: MadeType };
    }
}

impl Arg {
    /// The kind of parameter that takes it.
    pub fn param(&self) -> Param {
        match self {
            Arg::Inst { .. } => Param::Inst,
            Arg::Operand { .. } | Arg::List { .. } => Param::Operand,
            Arg::Int { .. } => Param::Int,
            Arg::Type { .. } => Param::Type,
        }
    }
}

opcodes! {
    /// What a switch looks at. It has at most one value, so checks for different values exclude
    /// each other.
    Key {
        /// See [`Check::Opcode`].
        0 "GIM_SwitchOpcode" Opcode { inst: Slot };
        /// See [`Check::NumOperands`].
        1 "GIM_SwitchNumOperands" NumOperands { inst: Slot };
        /// See [`Check::Type`].
        2 "GIM_SwitchType" Type { at: Place };
        /// See [`Check::Shape`].
        3 "GIM_SwitchShape" Shape { at: Place };
        /// See [`Check::Bank`].
        4 "GIM_SwitchRegBank" Bank { at: Place };
        /// See [`Check::Literal`].
        5 "GIM_SwitchLiteralInt" Literal { at: Place };
        /// See [`Check::Constant`].
        6 "GIM_SwitchConstantInt" Constant { at: Place };
        /// See [`Check::Predicate`].
        7 "GIM_SwitchCmpPredicate" Predicate { at: Place };
        /// See [`Check::Intrinsic`].
        8 "GIM_SwitchIntrinsicID" Intrinsic { at: Place };
        /// See [`Check::MemorySize`].
        9 "GIM_SwitchMemorySize" MemorySize { inst: Slot };
    }
}

impl Copy for Key {}
impl Copy for TypeRef {}
impl Copy for Arg {}

impl Check {
    /// The key that this check compares, and the value that it wants.
    #[inline]
    pub fn as_case(&self) -> Option<(Key, i64)> {
        Some(match *self {
            Check::Opcode { inst, opcode } => (Key::Opcode { inst }, opcode.0.into()),
            Check::NumOperands { inst, count } => (Key::NumOperands { inst }, count.into()),
            Check::Type { at, ty } => (Key::Type { at }, ty.key()),
            Check::Shape { at, ty } => (Key::Shape { at }, ty.shape_key()),
            Check::Bank { at, bank } => (Key::Bank { at }, bank.0.into()),
            Check::Literal { at, value } => (Key::Literal { at }, value),
            Check::Constant { at, value } => (Key::Constant { at }, value),
            Check::Predicate { at, predicate } => (Key::Predicate { at }, predicate as i64),
            Check::Intrinsic { at, intrinsic } => (Key::Intrinsic { at }, intrinsic.0 as i64),
            Check::MemorySize { inst, bits } => (Key::MemorySize { inst }, bits.into()),
            _ => return None,
        })
    }

    /// The operand whose defining instruction this check records.
    pub fn records(&self) -> Option<Place> {
        match *self {
            Check::Record { at } | Check::RecordThroughCopies { at } => Some(at),
            _ => None,
        }
    }

    /// The hook that it calls.
    pub fn hook(&self) -> Option<HookId> {
        match *self {
            Check::Hook { hook, .. } | Check::Complex { hook, .. } => Some(hook),
            _ => None,
        }
    }
}

impl Key {
    /// The check that one case of a switch on this key stands for; the inverse of [`Check::as_case`].
    pub fn case(self, value: i64) -> Option<Check> {
        Some(match self {
            Key::Opcode { inst } => Check::Opcode { inst, opcode: Opcode(value.try_into().ok()?) },
            Key::NumOperands { inst } => Check::NumOperands { inst, count: value.try_into().ok()? },
            Key::Type { at } => Check::Type { at, ty: Type::from_key(value)? },
            Key::Shape { at } => Check::Shape { at, ty: Type::from_key(value)? },
            Key::Bank { at } => Check::Bank { at, bank: Bank(value.try_into().ok()?) },
            Key::Literal { at } => Check::Literal { at, value },
            Key::Constant { at } => Check::Constant { at, value },
            Key::Predicate { at } => {
                Check::Predicate { at, predicate: Predicate::from_number(value)? }
            }
            Key::Intrinsic { at } => Check::Intrinsic { at, intrinsic: Intrinsic(value as u64) },
            Key::MemorySize { inst } => Check::MemorySize { inst, bits: value.try_into().ok()? },
        })
    }
}

impl Action {
    /// The opcode that it emits.
    pub fn opcode(&self) -> Option<Opcode> {
        match *self {
            Action::Build { opcode, .. } | Action::Mutate { opcode, .. } => Some(opcode),
            _ => None,
        }
    }

    /// The operands that it renders.
    pub fn renders(&self) -> &[Render] {
        match self {
            Action::Build { operands, .. } | Action::Yield { operands } => operands,
            Action::ReplaceReg { new: one, .. } | Action::MakeConstant { value: one, .. } => {
                core::slice::from_ref(one)
            }
            _ => &[],
        }
    }

    /// The formulas without whose value the rule does not fire.
    pub fn formulas(&self) -> impl Iterator<Item = &Formula> {
        let own = match self {
            Action::MakeType { ty: it } | Action::Each { count: it } => Some(it),
            _ => None,
        };
        own.into_iter().chain(self.renders().iter().filter_map(|render| match render {
            Render::Value { value: it, .. } | Render::Nth { index: it, .. } => Some(it),
            _ => None,
        }))
    }

    /// Whether it takes the next [`Temp`].
    pub fn makes_temp(&self) -> bool {
        matches!(self, Action::MakeTemp { .. } | Action::MakeConstant { .. })
    }

    /// Whether it builds or replaces something, or calls a hook that may.
    pub fn changes_function(&self) -> bool {
        self.opcode().is_some() || matches!(self, Action::ReplaceReg { .. } | Action::Custom { .. })
    }

    /// The hooks that it calls.
    pub fn hooks(&self) -> impl Iterator<Item = HookId> {
        let own = if let Action::Custom { hook, .. } = *self { Some(hook) } else { None };
        let of_render = |render: &Render| match *render {
            Render::Custom { hook, .. } => Some(hook),
            _ => None,
        };
        own.into_iter().chain(self.renders().iter().filter_map(of_render))
    }
}

impl Render {
    /// A sub-register of what it yields, if that is a whole virtual register.
    pub fn part(self, sub: SubReg) -> Option<Render> {
        match self {
            Render::Copy { at } => Some(Render::CopySubReg { at, sub }),
            Render::Temp { temp, sub: SubReg::NONE, flags } => {
                Some(Render::Temp { temp, sub, flags })
            }
            Render::ComplexOperand { slot, index, sub: SubReg::NONE } => {
                Some(Render::ComplexOperand { slot, index, sub })
            }
            _ => None,
        }
    }
}
