#pragma once

#include "analyzer/launch/BoundLaunch.h"

namespace kcheck::launch {

/// A list of numbers as text, since their syntax depends on the type.
struct Listing {
  std::vector<std::string> items;
  /// The lengths of the lists, outermost first, if it was written nested.
  std::vector<Int> nesting;
};

/// How a tensor map cuts its view into tiles.
struct TensorMap {
  /// In elements, in the order of the shape.
  std::vector<Int> box;
  Int swizzle = 0;
};

/// What the user wrote about one parameter or variable, before its type is known.
struct ArgumentSpec {
  /// A name or a position. "#k" is the k-th pointer that no named argument gives a shape.
  std::string key;
  std::string name;
  /// A scalar's value as text, since its syntax depends on the type; "null" for a null pointer.
  std::optional<std::string> value;
  std::optional<std::vector<Expr>> shape, strides;
  std::optional<ElementType> dtype;
  std::optional<Expr> offset, bytes;
  std::optional<std::string> alias;
  std::optional<std::vector<Range>> values;
  std::optional<Listing> contents;
  std::optional<bool> sorted;
  /// The buffers and nulls whose addresses it holds. Their keys are empty.
  std::vector<ArgumentSpec> pointers;
  std::optional<Role> role;
  std::optional<TensorMap> tensorMap;

  bool hasSize() const { return shape || bytes || alias || !pointers.empty(); }
  bool describesBuffer() const {
    return hasSize() || strides || dtype || offset || values || contents || sorted || role ||
           tensorMap;
  }
};

/// A launch as a manifest or the command line states it. Paths are seen from the working directory.
struct Launch {
  std::string source;
  /// As normalizeCompilerFlags leaves them.
  std::vector<std::string> flags;
  /// The architectures that are named, between commas; empty if there is none.
  std::string arch;
  std::string kernel;
  /// A host function, in place of the kernel and its geometry. The arguments are then its own.
  std::string call;
  std::vector<std::string> checks;
  std::vector<Dim> dims;
  std::vector<Expr> assumptions;
  std::optional<Extent> grid, block, cluster;
  /// Whether it may yet be given any cluster, as a node of a graph may.
  bool mayGetCluster = false;
  Expr sharedBytes;
  std::vector<ArgumentSpec> arguments;
  /// Each has `values`, `contents`, or neither if it may hold anything.
  std::vector<ArgumentSpec> variables;
};

/// Takes kcheck's, NumPy's, PyTorch's and Triton's names in any case. Throws InputError.
ElementType parseDtype(std::string_view text);

/// Reads "input", "output" and "scratch". Throws InputError.
Role parseRole(std::string_view text);
const char *nameOf(Role role);

/// Reads "2,3", "[2, 3]", "(2, 3)" and "2x3". Throws InputError.
std::vector<Expr> parseList(std::string_view text);
/// Reads "300,[N, 2],null": a size, a shape or null for each pointer. Throws InputError.
std::vector<ArgumentSpec> parsePointers(std::string_view text);
/// Reads "LO..HI" and "V". Throws InputError.
Range parseRange(std::string_view text);
/// Reads ranges separated by commas. Throws InputError.
std::vector<Range> parseRanges(std::string_view text);
/// Pads one to three sizes with ones. Throws InputError.
Extent toExtent(std::vector<Expr> sizes);

} // namespace kcheck::launch
