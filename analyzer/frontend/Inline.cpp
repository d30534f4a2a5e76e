// LLVM's inliner simplifies as it copies, which folds away overflows. This one only copies.

#include "analyzer/frontend/Limits.h"
#include "analyzer/frontend/Prepare.h"
#include "analyzer/support/InputError.h"

#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/ValueMapper.h>

namespace kcheck::frontend {
namespace {

using namespace llvm;

/// Marks a call that was left because it recurses, with how often such calls were inlined above it.
constexpr StringLiteral recursionMetadata = "kcheck.recursive";

unsigned recursionsAbove(const CallInst &call) {
  const MDNode *node = call.getMetadata(recursionMetadata);
  const auto *count = node && node->getNumOperands() == 1
                          ? mdconst::dyn_extract_or_null<ConstantInt>(node->getOperand(0))
                          : nullptr;
  return count ? count->getLimitedValue(UINT_MAX) : 0;
}

class Inliner {
public:
  explicit Inliner(Function &function)
      : function(function), size(function.getInstructionCount()), frames{{&function, 0, 0}} {}

  bool run() {
    for (Instruction &instruction : instructions(function))
      enqueue(instruction, 0);
    bool changed = false;
    // Last first, so that splitting a long block moves each instruction once.
    while (!pending.empty()) {
      const auto [call, frame] = pending.pop_back_val();
      if (recurses(*call->getCalledFunction(), frame)) {
        auto *count = ConstantAsMetadata::get(IRBuilder<>(call).getInt32(frames[frame].recursions));
        call->setMetadata(recursionMetadata, MDNode::get(function.getContext(), count));
        continue;
      }
      expand(*call, frame);
      changed = true;
    }
    return changed;
  }

private:
  struct Frame {
    const Function *function;
    size_t parent;
    unsigned recursions;
  };

  /// Recursion on constants, as in a constexpr log2, is unfolded a level in each run. The folding
  /// between runs ends it.
  bool unfolds(const CallInst &call) const {
    constexpr unsigned maxRecursions = 64;
    constexpr size_t maxSize = 20'000;
    return !call.arg_empty() && all_of(call.args(), IsaPred<ConstantInt>) &&
           recursionsAbove(call) < maxRecursions && size < maxSize;
  }

  void enqueue(Instruction &instruction, size_t frame) {
    auto *call = dyn_cast<CallInst>(&instruction);
    const Function *callee = call ? call->getCalledFunction() : nullptr;
    if (callee && !callee->isDeclaration() && !callee->isVarArg() &&
        (!call->getMetadata(recursionMetadata) || unfolds(*call)))
      pending.emplace_back(call, frame);
  }

  bool recurses(const Function &callee, size_t frame) const {
    while (frames[frame].function != &callee && frame != 0)
      frame = frames[frame].parent;
    return frames[frame].function == &callee;
  }

  Value *argumentFor(CallInst &call, const Argument &parameter) {
    Value *argument = call.getArgOperand(parameter.getArgNo());
    if (!parameter.hasByValAttr())
      return argument;
    const DataLayout &layout = function.getDataLayout();
    Type *type = parameter.getParamByValType();
    const Align alignment = parameter.getParamAlign().value_or(layout.getABITypeAlign(type));
    auto *copy = new AllocaInst(type, layout.getAllocaAddrSpace(), nullptr, alignment, "",
                                function.getEntryBlock().begin());
    IRBuilder<> builder(&call);
    builder.CreateMemCpy(copy, alignment, argument, call.getParamAlign(parameter.getArgNo()),
                         layout.getTypeAllocSize(type));
    return builder.CreateAddrSpaceCast(copy, parameter.getType());
  }

  void expand(CallInst &call, size_t callerFrame) {
    Function &callee = *call.getCalledFunction();
    size += callee.getInstructionCount();
    if (size > limits::inlinedInstructions)
      throw InputError("with its calls inlined, the kernel has more than " +
                       std::to_string(limits::inlinedInstructions) +
                       " instructions, which is kcheck's limit");
    if (callee.hasFnAttribute(hidesAccessesAttribute))
      function.addFnAttr(hidesAccessesAttribute);
    frames.push_back({&callee, callerFrame,
                      call.getMetadata(recursionMetadata) ? recursionsAbove(call) + 1
                                                          : frames[callerFrame].recursions});

    ValueToValueMapTy copies;
    for (const Argument &parameter : callee.args())
      copies[&parameter] = argumentFor(call, parameter);
    BasicBlock *head = call.getParent();
    const bool straight = callee.size() == 1 && isa<ReturnInst>(callee.front().getTerminator());
    BasicBlock *tail = straight ? head : head->splitBasicBlock(&call);
    if (!straight) {
      for (BasicBlock &block : callee)
        copies[&block] = BasicBlock::Create(function.getContext(), "", &function, tail);
      head->getTerminator()->setSuccessor(0, cast<BasicBlock>(copies[&callee.front()]));
    }

    SmallVector<Instruction *, 32> body;
    for (Instruction &original : instructions(callee)) {
      Instruction *copy = original.clone();
      copies[&original] = copy;
      body.push_back(copy);
      if (auto *local = dyn_cast<AllocaInst>(&original); local && local->isStaticAlloca())
        copy->insertBefore(function.getEntryBlock().begin());
      else if (straight)
        copy->insertBefore(call.getIterator());
      else
        copy->insertInto(cast<BasicBlock>(copies[original.getParent()]),
                         cast<BasicBlock>(copies[original.getParent()])->end());
      copy->setName(original.getName());
    }

    DenseMap<const MDNode *, MDNode *> inlinedAtCache;
    DILocation *site = call.getDebugLoc();
    SmallVector<ReturnInst *, 2> returns;
    ValueMapper mapper(copies, RF_NoModuleLevelChanges | RF_IgnoreMissingLocals);
    for (Instruction *copy : body) {
      mapper.remapInstruction(*copy);
      copy->setMetadata(LLVMContext::MD_loop, nullptr);
      const DebugLoc own = copy->getDebugLoc();
      if (own && site)
        copy->setDebugLoc(DILocation::get(
            function.getContext(), own.getLine(), own.getCol(), own.getScope(),
            DebugLoc::appendInlinedAt(own, site, function.getContext(), inlinedAtCache)));
      else
        copy->setDebugLoc(call.getDebugLoc());
      if (auto *exit = dyn_cast<ReturnInst>(copy))
        returns.push_back(exit);
      enqueue(*copy, frames.size() - 1);
    }

    if (!call.use_empty())
      call.replaceAllUsesWith(resultOf(call, returns));
    call.eraseFromParent();
    for (ReturnInst *exit : returns) {
      if (!straight)
        IRBuilder<>(exit).CreateBr(tail);
      exit->eraseFromParent();
    }
  }

  static Value *resultOf(CallInst &call, ArrayRef<ReturnInst *> returns) {
    if (returns.empty())
      return PoisonValue::get(call.getType());
    if (returns.size() == 1)
      return returns.front()->getReturnValue();
    PHINode *result = IRBuilder<>(&call).CreatePHI(call.getType(), returns.size());
    for (ReturnInst *exit : returns)
      result->addIncoming(exit->getReturnValue(), exit->getParent());
    return result;
  }

  Function &function;
  size_t size;
  std::vector<Frame> frames;
  SmallVector<std::pair<CallInst *, size_t>> pending;
};

} // namespace

bool inlineCalls(Function &function) { return Inliner(function).run(); }

} // namespace kcheck::frontend
