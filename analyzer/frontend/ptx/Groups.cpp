#include "analyzer/frontend/ptx/Groups.h"

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/STLExtras.h>

using llvm::StringRef;

namespace kcheck::frontend::ptx {
namespace {

bool setsCarry(const Statement &statement) { return StringRef(statement.opcode).contains(".cc"); }

bool readsCarry(const Statement &statement) {
  return llvm::is_contained({"addc", "subc", "madc"}, StringRef(statement.opcode).split('.').first);
}

} // namespace

bool transfersControl(const Statement &statement) {
  return llvm::is_contained({"bra", "brx", "call", "ret", "exit", "trap"},
                            StringRef(statement.opcode).split('.').first);
}

Groups::Groups(const Body &body) : instructions(body.instructions), uses(body.labels) {
  for (const Instruction &instruction : instructions)
    for (const Operand &operand : instruction.operands)
      if (operand.kind == Operand::Label)
        ++uses[operand.value];
}

size_t Groups::lengthAt(size_t index) const {
  return std::max<size_t>(instructions[index].label ? waitAt(index) : chainAt(index), 1);
}

size_t Groups::chainAt(size_t index) const {
  constexpr size_t longestGap = 8;
  size_t length = 0;
  for (size_t at = index; setsCarry(instructions[index]) && at < instructions.size() &&
                          at - index <= length + longestGap;
       ++at) {
    const Instruction &next = instructions[at];
    if (next.label || transfersControl(next) || StringRef(next.opcode).contains("param") ||
        llvm::any_of(next.operands,
                     [](const Operand &each) { return each.kind == Operand::Address; }) ||
        (at != index && setsCarry(next) && !readsCarry(next)))
      break;
    if (readsCarry(next))
      length = at - index + 1;
  }
  return length;
}

size_t Groups::waitAt(size_t index) const {
  const llvm::ArrayRef<Instruction> loop = llvm::ArrayRef(instructions).drop_front(index);
  if (loop.size() < 3 || uses[*loop[0].label] != 1 || !loop[2].guard || !loop[2].target() ||
      !(loop[1].opcode.starts_with("mbarrier.try_wait") ||
        loop[1].opcode.starts_with("mbarrier.test_wait")))
    return 0;
  if (loop[2].target() == loop[0].label)
    return 3;
  size_t back = 3;
  while (back < loop.size() && loop[back].opcode.starts_with("nanosleep"))
    ++back;
  const bool retries = back + 1 < loop.size() && loop[back].target() == loop[0].label &&
                       loop[back + 1].label == loop[2].target() && uses[*loop[2].target()] == 1;
  return retries ? back + 2 : 0;
}

} // namespace kcheck::frontend::ptx
