; The sign of a difference that overflows. LLVM's combiner keeps the `nsw` twin of each subtraction,
; and llc then takes the flags from it. It returns 0 if the sign alone was tested.

define internal i1 @negative(i32 %a, i32 %b, i1 %never) noinline {
  %strict = sub nsw i32 %a, %b
  %wrapping = sub i32 %a, %b
  %difference = select i1 %never, i32 %strict, i32 %wrapping
  %r = icmp slt i32 %difference, 0
  ret i1 %r
}

define internal i64 @unless_negative(i64 %a, i64 %b, i1 %never) noinline {
  %strict = add nsw i64 %a, %b
  %wrapping = add i64 %a, %b
  %sum = select i1 %never, i64 %strict, i64 %wrapping
  %fits = icmp sge i64 %sum, 0
  %r = select i1 %fits, i64 %a, i64 %b
  ret i64 %r
}

define i32 @main() {
  %first = call i1 @negative(i32 0, i32 -2147483648, i1 false)
  %chosen = call i64 @unless_negative(i64 9223372036854775807, i64 5, i1 false)
  %second = icmp eq i64 %chosen, 5
  %right = and i1 %first, %second
  %status = select i1 %right, i32 0, i32 1
  ret i32 %status
}
