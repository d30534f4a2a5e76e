#pragma once

#include "analyzer/solver/RoundSplitter.h"
#include "analyzer/solver/Sampler.h"
#include "analyzer/solver/Smt.h"
#include "analyzer/term/Prover.h"

#include <chrono>

namespace kcheck::solver {

/// In the order in which they are tried.
enum class Stage { NormalForm, Ranges, Bounds, Enumeration, Corners, Z3 };
inline constexpr size_t stageCount = 6;
const char *nameOf(Stage stage);

/// What all the queries of one launch share.
struct Resources {
  std::chrono::steady_clock::time_point deadline = std::chrono::steady_clock::time_point::max();
  /// Receives each query that goes to Z3, as SMT-LIB.
  std::function<void(const std::string &)> dump;
  /// How many thorough searches have been in vain. Each makes the next one shorter.
  unsigned longFailures = 0;
  /// If set, how many more searches may go beyond sampling. The first to fail is the last.
  std::optional<unsigned> queriesLeft;
  /// The most work that any one query may take, in the units of Z3.
  unsigned mostWork = ~0U;
  bool z3GaveUp = false;
  /// The steps of all stages, weighted so that a unit takes about a microsecond. It repeats from
  /// run to run. No search starts once it has reached the limit.
  static constexpr uint64_t unlimited = uint64_t(1) << 60;
  uint64_t work = 0, workLimit = unlimited;
  std::array<double, stageCount> seconds{};
  Smt smt;

  bool expired() const { return std::chrono::steady_clock::now() >= deadline; }
  bool exhausted() const { return work >= workLimit || expired(); }
  /// The limit that allows at most so much more.
  uint64_t limitAfter(uint64_t more) const { return std::min(workLimit, work + more); }
  void bookTerms(uint64_t count);
};

struct Decision {
  enum class Status { Proved, Counterexample, Unknown } status = Status::Unknown;
  Stage stage = Stage::Z3;
  /// Satisfies the guard and not the goal; it has been evaluated.
  Assignment point;
};

/// Decides whether a guard implies a goal, by a chain of ever dearer stages.
class Solver {
public:
  enum class Effort { Brief, Thorough };

  Solver(term::Prover &prover, Resources &resources)
      : prover(prover), resources(resources), rounds(prover) {}

  /// The stages that only prove and take microseconds. Returns the one that succeeded.
  std::optional<Stage> prove(Term guard, Term goal);
  /// The other stages.
  Decision search(Term guard, Term goal, Effort effort);
  /// Z3 alone, on the formula as it was built: a check on the other stages.
  Decision askZ3(Term guard, Term goal);

  /// A few more counterexamples from other corners, if the formula has approximations in it.
  std::vector<Assignment> otherCorners(Term guard, Term goal);
  bool isCounterexample(Term guard, Term goal, const Assignment &point);
  Assignment minimise(Term guard, Term goal, const Assignment &point);

private:
  /// Runs a stage and books its time and work. A number that outgrows Int fails the stage.
  template <typename Work>
  auto timed(Stage stage, Work work);
  bool enumerate(Term guard, Term goal, uint64_t budget);
  std::optional<Assignment> sample(Term guard, Term goal, unsigned rounds);
  Smt::Query prepare(Term guard, Term goal, bool simplifiedOnly);
  Decision check(Smt::Query query, Smt::Theory theory, unsigned budget, Term guard, Term goal);
  Decision searchThoroughly(Term guard, Term goal, const Smt::Query &query);

  term::Prover &prover;
  Resources &resources;
  term::Evaluator evaluate;
  RoundSplitter rounds;
  /// How many brief queries Z3 has given up on.
  unsigned briefFailures = 0;
};

} // namespace kcheck::solver
