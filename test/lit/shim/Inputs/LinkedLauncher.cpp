// Links the driver and NVRTC, and launches a kernel over 1000 and then 1001 elements of 1000.

#include <array>
#include <cstdio>
#include <dlfcn.h>

extern "C" {
int nvrtcCreateProgram(void **, const char *, const char *, int, const char **, const char **);
int nvrtcCompileProgram(void *, int, const char **);
int nvrtcGetPTX(void *, char *);
int cuModuleLoadData(void **, const void *);
int cuModuleGetFunction(void **, void *, const char *);
int cuMemAlloc_v2(void **, size_t);
int cuLaunchKernel(void *, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
                   void *, void **, void **);
}

int main() {
  constexpr const char *source = R"(extern "C" __global__ void clear(float *x, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) x[i] = 0;
})";
  void *program = nullptr, *module = nullptr, *function = nullptr, *buffer = nullptr;
  std::array<char, 1024> image{};
  nvrtcCreateProgram(&program, source, "clear.cu", 0, nullptr, nullptr);
  nvrtcCompileProgram(program, 0, nullptr);
  nvrtcGetPTX(program, image.data());
  cuModuleLoadData(&module, image.data());
  cuModuleGetFunction(&function, module, "clear");
  cuMemAlloc_v2(&buffer, 4000);
  for (int count : {1000, 1001, 1000}) {
    std::array<void *, 2> values{static_cast<void *>(&buffer), &count};
    std::printf("launch of %d: %d\n", count,
                cuLaunchKernel(function, 4, 1, 1, 256, 1, 1, 0, nullptr, values.data(), nullptr));
  }
  // After this program comes the interposer; after the interposer, the driver.
  std::printf("next is %s\n",
              dlsym(RTLD_NEXT, "cuLaunchKernel") == dlsym(RTLD_DEFAULT, "cuLaunchKernel")
                  ? "relative to the caller"
                  : "wrong");
}
