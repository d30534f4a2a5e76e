#pragma once

#include <llvm/ADT/SmallVector.h>

#include <cstdint>
#include <optional>

namespace llvm {
class AllocaInst;
class Function;
class GetElementPtrInst;
class Instruction;
} // namespace llvm

namespace kcheck::frontend {

struct LocalUses {
  struct Access {
    llvm::Instruction *instruction;
    uint64_t offset;
    uint64_t bytes;
  };

  /// Loads and stores.
  llvm::SmallVector<Access, 8> accesses;
  /// Copies and fills.
  llvm::SmallVector<Access, 2> transfers;
  /// Where the variable becomes uninitialised.
  llvm::SmallVector<llvm::Instruction *, 2> declarations;
  /// Pointers into the variable, each after the one it is made from.
  llvm::SmallVector<llvm::Instruction *, 8> pointers;
};

/// All the uses of a local variable, if its address goes nowhere else and each access is aligned,
/// in range and at a constant offset.
std::optional<LocalUses> safeUses(llvm::AllocaInst &local);

/// The bytes that a step adds, if that is a constant and cannot have wrapped.
std::optional<int64_t> constantStep(const llvm::GetElementPtrInst &step);

/// The instructions that use a local's address or a pointer made from it, each once.
llvm::SmallVector<llvm::Instruction *> usersThroughPointers(llvm::AllocaInst &local);

/// The locals still in memory whose integers or pointers may reach an address or a branch.
llvm::SmallVector<llvm::AllocaInst *> indexLocals(llvm::Function &function);

} // namespace kcheck::frontend
