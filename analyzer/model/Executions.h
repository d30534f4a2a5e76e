#pragma once

#include "analyzer/model/KernelModel.h"

/// How often the threads of a launch can make an access to any one cell. Each does so once for each
/// value of its indices and of the counts of the loops around the access, so it is enough to count
/// the values that pass the guard.
namespace kcheck::model {

/// A limit that depends on the launch alone. It holds for any one value of the counts in `fixed`,
/// and takes each thread to make the access at only one value of `once`. Throws IntOverflow.
Term mostExecutions(KernelModel &model, const Access &access, llvm::ArrayRef<Term> fixed,
                    Term once);

/// A limit on `result`, which the access yields, past which a thread makes the access at most once
/// more before it leaves the innermost summarised loop around it. Null if there is none.
Term limitToGoOn(KernelModel &model, const Access &access, Term result);

} // namespace kcheck::model
