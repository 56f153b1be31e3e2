// What LLVM's RISC-V legalizer makes besides the standard generic opcodes.

multiclass Generic<list<string> names, dag inputs> {
  let isPreISelOpcode = true in defm NAME : Ops<names, (outs type0:$d), inputs>;
}

// These read the low 32 bits of their inputs, and sign-extend a result of 32 bits.
defm G_ : Generic<["SLLW", "SRLW", "SRAW", "ROLW", "RORW", "DIVW", "DIVUW", "REMUW"],
                  (ins type0:$a, type0:$b)>;
defm G_ : Generic<["CLZW", "CTZW"], (ins type0:$a)>;
defm G_ : Generic<["FCVT_W_RV64", "FCVT_WU_RV64"], (ins type1:$a, untyped_imm_0:$rounding)>;

defm G_ : Generic<["FCLASS"], (ins type1:$a)>;

// Updates of a byte or two within an aligned word: the word's address, values shifted into place,
// a mask, and the ordering.
defvar Integer = !if(Is64, llvm_i64_ty, llvm_i32_ty);
class MaskedAtomic<int values>
    : Intrinsic<[Integer], [llvm_ptr_ty] # !listsplat(Integer, !add(values, 2)),
                [ImmArg<ArgIndex<!add(values, 2)>>]>;
foreach name = ["xchg", "add", "sub", "nand", "umin", "umax"] in
  def int_riscv_masked_atomicrmw_ # name : MaskedAtomic<1>;
// These two have, after the mask, the shift that brings the sign to the top.
foreach name = ["min", "max"] in def int_riscv_masked_atomicrmw_ # name : MaskedAtomic<2>;
def int_riscv_masked_cmpxchg : MaskedAtomic<2>;
