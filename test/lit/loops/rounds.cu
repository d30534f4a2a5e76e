// A loop that is two loops in one has closed forms, for any number of rounds of any length.
// DEFINE: %{check} = kcheck %s --dim T=1..1000 --dim D=1..200 --grid 4 --block 32 --checks=-data-race --kernel
// DEFINE: %{tiles} = --shape x=T,D,32 --arg tiles=T --arg depth=D

// RUN: %{check} flattened %{tiles} --arg extra=0
// RUN: %exits 1 %{check} flattened %{tiles} --arg extra=1
__global__ void flattened(float *x, int tiles, int depth, int extra) {
  const int own = (tiles - (int)blockIdx.x + 3) / 4;
  int tile = blockIdx.x, step = 0;
  for (int i = 0; i < own * depth + extra; ++i) {
    x[(tile * depth + step) * 32 + threadIdx.x] = 0;
    step = step == depth - 1 ? 0 : step + 1;
    if (step == 0) tile += 4;
  }
}

// The counters start one step early, and the tile's offset is computed once in each round.
// DEFINE: %{fixed} = --shape x=T,37,32 --arg tiles=T --arg depth=37
// RUN: %{check} early %{fixed} --arg extra=0
// RUN: %exits 1 %{check} early %{fixed} --arg extra=1
__global__ void early(float *x, int tiles, int depth, int extra) {
  const int own = tiles / 4 + ((int)blockIdx.x < tiles % 4 + extra);
  int tile = blockIdx.x - 4, step = -1, offset = 0;
  for (int i = 0; i < own * depth; ++i) {
    step = step == depth - 1 ? 0 : step + 1;
    if (step == 0) tile += 4, offset = tile * depth * 32;
    x[offset + step * 32 + threadIdx.x] = 0;
  }
}

// The jumps from one listed block to the next add up to the place of the last.
// DEFINE: %{blocks} = --shape x=T,4,32 --shape list=D --arg count=D
// RUN: %{check} jumping %{blocks} --values list=0..T-1 --arg back=96
// RUN: %exits 1 %{check} jumping %{blocks} --values list=0..T --arg back=96
// RUN: %exits 1 %{check} jumping %{blocks} --values list=0..T-1 --arg back=95
// RUN: %{check} jumping --shape x=30,4,32 --shape list=20 --arg count=20 --arg back=96 \
// RUN:   --contents list=3,1,4,15,9,2,6,5,29,8,7,0,11,13,17,19,23,28,10,12
__global__ void jumping(float *x, const int *list, int count, int back) {
  int at = list[0] * 128;
  for (int i = 0; i < count * 4; ++i) {
    x[at + threadIdx.x] += 1;
    const int next = i / 4 + 1 < count ? list[i / 4 + 1] : 0;
    at += (i + 1) % 4 == 0 ? (next - list[i / 4]) * 128 - back : 32;
  }
}

// A pipeline asks for the place one iteration ahead, and runs on when the list has ended.
// RUN: %{check} ahead %{blocks} --values list=0..T-1 --arg lead=2
// RUN: %{check} ahead %{blocks} --values list=0..T-1 --arg lead=2 --assume 'D == 1'
// RUN: %exits 1 %{check} ahead %{blocks} --values list=0..T-1 --arg lead=1
__global__ void ahead(float *x, const int *list, int count, int lead) {
  int at = list[0] * 128 + 32;
  for (int i = 0; i < count * 4; ++i) {
    const int block = (i + 1) / 4;
    const int current = i + 1 < count * 4 ? list[block] : 0;
    const int next = i + 1 < count * 4 && block + 1 < count ? list[block + 1] : -1;
    at += i % 4 == 2 ? (next - current) * 128 - 96 : 32;
    if (i + lead < count * 4) x[at + threadIdx.x] += 1;
  }
}

// Beyond the end of the list the sum is no place at all, so the form must not be used there.
// RUN: %{check} beyond %{blocks} --values list=1..T-1 --assume 'T > 1' --arg extra=0
// RUN: %exits 1 %{check} beyond %{blocks} --values list=1..T-1 --assume 'T > 1' --arg extra=1
__global__ void beyond(float *x, const int *list, int count, int extra) {
  int at = list[0];
  for (int i = 0; i < count + 2; ++i) {
    if (i < count + extra) x[(at - 1) * 128 + threadIdx.x] += 1;
    at += (i + 1 < count ? list[i + 1] : 0) - (i < count ? list[i] : 0);
  }
}
