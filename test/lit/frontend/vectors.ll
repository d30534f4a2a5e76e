; What LLVM's vectoriser makes of index arithmetic is decided like the scalar code.
; DEFINE: %{check} = kcheck %s --grid 1 --block 8 --dtype y=i8 --kernel

; The lanes are t, 8 * t and 3.
; RUN: %{check} sum --shape y=67
; RUN: %exits 1 %{check} sum --shape y=66 | grep "at index 66"
define ptx_kernel void @sum(ptr %y) {
  %lanes = call <3 x i32> @lanes()
  %at = call i32 @llvm.vector.reduce.add(<3 x i32> %lanes)
  call void @touch(ptr %y, i32 %at)
  ret void
}

; RUN: %{check} swizzle --shape y=64
; RUN: %exits 1 %{check} swizzle --shape y=60 | grep "at index 60"
define ptx_kernel void @swizzle(ptr %y) {
  %lanes = call <3 x i32> @lanes()
  %at = call i32 @llvm.vector.reduce.xor(<3 x i32> %lanes)
  call void @touch(ptr %y, i32 %at)
  ret void
}

; RUN: %{check} least --shape y=4
; RUN: %exits 1 %{check} least --shape y=3 | grep "at index 3"
define ptx_kernel void @least(ptr %y) {
  %lanes = call <3 x i32> @lanes()
  %at = call i32 @llvm.vector.reduce.umin(<3 x i32> %lanes)
  call void @touch(ptr %y, i32 %at)
  ret void
}

; All lanes are below 20 in threads 0 to 2, and none is 5 or 16 in threads 0, 1, 3, 4, 6 and 7.
; RUN: %{check} masks --shape y=2
; RUN: %exits 1 %{check} masks --shape y=1 | grep "at index 1"
define ptx_kernel void @masks(ptr %y) {
  %lanes = call <3 x i32> @lanes()
  %small = icmp ult <3 x i32> %lanes, splat (i32 20)
  %smallBits = bitcast <3 x i1> %small to i3
  %notAll = icmp ne i3 %smallBits, -1
  %marked = icmp eq <3 x i32> %lanes, <i32 5, i32 16, i32 0>
  %markedBits = bitcast <3 x i1> %marked to i3
  %none = icmp eq i3 %markedBits, 0
  %t = extractelement <3 x i32> %lanes, i32 0
  %first = select i1 %notAll, i32 0, i32 %t
  %at = select i1 %none, i32 %first, i32 0
  call void @touch(ptr %y, i32 %at)
  ret void
}

; A zero divisor is no fault in a lane whose mask is off.
; RUN: %{check} masked --shape y=1 --arg live=5
; RUN: %exits 1 %{check} masked --shape y=1 --arg live=6 | grep "division by zero"
; RUN: kcheck replay %s --grid 1 --block 8 --dtype y=i8 --kernel masked --shape y=1 --arg live=5
define ptx_kernel void @masked(ptr %y, i32 %live) {
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %isLive = icmp slt i32 %t, %live
  %divisor = sub i32 5, %t
  %quotient = sdiv i32 100, %divisor
  %isLarge = icmp sgt i32 %quotient, 30
  %writes = and i1 %isLive, %isLarge
  br i1 %writes, label %write, label %done
write:
  call void @touch(ptr %y, i32 0)
  br label %done
done:
  ret void
}

define <3 x i32> @lanes() {
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %wide = mul i32 %t, 8
  %one = insertelement <3 x i32> <i32 0, i32 0, i32 3>, i32 %t, i32 0
  %two = insertelement <3 x i32> %one, i32 %wide, i32 1
  ret <3 x i32> %two
}

define void @touch(ptr %y, i32 %at) {
  %place = getelementptr i8, ptr %y, i32 %at
  store i8 0, ptr %place
  ret void
}
