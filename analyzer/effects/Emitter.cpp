#include "analyzer/effects/Emitter.h"

#include <llvm/IR/Module.h>

using namespace llvm;

namespace kcheck::effects {
namespace {

std::string suffixFor(Type *type) {
  if (type->isPointerTy())
    return "p" + std::to_string(type->getPointerAddressSpace());
  if (type->isAggregateType() || type->isVectorTy())
    return "aggregate";
  std::string name;
  raw_string_ostream(name) << *type;
  return name;
}

} // namespace

Emitter::Emitter(Function &function, bool flat)
    : IRBuilder(function.getContext(), ConstantFolder(),
                IRBuilderCallbackInserter([this](Instruction *made) { record(made); })),
      host(function), flat(flat),
      textKind(function.getContext().getMDKindID(marker::textMetadata)) {}

void Emitter::record(Instruction *instruction) {
  log.push_back({instruction, predicate});
  if (text && !flat)
    instruction->setMetadata(textKind, text);
}

void Emitter::startAt(Instruction &instruction) {
  site = &instruction;
  text = nullptr;
  predicate = reached = nullptr;
  log.clear();
  resume();
}

void Emitter::moveTo(BasicBlock *block, BasicBlock::iterator position) {
  SetInsertPoint(block, position);
  SetCurrentDebugLocation(site->getDebugLoc());
}

void Emitter::describeAs(StringRef description) {
  text = MDNode::get(Context, MDString::get(Context, description));
}

void Emitter::rollBack(size_t count) {
  for (; log.size() > count; log.pop_back())
    log.back().instruction->eraseFromParent();
}

void Emitter::eraseIf(function_ref<bool(Instruction &)> unwanted) {
  for (Emitted &entry : reverse(log))
    if (unwanted(*entry.instruction))
      std::exchange(entry.instruction, nullptr)->eraseFromParent();
  std::erase_if(log, [](const Emitted &entry) { return !entry.instruction; });
}

unsigned Emitter::architecture() const {
  StringRef name = host.getFnAttribute("target-cpu").getValueAsString();
  unsigned number = 0;
  return name.consume_front("sm_") && !name.consumeInteger(10, number) ? number : 0;
}

unsigned Emitter::bitsOf(Type *type) const {
  return module().getDataLayout().getTypeSizeInBits(type).getKnownMinValue();
}

Value *Emitter::castTo(Instruction::CastOps opcode, Value *value, Type *type) {
  if (value->getType() == type)
    return value;
  if (auto *constant = dyn_cast<ConstantData>(value))
    if (Constant *folded = ConstantFoldCastInstruction(opcode, constant, type))
      if (isa<ConstantData>(folded))
        return folded;
  return Insert(CastInst::Create(opcode, value, type));
}

Value *Emitter::reinterpret(Value *value, Type *type, bool isSigned) {
  Type *from = value->getType();
  if (from == type)
    return value;
  if (auto *cast = dyn_cast<BitCastInst>(value); cast && cast->getSrcTy() == type)
    return cast->getOperand(0);
  Type *bits = getIntNTy(bitsOf(type));
  if (from->isPointerTy()) {
    value = castTo(Instruction::PtrToInt, value, bits);
  } else {
    value = castTo(Instruction::BitCast, value, getIntNTy(bitsOf(from)));
    value = CreateIntCast(value, bits, isSigned);
  }
  return castTo(type->isPointerTy() ? Instruction::IntToPtr : Instruction::BitCast, value, type);
}

Value *Emitter::toSpace(Value *pointer, Space space) {
  return castTo(Instruction::AddrSpaceCast, pointer, getPtrTy(space));
}

Value *Emitter::advance(Value *pointer, Value *signedBytes) {
  if (auto *constant = dyn_cast<ConstantInt>(signedBytes); constant && constant->isZero())
    return pointer;
  Type *index = module().getDataLayout().getIndexType(pointer->getType());
  return Insert(
      GetElementPtrInst::Create(getInt8Ty(), pointer, CreateSExtOrTrunc(signedBytes, index)));
}

Value *Emitter::choose(Value *condition, Value *yes, Value *no) {
  if (auto *constant = dyn_cast<ConstantInt>(condition))
    return constant->isOne() ? yes : no;
  return yes == no ? yes : CreateSelect(condition, yes, no);
}

Instruction *Emitter::binary(Instruction::BinaryOps opcode, Value *a, Value *b) {
  return Insert(BinaryOperator::Create(opcode, a, b));
}

Value *Emitter::callMarker(StringRef prefix, Type *type, ArrayRef<Value *> inputs) {
  Function *&callee = markers[{prefix.data(), type}];
  if (!callee) {
    auto *signature = FunctionType::get(type, /*isVarArg=*/prefix != marker::arbitrary);
    std::string name = prefix.str() + suffixFor(type);
    callee = module().getFunction(name);
    if (!callee || callee->getFunctionType() != signature)
      callee = Function::Create(signature, Function::ExternalLinkage, name, module());
  }
  return CreateCall(callee, inputs);
}

Value *Emitter::arbitrary(Type *type) { return callMarker(marker::arbitrary, type, {}); }

Value *Emitter::opaque(Type *type, ArrayRef<Value *> inputs) {
  return callMarker(marker::opaque, type, inputs);
}

Value *Emitter::unknown(Type *type, ArrayRef<Value *> inputs) {
  return callMarker(marker::unknown, type, inputs);
}

Value *Emitter::ordering(Type *type, ArrayRef<Value *> inputs) {
  return callMarker(marker::ordering, type, inputs);
}

Value *Emitter::shuffle(StringRef mode, Value *mask, Value *value, Value *lane) {
  Type *word = getInt32Ty();
  return CreateCall(
      module().getOrInsertFunction((marker::shuffle + mode).str(), word, word, word, word),
      {mask, value, lane});
}

Value *Emitter::touch(unsigned flags, Value *pointer, Value *bytes, uint64_t alignment,
                      ArrayRef<Value *> data) {
  SmallVector<Value *, 8> operands{pointer, bytes, getInt64(alignment), getInt32(flags)};
  append_range(operands, data);
  return callMarker(marker::memory, flags & marker::Reads ? getInt32Ty() : getVoidTy(), operands);
}

void Emitter::allowOnly(Spaces spaces) {
  if (spaces.bits() != Spaces::all().bits())
    log.back().instruction->setMetadata(
        marker::spacesMetadata,
        MDNode::get(Context, ConstantAsMetadata::get(getInt32(spaces.bits()))));
}

void Emitter::require(const Requirement &requirement) {
  if (requirement.condition == getTrue())
    return;
  SmallVector<Value *, 3> operands{requirement.condition,
                                   getInt8(static_cast<uint8_t>(requirement.kind))};
  if (requirement.operand)
    operands.push_back(requirement.operand);
  cast<Instruction>(callMarker(marker::requirement, getVoidTy(), operands))
      ->setMetadata(marker::needMetadata,
                    MDNode::get(Context, MDString::get(Context, requirement.need)));
}

void Emitter::converge(unsigned threads, ArrayRef<Value *> same) {
  SmallVector<Value *, 3> operands{getInt1(threads == warpgroupSize)};
  append_range(operands, make_filter_range(same, [](Value *each) { return !isa<Constant>(each); }));
  callMarker(marker::convergence, getVoidTy(), operands);
}

BasicBlock *Emitter::cut() {
  // Moving the head, not the tail, keeps the cost of many cuts in one block linear.
  BasicBlock *head = rest()->splitBasicBlockBefore(site->getIterator());
  head->getTerminator()->eraseFromParent();
  moveTo(head, head->end());
  return head;
}

Emitter::Region Emitter::enter(Value *condition, bool speculate) {
  Region region{condition};
  if (flat && !isa<ConstantInt>(condition))
    predicate = reached ? reached : condition;
  if (flat || speculate || isa<ConstantInt>(condition))
    return region;
  region.head = cut();
  region.body = BasicBlock::Create(Context, "", &host, rest());
  CreateCondBr(condition, region.body, rest());
  moveTo(region.body, region.body->end());
  moveTo(region.body, CreateBr(rest())->getIterator());
  return region;
}

void Emitter::leave() {
  predicate = reached;
  resume();
}

Value *Emitter::merge(const Region &region, Value *taken, Value *earlier) {
  if (region.condition == getTrue())
    return taken;
  Type *type = taken->getType();
  if (region.head)
    moveTo(region.head, region.head->getTerminator()->getIterator());
  earlier = earlier ? reinterpret(earlier, type) : arbitrary(type);
  if (!region.head)
    return choose(region.condition, taken, earlier);
  resume();
  PHINode *phi = CreatePHI(type, 2);
  phi->addIncoming(taken, region.body);
  phi->addIncoming(earlier, region.head);
  return phi;
}

} // namespace kcheck::effects
