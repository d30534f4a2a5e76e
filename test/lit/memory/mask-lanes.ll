; Eight lanes of a mask share a byte of shared memory.
; RUN: kcheck %s --shape 0=1 --dtype 0=i8 --grid 1 --block 4 --arg 1=1
; No replay computes such lanes, so the fault is not confirmed.
; RUN: %exits 3 kcheck %s --shape 0=1 --dtype 0=i8 --grid 1 --block 4 --arg 1=0

@bytes = internal addrspace(3) global [4 x i8] undef, align 4

define ptx_kernel void @k(ptr addrspace(1) %0, i32 %1) {
  %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %own = getelementptr i8, ptr addrspace(3) @bytes, i32 %thread
  store i8 1, ptr addrspace(3) %own
  call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  %mask = load <32 x i1>, ptr addrspace(3) @bytes, align 4
  %lane = add i32 %1, 7
  %isSet = extractelement <32 x i1> %mask, i32 %lane
  %index = select i1 %isSet, i64 0, i64 1
  %element = getelementptr i8, ptr addrspace(1) %0, i64 %index
  %value = load volatile i8, ptr addrspace(1) %element
  ret void
}
