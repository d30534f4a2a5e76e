// Loads, stores, atomics and asynchronous copies.

#include "analyzer/effects/Table.h"

#include <llvm/ADT/StringSwitch.h>

using namespace llvm;

namespace kcheck::effects {
namespace {

using ptx::Operand;

struct CacheHints {
  unsigned operands = 0;
  /// Whether one of them is only for global memory.
  bool needGlobal = false;
  /// Whether it goes past the block's own cache, as code that polls does.
  bool isCoherent = false;
};

CacheHints takeCacheHints(Operation &op) {
  CacheHints hints{op.take("L2::cache_hint")};
  hints.needGlobal = op.take("nc") || hints.operands != 0;
  hints.isCoherent = !op.takeAny({"cg", "cv", "wt"}).empty();
  while (op.takePrefixed("L1::") || op.takePrefixed("L2::") ||
         !op.takeAny({"ca", "cs", "lu", "wb"}).empty()) {
  }
  return hints;
}

/// The modifiers that ld, st, atom and red share.
struct Transfer {
  explicit Transfer(Operation &op) : space(op.takeSpace()), type(op.takeType()) {
    const CacheHints hints = takeCacheHints(op);
    const bool isMapped = op.take("mmio");
    hintOperands = hints.operands;
    isVolatile = isMapped || op.take("volatile") || hints.isCoherent;
    StringRef vector = op.takeAny({"v2", "v4", "v8"});
    count = vector.empty() ? 1 : vector.back() - '0';
    ordering = StringSwitch<AtomicOrdering>(
                   op.takeAny({"weak", "relaxed", "acquire", "release", "acq_rel"}))
                   .Case("relaxed", AtomicOrdering::Monotonic)
                   .Case("acquire", AtomicOrdering::Acquire)
                   .Case("release", AtomicOrdering::Release)
                   .Case("acq_rel", AtomicOrdering::AcquireRelease)
                   .Default(AtomicOrdering::NotAtomic);
    StringRef named = op.takeAny({"cta", "cluster", "gpu", "sys"});
    scopeFlag = named == "cta"       ? marker::WithinBlock
                : named == "cluster" ? marker::WithinCluster
                                     : 0U;
    scope = op.ir.getContext().getOrInsertSyncScopeID(named == "cta"       ? "block"
                                                      : named == "cluster" ? "cluster"
                                                      : named == "sys"     ? ""
                                                                           : "device");
    if (type == ptx::pred) {
      op.fail();
      type = ptx::b32;
    }
    if (hints.needGlobal || isMapped || isWidest() || op.name == "ldu")
      spaces = {Global};
    else if (ordering != AtomicOrdering::NotAtomic)
      spaces = {Global, Shared};
  }

  uint64_t bytes() const { return count * type.totalBits() / 8; }
  bool isWidest() const { return bytes() == 32; }

  template <typename Access>
  void order(Operation &op, Access *access, AtomicOrdering impossible) const {
    op.require(ordering != impossible && ordering != AtomicOrdering::AcquireRelease);
    access->setVolatile(isVolatile);
    if (ordering != AtomicOrdering::NotAtomic)
      access->setAtomic(ordering, scope);
    op.ir.allowOnly(spaces);
  }

