#pragma once

#include "analyzer/model/Machine.h"

namespace kcheck::term {
class Evaluator;
} // namespace kcheck::term

/// What buffers and variables hold when the kernel starts: all that the model makes of `values`,
/// `contents`, `sorted`, `pointers` and initialisers.
namespace kcheck::model {

/// Offsets that differ by a multiple of 2^64 are one place.
inline Term placeOf(Machine &machine, Term offset) { return machine.asSigned(offset, 64); }

/// Fills KernelModel::views.
void addStatedViews(KernelModel &model);

/// Whether a variable is taken to hold its initialiser.
bool holdsInitializer(const KernelModel &model, const Object &object);

/// What a load from a buffer or a global variable returns, if no thread writes to its storage.
Cell readInitial(Machine &machine, unsigned object, Term offset, llvm::Type *type);

/// False only if the byte at that offset is in none of the view's elements.
bool mayBelongTo(const View &view, Int offset, term::Evaluator &evaluate);

/// Whether a witness may put `value` there without breaking what the launch states of that cell.
/// The order between cells is for the replay to keep.
bool allows(const KernelModel &model, unsigned object, Int offset, unsigned bytes, Int value,
            term::Evaluator &evaluate);

} // namespace kcheck::model
