#pragma once

namespace clang {
class FunctionDecl;
class Preprocessor;
} // namespace clang

namespace kcheck::frontend {

/// Where a function runs, as nvcc sees it.
enum class ExecutionSpace {
  Host,
  /// On the host, and with --expt-relaxed-constexpr on the device too.
  Constexpr,
  Both,
  Device,
  /// Wherever it is called: a defaulted member, or code under NVRTC's -default-device.
  Caller
};

ExecutionSpace executionSpaceOf(const clang::FunctionDecl &function);

/// Whether NVRTC compiles the file, for which all that it accepts is on the device.
bool hasNoHost(clang::Preprocessor &preprocessor);

/// Whether it is declared outside the system's headers.
bool isUsers(const clang::FunctionDecl &function);

} // namespace kcheck::frontend
