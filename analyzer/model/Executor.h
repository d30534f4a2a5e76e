#pragma once

#include "analyzer/model/Build.h"
#include "analyzer/model/LoweredKernel.h"
#include "analyzer/model/Memory.h"
#include "analyzer/model/SharedLoads.h"
#include "analyzer/term/Tabulator.h"

namespace llvm {
class GetElementPtrInst;
class PHINode;
} // namespace llvm

namespace kcheck::model {

struct LoopProbe;

/// Runs one symbolic thread through all paths of a kernel at once, and records what it does.
/// Only values that feed an address or a guard are computed.
class Executor {
public:
  Executor(KernelModel &model, const ModelOptions &options, const std::set<unsigned> &changing,
           Doubts &doubts, Deadline deadline)
      : model(model), kernel(model.kernel), doubts(doubts), deadline(deadline),
        machine(model, options), memory(machine, changing), reductions(machine), footprints(model),
        invariants(machine, memory, footprints, doubts),
        sharedLoads(machine, reductions, footprints, invariants, doubts) {}

  struct OutOfTime {};

  /// Throws OutOfTime, unless it is late from the start and so records only a gap.
  void run();
  const std::set<unsigned> &trustedStorage() const { return memory.trusted(); }
  bool confirmsClaims() { return sharedLoads.confirm() && invariants.confirm(); }

private:
  /// A way into a block, with the values that it gives the block's phis.
  struct Edge {
    Term guard, reach;
    std::vector<Cells> phis;
  };
  using Edges = llvm::DenseMap<const llvm::BasicBlock *, std::vector<Edge>>;

  bool follows(const llvm::Value &value) const {
    return kernel.flow.feeds(value) ||
           (machine.options.followStores && !value.getType()->isVoidTy());
  }

  // ControlFlow.cpp
  void settleHazards();
  bool mayStoreUndefinedQuotient();
  void runRegion(const llvm::Loop *loop);
  void runBlock(const llvm::BasicBlock &block, const Edge &entry);
  void leave(const llvm::Instruction &terminator);
  Term branchCondition(const llvm::Instruction &terminator, const llvm::Value &condition);
  void recordBranch(const llvm::Instruction &terminator, Term condition);
  /// For the threads at the current point for which the condition holds.
  void addEdge(const llvm::BasicBlock &from, const llvm::BasicBlock &to, Term condition);
  /// Takes all edges into a block and makes them one; nothing if no thread can get there.
  std::optional<Edge> arrive(const llvm::BasicBlock &block);
  llvm::SmallVector<const llvm::PHINode *, 4> feedingPhis(const llvm::BasicBlock &block) const;

  // Loops.cpp
  void runLoop(const llvm::Loop &loop, const Edge &entry);
  /// Runs the body once and returns the back edge.
  std::optional<Edge> iterate(const llvm::Loop &loop, const Edge &start);
  LoopProbe probe(const llvm::Loop &loop, const Edge &entry);
  void summarise(const llvm::Loop &loop, const Edge &entry, const LoopProbe &probed);
  void unroll(const llvm::Loop &loop, const Edge &entry, unsigned trips);
  void enterIteration(const llvm::Loop &loop, const Edge &start, Term count, Term isFirst);
  /// The one block in which threads go on after the loop, if there is only one.
  const llvm::BasicBlock *onlyExit(const llvm::Loop &loop) const;

  // Instructions.cpp
  void execute(const llvm::Instruction &instruction);
  Cells valueOf(const llvm::Value &value);
  Cells constantValue(const llvm::Constant &constant);
  Cells parameterValue(unsigned index, llvm::Type *type);
  Cells compute(const llvm::Instruction &instruction);
  Cell computeLane(const llvm::Instruction &instruction, llvm::ArrayRef<Cell> operands);
  Cells rearrange(const llvm::Instruction &instruction);
  Cells reinterpret(const llvm::Instruction &bitcast);
  Cell address(const llvm::GetElementPtrInst &gep, llvm::ArrayRef<Cell> operands);
  Term decomposedRemainder(const llvm::Instruction &subtraction, Term dividend, Term multiple);
  Cells approximated(llvm::Type *type, const std::string &what,
                     Reason why = reason::unmodelledValue);

  // CallsAndAccesses.cpp
  void recordAccesses(const llvm::Instruction &instruction);
  void recordAccess(const effects::Access &access, unsigned index);
  void updateMemory(const llvm::Instruction &instruction);
  Cells load(const llvm::Instruction &instruction);
  Cells atomicResult(const llvm::Instruction &atomic);
  /// What an atomic operation on integers adds or stores; null if that is not computed.
  Term operandOf(const llvm::Instruction &atomic);
  /// Returns nothing for a call whose result is computed lane by lane.
  std::optional<Cells> call(const llvm::CallBase &call);
  Term specialRegister(const effects::Register &read) const;
  void recordRequirement(const effects::Requirement &requirement);

  // WarpCalls.cpp
  std::optional<Cells> exchange(const llvm::CallBase &call);
  /// Null if the lane that it reads may not take part.
  Term shuffle(const effects::Exchange &exchange);
  /// Null if some lane may not take part.
  Term reduce(const effects::Exchange &exchange, llvm::Type *type);
  /// Whether the lanes of a full warp exchange here, the given one among them.
  bool takesPart(const effects::Exchange &exchange, Term lane);
  /// Notes that a value which may have gone wrong passes to other threads.
  void handOver(const llvm::CallBase &call, unsigned taint);
  bool allTakePart(const effects::Exchange &exchange);
  void recordWarpBarrier(const effects::Exchange &exchange);
  void recordResult(const std::optional<effects::Exchange> &exchange, Term result);
  void recordConvergence(const effects::Convergence &convergence);

  KernelModel &model;
  const LoweredKernel &kernel;
  Doubts &doubts;
  const Deadline deadline;
  Machine machine;
  Memory memory;
  BlockReductions reductions;
  Footprints footprints;
  Invariants invariants;
  SharedLoads sharedLoads;
  term::Tabulator tabulator;
  Edges edges;
  /// The instructions run so far, which limits unrolling.
  size_t work = 0;
  /// LoopSummary::stayed, by the count of its loop.
  llvm::DenseMap<Term, Term> stayedUntil;
};

} // namespace kcheck::model
