#pragma once

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>

#include <map>

namespace kcheck::host {

class Codes;

/// A function that is ready to be interpreted: its variables are in registers where they can be,
/// and it has no landing pads.
class Code {
public:
  Code(llvm::Function &function, const Codes &codes);

  llvm::Function &function;
  /// Whether it only launches a kernel, for which the compiler made it.
  const bool isStub;
  llvm::DominatorTree dominators;
  llvm::LoopInfo loops;
  /// Numbers the arguments and the instructions.
  llvm::DenseMap<const llvm::Value *, unsigned> slots;
  /// All edges but back edges run forwards in it.
  std::vector<const llvm::BasicBlock *> order;

  /// Whether the user's code has a handler for what this call throws.
  static bool isInTryBlock(const llvm::Instruction &call);
  /// Whether a launch may follow in such a handler, or after it.
  bool handlersMayLaunch = false;

  /// What lies between a block and the first place that all ways from it to a return go through.
  struct Region {
    /// In `order`.
    std::vector<const llvm::BasicBlock *> blocks;
    /// Null if there is no such place.
    const llvm::BasicBlock *exit = nullptr;
    bool hasCycle = false;
  };
  /// With `leavesLoop`, the exit lies outside the block's loop.
  const Region &regionAfter(const llvm::BasicBlock &start, bool leavesLoop);

  /// A variable to which each round of a loop adds the same.
  struct Counter {
    const llvm::PHINode *phi;
    /// An add, a sub or a getelementptr of the phi.
    const llvm::Instruction *step;
  };
  /// One that the header compares comes first.
  static std::vector<Counter> countersOf(const llvm::Loop &loop);
  /// Whether it is `for (...; i < bound; i += step)`, or the like, with no other way out.
  bool isCounted(const llvm::Loop &loop);

private:
  std::map<std::pair<const llvm::BasicBlock *, bool>, Region> regions;
};

/// The host's side of a source.
class Codes {
public:
  /// `isHarmless` tells the functions without a body that launch nothing.
  Codes(llvm::Module &module, llvm::function_ref<bool(const llvm::Function &)> isHarmless);

  llvm::Module &module;
  Code &of(llvm::Function &function);

  bool mayLaunch(const llvm::Function &function) const { return launching.contains(&function); }
  bool mayLaunch(const llvm::Instruction &instruction) const;
  bool mayLaunch(llvm::ArrayRef<const llvm::BasicBlock *> blocks) const;
  /// Whether its function can get to a launch from here.
  bool mayLaunchAfter(const llvm::Instruction &instruction) const;

private:
  llvm::DenseMap<const llvm::Function *, std::unique_ptr<Code>> codes;
  llvm::DenseSet<const llvm::Function *> launching;
  bool pointersMayLaunch = false;
  mutable llvm::DenseMap<const llvm::BasicBlock *, bool> launchesAfterBlock;
};

} // namespace kcheck::host
