#pragma once

#include <atomic>
#include <cstddef>

namespace kcheck::verify {

/// How far the check of a launch is. It may lie in memory that another process reads.
class Progress {
public:
  enum class Stage {
    Compiling,
    FollowingHost,
    Modelling,
    Proving,
    Solving,
    Replaying,
    Explaining,
    FindingMaxSafe
  };

  /// Is at a stage for as long as it lives. The last two stages hide those within them.
  class Scope {
  public:
    Scope(Progress *progress, Stage stage)
        : progress(progress && !progress->isAside() ? progress : nullptr) {
      if (this->progress)
        outer = progress->stage.exchange(stage, std::memory_order_relaxed);
    }
    Scope(const Scope &) = delete;
    ~Scope() {
      if (progress)
        progress->stage.store(outer, std::memory_order_relaxed);
    }

  private:
    Progress *progress;
    Stage outer = Stage::Compiling;
  };

  /// Counts the obligations of the analysis in hand that are decided.
  static void count(Progress *progress, size_t done, size_t total) {
    if (progress && !progress->isAside()) {
      progress->done.store(done, std::memory_order_relaxed);
      progress->total.store(total, std::memory_order_relaxed);
    }
  }

  std::atomic<Stage> stage = Stage::Compiling;
  std::atomic<size_t> done = 0, total = 0;

private:
  bool isAside() const { return stage.load(std::memory_order_relaxed) >= Stage::Explaining; }
};

} // namespace kcheck::verify
