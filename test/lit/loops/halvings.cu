// A value that is divided in each iteration is zero after as many as it has digits.
// DEFINE: %{check} = kcheck %s --grid 1 --block 1

// RUN: %{check} --kernel pairs --shape y=32
// RUN: %exits 1 %{check} --kernel pairs --shape y=31
__global__ void pairs(char *y, unsigned long long x) {
  for (int place = 0; x; x >>= 2)
    y[place++] = x & 3;
}

// RUN: %{check} --kernel decimal --shape y=10
// RUN: %exits 1 %{check} --kernel decimal --shape y=9
// RUN: %{check} --kernel decimal --shape y=3 --dim x=0..999
// RUN: %exits 1 %{check} --kernel decimal --shape y=3 --dim x=0..1000
__global__ void decimal(char *y, int x) {
  for (int place = 0; x > 0; x /= 10)
    y[place++] = x % 10;
}

// A negative number never gets there.
// RUN: %exits 1 %{check} --kernel negative --shape y=40 --arg x=-5
// RUN: %exits 1 %{check} --kernel negative --shape y=40
// RUN: %{check} --kernel negative --shape y=31 --dim x=0..2147483647
__global__ void negative(char *y, int x) {
  for (int place = 0; x != 0; x >>= 1)
    y[place++] = 1;
}
