#pragma once

#include "analyzer/frontend/Program.h"
#include "analyzer/frontend/ptx/Syntax.h"

/// PTX declares a kernel's parameters as numbers and arrays of bytes.
namespace kcheck::frontend::ptx {

/// Gives pointer types to the parameters, fields and loads that are the bases of addresses, and
/// recovers the pointers that derive from them. What `stated` says of a parameter or field goes
/// before what the code suggests. Returns the function that takes the kernel's place.
llvm::Function &typeParameters(llvm::Function &lifted, const Function &kernel,
                               const PointerKeys &stated);

/// Whether a pointer may really be the offset of its sum, as `offset` is in `(page << 12) +
/// offset`.
bool isGuessedPointer(const llvm::Function &typed, const launch::Parameter &leaf);

/// A struct has a leaf for each field that the code may read or that is stated, named by its
/// offset: "k_param_0[8]".
launch::Signature signatureOf(llvm::Function &typed, const PointerKeys &stated);

} // namespace kcheck::frontend::ptx
