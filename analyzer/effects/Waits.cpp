#include "analyzer/effects/Expansion.h"
#include "analyzer/effects/Mbarriers.h"

#include <llvm/ADT/DenseSet.h>

using namespace llvm;

namespace kcheck::effects {
namespace {

using ptx::Operand;
using ptx::Statement;

bool polls(const Statement &statement) {
  StringRef opcode = statement.opcode;
  return (opcode.starts_with("mbarrier.try_wait") || opcode.starts_with("mbarrier.test_wait")) &&
         !statement.guard && !statement.operands.empty() &&
         statement.operands.front().kind == Operand::Register;
}

/// How many statements after `label: poll;` do nothing but repeat it until it succeeds.
size_t retryLength(ArrayRef<Statement> loop) {
  if (loop.size() < 3 || !loop[0].label || !polls(loop[1]) || !loop[2].target())
    return 0;
  const std::optional<Operand> &test = loop[2].guard;
  if (!test || test->kind != Operand::Register || test->value != loop[1].operands.front().value)
    return 0;
  if (test->negated)
    return loop[2].target() == loop[0].label ? 1 : 0;
  size_t back = 3;
  while (back < loop.size() && StringRef(loop[back].opcode).starts_with("nanosleep"))
    ++back;
  bool retries = back + 1 < loop.size() && !loop[back].guard &&
                 loop[back].target() == loop[0].label && loop[back + 1].label == loop[2].target();
  return retries ? back - 1 : 0;
}

} // namespace

void straightenWaits(ptx::Program &program) {
  std::vector<Statement> &statements = program.statements;
  for (size_t i = 0; i < statements.size(); ++i) {
    size_t length = retryLength(ArrayRef(statements).drop_front(i));
    if (length == 0)
      continue;
    auto retry = statements.begin() + i + 2;
    *retry = {.opcode = "mov.pred",
              .operands = {statements[i + 1].operands.front(), {Operand::Integer, 1}}};
    statements[i + 1].operands.front() = {Operand::Sink, retriedSink};
    statements.erase(retry + 1, retry + length);
  }
  DenseSet<unsigned> used;
  for (const Statement &statement : statements)
    if (std::optional<unsigned> target = statement.target())
      used.insert(*target);
  std::erase_if(statements,
                [&](const Statement &each) { return each.label && !used.contains(*each.label); });
}

} // namespace kcheck::effects
