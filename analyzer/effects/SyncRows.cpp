// Barriers, exchanges within a warp, fences and traps.

#include "analyzer/effects/Mbarriers.h"
#include "analyzer/effects/Table.h"
#include "analyzer/frontend/DispatchLoops.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/IntrinsicsNVPTX.h>
#include <llvm/IR/PatternMatch.h>

using namespace llvm;

namespace kcheck::effects {
namespace {

using ptx::Operand;

/// Calls llvm.nvvm.NAME, reading its arguments from these operands. Null if there is no such call.
Value *callNvvm(Operation &op, const Twine &name, ArrayRef<size_t> operands) {
  Intrinsic::ID id = Intrinsic::lookupIntrinsicID(("llvm.nvvm." + name).str());
  FunctionType *type =
      id && !Intrinsic::isOverloaded(id) ? Intrinsic::getType(op.ir.getContext(), id) : nullptr;
  if (!type || type->getNumParams() != operands.size()) {
    op.fail();
    return nullptr;
  }
  SmallVector<Value *, 4> arguments;
  for (auto [parameter, index] : zip(type->params(), operands)) {
    unsigned bits = op.ir.bitsOf(parameter);
    Value *value = op.read(index, bits == 1 ? ptx::pred : ptx::Type{ptx::Type::Bits, bits});
    arguments.push_back(op.ir.reinterpret(value, parameter));
  }
  CallInst *call =
      CallInst::Create(Intrinsic::getOrInsertDeclaration(&op.ir.module(), id), arguments);
  if (const std::optional<Barrier> barrier = barrierOf(*call))
    requireOperands(op.ir, *barrier);
  return op.ir.Insert(call);
}

/// Writes a result, or the two of a pair, to the first operand.
void writeResults(Operation &op, Value *result) {
  if (!result)
    return;
  if (!result->getType()->isStructTy())
    return op.write(0, result);
  ArrayRef<Operand> targets = op.elements(0);
  if (targets.size() > 2)
    return op.fail();
  for (auto [index, target] : enumerate(targets))
    op.write(target, op.ir.CreateExtractValue(result, index));
}

void blockBarrier(Operation &op) {
  op.take("cta");
  bool aligned = op.take("aligned") || op.name == "bar";
  std::string action = op.takeAny({"sync", "arrive", "red"}).str();
  bool reduces = action == "red";
  if (reduces) {
    action += "." + op.takeAny({"popc", "and", "or"}).str();
    op.takeType();
  }
  SmallVector<size_t, 3> operands;
  for (size_t i = reduces; i < op.size(); ++i)
    operands.push_back(i);
  bool counted = operands.size() > (reduces ? 2 : 1);
  Value *result = callNvvm(
      op, "barrier.cta." + action + (aligned ? ".aligned" : "") + (counted ? ".count" : ".all"),
      operands);
  if (reduces)
    writeResults(op, result);
}

void warpBarrier(Operation &op) { callNvvm(op, "bar.warp.sync", {0}); }

/// The lane that a shuffle names, and whether it lies within the caller's segment.
std::pair<Value *, Value *> namedLane(Operation &op, StringRef mode, Value *lane) {
  constexpr unsigned lastLane = launch::warpSize - 1;
  Emitter &ir = op.ir;
  Value *distance = ir.CreateAnd(op.read(2, ptx::b32), lastLane), *control = op.read(3, ptx::b32);
  Value *segment = ir.CreateAnd(ir.CreateLShr(control, 8), lastLane);
  Value *within = ir.CreateXor(segment, lastLane);
  Value *first = segment == ir.getInt32(0) ? segment : ir.CreateAnd(lane, segment);
  Value *limit = ir.CreateAdd(first, ir.CreateAnd(control, within));
  Value *named = mode == "up"     ? ir.CreateSub(lane, distance)
                 : mode == "down" ? ir.CreateAdd(lane, distance)
                 : mode == "bfly" ? ir.CreateXor(lane, distance)
                                  : ir.CreateAdd(first, ir.CreateAnd(distance, within));
  if (mode == "idx" && isa<ConstantInt>(control) && ir.CreateAnd(control, within) == within)
    return {named, ir.getTrue()};
  return {named, mode == "up" ? ir.CreateICmpSLE(limit, named) : ir.CreateICmpSLE(named, limit)};
}

/// CUDA passes 32 less the width. It leaves other widths undefined, and they make no segments.
void requireWidth(Emitter &ir, Value *control) {
  Value *width = ir.CreateSub(ir.getInt32(launch::warpSize), ir.CreateAShr(control, 8));
  Value *below = ir.CreateSub(width, ir.getInt32(1));
  ir.require({.condition = ir.CreateICmpUGT(ir.CreateXor(width, below), below),
              .operand = width,
              .need = "a width that is a power of two"});
  ir.require({.condition = ir.CreateICmpULE(width, ir.getInt32(launch::warpSize)),
              .operand = width,
              .need = "a width of at most 32"});
}

/// A lane that names one outside its segment reads itself.
void shuffle(Operation &op) {
  Emitter &ir = op.ir;
  StringRef mode = op.takeAny({"up", "down", "bfly", "idx"});
  ArrayRef<Operand> targets = op.elements(0);
  op.require(!mode.empty() && op.take("b32") && op.size() == 5 && targets.size() <= 2);
  // PTX defines every control word. CUB passes -1 in a warp that has no valid items.
  if (!cast<CallBase>(ir.original()).isInlineAsm())
    requireWidth(ir, op.read(3, ptx::b32));
  Value *lane = laneId(ir);
  auto [named, isInSegment] = namedLane(op, mode, lane);
  Value *mask = op.read(4, ptx::b32), *value = op.read(1, ptx::b32);
  op.write(targets.front(), ir.shuffle(mode, mask, value, ir.choose(isInSegment, named, lane)));
  if (targets.size() == 2)
    op.write(targets.back(), isInSegment);
}

void vote(Operation &op) {
  op.require(op.take("sync"));
  op.takeType();
  writeResults(
      op, callNvvm(op, "vote." + op.takeAny({"all", "any", "uni", "ballot"}) + ".sync", {2, 1}));
}

void match(Operation &op) {
  StringRef mode = op.takeAny({"any", "all"});
  op.require(op.take("sync"));
  std::string width = std::to_string(op.takeType().bits);
  writeResults(
      op, callNvvm(op, "match." + mode + ".sync.i" + width + (mode == "all" ? "p" : ""), {2, 1}));
}

void reduceWarp(Operation &op) {
  StringRef operation = op.takeAny({"add", "min", "max", "and", "or", "xor"});
  ptx::Type type = op.takeType();
  bool ordered = operation == "min" || operation == "max";
  StringRef prefix = type.isFloat() ? "f" : ordered && !type.isSigned() ? "u" : "";
  writeResults(op, callNvvm(op, "redux.sync." + prefix + operation, {1, 2}));
}

void activeMask(Operation &op) {
  op.takeType();
  writeResults(op, callNvvm(op, "activemask", {}));
}

void elect(Operation &op) { writeResults(op, callNvvm(op, "elect.sync", {1})); }

void orders(Operation &op) {
  op.takeRest();
  op.ir.ordering(op.ir.getVoidTy());
}

void waitForGroups(Operation &op) {
  op.takeRest();
  op.ir.ordering(op.ir.getVoidTy(), op.read(0, ptx::b32));
}

/// Of arrivals or of bytes: an mbarrier has 20 bits for each.
void requireCount(Emitter &ir, Value *count, bool mayBeZero) {
  const unsigned least = mayBeZero ? 0 : 1;
  ir.require({.condition = ir.CreateICmpULT(ir.CreateSub(count, ir.getInt32(least)),
                                            ir.getInt32((1U << 20) - least)),
              .operand = count,
              .need = mayBeZero ? "a count from 0 to 1048575" : "a count from 1 to 1048575"});
}

/// Whether it is only ever flipped or copied, starting from bits or from what memory holds.
bool isToggle(const Value *parity) {
  using namespace PatternMatch;
  SmallSetVector<const Value *, 8> sources;
  sources.insert(parity);
  for (size_t i = 0; i < sources.size(); ++i) { // NOLINT(modernize-loop-convert): it grows.
    const Value *source = sources[i];
    // Triton passes -1 for 1, and the hardware reads one bit.
    if (source->getType()->isIntegerTy(1) || isa<LoadInst>(source) ||
        PatternMatch::match(source, m_CombineOr(m_Zero(), m_One())) ||
        PatternMatch::match(source, m_And(m_Value(), m_One())))
      continue;
    if (Value *flipped = nullptr; PatternMatch::match(source, m_Sub(m_One(), m_Value(flipped))))
      sources.insert(flipped);
    else if (isa<PHINode, SelectInst, ZExtInst, SExtInst, TruncInst>(source) ||
             PatternMatch::match(source, m_Xor(m_Value(), m_Value())))
      sources.insert_range(cast<User>(source)->operand_values());
    else
      return false;
  }
  return true;
}

/// Pipelines flip it now and then, which the summary of a loop does not follow.
void requireParity(Emitter &ir, Value *parity) {
  if (!isToggle(parity))
    ir.require({.condition = ir.CreateICmpULE(parity, ir.getInt32(1)),
                .operand = parity,
                .need = "a parity of 0 or 1"});
}

/// Every form names its 8-byte object, after its result if it has one.
void memoryBarrier(Operation &op) {
  Emitter &ir = op.ir;
  Space space = op.takeSpace();
  const StringRef action = op.takeAny({"init", "inval"});
  const bool isAtomic = action.empty();
  const bool takesParity = op.take("parity");
  const bool waits = any_of(op.takeRest(), [](StringRef each) { return each.ends_with("wait"); });
  size_t at = op[0].kind == Operand::Address ? 0 : 1;
  Value *pointer = op.address(at, space);
  Value *number = ir.getInt32(1);
  if ((!waits || takesParity) && op.size() > at + 1) {
    number = op.read(at + 1, ptx::b32);
    if (takesParity)
      requireParity(ir, number);
    else
      requireCount(ir, number, /*mayBeZero=*/action != "init");
  }
  ir.touch(marker::Writes | (isAtomic ? marker::Reads : 0), pointer, ir.getInt64(8), 8);
  ir.allowOnly({Shared});
  SmallVector<Value *, 8> operands = op.inputs(at + 1);
  operands.insert(operands.begin(), pointer);
  // For mbarrierOperationOf().
  operands.append({number, ir.getInt1(op[0].kind == Operand::Sink && op[0].value == retriedSink)});
  ir.ordering(ir.getVoidTy(), operands);
  if (at == 1)
    op.writeOpaque(0, {});
}

void trap(Operation &op) { op.ir.CreateIntrinsic(Intrinsic::trap, {}); }

void ignored(Operation &op) { op.takeRest(); }

void setRegisters(Operation &op) {
  // Each of Triton's partitions has an instruction of its own, also if they share a warpgroup.
  op.ir.converge(op.ir.function().hasFnAttribute(frontend::dispatchesAttribute) ? launch::warpSize
                                                                                : warpgroupSize);
  op.takeRest();
  // An intrinsic is spelled without its operand.
  if (op.size() == 0)
    return;
  const uint64_t count = op.immediate(0);
  op.ir.require({.condition = op.ir.getInt1(count >= 24 && count <= 256 && count % 8 == 0),
                 .operand = op.ir.getInt32(count),
                 .need = "a multiple of 8 from 24 to 256"});
}

template <void (*Emit)(Operation &)>
void inWarpgroup(Operation &op) {
  op.ir.converge(warpgroupSize);
  Emit(op);
}

constexpr Row rows[] = {
    {"bar", blockBarrier, Row::Acts},
    {"barrier", blockBarrier, Row::Acts},
    {"bar.warp.sync", warpBarrier, Row::Acts},
    {"shfl.sync", shuffle, Row::Acts},
    {"vote", vote, Row::Acts},
    {"match", match, Row::Acts},
    {"redux.sync", reduceWarp, Row::Acts},
    {"activemask", activeMask, Row::Acts},
    {"elect.sync", elect, Row::Acts},
    {"barrier.cluster", orders, Row::Acts},
    {"membar", orders, Row::Acts},
    {"fence", orders, Row::Acts},
    {"cp.async.wait_group", waitForGroups, Row::Acts},
    {"cp.async.wait_all", orders, Row::Acts},
    {"cp.async.bulk.wait_group", waitForGroups, Row::Acts},
    {"wgmma.wait_group", inWarpgroup<orders>, Row::Acts},
    {"mbarrier", memoryBarrier, Row::Acts},
    {"cp.async.mbarrier.arrive", memoryBarrier, Row::Acts},
    {"mbarrier.pending_count", notModelled},
    {"trap", trap, Row::Acts},
    {"brkpt", trap, Row::Acts},
    {"cp.async.commit_group", orders, Row::Acts},
    {"cp.async.bulk.commit_group", orders, Row::Acts},
    {"wgmma.commit_group", inWarpgroup<ignored>, Row::Acts},
    {"wgmma.fence", inWarpgroup<ignored>, Row::Acts},
    {"griddepcontrol", ignored, Row::Acts},
    {"nanosleep", ignored, Row::Acts},
    {"setmaxnreg", setRegisters, Row::Acts},
    {"pmevent", ignored, Row::Acts},
};

} // namespace

void requireOperands(Emitter &ir, const Barrier &barrier) {
  ir.require({.condition = ir.CreateICmpULT(barrier.number, ir.getInt32(barrierCount)),
              .operand = barrier.number,
              .need = "a number from 0 to 15"});
  if (!barrier.count)
    return;
  ir.require({.condition = ir.CreateIsNull(ir.CreateAnd(barrier.count, launch::warpSize - 1)),
              .operand = barrier.count,
              .need = "a thread count that is a multiple of 32"});
  if (!barrier.waits)
    ir.require({.condition = ir.CreateIsNotNull(barrier.count), .need = "a thread count above 0"});
}

ArrayRef<Row> syncRows() { return rows; }

} // namespace kcheck::effects
