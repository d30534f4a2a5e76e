// A double of the CUDA driver. It runs no kernel: it prints each launch, and keeps device memory in
// untouched pages of the host. It has two devices, an sm_90 and an sm_80, with a context each.
//
//   FAKE_PTX=PREFIX   saves each module that kcheck made as PREFIX-N.ptx
//   FAKE_FAULT=1      makes a guarded kernel overrun its first buffer at its first site
//   FAKE_WAITS=1      prints each wait for a stream
//   FAKE_PAGEABLE=1   lets the devices reach pageable memory

#pragma once

#include <cuda.h>

template <class Value, class Given>
CUresult give(Value *to, Given value) {
  *to = static_cast<Value>(value);
  return CUDA_SUCCESS;
}
