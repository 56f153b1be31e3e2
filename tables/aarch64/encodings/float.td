// The encodings of instructions/float.td.

// How a format changes the encodings, which are given for single precision.
class Precision<ScalarWidth float> {
  defvar is_half = !eq(float, h);
  defvar sz = !if(!eq(float, d), 0x00400000, 0);
  // The field `ftype` of a scalar instruction.
  int Type = !cond(is_half: 3, !eq(float, s): 0, true: 1);
  // The bits to flip in a vector instruction with one source, with two, and across lanes.
  int OneSource = !if(is_half, 0x00580000, sz);
  int TwoSources = !if(is_half, 0x0060C000, sz);
  int Across = !if(is_half, 0x20000000, sz);
}

def : OneSource<"FMOVDr", 0x1E604000>;
def : OneSource<"FMOVSWr", 0x1E260000>;
def : OneSource<"FMOVWSr", 0x1E270000>;
def : OneSource<"FMOVDXr", 0x9E660000>;
def : OneSource<"FMOVXDr", 0x9E670000>;

defvar LaneConversions = [Stem<"SCVTF", 0x0E21D800>, Stem<"UCVTF", 0x2E21D800>,
                          Stem<"FCVTZS", 0x0EA1B800>, Stem<"FCVTZU", 0x2EA1B800>];
defvar LaneExtremes = [Stem<"FMAXNM", 0x2E30C800>, Stem<"FMAX", 0x2E30F800>,
                       Stem<"FMINNM", 0x2EB0C800>, Stem<"FMIN", 0x2EB0F800>];

foreach float = FloatWidths in {
  defvar L = float.Letter;
  defvar precision = Precision<float>;
  defvar ftype = !shl(precision.Type, 22);

  foreach it = [Stem<"FABS", 1>, Stem<"FNEG", 2>, Stem<"FSQRT", 3>, Stem<"FRINTN", 8>, Stem<"FRINTP", 9>,
                Stem<"FRINTM", 10>, Stem<"FRINTZ", 11>, Stem<"FRINTA", 12>, Stem<"FRINTX", 14>,
                Stem<"FRINTI", 15>] in
    def : OneSource<it.Name # L # "r", !or(0x1E204000, ftype, !shl(it.Word, 15))>;
  foreach to = FloatWidths in if !ne(to, float) then
    def : OneSource<"FCVT" # to.Letter # L # "r", !or(0x1E224000, ftype, !shl(Precision<to>.Type, 15))>;
  foreach it = [Stem<"FMUL", 0>, Stem<"FDIV", 1>, Stem<"FADD", 2>, Stem<"FSUB", 3>, Stem<"FMAX", 4>,
                Stem<"FMIN", 5>, Stem<"FMAXNM", 6>, Stem<"FMINNM", 7>, Stem<"FNMUL", 8>] in
    def : TwoSources<it.Name # L # "rr", !or(0x1E200800, ftype, !shl(it.Word, 12))>;
  foreach it = [Stem<"FMADD", 0x1F000000>, Stem<"FMSUB", 0x1F008000>, Stem<"FNMADD", 0x1F200000>,
                Stem<"FNMSUB", 0x1F208000>] in
    def : ThreeSources<it.Name # L # "rrr", !or(it.Word, ftype)>;

  def : WithRd<"FMOV" # L # "i", (ops $Rd, $imm8), !or(0x1E201000, ftype)> {
    bits<8> imm8;
    let Inst{20-13} = imm8;
  }
  def : Comparing<"FCMP" # L # "rr", (ops $Rn, $Rm), !or(0x1E202000, ftype)> {
    bits<5> Rm;
    let Inst{20-16} = Rm;
  }
  def : Comparing<"FCMP" # L # "ri", (ops $Rn), !or(0x1E202008, ftype)>;
  def : ComparingIf<"FCCMP" # L # "rr", !or(0x1E200400, ftype)>;
  def : Selecting<"FCSEL" # L # "rrr", !or(0x1E200C00, ftype)>;

  foreach width = IntWidths in foreach sign = [Stem<"S", 0>, Stem<"U", 0x00010000>] in {
    defvar word = !or(ftype, sign.Word, SixtyFour<width>.Bit);
    def : OneSource<sign.Name # "CVTFU" # width.Letter # L # "ri", !or(0x1E220000, word)>;
    foreach it = [Stem<"FCVTA", 0x1E240000>, Stem<"FCVTP", 0x1E280000>, Stem<"FCVTM", 0x1E300000>,
                  Stem<"FCVTZ", 0x1E380000>] in
      def : OneSource<it.Name # sign.Name # "U" # width.Letter # L # "r", !or(it.Word, word)>;
  }

  // These are the scalar forms of vector instructions.
  def : TwoSources<"FABD" # float.Bits, !xor(0x2EA0D400, Scalar, precision.TwoSources)>;
  if !ne(float, h) then foreach it = LaneConversions in
    def : OneSource<it.Name # "v1i" # float.Bits, !xor(it.Word, Scalar, precision.OneSource)>;
  foreach it = !listconcat(LaneExtremes, [Stem<"FADD", 0x2E30D800>]) in
    def : OneSource<it.Name # "Pv2i" # float.Bits # "p", !xor(it.Word, Scalar, precision.Across)>;
}

