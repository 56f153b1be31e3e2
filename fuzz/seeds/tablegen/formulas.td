include "prelude/Prelude.td"
def Op : GIOpcodes<[G_SMIN, G_UMIN]>;
def Dual : GIOpcodes<[G_SMAX, G_UMAX], Op>;
def : GIDefine<"isSmall(c)", "abs(c) < 16">;
def : GISubRule<"inner", (ins $v, root:$r), [(GICase (match (G_SHL $v, $x, GIInts:$c)), (apply (GIYield $x))),
                                            (GICase (apply (GIYield (G_FREEZE $v))))]>;
def r : GIRule<[
  (GICase (match (Op $d, $x, GIInts:$c), (GILet $by, "log2($c)"), (GIWhere "isSmall($c) && any(at($c, index) > 1)")),
          (apply (Dual $d, (GIRenderer<"inner"> $x), (GIType<"type($x)"> (GIValue "$by + signBits($x)")),
                       (GIKeepFlags $d, NoSWrap, "$c > 0")))),
  (GICase (match (G_TRUNC $d, (G_BUILD_VECTOR GIVariadic<>:$lanes))), (apply (G_BUILD_VECTOR $d, (G_TRUNC $lanes)))),
  (GICase (match (G_ADD $d, $x, $y)),
          (apply (G_FREEZE (GITypeOf<"$x"> GIList<"lanes($y)">:$all), $x), (G_SUB $d, $x, $y)))]>;
