; Counts the primes below a million.

target triple = "x86_64-unknown-linux-gnu"

@format = private unnamed_addr constant [11 x i8] c"%d primes\0A\00"
@is_composite = internal global [1000000 x i8] zeroinitializer

declare i32 @printf(ptr, ...)

define i32 @main() {
entry:
  br label %next

next:
  %n = phi i64 [ 2, %entry ], [ %following, %done ]
  %count = phi i32 [ 0, %entry ], [ %total, %done ]
  %at = getelementptr i8, ptr @is_composite, i64 %n
  %mark = load i8, ptr %at
  %is_prime = icmp eq i8 %mark, 0
  br i1 %is_prime, label %sieve, label %done

sieve:
  %multiple = phi i64 [ %n, %next ], [ %further, %sieve ]
  %place = getelementptr i8, ptr @is_composite, i64 %multiple
  store i8 1, ptr %place
  %further = add i64 %multiple, %n
  %is_within = icmp ult i64 %further, 1000000
  br i1 %is_within, label %sieve, label %done

done:
  %found = zext i1 %is_prime to i32
  %total = add i32 %count, %found
  %following = add i64 %n, 1
  %goes_on = icmp ult i64 %following, 1000000
  br i1 %goes_on, label %next, label %end

end:
  call i32 (ptr, ...) @printf(ptr @format, i32 %total)
  ret i32 0
}
