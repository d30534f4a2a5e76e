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

/// A constant address, if it is in a function or in one of the program's variables.
Word wordOf(const Constant &address, const Program &program, uint64_t firstVariable,
            const DataLayout &layout) {
  APInt offset(layout.getIndexTypeSizeInBits(address.getType()), 0);
  const Value *target = address.stripAndAccumulateConstantOffsets(layout, offset, true);
  if (const auto *function = dyn_cast<Function>(target))
    return {addressOf(*function) + offset.getSExtValue()};
  const auto variable = std::ranges::find(program.variables, target, &Variable::value);
  if (variable == program.variables.end())
    return {0, madeUpBit};
  return {variable->address + offset.getSExtValue(), 0,
          firstVariable + (variable - program.variables.begin())};
}

void initialise(Storage &storage, uint64_t offset, const Constant &value, const DataLayout &layout,
                function_ref<Word(const Constant &)> address) {
  if (value.isNullValue() || isa<UndefValue>(value))
    return;
  Type *type = value.getType();
  const uint64_t bytes = layout.getTypeStoreSize(type);
  if (auto *record = dyn_cast<StructType>(type)) {
    for (unsigned i = 0; i < record->getNumElements(); ++i)
      initialise(storage, offset + layout.getStructLayout(record)->getElementOffset(i),
                 *value.getAggregateElement(i), layout, address);
  } else if (type->isArrayTy() || (type->isVectorTy() && type->getScalarSizeInBits() % 8 == 0)) {
    const uint64_t step = layout.getTypeAllocSize(type->getContainedType(0));
    for (unsigned i = 0; i * step < bytes && value.getAggregateElement(i); ++i)
      initialise(storage, offset + i * step, *value.getAggregateElement(i), layout, address);
  } else if (type->isIntegerTy() && isa<ConstantInt>(value)) {
    writeBits(storage, offset, bytes, cast<ConstantInt>(value).getValue());
  } else if (type->isFloatingPointTy() && isa<ConstantFP>(value)) {
    writeBits(storage, offset, bytes, cast<ConstantFP>(value).getValue().bitcastToAPInt());
  } else if (type->isPointerTy()) {
    storage.write(offset, bytes, address(value));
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
    : objects{{Object::Kind::Undescribed}, {Object::Kind::Null}}, globals(launch.arguments.size()),
      parameterCount(launch.parameterCount), variableCount(program.variables.size()) {
  for (size_t index = 0; index < parameterCount; ++index)
    addArgument(launch, index, varied);
  const size_t firstVariable = objects.size();
  for (const Variable &variable : program.variables)
    addVariable(program, variable, launch.sharedBytes);
  for (size_t index = parameterCount; index < launch.arguments.size(); ++index)
    addArgument(launch, index, varied);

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
    if (!contents.argument && named == program.variables.end())
      continue;
    const size_t index = contents.argument ? objectOfArgument(*contents.argument)
                                           : firstVariable + (named - program.variables.begin());
    if (index >= objects.size() || objects[index].kind != Object::Kind::Global ||
        contents.byteOffset < 0 || contents.byteOffset + contents.bytes > objects[index].bytes)
      continue;
    for (unsigned at = 0; at < std::min(contents.bytes, 16U); ++at)
      globals[objects[index].storage].write(static_cast<uint64_t>(contents.byteOffset) + at, 1,
                                            {static_cast<uint64_t>(contents.value >> at * 8)});
  }
  for (const ConcreteArgument &argument : launch.arguments)
    writeAddresses(launch, argument);
}

uint64_t Memory::objectOfArgument(size_t index) const {
  return instrument::firstArgument + index + (index < parameterCount ? 0 : variableCount);
}

std::optional<unsigned> Memory::argumentOf(uint64_t object) const {
  const uint64_t index = object - instrument::firstArgument;
  if (index < parameterCount)
    return index;
  if (object < objects.size() && object >= objectOfArgument(parameterCount))
    return index - variableCount;
  return std::nullopt;
}

void Memory::addArgument(const ConcreteLaunch &launch, size_t index, bool varied) {
  using Kind = launch::Argument::Kind;
  // Far enough apart for any buffer of a real device. Larger ones overlap, which does no harm:
  // an address is only ever measured against its own object.
  const auto addressOf = [](uint64_t number) { return (number + 1) << 48; };
  const ConcreteArgument &argument = launch.arguments[index];
  if (argument.kind != Kind::Buffer) {
    objects.push_back(argument.kind == Kind::Null
                          ? Object{Object::Kind::Null}
                          : Object{Object::Kind::Undescribed, addressOf(index)});
    return;
  }
  objects.push_back(
      {Object::Kind::Global, addressOf(argument.owner), argument.storageBytes, argument.owner});
  Storage &storage = globals[argument.owner];
  if (!argument.fill) {
    if (varied && argument.owner == index)
      storage.background = variedPattern(argument.element);
    return;
  }
  const auto patternOf = [&](Int begin, Int end, Int value) {
    return Storage::Pattern{
        static_cast<uint64_t>(begin), static_cast<uint64_t>(std::min<Int>(end, UINT64_MAX)),
        static_cast<unsigned>(argument.element.bytes), static_cast<uint64_t>(value)};
  };
  if (argument.owner == index)
    storage.background = patternOf(0, UINT64_MAX, *argument.fill);
  Int filled = argument.viewBegin;
  for (const auto &[begin, end, value] : argument.runs) {
    storage.views.push_back(patternOf(filled, begin, *argument.fill));
    storage.views.push_back(patternOf(begin, end, value));
    filled = end;
  }
  storage.views.push_back(patternOf(filled, argument.viewEnd, *argument.fill));
}

void Memory::writeAddresses(const ConcreteLaunch &launch, const ConcreteArgument &table) {
  constexpr unsigned addressBytes = sizeof(Word::bits);
  for (const auto [number, target] : enumerate(table.pointers)) {
    const uint64_t object = objectOfArgument(target);
    globals[table.owner].write(
        static_cast<uint64_t>(table.offset) + number * addressBytes, addressBytes,
        {objects[object].address + static_cast<uint64_t>(launch.arguments[target].offset), 0,
         object});
  }
}

void Memory::addVariable(const Program &program, const Variable &variable,
                         uint64_t dynamicSharedBytes) {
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
      initialise(storage, 0, *global->getInitializer(), layout, [&](const Constant &address) {
        return wordOf(address, program, instrument::firstArgument + parameterCount, layout);
      });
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
