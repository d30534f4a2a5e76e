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

  /// States that a sum differs from one of its terms in the start address only.
  void assumeNoCarry(Value *sum, Value *term) {
    known.clear();
    carryFree[sum] = term;
  }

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
    if (Value *term = carryFree.lookup(value)) {
      KnownBits bits = of(term, depth);
      bits.insertBits(KnownBits(fieldBits), 0);
      return bits;
    }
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
  DenseMap<Value *, Value *> carryFree;
};

/// Follows the start address in a descriptor back to the pointer that it encodes. The hardware sees
/// the address modulo 2^18, which changes none that lies in shared memory.
class StartFinder {
public:
  StartFinder(Emitter &ir, BitFacts &facts) : ir(ir), facts(facts) {}

  /// A pointer whose address, shifted right by `dropped` and with the steps added, agrees with the
  /// low bits of the value.
  Value *find(Value *value, unsigned dropped = unitBits) {
    unsigned bits = fieldBits + unitBits - dropped;
    if (++visits > 4 * maxDepth || !value->getType()->isIntegerTy() ||
        ir.bitsOf(value->getType()) < bits)
      return nullptr;
    Value *a = nullptr, *b = nullptr;
    if (dropped == 0 && match(value, m_PtrToInt(m_Value(a))))
      return a->getType()->getPointerAddressSpace() == Shared ? a : nullptr;
    if (match(value, m_ZExtOrSExt(m_Value(a))) || match(value, m_Trunc(m_Value(a))))
      return find(a, dropped);
    if (dropped && match(value, m_Shr(m_Value(a), m_SpecificInt(unitBits))))
      return find(a, 0);
    if (match(value, m_BinOp(m_Value(a), m_Value(b))))
      for (auto [carrier, other] : {std::pair{a, b}, std::pair{b, a}})
        if (Value *pointer = through(*cast<BinaryOperator>(value), carrier, other, dropped, bits))
          return pointer;
    // Any other shared address is left to whoever follows the pointer.
    if (dropped == 0 && ir.bitsOf(value->getType()) >= 32 && !isa<Constant>(value))
      return ir.castTo(Instruction::IntToPtr, value, ir.getPtrTy(Shared));
    return nullptr;
  }

  /// The sum of the steps in bytes, as an i64.
  Value *offset() const { return bytes ? bytes : ir.getInt64(0); }

private:
  Value *through(BinaryOperator &operation, Value *carrier, Value *other, unsigned dropped,
                 unsigned bits) {
    KnownBits known = facts.of(other).trunc(bits);
    if (operation.getOpcode() == Instruction::And)
      return known.isAllOnes() ? find(carrier, dropped) : nullptr;
    if (operation.getOpcode() == Instruction::Or && known.isZero())
      return find(carrier, dropped);
    if (operation.getOpcode() != Instruction::Add || dropped == 0)
      return nullptr;
    Value *pointer = find(carrier, dropped);
    if (!pointer)
      return nullptr;
    // A constant holds other fields as well, unless it is a small step backwards.
    auto *constant = dyn_cast<ConstantInt>(other);
    bool whole = !known.isConstant() || (constant && constant->getValue().isSignedIntN(bits));
    Value *units = whole ? ir.CreateSExtOrTrunc(other, ir.getInt64Ty())
                         : ir.getInt64(known.getConstant().getZExtValue());
    Value *step = ir.CreateMul(units, ir.getInt64(unit));
    bytes = bytes ? ir.CreateAdd(bytes, step) : step;

    // A step that carried into the other fields would take the pointer out of shared memory, and
    // be reported for that, provided that the pointer is wide enough to show it.
    Value *narrow = other;
    match(other, m_ZExtOrSExt(m_Value(narrow)));
    if (whole && ir.bitsOf(narrow->getType()) + unitBits < ir.bitsOf(pointer->getType()))
      facts.assumeNoCarry(&operation, carrier);
    return pointer;
  }

  Emitter &ir;
  BitFacts &facts;
  Value *bytes = nullptr;
  unsigned visits = 0;
};

/// Widens a range to whole lines: the swizzle moves 16-byte pieces within their line.
void widenToLines(Emitter &ir, BitFacts &facts, unsigned line, Value *base, Value *&offset,
                  Value *&bytes) {
  KnownBits low = facts.of(base).trunc(Log2_32(line));
  Value *position = low.isConstant() ? ir.getInt64(low.getConstant().getZExtValue())
                                     : ir.reinterpret(base, ir.getInt64Ty());
  Value *intoLine = ir.CreateAnd(ir.CreateAdd(position, offset), line - 1);
  KnownBits into = KnownBits::add(low.anyext(64), facts.of(offset)) &
                   KnownBits::makeConstant(APInt(64, line - 1));
  if (into.isConstant())
    intoLine = ir.getInt(into.getConstant());
  // A misaligned start stays so.
  offset = ir.CreateSub(offset, into.countMinTrailingZeros() >= unitBits
                                    ? intoLine
                                    : ir.CreateAnd(intoLine, line - unit));

  auto *fixed = dyn_cast<ConstantInt>(bytes);
  if (fixed && alignTo(fixed->getZExtValue(), line) >=
                   fixed->getZExtValue() + into.getMaxValue().getZExtValue())
    intoLine = ir.getInt64(0);
  bytes = ir.CreateAdd(ir.CreateAdd(bytes, ir.getInt32(line - 1)),
                       ir.CreateTrunc(intoLine, bytes->getType()));
  bytes = ir.CreateAnd(bytes, ~(line - 1));
}

} // namespace

Value *readThroughDescriptor(Emitter &ir, Value *descriptor, Tile tile) {
  BitFacts facts(ir);
  StartFinder finder(ir, facts);
  Value *base = finder.find(descriptor), *offset = finder.offset();
  KnownBits known = facts.of(descriptor);
  KnownBits mode = known.extractBits(2, swizzleAt);
  if (!base || !mode.isConstant())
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

  if (line != unit)
    widenToLines(ir, facts, line, base, offset, bytes);
  Value *start = ir.advance(base, offset);
  return ir.touch(marker::Reads | marker::Asynchronous | marker::Collective, start, bytes, unit);
}

} // namespace kcheck::effects
