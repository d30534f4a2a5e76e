#include "analyzer/frontend/HostReferences.h"
#include "analyzer/model/Executor.h"
#include "analyzer/model/Handovers.h"
#include "analyzer/support/Assert.h"
#include "analyzer/term/Rewrite.h"

#include <llvm/IR/DataLayout.h>
#include <llvm/IR/IntrinsicInst.h>

namespace kcheck::model {
namespace {

using effects::AccessKind;
using effects::CallKind;

/// Whether the last access is that of the instruction before, and is always to the same object.
bool hasJustAccessed(const KernelModel &model, const Point &point) {
  if (model.accesses.empty())
    return false;
  const Point &last = model.accesses.back().point;
  return last.site == point.site->getPrevNode() && last.guard == point.guard &&
         last.iteration == point.iteration;
}

std::string howToDescribe(const launch::Parameter &pointer) {
  return "describe it: --shape " + pointer.name + "=D0,D1,..." +
         (pointer.pointee ? "" : " --dtype " + pointer.name + "=TYPE");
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
        stored.push_back(cell.object ? model.objects.toInteger(cell, effects::Generic)
                                     : machine.toInteger(cell.bits));

  const effects::AccessRule rule = effects::ruleOf(*machine.point.site, index);
  const auto isAllowed = [&](const Object &object) {
    return object.kind == Object::Kind::Null ||
           rule.permission(effects::residenceOf(object.variable)) == effects::Permission::Allowed;
  };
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
    else if (object.kind == Object::Kind::Undescribed &&
             model.launch.signature.parameters[*object.argument].isInTensorMap)
      machine.gap(happens, reason::unknownSize,
                  what + " through the tensor map '" + object.displayName +
                      "', which is not described",
                  R"(give it a shape and a "tensor_map" in a manifest)");
    else if (object.kind == Object::Kind::Undescribed)
      machine.gap(happens, reason::unknownSize,
                  what + " through '" + object.displayName + "', whose size is not known",
                  howToDescribe(model.launch.signature.parameters[*object.argument]));
    else if (!object.bytes)
      machine.gap(happens, reason::unknownSize,
                  what + " of '" + object.displayName + "', whose size is not known");
    else
      (isAllowed(object) ? model.accesses : model.forbiddenAccesses)
          .push_back({{machine.point.site, guard, machine.point.iteration,
                       both(machine.point.reach, happens)},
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

Term Executor::operandOf(const llvm::Instruction &atomic) {
  const llvm::Value &operand = *atomic.getOperand(atomic.getNumOperands() - 1);
  const bool isKnown = operand.getType()->isIntegerTy() &&
                       operand.getType()->getIntegerBitWidth() <= 64 &&
                       (follows(operand) || llvm::isa<llvm::Constant>(operand));
  return isKnown ? machine.toInteger(valueOf(operand).front().bits) : Term();
}

Cells Executor::atomicResult(const llvm::Instruction &atomic) {
  Cells cells =
      approximated(atomic.getType(), "the result of an atomic operation", reason::atomicResult);
  if (!llvm::isa<llvm::AtomicRMWInst, llvm::AtomicCmpXchgInst>(atomic))
    return cells;
  if (const Term operand = operandOf(atomic))
    if (const Term value = invariants.readAtomically(valueOf(*atomic.getOperand(0)).front(),
                                                     atomic.getOperand(1)->getType(), operand))
      cells.front().bits = value;
  return cells;
}

Cells Executor::load(const llvm::Instruction &instruction) {
  const auto *plain = llvm::dyn_cast<llvm::LoadInst>(&instruction);
  if (!plain)
    return atomicResult(instruction);
  const Cell pointer = valueOf(*plain->getPointerOperand()).front();
  Cells cells;
  Cell byte;
  for (const Field &field : fieldsOf(plain->getType(), machine.layout)) {
    const Cell address{pointer.bits + Int(field.offset), pointer.object};
    Cell exchanged;
    if (!field.type->isIntegerTy(1) || plain->getType() == field.type) {
      exchanged = sharedLoads.read(address, field.type);
    } else if (plain->getType()->isVectorTy()) {
      // Eight lanes share a byte.
      const unsigned bit = cells.size() % 8;
      if (bit == 0)
        byte = sharedLoads.read(address, llvm::Type::getInt8Ty(plain->getContext()));
      if (byte.bits)
        exchanged.bits = machine.toType(floorDiv(byte.bits, pow2(bit)), field.type);
    }
    const bool isWhole = !field.type->isIntegerTy(1) || plain->getType() == field.type;
    cells.push_back(memory.load(address, field.type, [&] {
      return isWhole ? invariants.read(address, field.type) : Term();
    }));
    if (!exchanged.bits)
      continue;
    cells.back() = exchanged;
    // It may be a copy of what another thread computed.
    term::visit(exchanged.bits, [&](Term part) {
      tabulator.narrow(part);
      return true;
    });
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
        const bool keeps = !cell.object || effects::spaceOf(field.type) == effects::Generic;
        memory.store(
            {pointer.bits + Int(field.offset), pointer.object},
            model.store.number(machine.layout.getTypeStoreSize(field.type).getFixedValue()),
            keeps ? cell
                  : Cell{model.objects.toInteger(cell, effects::spaceOf(field.type)),
                         {},
                         cell.taint});
      }
    } else if (const auto *copy = llvm::dyn_cast<llvm::MemTransferInst>(&instruction)) {
      memory.copy(pointer, valueOf(*copy->getRawSource()).front(), bytes);
      invariants.noteCopy(valueOf(*copy->getRawSource()).front());
    } else if (fill && valueOf(*fill->getValue()).front().bits.isNumber(0)) {
      memory.fillWithZeros(pointer, bytes);
    } else {
      if (llvm::isa<llvm::AtomicRMWInst, llvm::AtomicCmpXchgInst>(instruction))
        invariants.noteOperand(operandOf(instruction));
      // An overflow in what an atomic or a fill leaves still arrives.
      Cell left;
      for (const llvm::Value *operand : instruction.operands())
        if (operand->getType()->isIntegerTy() && follows(*operand))
          left.taint = machine.flow.join(left.taint, valueOf(*operand).front().taint);
      memory.store(pointer, bytes, left);
    }
  }
}

std::optional<Cells> Executor::call(const llvm::CallBase &call) {
  const bool feeds = follows(call);
  const Term always = model.store.truth(true);
  switch (effects::classify(call)) {
  case CallKind::Register: return Cells{{specialRegister(*effects::registerOf(call))}};
  case CallKind::Arbitrary: {
    Cells cells;
    if (feeds)
      for (const Field &field : fieldsOf(call.getType(), machine.layout))
        cells.push_back(machine.arbitrary(field.type));
    return cells;
  }
  case CallKind::Unknown:
    if (call.hasFnAttr(frontend::miscompiledAttribute))
      machine.gap(always, reason::miscompiled, effects::describe(call));
    else
      machine.gap(always, reason::unmodelledInstruction,
                  "'" + effects::describe(call) + "' is not modelled and may touch memory");
    break;
  case CallKind::Barrier:
    if (const llvm::Value *count = effects::barrierOf(call)->count; count && !machine.probing)
      model.barrierCounts[model.barriers.size()] = valueOf(*count).front().bits;
    model.barriers.push_back(machine.point);
    if (const effects::Barrier barrier = *effects::barrierOf(call);
        feeds && barrier.vote && !barrier.count) {
      handOver(call, valueOf(*barrier.vote).front().taint);
      const Term votes = machine.approximate({0, call.getType()->isIntegerTy(1) ? 1 : 1024},
                                             "a vote of the whole block");
      machine.markUniform(votes);
      return Cells{{call.getType()->isIntegerTy(1) ? nonNegative(votes - 1) : votes}};
    }
    break;
  case CallKind::Shuffle:
  case CallKind::Warp: return exchange(call);
  case CallKind::Ordering:
    if (machine.probing)
      break;
    model.orderings.push_back({machine.point, model.accesses.size(), model.barriers.size()});
    if (const auto operation = effects::mbarrierOperationOf(call);
        operation && machine.options.followStores && hasJustAccessed(model, machine.point))
      model.handovers->mbarrierSteps.push_back(
          {model.accesses.size() - 1, operation->action,
           machine.asUnsigned(valueOf(*operation->number).front().bits, 32),
           operation->isRetried ? machine.point : Point{}});
    break;
  case CallKind::Requirement: recordRequirement(*effects::requirementOf(call)); break;
  case CallKind::Convergence: recordConvergence(*effects::convergenceOf(call)); break;
  case CallKind::Trap:
    model.traps.push_back(machine.point);
    machine.moveTo(~always);
    break;
  default: break;
  }
  return std::nullopt;
}

Term Executor::specialRegister(const effects::Register &read) const {
  using Kind = effects::Register::Kind;
  const std::array<unsigned, 3> &gridAxes = machine.options.repairs.gridAxes;
  switch (read.kind) {
  case Kind::ThreadIndex: return model.launch.threadIndex[read.axis];
  case Kind::BlockSize: return model.launch.block[read.axis];
  case Kind::BlockIndex: return model.launch.blockIndex[gridAxes[read.axis]];
  case Kind::GridSize: return model.launch.grid[gridAxes[read.axis]];
  case Kind::ClusterSize: return model.launch.readCluster(read.axis);
  case Kind::HasCluster: return model.launch.hasCluster();
  case Kind::DynamicSharedBytes: return model.launch.sharedBytes;
  case Kind::TotalSharedBytes: return model.launch.totalSharedBytes(model.kernel.source.footprint);
  }
  KCHECK_UNREACHABLE("every register has a term");
}

void Executor::recordRequirement(const effects::Requirement &requirement) {
  if (machine.probing)
    return;
  const Cell condition = valueOf(*requirement.condition).front();
  machine.flow.use(machine.point.guard, condition.taint);
  Term operand;
  if (const llvm::Value *value = requirement.operand)
    operand = machine.asSigned(valueOf(*value).front().bits, machine.widthOf(value->getType()));
  model.requirements.push_back({machine.point, condition.bits, operand});
}

} // namespace kcheck::model
