#pragma once

#include "analyzer/frontend/Placement.h"
#include "analyzer/launch/Architecture.h"
#include "analyzer/launch/BoundLaunch.h"
#include "analyzer/term/Store.h"

namespace kcheck::model {

using term::Interval;
using term::Term;
using term::Terms;

/// The values that a launch may give an integer parameter.
Interval rangeOf(const launch::Parameter &parameter);

/// A launch as terms: its dims, its scalars, and one thread of it.
class LaunchTerms {
public:
  /// Throws InputError. A grid or block that the launch leaves out may be any legal one.
  LaunchTerms(term::Store &store, const launch::BoundLaunch &launch,
              const launch::Signature &signature);

  /// Throws InputError.
  Term integer(const launch::Expr &expr);

  // What the kernel's registers hold.
  Term readCluster(unsigned axis);
  Term hasCluster();
  Term totalSharedBytes(const frontend::Footprint &footprint);

  const launch::BoundLaunch &launch;
  const launch::Signature &signature;
  const launch::Architecture architecture;

  std::vector<std::pair<std::string, Term>> dims;
  /// By parameter; null for pointers. A float is its bit pattern.
  std::vector<Term> scalars;
  std::array<Term, 3> grid, block, blockIndex, threadIndex;
  /// In blocks. If it is not known: 1, or any size if the grid is not known either.
  std::array<Term, 3> cluster;
  /// Whether the kernel was told that it has no clusters, because the launch states none.
  bool assumesNoCluster = false;
  Term sharedBytes;

  /// The ranges of the dims, and the assumptions.
  Term stated;
  /// Also: the launch is legal, and the indices are those of one of its threads.
  Term running;
  /// The divisors in its expressions that are not plainly positive.
  std::vector<std::pair<launch::Expr, Term>> divisors;

private:
  Term condition(const launch::Expr &expr);
  Term arithmetic(const launch::Expr &expr);
  Term named(const std::string &name);
  Term scalar(unsigned index);
  Term freeValue(const std::string &name, term::Role role, const Interval &range);
  void bindExtents();
  bool hasOpenCluster() const;

  term::Store &store;
  std::map<std::string, Term> dimsByName;
  Terms facts;
};

} // namespace kcheck::model
