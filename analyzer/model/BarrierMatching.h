#pragma once

#include "analyzer/effects/Threads.h"

#include <cstddef>
#include <vector>

namespace kcheck::model {

struct Arrival {
  /// An index into KernelModel::barriers.
  size_t site = 0;
  unsigned number = 0;
  /// In threads; 0 for all that have not exited.
  unsigned count = 0;
  bool waits = true, isAligned = false;
  /// 0 if it happens once. Otherwise it happens any number of times, but equally often in all
  /// threads that have the same number here.
  unsigned choice = 0;

  bool operator==(const Arrival &) const = default;
};

/// Threads that arrive at the same barriers in the same order.
struct Team {
  /// 0 if it shares a warp with another team, which a count cannot tell apart.
  unsigned warps = 0;
  std::vector<Arrival> arrivals;
  /// False if the list is only the start of what it does.
  bool exits = true;
};

/// Runs teams through their barriers in one order, and shows that every order pairs them alike: a
/// team may arrive at a barrier only if it knows, from having waited there or for a team that
/// knows, that all its earlier rounds are over. An arrival with a `choice` may not happen, so it
/// passes on no such knowledge.
class BarrierMatching {
public:
  explicit BarrierMatching(const std::vector<Team> &teams);

  bool isUnambiguous() const { return isSound; }
  /// Whether all teams have got to the end. An arrival that nobody waits for is no fault.
  bool isFinished() const;
  /// How many of a team's arrivals it has not made.
  size_t remaining(size_t team) const { return members[team].remaining; }
  /// With each team's place counted from the end of its list.
  bool operator==(const BarrierMatching &) const = default;

private:
  /// A bit for each barrier.
  using Knowledge = uint16_t;
  struct Member {
    size_t remaining = 0;
    bool isWaiting = false;
    Knowledge knows = UINT16_MAX;
    bool operator==(const Member &) const = default;
  };
  struct Round {
    /// For each team: its arrival, if it has come.
    std::vector<std::optional<Arrival>> arrivals;
    Knowledge knows = 0;
    bool operator==(const Round &) const = default;
  };

  void arrive(size_t team, const Arrival &arrival);
  /// Returns whether it has.
  bool tryToOpen(unsigned number, const std::vector<Team> &teams);

  std::vector<Member> members;
  std::array<Round, effects::barrierCount> rounds;
  bool isSound = true;
};

} // namespace kcheck::model
