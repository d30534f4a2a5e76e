#include "analyzer/term/Store.h"

#include "analyzer/support/Assert.h"
#include "analyzer/term/Bounds.h"
#include "analyzer/term/Polynomial.h"

namespace kcheck::term {
namespace {

uint64_t mix(uint64_t hash, Int value) {
  hash ^= static_cast<uint64_t>(value) + static_cast<uint64_t>(value >> 64) * 31;
  hash *= 0x9E3779B97F4A7C15ULL;
  return hash ^ (hash >> 29);
}

uint64_t hashOf(const Node &node) {
  uint64_t hash = mix(static_cast<uint64_t>(node.kind) << 56, node.constant);
  for (const Term operand : node.operands)
    hash = mix(hash, operand->id);
  for (const Int coefficient : node.coefficients)
    hash = mix(hash, coefficient);
  return hash;
}

/// The rules that Term.h states.
bool isNormal(Term term) {
  const llvm::ArrayRef<Term> operands = term->operands;
  const auto isAtom = [](Term part) {
    return !part.is(Kind::Sum) && !part.is(Kind::Product) && !part.isTruthValue();
  };
  if (term.is(Kind::Sum))
    return operands.size() == term->coefficients.size() &&
           !llvm::is_contained(term->coefficients, 0) &&
           std::ranges::is_sorted(operands, olderThan) &&
           std::ranges::adjacent_find(operands) == operands.end() &&
           llvm::all_of(operands,
                        [&](Term part) { return part.is(Kind::Product) || isAtom(part); });
  if (term.is(Kind::Product))
    return operands.size() >= 2 && std::ranges::is_sorted(operands, olderThan) &&
           llvm::all_of(operands, isAtom);
  if (term.is(Kind::And) || term.is(Kind::Or))
    return operands.size() != 1 &&
           llvm::all_of(operands, [](Term part) { return part.isTruthValue(); });
  return true;
}

void deriveBounds(Node &node) {
  node.congruence = congruenceOf(Term(&node));
  node.range = tighten(node.range, node.congruence);
  node.possibleBits = possibleBitsOf(Term(&node));
}

} // namespace

Term Term::number(Int value) const { return node->store->number(value); }

Store::Store() : slots(4096), trueTerm(make(Kind::And, {})), falseTerm(make(Kind::Or, {})) {}

void Store::grow() {
  for (const Slot &old : std::exchange(slots, std::vector<Slot>(4 * slots.size()))) {
    size_t at = old.hash;
    while (old.node && slots[at & (slots.size() - 1)].node)
      ++at;
    if (old.node)
      slots[at & (slots.size() - 1)] = old;
  }
}

std::pair<Node *, bool> Store::intern(const Node &key) {
  const uint64_t hash = hashOf(key);
  Slot *slot = nullptr;
  for (size_t at = hash; (slot = &slots[at & (slots.size() - 1)])->node; ++at)
    if (Node *known = slot->node;
        slot->hash == hash && known->kind == key.kind && known->constant == key.constant &&
        known->operands == key.operands && known->coefficients == key.coefficients)
      return {known, false};

  auto *node = new (arena.Allocate<Node>()) Node(key);
  node->id = count++;
  node->store = this;
  node->operands = node->operands.copy(arena);
  node->coefficients = node->coefficients.copy(arena);
  for (const Term operand : node->operands) {
    node->roles |= operand->roles;
    node->level = std::max(node->level, operand->level);
    node->depth = std::max(node->depth, operand->depth + 1);
  }
  *slot = {node, hash};
  if (2 * size_t(count) > slots.size())
    grow();
  return {node, true};
}

Term Store::make(Kind kind, llvm::ArrayRef<Term> operands, Int constant,
                 llvm::ArrayRef<Int> coefficients) {
  const auto [node, isNew] = intern(
      {.kind = kind, .operands = operands, .coefficients = coefficients, .constant = constant});
  const Term term(node);
  KCHECK_ASSERT(!isNew || isNormal(term));
  if (isNew && !term.isTruthValue()) {
    node->range = rangeFromOperands(term, [](Term operand) { return operand->range; });
    deriveBounds(*node);
  }
  return term;
}

void Store::narrow(Term term, const Interval &range) {
  Node &node = *intern(*term.operator->()).first;
  node.range = intersect(node.range, range);
  KCHECK_ASSERT(!node.range.empty());
  deriveBounds(node);
}

Term Store::variable(std::string name, Role role, const Interval &range) {
  names.push_back(std::move(name));
  Node *node = intern({.kind = Kind::Variable,
                       .roles = role,
                       .level = variableCount(),
                       .constant = variableCount() - 1,
                       .range = range})
                   .first;
  deriveBounds(*node);
  return Term(node);
}

Term Store::load(unsigned table, Term offset, const Interval &range) {
  const auto [node, isNew] = intern({.kind = Kind::Load,
                                     .roles = Contents,
                                     .operands = offset,
                                     .constant = table,
                                     .range = range});
  if (isNew)
    deriveBounds(*node);
  return Term(node);
}

} // namespace kcheck::term
