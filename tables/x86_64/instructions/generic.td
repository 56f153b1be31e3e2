// The generic opcodes that lowering.td adds.

class TargetGeneric<list<DAGOperand> inputs> : Computes<"", [type0], inputs> {
  let isPreISelOpcode = true;
}

// These shift every lane by one constant, which is less than the lane's width.
foreach name = ["VSHLI", "VSRLI", "VSRAI"] in def G_ # name : TargetGeneric<[type0, untyped_imm_0]>;

// A bit for the sign of each lane, with anything above those.
def G_MOVMSK : TargetGeneric<[type1]>;
