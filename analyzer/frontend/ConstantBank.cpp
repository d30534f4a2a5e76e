#include "analyzer/frontend/ConstantBank.h"

#include "analyzer/frontend/VariableUses.h"

#include <llvm/IR/Constants.h>
#include <llvm/IR/Module.h>

namespace kcheck::frontend {
namespace {

using namespace llvm;

constexpr StringLiteral bankMetadata = "kcheck.bank";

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

void recordBank(Module &module, ArrayRef<BankEntry> entries) {
  LLVMContext &context = module.getContext();
  const auto number = [&](uint64_t value) {
    return ConstantAsMetadata::get(ConstantInt::get(Type::getInt64Ty(context), value));
  };
  for (const BankEntry &entry : entries)
    module.getOrInsertNamedMetadata(bankMetadata)
        ->addOperand(
            MDNode::get(context, {MDString::get(context, entry.symbol), number(entry.bytes),
                                  number(entry.alignment), number(entry.isInOrder)}));
}

std::vector<BankEntry> bankOf(const Module &module) {
  std::vector<BankEntry> entries;
  const NamedMDNode *bank = module.getNamedMetadata(bankMetadata);
  if (!bank)
    return entries;
  for (const MDNode *node : bank->operands()) {
    const auto number = [&](unsigned index) {
      return mdconst::extract<ConstantInt>(node->getOperand(index))->getZExtValue();
    };
    entries.push_back({cast<MDString>(node->getOperand(0))->getString().str(), number(1), number(2),
                       number(3) != 0});
  }
  return entries;
}

Placement placeConstant(const GlobalVariable &global, const Kernel &kernel,
                        const Surroundings &surroundings) {
  Placement placement = placementOf(global);
  if (surroundings.isLinked)
    return placement;
  const std::vector<BankEntry> bank =
      kernel.fromSource ? bankOf(*kernel.module) : std::vector<BankEntry>();
  const auto own = std::ranges::find(bank, global.getName().str(), &BankEntry::symbol);
  const bool isInOrder = own != bank.end() && own->isInOrder && surroundings.isOptimised;
  const ArrayRef<BankEntry> later =
      isInOrder ? ArrayRef(bank).drop_front(own - bank.begin() + 1) : ArrayRef<BankEntry>();

  uint64_t alignment = widestAccess;
  for (const auto &[name, bytes] : surroundings.constants)
    if (name != global.getName() && std::ranges::count(later, name, &BankEntry::symbol) == 0)
      alignment = MinAlign(alignment, bytes);
  placement.alignment = std::max(placement.alignment, alignment);
  // Another kernel's accesses could raise an alignment.
  if (isInOrder && surroundings.hasOneKernel && bank.size() == surroundings.constants.size())
    placement.offset = offsetOfLast(ArrayRef(bank).drop_back(later.size()), kernel);
  return placement;
}

} // namespace kcheck::frontend
