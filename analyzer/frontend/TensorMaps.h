#pragma once

#include <llvm/ADT/StringRef.h>

#include <cstdint>
#include <optional>

namespace llvm {
class Argument;
class Instruction;
class Value;
} // namespace llvm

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
std::optional<MapLeaf> mapLeafOf(const llvm::Instruction &instruction);
void markCopy(llvm::Instruction &local, unsigned position);
/// Of the local copy of a parameter that holds tensor maps.
std::optional<uint64_t> placeOfCopy(const llvm::Value &value);

} // namespace kcheck::frontend