foreach v = FloatArrangements in {
  defvar precision = Precision<v.Lane>;
  defvar q = Shape<v>.Q;
  def : Filling<"FMOV" # v.Floats # "_ns",
                !or(q, !cond(!eq(v.Lane, h): 0x0F00FC00, !eq(v.Lane, s): 0x0F00F400, true: 0x2F00F400))>;

  foreach it = !listconcat(LaneConversions, [
      Stem<"FABS", 0x0EA0F800>, Stem<"FNEG", 0x2EA0F800>, Stem<"FSQRT", 0x2EA1F800>,
      Stem<"FRINTN", 0x0E218800>, Stem<"FRINTM", 0x0E219800>, Stem<"FRINTP", 0x0EA18800>,
      Stem<"FRINTZ", 0x0EA19800>, Stem<"FRINTA", 0x2E218800>, Stem<"FRINTX", 0x2E219800>,
      Stem<"FRINTI", 0x2EA19800>]) in
    def : OneSource<it.Name # v.Floats, !xor(it.Word, q, precision.OneSource)>;
  foreach it = [Stem<"FCMGT", 0x0EA0C800>, Stem<"FCMEQ", 0x0EA0D800>, Stem<"FCMLT", 0x0EA0E800>,
                Stem<"FCMGE", 0x2EA0C800>, Stem<"FCMLE", 0x2EA0D800>] in
    def : OneSource<it.Name # v.Ints # "rz", !xor(it.Word, q, precision.OneSource)>;

  foreach it = [Stem<"FADD", 0x0E20D400>, Stem<"FSUB", 0x0EA0D400>, Stem<"FMUL", 0x2E20DC00>,
                Stem<"FDIV", 0x2E20FC00>, Stem<"FMAX", 0x0E20F400>, Stem<"FMIN", 0x0EA0F400>,
                Stem<"FMAXNM", 0x0E20C400>, Stem<"FMINNM", 0x0EA0C400>, Stem<"FADDP", 0x2E20D400>,
                Stem<"FMAXP", 0x2E20F400>, Stem<"FMINP", 0x2EA0F400>, Stem<"FMAXNMP", 0x2E20C400>,
                Stem<"FMINNMP", 0x2EA0C400>, Stem<"FABD", 0x2EA0D400>, Stem<"FCMEQ", 0x0E20E400>,
                Stem<"FCMGE", 0x2E20E400>, Stem<"FCMGT", 0x2EA0E400>] in
    def : TwoSources<it.Name # v.Floats, !xor(it.Word, q, precision.TwoSources)>;
  foreach it = [Stem<"FMLA", 0x0E20CC00>, Stem<"FMLS", 0x0EA0CC00>] in
    def : Accumulating<it.Name # v.Floats, !xor(it.Word, q, precision.TwoSources)>;

  if !gt(v.Count, 2) then foreach it = LaneExtremes in
    def : OneSource<it.Name # "V" # v.Ints # "v", !xor(it.Word, q, precision.Across)>;
}

foreach step = [h_to_s, s_to_d] in {
  defvar sz = Precision<step.Wide.Lane>.OneSource;
  def : OneSource<"FCVTL" # step.Half.Ints, !or(0x0E217800, sz)>;
  def : OneSource<"FCVTL" # step.Full.Ints, !or(0x0E217800, sz, Q)>;
  def : OneSource<"FCVTN" # step.Half.Ints, !or(0x0E216800, sz)>;
}
def : OneSource<"FCVTXNv2f32", 0x2E616800>;
def : OneSource<"FCVTXNv1i64", !or(0x2E616800, Scalar)>;
