; Thread-local variables of each model, globals, a jump table and a pooled constant. It returns 0 if
; all is well. Clang would wrap the variables in llvm.threadlocal.address, which llc leaves to
; SelectionDAG.

@general = thread_local global i64 1
@local = internal thread_local(localdynamic) global i64 20
@initial = thread_local(initialexec) global i64 300
@own = dso_local thread_local(localexec) global i64 4000
@plain = global i64 50000
@hidden = internal global i64 600000
@missing = extern_weak global i64

define internal i64 @weigh(i64 %a, double %x, ptr %p, i64 %b) noinline {
  %value = load i64, ptr %p
  %rounded = fptosi double %x to i64
  %ab = mul i64 %a, %b
  %sum = add i64 %ab, %value
  %all = add i64 %sum, %rounded
  ret i64 %all
}

define internal i64 @pick(i64 %which) noinline {
  switch i64 %which, label %other [ i64 0, label %general  i64 1, label %local  i64 2, label %initial
                                    i64 3, label %own  i64 4, label %plain  i64 5, label %hidden ]
general:
  ; The address is made among the copies of the arguments.
  %g = call i64 @weigh(i64 7, double -21.0, ptr @general, i64 3)
  ret i64 %g
local:
  %l = load volatile i64, ptr @local
  ret i64 %l
initial:
  %i = load volatile i64, ptr @initial
  ret i64 %i
own:
  %o = load volatile i64, ptr @own
  ret i64 %o
plain:
  %p = load volatile i64, ptr @plain
  ret i64 %p
hidden:
  %h = load volatile i64, ptr @hidden
  ret i64 %h
other:
  %null = ptrtoint ptr @missing to i64
  %n = xor i64 %null, 1311768467463790321
  ret i64 %n
}

define i32 @main() {
entry:
  br label %loop
loop:
  %which = phi i64 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i64 [ 0, %entry ], [ %more, %loop ]
  %value = call i64 @pick(i64 %which)
  %more = add i64 %sum, %value
  %next = add i64 %which, 1
  %again = icmp ult i64 %next, 7
  br i1 %again, label %loop, label %done
done:
  %wrong = icmp ne i64 %more, 1311768467464444642
  %status = zext i1 %wrong to i32
  ret i32 %status
}
