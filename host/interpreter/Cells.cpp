#include "host/interpreter/Cells.h"

namespace kcheck::host {
namespace {

using Kind = Value::Kind;

Value bytesOf(const Value &value, uint64_t from, uint64_t count) {
  return value.isNumber() && from < 8 ? Value::of(value.bits >> (8 * from), 8 * count)
                                      : Value::unknown(value.origin);
}

} // namespace

bool operator==(const Value &a, const Value &b) {
  return a.kind == b.kind && a.object == b.object && a.view == b.view && a.bits == b.bits &&
         a.high == b.high && a.term == b.term && a.divisor == b.divisor &&
         a.overflow == b.overflow && (!a.parts || *a.parts == *b.parts);
}

Value join(const Value &a, const Value &b, const llvm::Instruction *here) {
  if (a == b)
    return a;
  if (a.in(a.object) == b.in(b.object))
    return a.in(a.object);
  const llvm::Instruction *origin = a.origin ? a.origin : b.origin;
  return Value::unknown(origin ? origin : here).in(a.object == b.object ? a.object : 0);
}

Cells Cells::of(const Value &value, uint64_t size) {
  return value.is(Kind::Bundle) ? value.parts->slice(0, size) : filledWith(value, size, size);
}

Cells Cells::filledWith(const Value &value, uint64_t size, uint64_t bytes) {
  Cells cells;
  if (size > 0)
    cells.add(0, {size, bytes / size, value});
  return cells;
}

std::map<uint64_t, Cells::Run>::const_iterator Cells::firstReaching(uint64_t offset) const {
  auto run = byOffset.upper_bound(offset);
  if (run != byOffset.begin() && std::prev(run)->first + std::prev(run)->second.bytes() > offset)
    --run;
  return run;
}

Value Cells::read(uint64_t offset, uint64_t size) const {
  if (const auto run = firstReaching(offset); run != byOffset.end() && run->first <= offset &&
                                              run->second.size == size &&
                                              (offset - run->first) % size == 0)
    return run->second.value;

  Cells part = slice(offset, size);
  if (part.byOffset.empty())
    return {};
  uint64_t bits = 0, knownBytes = 0;
  bool knowsSome = false;
  for (const auto &[start, run] : part.byOffset) {
    knowsSome |= !run.value.is(Kind::Unknown) || run.value.object != 0;
    for (uint64_t i = 0; size <= 8 && run.value.isNumber() && !run.value.overflow && i < run.count;
         ++i) {
      bits |= run.value.bits << (8 * (start + i * run.size));
      knownBytes += run.size;
    }
  }
  if (knownBytes == size)
    return Value::of(bits);
  const llvm::Instruction *origin = part.byOffset.begin()->second.value.origin;
  if (!knowsSome)
    return Value::unknown(origin);
  return {.kind = Kind::Bundle, .parts = std::make_shared<Cells>(std::move(part))};
}

void Cells::write(uint64_t offset, uint64_t size, const Value &value) {
  if (value.is(Kind::Bundle))
    return paste(offset, size, of(value, size));
  clear(offset, size);
  add(offset, {size, 1, value});
}

Cells Cells::slice(uint64_t offset, uint64_t bytes) const {
  Cells result;
  const uint64_t end = offset + bytes;
  for (auto run = firstReaching(offset); run != byOffset.end() && run->first < end; ++run) {
    const uint64_t from = std::max(offset, run->first);
    result.addPart(from - offset, run->second, from - run->first,
                   std::min(end - run->first, run->second.bytes()));
  }
  return result;
}

void Cells::paste(uint64_t offset, uint64_t bytes, const Cells &slice) {
  clear(offset, bytes);
  for (const auto &[start, run] : slice.byOffset)
    add(offset + start, run);
}

void Cells::clear(uint64_t offset, uint64_t bytes) {
  const uint64_t end = offset + bytes;
  for (auto found = firstReaching(offset);
       bytes > 0 && found != byOffset.end() && found->first < end; found = firstReaching(offset)) {
    const auto [start, run] = *found;
    byOffset.erase(found);
    if (start < offset)
      addPart(start, run, 0, offset - start);
    if (start + run.bytes() > end)
      addPart(end, run, end - start, run.bytes());
  }
}

void Cells::add(uint64_t offset, const Run &run) {
  if (run.bytes() == 0 || run.value.is(Kind::Unwritten))
    return;
  const auto next = byOffset.lower_bound(offset);
  if (next != byOffset.begin())
    if (auto &[start, before] = *std::prev(next);
        start + before.bytes() == offset && before.size == run.size && before.value == run.value) {
      before.count += run.count;
      return;
    }
  byOffset.emplace_hint(next, offset, run);
}

void Cells::addPart(uint64_t offset, const Run &run, uint64_t from, uint64_t to) {
  while (from < to) {
    const uint64_t inside = from % run.size;
    const uint64_t whole = inside == 0 ? (to - from) / run.size : 0;
    const uint64_t piece = std::min(run.size - inside, to - from);
    const Run part = whole > 0 ? Run{run.size, whole, run.value}
                               : Run{piece, 1, bytesOf(run.value, inside, piece)};
    add(offset, part);
    offset += part.bytes();
    from += part.bytes();
  }
}

} // namespace kcheck::host
