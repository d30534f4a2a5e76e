#pragma once

#include "analyzer/model/KernelModel.h"

namespace kcheck::model {

/// Another thread of the same launch: rewrites a term about the model's thread into one about it.
class SecondThread {
public:
  /// In the same block, the two are together in the iteration `shared` and in those around it.
  /// Without `shared`, the thread may be in any block.
  SecondThread(KernelModel &model, std::optional<unsigned> shared) : model(model), shared(shared) {}

  Term operator()(Term term);
  /// It exists, and is another thread of the same block, or else one of another block.
  Term isOther();

protected:
  /// Gives it these indices in place of new variables.
  void place(const std::array<Term, 3> &threadIndex) {
    for (const auto [own, theirs] : llvm::zip_equal(model.launch.threadIndex, threadIndex))
      results[own] = own.isNumber() ? own : theirs;
  }

private:
  bool isCommon(Term variable) const;

  KernelModel &model;
  std::optional<unsigned> shared;
  llvm::DenseMap<Term, Term> results;
};

} // namespace kcheck::model
