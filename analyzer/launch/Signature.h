#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace kcheck::launch {

struct ElementType {
  enum class Kind { Bool, Signed, Unsigned, Float, Aggregate };

  Kind kind = Kind::Aggregate;
  uint64_t bytes = 1;
  /// A dtype such as "f32", or the C++ name of an aggregate such as "float4".
  std::string name;

  bool operator==(const ElementType &) const = default;
};

/// A scalar or pointer that a launch can give a value: a kernel parameter, or one leaf of a struct
/// that is passed by value.
struct Parameter {
  enum class Kind { Integer, Float, Pointer };
  /// LLVM IR does not say whether an integer is signed.
  enum class Sign { Signed, Unsigned, Unknown };

  /// "x", "T0.data", "T0.size[1]". A parameter without a name is called by its position: "0".
  std::string name;
  /// Which of the kernel's parameters it is, or lies in, and where.
  unsigned position = 0;
  uint64_t byteOffset = 0;
  Kind kind = Kind::Integer;
  /// 1 for bool.
  unsigned bits = 32;
  Sign sign = Sign::Unknown;
  /// Absent for void pointers and in LLVM IR.
  std::optional<ElementType> pointee;
  /// The address or a field of a tensor map: see TensorMap.h.
  bool isInTensorMap = false;
  /// Of a pointer to pointers: what those point at.
  std::optional<ElementType> innerPointee;

  bool operator==(const Parameter &) const = default;
};

/// A `__constant__` or `__device__` variable that the host can set, or one field of it.
struct Variable {
  /// "taps", "ns::params.width". A field of an array of structs has no subscript: "offsets.x".
  std::string name;
  std::string symbol;
  ElementType element;
  uint64_t byteOffset = 0;
  /// The extent of each array around it, outermost first, with the bytes from one item to the next.
  std::vector<std::pair<uint64_t, uint64_t>> axes;
  bool isField = false;
  /// Whether it has an initialiser that nothing in the source may overwrite. Never set for a field.
  bool keepsInitializer = false;

  bool operator==(const Variable &) const = default;
};

/// What a kernel asks of its launch.
struct Signature {
  std::vector<Parameter> parameters;
  /// Those of the whole file.
  std::vector<Variable> variables;
  /// The size in bytes of each of the kernel's own parameters, by position.
  std::vector<uint64_t> parameterBytes;
  /// From __launch_bounds__ or maxntid.
  std::optional<uint64_t> maxThreads;
  /// From reqntid.
  std::optional<std::array<uint64_t, 3>> requiredBlock;
  /// From __cluster_dims__, which may also leave the size to the launch.
  std::optional<std::array<uint64_t, 3>> requiredCluster;
  bool needsCluster = false;
  /// From __launch_bounds__ or maxclusterrank.
  std::optional<uint64_t> maxClusterBlocks;
  /// From __block_size__: the grid that it is launched with counts clusters.
  bool gridCountsClusters = false;

  bool operator==(const Signature &) const = default;
};

} // namespace kcheck::launch
