// The limits of legal forms, and each action of the legalizer.
include "prelude/Prelude.td"

def Stored : Target;
def p0 : PtrValueType<i32, 0>;

def : GILegal<[G_ICMP], [[i32, i32]]> { let Conditions = [ICMP_EQ, ICMP_ULT]; }
def : GILegal<[G_SEXT_INREG], [[i32]]> { let Immediates = [8, 16]; }
def : GILegal<[G_LOAD], [[i64, p0]], 64> { let Unaligned = true; let WideAtomic = true; }
def : GILegal<[G_EXTRACT_VECTOR_ELT], [[i32, v4i32]]> { let ConstantLane = true; }

def : GIWiden<[G_CTPOP], [[i8, i8]], i32, 1>;
def : GINarrow<[G_MUL], [[i64]]>;
def : GISplit<[G_ADD], [[v8i32]], 4>;
def : GIPad<[G_ADD], [[v2i32]], 4>;
def : GIExpand<[G_ABS]>;
def : GILibCall<[G_UDIV], [], "divide">;
def : GICustom<[G_ICMP]>;
