#include "runtime-shim/preload/Functions.h"

namespace kcheck::preload {

Function Functions::identify(const cuda::Driver &driver, CUfunction handle) {
  const shim::RelaxedCapture relaxed(driver);
  Function function{nullptr, handle};
  const char *name = nullptr;
  CUlibrary library = nullptr;
  if (driver.functionName(&name, handle) != CUDA_SUCCESS) {
    const auto kernel = reinterpret_cast<CUkernel>(handle);
    driver.check(driver.kernelFunction(&function.handle, kernel), "find a kernel's function");
    driver.check(driver.functionName(&name, function.handle), "name a kernel");
    driver.kernelLibrary(&library, kernel);
  }
  driver.check(driver.functionModule(&function.module, function.handle), "find a kernel's module");

  if (library)
    sources.belongs(function.module, library);

  shim::Message identity = shim::describeDevice(driver);
  identity.add("symbol", name)
      .add("signals", 1)
      .add(shim::describeFunction(driver, function.handle));
  identity.add(sources.find(driver, function.module, name, identity.number("compiled_for")));
  function.owner = identity.text("owner");
  const auto [entry, isNew] = kernels.try_emplace(identity.encode());
  const auto giveUp = [&](const std::string &cause) {
    connection.tell("warning", "'" + std::string(name) + "' runs unchecked: " + cause);
  };
  try {
    if (isNew)
      entry->second = std::make_unique<shim::CheckedKernel>(connection, identity);
  } catch (const shim::WorkerError &error) {
    giveUp(error.what());
  }
  if (!entry->second || entry->second->lacksSource())
    return function;
  if (!shim::hasParameters(driver, function.handle, entry->second->parameterBytes())) {
    if (isNew)
      giveUp("its parameters are not those of its source");
    return function;
  }
  function.kernel = entry->second.get();
  for (const std::string &variable : function.kernel->variableNames())
    if (CUdeviceptr start = 0;
        driver.findGlobal(&start, nullptr, function.module, variable.c_str()) == CUDA_SUCCESS)
      function.variables.push_back(start);
  return function;
}

std::shared_ptr<Function> Functions::find(const cuda::Driver &driver, CUcontext context,
                                          CUfunction handle) {
  std::shared_ptr<Function> &function = known[{handle, context}];
  if (!function) {
    function = std::make_shared<Function>();
    *function = identify(driver, handle);
  }
  return function;
}

} // namespace kcheck::preload
