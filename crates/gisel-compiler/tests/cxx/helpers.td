// Each operator and helper that compiles, and the corners of C++'s rules.
// `cargo xtask predicates` compares each piece with clang, and main.rs checks that each compiles.
include "prelude/Prelude.td"

def Toy : Target;
def R0 : Register;
def GPR : RegisterClass<"Toy", [i64], 64, (add R0)>;
def GPRBank : RegisterBank<"GPR", [GPR]>;

/// Statements on `int64_t X` and `APInt A` that leave their result in `int64_t R`.
class Computes<string code_> : SDNodeXForm<imm, !strconcat(
  "int64_t X = N->getSExtValue(), R = 0; APInt A = N->getAPIntValue(); ", code_,
  " return CurDAG->getSignedTargetConstant(R, SDLoc(N), MVT::i64);")>;

foreach term = [
  // Promotions, conversions and literals.
  "(uint8_t)X + (int8_t)X", "(unsigned)X - 1", "(int)X < 1u", "(int)X < 1l", "(unsigned)X < -1l",
  "~(uint16_t)X", "-(unsigned)X", "+(bool)X", "!X", "(short)X * (unsigned short)X", "X / -7", "X % 7u",
  "(uint64_t)X / 7", "(unsigned)X % 7", "(int)X >> 3", "(unsigned)X << 3", "(uint8_t)X << 24",
  "1 << (X & 31)", "1ull << (X & 63)", "X & ~3u", "X | 0x80000000", "X ^ -0x80000000", "X + -2147483648",
  "X & 017 | 0b11'0000", "X >= 'a'", "X < 0 ? -1 : 1u", "true ? (int)X : 0u", "X > 1 && X <= 9 || X == -1",
  "static_cast<signed char>(X)", "unsigned(X)", "(long long)(unsigned long)X != 3",
  "X & INT64_C(-0x80000000)", "X + UINT32_C(-1)", "X < UINT64_C(5)", "X < UINT8_MAX", "(int)X < UINT32_MAX",
  "X == INT32_MIN", "X > std::numeric_limits<int16_t>::max()", "X == std::numeric_limits<int8_t>::min()",
  // Widths.
  "isInt<5>(X)", "isUInt<5>(X)", "isUInt<64>(X)", "isUInt<32>((int)X)", "isIntN(X & 127, 100)",
  "isUIntN(X & 127, -1)", "isShiftedInt<5, 2>(X)", "isShiftedUInt<5, 2>(X)", "SignExtend32<5>(X)",
  "SignExtend64<33>(X)", "SignExtend32(X, X & 31)", "SignExtend64(X, X & 63)", "minIntN(X & 63)",
  "maxIntN(X & 63)", "maxUIntN(X & 63)", "maskTrailingOnes<uint32_t>(X & 31)",
  "maskTrailingZeros<uint8_t>(X & 7)", "maskLeadingOnes<uint64_t>(X & 63)", "maskLeadingZeros<uint16_t>(X & 15)",
  // Bits.
  "isMask_32(X)", "isMask_64(X)", "isShiftedMask_32(X)", "isShiftedMask_64(X)", "isPowerOf2_32(X)",
  "isPowerOf2_64(X)", "Log2_32(X)", "Log2_64(X)", "Log2_32_Ceil(X)", "Log2_64_Ceil(X)", "Hi_32(X)", "Lo_32(X)",
  "Make_64(X, X >> 3)", "llvm::countr_zero<uint32_t>(X)", "llvm::countr_one((uint8_t)X)",
  "llvm::countl_zero((uint16_t)X)", "llvm::countl_one<uint64_t>(X)", "llvm::popcount<uint32_t>(X)",
  "llvm::has_single_bit<uint16_t>(X)", "llvm::bit_width<uint32_t>(X)", "llvm::byteswap((int16_t)X)",
  "reverseBits<uint32_t>(X)", "llvm::rotl<uint8_t>(X, X >> 8)", "llvm::rotr<uint32_t>(X, -3)",
  "std::abs(X)", "abs((int)X)", "std::min(X, INT64_C(7))", "std::max((unsigned)X, 7u)",
  // APInt.
  "A == -1", "A != 5", "A.ult(9)", "A.ule(-1)", "A.ugt(-A)", "A.uge(~A)", "A.slt(-1)", "A.sle(-1u)", "A.sgt(A + 1)",
  "A.sge(0)", "!A", "A.isIntN(X)", "A.isSignedIntN(X)", "A.trunc(8).getZExtValue()", "A.sext(64).getZExtValue()",
  "A.zext(64).getSExtValue()", "A.zextOrTrunc(48).getSExtValue()", "A.sextOrTrunc(48).getZExtValue()",
  "((A * 3 - 1 ^ A) & -16 | 5).getZExtValue()", "(A << 3).getSExtValue()", "A.lshr(X & 31).getSExtValue()",
  "A.shl(A.getBitWidth()).getSExtValue()", "A.lshr(A.getBitWidth()).getSExtValue()",
  "A.ashr(A.getBitWidth()).getSExtValue()", "APInt(8, X & 255).getSExtValue()", "N->getValueType(0).getSizeInBits()"
] in def : Computes<"R = " # term # ";">;

