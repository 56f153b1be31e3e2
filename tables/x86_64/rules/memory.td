// Loads and stores. A plain load is as strong as any, and a plain store releases.

defvar Releasing = (GIMemOrdering GINotAtomic, GIUnordered, GIMonotonic, GIRelease);

// The load that zero-extends from this width to 32 bits, or fills 64.
class Loader<IntWidth w> {
  Instruction Code = !cond(!eq(w, byte): MOVZX32rm8, !eq(w, word): MOVZX32rm16, !eq(w, dword): MOV32rm,
                           true: MOV64rm);
}

foreach w = IntWidths in {
  defvar size = (GIMemSize w.Bits);
  def load_ # w : Rule<(match (G_LOAD (w.Type GPR:$d), address:$at, size)),
                       ByDword<!if(!eq(w, qword), dword, w), Loader<w>.Code, (ins $at)>.Steps>;
  def store_ # w : Rule<(match (G_STORE (w.Type GPR:$x), address:$at, size, Releasing)),
                        (apply (At<"MOV", w, "mr">.Code $at, $x))>;
  def store_immediate_ # w : Rule<
    (match (G_STORE (w.Type GIConst:$c), address:$at, size, Releasing), IsImmediate),
    (apply (At<"MOV", w, "mi">.Code $at, $c))>;

  foreach wide = LongWidths in if !lt(w.Bits, wide.Bits) then {
    defvar name = "_" # w # "_" # wide;
    defvar zero_extending = ByDword<wide, Loader<w>.Code, (ins $at)>.Steps;
    defvar sign_extending = (apply (Op<"MOVSX" # wide.Bits # "rm" # w.Bits>.Code $d, $at));
    def load_unsigned # name : Rule<(match (G_ZEXTLOAD (wide.Type GPR:$d), address:$at, size)),
                                    zero_extending>;
    def load_signed # name : Rule<(match (G_SEXTLOAD (wide.Type GPR:$d), address:$at, size)),
                                  sign_extending>;
    def zero_extend_loaded # name : Rule<(match (G_ZEXT (wide.Type GPR:$d), w.Type:$loaded), Load),
                                         zero_extending>;
    def sign_extend_loaded # name : Rule<(match (G_SEXT (wide.Type GPR:$d), w.Type:$loaded), Load),
                                         sign_extending>;
  }
}

foreach f = Formats in {
  defvar size = (GIMemSize f.Bits);
  def load_ # f : Rule<(match (G_LOAD (f.Type VECR:$d), address:$at, size)),
                       (apply (Op<"MOV" # f.Scalar # "rm_alt">.Code $d, $at))>;
  def store_ # f : Rule<(match (G_STORE (f.Type VECR:$x), address:$at, size, Releasing)),
                        (apply (Op<"MOV" # f.Scalar # "mr">.Code $at, $x))>;
}

foreach v = ShortLanes in {
  defvar size = (GIMemSize v.Bits);
  defvar stem = !if(!eq(v.Bits, 64), "MOVSD", "MOVSS");
  def load_ # v : Rule<
    (match (G_LOAD (v.Type VECR:$d), address:$at, size, (GIMemOrdering GINotAtomic))),
    !if(!eq(v, bytes2), (apply (MOVDI2SSrr $d, (MOVZX32rm16 $at))), (apply (Op<stem # "rm_alt">.Code $d, $at)))>;
  def store_ # v : Rule<
    (match (G_STORE (v.Type VECR:$x), address:$at, size, (GIMemOrdering GINotAtomic))),
    !if(!eq(v, bytes2), (apply (MOVSS2DIrr $wide, $x), (MOV16mr $at, (sub_16bit GR32:$wide))),
        (apply (Op<stem # "mr">.Code $at, $x)))>;
}

foreach v = FullLanes in {
  defvar whole = (GIMemSize 128);
  defvar plain = (GIMemOrdering GINotAtomic);
  def load_ # v : Rule<(match (G_LOAD (v.Type VECR:$d), address:$at, whole, plain)),
                       (apply (MOVUPSrm $d, $at))>;
  def store_ # v : Rule<(match (G_STORE (v.Type VECR:$x), address:$at, whole, plain)),
                        (apply (MOVUPSmr $at, $x))>;
}
