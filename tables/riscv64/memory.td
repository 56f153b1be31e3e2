// Loads and stores.

// A stronger ordering arrives as a monotonic access between fences.
defvar Relaxed = (GIMemOrdering GINotAtomic, GIUnordered, GIMonotonic);

// `from` and `to` lack their addresses.
class Access<dag from, int width, dag to, dag address, dag operands>
    : Rule<!con(from, !setdagop(address, !getdagop(from)),
                !setdagop((ops (GIMemSize width), Relaxed), !getdagop(from))),
           !con(to, !setdagop(operands, !getdagop(to)))>;

multiclass Accesses<dag from, int width, dag to> {
  def NAME : Access<from, width, to, (ops $at), (ops $at, 0)>;
  def _offset : Access<from, width, to, (ops (G_PTR_ADD $at, simm12:$c)), (ops $at, $c)>;
  def _frame : Access<from, width, to, (ops (G_FRAME_INDEX $object)), (ops $object, 0)>;
  def _frame_offset : Access<from, width, to, (ops (G_PTR_ADD (G_FRAME_INDEX $object), simm12:$c)),
                             (ops $object, $c)>;
}

// Where any extension will do, these are the ones that have a compressed form.
defm load8  : Accesses<(G_LOAD GPR:$d), 8, (LBU $d)>;
defm load16 : Accesses<(G_LOAD GPR:$d), 16, (LH $d)>;
defm load32 : Accesses<(G_LOAD GPR:$d), 32, (LW $d)>;
if Is64 then defm load64 : Accesses<(G_LOAD GPR:$d), 64, (LD $d)>;

defm load_signed8  : Accesses<(G_SEXTLOAD GPR:$d), 8, (LB $d)>;
defm load_signed16 : Accesses<(G_SEXTLOAD GPR:$d), 16, (LH $d)>;
if Is64 then defm load_signed32 : Accesses<(G_SEXTLOAD GPR:$d), 32, (LW $d)>;

defm load_unsigned8  : Accesses<(G_ZEXTLOAD GPR:$d), 8, (LBU $d)>;
defm load_unsigned16 : Accesses<(G_ZEXTLOAD GPR:$d), 16, (LHU $d)>;
if Is64 then defm load_unsigned32 : Accesses<(G_ZEXTLOAD GPR:$d), 32, (LWU $d)>;

defm store8  : Accesses<(G_STORE GPR:$x), 8, (SB (GIOrZero $x, X0))>;
defm store16 : Accesses<(G_STORE GPR:$x), 16, (SH (GIOrZero $x, X0))>;
defm store32 : Accesses<(G_STORE GPR:$x), 32, (SW (GIOrZero $x, X0))>;
if Is64 then defm store64 : Accesses<(G_STORE GPR:$x), 64, (SD (GIOrZero $x, X0))>;

let Predicates = [HasF] in {
  defm load_single  : Accesses<(G_LOAD (f32 FPRB:$d)), 32, (FLW $d)>;
  defm store_single : Accesses<(G_STORE (f32 FPRB:$x)), 32, (FSW $x)>;
}
let Predicates = [HasD] in {
  defm load_double  : Accesses<(G_LOAD (f64 FPRB:$d)), 64, (FLD $d)>;
  defm store_double : Accesses<(G_STORE (f64 FPRB:$x)), 64, (FSD $x)>;
}

// The low part of an F register goes through an X register. Without Zfhmin, a half is such a part.
multiclass LowPart<Format format, int width, Instruction read, Instruction write> {
  defvar type = format.Type;
  defvar toFloat = !if(!eq(format, single), FMV_W_X, FMV_D_X);
  defvar toInteger = !if(!eq(format, single), FMV_X_W, FMV_X_D);
  let Predicates = [format.Needs] in {
    def load_ # NAME : Rule<(G_LOAD (type FPRB:$d), $at, (GIMemSize width), Relaxed),
                            (toFloat $d, (read $at, 0))>;
    def store_ # NAME : Rule<(G_STORE (type FPRB:$x), $at, (GIMemSize width), Relaxed),
                             (write (toInteger $x), $at, 0)>;
  }
}
foreach format = NarrowFormats in {
  defm low8_ # format  : LowPart<format, 8, LBU, SB>;
  defm low16_ # format : LowPart<format, 16, LHU, SH>;
}
if Is64 then defm low32_double : LowPart<double, 32, LW, SW>;
