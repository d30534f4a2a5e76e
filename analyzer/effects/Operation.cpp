#include "analyzer/effects/Operation.h"

#include "analyzer/effects/Table.h"

#include <llvm/IR/Module.h>

using namespace llvm;

namespace kcheck::effects {

using ptx::Operand;

Type *llvmType(Emitter &ir, ptx::Type type) {
  if (!type.isFloat() || type.lanes != 1)
    return ir.getIntNTy(type.totalBits());
  if (type.kind == ptx::Type::BFloat)
    return ir.getBFloatTy();
  return type.bits == 16 ? ir.getHalfTy() : type.bits == 32 ? ir.getFloatTy() : ir.getDoubleTy();
}

Operation::Operation(Emitter &ir, const Registers &registers, const ptx::Statement &statement,
                     StringRef name)
    : ir(ir), name(name), registers(registers), statement(statement) {
  StringRef(statement.opcode).substr(name.size()).split(modifiers, '.', -1, /*KeepEmpty=*/false);
}

bool Operation::take(StringRef modifier) {
  auto *found = find(modifiers, modifier);
  if (found == modifiers.end())
    return false;
  modifiers.erase(found);
  return true;
}

StringRef Operation::takeAny(std::initializer_list<StringRef> choices) {
  auto *found = find_if(modifiers, [&](StringRef each) { return is_contained(choices, each); });
  if (found == modifiers.end())
    return {};
  StringRef modifier = *found;
  modifiers.erase(found);
  return modifier;
}

std::optional<StringRef> Operation::takePrefixed(StringRef prefix) {
  for (StringRef modifier : modifiers)
    if (modifier.starts_with(prefix)) {
      take(modifier);
      return modifier.drop_front(prefix.size());
    }
  return std::nullopt;
}

ptx::Type Operation::takeType() {
  for (StringRef modifier : modifiers)
    if (std::optional<ptx::Type> type = ptx::parseType(modifier)) {
      take(modifier);
      return *type;
    }
  fail();
  return ptx::b32;
}

Space Operation::takeSpace() {
  // A block's own shared addresses are valid in its cluster's window; others come from mapa,
  // and separateRemoteAccesses() tells them apart.
  StringRef space =
      takeAny({"global", "shared", "shared::cta", "shared::cluster", "const", "local"});
  if (space.empty())
    return Generic;
  return space == "global"  ? Global
         : space == "const" ? ConstantBank
         : space == "local" ? Local
                            : Shared;
}

const Operand &Operation::operator[](size_t index) {
  static const Operand missing;
  require(index < size());
  return index < size() ? statement.operands[index] : missing;
}

ArrayRef<Operand> Operation::elements(size_t index) {
  const Operand &operand = (*this)[index];
  if (operand.kind == Operand::Vector || operand.kind == Operand::Pair)
    return operand.parts;
  return operand;
}

Type *Operation::declaredType(const Operand &operand) const {
  if (operand.kind != Operand::Register)
    return nullptr;
  return registers.slots[registers.slotOf[operand.value]].type;
}

Value *Operation::held(const Operand &operand) {
  if (operand.kind == Operand::Symbol)
    return ir.module().getNamedGlobal(operand.name);
  if (operand.kind != Operand::Register)
    return nullptr;
  const Registers::Slot &slot = registers.slots[registers.slotOf[operand.value]];
  return slot.value && !isa<UndefValue>(slot.value) ? slot.value : ir.arbitrary(slot.type);
}

Value *Operation::literal(const Operand &operand, ptx::Type type) {
  Type *wanted = llvmType(ir, type);
  if (operand.kind == Operand::Integer) {
    require(!type.isFloat() || operand.value == 0);
    if (type == ptx::pred)
      return ir.getInt1(operand.value != 0);
    return ir.reinterpret(ir.getInt64(operand.value), wanted);
  }
  Value *number = operand.kind == Operand::Float32
                      ? ir.reinterpret(ir.getInt32(operand.value), ir.getFloatTy())
                      : ir.reinterpret(ir.getInt64(operand.value), ir.getDoubleTy());
  if (wanted->isFloatTy() || wanted->isDoubleTy())
    return ir.CreateFPCast(number, wanted);
  require(ir.bitsOf(number->getType()) == type.totalBits());
  return ir.reinterpret(number, wanted);
}

Value *Operation::read(const Operand &operand, ptx::Type type) {
  Type *wanted = llvmType(ir, type);
  Value *value = held(operand);
  if (operand.kind == Operand::Integer || operand.kind == Operand::Float32 ||
      operand.kind == Operand::Float64)
    value = literal(operand, type);
  else if (operand.kind == Operand::Symbol && !value)
    value = specialRegister(ir, operand.name);
  if (!value || (operand.negated && type != ptx::pred)) {
    fail();
    return ir.opaque(wanted);
  }
  Type *from = value->getType();
  if (type == ptx::pred) {
    require(from->isIntegerTy(1));
    value = ir.reinterpret(value, wanted);
    return operand.negated ? ir.CreateNot(value) : value;
  }
  // The compiler leaves the upper bits of a register unspecified when it passes a narrower value.
  if (!from->isPointerTy() && !from->isIntegerTy(1) && ir.bitsOf(from) < type.totalBits())
    if (auto *constant = dyn_cast<ConstantInt>(value); !constant || constant->isNegative())
      return ir.opaque(wanted, value);
  return ir.reinterpret(value, wanted);
}

Value *Operation::pointerIn(const Operand &operand) {
  Value *value = operand.negated ? nullptr : held(operand);
  return value && value->getType()->isPointerTy() ? value : nullptr;
}

Value *Operation::asPointer(const Operand &operand, Space space, uint64_t offset) {
  if (Value *pointer = pointerIn(operand)) {
    Space from = spaceOf(pointer->getType());
    // Only global addresses are the same as generic ones without a cvta.
    require(from == space || (from <= Global && space <= Global) ||
            (from == SharedCluster && space == Shared));
    return ir.advance(space == Generic ? pointer : ir.toSpace(pointer, space), ir.getInt64(offset));
  }
  Type *declared = declaredType(operand);
  bool narrow = declared && ir.bitsOf(declared) <= 32;
  require(!narrow || space > Global);
  Value *address = read(operand, narrow ? ptx::b32 : ptx::b64);
  // The sum wraps at the width of the register, which may be less than a pointer's.
  if (offset)
    address = ir.CreateAdd(address, ir.CreateTrunc(ir.getInt64(offset), address->getType()));
  return ir.castTo(Instruction::IntToPtr, address, ir.getPtrTy(space));
}

Value *Operation::address(size_t index, Space space) {
  const Operand &operand = (*this)[index];
  if (operand.kind != Operand::Address) {
    fail();
    return ConstantPointerNull::get(ir.getPtrTy(space));
  }
  return asPointer(operand.parts.front(), space, operand.value);
}

uint64_t Operation::immediate(size_t index) {
  auto *constant = dyn_cast<ConstantInt>(read(index, ptx::b32));
  require(constant != nullptr);
  return constant ? constant->getZExtValue() : 0;
}

Value *Operation::flag(Registers::Flag which) {
  // An earlier asm statement may have set it.
  Value *value = registers.slots[registers.flagSlot(which)].value;
  return value ? value : ir.opaque(ir.getInt1Ty());
}

SmallVector<Value *, 8> Operation::inputs(size_t first) {
  SmallVector<Value *, 8> values;
  auto collect = [&](auto &self, const Operand &operand) -> void {
    if (operand.kind == Operand::Register)
      if (Value *value = registers.slots[registers.slotOf[operand.value]].value)
        values.push_back(value);
    for (const Operand &part : operand.parts)
      self(self, part);
  };
  for (size_t i = first; i < size(); ++i)
    collect(collect, statement.operands[i]);
  return values;
}

void Operation::write(const Operand &operand, Value *value, bool isSigned) {
  Type *declared = declaredType(operand);
  if (!declared || operand.negated) {
    require(operand.kind == Operand::Sink);
    return;
  }
  unsigned have = ir.bitsOf(value->getType()), room = ir.bitsOf(declared);
  bool addressFits = value->getType()->isPointerTy() && room >= have;
  if (have != room && !addressFits)
    value = ir.reinterpret(value, ir.getIntNTy(room), isSigned);
  writes.emplace_back(registers.slotOf[operand.value], value);
}

void Operation::setFlag(Registers::Flag which, Value *value) {
  // The hardware has one flag, and the ISA does not say how a borrow reads as a carry.
  auto other = which == Registers::Carry ? Registers::Borrow : Registers::Carry;
  writes.emplace_back(registers.flagSlot(which), value);
  writes.emplace_back(registers.flagSlot(other), ir.opaque(ir.getInt1Ty()));
}

void Operation::writeOpaque(size_t index, ArrayRef<Value *> from) {
  // Later results hang on the first, so that a wide instruction does not repeat all its inputs.
  Value *first = nullptr;
  auto fill = [&](auto &self, const Operand &operand) -> void {
    if (operand.kind == Operand::Vector || operand.kind == Operand::Pair) {
      for (const Operand &part : operand.parts)
        self(self, part);
    } else if (Type *type = declaredType(operand)) {
      Value *value = first ? ir.opaque(type, first) : ir.opaque(type, from);
      first = first ? first : value;
      writes.emplace_back(registers.slotOf[operand.value], value);
    } else {
      require(operand.kind == Operand::Sink);
    }
  };
  fill(fill, (*this)[index]);
}

Value *pack(Emitter &ir, ArrayRef<Value *> parts) {
  if (parts.size() == 1)
    return parts.front();
  unsigned bits = ir.bitsOf(parts.front()->getType());
  Type *type = ir.getIntNTy(bits * parts.size());
  Value *whole = nullptr;
  for (auto [index, part] : enumerate(parts)) {
    if (auto *constant = dyn_cast<Constant>(part); constant && constant->isNullValue())
      continue;
    Value *wide = ir.reinterpret(part, type);
    wide = index ? ir.CreateShl(wide, index * bits) : wide;
    whole = whole ? ir.CreateOr(whole, wide) : wide;
  }
  return whole ? whole : Constant::getNullValue(type);
}

Value *unpack(Emitter &ir, Value *whole, unsigned index, Type *part) {
  return ir.reinterpret(index ? ir.CreateLShr(whole, index * ir.bitsOf(part)) : whole, part);
}

Value *mapLanes(Operation &op, ptx::Type type, unsigned inputs,
                function_ref<Value *(ArrayRef<Value *>)> perLane) {
  SmallVector<Value *, 3> wholes, results;
  for (unsigned i = 1; i <= inputs; ++i)
    wholes.push_back(op.read(i, type));
  for (unsigned lane = 0; lane < type.lanes; ++lane) {
    SmallVector<Value *, 3> parts;
    for (Value *whole : wholes)
      parts.push_back(unpack(op.ir, whole, lane, llvmType(op.ir, type.lane())));
    results.push_back(perLane(parts));
  }
  return pack(op.ir, results);
}

} // namespace kcheck::effects
