#include "analyzer/frontend/Placement.h"

#include "analyzer/frontend/ConstantBank.h"
#include "analyzer/frontend/OutermostLocals.h"
#include "analyzer/frontend/SharedLayout.h"
#include "analyzer/frontend/VariableUses.h"

#include <llvm/ADT/StringSet.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/NVPTXAddrSpace.h>

namespace kcheck::frontend {
namespace {

using namespace llvm;

/// On an alloca or a global: the fields of its Placement.
constexpr StringLiteral placementMetadata = "kcheck.placement";
/// The driver allocates each on its own, whatever its place in the compiled file.
constexpr uint64_t deviceVariableAlignment = 256;

template <typename Variable>
void record(Variable &variable, const Placement &placement) {
  LLVMContext &context = variable.getContext();
  SmallVector<Metadata *, 3> fields;
  for (const std::optional<uint64_t> &field :
       {std::optional(placement.declared), std::optional(placement.alignment), placement.offset})
    if (field)
      fields.push_back(
          ConstantAsMetadata::get(ConstantInt::get(Type::getInt64Ty(context), *field)));
  variable.setMetadata(placementMetadata, MDNode::get(context, fields));
}

/// Clang makes a global of a local array whose initialiser is constant.
bool isLocalTable(const GlobalVariable &global) { return global.getName().starts_with("__const."); }

uint64_t alignmentBySize(const Type &type, uint64_t bytes) {
  return type.isArrayTy() ? MinAlign(bytes, widestAccess) : 1;
}

/// What optimising nvcc makes of a local: an array is aligned to suit its size, any variable to
/// suit a vector at its start, and a small one with constant offsets lives in registers.
uint64_t localAlignment(const Function &function, const Type &type, uint64_t bytes,
                        const VariableUses &uses) {
  constexpr uint64_t mostInRegisters = 256;
  if (function.hasFnAttribute(hidesAccessesAttribute))
    return alignmentBySize(type, bytes);
  if (uses.hasConstantOffsets && bytes <= mostInRegisters)
    return widestAccess;
  return std::max(alignmentBySize(type, bytes), uses.alignmentAtStart);
}

ByteRange placeLocals(Function &function, bool isRaised) {
  ByteRange total;
  uint64_t outermostBytes = 0;
  for (Instruction &instruction : instructions(function)) {
    auto *local = dyn_cast<AllocaInst>(&instruction);
    const std::optional<TypeSize> size =
        local ? local->getAllocationSize(function.getDataLayout()) : std::nullopt;
    if (!size)
      continue;
    const VariableUses uses = usesOf(*local, function);
    if (Placement placement = placementOf(*local); isRaised) {
      placement.alignment = std::max(
          placement.declared, localAlignment(function, *local->getAllocatedType(), *size, uses));
      record(*local, placement);
    }
    // Those of different scopes may share their place.
    if (uses.staysWhole && isOutermost(*local))
      outermostBytes = SaturatingAdd<uint64_t>(outermostBytes, *size);
    if (uses.staysWhole)
      total.least = std::max<uint64_t>({total.least, *size, outermostBytes});
    total.most = SaturatingAdd(total.most, alignTo(*size, local->getAlign()));
  }
  return total;
}

/// A frame holds its variables in the order of the source. It starts at some multiple of 8, so
/// only an offset that is none says something.
void predictLocalOffsets(Function &function) {
  constexpr uint64_t frameAlignment = 8;
  if (function.hasFnAttribute(hidesAccessesAttribute) ||
      any_of(function.getParent()->globals(), isLocalTable))
    return;
  SmallVector<std::pair<AllocaInst *, Placement>> placed;
  uint64_t end = 0;
  for (Instruction &instruction : instructions(function)) {
    auto *local = dyn_cast<AllocaInst>(&instruction);
    if (!local)
      continue;
    if (!isOutermost(*local) || !local->isStaticAlloca())
      return;
    const VariableUses uses = usesOf(*local, function);
    Placement placement = placementOf(*local);
    placement.offset = alignTo(end, placement.alignment);
    if (!uses.staysWhole || *placement.offset % uses.mayBeRaisedTo != 0)
      return;
    end = *placement.offset + *local->getAllocationSize(function.getDataLayout());
    if (*placement.offset % frameAlignment != 0)
      placed.emplace_back(local, placement);
  }
  for (const auto &[local, placement] : placed)
    record(*local, placement);
}

const DISubprogram *kernelDeclaring(const GlobalVariable &global) {
  SmallVector<DIGlobalVariableExpression *, 1> descriptions;
  global.getDebugInfo(descriptions);
  const auto *scope =
      descriptions.empty()
          ? nullptr
          : dyn_cast_or_null<DILocalScope>(descriptions.front()->getVariable()->getScope());
  for (const Function &function : *global.getParent())
    if (scope && function.getCallingConv() == CallingConv::PTX_Kernel &&
        function.getSubprogram() == scope->getSubprogram())
      return function.getSubprogram();
  return nullptr;
}

uint64_t parameterBytes(const Function &kernel) {
  const DataLayout &layout = kernel.getDataLayout();
  uint64_t bytes = 0;
  for (const Argument &argument : kernel.args()) {
    Type *type = argument.hasByValAttr() ? argument.getParamByValType() : argument.getType();
    const MaybeAlign stated = argument.hasByValAttr() ? argument.getParamAlign() : MaybeAlign();
    bytes = alignTo(bytes, stated.value_or(layout.getABITypeAlign(type))) +
            layout.getTypeAllocSize(type);
  }
  return bytes;
}

} // namespace

Placement placementOf(const Value &variable) {
  const auto *local = dyn_cast<AllocaInst>(&variable);
  const auto *global = dyn_cast<GlobalVariable>(&variable);
  const MDNode *node =
      local ? local->getMetadata(placementMetadata) : global->getMetadata(placementMetadata);
  if (!node) {
    const uint64_t declared = local ? local->getAlign().value() : declaredAlignment(*global);
    return {declared, declared};
  }
  const auto field = [&](unsigned index) {
    return mdconst::extract<ConstantInt>(node->getOperand(index))->getZExtValue();
  };
  return {field(0), field(1), node->getNumOperands() > 2 ? std::optional(field(2)) : std::nullopt};
}

bool isDynamicShared(const Value &variable) {
  const auto *global = dyn_cast<GlobalVariable>(&variable);
  return global && global->getAddressSpace() == NVPTXAS::ADDRESS_SPACE_SHARED &&
         (global->isDeclaration() || global->getValueType()->isEmptyTy());
}

Surroundings surroundingsIn(const Unit &unit) {
  Surroundings surroundings{.isOptimised = unit.isOptimised,
                            .isLinked = unit.isLinked,
                            .hasOneKernel = unit.kernels.size() == 1 &&
                                            unit.templates.size() <= 1 &&
                                            unit.brokenKernels.empty()};
  surroundings.bank = unit.bank;
  StringSet<> inBank;
  for (const BankEntry &entry : unit.bank) {
    inBank.insert(entry.symbol);
    surroundings.constants.emplace_back(entry.symbol, entry.bytes);
    surroundings.constantBytes = alignTo(surroundings.constantBytes, entry.alignment) + entry.bytes;
  }
  for (const GlobalVariable &global : unit.module->globals()) {
    if (isDynamicShared(global))
      surroundings.dynamicAlignment =
          std::max({surroundings.dynamicAlignment, declaredAlignment(global), widestAccess});
    else if (!unit.isOptimised && global.getAddressSpace() == NVPTXAS::ADDRESS_SPACE_SHARED)
      surroundings.sharedVariables.push_back({global.getName().str(), bytesOf(global),
                                              declaredAlignment(global), kernelDeclaring(global)});
    if (global.getAddressSpace() != NVPTXAS::ADDRESS_SPACE_CONST || global.isDeclaration() ||
        isLocalTable(global) || global.hasPrivateLinkage() || inBank.contains(global.getName()))
      continue;
    surroundings.constants.emplace_back(global.getName(), bytesOf(global));
    if (!isTrueConstant(global))
      surroundings.constantBytes =
          alignTo(surroundings.constantBytes, declaredAlignment(global)) + bytesOf(global);
  }
  for (const Function &function : *unit.module)
    if (surroundings.hasOneKernel && function.hasExternalLinkage() && function.getSubprogram())
      surroundings.plainFunctions.push_back(function.getSubprogram());
  return surroundings;
}

void alignLikeRegisters(Function &function) {
  const auto raise = [&](auto &variable, Type *type) {
    const Placement placement = placementOf(variable);
    if (placement.declared >= widestAccess ||
        (function.hasFnAttribute(hidesAccessesAttribute) &&
         alignmentBySize(*type, function.getDataLayout().getTypeAllocSize(type)) < widestAccess))
      return;
    record(variable, placement);
    variable.setAlignment(Align(widestAccess));
  };
  for (Instruction &instruction : function.getEntryBlock())
    if (auto *local = dyn_cast<AllocaInst>(&instruction);
        local && local->getAllocatedType()->isAggregateType())
      raise(*local, local->getAllocatedType());
  for (GlobalVariable &global : function.getParent()->globals())
    if (isLocalTable(global))
      raise(global, global.getValueType());
}

Footprint placeVariables(const Kernel &kernel, const Surroundings &surroundings) {
  Function &function = *kernel.function;
  const bool isRaised = kernel.fromSource && surroundings.isOptimised;
  const SharedLayout shared = layOutShared(kernel, surroundings);
  for (const auto &[global, placement] : shared.variables)
    record(*global, placement);

  for (GlobalVariable &global : kernel.module->globals()) {
    Placement placement = placementOf(global);
    uint64_t found = 1;
    if (isLocalTable(global) && isRaised) {
      found = localAlignment(function, *global.getValueType(), bytesOf(global),
                             usesOf(global, function));
    } else if (global.getAddressSpace() == NVPTXAS::ADDRESS_SPACE_GLOBAL && !isLocalTable(global)) {
      found = deviceVariableAlignment;
    } else if (global.getAddressSpace() == NVPTXAS::ADDRESS_SPACE_CONST && !isLocalTable(global)) {
      record(global, placeConstant(global, kernel, surroundings));
    }
    if (found > placement.alignment)
      record(global, {placement.declared, found});
  }
  const ByteRange local = placeLocals(function, isRaised);
  if (isRaised)
    predictLocalOffsets(function);
  return {.staticShared = shared.staticBytes,
          .local = local,
          .parameterBytes = parameterBytes(function),
          .constantBytes = surroundings.constantBytes};
}

} // namespace kcheck::frontend
