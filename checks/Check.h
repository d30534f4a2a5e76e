#pragma once

#include "analyzer/effects/FaultKind.h"
#include "analyzer/model/KernelModel.h"

#include <functional>
#include <span>

namespace kcheck::checks {

using term::Interval;
using term::Term;

using effects::FaultKind;

/// What a thread did wrong, for wording it. It is the same whether the prover led to it or not.
struct Fault {
  /// In the lowered kernel. A race and a divergent barrier have two.
  const llvm::Instruction *site = nullptr, *otherSite = nullptr;
  /// Which of effects::accessesOf(*site).
  unsigned access = 0;
  /// The object of an access; a literal null pointer has no name.
  std::string name;
  /// An alloca or a global, unless it is a buffer.
  const llvm::Value *variable = nullptr;
  bool isNull = false;
  /// Offsets count from the start of the storage.
  Int byteOffset = 0, accessBytes = 0, objectBytes = 0, pointerOffset = 0, elementBytes = 1;
  std::vector<Int> shape, strides;
  /// frontend::Placement::offset, or 0.
  uint64_t placedAt = 0;
  /// That of Obligation::subject, where it is known.
  std::optional<Int> value;
  effects::FaultDetail detail;

  /// The element that a byte of the storage lies in, counted from the pointer.
  Int indexAt(Int byte) const { return floorDiv(byte - pointerOffset, elementBytes); }
};

/// The values of terms under a counterexample to an obligation on the launch.
using Example = std::function<Int(Term)>;

/// Whether a guard is proved to imply a goal.
using Proves = llvm::function_ref<bool(Term guard, Term goal)>;

/// Something that must hold: `point.guard` and `narrower` imply `goal`.
struct Obligation {
  /// What it takes to call a counterexample a fault.
  enum class Evidence {
    /// Nothing will do: it stays unknown.
    None,
    /// Evaluating the launch. The obligation is about no thread, and the launch may be illegal.
    Launch,
    /// A replay that shows the check's kind of fault at the site.
    Replay,
  };

  Evidence evidence = Evidence::None;
  model::Point point;
  Term goal;
  /// Completes "cannot prove that"; for Evidence::None, the whole message.
  std::string claim;
  /// For Evidence::Launch: the one-line message of a fault.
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
  /// Optional: a value that the message of a fault may show.
  Term subject;
  /// Required for Evidence::None.
  Reason reason;
  /// Optional, where a replay may be too large: proves that the example's launch has the fault.
  std::function<std::optional<Fault>(const Example &, Proves)> demonstrate;
};

struct Obligations {
  /// Given to the check: whether it is only searched, so that it should give up early.
  bool isSearch = false;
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
  /// What a replay calls the faults that it rules out, and their one-line message. A check of the
  /// launch alone has neither.
  std::optional<FaultKind> kind;
  std::string (*describe)(const Fault &fault) = nullptr;
  bool onByDefault = false;
  /// Whether it is tried under a small budget unless the launch names it. Either way it runs apart
  /// from the other checks, and cannot change their results.
  bool isSearched = false;
  /// The check whose name its findings bear, if it is a part of that one.
  const Check *partOf = nullptr;
  /// Whether it gains from ModelOptions::followStores.
  bool followsStores = false;
  /// Checks run in this order, and the witnesses of earlier ones are tried on later ones.
  unsigned rank = 100;

  const char *reportedName() const { return partOf ? partOf->reportedName() : name; }
};

std::span<const Check> allChecks();
/// Throws InputError.
const Check &checkNamed(const std::string &name);
const Check &checkFor(FaultKind kind);
/// Applies names to add, and names with a leading '-' to drop, to the defaults. Throws InputError.
std::vector<const Check *> selectChecks(const std::vector<std::string> &changes);

/// The searched checks that these changes neither add nor drop.
std::vector<const Check *> searchedChecks(const std::vector<std::string> &changes);

/// What the model leaves out. It counts whichever checks are on.
void collectGaps(model::KernelModel &model, Obligations &obligations);

/// The hazards of a kind that fails where its value is zero.
void collectNonZero(model::KernelModel &model, model::Hazard::Kind kind, Obligations &obligations,
                    llvm::function_ref<std::string(const llvm::Instruction &)> claim);

/// What instructions ask of their operands, as far as a failure is of that kind; and its wording.
void collectRequirements(model::KernelModel &model, FaultKind kind, Obligations &obligations);
std::string describeRequirement(const Fault &fault);

/// An obligation on the launch itself, which holds also if the grid is empty.
Obligation launchObligation(model::KernelModel &model, Term goal, std::string claim,
                            std::function<std::string(const Example &)> describe);
/// "read of 'x'".
std::string nameAccess(const model::KernelModel &model, const model::Access &access);
std::string nameAccess(const Fault &fault);
std::string show(const Example &example, Term term);

/// "[4, 32]".
std::string show(llvm::ArrayRef<Int> numbers);

/// "index 3", or "indices 4..7".
std::string nameIndices(const Fault &fault);

} // namespace kcheck::checks
