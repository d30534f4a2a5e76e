; A sign is -1, 0 or 1, and to an unsigned comparison nothing is below 0.
; RUN: kcheck %s --kernel sign --grid 1 --block 1 --shape out=3 --dtype out=f32
; RUN: %exits 1 kcheck %s --kernel sign --grid 1 --block 1 --shape out=2 --dtype out=f32 | grep 'at index 2'
; RUN: kcheck %s --kernel sign --grid 1 --block 1 --shape out=1 --dtype out=f32 --arg a=-5000000000
; RUN: kcheck %s --kernel unsigned_sign --grid 1 --block 1 --shape out=2 --dtype out=f32
; RUN: %exits 1 kcheck %s --kernel unsigned_sign --grid 1 --block 1 --shape out=1 --dtype out=f32 --arg a=-1 | grep 'at index 1'
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @sign(ptr %out, i64 %a) {
  %sign = call i32 @llvm.scmp.i32.i64(i64 %a, i64 0)
  %index = add i32 %sign, 1
  %place = getelementptr float, ptr %out, i32 %index
  store float 0.0, ptr %place
  ret void
}

define ptx_kernel void @unsigned_sign(ptr %out, i64 %a) {
  %sign = call i32 @llvm.ucmp.i32.i64(i64 %a, i64 0)
  %place = getelementptr float, ptr %out, i32 %sign
  store float 0.0, ptr %place
  ret void
}
