#include "analyzer/frontend/Bools.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>

namespace kcheck::frontend {
namespace {

using namespace llvm;

bool readsBool(const Value &value) {
  const auto *cut = dyn_cast<TruncInst>(&value);
  return cut && cut->getSrcTy()->isIntegerTy(8) && cut->getDestTy()->isIntegerTy(1);
}

/// A launch cannot say what the members of a struct hold, so a bool among them counts as a valid
/// one.
bool readsBufferOfScalars(const LoadInst &load, const launch::Signature &signature) {
  SmallVector<const Value *, 2> bases;
  getUnderlyingObjects(load.getPointerOperand(), bases, nullptr, 0);
  return all_of(bases, [&](const Value *base) {
    const std::optional<unsigned> index = parameterOf(signature, *base);
    const auto *element = index ? &signature.parameters[*index].pointee : nullptr;
    return element && *element && (*element)->bytes == 1 &&
           (*element)->kind != launch::ElementType::Kind::Aggregate;
  });
}

bool mayComeFromBuffer(const Value &byte, const launch::Signature &signature) {
  SmallVector<const Value *> pending{&byte};
  SmallPtrSet<const Value *, 8> seen;
  while (!pending.empty()) {
    const auto *source = dyn_cast<Instruction>(pending.pop_back_val());
    if (!source || !seen.insert(source).second)
      continue;
    if (const auto *load = dyn_cast<LoadInst>(source);
        load && readsBufferOfScalars(*load, signature))
      return true;
    if (isa<PHINode, ZExtInst>(source) || readsBool(*source))
      append_range(pending, source->operand_values());
  }
  return false;
}

/// Whether it is a bool that was read, or a choice among such.
bool isReadBool(const Value &value, unsigned depth = 0) {
  constexpr unsigned deepest = 4;
  const auto *phi = dyn_cast<PHINode>(&value);
  return readsBool(value) ||
         (phi && depth < deepest &&
          all_of(
              phi->incoming_values(),
              [&](const Value *input) { return isReadBool(*input, depth + 1); }));
}

Value *byteOf(Instruction &read) {
  auto *phi = dyn_cast<PHINode>(&read);
  if (!phi)
    return read.getOperand(0);
  IRBuilder<> builder(phi);
  PHINode *byte = builder.CreatePHI(builder.getInt8Ty(), phi->getNumIncomingValues());
  for (const auto [input, block] : zip(phi->incoming_values(), phi->blocks()))
    byte->addIncoming(byteOf(*cast<Instruction>(input)), block);
  return byte;
}

} // namespace

void readBoolsAsBytes(Kernel &kernel) {
  SmallVector<Instruction *> reads, numbers;
  for (Instruction &instruction : instructions(*kernel.function))
    if (readsBool(instruction))
      reads.push_back(&instruction);
    else if (isa<ZExtInst>(instruction) && isReadBool(*instruction.getOperand(0)) &&
             mayComeFromBuffer(instruction, kernel.signature))
      numbers.push_back(&instruction);
  for (Instruction *number : numbers) {
    Value *byte = byteOf(*cast<Instruction>(number->getOperand(0)));
    number->replaceAllUsesWith(IRBuilder<>(number).CreateSExt(byte, number->getType()));
    number->eraseFromParent();
  }
  for (Instruction *read : reads) {
    read->replaceAllUsesWith(IRBuilder<>(read).CreateIsNotNull(read->getOperand(0)));
    read->eraseFromParent();
  }
}

} // namespace kcheck::frontend
