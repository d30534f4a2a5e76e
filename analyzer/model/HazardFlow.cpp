#include "analyzer/model/HazardFlow.h"

namespace kcheck::model {

using term::Term;

unsigned HazardFlow::source(unsigned operands) {
  nodes.push_back({operands});
  return nodes.size() - 1;
}

unsigned HazardFlow::join(unsigned a, unsigned b) {
  if (a == 0 || b == 0 || a == b)
    return std::max(a, b);
  nodes.push_back({a, b});
  return nodes.size() - 1;
}

unsigned HazardFlow::when(Term condition, unsigned node) {
  if (node == 0 || condition.isTrue() || condition.isFalse())
    return condition.isFalse() ? 0 : node;
  nodes.push_back({node, 0, condition});
  return nodes.size() - 1;
}

void HazardFlow::use(Term guard, unsigned node) {
  if (node != 0)
    uses.push_back({guard, node});
}

void HazardFlow::carry(unsigned next, unsigned phi, Term continues,
                       std::function<Term(Term)> later) {
  if (next != 0 && next != phi)
    carries.push_back({next, phi, continues, std::move(later)});
}

void HazardFlow::rewind(const Mark &mark) {
  uses.resize(mark.uses);
  carries.resize(mark.carries);
}

std::vector<Term> HazardFlow::propagate(const std::vector<Use> &roots) const {
  std::vector<llvm::SmallVector<Term, 2>> reasons(nodes.size());
  for (const Use &root : roots)
    reasons[root.node].push_back(root.guard);
  std::vector<Term> needed(nodes.size(), store.truth(false));
  for (size_t i = nodes.size(); i-- > 1;) {
    if (reasons[i].empty())
      continue;
    needed[i] = anyOf(store, reasons[i]);
    const Term passed = nodes[i].condition ? both(needed[i], nodes[i].condition) : needed[i];
    reasons[nodes[i].first].push_back(passed);
    reasons[nodes[i].second].push_back(passed);
  }
  return needed;
}

void HazardFlow::markInputs(std::vector<bool> &marked) const {
  for (size_t i = nodes.size(); i-- > 1;)
    if (marked[i])
      marked[nodes[i].first] = marked[nodes[i].second] = true;
}

std::vector<Term> HazardFlow::solve() const {
  std::vector<Term> direct = propagate(uses);
  if (carries.empty())
    return direct;

  // A phi that flows into another phi may be used at any time after; one that only feeds itself is
  // used where its direct uses are.
  std::vector<bool> feedsOtherPhi(nodes.size());
  for (const Carry &carry : carries) {
    std::vector<bool> inputs(nodes.size());
    inputs[carry.next] = true;
    markInputs(inputs);
    for (const Carry &other : carries)
      if (other.phi != carry.phi && inputs[other.phi])
        feedsOtherPhi[other.phi] = true;
  }
  std::vector<Use> roots = uses;
  for (const Carry &carry : carries) {
    if (feedsOtherPhi[carry.phi])
      roots.push_back({carry.continues, carry.next});
    else if (!direct[carry.phi].isFalse())
      roots.push_back({both(carry.continues, carry.later(direct[carry.phi])), carry.next});
  }
  return propagate(roots);
}

} // namespace kcheck::model
