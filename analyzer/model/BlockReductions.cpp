#include "analyzer/model/BlockReductions.h"

#include "analyzer/model/Handovers.h"
#include "analyzer/term/Evaluator.h"
#include "analyzer/term/Rewrite.h"

namespace kcheck::model {
namespace {

/// Only such a term is sure to stand for one value of the kernel.
bool isApproximated(Term value) { return (value->roles & term::Approximation) != 0; }

} // namespace

std::vector<Int> BlockReductions::tableOf(Term term) const {
  const Term thread = machine.model.launch.threadIndex[0];
  std::vector<Int> table;
  if (term->roles != term::ThreadIndex || leavesOf(term) != Terms{thread})
    return table;
  term::Evaluator evaluate;
  for (unsigned index = 0; index < std::bit_ceil(unsigned(thread->range.hi) + 1); ++index) {
    evaluate.set(thread, index);
    table.push_back(evaluate(term));
  }
  return table;
}

const BlockReductions::Dependence *BlockReductions::dependenceOf(Term value) {
  const auto found = dependences.find(value);
  if (machine.probing || found == dependences.end() ||
      !encloses(machine.model, found->second.iteration, machine.point.iteration))
    return nullptr;
  Dependence &dependence = found->second;
  if (const Term offset = std::exchange(dependence.offset, {})) {
    const std::vector<Int> places = tableOf(offset);
    dependence.bits = places.empty() ? ~0U : 0;
    for (unsigned index = 0; index < places.size(); ++index)
      for (unsigned bit = 1; bit <= index; bit *= 2)
        dependence.bits |= places[index] != places[index & ~bit] ? bit : 0;
  }
  return dependence.bits < launch::warpSize ? &dependence : nullptr;
}

void BlockReductions::noteLoad(Term value, Term offset) {
  if (isApproximated(value))
    dependences[value] = {machine.point.iteration, offset};
}

void BlockReductions::noteShuffle(Term result, Term operand, Term lane) {
  if (!isApproximated(result) || !dependenceOf(operand))
    return;
  const std::vector<Int> lanes = tableOf(lane);
  if (!lanes.empty() && llvm::all_of(llvm::enumerate(lanes), [&](const auto &source) {
        return source.value() == (Int(source.index() % launch::warpSize) ^ lanes.front());
      }))
    partners[result] = {operand, unsigned(lanes.front())};
}

bool BlockReductions::isSameInEachWarp(Term value) {
  bool same = !machine.probing && isApproximated(value);
  term::visit(value, [&](Term part) {
    if (!same || dependenceOf(part))
      return false;
    if (part->roles == term::ThreadIndex) {
      const std::vector<Int> table = tableOf(part);
      same = table.size() >= launch::warpSize &&
             std::equal(table.begin() + launch::warpSize, table.end(), table.begin());
      return false;
    }
    same = !part.is(term::Kind::Variable) || machine.isUniform(part);
    return true;
  });
  return same;
}

Term BlockReductions::combine(Term result, Term a, Term b, unsigned width) {
  if (partners.lookup(a).operand == b)
    std::swap(a, b);
  const Partner partner = partners.lookup(b);
  const Dependence *own = partner.operand == a ? dependenceOf(a) : nullptr;
  if (!own || !std::has_single_bit(partner.flipped) || !isApproximated(result))
    return result;
  const unsigned bits = own->bits & ~partner.flipped;
  if (bits != 0) {
    dependences[result] = {machine.point.iteration, {}, bits};
    return result;
  }
  const ValueBounds bounds = boundsOf(machine.model, Offer{machine.point.guard, result}, width);
  const Term common = anyWithin(machine, bounds, "the result of a reduction over the block",
                                reason::sharedContents);
  machine.model.handovers->add(common, bounds,
                               {.point = machine.point, .width = width, .operand = result});
  machine.markUniform(common);
  return common;
}

} // namespace kcheck::model
