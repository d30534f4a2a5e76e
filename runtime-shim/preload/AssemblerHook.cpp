// XLA, Triton and nvcc run ptxas and nvlink as programs, into which this library is loaded too.

#include "runtime-shim/preload/Watcher.h"

#include <cerrno>
#include <fstream>

namespace kcheck::preload {
namespace {

void noteAssembly(Watcher &watcher) {
  const CodeStore &store = watcher.functions.sources.store;
  std::ifstream commandLine("/proc/self/cmdline");
  std::string output, previous;
  Origins origins;
  for (std::string word; std::getline(commandLine, word, '\0'); previous = word) {
    if (previous == "-o" || previous == "--output-file")
      output = word;
    else if (word.starts_with("-o=") || word.starts_with("--output-file="))
      output = word.substr(word.find('=') + 1);
    else if (!previous.empty())
      for (std::string &path : store.originsOf(readImageFile(word).c_str()))
        origins.push_back(std::move(path));
  }
  store.noteOrigins(readImageFile(output).c_str(), origins);
}

__attribute__((destructor)) void afterProgram() {
  const std::string_view program = program_invocation_short_name;
  if (program.starts_with("ptxas") || program == "nvlink")
    Watcher::update(noteAssembly);
}

} // namespace
} // namespace kcheck::preload
