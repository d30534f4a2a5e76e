// `contents` give every element of a view.
// DEFINE: %{check} = kcheck %s --kernel segments --grid 3 --block 8 --shape x=20 --shape starts=4

// RUN: %{check} --contents starts=0,7,7,20 | FileCheck %s --check-prefix=PROVED
// PROVED: assumes: 'starts' holds the stated contents
// RUN: %exits 1 %{check} --contents 'starts=[0, 7, 21, 20]' | FileCheck %s --check-prefix=PAST
// PAST: write to 'x' at index 20
// PAST: block (1, 0, 0)
// PAST: confirmed: by a replay
// RUN: %exits 1 kcheck replay %s --kernel segments --grid 3 --block 8 --shape x=20 --shape starts=4 \
// RUN:   --contents starts=0,7,21,20 | FileCheck %s --check-prefix=PAST
// RUN: kcheck %s --kernel segments --grid 2 --block 8 --dim N=2..1000 --shape x=N --shape starts=3 \
// RUN:   --contents 'starts=0,min(N, 9),N'
__global__ void segments(float *x, const int *starts) {
  for (int i = starts[blockIdx.x] + threadIdx.x; i < starts[blockIdx.x + 1]; i += blockDim.x)
    x[i] = 0;
}

// They are listed in the order of the view, and read in any width.
// DEFINE: %{pairs} = kcheck %s --kernel pairs --grid 1 --block 2 --shape y=4 --dtype at=u16 --shape at=2,2
// RUN: %{pairs} --contents at=9,1,9,3
// RUN: %exits 1 %{pairs} --contents at=9,1,9,3 --stride at=1,2 | grep "'y' at index 9"
__global__ void pairs(float *y, const unsigned *at) { y[at[threadIdx.x] >> 16] = 0; }

// RUN: kcheck %s --kernel rounded --grid 1 --block 2 --shape y=4 --shape x=2 --contents x=0.5,3.75
// RUN: %exits 1 kcheck %s --kernel rounded --grid 1 --block 2 --shape y=4 --shape x=2 --contents x=0.5,4 | grep "'y' at index 4"
__global__ void rounded(float *y, const float *x) { y[(int)x[threadIdx.x]] = 0; }

// RUN: %exits 2 %{check} --contents starts=0,7,20 2>&1 | grep -F 'the contents have the shape [3], not [4]'
// RUN: %exits 2 %{check} --contents starts=0,7,7,4294967296 2>&1 | grep 'does not fit an element of type i32'
// RUN: %exits 2 %{check} --contents starts=0,1,2,3 --values starts=0..3 2>&1 | grep 'both contents and values'
// RUN: %exits 2 %{check} --contents starts=0,1,2,3 --stride starts=0 2>&1 | grep 'two different contents'
// RUN: %exits 2 %{check} --contents starts=0,1,2,3 --dim S=1..2 --stride starts=S 2>&1 | grep "'S' may vary"
