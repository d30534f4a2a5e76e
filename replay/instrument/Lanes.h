#pragma once

#include <llvm/IR/IRBuilder.h>

#include <optional>

namespace kcheck::instrument {

using Builder = llvm::IRBuilder<>;

/// One scalar in a value. Vectors, arrays and structs are tracked scalar by scalar.
struct Lane {
  llvm::Type *type = nullptr;
  uint64_t bitOffset = 0;
  /// The way to it: indices for extractvalue, then one for extractelement.
  llvm::SmallVector<unsigned, 2> path;
  std::optional<unsigned> element;
};

llvm::SmallVector<Lane, 1> lanesOf(llvm::Type *type, const llvm::DataLayout &layout);
llvm::Value *extractLane(Builder &builder, llvm::Value *whole, const Lane &lane);
llvm::Value *insertLane(Builder &builder, llvm::Value *whole, llvm::Value *part, const Lane &lane);

/// A scalar's bits as an integer of its size in `layout`, and back.
llvm::Value *toBits(Builder &builder, llvm::Value *scalar, const llvm::DataLayout &layout);
llvm::Value *fromBits(Builder &builder, llvm::Value *bits, llvm::Type *type);

} // namespace kcheck::instrument
