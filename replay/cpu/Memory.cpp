#include "replay/cpu/Memory.h"

#include "replay/instrument/Objects.h"

#include <llvm/IR/Constants.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>

using namespace llvm;

namespace kcheck::replay::cpu {
namespace {

void writeBits(Storage &storage, uint64_t offset, uint64_t bytes, const APInt &bits) {
  const APInt padded = bits.zext(alignTo(bytes, 8) * 8);
  for (uint64_t at = 0; at < bytes; at += 8)
    storage.write(offset + at, std::min<uint64_t>(bytes - at, 8),
                  {padded.extractBitsAsZExtValue(64, at * 8)});
}

void initialise(Storage &storage, uint64_t offset, const Constant &value,
                const DataLayout &layout) {
  if (value.isNullValue() || isa<UndefValue>(value))
    return;
  Type *type = value.getType();
  const uint64_t bytes = layout.getTypeStoreSize(type);
  if (auto *record = dyn_cast<StructType>(type)) {
    for (unsigned i = 0; i < record->getNumElements(); ++i)
      initialise(storage, offset + layout.getStructLayout(record)->getElementOffset(i),
                 *value.getAggregateElement(i), layout);
  } else if (type->isArrayTy() || (type->isVectorTy() && type->getScalarSizeInBits() % 8 == 0)) {
    const uint64_t step = layout.getTypeAllocSize(type->getContainedType(0));
    for (unsigned i = 0; i * step < bytes && value.getAggregateElement(i); ++i)
      initialise(storage, offset + i * step, *value.getAggregateElement(i), layout);
  } else if (type->isIntegerTy() && isa<ConstantInt>(value)) {
    writeBits(storage, offset, bytes, cast<ConstantInt>(value).getValue());
  } else if (type->isFloatingPointTy() && isa<ConstantFP>(value)) {
    writeBits(storage, offset, bytes, cast<ConstantFP>(value).getValue().bitcastToAPInt());
  } else {
    for (uint64_t at = 0; at < bytes; ++at)
      storage.write(offset + at, 1, {0, madeUpBit});
  }
}

/// Small integers, or floats of about 1.
Storage::Pattern variedPattern(const launch::ElementType &element) {
  using Kind = launch::ElementType::Kind;
  Storage::Pattern pattern;
  pattern.elementBytes = element.kind == Kind::Aggregate ? 4 : element.bytes;
  const unsigned bits = pattern.elementBytes * 8;
  if (element.kind == Kind::Signed || element.kind == Kind::Unsigned || bits == 8) {
    pattern.variation = element.kind == Kind::Bool ? 0 : 1;
  } else if (bits <= 64) {
    pattern.value = uint64_t{0x3f} << (bits - 8);
    pattern.variation = uint64_t{1} << (bits - 12);
  }
  return pattern;
}

} // namespace

Memory::Memory(const Program &program, const ConcreteLaunch &launch, const Scenario &scenario,
               bool varied)
    : objects{{Object::Kind::Undescribed}, {Object::Kind::Null}} {
  addArguments(launch, varied);
  const size_t firstVariable = objects.size();
  for (const Variable &variable : program.variables)
    addVariable(variable, launch.sharedBytes);

  tracksUnset = scenario.sought == effects::FaultKind::UninitializedRead;
  for (const auto [index, argument] : enumerate(launch.arguments)) {
    if (argument.kind != launch::Argument::Kind::Buffer || argument.owner != index)
      continue;
    const auto views = make_filter_range(launch.arguments, [&](const ConcreteArgument &view) {
      return view.kind == argument.kind && view.owner == index;
    });
    const auto hasRole = [&](launch::Role role) {
      return any_of(views, [&](const ConcreteArgument &view) { return view.role == role; });
    };
    Storage &storage = globals[index];
    storage.startsUnset = scenario.sought == effects::FaultKind::UnwrittenOutput
                              ? hasRole(launch::Role::Output)
                              : tracksUnset && !hasRole(launch::Role::Input);
    storage.startsUnknown =
        scenario.unknownContents &&
        !all_of(views, [](const ConcreteArgument &view) { return view.isFixed; });
  }
  for (const auto [object, variable] : zip(drop_begin(objects, firstVariable), program.variables))
    if (scenario.unknownContents && object.kind == Object::Kind::Global)
      globals[object.storage].isForgotten = !frontend::isTrueConstant(*variable.value);

  for (const Contents &contents : launch.contents) {
    const auto named = find_if(program.variables, [&](const Variable &variable) {
      return isa<GlobalVariable>(variable.value) && variable.value->getName() == contents.global &&
             !frontend::isTrueConstant(*variable.value);
    });
    const size_t index = contents.argument ? instrument::firstArgument + *contents.argument
                                           : firstVariable + (named - program.variables.begin());
    if (index >= objects.size() || objects[index].kind != Object::Kind::Global ||
        contents.byteOffset < 0 || contents.byteOffset + contents.bytes > objects[index].bytes)
      continue;
    for (unsigned at = 0; at < std::min(contents.bytes, 16U); ++at)
      globals[objects[index].storage].write(static_cast<uint64_t>(contents.byteOffset) + at, 1,
                                            {static_cast<uint64_t>(contents.value >> at * 8)});
  }
}

void Memory::addArguments(const ConcreteLaunch &launch, bool varied) {
  using Kind = launch::Argument::Kind;
  globals.resize(launch.arguments.size());
  // Far enough apart for any buffer of a real device. Larger ones overlap, which does no harm:
  // an address is only ever measured against its own object.
  const auto addressOf = [](uint64_t index) { return (index + 1) << 48; };
  for (const auto [index, argument] : enumerate(launch.arguments)) {
    if (argument.kind != Kind::Buffer) {
      objects.push_back(argument.kind == Kind::Null
                            ? Object{Object::Kind::Null}
                            : Object{Object::Kind::Undescribed, addressOf(index)});
      continue;
    }
    objects.push_back(
        {Object::Kind::Global, addressOf(argument.owner), argument.storageBytes, argument.owner});
    Storage &storage = globals[argument.owner];
    if (argument.fill) {
      Storage::Pattern pattern;
      pattern.elementBytes = argument.element.bytes;
      pattern.value = static_cast<uint64_t>(*argument.fill);
      if (argument.owner == index)
        storage.background = pattern;
      pattern.begin = static_cast<uint64_t>(argument.viewBegin);
      pattern.end = static_cast<uint64_t>(std::min<Int>(argument.viewEnd, pattern.end));
      storage.views.push_back(pattern);
    } else if (varied && argument.owner == index) {
      storage.background = variedPattern(argument.element);
    }
  }
}

void Memory::addVariable(const Variable &variable, uint64_t dynamicSharedBytes) {
  const auto *global = dyn_cast<GlobalVariable>(variable.value);
  const DataLayout &layout =
      global ? global->getDataLayout() : cast<AllocaInst>(variable.value)->getDataLayout();
  const std::optional<uint64_t> bytes = instrument::sizeOf(*variable.value, layout);
  Object object{Object::Kind::Undescribed, variable.address, bytes.value_or(dynamicSharedBytes)};
  object.residence = effects::residenceOf(variable.value);
  if (instrument::isShared(*variable.value)) {
    object.kind = Object::Kind::Shared;
    object.storage = bytes ? sharedCount++ : 0;
  } else if (bytes && !global) {
    object.kind = Object::Kind::Local;
    object.storage = localCount++;
  } else if (bytes) {
    object.kind = Object::Kind::Global;
    object.storage = globals.size();
    Storage &storage = globals.emplace_back();
    if (global->hasInitializer())
      initialise(storage, 0, *global->getInitializer(), layout);
  }
  objects.push_back(object);
}

std::vector<Storage> Memory::makeStorages(Object::Kind kind) const {
  std::vector<Storage> storages(kind == Object::Kind::Shared ? sharedCount : localCount);
  // Uninitialised memory holds anything, so take what makes a bad index.
  for (Storage &storage : storages) {
    storage.background.value = 0x7f;
    storage.startsUnset = tracksUnset;
  }
  return storages;
}

} // namespace kcheck::replay::cpu
