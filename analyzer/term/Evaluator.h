#pragma once

#include "analyzer/term/Term.h"

#include <llvm/ADT/DenseMap.h>

#include <vector>

namespace kcheck::term {

/// Values of variables and loads. A leaf that is left out has the value of its range nearest zero.
struct Assignment : llvm::SmallDenseMap<Term, Int, 8> {
  Assignment() : SmallDenseMap(0) {}
};

/// Computes terms at a point, cheaply enough to try many points. Truth is 0 or 1.
class Evaluator {
public:
  /// Forgets the earlier point.
  void reset(const Assignment &point);
  void set(Term leaf, Int value);
  const Assignment &point() const { return leaves; }

  /// Throws IntOverflow.
  Int operator()(Term term);
  /// False also if a number grows too large to tell.
  bool holds(Term condition);
  /// How many nodes it has computed: a measure of work that repeats from run to run.
  uint64_t work() const { return computed; }

private:
  Int compute(Term term);

  struct Slot {
    Int value = 0;
    uint64_t epoch = 0;
  };
  Assignment leaves;
  /// By node id.
  std::vector<Slot> slots;
  uint64_t epoch = 1, computed = 0;
};

} // namespace kcheck::term
