#pragma once

#include "runtime-shim/cuda/Driver.h"

namespace kcheck::shim {

/// The context in which a stream's work runs; null if there is none.
CUcontext contextOf(const cuda::Driver &driver, CUstream stream);

bool isCapturing(const cuda::Driver &driver, CUstream stream);

/// While it lives, a context is this thread's current one.
class InContext {
public:
  InContext(const cuda::Driver &driver, CUcontext context);
  InContext(const InContext &) = delete;
  InContext &operator=(const InContext &) = delete;
  ~InContext();

private:
  const cuda::Driver &driver;
  bool isPushed;
};

/// While it lives, this thread may load modules although a stream is being captured.
class RelaxedCapture {
public:
  explicit RelaxedCapture(const cuda::Driver &driver) : driver(driver) {
    driver.exchangeCaptureMode(&mode);
  }
  RelaxedCapture(const RelaxedCapture &) = delete;
  RelaxedCapture &operator=(const RelaxedCapture &) = delete;
  ~RelaxedCapture() { driver.exchangeCaptureMode(&mode); }

private:
  const cuda::Driver &driver;
  CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
};

} // namespace kcheck::shim