foreach method = [
  "getLimitedValue", "getActiveBits", "getSignificantBits", "popcount", "logBase2", "exactLogBase2", "isZero",
  "getBoolValue", "isOne", "isAllOnes", "isMaxValue", "isNegative", "isNonNegative", "isSignBitSet",
  "isSignBitClear", "isStrictlyPositive", "isNonPositive", "isPowerOf2", "isNegatedPowerOf2", "isMask",
  "isShiftedMask", "isSignMask", "isMinSignedValue", "isMaxSignedValue", "countr_zero", "countr_one",
  "countl_zero", "countl_one"
] in def : Computes<"R = A." # method # "();">;

foreach statements = [
  // References.
  "const int64_t &Q = X; X += 9; R = Q;",
  "const auto &Q = X; const auto &P = Q; X = 9; R = P;",
  "int V = X; const int32_t &Q = V; V++; R = Q;",
  "const int &Q = X; X = 9; R = Q;",
  "const uint64_t &Q = X; X = 9; R = Q;",
  "const int64_t &Q = +X, P = X; X = 9; R = Q + P;",
  "const APInt &Q = A; A += 3; R = Q.getSExtValue();",
  "const int64_t &Q = X; { int64_t X = 1; X++; R = Q; }",
  // Lambdas.
  "auto F = [&](int V) { return V + X; }; X = 9; R = F(X);",
  "auto F = [=](const auto &V) -> uint8_t { return V + X; }; { int64_t X = 1; R = F(X); }",
  "auto F = [&]() { return X; }; auto G = [&](int X) { X++; return F() * X; }; R = G(2);",
  "auto abs = [](int64_t V) { return 7; }; R = std::abs(X) + abs(X);",
  // Assignments and control.
  "uint8_t V = X; V += 200; V >>= 1; V--; R = V;",
  "bool B = X & 2; B += 2; auto C = B; C = 4; R = C;",
  "auto V = (unsigned)X; V = -1; V /= 2; R = V;",
  "if (X < 0) if (X & 1) R = 1; else R = 2;",
  "switch (X & 7) { case 1: R = 1; default: R += 2; case 2: { R += 4; break; } case 3: if (X < 0) break; R = 8; }",
  "int V; if (X) V = 1; else V = 2; assert(V > 0 && (V == 1 || V == 2)); R = V;"
] in def : Computes<statements>;

foreach method = [
  "isZero()", "isNonZero()", "isPosZero()", "isNegZero()", "isNegative()", "isNaN()", "isInfinity()", "isFinite()",
  "isExactlyValue(1.0)", "isExactlyValue(-0.0)", "isExactlyValue(-2.5)", "bitcastToAPInt().ult(9)"
] in def : FPImmLeaf<f64, "return Imm." # method # ";">;
