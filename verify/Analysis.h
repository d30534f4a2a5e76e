#pragma once

#include "analyzer/model/LoweredKernel.h"
#include "analyzer/solver/Solver.h"
#include "checks/Check.h"
#include "replay/Replay.h"
#include "verify/Verify.h"

namespace kcheck::model {
class WholeBlock;
} // namespace kcheck::model

namespace kcheck::verify {

using term::Assignment;
using term::Term;

/// What all analyses of one launch share.
struct Session {
  CompiledKernel &compiled;
  const model::LoweredKernel &kernel;
  const Options &options;
  std::vector<const checks::Check *> checks;
  solver::Resources resources;
  /// Whether its checks are only searched: briefly, and for faults that need no particular data.
  bool searches = false;
  double modelSeconds = 0, replaySeconds = 0;
  /// With Options::crossCheck: the cheap proofs that Z3 repeated, and those it gave up on.
  unsigned crossChecked = 0, notCrossChecked = 0;
};

/// An obligation and what became of it.
struct Item {
  const checks::Check *check = nullptr;
  checks::Obligation obligation;
  report::Verdict verdict = report::Verdict::Unknown;
  solver::Stage stage = solver::Stage::NormalForm;
  /// In the model, whether or not it was confirmed.
  std::optional<Assignment> counterexample;
  /// The run that showed the fault, and the fault.
  std::optional<replay::Scenario> scenario;
  std::optional<replay::Fault> fault;
  /// Or else the fault that Obligation::demonstrate proved.
  std::optional<checks::Fault> demonstrated;
  /// Why a replay did not finish.
  std::string replayStopped;
  /// With Options::quick: it was left open because it depends on what the launch does not fix.
  bool needsInputs = false;

  /// Whether it takes a replay that shows this kind of fault to refute it.
  bool isAbout(effects::FaultKind kind) const {
    return obligation.evidence == checks::Obligation::Evidence::Replay && check->kind == kind;
  }
  Term guard() const {
    return obligation.narrower ? both(obligation.point.guard, obligation.narrower)
                               : obligation.point.guard;
  }
};

/// The obligations of one launch under one model.
class Analysis {
public:
  /// Throws InputError.
  Analysis(Session &session, launch::BoundLaunch launch, const model::ModelOptions &options = {});

  /// Of other checks, on the model that `finished` no longer needs to itself.
  Analysis(Session &session, const Analysis &finished);

  /// Throws InputError if no dims satisfy the launch, or if its expressions can divide by zero.
  void validateLaunch();
  /// Whether some dims satisfy the launch.
  bool isSatisfiable();
  /// Stops at the first obligation that it cannot prove, and replays nothing.
  bool provesAll(solver::Solver::Effort effort = solver::Solver::Effort::Brief);
  void decideAll();
  /// For a session that searches. The first gives up after a few failures, and the second tries to
  /// refute those.
  bool provesAllCheaply();
  bool findsCertainFault();
  /// Looks for a fault at the smallest dims of an unconfirmed counterexample. Loops over those
  /// dims are then short enough to unroll, which makes the values they carry exact.
  void searchSmallLaunch();

  /// Whether it is proved that no thread gets to any access.
  bool reachesNoAccess();

  size_t count(report::Verdict verdict) const;

  Session &session;
  const launch::BoundLaunch launch;
  const std::shared_ptr<model::KernelModel> model;
  std::vector<Item> items;
  unsigned plainlyTrue = 0;
  /// Whether provesAll() ended on a counterexample that rests on no approximation.
  bool failedExactly = false;
  std::vector<std::string> assumptions;

  solver::Solver &solverFor(const Item &item);
  /// Where its faults are replayed. Only the CPU follows a table of pointers.
  Device deviceFor(const Item &item) const {
    return item.check->kind && showsOnGpu(*item.check->kind) && !session.searches &&
                   launch.arguments.size() == model->launch.scalars.size()
               ? session.options.device()
               : Device::Cpu;
  }

private:
  void collect(size_t firstGap);
  bool proveCheaply(Item &item);
  void crossCheck(const Item &item, Term guard, Term goal);
  void decideQuickly(const std::vector<Item *> &open);

  // EachThread.cpp
  /// Null unless the item depends on a value that can be followed to another thread.
  model::WholeBlock *blockFor(const Item &item);
  bool provesInEachThread(Item &item);
  /// In the thread at which that proof failed.
  bool refutesInThread(Item &item);

  // Confirmation.cpp
  void decide(Item &item, solver::Solver::Effort effort);
  /// Returns whether the counterexample is a fault.
  bool confirm(Item &item, const Assignment &point);
  bool replayConfirms(Item &item, const Assignment &point);
  bool demonstrate(Item &item, const Assignment &point);
  bool replayShows(Item &item, const replay::Scenario &scenario);
  void adoptOtherFaults();

  term::Prover launchProver;
  solver::Solver threadSolver, launchSolver;
  /// By summarised iteration.
  std::map<unsigned, std::shared_ptr<model::WholeBlock>> blocks;
  std::map<const Item *, unsigned> failingThreads;
  /// Confirmed witnesses. One often fits many sites.
  std::vector<Assignment> witnesses;
  std::vector<std::pair<replay::Scenario, replay::Outcome>> runs;
};

/// The better of the analyses with loops summarised and with short loops unrolled.
std::unique_ptr<Analysis> analyse(Session &session, const launch::BoundLaunch &launch);
/// Whether either of them proves everything. A launch that is not valid proves nothing.
bool isProved(Session &session, const launch::BoundLaunch &launch,
              solver::Solver::Effort effort = solver::Solver::Effort::Brief);

/// What a term depends on that differs between threads, or between a thread's rounds.
term::Terms varyingLeaves(Term term, bool withinLoads = true);

/// What makes the places of two items the same for a reader: check, location and buffer.
using SiteKey =
    std::tuple<const checks::Check *, SourceLocation, std::optional<unsigned>, std::string>;
SiteKey siteOf(const Item &item);
/// Tells apart the operations at one such place: a macro's, or a function's at each of its calls.
using OperationKey = std::tuple<SiteKey, const void *, unsigned>;
OperationKey operationOf(const Item &item);
/// The gravest item of each operation that is not proved, the refuted ones first.
std::vector<const Item *> failedOperations(const Analysis &analysis);

} // namespace kcheck::verify
