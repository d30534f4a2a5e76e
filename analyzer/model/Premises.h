#pragma once

#include "analyzer/model/KernelModel.h"

namespace kcheck::model {

/// What the front end and the lowering rely on where they follow a protocol between threads, and
/// only a launch can show.
///
/// - Tensor maps that the kernel publishes, and the orders to Triton's specialised warps, are read
///   off the instructions that write them. No other write may touch those bytes, and some thread
///   must have made each write that a copy relies on.
/// - An address in another block has the bounds of the same address in this one, but only while
///   that block runs.
/// - Tensor memory is not modelled at all.
class Premises {
public:
  explicit Premises(KernelModel &model);

  /// Each with a condition under which it is no gap after all.
  std::vector<std::pair<Gap, Term>> gaps;
  std::vector<std::string> assumptions;

private:
  /// Returns whether any write is an owner's.
  bool reserve(llvm::function_ref<bool(const llvm::Instruction &)> isOwner, const char *what);
  void requireMakers();
  void requireRunningBlocks();
  void noteTensorMemory();

  KernelModel &model;
};

} // namespace kcheck::model
