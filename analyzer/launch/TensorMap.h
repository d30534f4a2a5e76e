#pragma once

#include "analyzer/launch/Launch.h"

/// A tensor map is 128 opaque bytes, so kcheck gives it a layout of its own: the tensor's address,
/// and integers that the launch determines. The parameter is then a struct like any other, and the
/// prover and the replays read its fields as they read those.
namespace kcheck::launch::tensor_map {

inline constexpr uint64_t bytes = 128, alignment = 64;
inline constexpr unsigned highestRank = 5;

/// Byte offsets. Axis 0 is the innermost, and strides count bytes.
inline constexpr uint64_t addressAt = 0;
constexpr uint64_t extentAt(unsigned axis) { return 8 + 8 * uint64_t(axis); }
constexpr uint64_t strideAt(unsigned axis) { return 48 + 8 * uint64_t(axis); }
/// These have 32 bits. The rank is 0 if the launch does not describe the map.
constexpr uint64_t boxAt(unsigned axis) { return 88 + 4 * uint64_t(axis); }
inline constexpr uint64_t rankAt = 108, swizzleAt = 112;

/// The map's address, under the map's name and at its offset, and then its fields.
std::vector<Parameter> leavesOf(const Parameter &map);

/// Gives values to the fields that follow the address at `index`, once its buffer is bound. Throws
/// InputError for a map that the driver would refuse to encode.
void bindFields(const Signature &signature, unsigned index, const std::optional<TensorMap> &stated,
                BoundLaunch &launch);

} // namespace kcheck::launch::tensor_map
