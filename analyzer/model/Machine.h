#pragma once

#include "analyzer/model/Fusion.h"
#include "analyzer/model/HazardFlow.h"
#include "analyzer/model/KernelModel.h"
#include "analyzer/term/Floats.h"

#include <llvm/IR/InstrTypes.h>

namespace kcheck::model {

/// The scalars that make up a type, each with its byte offset in memory.
struct Field {
  llvm::Type *type;
  uint64_t offset;
};
llvm::SmallVector<Field, 4> fieldsOf(llvm::Type *type, const llvm::DataLayout &layout);
std::optional<term::FloatFormat> floatFormatOf(const llvm::Type *type);

/// The state that every step of building a model needs, the current point, and machine words there.
class Machine {
public:
  Machine(KernelModel &model, const ModelOptions &options);

  void moveTo(Term guard);
  /// Under the current guard.
  Interval range(Term value);
  bool surely(Term condition);

  /// The width in which an integer type computes.
  unsigned widthOf(const llvm::Type *type) const;
  Term wrap(Term bits, const Interval &range);
  Term asSigned(Term bits, unsigned width) { return wrap(bits, Interval::ofSigned(width)); }
  Term asUnsigned(Term bits, unsigned width) { return wrap(bits, Interval::ofUnsigned(width)); }
  Term compare(llvm::CmpInst::Predicate predicate, Term a, Term b, unsigned width);

  /// A truth value as 0 or 1; other terms are returned as they are.
  Term toInteger(Term bits);
  /// The reverse, if the type is i1.
  Term toType(Term bits, const llvm::Type *type);
  Cell choose(Term condition, const Cell &a, const Cell &b);

  /// A value that can really be anything.
  Cell arbitrary(llvm::Type *type);
  /// A value that is not modelled. `what` completes "it depends on ...".
  Cell approximate(llvm::Type *type, const std::string &what, Reason why = reason::unmodelledValue);
  Term approximate(const Interval &range, const std::string &what,
                   Reason why = reason::unmodelledValue);

  /// Whether all threads of a block that are here together compute the same, if they agree on
  /// `given`.
  bool isUniform(Term value, llvm::ArrayRef<Term> given = {}) const;
  void markUniform(Term value);

  /// Records that `value` may not fit, or may be a zero divisor, and returns the result's taint.
  unsigned hazard(Hazard::Kind kind, Term value, unsigned width, unsigned operandTaint);
  void gap(Term condition, Reason why, std::string message, std::string hint = {});

  KernelModel &model;
  const ModelOptions &options;
  term::Store &store;
  const llvm::DataLayout &layout;
  HazardFlow flow;
  Fusion fusion;
  /// By conversion to an integer, what it gives if its operand is NaN.
  llvm::DenseMap<Term, Term> convertedNans;
  Point point;
  /// While set, what is recorded will be thrown away.
  bool probing = false;

private:
  Cell cellOf(llvm::Type *type, llvm::function_ref<Term(const Interval &)> makeVariable);

  /// That of the current guard, made when first needed.
  std::shared_ptr<term::Context> context;
};

} // namespace kcheck::model
