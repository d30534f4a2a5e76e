#include "analyzer/term/Store.h"

namespace kcheck::term {
namespace {

/// A term is a graph: written out as a tree it can be exponentially long.
constexpr size_t longestText = 2000;

class Printer {
public:
  std::string text;

  void print(Term term) {
    if (text.size() > longestText)
      return;
    switch (term->kind) {
    case Kind::Sum: return sum(term);
    case Kind::Product: return infix(term, " * ");
    case Kind::Variable: text += term->store->name(term); return;
    case Kind::Load: return call("memory" + kcheck::toString(term->constant), term);
    case Kind::FloorDiv: return infix(term, " // ");
    case Kind::FloorMod: return infix(term, " % ");
    case Kind::TruncDiv: return call("cdiv", term);
    case Kind::TruncMod: return call("cmod", term);
    case Kind::Min: return call("min", term);
    case Kind::Max: return call("max", term);
    case Kind::Select: return call("select", term);
    case Kind::BitAnd: return infix(term, " & ");
    case Kind::BitOr: return infix(term, " | ");
    case Kind::BitXor: return infix(term, " ^ ");
    case Kind::Pow2: return call("pow2", term);
    case Kind::Group: return operand(term[0]);
    case Kind::Float: return call("float" + kcheck::toString(term->constant & 0xff), term);
    case Kind::NonNegative: return suffixed(term, " >= 0");
    case Kind::Zero: return suffixed(term, " == 0");
    case Kind::NonZero: return suffixed(term, " != 0");
    case Kind::FloatCompare: return call("fcmp" + kcheck::toString(term->constant & 15), term);
    case Kind::And:
    case Kind::Or:
      if (term->operands.empty())
        text += term.isTrue() ? "true" : "false";
      return infix(term, term.is(Kind::And) ? " && " : " || ");
    }
  }

private:
  void operand(Term term) {
    const bool plain = term.isLeaf() || term.is(Kind::Min) || term.is(Kind::Max) ||
                       (term.isNumber() && term->constant >= 0);
    text += plain ? "" : "(";
    print(term);
    text += plain ? "" : ")";
  }

  void infix(Term term, const char *symbol) {
    for (size_t i = 0; i < term->operands.size(); ++i) {
      text += i == 0 ? "" : symbol;
      operand(term[i]);
    }
  }

  void call(const std::string &name, Term term) {
    text += name + "(";
    for (size_t i = 0; i < term->operands.size(); ++i) {
      text += i == 0 ? "" : ", ";
      print(term[i]);
    }
    text += ")";
  }

  void suffixed(Term term, const char *suffix) {
    print(term[0]);
    text += suffix;
  }

  void sign(Int value, bool first) {
    if (first)
      text += value < 0 ? "-" : "";
    else
      text += value < 0 ? " - " : " + ";
  }

  void sum(Term term) {
    for (size_t i = 0; i < term->operands.size(); ++i) {
      const Int coefficient = term->coefficients[i];
      sign(coefficient, i == 0);
      if (magnitude(coefficient) != 1)
        text += kcheck::toString(magnitude(coefficient)) + " * ";
      if (term[i].is(Kind::Product))
        print(term[i]);
      else
        operand(term[i]);
    }
    if (term->constant != 0 || term->operands.empty()) {
      sign(term->constant, term->operands.empty());
      text += kcheck::toString(magnitude(term->constant));
    }
  }
};

} // namespace

std::string toString(Term term) {
  Printer printer;
  printer.print(term);
  return printer.text.size() > longestText ? printer.text.substr(0, longestText) + "..."
                                           : printer.text;
}

} // namespace kcheck::term
