#pragma once

#include <llvm/ADT/StringRef.h>

namespace llvm {
class Module;
} // namespace llvm

namespace kcheck::frontend {

/// On an `llvm.assume` that stands for an attribute or for metadata: its text, for messages. One
/// for a range also has the allowed values as text, and its condition is `value - least < count`,
/// or several of those joined by `or`.
inline constexpr llvm::StringLiteral promiseMetadata = "kcheck.promise";

/// Adds an `llvm.assume` for each `align`, `nonnull` and `range` that IR states of a parameter or
/// a result, so that these outlive inlining and the promotion of locals.
void spellOutPromises(llvm::Module &module);

} // namespace kcheck::frontend
