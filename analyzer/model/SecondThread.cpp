#include "analyzer/model/SecondThread.h"

namespace kcheck::model {

bool SecondThread::isCommon(Term variable) const {
  if (variable.isLaunchConstant() || variable->roles == term::Base)
    return true;
  if (!shared)
    return false;
  const auto uniform = model.uniform.find(variable);
  return variable->roles == term::BlockIndex ||
         (uniform != model.uniform.end() && encloses(model, uniform->second, *shared));
}

Term SecondThread::operator()(Term term) {
  if (term.isLaunchConstant())
    return term;
  if (const Term known = results.lookup(term))
    return known;
  Term result = term;
  if (!term.is(term::Kind::Variable)) {
    Terms operands;
    for (const Term operand : term->operands)
      operands.push_back((*this)(operand));
    result = rebuild(term, operands);
  } else if (!isCommon(term)) {
    result =
        model.store.variable(model.store.name(term) + "'", term::Role(term->roles), term->range);
    if (const Approximation origin = model.approximations.lookup(term); origin.site)
      model.approximations[result] = {origin.site, origin.what, origin.reason};
  }
  return results[term] = result;
}

Term SecondThread::isOther() {
  Terms differences;
  for (const Term index : shared ? model.launch.threadIndex : model.launch.blockIndex)
    differences.push_back(~equal(index, (*this)(index)));
  return both((*this)(model.launch.running), anyOf(model.store, differences));
}

} // namespace kcheck::model
