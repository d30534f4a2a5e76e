// A PyTorch extension as it comes.
#include <torch/extension.h>

#include <c10/cuda/CUDAStream.h>
#include <vector>

template <typename T>
__global__ void row_sums(const T *x, T *sums, int width) {
  extern __shared__ float partial[];
  float sum = 0;
  for (int i = threadIdx.x; i < width; i += blockDim.x)
    sum += float(x[blockIdx.x * width + i]);
  partial[threadIdx.x] = sum;
  __syncthreads();
  if (threadIdx.x == 0) {
    for (int i = 1; i < blockDim.x; ++i)
      sum += partial[i];
    sums[blockIdx.x] = sum;
  }
}

torch::Tensor sum_rows(const torch::Tensor &x, int64_t threads) {
  TORCH_CHECK(x.dim() == 2, "expected a matrix, not ", x.sizes());
  auto sums = torch::empty({x.size(0)}, x.options());
  AT_DISPATCH_FLOATING_TYPES_AND_HALF(x.scalar_type(), "sum_rows", [&] {
    row_sums<scalar_t><<<x.size(0), threads, threads * sizeof(scalar_t), at::cuda::getCurrentCUDAStream()>>>(
        x.data_ptr<scalar_t>(), sums.data_ptr<scalar_t>(), x.size(1));
  });
  return sums;
}

// RUN: kcheck %s --call sum_rows --shape x=128,4096 --arg threads=256 | FileCheck %s --check-prefix=FINE
// RUN: kcheck %s --call forward --shape 128,4096 --dtype f64 --arg 1=256 | grep '^proved: forward: 1 launch'
// FINE: proved: sum_rows: 1 launch, 4 accesses

// RUN: %exits 1 kcheck %s --call forward --shape x=128,4096 --dtype x=f16 --arg threads=256 | FileCheck %s --check-prefix=HALF
// HALF: extension.cu:13:{{[0-9]+}}: error: write to 'partial'
// HALF: extension.cu:26:{{[0-9]+}}: note: cause: in range with 1024 bytes of dynamic shared memory instead of 512
// HALF: extension.cu:26:{{[0-9]+}}: note: launch: row_sums<c10::Half><<<128, 256, 512>>>

// The report replays, and says what the function returns.
// RUN: %exits 1 kcheck %s --call forward --shape x=8,64 --dtype x=f16 --arg threads=64 -o %t.json
// RUN: %exits 1 kcheck replay %t.json | grep "error: write to 'partial'"
// RUN: %query %t.json '[r["launches"][0]["returned"]["value"]["tensor"][k] for k in ("shape", "dtype")]' | grep -Fx "[[8], 'f16']"

// With the stand-in, a kernel can be named too.
// RUN: kcheck %s --kernel 'row_sums<float>' --grid 4 --block 32 --shared-mem 128 --shape 4,9 --shape 4 --arg width=9

// The strides are the tensor's own.
// RUN: %exits 1 kcheck %s --call forward --shape x=8,64 --stride x=0,1 --arg threads=64 | grep "error: read of 'x'"

// RUN: %exits 2 kcheck %s --call forward --shape x=128 --arg threads=32 2>&1 | FileCheck %s --check-prefix=REFUSED
// REFUSED: 'forward' refuses these arguments: the check 'x.dim() == 2' fails at {{.*}}extension.cu:23
// RUN: %exits 2 kcheck %s --call forward --shape x=4,4 --dtype x=i32 --arg threads=32 2>&1 | grep "no case for this dtype"
// RUN: %exits 2 kcheck %s --call forward --arg threads=32 2>&1 | grep "needs the shape of 'x'"
// RUN: %exits 2 kcheck %s --call forward --shape y=4 2>&1 | grep "'forward' has no parameter 'y'"
// RUN: %exits 2 kcheck %s --call foward 2>&1 | grep "no host function 'foward'; did you mean 'forward'"
// RUN: %exits 2 kcheck %s --call forward --grid 4 2>&1 | grep "a call takes no kernel, grid"

__global__ void fill(float *y, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n)
    y[i] = 1;
}

