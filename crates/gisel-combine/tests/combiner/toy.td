// The target of the tests that name no other. It only says what is legal.

include "prelude/Prelude.td"

def Toy : Target;
def p0 : PtrValueType<i64, 0>;

def R0 : Register<"r0">;
def F0 : Register<"f0">;
def GPR : RegisterClass<"Toy", [i64], 64, (add R0)>;
def FPR : RegisterClass<"Toy", [f64], 64, (add F0)>;
def GPRB : RegisterBank<"GPRB", [GPR]>;
def FPRB : RegisterBank<"FPRB", [FPR]>;

foreach ty = [i32, i64] in {
  def : GILegal<[G_CONSTANT, G_IMPLICIT_DEF, G_ADD, G_SUB, G_MUL, G_AND, G_OR, G_XOR, G_UMULH,
                 G_SMULH, G_SMIN, G_SMAX, G_UMIN, G_UMAX, G_BSWAP, G_SEXT_INREG, G_FCONSTANT,
                 G_FADD, G_FSUB, G_FMUL, G_FNEG, G_FMA, G_FMAD], [[ty]]>;
  def : GILegal<[G_SDIVREM, G_UDIVREM], [[ty]]>;
  def : GILegal<[G_SHL, G_LSHR, G_ASHR, G_ROTL, G_ROTR, G_FSHL, G_FSHR, G_SBFX, G_UBFX],
                [[ty, ty]]>;
  def : GILegal<[G_LOAD, G_SEXTLOAD, G_ZEXTLOAD, G_STORE], [[ty, p0]]>;
}
def : GILegal<[G_PTR_ADD], [[p0, i64]]>;
def : GILegal<[G_ANYEXT, G_SEXT, G_ZEXT], [[i64, i32]]>;
def : GILegal<[G_TRUNC], [[i32, i64]]>;
def : GILegal<[G_TRUNC_SSAT_S, G_TRUNC_SSAT_U, G_TRUNC_USAT_U], [[i8, i16], [v4i16, v4i32]]>;
