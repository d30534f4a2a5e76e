// The calls that no PTX instruction stands for.

#include "analyzer/effects/CallExpander.h"
#include "analyzer/effects/Effects.h"
#include "analyzer/effects/Promises.h"

#include <llvm/ADT/StringSwitch.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IntrinsicsNVPTX.h>
#include <llvm/IR/Module.h>

using namespace llvm;

namespace kcheck::effects {
namespace {

/// llvm.masked.{load,gather}(pointer, mask, otherwise) and {store,scatter}(value, pointer, mask).
std::optional<Results> maskedAccess(Emitter &ir, CallInst &call) {
  bool loads = !call.getType()->isVoidTy();
  unsigned at = loads ? 0 : 1;
  Value *pointers = call.getArgOperand(at), *mask = call.getArgOperand(at + 1);
  Value *data = call.getArgOperand(loads ? 2 : 0);
  auto *vector = dyn_cast<FixedVectorType>(data->getType());
  if (!vector || ir.bitsOf(vector->getElementType()) % 8 != 0)
    return std::nullopt;
  Type *element = vector->getElementType();
  bool scattered = pointers->getType()->isVectorTy();
  for (unsigned lane = 0; lane < vector->getNumElements(); ++lane) {
    Value *enabled = ir.CreateExtractElement(mask, lane);
    if (enabled == ir.getFalse())
      continue;
    uint64_t offset = scattered ? 0 : lane * ir.bitsOf(element) / 8;
    Align alignment = commonAlignment(call.getParamAlign(at).valueOrOne(), offset);
    Value *pointer = scattered ? ir.CreateExtractElement(pointers, lane)
                               : ir.advance(pointers, ir.getInt64(offset));
    Value *value = ir.CreateExtractElement(data, lane);
    Emitter::Region region = ir.enter(enabled);
    Value *access = loads ? static_cast<Value *>(ir.CreateAlignedLoad(element, pointer, alignment))
                          : ir.CreateAlignedStore(value, pointer, alignment);
    ir.leave();
    if (loads)
      data = ir.CreateInsertElement(data, ir.merge(region, access, value), lane);
  }
  return loads ? Results{data} : Results{};
}

std::optional<StringRef> constantText(const Value *pointer) {
  StringRef text;
  return getConstantStringInfo(getUnderlyingObject(pointer), text) ? std::optional(text)
                                                                   : std::nullopt;
}

bool printsStrings(StringRef format) {
  while (format.contains('%')) {
    format = format.split('%').second.ltrim("0123456789.*+-# hlLjzt");
    if (format.starts_with("s") || format.starts_with("n"))
      return true;
    format = format.substr(1);
  }
  return false;
}

/// Whether every pointer stored in the buffer of printf's arguments is a string literal.
bool holdsOnlyLiterals(const Value *buffer) {
  return all_of(buffer->users(), [&](const User *user) {
    if (isa<GetElementPtrInst, AddrSpaceCastInst>(user))
      return holdsOnlyLiterals(user);
    auto *store = dyn_cast<StoreInst>(user);
    return !store || !store->getValueOperand()->getType()->isPointerTy() ||
           constantText(store->getValueOperand());
  });
}

std::optional<Results> print(Emitter &ir, CallInst &call) {
  if (call.arg_size() != 2 || !call.getType()->isIntegerTy())
    return std::nullopt;
  std::optional<StringRef> format = constantText(call.getArgOperand(0));
  const Value *buffer = getUnderlyingObject(call.getArgOperand(1));
  if (!format ||
      (printsStrings(*format) && !(isa<AllocaInst>(buffer) && holdsOnlyLiterals(buffer))))
    return std::nullopt;
  return Results{ir.opaque(call.getType())};
}

/// libdevice asks the compiler about its settings; the answers are those of LLVM's back end.
std::optional<Results> reflect(Emitter &ir, CallInst &call) {
  std::optional<StringRef> question =
      call.arg_size() == 1 ? constantText(call.getArgOperand(0)) : std::nullopt;
  if (!question || !call.getType()->isIntegerTy(32))
    return std::nullopt;
  if (*question == "__CUDA_ARCH")
    return Results{ir.architecture() ? ir.getInt32(10 * ir.architecture())
                                     : ir.opaque(call.getType())};
  StringRef flag = StringSwitch<StringRef>(*question)
                       .Case("__CUDA_FTZ", "nvvm-reflect-ftz")
                       .Case("__CUDA_PREC_SQRT", "nvvm-reflect-prec-sqrt")
                       .Default("");
  auto *answer = mdconst::dyn_extract_or_null<ConstantInt>(ir.module().getModuleFlag(flag));
  return Results{ir.getInt32(answer && !answer->isZero())};
}

/// The type of what a math function stores through its pointers; null if it is not such a function.
Type *storedType(Emitter &ir, StringRef name) {
  return StringSwitch<Type *>(name)
      .Cases({"sincosf", "fast_sincosf", "sincospif", "modff"}, ir.getFloatTy())
      .Cases({"sincos", "sincospi", "modf"}, ir.getDoubleTy())
      .Cases({"frexpf", "frexp", "remquof", "remquo"}, ir.getInt32Ty())
      .Default(nullptr);
}

std::optional<Results> libdevice(Emitter &ir, CallInst &call, StringRef name) {
  Type *type = call.getType();
  Value *first = call.arg_empty() ? nullptr : call.getArgOperand(0);
  bool unary = call.arg_size() == 1;
  if ((name == "roundf" || name == "round") && unary && type->isFloatingPointTy() &&
      first->getType() == type)
    return Results{ir.CreateUnaryIntrinsic(Intrinsic::round, first)};
  if ((name == "llroundf" || name == "llround") && unary && type->isIntegerTy(64) &&
      first->getType()->isFloatingPointTy()) {
    Value *rounded = ir.CreateUnaryIntrinsic(Intrinsic::round, first);
    Value *integer = ir.CreateIntrinsic(Intrinsic::fptosi_sat, {type, first->getType()}, {rounded});
    return Results{ir.choose(ir.CreateFCmpUNO(first, first), ir.getInt64(INT64_MIN), integer)};
  }
  if ((name == "ffs" || name == "ffsll") && unary && type->isIntegerTy(32) &&
      first->getType()->isIntegerTy()) {
    Value *zeros = ir.CreateBinaryIntrinsic(Intrinsic::cttz, first, ir.getFalse());
    Value *position = ir.CreateAdd(ir.CreateZExtOrTrunc(zeros, type), ir.getInt32(1));
    return Results{ir.choose(ir.CreateIsNull(first), ir.getInt32(0), position)};
  }
  auto isPointer = [](const Value *value) { return value->getType()->isPointerTy(); };
  if (Type *stored = storedType(ir, name); stored && first) {
    for (Value *pointer : make_filter_range(call.args(), isPointer))
      ir.CreateAlignedStore(ir.opaque(stored, first), pointer, Align(ir.bitsOf(stored) / 8));
    return opaqueResults(ir, call);
  }
  bool onlyNumbers = none_of(call.args(), isPointer) || name == "nan" || name == "nanf";
  if (onlyNumbers && (type->isIntegerTy() || type->isFloatingPointTy()))
    return opaqueResults(ir, call);
  return std::nullopt;
}

std::optional<Results> intrinsic(Emitter &ir, CallInst &call, StringRef name) {
  switch (call.getIntrinsicID()) {
  case Intrinsic::masked_load:
  case Intrinsic::masked_store:
  case Intrinsic::masked_gather:
  case Intrinsic::masked_scatter: return maskedAccess(ir, call);
  case Intrinsic::expect:
  case Intrinsic::expect_with_probability:
  case Intrinsic::annotation:
  case Intrinsic::ptr_annotation:
  case Intrinsic::launder_invariant_group:
  case Intrinsic::strip_invariant_group: return Results{call.getArgOperand(0)};
  case Intrinsic::nvvm_ldu_global_f:
  case Intrinsic::nvvm_ldu_global_i:
  case Intrinsic::nvvm_ldu_global_p: {
    auto *alignment = dyn_cast<ConstantInt>(call.getArgOperand(1));
    if (!alignment || !alignment->getValue().isPowerOf2())
      return std::nullopt;
    return Results{ir.CreateAlignedLoad(call.getType(), call.getArgOperand(0),
                                        Align(alignment->getZExtValue()))};
  }
  case Intrinsic::assume: requirePromise(ir, call); return Results{};
  case Intrinsic::nvvm_reflect: return reflect(ir, call);
  // A GPU does not compute these as the host would.
  case Intrinsic::sin:
  case Intrinsic::cos:
  case Intrinsic::tan:
  case Intrinsic::tanh:
  case Intrinsic::exp:
  case Intrinsic::exp2:
  case Intrinsic::exp10:
  case Intrinsic::log:
  case Intrinsic::log2:
  case Intrinsic::log10:
  case Intrinsic::pow:
  case Intrinsic::powi:
  case Intrinsic::is_constant:
  case Intrinsic::objectsize:
  case Intrinsic::stacksave: return opaqueResults(ir, call);
  case Intrinsic::readcyclecounter:
  case Intrinsic::readsteadycounter: return Results{ir.arbitrary(call.getType())};
  default: break;
  }
  // The attributes come from LLVM's own table: the input's declaration may claim anything.
  AttributeSet attributes = Intrinsic::getFnAttributes(ir.getContext(), call.getIntrinsicID());
  if (name.starts_with("llvm.nvvm.") && !call.getType()->isVoidTy() &&
      attributes.getMemoryEffects().doesNotAccessMemory() && classify(call) == CallKind::Unknown)
    return opaqueResults(ir, call);
  return std::nullopt;
}

} // namespace

std::optional<Results> expandLibraryCall(Emitter &ir, CallInst &call, StringRef name) {
  ir.describeAs(name);
  if (call.getIntrinsicID())
    return intrinsic(ir, call, name);
  if (name == "vprintf")
    return print(ir, call);
  if (name == "__nvvm_reflect")
    return reflect(ir, call);
  if (name.consume_front("__nv_"))
    return libdevice(ir, call, name);
  return std::nullopt;
}

} // namespace kcheck::effects
