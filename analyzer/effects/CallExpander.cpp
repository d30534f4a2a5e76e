#include "analyzer/effects/CallExpander.h"

#include "analyzer/effects/Effects.h"
#include "analyzer/effects/Expansion.h"
#include "analyzer/effects/Spellings.h"
#include "analyzer/effects/Table.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/InlineAsm.h>

using namespace llvm;

namespace kcheck::effects {
namespace {

bool fitsRegister(Type *type) {
  if (auto *vector = dyn_cast<FixedVectorType>(type))
    return !vector->getElementType()->isPointerTy();
  return type->isIntOrPtrTy() || type->isFloatingPointTy();
}

/// Writes immediate operands into the text, as the compiler does: they may be part of an opcode.
std::string pasteImmediates(StringRef text, const DenseMap<unsigned, std::string> &immediates) {
  std::string pasted;
  while (!text.empty()) {
    size_t plain = std::min(text.find('$'), text.size());
    pasted += text.take_front(plain);
    text = text.drop_front(plain);
    StringRef after = text.substr(1);
    bool braced = after.consume_front("{");
    uint16_t number = 0;
    if (!after.consumeInteger(10, number) && (!braced || after.consume_front("}")) &&
        immediates.contains(number)) {
      pasted += immediates.at(number);
      text = after;
    } else {
      size_t kept = text.starts_with("$$") ? 2 : 1;
      pasted += text.take_front(kept);
      text = text.substr(kept);
    }
  }
  return pasted;
}

std::string abridged(StringRef text) {
  constexpr size_t most = 60;
  SmallVector<StringRef> words;
  SplitString(text, words);
  std::string line = join(words, " ");
  return line.size() > most ? line.substr(0, most) + "..." : line;
}

/// A barrier stays as it is, unless its operands need a check.
std::optional<Results> withRequirements(Emitter &ir, CallInst &call, const Barrier &barrier) {
  ir.describeAs("barrier");
  requireOperands(ir, barrier);
  if (ir.emitted().empty())
    return std::nullopt;
  Instruction *copy = ir.Insert(call.clone());
  return barrier.vote ? Results{copy} : Results{};
}

} // namespace

SmallVector<Type *, 4> resultTypes(const CallInst &call) {
  if (auto *fields = dyn_cast<StructType>(call.getType()))
    return SmallVector<Type *, 4>(fields->elements());
  if (call.getType()->isVoidTy())
    return {};
  return {call.getType()};
}

Results opaqueResults(Emitter &ir, CallInst &call) {
  SmallVector<Value *, 8> inputs;
  for (Value *argument : call.args())
    if (fitsRegister(argument->getType()))
      inputs.push_back(argument);
  Results results;
  for (Type *type : resultTypes(call))
    results.push_back(results.empty() ? ir.opaque(type, inputs) : ir.opaque(type, results.front()));
  return results;
}

std::optional<Results> CallExpander::expandPtx(CallInst &call, StringRef text,
                                               ArrayRef<std::optional<unsigned>> tiedTo) {
  SmallVector<Type *, 4> types = resultTypes(call);
  Registers registers;
  for (Type *type : types) {
    registers.slotOf.push_back(registers.slots.size());
    registers.slots.push_back({type});
  }
  for (auto [index, argument] : enumerate(call.args())) {
    std::optional<unsigned> tie = tiedTo.empty() ? std::nullopt : tiedTo[index];
    registers.slotOf.push_back(tie.value_or(registers.slots.size()));
    registers.slots.push_back({argument->getType(), argument});
    if (tie)
      registers.slots[*tie].value = argument;
  }
  if (!all_of(registers.slots, [](const Registers::Slot &slot) { return fitsRegister(slot.type); }))
    return std::nullopt;

  unsigned operands = registers.slots.size();
  auto [entry, isNew] = programs.try_emplace(std::to_string(operands) + " " + text.str());
  if (isNew) {
    entry->second = ptx::parse(text, operands);
    if (entry->second && entry->second->labels)
      straightenWaits(*entry->second);
  }
  if (!entry->second)
    return std::nullopt;
  expandProgram(ir, *entry->second, registers);

  Results results;
  for (auto [type, slot] : zip(types, registers.slots))
    results.push_back(slot.value ? ir.reinterpret(slot.value, type) : ir.arbitrary(type));
  return results;
}

Results CallExpander::expandAssembly(CallInst &call) {
  auto *assembly = cast<InlineAsm>(call.getCalledOperand());
  size_t outputs = resultTypes(call).size();
  SmallVector<std::optional<unsigned>> tiedTo;
  DenseMap<unsigned, std::string> immediates;
  bool inRegisters = true;
  for (const InlineAsm::ConstraintInfo &constraint : assembly->ParseConstraints()) {
    inRegisters &= !constraint.isIndirect && constraint.Type != InlineAsm::isLabel;
    if (constraint.Type != InlineAsm::isInput || constraint.Codes.empty() ||
        tiedTo.size() == call.arg_size())
      continue;
    StringRef code = constraint.Codes.front();
    auto *constant = dyn_cast<ConstantInt>(call.getArgOperand(tiedTo.size()));
    if (constant && (code == "n" || code == "i"))
      immediates[outputs + tiedTo.size()] =
          toString(constant->getValue(), 10, /*Signed=*/constant->getBitWidth() > 1);
    unsigned output = 0;
    bool isTied = !code.getAsInteger(10, output) && output < outputs;
    tiedTo.push_back(isTied ? std::optional(output) : std::nullopt);
  }
  std::string text = pasteImmediates(assembly->getAsmString(), immediates);
  if (inRegisters && tiedTo.size() == call.arg_size())
    if (std::optional<Results> results = expandPtx(call, text, tiedTo))
      return *results;
  ir.describeAs("asm(\"" + abridged(text) + "\")");
  ir.unknown(ir.getVoidTy(), SmallVector<Value *, 8>(call.args()));
  return opaqueResults(ir, call);
}

std::optional<Results> CallExpander::expand(CallInst &call) {
  if (call.isInlineAsm())
    return expandAssembly(call);
  const Function *callee = call.getCalledFunction();
  if (!callee || !callee->isDeclaration())
    return std::nullopt;
  Intrinsic::ID id = callee->getIntrinsicID();
  StringRef name = id ? Intrinsic::getBaseName(id) : callee->getName();

  if (const std::optional<Barrier> barrier = barrierOf(call))
    return withRequirements(ir, call, *barrier);
  std::optional<std::string> text;
  if (classify(call) == CallKind::Unknown) {
    StringRef rest = name;
    if (id && rest.consume_front("llvm.nvvm."))
      text = spellIntrinsic(rest, *call.getFunctionType());
    else if (rest.consume_front("__nv_"))
      text = spellLibdevice(rest, *call.getFunctionType());
  }
  return text ? expandPtx(call, *text) : expandLibraryCall(ir, call, name);
}

} // namespace kcheck::effects
