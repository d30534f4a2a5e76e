#include "analyzer/model/BarrierMatching.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <span>

namespace kcheck::model {
namespace {

constexpr unsigned numbers = 3;

unsigned pick(std::mt19937 &random, size_t below) { return random() % below; }

/// Meetings of random teams in one order, which often are ambiguous, and sometimes one flaw.
std::vector<Team> randomTeams(std::mt19937 &random) {
  std::vector<Team> teams(2 + pick(random, 2));
  for (Team &team : teams)
    team.warps = 1 + pick(random, 2);
  for (unsigned site = 0, sites = 1 + pick(random, 5); site < sites; ++site) {
    const unsigned members = 1 + pick(random, (1U << teams.size()) - 1);
    Arrival arrival{.site = site, .number = pick(random, numbers)};
    arrival.choice = pick(random, 4) == 0 ? site + 1 : 0;
    const bool counts = pick(random, 5) != 0;
    for (size_t i = 0; counts && i < teams.size(); ++i)
      arrival.count += (members >> i & 1) * teams[i].warps * 32;
    for (size_t i = 0; i < teams.size(); ++i) {
      arrival.waits = !counts || arrival.choice != 0 || pick(random, 3) != 0;
      if (!counts || (members >> i & 1) != 0)
        teams[i].arrivals.push_back(arrival);
    }
  }
  if (auto &arrivals = teams.front().arrivals; pick(random, 3) == 0 && !arrivals.empty())
    std::swap(arrivals.front(), arrivals[pick(random, arrivals.size())]);
  return teams;
}

/// Runs each warp by itself, in a random order, as the hardware may.
bool ends(const std::vector<Team> &teams, std::mt19937 &random) {
  struct Warp {
    std::vector<Arrival> left;
    std::optional<unsigned> waitsAt;
  };
  std::array<unsigned, 8> times{1};
  for (unsigned &each : std::span(times).subspan(1))
    each = pick(random, 3);
  std::vector<Warp> warps;
  for (const Team &team : teams) {
    Warp warp;
    for (const Arrival &arrival : team.arrivals)
      warp.left.insert(warp.left.begin(), times[arrival.choice], arrival);
    warps.insert(warps.end(), team.warps, warp);
  }
  std::array<unsigned, numbers> arrived{}, expected{};
  const auto isLive = [](const Warp &warp) { return warp.waitsAt || !warp.left.empty(); };
  const auto isReady = [](const Warp &warp) { return !warp.waitsAt && !warp.left.empty(); };
  while (std::ranges::any_of(warps, isReady)) {
    Warp &next = warps[pick(random, warps.size())];
    if (!isReady(next))
      continue;
    const Arrival arrival = next.left.back();
    next.left.pop_back();
    if (arrived[arrival.number]++ != 0 && expected[arrival.number] != arrival.count / 32)
      return false;
    expected[arrival.number] = arrival.count / 32;
    if (arrival.waits)
      next.waitsAt = arrival.number;
    // Warps that exit after one barrier may free another.
    for (unsigned turn = 0; turn < numbers * numbers; ++turn) {
      const unsigned number = turn % numbers;
      const unsigned live = std::ranges::count_if(warps, isLive);
      if (arrived[number] == 0 ||
          arrived[number] != (expected[number] != 0 ? expected[number] : live))
        continue;
      arrived[number] = 0;
      for (Warp &warp : warps)
        if (warp.waitsAt == number)
          warp.waitsAt.reset();
    }
  }
  return std::ranges::none_of(warps, isLive);
}

TEST(BarrierMatching, WhatItAcceptsEndsInEveryOrder) {
  unsigned accepted = 0, failing = 0;
  for (unsigned seed = 0; seed < 5000; ++seed) {
    std::mt19937 random(seed);
    const std::vector<Team> teams = randomTeams(random);
    const BarrierMatching matching(teams);
    const bool isAccepted = matching.isUnambiguous() && matching.isFinished();
    bool alwaysEnds = true;
    for (unsigned run = 0; run < 20 && alwaysEnds; ++run)
      alwaysEnds = ends(teams, random);
    ASSERT_TRUE(alwaysEnds || !isAccepted) << "seed " << seed;
    accepted += isAccepted;
    failing += !alwaysEnds;
  }
  EXPECT_GT(accepted, 1000U);
  EXPECT_GT(failing, 500U);
}

} // namespace
} // namespace kcheck::model
