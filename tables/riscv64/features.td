// The extensions that rules ask about, and those that they need or are grouped under.

// The width of an X register, and the integer of that width.
#ifdef RV32
defvar iXLen = i32;
#else
defvar iXLen = i64;
#endif
defvar XLen = iXLen.Size;
defvar Is64 = !eq(XLen, 64);

class Extension<string name, list<SubtargetFeature> implies = []>
    : SubtargetFeature<!tolower(name), "Has" # name, "true", "", implies>;

def Zmmul  : Extension<"Zmmul">;
def ExtM   : Extension<"M", [Zmmul]>;
def Zaamo  : Extension<"Zaamo">;
def Zalrsc : Extension<"Zalrsc">;
def ExtA   : Extension<"A", [Zaamo, Zalrsc]>;
def Zicsr  : Extension<"Zicsr">;
def ExtF   : Extension<"F", [Zicsr]>;
def ExtD   : Extension<"D", [ExtF]>;
def Zfa    : Extension<"Zfa", [ExtF]>;
def Zfhmin : Extension<"Zfhmin", [ExtF]>;
def Zfh    : Extension<"Zfh", [Zfhmin]>;
def Zabha  : Extension<"Zabha", [Zaamo]>;
def Zacas  : Extension<"Zacas", [Zaamo]>;
def Zba    : Extension<"Zba">;
def Zbb    : Extension<"Zbb">;
def Zbc    : Extension<"Zbc">;
def Zbkc   : Extension<"Zbkc">;
def Zbs    : Extension<"Zbs">;
def ExtB   : Extension<"B", [Zba, Zbb, Zbs]>;
def ExtG   : Extension<"G", [ExtM, ExtA, ExtD]>;
def Zca    : Extension<"Zca">;
def Zcb    : Extension<"Zcb", [Zca]>;
def Zcd    : Extension<"Zcd", [Zca, ExtD]>;
def Zcf    : Extension<"Zcf", [Zca, ExtF]>;
def ExtC   : Extension<"C", [Zca]>;
def Ztso   : Extension<"Ztso">;
def ExtE   : Extension<"E">;
def Zvl32b : Extension<"Zvl32b">;
def Zve32x : Extension<"Zve32x", [Zicsr, Zvl32b]>;

def LandingPads   : SubtargetFeature<"experimental-zicfilp", "HasLandingPads", "true", "", [Zicsr]>;
def TaggedGlobals : SubtargetFeature<"tagged-globals", "HasTaggedGlobals">;
def FastUnaligned : SubtargetFeature<"unaligned-scalar-mem", "HasFastUnaligned">;
foreach n = 1...31 in def ReserveX # n : SubtargetFeature<"reserve-x" # n, "ReservesX" # n>;
def Emitting : GIEmitting;

foreach name = ["Zmmul", "M", "Zaamo", "Zalrsc", "Zabha", "Zacas", "F", "D", "Zfa", "Zfhmin", "Zfh",
                "Zba", "Zbb", "Zbc", "Zbs", "C", "Zca", "Zcb", "Zcd", "Zcf", "Ztso", "Zve32x"] in
  def Has # name : Predicate<"Subtarget->has" # name # "()">;
def HasZbcOrZbkc : Predicate<"Subtarget->hasZbc() || Subtarget->hasZbkc()">;
def HasFastUnaligned : Predicate<"Subtarget->hasFastUnaligned()">;
def IsEmitting : GIIsEmitting;
def NoLandingPads : Predicate<"!Subtarget->hasLandingPads()">;

include "subtargets.td"
