#include "replay/SortedFill.h"

#include "analyzer/launch/Facts.h"
#include "analyzer/support/InputError.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/Sequence.h>

namespace kcheck::replay {
namespace {

bool statesFacts(const launch::Buffer &view) {
  return !view.values.empty() || !view.contents.empty() || !view.pointers.empty() || view.isSorted;
}

} // namespace

void fillInOrder(const launch::BoundLaunch &launch, unsigned index, Int rowPitch,
                 const std::vector<Contents> &cells, std::vector<ConcreteArgument> &arguments) {
  ConcreteArgument &view = arguments[index];
  const Int size = view.element.bytes, fill = *view.fill;
  const auto refuse = [&](const std::string &why) {
    throw InputError("'" + launch.arguments[index].displayName +
                     "' cannot be filled in order: " + why);
  };
  // Rows that overlap are in order if their whole span is.
  const Int pitch = magnitude(rowPitch) < view.shape.back() ? 0 : magnitude(rowPitch) * size;
  std::map<Int, std::map<Int, Int>> rows;
  for (const Contents &cell : cells) {
    if (!cell.argument || arguments[*cell.argument].owner != view.owner ||
        llvm::none_of(llvm::seq(cell.bytes),
                      [&](unsigned at) { return view.holds(cell.byteOffset + at, 1); }))
      continue;
    if (cell.bytes != size || floorMod(cell.byteOffset - view.offset, size) != 0)
      refuse("a part of an element is set");
    rows[pitch == 0 ? 0 : floorDiv(cell.byteOffset - view.offset, pitch)][cell.byteOffset] =
        cell.value;
  }

  const auto rank = [&](Int bits) { return launch::rankOf(bits, view.element); };
  const auto addRun = [&](Int begin, Int end, Int value) {
    begin = std::max(begin, view.viewBegin);
    end = std::min(end, view.viewEnd);
    if (begin < end)
      view.runs.push_back({begin, end, value});
  };
  for (const auto &[row, set] : rows) {
    Int begin = pitch == 0 ? view.viewBegin : view.offset + row * pitch;
    const Int end = pitch == 0 ? view.viewEnd : begin + view.shape.back() * size;
    std::optional<Int> before;
    for (const auto &[place, value] : set) {
      if (before && rank(value) < rank(*before))
        refuse("the witness makes its elements fall");
      if (rank(value) < rank(fill))
        addRun(begin, place, value);
      else if (before && rank(fill) < rank(*before))
        addRun(begin, place, *before);
      begin = place + size;
      before = value;
    }
    if (rank(fill) < rank(*before))
      addRun(begin, end, *before);
  }

  for (const auto [number, other] : llvm::enumerate(arguments))
    if (number != index && other.kind == view.kind && other.owner == view.owner &&
        statesFacts(launch.arguments[number].buffer) && other.viewBegin < view.viewEnd &&
        view.viewBegin < other.viewEnd && (!rows.empty() || other.fill != view.fill))
      refuse("it overlaps '" + launch.arguments[number].displayName + "'");
}

} // namespace kcheck::replay