  Space space;
  Spaces spaces = Spaces::all();
  ptx::Type type;
  unsigned hintOperands;
  bool isVolatile;
  unsigned count;
  AtomicOrdering ordering;
  SyncScope::ID scope;
  unsigned scopeFlag;
};

void requireAligned(Emitter &ir, Value *pointer, uint64_t alignment) {
  Value *address = ir.reinterpret(pointer, ir.getInt32Ty());
  ir.require({.condition = ir.CreateIsNull(ir.CreateAnd(address, alignment - 1)),
              .kind = FaultKind::Misaligned,
              .need = "an address that is a multiple of " + std::to_string(alignment)});
}

bool isSink(const Operand &operand) { return operand.kind == Operand::Sink; }

/// A transfer of 256 bits does not touch the elements that are sinks.
void transferAroundSinks(Operation &op, const Transfer &transfer, bool loads) {
  Emitter &ir = op.ir;
  ArrayRef<Operand> elements = op.elements(loads ? 0 : 1);
  Value *start = op.address(loads ? 1 : 0, transfer.space);
  if (isSink(elements.front()))
    requireAligned(ir, start, transfer.bytes());
  for (auto [index, element] : enumerate(elements)) {
    if (isSink(element))
      continue;
    const uint64_t offset = index * transfer.bytes() / transfer.count;
    const Align alignment = commonAlignment(Align(transfer.bytes()), offset);
    Value *pointer = ir.advance(start, ir.getInt64(offset));
    if (loads) {
      LoadInst *loaded = ir.CreateAlignedLoad(llvmType(ir, transfer.type), pointer, alignment);
      transfer.order(op, loaded, AtomicOrdering::Release);
      op.write(element, loaded, transfer.type.isSigned());
    } else {
      transfer.order(op, ir.CreateAlignedStore(op.read(element, transfer.type), pointer, alignment),
                     AtomicOrdering::Acquire);
    }
  }
}

void load(Operation &op) {
  Emitter &ir = op.ir;
  Transfer transfer(op);
  ArrayRef<Operand> targets = op.elements(0);
  if (targets.size() != transfer.count || op.size() != 2 + transfer.hintOperands)
    return op.fail();
  if (transfer.isWidest() && any_of(targets, isSink))
    return transferAroundSinks(op, transfer, /*loads=*/true);
  // Loading what the register holds spares a cast, and keeps a pointer one.
  Type *element = llvmType(ir, transfer.type);
  Type *declared = op.declaredType(targets.front());
  if (declared && !declared->isVectorTy() && ir.bitsOf(declared) == ir.bitsOf(element) &&
      (transfer.count == 1 || !declared->isPointerTy()))
    element = declared;
  Type *type = transfer.count == 1 ? element : FixedVectorType::get(element, transfer.count);
  LoadInst *loaded =
      ir.CreateAlignedLoad(type, op.address(1, transfer.space), Align(transfer.bytes()));
  transfer.order(op, loaded, AtomicOrdering::Release);
  for (auto [index, target] : enumerate(targets))
    op.write(target, transfer.count == 1 ? loaded : ir.CreateExtractElement(loaded, index),
             transfer.type.isSigned());
}

void store(Operation &op) {
  Emitter &ir = op.ir;
  Transfer transfer(op);
  ArrayRef<Operand> sources = op.elements(1);
  if (sources.size() != transfer.count || op.size() != 2 + transfer.hintOperands)
    return op.fail();
  if (transfer.isWidest() && any_of(sources, isSink))
    return transferAroundSinks(op, transfer, /*loads=*/false);
  Value *value = nullptr;
  if (transfer.count == 1) {
    value = op.pointerIn(sources.front());
    if (!value || ir.bitsOf(value->getType()) != transfer.type.totalBits())
      value = op.read(sources.front(), transfer.type);
  } else {
    value =
        Constant::getNullValue(FixedVectorType::get(llvmType(ir, transfer.type), transfer.count));
    for (auto [index, source] : enumerate(sources))
      value = ir.CreateInsertElement(value, op.read(source, transfer.type), index);
  }
  Value *pointer = op.address(0, transfer.space);
  transfer.order(op, ir.CreateAlignedStore(value, pointer, Align(transfer.bytes())),
                 AtomicOrdering::Acquire);
}

StringRef takeAtomicOperation(Operation &op) {
  op.take("noftz");
  StringRef name =
      op.takeAny({"add", "and", "or", "xor", "min", "max", "inc", "dec", "exch", "cas"});
  op.require(!name.empty());
  return name;
}

AtomicRMWInst::BinOp atomicOpcode(StringRef name, ptx::Type type) {
  using Rmw = AtomicRMWInst;
  if (type.isFloat())
    return name == "add" ? Rmw::FAdd : name == "exch" ? Rmw::Xchg : Rmw::BAD_BINOP;
  if (type.kind == ptx::Type::Bits && (name == "min" || name == "max"))
    return Rmw::BAD_BINOP;
  return StringSwitch<Rmw::BinOp>(name)
      .Case("add", Rmw::Add)
      .Case("and", Rmw::And)
      .Case("or", Rmw::Or)
      .Case("xor", Rmw::Xor)
      .Case("min", type.isSigned() ? Rmw::Min : Rmw::UMin)
      .Case("max", type.isSigned() ? Rmw::Max : Rmw::UMax)
      .Case("inc", Rmw::UIncWrap)
      .Case("dec", Rmw::UDecWrap)
      .Case("exch", Rmw::Xchg)
      .Default(Rmw::BAD_BINOP);
}

void atomic(Operation &op) {
  Emitter &ir = op.ir;
  Transfer transfer(op);
  StringRef name = takeAtomicOperation(op);
  bool hasResult = op.name == "atom", compares = name == "cas";
  size_t at = hasResult;
  op.require(op.size() == at + 2 + compares + transfer.hintOperands &&
             op.elements(at + 1).size() == transfer.count);
  Value *pointer = op.address(at, transfer.space);
  Align alignment(transfer.bytes());
  auto ordering = transfer.ordering == AtomicOrdering::NotAtomic ? AtomicOrdering::Monotonic
                                                                 : transfer.ordering;
  auto opcode = atomicOpcode(name, transfer.type);
  bool scalar = transfer.count == 1 && transfer.type.lanes == 1 && transfer.type.bits <= 64;
  if (!scalar || (compares ? transfer.type.isFloat() : opcode == AtomicRMWInst::BAD_BINOP)) {
    Value *old = ir.touch(marker::Reads | marker::Writes | transfer.scopeFlag, pointer,
                          ir.getInt64(transfer.bytes()), transfer.bytes(), op.inputs(at + 1));
    ir.allowOnly(transfer.count == 1 ? transfer.spaces : Spaces{Global});
    if (hasResult)
      op.writeOpaque(0, old);
    return;
  }
  Value *operand = op.read(op.elements(at + 1).front(), transfer.type);
  Value *old = nullptr;
  if (compares) {
    Value *pair = ir.CreateAtomicCmpXchg(
        pointer, operand, op.read(at + 2, transfer.type), alignment, ordering,
        AtomicCmpXchgInst::getStrongestFailureOrdering(ordering), transfer.scope);
    ir.allowOnly(transfer.spaces);
    old = ir.CreateExtractValue(pair, 0);
  } else {
    old = ir.CreateAtomicRMW(opcode, pointer, operand, alignment, ordering, transfer.scope);
    ir.allowOnly(transfer.spaces);
  }
  if (hasResult) {
    op.require(op.elements(0).size() == 1);
    op.write(op.elements(0).front(), old);
  }
}

void markAsynchronous(CallInst *call) {
  call->setMetadata(marker::asynchronousMetadata, MDNode::get(call->getContext(), {}));
}

void copyAsynchronously(Operation &op) {
  Emitter &ir = op.ir;
  size_t operands = op.size() - takeCacheHints(op).operands;
  op.require(op.takeSpace() == Shared && op.takeSpace() == Global);
  uint64_t size = op.immediate(2);
  if ((size != 4 && size != 8 && size != 16) || (operands != 3 && operands != 4))
    return op.fail();
  Value *target = op.address(0, Shared), *source = op.address(1, Global);
  Value *all = ir.getInt32(size), *copied = all;
  if (operands == 4) {
    Type *declared = op.declaredType(op[3]);
    const bool isFlag = declared && declared->isIntegerTy(1);
    copied = isFlag ? ir.choose(op.read(3, ptx::pred), ir.getInt32(0), all) : op.read(3, ptx::b32);
    if (!isFlag)
      ir.require({.condition = ir.CreateICmpULE(copied, all),
                  .operand = copied,
                  .need = "a source size of at most " + std::to_string(size)});
  }
  // What the source does not supply is filled with zeros.
  if (copied != all)
    markAsynchronous(ir.CreateMemSet(target, ir.getInt8(0), all, Align(size)));
  if (copied != ir.getInt32(0))
    markAsynchronous(ir.CreateMemCpy(target, Align(size), source, Align(size), copied));
}

constexpr uint64_t bulkUnit = 16;

void requireWholeUnits(Emitter &ir, Value *bytes) {
  ir.require({.condition = ir.CreateIsNull(ir.CreateAnd(bytes, bulkUnit - 1)),
              .operand = bytes,
              .kind = FaultKind::Misaligned,
              .need = "a size that is a multiple of 16"});
}

void copyBulk(Operation &op) {
  Emitter &ir = op.ir;
  Space to = op.takeSpace(), from = op.takeSpace();
  bool signals = op.take("mbarrier::complete_tx::bytes");
  op.require(to != Generic && from != Generic && (signals || op.take("bulk_group")));
  const bool multicasts = op.take("multicast::cluster");
  op.require(op.size() == 3 + signals + multicasts + takeCacheHints(op).operands);
  if (multicasts)
    requireBlocksOfCluster(ir, op.read(3 + signals, {ptx::Type::Bits, 16}));
  Value *target = op.address(0, to), *source = op.address(1, from), *bytes = op.read(2, ptx::b32);
  requireWholeUnits(ir, bytes);
  if (op.name == "cp.async.bulk") {
    markAsynchronous(ir.CreateMemCpy(target, Align(bulkUnit), source, Align(bulkUnit), bytes));
  } else {
    takeAtomicOperation(op);
    op.takeType();
    Value *data = ir.touch(marker::Reads | marker::Asynchronous, source, bytes, bulkUnit);
    ir.touch(marker::Reads | marker::Writes | marker::Asynchronous, target, bytes, bulkUnit, data);
  }
  if (signals)
    ir.touch(marker::Reads | marker::Writes | marker::Asynchronous, op.address(3, Shared),
             ir.getInt64(8), 8);
}

/// discard leaves a cache line undefined; applypriority only needs it to exist.
void cacheLine(Operation &op) {
  constexpr uint64_t line = 128;
  Space space = op.takeSpace();
  op.take("L2");
  takeCacheHints(op);
  op.require(op.size() == 2 && op.immediate(1) == line);
  op.ir.touch(op.name == "discard" ? marker::Writes : marker::Reads, op.address(0, space),
              op.ir.getInt64(line), line);
  op.ir.allowOnly({Global});
}

/// A prefetch of a bad address does nothing.
void prefetch(Operation &op) { op.takeRest(); }

void prefetchBulk(Operation &op) {
  op.takeRest();
  requireAligned(op.ir, op.address(0, Global), bulkUnit);
  requireWholeUnits(op.ir, op.read(1, ptx::b32));
}

constexpr Row rows[] = {
    {"ld", load, Row::Acts},
    {"ldu", load, Row::Acts},
    {"st", store, Row::Acts},
    {"atom", atomic, Row::Acts},
    {"red", atomic, Row::Acts},
    {"cp.async", copyAsynchronously, Row::Acts},
    {"cp.async.bulk", copyBulk, Row::Acts},
    {"cp.reduce.async.bulk", copyBulk, Row::Acts},
    {"discard", cacheLine, Row::Acts},
    {"applypriority", cacheLine, Row::Acts},
    {"prefetch", prefetch, Row::Acts},
    {"prefetchu", prefetch, Row::Acts},
    {"cp.async.bulk.prefetch", prefetchBulk, Row::Acts},
    {"cp.async.bulk.prefetch.tensor", prefetch, Row::Acts},
    // The texture unit clamps or wraps its coordinates.
    {"tex", notModelled},
    {"tld4", notModelled},
    {"txq", notModelled},
    {"suq", notModelled},
};

} // namespace

void requireBlocksOfCluster(Emitter &ir, Value *mask) {
  mask = ir.reinterpret(mask, ir.getInt32Ty());
  Value *beyond = ir.CreateLShr(mask, specialRegister(ir, "%cluster_nctarank"));
  ir.require({.condition = ir.CreateIsNull(beyond),
              .operand = mask,
              .need = "a mask that names only blocks of the cluster"});
}

ArrayRef<Row> memoryRows() { return rows; }

} // namespace kcheck::effects
