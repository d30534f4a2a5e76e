#pragma once

#include "analyzer/solver/Z3.h"
#include "analyzer/term/Store.h"

#include <llvm/ADT/DenseMap.h>

#include <memory>

namespace kcheck::solver {

/// Terms as Z3 expressions. It may admit more solutions than the terms have, never fewer.
class Encoding {
public:
  explicit Encoding(z3::context &context) : definitions(context), context(context) {}
  virtual ~Encoding() = default;

  z3::expr encode(term::Term term) {
    if (const auto found = encoded.find(term); found != encoded.end())
      return found->second;
    const z3::expr result =
        term.is(term::Kind::And) || term.is(term::Kind::Or) ? junction(term) : translate(term);
    encoded.insert({term, result});
    return result;
  }
  virtual z3::expr within(term::Term term, const term::Interval &range) = 0;
  virtual Int valueIn(const z3::model &model, term::Term leaf) = 0;

  /// What the constants that it has introduced must satisfy.
  z3::expr_vector definitions;

protected:
  virtual z3::expr translate(term::Term term) = 0;

  static std::string nameOf(term::Term term) {
    std::string name = term.is(term::Kind::Variable) ? term->store->name(term) : "t";
    std::erase_if(name, [](char c) { return c == '|' || c == '\\'; });
    return name + "!" + std::to_string(term->id);
  }

  z3::context &context;

private:
  z3::expr junction(term::Term term) {
    z3::expr_vector parts(context);
    for (const term::Term part : term->operands)
      parts.push_back(encode(part));
    return term.is(term::Kind::And) ? z3::mk_and(parts) : z3::mk_or(parts);
  }

  llvm::DenseMap<term::Term, z3::expr> encoded;
};

std::unique_ptr<Encoding> integerEncoding(z3::context &context);
std::unique_ptr<Encoding> bitVectorEncoding(z3::context &context);

} // namespace kcheck::solver
