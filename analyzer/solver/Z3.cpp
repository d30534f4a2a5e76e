#include "analyzer/solver/Z3.h"

#include <dlfcn.h>
#include <stdexcept>

namespace kcheck::solver {

void *findInZ3(const char *name) {
  static void *const library = [] {
    void *loaded = dlopen(KCHECK_Z3_FILE, RTLD_LAZY | RTLD_LOCAL);
    if (!loaded)
      throw std::runtime_error(std::string("cannot load Z3: ") + dlerror() +
                               "; keep kcheck's lib folder beside its bin folder");
    return loaded;
  }();
  void *function = dlsym(library, name);
  if (!function)
    throw std::runtime_error(std::string(KCHECK_Z3_FILE " has no function ") + name);
  return function;
}

} // namespace kcheck::solver
