// RUN: kcheck-prepare %s | FileCheck %s --match-full-lines

struct Flags {
  bool ready;
};
class Batch : Flags {
  float *rows[2];
  unsigned short extent[1][2];
  int packed : 3;
  union {
    int narrow;
    long wide;
  };
  char scratch[2048];
};
struct alignas(64) CUtensorMap_st {
  unsigned long opaque[16];
};
enum class Mode : unsigned char {};

//      CHECK: ; parameter batch.ready at 0+0: unsigned 1
// CHECK-NEXT: ; parameter batch.rows[0] at 0+8: pointer to f32
// CHECK-NEXT: ; parameter batch.rows[1] at 0+16: pointer to f32
// CHECK-NEXT: ; parameter batch.extent[0][0] at 0+24: unsigned 16
// CHECK-NEXT: ; parameter batch.extent[0][1] at 0+26: unsigned 16
// CHECK-NEXT: ; parameter batch.wide at 0+32: signed 64
// CHECK-NEXT: ; parameter map at 1+0: pointer
//      CHECK: ; parameter 2 at 2+0: pointer
// CHECK-NEXT: ; parameter out at 3+0: pointer to float4
// CHECK-NEXT: ; parameter mode at 4+0: unsigned 8
// CHECK-NEXT: ; parameter scale at 5+0: float 64
// CHECK-NEXT: ; at most 96 threads
__global__ void __launch_bounds__(96, 2)
    k(const __grid_constant__ Batch batch, const __grid_constant__ CUtensorMap_st map, void *,
      float4 *out, Mode mode, double scale) {}
