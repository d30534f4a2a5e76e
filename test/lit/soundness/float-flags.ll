; IR says for itself how its floats behave.
; DEFINE: %{check} = kcheck %s --shape 1 --dtype i8 --grid 1 --block 1 --kernel
target triple = "nvptx64-nvidia-cuda"

define void @store_unless(ptr %y, i1 %fine) {
  %index = select i1 %fine, i64 0, i64 1
  %at = getelementptr i8, ptr %y, i64 %index
  store i8 0, ptr %at
  ret void
}

; The module's flag is for libdevice alone.
; RUN: %{check} plain --arg v=1e-40
; RUN: %exits 1 %{check} plain --arg v=1e-40 -- -ftz=true | FileCheck %s
; CHECK: at index 1, past the end
define ptx_kernel void @plain(ptr %y, float %v) {
  %fine = fcmp ogt float %v, 0.0
  call void @store_unless(ptr %y, i1 %fine)
  ret void
}

; RUN: %exits 1 %{check} library --arg v=1e-40 | FileCheck %s
define ptx_kernel void @library(ptr %y, float %v) {
  %up = call float @__nv_ceilf(float %v)
  %fine = fcmp ogt float %up, 0.0
  call void @store_unless(ptr %y, i1 %fine)
  ret void
}

; RUN: %exits 1 %{check} flushing --arg v=1e-40 | FileCheck %s
define ptx_kernel void @flushing(ptr %y, float %v) "denormal-fp-math-f32"="preserve-sign" {
  %fine = fcmp ogt float %v, 0.0
  call void @store_unless(ptr %y, i1 %fine)
  ret void
}

; RUN: %{check} without_nans --arg v=2
; RUN: %exits 3 %{check} without_nans --arg v=nan | FileCheck %s --check-prefix=FAST
; FAST: a float operation with fast-math flags
define ptx_kernel void @without_nans(ptr %y, float %v) "no-nans-fp-math"="true" {
  %fine = fcmp ugt float %v, 0.0
  call void @store_unless(ptr %y, i1 %fine)
  ret void
}

; RUN: %exits 3 %{check} regrouped --arg v=1 | FileCheck %s --check-prefix=FAST
define ptx_kernel void @regrouped(ptr %y, float %v) {
  %large = fadd reassoc float %v, 0x4200000000000000
  %lost = fsub reassoc float %large, 0x4200000000000000
  %fine = fcmp oeq float %lost, 0.0
  call void @store_unless(ptr %y, i1 %fine)
  ret void
}

; RUN: %{check} any_zero --arg v=1
; RUN: %exits 3 %{check} any_zero --arg v=0
define ptx_kernel void @any_zero(ptr %y, float %v) {
  %twice = fadd nsz float %v, %v
  %bits = bitcast float %twice to i32
  %fine = icmp sge i32 %bits, 0
  call void @store_unless(ptr %y, i1 %fine)
  ret void
}

declare float @__nv_ceilf(float)
!llvm.module.flags = !{!0}
!0 = !{i32 4, !"nvvm-reflect-ftz", i32 1}
