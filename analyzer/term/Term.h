#pragma once

#include "analyzer/term/Interval.h"

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/DenseMapInfo.h>
#include <llvm/ADT/SmallVector.h>

namespace kcheck::term {

class Store;
struct Node;

/// An integer is a polynomial over atoms, in one normal form: a Sum lists distinct monomials,
/// oldest first, none with a coefficient of 0, and a Product lists atoms, oldest first. A truth
/// value is in negation normal form, and no And or Or has just one operand. Store::make asserts
/// these rules.
///
/// A new kind needs a folding constructor, its value in Evaluator, its range in Bounds, its copy in
/// Rewrite, its text in Print, and a case in both of the solver's encodings.
enum class Kind : uint8_t {
  /// constant + sum of coefficient * monomial. A number is a Sum with no operands.
  Sum,
  /// A monomial of two or more atoms.
  Product,

  // Atoms.
  Variable,
  /// The cell of a read-only table (`constant`) at an offset.
  Load,
  FloorDiv,
  FloorMod,
  TruncDiv,
  TruncMod,
  Min,
  Max,
  Select,
  BitAnd,
  BitOr,
  BitXor,
  /// 2 to the power of its operand, which is clamped to 0..64.
  Pow2,
  /// Its operand, kept whole because multiplying it out would grow too large.
  Group,
  /// The FloatOp in `constant`, on bit patterns.
  Float,

  // Truth values. True is an empty And, false an empty Or.
  NonNegative,
  Zero,
  NonZero,
  FloatCompare,
  And,
  Or,
};

/// What a variable stands for. A term carries the union of its variables' roles.
enum Role : uint16_t {
  Dim = 1,
  /// A kernel parameter, or a grid or block size, that the launch leaves open.
  Scalar = 2,
  BlockIndex = 4,
  ThreadIndex = 8,
  /// Counts a loop's iterations.
  Counter = 16,
  /// The address of an object.
  Base = 32,
  /// Memory that no thread writes.
  Contents = 64,
  /// Can really be anything.
  Arbitrary = 128,
  /// Stands in for a value that is not modelled exactly.
  Approximation = 256,
};

/// The value is `residue` plus a multiple of `modulus`.
struct Congruence {
  Int modulus = 1, residue = 0;
};

/// A handle to a hash-consed node: equal terms are identical. Terms fold as they are built.
/// Building one throws IntOverflow if a coefficient grows past intLimit.
class Term {
public:
  Term() = default;
  explicit Term(const Node *node) : node(node) {}

  const Node *operator->() const { return node; }
  explicit operator bool() const { return node != nullptr; }
  bool operator==(const Term &) const = default;

  Term operator[](size_t index) const;
  bool is(Kind kind) const;
  bool isNumber() const;
  bool isNumber(Int value) const;
  bool isTruthValue() const;
  bool isTrue() const;
  bool isFalse() const;
  bool isLeaf() const { return is(Kind::Variable) || is(Kind::Load); }
  /// Whether it is the same for all threads and all memory contents of a launch.
  bool isLaunchConstant() const;
  /// A number in the same store.
  Term number(Int value) const;

private:
  const Node *node = nullptr;
};

struct Node {
  Kind kind;
  uint16_t roles;
  /// Counts up in order of creation.
  unsigned id;
  /// The newest variable in it, counting from 1.
  unsigned level;
  unsigned depth;
  Store *store;
  llvm::ArrayRef<Term> operands;
  /// For a Sum, one for each operand.
  llvm::ArrayRef<Int> coefficients;
  Int constant;

  // What holds of an integer whatever its variables are.
  Interval range;
  Congruence congruence;
  /// The bits that can be set, in two's complement.
  Int possibleBits;

  /// Caches of operator~ and of linearPart().
  mutable Term negation, linear;
};

inline Term Term::operator[](size_t index) const { return node->operands[index]; }
inline bool Term::is(Kind kind) const { return node->kind == kind; }
inline bool Term::isNumber() const { return is(Kind::Sum) && node->operands.empty(); }
inline bool Term::isNumber(Int value) const { return isNumber() && node->constant == value; }
inline bool Term::isTruthValue() const { return node->kind >= Kind::NonNegative; }
inline bool Term::isTrue() const { return is(Kind::And) && node->operands.empty(); }
inline bool Term::isFalse() const { return is(Kind::Or) && node->operands.empty(); }
inline bool Term::isLaunchConstant() const { return (node->roles & ~(Dim | Scalar)) == 0; }

using Terms = llvm::SmallVector<Term, 8>;
inline bool olderThan(Term a, Term b) { return a->id < b->id; }

// Polynomial.cpp
Term operator+(Term a, Term b);
Term operator-(Term a, Term b);
Term operator*(Term a, Term b);
Term operator+(Term a, Int b);
Term operator*(Term a, Int b);
inline Term operator-(Term a, Int b) { return a + -b; }
inline Term operator-(Term a) { return a * Int(-1); }

// Division.cpp. With a zero divisor the quotient is 0 and the remainder is the dividend.
Term floorDiv(Term a, Term b);
Term floorMod(Term a, Term b);
Term truncDiv(Term a, Term b);
Term truncMod(Term a, Term b);
inline Term floorDiv(Term a, Int b) { return floorDiv(a, a.number(b)); }
inline Term floorMod(Term a, Int b) { return floorMod(a, a.number(b)); }
/// The value in `range`, whose size is a power of two, that has the same low bits.
Term wrapInto(Term a, const Interval &range);

// Bitwise.cpp, in two's complement of unlimited width.
Term bitAnd(Term a, Term b);
Term bitOr(Term a, Term b);
Term bitXor(Term a, Term b);
Term powerOfTwo(Term exponent);

// Logic.cpp
Term nonNegative(Term a);
Term isZero(Term a);
/// Logical negation; `!` tests a handle for null.
Term operator~(Term a);
Term allOf(Store &store, llvm::ArrayRef<Term> parts);
Term anyOf(Store &store, llvm::ArrayRef<Term> parts);
Term both(Term a, Term b);
Term either(Term a, Term b);
/// Chooses between two integers or two truth values.
Term select(Term condition, Term a, Term b);
Term minimum(Term a, Term b);
Term maximum(Term a, Term b);
Term inRange(Term a, const Interval &range);
inline Term lessEqual(Term a, Term b) { return nonNegative(b - a); }
inline Term lessThan(Term a, Term b) { return nonNegative(b - a - 1); }
inline Term equal(Term a, Term b) { return isZero(a - b); }
/// The operands of an And, or else the term itself.
Terms conjuncts(Term a);

// Rewrite.cpp
/// A term of the same kind over other operands, folded again.
Term rebuild(Term original, llvm::ArrayRef<Term> operands);

// Print.cpp
/// In the syntax of size expressions, as far as that reaches. Long terms are cut short.
std::string toString(Term term);

} // namespace kcheck::term

template <>
struct llvm::DenseMapInfo<kcheck::term::Term> {
  using Term = kcheck::term::Term;
  using Pointer = DenseMapInfo<const kcheck::term::Node *>;
  static Term getEmptyKey() { return Term(Pointer::getEmptyKey()); }
  static Term getTombstoneKey() { return Term(Pointer::getTombstoneKey()); }
  // By id, not address, so that iteration order repeats from run to run.
  static unsigned getHashValue(Term term) { return term->id * 37U; }
  static bool isEqual(Term a, Term b) { return a == b; }
};
