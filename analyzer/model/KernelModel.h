#pragma once

#include "analyzer/effects/Effects.h"
#include "analyzer/model/Objects.h"
#include "analyzer/support/Reason.h"
#include "analyzer/term/Prover.h"

#include <llvm/ADT/DenseSet.h>

#include <set>

namespace llvm {
class BasicBlock;
class Loop;
class Use;
} // namespace llvm

namespace kcheck::model {

class LoweredKernel;
struct Handovers;

/// Where, and when, a thread does something.
struct Point {
  const llvm::Instruction *site = nullptr;
  /// Holds whenever a thread gets there.
  Term guard;
  /// The innermost loop iteration around it: an index into KernelModel::iterations, or 0.
  unsigned iteration = 0;
  /// The guard without what only says how a loop has ended or that no assertion has failed: a
  /// thread for which it holds gets there, unless it fails or hangs.
  Term reach;
};

struct Access {
  Point point;
  /// Which of effects::accessesOf(site).
  unsigned index = 0;
  effects::AccessKind kind = effects::AccessKind::Read;
  bool asynchronous = false;
  unsigned object = 0;
  /// From the start of the storage, modulo 2^addressBits.
  Term offset;
  unsigned addressBits = 64;
  Term bytes;
  uint64_t alignment = 1;
  /// The scalars that a plain store writes, if they are followed.
  Terms stored;
  effects::Atomicity atomicity = effects::Atomicity::None;
  /// How many of KernelModel::barriers come before it.
  size_t barriersBefore = 0;
};

/// A `__syncwarp`, or a call of effects::CallKind::Ordering.
struct Ordering {
  Point point;
  /// How many of KernelModel::accesses and KernelModel::barriers come before it.
  size_t accessesBefore = 0, barriersBefore = 0;
  /// Only of a `__syncwarp`.
  Term mask;
};

/// One way out of a branch or switch that guards something.
struct Branch {
  Point point;
  Term condition;
};

/// What an instruction asks of its operands: see effects::requirementOf(point.site).
struct Requirement {
  Point point;
  Term condition, operand;
};

/// An exchange, or an instruction that a whole warp or warpgroup must execute.
struct WarpMeeting {
  Point point;
  /// How many of KernelModel::branches come before it.
  size_t branchesBefore = 0;
  unsigned threads = launch::warpSize;
  /// Only of an exchange.
  Term mask;
  /// The values of effects::Convergence::same.
  Cells same;
};

/// The exchange that an approximation is the result of. `__activemask()` is a match of no value.
struct ExchangeResult {
  Point point;
  size_t branchesBefore = 0;
  effects::Combination combination = effects::Combination::None;
  Term mask, value, lane;
};

/// Arithmetic that may go wrong and may feed an address or a guard.
struct Hazard {
  enum class Kind { Overflow, DivisionByZero, BrokenFlag };

