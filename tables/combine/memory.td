// Loads and stores, and branches.

defvar LoadOpcodes = [G_LOAD, G_SEXTLOAD, G_ZEXTLOAD];
defvar Loads = !foreach(op, LoadOpcodes, (op ?));

// The root is the extension, so that the many loads without one cost nothing.
def extending_loads : ByShape<"extendLoad", Of<Extends, Loads>.Only>;

// Most masks pick flags, and are too small to be a byte.
def load_and_mask : GICombineRule<(defs root:$dst),
  (match (OneOf<!foreach(load, Loads, (G_AND $dst, load, GIConst:$mask)), (ins $mask)> $dst, $mask),
         (GICheck "$mask >= 255")),
  (apply (GIAction<"matchCombineLoadWithAndMask">))>;

defvar SignExtending = (G_SEXTLOAD:$load ?, (GIMemOrdering GINotAtomic));
def SignLoaded : GIVariable<(ins SignExtending, (G_TRUNC SignExtending))>;
def sext_trunc_sextload : Rewrite<
  (match (G_SEXT_INREG $dst, SignLoaded:$x, $bits),
         (GIWhere "lanes(memoryType($load)) == lanes($x) && width(memoryType($load)) <= $bits")),
  (apply (GIReplaceReg $dst, $x))>;

def sext_inreg_of_load : ByShape<"matchSextInRegOfLoad", Of<[G_SEXT_INREG], Loads>.Left>;

def combine_extracted_vector_load : ByShape<"matchCombineExtractedVectorLoad",
  [(G_EXTRACT_VECTOR_ELT $dst, (G_LOAD ?), GIConst:$lane)]>;

defvar Gathered = [(G_OR ?, ?), (G_SHL ?, GIConst:$by)];
def load_or_combine : ByShape<"matchLoadOrCombine",
  !listconcat(Of<[G_OR], Gathered>.Left, Of<[G_OR], Gathered>.Right)>;

def combine_indexed_load_store :
  ByOpcode<"matchCombineIndexedLoadStore", !listconcat(LoadOpcodes, [G_STORE])>;

def inline_memcpy : GICombineRule<(defs root:$copy),
  (match (G_MEMCPY ?, ?, GIConst:$size, ?):$copy), (apply (GIAction<"inlineCopy">))>;
def expand_memcpy_inline : ByOpcode<"expandInlineCopy", [G_MEMCPY_INLINE]>;

def inline_memmove : GICombineRule<(defs root:$copy),
  (match (G_MEMMOVE ?, ?, GIConst:$size, ?):$copy), (apply (GIAction<"inlineCopy">))>;
def inline_memset : GICombineRule<(defs root:$fill),
  (match (G_MEMSET ?, 0, GIConst:$size, ?):$fill), (apply (GIAction<"inlineClearing">))>;
def expand_memset_inline : ByOpcode<"expandInlineFill", [G_MEMSET_INLINE]>;

def loads : GICombineGroup<[
  extending_loads, load_and_mask, sext_trunc_sextload, sext_inreg_of_load,
  combine_extracted_vector_load, load_or_combine, combine_indexed_load_store,
  inline_memcpy, inline_memmove, inline_memset, expand_memcpy_inline, expand_memset_inline]>;

def opt_brcond_by_inverting_cond : ByOpcode<"fallThrough", [G_BRCOND]>;
