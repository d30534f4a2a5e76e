// Every call succeeds, except an allocation that no machine could serve and an opt-in to more
// shared memory than the GPU has.

#include "host/interpreter/Arithmetic.h"
#include "host/launcher/Run.h"

namespace kcheck::host {
namespace {

using llvm::StringRef;
using Space = Object::Space;

Value success() { return Value::of(0); }

/// On x86-64 a dim3 travels as two arguments: x and y, and z.
std::array<Value, 3> extentAt(const Native &call, size_t index) {
  const Cells pair = Cells::of(call[index], 8);
  return {pair.read(0, 4), pair.read(4, 4), call[index + 1]};
}

Geometry geometryAt(const Native &call, size_t index, size_t sharedIndex) {
  return {extentAt(call, index), extentAt(call, index + 2), std::nullopt, call[sharedIndex]};
}

Value popConfiguration(const Native &call) {
  Run &run = call.run;
  if (run.configurations.empty())
    throw Stuck{reason::undefinedBehaviour, "the host code calls a kernel without <<<...>>>"};
  const Geometry geometry = run.configurations.back();
  run.configurations.pop_back();
  for (unsigned axis = 0; axis < 3; ++axis) {
    const Value offset = Value::of(4 * Int(axis));
    run.memory.store(advanced(run.paths, call[0], offset), 4, geometry.grid[axis]);
    run.memory.store(advanced(run.paths, call[1], offset), 4, geometry.block[axis]);
  }
  run.memory.store(call[2], 8, geometry.sharedBytes);
  return success();
}

Value allocateInto(Run &run, const Value &target, Space space, const Value &bytes) {
  constexpr Int outOfMemory = 2;
  const Value address = run.allocate(space, bytes);
  run.memory.store(target, 8, address);
  return address.isNull() ? Value::of(outOfMemory) : success();
}

Value allocatePitched(const Native &call) {
  constexpr Int unit = 512;
  Run &run = call.run;
  run.session.assume("cudaMallocPitch pads a row to a multiple of 512 bytes");
  const auto apply = [&](auto code, const Value &a, const Value &b) {
    return integerOperation(run.paths, code, a, b, 64);
  };
  const Value pitch =
      apply(llvm::Instruction::And, apply(llvm::Instruction::Add, call[2], Value::of(unit - 1)),
            Value::of(-unit));
  run.memory.store(call[1], 8, pitch);
  return allocateInto(run, call[0], Space::Device, apply(llvm::Instruction::Mul, pitch, call[3]));
}

Value setAttribute(const Native &call) {
  constexpr Int maxDynamicSharedMemorySize = 8, invalidValue = 1;
  Run &run = call.run;
  if (call.number(1) != maxDynamicSharedMemorySize)
    return success();
  const llvm::Function *kernel = run.interpreter.functionAt(call[0]);
  if (!kernel)
    throw Stuck{reason::unknownHostValue, "the host code sets up a kernel that is not known"};
  const Value bytes = resize(run.paths, call[2], 32, 64, true);
  if (bytes.isExact() && !run.allowsSharedBytes(*kernel, run.paths.asSigned(bytes)))
    return Value::of(invalidValue);
  const bool isSure = run.memory.doubtfulBelow == 0 || run.sharedLimits[kernel] == bytes;
  run.sharedLimits[kernel] = isSure ? bytes : run.unknown();
  return success();
}

/// Its first argument gets a handle or a measurement.
template <uint64_t bytes>
Value writeUnknown(const Native &call) {
  call.run.memory.store(call[0], bytes, call.run.unknown());
  return success();
}

/// A handle is an object, so that it is not taken for a pointer to anywhere.
Value createHandle(const Native &call) {
  return allocateInto(call.run, call[0], Space::Host, Value::of(0));
}

/// Their own kernels are not checked, and may write to whatever they are given.
Value callLibrary(const Native &call) {
  Run &run = call.run;
  run.session.assume("the calls to NVIDIA's libraries, such as cuBLAS, are right");
  // The batched functions take arrays of pointers.
  bool isAnywhere =
      call.function.getName().contains("Batched") && !call.function.getName().contains("Strided");
  for (const auto &[parameter, argument] : llvm::zip(call.function.args(), call.arguments))
    if (argument.object != 0)
      run.memory.forget(argument.object);
    else
      isAnywhere |= parameter.getType()->isPointerTy() && !argument.isNumber();
  if (isAnywhere)
    run.forgetDeviceMemory();
  return success();
}

Value registerMemory(const Native &call) {
  Run &run = call.run;
  Object &object = run.memory[call[0].object];
  if (object.space == Space::Host && call[0].offset().isNull() && call[1] == object.bytes)
    object.space = Space::Mapped;
  else
    object.mayBeFreed = true;
  return success();
}

Value unregisterMemory(const Native &call) {
  Run &run = call.run;
  if (call[0].object != 0 && run.memory.doubtfulBelow == 0 &&
      run.memory[call[0].object].space == Space::Mapped)
    run.memory[call[0].object].space = Space::Host;
  else
    run.release(call[0].isNull() ? call[0] : run.unknown().in(call[0].object));
  return success();
}

constexpr Row rows[] = {
    {"__cudaPushCallConfiguration",
     [](const Native &call) {
       call.run.configurations.push_back(geometryAt(call, 0, 4));
       return success();
     }},
    {"__cudaPopCallConfiguration", popConfiguration},
    {"cudaLaunchKernel cudaLaunchCooperativeKernel",
     [](const Native &call) {
       call.run.launch(call[0], geometryAt(call, 1, 6), call[5]);
       return success();
     }},
    {"cudaFuncSetAttribute", setAttribute},

    {"cudaMalloc cudaMallocAsync cudaMallocFromPoolAsync",
     [](const Native &call) { return allocateInto(call.run, call[0], Space::Device, call[1]); }},
    {"cudaMallocManaged cudaMallocHost cudaHostAlloc",
     [](const Native &call) { return allocateInto(call.run, call[0], Space::Mapped, call[1]); }},
    {"cudaMallocPitch", allocatePitched},
    {"cudaFree cudaFreeAsync cudaFreeHost",
     [](const Native &call) {
       call.run.release(call[0]);
       return success();
     }},
    {"cudaHostRegister", registerMemory},
    {"cudaHostUnregister", unregisterMemory},
    {"cudaHostGetDevicePointer",
     [](const Native &call) {
       call.run.memory.store(call[0], 8, call[1]);
       return success();
     }},
    {"cudaDeviceReset",
     [](const Native &call) {
       call.run.release(call.run.unknown());
       call.run.variablesAreLost = true;
       return success();
     }},

    {"cudaFuncGetAttributes",
     [](const Native &call) {
       call.run.memory.forget(call[0].object);
       return success();
     }},
    {"cudaGetDevice",
     [](const Native &call) {
       call.run.memory.store(call[0], 4, Value::of(0));
       return success();
     }},
    {"cudaGetDeviceCount",
     [](const Native &call) {
       call.run.session.assume("the machine has one GPU");
       call.run.memory.store(call[0], 4, Value::of(1));
       return success();
     }},
    {"cudaStreamCreate* cublasCreate* cudnnCreate* curandCreateGenerator* cusparseCreate "
     "cusolverDnCreate",
     createHandle},
    {"cudaEventCreate* cudaGetSymbolAddress", writeUnknown<8>},
    {"cudaEventElapsedTime* cudaDriverGetVersion cudaRuntimeGetVersion", writeUnknown<4>},
    {"cudaMemGetInfo",
     [](const Native &call) {
       call.run.memory.store(call[1], 8, call.run.unknown());
       return writeUnknown<8>(call);
     }},
    {"cudaGetErrorString cudaGetErrorName",
     [](const Native &call) { return call.run.stringConstant("error"); }},
    {"cudaDeviceSynchronize cudaThreadSynchronize cudaStreamSynchronize cudaEventSynchronize",
     [](const Native &call) {
       call.run.memory.endLoans();
       return success();
     }},
    {"cudaGetLastError cudaPeekAtLastError cudaSetDevice* cudaStreamDestroy cudaStreamWaitEvent "
     "cudaEventRecord* cudaEventDestroy cudaFuncSetCacheConfig cudaFuncSetSharedMemConfig "
     "cudaDeviceSet* cudaMemPrefetchAsync* cudaMemAdvise* cudaProfilerStart cudaProfilerStop",
     [](const Native &) { return success(); }},
    {"cublas* cudnn* cufft* curand* cusparse* cusolver*", callLibrary},
};

} // namespace

Model findInCudaRuntime(StringRef name) {
  // The names under --default-stream per-thread.
  name.consume_back("_ptds");
  name.consume_back("_ptsz");
  const Model model = findRow(rows, name);
  return model ? model : findInCopies(name);
}

} // namespace kcheck::host
