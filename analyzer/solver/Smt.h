#pragma once

#include "analyzer/term/Evaluator.h"

#include <memory>

namespace kcheck::solver {

/// Z3. It is made only when first needed: a context costs as much as a whole simple proof.
class Smt {
public:
  enum class Theory {
    /// Floats, and bit operations on wide values, are left free within their ranges.
    Integers,
    /// Exact.
    BitVectors,
  };
  struct Query {
    term::Terms facts;
    /// Further bounds on subterms, which the facts imply.
    std::vector<std::pair<term::Term, term::Interval>> ranges;
    Theory theory = Theory::Integers;
    /// In Z3's own units of work, so that the answer does not depend on the machine's load.
    unsigned budget = 0;
    unsigned timeoutMilliseconds = 0;
  };
  struct Answer {
    enum class Status { Unsatisfiable, Satisfiable, Unknown } status = Status::Unknown;
    term::Assignment model;
    /// How much of the budget it took.
    unsigned work = 0;
  };

  Smt();
  ~Smt();

  Answer check(const Query &query);
  /// The query as an SMT-LIB script.
  std::string print(const Query &query);

private:
  struct State;
  State &state();
  std::unique_ptr<State> lazyState;
};

} // namespace kcheck::solver
