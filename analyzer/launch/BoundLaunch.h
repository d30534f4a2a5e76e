#pragma once

#include "analyzer/launch/Expr.h"
#include "analyzer/launch/Signature.h"

namespace kcheck::launch {

/// Both ends are inclusive.
struct Range {
  Expr min, max;
};

/// A symbolic size. Its bounds may name earlier dims; they are equal for a fixed or derived dim.
struct Dim {
  std::string name;
  Range range;
};

/// Outputs and scratch buffers start uninitialised, and each element of an output must be written.
enum class Role { Input, Output, Scratch };

struct Buffer {
  /// Bytes, if neither a dtype nor the pointee says otherwise.
  ElementType element;
  /// In elements. Both are empty where only `bytes` was given.
  std::vector<Expr> shape, strides;
  bool hasShape = false;
  /// Whether the launch stated the strides, rather than leaving them contiguous.
  bool hasStrides = false;
  /// Where the pointer stands in its storage, in elements.
  Expr offset;
  /// The argument that owns the storage: this one, unless it is an alias.
  unsigned owner = 0;
  /// The size of the owner's storage.
  Expr storageBytes;
  /// Whether that size was stated (`bytes`, or by an alias's owner), not derived from this view.
  bool hasStatedStorage = false;
  /// What each integer element holds at launch. Empty: anything.
  std::vector<Range> values;
  /// Or else every element, by its place from the start of the storage; floats as their bits.
  std::map<Int, Expr> contents;
  /// Whether no element is less than the one before it along the last axis; NaN is the greatest.
  bool isSorted = false;
  /// If so: the elements from the start of one row to that of the next, or 0 if there is one row.
  Expr rowPitch;
  /// For a table of addresses: the index in BoundLaunch::arguments of what each element points at.
  std::vector<unsigned> pointers;
  Role role = Role::Input;
};

/// What a launch says about one Variable.
struct StatedVariable {
  std::string name, symbol;
  Buffer view;
};

/// What a launch says about one Parameter, or about what one element of a table points at.
struct Argument {
  enum class Kind { Undescribed, Integer, Float, Null, Buffer };

  Kind kind = Kind::Undescribed;
  /// The key in `args` as the user wrote it, or the parameter's name.
  std::string key;
  /// What messages call it: its `name`, or the parameter's.
  std::string displayName;
  Expr integer;
  double real = 0;
  Buffer buffer;
};

using Extent = std::array<Expr, 3>;

/// A launch matched to a kernel's signature and validated. Its expressions name dims and integer
/// parameters (by Parameter::name; a dim hides a parameter), and no name depends on itself.
struct BoundLaunch {
  /// Whose limits apply; empty if the launch names none.
  std::string arch;
  std::vector<Dim> dims;
  std::vector<Expr> assumptions;
  /// Absent when the command line leaves them to be inferred. The grid counts blocks.
  std::optional<Extent> grid, block;
  /// The stated one, or else the kernel's.
  std::optional<Extent> cluster;
  bool mayGetCluster = false;
  Expr sharedBytes;
  /// One for each of Signature::parameters, in that order; then the targets of all tables.
  std::vector<Argument> arguments;
  std::vector<StatedVariable> variables;
  /// The symbols of the variables that are taken to hold their initialisers.
  std::vector<std::string> initialized;
};

} // namespace kcheck::launch
