#include "host/interpreter/Arithmetic.h"
#include "host/interpreter/Interpreter.h"

#include <llvm/IR/GetElementPtrTypeIterator.h>

namespace kcheck::host {

using namespace llvm;
using Kind = Value::Kind;

uint64_t Interpreter::sizeOf(Type *type) const {
  return codes.module.getDataLayout().getTypeAllocSize(type);
}

Value Interpreter::valueOf(Frame *frame, const llvm::Value *operand) {
  if (const auto *fixed = dyn_cast<Constant>(operand))
    return constant(*fixed);
  return isa<Instruction, Argument>(operand) ? frame->slots[frame->code.slots.lookup(operand)]
                                             : Value::unknown();
}

Value Interpreter::addressOf(const GlobalValue &global) {
  if (const unsigned known = globals.lookup(&global))
    return Value::addressOf(known);
  const auto *variable = dyn_cast<GlobalVariable>(&global);
  const bool isDefined = variable && variable->hasInitializer();
  const Value address = memory.allocate(
      Object::Space::Host, isDefined ? Value::of(sizeOf(global.getValueType())) : Value::unknown(),
      nullptr);
  globals[&global] = address.object;
  memory[address.object].global = &global;
  memory[address.object].isStatic = true;
  memory[address.object].cells =
      isDefined ? cellsOf(*variable->getInitializer()) : Cells::filledWith(Value::unknown());
  return address;
}

Cells Interpreter::cellsOf(const Constant &value) {
  Type *type = value.getType();
  const uint64_t size = sizeOf(type);
  if (isa<UndefValue>(value))
    return {};
  if (!type->isAggregateType() && !type->isVectorTy())
    return Cells::of(constant(value), size);
  if (value.isNullValue())
    return Cells::filledWith(Value::of(0), 1, size);
  Cells cells;
  auto *record = dyn_cast<StructType>(type);
  for (unsigned i = 0; const Constant *element = value.getAggregateElement(i); ++i) {
    const uint64_t bytes = sizeOf(element->getType());
    cells.paste(record ? codes.module.getDataLayout().getStructLayout(record)->getElementOffset(i)
                       : i * bytes,
                bytes, cellsOf(*element));
  }
  return cells;
}

Value Interpreter::constant(const Constant &value) {
  Type *type = value.getType();
  if (const auto *integer = dyn_cast<ConstantInt>(&value); integer && widthOf(type) != 0)
    return Value::of(integer->getZExtValue());
  if (isa<UndefValue>(value))
    return {};
  if (type->isAggregateType() || type->isVectorTy())
    return cellsOf(value).read(0, sizeOf(type));
  if (const auto *real = dyn_cast<ConstantFP>(&value); real && sizeOf(type) <= 8)
    return Value::of(real->getValue().bitcastToAPInt().getZExtValue());
  if (isa<ConstantPointerNull>(value))
    return Value::of(0);
  if (const auto *alias = dyn_cast<GlobalAlias>(&value))
    return constant(*alias->getAliasee());
  if (const auto *global = dyn_cast<GlobalValue>(&value))
    return global->getParent() == &codes.module ? addressOf(*global) : Value::unknown();
  if (const auto *element = dyn_cast<GEPOperator>(&value))
    return advanced(paths, valueOf(nullptr, element->getPointerOperand()),
                    offsetOf(nullptr, *element));
  if (const auto *operation = dyn_cast<ConstantExpr>(&value); operation && operation->isCast())
    return cast(llvm::cast<Operator>(*operation), constant(*operation->getOperand(0)));
  return Value::unknown();
}

Value Interpreter::offsetOf(Frame *frame, const GEPOperator &element) {
  const DataLayout &layout = codes.module.getDataLayout();
  Value offset = Value::of(0);
  for (auto step = gep_type_begin(element); step != gep_type_end(element); ++step) {
    Value bytes = resize(paths, valueOf(frame, step.getOperand()),
                         widthOf(step.getOperand()->getType()), 64, true);
    bytes = step.isStruct()
                ? Value::of(layout.getStructLayout(step.getStructType())
                                ->getElementOffset(bytes.bits)
                                .getFixedValue())
                : integerOperation(paths, Instruction::Mul, bytes,
                                   Value::of(step.getSequentialElementStride(layout)), 64);
    offset = integerOperation(paths, Instruction::Add, offset, bytes, 64);
  }
  return offset;
}

Value Interpreter::cast(const Operator &operation, const Value &operand) {
  const auto code = static_cast<Instruction::CastOps>(operation.getOpcode());
  const Type *from = operation.getOperand(0)->getType(), *to = operation.getType();
  if (code == Instruction::BitCast || code == Instruction::AddrSpaceCast)
    return operand.is(Kind::Ratio) ? Value::unknown() : operand;
  if (from->isFloatingPointTy() || to->isFloatingPointTy())
    return convert(paths, code, operand, from, to);
  return resize(paths, operand, widthOf(from), widthOf(to), code == Instruction::SExt);
}

Value Interpreter::aggregate(Frame &frame, const Instruction &instruction) {
  const auto *insertion = dyn_cast<InsertValueInst>(&instruction);
  Type *whole = instruction.getOperand(0)->getType(), *part = whole;
  uint64_t offset = 0;
  for (const unsigned index : insertion ? insertion->getIndices()
                                        : llvm::cast<ExtractValueInst>(instruction).getIndices()) {
    auto *record = dyn_cast<StructType>(part);
    part = GetElementPtrInst::getTypeAtIndex(part, index);
    offset += record ? codes.module.getDataLayout().getStructLayout(record)->getElementOffset(index)
                     : index * sizeOf(part);
  }
  Cells cells = Cells::of(valueOf(&frame, instruction.getOperand(0)), sizeOf(whole));
  if (!insertion)
    return cells.read(offset, sizeOf(part));
  cells.write(offset, sizeOf(part), valueOf(&frame, instruction.getOperand(1)));
  return cells.read(0, sizeOf(whole));
}

/// The host has one thread here.
Value Interpreter::atomic(Frame &frame, const AtomicRMWInst &update) {
  const Value address = valueOf(&frame, update.getPointerOperand());
  const Value operand = valueOf(&frame, update.getValOperand());
  const uint64_t size = sizeOf(update.getType());
  const Value old = memory.load(address, size);
  const AtomicRMWInst::BinOp code = update.getOperation();
  Value fresh = code == AtomicRMWInst::Xchg ? operand : Value::unknown(here());
  if (code == AtomicRMWInst::Add || code == AtomicRMWInst::Sub)
    fresh =
        integerOperation(paths, code == AtomicRMWInst::Add ? Instruction::Add : Instruction::Sub,
                         old, operand, widthOf(update.getType()));
  memory.store(address, size, fresh);
  return old;
}

void Interpreter::checkDivisor(Frame &frame, const BinaryOperator &division) {
  const Value divisor = valueOf(&frame, division.getOperand(1));
  if (!compareIntegers(paths, CmpInst::ICMP_NE, divisor, Value::of(0), widthOf(division.getType()))
           .isNull())
    return;
  // Where the stand-in divides, PyTorch may raise an error instead.
  if (!frame.code.function.getSubprogram())
    throw Stuck{reason::undefinedBehaviour, "the host code has a library divide by zero"};
  library.reportFault("division-by-zero", "the host code divides by zero");
  throw Finished();
}

Value Interpreter::execute(Frame &frame, const Instruction &instruction) {
  if (instruction.isIntDivRem())
    checkDivisor(frame, llvm::cast<BinaryOperator>(instruction));
  Value result = compute(frame, instruction);
  if (!isa<BinaryOperator, CastInst, GetElementPtrInst, MinMaxIntrinsic>(instruction) ||
      !result.isExact())
    return result;
  const auto *binary = dyn_cast<BinaryOperator>(&instruction);
  if (binary && here() == binary && isa<OverflowingBinaryOperator>(binary) &&
      binary->hasNoSignedWrap() && !binary->isShift() &&
      overflows(paths, binary->getOpcode(), valueOf(&frame, binary->getOperand(0)),
                valueOf(&frame, binary->getOperand(1)), widthOf(binary->getType())))
    result.overflow = binary;
  for (const llvm::Value *operand : instruction.operands())
    if (const Instruction *earlier = hasOverflowed ? valueOf(&frame, operand).overflow : nullptr)
      result.overflow = earlier;
  hasOverflowed |= result.overflow != nullptr;
  return result;
}

Value Interpreter::compute(Frame &frame, const Instruction &instruction) {
  const auto operand = [&](unsigned index) {
    return valueOf(&frame, instruction.getOperand(index));
  };
  Type *type = instruction.getType();
  const auto storeSize = [&](Type *stored) {
    return codes.module.getDataLayout().getTypeStoreSize(stored).getFixedValue();
  };
  if (const auto *binary = dyn_cast<BinaryOperator>(&instruction))
    return type->isFloatingPointTy()
               ? floatOperation(paths, binary->getOpcode(), operand(0), operand(1), type)
               : integerOperation(paths, binary->getOpcode(), operand(0), operand(1),
                                  widthOf(type));
  if (instruction.isCast())
    return cast(llvm::cast<Operator>(instruction), operand(0));

  switch (instruction.getOpcode()) {
  case Instruction::Call: return callFrom(frame, llvm::cast<CallBase>(instruction));
  case Instruction::Load: {
    const Value value = memory.load(operand(0), storeSize(type));
    // The bytes of a symbolic float mean nothing as an integer, and the other way round.
    const bool fits = value.is(Kind::Ratio) ? type->isFloatingPointTy()
                                            : !value.is(Kind::Range) || !type->isFloatingPointTy();
    return fits ? value : Value::unknown(here());
  }
  case Instruction::Store: {
    Type *stored = instruction.getOperand(0)->getType();
    const Value address = operand(1);
    memory.store(address, storeSize(stored), operand(0));
    if (memory[address.object].space != Object::Space::Stack)
      ++(stored->isFloatingPointTy() ? stepsOnData : integerStores);
    return {};
  }
  case Instruction::Alloca: {
    const Value count =
        resize(paths, operand(0), widthOf(instruction.getOperand(0)->getType()), 64, false);
    const Value each = Value::of(sizeOf(llvm::cast<AllocaInst>(instruction).getAllocatedType()));
    const Value address = memory.allocate(
        Object::Space::Stack, integerOperation(paths, Instruction::Mul, count, each, 64), here());
    frame.variables.push_back(address.object);
    return address;
  }
  case Instruction::GetElementPtr:
    return advanced(paths, operand(0), offsetOf(&frame, llvm::cast<GEPOperator>(instruction)));
  case Instruction::ICmp:
    return compareIntegers(paths, llvm::cast<CmpInst>(instruction).getPredicate(), operand(0),
                           operand(1), widthOf(instruction.getOperand(0)->getType()));
  case Instruction::FCmp:
    return compareFloats(llvm::cast<CmpInst>(instruction).getPredicate(), operand(0), operand(1),
                         instruction.getOperand(0)->getType());
  case Instruction::FNeg:
    return floatOperation(paths, Instruction::FSub, ofReal(-0.0, type), operand(0), type);
  case Instruction::Select: {
    const Value condition = operand(0);
    if (condition.isNumber() && !type->isVectorTy())
      return operand(condition.bits != 0 ? 1 : 2);
    return join(operand(1), operand(2), here());
  }
  case Instruction::ExtractValue:
  case Instruction::InsertValue: return aggregate(frame, instruction);
  case Instruction::AtomicRMW: return atomic(frame, llvm::cast<AtomicRMWInst>(instruction));
  case Instruction::Freeze: return operand(0);
  case Instruction::Fence: return {};
  default:
    if (!instruction.mayHaveSideEffects())
      return Value::unknown(here());
    throw Stuck{reason::unmodelledHostCode, std::string("the host code has the instruction '") +
                                                instruction.getOpcodeName() + "'"};
  }
}

} // namespace kcheck::host
