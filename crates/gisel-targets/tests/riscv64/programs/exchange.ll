; Compares and exchanges a negative word whose register has zeros above it. It returns 0 if the
; exchange is made, as it must be.
target triple = "riscv64-unknown-linux-gnu"

@cell = internal global i32 -5

define internal void @exchange(i64 %wide) noinline {
  %expected = trunc i64 %wide to i32
  %old = cmpxchg ptr @cell, i32 %expected, i32 0 seq_cst seq_cst
  ret void
}

define i32 @main() {
  call void @exchange(i64 4294967291)
  %now = load volatile i32, ptr @cell
  ret i32 %now
}
