class Show<list<int> items> { string Text = !interleave(items, " "); }
multiclass Check<list<int> items, string text> {
  assert !eq(Show<items>.Text, text), "expected " # text # ", found " # Show<items>.Text;
}

defvar tens = [0, 10, 20, 30, 40,];
defm : Check<tens[1...3], "10 20 30">;
defm : Check<tens[3-1, 0], "30 20 10 0">;
defm : Check<tens[[4, 4], !sub(3, 1)], "40 40 20">;
defm : Check<tens[1,], "10">;
defm : Check<[tens[2], !head(tens), !size(tens), !empty(tens)], "20 0 5 0">;
defm : Check<!tail(tens) # [1], "10 20 30 40 1">;
defm : Check<!listconcat([], [1], [2, 3]), "1 2 3">;
defm : Check<!listremove([1, 2, 1, 3], [1]), "2 3">;
defm : Check<!listsplat(7, 2), "7 7">;
defm : Check<!listflatten([[1], []<int>, [2, 3]]), "1 2 3">;
defm : Check<!range(3) # !range(tens[0...1]), "0 1 2 0 1">;
defm : Check<!range(2, 9, 3) # !range(3, 0, -2) # !range(4, 1), "2 5 8 3 1">;
defm : Check<!foreach(n, tens, !div(n, 10)), "0 1 2 3 4">;
defm : Check<!filter(n, tens, !gt(n, 20)), "30 40">;
defm : Check<!foldl([]<int>, [1, 2, 3], acc, n, [n] # acc), "3 2 1">;

class Table<int rows, list<int> row> {
  list<list<int>> Cells = !foreach(r, !range(rows), !foreach(c, row, !mul(r, c)));
  list<int> Last = Cells[!sub(rows, 1)];
  list<int> Ends = row[0, !sub(!size(row), 1)...0];
  list<bits<2>> Narrow = row;
  list<int> Holes = [?, 1];
}
def T : Table<3, [1, 2]>;
defm : Check<T.Last # T.Ends, "2 4 1 2 1">;
