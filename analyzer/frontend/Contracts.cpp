#include "analyzer/frontend/Contracts.h"

#include "analyzer/frontend/Prepare.h"

#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/Regex.h>

namespace kcheck::frontend {
namespace {

using namespace llvm;

constexpr StringLiteral resultMetadata = "kcheck.contract", storeMetadata = "kcheck.contracted";
constexpr unsigned ranksPosition = 2, rankBytes = 4;

/// Only functions from system folders have lost their debug info.
std::optional<std::array<uint64_t, 3>> blockOfRanking(const Function &function) {
  if (function.isDeclaration() || function.getSubprogram() || function.arg_size() != 4 ||
      !function.getName().contains("14BlockRadixRankI"))
    return std::nullopt;
  const std::string name = demangle(function.getName());
  SmallVector<StringRef> parts;
  if (!Regex("^void cub::([A-Za-z0-9_]+::)*BlockRadixRank<([0-9]+), [^<>]*, ([0-9]+), ([0-9]+)>"
             "::RankKeys<")
           .match(name, &parts))
    return std::nullopt;
  std::array<uint64_t, 3> block{};
  for (const auto [size, text] : zip(block, drop_begin(parts, 2)))
    text.getAsInteger(10, size);
  return block;
}

void markRanking(Function &function, const std::array<uint64_t, 3> &block) {
  inlineCalls(function);
  const uint64_t keys = function.getParamDereferenceableBytes(ranksPosition) / rankBytes;
  SmallVector<Instruction *> returns;
  for (Instruction &instruction : instructions(function))
    if (isa<StoreInst, GetElementPtrInst>(instruction))
      instruction.setMetadata(storeMetadata, MDNode::get(function.getContext(), {}));
    else if (isa<ReturnInst>(instruction))
      returns.push_back(&instruction);

  for (Instruction *exit : returns) {
    IRBuilder<> builder(exit);
    SmallVector<Metadata *> numbers;
    for (const uint64_t number :
         {keys * block[0] * block[1] * block[2], block[0], block[1], block[2]})
      numbers.push_back(ConstantAsMetadata::get(builder.getInt64(number)));
    for (uint64_t key = 0; key < keys; ++key) {
      Type *word = builder.getInt32Ty();
      Value *place = builder.CreateConstGEP1_64(word, function.getArg(ranksPosition), key);
      auto *rank = cast<Instruction>(builder.CreateFreeze(builder.CreateLoad(word, place)));
      rank->setMetadata(resultMetadata, MDNode::get(function.getContext(), numbers));
      builder.CreateStore(rank, place);
    }
  }
}

} // namespace

void markContracts(Module &module) {
  for (Function &function : module)
    if (const auto block = blockOfRanking(function))
      markRanking(function, *block);
}

std::optional<Contract> contractOf(const Instruction &instruction) {
  const MDNode *node = isa<FreezeInst>(instruction) && instruction.getType()->isIntegerTy(32) &&
                               instruction.getModule()->getNamedMetadata(compiledMetadata)
                           ? instruction.getMetadata(resultMetadata)
                           : nullptr;
  if (!node || node->getNumOperands() != 4)
    return std::nullopt;
  std::array<uint64_t, 4> numbers{};
  for (const auto [number, operand] : zip(numbers, node->operands()))
    if (const auto *value = mdconst::dyn_extract_or_null<ConstantInt>(operand))
      number = value->getLimitedValue(INT32_MAX);
  return Contract{std::max<uint64_t>(numbers[0], 1), {numbers[1], numbers[2], numbers[3]}};
}

bool isUnderContract(const Instruction &instruction) {
  return instruction.getMetadata(storeMetadata) != nullptr;
}

} // namespace kcheck::frontend
