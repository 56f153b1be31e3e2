// RUN: gisel records %s
// RUN: gisel records %s --json -D WIDE
class Reg<int bytes> { int Size = !mul(bytes, 8); }
#ifdef WIDE
def X : Reg<8>;
#else
def X : Reg<4>;
#endif
dump !strconcat("X has ", !repr(X.Size), " bits");
