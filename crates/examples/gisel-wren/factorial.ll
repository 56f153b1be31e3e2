; Prints the factorial of 30, which takes 108 bits.

declare i32 @putchar(i32)

define void @print(i128 %n) {
  %rest = udiv i128 %n, 10
  %is_last = icmp eq i128 %rest, 0
  br i1 %is_last, label %digit, label %more
more:
  call void @print(i128 %rest)
  br label %digit
digit:
  %low = urem i128 %n, 10
  %value = trunc i128 %low to i32
  %character = add i32 %value, 48
  call i32 @putchar(i32 %character)
  ret void
}

define i32 @main() {
entry:
  br label %loop
loop:
  %n = phi i128 [ 30, %entry ], [ %next, %loop ]
  %so_far = phi i128 [ 1, %entry ], [ %product, %loop ]
  %product = mul i128 %so_far, %n
  %next = sub i128 %n, 1
  %is_done = icmp eq i128 %next, 0
  br i1 %is_done, label %done, label %loop
done:
  call void @print(i128 %product)
  call i32 @putchar(i32 10)
  ret i32 0
}
