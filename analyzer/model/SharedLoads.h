#pragma once

#include "analyzer/model/BlockReductions.h"
#include "analyzer/model/Invariants.h"

namespace kcheck::model {

/// What loads return from shared memory: what an earlier load returned, one of the values that the
/// block has just stored, or else anything that the Invariants allow.
class SharedLoads {
public:
  SharedLoads(Machine &machine, BlockReductions &reductions, Footprints &footprints,
              Invariants &invariants, Doubts &doubts)
      : machine(machine), model(machine.model), reductions(reductions), footprints(footprints),
        invariants(invariants), doubts(doubts) {}

  /// Has no bits if nothing is known. The load's access is the last that was recorded.
  Cell read(const Cell &pointer, llvm::Type *type);
  /// For the finished model. If it fails, it adds to the doubts, and the model must be built again.
  bool confirm();

private:
  struct EarlierLoad {
    Point point;
    size_t barriersBefore;
    Cell pointer, value;
    llvm::Type *type;
  };

  /// Whether no write seems to race with the load. That is then a claim to confirm.
  bool claimQuiet();
  Cell reread(const Cell &pointer, llvm::Type *type) const;
  Cell readBounded(const Cell &pointer, llvm::Type *type);

  Machine &machine;
  KernelModel &model;
  BlockReductions &reductions;
  Footprints &footprints;
  Invariants &invariants;
  Doubts &doubts;
  llvm::SmallSetVector<size_t, 8> claimedQuiet;
  /// Those that no write can have raced with.
  std::vector<EarlierLoad> quietLoads;
};

} // namespace kcheck::model
