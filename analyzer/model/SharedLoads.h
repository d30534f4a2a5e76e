#pragma once

#include "analyzer/model/BlockReductions.h"
#include "analyzer/model/Footprints.h"
#include "analyzer/model/ValueBounds.h"

namespace kcheck::model {

/// What earlier models of a launch have assumed in vain about shared memory.
struct Doubts {
  /// By load: values that its bounds must take in.
  llvm::DenseMap<const llvm::Instruction *, Interval> widened;
  unsigned rounds = 0;
};

/// What loads from shared memory return. Where the value is not known exactly, a load assumes the
/// bounds of the stores that have been seen, and confirm() proves them of all that it can read. The
/// first store to break them would happen in a run that the model still covers, so none does.
class SharedLoads {
public:
  SharedLoads(Machine &machine, BlockReductions &reductions, Doubts &doubts)
      : machine(machine), model(machine.model), reductions(reductions), doubts(doubts),
        footprints(model) {}

  /// Has no bits if nothing is known. The load's access is the last that was recorded.
  Cell read(const Cell &pointer, llvm::Type *type);
  /// Some threads may end while others go on to a barrier.
  void noteLeavingApart() { leavesApart = true; }
  /// For the finished model. If it fails, it adds to the doubts, and the model must be built again.
  bool confirm();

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

  Cell reread(const Cell &pointer, llvm::Type *type) const;
  Term readWithinBounds(const Cell &pointer, llvm::Type *type);
  /// The words that a load can read; nothing if one of them is not modelled.
  std::optional<std::vector<Offer>> offersTo(size_t load, unsigned width);

  Machine &machine;
  KernelModel &model;
  BlockReductions &reductions;
  Doubts &doubts;
  Footprints footprints;
  std::vector<Claim> claims;
  /// Those that no write can have raced with.
  std::vector<EarlierLoad> quietLoads;
  bool leavesApart = false;
};

} // namespace kcheck::model
