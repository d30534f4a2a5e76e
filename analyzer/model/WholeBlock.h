#pragma once

#include "analyzer/model/Handovers.h"
#include "analyzer/model/SharedCells.h"

namespace kcheck::model {

/// Rewrites the terms of a finished model for one thread of a block at a time. The thread's index
/// becomes a number, and what it gets from others becomes what they computed. So a scan is a sum of
/// its inputs, and a sorting network shows where its padding ends up.
///
/// All threads are taken at the same counts of the loops around one iteration. A variable then has
/// one value in each thread, and gets a copy for each, unless it is the same in all or a Handover
/// says what it is. Those of other loops are never followed: threads leave them at different times.
class WholeBlock {
public:
  /// The block has a fixed size. The iteration is a summarised one, or 0.
  WholeBlock(KernelModel &model, unsigned iteration);

  /// Whether anything in these terms would be followed to another thread.
  bool follows(llvm::ArrayRef<Term> terms) const;
  unsigned threadCount() const { return results.size(); }
  /// Throws IntOverflow.
  Term in(unsigned thread, Term term);

private:
  const Handover *handoverOf(Term variable) const;
  bool isCommon(Term variable) const;
  Term rewrite(unsigned thread, Term term);
  Term rewriteChoice(unsigned thread, Term choice);
  Term rewriteXor(unsigned thread, Term term);
  Term copyOf(Term variable, const Interval &range);

  /// These give null if they cannot tell.
  Term rewriteHandedOver(unsigned thread, Term value);
  Term follow(unsigned thread, Term variable, const Handover &handover);
  Term exchanged(unsigned thread, Term variable, const Handover &handover);
  Term ownVote(unsigned thread, Term variable, const Handover &handover);
  Term loaded(unsigned thread, Term variable, const Handover &handover);
  Term ofCell(unsigned thread, Int offset, const Handover &handover);
  /// A thread that gets to a point if any does, the given one for choice.
  std::optional<unsigned> visitorOf(const Point &point, unsigned preferred);

  KernelModel &model;
  const unsigned iteration;
  SharedCells cells;
  std::vector<llvm::DenseMap<Term, Term>> results;
  /// How many terms it has rewritten. Past a limit it follows nothing more.
  size_t work = 0;
};

} // namespace kcheck::model
