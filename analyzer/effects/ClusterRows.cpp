// Addresses in the other blocks of a cluster, and the stores that signal an mbarrier there.

#include "analyzer/effects/Table.h"

using namespace llvm;

namespace kcheck::effects {
namespace {

/// separateRemoteAccesses() knows the result by its step of no bytes.
void mapAddress(Operation &op) {
  Emitter &ir = op.ir;
  const Space space = op.takeSpace();
  op.takeType();
  op.require(op.size() == 3 && (space == Generic || space == Shared));
  Value *rank = op.read(2, ptx::b32);
  ir.require({.condition = ir.CreateICmpULT(rank, specialRegister(ir, "%cluster_nctarank")),
              .operand = rank,
              .need = "the rank of a block of the cluster"});
  Value *own = op.asPointer(op[1], space);
  if (space == Generic)
    own = ir.toSpace(ir.toSpace(own, Shared), Generic);
  op.write(0, ir.Insert(GetElementPtrInst::Create(ir.getInt8Ty(), own, ir.getInt32(0))));
}

void storeAndSignal(Operation &op) {
  Emitter &ir = op.ir;
  const Space space = op.takeSpace();
  const StringRef vector = op.takeAny({"v2", "v4"});
  const uint64_t bytes = (vector.empty() ? 1 : vector.back() - '0') * op.takeType().totalBits() / 8;
  op.require(op.take("mbarrier::complete_tx::bytes") && op.size() == 3 && bytes != 0);
  op.takeRest();
  constexpr unsigned updates = marker::Reads | marker::Writes;
  ir.touch(marker::Asynchronous | marker::Collective |
               (op.name == "red.async" ? updates : marker::Writes),
           op.address(0, space), ir.getInt64(bytes), bytes);
  ir.allowOnly({Shared});
  ir.touch(updates | marker::Asynchronous, op.address(2, space), ir.getInt64(8), 8);
  ir.allowOnly({Shared});
}

constexpr Row rows[] = {
    {"mapa", mapAddress, Row::Divides},
    {"st.async", storeAndSignal, Row::Acts},
    {"red.async", storeAndSignal, Row::Acts},
};

} // namespace

ArrayRef<Row> clusterRows() { return rows; }

} // namespace kcheck::effects
