#pragma once

#include <llvm/ADT/StringRef.h>

#include <string>
#include <vector>

namespace llvm {
class Function;
} // namespace llvm

namespace kcheck::frontend {
class Dependencies;
} // namespace kcheck::frontend

/// What Triton's IR and PTX have lost, taken from the files around them.
///
/// Triton drops the parameters that are constexpr, None or 1, expands tuples and descriptors, and
/// adds up to two scratch pointers. A launch may bind a shape by a name, so a name is given only
/// where no other mapping fits.
namespace kcheck::frontend::triton {

/// By position. Empty, or with empty names, where they are not certain.
using Names = std::vector<std::string>;

/// Tries the TTGIR or TTIR beside `inputPath`, and then the Python source of the debug info.
/// `isTritons` says that Triton wrote that debug info.
Names findNames(const llvm::Function &kernel, llvm::StringRef inputPath, bool isTritons,
                Dependencies &dependencies);

/// Triton 3.6 counts columns from 0, in the function's dedented text; 3.9 from 1, in the file. The
/// IR does not name its version, so this keeps the reading that puts more of them on a token.
void correctColumns(llvm::Function &function, Dependencies &dependencies);

// The parts of findNames.

/// From the kernel's `tt.func`, which lists the compiled parameters with their names.
Names namesInMlir(const llvm::Function &kernel, llvm::StringRef mlir);
/// From the `def` at that line.
Names namesInPython(const llvm::Function &kernel, llvm::StringRef python, unsigned line);
/// How many of the kernel's last parameters can be scratch pointers.
unsigned mostScratchPointers(const llvm::Function &kernel);
/// Empty if it is no regular file of a sensible size.
std::string readNeighbour(const std::string &path, Dependencies &dependencies);

} // namespace kcheck::frontend::triton
