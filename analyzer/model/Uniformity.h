#pragma once

#include "analyzer/model/OtherLane.h"
#include "analyzer/model/Partings.h"

namespace kcheck::model {

/// Which values are equal in all threads of a warp or warpgroup that compute them together. It
/// follows the instructions, so it also sees through values that the model only approximates.
class Uniformity {
public:
  /// Covers the values that feed an address or a guard on the way to a site of `partings`.
  /// With a `commonMask`, it is about the lanes that have the same latest result of that
  /// instruction.
  Uniformity(KernelModel &model, const Partings &partings, unsigned groupSize,
             const llvm::Instruction *commonMask);

  bool isUniform(const llvm::Value &value) const { return !varying.contains(&value); }
  /// Whether it takes loads of one address that the kernel writes to yield one value.
  bool trustsLoads() const;

private:
  bool varies(const llvm::Instruction &instruction) const;
  bool isMathematics(const llvm::CallBase &call) const;
  bool exchangeVaries(const effects::Exchange &exchange) const;
  bool hasUniformTerm(const llvm::Instruction &instruction);
  void mark(const llvm::Instruction &instruction);
  void markJoins(const llvm::BasicBlock &branch);
  void spread();
  void findReductions();
  bool dropPartialReductions();

  KernelModel &model;
  const Partings &partings;
  unsigned groupSize;
  OtherLane other;
  /// The loops of which the model has more than one iteration, and so no one term for a value.
  llvm::DenseSet<const llvm::Loop *> unrolled;
  /// The origins of the instructions that lanes execute together.
  std::set<std::optional<unsigned>> collective;
  /// The instructions that may touch a thread's own memory.
  llvm::DenseSet<const llvm::Instruction *> ownAccesses;
  /// The results of butterflies, with their shuffles. They count as uniform until it turns out that
  /// a lane may miss one.
  llvm::DenseMap<const llvm::Instruction *, llvm::SmallVector<const llvm::Instruction *, 5>>
      reductions;
  llvm::DenseSet<const llvm::Value *> varying, cleared;
  llvm::SmallVector<const llvm::Instruction *> pending;
};

} // namespace kcheck::model
