#pragma once

#include "analyzer/effects/Effects.h"
#include "analyzer/effects/IndexFlow.h"
#include "replay/instrument/Lanes.h"
#include "replay/instrument/Objects.h"

#include <llvm/ADT/DenseSet.h>

namespace kcheck::instrument {

/// A kernel in a module of its own, which may be rewritten freely.
struct KernelCopy {
  explicit KernelCopy(const llvm::Function &kernel);
  KernelCopy(KernelCopy &&) noexcept;
  ~KernelCopy();

  const llvm::Instruction *original(const llvm::Instruction &instruction) const {
    return llvm::cast_or_null<llvm::Instruction>(originals.lookup(&instruction));
  }

  std::unique_ptr<llvm::Module> module;
  llvm::Function *function = nullptr;
  /// For instructions and globals.
  llvm::DenseMap<const llvm::Value *, const llvm::Value *> originals;
};

/// What travels beside one lane of a value at run time.
struct Shadow {
  /// Zero, or the target's code for "overflowed at this site" and for "made up".
  llvm::Value *taint = nullptr;
  /// The number of the object that it derives from, as an i32.
  llvm::Value *object = nullptr;
};
using Shadows = llvm::SmallVector<Shadow, 1>;

/// The part of the instrumentation that all targets share: it follows taint and provenance through
/// the values that a check needs. A target says what a taint is, and what happens at accesses,
/// calls and branches.
class Instrumenter {
public:
  Instrumenter(const Instrumenter &) = delete;
  Instrumenter &operator=(const Instrumenter &) = delete;
  virtual ~Instrumenter() = default;

protected:
  Instrumenter(KernelCopy &copy, const launch::Signature &signature, llvm::IntegerType *taintType,
               bool hasTables = false);

  /// Asks for the shadows of a value, and so of all that it is computed from.
  void need(llvm::Value *value);
  bool isNeeded(const llvm::Value &value) const { return needed.contains(&value); }
  /// Visits the kernel's instructions, each after its operands.
  void rewrite();

  Shadows shadowsOf(llvm::Value *value);
  /// The union over all lanes of some values.
  llvm::Value *taintOf(Builder &builder, llvm::ArrayRef<llvm::Value *> values);
  llvm::Value *join(Builder &builder, llvm::Value *left, llvm::Value *right);
  /// The same taint in each lane, and the object that is known at compile time, if any.
  Shadows uniform(const llvm::Value &value, llvm::Value *taint);
  void define(llvm::Value &value, Shadows lanes) { shadows[&value] = std::move(lanes); }
  /// Takes effect at the end of rewrite(). Without a replacement, the result is zero.
  void replace(llvm::Instruction &instruction, llvm::Value *replacement = nullptr);
  llvm::Constant *clean() const { return llvm::ConstantInt::get(taintType, 0); }
  bool isClean(const llvm::Value *taint) const { return taint == clean(); }

  /// Whether the result follows from the operands alone, so that its shadows do too.
  virtual bool isComputed(const llvm::Instruction &instruction) const = 0;
  /// Rewrites any other instruction, and defines its shadows if they are needed.
  virtual void visit(Builder &builder, llvm::Instruction &instruction) = 0;
  /// The taint of a value that need not be what a GPU computes.
  virtual llvm::Constant *madeUp() const = 0;
  /// The taint of `undef` and `poison`.
  virtual llvm::Constant *undefined() const = 0;
  virtual llvm::Value *isMadeUp(Builder &builder, llvm::Value *taint) = 0;
  virtual llvm::Value *merge(Builder &builder, llvm::Value *left, llvm::Value *right) = 0;
  enum class Failure { Overflow, ZeroDivisor, BrokenFlag };
  /// The taint of arithmetic whose operands have `taint`.
  virtual llvm::Value *mark(Builder &builder, const llvm::Instruction &site, Failure failure,
                            llvm::Value *failed, llvm::Value *taint) = 0;

  KernelCopy &copy;
  llvm::Function &function;
  const launch::Signature &signature;
  /// The kernel's own, whatever the target's is.
  const llvm::DataLayout layout;
  const Objects objects;
  llvm::IntegerType *const taintType;

private:
  Shadows propagate(Builder &builder, llvm::Instruction &instruction);
  Shadows moveLanes(Builder &builder, llvm::Instruction &instruction);
  Shadows regroupLanes(Builder &builder, llvm::BitCastInst &cast);
  Shadows computeLanes(Builder &builder, llvm::Instruction &instruction);
  Shadow choose(Builder &builder, llvm::Value *condition, llvm::Value *conditionTaint,
                Shadow ifTrue, Shadow ifFalse);
  Shadows startPhi(Builder &builder, llvm::PHINode &phi);
  void finishPhi(llvm::PHINode &phi);

  llvm::DenseSet<const llvm::Value *> needed;
  llvm::DenseMap<const llvm::Value *, Shadows> shadows;
  std::vector<std::pair<llvm::Instruction *, llvm::Value *>> replacements;
};

} // namespace kcheck::instrument
