; Signatures that C does not have. callers.ll calls them.
%nested = type { { i64, i8 }, i8, i64, i64, i64, i64, i64, i64, i64 }
%packed = type <{ i8, i64, i64, i64, i64, i64, i64, i64, i64 }>

define %nested @nested(i8 %value) {
  %result = insertvalue %nested zeroinitializer, i8 %value, 1
  ret %nested %result
}

define %packed @packed(i64 %value) {
  %result = insertvalue %packed zeroinitializer, i64 %value, 8
  ret %packed %result
}

define i64 @widen(i32 zeroext %value) {
  %result = sext i32 %value to i64
  ret i64 %result
}

define void @copy(ptr %to, ptr %from, i64 %length) {
  call void @llvm.memcpy.inline.p0.p0.i64(ptr %to, ptr %from, i64 %length, i1 false)
  ret void
}
