#pragma once

#include "replay/cpu/LoopStates.h"
#include "replay/cpu/Program.h"
#include "replay/cpu/Regions.h"
#include "replay/instrument/Instrumenter.h"

namespace kcheck::replay::cpu {

/// Turns everything but arithmetic and control flow into calls of the machine's hooks.
class CpuInstrumenter : instrument::Instrumenter {
public:
  CpuInstrumenter(instrument::KernelCopy &copy, const llvm::Function &lowered,
                  const launch::Signature &signature, Program &program);

  void run(bool thorough);

private:
  using Builder = instrument::Builder;
  using Shadows = instrument::Shadows;

  bool isComputed(const llvm::Instruction &instruction) const override;
  void visit(Builder &builder, llvm::Instruction &instruction) override;
  llvm::Constant *madeUp() const override { return llvm::ConstantInt::get(taintType, madeUpBit); }
  llvm::Constant *undefined() const override { return madeUp(); }
  llvm::Value *isMadeUp(Builder &builder, llvm::Value *taint) override;
  llvm::Value *merge(Builder &builder, llvm::Value *left, llvm::Value *right) override;
  llvm::Value *mark(Builder &builder, const llvm::Instruction &site, Failure failure,
                    llvm::Value *failed, llvm::Value *taint) override;

  // CpuTarget.cpp: the whole kernel.
  void slice();
  void watchLoop(const LoopState &loop);
  void planBranches();
  void placeVariables();
  void countSteps();
  void finishEntry();

  // CpuInstrumenter.cpp: one instruction.
  void visitAccess(Builder &builder, llvm::Instruction &instruction);
  void visitAtomic(Builder &builder, llvm::Instruction &atomic);
  void visitCall(Builder &builder, llvm::CallBase &call);
  void visitBarrier(Builder &builder, llvm::CallBase &call, const effects::Barrier &barrier);
  void visitExchange(Builder &builder, llvm::CallBase &call, const effects::Exchange &exchange);
  void visitConvergence(Builder &builder, llvm::CallBase &call);
  /// Hands the machine what the thread brings to a meeting. False if the result is not needed.
  bool offer(Builder &builder, llvm::CallBase &call, llvm::Value *value);
  llvm::Value *registerValue(Builder &builder, const effects::Register &read);
  void visitBranch(Builder &builder, llvm::Instruction &terminator);
  void halt(Builder &builder, llvm::Instruction &instruction);
  void makeUp(llvm::Instruction &instruction);
  /// The operands whose taint goes on into a result that is made up.
  llvm::SmallVector<llvm::Value *> passedOnBy(llvm::Instruction &instruction) const;
  void visitArbitrary(Builder &builder, llvm::CallBase &call);
  llvm::Value *read(Builder &builder, llvm::Instruction &access, llvm::Type *type, Shadows &lanes);
  void write(Builder &builder, llvm::Value *value, const Shadows &lanes);

  llvm::Value *addSite(const llvm::Instruction &instruction, Site site);
  llvm::Value *hook(Builder &builder, llvm::StringRef name, llvm::ArrayRef<llvm::Value *> operands);
  llvm::Value *slot(Builder &builder, unsigned index);
  llvm::Value *parameter(Builder &builder, unsigned index, llvm::Type *type);
  instrument::Shadow returnedShadow(Builder &builder, const llvm::Value &value);

  const effects::IndexFlow flow;
  Program &program;
  llvm::Function *entry;
  bool converges = false, isThorough = false;
  /// The writes that a needed read may see.
  llvm::DenseSet<const llvm::Instruction *> keptWrites;
  /// For each branch: its site, and where to go on if its condition is made up.
  llvm::DenseMap<const llvm::Instruction *, std::pair<Site, llvm::BasicBlock *>> branches;
};

} // namespace kcheck::replay::cpu