  Kind kind = Kind::Overflow;
  Point point;
  /// Holds whenever the result goes on to decide an access.
  Term used;
  /// The exact result and what it must fit in; the divisor; or 1 if the flags hold, else 0.
  Term value;
  unsigned bits = 32;
  unsigned node = 0;
};

/// Something that the model does not cover. The kernel is proved only if no thread gets there.
struct Gap {
  Point point;
  Reason reason;
  std::string message, hint;
};

/// One iteration of a loop: any, or one of those of a loop that was unrolled completely.
struct Iteration {
  unsigned parent = 0;
  std::vector<std::pair<std::string, Term>> counters;
  /// How many iterations went before.
  Term count;
  /// Holds in the first iteration, whose values are exact. Null if all iterations are exact.
  Term isFirst;
  const llvm::Loop *loop = nullptr;
  /// Of a summarised loop: what was proved to hold at its header, and the guard of its back edge.
  Term invariant, repeats;
  /// Its integers: each one's width, and its word at the header and on the back edge.
  struct Carried {
    unsigned width;
    Term current, next;
  };
  std::vector<Carried> carried;
};

/// Where a variable of role Approximation comes from.
struct Approximation {
  const llvm::Instruction *site = nullptr;
  std::string what;
  Reason reason;
  /// For a load from storage that the kernel writes: where, since it may read what was there first.
  unsigned object = 0, bytes = 0;
  Term offset;
};

/// The elements of a buffer or variable of which the launch states `values` or `contents`.
struct View {
  unsigned object = 0;
  std::string name;
  const launch::Buffer *stated = nullptr;
  /// In bytes from the start of the storage, as are the places of `contents`.
  Term start;
  std::vector<Term> shape, strides;
  std::vector<std::pair<Term, Term>> values;
  std::vector<std::pair<Int, Term>> contents;
  /// Whether the model relies on it.
  bool isRead = false;
};

/// The memory behind a term::Kind::Load.
struct Table {
  unsigned object = 0, bytes = 0;
  const View *view = nullptr;
  /// What the cell holds, in terms of `raw`: the load itself, moved into the view's `values`.
  Term raw, value;
};

/// Changes to the kernel's meaning, for testing an explanation of a fault.
struct Repairs {
  /// Signed divisions and remainders that round down.
  std::set<const llvm::Instruction *> floored;
  /// Integer comparisons, with what is added to their left operands.
  std::map<const llvm::Instruction *, int> shifted;
  /// 32-bit integers have 64 bits.
  bool wide = false;
  /// Integers with the range in which their exact value lies; other threads stop there.
  std::map<const llvm::Instruction *, Interval> unwrapped;
  /// Integer operands, each with the size that takes its place.
  std::map<const llvm::Use *, launch::Expr> operands;
  /// The axis of the grid that each of the kernel's stands for.
  std::array<unsigned, 3> gridAxes{0, 1, 2};
};

struct ModelOptions {
  /// Unroll every loop that ends after a few iterations whatever the input.
  bool unrollShortLoops = false;
  Repairs repairs;
  /// Compute what stores write too, and not only what feeds addresses and guards.
  bool followStores = false;
};

/// What any one thread of a launch can do: an over-approximation, as terms.
struct KernelModel {
  /// Throws InputError. The arguments outlive the model.
  static std::unique_ptr<KernelModel> build(const LoweredKernel &kernel,
                                            const launch::BoundLaunch &launch,
                                            const ModelOptions &options = {});
  KernelModel(const LoweredKernel &kernel, const launch::BoundLaunch &bound);

  const LoweredKernel &kernel;
  term::Store store;
  LaunchTerms launch;
  Objects objects;
  /// Proves under LaunchTerms::running.
  term::Prover prover;

  std::vector<Access> accesses;
  /// To an object that the instruction may not touch. They are not among `accesses`.
  std::vector<Access> forbiddenAccesses;
  std::vector<Requirement> requirements;
  std::vector<WarpMeeting> meetings;
  std::vector<Ordering> orderings;
  llvm::DenseMap<Term, ExchangeResult> exchangeResults;
  const std::shared_ptr<Handovers> handovers;
  std::vector<Hazard> hazards;
  /// By Hazard::Kind, how many operations were seen at once to be no hazard.
  std::array<unsigned, 3> plainlySafe{};
  std::vector<Point> traps, barriers;
  /// By index into `barriers`, where one states a count.
  llvm::DenseMap<size_t, Term> barrierCounts;
  std::vector<Branch> branches;
  /// The edges between blocks that some thread may take.
  llvm::DenseSet<std::pair<const llvm::BasicBlock *, const llvm::BasicBlock *>> ways;
  /// The guards under which a thread turns to its end while a barrier lies ahead of others.
  term::Terms earlyExits;
  std::vector<Gap> gaps;

  std::vector<Iteration> iterations{1};
  llvm::DenseMap<Term, Approximation> approximations;
  /// Counters and approximations on which all threads of a block agree while they are together in
  /// the given iteration (an index into `iterations`, or 0).
  llvm::DenseMap<Term, unsigned> uniform;
  std::vector<View> views;
  std::vector<Table> tables;
  /// The variables whose initialisers it relies on.
  std::set<unsigned> initializersRead;
  /// The storages that some thread may write.
  std::set<unsigned> written;
  /// The last value of each instruction that feeds an address or guard.
  llvm::DenseMap<const llvm::Value *, Cells> values;
  /// Whether ModelOptions::unrollShortLoops could make it more exact.
  bool hasShortLoops = false;
  /// Repairs::wide.
  bool wide = false;
};

/// Whether an iteration is another one or lies around it.
bool encloses(const KernelModel &model, unsigned outer, unsigned inner);
/// The innermost iteration that stands for many, from this one outwards; 0 if there is none.
unsigned summarisedAround(const KernelModel &model, unsigned iteration);
/// Whether all threads of a block that are in an iteration together compute the same, if they agree
/// on `given`.
bool isUniform(const KernelModel &model, Term value, unsigned iteration,
               llvm::ArrayRef<Term> given = {});
/// Whether terms have too many parts to be copied for another thread. Copies of copies would double
/// at each step of a reduction or a sort.
bool isLarge(llvm::ArrayRef<Term> terms);

} // namespace kcheck::model
