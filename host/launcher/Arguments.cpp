// The call's buffers on their way in, and its results on their way out.

#include "analyzer/launch/Storage.h"
#include "host/interpreter/Arithmetic.h"
#include "host/launcher/Run.h"

namespace kcheck::host {
namespace {

View viewIn(Paths &paths, const launch::Buffer &buffer) {
  View view{buffer.element, paths.termOf(buffer.offset)};
  for (const auto &[size, stride] : llvm::zip_equal(buffer.shape, buffer.strides)) {
    view.sizes.push_back(paths.termOf(size));
    view.strides.push_back(paths.termOf(stride));
  }
  return view;
}

bool fillsStorage(Paths &paths, const launch::Buffer &buffer) {
  Term bytes = paths.number(buffer.element.bytes);
  for (const launch::Expr &size : buffer.shape)
    bytes = bytes * paths.termOf(size);
  return !buffer.hasShape || (isDense(buffer) && bytes == paths.termOf(buffer.storageBytes));
}

} // namespace

Value Run::argumentPointer(unsigned leaf) {
  const std::vector<launch::Argument> &arguments = session.call->bound.arguments;
  const launch::Buffer &buffer = arguments[leaf].buffer;
  const launch::Buffer &owner = arguments[buffer.owner].buffer;
  const View view = viewIn(paths, buffer);
  for (const Term size : view.sizes)
    if (!paths.decide(nonNegative(size)))
      throw Refusal{"a size of '" + arguments[leaf].displayName + "' is negative"};
  const auto [entry, isNew] = storages.try_emplace(buffer.owner);
  Value &storage = entry->second;
  if (isNew) {
    const Term bytes = paths.termOf(buffer.storageBytes);
    if (!paths.decide(inRange(bytes, {0, Cells::everything - 1})))
      throw Refusal{"'" + arguments[leaf].displayName + "' is larger than any memory"};
    storage = memory.allocate(Object::Space::Device, Value::of(bytes), nullptr);
    const Value given{.kind = Value::Kind::Given,
                      .bits = buffer.owner,
                      .high = fillsStorage(paths, owner) ? 0 : 1};
    if (owner.role == launch::Role::Input || !fillsStorage(paths, owner))
      memory[storage.object].cells = Cells::filledWith(given, owner.element.bytes);
  }
  Cells &cells = memory[storage.object].cells;
  if (leaf != buffer.owner &&
      (buffer.isSorted ||
       (!buffer.values.empty() && buffer.element.kind != launch::ElementType::Kind::Bool)))
    cells = Cells::filledWith(unknown());
  for (const auto &[place, value] : buffer.contents)
    cells.write(static_cast<uint64_t>(place) * buffer.element.bytes, buffer.element.bytes,
                Value::of(paths.termOf(value), 8 * buffer.element.bytes));
  return buffer.hasShape ? viewed(storage, view)
                         : advanced(paths, storage, Value::of(view.start()));
}

std::optional<std::vector<launch::Range>> Run::statedValues(const Value &address,
                                                            const Value &given) {
  const launch::Buffer &buffer = session.call->bound.arguments[given.bits].buffer;
  if (buffer.values.empty() || given.high == 0 || isStatedView(address, given))
    return buffer.values;
  return std::nullopt;
}

bool Run::isStatedView(const Value &address, const Value &given) {
  const View *view = viewOf(address);
  return view && address.object == storages[given.bits].object &&
         *view == viewIn(paths, session.call->bound.arguments[given.bits].buffer);
}

void Run::expectOutput(const View &view, unsigned object) {
  outputs.expect(object, memory[object].writes, covers(view, object), hasGaps(object));
}

void Run::expectStatedOutputs() {
  for (const auto &[leaf, argument] : llvm::enumerate(session.call->bound.arguments)) {
    const launch::Buffer &buffer = argument.buffer;
    if (buffer.role == launch::Role::Input)
      continue;
    const bool isFollowed = buffer.owner == leaf && fillsStorage(paths, buffer);
    if (!isFollowed)
      session.result.openChecks.insert("uninitialized-read");
    if (buffer.role == launch::Role::Output && !isFollowed)
      session.result.openChecks.insert("unwritten-output");
    else if (buffer.role == launch::Role::Output)
      expectOutput(viewIn(paths, buffer), storages[leaf].object);
  }
}

void Run::addResult(json::Value value) { results.back().items.front().push(std::move(value)); }

std::string Run::describeResult() {
  const std::vector<json::Value> &parts = results.front().items.front().items;
  if (parts.size() != 1)
    return "";
  std::vector<std::string> written;
  for (const auto &[leaf, storage] : storages)
    if (memory[storage.object].writes > 0)
      written.push_back(session.call->bound.arguments[leaf].key);
  return json::compact(
      json::object({{"value", parts.front()}, {"written", json::strings(written)}}));
}

void Run::returnTensor(const Value &address, bool isOnDevice) {
  const View *view = viewOf(address);
  if (!view || !memory[address.object].bytes.isExact())
    return addResult(json::object({{"unknown", json::boolean(true)}}));
  expectOutput(*view, address.object);
  launch::Launch unused;
  const auto sizeOf = [&](Term term) {
    return term.isNumber() ? json::integer(term->constant)
                           : json::string(toString(paths.exprOf(term, unused)));
  };
  const auto listOf = [&](const std::vector<Term> &terms) {
    json::Value list = json::array();
    for (const Term term : terms)
      list.push(sizeOf(term));
    return list;
  };
  if (!llvm::is_contained(returnedStorages, address.object))
    returnedStorages.push_back(address.object);
  json::Value tensor =
      json::object({{"shape", listOf(view->sizes)},
                    {"strides", listOf(view->strides)},
                    {"offset", sizeOf(view->offset)},
                    {"dtype", json::string(view->element.name)},
                    {"device", json::string(isOnDevice ? "cuda" : "cpu")},
                    {"bytes", sizeOf(paths.lowBits(memory[address.object].bytes))},
                    {"storage", json::integer(llvm::find(returnedStorages, address.object) -
                                              returnedStorages.begin())}});
  for (const auto &[leaf, storage] : storages)
    if (storage.object == address.object)
      tensor.add("alias", json::string(session.call->bound.arguments[leaf].key));
  addResult(json::object({{"tensor", std::move(tensor)}}));
}

} // namespace kcheck::host
