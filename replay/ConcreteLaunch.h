#pragma once

#include "replay/Replay.h"

#include <functional>

namespace kcheck::replay {

/// One parameter, with every size worked out.
struct ConcreteArgument {
  launch::Argument::Kind kind = launch::Argument::Kind::Undescribed;
  /// Of a scalar.
  uint64_t bits = 0;

  unsigned owner = 0;
  launch::ElementType element;
  std::vector<Int> shape, strides;
  Int storageBytes = 0;
  /// In bytes from the start of the storage: the pointer, and the span of the view.
  Int offset = 0, viewBegin = 0, viewEnd = 0;
  /// What each element holds, if the launch says.
  std::optional<Int> fill;
  /// Spans of bytes whose elements hold something else, to keep a sorted view in order. Ascending.
  struct Run {
    Int begin, end, value;
  };
  std::vector<Run> runs;
  /// launch::Buffer::pointers.
  std::vector<unsigned> pointers;
  launch::Role role = launch::Role::Input;
  /// Whether it has a view, and that may leave out some of the storage.
  bool isPartial = false;
  /// Whether the launch leaves its elements no choice.
  bool isFixed = false;

  /// Whether all these bytes of the storage are in elements of the view.
  bool holds(Int byteOffset, Int bytes) const;
};

/// A launch under a scenario.
struct ConcreteLaunch {
  /// Throws InputError if a size cannot be evaluated or no GPU could start such a block.
  ConcreteLaunch(const launch::Signature &signature, const launch::BoundLaunch &launch,
                 const Scenario &scenario);

  uint64_t threadsPerBlock() const { return block[0] * block[1] * block[2]; }
  bool isEmpty() const { return grid[0] == 0 || grid[1] == 0 || grid[2] == 0; }

  Index3 grid{}, block{};
  std::optional<Index3> cluster;
  uint64_t sharedBytes = 0, sharedUnitBytes = 1;
  /// The kernel's parameters, then the targets of tables.
  std::vector<ConcreteArgument> arguments;
  size_t parameterCount = 0;
  /// To be written in this order over the fills: the scenario's, then what the launch states.
  std::vector<Contents> contents;
};

/// The scenario with each dim that it lacks set `distance` from the least or greatest end of its
/// range, if that satisfies the launch's assumptions.
std::optional<Scenario> withDims(const launch::Signature &signature,
                                 const launch::BoundLaunch &launch, Scenario scenario,
                                 bool fromGreatest, const std::function<Int()> &distance);

} // namespace kcheck::replay
