#pragma once

#include <llvm/ADT/StringRef.h>

#include <string>

/// Rewrites what newer versions of LLVM write into what this one reads. Lines keep their numbers.
namespace kcheck::frontend {

/// Spells every floating-point literal in a form that has always been accepted.
std::string withPortableFloats(llvm::StringRef text);

/// Blanks the word at `offset`, with its arguments, wherever it stands in the text, if it is placed
/// as only an attribute or a flag can be. Those only promise more, so dropping them is safe.
bool dropUnknownAttribute(std::string &text, size_t offset);

} // namespace kcheck::frontend
