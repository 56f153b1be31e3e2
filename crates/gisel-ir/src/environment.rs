//! What a target's hooks may ask about the module and the frame around a function.

use crate::{Class, DenormalMode, FloatFormat, Inst, Operand, PhysReg, Reg, Symbol, Type};

/// The surroundings of a function: linkage, the stack frame, the constant pool.
///
/// The engine itself needs none of this. The bundled targets' hooks do, and refuse an instruction
/// for which the host has no answer, so a host implements only what its programs use.
pub trait Environment {
    /// What the function's module is compiled for, if the host has a module.
    fn platform(&self) -> Option<Platform<'_>> {
        None
    }

    /// The function's calling convention as LLVM IR names it, such as `fastcc`; `None` for C's.
    fn calling_convention(&self) -> Option<&str> {
        None
    }

    /// What is known of a global or an external name.
    fn global(&self, _symbol: Symbol) -> Option<Global> {
        None
    }

    /// The name of a global or an external name.
    fn symbol_name(&self, _symbol: Symbol) -> Option<&str> {
        None
    }

    /// The instruction after `inst` in its block, in a host that selects in place.
    fn following(&self, _inst: Inst) -> Option<Inst> {
        None
    }

    /// Whether the first memory access of `inst` is to the part of the stack that passes arguments,
    /// which MIR writes as `stack`. It is `None` if the access does not say what it is to.
    fn accesses_argument_stack(&self, _inst: Inst) -> Option<bool> {
        None
    }

    /// The objects of the stack frame.
    fn frame_objects(&self) -> impl Iterator<Item = FrameObject> {
        core::iter::empty()
    }

    /// A setting of the function or the module, as MIR writes it. The keys are `jumpTable.kind`,
    /// `machineFunctionInfo.FIELD`, `frameInfo.FIELD`, `attribute.NAME` and `module.FLAG`.
    fn setting(&self, _key: &str) -> Option<&str> {
        None
    }

    /// The value of one of the function's attributes; empty for one such as `optsize`.
    fn attribute(&self, name: &str) -> Option<&str> {
        self.setting(&["attribute.", name].concat())
    }

    /// Sets `frameInfo.FIELD` or `machineFunctionInfo.FIELD`, such as `frameInfo.hasCalls`.
    fn set_setting(&mut self, _key: &str, _value: &str) {}

    /// Finds or adds an entry of the constant pool, aligned to its size. `lanes` has an integer or
    /// a float constant for each lane of `ty`.
    fn pool_constant(&mut self, _ty: Type, _lanes: &[Operand]) -> Option<Symbol> {
        None
    }

    /// A symbol for a name that the module need not declare.
    fn external(&mut self, _name: &str) -> Option<Symbol> {
        None
    }

    /// The operand of a call that says which registers it keeps, by its name in MIR.
    fn register_mask(&mut self, _name: &str) -> Option<Operand> {
        None
    }

    /// Makes a register that holds what `reg` held on entry to the function.
    fn entry_value(&mut self, _reg: PhysReg, _class: Class) -> Option<Reg> {
        None
    }
}

impl DenormalMode {
    /// The mode for `format` that the attributes of `function` give.
    pub fn of(function: &impl Environment, format: FloatFormat) -> DenormalMode {
        let is_single = format == FloatFormat::Single;
        let own = is_single.then(|| function.attribute("denormal-fp-math-f32"));
        let Some(modes) = own.flatten().or_else(|| function.attribute("denormal-fp-math")) else {
            // After LLVM 22 one attribute with arguments stands for both, where they are not IEEE's.
            let both = function.attribute("denormal_fpenv");
            return both.map_or(DenormalMode::Ieee, |_| DenormalMode::Other);
        };
        // The mode of results comes first, and then that of inputs if it differs.
        modes.split(',').fold(DenormalMode::Ieee, |both, mode| match (both, mode) {
            (_, "" | "ieee") => both,
            (DenormalMode::Ieee | DenormalMode::PreserveSign, "preserve-sign") => {
                DenormalMode::PreserveSign
            }
            _ => DenormalMode::Other,
        })
    }
}

/// What a module is compiled for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Platform<'a> {
    /// The target triple, if the module gives one.
    pub triple: Option<&'a str>,
    /// The width of a pointer into address space 0.
    pub pointer_bits: u32,
    /// Whether memory holds the most significant byte first.
    pub big_endian: bool,
}

impl<'a> Platform<'a> {
    /// A platform with these facts.
    pub const fn new(triple: Option<&'a str>, pointer_bits: u32, big_endian: bool) -> Platform<'a> {
        Platform { triple, pointer_bits, big_endian }
    }
}

/// What is known of a global.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Global {
    /// Whether it is sure to be in the same linked object.
    pub local: bool,
    /// Whether it is a weak reference, whose address may be null.
    pub extern_weak: bool,
    /// Whether it is a function.
    pub function: bool,
    /// Whether it is a function that may return more than once from one call, as `setjmp` does.
    pub returns_twice: bool,
    /// Whether it is a function that never returns.
    pub no_return: bool,
    /// For a thread-local variable, the model that it declares.
    pub tls: Option<TlsModel>,
    /// Whether it is a thread-local variable that is to be reached through `__emutls_get_address`.
    pub emulated_tls: bool,
    /// Its address is a multiple of 2 to this power.
    pub align_log2: u8,
    /// Its size in bytes, if that is known.
    pub size: Option<u64>,
}

impl Global {
    /// A variable of `size` bytes, whose address is a multiple of 2 to the power `align_log2`.
    pub fn variable(size: u64, align_log2: u8) -> Global {
        Global { size: Some(size), align_log2, ..Global::default() }
    }

    /// A function.
    pub fn function() -> Global {
        Global { function: true, ..Global::default() }
    }

    /// The same, sure to be in the same linked object.
    #[must_use]
    pub const fn local(self) -> Global {
        Global { local: true, ..self }
    }
}

/// A way to reach a thread-local variable, from the most general.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum TlsModel {
    /// From any object.
    GeneralDynamic,
    /// From the shared object that defines it.
    LocalDynamic,
    /// From an object loaded with the program.
    InitialExec,
    /// From the program that defines it.
    LocalExec,
}

/// An object in the stack frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct FrameObject {
    /// The operand that names it.
    pub symbol: Symbol,
    /// Its size in bytes.
    pub size: u64,
    /// Its address is a multiple of 2 to this power.
    pub align_log2: u8,
    /// Its distance from the stack pointer on entry, if the calling convention fixes that.
    pub fixed_offset: Option<i64>,
}

impl FrameObject {
    /// In a [`Function`](crate::Function), the objects with fixed offsets are numbered from here.
    pub const FIRST_FIXED: u32 = 1 << 31;

    /// An object that may go anywhere in the frame.
    pub const fn new(symbol: Symbol, size: u64, align_log2: u8) -> FrameObject {
        FrameObject { symbol, size, align_log2, fixed_offset: None }
    }
}
