#include "analyzer/term/Polynomial.h"
#include "verify/causes/Coordinates.h"
#include "verify/causes/Guesses.h"
#include "verify/causes/Work.h"

#include <llvm/ADT/StringExtras.h>

namespace kcheck::verify {
namespace {

using effects::AccessKind;
using effects::FaultKind;
using model::Access;

bool isAboutRange(const Item &item) {
  return item.isAbout(FaultKind::OutOfBounds) || item.isAbout(FaultKind::OutsideView);
}

Term holdsFirstElement(llvm::ArrayRef<Coordinate> coordinates) {
  Term holds = coordinates.front().holdsFirst();
  for (const Coordinate &coordinate : coordinates.drop_front())
    holds = both(holds, coordinate.holdsFirst());
  return holds;
}

/// Says which guard is missing at the coordinate that the witness leaves, if any is.
class Diagnosis {
public:
  Diagnosis(Suspect &suspect, llvm::ArrayRef<Coordinate> all, const Coordinate &coordinate)
      : suspect(suspect), all(all), at(coordinate), isOutermost(&at == &all.front()) {}

  Guess find() {
    if (Guess tail = vectorTail())
      return tail;
    // An access to an array that no thread makes in range does not lack a guard.
    if (suspect.object()->variable && surely(lessEqual(at.size, at.index)))
      return std::nullopt;
    const std::string repair = "; in range if this access is made only for " + limits();
    if (const std::optional<unsigned> line = lineWithTheGuard())
      return suspect.because("missing-mask", "this access lacks the guard that line " +
                                                 std::to_string(*line) + " has" + repair);
    if (isNeighbour())
      return suspect.because("missing-mask",
                             "an index that " +
                                 std::string(atStart ? "starts at the start" : "runs to the end") +
                                 " of " + extent + " has no neighbour at " + (atStart ? "" : "+") +
                                 toString(shift) + repair);
    // More is a counter that has wrapped.
    constexpr Int widestWindow = 1 << 14;
    if (atStart && shift < 0 && -shift < widestWindow && varyingLeaves(at.index).size() > 1 &&
        (at.index->roles & term::Counter) != 0 && surely(nonNegative(at.index - shift)))
      return suspect.because("missing-mask", "this window reaches " + toString(-shift) +
                                                 " before the start of " + extent + repair);
    if (atStart || hasUpperBound())
      return std::nullopt;
    if (!isOutermost)
      return suspect.because("missing-mask", "nothing stops the threads at the end of " + extent +
                                                 ", so they run on into the next" + repair);
    if (isChosen() || (access.kind == AccessKind::Read ? feedsValidOutput() : hasValidInput()))
      return std::nullopt;
    return suspect.because("tail-guard",
                           "nothing stops the last threads at the end of " + extent + repair);
  }

private:
  bool surely(Term goal) const { return model.prover.proves(access.point.guard, goal); }

  /// The repair guards every coordinate, and not only the one that the witness leaves.
  std::string limits() const {
    std::vector<std::string> needed;
    for (const auto &[depth, each] : llvm::enumerate(llvm::reverse(all))) {
      const bool lacksLower = !surely(nonNegative(each.index)),
                 lacksUpper = !surely(lessThan(each.index, each.size));
      if (!lacksLower && !lacksUpper)
        continue;
      constexpr std::array unnamed{"columns", "rows", "planes"};
      const bool isNamed = each.axis || all.size() == 1 || depth >= unnamed.size();
      needed.insert(needed.begin(),
                    std::string(isNamed ? "indices" : unnamed[depth]) +
                        (lacksLower ? " from 0" : "") + (lacksLower && lacksUpper ? " to" : "") +
                        (lacksUpper ? " below " + toString(each.size) : "") +
                        (each.axis ? " along axis " + std::to_string(*each.axis) : ""));
    }
    return llvm::join(needed, " and ");
  }

  Guess vectorTail() {
    // Scalar accesses to adjacent elements are a vector too.
    const Int step = (at.index - shift)->congruence.modulus;
    const bool isLane = at.lanes.isNumber(1) && shift > 0 && shift < step &&
                        llvm::any_of(
                            model.accesses,
                            [&](const Access &first) {
                              return first.object == access.object &&
                                     first.offset == access.offset - access.bytes * shift;
                            });
    const Int lanes = isLane ? step : suspect.atFault(at.lanes);
    if (atStart || lanes < 2 || !surely(lessThan(at.index - (isLane ? shift : 0), at.size)))
      return std::nullopt;
    if (effects::accessesOf(*access.point.site)[access.index].collective)
      return suspect.because("vector-tail", "the last tile starts inside " + extent +
                                                " but ends beyond it; in range if what there is of "
                                                "it is copied through a whole tile");
    const std::string width = toString(lanes);
    std::string message =
        "the last group of " + width + " elements starts inside " + extent + " but ends beyond it";
    if (suspect.atFault(at.size) % lanes != 0)
      message += ", since " + size + (at.size.isNumber() ? " is no" : " need not be a") +
                 " multiple of " + width;
    return suspect.because("vector-tail",
                           message + "; in range if each of its elements has a guard of its own");
  }

