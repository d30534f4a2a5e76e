#pragma once

#include "analyzer/effects/Markers.h"
#include "analyzer/effects/Rules.h"
#include "analyzer/launch/Architecture.h"

#include <llvm/IR/IRBuilder.h>

#include <vector>

namespace kcheck::effects {

/// Builds the IR that stands for one instruction, in front of that instruction. It remembers what
/// it built, and makes no constant expression.
class Emitter : public llvm::IRBuilder<llvm::ConstantFolder, llvm::IRBuilderCallbackInserter> {
public:
  /// A flat emitter never branches: it notes each instruction's predicate instead.
  Emitter(llvm::Function &function, bool flat);

  struct Emitted {
    llvm::Instruction *instruction;
    /// In a flat emitter, unless the instruction always runs.
    llvm::Value *predicate;
  };

  void startAt(llvm::Instruction &instruction);
  /// What describe() says of the instructions that follow.
  void describeAs(llvm::StringRef text);
  llvm::ArrayRef<Emitted> emitted() const { return log; }
  /// Erases all but the first `count` instructions.
  void rollBack(size_t count);
  void eraseIf(llvm::function_ref<bool(llvm::Instruction &)> unwanted);

  bool isFlat() const { return flat; }
  /// What is being spelt out.
  const llvm::Instruction &original() const { return *site; }
  llvm::Function &function() const { return host; }
  llvm::Module &module() const { return *host.getParent(); }
  /// 80 for sm_80; 0 if the IR does not say.
  unsigned architecture() const;
  unsigned bitsOf(llvm::Type *type) const;

  /// The same bits as another type: cut off, or extended.
  llvm::Value *reinterpret(llvm::Value *value, llvm::Type *type, bool isSigned = false);
  llvm::Value *castTo(llvm::Instruction::CastOps opcode, llvm::Value *value, llvm::Type *type);
  llvm::Value *toSpace(llvm::Value *pointer, Space space);
  llvm::Value *advance(llvm::Value *pointer, llvm::Value *signedBytes);
  /// A select, or one arm where the condition is a constant.
  llvm::Value *choose(llvm::Value *condition, llvm::Value *yes, llvm::Value *no);
  /// Never folded, so that a division by zero or an approximation stays visible.
  llvm::Instruction *binary(llvm::Instruction::BinaryOps opcode, llvm::Value *a, llvm::Value *b);

  llvm::Value *arbitrary(llvm::Type *type);
  llvm::Value *opaque(llvm::Type *type, llvm::ArrayRef<llvm::Value *> inputs = {});
  llvm::Value *unknown(llvm::Type *type, llvm::ArrayRef<llvm::Value *> inputs = {});
  llvm::Value *ordering(llvm::Type *type, llvm::ArrayRef<llvm::Value *> inputs = {});
  llvm::Value *shuffle(llvm::StringRef mode, llvm::Value *mask, llvm::Value *value,
                       llvm::Value *lane);
  /// An access whose data is not modelled. One that reads yields an i32 to derive results from.
  llvm::Value *touch(unsigned flags, llvm::Value *pointer, llvm::Value *bytes, uint64_t alignment,
                     llvm::ArrayRef<llvm::Value *> data = {});

  /// The accesses of the last instruction may touch only these spaces.
  void allowOnly(Spaces spaces);
  /// These two go in front of what they are about.
  void require(const Requirement &requirement);
  void converge(unsigned threads, llvm::ArrayRef<llvm::Value *> same = {});

  /// Instructions between enter() and leave() run only if the condition holds. Regions do not nest.
  struct Region {
    llvm::Value *condition = nullptr;
    llvm::BasicBlock *head = nullptr, *body = nullptr;
  };
  /// A body that may run regardless needs no branch.
  Region enter(llvm::Value *condition, bool speculate = false);
  void leave();
  /// After leave(): a value of the body, or else the earlier one (arbitrary if there is none).
  llvm::Value *merge(const Region &region, llvm::Value *taken, llvm::Value *earlier);

  /// Ends the current block here and returns it, without a terminator. Building goes on in rest().
  llvm::BasicBlock *cut();
  llvm::BasicBlock *rest() const { return site->getParent(); }
  void resume() { moveTo(rest(), site->getIterator()); }
  /// Moves the insertion point and keeps the debug location.
  void moveTo(llvm::BasicBlock *block, llvm::BasicBlock::iterator position);
  /// In a flat emitter: whether the instructions that follow run at all.
  void setReached(llvm::Value *condition) { predicate = reached = condition; }

private:
  void record(llvm::Instruction *instruction);
  llvm::Value *callMarker(llvm::StringRef prefix, llvm::Type *type,
                          llvm::ArrayRef<llvm::Value *> inputs);

  llvm::Function &host;
  bool flat;
  unsigned textKind;
  llvm::Instruction *site = nullptr;
  llvm::MDNode *text = nullptr;
  llvm::Value *predicate = nullptr, *reached = nullptr;
  std::vector<Emitted> log;
  llvm::DenseMap<std::pair<const void *, llvm::Type *>, llvm::Function *> markers;
};

} // namespace kcheck::effects
