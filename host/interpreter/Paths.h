#pragma once

#include "analyzer/launch/Launch.h"
#include "analyzer/model/LaunchTerms.h"
#include "analyzer/solver/Solver.h"
#include "host/interpreter/Value.h"

namespace kcheck::host {

/// Splits the values of the dims so that each part takes one way through the program. The program
/// is run once for each part, and asks here whenever its way depends on a dim.
class Paths {
public:
  /// Throws InputError.
  Paths(const launch::BoundLaunch &call, const launch::Signature &signature,
        std::function<bool()> isOutOfTime);

  /// Starts on a part that has not been run. False if none is left.
  bool next();
  const std::function<bool()> isOutOfTime;

  /// Narrows the current part to where the condition is true or false, and leaves the rest for
  /// later.
  bool decide(Term condition);
  /// True on one path and false on another, with the same dims.
  bool tryBoth();
  /// How often the current path has been split.
  size_t splits() const { return position; }
  bool isKnown(Term condition);
  void assume(Term condition);
  Interval range(Term term);
  /// A further dim. The same name gives the same one.
  Term choose(const std::string &name, const Interval &range);

  Term number(Int value) { return store.number(value); }
  /// Throws InputError.
  Term termOf(const launch::Expr &expr) { return terms.integer(expr); }
  /// For exact values. These narrow the path to where the word wraps, or to where it does not.
  Term asSigned(const Value &word, unsigned width = 64);
  Term asUnsigned(const Value &word, unsigned width = 64);
  Term lowBits(const Value &word, unsigned width = 64);
  Term wrap(Term bits, const Interval &range);
  /// Its value, with a path for each if it has a few. Nothing if it has many.
  std::optional<Int> fix(Term term);

  /// Adds to the launch the further dims that it names.
  launch::Expr exprOf(Term term, launch::Launch &launch) const;
  /// Adds the conditions of the current path.
  void describe(launch::Launch &launch) const;
  /// Values of the dims that take the current path. Nothing if none was found.
  std::optional<std::vector<std::pair<std::string, Int>>> example();
  Int valueInExample(Term term);

private:
  enum class Answer { No, Yes, Either };
  bool isImpossible(Term condition);

  term::Store store;
  model::LaunchTerms terms;
  term::Prover prover;
  solver::Resources resources;
  solver::Solver solver{prover, resources};
  llvm::DenseMap<std::pair<Term, Term>, Answer> answers;
  std::map<std::string, Term> chosen;
  term::Evaluator examined;

  bool hasStarted = false;
  /// The way taken at each split. The true side comes first.
  std::vector<bool> choices;
  size_t position = 0;
  Term guard;
};

} // namespace kcheck::host
