#pragma once

#include "analyzer/model/BlockReductions.h"
#include "analyzer/model/Footprints.h"
#include "analyzer/model/Memory.h"
#include "analyzer/model/ValueBounds.h"

namespace kcheck::model {

/// What earlier models of a launch have assumed in vain about the memory that threads share.
struct Doubts {
  /// By load: values that its bounds must take in.
  llvm::DenseMap<const llvm::Instruction *, Interval> widened;
  /// The loads that a later write has turned out to race with.
  llvm::DenseSet<const llvm::Instruction *> disturbed;
  /// Whether a claim is about a buffer, so that what is stored there must be computed.
  bool needsStores = false;
  /// The loops with a barrier that threads have turned out to leave at different times.
  llvm::DenseSet<const llvm::Loop *> leftApart;
  unsigned rounds = 0;
};

/// What loads return from shared memory, and from buffers with stated values that the kernel
/// writes. Where the value is not known exactly, a load assumes the bounds of the stores that have
/// been seen, and confirm() proves them of all that it can read. The first store to break them
/// would happen in a run that the model still covers, so none does.
class SharedLoads {
public:
  SharedLoads(Machine &machine, Memory &memory, BlockReductions &reductions, Doubts &doubts)
      : machine(machine), model(machine.model), memory(memory), reductions(reductions),
        doubts(doubts), footprints(model) {}

  /// Has no bits if nothing is known. The load's access is the last that was recorded.
  Cell read(const Cell &pointer, llvm::Type *type);
  /// The write that was recorded last copies from there.
  void noteCopy(const Cell &source);
  /// Some threads may end while others go on to a barrier.
  void noteLeavingApart() { leavesApart = true; }
  /// For the finished model. If it fails, it adds to the doubts, and the model must be built again.
  bool confirm() { return confirmQuiet() && confirmBounds(); }

private:
  struct Claim {
    size_t access;
    unsigned width;
    ValueBounds bounds;
  };
  struct EarlierLoad {
    Point point;
    size_t barriersBefore;
    Cell pointer, value;
    llvm::Type *type;
  };

  /// Whether no write seems to race with the load. That is then a claim too.
  bool claimQuiet();
  bool confirmQuiet();
  bool confirmBounds();
  Cell reread(const Cell &pointer, llvm::Type *type) const;
  Term readWrittenBuffer(const Cell &pointer, llvm::Type *type);
  /// Claims them. Null if they say nothing.
  const ValueBounds *boundsAt(const Cell &pointer, llvm::Type *type);
  /// The words that a load can read; nothing if one of them is not modelled.
  std::optional<std::vector<Offer>> offersTo(size_t load, unsigned width);
  /// Those of a copy from a buffer, or of a fill with zeros. Returns whether they are known.
  bool addCopied(size_t write, unsigned width, std::vector<Offer> &offers);

  Machine &machine;
  KernelModel &model;
  Memory &memory;
  BlockReductions &reductions;
  Doubts &doubts;
  Footprints footprints;
  std::vector<Claim> claims;
  llvm::SmallSetVector<size_t, 8> claimedQuiet;
  /// Those that no write can have raced with.
  std::vector<EarlierLoad> quietLoads;
  llvm::DenseMap<size_t, Cell> sourcesOfCopies;
  /// By load from a buffer: what its cell holds when the kernel starts.
  llvm::DenseMap<size_t, Term> initialWords;
  bool leavesApart = false;
};

} // namespace kcheck::model
