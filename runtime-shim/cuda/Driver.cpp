#include "runtime-shim/cuda/Driver.h"

#include <dlfcn.h>

namespace kcheck::cuda {
namespace {

template <class... Parameters>
void bind(CUresult (*&function)(Parameters...), void *address) {
  function = address ? reinterpret_cast<CUresult (*)(Parameters...)>(address)
                     : +[](Parameters...) { return CUDA_ERROR_NOT_FOUND; };
}

} // namespace

Driver::Driver(SymbolFinder find) : library(dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL)) {
  if (!library)
    throw DriverError(std::string("no NVIDIA driver was found: ") + dlerror(),
                      CUDA_ERROR_NOT_INITIALIZED);
  if (!find)
    find = dlsym;
#define KCHECK_BIND(member, symbol) bind(member, find(library, #symbol));
  KCHECK_DRIVER_FUNCTIONS(KCHECK_BIND)
#undef KCHECK_BIND
}

std::string Driver::nameOf(CUresult result) const {
  const char *name = nullptr;
  return errorName(result, &name) == CUDA_SUCCESS && name ? name
                                                          : "error " + std::to_string(result);
}

void Driver::check(CUresult result, const char *action) const {
  if (result != CUDA_SUCCESS)
    throw DriverError(std::string("the CUDA driver cannot ") + action + ": " + nameOf(result),
                      result);
}

void Driver::ensureContext() const {
  CUcontext context = nullptr;
  if (currentContext(&context) == CUDA_SUCCESS && context)
    return;
  check(init(0), "start");
  check(retainPrimaryContext(&context, 0), "open a device");
  check(setContext(context), "open a device");
}

int Driver::attribute(CUdevice_attribute which) const {
  CUdevice device = 0;
  int value = 0;
  check(contextDevice(&device), "name the current device");
  check(deviceAttribute(&value, which, device), "describe the device");
  return value;
}

std::string Driver::architecture() const {
  return "sm_" + std::to_string(attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) * 10 +
                                attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR));
}

} // namespace kcheck::cuda
