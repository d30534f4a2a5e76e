#include "analyzer/frontend/TensorMaps.h"

#include "analyzer/launch/TensorMap.h"

#include <llvm/IR/Constants.h>
#include <llvm/IR/Function.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/Instructions.h>

using namespace llvm;

namespace kcheck::frontend {
namespace {

bool leavesBytesUnread(const User *user) {
  if (isa<AddrSpaceCastInst>(user))
    return all_of(user->users(), leavesBytesUnread);
  const auto *call = dyn_cast<CallInst>(user);
  if (!call)
    return false;
  const auto *code = dyn_cast<InlineAsm>(call->getCalledOperand());
  if (!code)
    return call->getCalledOperand()->getName().starts_with("llvm.nvvm.prefetch.tensormap");
  const StringRef text = code->getAsmString();
  return text.count(';') == 1 && (text.contains("async.bulk.tensor") ||
                                  text.contains("prefetch.tensor") || text.contains("::generic"));
}

void mark(Instruction &instruction, ArrayRef<uint64_t> numbers) {
  LLVMContext &context = instruction.getContext();
  instruction.setMetadata(
      tensorMapMetadata,
      MDNode::get(context, ConstantAsMetadata::get(ConstantDataArray::get(context, numbers))));
}

} // namespace

bool isTensorMap(const Argument &argument) {
  const Function &kernel = *argument.getParent();
  Type *type = argument.getParamByValType();
  return type && type->isArrayTy() && type->getArrayElementType()->isIntegerTy(8) &&
         type->getArrayNumElements() == launch::tensor_map::bytes &&
         argument.getParamAlign().valueOrOne() >= launch::tensor_map::alignment &&
         kernel.getAttributes().hasParamAttr(argument.getArgNo(), "nvvm.grid_constant") &&
         all_of(argument.users(), leavesBytesUnread);
}

void markMapLeaf(Instruction &load, MapLeaf leaf) { mark(load, {leaf.place, leaf.offset}); }

void markCopy(Instruction &local, unsigned position) { mark(local, placeOf(position, 0)); }

} // namespace kcheck::frontend
