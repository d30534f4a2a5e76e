#pragma once

#include <array>
#include <cstdint>
#include <optional>

namespace llvm {
class Instruction;
class Module;
} // namespace llvm

/// What a library documents of a result that no invariant of one thread can show. There is one such
/// contract: `cub::BlockRadixRank::RankKeys` numbers the keys of a block from 0. Its code stays,
/// and is checked and replayed like any other; the marks change nothing that it computes.
namespace kcheck::frontend {

/// Marks the results and the stores of those functions that come from a system folder.
void markContracts(llvm::Module &module);

struct Contract {
  /// The result lies below this,
  uint64_t limit;
  /// if all threads of a block of this size make the call with one storage, which no other code
  /// writes.
  std::array<uint64_t, 3> block;
};

/// Of a marked result, which is a `freeze`.
std::optional<Contract> contractOf(const llvm::Instruction &instruction);
/// Whether it is a store, or a step to an element, of a function with a contract.
bool isUnderContract(const llvm::Instruction &instruction);

} // namespace kcheck::frontend
