#pragma once

#include "analyzer/effects/Operation.h"
#include "analyzer/effects/Threads.h"

namespace kcheck::effects {

/// The meaning of one PTX instruction. Intrinsics and libdevice calls reach the same rows by being
/// spelt as PTX.
struct Row {
  llvm::StringLiteral name;
  /// Emits straight-line IR.
  void (*emit)(Operation &);
  enum Effect {
    /// Only writes its first operand. A form that the row does not understand is opaque.
    Computes,
    /// The same, but must not run when its predicate is false.
    Divides,
    /// A form that the row does not understand is unknown.
    Acts,
  } effect = Computes;
};

/// The row with the longest name that starts the opcode; null if there is none.
const Row *findRow(llvm::StringRef opcode);

llvm::ArrayRef<Row> integerRows();
llvm::ArrayRef<Row> bitRows();
/// These go first when the instruction's type is a float.
llvm::ArrayRef<Row> floatRows();
llvm::ArrayRef<Row> moveRows();
llvm::ArrayRef<Row> memoryRows();
llvm::ArrayRef<Row> matrixRows();
llvm::ArrayRef<Row> tensorRows();
llvm::ArrayRef<Row> tensorMemoryRows();
llvm::ArrayRef<Row> clusterRows();
llvm::ArrayRef<Row> syncRows();

/// The row of an instruction whose result is never modelled.
inline void notModelled(Operation &op) { op.fail(); }

/// `%tid.x` and the like; null for a name that is not modelled.
llvm::Value *specialRegister(Emitter &ir, llvm::StringRef name);
llvm::Value *laneId(Emitter &ir);

/// Emits what a barrier asks of its number and its count.
void requireOperands(Emitter &ir, const Barrier &barrier);
/// Emits what a multicast asks of its mask.
void requireBlocksOfCluster(Emitter &ir, llvm::Value *mask);

/// What `.ftz` does to an operand or a result.
llvm::Value *flushSubnormal(Emitter &ir, llvm::Value *number);
/// What `.sat` does: clamps to 0..1, and NaN becomes 0.
llvm::Value *saturate(Emitter &ir, llvm::Value *number);
/// What `.relu` does: a negative number becomes 0, and NaN stays.
llvm::Value *rectify(Emitter &ir, llvm::Value *number);
void convert(Operation &op);

} // namespace kcheck::effects
