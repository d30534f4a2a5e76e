#pragma once

#include "analyzer/frontend/Program.h"

namespace kcheck::test {

/// Prepares a kernel of CUDA source text. The test must link kcheck_frontend.
inline frontend::Kernel kernelFromCuda(const std::string &text, const std::string &name = "") {
  return frontend::Program({.path = "kernel.cu", .text = text, .wantedKernels = {name}})
      .kernel(name);
}

inline frontend::Kernel kernelFromIr(const std::string &text, const std::string &name = "") {
  return frontend::Program({.path = "kernel.ll", .text = text}).kernel(name);
}

} // namespace kcheck::test
