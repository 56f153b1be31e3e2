; Undefined values that are read twice, each time after a call has changed the registers. It returns 0
; if each has had one value.

@flag = global i64 0

define internal i64 @next(i64 %v) noinline {
  %r = add i64 %v, 1
  ret i64 %r
}

define internal double @flipped(double %v) noinline {
  %bits = bitcast double %v to i64
  %other = xor i64 %bits, 1
  %r = bitcast i64 %other to double
  ret double %r
}

define internal i64 @by_phi(i1 %which) noinline {
  br i1 %which, label %a, label %b
a:
  store volatile i64 1, ptr @flag
  br label %join
b:
  store volatile i32 2, ptr @flag
  br label %join
join:
  %integer = phi i64 [ undef, %a ], [ poison, %b ]
  %real = phi double [ undef, %a ], [ undef, %b ]
  %i = freeze i64 %integer
  %i1 = call i64 @next(i64 %i)
  %i2 = call i64 @next(i64 %i)
  %r = freeze double %real
  %r1 = call double @flipped(double %r)
  %r2 = call double @flipped(double %r)
  %b1 = bitcast double %r1 to i64
  %b2 = bitcast double %r2 to i64
  %integers = xor i64 %i1, %i2
  %reals = xor i64 %b1, %b2
  %both = or i64 %integers, %reals
  ret i64 %both
}

; The undefined value comes round the loop, so its freeze is selected after it.
define internal i64 @by_loop() noinline {
entry:
  br label %loop
loop:
  %v = phi i64 [ undef, %entry ], [ undef, %loop ]
  %f = freeze i64 %v
  %first = call i64 @next(i64 %f)
  %second = call i64 @next(i64 %f)
  %seen = load volatile i64, ptr @flag
  %again = icmp eq i64 %seen, 99
  br i1 %again, label %loop, label %done
done:
  %r = xor i64 %first, %second
  ret i64 %r
}

; LLVM IR does not promise this one, but its legalizer's expansions count on it.
define internal i64 @unfrozen() noinline {
  %first = call i64 @next(i64 undef)
  %second = call i64 @next(i64 undef)
  %r = xor i64 %first, %second
  ret i64 %r
}

define i32 @main() {
  %a = call i64 @by_phi(i1 true)
  %b = call i64 @by_phi(i1 false)
  %c = call i64 @by_loop()
  %d = call i64 @unfrozen()
  %ab = or i64 %a, %b
  %cd = or i64 %c, %d
  %all = or i64 %ab, %cd
  %wrong = icmp ne i64 %all, 0
  %status = zext i1 %wrong to i32
  ret i32 %status
}
