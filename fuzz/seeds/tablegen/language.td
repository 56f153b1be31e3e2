class Field<int width, string label = "f" # width> {
  bits<8> Mask = !sub(!shl(1, width), 1);
  string Label = !toupper(label);
  list<int> Steps = !foreach(n, !range(width), !mul(n, n));
  assert !le(width, 8), "too wide: " # width;
}
def op;
multiclass Pair<int n> {
  def _low : Field<n>;
  if !gt(n, 1) then def _high : Field<!add(n, 1)> { let Mask{7-6} = 0b10; }
}
defset list<Field> All = { foreach n = 1...3 in defm P#n : Pair<n>; }
def Sum { dag Tree = !foldl((op), All, d, f, !con(d, (op f.Label:$name))); }
