// Inline PTX is not understood, or every register and label in it is one that the program has.
#include "analyzer/effects/Ptx.h"

#include <cstdlib>

namespace {

using namespace kcheck::effects::ptx;

void requireDefined(const Operand &operand, const Program &program) {
  const size_t registers = program.operands + program.declared.size();
  if ((operand.kind == Operand::Register && operand.value >= registers) ||
      (operand.kind == Operand::Label && operand.value >= program.labels))
    std::abort();
  for (const Operand &part : operand.parts)
    requireDefined(part, program);
}

} // namespace

extern "C" int LLVMFuzzerTestOneInput(const char *data, size_t size) {
  constexpr unsigned operands = 4;
  const std::optional<Program> program = parse({data, size}, operands);
  if (!program)
    return 0;
  for (const Statement &statement : program->statements) {
    if (statement.guard)
      requireDefined(*statement.guard, *program);
    for (const Operand &operand : statement.operands)
      requireDefined(operand, *program);
  }
  return 0;
}
