#include "analyzer/model/Executor.h"
#include "analyzer/term/Rewrite.h"

#include <llvm/IR/DataLayout.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/IntrinsicsNVPTX.h>
#include <llvm/Support/NVPTXAddrSpace.h>

namespace kcheck::model {
namespace {

using effects::AccessKind;
using effects::CallKind;

bool livesIn(const Object &object, unsigned addressSpace) {
  using namespace llvm::NVPTXAS;
  switch (addressSpace) {
  case ADDRESS_SPACE_GENERIC: return true;
  case ADDRESS_SPACE_SHARED:
  case ADDRESS_SPACE_SHARED_CLUSTER: return object.isShared();
  case ADDRESS_SPACE_LOCAL: return object.kind == Object::Kind::Local;
  case ADDRESS_SPACE_CONST: return object.kind == Object::Kind::Global;
  default: return !object.isShared() && object.kind != Object::Kind::Local;
  }
}

} // namespace

void Executor::recordAccesses(const llvm::Instruction &instruction) {
  if (machine.probing)
    return;
  for (const auto &[index, access] : llvm::enumerate(effects::accessesOf(instruction)))
    recordAccess(access, index);
}

void Executor::recordAccess(const effects::Access &access, unsigned index) {
  const Cell pointer = valueOf(*access.pointer).front(), size = valueOf(*access.bytes).front();
  const Term bytes = machine.asUnsigned(size.bits, machine.widthOf(access.bytes->getType()));
  const Term touches = nonNegative(bytes - 1);
  machine.flow.use(machine.point.guard, size.taint);
  machine.flow.use(both(machine.point.guard, touches), pointer.taint);

  Terms stored;
  if (const auto *store = llvm::dyn_cast<llvm::StoreInst>(machine.point.site))
    if (const llvm::Value &value = *store->getValueOperand();
        (follows(value) || llvm::isa<llvm::Constant>(value)) &&
        value.getType()->getScalarSizeInBits() <= 64)
      for (const Cell &cell : valueOf(value))
        stored.push_back(cell.object ? model.objects.toInteger(cell, 0)
                                     : machine.toInteger(cell.bits));

  llvm::Type *type = access.pointer->getType();
  for (const auto &[number, chosen] : Objects::choices(pointer.object)) {
    const Object &object = model.objects[number];
    const Term happens = both(chosen, touches);
    const Term guard = both(machine.point.guard, happens);
    if (guard.isFalse())
      continue;
    if (access.kind != AccessKind::Read)
      model.written.insert(object.storage);

    const std::string what = access.kind == AccessKind::Read ? "a read" : "a write";
    if (object.kind == Object::Kind::Untraced)
      machine.gap(happens, reason::untracedPointer,
                  what + " through a pointer that is loaded from memory, uninitialised or "
                         "made from an integer");
    else if (object.kind == Object::Kind::Undescribed)
      machine.gap(happens, reason::unknownSize,
                  what + " through '" + object.displayName + "', whose size is not known",
                  "describe it: --shape " + object.key + "=D0,D1,...");
    else if (!object.bytes)
      machine.gap(happens, reason::unknownSize,
                  what + " of '" + object.displayName + "', whose size is not known");
    else if (!livesIn(object, type->getPointerAddressSpace()))
      machine.gap(happens, reason::undefinedBehaviour,
                  what + " of '" + object.displayName + "' in the wrong address space");
    else
      model.accesses.push_back({{machine.point.site, guard, machine.point.iteration},
                                index,
                                access.kind,
                                access.asynchronous,
                                number,
                                pointer.bits,
                                machine.layout.getIndexTypeSizeInBits(type),
                                bytes,
                                access.alignment,
                                stored,
                                access.atomicity,
                                model.barriers.size()});
  }
}

Cells Executor::load(const llvm::Instruction &instruction) {
  const auto *plain = llvm::dyn_cast<llvm::LoadInst>(&instruction);
  if (!plain)
    return approximated(instruction.getType(), "the result of an atomic operation",
                        reason::atomicResult);
  const Cell pointer = valueOf(*plain->getPointerOperand()).front();
  Cells cells;
  for (const Field &field : fieldsOf(plain->getType(), machine.layout)) {
    const Cell address{pointer.bits + Int(field.offset), pointer.object};
    const Cell exchanged = readShared(machine, address, field.type);
    cells.push_back(memory.load(address, field.type));
    if (exchanged.bits)
      cells.back() = exchanged;
  }
  return cells;
}

void Executor::updateMemory(const llvm::Instruction &instruction) {
  for (const effects::Access &access : effects::accessesOf(instruction)) {
    if (access.kind == AccessKind::Read)
      continue;
    const Cell pointer = valueOf(*access.pointer).front();
    const Term bytes = machine.asUnsigned(valueOf(*access.bytes).front().bits,
                                          machine.widthOf(access.bytes->getType()));
    const auto *store = llvm::dyn_cast<llvm::StoreInst>(&instruction);
    const auto *fill = llvm::dyn_cast<llvm::MemSetInst>(&instruction);
    if (store && (llvm::isa<llvm::Constant>(store->getValueOperand()) ||
                  follows(*store->getValueOperand()))) {
      const llvm::Value &value = *store->getValueOperand();
      for (const auto &[field, cell] :
           llvm::zip_equal(fieldsOf(value.getType(), machine.layout), valueOf(value))) {
        // Lanes of less than a byte share one, and what pads an odd width is not defined.
        if (!machine.layout.typeSizeEqualsStoreSize(field.type)) {
          memory.store(pointer, bytes, {{}, {}, cell.taint});
          continue;
        }
        // A pointer is kept as its object and offset, which stand for its generic address.
        const bool keeps = !cell.object || field.type->getPointerAddressSpace() == 0;
        memory.store(
            {pointer.bits + Int(field.offset), pointer.object},
            model.store.number(machine.layout.getTypeStoreSize(field.type).getFixedValue()),
            keeps ? cell
                  : Cell{model.objects.toInteger(cell, field.type->getPointerAddressSpace()),
                         {},
                         cell.taint});
      }
    } else if (const auto *copy = llvm::dyn_cast<llvm::MemTransferInst>(&instruction)) {
      memory.copy(pointer, valueOf(*copy->getRawSource()).front(), bytes);
    } else if (fill && valueOf(*fill->getValue()).front().bits.isNumber(0)) {
      memory.fillWithZeros(pointer, bytes);
    } else {
      // What an atomic or a fill leaves is not modelled, but an overflow in it still arrives.
      Cell left;
      for (const llvm::Value *operand : instruction.operands())
        if (operand->getType()->isIntegerTy() && kernel.flow.feeds(*operand))
          left.taint = machine.flow.join(left.taint, valueOf(*operand).front().taint);
      memory.store(pointer, bytes, left);
    }
  }
}

std::optional<Cells> Executor::call(const llvm::CallBase &call) {
  const bool feeds = follows(call);
  const Term always = model.store.truth(true);
  switch (effects::classify(call)) {
  case CallKind::Register: return Cells{{specialRegister(call)}};
  case CallKind::Arbitrary: {
    Cells cells;
    if (feeds)
      for (const Field &field : fieldsOf(call.getType(), machine.layout))
        cells.push_back(machine.arbitrary(field.type));
    return cells;
  }
  case CallKind::Unknown:
    machine.gap(always, reason::unmodelledInstruction,
                "'" + effects::describe(call) + "' is not modelled and may touch memory");
    break;
  case CallKind::Barrier:
    model.barriers.push_back(machine.point);
    if (feeds && !call.getType()->isVoidTy() && isBlockBarrier(call)) {
      machine.flow.use(machine.point.guard,
                       valueOf(*call.getArgOperand(call.arg_size() - 1)).front().taint);
      const Term votes = machine.approximate({0, call.getType()->isIntegerTy(1) ? 1 : 1024},
                                             "a vote of the whole block");
      machine.markUniform(votes);
      return Cells{{call.getType()->isIntegerTy(1) ? nonNegative(votes - 1) : votes}};
    }
    break;
  case CallKind::Shuffle:
    if (const Term value = feeds ? shuffle(call) : Term()) {
      // Another lane's overflow is this thread's in some other instance of the model.
      machine.flow.use(machine.point.guard, valueOf(*call.getArgOperand(1)).front().taint);
      return Cells{{value, {}, valueOf(*call.getArgOperand(2)).front().taint}};
    }
    [[fallthrough]];
  case CallKind::Warp:
    if (feeds)
      for (const llvm::Value *operand : call.args())
        machine.flow.use(machine.point.guard, valueOf(*operand).front().taint);
    break;
  case CallKind::Trap:
    model.traps.push_back(machine.point);
    machine.moveTo(~always);
    break;
  case CallKind::Assume:
    model.compilerAssumptions.emplace_back(machine.point,
                                           valueOf(*call.getArgOperand(0)).front().bits);
    break;
  default: break;
  }
  return std::nullopt;
}

Term Executor::specialRegister(const llvm::CallBase &call) {
  const llvm::StringRef name = call.getCalledFunction()->getName();
  const LaunchTerms &launch = model.launch;
  const unsigned axis = name.back() - 'x';
  if (name.contains(".nctaid."))
    return launch.grid[axis];
  if (name.contains(".ctaid."))
    return launch.blockIndex[axis];
  return name.contains(".ntid.") ? launch.block[axis] : launch.threadIndex[axis];
}

/// A shuffle yields its operand as another lane computes it, provided that this lane takes part.
Term Executor::shuffle(const llvm::CallBase &call) {
  namespace Id = llvm::Intrinsic;
  constexpr Int warp = 32;
  const auto operand = [&](unsigned i) { return valueOf(*call.getArgOperand(i)).front().bits; };
  const Term thread = model.launch.threadIndex[0], control = operand(3);
  if (!floorMod(operand(0) + 1, pow2(32)).isNumber(0) || !control.isNumber() ||
      !floorMod(model.launch.block[0], warp).isNumber(0) || thread.isNumber())
    return {};

  const Term lane = floorMod(thread, warp), distance = floorMod(operand(2), warp);
  const Int segmentMask = control->constant >> 8 & 31;
  const Term first = bitAnd(lane, lane.number(segmentMask));
  const Term limit = first + (control->constant & 31 & ~segmentMask);
  Term source;
  switch (call.getIntrinsicID()) {
  case Id::nvvm_shfl_sync_up_i32: source = lane - distance; break;
  case Id::nvvm_shfl_sync_down_i32: source = lane + distance; break;
  case Id::nvvm_shfl_sync_bfly_i32: source = bitXor(lane, distance); break;
  default: source = first + bitAnd(distance, lane.number(31 & ~segmentMask)); break;
  }
  const bool upwards = call.getIntrinsicID() == Id::nvvm_shfl_sync_up_i32;
  source = select(upwards ? lessEqual(limit, source) : lessEqual(source, limit), source, lane);
  term::Substitution inSourceLane;
  inSourceLane.set(thread, floorDiv(thread, warp) * warp + source);

  constexpr unsigned ownToEachThread = term::Approximation | term::Arbitrary;
  for (const Term part : conjuncts(machine.point.guard))
    if ((part->roles & ownToEachThread) != 0 ||
        !model.prover.proves(machine.point.guard, inSourceLane(part)))
      return {};
  const Term value = machine.asSigned(operand(1), machine.widthOf(call.getType()));
  if ((value->roles & (ownToEachThread | term::Counter)) == 0)
    return inSourceLane(value);
  return machine.approximate(intersect(value->range, Interval::ofSigned(64)),
                             "a value from another lane");
}

} // namespace kcheck::model
