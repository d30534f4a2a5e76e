#include "analyzer/model/Objects.h"

#include "analyzer/effects/Protocols.h"
#include "analyzer/frontend/Kernel.h"
#include "analyzer/term/Rewrite.h"

#include <llvm/IR/DataLayout.h>
#include <llvm/IR/GlobalVariable.h>
#include <llvm/IR/Instructions.h>

namespace kcheck::model {
namespace {

constexpr uint64_t bufferAlignment = 256;
constexpr unsigned shallowChoice = 12;

/// A global address is its own generic address, and a shared one is valid in the cluster's window.
effects::Space canonicalSpace(effects::Space space) {
  return space == effects::Global          ? effects::Generic
         : space == effects::SharedCluster ? effects::Shared
                                           : space;
}

} // namespace

std::pair<Term, Term> Object::span() const {
  const Term zero = start.number(0);
  Term first = zero, last = zero;
  for (const auto &[size, stride] : llvm::zip_equal(shape, strides)) {
    first = first + (size - 1) * minimum(stride, zero);
    last = last + (size - 1) * maximum(stride, zero);
  }
  return {start + first * Int(elementBytes), start + (last + 1) * Int(elementBytes)};
}

Objects::Objects(term::Store &store, LaunchTerms &launch, const llvm::DataLayout &layout)
    : store(store), launch(launch), layout(layout), byArgument(launch.launch.arguments.size()) {
  const Term zero = store.number(0);
  objects.push_back({.kind = Object::Kind::Untraced, .storage = untraced, .start = zero});
  objects.push_back({.kind = Object::Kind::Null,
                     .storage = literalNull,
                     .bytes = zero,
                     .start = zero,
                     .placement = {bufferAlignment, bufferAlignment}});
  for (unsigned i = 0; i < byArgument.size(); ++i)
    if (i >= launch.scalars.size() || !launch.scalars[i])
      addArgument(i);
  for (Object &object : objects)
    if (object.kind == Object::Kind::Buffer)
      object.storage = byArgument[launch.launch.arguments[*object.argument].buffer.owner];
}

void Objects::addArgument(unsigned parameter) {
  const launch::Argument &argument = launch.launch.arguments[parameter];
  Object object = objects[argument.kind == launch::Argument::Kind::Null ? literalNull : untraced];
  object.key = argument.key;
  object.displayName = argument.displayName;
  object.argument = parameter;
  object.storage = byArgument[parameter] = objects.size();
  if (parameter < launch.signature.parameters.size())
    if (const auto &pointee = launch.signature.parameters[parameter].pointee)
      object.elementBytes = std::max<uint64_t>(pointee->bytes, 1);

  if (argument.kind == launch::Argument::Kind::Buffer) {
    const launch::Buffer &buffer = argument.buffer;
    object.kind = Object::Kind::Buffer;
    object.elementBytes = buffer.element.bytes;
    object.bytes = launch.integer(buffer.storageBytes);
    object.start = launch.integer(buffer.offset) * Int(buffer.element.bytes);
    object.placement = {bufferAlignment, bufferAlignment};
    for (const launch::Expr &size : buffer.shape)
      object.shape.push_back(launch.integer(size));
    for (const launch::Expr &stride : buffer.strides)
      object.strides.push_back(launch.integer(stride));
  } else if (argument.kind != launch::Argument::Kind::Null) {
    object.kind = Object::Kind::Undescribed;
  }
  objects.push_back(std::move(object));
}

unsigned Objects::ofVariable(const llvm::Value &variable) {
  if (const auto found = byVariable.find(&variable); found != byVariable.end())
    return found->second;
  Object object{.variable = &variable,
                .storage = static_cast<unsigned>(objects.size()),
                .start = store.number(0)};
  object.key = frontend::variableName(variable);
  object.displayName = object.key.empty() ? "a temporary" : object.key;
  const frontend::ArrayLayout array = frontend::arrayLayout(variable);
  object.elementBytes = std::max<uint64_t>(array.elementBytes, 1);
  for (const uint64_t size : array.shape)
    object.shape.push_back(store.number(size));

  if (const auto *local = llvm::dyn_cast<llvm::AllocaInst>(&variable)) {
    object.kind = Object::Kind::Local;
    if (const auto size = local->getAllocationSize(layout))
      object.bytes = store.number(size->getFixedValue());
  } else {
    const auto &global = llvm::cast<llvm::GlobalVariable>(variable);
    const bool shared = global.getAddressSpace() == effects::Shared;
    llvm::Type *type = global.getValueType();
    const uint64_t size = type->isSized() ? layout.getTypeAllocSize(type).getFixedValue() : 0;
    object.kind = shared ? Object::Kind::Shared : Object::Kind::Global;
    if (size != 0 || !global.isDeclaration())
      object.bytes = store.number(size);
    if (frontend::isDynamicShared(global)) {
      object.kind = Object::Kind::DynamicShared;
      object.bytes = launch.sharedBytes;
      object.shape.clear();
      // Each keeps its own name and element type, but all are one storage.
      object.storage = *(dynamicShared = dynamicShared.value_or(object.storage));
    }
  }
  object.placement = frontend::placementOf(variable);
  objects.push_back(std::move(object));
  return byVariable[&variable] = objects.size() - 1;
}

unsigned Objects::ofFunction(const llvm::Value &function) {
  const auto [entry, isNew] = byVariable.try_emplace(&function, objects.size());
  if (isNew)
    objects.push_back({.kind = Object::Kind::Function,
                       .displayName = frontend::variableName(function),
                       .storage = entry->second,
                       .start = store.number(0)});
  return entry->second;
}

bool Objects::sharesStorage(unsigned index) const {
  return std::ranges::count(objects, objects[index].storage, &Object::storage) > 1;
}

Cell Objects::pointerTo(unsigned index) const {
  return {objects[index].start, store.number(index)};
}

llvm::SmallVector<std::pair<unsigned, Term>, 2> Objects::choices(Term object) {
  if (object.isNumber())
    return {{object->constant, object->store->truth(true)}};
  Terms indices;
  llvm::DenseMap<Term, bool> isIndex{{object, true}};
  Terms pending{object};
  while (!pending.empty()) {
    const Term next = pending.pop_back_val();
    if (next.isNumber())
      indices.push_back(next);
    for (const Term operand : next->operands)
      if (!operand.isTruthValue() && isIndex.insert({operand, true}).second)
        pending.push_back(operand);
  }

  llvm::SmallVector<std::pair<unsigned, Term>, 2> result;
  for (const Term index : indices)
    result.emplace_back(index->constant, equal(object, index));
  std::ranges::sort(result, {}, &std::pair<unsigned, Term>::first);
  return result;
}

Term Objects::baseOf(unsigned index, effects::Space space) {
  objects[index].isExposed = true;
  const Object &object = objects[objects[index].storage];
  if (object.kind == Object::Kind::Untraced || object.kind == Object::Kind::Null)
    return store.number(0);
  const Window window{object.storage, canonicalSpace(space)};
  if (const Term known = bases.lookup(window))
    return known;

  Interval addresses{pow2(16), pow2(57)};
  if (object.kind == Object::Kind::Undescribed) {
    addresses.lo = 0;
  } else if (object.isShared() && window.second == effects::Shared) {
    // The driver keeps a kilobyte of each block's shared memory for itself.
    const Int end = launch.architecture.maxSharedBytes + 1024;
    addresses = {0, std::max<Int>(end - std::max<Int>(object.bytes->range.lo, 0), 1024)};
    // Above that comes the block's rank in its cluster.
    const auto &[x, y, z] = launch.cluster;
    addresses.hi +=
        (std::clamp<Int>((x * y * z)->range.hi, 1, effects::mostRanks) - 1) * effects::bytesPerRank;
  } else if (object.kind == Object::Kind::Function) {
    addresses.lo = 1;
  } else if (window.second != effects::Generic) {
    addresses.lo = 0;
  }
  const Term variable = store.variable("&" + object.displayName, term::Base,
                                       solveScaled(addresses, object.placement.alignment));
  windows[variable] = window;
  return bases[window] = variable * Int(object.placement.alignment);
}

Term Objects::toInteger(const Cell &pointer, effects::Space space) {
  Term base;
  for (const auto &[index, condition] : choices(pointer.object))
    base = base ? select(condition, baseOf(index, space), base) : baseOf(index, space);
  return base + pointer.bits;
}

Term Objects::addressOf(unsigned index, Term offset) const {
  if ((offset->roles & term::Base) != 0)
    for (const Term leaf : term::leavesOf(offset))
      if (const auto window = windows.find(leaf);
          window != windows.end() && window->second.first == objects[index].storage)
        return bases.lookup(window->second) + offset;
  return {};
}

Cell Objects::fromInteger(Term address, effects::Space space) {
  if (address.isNumber(0) && canonicalSpace(space) == effects::Generic)
    return pointerTo(literalNull);
  Terms mentioned;
  Term choice;
  term::visit(address, [&](Term part) {
    if ((part->roles & term::Base) == 0 || part.is(term::Kind::Load) || part.isTruthValue())
      return false;
    if (part.is(term::Kind::Variable))
      mentioned.push_back(part);
    if (part.is(term::Kind::Select) && !choice)
      choice = part;
    return true;
  });
  // A null among addresses is no offset from one of them.
  const bool mayBeNull = choice && choice->depth < shallowChoice &&
                         canonicalSpace(space) == effects::Generic &&
                         (choice[1].isNumber(0) || choice[2].isNumber(0));
  if (mentioned.size() == 1 && !mayBeNull) {
    const Window window = windows.lookup(mentioned.front());
    if (window.second == canonicalSpace(space))
      return {address - bases.lookup(window), store.number(window.first)};
  }
  // A table of addresses is a balanced tree of choices.
  if (mayBeNull || (mentioned.size() > 1 && choice &&
                    choice->depth < shallowChoice + std::bit_width(mentioned.size() / 4))) {
    const auto given = [&](Term arm) {
      term::Substitution substitute;
      substitute.set(choice, arm);
      const Term own = substitute(address);
      return mayBeNull && arm.isNumber(0) && (own->roles & term::Base) == 0
                 ? Cell{own, store.number(literalNull)}
                 : fromInteger(own, space);
    };
    const Cell a = given(choice[1]), b = given(choice[2]);
    return {select(choice[0], a.bits, b.bits), select(choice[0], a.object, b.object)};
  }
  return {address, store.number(untraced)};
}

} // namespace kcheck::model
