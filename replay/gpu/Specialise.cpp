#include "replay/gpu/Specialise.h"

#include "analyzer/effects/Effects.h"
#include "replay/instrument/Semantics.h"

#include <llvm/IR/ConstantRange.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>

using namespace llvm;

namespace kcheck::replay::gpu {
namespace {

void fixRegisters(Function &kernel, const Plan &plan) {
  using Kind = effects::Register::Kind;
  for (Instruction &instruction : make_early_inc_range(instructions(kernel))) {
    auto *call = dyn_cast<CallInst>(&instruction);
    const effects::CallKind kind = call ? effects::classify(*call) : effects::CallKind::Unknown;
    Constant *value = nullptr;
    if (kind == effects::CallKind::Arbitrary) {
      value = instrument::provokingValue(call->getType(), kernel.getDataLayout());
    } else if (const std::optional<effects::Register> read = effects::registerOf(instruction)) {
      const bool isOfGrid =
          plan.fixed && (read->kind == Kind::GridSize || read->kind == Kind::BlockIndex);
      const uint64_t size = (isOfGrid ? plan.fixed->grid : plan.blockSize)[read->axis];
      if (read->kind == (isOfGrid ? Kind::GridSize : Kind::BlockSize))
        value = ConstantInt::get(call->getType(), size);
      else if (read->kind == (isOfGrid ? Kind::BlockIndex : Kind::ThreadIndex) && size != 0)
        call->addRangeRetAttr(ConstantRange(APInt(32, 0), APInt(32, size)));
    }
    if (value) {
      call->replaceAllUsesWith(value);
      call->eraseFromParent();
    }
  }
}

void fixIntegers(Function &kernel, const launch::Signature &signature, const FixedLaunch &fixed) {
  const auto fix = [&](Value &value) {
    const std::optional<unsigned> index = frontend::parameterOf(signature, value);
    if (const auto known = index ? fixed.integers.find(*index) : fixed.integers.end();
        known != fixed.integers.end() &&
        value.getType()->isIntegerTy(signature.parameters[*index].bits))
      value.replaceAllUsesWith(ConstantInt::get(value.getType(), known->second));
  };
  for_each(make_range(kernel.arg_begin(), kernel.arg_begin() + signature.parameterBytes.size()),
           fix);
  for_each(instructions(kernel), fix);
}

void fixPointers(Function &kernel, const launch::Signature &signature, const FixedLaunch &fixed) {
  IRBuilder<> builder(&kernel.front(), kernel.front().getFirstNonPHIOrDbgOrAlloca());
  Argument *bounds = kernel.arg_begin() + signature.parameterBytes.size();
  for (const auto [index, parameter] : enumerate(signature.parameters)) {
    if (parameter.kind != launch::Parameter::Kind::Pointer)
      continue;
    Argument &start = *bounds++, &bytes = *bounds++, &own = *kernel.getArg(parameter.position);
    const auto known = fixed.pointers.find(index);
    if (known == fixed.pointers.end())
      continue;
    const auto [offset, storageBytes, lowBits] = known->second;
    bytes.replaceAllUsesWith(builder.getInt64(storageBytes));
    if (!own.getType()->isPointerTy() || own.hasByValAttr())
      continue;
    start.replaceAllUsesWith(
        builder.CreateSub(builder.CreatePtrToInt(&own, start.getType()), builder.getInt64(offset)));
    own.addAttr(
        Attribute::getWithAlignment(kernel.getContext(), commonAlignment(Align(256), lowBits)));
  }
}

} // namespace

void specialise(Function &kernel, const launch::Signature &signature, const Plan &plan) {
  kernel.setCallingConv(CallingConv::PTX_Kernel);
  kernel.setLinkage(GlobalValue::ExternalLinkage);
  kernel.setComdat(nullptr);
  effects::limitBlock(kernel, plan.blockSize);
  fixRegisters(kernel, plan);
  if (plan.fixed) {
    fixIntegers(kernel, signature, *plan.fixed);
    fixPointers(kernel, signature, *plan.fixed);
  }
}

} // namespace kcheck::replay::gpu
