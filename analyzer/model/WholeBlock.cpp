#include "analyzer/model/WholeBlock.h"

#include "analyzer/term/Rewrite.h"

namespace kcheck::model {
namespace {

using effects::Combination;
using term::Kind;

constexpr unsigned warp = launch::warpSize;
constexpr size_t mostWork = 1'500'000;

/// The value that a handover's variable has if it stands for this word.
Term asVariable(Term word, const Handover &handover) {
  const Term integer = wrapInto(word, {handover.least, handover.least + pow2(handover.width) - 1});
  return floorDiv(integer - handover.residue, handover.step);
}

/// Adds the operands of a chain of exclusive ors.
void addXorOperands(Term term, Terms &operands) {
  constexpr size_t mostOperands = 8;
  if (!term.is(Kind::BitXor) || operands.size() > mostOperands)
    return operands.push_back(term);
  addXorOperands(term[0], operands);
  addXorOperands(term[1], operands);
}

/// Equal operands cancel before any others are combined.
Term xorOf(Terms operands) {
  llvm::sort(operands, term::olderThan);
  Term result = operands.front().number(0);
  for (size_t i = 0; i < operands.size(); ++i)
    if (i + 1 < operands.size() && operands[i] == operands[i + 1])
      ++i;
    else
      result = bitXor(result, operands[i]);
  return result;
}

/// A short condition that compares with a number, with a variable for each value that it compares.
/// Null for any other.
Term outlineOfTieBreak(Term condition) {
  constexpr unsigned mostParts = 16;
  unsigned parts = 0;
  bool comparesWithNumber = false;
  Terms values;
  term::visit(condition, [&](Term part) {
    if (part.is(Kind::FloatCompare))
      comparesWithNumber |= part[0].isNumber() != part[1].isNumber();
    else if (part.is(Kind::Zero) || part.is(Kind::NonZero))
      comparesWithNumber |= part[0]->range.lo == 0 || part[0]->range.hi == 0;
    if (part.isTruthValue() || part.is(Kind::Sum))
      return !part.isTruthValue() || ++parts <= mostParts;
    values.push_back(part);
    return false;
  });
  if (!comparesWithNumber || parts > mostParts)
    return {};
  term::Substitution outline;
  for (const Term value : values)
    outline.set(value, value->store->variable("compared", term::Approximation, value->range));
  return outline(condition);
}

Term combine(Combination combination, Term a, Term b, unsigned width) {
  const auto wrapped = [&](const Interval &range, Term (*choose)(Term, Term)) {
    return choose(wrapInto(a, range), wrapInto(b, range));
  };
  const Interval asSigned = Interval::ofSigned(width), asUnsigned = Interval::ofUnsigned(width);
  switch (combination) {
  case Combination::Ballot:
  case Combination::Add: return a + b;
  case Combination::Min: return wrapped(asSigned, term::minimum);
  case Combination::Max: return wrapped(asSigned, term::maximum);
  case Combination::UnsignedMin: return wrapped(asUnsigned, term::minimum);
  case Combination::UnsignedMax: return wrapped(asUnsigned, term::maximum);
  case Combination::And: return wrapped(asUnsigned, width == 1 ? term::minimum : term::bitAnd);
  case Combination::Or: return wrapped(asUnsigned, width == 1 ? term::maximum : term::bitOr);
  default: return {};
  }
}

} // namespace

WholeBlock::WholeBlock(KernelModel &model, unsigned iteration)
    : model(model), iteration(iteration), cells(model), results(fixedThreadCount(model.launch)) {
  for (const auto &[thread, known] : llvm::enumerate(results))
    for (const auto &[index, value] : indicesOf(model.launch, thread))
      known[index] = index.number(value);
}

const Handover *WholeBlock::handoverOf(Term variable) const {
  const auto found = model.handovers->byVariable.find(variable);
  return found != model.handovers->byVariable.end() && work < mostWork &&
                 encloses(model, summarisedAround(model, found->second.point.iteration), iteration)
             ? &found->second
             : nullptr;
}

bool WholeBlock::follows(llvm::ArrayRef<Term> terms) const {
  return llvm::any_of(leavesOf(terms), [&](Term leaf) { return handoverOf(leaf); });
}

bool WholeBlock::isCommon(Term variable) const {
  const auto uniform = model.uniform.find(variable);
  return uniform != model.uniform.end() && encloses(model, uniform->second, iteration);
}

Term WholeBlock::in(unsigned thread, Term term) {
  if ((term->roles & (term::ThreadIndex | term::Counter | term::Approximation | term::Arbitrary)) ==
      0)
    return term;
  if (const Term known = results[thread].lookup(term))
    return known;
  ++work;
  const Term result = rewrite(thread, term);
  return results[thread][term] = result;
}

Term WholeBlock::rewrite(unsigned thread, Term term) {
  if (const Term followed = rewriteHandedOver(thread, term))
    return followed;
  if (term.is(Kind::Variable))
    return isCommon(term) ? term : copyOf(term, term->range);
  if (term.is(Kind::Select))
    return rewriteChoice(thread, term);
  if (term.is(Kind::BitXor))
    return rewriteXor(thread, term);
  Terms operands;
  for (const Term operand : term->operands) {
    const Term own = in(thread, operand);
    if (term.is(Kind::And)
            ? own.isFalse()
            : (term.is(Kind::Or) && own.isTrue()) || (term.is(Kind::Product) && own.isNumber(0)))
      return own;
    operands.push_back(own);
  }
  // A mask that is compared as a signed word is still zero only if it has no bit.
  if (const Term value = operands[0]; (term.is(Kind::Zero) || term.is(Kind::NonZero)) &&
                                      value->range.lo < 0 &&
                                      value->range.within(Interval::ofSigned(warp)))
    if (const Term bits = floorMod(value, pow2(warp)); bits->depth < value->depth)
      operands[0] = bits;
  return rebuild(term, operands);
}

Term WholeBlock::rewriteChoice(unsigned thread, Term choice) {
  const Term condition = in(thread, choice[0]);
  if (condition.isTrue() || condition.isFalse())
    return in(thread, choice[condition.isTrue() ? 1 : 2]);
  const Term a = in(thread, choice[1]), b = in(thread, choice[2]);
  // A tie-break between a real element and padding takes more than ranges to decide.
  const bool isJunction = condition.is(Kind::And) || condition.is(Kind::Or);
  if (isJunction && (a.isNumber() || b.isNumber() || intersect(a->range, b->range).empty()))
    if (const Term outline = outlineOfTieBreak(condition)) {
      constexpr unsigned splits = 4;
      const Term always = model.store.truth(true);
      if (model.prover.proves(always, outline, splits))
        return a;
      if (model.prover.proves(always, ~outline, splits))
        return b;
    }
  return select(condition, a, b);
}

/// Sorting networks swap with `own ^ (swaps ? left ^ right : 0)`, where `own` is one of the two.
Term WholeBlock::rewriteXor(unsigned thread, Term term) {
  const auto rewritten = [&](Term chain, Terms operands) {
    Terms own;
    addXorOperands(chain, own);
    for (const Term operand : own)
      operands.push_back(in(thread, operand));
    return operands;
  };
  for (const unsigned side : {0, 1}) {
    const Term choice = term[side];
    if (!choice.is(Kind::Select) || !(choice[1].isNumber(0) || choice[2].isNumber(0)))
      continue;
    const Terms own{in(thread, term[1 - side])};
    const Term condition = in(thread, choice[0]), ifTrue = xorOf(rewritten(choice[1], own));
    return select(condition, ifTrue, xorOf(rewritten(choice[2], own)));
  }
  return xorOf(rewritten(term, {}));
}

Term WholeBlock::copyOf(Term variable, const Interval &range) {
  const Term copy =
      model.store.variable(model.store.name(variable) + "'", term::Role(variable->roles), range);
  if (const Approximation origin = model.approximations.lookup(variable); origin.site)
    model.approximations[copy] = {origin.site, origin.what, origin.reason};
  return copy;
}

Term WholeBlock::rewriteHandedOver(unsigned thread, Term value) {
  const Handover *handover = handoverOf(value);
  if (!handover)
    return {};
  // A thread may use a value that all agree on without having computed it.
  const bool isShared = value.is(Kind::Variable)
                            ? model.uniform.contains(value)
                            : isUniform(model, value, handover->point.iteration);
  const std::optional<unsigned> visitor = isShared ? visitorOf(handover->point, thread) : thread;
  if (visitor && *visitor != thread)
    return in(*visitor, value);
  const Term followed = visitor ? follow(thread, value, *handover) : Term();
  // The terms around it have been folded with its range in mind.
  return followed ? minimum(maximum(followed, value.number(value->range.lo)),
                            value.number(value->range.hi))
                  : Term();
}

std::optional<unsigned> WholeBlock::visitorOf(const Point &point, unsigned preferred) {
  Terms own = conjuncts(point.reach);
  llvm::erase_if(own, [&](Term part) { return isUniform(model, part, point.iteration); });
  const Term visits = allOf(model.store, own);
  if (!dependsOnThreadAlone(visits))
    return std::nullopt;
  if (in(preferred, visits).isTrue())
    return preferred;
  for (unsigned thread = 0; thread < threadCount(); ++thread)
    if (in(thread, visits).isTrue())
      return thread;
  return std::nullopt;
}

Term WholeBlock::follow(unsigned thread, Term variable, const Handover &handover) {
  switch (handover.kind) {
  case Handover::Kind::Exchanged: return exchanged(thread, variable, handover);
  case Handover::Kind::OwnVote: return ownVote(thread, variable, handover);
  case Handover::Kind::Computed: return asVariable(in(thread, handover.operand), handover);
  case Handover::Kind::Loaded:
  case Handover::Kind::OfWriter:
  case Handover::Kind::WhichStore: break;
  }
  return loaded(thread, variable, handover);
}

Term WholeBlock::exchanged(unsigned thread, Term variable, const Handover &handover) {
  const unsigned first = thread / warp * warp;
  Term word;
  if (handover.lane) {
    const Term lane = in(thread, handover.lane);
    const Interval lanes = intersect(lane->range, {0, warp - 1});
    for (Int source = lanes.lo; source <= lanes.hi; ++source) {
      const Term value = asVariable(in(first + source, handover.operand), handover);
      word = word ? select(nonNegative(lane - source), value, word) : value;
    }
    return word;
  }
  if (thread != first && !model.uniform.contains(variable))
    return in(first, variable);
  for (unsigned lane = 0; lane < warp; ++lane) {
    Term value = in(first + lane, handover.operand);
    if (handover.combination == Combination::Ballot)
      value = value * pow2(lane);
    word = lane == 0 ? value : combine(handover.combination, word, value, handover.width);
    if (!word)
      return {};
  }
  return asVariable(word, handover);
}

Term WholeBlock::ownVote(unsigned thread, Term variable, const Handover &handover) {
  const unsigned lane = thread % warp;
  return asVariable(copyOf(variable, {0, pow2(lane) - 1}) +
                        in(thread, handover.operand) * pow2(lane) +
                        copyOf(variable, {0, pow2(warp - 1 - lane) - 1}) * pow2(lane + 1),
                    handover);
}

Term WholeBlock::loaded(unsigned thread, Term variable, const Handover &handover) {
  const Access &load = model.accesses[handover.access];
  const Term offset = wrapInto(in(thread, handover.offset), Interval::ofSigned(load.addressBits));
  if (offset.isNumber())
    return ofCell(thread, offset->constant, handover);
  constexpr Int mostCells = 32;
  const Int step = std::max<Int>(offset->congruence.modulus, 1);
  const Interval places = offset->range;
  if (!places.bounded() || (places.hi - places.lo) / step >= mostCells)
    return {};
  Term result;
  for (Int at = places.lo + kcheck::floorMod(offset->congruence.residue - places.lo, step);
       at <= places.hi; at += step) {
    Term value = ofCell(thread, at, handover);
    if (!value && !variable.is(Kind::Variable))
      return {};
    if (!value)
      value = copyOf(variable, variable->range);
    result = result ? select(nonNegative(offset - at), value, result) : value;
  }
  return result;
}

Term WholeBlock::ofCell(unsigned thread, Int offset, const Handover &handover) {
  const auto [word, writer] =
      cells.read({handover.access, thread, offset, handover.width},
                 [&](unsigned other, Term term) { return in(other, term); });
  if (handover.kind == Handover::Kind::Loaded)
    return word ? asVariable(word, handover) : Term();
  if (!writer)
    return {};
  const auto which = llvm::find(handover.words, std::pair(writer->access, writer->word));
  if (which == handover.words.end())
    return {};
  return handover.kind == Handover::Kind::OfWriter
             ? in(writer->thread, handover.operand)
             : model.store.number(which - handover.words.begin());
}

} // namespace kcheck::model
