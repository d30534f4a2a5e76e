#pragma once

#include "analyzer/term/Term.h"

#include <llvm/Support/Allocator.h>

#include <deque>
#include <functional>
#include <vector>

namespace kcheck::term {

/// Owns terms, and makes equal ones identical.
class Store {
public:
  Store();
  Store(const Store &) = delete;
  Store &operator=(const Store &) = delete;

  Term number(Int value) { return make(Kind::Sum, {}, value); }
  Term truth(bool value) const { return value ? trueTerm : falseTerm; }
  /// A new variable. The range is not empty.
  Term variable(std::string name, Role role, const Interval &range);
  /// All cells of one table have the same range.
  Term load(unsigned table, Term offset, const Interval &range);

  /// Interns a node exactly as given. Only the folding functions of Term.h call this.
  Term make(Kind kind, llvm::ArrayRef<Term> operands, Int constant = 0,
            llvm::ArrayRef<Int> coefficients = {});
  /// Notes that a term lies in a range whatever its variables are.
  void narrow(Term term, const Interval &range);

  const std::string &name(Term variable) const { return names[variable->constant]; }
  unsigned variableCount() const { return names.size(); }
  unsigned nodeCount() const { return count; }

  /// What always holds between two loads from one table, if the tables' owner knows more than that
  /// loads of one cell agree. See LoadFacts.h.
  std::function<Term(Term, Term)> relateLoads;

private:
  /// The hash spares a look at nearly every node that is not the wanted one.
  struct Slot {
    Node *node = nullptr;
    uint64_t hash = 0;
  };

  void grow();
  /// The node, and whether it is new and still lacks its bounds.
  std::pair<Node *, bool> intern(const Node &key);

  llvm::BumpPtrAllocator arena;
  /// Open addressing; the size is a power of two.
  std::vector<Slot> slots;
  unsigned count = 0;
  std::deque<std::string> names;
  Term trueTerm, falseTerm;
};

} // namespace kcheck::term
