#include "analyzer/effects/Descriptor.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Operator.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Support/KnownBits.h>

using namespace llvm;
using namespace llvm::PatternMatch;

namespace kcheck::effects {
namespace {

/// The start address and both strides are 14-bit fields in units of 16 bytes.
constexpr unsigned fieldBits = 14, unitBits = 4, unit = 1U << unitBits;
constexpr unsigned leadingStrideAt = 16, strideAt = 32, swizzleAt = 62;
constexpr unsigned maxDepth = 64;

/// Known bits of integers and shared addresses. LLVM's own analysis gives up after six steps, and
/// trusts the flags whose truth is in question.
class BitFacts {
public:
  explicit BitFacts(Emitter &ir) : ir(ir) {}

  KnownBits of(Value *value, unsigned depth = 0) {
    KnownBits nothing(ir.bitsOf(value->getType()));
    if (auto *constant = dyn_cast<ConstantInt>(value))
      return KnownBits::makeConstant(constant->getValue());
    if (!value->getType()->isIntOrPtrTy() || depth > maxDepth)
      return nothing;
    // A cycle meets the entry that is made here.
    if (auto [entry, isNew] = known.try_emplace(value, nothing); !isNew)
      return entry->second;
    KnownBits bits = derive(value, nothing, depth + 1);
    return known[value] = bits;
  }

private:
  KnownBits ofVariable(const GlobalVariable &variable, KnownBits bits) {
    // Dynamic shared memory follows the static variables; alone, it starts on a 1024-byte boundary.
    bool startsWindow = variable.getAddressSpace() == Shared && variable.isDeclaration() &&
                        none_of(ir.module().globals(), [](const GlobalVariable &other) {
                          return other.getAddressSpace() == Shared && !other.isDeclaration();
                        });
    bits.Zero.setLowBits(startsWindow ? 10 : Log2(variable.getAlign().valueOrOne()));
    return bits;
  }

  KnownBits ofElement(GEPOperator &element, KnownBits nothing, unsigned depth) {
    const DataLayout &layout = ir.module().getDataLayout();
    unsigned width = layout.getIndexTypeSizeInBits(element.getType());
    SmallMapVector<Value *, APInt, 4> scaled;
    APInt fixed(width, 0);
    if (width != nothing.getBitWidth() || !element.collectOffset(layout, width, scaled, fixed))
      return nothing;
    KnownBits sum =
        KnownBits::add(of(element.getPointerOperand(), depth), KnownBits::makeConstant(fixed));
    for (auto &[index, scale] : scaled)
      sum = KnownBits::add(
          sum, KnownBits::mul(of(index, depth).sextOrTrunc(width), KnownBits::makeConstant(scale)));
    return sum;
  }

  KnownBits derive(Value *value, KnownBits nothing, unsigned depth) {
    if (auto *variable = dyn_cast<GlobalVariable>(value))
      return ofVariable(*variable, nothing);
    auto *user = dyn_cast<Operator>(value);
    if (!user)
      return nothing;
    unsigned width = nothing.getBitWidth();
    auto in = [&](unsigned index) { return of(user->getOperand(index), depth); };
    auto shifted = [&](KnownBits (*shift)(const KnownBits &, const KnownBits &)) {
      KnownBits amount = in(1);
      return amount.getMaxValue().ult(width) ? shift(in(0), amount) : nothing;
    };
    switch (user->getOpcode()) {
    case Instruction::And: return in(0) & in(1);
    case Instruction::Or: return in(0) | in(1);
    case Instruction::Xor: return in(0) ^ in(1);
    case Instruction::Add: return KnownBits::add(in(0), in(1));
    case Instruction::Sub: return KnownBits::sub(in(0), in(1));
    case Instruction::Mul: return KnownBits::mul(in(0), in(1));
    case Instruction::Shl:
      return shifted([](const KnownBits &a, const KnownBits &b) { return KnownBits::shl(a, b); });
    case Instruction::LShr:
      return shifted([](const KnownBits &a, const KnownBits &b) { return KnownBits::lshr(a, b); });
    case Instruction::AShr:
      return shifted([](const KnownBits &a, const KnownBits &b) { return KnownBits::ashr(a, b); });
    case Instruction::ZExt:
    case Instruction::Trunc:
    case Instruction::PtrToInt:
    case Instruction::IntToPtr: return in(0).zextOrTrunc(width);
    case Instruction::SExt: return in(0).sext(width);
    // The windows of the address spaces are aligned far more coarsely than any tile.
    case Instruction::AddrSpaceCast: return in(0).trunc(10).anyext(width);
    case Instruction::GetElementPtr: return ofElement(*cast<GEPOperator>(user), nothing, depth);
    case Instruction::Select: return in(1).intersectWith(in(2));
    case Instruction::PHI: {
      KnownBits common = user->getNumOperands() ? in(0) : nothing;
      for (unsigned i = 1; i < user->getNumOperands(); ++i)
        common = common.intersectWith(in(i));
      return common;
    }
    default: return nothing;
    }
  }

  Emitter &ir;
  DenseMap<Value *, KnownBits> known;
};

/// Follows the start address in a descriptor back to the pointer that it encodes. The hardware sees
/// the address modulo 2^18, which changes none that lies in shared memory.
class StartFinder {
public:
  StartFinder(Emitter &ir, BitFacts &facts) : ir(ir), facts(facts) {}

