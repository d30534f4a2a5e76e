#pragma once

#include "analyzer/model/KernelModel.h"

#include <map>

namespace kcheck::model {

class SecondThread;

/// Orders accesses across the rounds of a loop, as a pipeline of asynchronous copies needs.
///
/// It counts, as terms in the rounds' numbers, the commits and barriers that a thread surely
/// executes between two moments. A copy is over at a wait that allows fewer pending groups than
/// were committed since. Another thread knows that after a barrier, if all threads make that wait.
/// Each count is a lower bound, and all of them take for granted that no barrier diverges.
class Timeline {
public:
  explicit Timeline(KernelModel &model) : model(model) {}

  /// Holds whenever the model's thread may be at `a` while `other` is at `b`, where a copy lasts
  /// until it is waited for. `other` shares no iteration with the model's thread, or is that
  /// thread.
  Term mayOverlap(const Access &a, const Access &b, SecondThread &other, bool isSameThread);

private:
  class Pair;

  /// alsoGetsTo(), remembered.
  bool implies(const Point &from, const Point &to);
  /// Whether a thread gets there in each round of the innermost loop that it completes.
  bool isInEachRound(const Point &point);

  KernelModel &model;
  std::map<std::tuple<unsigned, unsigned, const Point *>, bool> implications;
};

} // namespace kcheck::model
