#pragma once

#include "replay/gpu/FaultTable.h"
#include "replay/gpu/Locator.h"
#include "replay/gpu/Survey.h"

namespace kcheck::replay::gpu {

/// Puts checks around the kernel's own instructions, which run unchanged when they pass.
class GpuInstrumenter : instrument::Instrumenter {
public:
  GpuInstrumenter(instrument::KernelCopy &copy, const launch::Signature &signature, Survey meanings,
                  const Plan &plan, Program &program);

  /// Replaces the copy's function by one that also takes the bounds.
  void run();

private:
  using Builder = instrument::Builder;

  bool isComputed(const llvm::Instruction &instruction) const override;
  void visit(Builder &builder, llvm::Instruction &instruction) override;
  llvm::Constant *madeUp() const override { return llvm::ConstantInt::get(taintType, madeUpTaint); }
  llvm::Constant *undefined() const override { return clean(); }
  llvm::Value *isMadeUp(Builder &builder, llvm::Value *taint) override;
  llvm::Value *merge(Builder &builder, llvm::Value *left, llvm::Value *right) override;
  llvm::Value *mark(Builder &builder, const llvm::Instruction &site, Failure failure,
                    llvm::Value *failed, llvm::Value *taint) override;

  /// Whether one access fails, and the arguments for kcheck_fault.
  struct Check {
    llvm::Value *fails;
    llvm::SmallVector<llvm::Value *, 9> details;
  };

  const Meaning &meaningOf(const llvm::Instruction &instruction) const;
  llvm::Value *addSite(Fault::Kind kind, const llvm::Instruction *lowered, unsigned access = 0);
  llvm::CallInst *call(Builder &builder, llvm::StringRef name,
                       llvm::ArrayRef<llvm::Value *> arguments);
  void record(Builder &builder, llvm::SmallVector<llvm::Value *, 9> details);
  llvm::Value *isCurrent(Builder &builder, llvm::StringRef name, const Index3 &index);
  void report(Builder &builder, llvm::Value *site, llvm::Value *taint, bool failsItself);

  void visitAccess(Builder &builder, llvm::Instruction &instruction, const Meaning &meaning);
  std::optional<Check> check(Builder &builder, const Meaning::Touch &touch);
  void suppress(llvm::Instruction &instruction, llvm::ArrayRef<Check> checks, bool isCollective,
                instrument::Shadows &lanes);
  void visitGuard(Builder &builder, llvm::Value *condition);
  void visitDemand(Builder &builder, const Meaning::Demand &demand);
  llvm::Value *isForbidden(Builder &builder, const Meaning::Touch &touch, llvm::Value *object);
  void visitBarrier(Builder &builder, const llvm::CallBase &lowered);
  void watchRace(Builder &builder, const Meaning::Touch &touch, const Location &location);

  void addMirrors();
  llvm::Value *mirrorOf(Builder &builder, llvm::Value *pointer);
  void mirror(llvm::Instruction &access, instrument::Shadows &lanes);
  void finishEntry();

  const Survey meanings;
  const Meaning noMeaning;
  const Plan &plan;
  Program &program;
  llvm::Function *entry;
  Locator locator;
  /// For a local array that may hold pointers, an array of the same size with their objects.
  llvm::DenseMap<unsigned, llvm::AllocaInst *> mirrors;
  std::vector<unsigned> handedOver;
  /// How many barriers the thread has passed.
  llvm::AllocaInst *interval = nullptr;
  /// An instruction that may be suppressed, and the phi that takes its place.
  std::vector<std::pair<llvm::Instruction *, llvm::PHINode *>> results;
};

} // namespace kcheck::replay::gpu
