defvar text = "one " "two\t\"\\\'\n";
assert !eq(!size(text), 12), "escapes";
assert !eq(!strconcat("a", "b", "c"), "abc"), "strconcat";
assert !eq("n" # 1 # 0b11 # word, "n13word"), "paste";
assert !eq(!substr("abcdef", 2) # !substr("abcdef", 1, 2) # !substr("ab", 2), "cdefbc"), "substr";
assert !eq(!add(!find("abcabc", "c"), !find("abcabc", "c", 3), !find("a", "z")), 6), "find";
assert !eq(!subst("a", "aa", "banana"), "baanaanaa"), "subst";
assert !eq(!toupper("aB1") # !tolower("aB1"), "AB1ab1"), "case";
assert !eq(!interleave(["a", "b"], ", ") # !interleave([1, 0b10], "+"), "a, b1+2"), "interleave";
assert !and(!empty(""), !empty(!interleave([]<string>, "x"))), "empty";
assert !and(!match("R12", "^R[0-9]+$"), !not(!match("R", "[[:digit:]]"))), "match";
assert !eq(!repr([1, 2]) # !repr("s"), "[1, 2]\"s\""), "repr";

def Code {
  code Body = [{ return {a, "b"} ; /* kept */ }];
  string Joined = "// " # Body;
  string Part = !substr(Body, 1, 6);
  string Plain = !subst("a", "b", Body);
}
def Shown { string Text = !repr(Code); }
