; Warps 1 and 2 take their orders from shared memory, as Triton's specialised warps do. Warp 1 writes
; y[32..63], and warp 2 idles; if it did not, it would write y[64..95].
; DEFINE: %{launch} = kcheck %s --arch sm_90a --grid 1 --block 96 --shared-mem 16 --dtype 0=i32

; RUN: %{launch} --shape 0=64 --arg 1=0
; RUN: %exits 1 %{launch} --shape 0=63 --arg 1=0 | grep "write to 'arg0' at index 63"
; RUN: %exits 3 %{launch} --shape 0=64 --arg 1=9 | grep "may change the orders to the specialised warps"

target triple = "nvptx64-nvidia-cuda"

@smem = external addrspace(3) global [0 x i8], align 16

define ptx_kernel void @k(ptr addrspace(1) %0, i32 %1) {
entry:
  %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %warp = lshr i32 %thread, 5
  %leads = icmp eq i32 %warp, 0
  br i1 %leads, label %leader, label %next

next:
  call void @llvm.nvvm.barrier.cta.sync.all(i32 1)
  %place = getelementptr i8, ptr addrspace(3) getelementptr (i8, ptr addrspace(3) @smem, i32 7), i32 %warp
  %order = load i8, ptr addrspace(3) %place
  switch i8 %order, label %finished [i8 0, label %work  i8 2, label %end]

work:
  %cell = getelementptr i32, ptr addrspace(1) %0, i32 %thread
  store i32 0, ptr addrspace(1) %cell
  br label %finished

finished:
  call void @llvm.nvvm.barrier.cta.sync.all(i32 1)
  br label %next

leader:
  store i8 0, ptr addrspace(3) getelementptr (i8, ptr addrspace(3) @smem, i32 8)
  store i8 1, ptr addrspace(3) getelementptr (i8, ptr addrspace(3) @smem, i32 9)
  %other = getelementptr i8, ptr addrspace(3) @smem, i32 %1
  store i8 0, ptr addrspace(3) %other
  call void @llvm.nvvm.barrier.cta.sync.all(i32 1)
  call void @llvm.nvvm.barrier.cta.sync.all(i32 1)
  store i8 2, ptr addrspace(3) getelementptr (i8, ptr addrspace(3) @smem, i32 8)
  store i8 2, ptr addrspace(3) getelementptr (i8, ptr addrspace(3) @smem, i32 9)
  call void @llvm.nvvm.barrier.cta.sync.all(i32 1)
  br label %end

end:
  ret void
}
