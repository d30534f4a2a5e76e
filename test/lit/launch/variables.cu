// A launch may say what a __constant__ or __device__ variable holds.
// DEFINE: %{check} = kcheck %s --grid 1 --block 4 --shape y=8 --kernel

__constant__ int order[4];
// RUN: %exits 1 %{check} permute | grep "write to 'y'"
// RUN: %{check} permute --variable order=7,0,3,1 | grep "assumes: 'order' holds the stated contents"
// RUN: %exits 1 %{check} permute --variable order=7,0,8,1 | grep "thread (2, 0, 0)"
// RUN: %{check} permute --variable order=0..7 | grep "assumes: 'order' holds 0..7"
// RUN: %exits 1 %{check} permute --variable order=1..8 | grep "'y' at index 8"
__global__ void permute(float *y) { y[order[threadIdx.x]] = 0; }

namespace scene {
struct Tile {
  float scale;
  short corner[2];
};
__device__ Tile tiles[2];
__constant__ unsigned width;
} // namespace scene

// DEFINE: %{fields} = %{check} place --variable width=2 --variable scene::tiles.scale=0.5,1
// RUN: %{fields} --variable tiles.corner=0,0,5,5
// RUN: %exits 1 %{fields} --variable tiles.corner=0,0,5,6 | grep "'y' at index 8"
// RUN: %exits 1 %{fields} | grep "write to 'y'"
__global__ void place(float *y) {
  const scene::Tile &tile = scene::tiles[threadIdx.x / 2];
  y[tile.corner[threadIdx.x % 2] + (int)(tile.scale * scene::width)] = 0;
}

// The variables go into a manifest, and come out of it the same.
// RUN: rm -rf %t && mkdir %t && %{fields} --variable tiles.corner=0..6 --emit-manifest -o %t/m.kcheck.json
// RUN: %exits 1 kcheck %t/m.kcheck.json | grep "'y' at index 8"

// RUN: %exits 2 %{check} permute --variable ordre=1 2>&1 | grep "did you mean 'order'"
// RUN: %exits 2 %{check} permute --variable order=1 2>&1 | grep -F "shape [1], not [4]"
// RUN: %exits 2 %{check} place --variable tiles=1,2 2>&1 | grep "such as 'scene::tiles.scale'"
