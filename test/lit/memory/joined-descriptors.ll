; A wgmma descriptor that is built on each of two ways is followed back to both addresses.
; DEFINE: %{check} = kcheck %s --arch sm_90a --grid 2 --block 128 --shared-mem 16384
; RUN: %{check} --arg 0=8
; RUN: %exits 1 %{check} --arg 0=9 | FileCheck %s
; CHECK: 'smem'{{.*}}[out-of-bounds]

target triple = "nvptx64-nvidia-cuda"

@smem = external addrspace(3) global [0 x i8], align 16

define ptx_kernel void @k(i32 %0) {
entry:
  %block = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %isFirst = icmp eq i32 %block, 0
  br i1 %isFirst, label %near, label %far
near:
  %nearAddress = ptrtoint ptr addrspace(3) @smem to i32
  %nearUnits = lshr i32 %nearAddress, 4
  %nearLow = zext i32 %nearUnits to i64
  %nearWhole = or i64 %nearLow, 4611686293305294848
  br label %joined
far:
  %tile = getelementptr [1024 x i8], ptr addrspace(3) @smem, i32 %0
  %farAddress = ptrtoint ptr addrspace(3) %tile to i32
  %farUnits = lshr i32 %farAddress, 4
  %farLow = zext i32 %farUnits to i64
  %farWhole = or i64 %farLow, 4611686293305294848
  br label %joined
joined:
  %descriptor = phi i64 [ %nearWhole, %near ], [ %farWhole, %far ]
  %sums = call { float, float, float, float } asm sideeffect "wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {$0,$1,$2,$3}, $4, $5, 0, 1, 1, 0, 0;", "=f,=f,=f,=f,l,l"(i64 %descriptor, i64 %descriptor)
  ret void
}
