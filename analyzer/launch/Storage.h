#pragma once

#include "analyzer/launch/BoundLaunch.h"

namespace kcheck::launch {

/// Row-major strides.
std::vector<Expr> contiguousStrides(const std::vector<Expr> &shape);

/// Whether the strides are the contiguous ones of some order of the axes.
bool isDense(const Buffer &view);

/// The elements from the start of the storage to the last one that a view reaches, or 0 for an
/// empty view. The dims' ranges only serve to keep the expression simple.
Expr storageElements(const Buffer &view, const std::vector<Dim> &dims);

} // namespace kcheck::launch
