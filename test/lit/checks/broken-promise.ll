; The attributes, metadata and flags of IR are promises too.
; DEFINE: %{check} = kcheck %s --shape 64 --dtype i8 --grid 1 --block 8 --kernel
target triple = "nvptx64-nvidia-cuda"

; RUN: %{check} aligned --offset y=16
; RUN: %exits 1 %{check} aligned --offset y=4 | FileCheck %s --check-prefix=ALIGN
; ALIGN: 'align 16 %y' needs an offset of 0 from a 16-byte boundary, but gets 4 [misaligned]
define ptx_kernel void @aligned(ptr align 16 %y) {
  store i8 0, ptr %y
  ret void
}

; RUN: %{check} in_callee --arg n=8
; RUN: %exits 1 %{check} in_callee --arg n=2 | grep "'align 8 .p' needs"
define void @clear(ptr nonnull align 8 %p) {
  store i8 0, ptr %p
  ret void
}
define ptx_kernel void @in_callee(ptr %y, i32 %n) {
  %own = alloca i64, align 8
  call void @clear(ptr %own)
  %at = getelementptr i8, ptr %y, i32 %n
  call void @clear(ptr %at)
  ret void
}

; RUN: %{check} optional --shape extra=1 --dtype extra=i8
; RUN: %exits 1 %{check} optional --arg extra=null | grep "'nonnull %extra' needs a pointer that is not null"
define ptx_kernel void @optional(ptr %y, ptr nonnull %extra) {
  %given = icmp ne ptr %extra, null
  %byte = zext i1 %given to i8
  store i8 %byte, ptr %y
  ret void
}

; RUN: %{check} sized
; RUN: %exits 1 kcheck %s --kernel sized --shape 60 --dtype i8 --grid 1 --block 1 | FileCheck %s --check-prefix=SIZE
; SIZE: 'dereferenceable(64)' is said of 'y', which has 60 bytes [broken-promise]
define ptx_kernel void @sized(ptr dereferenceable(64) %y) {
  store i8 0, ptr %y
  ret void
}

; RUN: %{check} ranged --arg n=-4 --values y=0..1
; RUN: %exits 1 %{check} ranged --arg n=4 --values y=0..1 | grep "'range %n' needs a value in -4..3, but gets 4"
; RUN: %exits 1 %{check} ranged --arg n=0 --values y=0..2 | grep "needs a value in 0..1 or 5..7, but gets 2"
; RUN: %exits 1 kcheck %s --kernel ranged --shape 64 --dtype i8 --grid 1 --block 9 --arg n=0 --values y=0..1 | grep "'range .t' needs"
define ptx_kernel void @ranged(ptr %y, i32 range(i32 -4, 4) %n) {
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x(), !range !{i32 0, i32 8}
  %byte = load i8, ptr %y, !range !{i8 0, i8 2, i8 5, i8 8}
  %loaded = zext i8 %byte to i32
  %some = add i32 %t, %n
  %all = add i32 %some, %loaded
  %index = and i32 %all, 63
  %at = getelementptr i8, ptr %y, i32 %index
  %unused = load i8, ptr %at
  ret void
}

; A range that only data breaks is no fault.
; RUN: %{check} ranged_data
define ptx_kernel void @ranged_data(ptr %y) {
  %byte = load i8, ptr %y, !range !{i8 0, i8 2}
  store i8 %byte, ptr %y
  ret void
}

; RUN: %{check} bundles --arg n=32
; RUN: %exits 1 %{check} bundles --arg n=4 | grep -F "[misaligned]"
; RUN: %exits 1 %{check} bundles --arg n=48 | grep -F "[out-of-bounds]"
define ptx_kernel void @bundles(ptr %y, i32 %n) {
  %at = getelementptr i8, ptr %y, i32 %n
  call void @llvm.assume(i1 true) ["align"(ptr %at, i64 16), "dereferenceable"(ptr %at, i64 32)]
  ret void
}

; RUN: %{check} flags --arg a=4 --arg b=1 --arg c=0 --arg d=0 --arg e=0 --arg f=0
; RUN: %exits 1 %{check} flags --arg a=5 --arg b=1 --arg c=0 --arg d=0 --arg e=0 --arg f=0 | grep "'or disjoint' does not hold"
; RUN: %exits 1 %{check} flags --arg a=4 --arg b=0 --arg c=0 --arg d=0 --arg e=0 --arg f=0 | grep "'sub nuw' does not hold"
; RUN: %exits 1 %{check} flags --arg a=4 --arg b=1 --arg c=2 --arg d=0 --arg e=0 --arg f=0 | grep "'lshr exact' does not hold"
; RUN: %exits 1 %{check} flags --arg a=4 --arg b=1 --arg c=0 --arg d=-1 --arg e=0 --arg f=0 | grep "'zext nneg' does not hold"
; RUN: %exits 1 %{check} flags --arg a=4 --arg b=1 --arg c=0 --arg d=0 --arg e=-1 --arg f=0 | grep "'icmp samesign' does not hold"
; RUN: %exits 1 %{check} flags --arg a=4 --arg b=1 --arg c=0 --arg d=0 --arg e=0 --arg f=128 | grep "'trunc nsw' does not hold"
define ptx_kernel void @flags(ptr %y, i32 %a, i32 %b, i32 %c, i8 %d, i32 %e, i32 %f) {
  %va = or disjoint i32 %a, 1
  %vb = sub nuw i32 %b, 1
  %vc = lshr exact i32 %c, 2
  %vd = zext nneg i8 %d to i32
  %less = icmp samesign ult i32 %e, 7
  %ve = zext i1 %less to i32
  %cut = trunc nsw i32 %f to i8
  %vf = zext i8 %cut to i32
  %s1 = xor i32 %va, %vb
  %s2 = xor i32 %s1, %vc
  %s3 = xor i32 %s2, %vd
  %s4 = xor i32 %s3, %ve
  %s5 = xor i32 %s4, %vf
  %index = and i32 %s5, 63
  %at = getelementptr i8, ptr %y, i32 %index
  store i8 0, ptr %at
  ret void
}

; An optimiser may compute it ahead of the guard that makes it true.
; RUN: %{check} hoisted
define ptx_kernel void @hoisted(ptr %y) {
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %before = sub nuw i32 %t, 1
  %first = icmp eq i32 %t, 0
  %index = select i1 %first, i32 0, i32 %before
  %at = getelementptr i8, ptr %y, i32 %index
  store i8 0, ptr %at
  ret void
}

declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()
declare void @llvm.assume(i1)
