#include "analyzer/frontend/TensorMaps.h"

#include "analyzer/launch/TensorMap.h"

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

} // namespace kcheck::frontend
