// A witness holds floats as bits, and shows the numbers that they are.
// DEFINE: %{check} = kcheck %s --grid 1 --block 1 --shape x=1 --shape y=1 --kernel
// DEFINE: %{finding} = r["launches"][0]["findings"][0]

// RUN: %exits 1 %{check} element --format text --format json=%t.json | FileCheck %s --check-prefix=ELEMENT --implicit-check-not=hint
// ELEMENT: contents: x[0] = -2.5{{$}}
// RUN: %query %t.json '[(c["value"], c["float"]) for c in %{finding}["witness"]["contents"]]' | grep -F "[(3223322624, '-2.5')]"
__global__ void element(const float *x, int *y) { y[x[0] == -2.5f] = 0; }

// RUN: %exits 1 %{check} scalar | FileCheck %s --check-prefix=SCALAR
// SCALAR: scalars: scale = 0.1{{$}}
// SCALAR: hint: the launch leaves 'scale' open
__global__ void scalar(const int *x, int *y, double scale) { y[scale == 0.1] = 0; }

// RUN: %exits 1 %{check} special --shape z=4 | grep -E 'contents: z\[0\] = 1\.0, z\[1\] = -inf, z\[2\] = nan, z\[3\] = 1e\+20$'
__global__ void special(const int *x, int *y, const float *z) {
  y[z[0] == 1 && z[1] < -3.4028235e38f && z[2] != z[2] && z[3] == 1e20f] = 0;
}

// The digits are the fewest that give the same value of that format.
// RUN: %exits 1 %{check} half | FileCheck %s --check-prefix=HALF --match-full-lines
// HALF: scalars: h = 0.3
// HALF: contents: x[0] = 0.1
__global__ void half(const _Float16 *x, int *y, _Float16 h) { y[x[0] == _Float16(0.1) && h == _Float16(0.3)] = 0; }

// RUN: %exits 1 %{check} brain | grep -x '  contents: x\[0\] = 3.14'
__global__ void brain(const __bf16 *x, int *y) { y[float(x[0]) == 3.140625f] = 0; }

// Only its use tells that this parameter is no half, in the guard's tree too.
// RUN: %exits 1 %{check} shifted --format text --format json=%t.json | grep -E 'scalars: s = 2\.5$'
// RUN: %query %t.json '%{finding}["guards"][0]["operands"][0]' | grep -xF "{'label': 's', 'float': '2.5'}"
struct bfloat16 {
  unsigned short bits;
};
__global__ void shifted(const int *x, int *y, bfloat16 s) {
  if (__uint_as_float(unsigned(s.bits) << 16) == 2.5f)
    y[1] = 0;
}

// A dtype does not say which format of 8 bits it is.
// RUN: %exits 1 %{check} byte --dtype x=f8 | grep -F 'x[0] = 0x38 (1.0 as e4m3, 0.5 as e5m2)'
__global__ void byte(const unsigned char *x, int *y) { y[x[0] == 0x38] = 0; }

// A member is a float if the kernel takes it for one, and an integer stays one.
// RUN: %exits 1 %{check} member | grep -E 'contents: x\[1\] = 0\.75$'
__global__ void member(const float2 *x, int *y) { y[x[0].y == 0.75f] = 0; }
// RUN: %exits 1 %{check} integer | grep -E 'contents: x\[0\] = 1065353216$'
__global__ void integer(const int *x, int *y) { y[x[0] == 0x3f800000] = 0; }

// RUN: %exits 1 %{check} guarded -o %t.json
// RUN: %query %t.json '[(n["label"], n["float"]) for n in %{finding}["guards"][0]["operands"]]' \
// RUN:   | grep -F "[('*', '0.5'), ('0.5', '0.5')]"
__global__ void guarded(const float *x, int *y) {
  if (x[0] * 0.25f == 0.5f)
    y[1] = 0;
}
