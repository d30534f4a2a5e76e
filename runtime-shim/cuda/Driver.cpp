#include "runtime-shim/cuda/Driver.h"

#include <dlfcn.h>

namespace kcheck::cuda {
namespace {

template <class... Parameters>
void bind(Result (*&function)(Parameters...), void *address) {
  function = address ? reinterpret_cast<Result (*)(Parameters...)>(address)
                     : +[](Parameters...) { return notFound; };
}

} // namespace

Driver::Driver(SymbolFinder find) : library(dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL)) {
  if (!library)
    throw DriverError(std::string("no NVIDIA driver was found: ") + dlerror(), notInitialised);
  if (!find)
    find = dlsym;
#define KCHECK_BIND(member, symbol, parameters) bind(member, find(library, #symbol));
  KCHECK_DRIVER_FUNCTIONS(KCHECK_BIND)
#undef KCHECK_BIND
}

std::string Driver::nameOf(Result result) const {
  const char *name = nullptr;
  return errorName(result, &name) == success && name ? name : "error " + std::to_string(result);
}

void Driver::check(Result result, const char *action) const {
  if (result != success)
    throw DriverError(std::string("the CUDA driver cannot ") + action + ": " + nameOf(result),
                      result);
}

void Driver::ensureContext() const {
  Context context = nullptr;
  if (currentContext(&context) == success && context)
    return;
  check(init(0), "start");
  check(retainPrimaryContext(&context, 0), "open a device");
  check(setContext(context), "open a device");
}

std::string Driver::architecture() const {
  int device = 0, major = 0, minor = 0;
  check(contextDevice(&device), "name the current device");
  check(deviceAttribute(&major, ComputeMajor, device), "describe the device");
  check(deviceAttribute(&minor, ComputeMinor, device), "describe the device");
  return "sm_" + std::to_string(major * 10 + minor);
}

} // namespace kcheck::cuda
