#include "analyzer/support/Assert.h"

#include <llvm/ADT/Twine.h>
#include <llvm/Support/ErrorHandling.h>

namespace kcheck {

void failAssertion(const char *what, const char *file, unsigned line) {
  llvm::report_fatal_error(llvm::Twine(file) + ":" + llvm::Twine(line) +
                           ": assertion failed: " + what);
}

} // namespace kcheck
