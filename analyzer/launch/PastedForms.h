#pragma once

#include "analyzer/launch/Launch.h"

/// Pieces of a launch as they stand in CUDA, Python or a compiler's dump. All throw InputError.
namespace kcheck::launch {

/// Splits at the commas outside brackets. A final comma is allowed, as in Python's `(3,)`.
std::vector<std::string_view> splitList(std::string_view text);
/// The list inside `dim3 grid(2, 3);`, `torch.Size([2, 3])`, `{2, 3}` or `lambda meta: (2, 3)`.
std::string unwrapList(std::string_view text);

/// Reads a list of sizes, or a shape with its type: XLA's `f32[4,8]{0,1}`, Inductor's
/// `f32[4, 8][1, 4]cuda:0` or MLIR's `tensor<4x8xf32>`. A dtype or strides that `spec` has must
/// agree.
void takeShape(std::string_view text, ArgumentSpec &spec);

/// What one manifest's launch, or the command line, says of the geometry.
struct StatedGeometry {
  std::optional<Extent> grid, block;
  std::optional<Expr> sharedBytes;

  /// Reads the grid or the block, or `<<<...>>>` for both. No part may be stated in two ways.
  void take(std::optional<Extent> StatedGeometry::*part, std::string_view text);
  void take(std::optional<Extent> StatedGeometry::*part, const Extent &sizes);
  void applyTo(Launch &launch) const;
};

} // namespace kcheck::launch
