#pragma once

#include "host/launcher/Run.h"

/// What a launch can say about the memory that the host has filled.
namespace kcheck::host {

/// A float of 4 or 8 bytes, as a launch states it.
std::string realAsText(uint64_t bits, uint64_t bytes);

/// Gives the spec the `contents` or `values` of the view's elements, if they are known. Returns
/// whether they can be all that the spec then allows.
bool describeElements(Run &run, const Cells &cells, const Value &address, const View &view,
                      bool hasShape, launch::ArgumentSpec &spec, launch::Launch &launch);

/// Stands for each element of the address's view, converted to another type.
Value anyElementOf(Run &run, const Value &address, const launch::ElementType &converted);

} // namespace kcheck::host
