#include "driver/run/SeenLaunch.h"

#include <algorithm>
#include <bit>
#include <cstdio>

namespace kcheck::run {
namespace {

using launch::Expr;
using launch::Parameter;
using shim::LeafValue;

launch::Extent extentOf(const std::array<uint32_t, 3> &sizes) {
  return {Expr::of(sizes[0]), Expr::of(sizes[1]), Expr::of(sizes[2])};
}

std::optional<std::string> spell(const Parameter &parameter, uint64_t bits) {
  if (parameter.bits > 64 || (parameter.kind == Parameter::Kind::Float && parameter.bits < 32))
    return std::nullopt;
  if (parameter.kind == Parameter::Kind::Float) {
    std::array<char, 32> text{};
    std::snprintf(text.data(), text.size(), "%.17g",
                  parameter.bits == 64 ? std::bit_cast<double>(bits)
                                       : std::bit_cast<float>(static_cast<uint32_t>(bits)));
    return text.data();
  }
  const Int span = pow2(parameter.bits), value = bits % span;
  const bool isSigned = parameter.sign != Parameter::Sign::Unsigned && parameter.bits > 1;
  return toString(isSigned && value >= span / 2 ? value - span : value);
}

/// Null unless it has no bytes.
const char *danglingTarget(LeafValue::Kind kind) {
  switch (kind) {
  case LeafValue::Freed: return "memory that has been freed";
  case LeafValue::Host: return "host memory that is not pinned, which this device cannot reach";
  case LeafValue::Unmapped: return "a reserved range that is not mapped";
  case LeafValue::Undescribed:
  case LeafValue::Scalar:
  case LeafValue::Null:
  case LeafValue::Buffer:
  case LeafValue::Part: break;
  }
  return nullptr;
}

void describeMap(const shim::MapLayout &layout, launch::ArgumentSpec &argument) {
  argument.shape.emplace();
  argument.strides.emplace();
  argument.tensorMap = {.swizzle = layout.swizzleBytes};
  for (unsigned axis = layout.rank; axis-- > 0;) {
    argument.shape->push_back(Expr::of(layout.extents[axis]));
    argument.strides->push_back(Expr::of(layout.strideBytes[axis] / layout.elementBytes));
    argument.tensorMap->box.push_back(layout.box[axis]);
  }
}

} // namespace

shim::Leaf::Kind leafKindOf(const Parameter &parameter) {
  if (parameter.kind != Parameter::Kind::Pointer)
    return shim::Leaf::Scalar;
  return parameter.isInTensorMap ? shim::Leaf::TensorMap : shim::Leaf::Pointer;
}

SeenLaunch::SeenLaunch(std::string_view bytes, std::span<const Parameter> leaves)
    : values(leaves.size()) {
  const auto take = [&](auto &plain) {
    if (bytes.copy(reinterpret_cast<char *>(&plain), sizeof plain) != sizeof plain)
      throw std::runtime_error("a launch does not fit its kernel");
    bytes.remove_prefix(sizeof plain);
  };
  take(geometry);
  std::ranges::for_each(values, take);
  for (size_t i = 0; i < leaves.size(); ++i)
    if (leafKindOf(leaves[i]) == shim::Leaf::TensorMap)
      take(layouts[i]);
}

replay::gpu::FixedLaunch SeenLaunch::fixed(const launch::Signature &signature) const {
  replay::gpu::FixedLaunch known{{geometry.grid[0], geometry.grid[1], geometry.grid[2]}};
  for (unsigned i = 0; i < values.size(); ++i) {
    const LeafValue &value = values[i];
    const unsigned bits = signature.parameters[i].bits;
    if (value.kind == LeafValue::Scalar && bits >= 8 && bits <= 64)
      known.integers[i] = value.value;
    else if (value.kind == LeafValue::Buffer)
      known.pointers[i] = {value.value, value.storageBytes,
                           static_cast<uint8_t>(value.skew + value.value)};
  }
  return known;
}

bool SeenLaunch::isSkewed() const {
  return std::ranges::any_of(values, [](const LeafValue &value) { return value.skew != 0; });
}

SeenLaunch SeenLaunch::withEnd(uint32_t leaf, uint64_t bytes) const {
  SeenLaunch other = *this;
  std::optional<uint32_t> heir;
  for (uint32_t i = leaf + 1; i < values.size(); ++i)
    if (values[i].kind >= LeafValue::Buffer && values[i].owner == leaf)
      other.values[i].owner = *(heir = heir.value_or(i));
  other.values.at(leaf) = {LeafValue::Buffer, static_cast<uint8_t>(values[leaf].skew - bytes), leaf,
                           bytes, bytes};
  return other;
}

std::string SeenLaunch::unboundedPointer(const launch::Signature &signature) const {
  for (size_t i = 0; i < values.size(); ++i)
    if (signature.parameters[i].kind == Parameter::Kind::Pointer &&
        (values[i].kind == LeafValue::Undescribed || values[i].kind == LeafValue::Part))
      return signature.parameters[i].name;
  return "";
}

LeafValue::Kind SeenLaunch::kindOf(const launch::Signature &signature,
                                   const std::string &name) const {
  const auto found = std::ranges::find(signature.parameters, name, &Parameter::name);
  return found == signature.parameters.end() ? LeafValue::Undescribed
                                             : values[found - signature.parameters.begin()].kind;
}

void SeenLaunch::explainDangling(const launch::Signature &signature,
                                 report::LaunchReport &report) const {
  for (report::Finding &finding : report.findings) {
    const char *target = danglingTarget(kindOf(signature, finding.buffer));
    if (!target || finding.status != report::Verdict::Refuted)
      continue;
    finding.message = "access through '" + finding.buffer + "', which points to " + target;
    finding.causes.clear();
    if (finding.witness)
      finding.witness = {.block = finding.witness->block, .thread = finding.witness->thread};
  }
}

launch::Launch SeenLaunch::describe(const launch::Signature &signature, Keep keep) const {
  launch::Launch launch{.grid = extentOf(geometry.grid),
                        .block = extentOf(geometry.block),
                        .mayGetCluster = geometry.clusterIsOpen != 0,
                        .sharedBytes = Expr::of(geometry.sharedBytes)};
  if (geometry.cluster[0] != 0)
    launch.cluster = extentOf(geometry.cluster);
  for (size_t i = 0; i < values.size(); ++i) {
    const Parameter &parameter = signature.parameters[i];
    const LeafValue &value = values[i];
    launch::ArgumentSpec argument{.key = parameter.name};
    if (value.kind == LeafValue::Scalar) {
      argument.value = spell(parameter, value.value);
    } else if (value.kind == LeafValue::Null) {
      argument.value = "null";
    } else if (value.kind != LeafValue::Undescribed) {
      const uint64_t padding = keep == Keep::Alignment ? value.skew : 0;
      const uint64_t offset = value.value + padding;
      if (const auto layout = layouts.find(i); layout != layouts.end()) {
        argument.dtype = launch::parseDtype("u" + std::to_string(8 * layout->second.elementBytes));
        describeMap(layout->second, argument);
      } else if (!parameter.pointee || offset % parameter.pointee->bytes != 0) {
        argument.dtype = launch::parseDtype("u8");
      }
      if (offset != 0)
        argument.offset =
            Expr::of(offset / (argument.dtype ? argument.dtype : parameter.pointee)->bytes);
      if (value.owner == i)
        argument.bytes = Expr::of(value.storageBytes + padding);
      else
        argument.alias = signature.parameters.at(value.owner).name;
    }
    if (argument.value || argument.hasSize())
      launch.arguments.push_back(std::move(argument));
  }
  return launch;
}

} // namespace kcheck::run
