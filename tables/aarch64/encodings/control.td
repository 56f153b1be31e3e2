// The encodings of instructions/control.td. The distance of a branch counts bytes.

let IsCall = true in class ToSymbol<int elfType> : GIFixup<elfType, ?, "$symbol - $place">;
def jump_distance : GISigned<26, 4>, GIEncoded<"", [ToSymbol<282>]>; // R_AARCH64_JUMP26
def call_distance : GISigned<26, 4>, GIEncoded<"", [ToSymbol<283>]>; // R_AARCH64_CALL26

class Jump<string name, GIEncoded distance, bits<32> word> : Word<name, (ops distance:$to), word> {
  bits<28> to;
  let Inst{25-0} = to{27-2};
}
def : Jump<"B", jump_distance, 0x14000000>;
def : Jump<"BL", call_distance, 0x94000000>;

foreach it = [Stem<"BR", 0xD61F0000>, Stem<"BLR", 0xD63F0000>, Stem<"RET", 0xD65F0000>] in
  def : Comparing<it.Name, (ops $Rn), it.Word>;

def : Word<"Bcc", (ops $cond, GISigned<19, 4>:$to), 0x54000000> {
  bits<4> cond;
  bits<21> to;
  let Inst{23-5} = to{20-2};
  let Inst{3-0} = cond;
}

foreach width = IntWidths in foreach test = [Stem<"Z", 0>, Stem<"NZ", 0x01000000>] in {
  def : WithRd<"CB" # test.Name # width.Letter, (ops $Rd, GISigned<19, 4>:$to),
               !or(0x34000000, test.Word, SixtyFour<width>.Bit)> {
    bits<21> to;
    let Inst{23-5} = to{20-2};
  }
  // The X form is for the high word alone.
  def : WithRd<"TB" # test.Name # width.Letter,
               (ops $Rd, GIRange<!sub(width.Bits, 32), !sub(width.Bits, 1)>:$tested, GISigned<14, 4>:$to),
               !or(0x36000000, test.Word)> {
    bits<6> tested;
    bits<16> to;
    let Inst{31} = tested{5};
    let Inst{23-19} = tested{4-0};
    let Inst{18-5} = to{15-2};
  }
}

defvar PagesAway = "($symbol >> 12) - ($place >> 12)";
def got_page : GIFixup<311, MO_GOT, PagesAway> { let ThroughGOT = true; } // R_AARCH64_ADR_GOT_PAGE
def page_distance : GISigned<21>, GIEncoded<"", [
  GIFixup<275, MO_PAGE, PagesAway>, // R_AARCH64_ADR_PREL_PG_HI21
  got_page,
  GIFixup<541, MO_TLS>,             // R_AARCH64_TLSIE_ADR_GOTTPREL_PAGE21
  GIFixup<562, MO_TLS_DESC>]>;      // R_AARCH64_TLSDESC_ADR_PAGE21
def : WithRd<"ADRP", (ops $Rd, page_distance:$pages), 0x90000000> {
  bits<21> pages;
  let Inst{30-29} = pages{1-0};
  let Inst{23-5} = pages{20-2};
}

def : Word<"BRK", (ops $imm16), 0xD4200000> {
  bits<16> imm16;
  let Inst{20-5} = imm16;
}
foreach it = [Stem<"CLREX", 0xD503305F>, Stem<"DSB", 0xD503309F>, Stem<"DMB", 0xD50330BF>,
              Stem<"ISB", 0xD50330DF>] in
  def : Word<it.Name, (ops $CRm), it.Word> {
    bits<4> CRm;
    let Inst{11-8} = CRm;
  }
def : Word<"HINT", (ops $imm7), 0xD503201F> {
  bits<7> imm7;
  let Inst{11-5} = imm7;
}
def : Word<"XPACLRI", (ops), 0xD50320FF>;
def : WithRd<"MRS", (ops $Rd, GIRange<0x8000, 0xFFFF>:$system), 0xD5200000> {
  bits<16> system;
  let Inst{20-5} = system;
}