  /// A pointer whose address, shifted right by `dropped`, agrees with the low bits of the value.
  Value *find(Value *value, unsigned dropped = unitBits) {
    unsigned bits = fieldBits + unitBits - dropped;
    if (++steps > 4 * maxDepth || !value->getType()->isIntegerTy() ||
        ir.bitsOf(value->getType()) < bits)
      return nullptr;
    Value *a = nullptr, *b = nullptr;
    if (dropped == 0 && match(value, m_PtrToInt(m_Value(a))))
      return a->getType()->getPointerAddressSpace() == Shared ? a : nullptr;
    if (match(value, m_ZExtOrSExt(m_Value(a))) || match(value, m_Trunc(m_Value(a))))
      return find(a, dropped);
    if (dropped && match(value, m_Shr(m_Value(a), m_SpecificInt(unitBits))))
      return find(a, 0);
    auto *operation = dyn_cast<BinaryOperator>(value);
    if (match(value, m_BinOp(m_Value(a), m_Value(b))))
      for (auto [carrier, other] : {std::pair{a, b}, std::pair{b, a}})
        if (Value *pointer = through(operation->getOpcode(), carrier, other, dropped, bits))
          return pointer;
    // Any other 32-bit shared address is left to whoever follows the pointer.
    if (dropped == 0 && ir.bitsOf(value->getType()) >= 32)
      return ir.castTo(Instruction::IntToPtr, value, ir.getPtrTy(Shared));
    return nullptr;
  }

private:
  Value *through(unsigned opcode, Value *carrier, Value *other, unsigned dropped, unsigned bits) {
    KnownBits known = facts.of(other).trunc(bits);
    if (opcode == Instruction::And)
      return known.isAllOnes() ? find(carrier, dropped) : nullptr;
    if (opcode == Instruction::Or && known.isZero())
      return find(carrier, dropped);
    if (opcode != Instruction::Add || dropped == 0)
      return nullptr;
    Value *pointer = find(carrier, dropped);
    if (!pointer)
      return nullptr;
    Value *units = known.isConstant() ? ir.getInt32(known.getConstant().getZExtValue())
                                      : ir.CreateSExtOrTrunc(other, ir.getInt32Ty());
    // A constant step may go backwards: all its upper bits say so.
    if (auto *step = dyn_cast<ConstantInt>(other); step && step->getValue().isSignedIntN(bits))
      units = ir.getInt32(step->getSExtValue());
    return ir.advance(pointer, ir.CreateShl(units, unitBits));
  }

  Emitter &ir;
  BitFacts &facts;
  unsigned steps = 0;
};

} // namespace

Value *readThroughDescriptor(Emitter &ir, Value *descriptor, Tile tile) {
  BitFacts facts(ir);
  KnownBits known = facts.of(descriptor);
  KnownBits mode = known.extractBits(2, swizzleAt);
  Value *start = StartFinder(ir, facts).find(descriptor);
  if (!start || !mode.isConstant())
    return nullptr;
  auto stride = [&](unsigned at, unsigned times) -> Value * {
    KnownBits field = known.extractBits(fieldBits, at);
    if (field.isConstant() || times == 0)
      return ir.getInt32(field.One.getZExtValue() * unit * times);
    Value *units = ir.CreateTrunc(ir.CreateLShr(descriptor, at), ir.getInt32Ty());
    return ir.CreateMul(ir.CreateAnd(units, (1U << fieldBits) - 1), ir.getInt32(unit * times));
  };

  // Memory is laid out in atoms of eight lines; a line is as wide as the swizzle.
  constexpr unsigned lineWidths[] = {unit, 128, 64, 32};
  unsigned line = lineWidths[mode.getConstant().getZExtValue()];
  unsigned leadingSteps = 0, steps = tile.rows / 8 - 1, lastLine = 32;
  if (line == unit) {
    leadingSteps = 1;
    lastLine = unit;
  } else if (tile.transposed) {
    unsigned rowBytes = 2 * tile.rows;
    leadingSteps = (rowBytes - 1) / line;
    steps = 1;
    lastLine = std::min(rowBytes, line);
  }
  Value *leading = stride(leadingStrideAt, leadingSteps);
  Value *bytes = ir.CreateAdd(ir.CreateAdd(leading, stride(strideAt, steps)),
                              ir.getInt32(7 * line + lastLine));

  // The swizzle moves 16-byte pieces within their line, so whole lines count.
  if (line != unit) {
    KnownBits low = facts.of(start).trunc(Log2_32(line));
    Value *intoLine = low.isConstant() ? ir.getInt32(low.getConstant().getZExtValue())
                                       : ir.reinterpret(start, ir.getInt32Ty());
    intoLine = ir.CreateAnd(intoLine, line - unit);
    start = ir.advance(start, ir.CreateNeg(intoLine));
    bytes = ir.CreateAnd(ir.CreateAdd(ir.CreateAdd(bytes, intoLine), ir.getInt32(line - 1)),
                         ~(line - 1));
  }
  return ir.touch(marker::Reads | marker::Asynchronous | marker::Collective, start, bytes, unit);
}

} // namespace kcheck::effects
