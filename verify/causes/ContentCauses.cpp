#include "analyzer/term/Floats.h"
#include "analyzer/term/Rewrite.h"
#include "verify/causes/Coordinates.h"
#include "verify/causes/Guesses.h"
#include "verify/causes/Work.h"

#include <llvm/ADT/StringExtras.h>

namespace kcheck::verify {
namespace {

using launch::BoundLaunch;
using launch::Expr;
using Op = Expr::Op;
using term::Interval;

/// The buffers of integers whose contents the faults depend on, in the order of their loads.
std::vector<unsigned> indexBuffers(const Suspect &suspect) {
  const model::KernelModel &model = *suspect.analysis.model;
  term::Terms roots;
  for (const Item &item : suspect.analysis.items)
    if (item.verdict == report::Verdict::Refuted)
      roots.append({item.obligation.goal, item.guard()});
  std::set<unsigned> loaded, readAsFloats;
  const auto objectOf = [&](Term load) { return model.tables[load->constant].object; };
  term::visit(roots, [&](Term part) {
    if (part.is(term::Kind::Load))
      loaded.insert(objectOf(part));
    // A range of integers says nothing useful about the bit patterns of floats.
    if (part.is(term::Kind::Float) && term::FloatOp::of(part).code != term::FloatOp::Code::FromInt)
      for (const Term operand : part->operands)
        if (operand.is(term::Kind::Load))
          readAsFloats.insert(objectOf(operand));
    return true;
  });
  llvm::SetVector<unsigned, std::vector<unsigned>> buffers;
  for (const model::Access &access : model.accesses) {
    const std::optional<unsigned> argument = model.objects[access.object].argument;
    if (!argument || readAsFloats.contains(access.object))
      continue;
    using Kind = launch::ElementType::Kind;
    const launch::Buffer &buffer = suspect.analysis.launch.arguments[*argument].buffer;
    // Listed contents leave no load in a term.
    if ((buffer.element.kind == Kind::Signed || buffer.element.kind == Kind::Unsigned) &&
        (loaded.contains(access.object) ||
         (!buffer.contents.empty() && suspect.trace.slice.contains(access.point.site))))
      buffers.insert(*argument);
  }
  return buffers.takeVector();
}

Interval possibleValues(const launch::Buffer &buffer) {
  return buffer.element.kind == launch::ElementType::Kind::Signed
             ? Interval::ofSigned(8 * buffer.element.bytes)
             : Interval::ofUnsigned(8 * buffer.element.bytes);
}

void state(launch::Buffer &buffer, const Expr &least, const Expr &greatest) {
  buffer.contents.clear();
  buffer.values = {{least, greatest}};
}

/// Widens the values of one buffer, which are one safe number, as far as the launch stays proved.
class Widening {
public:
  Widening(Suspect &suspect, BoundLaunch &launch, unsigned argument)
      : suspect(suspect), launch(launch), buffer(launch.arguments[argument].buffer) {}

  void run() {
    Expr least = start, greatest = start;
    const bool grows = provesUpTo(Expr::of(start.number + 1));
    // A symbolic size may be 1.
    if (const auto size = grows || !launch.dims.empty() ? limitAmongSizes() : std::nullopt)
      greatest = *size;
    else if (grows)
      greatest = Expr::of(limitBySearch());
    // Python's negative indices.
    if (const Expr wrapped = Expr::binary(Op::Sub, Expr::of(-1), greatest);
        possibleValues(buffer).lo < 0 && provesWith(wrapped, greatest))
      least = wrapped;
    state(buffer, least, greatest);
  }

private:
  bool provesWith(const Expr &least, const Expr &greatest) {
    state(buffer, least, greatest);
    return suspect.proves(launch);
  }
  bool provesUpTo(const Expr &greatest) { return provesWith(start, greatest); }

  /// An index is most often meant for some axis of a buffer, and an offset may be its end.
  std::optional<Expr> limitAmongSizes() {
    constexpr size_t mostTries = 8;
    std::vector<Expr> tried{Expr::of(0), Expr::of(1)};
    for (const launch::Argument &other : suspect.analysis.launch.arguments)
      for (const Expr &size : other.buffer.shape) {
        if (tried.size() == mostTries + 2 || llvm::is_contained(tried, size))
          continue;
        tried.push_back(size);
        const auto beside = [&](Int step) {
          return Expr::binary(step < 0 ? Op::Sub : Op::Add, size, Expr::of(magnitude(step)));
        };
        if (!provesUpTo(beside(-1)))
          continue;
        if (!provesUpTo(size))
          return beside(-1);
        if (!provesUpTo(beside(1)))
          return size;
      }
    return std::nullopt;
  }

  Int limitBySearch() {
    const auto passes = [&](Int greatest) { return provesUpTo(Expr::of(greatest)); };
    const Int possible = possibleValues(buffer).hi, most = std::min(possible, pow2(32));
    if (passes(possible))
      return possible;
    // Most limits are small, and a wide range is the slowest to fail.
    Int safe = start.number + 1, next = 4;
    for (; next < most && passes(next); next *= next)
      safe = next;
    return lastSafe(safe, std::min(next, most), passes);
  }

