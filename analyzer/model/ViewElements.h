#pragma once

#include "analyzer/model/Machine.h"

/// Which bytes of a storage the facts of a View speak of.
namespace kcheck::model {

/// As Object::span().
std::pair<Term, Term> spanOf(const View &view);

/// A condition under which a byte within the storage belongs to one of a view's elements.
Term belongsTo(const View &view, Term storageBytes, Term offset);

/// Whether an offset spells out an index within each axis of a view whose strides are symbols. That
/// holds in whatever order they lie, and also if its rows overlap.
bool spellsIndices(Machine &machine, const View &view, Term offset);

} // namespace kcheck::model
