// A file of PTX is refused with an InputError, or all that its instructions name is declared.
#include "analyzer/frontend/ptx/Syntax.h"
#include "analyzer/support/InputError.h"

#include <cstdlib>

namespace {

using namespace kcheck::frontend::ptx;

void requireDeclared(const Operand &operand, const Body &body) {
  if ((operand.kind == Operand::Register && operand.value >= body.registers.size()) ||
      (operand.kind == Operand::Symbol && operand.value > body.variables.size()) ||
      (operand.kind == Operand::Label && operand.value >= body.labels))
    std::abort();
  for (const Operand &part : operand.parts)
    requireDeclared(part, body);
}

void readBody(const File &file, const Function &function) {
  const Body body = parseBody(file, function);
  for (const Instruction &instruction : body.instructions) {
    if (instruction.location && *instruction.location >= body.locations.size())
      std::abort();
    if (instruction.guard)
      requireDeclared(*instruction.guard, body);
    for (const Operand &operand : instruction.operands)
      requireDeclared(operand, body);
  }
  for (const Variable &variable : body.variables)
    parseInitializer(file, variable);
}

} // namespace

extern "C" int LLVMFuzzerTestOneInput(const char *data, size_t size) try {
  const File file = parseFile("fuzzed.ptx", {data, size});
  for (const Function &function : file.functions)
    if (!function.body.empty())
      readBody(file, function);
  for (const Variable &variable : file.variables)
    parseInitializer(file, variable);
  return 0;
} catch (const kcheck::InputError &) {
  return 0;
}
