// Names that Rust would read as something else.
include "prelude/Prelude.td"
include "machine.td"

foreach name = ["type", "type_", "Self", "_", "None", "8bit", "a-b", "a.b", "a_b", "a_b_2",
                "\"); compile_error!(\"opcode\"); //", "*/ größe\n```\npanic!()\n```"] in
  def name : Instruction;

def Dotted : SubtargetFeature<"v8.1a", "HasDotted">;
def Dashed : SubtargetFeature<"v8-1a", "HasDashed">;
def Quoted : SubtargetFeature<"\\\"{}", "HasQuoted">;

class Asks<dag question> : GISelectRule<
  (match (G_ADD $dst, $a, $b):$root, question), (apply (BICri $dst, $a, 0))>;

def keyword : Asks<(GIPredicate<"match"> $a)>;
def camel : Asks<(GIPredicate<"isBig"> $a)>;
def snake : Asks<(GIPredicate<"is_big"> $a)>;
def inherited : Asks<(GIPredicate<"clone"> $a)>;
def quoted : Asks<(GIPredicate<"\" => 0, //\ncargo::error=hook"> $a)>;
def with_operand : Asks<(GIPredicate<"overloaded"> $a)>;
def with_inst : Asks<(GIPredicate<"overloaded"> $root, 1)>;

def helper : GIHelperRule<"fn\"", [G_MUL]>;
def Combines : GICombiner<"Combines", [helper]>;

dump "two\ncargo::error=lines";
