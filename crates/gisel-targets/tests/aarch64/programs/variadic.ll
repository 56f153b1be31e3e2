; Variadic functions with few and many named arguments. It returns 0 if the C library reads the
; unnamed ones right.
@format = constant [33 x i8] c"%d %g %d %g %d %d %d %d %d %d %d\00"
@wanted = constant [26 x i8] c"1 0.5 2 1.5 3 4 5 6 7 8 9\00"

declare i32 @vsnprintf(ptr, i64, ptr, ptr)
declare i32 @strcmp(ptr, ptr)
declare void @exit(i32)

define internal void @check(ptr %list) noinline {
  %text = alloca [64 x i8]
  call i32 @vsnprintf(ptr %text, i64 64, ptr @format, ptr %list)
  %order = call i32 @strcmp(ptr %text, ptr @wanted)
  %same = icmp eq i32 %order, 0
  br i1 %same, label %right, label %wrong
right:
  ret void
wrong:
  call void @exit(i32 1)
  unreachable
}

define internal void @none(...) noinline {
  %list = alloca [4 x i64], align 8
  call void @llvm.va_start(ptr %list)
  call void @check(ptr %list)
  ret void
}

define internal void @seven(i64 %i0, i64 %i1, i64 %i2, i64 %i3, i64 %i4, i64 %i5, i64 %i6, double %d0, double %d1, double %d2, double %d3, double %d4, double %d5, double %d6, ...) noinline {
  %list = alloca [4 x i64], align 8
  call void @llvm.va_start(ptr %list)
  call void @check(ptr %list)
  ret void
}

define internal void @eight(i64 %i0, i64 %i1, i64 %i2, i64 %i3, i64 %i4, i64 %i5, i64 %i6, i64 %i7, double %d0, double %d1, double %d2, double %d3, double %d4, double %d5, double %d6, double %d7, ...) noinline {
  ; This has the place, the size and the value of a save area for one register.
  %general = alloca i64, align 8
  store volatile i64 %i7, ptr %general, align 8
  %list = alloca [4 x i64], align 8
  call void @llvm.va_start(ptr %list)
  call void @check(ptr %list)
  ret void
}

define internal void @no_integers_left(i64 %i0, i64 %i1, i64 %i2, i64 %i3, i64 %i4, i64 %i5, i64 %i6, i64 %i7, i64 %i8, double %d0, ...) noinline {
  %list = alloca [4 x i64], align 8
  call void @llvm.va_start(ptr %list)
  call void @check(ptr %list)
  ret void
}

define internal void @no_floats_left(i64 %i0, i64 %i1, double %d0, double %d1, double %d2, double %d3, double %d4, double %d5, double %d6, double %d7, double %d8, double %d9, ...) noinline {
  %list = alloca [4 x i64], align 8
  call void @llvm.va_start(ptr %list)
  call void @check(ptr %list)
  ret void
}

define i32 @main() {
  call void (...) @none(
    i32 1, double 0.5, i32 2, double 1.5, i32 3, i32 4, i32 5, i32 6, i32 7, i32 8, i32 9)
  call void (i64, i64, i64, i64, i64, i64, i64, double, double, double, double, double, double, double, ...) @seven(
    i64 -1, i64 -1, i64 -1, i64 -1, i64 -1, i64 -1, i64 -1, double -1.0, double -1.0, double -1.0, double -1.0, double -1.0, double -1.0, double -1.0,
    i32 1, double 0.5, i32 2, double 1.5, i32 3, i32 4, i32 5, i32 6, i32 7, i32 8, i32 9)
  call void (i64, i64, i64, i64, i64, i64, i64, i64, double, double, double, double, double, double, double, double, ...) @eight(
    i64 -1, i64 -1, i64 -1, i64 -1, i64 -1, i64 -1, i64 -1, i64 -1, double -1.0, double -1.0, double -1.0, double -1.0, double -1.0, double -1.0, double -1.0, double -1.0,
    i32 1, double 0.5, i32 2, double 1.5, i32 3, i32 4, i32 5, i32 6, i32 7, i32 8, i32 9)
  call void (i64, i64, i64, i64, i64, i64, i64, i64, i64, double, ...) @no_integers_left(
    i64 -1, i64 -1, i64 -1, i64 -1, i64 -1, i64 -1, i64 -1, i64 -1, i64 -1, double -1.0,
    i32 1, double 0.5, i32 2, double 1.5, i32 3, i32 4, i32 5, i32 6, i32 7, i32 8, i32 9)
  call void (i64, i64, double, double, double, double, double, double, double, double, double, double, ...) @no_floats_left(
    i64 -1, i64 -1, double -1.0, double -1.0, double -1.0, double -1.0, double -1.0, double -1.0, double -1.0, double -1.0, double -1.0, double -1.0,
    i32 1, double 0.5, i32 2, double 1.5, i32 3, i32 4, i32 5, i32 6, i32 7, i32 8, i32 9)
  ret i32 0
}
