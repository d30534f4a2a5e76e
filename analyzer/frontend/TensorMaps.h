#pragma once

#include <llvm/IR/Constants.h>
#include <llvm/IR/Instructions.h>

#include <optional>

/// The leaves of a tensor map are read like those of any struct, but are not put into its local
/// copy: what the kernel itself finds in those bytes is not known.
namespace kcheck::frontend {

/// On the loads of the leaves, and on the copy if it is a `__grid_constant__`.
inline constexpr llvm::StringLiteral tensorMapMetadata = "kcheck.tensor_map";

/// Whether a parameter in IR has a tensor map's form, and nothing but PTX for tensor maps uses it.
bool isTensorMap(const llvm::Argument &argument);

/// One number for a byte of any parameter.
constexpr uint64_t placeOf(unsigned position, uint64_t byte) {
  return (uint64_t{position} << 48) + byte;
}

struct MapLeaf {
  /// Of the map, and of the leaf within it.
  uint64_t place, offset;
};

void markMapLeaf(llvm::Instruction &load, MapLeaf leaf);
void markCopy(llvm::Instruction &local, unsigned position);

/// One of the numbers that an instruction was marked with.
inline std::optional<uint64_t> markOf(const llvm::Instruction &instruction, unsigned index) {
  const llvm::MDNode *node = instruction.getMetadata(tensorMapMetadata);
  if (!node)
    return std::nullopt;
  const auto *numbers = llvm::mdconst::extract<llvm::Constant>(node->getOperand(0));
  return llvm::cast<llvm::ConstantInt>(numbers->getAggregateElement(index))->getZExtValue();
}

inline std::optional<MapLeaf> mapLeafOf(const llvm::Instruction &instruction) {
  if (!llvm::isa<llvm::LoadInst>(instruction) || !markOf(instruction, 0))
    return std::nullopt;
  return MapLeaf{*markOf(instruction, 0), *markOf(instruction, 1)};
}

/// Of the local copy of a parameter that holds tensor maps.
inline std::optional<uint64_t> placeOfCopy(const llvm::Value &value) {
  const auto *local = llvm::dyn_cast<llvm::AllocaInst>(&value);
  return local ? markOf(*local, 0) : std::nullopt;
}

} // namespace kcheck::frontend
