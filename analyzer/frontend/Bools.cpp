#include "analyzer/frontend/Bools.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Support/NVPTXAddrSpace.h>

namespace kcheck::frontend {
namespace {

using namespace llvm;

bool readsBool(const Value &value) {
  const auto *cut = dyn_cast<TruncInst>(&value);
  return cut && cut->getSrcTy()->isIntegerTy(8) && cut->getDestTy()->isIntegerTy(1);
}

constexpr StringLiteral trustedMetadata = "kcheck.trusted.bool";

/// Whether a launch or the model can say what its bytes are. Neither can for the members of a
/// struct in a buffer, or for a local array that a loop fills.
bool hasKnownBytes(const Value &base, const launch::Signature &signature) {
  if (const auto *global = dyn_cast<GlobalVariable>(&base))
    return global->getAddressSpace() == NVPTXAS::ADDRESS_SPACE_SHARED;
  const std::optional<unsigned> index = parameterOf(signature, base);
  if (!index)
    return false;
  const auto &element = signature.parameters[*index].pointee;
  return !element || element->kind != launch::ElementType::Kind::Aggregate;
}

/// Where a bool may have been loaded from.
struct Origins {
  bool knownBytes = false, otherMemory = false;
};

Origins originsOf(const Value &number, const launch::Signature &signature) {
  Origins found;
  SmallVector<const Value *> pending{cast<Instruction>(number).getOperand(0)};
  SmallPtrSet<const Value *, 8> seen;
  while (!pending.empty()) {
    const auto *source = dyn_cast<Instruction>(pending.pop_back_val());
    if (!source || !seen.insert(source).second)
      continue;
    if (const auto *load = dyn_cast<LoadInst>(source); load && !parameterOf(signature, *load)) {
      SmallVector<const Value *, 2> bases;
      getUnderlyingObjects(load->getPointerOperand(), bases, nullptr, 0);
      for (const Value *base : bases)
        (hasKnownBytes(*base, signature) ? found.knownBytes : found.otherMemory) = true;
    }
    if (isa<PHINode, ZExtInst>(source) || readsBool(*source))
      append_range(pending, source->operand_values());
  }
  return found;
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
    if (readsBool(instruction)) {
      reads.push_back(&instruction);
    } else if (isa<ZExtInst, UIToFPInst>(instruction) && isReadBool(*instruction.getOperand(0))) {
      if (const Origins origins = originsOf(instruction, kernel.signature); origins.knownBytes)
        numbers.push_back(&instruction);
      else if (origins.otherMemory)
        instruction.setMetadata(trustedMetadata, MDNode::get(*kernel.context, {}));
    }
  for (Instruction *number : numbers) {
    Value *byte = byteOf(*cast<Instruction>(number->getOperand(0)));
    number->replaceAllUsesWith(IRBuilder<>(number).CreateCast(
        isa<ZExtInst>(number) ? Instruction::SExt : Instruction::SIToFP, byte, number->getType()));
    number->eraseFromParent();
  }
  for (Instruction *read : reads) {
    read->replaceAllUsesWith(IRBuilder<>(read).CreateIsNotNull(read->getOperand(0)));
    read->eraseFromParent();
  }
}

bool trustsBool(const Instruction &instruction) { return instruction.hasMetadata(trustedMetadata); }

} // namespace kcheck::frontend
