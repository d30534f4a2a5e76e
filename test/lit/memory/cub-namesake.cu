// A class that only has CUB's names gets none of its contract, even if it looks like system code.
// RUN: %exits 1 kcheck %s --grid 1 --block 64 --shape x=64 --shape y=64 | grep "write to 'y'"
namespace cub {
template <int X, int Bits, bool Descends, int Y, int Z>
struct BlockRadixRank {
  template <class Key, int N>
  __attribute__((nodebug)) __device__ void RankKeys(Key (&keys)[N], int (&ranks)[N], int) {
    ranks[0] = keys[0];
  }
};
} // namespace cub

__global__ void scatter(const int *x, int *y) {
  int keys[1] = {x[threadIdx.x]}, ranks[1];
  cub::BlockRadixRank<64, 4, false, 1, 1>().RankKeys(keys, ranks, 0);
  y[ranks[0]] = 0;
}
