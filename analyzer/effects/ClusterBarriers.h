#pragma once

namespace llvm {
class Instruction;
} // namespace llvm

namespace kcheck::effects {

/// Whether it waits until every thread of the cluster has arrived or exited.
bool waitsForCluster(const llvm::Instruction &instruction);

} // namespace kcheck::effects
