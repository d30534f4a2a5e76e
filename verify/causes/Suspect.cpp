#include "verify/causes/Suspect.h"

#include "analyzer/support/InputError.h"

namespace kcheck::verify {
namespace {

using report::Verdict;

/// A fault that the replay of another one showed has no counterexample of its own.
Assignment witnessOf(const model::LaunchTerms &launch, const Item &item) {
  if (item.counterexample || !item.scenario)
    return item.counterexample.value_or(Assignment());
  Assignment point;
  const auto set = [&](Term term, Int value) {
    if (term.isLeaf())
      point[term] = value;
  };
  for (const auto &[name, size] : launch.dims)
    set(size, item.scenario->dims.at(name));
  for (unsigned axis = 0; item.fault && axis < 3; ++axis) {
    set(launch.blockIndex[axis], item.fault->block[axis]);
    set(launch.threadIndex[axis], item.fault->thread[axis]);
  }
  return point;
}

/// Unrolling a deep nest, such as cuRAND's, takes seconds. Not if summaries settled all else.
bool isWorthUnrolling(const Analysis &faulty) {
  constexpr unsigned deepNest = 3;
  return faulty.count(Verdict::Unknown) != 0 ||
         llvm::none_of(faulty.session.kernel.loops.getLoopsInPreorder(),
                       [](const llvm::Loop *loop) { return loop->getLoopDepth() >= deepNest; });
}

} // namespace

Suspect::Suspect(const Analysis &analysis, const Item &item, unsigned &proofsLeft)
    : analysis(analysis), item(item), trace(analysis, item), proofsLeft(proofsLeft) {
  atFault.reset(witnessOf(analysis.model->launch, item));
}

bool Suspect::mayTry() {
  if (proofsLeft == 0 || analysis.session.resources.exhausted())
    return false;
  --proofsLeft;
  return true;
}

Suspect::Trial Suspect::test(Analysis &repaired, Demand demand) {
  // A wrong guess most often fails where the fault is, or drops work. The rest may need the solver.
  const auto elsewhere = std::ranges::partition(repaired.items, [&](const Item &other) {
    return other.check == item.check && other.obligation.point.site == item.obligation.point.site;
  });
  const std::vector<Item> rest(elsewhere.begin(), elsewhere.end());
  repaired.items.resize(repaired.items.size() - rest.size());
  if (!repaired.provesAll())
    return Trial::Unproved;
  llvm::append_range(repaired.items, rest);
  if (demand && !demand(*this, repaired))
    return Trial::Useless;
  return repaired.provesAll() ? Trial::Passed : Trial::Unproved;
}

bool Suspect::proves(const launch::BoundLaunch &launch, const model::Repairs &repairs,
                     Demand demand) {
  if (!mayTry())
    return false;
  try {
    Analysis summarised(analysis.session, launch, {false, repairs});
    if (const Trial trial = test(summarised, demand); trial != Trial::Unproved)
      return trial == Trial::Passed;
    if (!summarised.model->hasShortLoops || summarised.failedExactly || !isWorthUnrolling(analysis))
      return false;
    Analysis unrolled(analysis.session, launch, {true, repairs});
    return test(unrolled, demand) == Trial::Passed;
  } catch (const InputError &) {
    return false;
  }
}

bool Suspect::provesEdited(llvm::function_ref<void(Analysis &, Item &)> edit, Demand demand) {
  if (!mayTry())
    return false;
  Analysis edited(analysis.session, analysis);
  edited.items = analysis.items;
  for (Item &open : edited.items)
    if (open.verdict != Verdict::Proved)
      edit(edited, open);
  return test(edited, demand) == Trial::Passed;
}

Explanation Suspect::because(std::string kind, std::string message,
                             const llvm::Instruction *culprit) const {
  return {{std::move(kind), std::move(message),
           culprit ? std::optional(frontend::locate(*culprit)) : std::nullopt},
          &item,
          culprit};
}

const model::Object *Suspect::object() const {
  using effects::FaultKind;
  if (!item.obligation.access ||
      !(item.isAbout(FaultKind::OutOfBounds) || item.isAbout(FaultKind::OutsideView) ||
        item.isAbout(FaultKind::Misaligned)))
    return nullptr;
  const model::Object &target = analysis.model->objects[*item.obligation.object];
  return target.kind == model::Object::Kind::Null ? nullptr : &target;
}

const model::Object *Suspect::overrun() const {
  return item.isAbout(effects::FaultKind::OutOfBounds) ? object() : nullptr;
}

Int Suspect::excess() {
  const model::Access &access = *item.obligation.access;
  const Int first = atFault(wrapInto(access.offset, term::Interval::ofSigned(access.addressBits)));
  return first < 0 ? first : std::max<Int>(first + atFault(access.bytes - object()->bytes), 0);
}

Int lastSafe(Int safe, Int unsafe, llvm::function_ref<bool(Int)> isSafe) {
  while (magnitude(unsafe - safe) > 1) {
    const Int middle = safe + (unsafe - safe) / 2;
    (isSafe(middle) ? safe : unsafe) = middle;
  }
  return safe;
}

} // namespace kcheck::verify
