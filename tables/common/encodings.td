// Encodings of constants that both of Arm's architectures have, as the cases of sub-rules.

// An encoding that only some constants have. `guard` is matched first.
class Encoding<string fits, string field_value, dag guard> {
  dag Check = (GICheck fits);
  dag Field = (GIExpr field_value);
  dag Fits = !con(guard, (match Check));
  list<dag> Cases = [(GICase Fits, (apply (GIYield Field)))];
}

// The eight bits of FMOV and VMOV: a sign, an exponent from -3 to 4, and four bits of fraction.
class FloatFields<int size> {
  int Fraction = !cond(!eq(size, 16): 10, !eq(size, 32): 23, true: 52);
  int Exponent = !sub(!sub(size, 1), Fraction);
  int Bias = !sub(!shl(1, !sub(Exponent, 1)), 1);
  int Dropped = !sub(Fraction, 4);
}
class FloatImmediate<int size, dag guard = (match), FloatFields f = FloatFields<size>> : Encoding<
  "isUInt<3>(($value >> " # f.Fraction # " & " # !sub(!shl(1, f.Exponent), 1) # ") - "
    # !sub(f.Bias, 3) # ") && ($value & " # !sub(!shl(1, f.Dropped), 1) # ") == 0",
  "($value >> " # !sub(size, 8) # " & 0x80) | ($value >> " # f.Dropped # " & 0x7f)",
  guard>;