  std::optional<unsigned> lineWithTheGuard() {
    const term::Terms leaves = varyingLeaves(at.index);
    llvm::DenseSet<Term> seen;
    for (const Access &other : model.accesses)
      for (const Term condition : conjuncts(other.point.guard))
        if (seen.insert(condition).second && !suspect.atFault.holds(condition) &&
            varyingLeaves(condition) == leaves &&
            model.prover.proves(both(access.point.guard, condition), at.holdsAll()) &&
            model.prover.proves(both(access.point.guard, at.holdsAll()), condition))
          if (const unsigned line = frontend::locate(*other.point.site).line)
            return line;
    return std::nullopt;
  }

  /// Whether the index without its constant just fits.
  bool isNeighbour() {
    const Coordinate centre{at.index - shift, at.size, at.lanes};
    if (shift == 0 || (shift < 0) != atStart || !surely(centre.holdsAll()))
      return false;
    if (!atStart &&
        llvm::is_contained(conjuncts(access.point.guard), lessThan(centre.index, at.size)))
      return true;
    solver::Solver solver(model.prover, suspect.analysis.session.resources);
    const Term isInside = atStart ? nonNegative(centre.index - 1)
                                  : lessThan(centre.index + centre.lanes, centre.size);
    return solver.search(access.point.guard, isInside, solver::Solver::Effort::Brief).status ==
           solver::Decision::Status::Counterexample;
  }

  /// Then something does stop the threads, at another size.
  bool hasUpperBound() const {
    const term::Terms leaves = varyingLeaves(at.index);
    return leaves.empty() || llvm::any_of(conjuncts(access.point.guard), [&](Term condition) {
             return condition.is(term::Kind::NonNegative) && varyingLeaves(condition) == leaves &&
                    llvm::all_of(term::Polynomial(condition[0]).summands, [](const auto &part) {
                      return part.coefficient < 0 || part.monomial.isLaunchConstant();
                    });
           });
  }

  /// Then it does not count up with the threads, and there are no last ones.
  bool isChosen() const {
    return llvm::any_of(term::Polynomial(at.index).summands, [&](const term::Summand &part) {
      return part.monomial.is(term::Kind::Select) && !surely(lessThan(part.monomial, at.size));
    });
  }

  bool isMadeInRange(const Item &item) {
    return item.isAbout(FaultKind::OutOfBounds) &&
           model.objects[item.obligation.access->object].kind == model::Object::Kind::Buffer &&
           suspect.atFault.holds(item.guard()) && suspect.atFault.holds(item.obligation.goal);
  }

  /// Then the witness is no surplus thread: another buffer has an element at its index.
  bool hasValidInput() {
    const Int index = suspect.atFault(flatCoordinate(suspect, access).index);
    return llvm::any_of(suspect.analysis.items, [&](const Item &item) {
      const Access *read = item.obligation.access;
      return isMadeInRange(item) && read->kind == AccessKind::Read &&
             varyingLeaves(read->offset) == varyingLeaves(access.offset) &&
             suspect.atFault(flatCoordinate(suspect, *read).index) == index;
    });
  }

  /// Then the witness is no surplus thread, and needs what it reads. The last round of a loop may
  /// be surplus all the same.
  bool feedsValidOutput() {
    const std::vector<Digit> digits = digitsOf(suspect, access);
    if (!digits.empty() && (digits.back().value->roles & term::Counter) != 0)
      return false;
    llvm::SetVector<const llvm::Value *> fed;
    fed.insert(access.point.site);
    for (size_t i = 0; i < fed.size(); ++i) // NOLINT(modernize-loop-convert): it grows.
      fed.insert_range(fed[i]->users());
    return llvm::any_of(suspect.analysis.items, [&](const Item &item) {
      const Access *write = item.obligation.access;
      return isMadeInRange(item) && write->kind != AccessKind::Read &&
             fed.contains(write->point.site);
    });
  }

