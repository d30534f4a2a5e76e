#pragma once

#include "analyzer/model/KernelModel.h"

#include <functional>
#include <span>

namespace kcheck::checks {

using term::Interval;
using term::Term;

/// What a counterexample showed, for wording it.
struct Example {
  /// A term's value under the witness; nothing if the replay found the fault somewhere else.
  std::function<std::optional<Int>(Term)> valueOf;
  /// For an access; offsets count from the start of the storage.
  Int byteOffset = 0, accessBytes = 0, objectBytes = 0, pointerOffset = 0;
  /// For a race or a divergent barrier: where the replay saw the two threads.
  const llvm::Instruction *site = nullptr, *otherSite = nullptr;
};

/// Something that must hold: `point.guard` and `narrower` imply `goal`.
struct Obligation {
  /// What it takes to call a counterexample a fault.
  enum class Evidence {
    /// Nothing will do: it stays unknown.
    None,
    /// Evaluating the launch. The obligation is about no thread, and the launch may be illegal.
    Launch,
    // A replay that shows this at the site.
    OutOfBounds,
    Misaligned,
    Overflow,
    DivisionByZero,
    Trap,
    BarrierDivergence,
    Race,
  };

  Evidence evidence = Evidence::None;
  model::Point point;
  Term goal;
  /// Completes "cannot prove that"; for Evidence::None, the whole message.
  std::string claim;
  /// The one-line message of a confirmed fault.
  std::function<std::string(const Example &)> describe;

  /// The object, and the access, that it concerns.
  std::optional<unsigned> object;
  const model::Access *access = nullptr;
  /// Optional: a further hypothesis that most proofs do without.
  Term narrower;
  /// Optional: a stronger goal that is easier to prove.
  Term sufficient;
  /// What the user can do if it stays unknown.
  std::string hint;
  /// For a race between blocks: the other thread's.
  std::optional<std::array<Term, 3>> otherBlock;
};

struct Obligations {
  std::vector<Obligation> open;
  /// How many more folded to true as they were built.
  unsigned plainlyTrue = 0;
  /// What a proof of them rests on.
  std::vector<std::string> assumptions;
};

/// The file checks/Name.cpp defines one, called `checkName`, and the build lists it.
struct Check {
  const char *name;
  const char *summary;
  /// For --explain: an example, and how to mend a finding.
  const char *advice;
  void (*collect)(model::KernelModel &model, Obligations &obligations);
  bool onByDefault = false;
  /// Whether it needs ModelOptions::followStores.
  bool followsStores = false;
  /// Checks run in this order, and the witnesses of earlier ones are tried on later ones.
  unsigned rank = 100;
};

std::span<const Check> allChecks();
/// Applies names to add, and names with a leading '-' to drop, to the defaults. Throws InputError.
std::vector<const Check *> selectChecks(const std::vector<std::string> &changes);

/// What the model leaves out. It counts whichever checks are on.
void collectGaps(model::KernelModel &model, Obligations &obligations);

/// An obligation on the launch itself, which holds also if the grid is empty.
Obligation launchObligation(model::KernelModel &model, Term goal, std::string claim,
                            std::function<std::string(const Example &)> describe);
/// "read of 'x'".
std::string nameAccess(const model::KernelModel &model, const model::Access &access);
/// The value as text, or "?".
std::string show(const Example &example, Term term);

} // namespace kcheck::checks
