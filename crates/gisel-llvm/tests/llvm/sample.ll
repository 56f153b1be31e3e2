%pair = type { i32, [2 x i64] }
@labels = internal constant [2 x ptr] [ptr blockaddress(@hops, %one), ptr blockaddress(@hops, %two)]
@type = external constant ptr

define i32 @decides(i32 %a, i32 %b, ptr %p) {
  %low = icmp slt i32 %a, 0
  %high = icmp sgt i32 %b, 9
  %either = select i1 %low, i1 true, i1 %high
  br i1 %either, label %rare, label %defines, !prof !0
uses:
  %r = phi i32 [ 1, %defines ], [ 1, %defines ], [ %sum, %uses ]
  %sum = add nsw i32 %r, %late
  %more = icmp ult i32 %sum, 100
  br i1 %more, label %uses, label %rare2
defines:
  %at = getelementptr inbounds %pair, ptr %p, i64 1, i32 0
  %late = load i32, ptr %at, align 4
  switch i32 %a, label %never [ i32 1, label %uses  i32 5, label %uses  i32 2, label %rare2 ]
rare:
  ret i32 0
rare2:
  ret i32 %late
never:
  unreachable
}

define i64 @hops(ptr %to, ptr %next) {
entry:
  indirectbr ptr %to, [label %one, label %two]
one:
  indirectbr ptr %next, [label %two]
two:
  %n = phi i64 [ 5000, %entry ], [ 2, %one ]
  ret i64 %n
}

define i32 @catches(i32 %x) personality ptr @personality !dbg !2 {
  %y = invoke i32 @catches(i32 %x) to label %fine unwind label %pad, !dbg !4
fine:
  %z = tail call i32 @catches(i32 %y)
  ret i32 %z
pad:
  %e = landingpad { ptr, i32 } cleanup catch ptr @type
  resume { ptr, i32 } %e
}

define <2 x i8> @guards(<2 x i8> %v) sspstrong {
  %slot = alloca [16 x i8], align 16
  call void asm sideeffect "/* $0 */", "r,~{memory}"(ptr %slot)
  %w = call <2 x i8> @llvm.umax.v2i8(<2 x i8> %v, <2 x i8> <i8 1, i8 poison>)
  ret <2 x i8> %w
}

declare i32 @personality(...)

!llvm.dbg.cu = !{!1}
!0 = !{!"branch_weights", !"expected", i32 1, i32 2000}
!1 = distinct !DICompileUnit(language: DW_LANG_C, file: !3, emissionKind: FullDebug)
!2 = distinct !DISubprogram(name: "catches", file: !3, line: 10, flags: DIFlagA | DIFlagB, unit: !1)
!3 = !DIFile(filename: "a.c", directory: "/src")
!4 = !DILocation(line: 99, column: 1, scope: !2, inlinedAt: !5)
!5 = !DILocation(line: 12, column: 7, scope: !2)
