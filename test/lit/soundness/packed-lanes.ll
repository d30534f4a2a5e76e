; Two lanes of four bits share a byte, so the byte is not the value of the last one stored.
; RUN: %exits 3 kcheck %s --shape 0=8 --dtype 0=i8 --grid 1 --block 2 | FileCheck %s
; CHECK: [out-of-bounds]

define ptx_kernel void @k(ptr addrspace(1) %0) {
  %bytes = alloca [128 x i8]
  %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %own = getelementptr i8, ptr %bytes, i32 %thread
  store <2 x i4> <i4 1, i4 1>, ptr %own
  %packed = load i8, ptr %own
  %element = getelementptr i8, ptr addrspace(1) %0, i8 %packed
  store i8 0, ptr addrspace(1) %element
  ret void
}
