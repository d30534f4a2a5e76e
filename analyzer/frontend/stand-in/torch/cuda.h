
namespace c10 {

struct DeviceGuard {
  template <class... Any>
  explicit DeviceGuard(const Any &...) {}
};
using OptionalDeviceGuard = DeviceGuard;

namespace cuda {

struct CUDAStream {
  cudaStream_t stream() const { return nullptr; }
  operator cudaStream_t() const { return nullptr; }
  void synchronize() const {}
};
inline CUDAStream getCurrentCUDAStream(DeviceIndex = -1) { return {}; }
inline CUDAStream getDefaultCUDAStream(DeviceIndex = -1) { return {}; }
inline CUDAStream getStreamFromPool(bool = false, DeviceIndex = -1) { return {}; }
inline DeviceIndex current_device() { return 0; }
inline void device_synchronize() {}

using CUDAGuard = DeviceGuard;
using OptionalCUDAGuard = DeviceGuard;
using CUDAStreamGuard = DeviceGuard;

} // namespace cuda
} // namespace c10

namespace at {

inline optional<Device> device_of(const Tensor &tensor) { return tensor.device(); }

namespace cuda {

using namespace c10::cuda;

inline cudaDeviceProp *getDeviceProperties(DeviceIndex device) {
  cudaDeviceProp *properties = new cudaDeviceProp;
  cudaGetDeviceProperties(properties, device);
  return properties;
}
inline cudaDeviceProp *getCurrentDeviceProperties() { return getDeviceProperties(0); }
inline int warp_size() { return 32; }

namespace detail {
constexpr int CUDA_NUM_THREADS = 1024;
inline int GET_BLOCKS(int64_t count, int64_t threads = CUDA_NUM_THREADS) {
  TORCH_CHECK(count > 0 && (count - 1) / threads < INT_MAX);
  return (count - 1) / threads + 1;
}
} // namespace detail

} // namespace cuda
} // namespace at

namespace torch::cuda {
inline bool is_available() { return true; }
inline void synchronize(int64_t = -1) {}
} // namespace torch::cuda

// The counter has 64 bits, so that its last step cannot overflow.
#define CUDA_KERNEL_LOOP_TYPE(I, COUNT, TYPE)                                                      \
  int64_t __kcheck_counter = int64_t(blockIdx.x) * blockDim.x + threadIdx.x;                       \
  for (TYPE I = __kcheck_counter; __kcheck_counter < (COUNT);                                      \
       __kcheck_counter += blockDim.x * gridDim.x, I = __kcheck_counter)
#define CUDA_KERNEL_LOOP(I, COUNT) CUDA_KERNEL_LOOP_TYPE(I, COUNT, int)

#define __KCHECK_ATOMIC_ADD(T, NATIVE)                                                             \
  inline __device__ T gpuAtomicAdd(T *target, T value) {                                           \
    return atomicAdd(reinterpret_cast<NATIVE *>(target), static_cast<NATIVE>(value));              \
  }                                                                                                \
  inline __device__ void gpuAtomicAddNoReturn(T *target, T value) { gpuAtomicAdd(target, value); }
__KCHECK_ATOMIC_ADD(int32_t, int32_t)
__KCHECK_ATOMIC_ADD(int64_t, unsigned long long)
__KCHECK_ATOMIC_ADD(float, float)
__KCHECK_ATOMIC_ADD(double, double)
__KCHECK_ATOMIC_ADD(at::Half, __half)
__KCHECK_ATOMIC_ADD(at::BFloat16, __nv_bfloat16)
#undef __KCHECK_ATOMIC_ADD

inline __device__ at::Half atomicAdd(at::Half *target, at::Half value) {
  return gpuAtomicAdd(target, value);
}
inline __device__ at::BFloat16 atomicAdd(at::BFloat16 *target, at::BFloat16 value) {
  return gpuAtomicAdd(target, value);
}
inline __device__ void atomicAdd(int64_t *target, int64_t value) { gpuAtomicAdd(target, value); }
