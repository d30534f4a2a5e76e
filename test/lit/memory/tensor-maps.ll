; A copy through a tensor map touches its box in shared memory, and what the map's extents leave of
; it in the tensor.
; DEFINE: %{map} = "shape": [40, 32], "dtype": "f32", "tensor_map": {"box": [16, 32], "swizzle": 128}
; DEFINE: %{shared} = 2056
; DEFINE: %{corner} = "1": 0, "2": 0, "3": 0
; DEFINE: %{write} = echo '{"version": 1, "source": "%s", "arch": "sm_90a", "launches": [{"grid": 3, "block": 1, \
; DEFINE:   "shared_mem": %{shared}, "args": {"0": {%{map}}, %{corner}}}]}' > %t.kcheck.json
; DEFINE: %{fails} = %{write} && %exits 1 kcheck %t.kcheck.json | FileCheck %s --check-prefix
; DEFINE: %{refused} = %{write} && %exits 2 kcheck %t.kcheck.json 2>&1 | FileCheck %s --check-prefix

; RUN: %{write} && kcheck %t.kcheck.json

; RUN: %exits 3 kcheck %s --arch sm_90a --grid 1 --block 1 --shared-mem 2056 --arg 1=0 --arg 2=0 --arg 3=0 \
; RUN:   | FileCheck %s --check-prefix OPEN
; OPEN: through the tensor map 'arg0', which is not described

; REDEFINE: %{corner} = "1": 2, "2": 0, "3": 0
; RUN: %{fails} COLUMN
; COLUMN: a box that starts at a multiple of 16 bytes in its row

; REDEFINE: %{corner} = "1": 0, "2": -1, "3": 0
; RUN: %{fails} ROW
; ROW: coordinates that are not negative

; REDEFINE: %{corner} = "1": 0, "2": 0, "3": 16
; REDEFINE: %{shared} = 4096
; RUN: %{fails} TILE
; TILE: [misaligned]

; REDEFINE: %{corner} = "1": 0, "2": 0, "3": 128
; REDEFINE: %{shared} = 2056
; RUN: %{fails} BOX
; BOX: 'smem'{{.*}}past the end{{.*}}[out-of-bounds]

; REDEFINE: %{corner} = "1": 0, "2": 0, "3": 0
; REDEFINE: %{map} = "shape": [48, 32], "bytes": 5120, "dtype": "f32", "tensor_map": {"box": [16, 32]}
; RUN: %{fails} TALL
; TALL: 'arg0'{{.*}}past the end{{.*}}[out-of-bounds]

; A store writes whole pieces of 16 bytes.
; REDEFINE: %{map} = "shape": [40, 31], "strides": [32, 1], "dtype": "f32", "tensor_map": {"box": [16, 32]}
; RUN: %{fails} TALL

; REDEFINE: %{map} = "shape": [40, 31], "dtype": "f32", "bytes": 8192, "tensor_map": {"box": [16, 32]}
; RUN: %{fails} PITCH
; PITCH: strides that are multiples of 16 bytes

; REDEFINE: %{map} = "shape": [1280], "dtype": "f32", "tensor_map": {"box": [32]}
; RUN: %{fails} RANK
; RANK: a tensor map of rank 2

; REDEFINE: %{map} = "shape": [40, 32], "dtype": "f32", "tensor_map": {"box": [16, 32], "swizzle": 64}
; RUN: %{refused} WIDE
; WIDE: a row of the tensor map's box has 128 bytes

; REDEFINE: %{map} = "shape": [40, 32], "dtype": "f32"
; RUN: %{refused} PLAIN
; PLAIN: the parameter is a tensor map

target triple = "nvptx64-nvidia-cuda"

@smem = external addrspace(3) global [0 x i8], align 16

define ptx_kernel void @k(ptr byval([128 x i8]) align 64 "nvvm.grid_constant" %0, i32 %1, i32 %2, i32 %3) {
  %block = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %first = mul i32 %block, 16
  %row = add i32 %first, %2
  %tile = getelementptr i8, ptr addrspace(3) @smem, i32 %3
  %barrier = getelementptr i8, ptr addrspace(3) @smem, i32 2048
  call void asm sideeffect "cp.async.bulk.tensor.2d.shared::cta.global.mbarrier::complete_tx::bytes [$0], [$1, {$2, $3}], [$4];", "l,l,r,r,l"(ptr addrspace(3) %tile, ptr %0, i32 %1, i32 %row, ptr addrspace(3) %barrier)
  call void asm sideeffect "cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [$0, {$1, $2}], [$3];", "l,r,r,l"(ptr %0, i32 %1, i32 %row, ptr addrspace(3) %tile)
  ret void
}
