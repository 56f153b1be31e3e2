// What the pseudo-instructions of the rules become after allocation.

// A register's value does not matter to an instruction that reads it twice.
def : GIEmitAs<(V_SET0 $d), [(XORPSrr $d, $d, $d)]>;
def : GIEmitAs<(V_SETALLONES $d), [(PCMPEQDrr $d, $d, $d)]>;
foreach zero = [FsFLD0SS, FsFLD0SD] in def : GIEmitAs<(zero $d), [(XORPSrr $d, $d, $d)]>;

foreach select = [CMOV_FR32, CMOV_FR64, CMOV_VR128] in
  def : GIEmitAs<(select $d, $no, $yes, $condition),
                 [(JCC_1 $done, (GIExpr "$condition ^ 1")), (MOVAPSrr $d, $yes), (GILabel $done)]>;

// A linker may put a cheaper model in the place of these, so they must have just these bytes.
defvar AskLibrary = (CALL64pcrel32 (MO_PLT (GISymbolNamed "__tls_get_addr")));
def : GIEmitAs<(TLS_addr64 $base, $scale, $index, $entry, $segment),
               [(GIBytes 0x66), (LEA64r RDI, $base, $scale, $index, $entry, $segment),
                (GIBytes 0x66, 0x66, 0x48), AskLibrary]>;
def : GIEmitAs<(TLS_base_addr64 $base, $scale, $index, $entry, $segment),
               [(LEA64r RDI, $base, $scale, $index, $entry, $segment), AskLibrary]>;

def : GIEmitAs<(CODED_TRAP $code), [(GITrapSite $code), (TRAP)]>;
