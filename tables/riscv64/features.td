// The extensions that rules ask about, and those that bring them along.

class Extension<string name, list<SubtargetFeature> implies = []>
    : SubtargetFeature<!tolower(name), "Has" # name, "true", "", implies>;

def Zmmul  : Extension<"Zmmul">;
def ExtM   : Extension<"M", [Zmmul]>;
def Zaamo  : Extension<"Zaamo">;
def Zalrsc : Extension<"Zalrsc">;
def ExtA   : Extension<"A", [Zaamo, Zalrsc]>;
def ExtF   : Extension<"F">;
def ExtD   : Extension<"D", [ExtF]>;
def ExtC   : Extension<"C">;
def Zba    : Extension<"Zba">;
def Zbb    : Extension<"Zbb">;
def Zbs    : Extension<"Zbs">;
def ExtB   : Extension<"B", [Zba, Zbb, Zbs]>;
def ExtG   : Extension<"G", [ExtM, ExtA, ExtD]>;
def Zve32x : Extension<"Zve32x">;
def ExtV   : Extension<"V", [Zve32x, ExtD]>;

def LandingPads   : SubtargetFeature<"experimental-zicfilp", "HasLandingPads">;
def TaggedGlobals : SubtargetFeature<"tagged-globals", "HasTaggedGlobals">;
def FastUnaligned : SubtargetFeature<"unaligned-scalar-mem", "HasFastUnaligned">;

foreach name = ["Zmmul", "M", "Zaamo", "Zalrsc", "F", "D", "Zba", "Zbb", "Zbs", "Zve32x"] in
  def Has # name : Predicate<"Subtarget->has" # name # "()">;
def NoLandingPads : Predicate<"!Subtarget->hasLandingPads()">;

def : Processor<"generic-rv64", []>;
