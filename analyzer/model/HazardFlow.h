#pragma once

#include "analyzer/term/Store.h"

#include <functional>
#include <vector>

namespace kcheck::model {

/// Finds when a value that may have overflowed, or been divided by zero, reaches an address or a
/// guard. Nodes stand for values; node 0 is every value that cannot have gone wrong.
class HazardFlow {
public:
  explicit HazardFlow(term::Store &store) : store(store), nodes(1) {}

  /// A node of its own, which the given one flows into.
  unsigned source(unsigned operands);
  unsigned join(unsigned a, unsigned b);
  /// The value passes on only if the condition holds.
  unsigned when(term::Term condition, unsigned node);
  /// The value decides an access wherever the guard holds.
  void use(term::Term guard, unsigned node);
  /// `next` becomes `phi` in the following iteration, which starts if `continues` holds. `later`
  /// turns a condition on this iteration into one that holds if it does on some later iteration.
  void carry(unsigned next, unsigned phi, term::Term continues,
             std::function<term::Term(term::Term)> later);

  /// For each node, a condition that holds whenever its value is used; false if it never is.
  std::vector<term::Term> solve() const;

  struct Mark {
    size_t uses, carries;
  };
  Mark mark() const { return {uses.size(), carries.size()}; }
  void rewind(const Mark &mark);

private:
  struct Node {
    unsigned first = 0, second = 0;
    term::Term condition;
  };
  struct Use {
    term::Term guard;
    unsigned node;
  };
  struct Carry {
    unsigned next, phi;
    term::Term continues;
    std::function<term::Term(term::Term)> later;
  };

  std::vector<term::Term> propagate(const std::vector<Use> &roots) const;
  /// Also marks all that flows into the marked nodes.
  void markInputs(std::vector<bool> &marked) const;

  term::Store &store;
  std::vector<Node> nodes;
  std::vector<Use> uses;
  std::vector<Carry> carries;
};

} // namespace kcheck::model
