class Inst<string text, int size = 4> { string Text = text; int Size = size; bit Rare = 0; }
class Tag<int n> { int Number = n; }

multiclass Forms<string name, list<int> widths = [8]> {
  def "" : Inst<name>;
  def _r : Inst<NAME>;
  def pre_ # NAME : Inst<!cast<Inst>(NAME # "_r").Text>;
  foreach w = widths in {
    defvar bytes = !div(w, 8);
    if !gt(w, 8) then
      let Rare = 1 in def _ # w : Inst<name # w, bytes>;
    else if !eq(w, 8) then {
      def _byte : Inst<name, bytes>;
    }
  }
}
multiclass Wide<string name> : Forms<name, [16, 32]> {
  defm _low : Forms<name = "low">;
  if !exists<Inst>(name) then def _again : Inst<name>;
}

defset list<Inst> Everything = {
  defm ADD : Forms<"add">, Tag<3>;
  defset list<Inst> Inner = {
    let Size = 2 in defm SUB : Wide<"ADD">;
  }
}
foreach i = {0...1, 5} in foreach j = 2-1 in defm R # i # j : Forms<"r", []>;

assert !eq(pre_ADD.Text # !repr(ADD_byte.Size) # !repr(ADD.Number), "ADD13"), "names, and a class after a defm";
assert !and(SUB_32.Rare, !eq(SUB_32.Size, 2), !eq(SUB_low_byte.Text, "low")), "nesting and lets";
assert !eq(!size(Everything) # "/" # !size(Inner), "14/10"), "defsets";
assert !eq(R51_r.Text, "R51"), "loops";
