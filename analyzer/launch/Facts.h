#pragma once

#include "analyzer/launch/Launch.h"

/// What a launch says that memory holds.
namespace kcheck::launch {

/// Sets a view's `values`, `contents` and order; its layout is bound already. Throws InputError.
void bindFacts(const ArgumentSpec &spec, const std::vector<Dim> &dims, Buffer &view);

/// Sets BoundLaunch::variables and BoundLaunch::initialized. Throws InputError.
void bindVariables(const std::vector<ArgumentSpec> &specs, const Signature &signature,
                   BoundLaunch &launch);

/// The expressions in a view's facts.
std::vector<Expr> factsOf(const Buffer &view);

/// Reads "1,2,3" and "[[1, 2], [3, 4]]", as one flat list.
Listing parseListing(std::string_view text);

/// Throws InputError.
double parseReal(std::string_view text);

/// The nearest value of a float type of 2, 4 or 8 bytes.
uint64_t bitsOfReal(double real, const ElementType &element);

/// Orders the bits of elements as `sorted` does: by value, with NaN last.
Int rankOf(Int bits, const ElementType &element);

/// Throws InputError for a range of numbers that holds none.
void checkNotEmpty(const Range &range);

} // namespace kcheck::launch