  Suspect &suspect;
  BoundLaunch &launch;
  launch::Buffer &buffer;
  const Expr start = buffer.values.front().min;
};

/// The launch with the one value in these buffers, 0 or 1, with which it is proved.
std::optional<BoundLaunch> provedAtOneValue(Suspect &suspect, llvm::ArrayRef<unsigned> arguments) {
  BoundLaunch launch = suspect.analysis.launch;
  for (const Int value : {0, 1}) {
    for (const unsigned argument : arguments)
      state(launch.arguments[argument].buffer, Expr::of(value), Expr::of(value));
    if (suspect.proves(launch))
      return launch;
  }
  return std::nullopt;
}

/// "'a' holds 0..9 and 'b' holds 0..99", if ranges of these buffers prove the launch and leave it
/// something to do.
std::string safeRanges(Suspect &suspect, llvm::ArrayRef<unsigned> arguments) {
  std::optional<BoundLaunch> proved = provedAtOneValue(suspect, arguments);
  if (!proved)
    return "";
  BoundLaunch &launch = *proved;
  const bool hasOneRow = suspect.object() && !suspect.object()->shape.empty() &&
                         suspect.object()->shape.front().isNumber(1);
  std::vector<std::string> conditions;
  for (const unsigned argument : arguments) {
    const launch::Argument &widened = launch.arguments[argument];
    const Expr start = widened.buffer.values.front().min;
    Widening(suspect, launch, argument).run();
    const auto &[least, greatest] = widened.buffer.values.front();
    // That an index is always the same is no useful condition.
    if (greatest == start && !hasOneRow)
      return "";
    const Interval possible = possibleValues(widened.buffer);
    if (least != Expr::of(possible.lo) || greatest != Expr::of(possible.hi))
      conditions.push_back("'" + widened.displayName + "' holds " + toString(least) + ".." +
                           toString(greatest));
  }
  return suspect.proves(launch, {}, staysReachable) ? llvm::join(conditions, " and ") : "";
}

/// The stated values in ascending ranges, if all their ends that matter are numbers.
std::vector<launch::Range> statedRanges(const launch::Buffer &buffer) {
  std::set<Int> listed;
  for (const Expr &value : llvm::make_second_range(buffer.contents)) {
    if (value.op != Op::Number)
      return {};
    listed.insert(value.number);
  }
  std::vector<launch::Range> ranges = buffer.values;
  for (const Int value : listed)
    ranges.push_back({Expr::of(value), Expr::of(value)});
  return ranges;
}

/// A value that marks a place as empty: the one negative value, or the greatest of the type, or
/// one that the launch states apart from the rest.
std::optional<Int> paddingOf(const launch::Buffer &buffer) {
  std::set<Int> marks;
  for (const auto &[least, greatest] : statedRanges(buffer)) {
    if (least.op != Op::Number)
      continue;
    const bool isAlone = least == greatest;
    if (least.number == -1 ||
        (isAlone && (least.number < 0 || least.number == possibleValues(buffer).hi ||
                     buffer.values.size() == 2)))
      marks.insert(least.number);
  }
  return marks.size() == 1 ? std::optional(*marks.begin()) : std::nullopt;
}

void leaveOut(launch::Buffer &buffer, Int padding) {
  std::vector<launch::Range> rest = statedRanges(buffer);
  std::erase_if(rest, [&](const launch::Range &range) { return range.max == Expr::of(padding); });
  for (launch::Range &range : rest)
    if (range.min == Expr::of(padding))
      range.min = Expr::of(padding + 1);
  if (!buffer.contents.empty() && !rest.empty())
    rest = {{rest.front().min, rest.back().max}};
  buffer.contents.clear();
  buffer.values = std::move(rest);
}

} // namespace

Guess blamePadding(Suspect &suspect) {
  for (const unsigned index : indexBuffers(suspect)) {
    BoundLaunch launch = suspect.analysis.launch;
    launch::Argument &argument = launch.arguments[index];
    const std::optional<Int> padding = paddingOf(argument.buffer);
    if (!padding)
      continue;
    leaveOut(argument.buffer, *padding);
    if (suspect.proves(launch, {}, staysReachable))
      return suspect.because("padding", "'" + argument.displayName + "' holds the padding value " +
                                            toString(*padding) +
                                            ", which the kernel takes for an index; in range if it "
                                            "skips that value");
  }
  return std::nullopt;
}

Guess blameContents(Suspect &suspect) {
  // Where the data picks a row that exists, to forbid the last row would hide a fault in all.
  if (const model::Access *access = suspect.item.obligation.access;
      suspect.overrun() && (access->offset->roles & term::Contents) != 0 &&
      (access->point.guard->roles & term::Contents) == 0 &&
      loadedOnesFit(suspect, *access, coordinatesOf(suspect, *access)))
    return std::nullopt;
  std::vector<unsigned> buffers = indexBuffers(suspect);
  // A range in place of listed contents would lose how they go together.
  std::erase_if(buffers, [&](unsigned index) {
    return !suspect.analysis.launch.arguments[index].buffer.contents.empty();
  });
  std::string condition;
  for (const unsigned argument : buffers)
    if (condition.empty())
      condition = safeRanges(suspect, argument);
  // More would use up the budget in vain.
  constexpr size_t mostTogether = 3;
  if (condition.empty() && buffers.size() > 1 && buffers.size() <= mostTogether)
    condition = safeRanges(suspect, buffers);
  return condition.empty() ? Guess() : suspect.because("contents", "safe if " + condition);
}

} // namespace kcheck::verify
