#include "analyzer/model/BarrierMatching.h"

#include "analyzer/launch/Architecture.h"

#include <llvm/ADT/STLExtras.h>

namespace kcheck::model {
namespace {

bool canMeet(const Arrival &a, const Arrival &b) {
  const bool needOneSite = a.isAligned || b.isAligned || a.choice != 0;
  return a.count == b.count && a.choice == b.choice && (!needOneSite || a.site == b.site);
}

} // namespace

BarrierMatching::BarrierMatching(const std::vector<Team> &teams) {
  for (const Team &team : teams)
    members.push_back({team.arrivals.size()});
  rounds.fill({std::vector<std::optional<Arrival>>(teams.size())});
  for (bool moved = true; moved && isSound;) {
    moved = false;
    for (const auto [index, team, member] : llvm::enumerate(teams, members)) {
      if (member.isWaiting || member.remaining == 0)
        continue;
      const Arrival &arrival = team.arrivals[team.arrivals.size() - member.remaining--];
      isSound &= team.warps != 0 || (arrival.count == 0 && !arrival.isAligned);
      arrive(index, arrival);
      tryToOpen(arrival.number, teams);
      moved = true;
    }
    // A team that has exited holds up no barrier without a count.
    for (unsigned number = 0; !moved && number < rounds.size(); ++number)
      moved = tryToOpen(number, teams);
  }
}

void BarrierMatching::arrive(size_t team, const Arrival &arrival) {
  Round &round = rounds[arrival.number];
  Member &member = members[team];
  isSound &= (member.knows >> arrival.number & 1) != 0 && !round.arrivals[team] &&
             (arrival.waits || arrival.choice == 0) &&
             llvm::all_of(round.arrivals, [&](const std::optional<Arrival> &other) {
               return !other || canMeet(*other, arrival);
             });
  round.arrivals[team] = arrival;
  round.knows |= arrival.choice == 0 ? member.knows : 0;
  member.isWaiting = arrival.waits;
}

bool BarrierMatching::tryToOpen(unsigned number, const std::vector<Team> &teams) {
  Round &round = rounds[number];
  std::optional<unsigned> count;
  unsigned threads = 0;
  bool lacksAny = false;
  for (const auto [team, member, arrival] : llvm::zip_equal(teams, members, round.arrivals))
    if (arrival) {
      count = arrival->count;
      threads += team.warps * launch::warpSize;
    } else {
      lacksAny |= !team.exits || member.remaining != 0 || member.isWaiting;
    }
  if (!count || (*count == 0 ? lacksAny : threads < *count))
    return false;
  isSound &= *count == 0 || threads == *count;

  const auto bit = static_cast<Knowledge>(1U << number);
  const Knowledge learnt = std::exchange(round.knows, 0) | bit;
  for (Round &other : rounds)
    other.knows &= ~bit;
  for (auto [member, arrival] : llvm::zip_equal(members, round.arrivals)) {
    member.knows &= ~bit;
    if (arrival && arrival->waits) {
      member.knows |= learnt;
      member.isWaiting = false;
    }
    arrival.reset();
  }
  return true;
}

bool BarrierMatching::isFinished() const {
  return llvm::all_of(
      members, [](const Member &member) { return member.remaining == 0 && !member.isWaiting; });
}

} // namespace kcheck::model
