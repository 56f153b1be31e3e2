// Patterns for the opcodes that LLVM added after 22.
// RUN: gisel compile %s -o %t.gmt
// RUN: gisel select %S/after_llvm_22.mir --table %t.gmt
include "prelude/Prelude.td"

def Toy : Target { let GIPointersAreIntegers = true; }
foreach n = 0...3 in def R#n : Register;
def GPR : RegisterClass<"Toy", [i64, f64], 64, (sequence "R%u", 0, 3)>;
def Ints : RegisterBank<"ints", [GPR]>;

class Op<dag results, dag inputs> : Instruction {
  let OutOperandList = results;
  let InOperandList = inputs;
}
foreach name = ["SIGNS", "LOADWORD", "LOADFLOAT"] in def name : Op<(outs GPR:$d), (ins GPR:$a)>;
foreach name = ["STOREWORD", "STOREFLOAT"] in def name : Op<(outs), (ins GPR:$a, GPR:$b)>;
def PRODUCT : Op<(outs GPR:$d), (ins GPR:$a, GPR:$b)>;

def : Pat<(i64 (ctls i64:$a)), (SIGNS $a)>;
def : Pat<(clmul i64:$a, i64:$b), (PRODUCT $a, $b)>;

// A narrow access of a float has an opcode of its own where the operator's equivalent names one.
def read : GINode<G_LOAD, SDTLoad, [SDNPHasChain]> { let IfFPExtend = G_FPEXTLOAD; }
def write : GINode<G_STORE, SDTStore, [SDNPHasChain]> { let IfFPTrunc = G_FPTRUNCSTORE; }
def narrow_read : PatFrag<(ops node:$p), (read node:$p)> {
  let IsLoad = true;
  let IsAnyExtLoad = true;
}
def narrow_write : PatFrag<(ops node:$v, node:$p), (write node:$v, node:$p)> {
  let IsStore = true;
  let IsTruncStore = true;
}
def : Pat<(i64 (narrow_read i64:$p)), (LOADWORD $p)>;
def : Pat<(f64 (narrow_read i64:$p)), (LOADFLOAT $p)>;
def : Pat<(narrow_write i64:$v, i64:$p), (STOREWORD $v, $p)>;
def : Pat<(narrow_write f64:$v, i64:$p), (STOREFLOAT $v, $p)>;
