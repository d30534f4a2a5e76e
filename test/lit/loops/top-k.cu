// Each slot of a list that is kept in order holds a position that has passed the loop's test.
// DEFINE: %{check} = kcheck %s --grid 1 --block 1 --dim N=2..512 --arg n=N --shape x=N

// RUN: %{check} --shape hits=N
// RUN: %exits 1 %{check} --shape hits=N-1
__global__ void best(const float *x, int *hits, int n) {
  float values[8] = {};
  int places[8] = {};
  for (int i = 0; i < n; ++i) {
    float value = x[i];
    if (value <= values[7])
      continue;
    int slot = 7;
    for (; slot > 0 && values[slot - 1] < value; --slot) {
      values[slot] = values[slot - 1];
      places[slot] = places[slot - 1];
    }
    values[slot] = value;
    places[slot] = i;
  }
  hits[places[0]] = 1;
  hits[places[7]] = 1;
}
