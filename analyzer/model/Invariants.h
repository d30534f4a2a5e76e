#pragma once

#include "analyzer/model/Offers.h"

namespace kcheck::model {

/// What earlier models of a launch have assumed in vain.
struct Doubts {
  struct Widened {
    /// What the bounds must take in. The limits are terms of an earlier model.
    ValueBounds met;
    unsigned failures = 0, round = 0;
  };
  /// A load, whether a loop was being probed, and the field that it reads.
  using Key = std::tuple<const llvm::Instruction *, bool, Int>;
  std::map<Key, Widened> widened;
  /// The loads that a later write has turned out to race with.
  llvm::DenseSet<const llvm::Instruction *> disturbed;
  /// Whether a claim depends on what is stored in a buffer, so that this must be computed.
  bool needsStores = false;
  /// Whether a quotient by zero may be stored in a buffer, which then holds anything.
  bool storesUndefined = false;
  /// Whether the barriers have turned out not to order the accesses to shared memory.
  bool barriersDisagree = false;
  /// The loops with a barrier that threads have turned out to leave at different times.
  llvm::DenseSet<const llvm::Loop *> leftApart;
  /// How many models have had bounds that failed.
  unsigned rounds = 0;
  /// Keeps the terms alive.
  std::vector<std::unique_ptr<KernelModel>> models;
};

/// Bounds on what is read from memory that the kernel writes: shared memory, buffers and variables
/// with stated values, and the local arrays that a loop rewrites. A load assumes the bounds of the
/// writes that have been seen, and confirm() proves them of all that it can read. The first write
/// to break them would happen in a run that the model still covers, so none does.
class Invariants {
public:
  Invariants(Machine &machine, Memory &memory, Footprints &footprints, Doubts &doubts)
      : machine(machine), model(machine.model), memory(memory), doubts(doubts),
        offers(machine, memory, footprints) {}

  /// Claims bounds for the load or atomic operation at the current point. Null if they say nothing.
  const ValueBounds *claim(const Cell &pointer, llvm::Type *type);
  /// What a load from a buffer, a variable or a local array returns; null if nothing is known.
  Term read(const Cell &pointer, llvm::Type *type);
  /// The same for an atomic operation, in shared memory too. The operand is what it adds or stores.
  Term readAtomically(const Cell &pointer, llvm::Type *type, Term operand);

  /// For the write that was recorded last.
  void noteCopy(const Cell &source);
  void noteOperand(Term operand);
  /// The access of the current instruction, if it was recorded.
  std::optional<size_t> currentAccess() const;

  /// Whether a value from a buffer or a variable has been given bounds.
  bool boundsSomeBuffer() const { return hasBoundedBuffer; }
  /// For the finished model. If it fails, it adds to the doubts, and the model must be built again.
  bool confirm();

private:
  struct Claim {
    const llvm::Instruction *site;
    /// Without it, the claim is that of a probe, and is about every access at the site.
    std::optional<size_t> access;
    Int field;
    Offers::Words words;
    ValueBounds bounds;

    Doubts::Key key() const { return {site, !access, field}; }
  };

  ValueBounds guess(const Claim &claim, unsigned object, Term initial);
  Term valueWithin(const ValueBounds &bounds, const Cell &pointer, llvm::Type *type, Reason why);
  /// Returns whether the claim holds of that access, and else adds to the doubts.
  bool confirm(const Claim &claim, size_t access);

  Machine &machine;
  KernelModel &model;
  Memory &memory;
  Doubts &doubts;
  Offers offers;
  std::deque<Claim> claims;
  bool hasBoundedBuffer = false;
};

} // namespace kcheck::model
