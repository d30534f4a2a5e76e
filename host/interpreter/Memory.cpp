#include "host/interpreter/Memory.h"

#include <set>

namespace kcheck::host {
namespace {

using Kind = Value::Kind;
using Space = Object::Space;

constexpr int64_t mostItems = 2'000'000;
/// Beyond this an object is forgotten.
constexpr size_t mostRunsInObject = 300'000;
constexpr size_t longestText = 1 << 16;

Interval spanOf(const Value &address, const Value &bytes) {
  return address.is(Kind::Bits) && bytes.isNumber()
             ? Interval{Int(address.bits), Int(address.bits) + Int(bytes.bits) - 1}
             : Interval{0, Int(Cells::everything)};
}

[[noreturn]] void undefined(const std::string &what) {
  throw Stuck{reason::undefinedBehaviour, "the host code " + what};
}

} // namespace

void Memory::count(int64_t more) {
  items += more;
  if (items > mostItems)
    throw Stuck{reason::memoryLimit, "the host code needs more memory than kcheck gives it"};
}

bool Memory::isDoubtful(unsigned object) const {
  return object < doubtfulBelow || (doubtfulBelow != 0 && objects[object].isStatic);
}

void Memory::noteChange(unsigned object) {
  leastChanged = objects[object].isStatic ? 0 : std::min(leastChanged, object);
}

Value Memory::allocate(Space space, const Value &bytes, const llvm::Instruction *place) {
  count(1);
  objects.push_back({.space = space, .bytes = bytes, .madeAt = place});
  return Value::addressOf(objects.size() - 1);
}

Object &Memory::operator[](unsigned object) {
  if (object == 0)
    throw Stuck{reason::unknownHostValue, "the host code uses an address that is not known"};
  if (object >= objects.size())
    undefined("uses a variable of a function that has returned");
  return objects[object];
}

void Memory::release(llvm::ArrayRef<unsigned> variables) {
  for (const unsigned variable : variables) {
    Object &object = objects[variable];
    items -= static_cast<int64_t>(object.cells.runs().size());
    object.cells = {};
    object.isFreed = true;
  }
  for (; objects.back().space == Space::Stack && objects.back().isFreed; --items)
    objects.pop_back();
}

bool Memory::overruns(const Value &address, const Value &bytes) {
  const Value &size = (*this)[address.object].bytes;
  if (address.is(Kind::Bits) && bytes.is(Kind::Bits) && size.is(Kind::Bits))
    return address.bits > size.bits || bytes.bits > size.bits - address.bits;
  if (!address.isExact() || !bytes.isExact() || !size.isExact())
    return false;
  const Term offset = paths.asSigned(address);
  return !paths.decide(both(nonNegative(offset),
                            lessEqual(offset + paths.asUnsigned(bytes), paths.asUnsigned(size))));
}

void Memory::requireOnHost(const Value &address, const Value &bytes) {
  if (address.isNumber())
    undefined("uses a null or made-up pointer");
  const Object &object = (*this)[address.object];
  if (object.space == Space::Device)
    undefined("uses a pointer to device memory");
  if (object.isFreed)
    undefined("uses memory that has been freed");
  if (overruns(address, bytes))
    undefined("goes outside an array");
}

void Memory::requireWritable(const Value &address, const Value &bytes) {
  requireOnHost(address, bytes);
  if (const auto loan = lent.find(address.object); loan != lent.end())
    if (const Interval span = spanOf(address, bytes);
        span.lo <= loan->second.hi && loan->second.lo <= span.hi)
      earlyWrite = here;
}

void Memory::lend(const Value &address, const Value &bytes) {
  if (address.object == 0 || (*this)[address.object].space != Space::Mapped)
    return;
  const Interval span = spanOf(address, bytes);
  Interval &all = lent.try_emplace(address.object, span).first->second;
  all = term::hull(all, span);
}

Value Memory::load(const Value &address, uint64_t size) {
  if (address.object == 0 && !address.isNumber())
    return Value::unknown(address.origin);
  requireOnHost(address, Value::of(size));
  const std::optional<Int> offset = address.is(Kind::Bits)     ? address.bits
                                    : address.is(Kind::Symbol) ? paths.fix(paths.asSigned(address))
                                                               : std::optional<Int>();
  if (!offset)
    return Value::unknown(address.origin ? address.origin : here);
  const Object &object = objects[address.object];
  Value value = object.cells.read(static_cast<uint64_t>(*offset), size);
  const bool isOpen =
      value.is(Kind::Given) || (value.is(Kind::Unwritten) && object.space != Space::Stack);
  return isOpen ? Value::unknown(here) : value;
}

void Memory::store(const Value &address, uint64_t size, const Value &value) {
  requireWritable(address, Value::of(size));
  Object &object = objects[address.object];
  if (!address.is(Kind::Bits) || isDoubtful(address.object) ||
      object.cells.runs().size() > mostRunsInObject)
    return overwrite(address, Value::of(size), Cells::of(value, size));
  const auto before = static_cast<int64_t>(object.cells.runs().size());
  object.cells.write(address.bits, size, value);
  ++object.writes;
  count(static_cast<int64_t>(object.cells.runs().size()) - before);
}

std::optional<std::string> Memory::text(const Value &address) {
  std::string text;
  for (Value at = address; at.is(Kind::Bits) && text.size() < longestText; ++at.bits) {
    const Value character = load(at, 1);
    if (!character.isNumber())
      break;
    if (character.bits == 0)
      return text;
    text += static_cast<char>(character.bits);
  }
  return std::nullopt;
}

void Memory::copy(const Value &to, const Value &from, const Value &bytes) {
  if (from.object == 0 || !from.is(Kind::Bits) || !bytes.isExact())
    return fill(to, bytes, Value::unknown(here));
  const Int most = std::min<Int>(paths.range(paths.asUnsigned(bytes)).hi, Cells::everything);
  overwrite(to, bytes, (*this)[from.object].cells.slice(from.bits, static_cast<uint64_t>(most)));
}

void Memory::fill(const Value &to, const Value &bytes, const Value &value, uint64_t size) {
  overwrite(to, bytes,
            Cells::filledWith(value.is(Kind::Bundle) ? Value::unknown(here) : value, size,
                              bytes.isNumber() ? bytes.bits : Cells::everything));
}

void Memory::forget(unsigned number) {
  Object &object = (*this)[number];
  const Cells anything = Cells::filledWith(Value::unknown(here));
  ++object.writes;
  if (object.cells == anything)
    return;
  noteChange(number);
  count(1 - static_cast<int64_t>(object.cells.runs().size()));
  object.cells = anything;
}

void Memory::overwrite(const Value &to, const Value &bytes, const Cells &cells) {
  if (bytes.isNull())
    return;
  Object &object = (*this)[to.object];
  const bool isWhole = to.offset().isNull() && bytes.is(Kind::Symbol) && object.bytes.isExact() &&
                       paths.asUnsigned(bytes) == paths.asUnsigned(object.bytes);
  if (!to.is(Kind::Bits) || !(bytes.isNumber() || isWhole) ||
      object.cells.runs().size() > mostRunsInObject)
    return forget(to.object);
  const uint64_t length = isWhole ? Cells::everything : std::min(bytes.bits, Cells::everything);
  const auto before = static_cast<int64_t>(object.cells.runs().size());
  if (isDoubtful(to.object))
    merge(to.object, to.bits, length, cells);
  else
    object.cells.paste(to.bits, length, cells);
  ++object.writes;
  count(static_cast<int64_t>(object.cells.runs().size()) - before);
}

void Memory::merge(unsigned number, uint64_t offset, uint64_t bytes, const Cells &cells) {
  Object &object = objects[number];
  const Cells old = object.cells.slice(offset, bytes);
  std::set<uint64_t> edges{0, bytes};
  for (const Cells *side : {&old, &cells})
    for (const auto &[start, run] : side->runs())
      edges.insert({start, start + run.bytes()});
  for (auto from = edges.begin(), to = std::next(from); to != edges.end(); from = to++) {
    const uint64_t length = *to - *from;
    const Cells before = old.slice(*from, length), after = cells.slice(*from, length);
    // A program does not use a local variable that it has not written.
    const bool isLocal = object.space == Space::Stack;
    if (before == after || (isLocal && after.runs().empty()))
      continue;
    Cells joined = Cells::filledWith(Value::unknown(here), 1, length);
    if (isLocal && before.runs().empty())
      joined = after;
    else if (length <= 8)
      joined = Cells::of(join(before.read(0, length), after.read(0, length), here), length);
    const bool wasUnknown =
        !before.runs().empty() && llvm::all_of(before.runs(), [](const auto &entry) {
          return entry.second.value == Value::unknown();
        });
    if (wasUnknown || joined == before)
      continue;
    object.cells.paste(offset + *from, length, joined);
    noteChange(number);
  }
}

void Memory::restore(const Snapshot &earlier) {
  absorb(earlier);
  llvm::copy(earlier, objects.begin());
}

bool Memory::absorb(const Snapshot &earlier) {
  bool grows = false;
  // The earlier state lacks a variable that had not been used, but it had a value.
  for (unsigned number = earlier.size(); number < size(); ++number)
    if (objects[number].isStatic && objects[number].writes > 0) {
      forget(number);
      grows = true;
    }
  const unsigned changedBefore = std::exchange(leastChanged, size());
  for (const auto &[number, old] : llvm::enumerate(earlier)) {
    Object &object = objects[number];
    if (object.isFreed != old.isFreed || object.space != old.space) {
      object.isFreed = false;
      object.mayBeFreed = true;
    }
    grows |= object.mayBeFreed != old.mayBeFreed;
    if (object.cells != old.cells)
      merge(number, 0, Cells::everything, std::exchange(object.cells, old.cells));
  }
  grows |= leastChanged < size();
  leastChanged = changedBefore;
  return grows;
}

bool Memory::exceeds(const Snapshot &earlier) {
  const Snapshot now = objects;
  const bool grows = absorb(earlier);
  objects = now;
  return grows;
}

} // namespace kcheck::host
