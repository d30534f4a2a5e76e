// LLVM enters thousands of its own options into a table at every start. Nothing here parses them or
// looks one up, and each has its default value without that table.

#include "analyzer/frontend/Wrap.h"

namespace kcheck {

KCHECK_WRAP(void, addOption, "_ZN4llvm2cl6Option11addArgumentEv", void * /*option*/) {}

} // namespace kcheck
