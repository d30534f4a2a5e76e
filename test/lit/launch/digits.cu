// One index, taken apart by symbolic and by fixed divisors.
// DEFINE: %{check} = kcheck %s %no-searches --dim n=1..4096 --dim h=4..512 --shape in=n,2,h,9 --shape out=1 \
// DEFINE:   --grid 'ceildiv(n * 88 * (h + 2), 1024)' --block 1024
// RUN: %{check} --arg margin=20
// RUN: %exits 1 %{check} --arg margin=21
__global__ void unpad(const float *in, float *out, long n, long h, long margin) {
  const long i = blockIdx.x * 1024L + threadIdx.x, plane = 44 * (h + 2);
  const long image = i / (2 * plane), channel = i % (2 * plane) / plane;
  const long y = i % plane / 44, x = i % 22;
  if (image < n && y >= 1 && y <= h && x >= 2 && x < margin)
    out[0] = in[((image * 2 + channel) * h + y - 1) * 9 + x / 2 - 1];
}
