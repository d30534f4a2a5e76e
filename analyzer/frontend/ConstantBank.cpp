#include "analyzer/frontend/ConstantBank.h"

#include "analyzer/frontend/VariableUses.h"

#include <llvm/IR/Module.h>

namespace kcheck::frontend {
namespace {

using namespace llvm;

/// Where the last of these starts, unless the optimiser may move one by raising its alignment.
std::optional<uint64_t> offsetOfLast(ArrayRef<BankEntry> entries, const Kernel &kernel) {
  uint64_t start = 0, end = 0;
  for (const BankEntry &entry : entries) {
    start = alignTo(end, entry.alignment);
    const GlobalVariable *used = kernel.module->getNamedGlobal(entry.symbol);
    if (!entry.isInOrder || (used && start % usesOf(*used, *kernel.function).mayBeRaisedTo != 0))
      return std::nullopt;
    end = start + entry.bytes;
  }
  return start;
}

} // namespace

Placement placeConstant(const GlobalVariable &global, const Kernel &kernel,
                        const Surroundings &surroundings) {
  Placement placement = placementOf(global);
  if (surroundings.isLinked)
    return placement;
  const std::vector<BankEntry> &bank = surroundings.bank;
  const std::string symbol = global.getName().str();
  const auto own = std::ranges::find(bank, symbol, &BankEntry::symbol);
  const bool isInOrder = own != bank.end() && own->isInOrder && surroundings.isOptimised;
  const ArrayRef<BankEntry> later =
      isInOrder ? ArrayRef(bank).drop_front(own - bank.begin() + 1) : ArrayRef<BankEntry>();

  uint64_t alignment = widestAccess;
  for (const auto [index, other] : enumerate(surroundings.constants))
    if (const bool isLater = index < bank.size() && index >= bank.size() - later.size();
        !isLater && other.first != symbol)
      alignment = MinAlign(alignment, other.second);
  placement.alignment = std::max(placement.alignment, alignment);
  // Another kernel's accesses could raise an alignment.
  if (isInOrder && surroundings.hasOneKernel && bank.size() == surroundings.constants.size())
    placement.offset = offsetOfLast(ArrayRef(bank).drop_back(later.size()), kernel);
  return placement;
}

} // namespace kcheck::frontend
