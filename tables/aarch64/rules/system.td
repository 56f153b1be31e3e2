// Traps, barriers and hints, the stack frame, and what is refused.

// The numbers are those that debuggers and kernels expect.
def stop : Rule<(match (G_TRAP)), (apply (BRK 1))>;
def stop_in_debugger : Rule<(match (G_DEBUGTRAP)), (apply (BRK 0xF000))>;
def stop_in_sanitizer : Rule<
  (match (G_UBSANTRAP $check)), (apply (BRK (GIExpr "0x5500 | ($check & 255)")))>;

foreach opcode = [DMB, DSB, ISB, HINT] in
  def opcode#"_intrinsic" : Rule<
    (match (G_INTRINSIC_W_SIDE_EFFECTS GIIntrinsic<"llvm.aarch64." # !tolower(!cast<string>(opcode))>, GIConst:$kind),
           (GICheck !if(!eq(opcode, HINT), "isUInt<7>($kind)", "isUInt<4>($kind)"))),
    (apply (opcode $kind))>;

def start_variadic : ByAction<G_VASTART, "emitVaStart">;
def copy_variadic_list : Rule<
  (match (G_INTRINSIC_W_SIDE_EFFECTS GIIntrinsic<"llvm.va_copy">, $to, $from)),
  (apply (LDRQui $low, $from, 0), (LDRQui $high, $from, 1), (STRQui $low, $to, 0),
         (STRQui $high, $to, 1))>;
def frame_of_caller : Rule<
  (match (G_INTRINSIC $dst, GIIntrinsic<"llvm.frameaddress">, $depth)),
  (apply (GIAction<"emitFrameAddress"> $dst, $depth))>;
def return_address : Rule<
  (match (G_INTRINSIC $dst, GIIntrinsic<"llvm.returnaddress">, $depth)),
  (apply (GIAction<"emitReturnAddress"> $dst, $depth))>;

// These come after every rule that could select the instruction, and only say why none does.
class Refused<dag matched, dag refusal> : Rule<matched, (apply refusal), -100>;

foreach opcode = [G_BRINDIRECT, G_BRJT, G_BLOCK_ADDR] in
  def refuse_#opcode : Refused<(match (wip_match_opcode opcode):$root), (GIAction<"refuseJump">)>;
def refuse_pool_address : Refused<(match (G_CONSTANT_POOL ?, ?)), (GIAction<"refuseAddress">)>;

foreach opcode =
  [G_LOAD, G_STORE, G_ADD, G_SUB, G_AND, G_OR, G_XOR, G_SADDSAT, G_UADDSAT, G_SSUBSAT,
   G_USUBSAT, G_SPLAT_VECTOR, G_INSERT_VECTOR_ELT, G_EXTRACT_VECTOR_ELT, G_INTRINSIC,
   G_INTRINSIC_W_SIDE_EFFECTS] in
  def refuse_scalable_#opcode : Refused<
    (match (wip_match_opcode opcode):$root, (GIPredicate<"isScalable"> $root)),
    (GIAction<"refuseScalable">)>;
def refuse_vector_length : Refused<(match (G_VSCALE ?, ?)), (GIAction<"refuseScalable">)>;

let Predicates = [StrictAlign] in foreach opcode = [G_LOAD, G_SEXTLOAD, G_ZEXTLOAD, G_STORE] in
  def refuse_strict_#opcode : Refused<(match (wip_match_opcode opcode):$root),
                                      (GIAction<"refuseStrictAlign">)>;

def refuse_signed_address : Refused<
  (match (wip_match_opcode G_PTRAUTH_GLOBAL_VALUE):$root), (GIAction<"refuseSigned">)>;
foreach name = ["sign", "auth", "resign", "strip", "blend", "sign.generic"] in {
  defvar opcode =
    !if(!or(!eq(name, "auth"), !eq(name, "resign")), G_INTRINSIC_W_SIDE_EFFECTS, G_INTRINSIC);
  def refuse_#!subst(".", "_", name) : Refused<
    (match (opcode ?, GIIntrinsic<"llvm.ptrauth." # name>, GIVariadic<1, 0>:$rest)),
    (GIAction<"refuseSigned">)>;
}
