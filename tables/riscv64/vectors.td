// V is not covered. This is just enough of it to read a function that uses it, and to say so.

foreach n = 0...31 in def V # n : Register<"v" # n>;
def VR  : RegisterClass<"RISCV", [untyped], 64, (sequence "V%u", 0, 31)> { let Size = 64; }
def VRB : RegisterBank<"VRB", [VR]>;

// Each opcode that the legalizer allows on vectors, by its number of operands after the vector.
multiclass Refused<list<Instruction> opcodes, dag rest> {
  let Predicates = [HasZve32x] in foreach opcode = opcodes in
    def NAME # opcode : Rule<!setdagop(!con((ops VRB:$vector), rest), opcode),
                             (GIAction<"refuseVectors">)>;
}
defm refuse_ : Refused<[G_IMPLICIT_DEF], (ops)>;
defm refuse_ : Refused<[G_LOAD, G_STORE, G_SEXT, G_ZEXT, G_ANYEXT, G_BITCAST, G_FREEZE,
                        G_SPLAT_VECTOR], (ops ?)>;
defm refuse_ : Refused<[G_ADD, G_SUB, G_AND, G_OR, G_XOR], (ops ?, ?)>;
defm refuse_ : Refused<[G_ICMP, G_SELECT], (ops ?, ?, ?)>;
