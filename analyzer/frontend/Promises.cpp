#include "analyzer/frontend/Promises.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/ConstantRange.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/NoFolder.h>

namespace kcheck::frontend {
namespace {

using namespace llvm;

/// What IR says of one value.
struct Promises {
  MaybeAlign alignment;
  bool nonNull = false;
  /// It lies in one of these, if there are any.
  SmallVector<ConstantRange, 1> ranges;

  explicit operator bool() const { return alignment || nonNull || !ranges.empty(); }
};

Promises promisesIn(AttributeSet attributes) {
  Promises found;
  // There, `align` describes the copy.
  if (!attributes.hasAttributes() || attributes.hasAttribute(Attribute::ByVal))
    return found;
  found.alignment = attributes.getAlignment();
  found.nonNull = attributes.hasAttribute(Attribute::NonNull) ||
                  attributes.hasAttribute(Attribute::Dereferenceable);
  if (const Attribute range = attributes.getAttribute(Attribute::Range); range.isValid())
    found.ranges.push_back(range.getRange());
  return found;
}

Promises promisesInMetadata(const Instruction &instruction) {
  const auto number = [](const MDNode &node, unsigned index) {
    return mdconst::extract<ConstantInt>(node.getOperand(index))->getValue();
  };
  Promises found;
  if (const MDNode *node = instruction.getMetadata(LLVMContext::MD_align))
    found.alignment = Align(number(*node, 0).getZExtValue());
  found.nonNull = instruction.hasMetadata(LLVMContext::MD_nonnull);
  if (const MDNode *node = instruction.getMetadata(LLVMContext::MD_range))
    for (unsigned i = 0; i < node->getNumOperands(); i += 2)
      found.ranges.emplace_back(number(*node, i), number(*node, i + 1));
  return found;
}

std::string show(const ConstantRange &range) {
  const bool isSigned = range.isWrappedSet();
  return toString(range.getLower(), 10, isSigned) + ".." +
         toString(range.getUpper() - 1, 10, isSigned);
}

void assume(const Promises &promises, Value &value, BasicBlock::iterator place, DebugLoc location) {
  if (!promises)
    return;
  IRBuilder<NoFolder> builder(place->getParent(), place);
  builder.SetCurrentDebugLocation(std::move(location));
  const auto *argument = dyn_cast<Argument>(&value);
  const std::string name = value.hasName() ? " %" + value.getName().str()
                           : argument      ? " %" + std::to_string(argument->getArgNo())
                                           : "";
  const auto emit = [&](Value *condition, ArrayRef<OperandBundleDef> bundles,
                        ArrayRef<std::string> texts) {
    SmallVector<Metadata *, 2> strings;
    for (const std::string &text : texts)
      strings.push_back(MDString::get(value.getContext(), text));
    builder.CreateAssumption(condition, bundles)
        ->setMetadata(promiseMetadata, MDNode::get(value.getContext(), strings));
  };
  if (const uint64_t bytes = promises.alignment.valueOrOne().value();
      bytes > 1 && value.getType()->isPointerTy())
    emit(builder.getTrue(),
         OperandBundleDef("align", ArrayRef<Value *>{&value, builder.getInt64(bytes)}),
         "align " + std::to_string(bytes) + name);
  if (promises.nonNull && value.getType()->isPointerTy())
    emit(builder.getTrue(), OperandBundleDef("nonnull", ArrayRef<Value *>{&value}),
         "nonnull" + name);
  if (promises.ranges.empty())
    return;
  const auto *vector = dyn_cast<FixedVectorType>(value.getType());
  for (unsigned lane = 0; lane < (vector ? vector->getNumElements() : 1); ++lane) {
    Value *scalar = vector ? builder.CreateExtractElement(&value, lane) : &value;
    SmallVector<Value *, 1> inside;
    for (const ConstantRange &range : promises.ranges)
      inside.push_back(
          builder.CreateICmpULT(builder.CreateSub(scalar, builder.getInt(range.getLower())),
                                builder.getInt(range.getUpper() - range.getLower())));
    emit(builder.CreateOr(inside), {},
         {"range" + name, join(map_range(promises.ranges, show), " or ")});
  }
}

void spellOut(Instruction &instruction) {
  if (auto *exit = dyn_cast<ReturnInst>(&instruction); exit && exit->getReturnValue())
    assume(promisesIn(exit->getFunction()->getAttributes().getRetAttrs()), *exit->getReturnValue(),
           exit->getIterator(), exit->getDebugLoc());
  auto *call = dyn_cast<CallInst>(&instruction);
  if (!call && !isa<LoadInst>(instruction))
    return;
  const auto next = std::next(instruction.getIterator());
  if (!instruction.use_empty())
    assume(promisesInMetadata(instruction), instruction, next, instruction.getDebugLoc());
  if (!call)
    return;
  if (!call->use_empty())
    assume(promisesIn(call->getRetAttributes()), *call, next, call->getDebugLoc());
  // What an intrinsic or inline PTX needs of its operands is checked with it.
  if (const Function *callee = call->getCalledFunction(); callee && !callee->isDeclaration())
    for (const Use &argument : call->args())
      assume(promisesIn(call->getParamAttributes(argument.getOperandNo())), *argument,
             call->getIterator(), call->getDebugLoc());
}

} // namespace

void spellOutPromises(Module &module) {
  for (Function &function : module) {
    if (function.isDeclaration())
      continue;
    for (Instruction &instruction : make_early_inc_range(instructions(function)))
      spellOut(instruction);
    DebugLoc definition;
    if (DISubprogram *scope = function.getSubprogram())
      definition = DILocation::get(module.getContext(), scope->getLine(), 0, scope);
    const auto start = function.front().getFirstNonPHIOrDbgOrAlloca();
    for (Argument &argument : function.args())
      if (!argument.use_empty())
        assume(promisesIn(function.getAttributes().getParamAttrs(argument.getArgNo())), argument,
               start, definition);
  }
}

} // namespace kcheck::frontend
