#include "runtime-shim/client/Context.h"

namespace kcheck::shim {

CUcontext contextOf(const cuda::Driver &driver, CUstream stream) {
  CUcontext context = nullptr;
  const bool isDefault = !stream || stream == CU_STREAM_LEGACY || stream == CU_STREAM_PER_THREAD;
  if (isDefault || driver.streamContext(stream, &context) != CUDA_SUCCESS)
    driver.currentContext(&context);
  return context;
}

bool isCapturing(const cuda::Driver &driver, CUstream stream) {
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  return driver.isCapturing(stream, &status) == CUDA_SUCCESS &&
         status != CU_STREAM_CAPTURE_STATUS_NONE;
}

InContext::InContext(const cuda::Driver &driver, CUcontext context)
    : driver(driver), isPushed(context && context != contextOf(driver, nullptr) &&
                               driver.pushContext(context) == CUDA_SUCCESS) {}

InContext::~InContext() {
  if (CUcontext popped = nullptr; isPushed)
    driver.popContext(&popped);
}

} // namespace kcheck::shim
