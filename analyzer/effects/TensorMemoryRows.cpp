// Blackwell's tcgen05. What it touches in tensor memory, and the tiles that it reads through
// descriptors, are not modelled. It writes no other memory than these rows say, so the rest of a
// kernel can be decided.

#include "analyzer/effects/Table.h"

using namespace llvm;

namespace kcheck::effects {
namespace {

void requireColumns(Operation &op) {
  Emitter &ir = op.ir;
  op.require(op.size() == 2);
  Value *columns = op.read(1, ptx::b32), *below = ir.CreateSub(columns, ir.getInt32(1));
  Value *isInRange = ir.CreateICmpULE(ir.CreateSub(columns, ir.getInt32(32)), ir.getInt32(480));
  ir.require({.condition = ir.CreateAnd(isInRange, ir.CreateIsNull(ir.CreateAnd(columns, below))),
              .operand = columns,
              .need = "32, 64, 128, 256 or 512 columns"});
}

/// Writes the address of the columns to shared memory.
void allocate(Operation &op) {
  Emitter &ir = op.ir;
  const Space space = op.takeSpace();
  op.require(op.takePrefixed("cta_group::") && op.take("sync") && op.take("aligned") &&
             op.take("b32"));
  requireColumns(op);
  ir.converge(launch::warpSize);
  ir.touch(marker::Writes | marker::Collective, op.address(0, space), ir.getInt64(4), 4);
  ir.allowOnly({Shared});
}

void commit(Operation &op) {
  Emitter &ir = op.ir;
  const Space space = op.takeSpace();
  op.require(op.takePrefixed("cta_group::") && op.take("mbarrier::arrive::one") && op.take("b64"));
  if (op.take("multicast::cluster"))
    requireBlocksOfCluster(ir, op.read(1, {ptx::Type::Bits, 16}));
  ir.touch(marker::Reads | marker::Writes | marker::Asynchronous, op.address(0, space),
           ir.getInt64(8), 8);
  ir.allowOnly({Shared});
  ir.ordering(ir.getVoidTy());
}

void staysInTensorMemory(Operation &op) {
  if (op.take("aligned"))
    op.ir.converge(launch::warpSize);
  op.takeRest();
  op.ir.ordering(op.ir.getVoidTy());
}

void load(Operation &op) {
  // A reduction has a second result.
  op.require(!op.take("red"));
  staysInTensorMemory(op);
  op.writeOpaque(0, {});
}

constexpr Row rows[] = {
    {"tcgen05.alloc", allocate, Row::Acts},
    {"tcgen05.commit", commit, Row::Acts},
    {"tcgen05.ld", load, Row::Acts},
    {"tcgen05.st", staysInTensorMemory, Row::Acts},
    {"tcgen05.mma", staysInTensorMemory, Row::Acts},
    {"tcgen05.cp", staysInTensorMemory, Row::Acts},
    {"tcgen05.shift", staysInTensorMemory, Row::Acts},
    {"tcgen05.dealloc", staysInTensorMemory, Row::Acts},
    {"tcgen05.relinquish_alloc_permit", staysInTensorMemory, Row::Acts},
    {"tcgen05.wait::ld", staysInTensorMemory, Row::Acts},
    {"tcgen05.wait::st", staysInTensorMemory, Row::Acts},
    {"tcgen05.fence::before_thread_sync", staysInTensorMemory, Row::Acts},
    {"tcgen05.fence::after_thread_sync", staysInTensorMemory, Row::Acts},
};

} // namespace

ArrayRef<Row> tensorMemoryRows() { return rows; }

} // namespace kcheck::effects
