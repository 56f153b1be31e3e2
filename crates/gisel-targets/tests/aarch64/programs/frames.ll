; It returns 0 if a function, asking about its caller, is told what the caller is told of itself.
define internal i1 @inner(ptr %frame, ptr %return) noinline {
  %their_frame = call ptr @llvm.frameaddress(i32 1)
  %their_return = call ptr @llvm.returnaddress(i32 1)
  %same_frame = icmp eq ptr %frame, %their_frame
  %same_return = icmp eq ptr %return, %their_return
  %same = and i1 %same_frame, %same_return
  ret i1 %same
}

define i32 @main() {
  %frame = call ptr @llvm.frameaddress(i32 0)
  %return = call ptr @llvm.returnaddress(i32 0)
  %same = call i1 @inner(ptr %frame, ptr %return)
  %status = select i1 %same, i32 0, i32 1
  ret i32 %status
}
