; An integer parameter of IR is signed only if an address or a guard reads it so.
; DEFINE: %{check} = kcheck %s --shape 7 --dtype i8 --grid 1 --block 1 --kernel
target triple = "nvptx64-nvidia-cuda"

; RUN: %{check} hashed --arg seed=4000000000
; RUN: %exits 1 %{check} hashed --arg seed=4294967296 | grep "does not fit the 32-bit parameter"
define ptx_kernel void @hashed(ptr %y, i32 %seed) {
  %mixed = mul i32 %seed, 31
  %slot = urem i32 %mixed, 7
  %at = getelementptr i8, ptr %y, i32 %slot
  %sign = ashr i32 %seed, 31
  %data = trunc i32 %sign to i8
  store i8 %data, ptr %at
  ret void
}

; RUN: %exits 1 %{check} counted --arg n=4000000000 | grep "does not fit the signed 32-bit parameter"
define ptx_kernel void @counted(ptr %y, i32 %n) {
  %last = sub i32 %n, 1
  %any = icmp sge i32 %last, 0
  br i1 %any, label %write, label %end
write:
  store i8 0, ptr %y
  br label %end
end:
  ret void
}
