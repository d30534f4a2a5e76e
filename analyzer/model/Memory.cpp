#include "analyzer/model/Memory.h"

#include "analyzer/model/Contents.h"
#include "analyzer/model/LoweredKernel.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/Instructions.h>

namespace kcheck::model {
namespace {

/// Whether an overflow or a zero divisor is followed through it.
bool keepsTaint(const Object &object) {
  return object.kind == Object::Kind::Local || object.isShared();
}

bool mayPointToLocal(const llvm::Value &base, const frontend::Kernel &kernel) {
  const effects::Space space = effects::spaceOf(base.getType());
  return (space == effects::Generic || space == effects::Local) &&
         !llvm::isa<llvm::Constant>(base) && !frontend::parameterOf(kernel.signature, base);
}

/// Of a pointer that is computed only once, if that has happened.
const Cells *valueOutsideLoops(const KernelModel &model, const llvm::Value &pointer) {
  const auto *computed = llvm::dyn_cast<llvm::Instruction>(&pointer);
  const auto found = model.values.find(&pointer);
  return computed && !model.kernel.loops.getLoopFor(computed->getParent()) &&
                 found != model.values.end() && found->second.size() == 1 &&
                 found->second.front().object
             ? &found->second
             : nullptr;
}

} // namespace

Cell Memory::load(const Cell &pointer, llvm::Type *type, Rewritten rewritten) {
  return read(pointer, type, writes.size(), rewritten);
}

void Memory::noteRead(const Cell &pointer) {
  for (const auto &[index, condition] : Objects::choices(pointer.object))
    loadedStorage.insert(model.objects[index].storage);
}

Cell Memory::read(const Cell &pointer, llvm::Type *type, size_t before, Rewritten rewritten) {
  if (!machine.options.followStores || model.kernel.flow.feeds(*machine.point.site))
    noteRead(pointer);
  const uint64_t bytes = machine.layout.getTypeStoreSize(type);
  if (bytes > 8 || machine.layout.getTypeSizeInBits(type) != 8 * bytes)
    return machine.approximate(type, "a load of an unusual width");

  Cell result;
  for (const auto &[index, condition] : Objects::choices(pointer.object)) {
    const Object &object = model.objects[index];
    Cell value;
    if (object.kind == Object::Kind::Local) {
      value = readLocal(index, placeOf(machine, pointer.bits), type, before, rewritten);
    } else if (object.isShared()) {
      value = machine.approximate(type, "a value read from shared memory", reason::sharedContents);
    } else if (const Term bounded = rewritten ? rewritten() : Term()) {
      value = {bounded};
    } else if (changing.contains(object.storage)) {
      value = machine.approximate(
          type, "a value read from '" + object.displayName + "', which the kernel also writes",
          reason::writtenMemory);
      Approximation &origin = model.approximations[value.bits];
      origin = {origin.site, origin.what, origin.reason, index, static_cast<unsigned>(bytes),
                pointer.bits};
    } else if (object.kind == Object::Kind::Buffer || object.kind == Object::Kind::Global) {
      trustedStorage.insert(object.storage);
      value = readInitial(machine, index, pointer.bits, type);
    } else {
      value = machine.approximate(type, "a value read through a pointer that is not described",
                                  reason::unknownSize);
    }
    result = result.bits ? machine.choose(condition, value, result) : value;
  }
  return result;
}

Cell Memory::readLocal(unsigned object, Term offset, llvm::Type *type, size_t before,
                       Rewritten rewritten) {
  const Int bytes = machine.layout.getTypeStoreSize(type).getFixedValue();
  const auto unknown = [&] {
    return machine.approximate(
        type, "the contents of the local variable '" + model.objects[object].displayName + "'",
        reason::localContents);
  };
  // Newest first, up to a write that surely covers the load.
  llvm::SmallVector<std::pair<Term, Cell>, 8> candidates;
  constexpr size_t mostCandidates = 128;
  Cell result;
  for (size_t i = before; i-- > 0 && !result.bits && candidates.size() < mostCandidates;) {
    if (writes[i].object != object)
      continue;
    const Write write = writes[i];
    const Term position = offset - write.offset;
    const Term overlaps =
        both(nonNegative(position + (bytes - 1)), lessThan(position, write.bytes));
    if (machine.surely(~overlaps))
      continue;
    Terms conditions = conjuncts(write.guard);
    const Terms here = conjuncts(machine.point.guard);
    llvm::erase_if(conditions, [&](Term part) { return llvm::is_contained(here, part); });
    conditions.push_back(overlaps);
    const Term happened = allOf(model.store, conditions);
    // A loop may also have left the cell as it was.
    if (const Term word = write.kind == Write::Kind::InLoop && rewritten ? rewritten() : Term()) {
      const Term isNew = machine.approximate({0, 1}, "which cells of a local array a loop writes",
                                             reason::localContents);
      candidates.emplace_back(both(happened, isZero(isNew)), Cell{word});
      continue;
    }

    // Aligned cells of one size overlap wholly or not at all.
    const bool inStep = write.bytes.isNumber() && write.bytes->constant % bytes == 0 &&
                        floorMod(position, bytes).isNumber(0);
    const bool inside = inStep || machine.surely(both(nonNegative(position),
                                                      lessEqual(position + bytes, write.bytes)));
    Cell value = inside ? readWritten(i, position, type) : Cell{};
    if (!value.bits)
      value = unknown();
    if (machine.surely(happened))
      result = value;
    else
      candidates.emplace_back(happened, value);
  }
  if (!result.bits)
    result = unknown();
  for (const auto &[condition, value] : llvm::reverse(candidates))
    result = machine.choose(condition, value, result);
  return result;
}

Cell Memory::readWritten(size_t index, Term position, llvm::Type *type) {
  const Write write = writes[index];
  const bool whole = write.bytes.isNumber(machine.layout.getTypeStoreSize(type).getFixedValue());
  switch (write.kind) {
  case Write::Kind::Copy:
    return read({write.value.bits + position, write.value.object}, type, index);
  case Write::Kind::Zeros:
    return type->isPointerTy() ? model.objects.pointerTo(Objects::literalNull)
                               : Cell{model.store.number(0)};
  case Write::Kind::Value:
    if (write.value.object && !whole)
      return {};
    if (write.value.object)
      return type->isPointerTy() ? write.value
                                 : Cell{model.objects.toInteger(write.value, effects::Generic)};
    if (type->isPointerTy())
      return whole ? model.objects.fromInteger(write.value.bits, effects::spaceOf(type)) : Cell{};
    return {whole ? write.value.bits : floorDiv(write.value.bits, powerOfTwo(position * 8))};
  case Write::Kind::InLoop:
  case Write::Kind::Unknown: break;
  }
  return {};
}

void Memory::record(Write::Kind kind, const Cell &pointer, Term bytes, const Cell &value) {
  for (const auto &[index, condition] : Objects::choices(pointer.object)) {
    const Object &object = model.objects[index];
    const Term guard = both(machine.point.guard, condition);
    if (object.kind == Object::Kind::Local)
      writes.push_back(
          {kind, index, guard, placeOf(machine, pointer.bits), bytes, {value.bits, value.object}});
    if (value.taint != 0)
      storedTaints.push_back({object.storage, guard, value.taint});
  }
}

void Memory::store(const Cell &pointer, Term bytes, const Cell &value) {
  const bool known = value.bits && !value.bits.isTruthValue() && bytes->range.hi <= 8;
  record(known ? Write::Kind::Value : Write::Kind::Unknown, pointer, bytes, value);
}

void Memory::copy(const Cell &to, const Cell &from, Term bytes) {
  record(Write::Kind::Copy, to, bytes, {from.bits, from.object});
  for (const auto &target : Objects::choices(to.object))
    if (const Object &object = model.objects[target.first]; keepsTaint(object))
      for (const auto &source : Objects::choices(from.object))
        copies.emplace(object.storage, model.objects[source.first].storage);
}

void Memory::fillWithZeros(const Cell &to, Term bytes) {
  record(Write::Kind::Zeros, to, bytes, {});
}

void Memory::forgetWritesOf(const llvm::Loop &loop) {
  std::set<std::tuple<unsigned, Int, Int>> spans;
  const auto forgetWhole = [&](unsigned index) { spans.emplace(index, -pow2(64), pow2(65)); };
  for (const llvm::BasicBlock *block : loop.blocks())
    for (const llvm::Instruction &instruction : *block)
      for (const effects::Access &access : effects::accessesOf(instruction)) {
        if (access.kind == effects::AccessKind::Read)
          continue;
        int64_t offset = 0;
        const llvm::Value *exact =
            llvm::GetPointerBaseWithConstantOffset(access.pointer, offset, machine.layout);
        const auto *bytes = llvm::dyn_cast<llvm::ConstantInt>(access.bytes);
        if (llvm::isa<llvm::AllocaInst>(exact) && bytes) {
          spans.emplace(model.objects.ofVariable(*exact), offset, bytes->getZExtValue());
          continue;
        }
        llvm::SmallVector<const llvm::Value *, 4> bases;
        llvm::getUnderlyingObjects(access.pointer, bases, nullptr, 0);
        for (const llvm::Value *base : bases) {
          if (llvm::isa<llvm::AllocaInst>(base))
            forgetWhole(model.objects.ofVariable(*base));
          else if (const Cells *known = valueOutsideLoops(model, *base))
            for (const auto &[index, chosen] : Objects::choices(known->front().object)) {
              if (model.objects[index].kind == Object::Kind::Local)
                forgetWhole(index);
            }
          else if (mayPointToLocal(*base, model.kernel.source))
            for (unsigned index = 0; index < model.objects.all().size(); ++index)
              if (model.objects[index].kind == Object::Kind::Local)
                forgetWhole(index);
        }
      }
  for (const auto &[index, offset, bytes] : spans)
    writes.push_back({Write::Kind::InLoop,
                      index,
                      machine.point.guard,
                      model.store.number(offset),
                      model.store.number(bytes),
                      {}});
}

void Memory::finish() {
  for (bool grew = true; grew;) {
    grew = false;
    for (const auto &[to, from] : copies)
      grew |= loadedStorage.contains(to) && loadedStorage.insert(from).second;
  }
  for (const StoredTaint &stored : storedTaints)
    if (stored.storage && keepsTaint(model.objects[*stored.storage]) &&
        loadedStorage.contains(*stored.storage))
      machine.flow.use(stored.guard, stored.taint);
}

void Memory::noteData(unsigned taint) {
  if (taint != 0)
    storedTaints.push_back({std::nullopt, machine.point.guard, taint});
}

void Memory::useAllThatMayReachViews() {
  for (const StoredTaint &stored : storedTaints)
    if (!stored.storage || keepsTaint(model.objects[*stored.storage]) ||
        llvm::any_of(model.views, [&](const View &view) {
          return model.objects[view.object].storage == *stored.storage;
        }))
      machine.flow.use(stored.guard, stored.taint);
}

void Memory::rewind(const Mark &mark) {
  writes.resize(mark.writes);
  storedTaints.resize(mark.taints);
}

} // namespace kcheck::model
