class Format<bits<7> opcode, int funct, bit wide = 0> {
  field bits<32> Inst;
  bits<5> rd;
  bits<12> imm;
  bit flag;
  bits<3> Funct = funct;
  bits<8> Flags = 0;
  bit IsLoad = 0;

  let Inst{6...0} = opcode;
  let Inst{11-7} = rd;
  let Inst{14 - 12} = Funct;
  let Inst{31, 30...20} = imm;
  let Inst{15} = flag;
  let Inst{17...16} = !if(wide, 0b11, 0b01);
  let Flags{0} = IsLoad;
  let Flags{4...7} = {1, opcode{1...0}, wide};
}

def Open : Format<0b0000011, 2>;
let IsLoad = 1, rd<1...0> = 0b10 in
def Partial : Format<19, -1, 1> {
  let imm = 0xabc;
}
def Reversed {
  bits<4> b = 0b0011;
  bits<4> r = b{0...3};
  bits<10> joined = {b, r, 1, ?};
  bits<70> wide = -1;
  bits<2> fromInt = 6{2...1};
  bits<1> one = true;
  bit back = one;
  int number = r;
}

assert !eq(Partial.Flags, 0b11110001), "a let reaches the bits that name its field";
assert !eq(Partial.Funct, 7), "a negative number fits as two's complement";
assert !eq(Reversed.number, 12), "an ascending range reverses";
assert !eq(Reversed.fromInt, 3), "bits of an int";
