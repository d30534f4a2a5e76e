#pragma once

#include "analyzer/model/KernelModel.h"

namespace kcheck::model {

/// What `sorted` says of two loads from one table: in one row, the later place holds no less.
///
/// It says so of all offsets, not only of the view's elements. That is sound because a table stands
/// for memory only at those: elsewhere it may be taken to repeat the nearest element of the row.
Term orderOfLoads(KernelModel &model, Term a, Term b);

} // namespace kcheck::model
