#pragma once

#include "replay/cpu/Program.h"

#include <llvm/Support/Error.h>

namespace kcheck::replay::cpu {

/// A name that compiled code may refer to.
struct Symbol {
  const char *name;
  void *address;
};

template <class Function>
Symbol symbol(const char *name, Function *function) {
  return {name, reinterpret_cast<void *>(function)};
}

/// The machine's hooks.
std::vector<Symbol> hookSymbols();
/// The arithmetic that the CPU's back end leaves to library calls.
std::vector<Symbol> arithmeticSymbols();

/// Owns the machine code of one module, which sees those symbols and nothing else of the process.
class Jit {
public:
  Jit();
  ~Jit();

  llvm::Expected<Program::Entry> compile(llvm::Module &module);

private:
  struct State;
  std::unique_ptr<State> state;
};

} // namespace kcheck::replay::cpu