// RUN: %exits 1 kcheck %s --call on_cpu --shape x=100 | FileCheck %s --check-prefix=CPU
// CPU: extension.cu:[[#@LINE+2]]:{{[0-9]+}}: note: cause: 'y' points to the host's memory
torch::Tensor on_cpu(torch::Tensor x) {
  auto y = torch::zeros({x.numel()});
  fill<<<1, 128>>>(y.data_ptr<float>(), x.numel());
  return y;
}

// RUN: kcheck %s --call options --shape 'parts[0]=10' --shape 'parts[1]=20' --arg sizes=10,20 --arg bias=none --arg mode=all | grep "2 launches"
// RUN: %exits 1 kcheck %s --call options --shape 'parts[0]=10' --arg sizes=10 --shape bias=9 --arg mode=all | grep "write to 'y' at index 9"
// RUN: %exits 3 kcheck %s --call options --shape 'parts[0]=10' --arg sizes=11 --arg bias=none --arg mode=skip | grep "launches no kernel"
// RUN: echo '{"version": 1, "source": "%s", "launches": [{"call": "options", "args": [[{"shape": [10]}], [11], null, "all"]}]}' > %t.kcheck.json
// RUN: %exits 1 kcheck %t.kcheck.json | grep "write to 'y' at index 10"
void options(std::vector<torch::Tensor> parts, at::IntArrayRef sizes, c10::optional<torch::Tensor> bias,
             const std::string &mode) {
  for (size_t i = 0; i < parts.size() && mode != "skip"; ++i)
    fill<<<1, 32>>>(parts[i].data_ptr<float>(), sizes[i]);
  if (bias.has_value())
    fill<<<1, 32>>>(bias->data_ptr<float>(), sizes[0]);
}

// RUN: kcheck %s --call raw --shape y=100 --arg n=100
// RUN: %exits 1 kcheck %s --call raw --shape y=100 --arg n=101 | grep "write to 'y' at index 100"
void raw(float *y, int n, cudaStream_t stream) { fill<<<(n + 63) / 64, 64, 0, stream>>>(y, n); }

// What the stand-in lacks is unknown, not an error.
// RUN: %exits 3 kcheck %s --call raw --shape y=1 -- -DMORE | FileCheck %s --check-prefix=LACKS
// LACKS: extension.cu:[[#@LINE+2]]:{{[0-9]+}}: warning: the source does not compile with kcheck's stand-in
#ifdef MORE
torch::Tensor more(torch::Tensor x) { return torch::special::zeta(x, x); }
#endif

// RUN: kcheck %s --call padded --shape x=4,4 --arg pads=1,2 | grep "1 launch"
// RUN: %exits 1 kcheck %s --call padded --shape input=4,4 --arg pads=1,1 | grep "write to 'y' at index 24"
// RUN: %exits 1 kcheck %s --call padded --shape x=4,4 --arg pads=1,2 --shape other=3 | grep "write to 'y' at index 3"
void padded(torch::Tensor x, std::tuple<int, int> pads, py::object other, int count) {
  auto y = other.is_none() ? torch::constant_pad_nd(x, {std::get<0>(pads), std::get<1>(pads)}) : other.cast<torch::Tensor>();
  fill<<<1, 32>>>(y.data_ptr<float>(), count);
}

// A run on a folder lists the kernels that none of its calls launches.
// RUN: rm -rf %t && mkdir %t && cp %s %t/model.cu
// RUN: echo '{"version": 1, "source": "model.cu", "launches": [{"call": "raw", "args": [{"shape": [9]}, 9]}, {"call": "forward", "args": [{"shape": [2, 9]}]}]}' > %t/model.kcheck.json
// RUN: kcheck %t --format json | %query - '[u["kernel"] for u in r["unchecked"]]' | grep -Fx "['row_sums<c10::Half>', 'row_sums<double>']"

PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) {
  m.def("forward", &sum_rows, "Sums rows", py::arg("x"), py::arg("threads") = 256);
  m.def("padded", &padded, py::arg("input"), py::arg("pads"), py::arg("other") = py::none(), py::arg("count") = 28);
}
