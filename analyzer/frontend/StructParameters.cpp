#include "analyzer/frontend/StructParameters.h"

#include "analyzer/frontend/GridConstants.h"
#include "analyzer/frontend/Prepare.h"
#include "analyzer/frontend/TensorMaps.h"
#include "analyzer/launch/TensorMap.h"

#include <llvm/ADT/BitVector.h>
#include <llvm/IR/IRBuilder.h>

using namespace llvm;

namespace kcheck::frontend {
namespace {

using launch::Parameter;

Type *storedType(const Parameter &leaf, IRBuilder<> &builder) {
  if (leaf.kind == Parameter::Kind::Pointer)
    return builder.getPtrTy();
  if (leaf.kind == Parameter::Kind::Integer)
    return builder.getIntNTy(std::max<uint64_t>(8, PowerOf2Ceil(leaf.bits)));
  return leaf.bits == 16   ? builder.getHalfTy()
         : leaf.bits == 32 ? builder.getFloatTy()
                           : builder.getDoubleTy();
}

/// Sets the bytes that are no padding.
void markData(const DataLayout &layout, Type *type, uint64_t offset, BitVector &bytes) {
  if (auto *record = dyn_cast<StructType>(type)) {
    for (const auto [field, at] :
         zip(record->elements(), layout.getStructLayout(record)->getMemberOffsets()))
      markData(layout, field, offset + at, bytes);
  } else if (auto *array = dyn_cast<ArrayType>(type)) {
    for (uint64_t i = 0; i < array->getNumElements(); ++i)
      markData(layout, array->getElementType(),
               offset + i * layout.getTypeAllocSize(array->getElementType()), bytes);
  } else {
    bytes.set(offset, std::min<uint64_t>(offset + layout.getTypeStoreSize(type), bytes.size()));
  }
}

void copyRest(IRBuilder<> &builder, Argument &argument, AllocaInst &copy, const BitVector &rest,
              MDNode *isConstant) {
  for (int start = rest.find_first(), end = 0; start >= 0;
       start = rest.find_first_in(end, rest.size())) {
    end = rest.find_next_unset(start);
    end = end < 0 ? static_cast<int>(rest.size()) : end;
    const Align alignment = commonAlignment(copy.getAlign(), start);
    const auto field = [&](Value *base) {
      return builder.CreateConstInBoundsGEP1_64(builder.getInt8Ty(), base, start);
    };
    builder.CreateMemCpy(field(&copy), alignment, field(&argument), alignment, end - start)
        ->setMetadata(gridConstantMetadata, isConstant);
  }
}

} // namespace

void copyStructParameters(Function &kernel, const launch::Signature &signature,
                          bool readsOnlyLeaves) {
  IRBuilder<> builder(&kernel.front().front());
  builder.SetCurrentDebugLocation({});
  for (Argument &argument : kernel.args()) {
    if (!argument.hasByValAttr())
      continue;
    AllocaInst *copy = builder.CreateAlloca(argument.getParamByValType());
    copy->setAlignment(argument.getParamAlign().value_or(copy->getAlign()));
    MDNode *isConstant =
        kernel.getAttributes().hasParamAttr(argument.getArgNo(), "nvvm.grid_constant")
            ? MDNode::get(kernel.getContext(), {})
            : nullptr;
    copy->setMetadata(gridConstantMetadata, isConstant);
    argument.replaceAllUsesWith(builder.CreateAddrSpaceCast(copy, argument.getType()));
    uint64_t mapStart = 0;
    BitVector rest(signature.parameterBytes[argument.getArgNo()]);
    if (!readsOnlyLeaves)
      markData(kernel.getDataLayout(), argument.getParamByValType(), 0, rest);
    for (const auto [index, leaf] : enumerate(signature.parameters)) {
      if (leaf.position != argument.getArgNo())
        continue;
      if (!copy->hasName())
        copy->setName(leaf.name.substr(0, leaf.name.find_first_of(".[")) + nameEnd);
      const Align alignment = commonAlignment(copy->getAlign(), leaf.byteOffset);
      const auto field = [&, offset = leaf.byteOffset](Value *base) {
        return offset == 0 ? base
                           : builder.CreateConstInBoundsGEP1_64(builder.getInt8Ty(), base, offset);
      };
      const bool isMap = leaf.isInTensorMap && leaf.kind == Parameter::Kind::Pointer;
      rest.reset(leaf.byteOffset,
                 leaf.byteOffset + (isMap ? launch::tensor_map::bytes
                                          : kernel.getDataLayout()
                                                .getTypeStoreSize(storedType(leaf, builder))
                                                .getFixedValue()));
      LoadInst *load =
          builder.CreateAlignedLoad(storedType(leaf, builder), field(&argument), alignment);
      load->setMetadata(
          parameterMetadata,
          MDNode::get(kernel.getContext(), ConstantAsMetadata::get(builder.getInt32(index))));
      if (!leaf.isInTensorMap) {
        builder.CreateAlignedStore(load, field(copy), alignment)
            ->setMetadata(gridConstantMetadata, isConstant);
      } else if (isConstant) {
        mapStart = leaf.kind == Parameter::Kind::Pointer ? leaf.byteOffset : mapStart;
        markMapLeaf(*load, {placeOf(leaf.position, mapStart), leaf.byteOffset - mapStart});
        markCopy(*copy, leaf.position);
      }
    }
    copyRest(builder, argument, *copy, rest, isConstant);
  }
}

} // namespace kcheck::frontend
