// What the rules share.

// A rule that outranks those of its size by `bonus`.
class Rule<dag matched, dag applied, int bonus = 0> : GISelectRule<matched, applied> {
  let AddedComplexity = bonus;
}

// An instruction at some width: (At<"ADD", dword, "rr">.Code $d, $a, $b) is ADD32rr. A suffix that
// ends in `i` gets the `32` that an opcode of 64 bits has.
class At<string stem, IntWidth w, string suffix> : Op<stem # w.Bits # suffix #
  !if(!and(!eq(w, qword), !eq(!substr(suffix, !sub(!size(suffix), 1)), "i")), "32", "")>;

// A generic opcode, with the start of the names of the instructions that do it.
class Direct<Instruction generic, string stem> {
  Instruction Opcode = generic;
  string Stem = stem;
}

// The five operands that give a pointer's value, with as much of its arithmetic as they can hold.
def address : ComplexHook<untyped, 5, "matchAddress", 0>;

// The load of `$loaded` from `$at`, to be folded into its user.
defvar Plain = (GIMemOrdering GINotAtomic, GIUnordered);
defvar Load = (G_LOAD $loaded, address:$at, GIMemFills, Plain);

// A constant of up to 32 bits always passes, as it is read sign-extended.
defvar IsImmediate = (GICheck "isInt<32>($c)");

// The index of the low part of a register that has this width.
class Low<IntWidth w> {
  SubRegIndex Part = !cast<SubRegIndex>("sub_" # w.Bits # "bit");
}

// `$d` is `$low`, which an instruction of 32 bits has written, and so is zero-extended.
defvar Cleared = (SUBREG_TO_REG GR64:$d, 0, GR32:$low, sub_32bit);

// Sets `$d`, of the width `w`, by an instruction of 32 bits that writes `$low` or `$d`. To write
// less would make the instruction wait for the rest of the register.
class ByDword<IntWidth w, Instruction opcode, dag inputs> {
  dag Steps = !cond(
    !eq(w, dword): (apply !con((opcode $d), !setdagop(inputs, opcode))),
    !eq(w, qword): (apply !con((opcode $low), !setdagop(inputs, opcode)), Cleared),
    true: (apply !con((opcode $low), !setdagop(inputs, opcode)),
                 (COPY w.Regs:$d, (!if(!eq(w, byte), sub_8bit, sub_16bit) GR32:$low))));
}

// Sets `$wide`, of at least 32 bits, to `$x` with anything above it.
class AsLong<IntWidth w> {
  dag Steps = !if(!ge(w.Bits, 32), (apply (COPY w.Regs:$wide, $x)),
    (apply (IMPLICIT_DEF GR32:$rest),
           (INSERT_SUBREG GR32:$wide, $rest, w.Regs:$x, !if(!eq(w, byte), sub_8bit, sub_16bit))));
}
