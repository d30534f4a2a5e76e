#pragma once

#include <llvm/ADT/StringRef.h>

/// Well-known libraries whose headers declare nothing for the device.
namespace kcheck::frontend {

bool isHostLibraryHeader(llvm::StringRef header);

/// Whether the library of this header may define the macro.
bool mayDefine(llvm::StringRef header, llvm::StringRef macro);

} // namespace kcheck::frontend
