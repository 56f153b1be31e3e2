// What the encodings share. Each is a word with zeros in its fields, and a format that fills them in.
// The fields have the names of Arm's manual, except that a register in bits 4 to 0 is always Rd.

class Word<string name, dag operands, bits<32> word> : GIEncoding<!cast<Instruction>(name), operands> {
  bits<32> Inst = word;
}
class WithRd<string name, dag operands, bits<32> word> : Word<name, operands, word> {
  bits<5> Rd;
  let Inst{4-0} = Rd;
}
class WithRdRn<string name, dag operands, bits<32> word> : WithRd<name, operands, word> {
  bits<5> Rn;
  let Inst{9-5} = Rn;
}
class WithRdRnRm<string name, dag operands, bits<32> word> : WithRdRn<name, operands, word> {
  bits<5> Rm;
  let Inst{20-16} = Rm;
}
class WithRdRnRmRa<string name, dag operands, bits<32> word> : WithRdRnRm<name, operands, word> {
  bits<5> Ra;
  let Inst{14-10} = Ra;
}

class OneSource<string name, bits<32> word> : WithRdRn<name, (ops $Rd, $Rn), word>;
class TwoSources<string name, bits<32> word> : WithRdRnRm<name, (ops $Rd, $Rn, $Rm), word>;
class ThreeSources<string name, bits<32> word> : WithRdRnRmRa<name, (ops $Rd, $Rn, $Rm, $Ra), word>;
// The result is an input too.
class Accumulating<string name, bits<32> word> : WithRdRnRm<name, (ops $Rd, ?, $Rn, $Rm), word>;

class Selecting<string name, bits<32> word> : WithRdRnRm<name, (ops $Rd, $Rn, $Rm, $cond), word> {
  bits<4> cond;
  let Inst{15-12} = cond;
}
class Comparing<string name, dag operands, bits<32> word> : Word<name, operands, word> {
  bits<5> Rn;
  let Inst{9-5} = Rn;
}
// Rm may be a number.
class ComparingIf<string name, bits<32> word> : Comparing<name, (ops $Rn, $Rm, $nzcv, $cond), word> {
  bits<5> Rm;
  bits<4> nzcv;
  bits<4> cond;
  let Inst{20-16} = Rm;
  let Inst{15-12} = cond;
  let Inst{3-0} = nzcv;
}

// The start of some opcodes' names, and the bits that they have in common.
class Stem<string name, int word> {
  string Name = name;
  int Word = word;
}

// A number from `least` to `most`, and C++ that makes its field of `$value`.
class Field<int least, int most, string encoder = ""> : GIRange<least, most>, GIEncoded<encoder>;

// The bit `sf`, for 64-bit general registers.
class SixtyFour<IntWidth width> {
  int Bit = !shl(!eq(width.Bits, 64), 31);
}

// The low twelve bits of an address, in units of `bytes`.
class InPage<int elfType, GITargetFlags flags, int bytes>
    : GIFixup<elfType, flags, "$symbol & " # !sub(bytes, 1) # " ? -1 : ($symbol & 4095) / " # bytes>;
