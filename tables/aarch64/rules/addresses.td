// The addresses of symbols, in the small code model.

def frame_address : Rule<(match (G_FRAME_INDEX $dst, $slot)), (apply (ADDXri $dst, $slot, 0, 0))>;

def near_address : Rule<
  (match (G_GLOBAL_VALUE $dst, $symbol), (GIPredicate<"isNearSymbol"> $symbol, 0, 1)),
  (apply (MOVaddr $dst, (MO_PAGE $symbol), (MO_PAGEOFF $symbol))), 1>;
def near_address_plus : Rule<
  (match (G_PTR_ADD $dst, (G_GLOBAL_VALUE $symbol):$base, (G_CONSTANT $c)), (GIHasOneUse $base),
         (GIPredicate<"isNearSymbol"> $symbol, $c, 1)),
  (apply (MOVaddr $dst, (GIRenderer<"renderPage"> $symbol, $c),
                  (GIRenderer<"renderInPage"> $symbol, $c))), 20>;

// LLVM's legalizer splits each address that the linker will know into a page and the rest.
def local_address : Rule<
  (match (G_ADD_LOW $dst, (ADRP $page), $rest)), (apply (MOVaddr $dst, $page, $rest))>;
def low_bits_of_address : Rule<
  (match (G_ADD_LOW $dst, $page, $rest)), (apply (ADDXri $dst, $page, $rest, 0))>;

def address_from_got : Rule<
  (match (G_GLOBAL_VALUE $dst, $symbol), (GIPredicate<"isPlainGotEntry"> $symbol)),
  (apply (LOADgot $dst, (MO_GOT $symbol)))>;

// Thread-local variables, and what is refused.
def other_address : Rule<
  (match (G_GLOBAL_VALUE $dst, $symbol)), (apply (GIAction<"emitGlobalAddress"> $dst, $symbol))>;

// The variable's G_GLOBAL_VALUE has done the work.
def thread_local_address : Rule<
  (match (G_INTRINSIC $dst, GIIntrinsic<"llvm.threadlocal.address">, $variable)),
  (apply (COPY $dst, $variable))>;
def thread_pointer : Rule<
  (match (G_INTRINSIC $dst, GIIntrinsic<"llvm.thread.pointer">)), (apply (MOVbaseTLS $dst))>;

class PagedAddress<Instruction opcode, Instruction move, dag conditions = (match)> : Rule<
  !con((match (opcode $dst, $symbol)), conditions),
  (apply (move $dst, (MO_PAGE $symbol), (MO_PAGEOFF $symbol)))>;
def block_address : PagedAddress<G_BLOCK_ADDR, MOVaddrBA, (match plain_jumps)>;
def jump_table_address : PagedAddress<G_JUMP_TABLE, MOVaddrJT>;
def constant_pool_address : PagedAddress<
  G_CONSTANT_POOL, MOVaddrCP, (match (GIPredicate<"hasPlainAddresses">))>;
