#pragma once

#include "verify/Analysis.h"

#include <llvm/ADT/SetVector.h>

namespace kcheck::verify {

/// The instructions behind a fault, with the values that they have under its witness.
class Trace {
public:
  Trace(const Analysis &analysis, const Item &item);

  /// Of a scalar integer; null if the model does not follow it.
  Term termOf(const llvm::Value &value) const;
  /// Of a scalar integer: its exact value before wrapping, and the value that the machine holds.
  std::optional<Int> exactValue(const llvm::Value &value);
  std::optional<Int> signedValue(const llvm::Value &value);
  /// Of a scalar float, as text; else empty.
  std::string realValue(const llvm::Value &value);

  /// Whether the model's values are those of the run that showed the fault.
  bool hasValues = false;
  /// What the address, and then the guards, are computed from; operands before their users.
  llvm::SetVector<const llvm::Instruction *> slice;
  /// The pointer, or the arithmetic that went wrong.
  const llvm::Value *root = nullptr;
  /// The conditions of the branches that let the thread through, with the way each went.
  std::vector<std::pair<const llvm::Value *, bool>> guards;

private:
  Term bitsOf(const llvm::Value &value) const;
  void addToSlice(const llvm::Value &value);

  model::KernelModel &model;
  term::Evaluator evaluate;
  llvm::DenseSet<const llvm::Value *> visited;
};

/// Fills in a finding's expression and guards.
void addExpressions(const Analysis &analysis, Trace &trace, const llvm::Instruction *culprit,
                    report::Finding &finding);

} // namespace kcheck::verify
