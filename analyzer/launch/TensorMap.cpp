#include "analyzer/launch/TensorMap.h"

#include "analyzer/support/InputError.h"

#include <llvm/ADT/STLExtras.h>

namespace kcheck::launch::tensor_map {
namespace {

void validate(const TensorMap &map, const Buffer &view) {
  constexpr Int longestSide = 256, piece = 16;
  if (view.shape.empty() || view.shape.size() > highestRank || map.box.size() != view.shape.size())
    throw InputError("a tensor map needs a shape of 1 to 5 sizes, and a box with as many");
  if (view.strides.back() != Expr::of(1))
    throw InputError("the last stride of a tensor map must be 1");
  if (llvm::any_of(map.box, [](Int side) { return side < 1 || side > longestSide; }))
    throw InputError("each size of a tensor map's box is from 1 to 256");
  if (!llvm::is_contained({0, 32, 64, 128}, map.swizzle))
    throw InputError("a tensor map's swizzle is 0, 32, 64 or 128");
  const Int row = map.box.back() * view.element.bytes;
  if (row % piece != 0 || (map.swizzle != 0 && row > map.swizzle))
    throw InputError("a row of the tensor map's box has " + kcheck::toString(row) +
                     " bytes; that must be a multiple of 16, and no more than a swizzle's width");
}

std::map<uint64_t, Expr> fieldsOf(const TensorMap &map, const Buffer &view) {
  const unsigned rank = view.shape.size();
  std::map<uint64_t, Expr> fields{{rankAt, Expr::of(rank)}, {swizzleAt, Expr::of(map.swizzle)}};
  for (unsigned axis = 0; axis < rank; ++axis) {
    const unsigned stated = rank - 1 - axis;
    fields[extentAt(axis)] = view.shape[stated];
    fields[strideAt(axis)] =
        Expr::binary(Expr::Op::Mul, view.strides[stated], Expr::of(view.element.bytes));
    fields[boxAt(axis)] = Expr::of(map.box[stated]);
  }
  return fields;
}

} // namespace

std::vector<Parameter> leavesOf(const Parameter &map) {
  std::vector<Parameter> leaves;
  const auto add = [&](const std::string &suffix, uint64_t offset, unsigned bits) {
    leaves.push_back(
        {.name = map.name + suffix,
         .position = map.position,
         .byteOffset = map.byteOffset + offset,
         .kind = offset == addressAt ? Parameter::Kind::Pointer : Parameter::Kind::Integer,
         .bits = bits,
         .sign = Parameter::Sign::Signed,
         .isInTensorMap = true});
  };
  add("", addressAt, 64);
  add(".rank", rankAt, 32);
  add(".swizzle", swizzleAt, 32);
  for (unsigned axis = 0; axis < highestRank; ++axis) {
    const std::string subscript = "[" + std::to_string(axis) + "]";
    add(".extent" + subscript, extentAt(axis), 64);
    add(".stride" + subscript, strideAt(axis), 64);
    add(".box" + subscript, boxAt(axis), 32);
  }
  return leaves;
}

void bindFields(const Signature &signature, unsigned index, const std::optional<TensorMap> &stated,
                BoundLaunch &launch) {
  const Argument &address = launch.arguments[index];
  if (stated ? address.kind != Argument::Kind::Buffer : address.kind != Argument::Kind::Undescribed)
    throw InputError(R"(the parameter is a tensor map; give it a shape and a "tensor_map")");
  std::map<uint64_t, Expr> fields;
  if (stated) {
    validate(*stated, address.buffer);
    fields = fieldsOf(*stated, address.buffer);
  }
  const Parameter &map = signature.parameters[index];
  for (auto [parameter, argument] : llvm::zip_equal(signature.parameters, launch.arguments))
    if (const uint64_t offset = parameter.byteOffset - map.byteOffset;
        parameter.position == map.position && offset != addressAt && offset < bytes) {
      argument.kind = Argument::Kind::Integer;
      argument.integer = fields[offset];
    }
}

} // namespace kcheck::launch::tensor_map
