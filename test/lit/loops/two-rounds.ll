; LLVM counts the rounds of a loop that has two with a truth value.
; RUN: kcheck %s --shape 0=9 --dtype 0=i8 --grid 1 --block 1
; RUN: %exits 1 kcheck %s --shape 0=8 --dtype 0=i8 --grid 1 --block 1

define ptx_kernel void @k(ptr addrspace(1) %0) {
entry:
  br label %round
round:
  %isFirst = phi i1 [ true, %entry ], [ false, %round ]
  %index = phi i64 [ 0, %entry ], [ %next, %round ]
  %element = getelementptr i8, ptr addrspace(1) %0, i64 %index
  store i8 0, ptr addrspace(1) %element
  %next = add i64 %index, 8
  br i1 %isFirst, label %round, label %done
done:
  ret void
}
