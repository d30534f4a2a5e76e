#pragma once

#include "host/interpreter/Code.h"
#include "host/interpreter/Memory.h"

#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Operator.h>

namespace kcheck::host {

using Values = llvm::ArrayRef<Value>;

/// Stands for the functions that have no body. The interpreter itself reaches nothing outside.
class Library {
public:
  virtual ~Library() = default;
  virtual Value call(const llvm::Function &function, Values arguments) = 0;
  /// A fault of the instruction that is being run, for the dims of this path.
  virtual void reportFault(const std::string &check, const std::string &message) = 0;
};

/// What all the paths of a call share.
struct Budget {
  uint64_t stepsLeft = 50'000'000;
  /// A loop that launches nothing is summarised after this many steps; one that works on data
  /// always after the first number.
  static constexpr uint64_t fewSteps = 20'000;
  uint64_t stepsInLoop = fewSteps;
  /// One that launches is generalised after this many distinct launches.
  unsigned launchesInLoop = 32;
  /// Whether either has happened where it may matter.
  bool hasCutLoop = false;
  /// Whether the code after the last launch matters too.
  bool needsResult = false;
};

/// Runs the host's code along one path.
///
/// Where the way depends on a value that is not known, or a loop runs too long, it summarises the
/// code up to where all ways meet: it runs every block that can be reached, again and again, and
/// each write only makes its target vaguer, until nothing changes.
class Interpreter {
public:
  Interpreter(Codes &codes, Paths &paths, Library &library, Budget &budget)
      : paths(paths), memory(paths), codes(codes), library(library), budget(budget) {}

  /// Runs the constructors of global variables.
  void initialize();
  /// Throws Stuck, Refusal or Finished; `here` then stays where that happened.
  Value call(llvm::Function &function, Values arguments);

  /// Null if it is not the address of a function.
  llvm::Function *functionAt(const Value &address);
  Value constant(const llvm::Constant &constant);
  /// A constant of any module, as it lies in memory.
  Cells cellsOf(const llvm::Constant &constant);
  /// 0 if the path has not used that variable.
  unsigned objectOf(const llvm::GlobalValue &global) const { return globals.lookup(&global); }

  /// The instruction of the user's that is being run, or led to the one that is.
  const llvm::Instruction *here() const { return memory.here; }
  /// Whether the program is sure to get here, if the dims take this path.
  bool isCertain() const { return doubts == 0; }
  bool isInTryBlock() const;
  bool mayStillLaunch() const;

  Paths &paths;
  Memory memory;
  /// Whether the path has branched on a value that is not known, and so may have tested data.
  bool hasTestedData = false;
  /// The library counts them.
  unsigned distinctLaunches = 0;
  /// Whether another path stands for the launches that are made now.
  bool launchesAreCovered = false;
  /// Whether a launch could have followed where the path got stuck.
  bool wasStuckBeforeLaunch = true;

private:
  /// How things stood when a loop began.
  struct LoopEntry {
    uint64_t stepsLeft = 0;
    size_t splits = 0;
    unsigned launches = 0;
    uint64_t stepsOnData = 0, integerStores = 0;
    /// Of a loop that launches: whether an unknown value has decided if it goes on, and whether a
    /// path of its own then leaves it.
    bool isOpenEnded = false, mayLeave = true;
  };
  struct Frame {
    Code &code;
    std::vector<Value> slots;
    llvm::SmallVector<unsigned> variables;
    const llvm::Instruction *current = nullptr;
    /// By header.
    llvm::SmallDenseMap<const llvm::BasicBlock *, LoopEntry, 2> loops;
    Value result;
  };
  using Block = llvm::BasicBlock;
  using Edges = llvm::SmallVector<const Block *, 2>;

  // Interpreter.cpp
  void run(Frame &frame, const Block *block);
  /// Runs a block. Returns the one to go on with, whose phis are set, or null on a return.
  const Block *step(Frame &frame, const Block &block);
  bool stillMatters() const { return budget.needsResult || mayStillLaunch(); }
  void enter(Frame &frame, const Block *from, const Block &to, bool joins = false);
  Edges waysOut(Frame &frame, const llvm::Instruction &terminator);
  void count(Frame &frame, const llvm::Instruction &instruction);
  void noteStuck();
  Value callFrom(Frame &frame, const llvm::CallBase &call);

  // Instructions.cpp
  Value execute(Frame &frame, const llvm::Instruction &instruction);
  Value compute(Frame &frame, const llvm::Instruction &instruction);
  void checkDivisor(Frame &frame, const llvm::BinaryOperator &division);
  Value valueOf(Frame *frame, const llvm::Value *operand);
  Value addressOf(const llvm::GlobalValue &global);
  Value offsetOf(Frame *frame, const llvm::GEPOperator &element);
  Value cast(const llvm::Operator &operation, const Value &operand);
  Value aggregate(Frame &frame, const llvm::Instruction &instruction);
  Value atomic(Frame &frame, const llvm::AtomicRMWInst &update);
  uint64_t sizeOf(llvm::Type *type) const;

  // Intrinsics.cpp
  Value intrinsic(const llvm::IntrinsicInst &call, Values arguments);
  Value withOverflow(const llvm::WithOverflowInst &call, Values arguments);

  // Summaries.cpp. A block is returned as by step().
  const Block *branchOnUnknown(Frame &frame, const Block &block, const Edges &ways);
  const Block *atLoopHeader(Frame &frame, const Block *from, const Block &header);
  const Block *summarise(Frame &frame, const Block &start, const Edges &ways);
  void set(Frame &frame, const llvm::Value &target, Value value, bool joins);

  // LaunchLoops.cpp
  const llvm::Loop *launchLoopLeftBy(Frame &frame, const Block &block, const Edges &ways);
  const Block *leaveOrStay(Frame &frame, const llvm::Loop &loop, const Block &block,
                           const Edges &ways);
  /// From the header until it is reached again or the loop is left.
  const Block *runRound(Frame &frame, const llvm::Loop &loop);
  /// Returns whether odd rounds start from other states than even ones.
  bool settle(Frame &frame, const llvm::Loop &loop);
  bool countsSteadily(const Code::Counter &counter, const Value &first, const Value &stride,
                      Term rounds);
  const Block *generalise(Frame &frame, const llvm::Loop &loop);

  Codes &codes;
  Library &library;
  Budget &budget;
  std::vector<Frame *> frames;
  llvm::DenseMap<const llvm::GlobalValue *, unsigned> globals;
  unsigned doubts = 0, guesses = 0, summaries = 0, rounds = 0;
  /// The ways that may have ended the program, and were not followed on a path of their own.
  unsigned possibleEnds = 0;
  /// Whether a register of the innermost summary has become vaguer.
  bool hasChanged = false;
  /// Whether a launch may follow the start of a summary that is being made.
  bool summaryMayLaunch = false;
  bool isInitializing = false, isUnwinding = false, hasOverflowed = false;
  /// Stores of floats and branches on unknown values; and stores of integers. Those to local
  /// variables do not count.
  uint64_t stepsOnData = 0, integerStores = 0;
};

} // namespace kcheck::host
