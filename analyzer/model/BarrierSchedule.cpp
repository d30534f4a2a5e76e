#include "analyzer/model/BarrierSchedule.h"

#include "analyzer/model/BarrierMatching.h"
#include "analyzer/model/BarrierSteps.h"
#include "analyzer/model/OtherLane.h"
#include "analyzer/term/Rewrite.h"

#include <llvm/ADT/Sequence.h>

#include <map>

namespace kcheck::model {
namespace {

/// From round `settled` on, the arrivals in a loop of open length must repeat with this period.
constexpr unsigned settled = 4, period = 12;
constexpr unsigned mostFixedRounds = 1024, mostConditions = 4;

class Schedule {
public:
  Schedule(KernelModel &model, std::vector<BarrierRole> roles, Term round)
      : model(model), roles(std::move(roles)), round(round), unrolled(this->roles.size()) {}

  bool run() {
    for (const auto [index, role] : llvm::enumerate(roles))
      for (const BarrierStep &step : role.steps)
        if (!isSelfSufficient(step) && !makeExact(index, step))
          return false;
    if (conditions.size() > mostConditions)
      return false;
    for (holding = 0; holding < 1U << conditions.size(); ++holding)
      if (!(openEnd ? opensForAnyLength() : opens(0) || isImpossible(std::nullopt)))
        return false;
    return true;
  }

private:
  bool isSelfSufficient(const BarrierStep &step) const {
    if (step.choice == 0 || !step.number.isNumber() || (step.count && !step.count.isNumber()) ||
        !effects::barrierOf(*model.barriers[step.site].site)->waits)
      return false;
    Int threads = 0;
    bool isEveryones = true;
    for (const BarrierRole &role : roles) {
      const bool joins = llvm::any_of(role.steps, [&](const BarrierStep &other) {
        return other.site == step.site && other.number == step.number &&
               other.choice == step.choice;
      });
      threads += joins ? role.warps * launch::warpSize : 0;
      isEveryones &= joins || role.steps.empty();
    }
    return step.count ? step.count.isNumber(threads) : isEveryones;
  }

  Term at(Term term, Term number) const {
    term::Substitution inRound;
    inRound.set(round, number);
    return inRound(term);
  }
  Term at(Term term, unsigned number) const { return at(term, round.number(number)); }

  std::optional<unsigned> fixedLength(Term stays) const {
    for (unsigned length = 0; length <= mostFixedRounds; ++length)
      if (const Term goesOn = at(stays, length); !goesOn.isTrue())
        return goesOn.isFalse() ? std::optional(length) : std::nullopt;
    return std::nullopt;
  }

  bool repeats(Term term, unsigned loop) const {
    if (!term || term->roles == 0)
      return true;
    const Int last = model.iterations[loop].count->range.hi;
    return llvm::all_of(llvm::seq(settled, settled + period), [&](unsigned first) {
      const Int times = std::max<Int>((last - first) / period, 0);
      const Term later = model.store.variable("periods", term::Counter, {0, times}) * Int(period);
      return at(term, later + first) == at(term, first);
    });
  }

  bool makeExact(size_t role, const BarrierStep &step) {
    if (!step.entered || !step.inRound)
      return false;
    for (const Term part : conjuncts(step.entered))
      if (!llvm::is_contained(conditions, part) && !llvm::is_contained(conditions, ~part))
        conditions.push_back(part);
    if (step.loop == 0 || unrolled[role].contains(step.loop))
      return true;
    if (!step.stays)
      return false;
    const std::optional<unsigned> length = fixedLength(step.stays);
    const auto isOpen = [](const auto &loop) { return !loop.second; };
    if (!length && ((openEnd && openEnd != step.stays) || llvm::any_of(unrolled[role], isOpen)))
      return false;
    unrolled[role][step.loop] = length;
    if (length)
      return true;
    openEnd = step.stays;
    return llvm::all_of(roles[role].steps, [&](const BarrierStep &other) {
      return other.loop != step.loop ||
             (repeats(other.inRound, step.loop) && repeats(other.number, step.loop) &&
              repeats(other.count, step.loop));
    });
  }

  /// Each of `conditions`, or its opposite, as the present case has it.
  Terms presentCase() const {
    Terms parts;
    for (const auto [index, condition] : llvm::enumerate(conditions))
      parts.push_back((holding >> index & 1) != 0 ? condition : ~condition);
    return parts;
  }

  /// Nothing if the present case leaves it open.
  std::optional<bool> decide(Term condition) const {
    const Terms known = presentCase(), parts = conjuncts(condition);
    if (condition.isFalse() ||
        llvm::any_of(parts, [&](Term part) { return llvm::is_contained(known, ~part); }))
      return false;
    if (llvm::all_of(parts, [&](Term part) { return llvm::is_contained(known, part); }))
      return true;
    return std::nullopt;
  }

