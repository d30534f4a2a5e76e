#include "analyzer/effects/PackedFields.h"

#include "analyzer/effects/Effects.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/Instructions.h>
#include <llvm/Support/KnownBits.h>

using namespace llvm;

namespace kcheck::effects {
namespace {

bool isWord(const Value &value) {
  return value.getType()->isIntegerTy() && value.getType()->getIntegerBitWidth() <= 64;
}

bool merges(const User &user) {
  const auto *operation = dyn_cast<BinaryOperator>(&user);
  return operation && is_contained({Instruction::Or, Instruction::Xor, Instruction::Add},
                                   operation->getOpcode());
}

/// The bits of a word that are kept for later. None are if it is one expression, all of which is
/// the index.
uint64_t keptBits(const Instruction &word) {
  const User *last = &word;
  unsigned width = word.getType()->getIntegerBitWidth();
  while (last->hasOneUse() && (merges(*last->user_back()) || isa<CastInst>(last->user_back()))) {
    last = last->user_back();
    if (isWord(*last))
      width = std::min(width, last->getType()->getIntegerBitWidth());
  }
  const bool isKept = !last->hasOneUse() || isa<StoreInst, PHINode, CallBase>(last->user_back());
  return isKept ? maskTrailingOnes<uint64_t>(width) : 0;
}

uint64_t throughOperation(const Use &operand, uint64_t wanted) {
  const auto &user = *cast<Instruction>(operand.getUser());
  const unsigned width = operand->getType()->getIntegerBitWidth();
  const auto *constant = user.isBinaryOp() && operand.getOperandNo() == 0
                             ? dyn_cast<ConstantInt>(user.getOperand(1))
                             : nullptr;
  const bool shiftsInRange = constant && constant->getValue().ult(width);
  switch (user.getOpcode()) {
  case Instruction::And: return constant ? wanted & constant->getZExtValue() : wanted;
  case Instruction::Or:
  case Instruction::Xor:
  case Instruction::Trunc:
  case Instruction::ZExt:
  case Instruction::PHI: return wanted;
  case Instruction::Select: return operand.getOperandNo() == 0 ? allBits : wanted;
  case Instruction::SExt: return wanted >> width ? wanted | uint64_t{1} << (width - 1) : wanted;
  case Instruction::Add:
  case Instruction::Sub:
  case Instruction::Mul: return maskTrailingOnes<uint64_t>(bit_width(wanted));
  case Instruction::Shl: return shiftsInRange ? wanted >> constant->getZExtValue() : allBits;
  case Instruction::LShr: return shiftsInRange ? wanted << constant->getZExtValue() : allBits;
  case Instruction::AShr:
    return shiftsInRange
               ? wanted << constant->getZExtValue() |
                     (wanted >> (width - 1 - constant->getZExtValue()) ? uint64_t{1} << (width - 1)
                                                                       : 0)
               : allBits;
  case Instruction::URem:
    return constant && constant->getValue().isPowerOf2() ? wanted & (constant->getZExtValue() - 1)
                                                         : allBits;
  default: {
    const std::optional<Exchange> exchange = exchangeOf(user);
    const bool isShuffled =
        exchange && exchange->lane && exchange->lane != operand && exchange->mask != operand;
    return isShuffled ? wanted : allBits;
  }
  }
}

} // namespace

uint64_t bitsBehind(const Use &operand, uint64_t ofResult) {
  const auto &user = *cast<Instruction>(operand.getUser());
  if (ofResult == 0)
    return 0;
  if (!isWord(user) || !isWord(*operand) || isa<Constant>(operand))
    return allBits;
  const uint64_t whole = maskTrailingOnes<uint64_t>(operand->getType()->getIntegerBitWidth());
  const uint64_t bits =
      throughOperation(
          operand, ofResult & maskTrailingOnes<uint64_t>(user.getType()->getIntegerBitWidth())) &
      whole;
  if (bits == 0 || bits == whole)
    return allBits;
  if (!merges(user))
    return bits;
  // Flags such as nsw are what is being checked, so they must not tell which bits are zero.
  const uint64_t occupied =
      ~computeKnownBits(operand, user.getDataLayout(), nullptr, nullptr, nullptr, false)
           .Zero.getZExtValue();
  // An operand that leaves nothing in the word is no field of it, but a term of the index.
  const bool liesBeside = (bits & occupied) == 0 && (keptBits(user) & occupied) != 0;
  return liesBeside ? 0 : bits;
}

} // namespace kcheck::effects
