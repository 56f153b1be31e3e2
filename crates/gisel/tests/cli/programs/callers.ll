%nested = type { { i64, i8 }, i8, i64, i64, i64, i64, i64, i64, i64 }
%packed = type <{ i8, i64, i64, i64, i64, i64, i64, i64, i64 }>
@format = constant [20 x i8] c"%ld %ld %ld %s %s\0A\00\00"
@from = constant [4 x i8] c"abc\00"
@some = global [4 x i8] c"xyz\00"
@none = global [4 x i8] c"xyz\00"
declare %nested @nested(i8)
declare %packed @packed(i64)
declare i64 @widen(i32 zeroext)
declare void @copy(ptr, ptr, i64)
declare i32 @printf(ptr, ...)

define i32 @main() {
  %nested = call %nested @nested(i8 3)
  %byte = extractvalue %nested %nested, 1
  %a = zext i8 %byte to i64
  %packed = call %packed @packed(i64 5)
  %b = extractvalue %packed %packed, 8
  %c = call i64 @widen(i32 zeroext -7)
  call void @copy(ptr @some, ptr @from, i64 2)
  call void @copy(ptr @none, ptr null, i64 0)
  call i32 (ptr, ...) @printf(ptr @format, i64 %a, i64 %b, i64 %c, ptr @some, ptr @none)
  ret i32 0
}