  Suspect &suspect;
  const llvm::ArrayRef<Coordinate> all;
  const Coordinate &at;
  const bool isOutermost;
  model::KernelModel &model = *suspect.analysis.model;
  const Access &access = *suspect.item.obligation.access;
  const bool atStart = suspect.atFault(at.index) < 0;
  const Int shift = term::Polynomial(at.index).constant;
  const std::string size = toString(at.size);
  const std::string extent =
      (isOutermost ? "'" : "a row of '") + suspect.object()->displayName + "'";
};

/// Masking both would lose what the kernel passes through a variable that is too small.
bool overrunsVariableBothWays(const Suspect &suspect) {
  std::set<bool> kinds;
  for (const Item &item : suspect.analysis.items)
    if (item.verdict == report::Verdict::Refuted && isAboutRange(item) &&
        item.obligation.object == suspect.item.obligation.object)
      kinds.insert(item.obligation.access->kind == AccessKind::Read);
  return suspect.object()->variable && kinds.size() == 2;
}

Guess blameMaskAlong(Suspect &suspect, bool byAxes) {
  const auto coordinates = [&](const Access &access) {
    return byAxes ? coordinatesOf(suspect, access) : std::vector{flatCoordinate(suspect, access)};
  };
  const std::vector<Coordinate> own = coordinates(*suspect.item.obligation.access);
  const auto left = llvm::find_if(llvm::reverse(own), [&](const Coordinate &coordinate) {
    return !suspect.atFault.holds(coordinate.holdsAll());
  });
  if (left == own.rend())
    return std::nullopt;
  Guess found = Diagnosis(suspect, own, *left).find();
  std::set<SourceLocation> masked;
  const auto mask = [&](Analysis &edited, Item &item) {
    if (!isAboutRange(item))
      return;
    const Access &access = *item.obligation.access;
    const model::Object &object = edited.model->objects[access.object];
    if (object.kind == model::Object::Kind::Null)
      return;
    const std::vector<Coordinate> along = coordinates(access);
    if (!loadedOnesFit(suspect, access, along) ||
        (!byAxes && item.isAbout(FaultKind::OutsideView)) ||
        !hasRegularStrides(suspect, access, suspect.atFault(object.bytes)))
      return;
    if (item.verdict == report::Verdict::Refuted)
      masked.insert(frontend::locate(*access.point.site));
    // Each element gets its guard, so one that is in range is still accessed.
    item.obligation.narrower = holdsFirstElement(along);
    item.verdict = report::Verdict::Proved;
  };
  if (!found || !suspect.provesEdited(mask, keepsItsWork))
    return std::nullopt;
  if (masked.size() > 1)
    found->cause.message += ", and " + std::to_string(masked.size() - 1) + " more likewise";
  return found;
}

/// The part of the offset that is no multiple of the alignment.
std::string oddPart(Suspect &suspect) {
  const Access &access = *suspect.item.obligation.access;
  const model::Object &object = *suspect.object();
  const Int alignment = access.alignment, element = object.elementBytes;
  const std::string name = "'" + object.displayName + "'";
  const auto isOdd = [&](Term bytes) { return suspect.atFault(bytes) % alignment != 0; };
  const auto count = [&](Term bytes) {
    return toString(floorDiv(bytes, element)) +
           (bytes.isNumber() ? ", which is no" : ", which need not be a") + " multiple of " +
           toString(alignment / element);
  };
  if (isOdd(object.start))
    return name + " starts in its storage at element " + count(object.start);
  Term rest = access.offset;
  const std::vector<Digit> digits = digitsOf(suspect, access);
  for (const Digit &digit : llvm::reverse(digits)) {
    if (isOdd(digit.stride * digit.value))
      return "the index into " + name + " has a stride of " + count(digit.stride);
    rest = rest - digit.stride * digit.value;
  }
  return rest.isLaunchConstant() && isOdd(rest)
             ? "the index into " + name + " has an offset of " + count(rest)
             : "";
}

} // namespace

Guess blameMask(Suspect &suspect) {
  if (!suspect.object() || !isAboutRange(suspect.item) || overrunsVariableBothWays(suspect))
    return std::nullopt;
  if (Guess found = blameMaskAlong(suspect, true))
    return found;
  // Threads that span several rows on purpose lose work to a mask at the end of one.
  const Access &access = *suspect.item.obligation.access;
  const std::vector<Coordinate> coordinates = coordinatesOf(suspect, access);
  const bool spansRows = llvm::any_of(llvm::drop_begin(coordinates), [&](const Coordinate &inner) {
    return !suspect.analysis.model->prover.proves(access.point.guard,
                                                  lessThan(inner.index + 1, inner.size * 2));
  });
  return spansRows ? blameMaskAlong(suspect, false) : std::nullopt;
}

Guess blameAlignment(Suspect &suspect) {
  const model::Object *object = suspect.object();
  if (!object || !suspect.item.isAbout(FaultKind::Misaligned) ||
      suspect.item.obligation.access->alignment <= object->elementBytes)
    return std::nullopt;
  bool needsGuards = false;
  const auto split = [&](Analysis &edited, Item &item) {
    if (!item.isAbout(FaultKind::Misaligned) && !isAboutRange(item))
      return;
    const Access *access = item.obligation.access;
    if (!access)
      return;
    const Int element = edited.model->objects[access->object].elementBytes;
    if (item.isAbout(FaultKind::Misaligned)) {
      item.obligation.goal = isZero(floorMod(access->offset, element));
    } else if (item.verdict == report::Verdict::Refuted && Int(access->alignment) > element) {
      needsGuards = true;
      item.obligation.sufficient = item.obligation.goal =
          holdsFirstElement(coordinatesOf(suspect, *access));
    }
  };
  const std::string why = oddPart(suspect);
  if (why.empty() || !suspect.provesEdited(split))
    return std::nullopt;
  return suspect.because("alignment", why + "; in range if it is accessed element by element" +
                                          (needsGuards ? ", each under a guard of its own" : ""));
}

} // namespace kcheck::verify