  /// Adds a step in one round of its loop, or without one, in any. Returns whether that is
  /// possible.
  bool add(const BarrierStep &step, std::optional<unsigned> turn, bool isLast, Team &team) const {
    std::optional<bool> happens;
    if (step.entered && step.inRound && (turn || step.loop == 0))
      happens = isLast && !step.precedesExit
                    ? false
                    : decide(both(step.entered, at(step.inRound, turn.value_or(0))));
    if (happens == false)
      return true;
    const auto valueOf = [&](Term term) {
      term = turn ? at(term, *turn) : term;
      return term.isNumber() ? term->constant : -1;
    };
    const Int number = valueOf(step.number), count = step.count ? valueOf(step.count) : 0;
    if ((!happens && step.choice == 0) || number < 0 || number >= effects::barrierCount ||
        (step.count && (count <= 0 || count > model.launch.architecture.maxThreads)))
      return false;
    const effects::Barrier barrier = *effects::barrierOf(*model.barriers[step.site].site);
    team.arrivals.push_back({step.site, unsigned(number), unsigned(count), barrier.waits,
                             barrier.isAligned, happens ? 0 : step.choice});
    return true;
  }

  /// With `stops`, a team's list ends after that many whole rounds of its loop of open length.
  std::optional<Team> teamOf(size_t role, unsigned length, bool stops) const {
    Team team{roles[role].warps};
    for (llvm::ArrayRef<BarrierStep> rest = roles[role].steps; !rest.empty() && team.exits;) {
      const unsigned loop = rest.front().loop;
      const auto body = rest.take_while([&](const BarrierStep &step) { return step.loop == loop; });
      rest = rest.drop_front(body.size());
      const auto exact = unrolled[role].find(loop);
      const bool isExact = exact != unrolled[role].end();
      team.exits = !(stops && isExact && !exact->second);
      // Two passes of any other loop show whether its end may run into its start.
      const unsigned passes = isExact     ? exact->second.value_or(length) + team.exits
                              : loop == 0 ? 1
                                          : 2;
      for (unsigned pass = 0; pass < passes; ++pass)
        for (const BarrierStep &step : body)
          if (!add(step, isExact ? std::optional(pass) : std::nullopt,
                   isExact && team.exits && pass + 1 == passes, team))
            return std::nullopt;
    }
    return team;
  }

  std::optional<BarrierMatching> match(unsigned length, bool stops) const {
    std::vector<Team> teams;
    for (size_t role = 0; role < roles.size(); ++role) {
      std::optional<Team> team = teamOf(role, length, stops);
      if (!team)
        return std::nullopt;
      teams.push_back(std::move(*team));
    }
    const BarrierMatching matching(teams);
    return matching.isUnambiguous() ? std::optional(matching) : std::nullopt;
  }

  bool opens(unsigned length) const {
    const std::optional<BarrierMatching> matching = match(length, /*stops=*/false);
    return matching && matching->isFinished();
  }

  /// Whether no launch has the present case, with that length or with any from it on.
  bool isImpossible(std::optional<unsigned> length, bool orMore = false) const {
    Terms given = presentCase();
    for (unsigned turn = 0; length && turn < *length; ++turn)
      given.push_back(at(openEnd, turn));
    if (length && !orMore)
      given.push_back(~at(openEnd, *length));
    return model.prover.proves(allOf(model.store, given), model.store.truth(false));
  }

  bool opensForAnyLength() const {
    constexpr unsigned first = settled + period, second = first + period;
    for (unsigned length = 0; length < second; ++length)
      if (!opens(length) && !isImpossible(length, /*orMore=*/length >= first))
        return false;
    const auto before = match(first, /*stops=*/true);
    // Each team must have got past the rounds that need not repeat.
    const auto isSettled = [&](size_t role) {
      const Team whole = *teamOf(role, first, true), start = *teamOf(role, settled, true);
      return whole.exits ||
             before->remaining(role) <= whole.arrivals.size() - start.arrivals.size();
    };
    return (before && before == match(second, /*stops=*/true) &&
            llvm::all_of(llvm::seq(roles.size()), isSettled)) ||
           isImpossible(second, /*orMore=*/true);
  }

  KernelModel &model;
  const std::vector<BarrierRole> roles;
  const Term round;
  /// For each role, the loops that are unrolled, with how often they go back if that is fixed.
  std::vector<std::map<unsigned, std::optional<unsigned>>> unrolled;
  /// The test of all those for which it is not.
  Term openEnd;
  Terms conditions;
  /// A bit for each condition.
  unsigned holding = 0;
};

} // namespace

bool allBarriersOpen(KernelModel &model) {
  const Term threads = threadsPerBlock(model.launch);
  if (!llvm::all_of(model.launch.block, [](Term size) { return size.isNumber(); }) ||
      threads->constant > model.launch.architecture.maxThreads)
    return false;
  try {
    Int last = mostFixedRounds;
    for (const Iteration &iteration : llvm::drop_begin(model.iterations))
      last = std::max(last, iteration.count->range.hi);
    const Term round = model.store.variable("round", term::Counter, {0, last});
    auto roles = barrierRoles(model, round);
    return roles && Schedule(model, std::move(*roles), round).run();
  } catch (const IntOverflow &) {
    return false;
  }
}

} // namespace kcheck::model
