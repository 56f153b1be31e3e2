// From selected instructions to bytes: allocation, frames and encodings. docs/emitting.md describes it.

// Earlier registers are preferred.
class GIRegisterFile<list<Register> registers> {
  list<Register> Registers = registers;
}

// A target has one, if `gisel emit` is to work for it.
class GIEmitter {
  // The registers to allocate, by their widest names. There are at most three files, and the first
  // holds addresses.
  list<GIRegisterFile> Files;

  // Each is allocated like any other register in a function that does not need it. The second holds
  // the address of an over-aligned frame while the stack pointer moves.
  Register FramePointer;
  Register BasePointer;
  // Whether the frame pointer is the stack pointer at the call, and not where the old one is saved.
  bit FramePointerAtEntry = false;
  // Where a call leaves the return address, which is in no file. If it pushes that instead, the register
  // that unwind tables name for it.
  Register ReturnAddress;
  bit CallsPush = false;
  // No call passes or keeps a value in it. If it is in no file, any expansion may use it.
  Register Scratch;
  // The condition flags. They do not live from one block to the next.
  Register Flags = ?;

  // An operand that is a stack object becomes a base register. Its offset is added to the operand
  // that comes so many places later.
  int OffsetOperand = 1;

  int FunctionAlignment = 4;
  // The byte between functions.
  int Padding = 0;

  // `e_machine`, and the relocations of data: an address, a distance in 32 bits, and for debuggers an
  // offset in 32 bits.
  int ELFMachine;
  int ELFAddress;
  int ELFDistance;
  int ELFOffset = ELFAddress;

  // Features that ask for something that these records do not do, such as keeping a register free.
  list<SubtargetFeature> Refused = [];
  // Whether an instruction that is defined after this def may lack an encoding, so that a table can
  // include a whole target and add one that is only selected. Emitting it is then an error.
  bit IsExtensible = false;
}

// The feature that is on where this emitter takes what is selected, and off where llc does. A rule that
// builds what llc lacks asks for it with `GIIsEmitting`.
class GIEmitting : SubtargetFeature<"emit", "IsEmitting">;
class GIIsEmitting : Predicate<"Subtarget->isEmitting()">;

// Bits of `e_flags`.
class GIELFFlags<int flags> {
  list<Predicate> Predicates = [];
  int Flags = flags;
}

// Expansions.
//
// `inst` is an instruction or a request, after allocation. Of the expansions that match it, the first
// of which every step can be encoded is taken. Its operands are `$x`, `Class:$x`, `(Flags $symbol)`,
// numbers and registers. A step is an instruction, a request, or one of those further below. Its operands
// may also be `(Class $x)`, which is the same register by its name in that class, a label,
// `(GIExpr "…")`, and `(GISymbolNamed "name")`. Where `inst` repeats a name, a register also matches its low
// parts. A step that is just `inst` stands for its own encoding.
class GIExpansion<dag inst, list<dag> steps> {
  list<Predicate> Predicates = [];
  dag Inst = inst;
  list<dag> Steps = steps;
  // It applies only where the flags are dead. That goes without saying if only one side writes them.
  bit ChangesFlags = false;
}
// It is tried if the instruction has no encoding, or its operands do not fit that.
class GIEmitAs<dag inst, list<dag> steps> : GIExpansion<inst, steps>;
// It is tried before the instruction's own encoding.
class GIShorten<dag inst, list<dag> steps> : GIExpansion<inst, steps>;
// It does what the instruction does even if an input that is tied to a result is another register.
class GIUntie<dag inst, list<dag> steps> : GIExpansion<inst, steps>;
// The branch to the same block that is taken just when `branch` is not.
class GIOpposite<dag branch, dag opposite> : GIExpansion<branch, [opposite]>;

// What the emitter asks of a target. Those that are marked may be left out.
class GIRequest;
def GIMove : GIRequest;         // $to, $from
def GISpill : GIRequest;        // $register, $base, $offset
def GIReload : GIRequest;       // $register, $base, $offset
def GIAddOffset : GIRequest;    // $to, $base, $offset
def GIAlignDown : GIRequest;    // $register, $bytes
def GIJump : GIRequest;         // $block
def GISetStack : GIRequest;     // $to: as a move to the stack pointer, touching each page on the way down
def GISpillPair : GIRequest;    // optional: $low, $high, $base, $offset
def GIReloadPair : GIRequest;   // optional: $low, $high, $base, $offset
def GIPush : GIRequest;         // optional: $register
def GIPop : GIRequest;          // optional: $register
def GIFarJump : GIRequest;      // optional: $symbol, by its entry in the global offset table

// Steps, besides `(GICheck "…")`.
def GILabel;      // $label: places it
def GIBytes;      // numbers
def GITrapSite;   // $code: the host is told that the next instruction is this trap
def GIRelocate;   // the number of a relocation that changes no field, $symbol
def GISymbolNamed;

// Encodings.
//
// An `Instruction` that has a field `bits<N> Inst` is encoded by that, least significant byte first. The
// bits are numbers, or those of fields that are named as its operands are. A `GIEncoding` says the
// same apart from the instruction, and names the operands itself.
class GIEncoding<Instruction inst, dag operands> {
  list<Predicate> Predicates = [];
  Instruction Opcode = inst;
  dag Operands = operands;
}

// The relocation of an operand that is a symbol with these flags.
class GIFixup<int elfType, GITargetFlags flags = ?, string value = ""> {
  int ELFType = elfType;
  GITargetFlags Flags = flags;
  // For code in memory: the operand's value, from the symbol's address `$symbol` and the instruction's
  // `$place`.
  string Value = value;
  // `$symbol` is then the address of the symbol's entry in the global offset table.
  bit ThroughGOT = false;
  // A `GIFarJump` may stand in for a symbol that is out of reach.
  bit IsCall = false;
  // A second relocation, four bytes on, that names the place of the first.
  int PairedELFType = 0;
}

// An operand whose field is not just its value, or that may be a symbol. A block stands for its
// distance from the instruction. A value must be in the operand's `GIRange`, if it has one, and else
// fit the field without a sign. Bits of the field that `Inst` leaves out must be 0.
class GIEncoded<string encoder = "", list<GIFixup> fixups = []> {
  // C++ on `$value`, as in `GIExpr`. A negative result says that the value cannot be encoded.
  string GIEncoder = encoder;
  list<GIFixup> GIFixups = fixups;
}
