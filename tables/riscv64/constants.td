// Constants. Rules take the common shapes, and a search finds a sequence for the rest.

def upper20 : ImmLeaf<iXLen, [{ return isShiftedInt<20, 12>(Imm); }]>;
def simm32  : ImmLeaf<iXLen, [{ return isInt<32>(Imm); }]>;

// C.LI and C.SLLI take four bytes, where LUI and ADDIW take six or eight.
def shifted_simm6
    : ImmLeaf<iXLen, [{ return Imm != 0 && isInt<6>(Imm >> countr_zero<uint64_t>(Imm)); }]>;

// From the shortest to the longest.
let AddedComplexity = 6 in
def constant_zero : Rule<(G_CONSTANT (iXLen GPR:$d), 0), (COPY GPR:$d, X0)>;

let AddedComplexity = 5 in
def constant_small : Rule<(G_CONSTANT (iXLen GPR:$d), simm12:$c), (ADDI $d, X0, $c)>;

let AddedComplexity = 4 in
def constant_upper : Rule<(G_CONSTANT (iXLen GPR:$d), upper20:$c),
                          (LUI $d, (GIExpr "$c >> 12 & 0xfffff"))>;

let AddedComplexity = 3, Predicates = [HasZbs] in
def constant_bit : Rule<(G_CONSTANT (iXLen GPR:$d), high_bit:$c),
                        (BSETI $d, X0, (GIExpr "countr_zero<uint64_t>($c)"))>;

let AddedComplexity = 2 in {
  def constant_shifted : Rule<(G_CONSTANT (iXLen GPR:$d), shifted_simm6:$c),
                              (SLLI $d, (ADDI X0, (GIExpr "$c >> countr_zero<uint64_t>($c)")),
                                    (GIExpr "countr_zero<uint64_t>($c)"))>;
  def constant_mask : Rule<(G_CONSTANT (iXLen GPR:$d), long_mask:$c),
                           (SRLI $d, (ADDI X0, -1), (GIExpr ZerosAbove<"$c">.Text))>;
}

let AddedComplexity = 1 in
def constant_word : Rule<(G_CONSTANT (iXLen GPR:$d), simm32:$c),
                         (!if(Is64, ADDIW, ADDI) $d, (LUI (GIExpr "($c + 0x800) >> 12 & 0xfffff")),
                          (GIExpr "SignExtend64<12>($c)"))>;

def constant_any : Rule<(G_CONSTANT GPR:$d, $c), (GIAction<"buildConstant"> $d, $c),
                        [FitsRegister]>;

// A float goes through X registers.
class FloatZero<Format format> {
  dag Made = !cond(!eq(format, half): (FMV_H_X $d, X0), !eq(format, single): (FMV_W_X $d, X0),
                   Is64: (FMV_D_X $d, X0), true: (FCVT_D_W $d, X0, ToNearest));
}
foreach format = Formats in let Predicates = [format.Holds] in {
  defvar type = format.Type;
  def zero_ # format : Rule<(G_FCONSTANT (type FPRB:$d), $c), FloatZero<format>.Made,
                            [(GICheck "$c == 0")]>;
  def constant_ # format : Rule<(G_FCONSTANT (type FPRB:$d), $c), (GIAction<"buildFloat"> $d, $c)>;
}
def constant_float_bits : Rule<(G_FCONSTANT GPR:$d, $c), (GIAction<"buildConstant"> $d, $c),
                               [FitsRegister]>;
